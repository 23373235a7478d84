"""What a tab begins with: the work that its browser kept, and on top of that a link or the command line's file."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from schedlab.api import overwriting
from schedlab.core import files, limits
from schedlab.core.bundle import OPEN_VARIABLE
from schedlab.design import gallery, link
from schedlab.frameworks import import_file
from schedlab.frameworks.references import with_source_on_disk
from schedlab.frameworks.source import NeedsValues
from schedlab.pyreader.project import CODE_SUFFIXES, Folder, size_limit
from schedlab.ui import followed, log_reading
from schedlab.ui.loss import opening as loss_opening
from schedlab.ui.session import Session
from schedlab.ui.workspace import Workspace, opening, storage
from schedlab.ui.workspace.history import History
from schedlab.ui.workspace.opening import Opened

COOKIE = "schedlab_kept"
"""Set by `web/storage.js`. It tells the first run to wait for the browser's storage."""


def first_workspace() -> Workspace:
    return Workspace.of(gallery.example(gallery.FIRST))


def _open_path(space: Workspace, path: str) -> Opened:
    """A run is followed. A script is read where it lies, so that its imports are found.

    A design file brings its source here, since whoever started the server gave that path.
    """
    if followed.log():
        return followed.open_in(space)
    if path.endswith(CODE_SUFFIXES) or overwriting.kind_of(path) == overwriting.DESIGN:
        with suppress(NeedsValues):
            imported = import_file(path)
            design = with_source_on_disk(imported.design, Path(path))
            return opening.open_imported(space, replace(imported, design=design))
    if os.path.isdir(path):
        root = Folder(path)
        readable = [name for name in root.paths() if os.path.getsize(root.root / name) <= size_limit(name)]
        return opening.open_project(space, [(f"{root.name}/{name}", root.read(name)) for name in readable])
    return opening.open_files(space, [(os.path.basename(path), files.read_bytes(path, limits.LOG_BYTES))])


def _open_given(space: Workspace, path: str) -> Opened:
    """A workspace that already forecasts from the followed run keeps its edits."""
    if space.work.runs and followed.is_followed(space.work.runs.files):
        return Opened(space)
    opened = _open_path(space, path)
    return loss_opening.routed(space, opened, lambda space, log, _: log_reading.read_afresh(space, log))


def _open(session: Session, code: str | None, with_file: bool) -> None:
    path = os.environ.get(OPEN_VARIABLE)
    if code:
        session.apply(lambda space: opening.open_design(space, link.decode(code)))
        session.next_page = None  # The link names its page.
    elif path and with_file:
        session.apply(lambda space: _open_given(space, path))


def new_session(code: str | None, has_kept_work: bool) -> Session:
    session = Session(first_workspace(), waits_for_storage=has_kept_work)
    if not has_kept_work:
        _begin(session, code)
    return session


def _begin(session: Session, code: str | None) -> None:
    _open(session, code, with_file=True)
    space, session.notice = session.workspace, session.notice.removesuffix(opening.UNDO_HINT)
    session.workspace = Workspace(History(space.work), space.choices, space.uploads, space.contents)


def restore(session: Session, stored: Mapping[str, Any] | None) -> None:
    """Take what the browser sent from its storage. `own` is whether this very tab had kept it."""
    if not stored or stored["session"] != session.id or session.restored:
        return
    waited = session.waits_for_storage
    session.restored, session.waits_for_storage, session.listening = True, False, False
    if stored["record"] is None:
        if waited:
            _begin(session, stored["link"])
        return
    session.apply(lambda _: storage.unpack(stored["record"], stored["texts"]))
    _open(session, stored["link"], with_file=not stored["own"])
