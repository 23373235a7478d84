"""One view of the app: its workspace, and the messages that change it, applied in the order they were sent.

`web/mailbox.js` numbers each message, and sends it until its number comes back. So none is lost, and none acts twice.
"""

import base64
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from schedlab.core.errors import InputError
from schedlab.logs import Trace
from schedlab.ui import uploads
from schedlab.ui.addresses import HOME
from schedlab.ui.controls import Box, Control, Listener, Uploader
from schedlab.ui.outcomes import Download, Outcome, Preview
from schedlab.ui.spelling import as_inputs, spelled
from schedlab.ui.workspace import Files, Workspace
from schedlab.ui.workspace.opening import Opened
from schedlab.ui.workspace.storage import Packer

Result = TypeVar("Result")


@dataclass(frozen=True)
class Host:
    """All that the pages know of where they run."""

    root: str
    """The address that links begin with."""
    is_published: bool = False
    """Whether other people can follow such a link."""
    has_window: bool = True
    """Whether the app has its own tab. Then the browser keeps the work, and the address follows it."""
    site: str = ""
    """A published site that links are made for, unless the user names another."""


@dataclass
class Session:
    workspace: Workspace
    host: Host
    page: str = HOME
    waits_for_storage: bool = False
    restored: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    applied: int = 0
    """The number of the last message."""
    controls: dict[str, Control] = field(default_factory=dict)
    """Those last drawn, by id."""
    held: frozenset[str] = frozenset()
    """The digests of the texts that the browser has kept."""
    answers: dict[int, dict[str, Any]] = field(default_factory=dict)
    """Downloads and previews that the browser has yet to confirm, by the number of their message."""
    refused: dict[str, tuple[str, str]] = field(default_factory=dict)
    """What was typed into a box and why it was not taken, by the box's id."""
    error: str = ""
    notice: str = ""
    opened: int = 0
    """Counts the times that another design or page was opened."""
    requests: dict[str, object] = field(default_factory=dict)
    """The inputs for which each slow tool was asked to run."""
    presses: Counter[str] = field(default_factory=Counter)
    seen: int | None = None
    """How the followed run's files stood when this tab last asked."""
    last_read: dict[str, tuple[Files, Trace]] = field(default_factory=dict)
    """The last readings of the followed run that went well."""
    packer: Packer = field(default_factory=Packer)
    _results: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    _arrivals: dict[str, uploads.Arrival] = field(default_factory=dict)
    show_progress: Callable[[float, str], None] | None = None
    """The host's bar, which takes a share and a label."""
    lock: threading.RLock = field(default_factory=threading.RLock)

    def receive(self, letter: Mapping[str, Any]) -> None:
        self.held = frozenset(letter.get("held", ()))
        self.answers = {number: answer for number, answer in self.answers.items() if number > letter["confirmed"]}
        for message in letter["messages"]:
            if message["number"] > self.applied:
                self.applied = message["number"]
                # A control that has left the page since the click is not there to act.
                if control := self.controls.get(message["id"]):
                    self._deliver(control, message["value"], message["preview"])

    def _deliver(self, control: Control, value: Any, is_preview: bool) -> None:
        if is_preview:
            if isinstance(control, Box | Listener) and (preview := control.preview):
                self.apply(lambda space: preview(space, value))
        elif isinstance(control, Uploader):
            self._take_batch(control, value)
        else:
            typed = (control.id, value) if isinstance(control, Box) else None
            self.apply(lambda space: control.handle(space, value), typed)

    def _take_batch(self, uploader: Uploader, batch: Mapping[str, Any]) -> None:
        def take(space: Workspace) -> Outcome:
            arrival = self._arrivals.pop(uploader.id, None)
            if arrival is None or batch["number"] == 0:
                arrival = uploads.Arrival()
            arrival.add(batch, uploader.limit)
            if not batch["last"]:
                self._arrivals[uploader.id] = arrival
                return space
            if not arrival.pieces:
                raise InputError("", "There is no file to read in what you chose.", "Choose another.")
            return uploader.handle(space, arrival.files())

        self.apply(take)
        if batch["last"] and batch["too_large"]:
            self.error = spelled(uploads.too_large(batch["too_large"], uploader.limit).diagnostic)

    def apply(self, edit: Callable[[Workspace], Outcome], typed: tuple[str, str] | None = None) -> None:
        """A refused edit leaves the workspace as it was. Its reason shows under the box, or at the top of the page."""
        try:
            outcome = edit(self.workspace)
        except InputError as error:
            if typed:
                self.refused[typed[0]] = (typed[1], error.diagnostic.advice(as_inputs))
            else:
                self.error = spelled(error.diagnostic)
            return
        if isinstance(outcome, Download):
            content = base64.b64encode(outcome.content).decode()
            self.answers[self.applied] = {"file": {"name": outcome.name, "content": content}}
        elif isinstance(outcome, Preview):
            self.answers[self.applied] = {"fan": outcome.fan}
        else:
            self._take(outcome if isinstance(outcome, Opened) else Opened(outcome), typed)

    def _take(self, outcome: Opened, typed: tuple[str, str] | None) -> None:
        moved_on = outcome.workspace.work is not self.workspace.work or outcome.page is not None
        if moved_on or outcome.notice or outcome.workspace.uploads != self.workspace.uploads:
            self.error, self.notice = "", outcome.notice
        if typed:
            self.refused.pop(typed[0], None)
        elif moved_on:
            self.refused.clear()
        if outcome.page:
            self.page, self.opened = outcome.page, self.opened + 1
        self.workspace = outcome.workspace.pruned()

    def remembered(self, name: str, inputs: object, work: Callable[[], Result]) -> Result:
        """The result of `work`, which is done again only when `inputs` change."""
        known = self._results.get(name)
        if known is None or known[0] != inputs:
            known = self._results[name] = inputs, work()
        return known[1]
