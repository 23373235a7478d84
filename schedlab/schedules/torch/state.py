"""The mutable state of a torch run: the optimizer's parameter group and each scheduler's counters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from schedlab.schedules.stage import Context, Floats, Path
from schedlab.schedules.torch.affine import Update, apply

if TYPE_CHECKING:
    from schedlab.schedules.torch.base import TorchStage


class Raises(Exception):
    """torch raises `exception`, `after` good steps into the steps that were asked for."""

    def __init__(self, node: "Node", exception: str, reason: str, after: int = 0) -> None:
        self.node, self.exception, self.reason, self.after = node, exception, reason, after


@dataclass(frozen=True)
class Failure:
    """What torch raises in place of giving the value at `step`. Step 0 is the construction."""

    step: int
    exception: str
    reason: str
    path: Path
    """The stage that raises."""

    def __str__(self) -> str:
        when = f"at step {self.step:,}" if self.step else "as soon as the scheduler is built"
        return f"torch raises {self.exception} {when}. {self.reason}"


@dataclass
class Node:
    """One scheduler object: what its `state_dict` holds."""

    stage: "TorchStage"
    path: Path
    children: list["Node"]
    last_epoch: int = -1
    step_count: int = 0
    base_lr: float = 0.0
    memory: Any = None

    @classmethod
    def of(cls, stage: Any, path: Path = ()) -> "Node":
        return cls(stage, path, [cls.of(child, (*path, index)) for index, child in enumerate(stage.children)])

    def members_first(self) -> list["Node"]:
        return [*(node for child in self.children for node in child.members_first()), self]

    def copy(self) -> "Node":
        return replace(self, children=[child.copy() for child in self.children])


Watcher = Callable[[Sequence[tuple[Node, Update]], float, Floats], None]
"""Told of every change to the rate: who did what, the rate before, and the rate after each step."""


@dataclass
class Group:
    """One parameter group: what the optimizer's `state_dict` holds. Its schedulers share `settings`."""

    context: Context
    lr: float
    momentum: float = np.nan
    settings: dict[str, float] = field(default_factory=dict)
    step: int = 0
    watcher: Watcher | None = None

    def copy(self) -> "Group":
        return replace(self, settings=dict(self.settings))

    def change(self, acts: Sequence[tuple[Node, Update]], count: int = 1) -> Floats:
        values = apply([update for _, update in acts], self.lr, count)
        if self.watcher:
            self.watcher(acts, self.lr, values)
        self.lr = float(values[-1])
        return values

    def reset(self, node: Node) -> None:
        self.change([(node, Update(None, self.settings["initial_lr"]))])

    def pick(self, node: Node, name: str) -> Any:
        """An argument that is given once for all groups, or as a list with an item for each."""
        value = getattr(node.stage, name)
        if not isinstance(value, tuple):
            return value
        if len(value) != self.context.groups:
            raise Raises(
                node,
                "ValueError",
                f"{name} has {len(value)} items for {self.context.groups} parameter groups. Give one for each group.",
            )
        return value[self.context.group]
