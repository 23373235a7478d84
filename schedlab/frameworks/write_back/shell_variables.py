"""Edits of a launch script's flags that spare whatever else uses their variables."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from schedlab.sources.edits import Edit, span_of
from schedlab.sources.settings import Setting
from schedlab.sources.shell import flags
from schedlab.sources.shell.flags import Flag, flags_in
from schedlab.sources.shell.parser import commands

_VARIABLE_VALUE = re.compile(r"""[ \t=]+(?:\\\r?\n[ \t]*)?(("?)\$(?:\w+|\{[^}]*\})\2)(?![^\s\\;&|)"])""")
"""After a flag: a value that is one variable."""
_ASSIGNMENT = re.compile(r"""(?<![\w$/.{-])([A-Za-z_]\w*)\+?=("[^"]*"|'[^']*'|\([^)]*\)|[^\s;]*)""")
_LOOP = re.compile(r"\bfor +(\w+) +in +([^;\n]*)")
_COMMENT = re.compile(r"(?<!\S)#.*")


def setting_edits(path: str, text: str, changes: Iterable[tuple[Setting, Any]]) -> list[Edit]:
    """A variable changes where it is assigned, unless another flag takes it too. Then the flag gets its own value."""
    changes = list(changes)
    edits = flags.setting_edits(path, text, changes)
    every = [flags_in(words) for words in commands(text, path)]
    wanted = {}
    for setting, value in changes:
        # A flag that comes later wins.
        if flag := {each.name.text: each for each in every[setting.command or 0]}.get(setting.flag):
            wanted[flag.name] = (flag, setting, value)
    for flag, setting, value in wanted.values():
        use = _VARIABLE_VALUE.match(text, flag.name.end)
        if use is None or not flag.values:
            continue
        word = flag.values[0]
        sharers = [each.name for command in every for each in command if word in each.values]
        if all(name in wanted and wanted[name][2] == value for name in sharers):
            continue
        for edit in flags.setting_edits(path, text, [(setting, value)]):
            if edit.span == span_of(path, text, word.start, word.end):
                edits.remove(edit)
                edits.append(Edit(span_of(path, text, *use.span(1)), edit.text))
    return edits


def other_uses(old: str, new: str, own: Collection[Flag]) -> Iterator[tuple[str, list[int]]]:
    """Each variable that has changed, with the lines of the new text that use it, other than for the `own` flags."""
    code = _COMMENT.sub(lambda comment: " " * len(comment[0]), new)
    before = {found[0] for found in _assignments(_COMMENT.sub("", old))}
    assignments = _assignments(code)
    changed = [found for found in assignments if found[0] not in before]
    values = [use.span(1) for flag in own if (use := _VARIABLE_VALUE.match(code, flag.name.end))]
    for assignment in changed:
        name = assignment[1]
        uses = [start for start in _uses(code, name) if not any(first <= start < last for first, last in values)]
        uses = [start for start in uses if not assignment.start() <= start < assignment.end()]
        aliases = [each for each in assignments if re.fullmatch(rf'"?\$\{{?{name}\}}?"?', each[2]) and each[1] != name]
        changed += [each for each in aliases if each not in changed]
        uses = [start for start in uses if not any(each.start() <= start < each.end() for each in aliases)]
        # A variable that holds the flags themselves is used once by their command.
        holds_flags = any(assignment.start() <= flag.name.start < assignment.end() for flag in own)
        if len(uses) > holds_flags:
            yield name, sorted({code.count("\n", 0, start) + 1 for start in uses})


def _assignments(code: str) -> list[re.Match[str]]:
    return [*_ASSIGNMENT.finditer(code), *_LOOP.finditer(code)]


def _uses(code: str, name: str) -> list[int]:
    """In arithmetic, a variable needs no `$`."""
    found = [use.start() for use in re.finditer(rf"\$\{{?{name}\b", code)]
    sums = re.finditer(r"\(\(.*\)\)|\blet .*", code)
    return found + [each.start() for each in sums if re.search(rf"(?<![\w${{]){name}\b", each[0])]
