"""What a script states in a mapping that also has keys which cannot be told.

Such a key may replace any entry, so `pyreader` forgets them all. In Ray's mappings it is an experiment's name, a
policy's or a metric's, and the other entries still stand. They are taken from the journal.
"""

from schedlab.frameworks.rllib.python.values import Default
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.sequences import keys_of
from schedlab.pyreader.values import ABSENT, Dict, Items, Key, Read, Slot, Unknown, Value, alternatives

_DEEPEST = 4


def _history(machine: Machine, box: Dict) -> list[tuple[Key, Value]]:
    """Each value that a slot has held, from the earliest."""
    machine.spend(len(machine.journal) // 50)
    return [*((key, old) for owner, key, old in machine.journal if owner is box), *box.slots.items()]


def _rests(history: list[tuple[Key, Value]]) -> list[Unknown]:
    held = (each for key, value in history if key is Slot.REST for each in alternatives(value))
    return [each for each in dict.fromkeys(held) if isinstance(each, Unknown)]


def _stands_in(key: Key, value: Value, parts: set[Value]) -> bool:
    """Whether the value is what is left of a forgotten entry. In a loop, that is also carried from round to round."""
    if isinstance(value, Read):
        return value.cell.name == key and not value.cell.numeric
    return isinstance(value, Unknown) and (value in parts or (value.lost_in is not None and value.name == key))


def stated(machine: Machine, box: Dict) -> dict[Key, Value]:
    """The entries that the script has set, with `Slot.REST` among them if there may be others."""
    machine.spend(len(box.slots) // 2)
    found = {key: machine.get(box, key) for key in keys_of(box)}
    if Slot.REST in box.slots:
        history = _history(machine, box)
        parts = {part for rest in _rests(history) for part in rest.parts.values()}
        last = {key: value for key, value in history if value is not ABSENT and not _stands_in(key, value, parts)}
        found |= {key: last[key] for key, value in found.items() if key in last and _stands_in(key, value, parts)}
        found[Slot.REST] = machine.get(box, Slot.REST)
    return {
        key: value
        for key, value in found.items()
        if value is not ABSENT and not (isinstance(value, Default) and value.key == key)
    }


def unnamed(machine: Machine, box: Dict) -> list[Value]:
    """The values that were stored under keys which cannot be told."""
    return [value for rest in _rests(_history(machine, box)) for value in rest.holds or [rest]]


def snapshot(machine: Machine, value: Value, depth: int = 0) -> Value:
    """A copy of plain mappings and lists, which later changes do not reach."""
    if depth < _DEEPEST and type(value) is Dict:
        made = Dict(machine.context)
        made.slots = {key: snapshot(machine, item, depth + 1) for key, item in stated(machine, value).items()}
        made.places = dict(value.places)
        return made
    if depth < _DEEPEST and isinstance(value, Items) and Slot.REST not in value.slots:
        machine.spend()
        return machine.items([snapshot(machine, machine.get(value, key), depth + 1) for key in value.slots], value.kind)
    return value
