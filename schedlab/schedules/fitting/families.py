"""The shapes that Fit tries, each with a first guess at its numbers from the log."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.schedules import Stage

FLOAT_NOISE = 1e-6
"""Of the peak: logs often hold 32-bit floats."""
_RAMPS = ("linear", "cosine", "one_minus_sqrt")

Make = Callable[..., Stage]
"""Builds a stage from its kind and fields."""


@dataclass(frozen=True)
class Family:
    name: str
    stack: Callable[..., Stage]
    """Takes a `Make`, and then the numbers."""
    guess: Sequence[float]
    kinds: str
    """For each number: `l` a level, `s` steps, `p` a positive number."""


def families(steps: Floats, levels: Floats) -> Iterator[Family]:
    """The shapes that could follow `levels`, which are the logged rates as shares of their peak."""
    end, last = float(steps[-1]), float(levels[-1])
    top = np.flatnonzero(levels >= 1 - FLOAT_NOISE)
    rise, flat = float(steps[top[0]]), float(steps[top[np.diff(top, append=-1) != 1][0]])
    constant = Family("constant", lambda make: make("constant"), [], "")
    yield constant
    # A log seldom has step 0, so the warm-up is drawn back to there.
    start = max(1 - (1 - levels[0]) * rise / max(rise - steps[0], 1), 0)
    for warm_up in (None, "linear", "cosine") if top[0] else (None,):
        begin = rise if warm_up else 0.0
        for hold in (False, True) if flat > begin else (False,):
            for body in _bodies(steps, levels, flat if hold else begin):
                yield _joined(body, warm_up, hold, [start, begin], flat - begin)
        if warm_up:
            yield _joined(constant, warm_up, False, [start, begin], 0)
    valleys = np.flatnonzero((levels[1:-1] < levels[:-2]) & (levels[1:-1] <= levels[2:])) + 1
    if len(valleys) and top[0] > 0:

        def triangles(make: Make, low: float, up: float, down: float) -> Stage:
            sides = (make("linear", start=low, end=1, length=up), make("linear", start=1, end=low, length=down))
            return make("repeat", stage=make("sequence", stages=sides))

        period, crest = steps[valleys[-1]] / len(valleys), float(steps[levels[: valleys[0]].argmax()])
        yield Family("triangles", triangles, [min(last, levels.min()), crest, min(period, end) - crest], "lss")


def _bodies(steps: Floats, levels: Floats, begin: float) -> Iterator[Family]:
    """The decays that could start at `begin`."""
    steps, levels = steps[steps >= begin] - begin, levels[steps >= begin]
    if len(steps) < 3:
        return
    last, whole = float(levels[-1]), float(steps[-1])
    length = float(steps[np.argmax(np.abs(levels - last) <= FLOAT_NOISE)]) or whole
    for kind in _RAMPS:
        yield Family(kind, lambda make, e, n, k=kind: make(k, end=e, length=n), [last, length], "ls")
        yield Family(f"{kind} to 0", lambda make, n, k=kind: make(k, length=n), [length / max(1 - last, 0.2)], "s")
    yield Family(
        "polynomial", lambda make, e, n, p: make("polynomial", end=e, length=n, power=p), [last, length, 2], "lsp"
    )
    yield Family("polynomial to 0", lambda make, n, p: make("polynomial", length=n, power=p), [length + 1, 1], "sp")
    rate = min(max(last, 1e-9), 0.999)
    yield Family("exponential", lambda make, r: make("exponential", rate=r, length=round(whole)), [rate], "p")
    yield Family("inverse_sqrt", lambda make, n: make("inverse_sqrt", length=n), [whole / (rate**-2 - 1)], "s")
    changes = np.diff(levels)
    drops = np.flatnonzero(changes < -1e-4 * np.abs(levels[:-1]))
    if 0 < len(drops) < len(steps) / 2:
        # The k-th drop lies after one logged step, and at or before the next.
        pace = (steps[drops + 1] / np.arange(1, len(drops) + 1)).min()
        guess = [pace, max(levels[drops[0] + 1] / levels[drops[0]], 1e-9)]
        yield Family("step_decay", lambda make, n, r: make("step_decay", length=n, rate=r), guess, "sp")
    jumps = np.flatnonzero(changes > 0.5 * (np.abs(levels[1:]) - levels.min()) + 1e-3) + 1
    if len(jumps):
        restarts = (steps[jumps] + steps[jumps - 1] + 1) / 2
        lengths = np.diff(restarts, prepend=0)
        stretch = max(round(lengths[-1] / lengths[-2], 1), 1.1) if len(jumps) > 1 else 2
        first = restarts[-1] / np.sum(stretch ** np.arange(min(len(jumps), 30.0)))
        even = [levels.min(), restarts[-1] / len(jumps)]
        for kind in _RAMPS[:2]:

            def cycles(make: Make, e: float, n: float, decay: float = 1, stretch: float = 1, kind: str = kind) -> Stage:
                stretch = stretch if stretch > 1.001 else 1
                return make("repeat", stage=make(kind, end=e, length=n), decay=decay, stretch=min(stretch, 1000))

            decay = max(levels[jumps[0]], 0.01)
            yield Family(f"{kind} restarts", cycles, even, "ls")
            yield Family(f"{kind} restarts that decay", cycles, [*even, decay], "lsp")
            yield Family(f"{kind} restarts that stretch", cycles, [even[0], first, decay, stretch], "lspp")


def _joined(body: Family, warm_up: str | None, hold: bool, rise: list[float], flat: float) -> Family:
    def stack(make: Make, *numbers: float) -> Stage:
        stages, rest = [], list(numbers)
        if warm_up:
            stages.append(make(warm_up, start=rest.pop(0), end=1, length=rest.pop(0)))
        if hold:
            stages.append(make("constant", length=rest.pop(0)))
        return make("sequence", stages=(*stages, body.stack(make, *rest))) if stages else body.stack(make, *rest)

    parts = [body]
    if hold:
        parts.insert(0, Family("a hold", stack, [flat], "s"))
    if warm_up:
        parts.insert(0, Family(f"{warm_up} warm-up", stack, rise, "ls"))
    guess = [number for part in parts for number in part.guess]
    return Family(", then ".join(part.name for part in parts), stack, guess, "".join(part.kinds for part in parts))
