"""Controls as plain data, which `web/controls.js` draws. Each has an id, and says what its message does.

A handler gets the workspace as it is when the message's turn comes, so it must not hold on to an older design.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks import Export
from schedlab.render.sentences import Sentence
from schedlab.ui.spelling import spelled
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened

Node = dict[str, Any]
Tone = Literal["plain", "heading", "caption", "info", "success", "warning", "error"]


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes

    @classmethod
    def of(cls, export: Export) -> "Download":
        if export.package:
            return cls(f"{export.package_name}.zip", export.archive())
        return cls(export.file_name, export.content)


@dataclass(frozen=True)
class Preview:
    """What the browser draws during a drag."""

    fan: Mapping[str, Any]


Outcome = Workspace | Opened | Download | Preview
Handler = Callable[[Workspace, Any], Outcome]


def gone(what: str) -> InputError:
    """For a message that an earlier one has overtaken."""
    return InputError("", f"That {what} is no longer in the design, so nothing was changed.")


def editing(edit: Callable[[Design, Any], Design]) -> Handler:
    return lambda space, value: space.edited(lambda design: edit(design, value))


def choosing(name: str) -> Handler:
    return lambda space, value: space.choose(name, value)


def group(layout: str, *children: Node | None, **look: Any) -> Node:
    """`layout` is a class of `web/layout.css`."""
    return {"type": "group", "layout": layout, "children": [child for child in children if child], **look}


def row(*children: Node | None, **look: Any) -> Node:
    return group("row", *children, **look)


def column(*children: Node | None, **look: Any) -> Node:
    return group("column", *children, **look)


def fold(label: str, *children: Node | None, **look: Any) -> Node:
    return group("column", *children, **look) | {"type": "fold", "label": label}


def text(sentence: object, tone: Tone = "plain", strong: str = "", **look: Any) -> Node:
    """A diagnostic is spelled in the app's words."""
    words = spelled(sentence) if isinstance(sentence, Diagnostic) else str(sentence)
    return {"type": "text", "text": words, "tone": tone, "strong": strong, **look}


def problem(error: InputError) -> Node:
    return text(error.diagnostic, "error")


def notes(sentences: Iterable[str | Diagnostic]) -> list[Node]:
    return [text(sentence, "caption") for sentence in sentences]


def sentences(lines: Sequence[Sentence]) -> Node:
    return {"type": "list", "items": [{"text": line.text, "depth": line.depth} for line in lines]}


def table(label: str, rows: Sequence[Mapping[str, str]]) -> Node:
    heads = list(dict.fromkeys(head for cells in rows for head in cells))
    return {"type": "table", "label": label, "heads": heads, "rows": [[r.get(h, "") for h in heads] for r in rows]}


def code(label: str, lines: str, **look: Any) -> Node:
    return {"type": "code", "label": label, "text": lines, **look}


def box(id: str, label: str, value: str, on: Handler, **look: Any) -> Node:
    """Looks: `help`, `placeholder`, `lines`, `wide`, `unlabelled`, and `slider` with `preview`."""
    return {"type": "box", "id": id, "label": label, "value": value, "on": on, **look}


def switch(id: str, label: str, value: bool, on: Handler, **look: Any) -> Node:
    return {"type": "switch", "id": id, "label": label, "value": value, "on": on, **look}


def select(
    id: str, label: str, value: Any, options: Mapping[Any, str] | Sequence[str], on: Handler, **look: Any
) -> Node:
    labels = options if isinstance(options, Mapping) else {option: option for option in options}

    def chosen(space: Workspace, value: Any) -> Outcome:
        return on(space, value) if value in labels else space

    listed = [{"value": option, "label": name} for option, name in labels.items()]
    return {"type": "select", "id": id, "label": label, "value": value, "options": listed, "on": chosen, **look}


def segments(
    id: str, label: str, value: Any, options: Mapping[Any, str] | Sequence[str], on: Handler, **look: Any
) -> Node:
    return select(id, label, value, options, on, **look) | {"type": "segments"}


def button(id: str, label: str, on: Callable[[Workspace], Outcome], **look: Any) -> Node:
    """Looks: `kind` (primary or quiet), `help`, `disabled`, `picture`, and `repeats` if a double click acts twice.

    With `color` it has a stripe, which matches a line of a chart.
    """
    return {"type": "button", "id": id, "label": label, "on": lambda space, _: on(space), **look}


def poll(id: str, on: Callable[[Workspace], Outcome]) -> Node:
    """It is not drawn. The browser sends its message every other second while the page is at rest."""
    return {"type": "poll", "id": id, "on": lambda space, _: on(space)}


def action(id: str, label: str, edit: Callable[[Design], Design], **look: Any) -> Node:
    """A button that edits the design."""
    return button(id, label, lambda space: space.edited(edit), **look)


def menu(label: str, *items: Node | None, **look: Any) -> Node:
    """A button that opens a panel, which closes when a button in it is pressed."""
    return group("column", *items, **look) | {"type": "menu", "label": label}


def link(id: str, label: str, page: str, **look: Any) -> Node:
    return button(id, label, lambda space: Opened(space, page), **look) | {"type": "link", "page": page}
