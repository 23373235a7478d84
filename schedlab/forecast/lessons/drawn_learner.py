"""One draw of a fitted learner. Episodes are borrowed from the nearest part of the log, and moved to the drawn mean."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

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


class _Shape(NamedTuple):
    """What a course is made of, wherever it is entered."""

    steps: Floats
    lengths: Floats
    """The typical episode between each two of the steps."""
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
        wobble = constants.LASTING_WOBBLE * fitted.gap.wobble
        self.lasting = wobble * rng.standard_normal(GRID)[fitted.window_starts]
        self.gap_luck = rng.normal(0, constants.SEED_GAP * fitted.unit * luck)
        self.length_luck = rng.normal(0, constants.SEED_LENGTH * luck)
        self.drift, self.phase = rng.normal(0, constants.DRIFT * fitted.unit), rng.random()
        self.delay = rng.normal(0, constants.BLUR * fitted.runs[self.index].resolution)
        self.future = fitted.future.draw(fitted.future.end + fitted.ahead, rng)
        self.wobbles = self.future.wobbles * rng.standard_normal(_WOBBLES)
        self.course: _Course | None = None
        [self._last_length] = self.lengths.at(fitted.basis[-1:], fitted.last_entered)
        [self._last_gap] = self.gaps.at(fitted.basis[-1:], fitted.last_entered)
        self._shapes: dict[bytes, _Shape] = {}
        """By the lessons' levels. The copies of a draw share them."""

    def _shape(self, levels: Floats) -> _Shape:
        fitted, entered = self.fitted, self.fitted.entered(levels)
        sample = min(fitted.samples[self.index], key=lambda sample: np.abs(sample.stretch.levels - levels).sum())
        lengths, ceiling = self._lengths(entered), fitted.ceilings.of(levels)
        within = np.concatenate([[0], np.cumsum(np.diff(fitted.practice) / fitted.rate(lengths[1:GRID]))])
        steps = np.concatenate([within, within[-1] + 1e-6 + fitted.ahead]) * self.speed
        between = np.maximum(np.sqrt(lengths[1:] * lengths[:-1]) * self.stretch, 1)
        return _Shape(steps, between, self._means(entered, ceiling, sample.stretch), ceiling, sample)

    def _enter(self, levels: Floats, step: float) -> _Course:
        """What the rest of the run looks like in new lessons, for a learner that keeps the practice it has had."""
        if (key := levels.tobytes()) not in self._shapes:
            self._shapes[key] = self._shape(levels)
        fitted, shape = self.fitted, self._shapes[key]
        steps = shape.steps.copy()
        points = np.arange(len(steps))
        if self.course is not None:
            steps += step - np.interp(np.interp(step, self.course.steps, points), points, steps)
        elif self.mode == "from now":
            steps += fitted.future.end - steps[GRID]
        elif step > 0:
            steps += step - np.interp(fitted.practice_at(self.index, step), fitted.practice, steps[:GRID])
        ended = self.phase + np.concatenate([[0], np.cumsum(np.diff(steps) / shape.lengths)])
        return _Course(levels, steps, ended, shape.means, shape.ceiling, shape.sample)

    def _lengths(self, entered: Floats) -> Floats:
        """After the log, a lesson's episodes are as many times as long as the last logged lesson's as at its end."""
        least, most = self.fitted.length_bounds
        logs = np.minimum(np.maximum(self.lengths.at(self.fitted.basis, entered) + self.length_luck, least), most)
        ratio = np.exp(logs[-1] - min(max(self._last_length, least), most))
        return np.concatenate([np.exp(logs), self.future.lengths[0] * ratio])

    def _means(self, entered: Floats, ceiling: float, nearest: Stretch) -> Floats:
        """Likewise for its gap to the ceiling. `nearest` is the part of the log that is most like these lessons."""
        fitted = self.fitted
        opened, closed = fitted.time(self.index, np.array([nearest.start, nearest.stop]))
        outside = np.maximum(fitted.times - closed, 0) + np.maximum(opened - fitted.times, 0)
        logs = self.gaps.at(fitted.basis, entered) + self.drift * outside + self.gap_luck
        widest = np.log(max(ceiling - fitted.low, 1e-300))
        within = ceiling - np.exp(np.minimum(logs + self.lasting, widest))

        ratio, means = np.exp(min(logs[-1], widest) - min(self._last_gap, widest)), self.future.means[0]
        if fitted.ceilings.are_bounds:
            return np.concatenate([within, ceiling - (fitted.last_ceiling - means) * ratio])
        return np.concatenate([within, means - (fitted.last_ceiling - means[0]) * (ratio - 1)])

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
        later = slice(steps.searchsorted(course.steps[GRID]), None)
        rows = ((steps[later] - course.steps[GRID]) / self.fitted.future.spacing).astype(np.intp)
        wanted[later] += self.wobbles[rows % _WOBBLES]
        size = min(2 * _NEIGHBOURS, len(sample.steps))
        firsts = np.minimum(np.maximum(sample.steps.searchsorted(steps) - _NEIGHBOURS, 0), len(sample.steps) - size)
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
