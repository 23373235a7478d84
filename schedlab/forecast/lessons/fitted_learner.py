"""A learner fitted to logs, which answers for lessons at times when the logged run was in another one.

Two trends are fitted: the gap between the mean reward and the lesson's ceiling, and the episode's length. Single
episodes are borrowed from the nearest part of the log, and moved to the mean that the trend gives.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Literal

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.curriculum.replay import Lessons
from schedlab.forecast.lessons import learner_constants as constants
from schedlab.forecast.lessons import trend
from schedlab.runs.episodes import Logged, Stretch, Windows

Levels = Callable[[Lessons], Floats]
"""A design's lessons as the log numbers them. A lesson that lies between two logged ones is a fraction."""

Mode = Literal["new run", "replay", "from now"]
"""Another seed; the log again wherever a draw is in the lessons that the log was in; or what follows the log."""

_GRID = 160
_GRID_CROWDING = 10
"""The grid's points lie this many times closer at the log's start than at its end."""
_NEIGHBOURS = 60
"""Episodes are borrowed from this many on either side of the nearest."""


@dataclass(frozen=True)
class _Sample:
    """The episodes of one stretch."""

    stretch: Stretch
    steps: Floats
    rewards: Floats
    sums: Floats


@dataclass(frozen=True)
class _Course:
    """A draw's future in one combination of lessons, at each point of the grid of practice."""

    levels: Floats
    steps: Floats
    ended: Floats
    """Episodes so far."""
    means: Floats
    ceiling: float
    sample: _Sample


class FittedLearner:
    def __init__(self, runs: Sequence[Logged], highest: Floats, horizon: float, length_doubt: float = 0) -> None:
        """`highest` is each logged parameter's last lesson in the design. `length_doubt` is that of a logarithm."""
        self.runs, self.horizon, self.length_doubt = runs, horizon, length_doubt
        self.end = max(max(run.track.steps[-1] for run in runs), 1)
        columns = ([getattr(run.windows, column.name) for run in runs] for column in fields(Windows))
        windows = self.windows = Windows(*map(np.concatenate, columns))
        self.length = float(windows.widths.sum() / windows.counts.sum())
        self.low = min(run.rewards.min() for run in runs)
        self.high = max(run.rewards.max() for run in runs)
        self.span = max(self.high - self.low, 1e-9 * max(abs(self.high), 1))
        self.samples = [[d for stretch in run.stretches if (d := _sample(run, stretch))] for run in runs]
        self._find_ceilings()

        top = np.ceil(np.maximum(highest, windows.after.max(axis=0))).astype(int)
        self._owners = np.repeat(np.arange(len(top)), top)
        self._rungs = np.concatenate([np.arange(count) for count in (0, *top)])
        self._clocks = [self._clock(run.windows) for run in runs]
        self._known = max(clock.values[-1] for clock in self._clocks)
        furthest = 3 * self._known * max(horizon / self.end, 1)
        crowded = np.geomspace(1, 1 + _GRID_CROWDING * furthest / self._known, _GRID) - 1
        self.practice = crowded * self._known / _GRID_CROWDING
        self._slowing = constants.SLOWING / float(np.clip(horizon / self.end, 1, constants.LONGEST_SPAN))
        logged_share = float(np.log1p(self._slowing) / np.log1p(constants.SLOWING))
        self.times = self._warped(self.practice)
        knots = trend.knots_to(self.times[-1])
        self.basis = trend.basis(self.times, knots)

        early = windows.early[:, None]
        entered = early * self.entered(windows.before) + (1 - early) * self.entered(windows.after)
        ceilings = [[self.ceiling(levels) for levels in side] for side in (windows.before, windows.after)]
        gaps = np.maximum(np.sum(ceilings * np.array([windows.early, 1 - windows.early]), axis=0) - windows.means, 0)
        gaps = np.maximum(gaps, 0.005 * self.span)
        index = np.repeat(np.arange(len(runs)), [len(run.windows.counts) for run in runs])
        noise = np.convolve(np.pad(windows.variances, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        least = constants.NOISE_UNIT * np.median(np.sqrt(noise) / gaps)
        self.unit = float(np.clip(max(np.log(gaps).std(), least), 1e-3, 1))
        times = np.concatenate([self.time(index, run.windows.middles) for index, run in enumerate(runs)])
        prior = trend.Prior(
            self.unit,
            -constants.LEARNING,
            constants.GAP_JUMP,
            constants.GAP_JUMP_SPREAD,
            constants.GAP_TILT,
            logged_share,
        )
        self.gap = trend.fit(times, entered, index, gaps, noise / windows.counts, prior, knots)
        around = trend.basis(np.array([1 - constants.RECENT, 1, 2]), knots)
        earlier, last, later = self.gap.likeliest().at(around, self.entered(windows.after[-1]))
        self._recent_pace = max(earlier - last, 0) / constants.RECENT
        self._excess_pace = max(last - later - constants.FASTEST_PACE * self._recent_pace, 0)
        lengths = self.seen_lengths = np.concatenate([run.windows.lengths() for run in runs])
        moves = float(np.clip(2 * np.log(lengths).std(), 0.01, 0.7))
        prior = trend.Prior(
            moves, 0, constants.LENGTH_JUMP, constants.LENGTH_JUMP_SPREAD, constants.LENGTH_TILT, logged_share
        )
        self.lengths = trend.fit(times, entered, index, lengths, 0.3 * lengths**2 / windows.counts, prior, knots)

    def _find_ceilings(self) -> None:
        """Rewards that keep hitting the same top have a ceiling there. Others get one far enough off to be no limit."""
        windows = self.windows
        self._states, state = np.unique(windows.before, axis=0, return_inverse=True)
        later = np.all(windows.before[None] >= self._states[:, None], axis=2)
        tops = np.max(np.where(later, np.nan_to_num(windows.highs, nan=-np.inf), -np.inf), axis=1)
        hits = np.sum(windows.highs >= tops[state.ravel()] - 1e-4 * self.span)
        self.bounded = bool(hits >= max(3, len(state) / 5) and np.isfinite(tops).all())
        spread = max(np.ptp(windows.means), np.sqrt(windows.variances.mean()), 1e-3 * self.span)
        reach = np.max(windows.means) + constants.HEADROOM * spread
        self._tops = tops if self.bounded else np.full(len(tops), reach)

    def rate(self, lengths: Floats) -> Floats:
        """Practice for each step. A learner gains from episodes as well as from steps, so short ones teach faster."""
        return (self.length / lengths) ** constants.PER_EPISODE

    def _clock(self, windows: Windows) -> Series:
        edges = np.append(0, windows.middles + windows.widths / 2)
        return Series(edges, np.append(0, np.cumsum(np.diff(edges) * self.rate(windows.lengths()))))

    def _warped(self, practice: Floats) -> Floats:
        return np.log1p(self._slowing * practice / self._known) / np.log1p(self._slowing)

    def time(self, run: int, steps: Floats) -> Floats:
        """The trends' clock: practice, on a scale that slows as learning does. The log ends at 1."""
        return self._warped(np.interp(steps, *self._clocks[run]))

    def learning_on(self, logs: Floats) -> Floats:
        """A drawn gap, with its pace after the log's end held near the recent one.

        Learners level off or go on, and few get worse for good. Nor is a rise expected of one that has long been level.
        """
        logs = logs + self._excess_pace * np.maximum(self.times - 1, 0)
        ahead, gained = self.times > 1, constants.KEPT_PACE * self._recent_pace * self.times
        return np.append(logs[~ahead], np.minimum.accumulate((logs + gained)[ahead]) - gained[ahead])

    def practice_at(self, run: int, step: float) -> float:
        return float(np.interp(step, *self._clocks[run]))

    def entered(self, levels: Floats) -> Floats:
        return np.clip(levels[..., self._owners] - self._rungs, 0, 1)

    def ceiling(self, levels: Floats) -> float:
        return float(self._tops[np.abs(self._states - levels).sum(axis=1).argmin()])

    def covers(self, levels: Floats, step: float) -> bool:
        """Whether any run was in these lessons at this step, give or take one summary."""
        slack = float(np.median(self.windows.widths))
        stretches = (stretch for run in self.runs for stretch in run.stretches)
        return any(np.all(s.levels == levels) and s.start - slack <= step <= s.stop + slack for s in stretches)


def _sample(run: Logged, stretch: Stretch) -> _Sample | None:
    first, end = np.searchsorted(run.steps, [stretch.start, stretch.stop], side="right")
    rewards = run.rewards[first:end]
    return _Sample(stretch, run.steps[first:end], rewards, np.append(0, rewards.cumsum())) if end > first else None


class Drawn:
    """One draw of the learner."""

    def __init__(self, fitted: FittedLearner, levels: Levels, mode: Mode, rng: np.random.Generator) -> None:
        self.fitted, self.levels, self.mode, self.rng = fitted, levels, mode, rng
        # A forecast from one run misses by that run's luck as well as by the new one's.
        luck = np.sqrt((1 + 1 / len(fitted.runs)) / 2) if mode == "new run" else 0.0
        self.index = int(rng.integers(len(fitted.runs)))
        self.stretch = rng.lognormal(0, fitted.length_doubt)
        self.length = fitted.length * self.stretch
        self.practice = fitted.practice * rng.lognormal(0, constants.SEED_SPEED * luck)
        self.gaps, self.lengths = fitted.gap.draw(rng), fitted.lengths.draw(rng)
        # Noise that holds for about one window.
        windows = self.practice // np.median(fitted.windows.widths)
        wobble = constants.LASTING_WOBBLE * fitted.gap.wobble
        self.gap_luck = wobble * rng.standard_normal(_GRID)[np.searchsorted(windows, windows)]
        self.gap_luck += rng.normal(0, constants.SEED_GAP * fitted.unit * luck)
        self.length_luck = rng.normal(0, constants.SEED_LENGTH * luck)
        self.drift, self.phase = rng.normal(0, constants.DRIFT * fitted.unit), rng.random()
        self.delay = rng.normal(0, constants.BLUR * fitted.runs[self.index].resolution)
        self.course: _Course | None = None

    def _enter(self, levels: Floats, step: float) -> _Course:
        """What the rest of the run looks like in new lessons, for a learner that keeps the practice it has had."""
        fitted, entered = self.fitted, self.fitted.entered(levels)
        seen = fitted.seen_lengths
        logs = self.lengths.at(fitted.basis, entered) + self.length_luck
        lengths = np.exp(np.clip(logs, *np.log([seen.min() / 2, seen.max() * 2])))
        steps = np.append(0, np.cumsum(np.diff(self.practice) / fitted.rate(lengths[1:])))
        if self.course is not None:
            steps += step - np.interp(np.interp(step, self.course.steps, self.practice), self.practice, steps)
        elif step > 0:
            steps += step - np.interp(fitted.practice_at(self.index, step), self.practice, steps)
        steps[-1] = max(steps[-1], fitted.horizon)
        ended = self.phase + np.append(0, np.cumsum(np.diff(steps) / np.maximum(lengths[1:] * self.stretch, 1)))

        sample = min(fitted.samples[self.index], key=lambda sample: np.abs(sample.stretch.levels - levels).sum())
        opened, closed = fitted.time(self.index, np.array([sample.stretch.start, sample.stretch.stop]))
        outside = np.maximum(fitted.times - closed, 0) + np.maximum(opened - fitted.times, 0)
        logs = fitted.learning_on(self.gaps.at(fitted.basis, entered) + self.drift * outside) + self.gap_luck
        ceiling = fitted.ceiling(levels)
        gaps = np.exp(np.minimum(logs, np.log(max(ceiling - fitted.low, 1e-300))))
        return _Course(levels, steps, ended, ceiling - gaps, ceiling, sample)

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
        size = min(2 * _NEIGHBOURS, len(sample.steps))
        firsts = np.clip(np.searchsorted(sample.steps, steps) - _NEIGHBOURS, 0, len(sample.steps) - size)
        rewards = sample.rewards[firsts + self.rng.integers(size, size=len(steps))]
        means = (sample.sums[firsts + size] - sample.sums[firsts]) / size
        if not self.fitted.bounded:
            return Series(steps, rewards - means + wanted)
        # Shifting would break the bounds, so some episodes become the best, or the worst, instead.
        extremes = np.where(wanted > means, course.ceiling, self.fitted.low)
        swapped = self.rng.random(len(steps)) * np.abs(extremes - means) < np.abs(wanted - means)
        return Series(steps, np.where(swapped, extremes, rewards))
