"""The loss under a schedule, with its band."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, info, sentences, warning
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_design, in_option
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.forecast.loss.model import LossModel
from schedlab.forecast.loss.rates import Rates, schedule_rates
from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import UNIT_NAMES, MissingFigure

BAND = 0.9
_STEPS = 120
_STEPS_AT_ONCE = 500
_HIGHER_PEAK, _LOWER_PEAK = 1.05, 0.7
_JUMP = 0.05
"""Of the peak."""
_LONGER_RUN = 4
_SHORTER_WARMUP = 0.25


class Estimate(NamedTuple):
    """The median, and the ends of the 90% band."""

    loss: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class LossForecast:
    """`steps` are on the schedule's clock. `loss` is the median at each, and `low` to `high` its 90% band."""

    model: LossModel = field(repr=False)
    schedule: Schedule = field(repr=False)
    steps: Floats = field(repr=False)
    loss: Floats = field(repr=False)
    low: Floats = field(repr=False)
    high: Floats = field(repr=False)
    final: Estimate
    """At the schedule's last step, whichever steps were asked for."""
    diagnostics: tuple[Diagnostic, ...]
    """About this schedule. Those about the log are the model's."""
    stride: float
    """The log's steps in one of the schedule's."""
    rates: Rates = field(repr=False)
    """On the log's clock."""
    from_now: bool
    final_draws: Floats = field(repr=False)

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(each for each in self.diagnostics if each.severity == "info")

    @property
    def cautions(self) -> tuple[Diagnostic, ...]:
        """The reasons to doubt it."""
        return tuple(each for each in self.diagnostics if each.severity == "warning")


def forecast_loss(
    model: LossModel, subject: Design | Schedule, at: ArrayLike | None = None, *, from_now: bool = False
) -> LossForecast:
    """The loss under a schedule, or under a design's learning rate, at the steps `at` or all along it.

    With `from_now`, the model's first run stands as it was logged, and the schedule applies from its last step on.
    """
    schedule = subject if isinstance(subject, Schedule) else _rate(subject)
    stride, notes = _stride(model, schedule, subject.run if isinstance(subject, Design) else Run())
    asked = None if at is None else _checked(at)
    last = schedule.length if asked is None else max(schedule.length, int(np.ceil(asked.max())))
    rates, run = schedule_rates(schedule, last, stride), 0 if from_now else None
    if from_now:
        logged = model.runs[0]
        if schedule.length * stride <= logged.length:
            what = f"It ends at step {schedule.length * stride:,.0f}, and the run is already at {logged.length:,}."
            hint = Hint("Make it longer, or go without ", Option("from_now"), ".")
            raise InputError(in_design("the schedule"), what, hint)
        before, after = float(logged.rates.values[-1]), float(rates.at(logged.length + 1))
        if abs(after - before) > _JUMP * model.peak:
            message = f"At step {logged.length:,} the rate jumps from the log's {show(before)} to {show(after)}."
            notes.append(info("rate-jumps", message))
        rates = logged.rates.then(rates)
        message = f"{logged.label} stands as logged up to step {logged.length:,}. The schedule applies from there."
        notes.append(info("log-stands", message))
    elif rates.warmup == 0 and (assumed := min(each.assumed_warmup for each in model.runs)):
        # Such a design is often Fit's of this very log, and would beat it by the steps that neither shows.
        rates = rates.warmed_up(min(assumed, rates.length / 2))
        message = "The schedule has no warm-up, so it is given the one that is assumed for the log."
        notes.append(info("warmup-assumed", message))
    steps = _spread(model, schedule, stride) if asked is None else asked
    if asked is not None and asked.min() * stride < model.first_step / 2:
        message = f"The law is fitted from step {model.first_step / stride:,.0f} on. Earlier losses are rough."
        notes.append(info("before-the-fit", message))
    if last > schedule.length:
        message = f"The schedule ends at step {schedule.length:,}, and is taken to run on to {last:,}."
        notes.append(info("past-the-end", message))
    wanted = np.append(steps, schedule.length) * stride
    bands = []
    for part in np.array_split(wanted, -(-len(wanted) // _STEPS_AT_ONCE)):
        draws = model.draws(rates, part, run)
        bands.append(band(draws, model.errors(rates, part, run)))
    loss, low, high = np.hstack(bands)
    if all(each.loss.values.min() >= 0 for each in model.runs):
        loss, low, high = np.maximum([loss, low, high], 0)
    final = Estimate(float(loss[-1]), float(low[-1]), float(high[-1]))
    return LossForecast(
        model,
        schedule,
        steps,
        loss[:-1],
        low[:-1],
        high[:-1],
        final,
        (*_doubts(model, rates), *notes),
        stride,
        rates,
        from_now,
        draws[:, -1],
    )


def band(draws: Floats, errors: Floats) -> Floats:
    """The median and the band's ends at each step, as three rows."""
    scores = _normal_scores(len(draws))[:, None]
    runs = np.sort(np.vstack([draws + scores * errors, draws - scores * errors]), axis=0)
    outside = round(len(runs) * (1 - BAND) / 2)
    return np.array([np.median(draws, axis=0), runs[outside], runs[-1 - outside]])


@cache
def _normal_scores(count: int) -> Floats:
    """Evenly spread, so that few draws give a steady band."""
    from scipy.special import ndtri  # It is slow to import, and the app's first screen needs none.

    return np.random.default_rng(0).permutation(ndtri((np.arange(count) + 0.5) / count))


def rate_name(design: Design) -> str | None:
    """The schedule that the loss depends on: the learning rate, or else the only one."""
    return design.learning_rate() or (design.schedule_name() if len(design.schedules) == 1 else None)


def _rate(design: Design) -> Schedule:
    name = rate_name(design)
    if name is None:
        raise InputError(
            in_design("schedules"), "The design has no learning rate.", "Name its schedule 'learning_rate'."
        )
    return design.schedules[name]


def _checked(at: ArrayLike) -> Floats:
    try:
        steps = np.atleast_1d(np.asarray(at, dtype=float))
    except (TypeError, ValueError):
        steps = np.empty(0)
    if steps.ndim != 1 or not len(steps) or not np.isfinite(steps).all() or steps.min() < 0:
        raise InputError(in_option("at"), "It is not a list of steps.", "Give numbers from 0 up, such as [1000, 2000].")
    return steps


def _stride(model: LossModel, schedule: Schedule, run: Run) -> tuple[float, list[Diagnostic]]:
    if schedule.clock == model.clock:
        return 1, []
    own, logged = UNIT_NAMES[schedule.clock], UNIT_NAMES[model.clock]
    try:
        stride = float(run.ratio(schedule.clock, model.clock))
    except MissingFigure as missing:
        if 1 / _LONGER_RUN <= schedule.length / model.length <= _LONGER_RUN:
            message = f"The schedule counts {own}, and the log's steps are taken to be {own} too."
            return 1, [info("clock-converted", message)]
        what = f"The schedule counts {own}, and the log counts {logged}. {missing.what}"
        raise InputError(missing.location, what, missing.hint) from None
    message = f"The schedule counts {own}. Each is taken as {show(stride, 6)} of the log's {logged}."
    return stride, [info("clock-converted", message)]


def _spread(model: LossModel, schedule: Schedule, stride: float) -> Floats:
    """Even steps from where the law begins to hold, and the schedule's bends."""
    first = min(np.ceil(model.first_step / stride), np.ceil(schedule.length / 2))
    marks = schedule.marks(int(first))
    even = np.rint(np.linspace(first, schedule.length, _STEPS))
    return np.unique(np.append(even, marks if len(marks) <= _STEPS // 4 else []))


def _doubts(model: LossModel, rates: Rates) -> list[Diagnostic]:
    found = []
    peaks = f"The peak rate, {show(rates.peak)}, is"
    if rates.peak > _HIGHER_PEAK * model.peak:
        text = (
            f"{peaks} above the highest logged, {show(model.peak)}. The law cannot see a run diverge, so do not choose "
            "a peak by this forecast."
        )
        found.append(warning("higher-peak", text))
    lowest = min(run.rates.peak for run in model.runs)
    if rates.peak < _LOWER_PEAK * lowest:
        text = f"{peaks} well below the logged {show(lowest)}. The law compares shapes at one peak, and peaks poorly."
        found.append(warning("lower-peak", text))
    warmup = min(run.rates.warmup for run in model.runs)
    if rates.warmup < _SHORTER_WARMUP * warmup and warmup > 0.01 * model.length:
        text = (
            f"The warm-up lasts {rates.warmup:,.0f} steps, and the log's {warmup:,.0f}. The law counts that as a gain, "
            "and cannot see the instability that a warm-up prevents."
        )
        found.append(warning("shorter-warmup", text))
    if rates.length < model.first_step:
        text = (
            f"The run ends at step {rates.length:,.0f}, and the law is fitted from step {model.first_step:,.0f} on. "
            "So early, the forecast only echoes the log, and says nothing of the schedule."
        )
        found.append(warning("shorter-run", text))
    if rates.length > _LONGER_RUN * model.length:
        text = (
            f"The run is {show(rates.length / model.length, 2)} times as long as the longest logged. So far out, the "
            "forecast is an extrapolation, and knows nothing of data that repeat."
        )
        found.append(warning("longer-run", text))
    return found
