"""Operators: they take any stages, torch groups included, and do what their names say."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from math import ceil, log
from operator import mul
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.frozen import wrong
from schedlab.core.numerals import show
from schedlab.schedules.shapes import Constant, Cosine, check_order, spread
from schedlab.schedules.stage import AnyStage, Context, Length, Stage
from schedlab.schedules.thinning import extremes
from schedlab.schedules.units import (
    Factor,
)

Members = Annotated[tuple[AnyStage, ...], Field(min_length=1, description="The members, in order.")]
Member = Annotated[AnyStage, Field(description="The stage that it acts on.")]


class Operator(Stage):
    family = "operator"


class Multiply(Operator):
    """At the same time: the product of its members' factors. Their order does not matter."""

    kind = "multiply"
    formula = "f₁(t) · f₂(t) · …"
    holds = "stages"

    stages: Members

    @classmethod
    def starter(cls, context: Context) -> dict[str, Any]:
        return {"stages": [Constant()]}

    def factors(self, steps: Floats, context: Context) -> Floats:
        product = self.stages[0].factors(steps, context)
        for stage in self.stages[1:]:
            product = product * stage.factors(steps, context)
        return product

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        limits_so_far = self.stages[0].bounds(low, high, context)
        for stage in self.stages[1:]:
            limits_so_far = _product(limits_so_far, stage.bounds(low, high, context))
        return limits_so_far

    def span(self, context: Context) -> int | None:
        return longest_span(self.stages, context)

    def marks(self, low: float, high: float, context: Context) -> Floats:
        return np.concatenate([stage.marks(low, high, context) for stage in self.stages])

    def describe(self, context: Context) -> str:
        return "multiplies the factors of its members at every step"


def longest_span(stages: tuple[Stage, ...], context: Context) -> int | None:
    return max((span for stage in stages if (span := stage.span(context)) is not None), default=None)


def _product(one: tuple[Floats, Floats], other: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    corners = [a * b for a in one for b in other]
    return np.minimum.reduce(corners), np.maximum.reduce(corners)


class Sequential(Stage):
    """Members that run one after another, each counting from its own step 0."""

    milestones: tuple[Any, ...] | None

    def starts(self, context: Context) -> list[int]:
        """The step at which each member takes over."""
        raise NotImplementedError

    def phases(self, context: Context) -> Iterator[tuple[Stage, int, float]]:
        """Each member with its first step and the first step that is no longer its own."""
        starts = self.starts(context)
        return zip(self.resolved(context).children, starts, [*starts[1:], np.inf], strict=False)

    def member_contexts(self, context: Context) -> list[Context]:
        return [context.within(end - start) for start, end in pairwise([*self.starts(context), context.room])]

    def members_at(self, step: float, context: Context) -> list[tuple[int, float]]:
        return [(i, step - start) for i, (_, start, end) in enumerate(self.phases(context)) if start <= step < end]

    def without(self, index: int, context: Context) -> Self | None:
        """The member's time goes with it: later members move up."""
        if self.milestones is None or len(self.children) == 1:
            return super().without(index, context)
        starts = self.starts(context)
        gap = starts[index + 1] - starts[index] if index + 1 < len(starts) else 0
        moved = starts[:index] + [max(start - gap, 0) for start in starts[index + 1 :]]
        rest = self.children[:index] + self.children[index + 1 :]
        return self.replace(**{self.holds: rest, "milestones": moved[1:]})

    def span(self, context: Context) -> int | None:
        last = self.children[-1].span(self.member_contexts(context)[-1])
        return None if last is None else self.starts(context)[-1] + last

    def marks(self, low: float, high: float, context: Context) -> Floats:
        found = [np.array(self.starts(context)[1:], dtype=float)]
        for stage, start, end in self.phases(context):
            if start <= high and end > low:
                inside = stage.marks(max(low - start, 0), min(high, end) - start, context) + start
                found.append(inside[inside < end])
        return np.concatenate(found)

    def check_milestones(self) -> None:
        if self.milestones is not None and len(self.milestones) != len(self.children) - 1:
            raise wrong(
                f"{len(self.children)} members need {len(self.children) - 1} milestones, one for each hand-over, "
                f"and there are {len(self.milestones)}. Add or remove one.",
                "milestones",
            )


class Sequence(Sequential, Operator):
    """One after another: each member counts from its own step 0, and the last one runs on."""

    kind = "sequence"
    formula = "fᵢ(t − startᵢ), for the member i whose turn it is"
    holds = "stages"

    stages: Members
    milestones: tuple[Length, ...] | None = Field(
        None, description="The step of each hand-over. Left empty, each member lasts its own length."
    )

    @classmethod
    def starter(cls, context: Context) -> dict[str, Any]:
        return {"stages": [Constant(length="50%")]}

    @model_validator(mode="after")
    def _timed(self) -> Self:
        self.check_milestones()
        check_order(list(self.milestones or ()), "milestones")
        if self.milestones is None:
            for index, stage in enumerate(self.stages[:-1]):
                if stage.span(Context(length=1, base=1)) is None:
                    raise wrong(
                        f"{stage.kind} has no end, so the next member would never start. "
                        "Give the sequence milestones, or give a constant a length, such as 500 or rest.",
                        "stages",
                        index,
                    )
        return self

    def starts(self, context: Context) -> list[int]:
        if self.milestones is not None:
            return list(accumulate([0, *map(context.steps, self.milestones)], max))
        return [0, *accumulate(self._durations(context)[:-1])]

    def _durations(self, context: Context) -> list[int]:
        """The members that take the rest share it evenly."""
        own = [None if stage.fills_room else stage.span(context) or 0 for stage in self.stages]
        rest = context.room - sum(filter(None, own))
        each = context.within(rest // max(own.count(None), 1))
        return [
            stage.span(each) or 0 if steps is None else steps for stage, steps in zip(self.stages, own, strict=True)
        ]

    def factors(self, steps: Floats, context: Context) -> Floats:
        values = np.empty(steps.shape)
        for stage, start, end in self.phases(context):
            if (mine := (steps >= start) & (steps < end)).any():
                values[mine] = stage.factors(steps[mine] - start, context)
        return values

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        least, most = np.full(low.shape, np.inf), np.full(low.shape, -np.inf)
        for stage, start, end in self.phases(context):
            if start < end and (mine := (high >= start) & (low < end)).any():
                a, b = stage.bounds(np.maximum(low[mine] - start, 0), np.minimum(high[mine], end) - start, context)
                least[mine], most[mine] = np.minimum(least[mine], a), np.maximum(most[mine], b)
        return least, most

    def describe(self, context: Context) -> str:
        return "runs its members one after another, each from its own step 0"


class Repeat(Operator):
    """Runs a stage again and again, each cycle lower by `decay` and longer by `stretch`."""

    kind = "repeat"
    formula = "decayᵏ · f(u · length / lengthₖ), u steps into cycle k, where lengthₖ = round(length · stretchᵏ)"
    holds = "stage"

    stage: Member
    length: Length | None = Field(None, description="Steps in the first cycle. Left empty, the stage's own length.")
    decay: Annotated[Factor, Field(gt=0)] = Field(1.0, description="Each cycle is this times as high as the last.")
    stretch: Annotated[Factor, Field(ge=1, le=1000)] = Field(
        1.0, description="Each cycle is this times as long as the last."
    )

    @classmethod
    def starter(cls, context: Context) -> dict[str, Any]:
        return {"stage": Cosine(length="25%")}

    @model_validator(mode="after")
    def _timed(self) -> Self:
        if self.length is None and self.stage.span(Context(length=1, base=1)) is None:
            raise wrong(f"{self.stage.kind} has no end to repeat from. Give the repeat a length.", "length")
        if 1 < self.stretch < 1.001:
            raise wrong("This stretch is too close to 1. Write 1, or at least 1.001.", "stretch")
        return self

    def period(self, context: Context) -> int:
        return max(1, (self.stage.span(context) or 0) if self.length is None else context.steps(self.length))

    def member_contexts(self, context: Context) -> list[Context]:
        return [context if self.length is None else context.within(self.period(context))]

    def cycle_of(self, steps: Floats, context: Context) -> Floats:
        if self.stretch == 1:
            return steps // self.period(context)
        return np.searchsorted(_cycle_starts(self.period(context), self.stretch), steps, side="right").astype(float) - 1

    def start_of(self, cycles: Floats, context: Context) -> Floats:
        if self.stretch == 1:
            return cycles * self.period(context)
        return _cycle_starts(self.period(context), self.stretch)[cycles.astype(int)]

    def locate(self, steps: Floats, context: Context) -> tuple[Floats, Floats]:
        """Each step's cycle, and the stage's own step there, which is fractional in a stretched cycle."""
        cycles = self.cycle_of(steps, context)
        start = self.start_of(cycles, context)
        if self.stretch == 1:
            return cycles, steps - start
        return cycles, (steps - start) * self.period(context) / (self.start_of(cycles + 1, context) - start)

    def factors(self, steps: Floats, context: Context) -> Floats:
        cycles, inside = self.locate(steps, context)
        return self.decay**cycles * self.stage.factors(inside, context)

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        (first, begin), (last, end) = self.locate(low, context), self.locate(high, context)
        one = first == last
        inside = self.stage.bounds(np.where(one, begin, 0), np.where(one, end, self.period(context)), context)
        return _product(inside, (self.decay**first, self.decay**last))

    def members_at(self, step: float, context: Context) -> list[tuple[int, float]]:
        return [(0, float(self.locate(np.array([step], dtype=float), context)[1][0]))]

    def marks(self, low: float, high: float, context: Context) -> Floats:
        period = self.period(context)
        first, last = self.cycle_of(np.array([low, high], dtype=float), context)
        begin, end = self.locate(np.array([low, high], dtype=float), context)[1] if first == last else (0, period)
        inner = self.stage.marks(begin, end, context)
        inner = np.unique(np.append(inner[(inner < period) & (inner <= end)], 0))
        cycles = spread(first, last, most=2000)
        if len(inner) * len(cycles) > 8000:
            inner = np.union1d(inner, np.maximum(inner - 1, 0))
            inner = extremes(inner, self.stage.factors(inner, context), max(1, 2000 // len(cycles)))[0]
        starts = self.start_of(cycles, context)
        scale = (self.start_of(cycles + 1, context) - starts) / period
        return np.ceil(starts[:, None] + scale[:, None] * inner).ravel()

    def describe(self, context: Context) -> str:
        growth = {"high": self.decay, "long": self.stretch}
        changes = [f"{show(times)} times as {word}" for word, times in growth.items() if times != 1]
        each = f", each cycle {' and '.join(changes)} as the last" if changes else ""
        return f"starts its member again after {self.period(context):,} steps{each}"


@lru_cache(maxsize=32)
def _cycle_starts(period: int, stretch: float) -> Floats:
    count = ceil(log(limits.STEPS) / log(stretch)) + 3
    sizes = accumulate([stretch] * count, mul, initial=float(period))
    return np.array([0, *accumulate(map(round, sizes))], dtype=float)


class Clamp(Operator):
    """Keeps a stage's factor between a floor and a ceiling."""

    kind = "clamp"
    formula = "f(t), raised to min and lowered to max"
    holds = "stage"

    stage: Member
    min: Factor | None = Field(None, description="The lowest factor.")
    max: Factor | None = Field(None, description="The highest factor.")

    @classmethod
    def starter(cls, context: Context) -> dict[str, Any]:
        return {"stage": Cosine(), "min": 0.1}

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise wrong(f"min ({self.min:g}) is above max ({self.max:g}). Swap them.", "min")
        return self

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, -np.inf if self.min is None else self.min, np.inf if self.max is None else self.max)

    def factors(self, steps: Floats, context: Context) -> Floats:
        return self.clip(self.stage.factors(steps, context))

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        least, most = self.stage.bounds(low, high, context)
        return self.clip(least), self.clip(most)

    def span(self, context: Context) -> int | None:
        return self.stage.span(context)

    def marks(self, low: float, high: float, context: Context) -> Floats:
        return self.stage.marks(low, high, context)

    def describe(self, context: Context) -> str:
        sides = [
            f"{word} ×{show(side)}"
            for word, side in (("at least", self.min), ("at most", self.max))
            if side is not None
        ]
        return f"keeps its member's factor {' and '.join(sides)}" if sides else "has no limits, and changes nothing"
