"""Where each value of a YAML or JSON text stands, with aliases left as they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, cast

import yaml

from schedlab.core.keys import Keys

MERGE = "<<"
_DASH = re.compile(r"(?:\s|#[^\r\n]*+|[&!]\S*+)*+-")
_COLON = re.compile(r"(?:\s|#[^\r\n]*+)*+:")


@dataclass
class Position:
    kind: Literal["scalar", "alias", "mapping", "list"]
    start: int
    end: int
    anchor: str | None
    flow: bool = False
    """Whether it is written in brackets."""
    entries: list["Entry"] = field(default_factory=list)
    target: "Position | None" = None
    """What an alias stands for."""

    def walk(self) -> Iterator["Position"]:
        yield self
        for entry in self.entries:
            yield from entry.value.walk()

    def anchors(self) -> set[str]:
        return {inner.anchor for inner in self.walk() if inner.anchor and inner.kind != "alias"}

    def aliases(self) -> set[str]:
        return {inner.anchor for inner in self.walk() if inner.anchor and inner.kind == "alias"}

    @cached_property
    def _by_key(self) -> dict[str, "Entry"]:
        """A mapping's entries with those that it merges in, under their own spelling and in lower case."""
        if self.target is not None:
            return self.target._by_key
        merged: dict[str, Entry] = {}
        if self.kind == "list":
            for entry in reversed(self.entries):
                merged |= entry.value._by_key
            return merged
        for entry in self.entries:
            if entry.key == MERGE:
                merged |= entry.value._by_key
        return merged | {e.key.lower(): e for e in self.entries} | {e.key: e for e in self.entries}

    def entries_to(self, keys: Keys) -> Iterator["Entry"]:
        """The entry of each of `keys` that is written, found through aliases and merges."""
        position = self
        for key in keys:
            position = position.target or position
            entry = None
            if position.kind == "mapping":
                entry = position._by_key.get(str(key)) or position._by_key.get(str(key).lower())
            elif isinstance(key, int) and key < len(position.entries):
                entry = position.entries[key]
            if entry is not None:
                yield entry
                position = entry.value


@dataclass
class Entry:
    """A key with its value, or an item of a list."""

    key: str
    start: int
    key_end: int
    line: int
    column: int
    slot: int | None
    """Just after the colon or the dash; None inside brackets."""
    value: Position


def positions(events: Iterator[Any], text: str) -> Position | None:
    """The tree of the first document in PyYAML's `events`; None if there is none."""
    first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    return None if first is None else _position(first, events, text, {})


def _position(event: Any, events: Iterator[Any], text: str, anchors: dict[str, Position]) -> Position:
    start = event.start_mark.index
    end = event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        return Position("alias", start, end, event.anchor, target=anchors.get(event.anchor or ""))
    if isinstance(event, yaml.ScalarEvent):
        position = Position("scalar", start, start + len(text[start:end].rstrip()), event.anchor)
    else:
        position = _collection(event, events, text, anchors)
    if event.anchor:
        anchors[event.anchor] = position
    return position


def _collection(event: Any, events: Iterator[Any], text: str, anchors: dict[str, Position]) -> Position:
    start = event.start_mark.index
    is_mapping = isinstance(event, yaml.MappingStartEvent)
    position = Position("mapping" if is_mapping else "list", start, start, event.anchor, bool(event.flow_style))
    while not isinstance(first := next(events), yaml.CollectionEndEvent):
        head = _position(first, events, text, anchors)
        begin = head.start
        line = first.start_mark.line + 1
        column = first.start_mark.column
        if is_mapping:
            sign = _COLON.match(text, head.end)
            value = _position(next(events), events, text, anchors)
        else:
            sign = _DASH.match(text, position.end)
            value = head
            if sign and not position.flow:
                begin = sign.end() - 1
                column = begin - 1 - max(text.rfind(mark, max(begin - 1000, 0), begin) for mark in "\r\n")
        slot = sign.end() if sign and not position.flow else None
        position.entries.append(Entry(getattr(first, "value", ""), begin, head.end, line, column, slot, value))
        position.end = value.end
    if position.flow:
        position.end = cast(Any, first).end_mark.index
    return position
