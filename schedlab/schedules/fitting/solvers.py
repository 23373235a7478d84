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


class Probe(NamedTuple):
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


def linear(probe: Probe) -> Iterator[Stage]:
    slope = (probe.end - probe.first) / (2 * probe.half)
    yield Linear(start=probe.first, end=probe.first + slope * probe.room, length=probe.room)


def one_minus_sqrt(probe: Probe) -> Iterator[Stage]:
    change = (probe.end - probe.first) * math.sqrt(probe.room / (2 * probe.half))
    yield OneMinusSqrt(start=probe.first, end=probe.first + change, length=probe.room)


def cosine(probe: Probe) -> Iterator[Stage]:
    fall = probe.first - probe.end
    angle = 2 * math.acos(math.sqrt(fall / (probe.first - probe.middle)) / 2)
    length = round(math.pi * probe.half / angle)
    end = probe.first - fall / math.sin(math.pi * probe.half / length) ** 2
    yield Cosine(start=neat(probe.first), end=neat(round(end, 13)), length=length)


def exponential(probe: Probe) -> Iterator[Stage]:
    if (ratio := probe.end / probe.first) > 0:
        yield Exponential(start=neat(probe.first), rate=float(f"{ratio ** (1 / (2 * probe.half)):.15g}"), length=1)


def inverse_sqrt(probe: Probe) -> Iterator[Stage]:
    if (length := round(2 * probe.half / ((probe.first / probe.end) ** 2 - 1))) > 0:
        yield InverseSqrt(start=neat(probe.first), length=length)


def polynomial_to_zero(probe: Probe) -> Iterator[Stage]:
    logs = math.log(probe.middle / probe.first), math.log(probe.end / probe.first)
    length = round(_polynomial_length(probe.half, logs[1] / logs[0]))
    power = round(logs[1] / math.log1p(-2 * probe.half / length), 8)
    if length < 100 * probe.room and power != 1:
        yield Polynomial(start=neat(probe.first), end=0, length=length, power=power)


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


def polynomial_to_floor(probe: Probe) -> Iterator[Stage]:
    """The floor drops out of the differences between four values, whose ratios give the length and the power."""
    gap = probe.half // 2
    values = probe.curve.at(probe.start + gap * np.arange(4.0)).tolist()
    length, power = _length_and_power(gap, _fall_ratios(values))
    length = round(length)
    power = round(power, 6)
    end = values[0] - (values[0] - values[3]) / (1 - math.pow(1 - 3 * gap / length, power))
    if length < 100 * probe.room and power != 1:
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

    def misses(length: float, power: float) -> np.ndarray:
        return np.subtract(_fall_ratios([math.pow(1 - index * gap / length, power) for index in range(4)]), wanted)

    for _ in range(8):
        here = misses(length, power)
        by_length = (misses(length * (1 + 1e-6), power) - here) / (1e-6 * length)
        by_power = (misses(length, power + 1e-6) - here) / 1e-6
        step = np.linalg.solve(np.column_stack([by_length, by_power]), here)
        length = length - float(step[0])
        power = power - float(step[1])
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
