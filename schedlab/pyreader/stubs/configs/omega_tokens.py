"""The way through the real OmegaConf and Hydra, and back.

They only move a config's values about, so each value goes in as a token. What comes out then says where each value
came from, and they never see a resolver that a user's file names.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from schedlab.core.errors import quoted
from schedlab.core.keys import Keys
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.objects import forget
from schedlab.pyreader.stubs.configs.files import is_one_setting, plain_value
from schedlab.pyreader.stubs.configs.omega_interpolation import Interpolation, Missing, Node
from schedlab.pyreader.stubs.configs.omega_nodes import Config, ConfigList, raw
from schedlab.pyreader.values import ABSENT, Class, Known, Slot, Value, keys_of
from schedlab.sources.yaml.parser import Document

Maker = Callable[[Keys], Value]
"""Makes a value once it is known to stay in the config, from the keys that it then has."""

_REFERENCE = re.compile(r"\$\{[\w.\[\]/-]+\}")
"""An interpolation that names another key and no resolver. A merge may look through it, so it goes in as it is."""
_TOKEN = re.compile(r"<value (\d+)(?: item (\d+) of (\d+))?>")
_TYPE = " <type>"
"""A structured config's type for a key goes along under that key with this ending."""
_RECORD = "<dataclass>"
"""Its dataclass goes along under this key."""
_WORK = 5


@contextmanager
def refusing_for(machine: Machine, library: str) -> Iterator[None]:
    """What the real library raises on the script's configs, the script would raise too."""
    import yaml
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    try:
        yield
    except (
        HydraException,
        OmegaConfBaseException,
        yaml.YAMLError,
        OSError,
        ValueError,
        TypeError,
        LookupError,
        AssertionError,
    ) as error:
        told = re.split("    full_key|Config search path:", str(error) or str(error.__cause__))[0]
        text = " ".join(_TOKEN.sub("…", told).split())
        raise Refusal(
            machine.place,
            f"{library} refuses this: {quoted(text, 300)}.",
            "script-raises",
            "Correct the config or the command line.",
        ) from None


def omega_data(machine: Machine, document: Document) -> Any:
    """A file as OmegaConf reads it, to which `1e-3` is a number. The document has been read within the limits."""
    machine.spend(len(document.text) // 20)
    return _loaded(document.text)


@lru_cache(maxsize=256)
def _loaded(text: str) -> Any:
    from omegaconf import OmegaConf

    return OmegaConf.to_container(OmegaConf.create(text), resolve=False)


class Tokens:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._makers: list[Maker] = []
        self._references: dict[str, Value] = {}
        self._rests: list[Value] = []
        """What was in the configs beside their known keys."""

    def _token(self, maker: Maker) -> str:
        self._makers.append(maker)
        return f"<value {len(self._makers) - 1}>"

    def of_value(self, value: Value) -> Any:
        """A config of the reader's, as plain data for the real library."""
        self.machine.spend(_WORK)
        if isinstance(value, Missing):
            return "???"
        if isinstance(value, Interpolation) and _REFERENCE.fullmatch(value.text):
            self._references[value.text] = value
            return value.text
        if isinstance(value, ConfigList) and Slot.REST not in value.slots:
            return [self.of_value(raw(self.machine, value, key)) for key in value.slots]
        if not isinstance(value, Config):
            return self._token(lambda keys: value)
        self._rests += [value.slots[Slot.REST]] if Slot.REST in value.slots else []
        entries = {key: self.of_value(raw(self.machine, value, key)) for key in keys_of(value)}
        if value.record is not None:
            entries[_RECORD] = self.of_value(value.record)
        return entries | {f"{key}{_TYPE}": kind for key, kind in value.types.items()}

    def of_data(self, data: Any, make: Callable[[Value, Keys, Keys], Value], own: Keys = ()) -> Any:
        """Plain data with tokens. `make` gives a value's setting, from its keys in this data and in the result."""
        self.machine.spend(_WORK)
        if isinstance(data, dict):
            return {key: self.of_data(item, make, (*own, key)) for key, item in data.items()}
        if not is_one_setting(data) or (isinstance(data, list) and any("${" in str(item) for item in data)):
            return [self.of_data(item, make, (*own, number)) for number, item in enumerate(data)]
        if isinstance(data, str) and (data == "???" or _REFERENCE.fullmatch(data)):
            return data
        token = self._token(lambda keys: make(plain_value(self.machine, data), own, keys))
        if isinstance(data, list):
            return [f"{token[:-1]} item {number} of {len(data)}>" for number in range(len(data))]
        return token

    def is_none(self, data: object) -> bool:
        found = _TOKEN.fullmatch(data) if isinstance(data, str) else None
        return found is not None and self._makers[int(found[1])](()) == Known(None)

    def config(self, data: Any, parent: Node | None = None) -> Value:
        """What came out of the real library, as a config of the reader's."""
        made = self._value(data, (), parent)
        for rest in self._rests if isinstance(made, Config) else ():
            assert isinstance(made, Config)
            forget(self.machine, made, rest)
        return made

    def _value(self, data: Any, keys: Keys, parent: Node | None) -> Value:
        machine = self.machine
        if isinstance(data, list) and (whole := self._whole_list(data)) is not None:
            return whole(keys)
        if isinstance(data, dict | list):
            made = Config(machine, parent) if isinstance(data, dict) else ConfigList(machine, parent)
            entries = dict(data) if isinstance(data, dict) else dict(enumerate(data))
            for key in [key for key in entries if str(key).endswith(_TYPE)]:
                assert isinstance(made, Config)
                made.types[str(key).removesuffix(_TYPE)] = entries.pop(key)
            if isinstance(made, Config) and isinstance(
                record := self._value(entries.pop(_RECORD, None), (), None), Class
            ):
                made.record = record
            for key, item in entries.items():
                value = self._value(item, (*keys, key), made)
                made.slots[key] = value if getattr(value, "parent", None) is made else made.stored(key, value)
            return made
        found = _TOKEN.fullmatch(data) if isinstance(data, str) else None
        if found is None:
            return self._references.get(data) or Known(data)
        value = self._makers[int(found[1])](keys[:-1] if found[2] else keys)
        return getattr(value, "slots", {}).get(int(found[2]), value) if found[2] else value

    def _whole_list(self, data: list[Any]) -> Maker | None:
        """A list that is one setting stays so, unless one of its items was replaced."""
        first = _TOKEN.fullmatch(data[0]) if data and isinstance(data[0], str) else None
        if first is None or data != [f"<value {first[1]} item {n} of {len(data)}>" for n in range(len(data))]:
            return None
        return self._makers[int(first[1])]


def take_over(machine: Machine, config: Config, changed: Config) -> None:
    """Changes a config in place to be as another is, so that every name for a part of it sees the change."""
    config.types |= changed.types
    for key in [*config.slots, *(key for key in changed.slots if key not in config.slots)]:
        old = config.slots.get(key)
        new = changed.slots.get(key, ABSENT)
        if isinstance(old, Config) and isinstance(new, Config):
            take_over(machine, old, new)
        elif old is not new:
            machine.put(config, key, new)
