"""What is left of a script once all that is known has been worked out: loops, cells, and a library's events."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from schedlab.pyreader.values import Carried, Index, Path, Read, Value
from schedlab.sources.spans import Place

SPLIT = "split"
"""The events before and after a loop that is read in pieces."""


@dataclass(eq=False)
class Write:
    cell: Carried
    value: Value
    before: Value
    path: Path
    """The tests that it stands under, inside its own loop. So for every statement."""
    place: Place


@dataclass(eq=False)
class Stop:
    """Leaves a loop, or with None the program."""

    loop: Index | None
    path: Path
    place: Place


@dataclass(eq=False)
class Event:
    """Something that a library takes note of, such as an optimizer's step with its rates."""

    kind: str
    subject: Value
    values: tuple[Value, ...]
    path: Path
    place: Place
    entry: Place | None = None
    """If the place is inside the user's subclass of a library's class, the call that led there."""
    identity: object = field(default_factory=object)
    """Shared by its copies with other values."""


@dataclass(eq=False)
class Loop:
    index: Index
    count: Value | None
    """None if only a `Stop` ends it."""
    path: Path
    place: Place
    title: str
    """Its variable and what it runs over, or its test."""
    body: list["Statement"] = field(default_factory=list)


Statement = Read | Write | Stop | Event | Loop
Chain = tuple[Loop, ...]
Placed = tuple[Event, Chain]


def walk(body: list[Statement], chain: Chain = ()) -> Iterator[tuple[Statement, Chain]]:
    """Each statement, with the loops around it from the outermost."""
    for statement in body:
        yield statement, chain
        if isinstance(statement, Loop):
            yield from walk(statement.body, (*chain, statement))


def events(body: list[Statement]) -> list[tuple[Event, Chain]]:
    return [(statement, chain) for statement, chain in walk(body) if isinstance(statement, Event)]
