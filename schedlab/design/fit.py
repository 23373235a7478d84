"""From a logged learning rate to the simplest schedule that follows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.design.model import Design
from schedlab.schedules import STAGES, Schedule, Stage
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.families import FLOAT_NOISE, Family, families
from schedlab.schedules.fitting.fitting import knots_through, levels_through
from schedlab.schedules.fitting.line import Knot, tidy
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.schedules.shapes import Constant, Piecewise
from schedlab.schedules.stage import Context

TOLERANCE = 0.01
RELATIVE = 10
"""The error at a step, as a share of that step's rate, may be this many times the tolerance."""
_FITTED_POINTS = 1500
_FEW_ROWS = 20
_EXACT_KNOTS = 12
_MOST_KNOTS = 60


@dataclass(frozen=True)
class Fit:
    name: str
    schedule: Schedule
    numbers: int
    """How many it takes to say it."""
    error: float
    """The largest difference at any logged step, as a share of the log's peak."""
    at: int
    relative_error: float
    """The largest difference as a share of the rate at its step, beyond the log's own noise."""

    @property
    def design(self) -> Design:
        return Design(schedules={LEARNING_RATE: self.schedule})

    @property
    def miss(self) -> float:
        """Both errors on the scale of the tolerance."""
        return max(self.error, self.relative_error / RELATIVE)


def fit(steps: ArrayLike, values: ArrayLike, clock: Clock = "updates", tolerance: float = TOLERANCE) -> list[Fit]:
    """Every shape that was tried, the chosen one first.

    It is the one with the fewest numbers that misses by no more than `tolerance`, unless one with up to three more
    is twenty times closer. If none is within it, it is the closest.
    """
    at, rates = np.rint(np.asarray(steps, dtype=float)), np.asarray(values, dtype=float)
    if at.shape != rates.shape or at.ndim != 1 or not np.isfinite([at, rates]).all() or (at < 0).any():
        raise InputError("the log", "Its steps and values are not two equal lists of numbers.", "Check its columns.")
    at, first = np.unique(at, return_index=True)
    rates = rates[first]
    if len(at) < 3 or not rates.max() > 0:
        raise InputError("the log", "It has fewer than three steps, or no rate above 0.", "Log more of the run.")
    log = _RateLog(at, rates, clock)
    fits = [found for family in families(at, rates / rates.max()) if (found := log.fitted(family))]
    fits += [log.held(tolerance), log.knotted(tolerance)]
    if warmed := log.held_after_warm_up(tolerance):
        fits.append(warmed)
    fits.sort(key=lambda f: (False, f.numbers, f.miss) if f.miss <= tolerance else (True, f.miss, f.numbers))
    best = fits[0]
    for other in fits:
        if other.numbers <= best.numbers + 3 and best.miss > max(20 * other.miss, 10 * FLOAT_NOISE):
            best = other
    return [best, *(other for other in fits if other is not best)]


def _loose(kind: str, **fields: Any) -> Stage:
    """Unchecked, so that lengths can take any real value while they are fitted."""
    return STAGES[kind].model_construct(**fields)


def _checked(kind: str, **fields: Any) -> Stage:
    return build(STAGES[kind], fields)


def _noise(rates: Floats) -> float:
    """The difference that says nothing of a fit: the log's own scatter, or its rounding."""
    scatter = 3 * float(np.median(np.abs(np.diff(rates, 3)))) if len(rates) > _FEW_ROWS else 0
    decimals = next((count for count in range(1, 12) if np.all(np.round(rates, count) == rates)), None)
    rounding = 10.0**-decimals if decimals and len(np.unique(rates)) > _FEW_ROWS else 0
    return max(scatter, rounding, FLOAT_NOISE * float(np.abs(rates).max()))


def _lag(rates: Floats) -> Floats:
    """A logged rate may be a mean since the row before. This is how far that puts it off, apart from jumps."""
    changes = np.pad(np.abs(np.diff(rates)), 1, "edge")
    return np.minimum(changes[:-1], changes[1:]) if len(rates) > _FEW_ROWS else np.zeros(len(rates))


class _RateLog:
    def __init__(self, steps: Floats, rates: Floats, clock: Clock) -> None:
        self.steps, self.rates, self.clock, self.peak = steps, rates, clock, float(np.abs(rates).max())
        self.base, self.noise, self.lag = tidy(self.peak, 7), _noise(rates), _lag(rates)
        self.context = Context(int(steps[-1]), 1)
        # Thicker at the start, where a short warm-up would be missed.
        spread = np.linspace(0, 1, _FITTED_POINTS) ** 2 * (len(steps) - 1)
        self.few = np.unique(spread.astype(int)) if len(steps) > _FITTED_POINTS else np.arange(len(steps))

    def judged(self, name: str, base: float, stack: Stage, numbers: int) -> Fit:
        schedule = build(Schedule, {"base": base, "clock": self.clock, "length": self.context.length, "stack": stack})
        gaps = np.nan_to_num(np.abs(schedule.values(self.steps) - self.rates), nan=np.inf)
        relative = np.maximum(gaps - self.noise - self.lag, 0) / np.maximum(np.abs(self.rates), self.noise)
        at = int(self.steps[gaps.argmax()])
        return Fit(name, schedule, numbers, float(gaps.max()) / self.peak, at, float(relative.max()))

    def fitted(self, family: Family) -> Fit | None:
        steps, rates, kinds = self.steps[self.few], self.rates[self.few], "p" + family.kinds

        def gaps(numbers: Sequence[float]) -> Floats:
            with np.errstate(all="ignore"):
                factors = family.stack(_loose, *numbers[1:]).factors(steps, self.context)
                return np.clip(np.nan_to_num((numbers[0] * factors - rates) / self.peak, nan=1e3), -1e3, 1e3)

        def worst(numbers: Sequence[float]) -> float:
            return float(np.abs(gaps(numbers)).max())

        def whole(numbers: Sequence[float]) -> list[float]:
            return [round(n) if kind == "s" else float(n) for n, kind in zip(numbers, kinds, strict=True)]

        low = np.array([{"l": -1 if self.rates.min() < 0 else 0, "s": 1, "p": 1e-300}[kind] for kind in kinds])
        high = np.array([{"l": 1e3, "s": 1e12, "p": 1e3 * max(self.peak, 1)}[kind] for kind in kinds])
        guess = np.clip([self.rates.max(), *family.guess], low, high)
        scale = np.where([kind == "l" for kind in kinds], 1, np.maximum(guess, 1e-12))
        # A point on the wrong side of a restart is far off, and must not drag the rest along.
        robust = {"loss": "cauchy", "f_scale": 0.02} if "restarts" in family.name else {}

        def improved(start: Sequence[float], free: Sequence[bool]) -> list[float]:
            from scipy.optimize import least_squares  # It is slow to import, and the app's first screen needs none.

            def placed(x: Floats) -> list[float]:
                numbers = np.array(start, dtype=float)
                numbers[free] = x * scale[free]
                return numbers.tolist()

            first, *bounds = ((np.clip(side, low, high) / scale)[free] for side in (start, low, high))
            solved = least_squares(lambda x: gaps(placed(x)), first, bounds=bounds, max_nfev=30, **robust)
            return min(whole(placed(solved.x)), whole(start), key=worst)

        numbers = improved(guess.tolist(), [True] * len(kinds))
        if "l" in kinds:  # A length that moves a jump can spoil the first solution, and leave the levels as guessed.
            numbers = improved(numbers, [kind == "l" for kind in kinds])
        # People type round numbers: take the roundest that fit as well.
        for index, number in enumerate(numbers):
            allowed = max(worst(numbers) * 1.05, FLOAT_NOISE)
            rounders = [float(f"{number:.{digits}g}") for digits in range(1, 8)]
            for rounder in [0, 1, *rounders] if kinds[index] == "l" else rounders:
                if worst(tried := whole([*numbers[:index], rounder, *numbers[index + 1 :]])) <= allowed:
                    numbers = tried
                    break
        try:
            return self.judged(family.name, numbers[0], family.stack(_checked, *numbers[1:]), len(numbers))
        except InputError:
            return None

    def _through(self, fitter: Callable[..., Iterator[Knot]], tolerance: float, first: int = 0) -> list[Knot]:
        """From row `first` on: exact if few points do that, or else as near the tolerance as they get."""
        rates = self.rates[first:]
        near = np.minimum(tolerance * self.peak, RELATIVE * tolerance * np.abs(rates) + self.noise)
        allowed, most = FLOAT_NOISE * np.abs(rates), _EXACT_KNOTS
        while len(points := list(islice(fitter(self.steps[first:], rates, allowed), most + 1))) > most:
            allowed, most = 0.98 * near, _MOST_KNOTS
            near = 1.5 * near + FLOAT_NOISE * self.peak
        return [(step, tidy(rate / self.base, 6)) for step, rate in points]

    def knotted(self, tolerance: float) -> Fit:
        points = self._through(partial(knots_through, marks=np.empty(0)), tolerance)
        return self.judged(f"{len(points)} knots", self.base, _piecewise(points, "linear"), 2 * len(points) - 1)

    def held(self, tolerance: float) -> Fit:
        levels = self._through(levels_through, tolerance)
        return self.judged(f"{len(levels)} held levels", self.base, _piecewise(levels, "hold"), 2 * len(levels) - 1)

    def held_after_warm_up(self, tolerance: float) -> Fit | None:
        top = int(np.argmax(self.rates >= (1 - FLOAT_NOISE) * self.peak))
        if top < 2:
            return None
        first, before = self.rates[[0, top - 1]] / self.base
        slope = (before - first) / (self.steps[top - 1] - self.steps[0])
        if slope <= 0:
            return None
        length = int(np.clip(round(self.steps[0] + (1 - first) / slope), self.steps[top - 1] + 1, self.steps[top]))
        start = max(round(float(first - slope * self.steps[0]), 6), 0)
        levels = [(step - length, level) for step, level in self._through(levels_through, tolerance, top)]
        stages = _checked("linear", start=start, end=1, length=length), _piecewise(levels, "hold")
        name = f"linear warm-up, then {len(levels)} held levels"
        return self.judged(name, self.base, _checked("sequence", stages=stages), 2 * len(levels) + 2)


def _piecewise(points: Sequence[Knot], interpolation: Literal["linear", "hold"]) -> Stage:
    if len(points) == 1:
        return Constant(value=points[0][1])
    return Piecewise(points=tuple(points), interpolation=interpolation)
