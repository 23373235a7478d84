"""The named stages that give a curve exactly, if a few do."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.pyreader.curve import agree
from schedlab.schedules import Stage
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant, Cosine, Exponential, Linear, Piecewise, Polynomial, Ramp, StepDecay
from schedlab.schedules.stage import Context
from schedlab.schedules.torch.chainable import ExponentialLR, MultiStepLR

_MOST_STAGES = 4
_MOST_DROPS = 20
_ANY = Context(1, 1.0)


def neat(number: float) -> float:
    return 0.0 if abs(number) < 1e-13 else float(f"{number:.13g}")


@dataclass
class Target:
    """A curve's factors: at any step, and at those that a stage is checked on."""

    at: Callable[[Floats], Floats]
    steps: Floats
    factors: Floats

    def one(self, step: int) -> float:
        return float(self.at(np.array([float(step)]))[0])

    @property
    def last(self) -> int:
        return int(self.steps[-1])

    def reach(self, stage: Stage, start: int) -> int:
        """The last step up to which the stage, begun at `start`, gives the curve."""

        def wrong(steps: Floats, factors: Floats) -> NDArray[np.bool_]:
            with np.errstate(all="ignore"):
                return ~(np.abs(stage.factors(steps - start, _ANY) - factors) <= 1e-10 * np.abs(factors) + 2e-13)

        first = int(np.searchsorted(self.steps, start))
        for size in (64, 4096, len(self.steps)):
            own = slice(first, first + size)
            if (misses := wrong(self.steps[own], self.factors[own])).any():
                high = int(self.steps[first + (place := int(misses.argmax()))])
                low = int(self.steps[first + place - 1]) if place else start - 1
                while high - low > 1:
                    middle = np.array([float((low + high) // 2)])
                    low, high = (low, int(middle[0])) if wrong(middle, self.at(middle))[0] else (int(middle[0]), high)
                return low
        return self.last


def _linear(a: float, b: float, c: float, half: int, room: int) -> Stage | None:
    return Linear(start=a, end=a + (c - a) / (2 * half) * room, length=room)


def _cosine(a: float, b: float, c: float, half: int, room: int) -> Stage | None:
    length = round(math.pi * half / (2 * math.acos(math.sqrt((a - c) / (a - b)) / 2)))
    return Cosine(
        start=neat(a), end=neat(round(a - (a - c) / math.sin(math.pi * half / length) ** 2, 13)), length=length
    )


def _exponential(a: float, b: float, c: float, half: int, room: int) -> Stage | None:
    return (
        Exponential(start=neat(a), rate=float(f"{(c / a) ** (1 / (2 * half)):.15g}"), length=1) if c / a > 0 else None
    )


def _polynomial(a: float, b: float, c: float, half: int, room: int) -> Stage | None:
    ratio, low, high = math.log(c / a) / math.log(b / a), 2.0 * half, 1e13
    for _ in range(100):
        middle = math.sqrt(low * high)
        low, high = (
            (middle, high) if math.log1p(-2 * half / middle) / math.log1p(-half / middle) > ratio else (low, middle)
        )
    power = round(math.log(c / a) / math.log1p(-2 * half / round(low)), 8)
    return Polynomial(start=neat(a), end=0, length=round(low), power=power) if low < 100 * room else None


def _longest(target: Target, start: int) -> tuple[int, Stage]:
    """Each family is fitted through three points, ever closer together."""
    first, room = target.one(start), target.last - start
    best: tuple[int, Stage] = (target.reach(flat := Constant(value=neat(first)), start), flat)
    half = room // 2
    if room == 1 and best[0] == start:
        return target.last, Linear(start=neat(first), end=neat(target.one(target.last)), length=1)
    while half >= 1 and best[0] < start + 4 * half:
        middle, end = target.one(start + half), target.one(start + 2 * half)
        for family in (_linear, _cosine, _exponential, _polynomial):
            with suppress(ArithmeticError, ValueError, InputError):
                stage = family(first, middle, end, half, room)
                reach = target.reach(stage, start) if stage else start
                if stage and reach > best[0] and reach - start >= (2 if family is _linear else 4):
                    best = (reach, stage)
        half = half // 2
    if isinstance(best[1], Linear):
        line = Linear(start=neat(first), end=neat(target.one(best[0])), length=best[0] - start)
        # Past its end the line holds its value, and so does the top of a long cosine, to within rounding.
        reach = target.reach(line, start)
        return reach if reach == target.last or 1000 * (reach - best[0]) > room else min(reach, best[0]), line
    return best


def _drops(target: Target, start: int) -> Stage | None:
    """The rest of the curve as a staircase."""
    levels, step = [(0, target.one(start))], start
    while (step := target.reach(Constant(value=levels[-1][1]), step) + 1) <= target.last:
        levels.append((step - start, target.one(step)))
        if len(levels) == 2 and levels[0][1] > 0 < levels[1][1] and levels[1][0] > 1:
            even = StepDecay(start=neat(levels[0][1]), length=levels[1][0], rate=neat(levels[1][1] / levels[0][1]))
            if target.reach(even, start) == target.last >= start + 2 * levels[1][0]:
                return even
        if len(levels) > _MOST_DROPS:
            return None
    if len(levels) == 1 or 3 * len(levels) > target.last - start + 3:
        return None
    values = np.array([value for _, value in levels])
    if neat(values[0]) == 1 and values.min() > 0 and agree(values[1:] / values[:-1], values[1:2]):
        return MultiStepLR(milestones=tuple(at for at, _ in levels[1:]), gamma=neat(values[1]))
    return Piecewise(points=tuple((at, neat(value)) for at, value in levels), interpolation="hold")


def named(target: Target) -> Stage | None:
    """
    >>> steps = np.arange(50.0)
    >>> at = lambda t: np.where(t < 10, t / 10, (1 + np.cos(np.pi * (t - 10) / 40)) / 2)
    >>> [(stage.kind, stage.length) for stage in named(Target(at, steps, at(steps))).children]
    [('linear', 10), ('cosine', 40)]
    """
    found: list[tuple[int, Stage]] = []
    start = 0
    while start <= target.last:
        if len(found) == _MOST_STAGES:
            return None
        # A stage mostly starts on the very step at which the one before it ends.
        begins = [start]
        if found and start - 1 > found[-1][0]:
            ramp_end = found[-1][0] + (found[-1][1].span(_ANY) or start - 1 - found[-1][0])
            begins = [start - 1, start] if ramp_end <= start - 1 or not isinstance(found[-1][1], Linear) else begins
        options = [(*_longest(target, begin), begin) for begin in begins]
        reach, stage, begin = max(options, key=lambda option: option[0])
        if reach < target.last and (stairs := _drops(target, begins[0])):
            reach, stage, begin = target.last, stairs, begins[0]
        if reach <= start and not (start == 0 or start == target.last):
            return None
        found.append((begin, stage))
        start = max(reach, start) + 1
    return _joined(found)


def _joined(found: list[tuple[int, Stage]]) -> Stage:
    stages, starts = [stage for _, stage in found], [start for start, _ in found]
    if len(stages) == 1:
        only = stages[0]
        return ExponentialLR(gamma=only.rate) if isinstance(only, Exponential) and only.start == 1 else only
    gaps = [end - start for start, end in pairwise(starts)]
    stages[:-1] = [
        s.replace(length=gap) if isinstance(s, Constant) else s for s, gap in zip(stages, gaps, strict=False)
    ]
    is_timed = all(isinstance(s, Ramp | Constant) and s.span(_ANY) == gap for s, gap in zip(stages, gaps, strict=False))
    return Sequence(stages=tuple(stages), milestones=None if is_timed else tuple(starts[1:]))
