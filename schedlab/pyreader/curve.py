"""One value of some events, over the whole run."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.pyreader.formulas import NoFormula, over
from schedlab.pyreader.loops.integers import tidy
from schedlab.pyreader.loops.stepping import Segment
from schedlab.pyreader.terms import apply, choose, substitute
from schedlab.pyreader.values import FLAT_INDEX, Known, Op, Value
from schedlab.schedules.fitting.measure import agree
from schedlab.schedules.fitting.samples import Samples

EVERY_STEP = 300_000
"""Up to this many steps, a comparison of two curves tries each."""
_MOST_CASES = 12


@dataclass(frozen=True, eq=False)
class Curve:
    starts: tuple[int, ...]
    parts: tuple[Value | Floats, ...]
    """Formulas in the step, and tables."""
    length: int

    @classmethod
    def of(cls, segments: list[Segment], column: int) -> "Curve":
        *starts, length = accumulate((segment.count for segment in segments), initial=0)
        parts: list[Value | Floats] = []
        for start, segment in zip(starts, segments, strict=True):
            if segment.formulas:
                shifted = substitute(segment.formulas[column], {FLAT_INDEX: apply("-", FLAT_INDEX, Known(start))})
                parts.append(tidy(shifted, length + 1))
            else:
                parts.append(np.array([_as_float(row[column]) for row in segment.rows], float))
        return cls(tuple(starts), tuple(parts), length)

    def values(self, steps: Floats) -> Floats:
        """For steps in rising order. Past the end, the last formula goes on or the last value stays."""
        result = np.full(len(steps), np.nan)
        edges = [*np.searchsorted(steps, self.starts), len(steps)]
        for start, part, low, high in zip(self.starts, self.parts, edges, edges[1:], strict=False):
            if low < high and isinstance(part, Value):
                try:
                    result[low:high] = over(part, steps[low:high])
                except NoFormula:
                    continue
            elif low < high and isinstance(part, np.ndarray):
                result[low:high] = part[np.minimum(steps[low:high] - start, len(part) - 1).astype(int)]
        return result

    @cached_property
    def telling_steps(self) -> Floats:
        """All steps of a short run. Of a long one a spread, and those around its joins and its formulas' numbers."""
        if self.length <= EVERY_STEP:
            return np.arange(float(self.length))
        numbers = np.array(
            [0, self.length, *self.starts[:2000], *(n for part in self.parts[:50] for n in _numbers(part))]
        )
        spread = np.random.default_rng(0).integers(0, self.length, 50_000)
        steps = np.concatenate([spread, np.arange(5000), (numbers[:, None] + np.arange(-3, 4)).ravel()])
        return np.unique(np.rint(steps[(steps >= 0) & (steps <= self.length - 1)]))

    @cached_property
    def told(self) -> Floats:
        return self.values(self.telling_steps)

    @property
    def samples(self) -> Samples:
        return Samples(self.telling_steps, self.told, self.values)

    def formula(self) -> Value | None:
        """One formula for all of it, if a few cases suffice."""
        cases: list[tuple[int, Value]] = []
        steps = self.telling_steps
        scale = float(np.abs(self.told).max())

        def fits(term: Value, low: int, high: int) -> bool:
            own = slice(*np.searchsorted(steps, [low, high]))
            return agree(over(term, steps[own]), self.told[own], scale)

        for start, end, part in zip(self.starts, [*self.starts[1:], self.length], self.parts, strict=True):
            if cases and fits(cases[-1][1], start, end):
                continue
            if isinstance(part, Value):
                while cases and fits(part, cases[-1][0], start):
                    start = cases.pop()[0]
                cases.append((start, part))
            else:
                changes = np.flatnonzero(np.append(True, part[1:] != part[:-1]))[: 4 * _MOST_CASES]
                cases += [(start + int(place), Known(float(part[place]))) for place in changes]
            if len(cases) > 3 * _MOST_CASES:
                return None
        result = cases[-1][1]
        for (_, term), (end, _) in reversed(list(pairwise(cases))):
            result = choose(apply("<", FLAT_INDEX, Known(end)), tidy(term, end), result)
        return result if len(cases) <= _MOST_CASES else None


def _as_float(value: object) -> float:
    return value if isinstance(value, int | float) and abs(value) < 1e308 else np.nan


def _numbers(part: Value | Floats) -> list[float]:
    if isinstance(part, Op):
        return [number for arg in part.args for number in _numbers(arg)]
    return (
        [part.value]
        if isinstance(part, Known) and isinstance(part.value, int | float) and 1 < part.value < 1e13
        else []
    )
