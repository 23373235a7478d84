"""The law fitted to a log, and tested on the log's own last part."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, info, sentences, warning, worst_first
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.core.numerals import percent, show
from schedlab.forecast.loss import misfit
from schedlab.forecast.loss.law import Units, history, power_law
from schedlab.forecast.loss.posterior import DRAWS, Points, Posterior, fit_posterior
from schedlab.forecast.loss.rates import Rates
from schedlab.forecast.loss.runs import LossRun, loss_runs
from schedlab.forecast.loss.screening import Screened, screen
from schedlab.logs import Trace
from schedlab.schedules.clocks import Clock

MOST_RUNS = 12
_HELD_BACK = 0.25
_LEAST_POINTS = 5
_FAILED = 2.5
"""A test fails where the log is this many deviations from its forecast, on average."""
_POOR_FIT = 0.2
"""A misfit of this share of the slope is too large to tell schedules apart."""
_DECAYED = 0.8
"""A run whose rate stays above this share of its peak shows nothing of a decay."""
_OTHER_PEAK = 1.5
"""Runs whose peaks differ by this factor are a sweep."""
_SEED_NOISE = 0.02
"""The least difference between two runs of one schedule, in units of the slope."""
_EARLY_ERROR = 0.3
_EARLIEST = 0.05
"""Where nothing earlier is logged, the law is followed back to this share of the first fitted area."""


@dataclass(frozen=True)
class Backtest:
    """A fit on the first part of each run, held against the rest."""

    held_back: float
    """The share of each run's steps."""
    error: float
    """The mean absolute error of the loss."""
    deviations: float
    """The same, as a root mean square in units of the forecast's own deviation."""

    @property
    def passed(self) -> bool:
        return self.deviations <= _FAILED


@dataclass(frozen=True, eq=False)
class LossModel:
    """What some logged runs of one model say about its loss under any schedule."""

    name: str
    clock: Clock
    runs: tuple[LossRun, ...] = field(repr=False)
    screened: tuple[Screened, ...] = field(repr=False)
    """For each run, the part that was fitted."""
    posterior: Posterior = field(repr=False)
    backtest: Backtest | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    """The reasons to doubt the fit, and what was assumed or left out. The trace has its own."""
    paths: tuple[Path, ...] = ()
    """The logs that were read, which no result may replace."""

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(each for each in self.diagnostics if each.severity == "info")

    @property
    def cautions(self) -> tuple[Diagnostic, ...]:
        """The reasons to doubt it."""
        return tuple(each for each in self.diagnostics if each.severity == "warning")

    @property
    def peak(self) -> float:
        """The highest logged rate."""
        return self.posterior.units.peak

    @property
    def length(self) -> int:
        """Of the longest run."""
        return max(run.length for run in self.runs)

    @property
    def first_step(self) -> float:
        """The first that was fitted."""
        return min(float(each.points.steps[0]) for each in self.screened)

    @cached_property
    def scatter(self) -> float:
        """Of a logged point around its run's smooth course."""
        return float(np.median(np.concatenate([each.points.errors for each in self.screened])))

    def draws(self, rates: Rates, steps: Floats, run: int | None = None) -> Floats:
        """The loss for each draw and step. With `run`, the rates go on from that logged run."""
        past = history(rates, steps, self.posterior.units)
        return self.posterior.losses(past, run) + np.interp(past.area, *self._early)

    def errors(self, rates: Rates, steps: Floats, run: int | None = None) -> Floats:
        """For each draw and step, the deviation of a real run from `draws`."""
        away = misfit.distance(rates, [each.points.rates for each in self.screened], steps, self.peak)
        area = rates.area_at(steps) / np.prod(self.posterior.units)
        steepness = np.maximum(np.maximum(area, self.posterior.first_area) ** -0.5, 1)
        luck = self.seed_noise[:, None] * steepness
        if run is not None:
            luck = luck * np.sqrt(np.clip(1 - self.runs[run].length / np.maximum(steps, 1), 0, 1))
        early = _EARLY_ERROR * np.interp(area, *self._early)
        rise = max(each.rise for each in self.screened)
        overfit = rise * np.clip(steps / min(each.points.steps[-1] for each in self.screened) - 1, 0, 1)
        return np.sqrt((self.transfer[:, None] * away) ** 2 + luck**2 + (early**2 + overfit**2 + self.scatter**2))

    @cached_property
    def seed_noise(self) -> Floats:
        """For each draw, the deviation between runs of one schedule."""
        return np.hypot(misfit.OWN_SIZE * self.posterior.misfit, _SEED_NOISE * self.posterior.slope)

    @cached_property
    def transfer(self) -> Floats:
        """For each draw, the law's error at a `misfit.distance` of 1. A failed test widens it."""
        failure = max(self.backtest.deviations / _FAILED * 2, 1) if self.backtest else 1
        return failure * misfit.TRANSFER * (self.posterior.slope + self.posterior.gain) / 2

    @cached_property
    def _early(self) -> tuple[Floats, Floats]:
        """Areas before the first fitted one, and how much higher the loss is there: as logged, if it was."""
        posterior = self.posterior
        first = min(self.screened, key=lambda each: each.points.rates.area_at(each.points.steps[:1])[0])
        if len(first.early.steps):
            areas = first.points.rates.area_at(first.early.steps) / np.prod(posterior.units)
            start = posterior.losses(history(first.points.rates, first.points.steps[:1], posterior.units))
            above = first.early.values - np.median(start)
            return np.append(areas, posterior.first_area), np.append(above, 0)
        areas = posterior.first_area * np.geomspace(_EARLIEST, 1, 20)
        curves = power_law(areas, posterior.shape.alpha)
        return areas, np.median(posterior.slope[:, None] * (curves - curves[:, -1:]), axis=0)


def fit_loss(trace: Trace, warmup: int | None = None) -> LossModel:
    """Fit the law to every run of a log. A log to which it does not apply raises an `InputError` with the reason.

    `warmup` is the length of the warm-up, for a log that begins after it.
    """
    if warmup is not None and not (isinstance(warmup, Integral) and warmup >= 0):
        raise InputError(
            in_option("warmup"), f"{quoted(warmup)} is not a count of steps.", "Give a whole number, 0 or more."
        )
    found, notes = loss_runs(trace, warmup)
    if len(found) > MOST_RUNS:
        what = f"It holds {len(found)} runs, and the limit of a fit is {MOST_RUNS}."
        raise InputError(trace.name, what, "Give a few runs of one model, with different schedules.")
    if len({run.is_validation for run in found if run.training or run.validation}) > 1:
        what = "Some of its runs give a validation loss, and others only a training loss."
        raise InputError(trace.name, what, Hint("Choose one that all have, with ", Option("loss"), "."))
    if len({run.is_validation for run in found}) > 1:
        message = "Only some runs name their loss as the validation's. The others' is taken to be the same loss."
        notes.append(info("loss-chosen", message))
    runs = []
    screened = []
    refusals = []
    clock = found[0].clock
    for run in found:
        try:
            screened.append(screen(run, counts_epochs=clock == "epochs"))
        except InputError as refusal:
            refusals.append(refusal)
            continue
        runs.append(run)
        own = [*run.diagnostics, *screened[-1].diagnostics]
        notes += [each.in_file(run.label) for each in own] if len(found) > 1 else own
    if not runs:
        raise refusals[0]
    notes += [info("run-left-out", f"It is left out. {each.what}", at=each.location) for each in refusals]
    units = Units(max(run.rates.peak for run in runs), max(run.rates.length for run in runs))
    posterior = fit_posterior([each.points for each in screened], units)
    model = LossModel(trace.name, clock, tuple(runs), tuple(screened), posterior, paths=trace.paths)
    model = replace(model, backtest=_backtest(model))
    return replace(model, diagnostics=worst_first([*notes, *_doubts(model)]))


def _backtest(model: LossModel) -> Backtest | None:
    whole = [each.points for each in model.screened]
    cuts = [int(np.searchsorted(points.steps, (1 - _HELD_BACK) * points.steps[-1])) for points in whole]
    if min(cuts) < _LEAST_POINTS:
        return None
    parts = [points.first(cut) for points, cut in zip(whole, cuts, strict=True)]
    shortened = tuple(replace(each, points=part, rise=0) for each, part in zip(model.screened, parts, strict=True))
    earlier = replace(model, screened=shortened, posterior=fit_posterior(parts, model.posterior.units, DRAWS // 2))
    gaps, spreads = [], []
    for run, (points, cut) in enumerate(zip(whole, cuts, strict=True)):
        draws = earlier.draws(points.rates, points.steps[cut:], run)
        errors = earlier.errors(points.rates, points.steps[cut:], run)
        gaps.append(np.median(draws, axis=0) - points.losses[cut:])
        spreads.append(np.sqrt(draws.var(axis=0) + np.mean(errors**2, axis=0)))
    gap, spread = np.concatenate(gaps), np.concatenate(spreads)
    return Backtest(_HELD_BACK, float(np.abs(gap).mean()), float(np.sqrt(np.mean((gap / spread) ** 2))))


def _doubts(model: LossModel) -> list[Diagnostic]:
    found = []
    if not _shows_a_decay([each.points for each in model.screened]):
        text = (
            "The rate hardly falls in the log, so it says nothing about a decay. What a decay gains is guessed from "
            "other models, and its band is wide."
        )
        found.append(warning("no-decay", text))
    lowest_peak = min(run.rates.peak for run in model.runs)
    if model.peak > _OTHER_PEAK * lowest_peak:
        text = (
            f"The runs peak at {show(lowest_peak)} to {show(model.peak)}. The law sees no cost in a high rate, so it "
            "follows such a sweep poorly, and its band may miss. For a better forecast, give the runs of one peak."
        )
        found.append(warning("several-peaks", text))
    size = float(np.median(model.posterior.misfit))
    if model.backtest and not model.backtest.passed:
        text = (
            f"The law fails its test on this log: fitted without the last {percent(_HELD_BACK)}, it misses that part "
            f"by {show(model.backtest.error, 2)}, well outside its band. The bands are widened, but may still be wrong."
        )
        found.append(warning("poor-fit", text))
    elif size > _POOR_FIT * np.median(model.posterior.slope):
        text = (
            f"The law follows this log poorly, to about {show(size, 2)}. Repeated data, a change of data or batch "
            "size, or runs of different models can cause that."
        )
        found.append(warning("poor-fit", text))
    return found


def _shows_a_decay(runs: Sequence[Points]) -> bool:
    rates = np.concatenate([points.rates.at(points.steps) for points in runs])
    return bool(rates.min() < _DECAYED * rates.max())
