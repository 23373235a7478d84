"""The design that follows a logged learning rate, with what was chosen on the way."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from schedlab.core.arrays import Series
from schedlab.core.diagnostics import Diagnostic, info, sentences, warning
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.core.numerals import percent
from schedlab.design.fit import TOLERANCE, Fit, fit
from schedlab.design.loading import Loading
from schedlab.design.model import Design, Note
from schedlab.design.unlogged import usual_gap, with_end, with_warmup
from schedlab.logs import Ambiguous, Trace
from schedlab.logs.rates import LoggedRate, logged_rates
from schedlab.logs.trace import listed
from schedlab.runs import fitted_rows
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES, Clock
from schedlab.schedules.shapes import Constant, Piecewise
from schedlab.schedules.torch.chainable import MultiStepLR

_LEAST_ERROR = 1e-5
_NOTABLE = 0.05
"""A warm-up could hide in this share of a run."""
_FEW_NUMBERS = 12
"""A fit with more is knots or levels, and no name for the curve."""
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
    rows: Series | None = field(default=None, repr=False, compare=False)
    """A log's points, on the schedule's own steps."""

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
        note = Note(text=" ".join([self.verdict, *(each.message for each in self.assumptions)]))
        described = {"title": f"Fitted to {self.label}", "notes": (note,)}
        return self.fits[0].design.replace(**described, loading=Loading(self.paths))

    @property
    def unlogged(self) -> list[tuple[int, int]]:
        """The ranges of steps, before the first row and after the last, about which the log says nothing."""
        if self.rows is None:
            return []
        steps = self.rows.steps
        gap = usual_gap(steps)
        ranges = []
        if self.fits[0].assumed_warmup or steps[0] > max(min(gap, _NOTABLE * self.schedule.length), 1):
            ranges.append((0, round(steps[0])))
        if self.schedule.length > steps[-1] + gap + 1:
            ranges.append((round(steps[-1]), self.schedule.length))
        return ranges

    @property
    def assumptions(self) -> list[Diagnostic]:
        """What the schedule is taken to do in those ranges."""
        found = []
        for start, end in self.unlogged:
            if start:
                message = f"The log ends at step {start:,} of {end:,}. The rest is extrapolated."
                found.append(info("end-not-logged", message))
            elif warmup := self.fits[0].assumed_warmup:
                assumed = f"A linear warm-up from 0 over {warmup:,} steps is assumed."
                found.append(info("warmup-assumed", f"The log has no rate before step {end:,}. {assumed}"))
            else:
                message = f"The log has no rate before step {end:,}. The start is extrapolated."
                found.append(info("start-not-logged", message))
        return found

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
        return (*doubts, *self.assumptions, *self.choices)

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)

    def choosing(self, index: int) -> "FittedRate":
        """The same result with another of its fits as the chosen one."""
        return replace(self, fits=(self.fits[index], *self.fits[:index], *self.fits[index + 1 :]))


def at_most(error: float) -> str:
    """An error as a percentage. A log's own rounding hides anything smaller than the least."""
    return percent(max(error, _LEAST_ERROR))


def fit_points(steps: ArrayLike, values: ArrayLike, clock: Clock, tolerance: float) -> FittedRate:
    return FittedRate(tuple(fit(steps, values, clock, tolerance)), np.size(steps), tolerance)


def fit_rate(rate: LoggedRate, clock: Clock | None = None, tolerance: float = TOLERANCE) -> FittedRate:
    """The fit of a logged rate, for the whole of its run. With a `clock`, the steps stay as the log counts them."""
    if clock is None:
        rate = fitted_rows.in_whole_steps(rate)
    done = fitted_rows.steps_done(rate)
    best = _whole_run(rate, done, clock, tolerance)
    is_tight = _is_tight(best.fits[0], rate)
    others = [] if is_tight and _is_plain(best.fits[0]) else [(each, done) for each in fitted_rows.shifted(rate)]
    if clock is None and (best.fits[0].assumed_warmup or not is_tight):
        others += [(each, fitted_rows.steps_done(each)) for each in fitted_rows.by_epoch(rate)]
    for other, its_done in others:
        tried = _whole_run(other, its_done, clock, tolerance)
        if _is_simpler(tried.fits[0], best.fits[0], tolerance):
            best = tried
    return best


def _whole_run(rate: LoggedRate, done: int, clock: Clock | None, tolerance: float) -> FittedRate:
    steps = rate.points.steps
    fits = []
    for each in fit(*rate.points, clock or rate.clock, tolerance):
        schedule, warmup = with_warmup(each.schedule, steps, each.error)
        schedule = with_end(schedule, steps, done, rate.length)
        fits.append(replace(each, schedule=schedule, assumed_warmup=warmup))
    choices = list(rate.diagnostics)
    if clock is None and not rate.is_clock_known:
        message = f"The log's steps are taken to be {UNIT_NAMES[rate.clock]}."
        choices.append(info("clock-assumed", message, Hint("To change that, give ", Option("clock"), ".")))
    return FittedRate(tuple(fits), len(steps), tolerance, rate.label, tuple(choices), rows=rate.points)


def _is_tight(found: Fit, rate: LoggedRate) -> bool:
    """Whether a few numbers give the log as closely as its digits can."""
    rounding = float(rate.rounding.max() / rate.points.values.max())
    return found.error <= max(5 * _LEAST_ERROR, 1.5 * rounding) and found.numbers <= _FEW_NUMBERS


def _is_plain(found: Fit) -> bool:
    """Whether it has a base and stages as people write them, so that no other reading could be simpler."""
    stack = found.schedule.stack
    waits = any(isinstance(stage, Constant) and stage.length == 1 for stage in stack.children[:1])
    return found.digits <= 2 and not waits and not isinstance(stack, MultiStepLR | Piecewise)


def _is_simpler(found: Fit, other: Fit, tolerance: float) -> bool:
    if max(found.miss, other.miss) > tolerance:
        return found.miss < other.miss / 2
    if other.outdoes(found):
        return False
    return found.outdoes(other) or (found.cost, found.digits) < (other.cost, other.digits)


def fit_log(trace: Trace, run: str | int | None, clock: Clock | None, tolerance: float) -> FittedRate:
    """`run` is a label, a part of one, or a number from 1. By default it is the first."""
    try:
        trace.require("learning_rate")
    except Ambiguous as error:
        raise InputError(error.location, error.what, Hint("Choose the column with ", Option("rate"), ".")) from None
    rates = logged_rates(trace)
    labels = [rate.label for rate in rates]
    rate = rates[0 if run is None else _chosen(labels, run)]
    choices = []
    if run is None and len(rates) > 1:
        message = f"The log has {len(rates)} rates: {listed(labels)}. This is the first."
        choices.append(info("run-chosen", message, Hint(Option("run"), " takes another.")))
    try:
        fitted = fit_rate(rate, clock, tolerance)
    except InputError as error:
        raise InputError(trace.name, error.what, error.hint) from None
    return replace(fitted, choices=(*choices, *fitted.choices), paths=trace.paths)


def _chosen(labels: list[str], run: str | int) -> int:
    """A run may itself be named 2, so a text is first taken for a label."""
    found = [index for index, label in enumerate(labels) if run == label]
    found = found or [index for index in range(len(labels)) if str(run) == str(index + 1)]
    found = found or [index for index, label in enumerate(labels) if isinstance(run, str) and run in label]
    if len(found) != 1:
        what = f"{quoted(run)} fits {len(found) or 'none'} of the log's runs."
        raise InputError(in_option("run"), what, f"Give a number from 1 to {len(labels)}. {suggestion('', labels[:8])}")
    return found[0]
