"""ReduceLROnPlateau, and the metric that it watches."""

from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.frozen import Count, Frozen, Number
from schedlab.core.location import in_design
from schedlab.core.numerals import show
from schedlab.schedules.stage import Context, Length
from schedlab.schedules.torch.affine import Update
from schedlab.schedules.torch.base import GroupRates, TorchStage, refuse_if
from schedlab.schedules.torch.state import Group, SchedulerState
from schedlab.schedules.units import (
    Factor,
    Plain,
    Rate,
    StepCount,
    rescaled_fields,
)


class Metric(Frozen):
    """What is passed to `step(metric)`: your own values, or a curve that levels off, with seeded noise."""

    values: Annotated[tuple[Number, ...], Field(min_length=1, max_length=limits.METRIC_VALUES)] | None = Field(
        None, description="One value for each step. After the last, the scheduler is no longer stepped."
    )
    start: Number = Field(2.0, description="The first value.")
    end: Number = Field(0.5, description="The value it levels off at.")
    half_life: Length = Field("5%", description="Steps in which it goes half of the remaining way.")
    noise: Number = Field(0.02, ge=0, description="The standard deviation of its noise.")
    seed: Count = Field(0, description="The seed of its noise.")

    def rescaled(self, ratio: float) -> Self:
        """Each step of the other clock gets the last of your values that is known by then."""
        metric = rescaled_fields(self, ratio)
        if self.values is None:
            return metric
        count = max(round(len(self.values) * ratio), 1)
        if count > limits.METRIC_VALUES:
            what = f"On that clock it would have {count:,} values, and the limit is {limits.METRIC_VALUES:,}."
            raise InputError(in_design("metric"), what, "Drop your values first, or keep the clock.")
        known = np.clip(np.floor(np.arange(1, count + 1) / ratio + 1e-9).astype(int) - 1, 0, len(self.values) - 1)
        return metric.replace(values=np.array(self.values)[known].tolist())

    def series(self, context: Context) -> Floats:
        """Item n is passed to the call that leads to step n + 1."""
        return _series(self, context.length, max(1, context.steps(self.half_life)))


@lru_cache(maxsize=4)
def _series(metric: Metric, length: int, half_life: int) -> Floats:
    if metric.values is not None:
        return np.array(metric.values)
    noise = metric.noise * np.random.default_rng(metric.seed).standard_normal(length)
    return metric.end + (metric.start - metric.end) * 0.5 ** (np.arange(length) / half_life) + noise


class ReduceLROnPlateau(TorchStage):
    """Multiplies the rate by `factor` when a metric has stopped improving."""

    kind = "ReduceLROnPlateau"
    formula = "max(lr · factor, min_lr), after more than patience steps without a new best"

    mode: Literal["min", "max"] = Field("min", description="Whether a lower or a higher metric is better.")
    factor: Factor = Field(0.1, description="What the rate is multiplied by; below 1.")
    patience: StepCount = Field(10, description="Steps without a new best that it puts up with.")
    threshold: Plain = Field(1e-4, description="How much better a new best must be.")
    threshold_mode: Literal["rel", "abs"] = Field("rel", description="Whether threshold is a share or an amount.")
    cooldown: StepCount = Field(0, description="Steps to wait after a drop.")
    min_lr: GroupRates = Field(0.0, description="The lowest rate.")
    eps: Rate = Field(1e-8, description="A smaller drop than this is skipped.")
    metric: Metric = Field(Metric.model_construct(), description="What it watches. This is not an argument of torch's.")

    @classmethod
    def starter(cls, context: Context) -> dict[str, Any]:
        return {"factor": 0.5, "patience": max(1, context.steps("10%"))}

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in super().arguments().items() if name != "metric"}

    def build(self, node: SchedulerState, group: Group) -> None:
        refuse_if(self.factor >= 1, node, f"ReduceLROnPlateau's factor is {self.factor:g}. It must be below 1.")
        group.pick(node, "min_lr")
        node.last_epoch = 0
        node.memory = (np.inf, 0, 0)

    def update(self, epochs: Floats, node: SchedulerState, group: Group) -> Update:
        # Negated, a metric to raise is one to lower.
        sign, relative = 1 if self.mode == "min" else -1, self.threshold_mode == "rel"
        metrics = sign * self.metric.series(group.context)[group.step : group.step + len(epochs)]
        (best, bad, cooling), lr, floor = node.memory, group.lr, group.pick(node, "min_lr")
        values = []
        for metric in metrics.tolist():
            if metric < (best * (1.0 - sign * self.threshold) if relative else best - self.threshold):
                best, bad = metric, 0
            else:
                bad += 1
            if cooling > 0:
                cooling, bad = cooling - 1, 0
            if bad > self.patience:
                if lr - (lowered := max(lr * self.factor, floor)) > self.eps:
                    lr = lowered
                cooling, bad = self.cooldown, 0
            values.append(lr)
        return Update(None, np.array(values + [lr] * (len(epochs) - len(values))), memory=(best, bad, cooling))

    def describe(self, context: Context) -> str:
        source = f"your {len(self.metric.values):,} values" if self.metric.values else "a synthetic one here"
        return (
            f"multiplies the rate by {show(self.factor)} whenever the metric ({source}) has had no new "
            f"{'low' if self.mode == 'min' else 'high'} for more than {self.patience:,} steps"
        )
