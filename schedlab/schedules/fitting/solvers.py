"""The numbers of each shape, worked out exactly from a few values of a curve.

A solver need not check its answer, and may raise an ArithmeticError or a ValueError where the values do not suit it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from schedlab.schedules import Stage
from schedlab.schedules.fitting.measure import agree
from schedlab.schedules.fitting.parts import OPEN_ENDED, Part, joined, with_length
from schedlab.schedules.fitting.samples import ANY_RUN, Factors, neat
from schedlab.schedules.operators import Repeat
from schedlab.schedules.shapes import (
    Constant,
    Cosine,
    Exponential,
    InverseSqrt,
    Linear,
    OneMinusSqrt,
    Piecewise,
    Polynomial,
    Ramp,
    StepDecay,
)
from schedlab.schedules.torch.chainable import MultiStepLR

_MOST_DROPS = 20


class Points(NamedTuple):
    """Three values of a curve, `half` steps apart, from the step at which a stage would start."""

    curve: Factors
    start: int
    half: int
    first: float
    middle: float
    end: float

    @property
    def room(self) -> int:
        """The steps that are left of the run."""
        return self.curve.last - self.start

    def has_middle(self, value: float) -> bool:
        """Whether a shape through the other two comes near the middle one. Asking saves making most stages."""
        return abs(value - self.middle) <= 1e-8 * max(abs(self.first), abs(self.end)) + 1e-12


def linear(points: Points) -> Iterator[Stage]:
    slope = (points.end - points.first) / (2 * points.half)
    if points.has_middle(points.first + slope * points.half):
        yield Linear(start=points.first, end=points.first + slope * points.room, length=points.room)


def one_minus_sqrt(points: Points) -> Iterator[Stage]:
    change = (points.end - points.first) * math.sqrt(points.room / (2 * points.half))
    if points.has_middle(points.first + (points.end - points.first) / math.sqrt(2)):
        yield OneMinusSqrt(start=points.first, end=points.first + change, length=points.room)


def cosine(points: Points) -> Iterator[Stage]:
    fall = points.first - points.end
    angle = 2 * math.acos(math.sqrt(fall / (points.first - points.middle)) / 2)
    length = round(math.pi * points.half / angle)
    end = points.first - fall / math.sin(math.pi * points.half / length) ** 2
    yield Cosine(start=neat(points.first), end=neat(round(end, 13)), length=length)


def exponential(points: Points) -> Iterator[Stage]:
    if (ratio := points.end / points.first) > 0 and points.has_middle(points.first * math.sqrt(ratio)):
        yield Exponential(start=neat(points.first), rate=float(f"{ratio ** (1 / (2 * points.half)):.15g}"), length=1)


def inverse_sqrt(points: Points) -> Iterator[Stage]:
    length = round(2 * points.half / ((points.first / points.end) ** 2 - 1))
    if length > 0 and points.has_middle(points.first / math.sqrt(1 + points.half / length)):
        yield InverseSqrt(start=neat(points.first), length=length)


def polynomial_to_zero(points: Points) -> Iterator[Stage]:
    logs = math.log(points.middle / points.first), math.log(points.end / points.first)
    length = round(_polynomial_length(points.half, logs[1] / logs[0]))
    power = round(logs[1] / math.log1p(-2 * points.half / length), 8)
    middle = points.first * math.pow(1 - points.half / length, power)
    if length < 100 * points.room and power != 1 and points.has_middle(middle):
        yield Polynomial(start=neat(points.first), end=0, length=length, power=power)


def _polynomial_length(gap: float, ratio: float) -> float:
    """The length at which log(1 − 2·gap/length) is `ratio` times log(1 − gap/length), by bisection."""
    low = 2.0 * gap
    high = 1e13
    for _ in range(64):
        middle = math.sqrt(low * high)
        if math.log1p(-2 * gap / middle) / math.log1p(-gap / middle) > ratio:
            low = middle
        else:
            high = middle
    return low


def polynomial_to_floor(points: Points) -> Iterator[Stage]:
    """The floor drops out of the differences between four values, whose ratios give the length and the power."""
    gap = points.half // 2
    values = points.curve.at(points.start + gap * np.arange(4.0)).tolist()
    length, power = _length_and_power(gap, _fall_ratios(values))
    length = round(length)
    power = round(power, 6)
    end = values[0] - (values[0] - values[3]) / (1 - math.pow(1 - 3 * gap / length, power))
    if length < 100 * points.room and power != 1:
        yield Polynomial(start=neat(values[0]), end=neat(round(end, 12)), length=length, power=power)


def _fall_ratios(values: list[float]) -> tuple[float, float]:
    """The logarithms of the second and the third fall, each over the first."""
    first, second, third = (values[index] - values[index + 1] for index in range(3))
    return math.log(second / first), math.log(third / first)


def _length_and_power(gap: int, wanted: tuple[float, float]) -> tuple[float, float]:
    """Newton's method. It starts from the slopes, which are a polynomial to zero of one power less."""
    length = _polynomial_length(gap, wanted[1] / wanted[0])
    power = 1 + wanted[0] / math.log1p(-gap / length)
    length = max(length + gap / 2, 3.01 * gap)

    def misses(length: float, power: float) -> tuple[float, float]:
        own = _fall_ratios([math.pow(1 - index * gap / length, power) for index in range(4)])
        return own[0] - wanted[0], own[1] - wanted[1]

    for _ in range(8):
        first, second = here = misses(length, power)
        by_length = [
            (moved - each) / (1e-6 * length)
            for moved, each in zip(misses(length * (1 + 1e-6), power), here, strict=True)
        ]
        by_power = [(moved - each) / 1e-6 for moved, each in zip(misses(length, power + 1e-6), here, strict=True)]
        determinant = by_length[0] * by_power[1] - by_power[0] * by_length[1]
        length -= (first * by_power[1] - by_power[0] * second) / determinant
        power -= (by_length[0] * second - first * by_length[1]) / determinant
    return length, power


def even_stairs(curve: Factors, parts: list[Part], reach: int) -> Iterator[list[Part]]:
    start = parts[-1].start
    top = curve.one(start)
    drop = curve.reach(Constant(value=top), start) + 1
    length = drop - start
    if length > 1 and start + 2 * length <= curve.last and top > 0 and curve.one(drop) > 0:
        stage = StepDecay(start=neat(top), length=length, rate=neat(curve.one(drop) / top))
        yield [*parts[:-1], Part(start, stage)]


def held_levels(curve: Factors, parts: list[Part], reach: int) -> Iterator[list[Part]]:
    start = step = parts[-1].start
    levels = [(0, curve.one(start))]
    while (step := curve.reach(Constant(value=levels[-1][1]), step) + 1) <= curve.last:
        levels.append((step - start, curve.one(step)))
        if len(levels) > _MOST_DROPS:
            return
    if len(levels) == 1 or 3 * len(levels) > curve.last - start + 3:
        return
    if len(levels) > 3 and levels[3][0] == 3:  # They begin with a short warm-up.
        return
    values = np.array([value for _, value in levels])
    stage: Stage = Piecewise(points=tuple((at, neat(value)) for at, value in levels), interpolation="hold")
    if neat(values[0]) == 1 and values.min() > 0 and agree(values[1:] / values[:-1], values[1:2]):
        stage = MultiStepLR(milestones=tuple(at for at, _ in levels[1:]), gamma=neat(values[1]))
    yield [*parts[:-1], Part(start, stage)]


def restarts(curve: Factors, parts: list[Part], reach: int) -> Iterator[list[Part]]:
    """The last ramp again and again, each time from the top."""
    start, stage = parts[-1]
    end = reach + 1
    if not isinstance(stage, Ramp) or end + 1 >= curve.last or curve.one(end) <= curve.one(reach):
        return
    cycle = with_length(stage, end - start) if isinstance(stage, OPEN_ENDED) else stage
    decay = neat(curve.one(end) / stage.start)
    if cycle.span(ANY_RUN) == end - start and cycle.start > cycle.end:
        for stretch in _stretches(curve, start, end):
            yield [*parts[:-1], Part(start, Repeat(stage=cycle, decay=decay, stretch=stretch))]


def _stretches(curve: Factors, start: int, end: int) -> list[float]:
    """The one that the next restart shows. If the run ends before that, those that people use."""
    later = np.flatnonzero((curve.steps[:-1] >= end) & (np.diff(curve.values) > 0))
    if len(later):
        return [1, round(float(curve.steps[later[0] + 1] - end) / (end - start), 2)]
    return [1, 2, 3, 4]


def triangles(curve: Factors, parts: list[Part], reach: int) -> Iterator[list[Part]]:
    """The last two ramps again and again, if the second leads back to where the first began."""
    if len(parts) < 2 or reach + 1 >= curve.last:
        return
    up = parts[-2].stage
    down = parts[-1].stage
    if isinstance(up, Ramp) and isinstance(down, Ramp) and up.start == down.end:
        yield [*parts[:-2], Part(parts[-2].start, Repeat(stage=joined(parts[-2:])))]
