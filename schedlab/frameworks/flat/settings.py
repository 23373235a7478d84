"""One reading of a trainer's settings: the file's, those that are given over them, and all that is assumed."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import PurePath
from typing import Any

from schedlab.core.diagnostics import Diagnostic, Rule, info, warning
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.frozen import build, to_amount
from schedlab.core.location import Location, in_option
from schedlab.design.model import Design
from schedlab.design.origin import Anchor, Assumption, Origin
from schedlab.frameworks.flat import shell
from schedlab.frameworks.flat.files import UNTOLD, Changes, InFlags, InMapping, Stated
from schedlab.frameworks.lint import REPEATED_KEY, Lint
from schedlab.frameworks.source import Imported, NeedsValues, ReadOptions, Source, unused_value
from schedlab.frameworks.stored import told
from schedlab.frameworks.write_back.fixes import editing
from schedlab.pyreader.inputs import shown, typed, words_of
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.sources.edits import Edit, edits_between

CUT_OFF = Rule("flags-cut-off", "error", "A comment or a missing `\\` ends a command, so the flags below it are lost")
WORLD_SIZE, UPDATES = "world_size", "updates_per_epoch"
"""No file holds these: they come with the launch and with the data."""


@dataclass(frozen=True)
class Trainer:
    """What is particular to one trainer."""

    draw: Callable[["Settings"], tuple[Schedule, Run]]
    claims: Callable[[Collection[str], str], int]
    """A score for the names that a file or a command states. The text is the command, or empty."""
    rate: str
    """The setting that a finding about the curve points to."""
    aliases: tuple[tuple[str, str], ...] = ()
    dash: str = "_"

    def launches(self, source: Source) -> dict[str, InFlags]:
        """The commands that start it, by label."""
        found = (
            InFlags(source.text, words, dict(self.aliases), self.dash)
            for words in shell.commands(source.text, source.name)
            if words
        )
        own = [each for each in found if self.claims(each.values, " ".join(word.text or "" for word in each.words))]
        whole = [each for each in own if not (each.words[0].text or "").startswith("--")] or own
        return {f"command {number}": each for number, each in enumerate(whole, 1)}

    def detect(self, source: Source) -> int:
        if not shell.is_shell(source):
            return self.claims(source.data, "")
        own = self.launches(source).values()
        return max(
            (self.claims(each.values, " ".join(word.text or "" for word in each.words)) for each in own), default=0
        )


class Settings:
    def __init__(self, trainer: Trainer, source: Source, options: ReadOptions) -> None:
        is_shell = shell.is_shell(source)
        self.trainer, self.source, self.options, self.is_shell = trainer, source, options, is_shell
        launches = trainer.launches(source) if is_shell else {}
        self.variants = tuple(launches) if len(launches) > 1 else ()
        self.variant = _chosen(self.variants, options.variant)
        if is_shell and not launches:
            raise InputError(source.name, "No command in it starts the trainer.", "Give the launch script.")
        self.stated: Stated = launches[self.variant or "command 1"] if is_shell else InMapping(source)
        self.words = words_of(options.arguments)
        flags = InFlags(
            "", [shell.Word(part, 0, 0) for word in self.words for part in _split(word)], dict(trainer.aliases)
        )
        self.given: dict[str, Any] = {WORLD_SIZE: flags.processes} if flags.processes > 1 else {}
        self.given |= {
            **flags.values,
            **{name.lstrip("-").replace("-", "_"): typed(text) for name, text in options.values.items()},
        }
        self.changes: Changes = {}
        """What an export tries in place of the file's own."""
        self.assumptions: dict[str, Assumption] = {}
        self.asked: set[str] = set()
        self.loaded: dict[str, Source] = {}
        self.notes: list[Diagnostic] = []
        self.findings: list[Diagnostic] = []

    def place(self, name: str) -> Location:
        return Location(subject=name) if name in self.given else Location(self.source.name, self._line(name), name)

    def _line(self, name: str) -> int:
        return self.stated.line(name if name in self.stated.values else self.trainer.rate)

    def peek(self, name: str) -> Any:
        """None if nothing states it."""
        self.asked.add(name)
        return {**self.stated.values, **self.given, **self.changes}.get(name)

    def get(self, name: str, default: Any = None, is_placeholder: bool = False) -> Any:
        """A default is shown as assumed, unless it is None."""
        if (value := self.peek(name)) is UNTOLD:
            raise NeedsValues(self.source.name, {name: ""}, f"Line {self._line(name)} takes it from the shell.")
        if name in self.given or (value is None and default is not None):
            kind = "given" if name in self.given else "placeholder" if is_placeholder else "default"
            fields = {"name": name, "value": shown(default if value is None else value), "kind": kind}
            self.assumptions[name] = build(
                Assumption, fields | {"file": PurePath(self.source.name).name, "line": self._line(name)}
            )
        return default if value is None else value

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
        return value

    def processes(self) -> int:
        if WORLD_SIZE not in self.given and self.stated.processes > 1 and WORLD_SIZE not in self.changes:
            self.asked.add(WORLD_SIZE)
            return self.stated.processes
        return self.count(WORLD_SIZE, 1)

    def load(self, path: str) -> Source:
        """Another file of the project, which the design then keeps."""
        self.loaded[path] = Source.from_bytes(self.source.project.read(path), path)
        return self.loaded[path]

    def note(self, code: str, message: str) -> None:
        self.notes.append(info(code, message))

    def finding(self, rule: Rule, name: str, message: str, fix: str = "", changes: Changes | None = None) -> None:
        def edits(source: Source) -> list[Edit]:
            text = Settings(self.trainer, source, self.options).stated.text_with(changes or {})
            return edits_between(source.path, source.text, text)

        location = Location(self.source.name, self._line(name))
        self.findings.append(rule.at(location, message, editing(fix, edits) if changes else None))

    def imported(self, format: str) -> Imported:
        schedule, run = self.trainer.draw(self)
        assumptions = tuple(self.assumptions.values())
        if not self.options.assume and (asked := {a.name: a.value for a in assumptions if a.kind != "given"}):
            raise NeedsValues(self.source.name, asked)
        anchor = Anchor(
            schedule=LEARNING_RATE, file=PurePath(self.source.name).name, line=self._line(self.trainer.rate)
        )
        fields: dict[str, Any] = {
            "arguments": self.words,
            "values": tuple(self.options.values.items()),
            "length": self.options.length,
        }
        fields |= {"assumptions": assumptions, "anchors": (anchor,)}
        if self.loaded:
            files = [{"name": name, "text": file.text, "encoding": file.encoding} for name, file in self.loaded.items()]
            fields |= {"files": files, "folder": f"{self.source.project.name}/{self.source.folder}"}
        origin = build(Origin, dict(self.source.origin(format, self.variant)) | fields)
        unused = [
            unused_value(name, sorted(self.asked))
            for name in self.options.values
            if name.lstrip("-").replace("-", "_") not in self.asked
        ]
        unused += [
            warning("value-unused", f"--{name} was given, but nothing needed it.", f"Did you mean --{close[0]}?")
            for name in self.given.keys() - self.asked - self.options.values.keys()
            if (close := get_close_matches(name, self.asked, 1, 0.9))
        ]
        chosen = [info("variant-chosen", f"This is {self.variant} of {len(self.variants)}.")] if self.variants else []
        mistakes = [replace(each, fix=None) for each in self.all_findings() if each.severity != "info"]
        messages = (*chosen, *mistakes, *self.notes, *map(told, assumptions), *unused)
        return Imported(Design(schedules={LEARNING_RATE: schedule}, run=run, origin=origin), messages, self.variants)

    def all_findings(self) -> list[Diagnostic]:
        """Once the curve is drawn."""
        if not isinstance(self.stated, InFlags):
            (lint := Lint(self.source)).repeated_keys(among=self.asked)
            return self.findings + lint.findings
        starts = [words[0] for words in shell.commands(self.source.text, self.source.name) if words]
        end = self.stated.words[0].start
        after = next((word for word in starts if word.start > end), None)
        if after is None or not self.source.text.startswith("--", after.start):
            return self.findings
        place = Location(self.source.name, self.source.text.count("\n", 0, after.start) + 1)
        message = (
            f"The command has ended above {after.text}, so the trainer gets no flag from here on. "
            "End each line with \\, and take out any comment or empty line between them."
        )
        return [*self.findings, CUT_OFF.at(place, message)]


def lint(trainer: Trainer, source: Source, variant: str | None) -> list[Diagnostic]:
    options = ReadOptions(source.read_with.values, None, variant, source.read_with.arguments)
    trainer.draw(settings := Settings(trainer, source, options))
    return settings.all_findings()


def _split(word: str) -> list[str]:
    """`--name=value`, and the `name=value` that overrides a config."""
    found = re.fullmatch(r"(?:--)?([a-z][\w-]*)=(.*)", word, re.DOTALL)
    return [f"--{found[1]}", found[2]] if found else [word]


def _chosen(variants: tuple[str, ...], wanted: str | None) -> str | None:
    if wanted is None or not variants:
        return variants[0] if variants else None
    if (label := wanted if wanted in variants else f"command {wanted}") not in variants:
        raise InputError(
            in_option("variant"), f"There is no {quoted(wanted)}.", f"Give a number from 1 to {len(variants)}."
        )
    return label


RULES = (CUT_OFF, REPEATED_KEY)
