"""The settings that a config or one command of a launch script states."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from schedlab.frameworks.source import Source
from schedlab.pyreader.inputs import CommandLine, as_name, typed
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.shell.flags import Flag, flags_in
from schedlab.sources.shell.parser import Word
from schedlab.sources.spans import Place
from schedlab.sources.yaml.data import mapping

UNTOLD = object()
"""The value of a flag that only the running shell could tell."""
_LISTED_DEVICES = re.compile(r"(?:_VISIBLE_DEVICES=|--include \w+:)(\d+(?:,\d+)*)")
_PROCESS_FLAGS = ("nproc_per_node", "num_processes", "num_gpus")
_MACHINE_FLAGS = ("nnodes", "num_machines", "num_nodes")


@dataclass
class InMapping:
    """The keys at the top of a YAML or JSON file."""

    source: Source
    processes: int = 1

    @cached_property
    def values(self) -> Mapping[str, Any]:
        return mapping(self.source.data)

    def line(self, name: str) -> int:
        return self.source.document.line((name,))

    def setting(self, name: str, value: str, kind: Kind, line: int) -> Setting:
        return Setting(name, value, Place(self.source.path, line), kind, keys=(name,))

    def launching(self, processes: int) -> dict[str, int]:
        return {}


class InFlags:
    """The flags of one command, by their names with underscores."""

    def __init__(
        self, source: Source, index: int, words: Sequence[Word], aliases: Mapping[str, str], dash: str = "_"
    ) -> None:
        """`index` is the command's place in the script, and `dash` joins the words of a new flag."""
        self.source = source
        self.index = index
        self.words = words
        self.dash = dash
        self.flags: dict[str, Flag] = {}
        for flag in flags_in(words):
            name = as_name(flag.name.text or "")
            self.flags[aliases.get(name, name)] = flag
        self.values: Mapping[str, Any] = {name: _value(flag.values) for name, flag in self.flags.items()}
        self.processes = _processes([word.text or "?" for word in words])

    @property
    def command(self) -> str:
        return " ".join(word.text or "" for word in self.words)

    def line(self, name: str) -> int:
        flag = self.flags.get(name)
        word = (flag.values or [flag.name])[0] if flag else self.words[0]
        return self.source.text.count("\n", 0, word.start) + 1

    def setting(self, name: str, value: str, kind: Kind, line: int) -> Setting:
        flag = self.flags[name].name.text if name in self.flags else f"--{name.replace('_', self.dash)}"
        return Setting(name, value, Place(self.source.path, line), kind, flag, command=self.index)

    def launching(self, processes: int) -> dict[str, int]:
        """The launcher's flag with the value that starts so many processes, if the command has one."""
        flag = next((name for name in _PROCESS_FLAGS if name in self.values), None)
        nodes = self.values.get("nnodes", 1)
        divides = type(nodes) is int and nodes > 0 and processes % nodes == 0
        return {flag: processes // nodes} if flag and divides else {}

    def flags_among(self, names: Collection[str]) -> list[Flag]:
        """Those with one of the names, and the launcher's for its processes."""
        return [flag for name, flag in self.flags.items() if name in names or name in _PROCESS_FLAGS]

    def per_machine(self, processes: int) -> int | None:
        """How many of the processes run on each machine. None if only the running shell could tell."""
        for name in ("nproc_per_node", "num_gpus"):
            if type(count := self.values.get(name)) is int:
                return count
        machines = next((self.values[name] for name in _MACHINE_FLAGS if name in self.values), 1)
        return -(-processes // machines) if type(machines) is int and machines > 0 else None


def _processes(words: list[str]) -> int:
    listed = _LISTED_DEVICES.search(" ".join(words))
    counted = CommandLine.of(words).processes
    is_counted = counted > 1 or any(as_name(word) in _PROCESS_FLAGS and value == "1" for word, value in pairwise(words))
    return counted if is_counted or not listed else listed[1].count(",") + 1


def _value(words: list[Word]) -> Any:
    if words and words[0].text is None:
        return UNTOLD
    values = [typed(word.text) for word in words if word.text is not None]
    is_list = len(values) > 1 and all(isinstance(each, int | float) for each in values)
    return values if is_list else values[0] if values else True
