"""A schedule on other clocks: converted, or stepped on the wrong one."""

from contextlib import suppress
from typing import get_args

from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import UNIT_NAMES, Clock, MissingFigure, Unit
from schedlab.schedules.editing import is_rounded_away
from schedlab.schedules.outline import Outline, outline
from schedlab.schedules.stage import labels


def rounding_notes(schedule: Schedule) -> list[str]:
    """A sentence for each stage that its clock is too coarse for."""
    names, clock = labels(schedule.live), UNIT_NAMES[schedule.clock]
    return [
        f"{names[path]} has no effect: its share of {schedule.length:,} {clock} rounds to none. A finer clock keeps it."
        for path, stage in schedule.live.walk()
        if is_rounded_away(stage, schedule.context())
    ]


def ratios(run: Run, clock: Clock) -> dict[Unit, float]:
    """The units that the run's figures reach, the clock first, each with how many of it make one tick."""
    found: dict[Unit, float] = {clock: 1.0}
    for unit in get_args(Unit):
        with suppress(MissingFigure):
            found[unit] = float(run.ratio(clock, unit))
    return found


def counted_in(schedule: Schedule, run: Run, unit: Unit) -> tuple[Schedule, float]:
    """The same stack with the run's length counted in `unit`, and how many of that make one tick of its clock."""
    ratio = float(run.ratio(schedule.clock, unit))
    return schedule.replace(length=max(1, round(schedule.length * ratio)), stepped_on=None, resume=None), ratio


def converted(schedule: Schedule, run: Run, clock: Clock) -> Schedule:
    """The same curve, written in another clock."""

    def rewritten(before: Schedule) -> Schedule:
        moved, ratio = counted_in(before, run, clock)
        return moved.replace(clock=clock, stack=before.stack.rescaled(ratio))

    return schedule.changed(rewritten)


def mistimed(schedule: Schedule, run: Run, unit: Unit) -> Outline:
    """What the run gets, against the schedule's own clock, when step() is called once for each `unit`."""
    stepped, ratio = counted_in(schedule, run, unit)
    curve = outline(schedule, 0, stepped.length)
    return Outline(curve.steps / ratio, curve.values)
