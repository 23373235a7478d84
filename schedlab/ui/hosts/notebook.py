"""The editor in a notebook's cell, as an anywidget. It is drawn in a frame, so its keys and styles stay its own."""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from schedlab.api import designs
from schedlab.api.arguments import Count, as_design, count
from schedlab.core import limits
from schedlab.core.bundle import SITE_VARIABLE
from schedlab.core.errors import InputError, quoted
from schedlab.design import link
from schedlab.design.model import Design
from schedlab.frameworks import Imported
from schedlab.logs import RUN_CONFIG, RUN_STATUS, is_log
from schedlab.logs.files import ZIP_MARK, from_path
from schedlab.pyreader.project import CODE_SUFFIXES
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import Clock
from schedlab.ui import followed, page, start
from schedlab.ui.addresses import Address
from schedlab.ui.hosts import assets
from schedlab.ui.hosts.answering import answer
from schedlab.ui.loss.opening import routed
from schedlab.ui.session import Host, Session
from schedlab.ui.workspace import Work, Workspace, opening
from schedlab.ui.workspace.history import History
from schedlab.ui.workspace.model import Upload

_LOCAL_APP = "http://localhost:8501"
_MOST_VIEWS = 8
"""A browser that is reloaded does not say that its views are gone. A view that was dropped comes back by itself."""


@cache
def _document() -> str:
    """The frame has no server to ask, so an import map holds each module."""

    def address_of(module: Path) -> str:
        text = module.read_text(encoding="utf-8").replace(' from "./', ' from "schedlab/')
        return f"data:text/javascript;base64,{base64.b64encode(text.encode()).decode()}"

    imports = json.dumps({"imports": {f"schedlab/{module.name}": address_of(module) for module in assets.modules()}})
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>schedlab</title><style>{assets.style()}</style>'
        f'<script type="importmap">{imports}</script><body><script type="module">import * as app from '
        '"schedlab/main.js"; frameElement.dispatchEvent(new CustomEvent("ready", { detail: app }));</script>'
    )


def _work_of(design: Design) -> Work:
    return Work(design, reading=opening.how_read(Imported(design, design.loading.diagnostics)))


class Editor(anywidget.AnyWidget):
    """The live editor. `design` follows each edit, and can be set or observed."""

    _esm = (assets.HOSTS / "notebook.js").read_text(encoding="utf-8")
    _page = traitlets.Unicode().tag(sync=True)
    height = traitlets.Int(min=200).tag(sync=True)
    design = traitlets.Any()

    def __init__(self, first: Session, height: int) -> None:
        self._first = first
        self._space = first.workspace
        self._views: dict[str, Session] = {}
        super().__init__(_page=_document(), height=height, design=first.workspace.design)
        self.on_msg(self._received)

    def __repr__(self) -> str:
        return "The schedlab editor. Run this cell to see it."

    @traitlets.validate("design")
    def _as_design(self, proposal: Mapping[str, Any]) -> Design:
        return as_design(proposal["value"])

    @traitlets.observe("design")
    def _design_set(self, change: Mapping[str, Any]) -> None:
        """From Python it is one step of the history, like an edit by hand."""
        design, work = change["new"], self._space.work
        if design is not work.design:
            reading = (
                work.reading if design.origin and design.origin == work.design.origin else _work_of(design).reading
            )
            self._space = self._space.with_work(replace(work, design=design, reading=reading))
            for name, session in self._views.items():
                session.refused.clear()
                self._answer(name, None)

    def _received(self, _: object, content: Mapping[str, Any], __: object) -> None:
        name = content["view"]
        self._views[name] = self._views.pop(name) if name in self._views else self._new_view(name)
        self._views = dict(list(self._views.items())[-_MOST_VIEWS:])
        before = self._space
        self._answer(name, content.get("letter"))
        if self._space is not before:
            for other in self._views.keys() - {name}:
                self._answer(other, None)
            self.design = self._space.design

    def _new_view(self, name: str) -> Session:
        first = self._first
        session = Session(self._space, first.host, first.page, notice=first.notice)
        session.show_progress = lambda share, label: self.send({"view": name, "progress": [label, share]})
        return session

    def _answer(self, name: str, letter: Mapping[str, Any] | None) -> None:
        session = self._views[name]
        session.workspace = self._space
        view = answer(session, letter)
        self._space = session.workspace
        self.send({"view": name, "drawn": json.dumps(view)})


def _is_link(subject: object) -> bool:
    return isinstance(subject, str) and subject.startswith(("http://", "https://"))


def _linked(host: Host, text: str) -> Session:
    """The design is in the link itself, so nothing is fetched."""
    address = Address.of(text)
    if address == Address():
        raise InputError(quoted(text), "This link holds no design.", "Copy it from Save and share.")
    if code := address.query.get(link.PARAMETER):
        link.decode(code)  # So that a damaged one is an error here, and not an editor of another design.
    return start.new_session(host, address)


def _logs_in(subject: object) -> list[Upload]:
    """The files of a run's folder, its zip or a log. There are none in a config, a script or a project."""
    if not isinstance(subject, str | os.PathLike) or not os.path.exists(subject):
        return []
    if os.path.isdir(subject) and not followed.is_run(os.fspath(subject)):
        return []
    found = from_path(subject)
    if any(file.name.endswith(CODE_SUFFIXES) for file in found if file.packed):
        return []
    logs = [file for file in found if is_log(file.name, file.head) and not file.head.startswith(ZIP_MARK)]
    beside = [file for file in found if file.path.name in (RUN_CONFIG, RUN_STATUS)] if logs else []
    return [(file.path.as_posix(), file.read(limits.LOG_BYTES + 1)) for file in (*logs, *beside)]


def _captured(scheduler: object, length: Count | None, clock: Clock) -> Design:
    if not callable(scheduler) and not hasattr(scheduler, "step"):
        what = f"{quoted(scheduler)} cannot be edited."
        raise InputError("", what, "Give a design, a schedule, a file, a link or a scheduler.")
    if length is None:
        raise InputError("", "A scheduler does not say how long the run is.", "Give it: edit(scheduler, length=1000).")
    result = designs.capture(scheduler, count(length, "length", 1), clock=clock)
    return result.value.replace(loading=replace(result.value.loading, diagnostics=result.diagnostics))


def edit(
    subject: object = None,
    length: Count | None = None,
    *,
    clock: Clock = "updates",
    values: designs.Values | None = None,
    variant: str | None = None,
    arguments: str | Sequence[str] = (),
    height: int = 640,
) -> Editor:
    """The live editor for a notebook's cell. Its `design` follows each edit, and setting that redraws it.

    `subject` is a design, a schedule, a file, a run, a link or a live scheduler. A scheduler needs the run's `length`,
    counted in `clock`, and is left as it is. A file takes the keywords of `load`. `height` is in pixels.
    """
    host = Host(_LOCAL_APP, has_window=False, site=os.environ.get(SITE_VARIABLE, ""))
    first = Session(start.first_workspace(), host)
    if logs := _logs_in(subject):
        with page.serving(first):
            opened = routed(first.workspace, opening.open_run(*first.workspace.holding(logs)))
        first.workspace, first.page = opened.workspace, opened.page or first.page
        return Editor(first, height)
    if _is_link(subject):
        return Editor(_linked(host, str(subject)), height)
    if isinstance(subject, str | os.PathLike):
        design = designs.load(subject, length=length, values=values, variant=variant, arguments=arguments).value
        length = None
    elif subject is None or isinstance(subject, Design | Schedule):
        design = first.workspace.design if subject is None else as_design(subject)
    else:
        design, length = _captured(subject, length, clock), None
    if length is not None:
        raise InputError("length", "A design has its own length.", "Change it in the editor.")
    first.workspace, first.page = Workspace(History(_work_of(design))), opening.page_for(design)
    return Editor(first, height)
