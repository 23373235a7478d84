"""A schedule as a scheduler of torch's. This module imports torch, so it is loaded on first use."""

import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, Protocol, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.optim import Optimizer, lr_scheduler

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.location import in_option
from schedlab.schedules.shapes import Constant
from schedlab.schedules.stage import Context, Path, Stage
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.schedules.torch.state import Failure

_STEPS_AT_ONCE = 1000


class Scheduled(Protocol):
    """What a scheduler needs of a `Schedule`, which imports this module."""

    @property
    def bases(self) -> tuple[float, ...]: ...
    @property
    def live(self) -> Stage: ...
    def context(self, group: int = 0) -> Context: ...
    def values(self, steps: ArrayLike | None = None, group: int = 0) -> Floats: ...
    def momentum(self, steps: ArrayLike | None = None, group: int = 0) -> Floats | None: ...
    def failure(self, last: int | None = None) -> Failure | None: ...
    def replace(self, **changes: Any) -> Self: ...


def scheduler_for(schedule: Scheduled, optimizer: Optimizer) -> "ScheduleLR":
    if not isinstance(optimizer, Optimizer):
        what = f"A {type(optimizer).__name__} is not a torch optimizer."
        raise InputError(in_option("optimizer"), what, "Pass one such as torch.optim.AdamW(model.parameters()).")
    if failure := schedule.failure():
        raise InputError("", str(failure), "Mend the schedule before you train with it.")
    watches = any(isinstance(stage, ReduceLROnPlateau) for _, stage in schedule.live.walk())
    return (MetricScheduleLR if watches else ScheduleLR)(schedule, optimizer)


def _curve_of_each_group(schedule: Scheduled, optimizer: Optimizer) -> list[tuple[Scheduled, int]]:
    """For each of the optimizer's parameter groups, a schedule and which of its groups to follow."""
    rates = [float(group.get("initial_lr", group["lr"])) for group in optimizer.param_groups]
    base, *others = schedule.bases
    if others and len(rates) != len(schedule.bases):
        what = f"The schedule has {len(schedule.bases)} parameter groups, and the optimizer {len(rates)}."
        raise InputError(in_option("groups"), what, "List one rate for each of the optimizer's groups after the first.")
    if others:
        return [(schedule, index) for index in range(len(rates))]
    if len(set(rates)) == 1:
        return [(schedule, 0)] * len(rates)
    # A rate that was kept in a float32 tensor is close to the base, and not equal to it.
    rates = [base if math.isclose(rate, base, rel_tol=1e-6) else rate for rate in rates]
    if base not in rates:
        what = f"The optimizer's groups have different rates, {rates}, and none is the schedule's base of {base!r}."
        raise InputError(in_option("optimizer"), what, "Give one of them the base, or give the schedule groups.")
    return [(schedule.replace(base=rate), 0) for rate in rates]


class ScheduleLR(lr_scheduler.LRScheduler):
    """Sets the rates to a schedule's values. Its whole state is the step that it has reached."""

    def __init__(self, schedule: Scheduled, optimizer: Optimizer) -> None:
        self.schedule = schedule
        self._curves = _curve_of_each_group(schedule, optimizer)
        self._block: dict[int, list[tuple[Floats, Floats | None]]] = {}
        if schedule.momentum(0) is not None and not {"momentum", "betas"} & optimizer.defaults.keys():
            what = f"The schedule cycles the momentum, and {type(optimizer).__name__} has none."
            raise InputError(in_option("optimizer"), what, "Set cycle_momentum=False.")
        for group, (curve, index) in zip(optimizer.param_groups, self._curves, strict=True):
            group["initial_lr"] = curve.bases[index]
        lr_scheduler.LRScheduler.__init__(self, optimizer)

    def _initial_step(self) -> None:
        self._step_count = 0
        ScheduleLR.step(self)

    def step(self, epoch: int | None = None) -> None:
        """Go on by one step, or to the step `epoch`."""
        if epoch is not None and not isinstance(epoch, Integral):
            what = f"step() was given {epoch!r}, and this schedule watches no metric."
            raise InputError("", what, "Call step() with nothing, or put ReduceLROnPlateau in the stack.")
        if len(self.optimizer.param_groups) != len(self._curves):
            what = "The optimizer's parameter groups have changed since the scheduler was built."
            raise InputError("", what, "Build a new scheduler, and load this one's state_dict() into it.")
        lr_scheduler.LRScheduler.step(self, epoch)
        self._set_momentum()

    def get_lr(self) -> list[float | torch.Tensor]:
        rates = self._rates()
        if not all(map(math.isfinite, rates)):
            what = self.schedule.failure(self.last_epoch) or f"The schedule has no value at step {self.last_epoch:,}."
            raise InputError("", str(what), "Make the schedule as long as the training.")
        return [*rates]

    def state_dict(self) -> dict[str, Any]:
        """Plain numbers, which `torch.load` takes under `weights_only`."""
        return {"last_epoch": int(self.last_epoch)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Go to the saved step, and set the optimizer's rates for it."""
        if "last_epoch" not in state_dict:
            what = "This state does not say which step was reached."
            raise InputError(in_option("state_dict"), what, 'Load {"last_epoch": step} in its place.')
        self.last_epoch = int(state_dict["last_epoch"]) - 1
        self._step_count = 0
        ScheduleLR.step(self)
        self._step_count = self.last_epoch + 1

    def _rates(self) -> list[float]:
        return [float(rates[self.last_epoch % _STEPS_AT_ONCE]) for rates, _ in self._nearby()]

    def _set_momentum(self) -> None:
        for group, (_, momenta) in zip(self.optimizer.param_groups, self._nearby(), strict=True):
            momentum = math.nan if momenta is None else float(momenta[self.last_epoch % _STEPS_AT_ONCE])
            if math.isnan(momentum):
                continue
            if "betas" in group:
                group["betas"] = (momentum, *group["betas"][1:])
            else:
                group["momentum"] = momentum

    def _nearby(self) -> list[tuple[Floats, Floats | None]]:
        """Each group's rates and momenta in the block of steps that holds the present one."""
        first = self.last_epoch - self.last_epoch % _STEPS_AT_ONCE
        if first not in self._block:
            most = limits.STEPS if self.schedule.live.closed_form else limits.TORCH_STEPS
            steps = np.minimum(np.arange(first, first + _STEPS_AT_ONCE), max(most, self.last_epoch))
            found = {
                each: (each[0].values(steps, each[1]), each[0].momentum(steps, each[1])) for each in {*self._curves}
            }
            self._block = {first: [found[each] for each in self._curves]}
        return self._block[first]


class MetricScheduleLR(ScheduleLR, lr_scheduler.ReduceLROnPlateau):
    """For a stack with `ReduceLROnPlateau`. Trainers tell by that base class that `step` takes a metric."""

    def __init__(self, schedule: Scheduled, optimizer: Optimizer) -> None:
        self._metrics: list[float] = []
        self._plateaus: dict[tuple[int, Path], lr_scheduler.ReduceLROnPlateau] = {}
        super().__init__(schedule, optimizer)

    def step(self, metrics: Any = None) -> None:  # type: ignore[override]
        """Go on by one step, with the latest value of the metric."""
        if metrics is None:
            raise InputError("", "This schedule has ReduceLROnPlateau, which watches a metric.", "Call step(metric).")
        self._metrics.append(float(metrics))
        super().step()

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "metrics": list(self._metrics)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Go through the saved metrics again."""
        if "metrics" not in state_dict:
            what = "This state has none of the metric's values, which ReduceLROnPlateau needs."
            raise InputError(in_option("state_dict"), what, "Load the state of a schedule that watches a metric.")
        self._metrics = [float(metric) for metric in state_dict["metrics"]]
        self._plateaus = {}
        for step in range(len(self._metrics)):
            self.last_epoch = step
            self._rates()
        super().load_state_dict({"last_epoch": len(self._metrics)})

    def _set_momentum(self) -> None:
        """Only a stack of torch's stages alone sets the momentum, and torch puts no plateau into one."""

    def _rates(self) -> list[float]:
        return [self._rate(group, curve.context(index)) for group, (curve, index) in enumerate(self._curves)]

    def _rate(self, group: int, context: Context) -> float:
        """The stack's value, with each plateau at the factor that the real metrics have brought it to."""
        stack = self.schedule.live
        for path, stage, step in list(_plateaus_at_work(stack, self.last_epoch, context)):
            plateau = self._plateaus.get((group, path))
            if plateau is None or step < plateau.last_epoch:
                plateau = self._plateaus[group, path] = _real_plateau(stage, context)
            if step > plateau.last_epoch:
                plateau.step(self._metrics[self.last_epoch - 1])
            factor = plateau.optimizer.param_groups[0]["lr"] / context.base
            stack = _with_stage(stack, path, Constant(value=factor))
        return context.base * float(stack.factors(np.array([float(self.last_epoch)]), context)[0])


def _plateaus_at_work(
    stage: Stage, step: float, context: Context, path: Path = ()
) -> Iterator[tuple[Path, ReduceLROnPlateau, int]]:
    """Each one whose turn it is, with its own step."""
    if isinstance(stage, ReduceLROnPlateau):
        yield path, stage, int(step)
    elif stage.family == "operator":
        for index, member_step in stage.members_at(step, context):
            yield from _plateaus_at_work(stage.children[index], member_step, context, (*path, index))


def _real_plateau(stage: ReduceLROnPlateau, context: Context) -> lr_scheduler.ReduceLROnPlateau:
    """torch's own, for one parameter group, on an optimizer with no weights of the user's."""
    arguments = stage.arguments()
    if isinstance(stage.min_lr, Sequence):
        arguments["min_lr"] = stage.min_lr[context.group]
    return lr_scheduler.ReduceLROnPlateau(torch.optim.SGD([torch.zeros(1)], lr=context.base), **arguments)


def _with_stage(stack: Stage, path: Path, stage: Stage) -> Stage:
    if not path:
        return stage
    children = list(stack.children)
    children[path[0]] = _with_stage(children[path[0]], path[1:], stage)
    return stack.with_children(children)
