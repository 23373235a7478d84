"""A first guess at the numbers of each shape, from values that may be rounded, noisy or far apart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.schedules import Stage
from schedlab.schedules.fitting.samples import FLOAT_NOISE

Make = Callable[..., Stage]
"""Builds a stage from its kind and fields."""
_MOST_UNEVEN_RESTARTS = 30
_SHORT_WARM_UP = 20


@dataclass(frozen=True)
class Guess:
    stack: Callable[..., Stage]
    """Takes a `Make`, and then the numbers."""
    numbers: Sequence[float]
    kinds: str
    """For each number: `l` a level, `s` steps, `p` a positive number."""
    has_jumps: bool = False
    final: Callable[..., Stage] | None = None
    """Builds the result, if `stack` has lengths that no stage accepts."""
    implied: int = 0
    """How many more numbers the stack shows, which follow from the others."""


@dataclass(frozen=True)
class Tail:
    """Some rows of a log, counted from where their shape begins, as shares of the peak."""

    steps: Floats
    levels: Floats

    @property
    def last(self) -> float:
        return float(self.levels[-1])

    @property
    def whole(self) -> float:
        return float(self.steps[-1])

    @property
    def length(self) -> float:
        """The steps until it has its last level."""
        return float(self.steps[np.argmax(np.abs(self.levels - self.last) <= FLOAT_NOISE)]) or self.whole

    @property
    def left(self) -> float:
        """The last level, as a share that a decay could leave."""
        return min(max(self.last, 1e-9), 0.999)


def ramp(kind: str, tail: Tail) -> Iterator[Guess]:
    """To a floor, to 0, and to a floor from which a line goes on."""
    yield Guess(lambda make, end, length: make(kind, end=end, length=length), [tail.last, tail.length], "ls")
    yield Guess(lambda make, length: make(kind, length=length), [tail.length / max(1 - tail.last, 0.2)], "s")

    def then_line(make: Make, floor: float, length: float, end: float, rest: float) -> Stage:
        stages = make(kind, end=floor, length=length), make("linear", start=floor, end=end, length=rest)
        return make("sequence", stages=stages)

    if (corner := _corner(tail)) is not None:
        step = float(tail.steps[corner])
        yield Guess(then_line, [float(tail.levels[corner]), step, tail.last, tail.length - step], "lsls")


def warm_ups(rising: Tail, start: float) -> Iterator[Guess]:
    """A line, a cosine, and a line that begins late, as it does when mixed precision skips the first updates."""
    for kind in ("linear", "cosine") if len(rising.steps) > 2 else ("linear",):
        yield Guess(_warm_up_of(kind), [start, rising.whole], "ls")
    if len(rising.steps) < 3:
        return
    if rising.whole <= _SHORT_WARM_UP:
        # One that counts updates, and is logged once an epoch, meets the decay between two rows.
        yield Guess(
            lambda make, low, end: make("linear", start=low, end=end, length=round(rising.whole)), [start, 1], "ll"
        )
    slope = (rising.levels[-2] - rising.levels[0]) / (rising.steps[-2] - rising.steps[0])
    row = min(int(np.argmax(rising.levels > 0)), len(rising.steps) - 2)
    if slope > 0 and (wait := rising.steps[row] - rising.levels[row] / slope) > 0.5:

        def late(make: Make, wait: float, length: float) -> Stage:
            return make(
                "sequence", stages=(make("constant", value=0, length=wait), _warm_up_of("linear")(make, 0, length))
            )

        yield Guess(late, [wait, rising.whole - wait], "ss")


def _warm_up_of(kind: str) -> Callable[..., Stage]:
    return lambda make, low, length: make(kind, start=low, end=1, length=length)


def counted_from_one(risen: float) -> Guess:
    """The warm-up `(step + 1) / length`. It reaches the peak a step before the decay starts from there."""

    def stack(make: Make, length: float) -> Stage:
        return make(
            "sequence", stages=(_warm_up_of("linear")(make, 1 / (length + 1), length), make("constant", length=1))
        )

    return Guess(stack, [risen], "s", implied=1)


def warmed_ramps(run: Tail, start: float, risen: float) -> Iterator[Guess]:
    """A warm-up that multiplies a ramp which began at step 0, as in Ultralytics. The run may end within it."""
    length = round(run.whole) + 1
    end = min(run.last, 0.5)
    for warm in (risen, length):
        # Any length would do for a line, so it gets that of the run.
        yield Guess(partial(_warmed, "linear", length=length), [start, warm, end], "lpl", implied=1)
        yield Guess(partial(_warmed, "cosine"), [start, warm, end, length], "lpls")
    twice = run.steps[:-1][(np.diff(run.levels) == 0) & (np.diff(run.steps) == 1)]
    if len(twice) == 1 and 0 < twice[0] < run.whole - 1:
        yield Guess(_stalling_at(int(twice[0]), int(run.whole)), [start, risen, run.last], "lpl", implied=1)


def _warmed(kind: str, make: Make, low: float, warm: float, end: float, length: float) -> Stage:
    if end == 1:
        return make("sequence", stages=(_rise(make, low, warm), make("constant")))
    return make("multiply", stages=(_rise(make, low, warm), make(kind, end=end, length=length)))


def _stalling_at(step: int, last: int) -> Callable[..., Stage]:
    """A warm-up times a line that waits for a step. Early releases of Ultralytics fall an epoch behind after theirs."""

    def stack(make: Make, low: float, warm: float, end: float) -> Stage:
        level = 1 + (end - 1) * step / (last - 1)
        before = make("linear", end=level, length=step)
        after = make("linear", start=level, end=end, length=last - 1 - step)
        line = make("sequence", stages=(before, make("constant", value=level, length=1), after))
        return make("multiply", stages=(_rise(make, low, warm), line))

    return stack


def _rise(make: Make, low: float, steps: float) -> Stage:
    """A line from `low` that reaches 1 after so many steps, which need not be whole on a clock of epochs."""
    whole = ceil(steps)
    if whole == steps:
        return make("linear", start=low, end=1, length=whole)
    end = low + (1 - low) * whole / steps
    return make("clamp", stage=make("linear", start=low, end=end, length=whole), max=1)


def _corner(tail: Tail) -> int | None:
    """The row at which the curve's last straight piece begins, if it is neither flat nor all of the curve."""
    moving = tail.steps <= tail.length
    slopes = np.diff(tail.levels[moving]) / np.diff(tail.steps[moving])
    if len(slopes) < 8 or slopes[-2] == 0:
        return None
    bent = np.flatnonzero(np.abs(slopes[:-1] - slopes[-2]) > 0.01 * abs(slopes[-2]))
    if not len(bent) or not 3 <= bent[-1] < len(slopes) - 4:
        return None
    is_sharp = abs(slopes[bent[-1] - 1] - slopes[-2]) > 0.1 * abs(slopes[-2])
    return int(bent[-1]) + 1 if is_sharp else None


def polynomial(tail: Tail) -> Iterator[Guess]:
    def to_floor(make: Make, end: float, length: float, power: float) -> Stage:
        return make("polynomial", end=end, length=length, power=power)

    def past_last_row(make: Make, end: float, rest: float, power: float) -> Stage:
        return to_floor(make, end, round(tail.whole) + rest, power)

    yield Guess(to_floor, [tail.last, tail.length, 2], "lsp")
    yield Guess(past_last_row, [tail.last / 2, tail.whole / 20, 1], "lsp")
    yield Guess(lambda make, length, power: to_floor(make, 0, length, power), [tail.length + 1, 1], "sp")


def exponential(tail: Tail) -> Iterator[Guess]:
    yield Guess(lambda make, rate: make("exponential", rate=rate, length=round(tail.whole)), [tail.left], "p")


def inverse_sqrt(tail: Tail) -> Iterator[Guess]:
    yield Guess(lambda make, length: make("inverse_sqrt", length=length), [tail.whole / (tail.left**-2 - 1)], "s")


def even_stairs(tail: Tail) -> Iterator[Guess]:
    levels = tail.levels
    drops = np.flatnonzero(np.diff(levels) < -1e-4 * np.abs(levels[:-1]))
    if 0 < len(drops) < len(levels) / 2:
        # The k-th drop lies after one logged step, and at or before the next.
        pace = (tail.steps[drops + 1] / np.arange(1, len(drops) + 1)).min()
        share = max(levels[drops[0] + 1] / levels[drops[0]], 1e-9)
        yield Guess(lambda make, length, rate: make("step_decay", length=length, rate=rate), [pace, share], "sp")


def restarts(tail: Tail) -> Iterator[Guess]:
    """Of lines and of cosines: even ones, ones that decay, ones that stretch too, and uneven ones."""
    steps = tail.steps
    levels = tail.levels
    jumps = np.flatnonzero(np.diff(levels) > 0.5 * (np.abs(levels[1:]) - levels.min()) + 1e-3) + 1
    if not len(jumps):
        return
    tops = (steps[jumps] + steps[jumps - 1] + 1) / 2
    lengths = np.diff(tops, prepend=0)
    stretch = max(round(lengths[-1] / lengths[-2], 1), 1.1) if len(jumps) > 1 else 2
    first = tops[-1] / np.sum(stretch ** np.arange(min(len(jumps), 30.0)))
    floor = levels.min()
    period = tops[-1] / len(jumps)
    share = max(levels[jumps[0]], 0.01)
    for kind in ("linear", "cosine"):
        yield Guess(_cycles_of(kind), [floor, period], "ls", has_jumps=True)
        yield Guess(_cycles_of(kind), [floor, period, share], "lsp", has_jumps=True)
        yield Guess(_cycles_of(kind), [floor, first, share, stretch], "lspp", has_jumps=True)
    if len(jumps) <= _MOST_UNEVEN_RESTARTS:
        yield _uneven_cosines(period, len(jumps) + 1)


def _uneven_cosines(period: float, count: int) -> Guess:
    """The Trainer's cycles are no whole number of steps long, and the last one does not restart."""

    def fitted(make: Make, period: float) -> Stage:
        return make("sequence", stages=(make("cosine", length=period),) * count)

    def in_whole_steps(make: Make, period: float) -> Stage:
        lengths = np.diff(np.ceil(period * np.arange(count + 1) - FLOAT_NOISE)).astype(int).tolist()
        return make("sequence", stages=tuple(make("cosine", length=length) for length in lengths))

    return Guess(fitted, [period], "p", has_jumps=True, final=in_whole_steps)


def _cycles_of(kind: str) -> Callable[..., Stage]:
    def cycles(make: Make, end: float, length: float, decay: float = 1, stretch: float = 1) -> Stage:
        stretch = min(stretch, 1000) if stretch > 1.001 else 1
        return make("repeat", stage=make(kind, end=end, length=length), decay=decay, stretch=stretch)

    return cycles


def triangles(tail: Tail) -> Iterator[Guess]:
    """They rise first, so they are guessed only where the rows begin below the peak."""
    steps = tail.steps
    levels = tail.levels
    valleys = np.flatnonzero((levels[1:-1] < levels[:-2]) & (levels[1:-1] <= levels[2:])) + 1
    if not len(valleys) or levels[0] >= 1 - FLOAT_NOISE:
        return

    def stack(make: Make, low: float, up: float, down: float) -> Stage:
        sides = make("linear", start=low, end=1, length=up), make("linear", start=1, end=low, length=down)
        return make("repeat", stage=make("sequence", stages=sides))

    period = min(steps[valleys[-1]] / len(valleys), tail.whole)
    crest = float(steps[levels[: valleys[0]].argmax()])
    yield Guess(stack, [levels.min(), crest, period - crest], "lss")
