"""The flags of one command, and the edits that give them other values."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from schedlab.core.errors import ExportRefused
from schedlab.sources.edits import Edit, span_of
from schedlab.sources.settings import REMOVED, Setting, is_number_as_written
from schedlab.sources.shell.parser import Word, commands, is_inside_word

_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
_REDIRECTION = re.compile(r"\d?[<>]")
_VALUE = re.compile(r"""[ \t=]+(?!--?[A-Za-z]|\d?[<>])(?:'[^']*'|"[^"]*"|[^\s\\;&|()#"'])+""")
_OF_SCHEDULE = re.compile("lr|learning|warm|epochs")


class Flag(NamedTuple):
    name: Word
    values: list[Word]


def flags_in(words: Sequence[Word]) -> list[Flag]:
    flags: list[Flag] = []
    takes_values = False
    for word in words:
        if _FLAG.fullmatch(word.text or ""):
            flags.append(Flag(word, []))
            takes_values = True
        elif takes_values and not _REDIRECTION.match(word.text or ""):
            flags[-1].values.append(word)
        else:
            takes_values = False
    return flags


def setting_edits(path: str, text: str, changes: Iterable[tuple[Setting, Any]]) -> list[Edit]:
    """The edits that give each setting's flag its value. True is a flag alone, and False takes the flag out.

    A value that comes from a variable changes where that is assigned.
    """
    every = commands(text, path)
    by_command: dict[int, dict[str, Any]] = {}
    for setting, value in changes:
        by_command.setdefault(setting.command or 0, {})[setting.flag or ""] = False if value is REMOVED else value
    ranges = [change for index, values in by_command.items() for change in _changes(path, text, every[index], values)]
    return [Edit(span_of(path, text, start, end), new) for start, end, new in ranges]


def _changes(path: str, text: str, words: Sequence[Word], values: dict[str, Any]) -> list[tuple[int, int, str]]:
    # A flag that comes later wins.
    flags = {flag.name.text or "": flag for flag in flags_in(words)}
    kept = [flag for name, flag in flags.items() if values.get(name) is not False]
    changes = []
    for name, value in values.items():
        hosts = [flags[name]] if name in flags else kept
        if "'" in _spelt(value):
            # The shell takes no quotes out of a variable's text, so such a value must stand in the command itself.
            hosts = [flag for flag in hosts if not is_inside_word(text, flag.name.start)]
        if not hosts:
            what = f"The value of {name} needs quotes, which do not work inside the variable that holds the flags."
            raise ExportRefused(path, what, "Write that flag into the command, or keep the flags in an array.")
        if name in flags:
            changes += _changed(text, flags[name], value)
        elif value is not False:
            changes.append(_added(text, hosts, name if value is True else f"{name} {_spelt(value)}"))
    return changes


def _added(text: str, flags: list[Flag], words: str) -> tuple[int, int, str]:
    """A new flag follows the last one that is about the schedule, and takes its layout."""
    neighbour = ([flag for flag in flags if _OF_SCHEDULE.search(flag.name.text or "")] or flags)[-1]
    end = _end_of(text, neighbour)
    return end, end, (_gap_before(text, neighbour) or " ") + words


def _changed(text: str, flag: Flag, value: Any) -> list[tuple[int, int, str]]:
    if value is False:
        return [(flag.name.start - len(_gap_before(text, flag)), _end_of(text, flag), "")]
    if flag.values and not isinstance(value, list) and not _has_list(flag):
        return [] if _says(flag.values[0], value) else [(flag.values[0].start, flag.values[0].end, _spelt(value))]
    return [] if value is True else [(flag.name.end, _end_of(text, flag), f" {_spelt(value)}")]


def _says(word: Word, value: Any) -> bool:
    return word.text == value or is_number_as_written(word.text or "", value)


def _has_list(flag: Flag) -> bool:
    """Other words after a flag's value are the command's positional arguments."""
    return len(flag.values) > 1 and all(re.fullmatch(r"[\d.eE+-]+", word.text or "") for word in flag.values)


def _gap_before(text: str, flag: Flag) -> str:
    """The spaces before a flag, with the line end if it has a line of its own."""
    before = text[max(flag.name.start - 200, 0) : flag.name.start]
    return re.findall(r"(?:\s|\\\r?\n)*$", before)[0]


def _end_of(text: str, flag: Flag) -> int:
    """The end of what is written beside the flag. A value that comes from a variable is written elsewhere."""
    end = flag.name.end
    for _ in flag.values if _has_list(flag) else flag.values[:1]:
        if found := _VALUE.match(text, end):
            end = found.end()
    return end


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_spelt, value))
    text = value if isinstance(value, str) else re.sub(r"(?<=\d)e-0(\d)\b", r"e-\1", json.dumps(value))
    return shlex.quote(text)
