"""All that a host calls: `receive` applies a letter from the browser, and `draw` gives the view to send back."""

from collections.abc import Callable, Mapping
from typing import Any

from schedlab.core.errors import InputError
from schedlab.ui import controls, header, log_reading, opening, page, sharing, start, wire
from schedlab.ui.addresses import PAGES
from schedlab.ui.controls import Nodes
from schedlab.ui.session import Session
from schedlab.ui.workspace import Workspace

_FOLLOWING_PAGES = ("curriculum", "export")


def _renderer(name: str) -> Callable[[Workspace], Nodes]:
    """A page is imported when it is first shown, so that the first screen comes sooner."""
    match name:
        case "gallery":
            from schedlab.ui.gallery import render
        case "compare":
            from schedlab.ui.compare import render
        case "fit":
            from schedlab.ui.fit import render
        case "curriculum":
            from schedlab.ui.curriculum import render
        case "export":
            from schedlab.ui.export import render
        case "learn":
            from schedlab.ui.learn import render
        case _:
            from schedlab.ui.design import render
    return render


def receive(session: Session, letter: Mapping[str, Any] | None) -> None:
    if not letter or letter["session"] != session.id:
        return
    with page.serving(session):
        if "stored" in letter:
            start.restore(session, letter["stored"])
            return
        if not session.controls:
            draw(session)
        session.receive(letter)


def _body(session: Session) -> Nodes:
    if session.waits_for_storage:
        return [controls.text("Fetching your work from this browser…", "caption")]
    space = session.workspace
    nodes = opening.render(space, session.page)
    if opening.is_asking(space):  # The old design would look like the answer.
        return nodes
    try:
        return [*nodes, *_renderer(session.page)(space)]
    except InputError as error:
        return [*nodes, controls.problem(error)]


def draw(session: Session, with_page: bool = True) -> dict[str, Any]:
    with page.serving(session):
        poll = log_reading.poll(session.workspace) if session.page in _FOLLOWING_PAGES else None
        nodes = [header.bar(session), *(_body(session) if with_page else ()), poll]
        session.controls = {control.id: control for control in wire.controls_in(nodes)}
        return {
            "session": session.id,
            "applied": session.applied,
            "page": session.page,
            "title": f"{PAGES[session.page]} · schedlab",
            "nodes": wire.to_data(nodes, session.refused),
            "answers": dict(session.answers),
            "opened": session.opened,
            "waiting": session.waits_for_storage,
            "restored": session.restored,
            "kept": _kept(session),
        }


def _kept(session: Session) -> dict[str, Any] | None:
    """What the browser is to store. Of the texts, only those that it does not have yet."""
    space = session.workspace
    if not session.host.has_window or session.waits_for_storage or space == start.first_workspace():
        return None
    record, texts = session.packer.pack(space)
    return {
        "record": record,
        "needs": list(texts),
        "texts": {digest: text() for digest, text in texts.items() if digest not in session.held},
        "query": sharing.address(session).query,
        "title": sharing.name_of(space.design),
        "given": start.given_key(),
    }
