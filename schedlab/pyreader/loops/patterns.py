"""The flattened indices at which a test holds, as a pattern that repeats, with formulas for counting them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.pyreader.formulas import over
from schedlab.pyreader.loops.integers import bounds, cycle
from schedlab.pyreader.terms import apply, choose, total
from schedlab.pyreader.values import ZERO, Known, Value

LONGEST_PERIOD = 2_000_000
_BLOCK = 1 << 14
_MOST_BLOCKS = 400
_MOST_RUNS = 8


class Unsolved(Exception):
    """These iterations have no closed form that the solver knows."""


@dataclass(frozen=True, eq=False)
class Pattern:
    period: int
    places: Floats
    """Those of the first period."""

    @classmethod
    def of(cls, test: Value, period: int) -> "Pattern":
        return cls(period, np.flatnonzero(over(test, np.arange(float(period)))).astype(float))

    @cached_property
    def runs(self) -> list[tuple[int, int, int]]:
        """Evenly spaced places: the first, the stride and how many."""
        found = []
        rest = self.places
        while len(rest):
            gaps = np.diff(rest)
            size = len(rest) if (gaps == gaps[:1]).all() else int((gaps != gaps[0]).argmax()) + 1
            found.append((int(rest[0]), int(gaps[0]) if size > 1 else self.period, size))
            rest = rest[size:]
            if len(found) > _MOST_RUNS:
                raise Unsolved
        return found

    @property
    def _is_even(self) -> bool:
        return len(self.runs) == 1 and self.runs[0][1] * self.runs[0][2] == self.period

    def before(self, index: Value) -> Value:
        """How many come before `flattened index`."""

        def reached(at: Value, first: int, stride: int) -> Value:
            return apply("//", apply("+", at, Known(stride - 1 - first)), Known(stride))

        if self._is_even:
            return reached(index, *self.runs[0][:2])
        periods, inside = (apply(name, index, Known(self.period)) for name in ("//", "%"))
        parts = (apply("min", apply("max", reached(inside, a, s), ZERO), Known(n)) for a, s, n in self.runs)
        return total([apply("*", periods, Known(len(self.places))), *parts])

    def nth(self, number: Value) -> Value:
        if self._is_even:
            return apply("+", apply("*", number, Known(self.runs[0][1])), Known(self.runs[0][0]))
        periods, inside = (apply(name, number, Known(len(self.places))) for name in ("//", "%"))
        place: Value | None = None
        end = len(self.places)
        for first, stride, size in reversed(self.runs):
            own = apply("+", apply("*", apply("-", inside, Known(end - size)), Known(stride)), Known(first))
            place = own if place is None else choose(apply("<", inside, Known(end)), own, place)
            end = end - size
        return apply("+", apply("*", periods, Known(self.period)), place or ZERO)

    def count(self, end: int) -> int:
        """How many come before a known index."""
        return end // self.period * len(self.places) + int(np.searchsorted(self.places, end % self.period))


def first_true(test: Value, end: int) -> int:
    """The first flattened index at which a test holds, or else one before which it is sure not to: at most `end`."""
    repeats = cycle(test)
    if repeats is not None and repeats[1] == 0 and repeats[0] < end:
        found = first_true(test, repeats[0])
        return end if found == repeats[0] else found
    waiting = [(0, end)]
    blocks = 0
    while waiting:
        low, high = waiting.pop()
        if low >= high or bounds(test, low, high - 1) == (0, 0):
            continue
        if high - low > _BLOCK:
            middle = low + max(_BLOCK, (high - low) // 2 if low else math.isqrt(high))
            waiting += [(middle, high), (low, middle)]
            continue
        blocks += 1
        hits = np.flatnonzero(over(test, np.arange(float(low), high)))
        if len(hits) or blocks > _MOST_BLOCKS:
            return low + int(hits[0]) if len(hits) else high
    return end
