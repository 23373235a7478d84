"""A schedule: a base value, a clock, a length and a stack of stages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.frozen import Frozen, Name, Number, PositiveCount, wrong
from schedlab.core.jupyter import NotebookDisplay
from schedlab.core.location import in_design, in_option
from schedlab.schedules import editing, parameters
from schedlab.schedules.clocks import Clock, Unit
from schedlab.schedules.shapes import Constant
from schedlab.schedules.stage import BLOCK, AnyStage, Context, Path, Stage, kind_named
from schedlab.schedules.torch.base import TorchStage, of_first_group
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.schedules.torch.state import Failure
from schedlab.schedules.torch.walk import LONG, walker

if TYPE_CHECKING:
    from torch.optim import Optimizer

    from schedlab.schedules.lr_scheduler import ScheduleLR

Restores = Literal["both", "optimizer", "scheduler", "nothing", "rllib"]
RESTORES: dict[Restores, str] = {
    "both": "The optimizer's and the scheduler's state",
    "optimizer": "Only the optimizer's state",
    "scheduler": "Only the scheduler's state",
    "nothing": "Only the weights",
    "rllib": "What RLlib restores",
}
_TOO_MANY = f"The stack is past the limit of {limits.STAGES} stages, nested {limits.STAGE_DEPTH} deep. Simplify it."
_NAMES_PER_STAGE = 2
"""An argument can be spelt like a stage: `interpolation: linear`."""


class Resume(Frozen):
    """A stop and a restart from a checkpoint."""

    at: PositiveCount | None = Field(None, description="The step of the checkpoint. Left empty, the middle of the run.")
    restores: Restores = Field("both", description="What is loaded from the checkpoint.")
    built_last: bool = Field(False, description="The scheduler is built after the optimizer's state is loaded.")
    length: PositiveCount | None = Field(None, description="The run's new length, if it changes.")


class Schedule(Frozen, NotebookDisplay):
    """One value over a run. The value at step n is the one in force after n calls of `step()`."""

    base: Number = Field(description="The value that the stack's factor multiplies: the optimizer's lr.")
    clock: Clock = Field(default="updates", description="The unit that the lengths are written in.")
    length: PositiveCount = Field(description="The curve has the steps 0 to length.")
    behavior: Name | None = Field(default=None, description="The ML-Agents behavior that it belongs to.")
    groups: Annotated[tuple[Number, ...], Field(min_length=1, max_length=limits.GROUPS - 1)] | None = Field(
        default=None, description="The base rates of further parameter groups."
    )
    stepped_on: Unit | None = Field(default=None, description="When step() is really called, if not on the clock.")
    resume: Resume | None = None
    stack: AnyStage = Constant()

    @field_validator("stack", mode="before")
    @classmethod
    def _few_enough(cls, stack: Any) -> Any:
        """Counted before any is built. Stages inside functions count too."""
        waiting, count = [stack], 0
        while waiting and count <= _NAMES_PER_STAGE * limits.STAGES:
            if isinstance(item := waiting.pop(), dict | list | tuple):
                waiting += [*item, *item.values()] if isinstance(item, dict) else item
            count += isinstance(item, str) and kind_named(item) is not None
        if count > _NAMES_PER_STAGE * limits.STAGES:
            raise wrong(_TOO_MANY)
        return stack

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        stages = list(self.stack.walk())
        if len(stages) > limits.STAGES or max(len(path) for path, _ in stages) >= limits.STAGE_DEPTH:
            raise wrong(_TOO_MANY, "stack")
        if self.stack.closed_form:
            return self
        if min(self.bases) <= 0:
            raise wrong(
                "torch schedulers need a learning rate above 0. Raise it.", "base" if self.base <= 0 else "groups"
            )
        plateau = any(isinstance(stage, ReduceLROnPlateau) for _, stage in stages)
        most = limits.PLATEAU_STEPS if plateau else limits.TORCH_STEPS
        if max(self.length, (self.resume and self.resume.length) or 0) > most:
            raise wrong(
                f"With {'ReduceLROnPlateau' if plateau else 'a torch scheduler'} the limit is {most:,} steps. "
                "Shorten the run, or use closed-form shapes.",
                "length",
            )
        return self

    @property
    def bases(self) -> tuple[float, ...]:
        """The base of each parameter group."""
        return (self.base, *(self.groups or ()))

    def first_group(self) -> Self:
        """The schedule of the first parameter group alone."""
        return self.replace(groups=None, stack=of_first_group(self.stack)) if self.groups else self

    def context(self, group: int = 0) -> Context:
        return Context(self.length, self.bases[group], group, len(self.bases))

    @property
    def live(self) -> Stage:
        """The stack as it runs: without its muted stages, and with the rest of the run counted in steps."""
        context = self.context()
        return (self.stack.unmuted(context) or Constant()).resolved(context)

    def stored_path(self, live_path: Path) -> Path:
        """The place in the stack, muted stages and all, of a stage of `live`."""
        stage, path = self.stack, []
        for index in live_path:
            path.append([i for i, child in enumerate(stage.children) if child.unmuted(self.context())][index])
            stage = stage.children[path[-1]]
        return tuple(path)

    def set(self, name: str, value: object) -> Self:
        """A copy with one value changed: a key such as `base`, or a stage's field such as `cosine.end`.

        Stages of one kind are numbered: `linear 2.length`. A stage that ended with the run still does.

        >>> Schedule(base=2, length=4, stack="linear").set("linear.end", 0.5).values()
        array([2.  , 1.75, 1.5 , 1.25, 1.  ])
        """
        path, field = parameters.find(name, self.stack, type(self).model_fields)
        try:
            if path is None:
                return self.changed(lambda schedule: schedule.replace(**{field: value}))
            return self.edited(path, lambda stage, _: stage.replace(**{field: value}))
        except InputError as error:
            raise InputError(in_design(name), error.diagnostic.message, error.diagnostic.hint) from None

    def edited(self, path: Path, edit: Callable[[Stage, Context], Stage | None]) -> Self:
        """A copy with the stage at `path` changed, or removed if `edit` gives None."""

        def change(schedule: Self) -> Self:
            return schedule.replace(stack=editing.edited(schedule.stack, path, edit, schedule.context()) or Constant())

        return self.changed(change)

    def changed(self, change: Callable[[Self], Self]) -> Self:
        """Every edit goes through here. It reads a length that ends exactly with the run as the rest of the run.

        Such a length stays as it was written for as long as it still ends with the run.
        """
        as_written = change(self)
        if (open_ended := self.with_rest()) is self:
            return as_written
        followed = change(open_ended)
        return as_written if as_written.with_rest() == followed.with_rest() else followed

    def with_rest(self) -> Self:
        stack = editing.with_rest(self.stack, self.context())
        return self if stack is self.stack else self.replace(stack=stack)

    @overload
    def __call__(self, step: float, group: int = 0) -> float: ...

    @overload
    def __call__(self, step: Sequence[float] | Floats, group: int = 0) -> Floats: ...

    def __call__(self, step: ArrayLike, group: int = 0) -> float | Floats:
        """The value at one step, or the values at several.

        >>> Schedule(base=2, length=4, stack="linear")(1)
        1.5
        """
        values = self.values(step, group)
        return values if np.ndim(step) else float(values[0])

    def values(self, steps: ArrayLike | None = None, group: int = 0) -> Floats:
        """The values at `steps`, or at every step. NaN from the step at which torch raises.

        >>> Schedule(base=2, length=4, stack={"StepLR": {"step_size": 2, "gamma": 0.5}}).values()
        array([2. , 2. , 1. , 1. , 0.5])
        """
        steps = range(self.length + 1) if steps is None else steps
        live = self.live
        if isinstance(steps, range) and isinstance(live, TorchStage) and steps.step == 1 and not self.groups:
            low, high = map(int, self.steps([steps.start, steps.stop - 1]))
            return walker(live, self.context()).between(low, high)
        at = self.steps(steps)
        values = _values(live, at, self.context(group))
        # Another group, or a torch group whose turn is over, may have stopped the run.
        if (self.groups or live.family == "operator") and (failure := self.failure()):
            return np.where(at < failure.step, values, np.nan)
        return values

    def scheduler(self, optimizer: "Optimizer") -> "ScheduleLR":
        """A torch `LRScheduler` that gives `optimizer` these values, base and all.

        Call its `step()` at each tick of the clock. With `ReduceLROnPlateau` in the stack, call `step(metric)`.
        """
        from schedlab.schedules.lr_scheduler import scheduler_for

        return scheduler_for(self, optimizer)

    def steps(self, steps: ArrayLike | None = None) -> Floats:
        """These steps, or all, as an array. One that is out of range is refused."""
        steps = range(self.length + 1) if steps is None else steps
        steps = np.arange(steps.start, steps.stop, steps.step, dtype=float) if isinstance(steps, range) else steps
        at = np.atleast_1d(np.asarray(steps, dtype=float))
        most = limits.STEPS if self.stack.closed_form else limits.TORCH_STEPS
        if at.size and not 0 <= at.min() <= at.max() <= most:
            raise InputError(in_option("steps"), "A step is out of range.", f"Ask for steps from 0 to {most:,}.")
        return at

    def momentum(self, steps: ArrayLike | None = None, group: int = 0) -> Floats | None:
        """The momentum (Adam's first beta) that OneCycleLR or CyclicLR sets; None if nothing sets it."""
        live = self.live
        if isinstance(live, TorchStage) and any(getattr(stage, "cycle_momentum", False) for _, stage in live.walk()):
            return walker(live, self.context(group)).at(self.steps(steps), momentum=True)
        return None

    def blocks(self, low: int = 0, high: int | None = None, group: int = 0) -> Iterator[tuple[int, Floats]]:
        """Every value of `low..high` in bounded memory: each block's first step, and its values."""
        for steps in _step_blocks(low, self.length if high is None else high):
            yield steps.start, self.values(steps, group)

    def summary(self) -> Floats | None:
        """Of a long torch stack, what its one walk keeps: see `Walker.summary`. None for any other schedule."""
        live = self.live
        return walker(live, self.context()).summary() if isinstance(live, TorchStage) and self.length > LONG else None

    def failure(self, last: int | None = None) -> Failure | None:
        """What torch raises within the run, or by step `last`, and when."""
        return None if self.stack.closed_form else _failure(self, self.length if last is None else last)

    def bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Limits that a closed-form schedule stays within on each range `low[i]..high[i]`."""
        with np.errstate(all="ignore"):
            least, most = self.live.bounds(low, high, self.context())
        return (self.base * least, self.base * most) if self.base >= 0 else (self.base * most, self.base * least)

    def marks(self, low: int = 0, high: int | None = None) -> Floats:
        """The steps in `low..high` at which the curve bends or jumps, in order."""
        high = self.length if high is None else high
        with np.errstate(all="ignore"):
            found = np.unique(self.live.marks(low, high, self.context()))
        return found[(found >= low) & (found <= high)]


def _values(live: Stage, steps: Floats, context: Context) -> Floats:
    if isinstance(live, TorchStage):
        return walker(live, context).at(steps)
    with np.errstate(all="ignore"):
        return context.base * live.factors(steps, context)


def _step_blocks(low: int, high: int) -> Iterator[range]:
    for first in range(low - low % BLOCK, high + 1, BLOCK):
        yield range(max(first, low), min(first + BLOCK, high + 1))


@lru_cache(maxsize=64)
def _failure(schedule: Schedule, last: int) -> Failure | None:
    found = (_group_failure(schedule, group, last) for group in range(len(schedule.bases)))
    # Within a step, torch gets to a stage's members in order, and then to the stage itself.
    return min(filter(None, found), key=lambda failure: (failure.step, *failure.path, np.inf), default=None)


def _group_failure(schedule: Schedule, group: int, last: int) -> Failure | None:
    def at(stage: Stage, step: float) -> Failure | None:
        if isinstance(stage, TorchStage):
            return walker(stage, context).failure(int(step))
        for index, own in stage.members_at(step, context):
            if failure := at(stage.children[index], own):
                return replace(failure, path=(index, *failure.path))
        return None

    live, context = schedule.live, schedule.context(group)
    if isinstance(live, TorchStage):
        return at(live, last)
    for steps in () if live.closed_form else _step_blocks(0, last):
        if (gaps := np.isnan(_values(live, schedule.steps(steps), context))).any():
            step = steps[int(gaps.argmax())]
            return (failure := at(live, step)) and replace(failure, step=step)
    return None
