"""The search for a few shapes that give a curve exactly. From left to right, it takes the longest each time."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from schedlab.core.errors import InputError
from schedlab.schedules import Stage
from schedlab.schedules.fitting.parts import OPEN_ENDED, Part, joined, with_length
from schedlab.schedules.fitting.samples import ANY_RUN, Factors, neat
from schedlab.schedules.fitting.shapes import SHAPES
from schedlab.schedules.fitting.solvers import Points
from schedlab.schedules.shapes import Constant, Exponential, Linear, OneMinusSqrt, Ramp
from schedlab.schedules.torch.chainable import ExponentialLR

_MOST_STAGES = 4
_ROUND_DIGITS = 5
Found = TypeVar("Found")


def exact_stack(curve: Factors) -> Stage | None:
    parts: list[Part] = []
    uncovered = 0
    while uncovered <= curve.last:
        if len(parts) == _MOST_STAGES:
            return None
        starts = _possible_starts(parts, uncovered)
        part, reach = max((_longest(curve, start) for start in starts), key=lambda found: found[1])
        if reach < curve.last and (finished := _finished(curve, parts, part, reach, starts[0])):
            return joined(finished)
        if reach <= uncovered and uncovered not in (0, curve.last):
            return None
        parts.append(part)
        uncovered = max(reach, uncovered) + 1
    stack = joined([*parts[:-1], _with_round_end(parts[-1], curve.last)])
    return ExponentialLR(gamma=stack.rate) if isinstance(stack, Exponential) and stack.start == 1 else stack


def _possible_starts(parts: list[Part], uncovered: int) -> list[int]:
    """A stage mostly starts on the very step at which the one before it ends."""
    if not parts or uncovered - 1 <= parts[-1].start:
        return [uncovered]
    start, stage = parts[-1]
    if isinstance(stage, Linear) and start + stage.span(ANY_RUN) >= uncovered:
        return [uncovered]
    return [uncovered - 1, uncovered]


def _answers(solver: Callable[..., Iterator[Found]] | None, *arguments: object) -> list[Found]:
    """A solver gives nothing for values that do not suit its shape."""
    try:
        with np.errstate(all="ignore"):
            return list(solver(*arguments)) if solver else []
    except (ArithmeticError, ValueError, InputError):
        return []


def _longest(curve: Factors, start: int) -> tuple[Part, int]:
    """The stage that follows the curve furthest, and its last step. The points get ever closer together."""
    first = curve.one(start)
    best: Stage = Constant(value=neat(first))
    reach = curve.reach(best, start)
    if curve.last - start == 1 and reach == start:
        return Part(start, Linear(start=neat(first), end=neat(curve.one(curve.last)), length=1)), curve.last
    half = (curve.last - start) // 2
    while half >= 1 and reach < min(start + 4 * half, curve.last):
        points = Points(curve, start, half, first, curve.one(start + half), curve.one(start + 2 * half))
        for shape in SHAPES:
            for stage in _answers(shape.solve, points) if reach < curve.last else ():
                own = curve.reach(stage, start)
                if own > reach and own - start >= shape.evidence:
                    best = stage
                    reach = own
        half //= 2
    if isinstance(best, OPEN_ENDED):
        return _ended(curve, best, start, reach)
    return Part(start, best), reach


def _ended(curve: Factors, ramp: Linear | OneMinusSqrt, start: int, end: int) -> tuple[Part, int]:
    """The ramp, ended where the curve leaves it."""
    ramp = ramp.replace(start=neat(ramp.start), end=neat(curve.one(end)), length=end - start)
    # Past its end it holds its value, and so does the top of a long cosine, to within rounding.
    reach = curve.reach(ramp, start)
    is_held = reach == curve.last or 1000 * (reach - end) > curve.last - start
    return Part(start, ramp), reach if is_held else min(reach, end)


def _finished(curve: Factors, parts: list[Part], part: Part, reach: int, earliest: int) -> list[Part] | None:
    """Parts whose last one is a shape that takes the rest of the run."""
    if parts and isinstance(parts[-1].stage, Ramp):  # A hold after a ramp is the first level of any stairs.
        earliest = min(earliest, parts[-1].start + parts[-1].stage.span(ANY_RUN))
    for last in dict.fromkeys([Part(earliest, Constant()), Part(part.start, Constant()), part]):
        for shape in SHAPES:
            for finished in _answers(shape.finish, curve, [*parts, last], reach):
                if curve.reach(finished[-1].stage, finished[-1].start) == curve.last:
                    return finished
    return None


def _with_round_end(part: Part, last: int) -> Part:
    """A loop of n steps ends on step n − 1, so its last ramp may be one step short of the end that was meant."""
    start, ramp = part
    if not isinstance(ramp, OPEN_ENDED) or start + ramp.span(ANY_RUN) != last or last - start < 4:
        return part
    longer = with_length(ramp, last - start + 1)
    return Part(start, longer) if _digits(longer.end) < min(_digits(ramp.end), _ROUND_DIGITS) else part


def _digits(number: float) -> int:
    """How many significant ones it has."""
    return len(f"{abs(number):.12e}".partition("e")[0].replace(".", "").strip("0"))
