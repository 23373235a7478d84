"""What a script states in a mapping that also has keys which cannot be told.

Such a key may replace any entry, so `pyreader` forgets them all. In Ray's mappings it is an experiment's name, a
policy's or a metric's, and the other entries still stand. They are taken from the mapping's history.
"""

from schedlab.frameworks.rllib.python.values import Default
from schedlab.pyreader.packages import ScriptReader
from schedlab.pyreader.values import ABSENT, Dict, Items, Key, Read, Slot, Unknown, Value, alternatives, keys_of

_DEEPEST = 4


def _rests(history: list[tuple[Key, Value]]) -> list[Unknown]:
    held = (each for key, value in history if key is Slot.REST for each in alternatives(value))
    return [each for each in dict.fromkeys(held) if isinstance(each, Unknown)]


def _stands_in(key: Key, value: Value, parts: set[Value]) -> bool:
    """Whether the value is what is left of a forgotten entry. In a loop, that is also carried from round to round."""
    if isinstance(value, Read):
        return value.variable.name == key and not value.variable.numeric
    return isinstance(value, Unknown) and (value in parts or (value.lost_in is not None and value.name == key))


def stated(reader: ScriptReader, box: Dict) -> dict[Key, Value]:
    """The entries that the script has set, with `Slot.REST` among them if there may be others."""
    reader.spend(len(box.slots) // 2)
    found = {key: reader.get(box, key) for key in keys_of(box)}
    if Slot.REST in box.slots:
        history = reader.history(box)
        parts = {part for rest in _rests(history) for part in rest.parts.values()}
        last = {key: value for key, value in history if value is not ABSENT and not _stands_in(key, value, parts)}
        found |= {key: last[key] for key, value in found.items() if key in last and _stands_in(key, value, parts)}
        found[Slot.REST] = reader.get(box, Slot.REST)
    return {
        key: value
        for key, value in found.items()
        if value is not ABSENT and not (isinstance(value, Default) and value.key == key)
    }


def unnamed(reader: ScriptReader, box: Dict) -> list[Value]:
    """The values that were stored under keys which cannot be told."""
    return [value for rest in _rests(reader.history(box)) for value in rest.holds or [rest]]


def snapshot(reader: ScriptReader, value: Value, depth: int = 0) -> Value:
    """A copy of plain mappings and lists, which later changes do not reach."""
    if depth < _DEEPEST and type(value) is Dict:
        made = Dict(reader.context)
        made.slots = {key: snapshot(reader, item, depth + 1) for key, item in stated(reader, value).items()}
        made.places = dict(value.places)
        return made
    if depth < _DEEPEST and isinstance(value, Items) and Slot.REST not in value.slots:
        reader.spend()
        return reader.items([snapshot(reader, reader.get(value, key), depth + 1) for key in value.slots], value.kind)
    return value
