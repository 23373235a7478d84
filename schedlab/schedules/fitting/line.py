"""Straight pieces between knots: the one kind of curve that every target can follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.schedules import Schedule
from schedlab.schedules.shapes import Constant, Piecewise

Knot = tuple[int, float]


def tidy(value: float, digits: int = 13) -> float:
    """A value without the dust of float arithmetic.

    >>> tidy(0.1 * 3)
    0.3
    """
    return float(f"{value:.{digits}g}") + 0.0


@dataclass(frozen=True)
class Line:
    """Two knots at one step make a jump. The last value holds for ever.

    >>> Line(((0, 0.0), (4, 1.0), (4, 0.5)))(np.array([1, 3, 4, 9]))
    array([0.25, 0.75, 0.5 , 0.5 ])
    """

    knots: tuple[Knot, ...]

    @classmethod
    def flat(cls, value: float) -> "Line":
        return cls(((0, value),))

    @classmethod
    def stairs(cls, levels: Sequence[Knot]) -> "Line":
        """Each level holds from its own step to the next one's."""
        ends = [(step, value) for (_, value), (step, _) in pairwise(levels)]
        return cls((levels[0], *(knot for pair in zip(ends, levels[1:], strict=True) for knot in pair)))

    @cached_property
    def steps(self) -> Floats:
        return np.array([step for step, _ in self.knots], dtype=float)

    @cached_property
    def values(self) -> Floats:
        return np.array([value for _, value in self.knots], dtype=float)

    @property
    def is_flat(self) -> bool:
        return bool((self.values == self.values[0]).all())

    def __call__(self, steps: Floats) -> Floats:
        passed = np.searchsorted(self.steps, steps, side="right")
        left = np.maximum(passed - 1, 0)
        right = np.minimum(passed, len(self.knots) - 1)
        share = (steps - self.steps[left]) / np.maximum(self.steps[right] - self.steps[left], 1)
        return self.values[left] + share * (self.values[right] - self.values[left])

    def lag(self, each: int) -> float:
        """The most that the line moves away from a value that is set only every `each` steps.

        >>> Line(((0, 0.0), (100, 1.0))).lag(10)
        0.09
        """
        starts = (self.steps // each * each)[:, None] + [-each, 0, each]
        steps = np.maximum(np.concatenate([starts.ravel() + each - 1, self.steps, self.steps - 1]), 0)
        return tidy(float(np.abs(self(steps) - self(steps // each * each)).max()))

    def points(self) -> list[list[float]]:
        return [[step, value] for step, value in self.knots]

    def schedule(self, length: int, behavior: str | None = None) -> Schedule:
        """The same curve as a schedule in environment steps, with its peak as the base."""
        base = float(max(self.values, key=abs))
        if len(self.knots) == 1 or base == 0:
            stack: Constant | Piecewise = Constant()
        else:
            stack = Piecewise(points=tuple((step, tidy(value / base, 15)) for step, value in self.knots))
        return Schedule(base=base, clock="env_steps", length=length, behavior=behavior, stack=stack)
