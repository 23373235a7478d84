"""What a page draws with, beside its workspace: the session, and results that are slow to get."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from schedlab.ui.controls import Button
from schedlab.ui.session import Session
from schedlab.ui.workspace import Workspace

Result = TypeVar("Result")
_PATIENCE = 0.4
"""Seconds before a progress bar shows."""
_current: ContextVar[Session] = ContextVar("session")


def session() -> Session:
    return _current.get()


@contextmanager
def serving(own: Session) -> Iterator[None]:
    """While its messages are applied or its page is drawn. A host may have several threads, and one gets in."""
    with own.lock:
        token = _current.set(own)
        try:
            yield
        finally:
            _current.reset(token)


def on_request(name: str, label: str, inputs: Callable[[Workspace], object]) -> Button:
    """The button that starts a slow tool. Neither an edit nor a reload starts it again."""
    own = session()

    def requested(space: Workspace) -> Workspace:
        own.requests[name] = inputs(space)
        own.presses[name] += 1
        return space

    return Button(f"run.{name}", label, requested)


def presses(name: str) -> int:
    """As an input of a slow tool, it has each press of the tool's button start it again."""
    return session().presses[name]


def is_requested(name: str, inputs: object) -> bool:
    return name in session().requests and session().requests[name] == inputs


def slowly(name: str, inputs: object, label: str, work: Callable[[Callable[[float], None]], Result]) -> Result:
    """The result of `work`, with a progress bar if it takes long. It is done again only when `inputs` change."""
    own, due = session(), time.monotonic() + _PATIENCE

    def progress(share: float) -> None:
        nonlocal due
        if own.show_progress and time.monotonic() > due:
            own.show_progress(min(share, 1.0), label)
            due = time.monotonic() + 0.1

    return own.remembered(name, inputs, lambda: work(progress))
