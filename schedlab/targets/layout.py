"""Where each value of a YAML or JSON text stands, with aliases left as they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import yaml

_DASH = re.compile(r"(?:\s|#[^\r\n]*+|[&!]\S*+)*+-")
_COLON = re.compile(r"(?:\s|#[^\r\n]*+)*+:")


@dataclass
class Node:
    kind: Literal["scalar", "alias", "mapping", "list"]
    start: int
    end: int
    anchor: str | None
    flow: bool = False
    """Whether it is written in brackets."""
    entries: list["Entry"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        yield self
        for entry in self.entries:
            yield from entry.value.walk()

    def anchors(self) -> set[str]:
        return {node.anchor for node in self.walk() if node.anchor and node.kind != "alias"}

    def aliases(self) -> set[str]:
        return {node.anchor for node in self.walk() if node.anchor and node.kind == "alias"}


@dataclass
class Entry:
    """A key with its value, or an item of a list."""

    key: str
    start: int
    column: int
    slot: int | None
    """Just after the colon or the dash; None inside brackets."""
    value: Node


def lay_out(text: str) -> Node:
    events = yaml.parse(text, yaml.CSafeLoader)
    return _node(next(event for event in events if isinstance(event, yaml.NodeEvent)), events, text)


def _node(event: Any, events: Iterator[Any], text: str) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    if not isinstance(event, yaml.CollectionStartEvent):
        kind: Any = "alias" if isinstance(event, yaml.AliasEvent) else "scalar"
        return Node(kind, start, start + len(text[start:end].rstrip()), event.anchor)
    kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
    node = Node(kind, start, start, event.anchor, bool(event.flow_style))
    while not isinstance(first := next(events), yaml.CollectionEndEvent):
        head = _node(first, events, text)
        begin, column = head.start, first.start_mark.column
        if kind == "mapping":
            sign, value = _COLON.match(text, head.end), _node(next(events), events, text)
        else:
            sign, value = _DASH.match(text, node.end), head
            if sign and not node.flow:
                begin = sign.end() - 1
                column = begin - 1 - max(text.rfind(mark, max(begin - 1000, 0), begin) for mark in "\r\n")
        slot = sign.end() if sign and not node.flow else None
        node.entries.append(Entry(getattr(first, "value", ""), begin, column, slot, value))
        node.end = value.end
    if node.flow:
        node.end = cast(Any, first).end_mark.index
    return node
