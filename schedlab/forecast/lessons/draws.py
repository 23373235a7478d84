"""Many draws of a run, and what they say about each lesson change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, sentences
from schedlab.curriculum.replay import (
    Change,
    EpisodeSource,
    Lessons,
    Record,
    Replay,
    TestSteps,
    each_episode,
    each_tick,
)
from schedlab.curriculum.rules import Plan
from schedlab.forecast.lessons.bands import LATE_SHARE, band_if_it_comes, quantiles
from schedlab.logs.trace import Track
from schedlab.runs.logged_run import LoggedRun

Progress = Callable[[float], None]
NEVER = "lesson-never-ends"
"""The code of the doubt about a lesson that most draws do not end."""
_SLACK = 0.005
"""The share of the run by which a logged change may miss a band and still agree with it."""
_ROUNDING = 1e-6
_AGENTS = 2, 16
"""A log does not say how many agents took each step, and so how often the trainer tested the lessons."""


Buffers = Callable[[np.random.Generator], Mapping[str, Floats]]


@dataclass(frozen=True)
class Past:
    """What stands when the draws begin."""

    step: float = -1
    changes: Sequence[Change] = ()
    spans: Mapping[tuple[str, int], tuple[int, int]] = field(default_factory=dict)
    """The two logged steps between which each change came, on its watched behavior's clock."""
    buffers: Buffers | None = None
    """The episodes that the trainer holds then, with a column for each signal. It has none after a resume."""


@dataclass(frozen=True)
class RewardModel:
    """Where a run's episodes come from."""

    sources: Mapping[str, Callable[[np.random.Generator], EpisodeSource]]
    """For each behavior, a maker of one draw's episodes."""
    episodes: float
    """About how many one draw has."""
    rewards: tuple[float, float]
    """The least and the most that an episode scores."""
    means: tuple[float, float]
    """Likewise for the mean of many."""
    lengths: Mapping[str, float]
    """Each behavior's typical episode, in its own steps."""
    covers: Callable[[Lessons, float], bool] = lambda lessons, step: True
    """Whether there is data for these lessons at this step."""
    lockstep: float = 0
    """The length of every episode, if they all have the same."""
    past: Past = Past()


@dataclass(frozen=True)
class LessonChange:
    """Steps are those of the behavior that the lesson names.

    All three are None if most draws never get there, or if the log cannot tell.
    """

    parameter: str
    lesson: int
    """The index of the lesson entered."""
    step: int | None
    low: int | None
    high: int | None
    """With `low`, the 90% band.

    From a log's end, it is that of the draws that get there. Else it ends with the run if over 5% of them never do.
    """
    probability: float
    beyond_data: bool = False
    logged: bool = False
    """The log recorded it: `step` is the first that was logged in the lesson, and `low` the one before."""
    earliest: int | None = None
    """Where the 90% band begins. It has one even if only 5% of the draws get there."""
    doubt: Diagnostic | None = None
    """Why a forecast from a log gives no step, and what would give one."""
    by: int | None = None
    """The step until which `probability` counts, where a log is too short to look as far as the run's end."""

    @property
    def is_untimed(self) -> bool:
        """The log cannot tell when it comes, or whether. Its probability then says nothing either."""
        return self.doubt is not None and self.doubt.code != NEVER


def begin(
    plan: Plan, reward_model: RewardModel, seed: int, index: int, record: Record | None = None
) -> tuple[Replay, TestSteps]:
    """One draw, where its past ends. The same seed and index give the same learner, whatever the plan."""
    rng = np.random.default_rng([abs(seed), seed < 0, index])
    fewest, most = _AGENTS
    agents = round(fewest * (most / fewest) ** rng.random())
    test_steps = each_episode if plan.rules.per_episode else each_tick(agents, reward_model.lockstep)
    replay = Replay(
        plan, {behavior: reward_model.sources[behavior](rng.spawn(1)[0]) for behavior in plan.buffers}, record
    )
    replay.changes += reward_model.past.changes
    replay.lessons |= {change.parameter: change.lesson for change in reward_model.past.changes}
    if reward_model.past.buffers:
        held = reward_model.past.buffers(rng)
        replay.buffers = {name: held[name][max(len(held[name]) - size, 0) :] for name, size in plan.buffers.items()}
        for parameter, lesson in replay.lessons.items():
            for criteria in plan.criteria[parameter][lesson : lesson + 1]:
                for values in (replay.buffers[behavior] for behavior in plan.watched(criteria)[:1]):
                    if criteria.measure == "reward" and len(values):
                        replay.smoothed[parameter] = float(values[:, plan.signals.index(criteria.measure)].mean())
    return replay, test_steps


def draw(
    plan: Plan,
    reward_model: RewardModel,
    seed: int,
    index: int,
    record: Record | None = None,
    until: Change | None = None,
) -> list[Change]:
    replay, test_steps = begin(plan, reward_model, seed, index, record)
    done = None if until is None else lambda lessons: lessons[until.parameter] >= until.lesson
    return replay.run(with_progress(plan, test_steps), done, reward_model.past.step)


def with_progress(plan: Plan, test_steps: TestSteps) -> TestSteps:
    """Progress passes its threshold between episodes too, where the trainer tests it there."""
    if plan.rules.per_episode:
        return test_steps
    marks = np.array(
        [
            (np.floor(criteria.threshold * plan.max_steps[behavior]) + step + 0.5) / plan.pace(behavior)
            for ends in plan.criteria.values()
            for criteria in ends
            if criteria.measure == "progress" and 0 <= criteria.threshold <= 1
            for behavior in plan.watched(criteria)
            for step in range(12)
        ]
    )

    if not len(marks):
        return test_steps

    def more(ends: Floats, start: float, stop: float) -> Floats:
        inside = marks[(marks > start) & (marks <= stop)]
        return np.union1d(test_steps(ends, start, stop), inside) if len(inside) else test_steps(ends, start, stop)

    return more


@dataclass(frozen=True, eq=False)
class Forecast:
    plan: Plan
    reward_model: RewardModel
    seed: int
    steps: Floats
    """A row for each draw and a column for each of `keys`; infinite where the lesson is never entered."""
    keys: tuple[tuple[str, int], ...]
    basis: str = ""
    """What the episodes were, as a sentence."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """What the log's reader dropped or guessed, and then what the forecast assumed."""
    fresh: bool = True
    """A new run, rather than the logged one again."""
    data_end: float | None = None
    run: LoggedRun | None = None
    """The logged run, if it stands and the draws go on from its last step."""
    tracks: Mapping[str, Sequence[Track]] = field(default_factory=dict)
    """Each watched behavior's logs as they were used: clipped, with a clock, and lessons under the design's names.

    Their rewards are the plan's first signal.
    """
    doubts: Mapping[tuple[str, int], Diagnostic] = field(default_factory=dict)
    """For each change that gets no step from the log, the reason."""
    reach: float = np.inf
    """How far past `run` its trend tells anything."""
    late_share: float = LATE_SHARE

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)

    @cached_property
    def changes(self) -> tuple[LessonChange, ...]:
        return tuple(self._change(column) for column in range(len(self.keys)))

    def change(self, parameter: str, lesson: int) -> LessonChange:
        return self.changes[self.keys.index((parameter, lesson))]

    def behavior(self, parameter: str, lesson: int) -> str | None:
        """Whose steps a change is counted in."""
        return next(iter(self.plan.watched(self.plan.criteria[parameter][lesson - 1])), None)

    def pace(self, parameter: str, lesson: int) -> float:
        """A change's own steps for each step of the plan."""
        return self.plan.pace(self.behavior(parameter, lesson))

    def followed_until(self, parameter: str, lesson: int) -> float:
        """The last step at which a change counts."""
        end = self.plan.end(self.behavior(parameter, lesson))
        is_next = self.run is not None and lesson == self.run.lesson(parameter) + 1
        return min(end, self.reach) if is_next else end

    def _change(self, column: int) -> LessonChange:
        (parameter, lesson), steps = self.keys[column], self.steps[:, column]
        if span := self.reward_model.past.spans.get((parameter, lesson)):
            return LessonChange(parameter, lesson, span[1], *span, 1.0, logged=True, earliest=span[0])
        end, pace, by = self.followed_until(parameter, lesson), self.pace(parameter, lesson), None
        if end == self.reach:
            steps, by = np.where(steps > end, np.inf, steps), round(end * pace)
        elif self.run is not None and lesson > (following := self.run.lesson(parameter) + 1):
            is_late = self.steps[:, self.keys.index((parameter, following))] > self.followed_until(parameter, following)
            steps = np.where(is_late, np.inf, steps)
        chance = float(np.isfinite(steps).mean())
        band = quantiles(steps) if self.run is None else band_if_it_comes(steps, self.late_share)
        low, step, high = (int(min(value, end) * pace + _ROUNDING) for value in band)
        if (doubt := self.doubts.get((parameter, lesson))) or np.isinf(band[1]):
            earliest = low if band[0] < np.inf else None
            return LessonChange(parameter, lesson, None, None, None, chance, earliest=earliest, doubt=doubt, by=by)
        lessons = self.lessons_at(band[1] - 1) | {parameter: lesson - 1}
        by_reward = self.plan.criteria[parameter][lesson - 1].measure != "progress"
        beyond_data = by_reward and not self.reward_model.covers(lessons, band[1])
        return LessonChange(parameter, lesson, step, low, high, chance, beyond_data, earliest=low, by=by)

    @cached_property
    def medians(self) -> Floats:
        return quantiles(self.steps, (0.5,))[0]

    def lessons_at(self, step: float) -> dict[str, int]:
        """The lesson that each parameter is in, if every change comes at its median."""
        entered = [name for (name, _), median in zip(self.keys, self.medians, strict=True) if median <= step]
        return {name: entered.count(name) for name in self.plan.criteria}

    def logged(self, parameter: str, lesson: int) -> tuple[float, float] | None:
        """The steps between which the first logged run entered a lesson. They end at infinity if it never did."""
        for behavior, (track, *_) in self.tracks.items():
            if parameter in track.lessons:
                edges = np.concatenate([[0], track.steps / self.plan.pace(behavior), [np.inf]])
                row = int(np.argmax(np.append(track.lessons[parameter], np.inf) >= lesson))
                return float(edges[row]), float(edges[row + 1])
        return None

    def surprises(self) -> list[tuple[str, int]]:
        """The changes whose 90% band the logged run missed."""
        slack = _SLACK * self.plan.horizon
        lows, _, highs = quantiles(self.steps)
        return [
            key
            for key, low, high in zip(self.keys, lows, highs, strict=True)
            if key not in self.reward_model.past.spans
            and (span := self.logged(*key))
            and (low > span[1] + slack or high < span[0] - slack)
        ]

    def surprises_until(self, step: float) -> list[tuple[str, int]]:
        """Without the changes that a log which ends at `step` could not show yet."""
        highs = dict(zip(self.keys, quantiles(self.steps)[2], strict=True))
        return [key for key in self.surprises() if min(highs[key], (self.logged(*key) or (0, 0))[1]) <= step]

    @cached_property
    def typical(self) -> tuple[list[Change], Record]:
        """The draw that lies closest to the medians, run again with a record."""
        never = 2 * self.plan.horizon
        index = int(np.abs(np.minimum(self.steps, never) - np.minimum(self.medians, never)).sum(axis=1).argmin())
        record = Record()
        return draw(self.plan, self.reward_model, self.seed, index, record), record


def forecast(
    plan: Plan, reward_model: RewardModel, seed: int = 0, draws: int = 200, progress: Progress | None = None
) -> Forecast:
    keys = tuple((name, index + 1) for name, ends in plan.criteria.items() for index in range(len(ends)))
    steps = np.full((draws, len(keys)), np.inf)
    for index in range(draws):
        for change in draw(plan, reward_model, seed, index):
            steps[index, keys.index(change[:2])] = change.step
        if progress:
            progress((index + 1) / draws)
    return Forecast(plan, reward_model, seed, _within_the_run(plan, reward_model, keys, steps, seed), keys)


def _within_the_run(
    plan: Plan, reward_model: RewardModel, keys: Sequence[tuple[str, int]], steps: Floats, seed: int
) -> Floats:
    for column, (name, lesson) in enumerate(keys):
        watched = plan.watched(plan.criteria[name][lesson - 1])
        if watched and (name, lesson) not in reward_model.past.spans:
            steps[steps[:, column] > plan.end(watched[0]), column] = np.inf
    return steps if plan.rules.per_episode else _overshot(plan, reward_model, keys, steps, seed)


def _overshot(
    plan: Plan, reward_model: RewardModel, keys: Sequence[tuple[str, int]], steps: Floats, seed: int
) -> Floats:
    """The trainer counts steps a trajectory at a time, so it sees progress pass a threshold a little late."""
    usual = min(1.5 * max(reward_model.lengths.values(), default=0), 0.001 * plan.horizon)
    late = np.random.default_rng(abs(seed)).exponential(usual, len(steps))
    for column, (name, lesson) in enumerate(keys):
        if plan.criteria[name][lesson - 1].measure == "progress" and (name, lesson) not in reward_model.past.spans:
            steps[:, column] += late
        if lesson > 1:
            steps[:, column] = np.maximum(steps[:, column], steps[:, column - 1])
    return steps
