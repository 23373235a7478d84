"""Progress of work that lies too deep for a callback to be handed down, such as the walk of a long torch stack."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
"""Takes what is being done, and the share of it that is done. At 1 it is over."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(label: str, share: float) -> None:
    if listener := _listener.get():
        listener(label, share)
