"""Reads and writes of slots, under open tests and inside loops, with a journal that can take them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from schedlab.pyreader.terms import NOWHERE, conditions, narrowed, unknown_from, written
from schedlab.pyreader.trace import Consulted, Event, Replaced, Statement, Stop, Touched, Unfollowed, Write
from schedlab.pyreader.values import (
    ABSENT,
    Box,
    Carried,
    Context,
    Dict,
    Frame,
    Index,
    Items,
    Key,
    Known,
    Lazy,
    Op,
    Path,
    Read,
    Unknown,
    Value,
    alternatives,
    next_serial,
)
from schedlab.sources.spans import Place

Address = tuple[Box, Key]
MOST_TRIED = 10**7
"""Up to this many iterations, a test of a loop's index can be tried for each."""


class Fill(NamedTuple):
    """An item that a loop adds to a list, or with a key puts into an array."""

    box: Items
    key: Value | None
    value: Value
    path: Path


@dataclass
class Pass:
    """One reading of a loop's body, which stands for all its iterations."""

    index: Index
    path: Path
    is_draft: bool
    """It only finds out which slots the loop writes."""
    iterations: int | None = None
    """Set where tests of the index are to be tried for each iteration, and decided if all agree."""
    serial: int = field(default_factory=next_serial)
    """A box that is made during the pass has a higher one."""
    written: dict[Address, list[tuple[Value, Path]]] = field(default_factory=dict)
    fills: list[Fill] = field(default_factory=list)
    lost: list[Unknown] = field(default_factory=list)
    """Watched objects and functions that were used, though an iteration may have replaced them."""
    lost_within: list[Unknown] = field(default_factory=list)
    """The same, with those of the loops inside it."""
    loses_items: bool = False
    """It changes a list or an array in a way that can only be followed one iteration at a time."""


class Checkpoint(NamedTuple):
    journal: int
    body: list[Statement]
    statements: int
    context: Context
    passes: list[Pass]
    variables: dict[Address, tuple[Carried, ...]]


def is_term(value: Value) -> bool:
    """Whether a loop-carried variable can hold it."""
    return all(isinstance(each, Known | Op | Index | Read | Unknown) for each in alternatives(value))


class Memory:
    def __init__(self) -> None:
        self.context = Context()
        self.place = Place("", 1)
        """The line of the user's code that is being read."""
        self.in_stub = False
        self.trace: list[Statement] = []
        self.imported: list[Statement] = []
        """The trace of the modules that were imported."""
        self.body = self.trace
        self.passes: list[Pass] = []
        self.variables: dict[Address, tuple[Carried, ...]] = {}
        """One for a scalar, or one for each item of a short list."""
        self.held: frozenset[Key] = frozenset()
        """The names of slots that keep their objects while a loop is read up to the iteration that replaces one."""
        self.journal: list[tuple[Box, Key, Value]] = []
        self.entry: Place | None = None
        self.emitted = 0
        """How many events of a library there have been, those that were taken back too."""
        self.run_events = 0
        self.asides = 0
        """How many events have shown a loop to be the run itself, and how many others tell of a value."""

    @property
    def local_path(self) -> Path:
        return self.context.path[len(self.passes[-1].path) :] if self.passes else self.context.path

    def assume(self, path: Path) -> None:
        self.context = Context(self.context.path + path, self.context.loops)

    @contextmanager
    def under(self, test: Value, outcome: bool = True) -> Iterator[None]:
        outer = self.context
        self.assume(conditions(test, outcome))
        try:
            yield
        finally:
            self.context = outer

    def get(self, box: Box, key: Key) -> Value:
        value = box.slots.get(key, ABSENT)
        if isinstance(value, Op):
            value = narrowed(value, self.context.path)
        return value.resolve(box) if isinstance(value, Lazy) else value

    def set(self, box: Box, key: Key, value: Value) -> None:
        """Whatever the tests and loops around."""
        self.journal.append((box, key, box.slots.get(key, ABSENT)))
        if value is ABSENT:
            box.slots.pop(key, None)
        else:
            box.slots[key] = value

    def path_since(self, box: Box) -> Path:
        """The open tests that the box's own making does not stand under."""
        path = self.context.path
        shared = 0
        for own, other in zip(path, box.birth.path, strict=False):
            if own is not other and own != other:
                break
            shared += 1
        return path[shared:]

    def passes_since(self, box: Box) -> list[Pass]:
        return [each for each in self.passes if each.index not in box.birth.loops]

    def use_lost(self, lost: Unknown) -> None:
        for each in self.passes:
            each.lost_within.append(lost)
            if each.index is lost.lost_in:
                each.lost.append(lost)

    def is_settled(self, box: Box) -> bool:
        """Whether a change to the box happens exactly once."""
        return not self.path_since(box) and not self.passes_since(box)

    def put(self, box: Box, key: Key, value: Value) -> None:
        if box.birth is NOWHERE:
            return
        value = box.stored(key, value)
        if key in self.held and self.passes_since(box):
            if value is not self.get(box, key):
                self.emit(Replaced(self.passes[0].index))
            return
        if box.watched and not self.in_stub:
            self.emit(Touched(box, key if isinstance(key, str) else "", value))
        if isinstance(box, Dict):
            box.places[key] = self.place
        for variable in box.copied_to:
            self._write(variable, unknown_from([], "A list is both replaced and changed in a loop."), ABSENT)
        if box.birth is self.context:
            self.set(box, key, value)
            return
        before = self.get(box, key)
        if value is before and not isinstance(value, Known):
            return
        for each in self.passes_since(box):
            each.written.setdefault((box, key), []).append((value, self.context.path[len(each.path) :]))
        if (box, key) in self.variables:
            self.record(self.variables[box, key], value, before)
        old = box.slots.get(key, ABSENT)
        old = before if isinstance(old, Lazy) else old
        self.set(box, key, written(old, self.path_since(box), value, not isinstance(box, Frame)))

    def record(self, variables: tuple[Carried, ...], value: Value, before: Value) -> None:
        if isinstance(value, Items) and value.size == len(variables):
            value.copied_to += variables
            for number, variable in enumerate(variables):
                old = before.slots.get(number, ABSENT) if isinstance(before, Items) else ABSENT
                self._write(variable, self.get(value, number), old)
        else:
            for variable in variables:
                self._write(variable, value, before)

    def _write(self, variable: Carried, value: Value, before: Value) -> None:
        self.body.append(Write(variable, value, before, self.local_path, self.place))

    def read(self, variable: Carried) -> Read:
        self.body.append(read := Read(variable))
        return read

    def stop(self, loop: Index | None) -> None:
        self.body.append(Stop(loop, self.local_path, self.place))

    def emit(self, event: Event) -> None:
        event.path = self.local_path
        event.place = self.place
        event.entry = self.entry
        self.body.append(event)
        self.emitted += not isinstance(event, Consulted | Unfollowed)
        self.run_events += event.is_training
        self.asides += event.keeps_loop

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(len(self.journal), self.body, len(self.body), self.context, self.passes, self.variables)

    def resume(self, point: Checkpoint) -> None:
        """Go on where the checkpoint was taken, and keep what was written since."""
        self.body = point.body
        self.context = point.context
        self.passes = point.passes
        self.variables = point.variables

    def roll_back(self, point: Checkpoint) -> None:
        while len(self.journal) > point.journal:
            box, key, old = self.journal.pop()
            if old is ABSENT:
                box.slots.pop(key, None)
            else:
                box.slots[key] = old
        del point.body[point.statements :]
        self.resume(point)

    @contextmanager
    def at_top_level(self) -> Iterator[None]:
        """For a module's code, which runs once however its import is reached, and is never taken back."""
        point = self.checkpoint()
        journal = self.journal
        place = self.place
        in_stub = self.in_stub
        self.body, self.context, self.passes, self.variables, self.journal = [], Context(), [], {}, []
        try:
            yield
            self.imported += self.body
        finally:
            self.resume(point)
            self.journal = journal
            self.place = place
            self.in_stub = in_stub
