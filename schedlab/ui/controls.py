"""The controls that a page is made of. `web/controls.js` draws each under its class's name, in every host."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from schedlab.core import limits
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.render.markdown import to_html
from schedlab.render.sentences import Sentence
from schedlab.ui.outcomes import Handler, Outcome
from schedlab.ui.spelling import spelled
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import Upload
from schedlab.ui.workspace.opening import Opened

Tone = Literal["plain", "heading", "caption", "info", "success", "warning", "error"]
Kind = Literal["plain", "primary", "quiet"]


class Node:
    """Anything on a page."""


Nodes = list[Node | None]
"""A None is left out, so that a part of a page can be conditional."""


@dataclass(frozen=True)
class Member:
    """A stage's place among its siblings. A message to the listener `group` reorders them."""

    group: str
    index: int


@dataclass(frozen=True)
class Group(Node):
    layout: str
    """A class of `web/layout.css`."""
    children: Sequence[Node | None]
    _: KW_ONLY
    label: str | None = None
    nav: str | None = None
    """It makes the group a navigation landmark of that name."""
    color: str | None = None
    stage: str | None = None
    member: Member | None = None


@dataclass(frozen=True)
class Fold(Node):
    label: str
    children: Sequence[Node | None]
    open: bool = False


@dataclass(frozen=True)
class Menu(Node):
    """A button that opens a panel. A press of a button in the panel closes it, unless it `stays`."""

    label: str
    children: Sequence[Node | None]
    _: KW_ONLY
    kind: Kind = "plain"
    stays: bool = False
    wide: bool = False
    named: str | None = None
    """For screen readers, where the label does not tell it from others."""
    key: str | None = None
    """It keeps the menu open through a change of its label."""


@dataclass(frozen=True)
class Text(Node):
    text: str
    tone: Tone
    strong: str
    _: KW_ONLY
    announces: bool = False
    reveals: bool = False
    """It is the answer to a click, and is scrolled into view."""


@dataclass(frozen=True)
class Markdown(Node):
    html: str


@dataclass(frozen=True)
class Progress(Node):
    label: str
    share: float


@dataclass(frozen=True)
class Sentences(Node):
    items: Sequence[Sentence]


@dataclass(frozen=True)
class Table(Node):
    label: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    heat: Sequence[Sequence[float]] | None = None
    """How strongly each cell is tinted, from 0 to 1."""


@dataclass(frozen=True)
class Code(Node):
    label: str
    text: str
    wraps: bool = False


@dataclass(frozen=True)
class Brand(Node):
    picture: str


@dataclass(frozen=True)
class ThemeChoice(Node):
    """Light or dark. The browser keeps the choice."""


@dataclass(frozen=True)
class Grip(Node):
    """A stage's card is dragged by it."""

    label: str
    member: Member
    count: int


@dataclass(frozen=True)
class Shift(Node):
    """A button that moves a stage among its siblings."""

    label: str
    member: Member
    by: int


@dataclass(frozen=True)
class Plot(Node):
    """A chart, as `charts.py` makes it."""

    name: str
    """It also names the saved image."""
    axis: str
    end: float
    height: int
    panels: list[dict[str, Any]]
    uprights: list[dict[str, Any]]
    _: KW_ONLY
    children: Sequence["Listener"] = ()
    spans: list[dict[str, Any]] | None = None
    tall: bool = False
    live: bool = False
    """The page's sliders draw on it. A page has one such chart."""
    clicks: str | None = None
    zooms: str | None = None
    """These two are ids of its listeners."""
    subject: int | None = None
    """A zoom ends when this changes."""


@dataclass(frozen=True)
class Control(Node):
    """A node that takes messages."""

    id: str

    def handle(self, space: Workspace, value: Any) -> Outcome:
        raise NotImplementedError


@dataclass(frozen=True)
class Slider:
    stops: Sequence[str]
    position: int


@dataclass(frozen=True)
class Box(Control):
    label: str
    value: str
    on: Handler
    _: KW_ONLY
    help: str | None = None
    placeholder: str | None = None
    lines: int | None = None
    wide: bool = False
    unlabelled: bool = False
    submits: str | None = None
    """The id of the button that Enter presses."""
    note: str | None = None
    """What the value comes to, under the box."""
    slider: Slider | None = None
    preview: Handler | None = None

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return self.on(space, value)


@dataclass(frozen=True)
class Switch(Control):
    label: str
    value: bool
    on: Handler
    help: str | None = None

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return self.on(space, value)


@dataclass(frozen=True)
class Choice(Control):
    """One of several values."""

    label: str
    value: Any
    options: Mapping[Any, str] | Sequence[str]
    """With a label for each, or else they are their own labels."""
    on: Handler

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return self.on(space, value) if value in self.options else space


@dataclass(frozen=True, kw_only=True)
class Select(Choice):
    help: str | None = None
    unlabelled: bool = False


@dataclass(frozen=True, kw_only=True)
class Segments(Choice):
    tabs: bool = False
    stacked: bool = False


@dataclass(frozen=True)
class Button(Control):
    label: str
    on: Callable[[Workspace], Outcome]
    _: KW_ONLY
    kind: Kind = "plain"
    help: str | None = None
    disabled: bool = False
    expanded: bool | None = None
    picture: str | None = None
    """The text of an SVG."""
    repeats: bool = False
    """A double click acts twice."""
    color: str | None = None
    """Of a stripe, which matches a line of a chart."""

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return self.on(space)


@dataclass(frozen=True)
class Link(Control):
    label: str
    page: str
    _: KW_ONLY
    kind: Kind | None = None
    """It makes the link look like a button."""
    current: bool = False

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return Opened(space, self.page)


@dataclass(frozen=True)
class Uploader(Control):
    """It hands its files to the workspace, and is then empty again."""

    label: str
    on: Callable[[Workspace, list[Upload]], Outcome]
    _: KW_ONLY
    takes: Literal["file", "files", "folder"] = "files"
    suffixes: Sequence[str] = ()
    """Of a folder, only these files are read."""
    limit: int = limits.LOG_BYTES

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return self.on(space, value)


@dataclass(frozen=True)
class Listener(Control):
    """What a chart's click, zoom or handle does. It is not drawn."""

    on: Handler
    _: KW_ONLY
    preview: Handler | None = None
    grip: Mapping[str, Any] | None = None
    """Where its handle is on the chart, and how that moves."""

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return self.on(space, value)


@dataclass(frozen=True)
class RecentWork(Listener):
    """The browser lists the work of its other tabs, and sends the one that is chosen."""


@dataclass(frozen=True)
class Poll(Control):
    """It is not drawn. The browser sends its message every other second while the page is at rest."""

    on: Callable[[Workspace], Outcome]

    def handle(self, space: Workspace, value: Any) -> Outcome:
        return self.on(space)


def gone(what: str) -> InputError:
    """For a message that an earlier one has overtaken."""
    return InputError("", f"That {what} is no longer in the design, so nothing was changed.")


def editing(edit: Callable[[Design, Any], Design]) -> Handler:
    return lambda space, value: space.edited(lambda design: edit(design, value))


def choosing(name: str) -> Handler:
    return lambda space, value: space.choose(name, value)


def group(layout: str, *children: Node | None, label: str | None = None) -> Group:
    return Group(layout, children, label=label)


def row(*children: Node | None) -> Group:
    return Group("row", children)


def column(*children: Node | None) -> Group:
    return Group("column", children)


def fold(label: str, *children: Node | None, open: bool = False) -> Fold:
    return Fold(label, children, open)


def text(
    sentence: object, tone: Tone = "plain", strong: str = "", *, announces: bool = False, reveals: bool = False
) -> Text:
    """A diagnostic is spelled in the app's words."""
    words = spelled(sentence) if isinstance(sentence, Diagnostic) else str(sentence)
    return Text(words, tone, strong, announces=announces, reveals=reveals)


def markdown(source: str) -> Markdown:
    return Markdown(to_html(source))


def problem(error: InputError) -> Text:
    return text(error.diagnostic, "error")


def notes(sentences: Iterable[str | Diagnostic]) -> list[Node]:
    return [text(sentence, "caption") for sentence in sentences]


def table(label: str, rows: Sequence[Mapping[str, str]]) -> Table:
    heads = list(dict.fromkeys(head for cells in rows for head in cells))
    return Table(label, heads, [[cells.get(head, "") for head in heads] for cells in rows])


def action(id: str, label: str, edit: Callable[[Design], Design], kind: Kind = "plain") -> Button:
    """A button that edits the design."""
    return Button(id, label, lambda space: space.edited(edit), kind=kind)
