"""What a skipped call gives may be an object that it could get at, so a change to the one may change the other."""

from schedlab.core.errors import quoted
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.mentions import mentions
from schedlab.pyreader.values import (
    Box,
    Dict,
    Function,
    Instance,
    Items,
    Key,
    Skipped,
    Slot,
    Unknown,
    is_numeric,
    watched_in,
    within,
)

_OF_LISTS = frozenset(["append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "fill"])
_OF_MAPPINGS = frozenset(["update", "setdefault", "clear", "merge_with"])
"""The methods that change them."""


def left_out(machine: Machine, skipped: Skipped, name: str) -> Unknown:
    return machine.unknown(name, f"{quoted(skipped.name)} takes too long to follow.", [skipped])


def lose(machine: Machine, skipped: Skipped, box: Box, key: Key) -> None:
    """The slot is lost whatever the open tests. If an earlier call has lost it, that one is read first."""
    old = box.slots.get(key)
    if isinstance(old, Unknown) and old.skipped:
        return
    lost = left_out(machine, skipped, box.name if key is Slot.REST else f"{box.name}.{key}".lstrip("."))
    lost.nameless = False
    lost.askable = False
    lost.heir = old.heir if isinstance(old, Unknown) else None
    machine.put(box, key, lost)
    machine.set(box, key, lost)


def _objects(skipped: Skipped) -> list[Box]:
    return [each for each in within(list(skipped.shared)) if isinstance(each, Instance | Dict | Items)]


def _lose_lists(machine: Machine, skipped: Skipped) -> None:
    """Those of numbers, such as a scheduler's milestones."""
    for box in _objects(skipped):
        if isinstance(box, Items) and box.kind != "tuple" and box.slots and all(map(is_numeric, box.slots.values())):
            for key in (*box.slots, Slot.REST):
                lose(machine, skipped, box, key)


def write_through(machine: Machine, skipped: Skipped, key: Key) -> None:
    """For a write to an attribute or an item of what the call gave."""
    if not isinstance(key, str):
        _lose_lists(machine, skipped)
        return
    for box in _objects(skipped):
        if box.watched and key in box.slots:
            machine.inputs.needs.add(skipped.place)
        elif key in box.slots and not isinstance(box.slots[key], Box):
            lose(machine, skipped, box, key)
        elif machine.library.concerns.search(key) and machine.holds_settings(box):
            machine.inputs.needs.add(skipped.place)


def call_through(machine: Machine, skipped: Skipped, method: str) -> None:
    """For a call of a method of what the call gave."""
    if method in _OF_LISTS:
        _lose_lists(machine, skipped)
    changes_settings = method in _OF_MAPPINGS and any(map(machine.holds_settings, skipped.shared))
    if changes_settings or any(_may_act(box, method) for box in _objects(skipped)):
        machine.inputs.needs.add(skipped.place)


def _may_act(box: Box, name: str) -> bool:
    """Whether the object has such a method, and that may step a scheduler or change the object."""
    classes = box.cls.order if isinstance(box, Instance) and box.cls else []
    method = next((each.slots[name] for each in (box, *classes) if name in each.slots), None)
    if not isinstance(method, Function):
        return False
    found = mentions(method.node)
    return bool(watched_in([box]) or found.own_writes or found.other_writes)
