"""One draw of a fitted learner. Episodes are borrowed from the nearest part of the log, and moved to the drawn mean."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.curriculum.replay import Lessons
from schedlab.forecast.lessons import learner_constants as constants
from schedlab.forecast.lessons.fitted_learner import GRID, FittedLearner, Sample
from schedlab.runs.episodes import Logged, Stretch

Levels = Callable[[Lessons], Floats]
"""A design's lessons as the log numbers them. A lesson that lies between two logged ones is a fraction."""

Mode = Literal["new run", "replay", "from now"]
"""Another seed; the log again wherever a draw is in the lessons that the log was in; or what follows the log."""

_WOBBLES = 256
"""The rows after the log's end that get a wobble of their own. Later rows repeat them."""
_NEIGHBOURS = 60
"""Episodes are borrowed from this many on either side of the nearest."""


@dataclass(frozen=True)
class _Course:
    """A draw's future in one combination of lessons, at each point of the grid within the log and after it."""

    levels: Floats
    steps: Floats
    ended: Floats
    """Episodes so far."""
    means: Floats
    ceiling: float
    sample: Sample


class Drawn:
    """One draw of the learner."""

    def __init__(self, fitted: FittedLearner, levels: Levels, mode: Mode, rng: np.random.Generator) -> None:
        self.fitted, self.levels, self.mode, self.rng = fitted, levels, mode, rng
        # A forecast from one run misses by that run's luck as well as by the new one's.
        luck = np.sqrt((1 + 1 / len(fitted.runs)) / 2) if mode == "new run" else 0.0
        self.index = int(rng.integers(len(fitted.runs)))
        self.stretch = rng.lognormal(0, fitted.length_doubt)
        self.length = fitted.length * self.stretch
        self.speed = rng.lognormal(0, constants.SEED_SPEED * luck)
        self.gaps, self.lengths = fitted.gap.draw(rng), fitted.lengths.draw(rng)
        # Noise that holds for about one window.
        windows = fitted.practice // np.median(fitted.windows.widths)
        wobble = constants.LASTING_WOBBLE * fitted.gap.wobble
        self.lasting = wobble * rng.standard_normal(GRID)[np.searchsorted(windows, windows)]
        self.gap_luck = rng.normal(0, constants.SEED_GAP * fitted.unit * luck)
        self.length_luck = rng.normal(0, constants.SEED_LENGTH * luck)
        self.drift, self.phase = rng.normal(0, constants.DRIFT * fitted.unit), rng.random()
        self.delay = rng.normal(0, constants.BLUR * fitted.runs[self.index].resolution)
        self.future = fitted.future.draw(fitted.future.end + fitted.ahead, rng)
        self.wobbles = self.future.wobbles * rng.standard_normal(_WOBBLES)
        self.course: _Course | None = None

    def _enter(self, levels: Floats, step: float) -> _Course:
        """What the rest of the run looks like in new lessons, for a learner that keeps the practice it has had."""
        fitted = self.fitted
        sample = min(fitted.samples[self.index], key=lambda sample: np.abs(sample.stretch.levels - levels).sum())
        lengths = self._lengths(levels)
        within = np.append(0, np.cumsum(np.diff(fitted.practice) / fitted.rate(lengths[1:GRID])))
        steps = np.append(within, within[-1] + 1e-6 + fitted.ahead) * self.speed
        points = np.arange(len(steps))
        if self.course is not None:
            steps += step - np.interp(np.interp(step, self.course.steps, points), points, steps)
        elif self.mode == "from now":
            steps += fitted.future.end - steps[GRID]
        elif step > 0:
            steps += step - np.interp(fitted.practice_at(self.index, step), fitted.practice, steps[:GRID])
        spans = np.diff(steps) / np.maximum(np.sqrt(lengths[1:] * lengths[:-1]) * self.stretch, 1)
        ended = self.phase + np.append(0, np.cumsum(spans))
        return _Course(levels, steps, ended, self._means(levels, sample.stretch), fitted.ceilings.of(levels), sample)

    def _lengths(self, levels: Floats) -> Floats:
        """After the log, a lesson's episodes are as many times as long as the last logged lesson's as at its end."""
        fitted = self.fitted
        logs = self.lengths.at(fitted.basis, fitted.entered(levels)) + self.length_luck
        [last] = self.lengths.at(fitted.basis[-1:], fitted.entered(fitted.last_levels))
        bounds = np.log([fitted.seen_lengths.min() / 2, fitted.seen_lengths.max() * 2])
        logs = np.clip(logs, *bounds)
        return np.append(np.exp(logs), self.future.lengths[0] * np.exp(logs[-1] - np.clip(last, *bounds)))

    def _means(self, levels: Floats, nearest: Stretch) -> Floats:
        """Likewise for its gap to the ceiling. `nearest` is the part of the log that is most like these lessons."""
        fitted, ceiling = self.fitted, self.fitted.ceilings.of(levels)
        opened, closed = fitted.time(self.index, np.array([nearest.start, nearest.stop]))
        outside = np.maximum(fitted.times - closed, 0) + np.maximum(opened - fitted.times, 0)
        logs = self.gaps.at(fitted.basis, fitted.entered(levels)) + self.drift * outside + self.gap_luck
        widest = np.log(max(ceiling - fitted.low, 1e-300))
        within = ceiling - np.exp(np.minimum(logs + self.lasting, widest))

        [last] = self.gaps.at(fitted.basis[-1:], fitted.entered(fitted.last_levels))
        ratio, means = np.exp(min(logs[-1], widest) - min(last, widest)), self.future.means[0]
        top = fitted.ceilings.of(fitted.last_levels)
        if fitted.ceilings.are_bounds:
            return np.append(within, ceiling - (top - means) * ratio)
        return np.append(within, means - (top - means[0]) * (ratio - 1))

    def episodes(self, lessons: Lessons, start: float, stop: float) -> Series:
        levels = self.levels(lessons)
        if self.course is None or np.any(self.course.levels != levels):
            self.course = self._enter(levels, start)
        modelled = partial(self._modelled, self.course)
        run = self.fitted.runs[self.index]
        own = next((s for s in run.stretches if np.all(s.levels == levels) and s.stop + self.delay > start), None)
        if self.mode != "replay" or own is None or own.start + self.delay >= stop:
            return modelled(start, stop)
        first, last = max(start, own.start + self.delay), min(stop, own.stop + self.delay)
        parts = [modelled(start, first), self._logged(run, first, last), modelled(last, stop)]
        return Series(*map(np.concatenate, zip(*parts, strict=True)))

    def _logged(self, run: Logged, start: float, stop: float) -> Series:
        steps, rewards = run.between(start - self.delay, stop - self.delay, self.rng)
        if self.stretch != 1 and len(steps):  # There are more episodes than was assumed, or fewer.
            picks = np.arange(self.phase * self.stretch, len(steps), self.stretch)
            steps, rewards = np.interp(picks, np.arange(len(steps)), steps), rewards[picks.astype(np.intp)]
        return Series((steps + self.delay)[steps + self.delay > 0], rewards[steps + self.delay > 0])

    def _modelled(self, course: _Course, start: float, stop: float) -> Series:
        first, last = np.floor(np.interp([max(start, 0), max(stop, 0)], course.steps, course.ended))
        steps = np.interp(np.arange(first + 1, last + 1), course.ended, course.steps)
        steps = steps[(steps > start) & (steps <= stop)]
        wanted, sample = np.interp(steps, course.steps, course.means), course.sample
        rows = (steps - course.steps[GRID]) // self.fitted.future.spacing
        wanted += np.where(rows >= 0, self.wobbles[rows.astype(np.intp) % _WOBBLES], 0)
        size = min(2 * _NEIGHBOURS, len(sample.steps))
        firsts = np.clip(np.searchsorted(sample.steps, steps) - _NEIGHBOURS, 0, len(sample.steps) - size)
        rewards = sample.rewards[firsts + self.rng.integers(size, size=len(steps))]
        means = (sample.sums[firsts + size] - sample.sums[firsts]) / size
        if not self.fitted.ceilings.are_bounds:
            return Series(steps, rewards - means + wanted)
        # Shifting would break the bounds, so some episodes become the best, or the worst, instead.
        extremes = np.where(wanted > means, course.ceiling, self.fitted.low)
        swapped = self.rng.random(len(steps)) * np.abs(extremes - means) < np.abs(wanted - means)
        return Series(steps, np.where(swapped, extremes, rewards))


@dataclass
class WithSuccesses:
    """Episodes with a reward and a success, each from its own learner. The episodes end when the rewards' do."""

    rewards: Drawn
    successes: Drawn

    @property
    def length(self) -> float:
        return self.rewards.length

    def __copy__(self) -> "WithSuccesses":
        return WithSuccesses(copy(self.rewards), copy(self.successes))

    def episodes(self, lessons: Lessons, start: float, stop: float) -> Series:
        steps, rewards = self.rewards.episodes(lessons, start, stop)
        ends, successes = self.successes.episodes(lessons, start, stop)
        nearest = np.minimum(np.searchsorted(ends, steps), len(ends) - 1)
        return Series(steps, np.column_stack([rewards, successes[nearest] if len(ends) else np.zeros(len(steps))]))
