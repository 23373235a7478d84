"""The bar at the top of every page, and what travels with it: the mail, the downloads and the work to be kept."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from schedlab.core.diagnostics import info
from schedlab.core.errors import InputError
from schedlab.design import link
from schedlab.design.file import dumps
from schedlab.design.loading import Loading
from schedlab.ui import controls, log_reading, opening, start
from schedlab.ui.controls import Download, Node, Outcome
from schedlab.ui.session import Session
from schedlab.ui.workspace import Work, Workspace
from schedlab.ui.workspace.opening import Opened

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#0F6FAE"/>'
    '<path d="M5 25 10 8c9 0 9 16 17 16" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round" '
    'stroke-linejoin="round"/></svg>'
)
_WITH_SOURCE = "design.with_source"
_PLACES = {
    "Design": {"design": "Editor", "gallery": "Recipes", "compare": "Compare", "fit": "Fit to a log"},
    "Curriculum": {"curriculum": ""},
    "Export": {"export": ""},
    "Learn": {"learn": ""},
}


def _link_code(session: Session) -> str | None:
    design = session.workspace.design
    return session.remembered("link", (design, list(design.schedules)), lambda: link.encode(design))


def _new(space: Workspace) -> Opened:
    fresh = replace(space, choices={}, uploads={}).with_work(Work(start.first_workspace().design))
    return Opened(fresh, "design", "This is a new design. Undo brings yours back." if fresh.work != space.work else "")


def _report(space: Workspace) -> Download:
    from schedlab.api.drawing import report_page
    from schedlab.ui.curriculum import forecasts

    notes = [info("reading", message) for message in space.work.reading.messages] if space.work.reading else []
    design = space.design.replace(loading=Loading(diagnostics=tuple(notes)))
    asked = forecasts.question(space)
    try:
        trace = forecasts.rewards_of(space) or log_reading.trace_of(space)
        page = report_page(design, trace, seed=forecasts.seed(space), new_run=asked.fresh, from_now=asked.from_now)
    except InputError as error:
        notes.append(info("reading", f"The lessons and the log are left out. {error.diagnostic.statement}"))
        page = report_page(design.replace(curriculum=None, loading=Loading(diagnostics=tuple(notes))))
    return Download("report.html", page.value)


def _saves_source(space: Workspace) -> bool:
    was_held = space.work.reading is not None and space.work.reading.holds_source
    return space.design.origin is not None and space.choice(_WITH_SOURCE, was_held)


def _design_file(space: Workspace) -> Download:
    """The server's paths stay out of it, so it names its source by the file's name alone."""
    design = space.design.replace(loading=Loading())
    return Download("design.yaml", dumps(design, with_source=_saves_source(space)).encode())


def _share(session: Session) -> Node:
    design, address = session.workspace.design, urlsplit(st.context.url or "")
    about = "The link holds the design. Nothing is stored on the server."
    with_source = None
    if design.origin:
        about += f" Neither the link nor the report has any text of {design.origin.name}."
        label = f"Put the text of {design.origin.name} into the design file"
        on, caution = _saves_source(session.workspace), "With all that it loads, and any tokens or keys in those files."
        with_source = controls.switch(_WITH_SOURCE, label, on, controls.choosing(_WITH_SOURCE), help=caution)
    if code := _link_code(session):
        shared = controls.code(
            "Link", f"{address.scheme}://{address.netloc}{address.path}?{link.PARAMETER}={code}", wraps=True
        )
    else:
        shared, about = controls.text("This design is too large for a link. Share the design file instead.", "info"), ""
    return controls.menu(
        "Save and share",
        controls.row(
            controls.button("save.design", "Design file", _design_file, kind="primary"),
            controls.button("save.report", "HTML report", _report),
        ),
        with_source,
        shared,
        controls.text(about, "caption"),
        stays=True,
    )


def _dismiss(session: Session) -> Node:
    def dismissed(space: Workspace) -> Outcome:
        session.error = session.notice = ""
        return space

    return controls.button("dismiss", "Close", dismissed, kind="quiet")


def bar(session: Session, name: str) -> list[Node | None]:
    history, design = session.workspace.history, session.workspace.design
    places = [
        controls.link(f"place.{title}", title, next(iter(pages)), current=name in pages)
        for title, pages in _PLACES.items()
    ]
    near = _PLACES["Design"] if name in _PLACES["Design"] else {}
    tabs = [controls.link(f"page.{one}", title, one, current=one == name) for one, title in near.items()]
    tools = controls.row(
        controls.button("new", "New", _new),
        controls.button("open", "Open", opening.toggled, expanded=opening.is_open(session.workspace)),
        _share(session),
        controls.button("undo", "Undo", Workspace.undo, disabled=not history.past, repeats=True, help="Ctrl+Z"),
        controls.button("redo", "Redo", Workspace.redo, disabled=not history.future, repeats=True, help="Ctrl+Y"),
    )
    title = design.title or (design.origin.name if design.origin else "")
    message = session.error or session.notice
    return [
        controls.group(
            "bar",
            {"type": "brand", "picture": ICON},
            controls.group("places", *places, nav="Places"),
            controls.group("tabs", *tabs, nav="Design") if tabs else None,
            controls.group("title", controls.text(title)),
            tools,
        ),
        controls.group("banner", controls.text(message, "error" if session.error else "info"), _dismiss(session))
        if message
        else None,
    ]


def post(session: Session, name: str) -> dict[str, Any]:
    """Of the texts to keep, only those that the browser does not have yet."""
    space, mail = session.workspace, st.session_state.get("header", {}).get("mail") or {}
    sent: dict[str, Any] = {
        "session": session.id,
        "waiting": session.waits_for_storage,
        "restored": session.restored,
        "answers": session.answers,
        "opened": session.opened,
        "kept": None,
    }
    if not session.waits_for_storage and space != start.first_workspace():
        record, texts = session.packer.pack(space)
        held = set(mail.get("held", ())) if mail.get("session") == session.id else set()
        new = {digest: text() for digest, text in texts.items() if digest not in held}
        lesson = space.choice("learn.lesson", None) if name == "learn" else None
        address = {link.PARAMETER: _link_code(session), "lesson": lesson}
        sent["kept"] = {"record": record, "needs": list(texts), "texts": new, "address": address}
    return sent
