"""Controls as the JSON that the browser gets. `web/types.d.ts` describes it from that side."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

from schedlab.ui.controls import Choice, Control, Node, Sentences


def controls_in(nodes: Iterable[Node | None]) -> Iterator[Control]:
    for node in nodes:
        if isinstance(node, Control):
            yield node
        yield from controls_in(getattr(node, "children", ()))


def to_data(nodes: Iterable[Node | None], refused: Mapping[str, tuple[str, str]]) -> list[dict[str, Any]]:
    """`refused` has what was typed into a box and why it was not taken, by the box's id."""
    return [_data_of(node, refused) for node in nodes if node is not None]


def _data_of(node: Node, refused: Mapping[str, tuple[str, str]]) -> dict[str, Any]:
    data: dict[str, Any] = {"type": type(node).__name__}
    for name, value in vars(node).items():
        if name == "children":
            data[name] = to_data(value, refused)
        elif name == "value" or not (value is None or callable(value)):
            data[name] = vars(value) if is_dataclass(value) else value
    if isinstance(node, Choice):
        labels = node.options if isinstance(node.options, Mapping) else {option: option for option in node.options}
        data["options"] = [{"value": value, "label": label} for value, label in labels.items()]
    elif isinstance(node, Sentences):
        data["items"] = [{"text": item.text, "depth": item.depth} for item in node.items]
    elif isinstance(node, Control) and node.id in refused:
        data["value"], data["error"] = refused[node.id]
    return data
