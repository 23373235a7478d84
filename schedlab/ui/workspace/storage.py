"""The workspace as the browser stores it: a small record, and the texts that it names by their digests.

An edit thus adds one design to the store, however long the history or the opened file is.
"""

import base64
import json
from collections.abc import Callable, Mapping
from typing import Any, Literal

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.frozen import Frozen, build
from schedlab.design.file import to_data
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.ui.workspace.history import History
from schedlab.ui.workspace.model import Files, LossRuns, Reading, Work, Workspace, digest_of


class _StoredWork(Frozen):
    design: dict[str, Any]
    origin: str | None = None
    log: Files | None = None
    reading: Reading | None = None
    runs: LossRuns | None = None


class _Record(Frozen):
    version: Literal[1]
    works: tuple[str, ...]
    present: int
    choices: dict[str, Any]
    uploads: dict[str, Files]
    files: tuple[str, ...]


class Packer:
    """Packs one session's workspaces. It remembers the text of each step of the history."""

    def __init__(self) -> None:
        self._packed: dict[int, tuple[Work, str, dict[str, str]]] = {}
        self._origins: dict[Origin, tuple[str, str]] = {}

    def pack(self, space: Workspace) -> tuple[dict[str, Any], dict[str, Callable[[], str]]]:
        """The record, and a maker of each text that it needs."""
        history = space.history
        works = (*history.past, history.present, *history.future)
        self._packed = {id(work): self._packed.get(id(work)) or self._pack(work) for work in works}
        self._origins = {o: packed for o, packed in self._origins.items() if o is space.design.origin}
        files = tuple(dict.fromkeys(space.files_within(limits.STORED_BYTES)))
        record = _Record(
            version=1,
            works=tuple(self._packed[id(work)][1] for work in works),
            present=len(history.past),
            choices=dict(space.choices),
            uploads=dict(space.uploads),
            files=files,
        )
        texts: dict[str, Callable[[], str]] = {}
        for _, _, own in self._packed.values():
            texts |= {digest: text.__str__ for digest, text in own.items()}
        texts |= {digest: _encoder(space.contents[digest]) for digest in files}
        return record.model_dump(mode="json"), texts

    def _pack(self, work: Work) -> tuple[Work, str, dict[str, str]]:
        texts, source = {}, None
        if origin := work.design.origin:
            if origin not in self._origins:
                text = json.dumps(origin.model_dump())
                self._origins[origin] = digest_of(text.encode()), text
            source, texts[self._origins[origin][0]] = self._origins[origin]
        design = to_data(work.design.model_copy(update={"origin": None}))
        stored = _StoredWork(design=design, origin=source, log=work.log, reading=work.reading, runs=work.runs)
        text = json.dumps(stored.model_dump(mode="json"))
        digest = digest_of(text.encode())
        return work, digest, texts | {digest: text}


def _encoder(data: bytes) -> Callable[[], str]:
    return lambda: base64.b64encode(data).decode()


def unpack(record: Any, texts: Mapping[str, str]) -> Workspace:
    origins: dict[str, Origin] = {}

    def work_of(digest: str) -> Work:
        stored = build(_StoredWork, json.loads(texts[digest]))
        if stored.origin and stored.origin not in origins:
            origins[stored.origin] = build(Origin, json.loads(texts[stored.origin]))
        fields = {name: value for name, value in stored.design.items() if name != "schedlab"}
        design = build(Design, fields | {"origin": origins.get(stored.origin or "")})
        return Work(design, stored.log, stored.reading, stored.runs)

    try:
        kept = build(_Record, record)
        works = tuple(map(work_of, kept.works))
        history = History(works[kept.present], works[: kept.present], works[kept.present + 1 :])
        contents = {digest: base64.b64decode(texts[digest]) for digest in kept.files if digest in texts}
    except (InputError, LookupError, ValueError):
        what = "It is damaged, or comes from a newer schedlab."
        raise InputError("The work that this browser kept", what, "Open your saved design file.") from None
    return Workspace(history, kept.choices, kept.uploads, contents)
