"""Loop peeling: an iteration that replaces a scheduler or a function is read by itself, and those between as loops."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.formulas import over
from schedlab.pyreader.interpreter.memory import MOST_TRIED, Checkpoint, Pass
from schedlab.pyreader.interpreter.probing import Undecided, first_reached, is_passed, worked_out
from schedlab.pyreader.interpreter.summary import Body, Form, Summary
from schedlab.pyreader.terms import any_of, apply, conditions, holds, narrowed, or_else
from schedlab.pyreader.trace import Peeled, Replaced, events, probes
from schedlab.pyreader.values import (
    FALSE,
    NONE,
    ZERO,
    Frame,
    Known,
    Path,
    Slot,
    Value,
    leaves,
    provenance_of,
    whole_of,
)

MOST_SPLITS = 40


def _replacements(last: Pass) -> list[Path]:
    names = {each.name for each in last.lost}
    return [path for address, writes in last.written.items() if address[1] in names for _, path in writes]


def splits(last: Pass, iterations: int) -> list[int] | None:
    """The iterations in which a watched object is replaced, as far as the loop's index tells them."""
    if iterations > MOST_TRIED:
        return None
    replaced = np.zeros(iterations, dtype=bool)
    for path in _replacements(last):
        test = holds(tuple(condition for condition in path if leaves(condition[0]) == {last.index}))
        replaced |= over(test, np.arange(float(iterations))) != 0
    return np.flatnonzero(replaced)[: MOST_SPLITS + 1].tolist() or None


class Peeling:
    def __init__(self, whole: Summary, body: Body) -> None:
        self.machine = whole.machine
        self.whole = whole
        self.body = body
        self.exits = [box for box, key in whole.carried if key is Slot.LEFT]
        self.provenance = provenance_of(whole.count or ZERO)

    @contextmanager
    def _in_place_of_the_whole(self) -> Iterator[None]:
        self.machine.roll_back(self.whole.start)
        self.machine.emit(Peeled(NONE, begins=True))
        yield
        self.machine.context = self.whole.start.context
        self.machine.emit(Peeled(NONE, begins=False))

    def _read(self, first: int, count: Value | None) -> tuple[Summary, Pass]:
        def from_first(index: Value) -> None:
            self.body(apply("+", index, Known(first)))

        summary = Summary(self.machine, count, self.whole.title, from_first, is_peeled=True)
        return summary, summary.settle(summary.read(is_draft=True))

    def _goes_on(self) -> bool:
        """Whether no `break` or `return` has ended the loop so far. If that is open, it is the rest's condition."""
        machine = self.machine
        left = any_of([or_else(machine.get(box, Slot.LEFT), FALSE) for box in self.exits])
        if isinstance(left, Known):
            return not left.value
        try:
            if not is_passed(machine, left):
                return False
        except Undecided:
            machine.assume(conditions(left, False))
        else:
            for box, key in self.whole.carried:
                value = machine.get(box, key)
                own = FALSE if key is Slot.LEFT else narrowed(value, conditions(left, False))
                if own is not value:
                    machine.put(box, key, own)
        return True

    def _work_out_counters(self) -> None:
        """Once they are known, the iteration that replaces an object has no open test around that."""
        for (box, key), carried in self.whole.carried.items():
            value = self.machine.get(box, key)
            first = self.whole.before[box, key]
            is_count = carried.form is Form.NUMBER and isinstance(first, Known) and type(first.value) is int
            is_open = is_count and isinstance(box, Frame) and not isinstance(value, Known)
            if is_open and (number := worked_out(self.machine, value)) is not None:
                self.machine.put(box, key, number)

    def up_to_each_replacement(self, last: Pass) -> None:
        """For replacements that a counter times. Read with its objects held, a loop is right up to the first."""
        machine = self.machine
        count = self.whole.count
        first = 0

        def read_held(iterations: Value | None) -> Checkpoint:
            machine.held = frozenset(each.name for each in last.lost_within)
            try:
                summary, own = self._read(first, iterations)
            finally:
                machine.held = frozenset()
            summary.finish(own)
            return summary.start

        with self._in_place_of_the_whole():
            for _ in range(MOST_SPLITS):
                if (rest := count and apply("-", count, Known(first))) == ZERO or not self._goes_on():
                    return
                start = read_held(rest)
                writes = [each for each in events(machine.body[start.statements :]) if isinstance(each[0], Replaced)]
                reached = first_reached(machine, probes(writes, lambda write: [write.subject]))
                if reached is None or (quiet := whole_of(reached)) is None:
                    return
                machine.roll_back(start)
                if quiet:
                    read_held(Known(quiet, self.provenance | reached.provenance))
                if not self._goes_on():
                    return
                self._work_out_counters()
                self.body(Known(first + quiet))
                first += quiet + 1
            raise Undecided

    def around(self, splits: list[int], iterations: int, last: Pass) -> None:
        """After a replacement the rest is tried whole: a flag may have seen to it that there is no other."""
        provenance = self.provenance.union(*(provenance_of(test) for path in _replacements(last) for test, _ in path))
        first = 0
        with self._in_place_of_the_whole():
            for number, split in enumerate(splits):
                if number == MOST_SPLITS:
                    what = "This loop replaces a scheduler or a function too often to follow."
                    raise Refusal(self.whole.place, what, "script-too-complex")
                if split > first:
                    summary, own = self._read(first, Known(split - first, provenance))
                    summary.finish(own)
                if not self._goes_on():
                    return
                self.body(Known(split))
                first = split + 1
                if first == iterations or not self._goes_on():
                    return
                if number == 0 or split == splits[-1]:
                    summary, own = self._read(first, Known(iterations - first, provenance))
                    if not own.lost or split == splits[-1]:
                        summary.finish(own)
                        return
                    self.machine.roll_back(summary.start)
