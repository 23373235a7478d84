"""The shapes of the table, each after a warm-up and a hold or without them, fitted to values that are not exact."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.schedules import STAGES, Stage
from schedlab.schedules.fitting.guesses import Guess, Make, Tail, counted_from_one, ramp, warm_ups, warmed_ramps
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.fitting.samples import FLOAT_NOISE, Samples
from schedlab.schedules.fitting.shapes import SHAPES
from schedlab.schedules.stage import Context

_FITTED_POINTS = 1500
_CONSTANT = Guess(lambda make: make("constant"), [], "")
_NEAR_PEAK = 0.8
_ROWS_FOR_A_PRODUCT = 5


def fitted_stacks(samples: Samples) -> Iterator[tuple[float, Stage, int]]:
    """Each with its base, and with how many numbers it takes to say it."""
    for guess in _guesses(samples.steps, samples.values / samples.values.max()):
        base, *numbers = _Problem(samples, guess).solved()
        try:
            yield base, (guess.final or guess.stack)(_checked, *numbers), 1 + len(numbers) + guess.implied
        except InputError:
            continue


def _guesses(steps: Floats, levels: Floats) -> Iterator[Guess]:
    """`levels` are the values as shares of their peak."""
    top = _first_top(levels)
    risen = float(steps[top[0]])
    held = float(steps[top[np.diff(top, append=-1) != 1][0]])
    yield _CONSTANT
    yield from _after_hold(steps, levels, 0.0, held)
    if not top[0]:
        return
    # A log seldom has step 0, so the warm-up is drawn back to there.
    start = max(1 - (1 - levels[0]) * risen / max(risen - steps[0], 1), 0)
    for warm_up in warm_ups(Tail(steps[: top[0] + 1], levels[: top[0] + 1]), start):
        for body in (*_after_hold(steps, levels, risen, held), _CONSTANT):
            yield _followed(warm_up, body)
    decay = Tail(steps[top[0] :] - risen, levels[top[0] :])
    for kind in ("linear", "cosine") if len(decay.steps) >= 3 else ():
        yield from (_followed(counted_from_one(risen), body) for body in ramp(kind, decay))
    if len(steps) >= _ROWS_FOR_A_PRODUCT:
        yield from warmed_ramps(Tail(steps, levels), start, risen)


def _first_top(levels: Floats) -> NDArray[np.intp]:
    """The highest rows of the first cycle. A later restart may have a row that is nearer to the true peak."""
    highest = np.maximum.accumulate(levels)
    fallen = np.flatnonzero((highest > _NEAR_PEAK) & (levels < highest / 2))
    first = levels[: fallen[0]] if len(fallen) else levels
    return np.flatnonzero(first >= first.max() - FLOAT_NOISE)


def _after_hold(steps: Floats, levels: Floats, begin: float, held: float) -> Iterator[Guess]:
    """The decays from `begin`, and those from the end of a hold at the peak."""
    yield from _decays(steps, levels, begin)
    if held > begin:
        hold = Guess(lambda make, length: make("constant", length=length), [held - begin], "s")
        yield from (_followed(hold, decay) for decay in _decays(steps, levels, held))


def _decays(steps: Floats, levels: Floats, begin: float) -> Iterator[Guess]:
    tail = Tail(steps[steps >= begin] - begin, levels[steps >= begin])
    if len(tail.steps) >= 3:
        yield from (guess for shape in SHAPES if shape.guess for guess in shape.guess(tail))


def _followed(first: Guess, then: Guess) -> Guess:
    count = len(first.numbers)

    def stack(rest: Callable[..., Stage], make: Make, *numbers: float) -> Stage:
        both = first.stack(make, *numbers[:count]), rest(make, *numbers[count:])
        members = [each.children if each.kind == "sequence" else (each,) for each in both]
        return make("sequence", stages=(*members[0], *members[1]))

    numbers = [*first.numbers, *then.numbers]
    final = partial(stack, then.final or then.stack)
    return Guess(partial(stack, then.stack), numbers, first.kinds + then.kinds, then.has_jumps, final, first.implied)


def _loose(kind: str, **fields: Any) -> Stage:
    """A stage that is not checked, so that its lengths can take any real value while they are fitted."""
    return STAGES[kind].model_construct(**fields)


def _checked(kind: str, **fields: Any) -> Stage:
    levels = {name: tidy(fields[name], 7) for name in ("start", "end", "value") if name in fields}
    return build(STAGES[kind], fields | levels)


class _Problem:
    """One guess against the samples. Its numbers are the base, and then those of the guess."""

    def __init__(self, samples: Samples, guess: Guess) -> None:
        rows = np.arange(len(samples.steps))
        if len(rows) > _FITTED_POINTS:  # Thicker at the start, where a short warm-up would be missed.
            rows = np.unique((np.linspace(0, 1, _FITTED_POINTS) ** 2 * rows[-1]).astype(int))
        self.steps = samples.steps[rows]
        self.values = samples.values[rows]
        self.peak = samples.peak
        self.context = Context(samples.last, 1)
        self.guess = guess
        self.kinds = "p" + guess.kinds
        lowest_level = -1 if samples.values.min() < 0 else 0
        self.low = np.array([{"l": lowest_level, "s": 1, "p": 1e-300}[kind] for kind in self.kinds])
        largest = 1e3 * max(self.peak, samples.last)
        self.high = np.array([{"l": 1e3, "s": 1e12, "p": largest}[kind] for kind in self.kinds])
        self.start = np.clip([samples.values.max(), *guess.numbers], self.low, self.high)
        self.scale = np.where([kind == "l" for kind in self.kinds], 1, np.maximum(self.start, 1e-12))

    def solved(self) -> list[float]:
        numbers = self.improved(self.start.tolist(), [True] * len(self.kinds))
        if "s" in self.kinds:
            # The lengths are whole steps now, and one that moves a jump can have left the rest as it was guessed.
            numbers = self.improved(numbers, [kind != "s" for kind in self.kinds])
        for index in range(len(numbers)):
            numbers = self.rounded(numbers, index)
        return numbers

    def gaps(self, numbers: Sequence[float]) -> Floats:
        with np.errstate(all="ignore"):
            factors = self.guess.stack(_loose, *numbers[1:]).factors(self.steps, self.context)
            return np.clip(np.nan_to_num((numbers[0] * factors - self.values) / self.peak, nan=1e3), -1e3, 1e3)

    def worst(self, numbers: Sequence[float]) -> float:
        return float(np.abs(self.gaps(numbers)).max())

    def in_whole_steps(self, numbers: Sequence[float]) -> list[float]:
        return [round(n) if kind == "s" else float(n) for n, kind in zip(numbers, self.kinds, strict=True)]

    def improved(self, start: Sequence[float], free: Sequence[bool]) -> list[float]:
        from scipy.optimize import least_squares  # It is slow to import, and the app's first screen needs none.

        def placed(scaled: Floats) -> list[float]:
            numbers = np.array(start, dtype=float)
            numbers[free] = scaled * self.scale[free]
            return numbers.tolist()

        first, *bounds = (
            (np.clip(side, self.low, self.high) / self.scale)[free] for side in (start, self.low, self.high)
        )
        # A point on the wrong side of a restart is far off, and must not drag the rest along.
        robust = {"loss": "cauchy", "f_scale": 0.02} if self.guess.has_jumps else {}
        solved = least_squares(lambda scaled: self.gaps(placed(scaled)), first, bounds=bounds, max_nfev=30, **robust)
        return min(self.in_whole_steps(placed(solved.x)), self.in_whole_steps(start), key=self.worst)

    def rounded(self, numbers: list[float], index: int) -> list[float]:
        """People type round numbers, so this takes the roundest that fits as well."""
        allowed = max(self.worst(numbers) * 1.05, FLOAT_NOISE)
        rounders = [float(f"{numbers[index]:.{digits}g}") for digits in range(1, 8)]
        for rounder in [0, 1, *rounders] if self.kinds[index] == "l" else rounders:
            tried = self.in_whole_steps([*numbers[:index], rounder, *numbers[index + 1 :]])
            if self.worst(tried) <= allowed:
                return tried
        return numbers
