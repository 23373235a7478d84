"""Ramps that depend on their steps, and not only on the share of their time that has passed."""

from typing import Literal

import numpy as np
from pydantic import Field

from schedlab.core.arrays import Floats
from schedlab.core.numerals import show
from schedlab.schedules.shapes import Cosine, Linear, Ramp, Shape, Start, spread
from schedlab.schedules.stage import Context, Duration, Length
from schedlab.schedules.units import Factor


class Logarithmic(Shape):
    """DeepSpeed's warm-up: most of the way in the first steps, then ever slower."""

    kind = "logarithmic"
    formula = "start + (end − start) · log(1 + min(t, length) / scale) / log(1 + length / scale)"

    start: Start = 0.0
    end: Factor = Field(1.0, description="The factor at the end, held afterwards.")
    length: Duration = Field("10%", description="Steps from start to end, a percentage of the run, or rest.")
    scale: Length = Field(1, description="Steps that count as one inside the logarithm. DeepSpeed has 1.")

    def unit(self, context: Context) -> int:
        return max(context.steps(self.scale), 1)

    def factors(self, steps: Floats, context: Context) -> Floats:
        length = self.span(context)
        if length == 0:
            return np.full(steps.shape, self.end)
        unit = self.unit(context)
        risen = self.start + (self.end - self.start) * np.log1p(steps / unit) / np.log1p(length / unit)
        return np.where(steps >= length, self.end, risen)

    def span(self, context: Context) -> int:
        return context.steps(self.length)

    def expression(self, context: Context) -> str:
        length = self.span(context)
        if length == 0:
            return repr(self.end)
        per_unit = f" / {unit}" if (unit := self.unit(context)) > 1 else ""
        done = f"math.log1p(min(step, {length}){per_unit}) / math.log1p({length}{per_unit})"
        return f"{self.start!r} + ({self.end!r} - {self.start!r}) * {done}"

    def describe(self, context: Context) -> str:
        return (
            f"goes from ×{show(self.start)} to ×{show(self.end)} along a logarithm "
            f"in {self.span(context):,} steps, and stays there"
        )


class Stairs(Shape):
    """A line or half a cosine that moves only once in `every` steps, as a scheduler of epochs does."""

    kind = "stairs"
    formula = "the linear or cosine shape at every · floor(t / every)"

    start: Start = 1.0
    end: Factor = Field(0.0, description="The factor at the end, held afterwards.")
    length: Duration = Field("100%", description="Steps from start to end, a percentage of the run, or rest.")
    every: Length = Field("10%", description="Steps for which each factor is held.")
    along: Literal["linear", "cosine"] = Field("linear", description="The shape that the stairs follow.")

    @property
    def ramp(self) -> Ramp:
        shape = Linear if self.along == "linear" else Cosine
        return shape(start=self.start, end=self.end, length=self.length)

    def pace(self, context: Context) -> int:
        return max(context.steps(self.every), 1)

    def factors(self, steps: Floats, context: Context) -> Floats:
        return self.ramp.factors(steps - steps % self.pace(context), context)

    def span(self, context: Context) -> int:
        return context.steps(self.length)

    def marks(self, low: float, high: float, context: Context) -> Floats:
        pace = self.pace(context)
        return spread(max(1, low // pace), min(high // pace, -(-self.span(context) // pace))) * pace

    def expression(self, context: Context) -> str:
        return self.ramp.expression(context).replace("step", f"step - step % {self.pace(context)}")

    def describe(self, context: Context) -> str:
        pace = self.pace(context)
        return self.ramp.describe(context) + (f". It moves once in {pace:,} steps" if pace > 1 else "")
