"""Ray's objects as values of `pyreader`."""

from dataclasses import dataclass

from schedlab.pyreader.values import Box, Context, Dict, Key, Reason, Unknown, Value
from schedlab.sources.spans import Place

ONLY_AT_RUN_TIME = "This value is only known while the script runs."


class Default(Unknown):
    """RLlib's own value for a key that the script has not set."""

    why = ONLY_AT_RUN_TIME
    reason = Reason.RUN_TIME

    def __init__(self, key: str, place: Place) -> None:
        super().__init__(Context(), key, place)
        self.key = key


class Config(Dict):
    """An `AlgorithmConfig`, or its mapping. Its slots are what the script sets, and `Slot.REST` any others."""

    def __init__(self, birth: Context, algorithm: Value, place: Place) -> None:
        super().__init__(birth)
        self.algorithm = algorithm
        self.place = place
        self.stop: dict[Key, tuple[Value, Place]] = {}
        self.calls: dict[tuple[str, str | None, Place], None] = {}
        """Each method with each of its keywords, and with None for the call itself."""
        self.handed_to: dict[tuple[str, Place], None] = {}
        """The functions that are given it, and whose code is not here."""
        self.is_trained = False
        self.is_copied = False


@dataclass(frozen=True, eq=False)
class AlgorithmClass(Value):
    algorithm: Value


class Algorithm(Box):
    def __init__(self, birth: Context, config: Config) -> None:
        super().__init__(birth)
        self.config = config


class Running(Dict):
    """A parameter group or the config of an algorithm that is built. The script's writes to it are marked."""

    watched = True


@dataclass(frozen=True, eq=False)
class Policy(Value):
    """A `PolicySpec`."""

    config: Value
