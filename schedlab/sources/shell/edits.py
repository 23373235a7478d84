"""The edits that give a command's flags other values.

A value may be written far from its flag, in a variable that others use too. So each place is tried in turn, from where
the value is written to the command itself, and the edited script is followed to see that nothing else has changed.
"""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from schedlab.core.errors import ExportRefused, InputError
from schedlab.sources.edits import Edit, span_of
from schedlab.sources.settings import REMOVED, Setting, is_number_as_written
from schedlab.sources.shell.flags import Flag, flags_in
from schedlab.sources.shell.script import follow
from schedlab.sources.shell.values import Command
from schedlab.sources.surroundings import Surroundings

_VALUE = re.compile(
    r"""(?:[ \t=]|\\\r?\n)+(?!--?[A-Za-z]|\d?[<>])(?:'[^']*'|"[^"]*"|\$\(\(.*?\)\)+|[^\s\\;&|()#"'])+"""
)
_OF_SCHEDULE = re.compile("lr|learning|warm|epochs")
Change = tuple[int, int, str]
"""A range of the script, and its new text."""


def setting_edits(path: str, text: str, changes: Iterable[tuple[Setting, Any]]) -> list[Edit]:
    """The edits that give each setting's flag its value. True is a flag alone, and False takes the flag out."""
    by_command: dict[tuple[int, Surroundings], dict[str, Any]] = {}
    for setting, value in changes:
        command = (setting.command or 0, setting.surroundings or Surroundings())
        by_command.setdefault(command, {})[setting.flag or ""] = False if value is REMOVED else value
    found = [change for command, wanted in by_command.items() for change in _Editor(path, text, *command, wanted).run()]
    return [Edit(span_of(path, text, start, end), new) for start, end, new in found]


def _is_pair(name: str) -> bool:
    """Whether it is written as `name=value`, with no dashes."""
    return not name.startswith("-")


def _tail(name: str, value: Any) -> str:
    """What follows a flag's name."""
    if _is_pair(name):
        return f"={shlex.quote(_plain(value))}"
    return "" if value is True else f" {_spelt(value)}"


def _texts(flag: Flag | None) -> list[str] | None:
    return None if flag is None else [word.outline for word in flag.given]


def _has(flag: Flag | None, value: Any) -> bool:
    if flag is None or value is False:
        return flag is None and value is False
    texts = _texts(flag) or []
    if value is True:
        return not texts or texts[0].lower() not in ("false", "0", "no")
    wanted = value if isinstance(value, list) and not _is_pair(flag.text) else [value]
    texts = texts if flag.has_list else texts[:1]
    pairs = zip(texts, wanted, strict=False)
    return len(texts) == len(wanted) and all(
        text == _plain(each) or is_number_as_written(text, each) for text, each in pairs
    )


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else re.sub(r"(?<=\d)e-0(\d)\b", r"e-\1", json.dumps(value))


def _spelt(value: Any) -> str:
    return " ".join(map(_spelt, value)) if isinstance(value, list) else shlex.quote(_plain(value))


class _Editor:
    def __init__(self, path: str, text: str, index: int, surroundings: Surroundings, wanted: dict[str, Any]) -> None:
        self.path = path
        self.text = text
        self.index = index
        self.surroundings = surroundings
        self.wanted = wanted
        self.before = follow(text, path, surroundings).commands
        self.command = self.before[index]
        self.has_pairs = any(map(_is_pair, wanted))

    def _last_flags(self, command: Command) -> dict[str, Flag]:
        """A flag that comes later wins."""
        return {flag.text: flag for flag in flags_in(command.words, self.has_pairs)}

    def run(self) -> list[Change]:
        made: list[Change] = []
        now = self.before
        for name, value in self.wanted.items():
            if _has(self._last_flags(now[self.index]).get(name), value):
                continue
            for changes in self._ways(name, value):
                after = self._followed([*made, *changes])
                if (
                    after
                    and _has(self._last_flags(after[self.index]).get(name), value)
                    and self._spares_the_rest(after)
                ):
                    made += changes
                    now = after
                    break
            else:
                what = f"No edit of this script gives {name} its new value and leaves the rest as it is."
                raise ExportRefused(
                    self.path, what, "Write that flag into the command itself, or export to a new file."
                )
        return _united(made)

    def _followed(self, changes: list[Change]) -> list[Command] | None:
        parts = []
        position = 0
        for start, end, new in _united(changes):
            if start < position:
                return None
            parts += [self.text[position:start], new]
            position = end
        try:
            commands = follow("".join([*parts, self.text[position:]]), self.path, self.surroundings).commands
        except InputError:
            return None
        return commands if len(commands) == len(self.before) else None

    def _spares_the_rest(self, after: list[Command]) -> bool:
        """Text such as `out/$LR` may follow a new value. So may the other runs of this very command."""
        new_values = [_plain(value) for value in self.wanted.values()]
        for old_command, new_command in zip(self.before, after, strict=True):
            old = self._last_flags(old_command)
            new = self._last_flags(new_command)
            for name in old.keys() | new.keys():
                if _texts(old.get(name)) == _texts(new.get(name)):
                    continue
                is_own = name in self.wanted and old_command.end == self.command.end
                if is_own and _has(new.get(name), self.wanted[name]):
                    continue
                texts = set(_texts(new.get(name)) or ()) - set(_texts(old.get(name)) or ())
                if not texts or not all(_embeds(text, new_values) for text in texts):
                    return False
        return True

    def _ways(self, name: str, value: Any) -> Iterator[list[Change]]:
        flags = flags_in(self.command.words, self.has_pairs)
        own = [flag for flag in flags if flag.text == name]
        if value is False:
            ranges = [(flag.place[0] - len(self._gap_before(flag)), self._end_of(flag)) for flag in own if flag.place]
            yield [(start, end, "") for start, end in ranges]
            yield [(flag.place[0], self._end_of(flag), "") for flag in own if flag.place]
            return
        if own:
            yield from ([change] for change in self._changed(own[-1], value))
        words = name + _tail(name, value)
        kept = [flag for flag in flags if flag.place and self.wanted.get(flag.text) is not False]
        # A new flag follows the last one that is about the schedule, and takes its layout.
        for neighbour in [*[flag for flag in kept if _OF_SCHEDULE.search(flag.text)][-1:], *kept[-1:]]:
            end = self._end_of(neighbour)
            yield [(end, end, (self._gap_before(neighbour) or " ") + words)]
        if self.command.end is not None:
            yield [(self.command.end, self.command.end, f" {words}")]

    def _changed(self, flag: Flag, value: Any) -> Iterator[Change]:
        if flag.values and not isinstance(value, list) and not flag.has_list:
            for start, end in flag.values[0].places:
                yield from ((start, end, new) for new in dict.fromkeys([_spelt(value), _plain(value)]))
        if flag.place:
            yield flag.place[1], self._end_of(flag), _tail(flag.text, value)

    def _gap_before(self, flag: Flag) -> str:
        """The spaces before a flag, with the line end if it has a line of its own."""
        start = flag.place[0] if flag.place else 0
        return str(re.findall(r"(?:\s|\\\r?\n)*$", self.text[max(start - 200, 0) : start])[0])

    def _end_of(self, flag: Flag) -> int:
        """The end of what is written beside the flag. A value that comes from a variable is written elsewhere."""
        end = flag.place[1] if flag.place else 0
        for _ in flag.given if flag.has_list else flag.given[:1]:
            if found := _VALUE.match(self.text, end):
                end = found.end()
        return end


def _embeds(text: str, values: list[str]) -> bool:
    """Whether a word is longer text around one of the values, and no number."""
    return not re.fullmatch(r"[\d.eE+-]+", text) and any(value in text and value != text for value in values)


def _united(changes: list[Change]) -> list[Change]:
    """In the order of the text. Several that insert at one place become one."""
    united: dict[tuple[int, int], str] = {}
    for start, end, new in dict.fromkeys(changes):
        united[start, end] = united.get((start, end), "") + new
    return [(start, end, new) for (start, end), new in sorted(united.items())]
