"""What a script does with its models. The subject of each event is a model."""

import ast
from dataclasses import dataclass

from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import Value


@dataclass(frozen=True, eq=False)
class Site(Value):
    """A call in the user's code. In its node, the positional arguments have become keywords."""

    node: ast.Call | None
    file: str
    unpacked: frozenset[str] | None
    """The keywords that come out of a `**`. None if any may."""

    def written(self, name: str) -> ast.expr | None:
        return next((each.value for each in self.node.keywords if each.arg == name), None) if self.node else None


@dataclass(eq=False)
class Built(Event):
    site: Site
    env_id: Value
    is_training = True


class Loaded(Event):
    """The model comes from a file that the script has not saved."""

    is_training = True


class SetUp(Event):
    """`_setup_lr_schedule()` makes the rate's schedule anew."""


@dataclass(eq=False)
class LearnCalled(Event):
    """The script calls `learn()`. A `Learns` follows."""

    site: Site
    callback: Value
    schedules: list[Value]


@dataclass(eq=False)
class Learns(Event):
    """The model trains, as far as one call of `learn()` takes it."""

    figures: dict[str, Value]
    """By their names in `FIGURES`."""
    terms: dict[str, Value]
    """Each of the algorithm's schedules, as a term in `PROGRESS`."""
    is_training = True


FIGURES = ("start", "total", "horizon", "rollout", "learning_starts", "n_envs")


@dataclass(eq=False)
class UnknownLearns(Event):
    """`learn()` is called on something that is not known to be a model."""

    method: Value
    is_training = True


@dataclass(eq=False)
class Handed(Event):
    """The model is given to code that cannot be seen."""

    receiver: str
