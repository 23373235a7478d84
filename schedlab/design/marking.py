"""Whether a design's curve matches the target of its exercise."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.numerals import percent, show
from schedlab.design.model import Design
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.outline import outline
from schedlab.schedules.stage import BLOCK

_ROUNDING = 1e-15
"""A value below this share of the peak counts as 0."""


@dataclass(frozen=True)
class Mark:
    passed: bool
    step: int | None
    """Where the curve is furthest off, or where torch raises. None if no step is to blame."""
    sentence: str


def mark(design: Design) -> Mark | None:
    """The mark of the schedule that the exercise is about. None if there is no target, or no schedule."""
    if design.exercise is None or design.exercise.target is None or not design.schedules:
        return None
    if design.exercised is None:
        return Mark(False, None, f"The target is for a schedule named {design.exercise.schedule}, and there is none.")
    return _mark(design.schedules[design.exercised], design.exercise.target, design.exercise.tolerance)


@lru_cache(maxsize=32)
def _mark(schedule: Schedule, target: Schedule, tolerance: float) -> Mark:
    if failure := target.failure():
        return Mark(False, None, f"No curve can match the target: torch raises on it at step {failure.step:,}.")
    if (schedule.length, schedule.clock) != (target.length, target.clock):
        return Mark(False, None, f"Your run has {_run(schedule)}, and the target has {_run(target)}. Make them equal.")
    if failure := schedule.failure():
        return Mark(False, failure.step, f"torch raises at step {failure.step:,}, so your curve ends there.")
    steps, peak = _steps(schedule, target), outline(target).peak
    values, wanted = schedule.values(steps), target.values(steps)
    with np.errstate(all="ignore"):
        scale = np.where(np.abs(wanted) > _ROUNDING * peak, np.abs(wanted), peak)
        gaps = np.abs(values - wanted)
        if (near := (values == wanted) | (gaps <= tolerance * scale)).all():
            return Mark(True, None, f"Your curve matches the target to within {percent(tolerance)}.")
        # Over the larger of the two, so that ten times too low is as far off as ten times too high.
        distance = np.where(near, 0, np.nan_to_num(gaps / np.maximum(np.abs(values), scale), nan=1))
    worst = int(np.argmax(distance >= distance.max() * (1 - 1e-9)))
    step, value, aim = int(steps[worst]), float(values[worst]), float(wanted[worst])
    return Mark(
        False,
        step,
        f"Your curve is furthest off at step {step:,}: it is {show(value)} where the target is {show(aim)}"
        f"{_how_far(value, aim)}. It must be within {percent(tolerance)}.",
    )


def _run(schedule: Schedule) -> str:
    return f"{schedule.length:,} {UNIT_NAMES[schedule.clock]}"


def _steps(schedule: Schedule, target: Schedule) -> Floats:
    """Every step of a short run. Of a long one, those that draw either curve."""
    if target.length <= BLOCK:
        return np.arange(target.length + 1, dtype=float)
    return np.union1d(outline(schedule).steps, outline(target).steps)


def _how_far(value: float, aim: float) -> str:
    """
    >>> _how_far(1.05, 1), _how_far(0.1, 1), _how_far(1, 0)
    (', 5% too high', ', 10 times too low', '')
    """
    if not (value > 0 and aim > 0):
        return ""
    times, side = max(value / aim, aim / value), "high" if value > aim else "low"
    return f", {show(times)} times too {side}" if times >= 2 else f", {percent(abs(value / aim - 1))} too {side}"
