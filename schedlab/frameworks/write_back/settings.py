"""New values of settings, as edits of the files that have them or as words of a command line."""

import re
import shlex
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from schedlab.pyreader.inputs import CommandLine, name_parts, name_tail, typed
from schedlab.sources import python
from schedlab.sources.edits import Edit
from schedlab.sources.settings import REMOVED, Setting
from schedlab.sources.shell import edits as shell
from schedlab.sources.spans import Place
from schedlab.sources.yaml import edit as yaml

_WRITERS = {"python": python.setting_edits, "yaml": yaml.setting_edits, "shell": shell.setting_edits}


def edits_for(settings: Iterable[Setting], texts: Mapping[str, str]) -> list[Edit]:
    """The edits that write each setting's value at its place. `texts` has the files by their paths."""
    by_file: dict[tuple[str, str], list[tuple[Setting, Any]]] = {}
    for setting in settings:
        if setting.syntax is not None and setting.file in texts:
            value = typed(setting.value) if setting.value else REMOVED
            by_file.setdefault((setting.file, setting.syntax), []).append((setting, value))
    return [
        edit for (path, syntax), changes in by_file.items() for edit in _WRITERS[syntax](path, texts[path], changes)
    ]


def is_named(setting: Setting, names: Iterable[str]) -> bool:
    """Whether one of the names stands for the setting, as `lr` and `opt.lr` do for `args.lr`."""
    own = name_parts(setting.name)
    return any(own[-len(tail) :] == tail for tail in map(name_tail, names))


def relaunched(words: tuple[str, ...], settings: Iterable[Setting], add: bool = False) -> tuple[str, ...]:
    """A command line with the settings' values in its flags. With `add`, the flags that it lacks come at its end."""
    result = list(words)
    for setting in settings:
        found = _range_of(setting, result)
        if found is not None:
            result[found] = _words_for(setting)
        elif add:
            result += _words_for(setting)
    return tuple(result)


def _words_for(setting: Setting) -> list[str]:
    """A setting without a flag is given as `--name=value`, which scripts that read `sys.argv` themselves take."""
    flag = setting.flag or f"--{setting.name}"
    if setting.spelling == "switch":
        return [flag]
    if setting.flag is None:
        return [f"{flag}={setting.value}"]
    if setting.spelling == "joined":
        return [f"{flag}={setting.value.replace(', ', ',')}"]
    value = typed(setting.value)
    return [flag, *map(str, value if isinstance(value, list) else [value])]


def _range_of(setting: Setting, words: list[str]) -> slice | None:
    """The words that give the setting. Where its flag comes twice, the later one wins."""
    flag = (setting.flag or f"--{setting.name}").replace("_", "-")
    starts = [index for index, word in enumerate(words) if word.partition("=")[0].replace("_", "-") == flag]
    if not starts:
        return None
    start = starts[-1]
    if isinstance(typed(setting.value), list) and setting.spelling != "joined":
        count = len(list(takewhile(lambda word: not re.match(r"--?[A-Za-z]", word), words[start + 1 :])))
    else:
        count = 0 if "=" in words[start] or setting.spelling == "switch" else 1
    return slice(start, start + 1 + count)


def words_giving(flag: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """The flag on a command line, with its value. Empty if it is not there."""
    found = _range_of(Setting("", "", Place("", 0), "given", flag), list(words))
    return words[found] if found else ()


def command_for(words: tuple[str, ...], script: str) -> str:
    """The whole command for a script's command line, which may lack the program."""
    line = CommandLine.of(words)
    return " ".join([shlex.join(line.launch) or f"python {script}", *map(shlex.quote, line.arguments)])
