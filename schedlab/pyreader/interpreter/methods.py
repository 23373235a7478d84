"""The methods of numbers, text, lists and mappings."""

import posixpath
import re
from collections.abc import Callable

from schedlab.pyreader.interpreter import sequences
from schedlab.pyreader.interpreter.containers import entry, equal, key_of, replace_items, set_item
from schedlab.pyreader.interpreter.iteration import collected
from schedlab.pyreader.interpreter.machine import Call, Machine, title_of
from schedlab.pyreader.interpreter.objects import forget
from schedlab.pyreader.interpreter.sequences import is_there, key_in, listed, mapping_of
from schedlab.pyreader.terms import apply, choose, or_else, present, total, unknown_from
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    ONE,
    TRUE,
    ZERO,
    Box,
    Dict,
    Items,
    Known,
    NotData,
    Slot,
    Unknown,
    Value,
    View,
    is_numeric,
    keys_of,
    provenance_of,
    text_of,
    to_data,
    whole_of,
)

_OF_TEXT = re.compile(
    r"lower|upper|title|capitalize|[lr]?strip|r?split|splitlines|r?partition|(starts|ends)with|remove(pre|suf)fix"
    r"|is(digit|upper|lower|alpha)|find|count"
)
_OF_PATH: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(["resolve", "absolute", "expanduser", "as_posix"], posixpath.normpath),
    "parent": posixpath.dirname,
    "name": posixpath.basename,
    "stem": lambda path: posixpath.splitext(posixpath.basename(path))[0],
    "suffix": lambda path: posixpath.splitext(path)[1],
}
_OF_FILE = {"exists": "os.path.exists", "is_file": "os.path.exists", "open": "open", "joinpath": "os.path.join"}
_UNCHANGED = frozenset(
    ["item", "float", "double", "cpu", "detach", "clone", "numpy", "to", "tolist", "copy", "flatten", "squeeze", "cuda"]
)


def call_method(call: Call, owner: Value, name: str) -> Value:
    machine = call.machine
    found = None
    if (box := mapping_of(owner)) is not None:
        found = _of_mapping(call, box, name)
    elif isinstance(owner, Items):
        found = _of_list(call, owner, name)
    elif isinstance(owner, Known) and isinstance(owner.value, str):
        found = _of_text(call, owner, owner.value, name)
    elif is_numeric(owner) and name in _UNCHANGED:
        found = owner
    elif is_numeric(owner) and name in ("round", "clip", "sqrt", "cos", "exp"):
        found = machine.call(machine.from_outside(f"numpy.{name}"), owner, *call.args)
    if found is not None:
        return found
    return unknown_from([owner, *call.args, machine.unknown(f"{name}()", f"schedlab does not follow '{name}' here.")])


def _of_text(call: Call, owner: Known, text: str, name: str) -> Value | None:
    machine = call.machine
    provenance = owner.provenance.union(*map(provenance_of, call.passed))
    if name in _OF_PATH:
        return Known(_OF_PATH[name](text), provenance)
    if name == "parents":
        parts = text.split("/")
        return machine.items([Known("/".join(parts[:-up]), provenance) for up in range(1, min(len(parts), 20))])
    if name in _OF_FILE:
        return machine.dispatch(
            Call(machine, machine.from_outside(_OF_FILE[name]), [owner, *call.args], node=call.node)
        )
    if name == "read_text":
        return machine.call(machine.from_outside("open"), owner)
    try:
        args = [to_data(arg) for arg in call.args]
    except NotData:
        return None
    words = [arg for arg in args if isinstance(arg, str)]
    if name == "format" and not call.keywords and text.count("{") == text.count("{}") == len(args):
        pieces = zip(text.split("{}"), [*args, ""], strict=True)
        return Known("".join(f"{piece}{arg}" for piece, arg in pieces)[:10_000], provenance)
    if name == "join" and len(args) == 1 and isinstance(args[0], list):
        return Known(text.join(map(str, args[0]))[:10_000], provenance)
    if name == "replace" and len(words) == len(args) == 2 and len(text) * len(words[1]) < 10**6:
        return Known(text.replace(words[0], words[1])[:10_000], provenance)
    if not _OF_TEXT.fullmatch(name) or call.keywords:
        return None
    try:
        result = getattr(text, name)(*(tuple(arg) if isinstance(arg, list) else arg for arg in args))
    except (TypeError, ValueError, OverflowError):
        return None
    return machine.resting_on(machine.from_data(result), provenance)


def _of_list(call: Call, box: Items, name: str) -> Value | None:
    machine = call.machine
    first = call.get(0)
    if name in ("append", "add"):
        sequences.append(machine, box, first)
        return NONE
    if name in ("extend", "update"):
        sequences.extend(machine, box, collected(machine, first))
        return NONE
    if name in _UNCHANGED or name == "astype":
        if name == "astype" and "int" in title_of(first):
            return sequences.mapped(machine, [box], lambda each: apply("int", each))
        return collected(machine, box, "list" if name == "tolist" else box.kind)
    if name in ("sum", "max", "min", "any", "all"):
        return machine.call(machine.from_outside(name), box)
    items = listed(machine, box)
    if name in ("count", "index"):
        if items is None:
            return None
        tests = [equal(machine, first, each) for each in items]
        found: Value = total(choose(test, ONE, ZERO) for test in tests) if name == "count" else ABSENT
        for number, test in reversed(list(enumerate(tests))) if name == "index" else ():
            found = choose(test, Known(number), found)
        return None if found is ABSENT else present(found)
    if name not in ("pop", "insert", "remove", "sort", "reverse", "clear", "fill", "popleft", "appendleft"):
        return None
    if items is not None and machine.is_settled(box) and (result := _rearranged(call, items, name)) is not None:
        replace_items(machine, box, items)
        return result
    held = [*box.slots.values(), *call.args]
    forget(machine, box, call.get(len(call.args) - 1) if call.args else NONE)
    return machine.unknown(f"{box.name}.{name}()", "A list is changed as the script runs.", held[:20])


def _rearranged(call: Call, items: list[Value], name: str) -> Value | None:
    """Changes `items`, and gives the method's result."""
    place = whole_of(call.get(0, default=Known(-1)))
    if name == "pop" and place is not None and -len(items) <= place < len(items):
        return items.pop(place)
    if name == "insert" and place is not None and abs(place) < 10**9:
        items.insert(place, call.get(1))
    elif name == "remove" and call.get(0) in items:
        items.remove(call.get(0))
    elif name == "reverse":
        items.reverse()
    elif name == "clear":
        items.clear()
    elif name == "sort" and (ordered := in_order(call, items)) is not None:
        items[:] = ordered
    else:
        return None
    return NONE


def in_order(call: Call, items: list[Value]) -> list[Value] | None:
    key = call.keywords.get("key")
    backwards = call.keywords.get("reverse", NONE)
    ranks = [key_of(call.machine.call(key, each) if key else each) for each in items]
    numbers = [rank for rank in ranks if isinstance(rank, int | float)]
    words = [rank for rank in ranks if isinstance(rank, str)]
    if len(items) not in (len(numbers), len(words)) or not isinstance(backwards, Known):
        return None
    order = sorted(range(len(items)), key=lambda n: numbers[n] if numbers else words[n], reverse=bool(backwards.value))
    return [items[number] for number in order]


def update(machine: Machine, box: Box, source: Value) -> None:
    other = mapping_of(source)
    if other is not None:
        machine.spend(len(other.slots))
        if Slot.REST in other.slots:
            forget(machine, box, other.slots[Slot.REST])
        for key in keys_of(other):
            if (value := or_else(machine.get(other, key), machine.get(box, key))) is not ABSENT:
                machine.put(box, key, value)
            if isinstance(box, Dict) and isinstance(other, Dict) and key in other.places:
                box.places[key] = other.places[key]
        return
    rows = None if isinstance(source, Unknown) else listed(machine, collected(machine, source))
    pairs = [listed(machine, row) for row in rows or ()]
    if rows is None or any(pair is None or len(pair) != 2 for pair in pairs):
        forget(machine, box, source)
    for key_and_value in pairs:
        if key_and_value and len(key_and_value) == 2:
            set_item(machine, box if isinstance(box, Dict) else View(box), *key_and_value)


def _take_entry(call: Call, box: Box, name: str) -> Value:
    """`get`, `setdefault` or `pop`."""
    machine = call.machine
    first = call.get(0)
    found = entry(machine, box, first)
    value = or_else(found, call.get(1, "default"))
    if name == "setdefault" and is_there(found) != TRUE:
        set_item(machine, View(box), first, value)
    elif name == "pop" and isinstance(first, Known) and found is not ABSENT:
        machine.put(box, first.value, ABSENT)
    return value


def _view_of_mapping(machine: Machine, box: Box, name: str) -> Value:
    """`items`, `keys` or `values`, as a list."""
    rows = machine.items([])
    machine.spend(len(box.slots))
    for number, key in enumerate(keys_of(box)):
        value = machine.get(box, key)
        own = key_in(machine, box, key)
        row = machine.items([own, present(value)], "tuple") if name == "items" else own if name == "keys" else value
        rows.slots[number] = choose(is_there(value), row, ABSENT)
    if Slot.REST in box.slots:
        rows.slots[Slot.REST] = box.slots[Slot.REST]
    return rows


def _of_mapping(call: Call, box: Box, name: str) -> Value | None:
    machine = call.machine
    first = call.get(0)
    if name in ("get", "setdefault", "pop"):
        return _take_entry(call, box, name)
    if name in ("update", "__init__"):
        for source in (*call.args, machine.mapping(call.keywords), *([call.further] if call.further else ())):
            update(machine, box, source)
        return NONE
    if name in ("copy", "to_dict"):
        update(machine, made := Dict(machine.context), View(box))
        return made
    if name == "clear":
        for key in list(box.slots):
            machine.put(box, key, ABSENT)
        return NONE
    if name in ("items", "keys", "values"):
        return _view_of_mapping(machine, box, name)
    if name in ("__getitem__", "__setitem__", "__setattr__") and text_of(first) is not None:
        view = View(box)
        return (
            or_else(entry(machine, box, first), NONE)
            if len(call.args) == 1
            else set_item(machine, view, first, call.get(1))
        )
    return None
