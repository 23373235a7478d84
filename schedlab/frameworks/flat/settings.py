"""One reading of a trainer's settings: the file's, those that are given over them, and all that is assumed."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from schedlab.core.diagnostics import Diagnostic, Rule, info
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.frozen import to_amount
from schedlab.core.location import Location
from schedlab.frameworks.flat.files import UNTOLD, InFlags, InMapping
from schedlab.frameworks.source import NeedsValues, ReadOptions, Source
from schedlab.frameworks.write_back.fixes import editing
from schedlab.frameworks.write_back.settings import edits_for
from schedlab.pyreader.inputs import as_name, shown, typed, words_of
from schedlab.sources.edits import Edit
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.shell.parser import Word
from schedlab.sources.spans import Place

WORLD_SIZE, UPDATES = "world_size", "updates_per_epoch"
"""No file holds these: they come with the launch and with the data."""


class Settings:
    """A trainer draws its curve by asking for settings here. Each answer is kept, with where it came from."""

    def __init__(
        self, stated: InMapping | InFlags, options: ReadOptions, rate: str, aliases: Mapping[str, str]
    ) -> None:
        """A setting that the file does not state is placed at the line of `rate`."""
        self.stated = stated
        self.source = stated.source
        self.rate = rate
        self.given = _given(options, aliases)
        self.variants: tuple[str, ...] = ()
        self.variant: str | None = None
        self.asked: set[str] = set()
        self.assumed: dict[str, Setting] = {}
        """Those that the file does not state, or that were given over it."""
        self.loaded: dict[str, Source] = {}
        self.notes: list[Diagnostic] = []
        self.findings: list[Diagnostic] = []

    @property
    def is_shell(self) -> bool:
        return isinstance(self.stated, InFlags)

    def line(self, name: str) -> int:
        return self.stated.line(name if name in self.stated.values else self.rate)

    def place(self, name: str) -> Location:
        return Location(subject=name) if name in self.given else Location(self.source.name, self.line(name), name)

    def _setting(self, name: str, value: Any, kind: Kind) -> Setting:
        text = "" if value is None else shown(value)
        if name in (WORLD_SIZE, UPDATES) or not name.isidentifier():
            return Setting(name, text, Place(self.source.path, self.line(name)), kind)
        return self.stated.setting(name, text, kind, self.line(name))

    def changed(self, values: Mapping[str, Any]) -> list[Setting]:
        """The settings with these values, for the write-back. None takes one out."""
        return [self._setting(name, value, "given") for name, value in values.items()]

    def used(self) -> tuple[Setting, ...]:
        """All that the trainer has asked for and got, once it has drawn its curve, and all that was given."""
        found = dict(self.assumed) | {setting.name: setting for setting in self.changed(self.given)}
        for name, value in self.stated.values.items():
            if name in self.asked and value is not UNTOLD and name not in found:
                found[name] = self._setting(name, value, "stated")
        return tuple(found.values())

    def peek(self, name: str) -> Any:
        """A setting's value, or None if nothing states it."""
        self.asked.add(name)
        return self.given[name] if name in self.given else self.stated.values.get(name)

    def get(self, name: str, default: Any = None, is_placeholder: bool = False) -> Any:
        """A setting's value, or else `default`. That is shown as assumed, unless it is None."""
        value = self.peek(name)
        if value is UNTOLD:
            raise NeedsValues(self.place(name), {name: ""}, "The running shell supplies this value.")
        taken = default if value is None else value
        if name in self.given:
            self.assumed[name] = self._setting(name, taken, "given")._replace(value=shown(taken))
        elif value is None and default is not None:
            self.assumed[name] = self._setting(name, default, "placeholder" if is_placeholder else "default")
        return taken

    def number(self, name: str, default: float, least: float = 0, is_placeholder: bool = False) -> float:
        return self.to_number(name, self.get(name, default, is_placeholder), least)

    def optional(self, name: str, least: float = 0) -> float | None:
        return None if (value := self.get(name)) is None else self.to_number(name, value, least)

    def to_number(self, name: str, value: Any, least: float = 0) -> float:
        try:
            number = to_amount(value)
        except ValueError as error:
            raise InputError(self.place(name), str(error)) from None
        if not least <= number <= 1e15:
            raise InputError(self.place(name), f"{quoted(value)} is out of range.", f"Write {least:g} or more.")
        if isinstance(self.given.get(name), str):
            # schedlab takes `10k` for a number, and the trainer that it may be written for does not.
            self.given[name] = int(number) if float(number).is_integer() else number
        return number

    def count(self, name: str, default: int, least: int = 1, is_placeholder: bool = False) -> int:
        if not (number := float(self.number(name, default, least, is_placeholder))).is_integer():
            raise InputError(self.place(name), f"{number:g} is not a whole number.", "Round it.")
        return int(number)

    def choice(self, name: str, default: str, choices: Collection[str]) -> str:
        is_none = self.peek(name) is None and (name in self.given or name in self.stated.values)
        value = (
            "none"
            if is_none and (self.is_shell or name in self.given or "none" in choices)
            else str(self.get(name, default))
        )
        if value not in choices:
            raise InputError(self.place(name), f"The trainer has no {quoted(value)}.", suggestion(value, choices))
        if name in self.given:
            self.given[name] = value  # A given `none` is a word here, and does not take the setting out.
        return value

    def processes(self) -> int:
        if WORLD_SIZE not in self.given and self.stated.processes > 1:
            self.asked.add(WORLD_SIZE)
            return self.stated.processes
        return self.count(WORLD_SIZE, 1)

    def load(self, path: str) -> Source:
        """Another file of the project, which the design then keeps."""
        self.loaded[path] = Source.from_bytes(self.source.project.read(path), path)
        return self.loaded[path]

    def note(self, code: str, message: str) -> None:
        self.notes.append(info(code, message))

    def finding(self, rule: Rule, name: str, message: str, fix: str = "", values: Mapping[str, Any] = {}) -> None:
        """Report a mistake in a setting. The fix with the label `fix` writes `values`."""
        settings = self.changed(values)

        def edits(source: Source) -> list[Edit]:
            return edits_for(settings, {self.source.path: source.text})

        location = Location(self.source.name, self.line(name), name)
        if not any((each.location, each.message) == (location, message) for each in self.findings):
            self.findings.append(rule.at(location, message, editing(fix, edits) if values else None))


def _given(options: ReadOptions, aliases: Mapping[str, str]) -> dict[str, Any]:
    """The values of the command line, and over those the ones that were given by name."""
    words = [Word(part, 0, 0) for word in words_of(options.arguments) for part in _split(word)]
    flags = InFlags(Source("", ""), 0, words, aliases)
    processes = {WORLD_SIZE: flags.processes} if flags.processes > 1 else {}
    return {**processes, **flags.values, **{as_name(name): typed(text) for name, text in options.values.items()}}


def _split(word: str) -> list[str]:
    """`--name=value`, and the `name=value` that overrides a config."""
    found = re.fullmatch(r"(?:--)?([a-z][\w-]*)=(.*)", word, re.DOTALL)
    return [f"--{found[1]}", found[2]] if found else [word]
