"""The design that follows the learning rate of a log, with what was chosen on the way."""

from dataclasses import dataclass

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import in_option
from schedlab.core.numerals import percent
from schedlab.design.fit import TOLERANCE, Fit, fit
from schedlab.design.model import Design, Note
from schedlab.logs import Ambiguous, Trace
from schedlab.logs.trace import NamedSeries, listed
from schedlab.schedules.clocks import UNIT_NAMES, Clock

_LEAST_ERROR = 1e-5


@dataclass(frozen=True)
class FittedLog:
    fit: Fit
    label: str
    verdict: str
    """How closely it follows the log."""
    notes: tuple[str, ...]

    @property
    def design(self) -> Design:
        return self.fit.design.replace(title=f"Fitted to {self.label}", notes=(Note(text=self.verdict),))


def fit_log(
    trace: Trace, run: str | None = None, clock: Clock | None = None, tolerance: float = TOLERANCE
) -> FittedLog:
    """`run` is a label, a part of one, or a number from 1. By default it is the first."""
    try:
        trace.require("learning_rate")
    except Ambiguous as error:
        raise InputError(error.where, error.what, "Choose the column with --rate NAME.") from None
    rates = [series for series in trace.logged if series.name == "learning_rate"]
    labels = [_label(series, trace) for series in rates]
    index, notes = 0 if run is None else _chosen(labels, run), []
    if run is None and len(rates) > 1:
        notes.append(f"The log has {len(rates)} rates: {listed(labels)}. This is the first, and --run takes another.")
    if clock is None:
        clock = "epochs" if "epoch" in trace.taken and "iteration" not in trace.taken else "updates"
        notes.append(f"The log's steps are taken to be {UNIT_NAMES[clock]}. To change that, give --clock.")
    steps, values = rates[index].points
    try:
        found = fit(steps, values, clock, tolerance)[0]
    except InputError as error:
        raise InputError(trace.name, error.what, error.mend) from None
    verdict = (
        f"The fit, {found.name}, follows the log's {len(steps):,} points to within "
        f"{percent(max(found.error, _LEAST_ERROR))} of the peak. The largest error is at step {found.at:,}."
    )
    if found.relative_error > tolerance:
        notes.append(f"Where the rate is small, the fit is off by {percent(found.relative_error)} or more.")
    if found.miss > tolerance:
        notes.append(f"No shape is within the tolerance of {percent(tolerance)}. This is the closest.")
    return FittedLog(found, labels[index], verdict, tuple(notes))


def _label(series: NamedSeries, trace: Trace) -> str:
    return " ".join(filter(None, (series.run, series.behavior))) or trace.name


def _chosen(labels: list[str], run: str) -> int:
    found = [index for index, label in enumerate(labels) if run == label]
    found = found or [index for index in range(len(labels)) if run == str(index + 1)]
    found = found or [index for index, label in enumerate(labels) if run in label]
    if len(found) != 1:
        what = f"{quoted(run)} fits {len(found) or 'none'} of the log's runs."
        raise InputError(in_option("run"), what, f"Give a number from 1 to {len(labels)}. {suggestion('', labels[:8])}")
    return found[0]
