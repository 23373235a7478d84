"""The parts of a schedule that can be dragged on its plot: knots, milestones and the boundaries of a sequence."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from schedlab.schedules.editing import context_at, stage_at, with_start
from schedlab.schedules.operators import Sequence, Sequential
from schedlab.schedules.outline import Turn, turns
from schedlab.schedules.schedule import Schedule
from schedlab.schedules.shapes import Piecewise
from schedlab.schedules.torch.chainable import MultiStepLR

_MOST = 100
_PLACES = 200
"""A handle has at least so many places across the plot."""


@dataclass(frozen=True)
class Handle:
    turn: Turn
    index: int
    step: int
    value: float | None
    """A knot's place on the drawn curve; None for a boundary or a milestone."""
    scale: float = 1.0
    """What the rest of the stack makes of the knot's factor."""


def handles(schedule: Schedule) -> list[Handle]:
    context, found = schedule.context(), []
    for turn in turns(schedule.live, context):
        if isinstance(turn.stage, Sequential):
            starts = turn.stage.starts(context)
            found += [Handle(turn, index, turn.start + starts[index], None) for index in range(1, len(starts))]
        elif isinstance(turn.stage, MultiStepLR):
            drops = enumerate(turn.stage.milestones[:_MOST])
            found += [Handle(turn, index, turn.start + int(step), None) for index, step in drops]
        elif isinstance(turn.stage, Piecewise) and len(turn.stage.points) <= _MOST:
            steps, factors = turn.stage.knots(context)
            flat = turn.stage.replace(points=[(step, 1) for step, _ in turn.stage.points])
            rest = schedule.edited(schedule.stored_path(turn.path), lambda *_, flat=flat: flat)
            scales = rest.values(np.clip(turn.start + steps, 0, max(min(turn.end - 1, schedule.length), 0)))
            for index, (step, factor, scale) in enumerate(zip(steps + turn.start, factors, scales, strict=True)):
                scale = scale if np.isfinite(scale) and scale else schedule.base or 1
                if step <= turn.end:
                    found.append(Handle(turn, index, int(step), float(factor * scale), float(scale)))
    return [handle for handle in found if handle.step <= schedule.length]


def round_step(schedule: Schedule, handle: Handle, step: float, shown: float) -> float:
    """A round place near `step`, on a plot that shows so many steps. What is written in percent is round in percent."""
    unit = schedule.length / 100 if _is_in_percent(schedule, handle) else 1
    finest = shown / _PLACES / unit
    decade = 10.0 ** math.floor(math.log10(finest))
    spacing = unit * max(times * decade for times in (1, 2, 5) if times * decade <= finest * 1.001)
    origin = handle.turn.start
    if isinstance(handle.turn.stage, Sequence) and handle.turn.stage.milestones is None:
        origin += handle.turn.stage.starts(schedule.context())[handle.index - 1]
    return origin + round((step - origin) / spacing) * spacing


def _is_in_percent(schedule: Schedule, handle: Handle) -> bool:
    stage = stage_at(schedule.stack, schedule.stored_path(handle.turn.path))
    if isinstance(stage, Piecewise):
        return isinstance(stage.points[handle.index][0], str)
    if not isinstance(stage, Sequential):
        return False
    before = schedule.stored_path((*handle.turn.path, handle.index - 1))[-1]
    return isinstance(getattr(stage.children[before], "length", None), str)


def dragged(schedule: Schedule, handle: Handle, step: float, value: float) -> Schedule:
    """The schedule with a handle moved. It stops at its neighbours."""
    path = schedule.stored_path(handle.turn.path)
    context = context_at(schedule.stack, path, schedule.context())
    stage, own = stage_at(schedule.stack, path), max(round(min(step, schedule.length)) - handle.turn.start, 0)
    if isinstance(stage, Sequential):
        index = schedule.stored_path((*handle.turn.path, handle.index))[-1]
        # Muted members before it hold time in the stored stack that the plot does not show.
        own += stage.starts(context)[index] - (handle.step - handle.turn.start)
        return schedule.edited(path, lambda group, _: with_start(cast(Sequential, group), index, own, context))
    if isinstance(stage, MultiStepLR):
        drops = [own if index == handle.index else drop for index, drop in enumerate(stage.milestones)]
        return schedule.edited(path, lambda *_: stage.replace(milestones=drops))
    assert isinstance(stage, Piecewise)
    steps, points = [0, *stage.knots(context)[0], np.inf], list(stage.points)
    at, factor = points[handle.index]
    own = int(min(max(own, steps[handle.index]), steps[handle.index + 2]))
    if own != steps[handle.index + 1]:
        at = context.share(own) if isinstance(at, str) else own
    if value != handle.value:
        factor = float(f"{value / handle.scale:.3g}")
        factor = max(factor, 0) if all(other >= 0 for _, other in points) else factor
    points[handle.index] = (at, factor)
    return schedule.edited(path, lambda *_: stage.replace(points=points))
