"""What a file states by name, and its text with other values."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from schedlab.frameworks.flat.shell import Word
from schedlab.frameworks.source import Source
from schedlab.pyreader.inputs import CommandLine, typed
from schedlab.sources.yaml.data import deep_copy, mapping
from schedlab.sources.yaml.edit import rewrite

Changes = Mapping[str, Any]
"""None takes a setting out."""
UNTOLD = object()
"""The value of a flag that only the running shell could tell."""
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
_LISTED_DEVICES = re.compile(r"(?:_VISIBLE_DEVICES=|--include \w+:)(\d+(?:,\d+)*)")


class Stated:
    values: Mapping[str, Any]
    processes = 1

    def line(self, name: str) -> int:
        raise NotImplementedError

    def text_with(self, changes: Changes) -> str:
        raise NotImplementedError

    def launching(self, processes: int) -> Changes:
        """The changes that start so many, if the file holds its launcher's flag."""
        flag = next((name for name in ("nproc_per_node", "num_processes", "num_gpus") if name in self.values), None)
        nodes = self.values.get("nnodes", 1)
        return (
            {flag: processes // nodes} if flag and type(nodes) is int and nodes > 0 and processes % nodes == 0 else {}
        )


class InMapping(Stated):
    def __init__(self, source: Source) -> None:
        self.source, self.values = source, mapping(source.data)

    def line(self, name: str) -> int:
        return self.source.document.line((name,))

    def text_with(self, changes: Changes) -> str:
        data = deep_copy(self.source.data) | changes
        return rewrite(self.source.document, {k: v for k, v in data.items() if v is not None or k not in changes})


@dataclass(frozen=True)
class _Flag:
    name: Word
    values: list[Word]

    @property
    def end(self) -> int:
        """Of what is written beside its name."""
        return max((word.end for word in self.values if word.start > self.name.end), default=self.name.end)


class InFlags(Stated):
    def __init__(self, text: str, words: Sequence[Word], aliases: Mapping[str, str] = {}, dash: str = "_") -> None:
        """`dash` joins the words of a new flag."""
        self.text, self.words, self.dash, self.flags = text, words, dash, dict[str, _Flag]()
        last = None
        for word in words:
            if _FLAG.fullmatch(word.text or ""):
                name = (word.text or "").lstrip("-").replace("-", "_")
                last = self.flags[aliases.get(name, name)] = _Flag(word, [])
            elif last and not re.match(r"\d?[<>]", word.text or ""):
                last.values.append(word)
            else:
                last = None
        self.values = {name: _value(flag.values) for name, flag in self.flags.items()}
        line = [word.text or "?" for word in words]
        listed = _LISTED_DEVICES.search(" ".join(line))
        counted = CommandLine.of(line).processes
        self.processes = counted if counted > 1 or not listed else listed[1].count(",") + 1

    def line(self, name: str) -> int:
        flag = self.flags.get(name)
        word = (flag.values or [flag.name])[0] if flag else self.words[0]
        return self.text.count("\n", 0, word.start) + 1

    def _gap_before(self, flag: _Flag) -> str:
        before = self.text[max(flag.name.start - 200, 0) : flag.name.start]
        return re.findall(r"(?:\s|\\\r?\n)*$", before)[0]

    def _own_end(self, flag: _Flag) -> int:
        """A value that comes from a variable is written elsewhere."""
        pattern = re.compile(r"""(?:[ \t=]+(?!--?[A-Za-z]|\d?[<>])(?:'[^']*'|"[^"]*"|[^\s\\;&|()#"'])+)*""")
        found = pattern.match(self.text, flag.name.end)
        return found.end() if found else flag.name.end

    def text_with(self, changes: Changes) -> str:
        edits, kept = [], [flag for name, flag in self.flags.items() if changes.get(name, True) not in (None, False)]
        near = next(
            (flag for flag in reversed(kept) if re.search("lr|learning|warm|epochs", flag.name.text or "")), kept[-1]
        )
        for name, value in changes.items():
            flag = self.flags.get(name)
            if flag and (value is None or value is False):
                edits.append((flag.name.start - len(self._gap_before(flag)), self._own_end(flag), ""))
            elif flag and flag.values and not isinstance(value, list) and not isinstance(self.values[name], list):
                edits.append((flag.values[0].start, flag.values[0].end, _spelt(value)))
            elif flag and value is not True:
                edits.append((flag.name.end, self._own_end(flag), f" {_spelt(value)}"))
            elif flag is None and value is not None and value is not False:
                own = f"--{name.replace('_', self.dash)}" + ("" if value is True else f" {_spelt(value)}")
                edits.append((self._own_end(near), self._own_end(near), (self._gap_before(near) or " ") + own))
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text


def _value(words: list[Word]) -> Any:
    if words and words[0].text is None:
        return UNTOLD
    values = [typed(word.text) for word in words if word.text is not None]
    is_list = len(values) > 1 and all(isinstance(each, int | float) for each in values)
    return values if is_list else values[0] if values else True


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_spelt, value))
    text = value if isinstance(value, str) else re.sub(r"(?<=\d)e-0(\d)\b", r"e-\1", json.dumps(value))
    return shlex.quote(text)
