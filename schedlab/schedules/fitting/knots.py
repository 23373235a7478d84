"""Few knots that follow a schedule within a tolerance."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, pairwise
from math import ceil, log10

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.line import Knot, Line, tidy
from schedlab.schedules.fitting.measure import WALKED, around, finite, measure
from schedlab.schedules.shapes import Piecewise
from schedlab.schedules.stage import BLOCK
from schedlab.schedules.torch.walk import LONG, cell_width

FEW = 25
"""Unless the user sets a tolerance, a curve that this many knots give exactly is given exactly."""
_KEPT = 12
"""Up to this many jumps or corners are all kept, however small."""


@lru_cache(maxsize=8)
def sample(name: str, schedule: Schedule, extra: tuple[int, ...] = ()) -> tuple[Floats, Floats]:
    """Every step of a short run. Of a long one, an even spread that thickens towards the marks."""
    length = schedule.length
    if length <= WALKED // 10:
        steps = np.arange(length + 1.0)
    else:
        marks = np.union1d(schedule.marks(), [0, length, *extra])
        away = np.geomspace(1, length, max(2, min(1500, 12_000 // len(marks))))
        spread = np.append(np.linspace(0, length, 8001), marks[:, None] + np.append(away, -away))
        if not schedule.live.closed_form and length > LONG:
            spread = _on_cells(spread, marks, length)
        steps = np.union1d(around(spread, length, 0), around(marks, length, 2))
    return steps, finite(name, steps, schedule.values(steps))


def _on_cells(steps: Floats, marks: Floats, length: int) -> Floats:
    """Steps that are far from any mark move to where the walk of a long torch stack has kept the value."""
    after = np.clip(np.searchsorted(marks, steps), 1, len(marks) - 1)
    distance = np.minimum(np.abs(steps - marks[after - 1]), np.abs(marks[after] - steps))
    width = cell_width(length)
    return np.where(distance > BLOCK, steps // width * width, steps)


def fit(
    name: str, schedule: Schedule, key: str, clock_map: ClockMap, tolerance: Tolerance | None, usual: float = 0.01
) -> Fidelity:
    """Knots for `key`. With no `tolerance` they are exact where that is cheap, or else within `usual` of the peak."""
    within = tolerance or Tolerance(usual)

    def measured(knots: list[Knot]) -> Fidelity:
        line = _on_clock(knots, clock_map)
        how = f"{key}, {'constant' if len(line.knots) == 1 else f'{len(line.knots):,} knots'}"
        return measure(name, schedule, how, line, clock_map, within)

    own = _own_knots(schedule)
    if own and tolerance is None:
        return measured(own)
    steps, values = sample(name, schedule)
    peak = float(np.abs(values).max())
    marks = schedule.marks()
    if tolerance is None:
        dust = 1e-12 * np.abs(values) + 1e-15 * peak
        knots = list(islice(knots_through(steps, values, dust, marks[:0]), FEW + 1))
        if len(knots) <= FEW and (exact := measured([(step, tidy(value)) for step, value in knots])).exact:
            return exact
    aim = 0.985
    trouble: list[int] = []
    share = within.amount / (peak or 1) if within.mode == "absolute" else within.amount
    digits = min(max(ceil(-log10(share)) + 4, 4), 15)
    while True:
        knots = list(islice(knots_through(steps, values, aim * within.allowed(values, peak), marks), limits.KNOTS + 1))
        if len(knots) > limits.KNOTS:
            if aim * share > 0.25:
                return measured([(0, tidy(float(values.min() + values.max()) / 2, 4))])
            aim *= 4
            continue
        if own and len(own) <= len(knots):
            return measured(own)
        fidelity = measured([(step, _rounded(value, digits)) for step, value in knots])
        if fidelity.faithful or aim > 1 or len(trouble) == 5:
            return fidelity
        # The samples missed something: look closer there, and leave more room.
        aim *= 0.85
        trouble.append(fidelity.step)
        steps, values = sample(name, schedule, tuple(trouble))


def _rounded(value: float, digits: int) -> float:
    """A value that the user wrote keeps its digits."""
    return tidy(value) if tidy(value) == tidy(value, 9) else tidy(value, digits)


def _own_knots(schedule: Schedule) -> list[Knot]:
    """The knots that the user placed, if the schedule is nothing else."""
    live = schedule.live
    if not isinstance(live, Piecewise) or live.interpolation != "linear":
        return []
    knots = [(int(t), tidy(schedule.base * v)) for t, v in zip(*live.knots(schedule.context()), strict=True)]
    if knots[0][0] > 0:
        knots.insert(0, (0, knots[0][1]))
    return knots


def _on_clock(knots: list[Knot], clock_map: ClockMap) -> Line:
    placed = [(clock_map.step(step), value) for step, value in knots]
    if clock_map.offset > 0:
        placed.insert(0, (0, knots[0][1]))
    line = Line(tuple(placed))
    return Line.flat(knots[0][1]) if line.is_flat else line


def knots_through(steps: Floats, values: Floats, allowed: Floats, marks: Floats) -> Iterator[Knot]:
    """Knots on the curve, two at each jump, and none after the value has stopped changing."""
    moving = np.flatnonzero(values != values[-1])
    count = moving[-1] + 2 if len(moving) else 1
    steps = steps[:count]
    values = values[:count]
    allowed = allowed[:count]
    cuts = [0, *_jumps(steps, values, allowed), count]
    for first, stop in pairwise(cuts):
        at = steps[first:stop]
        piece = values[first:stop]
        room = allowed[first:stop]
        if stop < count:
            # The piece runs on to the step of the jump, without crossing zero.
            edge = 2 * piece[-1] - piece[-2] if len(piece) > 1 and at[-1] - at[-2] == 1 else piece[-1]
            at = np.append(at, steps[stop])
            room = np.append(room, room[-1])
            piece = np.append(piece, edge if edge * piece[-1] > 0 else 0.0)
        corners = np.flatnonzero(np.isin(at, marks)).tolist() if len(marks) <= _KEPT else []
        yield int(at[0]), float(piece[0])
        for low, high in pairwise(sorted({0, *corners, len(at) - 1})):
            while low < high:
                low += _reach(at[low : high + 1], piece[low : high + 1], room[low : high + 1])
                yield int(at[low]), float(piece[low])


def _jumps(steps: Floats, values: Floats, allowed: Floats) -> list[int]:
    """The samples that are reached by a change far larger than those just before and after."""
    change = np.abs(np.diff(values))
    slope = np.concatenate([[0], change / np.diff(steps), [0]])
    jumps = (np.diff(steps) == 1) & (change > 4 * np.maximum(slope[:-2], slope[2:]))
    jumps &= change > 1e-9 * np.abs(values[1:])
    if jumps.sum() > _KEPT:
        jumps &= change > np.minimum(allowed[:-1], allowed[1:])
    return (np.flatnonzero(jumps) + 1).tolist()


def _reach(steps: Floats, values: Floats, allowed: Floats) -> int:
    """The furthest sample that a line from the first can reach while it passes near all between."""
    size = 64
    while True:
        run = steps[1:size] - steps[0]
        rise = values[1:size] - values[0]
        room = allowed[1:size]
        least = np.maximum.accumulate((rise - room) / run)
        most = np.minimum.accumulate((rise + room) / run)
        if least[-1] > most[-1] or size >= len(steps):
            return int(np.flatnonzero((least <= rise / run) & (rise / run <= most))[-1]) + 1
        size *= 4


def fit_stairs(name: str, schedule: Schedule, clock_map: ClockMap, tolerance: Tolerance | None, most: int) -> Fidelity:
    """At most `most` levels, each held for as long as the curve stays near it."""
    within = tolerance or Tolerance()
    steps, values = sample(name, schedule)
    allowed = within.allowed(values, float(np.abs(values).max()))
    levels = list(islice(levels_through(steps, values, 0 * allowed), most + 1))
    aim = 0.95
    if len(levels) > (min(FEW, most) if tolerance is None else 1):
        while len(levels := list(islice(levels_through(steps, values, aim * allowed), most + 1))) > most:
            aim, allowed = aim * 1.25, np.maximum(allowed, 1e-12 * aim * np.abs(values).max())
    line = Line.stairs([(clock_map.step(step) if step else 0, value) for step, value in levels])
    fidelity = measure(name, schedule, "", line, clock_map, within)
    return replace(fidelity, how=f"{len(levels)} progress lessons" if len(levels) > 1 else "an environment parameter")


def levels_through(steps: Floats, values: Floats, allowed: Floats) -> Iterator[Knot]:
    """Each level with its first step. It is held for as long as it stays within `allowed` of the values."""
    first = 0
    while first < len(steps):
        least = np.maximum.accumulate(values[first:] - allowed[first:])
        most = np.minimum.accumulate(values[first:] + allowed[first:])
        count = int((least <= most).sum())
        held = values[first : first + count]
        level = np.clip((held.min() + held.max()) / 2, least[count - 1], most[count - 1])
        yield int(steps[first]), tidy(float(level), 13 if held.min() == held.max() else 6)
        first += count
