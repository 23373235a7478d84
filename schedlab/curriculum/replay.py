"""One run of a curriculum's rules over episodes, a block of steps at a time.

The trainer tests the lessons as environment steps go by. Within a block, all tests are made at once by array scans.
At the first that passes, the rest of the block is thrown away, because the later episodes belong to another lesson.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.curriculum.model import Criteria
from schedlab.curriculum.rules import SMOOTHING, Plan

Lessons = Mapping[str, int]
TestSteps = Callable[[Floats, float, float], Floats]
"""The steps in `start < step <= stop` at which the trainer tests the lessons, given those at which episodes end."""

_FIRST_BLOCK, _LARGEST_BLOCK = 512, 16_384
_DECAY = SMOOTHING ** np.arange(28.0)
"""Older values weigh less than a float can hold."""
_TIE = 1e-11
"""A running sum is not exact, so a measure this close to the threshold, relatively, counts as equal to it."""
_KEPT_TESTS = 1024


class EpisodeSource(Protocol):
    """One behavior's episodes, on its own clock."""

    @property
    def length(self) -> float:
        """A typical episode, in steps."""

    def episodes(self, lessons: Lessons, start: float, stop: float) -> Series:
        """Those that end in `start < step <= stop`, if `lessons` hold all that time.

        The values are the plan's signal. If it has two, they have a column for each.
        """


class Change(NamedTuple):
    parameter: str
    lesson: int
    """The lesson entered."""
    step: float


class Readings(NamedTuple):
    """What the trainer saw for one parameter, a column for each test."""

    steps: Floats
    lessons: Floats
    counts: Floats
    """Episodes in the buffer."""
    measures: Floats
    tested: Floats
    """The value set against the threshold; NaN where the gate was shut."""


@dataclass
class Record:
    """A thinned account of one run, for plots and explanations."""

    readings: dict[str, list[Floats]] = field(default_factory=dict)
    episodes: dict[str, list[Floats]] = field(default_factory=dict)

    def of(self, parameter: str) -> Readings:
        return Readings(*np.concatenate(self.readings.get(parameter) or [np.empty((5, 0))], axis=1))

    def rewards(self, behavior: str) -> Series:
        """The plan's first signal."""
        return Series(*np.concatenate(self.episodes.get(behavior) or [np.empty((2, 0))], axis=1))


def each_episode(ends: Floats, start: float, stop: float) -> Floats:
    """One test after each episode."""
    return ends[np.diff(ends, append=np.inf) > 0]


def each_tick(agents: int, lockstep: float = 0) -> TestSteps:
    """A test each time that all `agents` have stepped. After four with no new episode, more change next to nothing.

    If every episode lasts `lockstep` steps, the agents finish together, and their episodes arrive in one test.
    """
    tick = agents * (lockstep or 1)

    def test_steps(ends: Floats, start: float, stop: float) -> Floats:
        gaps = np.diff(np.ceil(ends / tick), append=np.ceil(stop / tick) + 1)
        counts = np.minimum(gaps * (lockstep or 1), 4).astype(np.intp)
        since = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        steps = np.repeat(ends, counts) + since * 1e-3  # The step count stands still until an episode ends.
        return steps[steps <= stop]

    return test_steps


def smooth(values: Floats, previous: float) -> Floats:
    """Each value of `s = 0.25 · s + 0.75 · value`.

    >>> smooth(np.array([-1.0, -1.0]), 0).tolist()
    [-0.75, -0.9375]
    """
    if not len(values):
        return values
    smoothed = np.convolve(values, (1 - SMOOTHING) * _DECAY)[: len(values)]
    smoothed[: len(_DECAY)] += previous * SMOOTHING * _DECAY[: len(values)]
    return smoothed


class _Test(NamedTuple):
    """One lesson's outcome at each test (rows), for each watched behavior (columns)."""

    counts: Floats
    measures: Floats
    tested: Floats
    passed: np.ndarray


class Replay:
    """The trainer's state, moved on by `run`."""

    def __init__(self, plan: Plan, sources: Mapping[str, EpisodeSource], record: Record | None = None) -> None:
        self.plan, self.sources, self.record = plan, sources, record
        self.lessons = dict.fromkeys(plan.criteria, 0)
        self.smoothed = dict.fromkeys(plan.criteria, 0.0)
        self.buffers = {behavior: np.empty((0, len(plan.signals))) for behavior in plan.buffers}
        self.changes: list[Change] = []

    def branch(self, plan: Plan, record: Record | None = None) -> "Replay":
        """A copy that goes on from here under another plan, and leaves this one as it is."""
        other = Replay(plan, {behavior: copy(source) for behavior, source in self.sources.items()}, record)
        other.lessons, other.smoothed = dict(self.lessons), dict(self.smoothed)
        other.buffers, other.changes = dict(self.buffers), list(self.changes)
        return other

    def run(
        self,
        test_steps: TestSteps = each_episode,
        until: Callable[[Lessons], bool] | None = None,
        start: float = -1,
        end: float = np.inf,
    ) -> list[Change]:
        """Go on to the `end`, or until no lesson is left to end, or `until` the lessons are far enough."""
        end = min(end, self.plan.horizon)
        length = min((self.sources[behavior].length / self.plan.pace(behavior) for behavior in self.buffers), default=0)
        step, size = start, _FIRST_BLOCK
        while length and step < end and (self._open() or self.record):
            stop = min(step + size * length, end)
            changed = self._block(step, stop, test_steps)
            step, size = (stop, min(2 * size, _LARGEST_BLOCK)) if changed is None else (changed, _FIRST_BLOCK)
            if until and until(self.lessons):
                break
        return self.changes

    def _open(self) -> dict[str, Criteria]:
        """The criteria of each lesson that can still end."""
        by_parameter = self.plan.criteria
        current = {name: by_parameter[name][at] for name, at in self.lessons.items() if at < len(by_parameter[name])}
        return {name: criteria for name, criteria in current.items() if self.plan.watched(criteria)}

    def _block(self, start: float, stop: float, test_steps: TestSteps) -> float | None:
        """Take the steps up to `stop`, or up to the first lesson change, whose step is returned."""
        episodes = {}
        for behavior in self.buffers:
            pace = self.plan.pace(behavior)
            steps, values = self.sources[behavior].episodes(self.lessons, start * pace, stop * pace)
            episodes[behavior] = Series(steps / pace, values.reshape(len(steps), len(self.plan.signals)))
        ends = np.concatenate([series.steps for series in episodes.values()])
        at = test_steps(np.sort(ends, kind="stable") if len(episodes) > 1 else ends, start, stop)
        means = {behavior: self._means(behavior, series, at) for behavior, series in episodes.items()}
        tests = {name: self._test(name, criteria, at, means) for name, criteria in self._open().items()}
        firsts = [int(test.passed.argmax()) // test.passed.shape[1] for test in tests.values() if test.passed.any()]
        last = min(firsts, default=len(at) - 1)
        end = float(at[last]) if firsts else stop
        for behavior, (steps, values) in episodes.items():
            kept = np.concatenate([self.buffers[behavior], values[: np.searchsorted(steps, end, side="right")]])
            self.buffers[behavior] = kept[max(len(kept) - self.plan.buffers[behavior], 0) :]
        if self.record is not None:
            self._note(self.record, at[: last + 1], end, episodes, tests)
        if len(at):
            emptied = [b for name, test in tests.items() for b in self._settle(name, test, last, at, means)]
            for behavior in emptied if self.plan.rules.legacy or not emptied else self.buffers:
                self.buffers[behavior] = self.buffers[behavior][:0]
        return end if firsts else None

    def _means(self, behavior: str, episodes: Series, test_steps: Floats) -> tuple[Floats, Floats]:
        """The episodes in the buffer at each test, and the mean of each signal."""
        held = self.buffers[behavior]
        sums = np.concatenate([np.zeros((1, held.shape[1])), held, episodes.values]).cumsum(axis=0)
        seen = len(held) + np.searchsorted(episodes.steps, test_steps, side="right")
        counts = np.minimum(seen, self.plan.buffers[behavior])
        with np.errstate(invalid="ignore"):
            return counts.astype(float), (sums.take(seen, 0) - sums.take(seen - counts, 0)) / counts[:, None]

    def _test(
        self,
        name: str,
        criteria: Criteria,
        test_steps: Floats,
        means: Mapping[str, tuple[Floats, Floats]],
        skip: int = 0,
    ) -> _Test:
        plan, rules = self.plan, self.plan.rules
        behaviors = plan.watched(criteria)[skip:]
        counts = np.column_stack([means[behavior][0] for behavior in behaviors])
        if criteria.measure == "progress":
            measures = np.column_stack([np.floor(test_steps * plan.pace(b)) / plan.max_steps[b] for b in behaviors])
            live = counts >= criteria.min_lesson_length
        else:
            signal = plan.signals.index(criteria.measure)
            measures = np.column_stack([means[behavior][1][:, signal] for behavior in behaviors])
            live = counts >= max(criteria.min_lesson_length, 1)
        if rules.legacy:
            live &= np.abs(measures) > _TIE
        tested = np.full(measures.shape, np.nan)
        tested[live] = smooth(measures[live], self.smoothed[name]) if plan.smooths(criteria) else measures[live]
        is_rounded = criteria.measure != "progress" or plan.smooths(criteria)
        tie = _TIE * (abs(criteria.threshold) or 1) if is_rounded else 0.0
        passed = tested >= criteria.threshold - tie if rules.inclusive else tested > criteria.threshold + tie
        return _Test(counts, measures, tested, passed)

    def _settle(
        self, name: str, test: _Test, last: int, test_steps: Floats, means: Mapping[str, tuple[Floats, Floats]]
    ) -> Sequence[str]:
        """Bring one parameter up to the test `last`. Gives the behaviors that ended a lesson there."""
        criteria = self.plan.criteria[name][self.lessons[name]]
        width = test.passed.shape[1]
        column = int(test.passed[last].argmax()) if test.passed[last].any() else width - 1
        tested = test.tested.ravel()[: last * width + column + 1]
        if self.plan.smooths(criteria) and len(live := np.flatnonzero(~np.isnan(tested))):
            self.smoothed[name] = float(tested[live[-1]])
        if not test.passed[last, column]:
            return []
        self.lessons[name] += 1
        self.changes.append(Change(name, self.lessons[name], float(test_steps[last])))
        behaviors = self.plan.watched(criteria)
        done = len(behaviors) - width + column + 1
        if done == len(behaviors) or name not in self._open():
            return [behaviors[done - 1]]
        # Behaviors that share the lesson number, and come later in this test, meet the next threshold at once.
        one = slice(last, last + 1)
        now = {behavior: (counts[one], mean[one]) for behavior, (counts, mean) in means.items()}
        again = self._test(name, self._open()[name], test_steps[one], now, done)
        return [behaviors[done - 1], *self._settle(name, again, 0, test_steps[one], now)]

    def _note(
        self, record: Record, test_steps: Floats, end: float, episodes: Mapping[str, Series], tests: Mapping[str, _Test]
    ) -> None:
        for behavior, (steps, values) in episodes.items():
            kept = _spread(int(np.searchsorted(steps, end, side="right")))
            record.episodes.setdefault(behavior, []).append(np.array([steps[kept], values[kept, 0]]))
        for name, test in tests.items() if len(test_steps) else ():
            tested = np.fmax(test.tested[: len(test_steps)], -np.inf)  # A shut gate's NaN is the lowest.
            rows = _spread(len(test_steps))
            if len(rows) < len(test_steps):
                rows = np.union1d(rows, tested.max(axis=1).argmax())
            cells = rows, tested.argmax(axis=1)[rows]
            table = [test_steps[rows], np.full(len(rows), self.lessons[name]), *(column[cells] for column in test[:3])]
            record.readings.setdefault(name, []).append(np.array(table))


def _spread(count: int) -> np.ndarray:
    return np.arange(count) if count <= _KEPT_TESTS else np.arange(_KEPT_TESTS) * (count - 1) // (_KEPT_TESTS - 1)
