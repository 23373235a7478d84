"""What torch's schedulers have in common: how they are built, stepped and restarted."""

from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainSerializer, PlainValidator

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import quoted
from schedlab.core.frozen import to_amount, to_number
from schedlab.core.numerals import show
from schedlab.schedules.stage import Context, Stage
from schedlab.schedules.torch.affine import Update
from schedlab.schedules.torch.state import Group, Raises, SchedulerState
from schedlab.schedules.torch.walk import walker
from schedlab.schedules.units import (
    FACTOR,
    NUMBER,
    RATE,
    STEPS,
)


def _to_steps(value: Any) -> float:
    if isinstance(value, str) and value.strip().endswith("%"):
        raise ValueError("A torch scheduler takes a count, not a percentage. Write steps, or use a closed-form shape.")
    number = to_amount(value)
    if not 0 <= number <= limits.STEPS:
        raise ValueError(f"{quoted(value)} is out of range. Write 0 to {limits.STEPS:,} steps.")
    return int(number) if number.is_integer() else number


def _to_rates(value: Any) -> float | tuple[float, ...]:
    return tuple(map(to_number, value)) if isinstance(value, list | tuple) else to_number(value)


Steps = Annotated[float, PlainValidator(_to_steps), PlainSerializer(lambda steps: steps), STEPS]
"""A count of steps. torch takes fractions too, with odd results that are worth drawing."""
_ONE_OR_EACH = float | tuple[float, ...]
PerGroup = Annotated[float | tuple[float, ...], PlainValidator(_to_rates), PlainSerializer(lambda rates: rates)]
GroupRates = Annotated[PerGroup, RATE]
GroupMomenta = Annotated[PerGroup, NUMBER]
Gamma = Annotated[float, PlainValidator(to_number), FACTOR, Field(description="What the rate is multiplied by.")]


class TorchStage(Stage):
    """Arguments are torch's. One that torch refuses is kept, and reported as what torch raises."""

    family = "torch"
    module: ClassVar[str] = "torch.optim.lr_scheduler"
    overwrites: ClassVar[bool] = False
    """Whether it sets the rate from its own counter, whatever the rate was."""

    def factors(self, steps: Floats, context: Context) -> Floats:
        return walker(self, context).at(steps) / context.base

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments of the real class, in its order."""
        return {name: value for name, value in self if name != "muted"}

    def build(self, node: SchedulerState, group: Group) -> None:
        node.base_lr = group.settings.setdefault("initial_lr", group.lr)
        self.initial_step(node, group)

    def initial_step(self, node: SchedulerState, group: Group) -> None:
        node.step_count = 0
        self.step(node, group, initial=True)

    def step(self, node: SchedulerState, group: Group, initial: bool = False) -> None:
        node.step_count += 1
        node.last_epoch += 1
        self.act(node, group, self.initial(node, group) if initial else self.now(node, group))

    def restart(self, node: SchedulerState, group: Group) -> None:
        """What SequentialLR does to a member at its milestone."""
        node.last_epoch = 0
        value = self.restart_value(node)
        self.act(node, group, self.now(node, group) if value is None else Update(None, value))

    def restart_value(self, node: SchedulerState) -> float | None:
        """The rate at epoch 0, for the classes that have a closed form in torch."""
        return None

    def initial(self, node: SchedulerState, group: Group) -> Update:
        """The step that the constructor takes."""
        return self.now(node, group)

    def update(self, epochs: Floats, node: SchedulerState, group: Group) -> Update:
        """The steps that take `last_epoch` through `epochs`, which are consecutive. Changes no state."""
        raise NotImplementedError

    def now(self, node: SchedulerState, group: Group) -> Update:
        return self.update(np.array([float(node.last_epoch)]), node, group)

    def act(self, node: SchedulerState, group: Group, update: Update) -> None:
        group.change([(node, update)])
        node.memory = update.memory
        if update.momentum:
            group.momentum = float(update.momentum()[-1])

    def active(self, node: SchedulerState) -> list[SchedulerState]:
        """The schedulers that the next step reaches, in order."""
        return [node]

    def steady(self, node: SchedulerState) -> float:
        """How many of the next steps are plain updates by the active schedulers."""
        return np.inf

    def skip(self, node: SchedulerState, count: int) -> None:
        """Move the counters past `count` steady steps."""
        node.step_count += count
        node.last_epoch += count

    def event(self, epoch: int) -> str:
        """What is special about this epoch, to follow the stage's name in a sentence."""
        return ""


def refuse_if(wrong: bool, node: SchedulerState, reason: str, exception: str = "ValueError") -> None:
    if wrong:
        raise Raises(node, exception, reason)


def raise_at(steps: NDArray[np.bool_], node: SchedulerState, exception: str, reason: str) -> None:
    if steps.any():
        raise Raises(node, exception, reason, int(steps.argmax()))


def every(period: float, phase: float, epochs: Floats) -> Any:
    """An index of the epochs at which `(epoch − phase) % period == 0`."""
    if float(period).is_integer() and float(phase).is_integer():
        return slice(int((phase - epochs[0]) % period), None, int(period))
    return (epochs - phase) % period == 0


def rates(value: float | tuple[float, ...], context: Context) -> str:
    each = value if isinstance(value, tuple) else (value,)
    return show(each[context.group % len(each)]) if each else "no rate"


def of_first_group(stage: Stage) -> Stage:
    """The stage and its members, with the first item of each list that has a value for each parameter group."""
    listed = [name for name, field in type(stage).model_fields.items() if field.annotation == _ONE_OR_EACH]
    firsts = {name: value[0] for name in listed if isinstance(value := getattr(stage, name), tuple)}
    alone = stage.replace(**firsts)
    return alone.with_children([of_first_group(child) for child in stage.children]) if stage.children else alone
