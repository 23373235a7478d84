"""The bar at the top of every page, with the last error or notice under it."""

from dataclasses import replace

from schedlab.ui import controls, opening, sharing, start
from schedlab.ui.addresses import PAGES
from schedlab.ui.controls import Node
from schedlab.ui.outcomes import Outcome
from schedlab.ui.session import Session
from schedlab.ui.workspace import Work, Workspace
from schedlab.ui.workspace.opening import Opened

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#0F6FAE"/>'
    '<path d="M5 25 10 8c9 0 9 16 17 16" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round" '
    'stroke-linejoin="round"/></svg>'
)
_PLACES = {
    "Design": {"design": "Editor", "gallery": "Recipes", "compare": "Compare", "fit": "Fit to a log"},
    "Curriculum": {"curriculum": ""},
    "Export": {"export": ""},
    "Learn": {"learn": ""},
}


def _new(space: Workspace) -> Opened:
    fresh = replace(space.with_lasting_choices(), uploads={}).with_work(Work(start.first_workspace().design))
    return Opened(fresh, "design", "This is a new design. Undo brings yours back." if fresh.work != space.work else "")


def _went_back(space: Workspace, page: str) -> Outcome:
    return Opened(space, page) if page in PAGES else space


def _banner(session: Session) -> Node | None:
    def dismissed(space: Workspace) -> Outcome:
        session.error = session.notice = ""
        return space

    if not (message := session.error or session.notice):
        return None
    close = controls.Button("dismiss", "Close", dismissed, kind="quiet")
    return controls.group("banner", controls.text(message, "error" if session.error else "info"), close)


def bar(session: Session) -> Node:
    history, name = session.workspace.history, session.page
    places = [
        controls.Link(f"place.{title}", title, next(iter(pages)), current=name in pages)
        for title, pages in _PLACES.items()
    ]
    near = _PLACES["Design"] if name in _PLACES["Design"] else {}
    tabs = [controls.Link(f"page.{one}", title, one, current=one == name) for one, title in near.items()]
    tools = controls.row(
        controls.Button("new", "New", _new),
        controls.Button("open", "Open", opening.toggled, expanded=opening.is_open(session.workspace)),
        sharing.menu(session),
        controls.Button("undo", "Undo", Workspace.undo, disabled=not history.past, repeats=True, help="Ctrl+Z"),
        controls.Button("redo", "Redo", Workspace.redo, disabled=not history.future, repeats=True, help="Ctrl+Y"),
        controls.ThemeChoice() if session.host.has_window else None,
    )
    line = controls.group(
        "bar",
        controls.Brand(ICON),
        controls.Group("places", places, nav="Places"),
        controls.Group("tabs", tabs, nav="Design") if tabs else None,
        controls.group("title", controls.text(sharing.title_of(session.workspace.design))),
        tools,
    )
    return controls.group("top", line, _banner(session), controls.Listener("back", _went_back))
