"""What a script does with its configs. An event's subject is a config, or `NONE` if it is not known which."""

from dataclasses import dataclass

from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import Value


class Found(Event):
    """The code that sets up a run has been reached. Its subclasses say what it does."""


class ConfigMade(Found):
    """A config is constructed or copied."""


class Unstated(Found):
    """An experiment comes from outside the script."""


@dataclass(eq=False)
class Undecided(Found):
    """It is not known which config is meant. The subject is one that it may be."""

    deciding: list[Value]


class Trained(Event):
    """`algorithm.train()`."""

    is_training = True


@dataclass(eq=False)
class Mutated(Event):
    """Population-based training may change some keys."""

    keys: list[str | None]
    """With None for any that cannot be told."""
