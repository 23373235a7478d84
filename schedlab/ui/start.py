"""What a tab begins with: a link, or else the work that its browser kept, with the command line's file on top."""

import os
import posixpath
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from schedlab.api import overwriting
from schedlab.core import files, limits
from schedlab.core.bundle import OPEN_VARIABLE
from schedlab.core.errors import InputError
from schedlab.design import gallery, link
from schedlab.frameworks import import_file
from schedlab.frameworks.functions.pointers import pointer_on_disk
from schedlab.frameworks.references import with_source_on_disk
from schedlab.frameworks.source import NeedsValues
from schedlab.pyreader.project import CODE_SUFFIXES, Folder, size_limit
from schedlab.ui import addresses, followed, log_reading, page
from schedlab.ui.addresses import Address
from schedlab.ui.loss import opening as loss_opening
from schedlab.ui.session import Host, Session
from schedlab.ui.workspace import Workspace, opening, storage
from schedlab.ui.workspace.history import History
from schedlab.ui.workspace.model import Upload, digest_of
from schedlab.ui.workspace.opening import Opened


def first_workspace() -> Workspace:
    return Workspace.of(gallery.example(gallery.FIRST))


def _open_path(space: Workspace, path: str) -> Opened:
    """A run is followed. A script is read where it lies, so that its imports are found.

    A design file brings its source here, since whoever started the server gave that path.
    """
    if followed.log():
        return followed.open_in(space)
    if pointer := pointer_on_disk(path):
        return _open_in_project(space, pointer.file, f":{pointer.function}")
    if path.endswith(CODE_SUFFIXES) or overwriting.kind_of(path) == overwriting.DESIGN:
        try:
            imported = import_file(path)
            design = with_source_on_disk(imported.design, Path(path))
            return opening.open_imported(space, replace(imported, design=design))
        except InputError as error:
            if error.hint.functions:
                return _open_in_project(space, path)
            if not isinstance(error, NeedsValues):
                raise
    if os.path.isdir(path):
        return opening.open_project(space, _as_uploads(Folder(path)))
    return opening.open_files(space, [(os.path.basename(path), files.read_bytes(path, limits.LOG_BYTES))])


def _open_in_project(space: Workspace, script: str, function: str = "") -> Opened:
    root, folder = Folder.around(script)
    entry = posixpath.join(folder, os.path.basename(script))
    return opening.open_project(space, _as_uploads(root), entry + function)


def _as_uploads(root: Folder) -> list[Upload]:
    readable = [name for name in root.paths() if os.path.getsize(root.root / name) <= size_limit(name)]
    return [(f"{root.name}/{name}", root.read(name)) for name in readable]


def _open_given(space: Workspace, path: str) -> Opened:
    """A workspace that already forecasts from the followed run keeps its edits."""
    if space.work.runs and followed.is_followed(space.work.runs.files):
        return Opened(space)
    opened = _open_path(space, path)
    return loss_opening.routed(space, opened, lambda space, log, _: log_reading.read_afresh(space, log))


def given_key() -> str | None:
    """It tells one server's file from another's, and is never used to find a file."""
    path = os.environ.get(OPEN_VARIABLE)
    return digest_of(os.fsencode(path)) if path else None


def _open_file(session: Session) -> None:
    if path := os.environ.get(OPEN_VARIABLE):
        session.apply(lambda space: _open_given(space, path))


def new_session(host: Host, address: Address, has_kept_work: bool = False) -> Session:
    session = Session(first_workspace(), host, address.page, waits_for_storage=has_kept_work)
    if not has_kept_work:
        with page.serving(session):
            _begin(session, address)
    return session


def _begin(session: Session, address: Address) -> None:
    if code := address.query.get(link.PARAMETER):
        session.apply(lambda space: opening.open_design(space, link.decode(code)))
        session.page = address.page
    else:
        _open_file(session)
    space, session.notice = session.workspace, session.notice.removesuffix(opening.UNDO_HINT)
    session.workspace = addresses.with_choices(replace(space, history=History(space.work)), address)


def restore(session: Session, stored: Mapping[str, Any]) -> None:
    """Take what the browser found in its storage. For someone's link it finds nothing, so their work stays apart."""
    if session.restored:
        return
    waited, address = session.waits_for_storage, Address(session.page, stored["query"])
    session.restored, session.waits_for_storage, session.controls = True, False, {}
    if stored["record"] is None:
        if waited:
            _begin(session, address)
        return
    session.apply(lambda _: addresses.with_choices(storage.unpack(stored["record"], stored["texts"]), address))
    is_reloaded = stored["own"] and stored["given"] == given_key()
    is_linked = not stored["own"] and link.PARAMETER in address.query
    if not (is_reloaded or is_linked):
        _open_file(session)
