"""Changing a YAML or JSON file in place.

A writer changes a copy of the file's data. `rewrite` then splices the text until it loads as that
data, so every byte that need not change stays. A change inside an anchor shows up in its aliases
on the next pass, which pins them to the values that they had.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import reduce
from operator import getitem
from typing import Any

from schedlab.core.errors import ExportRefused
from schedlab.core.keys import Keys
from schedlab.sources.edits import Edit, edits_between, span_of, splice
from schedlab.sources.settings import REMOVED, Setting
from schedlab.sources.yaml.data import deep_copy, put_value, same
from schedlab.sources.yaml.emitter import block, flow, is_tall
from schedlab.sources.yaml.matching import matched_items, renamed_keys
from schedlab.sources.yaml.parser import Document, parse
from schedlab.sources.yaml.positions import MERGE, Entry, Position

_PASSES = 60
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_NOTHING_MORE = re.compile(r"[ \t]*(,?)[ \t]*(#[^\r\n]*)?(?=[\r\n])")
_DECIMALS = re.compile(r"-?\d+\.\d+")
_EXPONENT = re.compile(r"-?\d\.\d*([eE])-(\d+)")


def rename_key(document: Document, keys: Keys, name: str) -> list[Edit]:
    """The edit that spells the key at `keys` as `name`, wherever it is written."""
    entries = list(document.root.entries_to(keys)) if document.root else []
    if len(entries) < len(keys):
        return []
    span = span_of(document.name, document.text, entries[-1].start, entries[-1].key_end)
    return [Edit(span, flow(name, document.is_json))]


def respell_value(document: Document, keys: Keys, text: str) -> list[Edit]:
    """The edit that writes `text` for the value at `keys`. `rewrite` would see no change from 64.0 to 64."""
    entries = list(document.root.entries_to(keys)) if document.root else []
    if len(entries) < len(keys):
        return []
    value = entries[-1].value.target or entries[-1].value
    anchor = f"&{value.anchor} " if value.anchor else ""
    return [Edit(span_of(document.name, document.text, value.start, value.end), anchor + text)]


def setting_edits(path: str, text: str, changes: Iterable[tuple[Setting, Any]]) -> list[Edit]:
    """The edit that gives each setting its value, under its keys."""
    document = parse(text, path)
    data = deep_copy(document.data)
    for setting, value in changes:
        if value is REMOVED:
            reduce(getitem, setting.keys[:-1], data).pop(setting.keys[-1], None)
        else:
            put_value(data, setting.keys, value)
    return edits_between(path, text, rewrite(document, data))


def rewrite(document: Document, wanted: Any) -> str:
    """The document's text, changed as little as possible so that it loads as `wanted`."""
    current = document
    for _ in range(_PASSES):
        if same(current.data, wanted):
            return current.text
        if current.root is None:
            break
        splicer = _Splicer(current.text, document.is_json)
        splicer.patch(current.root, current.data, wanted, None)
        current = parse(splicer.result(), document.name)
    raise ExportRefused(document.name, "Its layout cannot be edited in place.", "Export to a new file.")


class _Splicer:
    """One pass over a text."""

    def __init__(self, text: str, as_json: bool) -> None:
        self.text = text
        self.as_json = as_json
        self.newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
        self.step = len(found[1]) if (found := re.search(r"^[^\s#].*:\s*\n( +)[^\s#-]", text, re.MULTILINE)) else 2
        self.splices: list[tuple[int, int, str]] = []
        self.changed: set[str] = set()  # anchors whose aliases must wait for the next pass
        self.lost: set[str] = set()  # anchors whose aliases must be written out

    def result(self) -> str:
        edited = splice(self.text, self.splices)
        # A line is removed with the line end before it, and the file's first has none.
        return edited if self.text.startswith(self.newline) else edited.removeprefix(self.newline)

    def patch(self, node: Position, old: Any, new: Any, entry: Entry | None) -> None:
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

    def patch_alias(self, node: Position, old: Any, new: Any, entry: Entry | None) -> None:
        if node.anchor in self.lost:
            self.replace(node, new, entry)
        elif node.anchor in self.changed or same(old, new):
            return
        elif isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
            self.write(node, entry, f"{{<<: *{node.anchor} }}", [f"<<: *{node.anchor}"])
        else:
            self.replace(node, new, entry)

    def patch_mapping(self, node: Position, old: dict[Any, Any], new: dict[Any, Any], place: Entry | None) -> None:
        keys = [e.key if e.key in old or e.key == MERGE else parse(e.key, "").data for e in node.entries]
        last = dict(zip(keys, node.entries, strict=True))
        merge = last.pop(MERGE, None)
        if names := {was: now for was, now in renamed_keys(old, new).items() if was in last}:
            # Their values are patched on the next pass, under the new names.
            self.splices += [
                (last[was].start, last[was].key_end, flow(now, self.as_json)) for was, now in names.items()
            ]
            self.changed |= node.anchors()
            return
        if merge is None and not last.keys() & new.keys():
            self.replace(node, new, place)
            return
        inherited = old.keys() - last.keys()
        gone = [index for index, key in enumerate(keys) if key != MERGE and key not in new]
        waiting = False
        for index, (key, entry) in enumerate(zip(keys, node.entries, strict=True)):
            # In brackets, the commas allow one removal a pass.
            if key != MERGE and key not in new and (index == gone[0] or not node.flow):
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

    def patch_list(self, node: Position, old: list[Any], new: list[Any]) -> None:
        old_from = new_from = 0
        for old_index, new_index in [*matched_items(old, new), (len(old), len(new))]:
            if old_index > old_from:
                self.remove(node, old_from, old_index)
            elif new_index > new_from:
                self.insert(node, old_index, new[new_from:new_index])
            if old_index < len(old):
                entry = node.entries[old_index]
                self.patch(entry.value, old[old_index], new[new_index], entry)
            old_from = old_index + 1
            new_from = new_index + 1

    def replace(self, node: Position, value: Any, entry: Entry | None) -> None:
        keep = f"&{node.anchor} " if node.anchor and node.kind == "scalar" and not is_tall(value) else ""
        if not keep:
            self.lost |= node.anchors()
        if type(value) is float:
            inline = _spelt_like(self.text[node.start : node.end].removeprefix(keep), value)
        else:
            inline = flow(value, self.as_json)
        self.write(node, entry, keep + inline, block(value, self.step) if is_tall(value) else [])

    def write(self, node: Position, entry: Entry | None, inline: str, lines: list[str]) -> None:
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

    def insert(self, node: Position, index: int, items: Any) -> None:
        neighbour = node.entries[max(index - 1, 0)]
        start = neighbour.start
        end = neighbour.value.end
        gap = self.indented([""], neighbour.column)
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

    def remove(self, node: Position, first: int, stop: int) -> None:
        entries = node.entries
        for entry in entries[first:stop]:
            self.lost |= entry.value.anchors()
        start = entries[first].start
        end = entries[stop - 1].value.end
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


def _spelt_like(written: str, number: float) -> str:
    """A number in the notation of the one that it replaces, where that suits it.

    >>> _spelt_like("0.00003", 6e-5), _spelt_like("3.0e-4", 6e-4), _spelt_like("0.1", 1e-12)
    ('0.00006', '6.0e-4', '1.0e-12')
    """
    digits = Decimal(repr(number)).normalize()
    if _DECIMALS.fullmatch(written) and float(written) and min(abs(float(written)), 1e-4) / 1000 <= abs(number) < 1e-4:
        return f"{digits:f}"
    if (exponent := _EXPONENT.fullmatch(written)) and 0 < abs(number) < 1e-3:
        mantissa, _, power = f"{digits:e}".partition("e-")
        power = power.zfill(2) if exponent[2].startswith("0") else power
        return f"{mantissa if '.' in mantissa else mantissa + '.0'}{exponent[1]}-{power}"
    return flow(number)
