"""A learner fitted to logs, which answers for lessons at times when the logged run was in another one.

Within the log, two trends are fitted: the gap between the mean reward and the lesson's ceiling, and the episode's
length. After it, both follow the run's `Future`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.forecast.lessons import learner_constants as constants
from schedlab.forecast.lessons import trend
from schedlab.forecast.lessons.ceilings import Ceilings
from schedlab.forecast.lessons.future import Future
from schedlab.runs.episodes import Logged, Stretch, Windows

GRID = 64
"""The points at which a draw is worked out within the log. It has as many after it."""
_CROWDING = 10
"""Within the log, those points lie this many times closer at its start than at its end."""


@dataclass(frozen=True)
class Sample:
    """The episodes of one stretch."""

    stretch: Stretch
    steps: Floats
    rewards: Floats
    sums: Floats


class FittedLearner:
    def __init__(
        self, runs: Sequence[Logged], highest: Floats, max_steps: float, length_doubt: float = 0, is_rate: bool = False
    ) -> None:
        """`highest` is each logged parameter's last lesson in the design. `length_doubt` is that of a logarithm."""
        self.runs, self.length_doubt = runs, length_doubt
        self.end = max(max(run.track.steps[-1] for run in runs), 1)
        columns = ([getattr(run.windows, column.name) for run in runs] for column in fields(Windows))
        windows = self.windows = Windows(*map(np.concatenate, columns))
        self.length = float(windows.widths.sum() / windows.counts.sum())
        self.low = 0.0 if is_rate else min(run.rewards.min() for run in runs)
        self.high = 1.0 if is_rate else max(run.rewards.max() for run in runs)
        self.span = max(self.high - self.low, 1e-9 * max(abs(self.high), 1))
        self.samples = [[d for stretch in run.stretches if (d := _sample(run, stretch))] for run in runs]
        self.ceilings = Ceilings(windows, self.low, self.span, self.high if is_rate else None)

        top = np.ceil(np.maximum(highest, windows.after.max(axis=0))).astype(int)
        self._owners = np.repeat(np.arange(len(top)), top)
        self._rungs = np.concatenate([np.arange(count) for count in (0, *top)])
        self._clocks = [self._clock(run.windows) for run in runs]
        longest = int(np.argmax([clock.values[-1] for clock in self._clocks]))
        self._known = self._clocks[longest].values[-1]
        self.practice = (np.geomspace(1, 1 + _CROWDING, GRID) - 1) * self._known / _CROWDING
        self.times = self._warped(self.practice)
        self.basis = trend.basis(self.times)
        self._fit_trends()

        in_windows = self.practice // np.median(windows.widths)
        self.window_starts = np.searchsorted(in_windows, in_windows)
        """For each point of the grid, the first one in its window."""

        last = runs[longest].windows.after[-1]
        self.last_entered, self.last_ceiling = self.entered(last), self.ceilings.of(last)
        self.future = Future(runs[longest].windows, self.ceilings.bound(last))
        first = self.future.spacing / 2
        self.ahead = np.append(0, np.geomspace(first, max(2 * max_steps, 2 * first), GRID - 1))
        """The steps after the log's end at which a draw is worked out."""

    def _fit_trends(self) -> None:
        windows, runs = self.windows, self.runs
        early = windows.early[:, None]
        entered = early * self.entered(windows.before) + (1 - early) * self.entered(windows.after)
        ceilings = [[self.ceilings.of(levels) for levels in side] for side in (windows.before, windows.after)]
        gaps = np.sum(ceilings * np.array([windows.early, 1 - windows.early]), axis=0) - windows.means
        gaps = np.maximum(gaps, 0.005 * self.span)
        index = np.repeat(np.arange(len(runs)), [len(run.windows.counts) for run in runs])
        times = np.concatenate([self.time(index, run.windows.middles) for index, run in enumerate(runs)])
        noise = np.convolve(np.pad(windows.variances, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        least = constants.NOISE_UNIT * np.median(np.sqrt(noise) / gaps)
        self.unit = float(np.clip(max(np.log(gaps).std(), least), 1e-3, 1))
        prior = trend.Prior(
            self.unit, -constants.LEARNING, constants.GAP_JUMP, constants.GAP_JUMP_SPREAD, constants.GAP_TILT
        )
        self.gap = trend.fit(times, entered, index, gaps, noise / windows.counts, prior)

        lengths = np.concatenate([run.windows.lengths() for run in runs])
        self.length_bounds = np.log([lengths.min() / 2, lengths.max() * 2]).tolist()
        """Of a drawn length's logarithm."""
        moves = float(np.clip(2 * np.log(lengths).std(), 0.01, 0.7))
        prior = trend.Prior(moves, 0, constants.LENGTH_JUMP, constants.LENGTH_JUMP_SPREAD, constants.LENGTH_TILT)
        self.lengths = trend.fit(times, entered, index, lengths, 0.3 * lengths**2 / windows.counts, prior)

    def rate(self, lengths: Floats) -> Floats:
        """Practice for each step. A learner gains from episodes as well as from steps, so short ones teach faster."""
        return (self.length / lengths) ** constants.PER_EPISODE

    def _clock(self, windows: Windows) -> Series:
        edges = np.append(0, windows.middles + windows.widths / 2)
        return Series(edges, np.append(0, np.cumsum(np.diff(edges) * self.rate(windows.lengths()))))

    def _warped(self, practice: Floats) -> Floats:
        return np.log2(1 + practice / self._known)

    def time(self, run: int, steps: Floats) -> Floats:
        """The trends' clock: practice, on a scale that slows as learning does. The log ends at 1."""
        return self._warped(np.interp(steps, *self._clocks[run]))

    def practice_at(self, run: int, step: float) -> float:
        return float(np.interp(step, *self._clocks[run]))

    def entered(self, levels: Floats) -> Floats:
        return np.clip(levels[..., self._owners] - self._rungs, 0, 1)

    def covers(self, levels: Floats, step: float) -> bool:
        """Whether any run was in these lessons at this step, give or take one summary."""
        slack = float(np.median(self.windows.widths))
        stretches = (stretch for run in self.runs for stretch in run.stretches)
        return any(np.all(s.levels == levels) and s.start - slack <= step <= s.stop + slack for s in stretches)


def _sample(run: Logged, stretch: Stretch) -> Sample | None:
    first, end = np.searchsorted(run.steps, [stretch.start, stretch.stop], side="right")
    rewards = run.rewards[first:end]
    return Sample(stretch, run.steps[first:end], rewards, np.append(0, rewards.cumsum())) if end > first else None
