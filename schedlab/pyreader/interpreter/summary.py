"""A loop is read once, for all its iterations.

The slots that it writes become loop-carried variables, and its body joins the trace.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.interpreter import sequences
from schedlab.pyreader.interpreter.array_writes import replace_items
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.memory import Address, Checkpoint, Fill, Pass, is_term
from schedlab.pyreader.terms import apply, both, choose, or_else, substitute, unknown_from, written
from schedlab.pyreader.trace import Loop
from schedlab.pyreader.values import (
    ABSENT,
    ZERO,
    Box,
    Carried,
    Context,
    Dict,
    Frame,
    Index,
    Items,
    Known,
    Series,
    Slot,
    Unknown,
    Value,
    alternatives,
    is_numeric,
    leaves,
    next_serial,
    watched_in,
    whole_of,
)

Body = Callable[[Value], None]
_UNSET = Known("<unset>")
_MOST_PASSES = 8


class Form(IntEnum):
    """How a slot is carried from one iteration to the next. A later form can hold an earlier one."""

    NUMBER = 1
    SCALAR = 2
    LIST = 3
    LOST = 4


@dataclass(frozen=True)
class Carrying:
    """The form in which a slot is carried, and the objects that it may hold if that is `LOST`."""

    form: Form
    holds: tuple[Value, ...] = ()


def _carried(old: Value, new: list[Value]) -> Carrying:
    every = [each for value in (old, *new) for each in alternatives(value) if each is not ABSENT]
    if all(map(is_numeric, every)):
        return Carrying(Form.NUMBER)
    opaque = all(isinstance(each, Unknown) for each in every) or watched_in(every)
    if all(map(is_term, every)) and not opaque:
        return Carrying(Form.SCALAR)
    if isinstance(old, Items) and 0 < old.size <= 100 and all(is_row(value, old.size) for value in (*new, old)):
        return Carrying(Form.LIST)
    return Carrying(Form.LOST, tuple(dict.fromkeys(every))[:20])


class _Kept(Dict):
    """A copy, to tell what an unknown may be. No code has it under a name."""


def _kept(value: Value, loop: Index, depth: int = 2) -> Value:
    """A mapping that one iteration has made, as it stays once that iteration is taken back."""
    if isinstance(value, Unknown) and loop in value.birth.loops and depth:
        value.holds = tuple(_kept(each, loop, depth - 1) for each in value.holds)
    if not isinstance(value, Dict) or loop not in value.birth.loops:
        return value
    made = _Kept(Context())
    made.slots = {key: item if isinstance(item, Known) else unknown_from([item]) for key, item in value.slots.items()}
    return made


def is_row(value: Value, size: int) -> bool:
    return isinstance(value, Items) and len(value.slots) == size and all(map(is_numeric, value.slots.values()))


class Summary:
    """Reads a body again and again, until it has found every slot that one iteration leaves to the next."""

    def __init__(self, machine: Machine, count: Value | None, title: str, body: Body, is_peeled: bool = False) -> None:
        self.machine = machine
        self.count = count
        self.title = title
        self.body = body
        self.is_peeled = is_peeled
        self.place = machine.place
        self.serial = next_serial()
        self.start: Checkpoint = machine.checkpoint()
        self.carried: dict[Address, Carrying] = {}
        self.own: dict[Address, tuple[Carried, ...]] = {}

    def read(self, is_draft: bool) -> Pass:
        machine = self.machine
        machine.place = self.place
        loop = Loop(Index(), self.count, machine.local_path, self.place, self.title)
        this = Pass(loop.index, machine.context.path, is_draft, whole_of(self.count) if self.is_peeled else None)
        self.before = {address: address[0].slots.get(address[1], ABSENT) for address in self.carried}
        self.own = {
            address: self._new_variables(address, carried.form)
            for address, carried in self.carried.items()
            if carried.form is not Form.LOST and address not in machine.variables
        }
        machine.spend(10 + 2 * len(self.carried))
        machine.body.append(loop)
        machine.body = loop.body
        machine.passes = [*machine.passes, this]
        machine.variables = machine.variables | self.own
        machine.context = Context(machine.context.path, (*machine.context.loops, loop.index))
        for address in self.carried:
            machine.set(*address, self._current(address, machine.variables.get(address), loop.index))
        self.body(loop.index)
        machine.resume(self.start)
        return this

    def _new_variables(self, address: Address, form: Form) -> tuple[Carried, ...]:
        box, key = address
        old = self.machine.get(*address)
        may_be_unset = ABSENT in alternatives(old) and not isinstance(box, Frame)
        size = old.size if isinstance(old, Items) else 1
        variables = tuple(Carried(str(key), form is not Form.SCALAR and not may_be_unset) for _ in range(size))
        self.machine.record(variables, or_else(old, _UNSET), ABSENT)
        return variables

    def _current(self, address: Address, variables: tuple[Carried, ...] | None, index: Index | None) -> Value:
        """What the slot holds at the start of an iteration, or after the last."""
        box, key = address
        carried = self.carried[address]
        old = self.before[address]
        if variables is None or carried.form is Form.LOST:
            name = key if isinstance(key, str) else box.name
            what = f"what '{name}' is" if name else "a value that the rate depends on"
            lost = self.machine.unknown(name, f"The loop at line {self.place.line} changes {what}.")
            lost.askable, lost.lost_in = False, index or Index()
            lost.holds = tuple(
                held for each in carried.holds for held in (each.holds if isinstance(each, Unknown) else [each])
            )[:20]
            # What is only computed from unknowns has their causes, which the user may be able to give.
            sources = [each for each in carried.holds if isinstance(each, Unknown)]
            is_computed = len(sources) == len(carried.holds) and any(each.causes for each in sources)
            return unknown_from(sources) if is_computed and not lost.holds else lost
        reads: list[Value] = [self.machine.read(variable) for variable in variables]
        if carried.form is Form.LIST:
            made = self.machine.items(reads, old.kind if isinstance(old, Items) else "list")
            made.copied_to = variables
            return made
        if ABSENT in alternatives(old) and not isinstance(box, Frame):
            return choose(apply("==", reads[0], _UNSET), ABSENT, reads[0])
        return reads[0]

    def learn(self, this: Pass) -> bool:
        """Take the pass back, if it wrote anything in a way that it did not allow for."""
        found = dict(self.carried)
        olds = {(box, key): old for box, key, old in reversed(self.machine.journal[self.start.journal :])}
        for address, writes in this.written.items():
            if self._is_passing(address[0], this):
                continue
            old = olds.get(address, address[0].slots.get(address[1], ABSENT))
            carried = _carried(old, [value for value, _ in writes])
            earlier = found.get(address)
            if earlier is None or carried.form > earlier.form or (watched_in([*carried.holds]) and not earlier.holds):
                found[address] = Carrying(carried.form, tuple(_kept(each, this.index) for each in carried.holds))
        if found == self.carried and not this.is_draft:
            return False
        self.carried = found
        self.machine.roll_back(self.start)
        return True

    def _is_passing(self, box: Box, this: Pass) -> bool:
        """Whether each pass makes the box anew, though it does not count as this one's own."""
        if isinstance(box, _Kept) or len(box.birth.loops) > len(self.start.context.loops):
            return box.serial > self.serial  # An earlier pass has made it, and an unknown holds it.
        return isinstance(box, Unknown) and box.serial > this.serial

    def settle(self, this: Pass) -> Pass:
        for _ in range(_MOST_PASSES):
            if not self.learn(this):
                return this
            this = self.read(is_draft=False)
        raise Refusal(self.place, "schedlab cannot tell what this loop leaves from one iteration to the next.")

    def finish(self, this: Pass) -> bool:
        """Give each slot its value after the loop. False if a list that the loop fills could not be followed."""
        machine = self.machine
        for address in self.carried:
            machine.set(*address, self.before[address])
        filled: dict[Box, Series | None] = {
            box: self._filled(box, this) for box in dict.fromkeys(fill.box for fill in this.fills)
        }
        in_stub, machine.in_stub = machine.in_stub, True  # These are no writes of the user's.
        for address, carried in self.carried.items():
            if filled.get(address[0]) is None:
                value = self._current(address, self.own.get(address) or machine.variables.get(address), None)
                if address in machine.variables and carried.form is not Form.LOST:
                    for each in machine.passes_since(address[0]):
                        each.written.setdefault(address, []).append((value, ()))
                    machine.set(*address, value)
                else:
                    machine.put(*address, value)
        for box, series in filled.items():
            if series is not None and isinstance(box, Items):
                replace_items(machine, box, series)
        machine.in_stub = in_stub
        machine.jumps += 1
        return all(series is not None for series in filled.values())

    def _filled(self, box: Items, this: Pass) -> Series | None:
        """The list after the loop, if each iteration gives it one item that depends on the iteration alone."""
        fills = [fill for fill in this.fills if fill.box is box]
        old = sequences.series_of(self.machine, box)
        key = fills[0].key
        count = self.count
        left = any(address[1] is Slot.LEFT for address in self.carried)
        if old is None or count is None or left or not self.machine.is_settled(box) or not _are_exclusive(fills):
            return None
        value: Value = ABSENT
        for fill in fills:
            value = written(value, fill.path, fill.value)
        if is_batch(value) and key is None and old.count == ZERO and whole_of(count) is not None:
            return Series(count, lambda index: self._batch(box))
        if not is_numeric(value) or not leaves(value) <= {this.index} or any(fill.key != key for fill in fills):
            return None
        new = Series(count, lambda index: substitute(value, {this.index: index}))
        if key is None:
            return new if old.count == ZERO else sequences.joined(old, new)
        first, second = (whole_of(substitute(key, {this.index: Known(number)})) for number in (0, 1))
        if (
            first is None
            or second != first + 1
            or substitute(key, {this.index: count}) != apply("+", count, Known(first))
        ):
            return None

        def at(index: Value) -> Value:
            own = apply("-", index, Known(first))
            return choose(both(apply(">=", own, ZERO), apply("<", own, count)), new.at(own), old.at(index))

        return Series(old.count, at)

    def _batch(self, box: Items) -> Unknown:
        made = self.machine.unknown(f"{box.name}[…]")
        made.askable = False
        return made


def is_batch(value: Value) -> bool:
    """A tuple of nothing but data."""
    parts = list(value.slots.values()) if isinstance(value, Items) and value.kind == "tuple" else []
    return bool(parts) and all(isinstance(part, Unknown) and not part.holds for part in parts)


def _are_exclusive(fills: list[Fill]) -> bool:
    pairs = ((one, other) for number, one in enumerate(fills) for other in fills[:number])
    return all(any((test, not outcome) in other.path for test, outcome in one.path) for one, other in pairs)
