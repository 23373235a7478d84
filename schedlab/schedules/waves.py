"""Cosines of several cycles, or of a part of one, as transformers and timm have them."""

from typing import Annotated

import numpy as np
from pydantic import Field

from schedlab.core.arrays import Floats
from schedlab.core.numerals import show
from schedlab.schedules.shapes import Shape, Start, spread
from schedlab.schedules.stage import Context, Duration, Length
from schedlab.schedules.units import Factor, Plain

Cycles = Annotated[Plain, Field(gt=0, le=1e6)]


class Cycling(Shape):
    start: Start = 1.0
    end: Factor = Field(0.0, description="The factor at the bottom.")
    length: Duration = Field("100%", description="Steps for all the cycles, a percentage of the run, or rest.")

    def pace(self, context: Context) -> int:
        return max(1, context.steps(self.length))

    def span(self, context: Context) -> int:
        return self.pace(context)

    def slopes(self, steps: Floats, context: Context) -> Floats:
        """How many times the curve has run from one extreme to the other."""
        raise NotImplementedError

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        least, most = super().bounds(low, high, context)
        turns = np.floor(self.slopes(low, context)) != np.floor(self.slopes(high, context))
        return np.where(turns, min(self.start, self.end), least), np.where(turns, max(self.start, self.end), most)

    def lifted(self, angle: str) -> str:
        height = f"(1 + math.cos(math.pi * {angle})) / 2"
        return (
            height if (self.start, self.end) == (1, 0) else f"{self.end!r} + ({self.start!r} - {self.end!r}) * {height}"
        )


class CosineWave(Cycling):
    """A cosine that goes down and up again, and does not stop at `length`."""

    kind = "cosine_wave"
    formula = "end + (start − end) · (1 + cos(2π · cycles · (t + skip) / length)) / 2"

    cycles: Cycles = Field(0.5, description="Whole waves in length steps; 0.5 goes down once.")
    skip: Length = Field(0, description="Steps of the wave that have already gone by at its first step.")

    def slopes(self, steps: Floats, context: Context) -> Floats:
        return 2 * self.cycles * (steps + context.steps(self.skip)) / self.pace(context)

    def factors(self, steps: Floats, context: Context) -> Floats:
        return self.end + (self.start - self.end) * (1 + np.cos(np.pi * self.slopes(steps, context))) / 2

    def span(self, context: Context) -> int:
        return max(0, self.pace(context) - context.steps(self.skip))

    def marks(self, low: float, high: float, context: Context) -> Floats:
        first, last = self.slopes(np.array([low, high], dtype=float), context)
        turns = spread(np.ceil(first), np.floor(last)) * self.pace(context) / (2 * self.cycles)
        return np.rint(turns) - context.steps(self.skip)

    def expression(self, context: Context) -> str:
        step = f"(step + {skip})" if (skip := context.steps(self.skip)) else "step"
        return self.lifted(f"{2 * self.cycles!r} * {step} / {self.pace(context)}")

    def describe(self, context: Context) -> str:
        skipped = f", from step {skip:,} of that on" if (skip := context.steps(self.skip)) else ""
        return (
            f"follows {show(self.cycles)} cosine waves between ×{show(self.start)} and ×{show(self.end)} "
            f"in every {self.pace(context):,} steps{skipped}"
        )


class CosineRestarts(Cycling):
    """Several half cosines that share `length` evenly, each from the top. Afterwards it holds `end`."""

    kind = "cosine_restarts"
    formula = "end + (start − end) · (1 + cos(π · (cycles · t / length mod 1))) / 2, and end from length on"

    cycles: Cycles = Field(3.0, description="How many times it goes down.")

    def slopes(self, steps: Floats, context: Context) -> Floats:
        return np.where(steps < self.span(context), self.cycles * (steps / self.span(context)), self.cycles + 1)

    def factors(self, steps: Floats, context: Context) -> Floats:
        height = (1 + np.cos(np.pi * (self.slopes(steps, context) % 1))) / 2
        return np.where(steps < self.span(context), self.end + (self.start - self.end) * height, self.end)

    def marks(self, low: float, high: float, context: Context) -> Floats:
        length = self.span(context)
        first, last = self.slopes(np.array([low, high], dtype=float), context)
        tops = np.floor(spread(max(np.floor(first), 1), np.ceil(last)) * length / self.cycles)
        return np.append(np.minimum(np.concatenate([tops, tops + 1]), length), length)

    def expression(self, context: Context) -> str:
        length = self.span(context)
        return f"({self.lifted(f'({self.cycles!r} * (step / {length}) % 1)')}) if step < {length} else {self.end!r}"

    def describe(self, context: Context) -> str:
        return (
            f"goes from ×{show(self.start)} to ×{show(self.end)} along half a cosine, {show(self.cycles)} times "
            f"in {self.span(context):,} steps"
        )
