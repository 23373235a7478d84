"""One reading of a trainer's settings: the file's, those that are given over them, and all that is assumed."""

import re
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, Self

from schedlab.core.diagnostics import Diagnostic, Rule, Severity, info
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.frozen import to_amount, to_number_or_amount
from schedlab.core.location import Location
from schedlab.core.numerals import comma_meanings
from schedlab.frameworks.flat.files import (
    UNSET,
    UNTOLD,
    InFlags,
    InMapping,
    Untold,
    config_source,
    head_of,
    named_flags,
    value_at,
    value_of,
)
from schedlab.frameworks.flat.vocabulary import Vocabulary
from schedlab.frameworks.source import LENGTH, NeedsValues, ReadOptions, Source, TrainerStops
from schedlab.frameworks.write_back.fixes import editing
from schedlab.pyreader.inputs import as_name, shown, typed, words_of
from schedlab.schedules import Schedule
from schedlab.sources.edits import Edit
from schedlab.sources.launch.line import Launch, is_known_command, launch_of
from schedlab.sources.launch.processes import NODES, PER_NODE, WORLD_SIZE
from schedlab.sources.pins import Version, version_of
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.shell.values import Assumed, Doubt, Word
from schedlab.sources.spans import Place

UPDATES = "updates_per_epoch"
_OF_THE_RUN = (WORLD_SIZE, NODES, PER_NODE, UPDATES, LENGTH)
"""No file holds these: they come with the launch and with the data."""


class Settings:
    """A trainer draws its curve by asking for settings here. Each answer is kept, with where it came from."""

    def __init__(self, stated: InMapping | InFlags, options: ReadOptions, rate: str, vocabulary: Vocabulary) -> None:
        """A setting that the file does not state is placed at the line of `rate`."""
        self.stated = stated
        self.source = stated.source
        self.rate = rate
        self.vocabulary = vocabulary
        self.options = options
        words = [] if isinstance(stated, InFlags) and stated.script.takes_arguments else words_of(options.arguments)
        self.pasted = _launch_in([Word.of(each) for each in words], stated)
        """The command line that the user has given."""
        is_own = isinstance(stated, InFlags) and not self.pasted.processes.launcher
        self.launch = stated.launch if isinstance(stated, InFlags) and is_own else self.pasted
        self.given = {name: value_of(flag) for name, flag in named_flags(self.pasted.arguments, vocabulary).items()}
        self.given |= {as_name(name): _as_given(text) for name, text in options.values.items()}
        self.parts: dict[str, InMapping] = {}
        """The configs that a setting names, by that setting. Their keys have its name before theirs."""
        self.variants: tuple[str, ...] = ()
        self.variant: str | None = None
        self._start_drawing()

    def _start_drawing(self) -> None:
        self.grounds: set[Assumed | Doubt] = set()
        """What the launch's figures that the curve has used rest on."""
        self.asked: set[str] = set()
        self.assumed: dict[str, Setting] = {}
        """Those that the file does not state, or that were given over it."""
        self.notes: list[Diagnostic] = []
        self.findings: list[Diagnostic] = []
        self.fixes: dict[str, Mapping[str, Any]] = {}
        """What the fix of each finding writes, by the finding's message."""
        self.others: dict[str, Schedule] = {}
        """Further schedules that follow from the same settings, such as that of the biases."""

    def overridden(self, values: Mapping[str, Any]) -> Self:
        """The same settings with more given values, ready to be drawn anew. No file is read again."""
        other = copy(self)
        other.given = self.given | dict(values)
        other._start_drawing()
        return other

    @property
    def is_shell(self) -> bool:
        return isinstance(self.stated, InFlags)

    def _part_with(self, name: str) -> tuple[InMapping | None, str]:
        """The named config that holds a setting, and the setting's name in it."""
        head, _, rest = name.partition(".")
        return self.parts.get(head) if rest else None, rest

    def location(self, name: str) -> Location:
        part, inner = self._part_with(name)
        if part is not None and part.source.path in self.stated.files.opened:
            return replace(part.location(inner), subject=inner)
        return replace(self.stated.location(name if head_of(self.stated.values, name) else self.rate), subject=name)

    def line(self, name: str) -> int:
        return self.location(name).line or 1

    def place(self, name: str) -> Location:
        return Location(subject=name) if name in self.given else self.location(name)

    def _setting(self, name: str, value: Any, kind: Kind) -> Setting:
        text = "" if value is None else shown(value)
        part, inner = self._part_with(name)
        if part is not None:
            return part.setting(inner, text, kind, self.line(name))._replace(name=name)
        if name in _OF_THE_RUN or "(" in name or not name[:1].isalpha():
            file = self.location(name).file
            path = self.source.path if file in (None, self.source.name) else str(file)
            return Setting(name, text, Place(path, self.line(name)), kind)
        return self.stated.setting(name, text, kind, self.line(name))

    def changed(self, values: Mapping[str, Any]) -> list[Setting]:
        """The settings with these values, for the write-back. None takes one out."""
        return [self._setting(name, value, "given") for name, value in values.items()]

    @property
    def shell_values(self) -> dict[str, str]:
        """Those of the given values that a launch script takes from outside, and that are none of the trainer's."""
        asked = self.stated.script.followed.asked if isinstance(self.stated, InFlags) else frozenset()
        asked |= {each.name for each in self.launch.grounds if isinstance(each, Assumed)}
        return {name: text for name, text in self.options.values.items() if name in asked and name not in self.asked}

    @property
    def overrides(self) -> dict[str, Any]:
        """The given values that are meant for the trainer."""
        of_shell = set(map(as_name, self.shell_values))
        return {name: value for name, value in self.given.items() if name not in of_shell}

    def used(self) -> tuple[Setting, ...]:
        """All that the trainer has asked for and got, once it has drawn its curve, and all that was given."""
        found = dict(self.assumed) | {setting.name: setting for setting in self.changed(self.overrides)}
        for name in [*self.stated.values, *sorted(each for each in self.asked if "." in each)]:
            value = self._stated(name) if name in self.asked else UNTOLD
            is_there = name in self.stated.values or value is not None
            if is_there and value is not UNTOLD and not isinstance(value, Untold) and name not in found:
                found[name] = self._setting(name, value, "stated")
        return tuple(found.values())

    def peek(self, name: str) -> Any:
        """A setting's value, or None if nothing states it."""
        self.asked.add(name)
        # The path of a config may be given, and its keys are still in that config.
        head = name if name in self.given else head_of(self.given.keys() - self.parts.keys(), name)
        if head is None:
            return self._stated(name)
        self.asked.add(head)
        return value_at(self.given, name)

    def _stated(self, name: str) -> Any:
        part, inner = self._part_with(name)
        return value_at(part.values, inner) if part else value_at(self.stated.values, name)

    def keys_of(self, name: str) -> list[str]:
        """The keys of a nested mapping, with those that are given into it."""
        value = self.peek(name)
        overriding = [each for each in (*self.stated.values, *self.given) if str(each).startswith(f"{name}.")]
        added = [each.removeprefix(f"{name}.").partition(".")[0] for each in overriding]
        return list(dict.fromkeys([*map(str, value if isinstance(value, dict) else ()), *added]))

    def get(self, name: str, default: Any = None, is_placeholder: bool = False) -> Any:
        """A setting's value, or else `default`. That is shown as assumed, unless it is None."""
        value = self.peek(name)
        if value is UNTOLD:
            raise self._asking_for(name)
        if isinstance(value, Untold) and value.cure:
            raise TrainerStops(value.location, value.why, value.cure)
        if isinstance(value, Untold):
            raise NeedsValues(value.location, {name: ""}, value.why)
        taken = default if value is None else value
        if name in self.given:
            self.assumed[name] = self._setting(name, taken, "given")._replace(value=shown(taken))
        elif value is None and default is not None:
            self.assumed[name] = self._setting(name, default, "placeholder" if is_placeholder else "default")
        return taken

    def _asking_for(self, name: str) -> NeedsValues:
        """The values of the trainer's other flags that lack one are asked for with it."""
        assert isinstance(self.stated, InFlags)
        variable, cause = self.stated.lacking(name)
        untold = [key for key, value in self.stated.flag_values.items() if value is UNTOLD and key not in self.given]
        others = [self.stated.lacking(key)[0] for key in untold if key in self.vocabulary.modelled]
        why = f"The running shell supplies this value, from {cause or 'a variable'}."
        return NeedsValues(self.place(name), dict.fromkeys([variable or name, *filter(None, others)], ""), why)

    @property
    def has_placeholder(self) -> bool:
        """Whether a value that was asked for so far is made up."""
        return any(each.kind == "placeholder" for each in self.assumed.values())

    def is_quoted(self, name: str) -> bool:
        """Whether a JSON file has text for this setting."""
        holder = self._part_with(name)[0] or self.stated
        is_json = type(holder) is InMapping and holder.source.is_json
        return is_json and name not in self.given and isinstance(self.peek(name), str)

    def is_on(self, name: str) -> bool:
        """A switch, which a command line may also give as `1` or `yes`."""
        return str(self.get(name)).lower() in ("true", "1", "yes", "y", "t")

    def number(self, name: str, default: float, least: float = 0, is_placeholder: bool = False) -> float:
        return self.to_number(name, self.get(name, default, is_placeholder), least)

    def optional(self, name: str, least: float = 0) -> float | None:
        return None if (value := self.get(name)) is None else self.to_number(name, value, least)

    def to_number(self, name: str, value: Any, least: float = 0) -> float:
        try:
            number = to_amount(value) if least >= 1 else to_number_or_amount(value)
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
            # A fork may have a name of its own, but hardly one that is a letter away.
            error = TrainerStops if get_close_matches(value, choices, cutoff=0.85) else InputError
            raise error(self.place(name), f"The trainer has no {quoted(value)}.", suggestion(value, choices))
        if name in self.given:
            self.given[name] = value  # A given `none` is a word here, and does not take the setting out.
        return value

    def processes(self, spreads_batches: bool = False) -> int:
        """How many devices take a batch each. With `spreads_batches`, one process uses all that it sees."""
        processes = self.launch.processes
        self.asked.update([WORLD_SIZE, NODES, PER_NODE])
        if WORLD_SIZE in self.given:
            return self.count(WORLD_SIZE, 1)
        self.grounds |= self.launch.grounds
        if processes.is_alone and spreads_batches and processes.visible:
            processes = replace(processes, per_node=processes.visible, total=None)
        elif processes.is_alone and not self.given.keys() & {NODES, PER_NODE}:
            return self.count(WORLD_SIZE, 1)
        if self.given.keys() & {NODES, PER_NODE}:
            processes = replace(processes, total=None)
        return processes.count(self._factor)

    def _factor(self, name: str, stated: int | None) -> int:
        if stated is not None and name not in self.given:
            return stated
        if name in self.given:
            return self.count(name, 1)
        self.assumed[name] = self._setting(name, 1, "placeholder")
        return 1

    def version(self, package: str, newest: str, is_shown: bool = True, parts: int = 2) -> Version:
        """That which is given or pinned, or else the newest. It is shown where it decides the curve."""
        name = f"version({package})"
        self.asked.add(name)
        pin = None if name in self.given else self.stated.files.pin(package)
        text = self.options.values.get(name, pin.version if pin else newest).strip("'\"")
        version = version_of(text, parts)
        if version is None:
            raise InputError(Location(subject=name), f"{quoted(text)} is no version.", f"Write one such as {newest}.")
        if name in self.given:
            self.given[name] = text
        if is_shown or name in self.given:
            setting = self._setting(name, text, "given" if name in self.given else "default")._replace(value=text)
            self.assumed[name] = setting._replace(place=Place(pin.path, pin.line)) if pin else setting
        return version

    def assume(self, outside: Assumed) -> None:
        """Show a variable, an argument or a file that a launch script has asked about."""
        value = UNSET if outside.value is None else outside.value
        kind: Kind = "given" if outside.is_given else "default"
        self.assumed.setdefault(outside.name, Setting(outside.name, value, Place(self.source.path, outside.line), kind))

    def data_of(self, path: str) -> Any:
        """What a YAML or JSON file holds, which the design then keeps. None if it cannot be read."""
        text = self.stated.read(path)
        try:
            return None if text is None else Source(path, text).data
        except InputError:
            return None

    def open_part(self, name: str, path: str) -> bool:
        """Take the keys of the config at `path` as those below the setting `name`. False if it cannot be read."""
        source = config_source(self.stated, path)
        if source is None or not isinstance(self.data_of(path), dict):
            return False
        self.parts = self.parts | {name: InMapping(source, self.stated.files)}
        return True

    def note(self, code: str, message: str) -> None:
        self.notes.append(info(code, message))

    def finding(
        self,
        rule: Rule,
        name: str,
        message: str,
        fix: str = "",
        values: Mapping[str, Any] = {},
        severity: Severity | None = None,
    ) -> None:
        """Report a mistake in a setting. The fix with the label `fix` writes `values`."""
        settings = self.changed(values)

        def edits(source: Source) -> list[Edit]:
            opened = {path: file.text for path, file in self.stated.files.opened.items()}
            return list(self.stated.ways_to_write(settings, opened | {self.source.path: source.text}))[-1]

        self.fixes[message] = values
        location = self.location(name)
        if not any((each.location, each.message) == (location, message) for each in self.findings):
            self.findings.append(rule.at(location, message, editing(fix, edits, values) if values else None, severity))


def _as_given(text: str) -> Any:
    """`1,500` stays text, and is a count to the setting that takes one."""
    return text if "thousands" in comma_meanings(text) else typed(text)


def _launch_in(words: list[Word], stated: InMapping | InFlags) -> Launch:
    """A command line that the user has given: a whole launch line, or only flags."""
    first = next((word for word in words if not re.match(r"\w+=", word.outline)), None)
    if first and is_known_command(first):
        return launch_of(words, read=stated.files.text_of)
    return Launch(arguments=[_as_flag(word) for word in words])


def _as_flag(word: Word) -> Word:
    """`name=value` overrides a config."""
    return Word.of(f"--{word.outline}") if re.match(r"[a-z][\w.-]*=", word.outline) else word
