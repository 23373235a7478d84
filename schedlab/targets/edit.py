"""Changing a YAML or JSON file in place.

A writer changes a copy of the file's data. `rewrite` then splices the text until it loads as that
data, so every byte that need not change stays. A change inside an anchor shows up in its aliases
on the next pass, which pins them to the values that they had.
"""

import json
import re
from itertools import pairwise
from textwrap import wrap
from typing import Any

import yaml

from schedlab import yamltext
from schedlab.errors import ExportRefused
from schedlab.targets.layout import Entry, Node, lay_out
from schedlab.targets.source import Source
from schedlab.yamltext import Keys

_PASSES = 60
_NUMBERS = yaml.representer.SafeRepresenter()
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_NOTHING_MORE = re.compile(r"[ \t]*(,?)[ \t]*(#[^\r\n]*)?(?=[\r\n])")


def copy(data: Any) -> Any:
    """A deep copy in which aliases share nothing."""
    if isinstance(data, dict):
        return {key: copy(value) for key, value in data.items()}
    return [copy(item) for item in data] if isinstance(data, list) else data


def put(data: Any, keys: Keys, value: Any) -> None:
    """Set the value at `keys`, making the mappings on the way."""
    for key, inner in pairwise(keys):
        if isinstance(data, dict) and not isinstance(data.get(key), dict | list if isinstance(inner, int) else dict):
            data[key] = {}
        data = data[key]
    data[keys[-1]] = value


def same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and (one == other or (one != one and other != other))


def flow(value: Any, as_json: bool = False) -> str:
    """A value on one line, with numbers that PyYAML reads as numbers.

    >>> print(flow({"lr": [[0, 3e-5]], "name": "a: b"}))
    {lr: [[0, 3.0e-05]], name: "a: b"}
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(k, as_json)}: {flow(v, as_json)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(flow(item, as_json) for item in value) + "]"
    if isinstance(value, str) and as_json:
        return json.dumps(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _NUMBERS.represent_data(value).value
    plain = not isinstance(value, str) or re.fullmatch(r"[A-Za-z_][\w ./-]*", value, re.ASCII)
    text = yaml.safe_dump(value, default_style=None if plain else '"', allow_unicode=True, width=10**9)
    return text.removesuffix("...\n").strip()


def block(value: Any, step: int = 2) -> list[str]:
    """The lines of a mapping or list as a person would write them."""
    lines = []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        head = f"{flow(key)}:" if isinstance(value, dict) else "-"
        if not _is_tall(item):
            lines.append(f"{head} {flow(item)}")
        elif isinstance(value, dict):
            lines += [head, *(" " * step + line for line in block(item, step))]
        else:
            lines += [("  " if index else "- ") + line for index, line in enumerate(block(item, step))]
    return lines


def dump(data: dict[Any, Any], *comments: str) -> str:
    """A new file."""
    return "\n".join([*comment_lines(*comments), *block(data), ""])


def comment_lines(*texts: str) -> list[str]:
    """Users' text as comments, for YAML and Python alike."""
    lines = [part for text in texts for line in text.splitlines() for part in wrap(line, 100) or [""]]
    return [("# " + "".join(c if c.isprintable() else " " for c in line)).rstrip() for line in lines]


def _is_tall(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict | list) for item in value)
    return isinstance(value, dict) and bool(value)


def rename(source: Source, keys: Keys, name: str) -> str:
    """The text with the key at `keys` spelt `name`, wherever it is written."""
    node, mark = source.document.root, None
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            mark, node = [pair for pair in node.value if str(pair[0].value).lower() == str(key).lower()][-1]
        elif isinstance(node, yaml.SequenceNode):
            node = node.value[int(key)]
    if mark is None:
        return source.text
    return source.text[: mark.start_mark.index] + flow(name, source.is_json) + source.text[mark.end_mark.index :]


def rewrite(source: Source, wanted: Any) -> str:
    """The text of `source`, changed as little as possible so that it loads as `wanted`."""
    current = source
    for _ in range(_PASSES):
        if same(current.data, wanted):
            return current.text
        splicer = _Splicer(current.text, source.is_json)
        splicer.patch(lay_out(current.text), current.data, wanted, None)
        current = Source(source.name, splicer.result())
    raise ExportRefused(source.name, "Its layout cannot be edited in place.", "Export to a new file.")


class _Splicer:
    """One pass over a text."""

    def __init__(self, text: str, as_json: bool) -> None:
        self.text, self.as_json = text, as_json
        self.newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
        self.step = len(found[1]) if (found := re.search(r"^[^\s#].*:\s*\n( +)[^\s#-]", text, re.MULTILINE)) else 2
        self.splices: list[tuple[int, int, str]] = []
        self.changed: set[str] = set()  # anchors whose aliases must wait for the next pass
        self.lost: set[str] = set()  # anchors whose aliases must be written out

    def result(self) -> str:
        pieces, done = [], 0
        for start, end, text in sorted(self.splices, key=lambda splice: splice[0]):
            pieces += [self.text[done:start], text]
            done = max(done, end)
        return "".join([*pieces, self.text[done:]])

    def patch(self, node: Node, old: Any, new: Any, entry: Entry | None) -> None:
        before = len(self.splices)
        if node.kind == "alias":
            self.patch_alias(node, old, new, entry)
        elif node.kind == "mapping" and isinstance(old, dict) and isinstance(new, dict) and node.entries and new:
            self.patch_mapping(node, old, new, entry)
        elif node.kind == "list" and isinstance(new, list) and node.entries and new:
            self.patch_list(node, old, new)
        elif not same(old, new):
            self.replace(node, new, entry)
        if node.anchor and node.kind != "alias" and len(self.splices) > before:
            self.changed.add(node.anchor)

    def patch_alias(self, node: Node, old: Any, new: Any, entry: Entry | None) -> None:
        if node.anchor in self.lost:
            self.replace(node, new, entry)
        elif node.anchor in self.changed or same(old, new):
            return
        elif isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
            self.write(node, entry, f"{{<<: *{node.anchor} }}", [f"<<: *{node.anchor}"])
        else:
            self.replace(node, new, entry)

    def patch_mapping(self, node: Node, old: dict[Any, Any], new: dict[Any, Any], place: Entry | None) -> None:
        keys = [e.key if e.key in old or e.key == "<<" else yamltext.parse(e.key, "").data for e in node.entries]
        last = dict(zip(keys, node.entries, strict=True))
        merge = last.pop("<<", None)
        if merge is None and not last.keys() & new.keys():
            self.replace(node, new, place)
            return
        inherited = old.keys() - last.keys()
        gone = [index for index, key in enumerate(keys) if key != "<<" and key not in new]
        waiting = False
        for index, (key, entry) in enumerate(zip(keys, node.entries, strict=True)):
            # In brackets, the commas allow one removal a pass.
            if key != "<<" and key not in new and (index == gone[0] or not node.flow):
                self.remove(node, index, index + 1)
            elif entry is merge:
                used = entry.value.aliases()
                waiting = bool(used & self.changed)
                if used & self.lost or inherited - new.keys():
                    self.replace(entry.value, {k: new[k] for k in new if k in inherited}, entry)
                    waiting = True
            elif entry is last.get(key):
                self.patch(entry.value, old[key], new.get(key, old[key]), entry)
        added = {k: v for k, v in new.items() if k not in last and not (k in old and (waiting or same(old[k], v)))}
        if added and not gone:
            self.insert(node, len(node.entries), added)

    def patch_list(self, node: Node, old: list[Any], new: list[Any]) -> None:
        """Items pair up from both ends, and the surplus goes in or out at one place."""
        shared = min(len(old), len(new))
        alike = [
            _likeness(old[-1 - i], new[-1 - i]) - _likeness(old[shared - 1 - i], new[shared - 1 - i])
            for i in range(shared)
        ]
        gains = [0.0]
        for gain in alike:
            gains.append(gains[-1] + gain)
        head = shared - gains.index(max(gains))
        surplus = len(new) - len(old)
        for index, entry in enumerate(node.entries):
            if index == head and surplus:
                if surplus > 0:
                    self.insert(node, head, new[head : head + surplus])
                else:
                    self.remove(node, head, head - surplus)
            if index < head or index + surplus >= head:
                self.patch(entry.value, old[index], new[index if index < head else index + surplus], entry)
        if head == len(old) and surplus > 0:
            self.insert(node, head, new[head:])

    def replace(self, node: Node, value: Any, entry: Entry | None) -> None:
        keep = f"&{node.anchor} " if node.anchor and node.kind == "scalar" and not _is_tall(value) else ""
        if not keep:
            self.lost |= node.anchors()
        self.write(node, entry, keep + flow(value, self.as_json), block(value, self.step) if _is_tall(value) else [])

    def write(self, node: Node, entry: Entry | None, inline: str, lines: list[str]) -> None:
        """Put a value in a node's place: as `lines` where the file's style allows, or else `inline`."""
        if entry is None or entry.slot is None:
            self.splices.append((node.start, node.end, inline if node.start < node.end else f" {inline}"))
        elif lines:
            end = self.line_end(node.end)
            self.splices += [(entry.slot, node.end, ""), (end, end, self.indented(lines, entry.column + self.step))]
        elif node.flow or (node.kind in ("scalar", "alias") and node.start < node.end):
            self.splices.append((node.start, node.end, inline))
        else:
            self.splices.append((entry.slot, node.end, f" {inline}"))

    def insert(self, node: Node, index: int, items: Any) -> None:
        neighbour = node.entries[max(index - 1, 0)]
        start, end, gap = neighbour.start, neighbour.value.end, self.indented([""], neighbour.column)
        if not node.flow:
            text = self.indented(block(items, self.step), neighbour.column)
            at = self.line_end(end) if index else start
            self.splices.append((at, at, text if index else text.lstrip() + gap))
            return
        singles = [{k: v} for k, v in items.items()] if isinstance(items, dict) else [[item] for item in items]
        gap = self.newline + self.text[start - neighbour.column : start] if self.starts_line(neighbour) else " "
        text = f",{gap}".join(flow(single, self.as_json)[1:-1] for single in singles)
        if index == 0:
            self.splices.append((start, start, f"{text},{gap}"))
        elif gap != " " and (rest := _NOTHING_MORE.match(self.text, end)):
            self.splices += [(end, end, "" if rest[1] else ","), (rest.end(), rest.end(), gap + text + rest[1])]
        else:
            self.splices.append((end, end, f",{gap}{text}"))

    def remove(self, node: Node, first: int, stop: int) -> None:
        entries = node.entries
        for entry in entries[first:stop]:
            self.lost |= entry.value.anchors()
        start, end = entries[first].start, entries[stop - 1].value.end
        if not node.flow and self.starts_line(entries[first]):
            start = start - entries[first].column
            start -= len(self.newline) if self.text.endswith(self.newline, 0, start) else 0
            self.splices.append((start, self.line_end(end), ""))
        elif stop < len(entries):
            self.splices.append((start, entries[stop].start, ""))
        else:
            self.splices.append((entries[first - 1].value.end, end, ""))

    def indented(self, lines: list[str], column: int) -> str:
        return "".join(self.newline + " " * column + line for line in lines)

    def starts_line(self, entry: Entry) -> bool:
        return not self.text[entry.start - entry.column : entry.start].strip()

    def line_end(self, index: int) -> int:
        return rest.end() if (rest := _REST_OF_LINE.match(self.text, index)) else index


def _likeness(one: Any, other: Any) -> float:
    if isinstance(one, dict) and isinstance(other, dict) and one:
        return sum(key in other and same(value, other[key]) for key, value in one.items()) / len(one)
    return float(same(one, other))
