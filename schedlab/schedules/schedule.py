"""A schedule: a base value, a clock, a length and a stack of stages."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from schedlab import limits
from schedlab.errors import InputError
from schedlab.frozen import Frozen, Name, Number, PositiveCount, wrong
from schedlab.schedules.clocks import Clock, Unit
from schedlab.schedules.shapes import Constant
from schedlab.schedules.stage import AnyStage, Context, Floats, Stage

BLOCK = 1 << 15


class Schedule(Frozen):
    """One value over a run. The value at step n is the one in force after n calls of `step()`."""

    base: Number = Field(description="The value that the stack's factor multiplies: the optimizer's lr.")
    clock: Clock = Field("updates", description="The unit that the lengths are written in.")
    length: PositiveCount = Field(description="The curve has the steps 0 to length.")
    behavior: Name | None = Field(None, description="The ML-Agents behavior that it belongs to.")
    stack: AnyStage = Constant()

    def context(self, group: int = 0) -> Context:
        return Context(self.length, self.base)

    @property
    def live(self) -> Stage:
        """The stack as it runs, without its muted stages."""
        return self.stack.unmuted(self.context()) or Constant()

    def values(self, steps: ArrayLike | None = None, group: int = 0) -> Floats:
        """The values at `steps`, or at every step. NaN from the step at which torch raises."""
        at = np.arange(self.length + 1.0) if steps is None else np.atleast_1d(np.asarray(steps, dtype=float))
        return self.base * self.live.factor(at, self.context(group))

    def blocks(self, low: int = 0, high: int | None = None, group: int = 0) -> Iterator[tuple[int, Floats]]:
        """Every value of `low..high` in bounded memory: each block's first step, and its values."""
        end = (self.length if high is None else high) + 1
        for first in range(low, end, BLOCK):
            yield first, self.values(np.arange(first, min(first + BLOCK, end)), group)

    def bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Limits that a closed-form schedule stays within on each range `low[i]..high[i]`."""
        least, most = self.live.bounds(low, high, self.context())
        return (self.base * least, self.base * most) if self.base >= 0 else (self.base * most, self.base * least)

    def marks(self, low: int = 0, high: int | None = None) -> Floats:
        """The steps in `low..high` at which the curve bends or jumps, in order."""
        high = self.length if high is None else high
        found = np.unique(self.live.marks(low, high, self.context()))
        return found[(found >= low) & (found <= high)]
