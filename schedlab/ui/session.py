"""One browser tab on the server: its workspace, and the messages that change it, applied in the order they were sent.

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
from schedlab.ui.controls import Download, Node, Outcome, Preview
from schedlab.ui.spelling import as_inputs, spelled
from schedlab.ui.workspace import Files, Workspace
from schedlab.ui.workspace.opening import Opened
from schedlab.ui.workspace.storage import Packer

Result = TypeVar("Result")


@dataclass
class Session:
    workspace: Workspace
    waits_for_storage: bool = False
    restored: bool = False
    listening: bool = False
    """Whether a whole page has been drawn of the restored work. Before that, the controls are not there."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    applied: int = 0
    """The number of the last message."""
    controls: dict[str, dict[str, Node]] = field(default_factory=dict)
    """Those last drawn, by form and id."""
    answers: dict[int, dict[str, Any]] = field(default_factory=dict)
    """Downloads and previews that the browser has yet to confirm, by the number of their message."""
    refused: dict[str, tuple[str, str]] = field(default_factory=dict)
    """What was typed into a box and why it was not taken, by the box's id."""
    error: str = ""
    notice: str = ""
    next_page: str | None = None
    opened: int = 0
    """Counts the times that another design or page was opened."""
    uploads: int = 0
    requests: dict[str, object] = field(default_factory=dict)
    """The inputs for which each slow tool was asked to run."""
    presses: Counter[str] = field(default_factory=Counter)
    seen: int | None = None
    """How the followed run's files stood when this tab last asked."""
    last_read: dict[str, tuple[Files, Trace]] = field(default_factory=dict)
    """The last readings of the followed run that went well."""
    packer: Packer = field(default_factory=Packer)
    _results: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def receive(self, mail: Mapping[str, Any] | None) -> None:
        if not mail or mail["session"] != self.id or not self.listening:
            return
        with self._lock:
            self.answers = {number: answer for number, answer in self.answers.items() if number > mail["confirmed"]}
            for message in mail["messages"]:
                if message["number"] > self.applied:
                    self.applied = message["number"]
                    self._deliver(message["id"], message["value"], message["preview"])

    def start_listening(self, mail: Mapping[str, Any] | None) -> bool:
        """Gives whether mail has been waiting for this."""
        was_listening, self.listening = self.listening, True
        return bool(mail) and not was_listening

    def _deliver(self, id: str, value: Any, preview: bool) -> None:
        """A control that has left the page since the click is not there to act."""
        control = next((form[id] for form in self.controls.values() if id in form), None)
        handler = control and control.get("preview" if preview else "on")
        if control and handler:
            typed = (id, value) if control["type"] == "box" and not preview else None
            self.apply(lambda space: handler(space, value), typed)

    def apply(self, edit: Callable[[Workspace], Outcome], typed: tuple[str, str] | None = None) -> None:
        """A refused edit leaves the workspace as it was. Its reason shows under the box, or at the top of the page."""
        with self._lock:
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
            self.next_page, self.opened = outcome.page, self.opened + 1
        self.workspace = outcome.workspace.pruned()

    def remembered(self, name: str, inputs: object, work: Callable[[], Result]) -> Result:
        """The result of `work`, which is done again only when `inputs` change."""
        known = self._results.get(name)
        if known is None or known[0] != inputs:
            known = self._results[name] = inputs, work()
        return known[1]
