"""The one way from a curve's values to stages, for a script, for `capture` and for Fit.

`recognise` gives the shapes that are the curve, `knotted` gives knots where there are none, and `approximations` gives
all that come near.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.fitting.exact import exact_stack
from schedlab.schedules.fitting.knots import knots_through, levels_through
from schedlab.schedules.fitting.least_squares import fitted_stacks
from schedlab.schedules.fitting.line import Knot, tidy
from schedlab.schedules.fitting.measure import measure_samples
from schedlab.schedules.fitting.naming import count_numbers
from schedlab.schedules.fitting.samples import FLOAT_NOISE, Samples, neat
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant, Linear, Piecewise

RELATIVE = 10
"""The error at a step, as a share of that step's value, may be this many times the tolerance."""
_FEW_ROWS = 20
_EXACT_KNOTS = 12
_MOST_KNOTS = 60
_FEW_MORE = 3
_LEAST_RATE = 1e-3
"""No rate counts as smaller than this share of the peak. Near 0, a part of a step would make a large error."""
_ROWS_FOR_A_NUMBER = 3
"""With fewer, it proves little that some shapes give them exactly."""


@dataclass(frozen=True)
class Approximation:
    schedule: Schedule
    numbers: int
    """How many it takes to say it."""
    error: float
    """The largest difference at any sampled step, as a share of the peak."""
    at: int
    relative_error: float
    """The largest difference as a share of the value at its step, beyond the samples' own noise."""

    @property
    def miss(self) -> float:
        """Both errors on the scale of the tolerance."""
        return max(self.error, self.relative_error / RELATIVE)

    @property
    def is_knots(self) -> bool:
        stack = self.schedule.stack
        return isinstance(stack, Piecewise) and stack.interpolation == "linear"

    @property
    def cost(self) -> int:
        """Its numbers. Knots count as a few more, since they follow any curve and say nothing of the rest of a run."""
        return self.numbers + _FEW_MORE * self.is_knots

    @property
    def digits(self) -> int:
        """How many significant ones its base has."""
        return len(f"{self.schedule.base:.6e}".partition("e")[0].replace(".", "").rstrip("0"))

    def outdoes(self, other: "Approximation") -> bool:
        """Whether it is a shape that is twenty times closer, with few more numbers."""
        is_nearly_as_simple = self.cost <= other.cost + _FEW_MORE and not self.is_knots
        return is_nearly_as_simple and other.miss > max(20 * self.miss, 10 * FLOAT_NOISE)


def base_of(samples: Samples, stated: float | None = None) -> float:
    """The rate that the optimizer was given, if the curve comes near it, and else the peak."""
    peak = samples.peak or 1.0
    return stated if stated and peak / 2 <= stated <= 20 * peak else neat(peak) or peak


def recognise(samples: Samples, base: float) -> Stage | None:
    """The few named stages that give the curve exactly, as factors on `base`. Every step of it must be known.

    >>> steps = np.arange(50.0)
    >>> values = np.where(steps < 10, steps / 10, (1 + np.cos(np.pi * (steps - 10) / 40)) / 2)
    >>> [(stage.kind, stage.length) for stage in recognise(Samples.of_every_step(values), 1).children]
    [('linear', 10), ('cosine', 40)]
    """
    if samples.at is None or samples.last < 1 or not np.isfinite(samples.values).all():
        return None
    return exact_stack(samples.over(base))


def knotted(
    steps: Floats, factors: Floats, shares: Iterable[float], most: int, floor: float = 1e-3
) -> tuple[Piecewise, float] | None:
    """Knots for the first of `shares` that needs no more than `most`, with that share.

    Each factor is followed to within that share of itself, or of `floor` times the peak if that is larger.
    """
    sizes = np.maximum(np.abs(factors), floor * np.abs(factors).max())
    for share in shares if np.isfinite(factors).all() else ():
        knots = list(islice(knots_through(steps, factors, share * sizes, steps[:0]), most + 1))
        if len(knots) <= most:
            return Piecewise(points=tuple(knots)), share
    return None


def approximations(samples: Samples, tolerance: float) -> list[Approximation]:
    """Every stack that was tried, the chosen one first. The samples have three steps or more, and a value above 0.

    Shapes that give every step exactly are chosen. Otherwise it is the stack with the fewest numbers that misses by no
    more than `tolerance`, unless a shape with up to three more is twenty times closer. If none is within it, it is
    the closest.
    """
    judge = _Judge(samples)
    tried = [judge.measured(*each) for each in (*fitted_stacks(samples), *judge.drawn_freely(tolerance))]
    ranked = _ranked([each for each in tried if each is not None], tolerance)
    base = base_of(samples)
    if (stack := recognise(samples, base)) is not None:
        exact = judge.measured(base, stack, 1 + count_numbers(stack))
        if exact is not None and _ROWS_FOR_A_NUMBER * exact.numbers <= len(samples.steps):
            ranked.insert(0, exact)
    first_of_each: dict[Schedule, Approximation] = {}
    for each in ranked:
        first_of_each.setdefault(each.schedule, each)
    return list(first_of_each.values())


def _ranked(tried: list[Approximation], tolerance: float) -> list[Approximation]:
    close = sorted((each for each in tried if each.miss <= tolerance), key=_simplicity)
    far = sorted((each for each in tried if each.miss > tolerance), key=lambda each: (each.miss, each.cost))
    ranked = [*close, *far]
    best = ranked[0]
    for other in ranked:
        if other.outdoes(best):
            best = other
    return [best, *(other for other in ranked if other is not best)]


def _simplicity(found: Approximation) -> tuple[int, float, int]:
    """Of two that are both as close as a log's digits, the one with the rounder base comes first."""
    return found.cost, max(found.miss, 10 * FLOAT_NOISE), found.digits


def _noise(values: Floats) -> float:
    """The difference that says nothing of a fit: the log's own scatter, or its rounding."""
    scatter = 3 * float(np.median(np.abs(np.diff(values, 3)))) if len(values) > _FEW_ROWS else 0
    decimals = next((count for count in range(1, 12) if np.all(np.round(values, count) == values)), None)
    rounding = 10.0**-decimals if decimals and len(np.unique(values)) > _FEW_ROWS else 0
    return max(scatter, rounding, FLOAT_NOISE * float(np.abs(values).max()))


def _lag(values: Floats) -> Floats:
    """A logged rate may be a mean since the row before. This is how far that puts it off, apart from jumps."""
    changes = np.pad(np.abs(np.diff(values)), 1, "edge")
    return np.minimum(changes[:-1], changes[1:]) if len(values) > _FEW_ROWS else np.zeros(len(values))


class _Judge:
    """Samples with their noise, which stacks are measured against."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.peak = samples.peak
        self.base = tidy(self.peak, 7)
        self.noise = _noise(samples.values)
        self.floor = max(self.noise, _LEAST_RATE * self.peak)
        self.slack = self.noise + _lag(samples.values)

    def measured(self, base: float, stack: Stage, numbers: int) -> Approximation | None:
        """None if the stack makes no schedule."""
        try:
            schedule = build(Schedule, {"base": base, "length": self.samples.last, "stack": stack})
        except InputError:
            return None
        gap = measure_samples(schedule, self.samples.steps, self.samples.values, self.slack, self.floor)
        return Approximation(schedule, numbers, gap.error / self.peak, gap.step, gap.relative_error)

    def drawn_freely(self, tolerance: float) -> Iterator[tuple[float, Stage, int]]:
        """Held levels, knots, and held levels after a warm-up. The first two can follow any curve."""
        levels = self._through(levels_through, tolerance)
        yield self.base, _piecewise(levels, "hold"), 2 * len(levels) - 1
        knots = self._through(partial(knots_through, marks=np.empty(0)), tolerance)
        yield self.base, _piecewise(knots, "linear"), 2 * len(knots) - 1
        top = int(np.argmax(self.samples.values >= (1 - FLOAT_NOISE) * self.peak))
        if (warm_up := self._warm_up(top)) is not None:
            length = int(warm_up.length)
            levels = [(step - length, level) for step, level in self._through(levels_through, tolerance, top)]
            yield self.base, Sequence(stages=(warm_up, _piecewise(levels, "hold"))), 2 * len(levels) + 2

    def _through(self, fitter: Callable[..., Iterator[Knot]], tolerance: float, first: int = 0) -> list[Knot]:
        """Points from row `first` on: exact if few do that, or else as near the tolerance as they get."""
        steps = self.samples.steps[first:]
        values = self.samples.values[first:]
        near = np.minimum(tolerance * self.peak, RELATIVE * tolerance * np.abs(values) + self.noise)
        allowed = FLOAT_NOISE * np.abs(values)
        most = _EXACT_KNOTS
        while len(points := list(islice(fitter(steps, values, allowed), most + 1))) > most:
            allowed = 0.98 * near
            most = _MOST_KNOTS
            near = 1.5 * near + FLOAT_NOISE * self.peak
        return [(step, tidy(value / self.base, 6)) for step, value in points]

    def _warm_up(self, top: int) -> Linear | None:
        """The line through the rows before `top`, drawn back to step 0 and on to the peak."""
        if top < 2:
            return None
        steps = self.samples.steps
        first, before = self.samples.values[[0, top - 1]] / self.base
        slope = (before - first) / (steps[top - 1] - steps[0])
        if slope <= 0:
            return None
        length = int(np.clip(round(steps[0] + (1 - first) / slope), steps[top - 1] + 1, steps[top]))
        return Linear(start=max(round(float(first - slope * steps[0]), 6), 0), end=1, length=length)


def _piecewise(points: list[Knot], interpolation: Literal["linear", "hold"]) -> Stage:
    if len(points) == 1:
        return Constant(value=points[0][1])
    return Piecewise(points=tuple(points), interpolation=interpolation)
