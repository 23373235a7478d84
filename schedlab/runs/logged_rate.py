"""The design that follows a logged learning rate, with what was chosen on the way."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from schedlab.core.diagnostics import Diagnostic, info, sentences, warning
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.core.numerals import percent
from schedlab.design.fit import Fit, fit
from schedlab.design.loading import Loading
from schedlab.design.model import Design, Note
from schedlab.logs import Ambiguous, Trace
from schedlab.logs.trace import NamedSeries, listed
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES, Clock

_LEAST_ERROR = 1e-5
OUTSIDE_TOLERANCE = "fit-outside-tolerance"


@dataclass(frozen=True)
class FittedRate:
    """The simplest shape that follows a rate, and the others that were tried."""

    fits: tuple[Fit, ...] = field(repr=False)
    """The chosen one is the first."""
    points: int
    tolerance: float
    label: str = ""
    """The log's name for the run."""
    choices: tuple[Diagnostic, ...] = ()
    """What was chosen for the user."""
    paths: tuple[Path, ...] = field(default=(), repr=False)

    @property
    def schedule(self) -> Schedule:
        return self.fits[0].schedule

    @property
    def name(self) -> str:
        return self.fits[0].name

    @property
    def error(self) -> float:
        """The largest difference at any logged step, as a share of the peak."""
        return self.fits[0].error

    @property
    def verdict(self) -> str:
        return (
            f"The fit, {self.name}, follows the log's {self.points:,} points to within {at_most(self.error)} "
            f"of the peak. The largest error is at step {self.fits[0].at:,}."
        )

    @property
    def design(self) -> Design:
        if not self.label:
            return self.fits[0].design
        described = {"title": f"Fitted to {self.label}", "notes": (Note(text=self.verdict),)}
        return self.fits[0].design.replace(**described, loading=Loading(self.paths))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        chosen = self.fits[0]
        doubts = []
        if chosen.relative_error > self.tolerance:
            message = f"Where the rate is small, the fit is off by {percent(chosen.relative_error)} or more."
            doubts.append(info("fit-off-at-small-rates", message))
        if chosen.miss > self.tolerance:
            message = f"This shape is not within the tolerance of {percent(self.tolerance)}."
            if all(other.miss > self.tolerance for other in self.fits):
                message = f"No shape is within the tolerance of {percent(self.tolerance)}. This is the closest."
            doubts.insert(0, warning(OUTSIDE_TOLERANCE, message))
        return (*doubts, *self.choices)

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)

    def choosing(self, index: int) -> "FittedRate":
        """The same result with another of its fits as the chosen one."""
        return replace(self, fits=(self.fits[index], *self.fits[:index], *self.fits[index + 1 :]))


def at_most(error: float) -> str:
    """An error as a percentage. A log's own rounding hides anything smaller than the least."""
    return percent(max(error, _LEAST_ERROR))


def logged_clock(trace: Trace) -> Clock:
    """What the steps of a supervised run's log count."""
    return "epochs" if "epoch" in trace.taken and "iteration" not in trace.taken else "updates"


def logged_rates(trace: Trace) -> list[tuple[str, NamedSeries]]:
    """Each learning rate of the log, with its label."""
    rates = [series for series in trace.logged if series.name == "learning_rate"]
    return [(" ".join(filter(None, (series.run, series.behavior))) or trace.name, series) for series in rates]


def fit_points(steps: ArrayLike, values: ArrayLike, clock: Clock, tolerance: float) -> FittedRate:
    return FittedRate(tuple(fit(steps, values, clock, tolerance)), np.size(steps), tolerance)


def fit_log(trace: Trace, run: str | int | None, clock: Clock | None, tolerance: float) -> FittedRate:
    """`run` is a label, a part of one, or a number from 1. By default it is the first."""
    try:
        trace.require("learning_rate")
    except Ambiguous as error:
        raise InputError(error.location, error.what, Hint("Choose the column with ", Option("rate"), ".")) from None
    rates = logged_rates(trace)
    labels = [label for label, _ in rates]
    label, series = rates[0 if run is None else _chosen(labels, run)]
    choices = []
    if run is None and len(rates) > 1:
        message = f"The log has {len(rates)} rates: {listed(labels)}. This is the first."
        choices.append(info("run-chosen", message, Hint(Option("run"), " takes another.")))
    if clock is None:
        clock = logged_clock(trace)
        message = f"The log's steps are taken to be {UNIT_NAMES[clock]}."
        choices.append(info("clock-assumed", message, Hint("To change that, give ", Option("clock"), ".")))
    try:
        fitted = fit_points(*series.points, clock, tolerance)
    except InputError as error:
        raise InputError(trace.name, error.what, error.hint) from None
    return replace(fitted, label=label, choices=tuple(choices), paths=trace.paths)


def _chosen(labels: list[str], run: str | int) -> int:
    """A run may itself be named 2, so a text is first taken for a label."""
    found = [index for index, label in enumerate(labels) if run == label]
    found = found or [index for index in range(len(labels)) if str(run) == str(index + 1)]
    found = found or [index for index, label in enumerate(labels) if isinstance(run, str) and run in label]
    if len(found) != 1:
        what = f"{quoted(run)} fits {len(found) or 'none'} of the log's runs."
        raise InputError(in_option("run"), what, f"Give a number from 1 to {len(labels)}. {suggestion('', labels[:8])}")
    return found[0]
