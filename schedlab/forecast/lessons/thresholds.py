"""Thresholds for a wanted timing, and the timing of many thresholds and gates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import floor, log10

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.curriculum.model import Curriculum
from schedlab.curriculum.replay import Change, Lessons, Readings, Record
from schedlab.curriculum.rules import Plan
from schedlab.forecast.lessons.bands import quantiles
from schedlab.forecast.lessons.draws import Progress, RewardModel, begin, draw, with_progress

_DRAWS, _MOST_DRAWS = 41, 200
_LESSON_DRAWS = 600
"""Few lessons are tuned on more draws, so that the thresholds owe less to the luck of those."""
_NEVER = 1e30
"""A threshold that no reward passes."""
_MARGIN = 0.08
"""A probe goes this share of the run past the wanted start."""
_CANDIDATES = 200
_SOME, _CLOSE = 0.05, 0.01
"""A threshold leans on the first test if this share of the draws come this close to it there, relatively."""
_MIDDLE = (0.4, 0.5, 0.6)
"""These shares of the draws should all come near the wanted start. The median alone is easily met by luck."""


def _draws(reward_model: RewardModel, most: int = _DRAWS) -> range:
    return range(int(np.clip(2e6 / max(reward_model.episodes, 1), 7, most)))


def entries(plan: Plan, reward_model: RewardModel, seed: int, parameter: str, lesson: int) -> Floats:
    """The step at which each draw enters a lesson. The draws are the same whatever the plan, so plans compare well."""
    goal = Change(parameter, lesson, 0)
    runs = (draw(plan, reward_model, seed, index, until=goal) for index in _draws(reward_model))
    return np.array([next((c.step for c in changes if c[:2] == goal[:2]), np.inf) for changes in runs])


def _with(plan: Plan, parameter: str, index: int, **changes: object) -> Plan:
    return replace(plan, curriculum=plan.curriculum.with_criteria(parameter, index, **changes))


def _tidy(value: float, scale: float) -> float:
    """Rounded to about a thousandth of `scale`."""
    return round(float(value), 3 - floor(log10(scale) + 0.5)) if scale > 0 else float(value)


class _Draw:
    """A draw that stands where it entered the lesson that is being tuned."""

    def __init__(self, plan: Plan, reward_model: RewardModel, seed: int, index: int) -> None:
        self.replay, self.test_steps = begin(plan, reward_model, seed, index)
        self.step = reward_model.past.step

    def probe(self, plan: Plan, parameter: str, wanted: float) -> Readings:
        """Each test with an open gate, under a plan in which the lesson does not end."""
        record, step = Record(), self.step
        replay, end = self.replay.branch(plan, record), max(wanted, step) + _MARGIN * plan.horizon
        readings = record.of(parameter)
        while step < plan.horizon and np.isnan(readings.tested).all():
            replay.run(with_progress(plan, self.test_steps), start=step, end=end)
            step, end, readings = end, 2 * end - self.step, record.of(parameter)
        live = ~np.isnan(readings.tested)
        return Readings(*(column[live] for column in readings))

    def finish(self, plan: Plan, parameter: str, lesson: int) -> None:
        def is_done(lessons: Lessons) -> bool:
            return lessons[parameter] > lesson

        self.replay = self.replay.branch(plan)
        changes = self.replay.run(with_progress(plan, self.test_steps), is_done, self.step)
        self.step = changes[-1].step if is_done(self.replay.lessons) else np.inf


def _best(probes: Sequence[Series], wanted: float, plan: Plan, scale: float) -> float | None:
    highs = np.concatenate([probe.values for probe in probes])
    if not len(highs):
        return None
    reached = [
        probe.values[max(int(np.searchsorted(probe.steps, wanted)) - 1, 0)] for probe in probes if len(probe.steps)
    ]
    tried = np.linspace(min(reached) - 0.002 * scale, max(reached), _CANDIDATES)
    candidates = np.unique([_tidy(value, scale) for value in tried])
    passed = [np.append(p.steps, 2 * plan.horizon)[np.searchsorted(p.values, candidates, side="right")] for p in probes]
    misses = np.abs(quantiles(np.array(passed), _MIDDLE) - wanted).mean(axis=0)
    # Where the gate decides, many thresholds do equally well. The strictest of them still guards the lesson.
    return float(candidates[misses <= misses.min() + 0.002 * plan.horizon].max())


def _highest(probes: Sequence[Readings], is_smoothed: bool) -> list[Series]:
    """The highest value so far at each test."""
    return [Series(p.steps, np.maximum.accumulate(p.tested if is_smoothed else p.measures)) for p in probes]


def _leans_on_zero(draws: Sequence[_Draw], probes: Sequence[Readings], parameter: str, threshold: float | None) -> bool:
    """Smoothing that starts at 0 lifts the first test of a negative reward, which alone would end the lesson."""
    if threshold is None or threshold >= 0 or any(each.replay.smoothed[parameter] for each in draws):
        return False
    firsts = [probe.tested[0] for probe in probes if len(probe.tested)]
    return bool(np.mean(np.array(firsts) >= threshold - _CLOSE * abs(threshold)) > _SOME)


@dataclass(frozen=True)
class Tuned:
    curriculum: Curriculum
    openings: Mapping[int, float]
    """For each lesson that a reward lets in, the median step at which the gate before it opens."""
    unsmoothed: tuple[int, ...]
    """The lessons whose smoothing was turned off."""


def thresholds_for(
    plan: Plan,
    reward_model: RewardModel,
    seed: int,
    parameter: str,
    starts: Mapping[int, int],
    highest: Mapping[int, float],
    progress: Progress | None = None,
) -> Tuned:
    """The curriculum whose lessons begin, at the median, as near to `starts` as their gates allow.

    Like `starts`, the `highest` thresholds to propose go by the lesson that is entered.
    The draws go through the lessons together. In each, a probe of every draw shows when any threshold would pass.
    """
    most = int(np.clip(_LESSON_DRAWS / max(len(starts), 1), _DRAWS, _MOST_DRAWS))
    draws, openings = [_Draw(plan, reward_model, seed, index) for index in _draws(reward_model, most)], {}
    unsmoothed = []
    for done, (lesson, start) in enumerate(starts.items(), 1):
        criteria = plan.criteria[parameter][lesson - 1]
        if (behavior := next(iter(plan.watched(criteria)), None)) is None:
            break
        if criteria.measure == "progress":
            threshold: float | None = round(start / plan.max_steps[behavior], 4)
        else:
            wanted = start / plan.pace(behavior)
            endless = _with(plan, parameter, lesson - 1, threshold=_NEVER)
            probes = [each.probe(endless, parameter, wanted) for each in draws]
            low, high = (0.0, 1.0) if criteria.measure == "success" else reward_model.rewards
            threshold = _best(_highest(probes, is_smoothed=True), wanted, plan, high - low)
            if plan.smooths(criteria) and _leans_on_zero(draws, probes, parameter, threshold):
                plan = _with(plan, parameter, lesson - 1, signal_smoothing=False)
                threshold = _best(_highest(probes, is_smoothed=False), wanted, plan, high - low)
                unsmoothed.append(lesson - 1)
            if threshold is not None and threshold > highest.get(lesson, np.inf):
                threshold = _tidy(highest[lesson] - 0.002 * (high - low), high - low)
            firsts = np.array([probe.steps[0] if len(probe.steps) else np.inf for probe in probes])
            openings[lesson] = float(quantiles(firsts)[1]) * plan.pace(behavior)
        if threshold is not None:
            plan = _with(plan, parameter, lesson - 1, threshold=threshold)
        # Rules with one lesson number could pass two lessons in one test, before the second has its threshold.
        if lesson + 1 in starts:
            held = _with(plan, parameter, lesson, threshold=_NEVER)
            for each in draws:
                each.finish(held, parameter, lesson - 1)
        if progress:
            progress(done / len(starts))
    return Tuned(plan.curriculum, openings, tuple(unsmoothed))


@dataclass(frozen=True)
class Sweep:
    """When the lesson after `index` begins: a row for each gate, and a column for each threshold."""

    parameter: str
    index: int
    thresholds: tuple[float, ...]
    gates: tuple[int, ...]
    steps: Floats
    """Medians; NaN where most draws never get there."""
    probabilities: Floats


def sweep(
    plan: Plan, reward_model: RewardModel, seed: int, parameter: str, index: int, progress: Progress | None = None
) -> Sweep:
    """A grid around a lesson's present threshold and `min_lesson_length`."""
    criteria = plan.criteria[parameter][index]
    low, high = reward_model.means if criteria.measure == "reward" else (0.0, 1.0)
    spacing = float(f"{(high - low) / 10 or 0.1:.1g}")
    # It leans away from the end of the range that the threshold is near.
    below = int(np.clip(np.ceil(6 * (criteria.threshold - low) / ((high - low) or 1)), 1, 4))
    thresholds = [float(f"{criteria.threshold + spacing * offset:.10g}") for offset in range(-below, 7 - below)]
    if criteria.measure != "reward":
        thresholds = [threshold for threshold in thresholds if 0 <= threshold <= 1] or [0.5]
    gate = criteria.min_lesson_length
    gates = sorted({gate // 4, gate // 2, gate, 2 * gate, 4 * gate} if gate >= 4 else {gate, 10, 30, 100, 300})
    steps, chances = np.empty((2, len(gates), len(thresholds)))
    pace = plan.pace(next(iter(plan.watched(criteria)), None))
    for done, (row, column) in enumerate(np.ndindex(steps.shape)):
        trial = _with(plan, parameter, index, threshold=thresholds[column], min_lesson_length=gates[row])
        entered = entries(trial, reward_model, seed, parameter, index + 1)
        steps[row, column], chances[row, column] = quantiles(entered)[1] * pace, np.isfinite(entered).mean()
        if progress:
            progress((done + 1) / steps.size)
    return Sweep(parameter, index, tuple(thresholds), tuple(gates), np.where(np.isinf(steps), np.nan, steps), chances)
