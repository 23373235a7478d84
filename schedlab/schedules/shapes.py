"""Closed-form shapes: pure functions of the step that give a factor on `base`."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from schedlab.core.arrays import Floats
from schedlab.core.frozen import wrong
from schedlab.core.numerals import show
from schedlab.schedules.stage import Context, Duration, Length, Stage
from schedlab.schedules.units import (
    Factor,
    Plain,
)

Start = Annotated[Factor, Field(description="The factor at the first step.")]
PositiveFactor = Annotated[Factor, Field(gt=0)]


class Shape(Stage):
    """A shape only rises or only falls, unless it overrides `bounds`."""

    family = "shape"

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        first, last = self.factors(low, context), self.factors(high, context)
        return np.minimum(first, last), np.maximum(first, last)

    def expression(self, context: Context) -> str:
        """The factor as a formula in `step`, for exported code and for showing the arithmetic."""
        raise NotImplementedError


class Constant(Shape):
    """Holds one factor."""

    kind = "constant"
    formula = "value"

    value: Factor = Field(1.0, description="The factor.")
    length: Duration | None = Field(None, description="How long it lasts in a sequence.")

    def factors(self, steps: Floats, context: Context) -> Floats:
        return np.full(steps.shape, self.value)

    def span(self, context: Context) -> int | None:
        return None if self.length is None else context.steps(self.length)

    def expression(self, context: Context) -> str:
        return repr(self.value)

    def describe(self, context: Context) -> str:
        return f"holds ×{show(self.value)}"


class Ramp(Shape):
    """Goes from `start` to `end` in `length` steps, and holds `end` afterwards."""

    manner: ClassVar[str]

    start: Start = 1.0
    end: Factor = Field(0.0, description="The factor at the end, held afterwards.")
    length: Duration = Field("100%", description="Steps from start to end, a percentage of the run, or rest.")

    def left(self, done: Floats) -> Floats:
        """The share of the way still to go, when the share `done` of the time has passed."""
        raise NotImplementedError

    def left_expression(self, done: str) -> str:
        raise NotImplementedError

    def factors(self, steps: Floats, context: Context) -> Floats:
        length = self.span(context)
        if length == 0:
            return np.full(steps.shape, self.end)
        left = self.left(np.minimum(steps, length) / length)
        return np.where(left == 1, self.start, self.end + (self.start - self.end) * left)

    def span(self, context: Context) -> int:
        return context.steps(self.length)

    def expression(self, context: Context) -> str:
        length = self.span(context)
        if length == 0:
            return repr(self.end)
        left = self.left_expression(f"min(step, {length}) / {length}")
        if self.end == 0:
            return left if self.start == 1 else f"{self.start!r} * ({left})"
        return f"{self.end!r} + ({self.start!r} - {self.end!r}) * ({left})"

    def describe(self, context: Context) -> str:
        return (
            f"goes from ×{show(self.start)} to ×{show(self.end)} {self.manner} "
            f"in {self.span(context):,} steps, and stays there"
        )


class Linear(Ramp):
    """A straight line from start to end: a warm-up or a linear decay.

    >>> Linear(start=0, end=1, length=4).factors(np.arange(6.0), Context(length=5, base=1))
    array([0.  , 0.25, 0.5 , 0.75, 1.  , 1.  ])
    """

    kind = "linear"
    formula = "start + (end − start) · min(t, length) / length"
    manner = "in a straight line"

    def left(self, done: Floats) -> Floats:
        return 1 - done

    def left_expression(self, done: str) -> str:
        return f"1 - {done}"

    def factors(self, steps: Floats, context: Context) -> Floats:
        """A warm-up is counted from its start, which keeps its first, tiny values exact."""
        if self.start >= self.end or not (length := self.span(context)):
            return super().factors(steps, context)
        return np.where(steps < length, self.start + (self.end - self.start) * steps / length, self.end)

    def expression(self, context: Context) -> str:
        if self.start >= self.end or not (length := self.span(context)):
            return super().expression(context)
        done = f"min(step, {length}) / {length}"
        return (
            done if (self.start, self.end) == (0, 1) else f"{self.start!r} + ({self.end!r} - {self.start!r}) * {done}"
        )


class Cosine(Ramp):
    """Half a cosine wave from start to end. It never climbs back."""

    kind = "cosine"
    formula = "end + (start − end) · (1 + cos(π · min(t, length) / length)) / 2"
    manner = "along half a cosine"

    def left(self, done: Floats) -> Floats:
        return (1 + np.cos(np.pi * done)) / 2

    def left_expression(self, done: str) -> str:
        return f"(1 + math.cos(math.pi * ({done}))) / 2"


class Polynomial(Ramp):
    """RLlib's PolynomialSchedule: a power above 1 falls early, a power below 1 falls late."""

    kind = "polynomial"
    formula = "end + (start − end) · (1 − min(t, length) / length) ^ power"
    manner = "along a polynomial"

    power: Annotated[Plain, Field(gt=0)] = Field(2.0, description="The exponent; 1 is a straight line.")

    def left(self, done: Floats) -> Floats:
        return (1 - done) ** self.power

    def left_expression(self, done: str) -> str:
        return f"(1 - {done}) ** {self.power!r}"


class OneMinusSqrt(Ramp):
    """The 1−sqrt cool-down: steep at first, then gentle."""

    kind = "one_minus_sqrt"
    formula = "end + (start − end) · (1 − √(min(t, length) / length))"
    manner = "along 1−sqrt"

    def left(self, done: Floats) -> Floats:
        return 1 - np.sqrt(done)

    def left_expression(self, done: str) -> str:
        return f"1 - math.sqrt({done})"


class Decay(Shape):
    """Never ends: `length` sets its pace, and is at least one step."""

    start: Start = 1.0
    length: Length

    def pace(self, context: Context) -> int:
        return max(1, context.steps(self.length))

    def scaled(self, expression: str) -> str:
        return expression if self.start == 1 else f"{self.start!r} * {expression}"


class Exponential(Decay):
    """RLlib's ExponentialSchedule: times `rate` over every `length` steps, without end."""

    kind = "exponential"
    formula = "start · rate ^ (t / length)"

    length: Duration = Field("100%", description="Steps in which the factor is multiplied by rate.")
    rate: PositiveFactor = Field(0.1, description="What is left after length steps.")

    def factors(self, steps: Floats, context: Context) -> Floats:
        return self.start * self.rate ** (steps / self.pace(context))

    def span(self, context: Context) -> int:
        return self.pace(context)

    def expression(self, context: Context) -> str:
        return self.scaled(f"{self.rate!r} ** (step / {self.pace(context)})")

    def describe(self, context: Context) -> str:
        return (
            f"starts at ×{show(self.start)} and changes smoothly by "
            f"×{show(self.rate)} every {self.pace(context):,} steps"
        )


class StepDecay(Decay):
    """A staircase: times `rate` after every `length` steps."""

    kind = "step_decay"
    formula = "start · rate ^ floor(t / length)"

    length: Length = Field("30%", description="Steps between two drops.")
    rate: PositiveFactor = Field(0.5, description="What each drop multiplies by.")

    def factors(self, steps: Floats, context: Context) -> Floats:
        return self.start * self.rate ** (steps // self.pace(context))

    def marks(self, low: float, high: float, context: Context) -> Floats:
        pace = self.pace(context)
        return spread(max(1, low // pace), high // pace) * pace

    def expression(self, context: Context) -> str:
        return self.scaled(f"{self.rate!r} ** (step // {self.pace(context)})")

    def describe(self, context: Context) -> str:
        return (
            f"starts at ×{show(self.start)} and is multiplied by "
            f"{show(self.rate)} after every {self.pace(context):,} steps"
        )


class InverseSqrt(Decay):
    """Inverse square root. After a warm-up of the same length it is the Transformer's schedule."""

    kind = "inverse_sqrt"
    formula = "start / √(1 + t / length)"

    length: Length = Field("5%", description="The time scale: the factor halves after three times this.")

    def factors(self, steps: Floats, context: Context) -> Floats:
        return self.start / np.sqrt(1 + steps / self.pace(context))

    def expression(self, context: Context) -> str:
        return f"{self.start!r} / math.sqrt(1 + step / {self.pace(context)})"

    def describe(self, context: Context) -> str:
        return (
            f"falls from ×{show(self.start)} with the square root of time, to "
            f"half after {3 * self.pace(context):,} steps"
        )


def spread(first: float, last: float, most: int = 1000) -> Floats:
    """The whole numbers `first..last`, or `most` of them evenly spread."""
    return np.rint(np.linspace(first, last, int(min(max(last - first + 1, 0), most))))


class Piecewise(Shape):
    """Your own knots, joined by lines or held. Two knots at one step make a jump."""

    kind = "piecewise"
    formula = "the line between the two knots around t, or the last knot's value when held"

    points: tuple[tuple[Length, Factor], ...] = Field(min_length=1, description="Knots as [step, factor], in order.")
    interpolation: Literal["linear", "hold"] = Field("linear", description="What happens between two knots.")

    @classmethod
    def starter(cls, context: Context) -> dict[str, Any]:
        return {"points": [(0, 0.1), (context.steps("20%"), 1), (context.steps("60%"), 1), (context.length, 0.1)]}

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        check_order([step for step, _ in self.points], "points")
        return self

    def knots(self, context: Context) -> tuple[Floats, Floats]:
        steps = np.array([context.steps(step) for step, _ in self.points], dtype=float)
        return np.maximum.accumulate(steps), np.array([value for _, value in self.points])

    def factors(self, steps: Floats, context: Context) -> Floats:
        at, values = self.knots(context)
        passed = np.searchsorted(at, steps, side="right")
        left, right = np.maximum(passed - 1, 0), np.minimum(passed, len(at) - 1)
        if self.interpolation == "hold":
            return values[left]
        share = (steps - at[left]) / np.maximum(at[right] - at[left], 1)
        return values[left] + share * (values[right] - values[left])

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        least, most = super().bounds(low, high, context)
        at, values = self.knots(context)
        first, last = np.searchsorted(at, low, side="right"), np.searchsorted(at, high, side="right")
        for index in np.flatnonzero(last > first):
            inside = values[first[index] : last[index]]
            least[index], most[index] = min(least[index], inside.min()), max(most[index], inside.max())
        return least, most

    def span(self, context: Context) -> int:
        return int(self.knots(context)[0][-1])

    def marks(self, low: float, high: float, context: Context) -> Floats:
        return self.knots(context)[0]

    def describe(self, context: Context) -> str:
        verb = "holds the value of each of" if self.interpolation == "hold" else "draws straight lines through"
        return (
            f"{verb} {len(self.points)} knots, from ×{show(self.points[0][1])} "
            f"to ×{show(self.points[-1][1])} at step {self.span(context):,}"
        )


def check_order(steps: list[int | str], field: str) -> None:
    """Counts must not fall, nor percentages. How the two mix depends on the run's length."""
    latest: dict[type, float] = {}
    for index, step in enumerate(steps):
        value = float(str(step).removesuffix("%"))
        if value < latest.get(type(step), 0):
            raise wrong(f"Step {step} comes after a later one. Put the {field} in rising order.", field, index)
        latest[type(step)] = value
