"""Items by key or index, tests of membership, and what operators do to containers."""

from functools import partial

from schedlab.pyreader.interpreter import enums, sequences
from schedlab.pyreader.interpreter.array_writes import cast, write_part, write_where
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.memory import Fill
from schedlab.pyreader.interpreter.modules import resolved
from schedlab.pyreader.interpreter.objects import forget, hand_to, part_of, special
from schedlab.pyreader.interpreter.raising import check_arithmetic, raise_if
from schedlab.pyreader.interpreter.sequences import entries, from_start, is_there, listed, mapping_of, series_of
from schedlab.pyreader.packages import Native
from schedlab.pyreader.terms import (
    FAILS,
    TESTS,
    all_of,
    any_of,
    apply,
    based,
    both,
    choose,
    negation,
    or_else,
    present,
    truth,
    unknown_from,
)
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    NONE,
    ONE,
    TRUE,
    ZERO,
    Box,
    Class,
    Dict,
    Function,
    Index,
    Instance,
    Items,
    Key,
    Known,
    Op,
    Read,
    Series,
    Slot,
    Unknown,
    Value,
    alternatives,
    is_numeric,
    keys_of,
    name_of,
    provenance_of,
    text_of,
    whole_of,
)

_NO_KEY = object()
_UNKNOWN_ITEM = "schedlab cannot tell which item of a list this is."
METHOD_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow"}


def _is_open_choice(value: Value) -> bool:
    return isinstance(value, Op) and not value.numeric


def key_of(value: Value) -> Key:
    if isinstance(value, Known):
        return value.value
    if isinstance(value, Items):
        parts = tuple(key_of(part) for part in value.slots.values() if not isinstance(part, Items))
        return _NO_KEY if _NO_KEY in parts or len(parts) < len(value.slots) else parts
    return value if isinstance(value, Instance | Class | Function | Native) else _NO_KEY


def entry(machine: Machine, box: Box, index: Value) -> Value:
    """A mapping's value, or `ABSENT`."""
    if _is_open_choice(index):
        return machine.each(index, lambda each: entry(machine, box, each))
    key = key_of(index)
    rest = machine.get(box, Slot.REST)
    has_terms = isinstance(box, Dict) and box.has_terms
    if key is not _NO_KEY and not has_terms:
        found = based(resolved(machine, machine.get(box, key)), provenance_of(index))
        if isinstance(rest, Unknown):
            return or_else(found, part_of(machine, rest, key, f"[{key!r}]"))
        return found if rest is ABSENT else or_else(found, unknown_from([rest]))
    if not isinstance(index, Known | Op | Index | Read) or rest is not ABSENT or len(box.slots) > 200:
        result = unknown_from([index, rest, *([] if isinstance(index, Unknown) else [machine.unknown(box.name)])])
        result.holds = (box,)
        return result
    found = ABSENT
    machine.spend(3 * len(box.slots))
    for key in keys_of(box):
        found = choose(equal(machine, index, sequences.key_in(machine, box, key)), machine.get(box, key), found)
    return found


def item(machine: Machine, owner: Value, index: Value) -> Value:
    if _is_open_choice(owner):
        return machine.each(owner, lambda each: item(machine, each, index))
    if method := special(machine, owner, "__getitem__"):
        return machine.call(method, index)
    if (box := mapping_of(owner)) is not None:
        found = entry(machine, box, enums.beside(machine, index, box.caveats))
        if (factory := box.slots.get(Slot.RESULT)) is not None and is_there(found) != TRUE:
            return set_item(machine, owner, index, or_else(found, machine.call(factory)))
        if (fallback := special(machine, owner, "__missing__")) and is_there(found) != TRUE:
            return or_else(found, machine.call(fallback, index))
        raise_if(machine, "KeyError", negation(is_there(found)))
        if found is not ABSENT:
            return present(found)
        if not isinstance(index, Known):
            return machine.unknown()
        return machine.library.absent_entry(machine, box, index.value) or machine.missing(
            f"{box.name}[{index.value!r}]"
        )
    if isinstance(owner, Unknown):
        if isinstance(index, Known):
            return part_of(machine, owner, index.value, f"[{index.value!r}]")
        part = machine.unknown(f"{owner.name}[…]", owner.why, owner.holds)
        part.reason = owner.reason
        return part
    if isinstance(owner, Known) and isinstance(owner.value, str) and (letters := listed(machine, owner)):
        owner = machine.items(letters)
    elif isinstance(owner, Instance) and owner.cls and owner.cls.is_record:
        owner = machine.items(sequences.record_fields(machine, owner))
    return _at(machine, owner, index)


def _at(machine: Machine, owner: Value, index: Value) -> Value:
    number = whole_of(index)
    series = None
    if isinstance(owner, Items) and number is not None and 0 <= number < owner.size:
        if all(is_there(machine.get(owner, earlier)) == TRUE for earlier in range(min(number, 50) + 1)):
            return based(machine.get(owner, number), provenance_of(index))
    elif is_numeric(index) or isinstance(index, Read):
        series = series_of(machine, owner)
    if series is None or series.count is None:
        result = unknown_from([index, *([] if isinstance(index, Unknown) else [machine.unknown(why=_UNKNOWN_ITEM)])])
        result.holds = (owner,)
        return result
    index = from_start(index, series.count)
    inside = both(apply(">=", index, ZERO), apply("<", index, series.count))
    raise_if(machine, "IndexError", negation(inside))
    if inside == FALSE:
        return machine.unknown(why="An index is out of range.")
    found = series.at(index)
    return choose(apply("<", index, series.count), found, FAILS) if is_numeric(found) else found


def set_item(machine: Machine, owner: Value, index: Value, value: Value) -> Value:
    key = key_of(index)
    if _is_open_choice(owner):
        machine.each(owner, lambda each: set_item(machine, each, index, value))
    elif method := special(machine, owner, "__setitem__"):
        machine.call(method, index, value)
    elif (box := mapping_of(owner)) is not None:
        if isinstance(key, Instance) and len(machine.passes_since(key)) < len(machine.passes_since(box)):
            forget(machine, box, value)  # Each iteration has another key.
        elif key is not _NO_KEY:
            machine.put(box, key, value)
        elif _is_open_choice(index):
            machine.each(index, lambda each: set_item(machine, owner, each, value))
        elif is_numeric(index) and isinstance(box, Dict) and machine.is_settled(box):
            box.has_terms = True
            machine.put(box, index, value)
        else:
            forget(machine, box, value)
    elif isinstance(owner, Unknown):
        hand_to(machine, owner, key, value)
        if key is not _NO_KEY:
            machine.put(owner, key, value)
    elif isinstance(owner, Items) and owner.kind != "tuple":
        _set_at(machine, owner, index, value)
    elif isinstance(owner, Items | Known):
        machine.fail("TypeError")
    return value


def _set_at(machine: Machine, owner: Items, index: Value, value: Value) -> None:
    number = whole_of(index)
    series = series_of(machine, owner)
    is_plain = Slot.REST not in owner.slots and owner.window is None and not owner.views
    if number is not None and is_plain and -owner.size <= number < owner.size:
        machine.put(owner, number % owner.size, cast(machine, owner, value))
    elif number is not None and is_plain:
        machine.fail("IndexError")
    elif is_numeric(index) and machine.passes_since(owner):
        machine.passes[-1].fills.append(Fill(owner, index, cast(machine, owner, value), machine.local_path))
        forget(machine, owner, value)
    elif is_numeric(index) and is_numeric(value) and series is not None and series.count is not None:
        write_part(machine, owner, from_start(index, series.count), ONE, 1, value)
    elif isinstance(index, Items):
        write_where(machine, owner, index, value)
    else:
        forget(machine, owner, value)


def same(machine: Machine, left: Value, right: Value) -> Value:
    """`left is right`."""
    for one, other in ((left, right), (right, left)):
        if _is_open_choice(one):
            return machine.each(one, partial(same, machine, right=other))
    left, right = (value.stands_for or value if isinstance(value, Unknown) else value for value in (left, right))
    if left is right:
        return TRUE
    if any(isinstance(value, Unknown) and not (value.path and NONE in (left, right)) for value in (left, right)):
        return unknown_from([left, right])
    if all(isinstance(value, Known | Op | Index | Read) for value in (left, right)):
        return apply("==", *enums.compared(machine, left, right))
    return Known(left == right)


def equal(machine: Machine, left: Value, right: Value, depth: int = 0) -> Value:
    for one, other in ((left, right), (right, left)):
        if method := special(machine, one, "__eq__"):
            return as_test(machine, machine.call(method, other))
    if left is not right and all(
        isinstance(each, Instance) and each.cls and each.cls.is_record for each in (left, right)
    ):
        return machine.unknown(why="schedlab does not compare records.")
    if isinstance(left, Items) and isinstance(right, Items) and {left.kind, right.kind} == {"list", "tuple"}:
        return FALSE
    if isinstance(left, Items) and isinstance(right, Items):
        ours = listed(machine, left)
        theirs = listed(machine, right)
        if ours is None or theirs is None or depth > 5:
            return machine.unknown()
        pairs = (equal(machine, a, b, depth + 1) for a, b in zip(ours, theirs, strict=False))
        return all_of(pairs) if len(ours) == len(theirs) else FALSE
    if isinstance(left, Dict) and isinstance(right, Dict) and left is not right:
        return Known(left.slots == right.slots) if not left.slots or not right.slots else machine.unknown()
    return same(machine, left, right)


def contains(machine: Machine, container: Value, value: Value) -> Value:
    if _is_open_choice(container):
        return machine.each(container, lambda each: contains(machine, each, value))
    if method := special(machine, container, "__contains__"):
        return as_test(machine, machine.call(method, value))
    if (whole := text_of(container)) is not None and (part := text_of(value)) is not None:
        return Known(part in whole, provenance_of(container) | provenance_of(value))
    box = container if isinstance(container, Instance) and container.cls is None else mapping_of(container)
    if box is not None and not isinstance(value, Unknown):
        if Slot.REST in box.slots and is_there(machine.get(box, key_of(value))) != TRUE:
            return unknown_from([box.slots[Slot.REST]])
        return based(is_there(entry(machine, box, value)), provenance_of(value) | box.caveats)
    found = None if isinstance(container, Known) else entries(machine, container, 200)
    if found is None or isinstance(value, Unknown):
        return (
            FALSE
            if found == []
            else unknown_from([value, container if isinstance(container, Unknown) else machine.unknown()])
        )
    machine.spend(2 * len(found))
    tests = [both(is_there(each), equal(machine, value, present(each))) for each in found]
    return based(any_of(tests), provenance_of(value))


def as_test(machine: Machine, value: Value) -> Value:
    """Whether a value counts as true."""
    if isinstance(value, Op) and not value.numeric:
        return machine.each(value, lambda each: as_test(machine, each))
    if isinstance(value, Unknown):
        return TRUE if value.stands_for else value
    if isinstance(value, Known | Op | Index | Read):
        return truth(value)
    if method := special(machine, value, "__bool__"):
        return as_test(machine, machine.call(method))
    if isinstance(value, Items) or mapping_of(value) is not None:
        found = entries(machine, value)
        if found is not None:
            provenance = provenance_of(found[0]) if found else frozenset()
            return based(any_of([is_there(each) for each in found[:50]]), provenance)
        series = series_of(machine, value)
        return truth(series.count) if series and series.count else machine.unknown(name_of(value))
    return TRUE


def _may_be_list(value: Value) -> bool:
    return isinstance(value, Op) and any(isinstance(each, Items) for each in alternatives(value))


def operate(machine: Machine, name: str, left: Value, right: Value) -> Value:
    """A binary operator or an ordering."""
    check_arithmetic(machine, name, [left, right])
    if is_numeric(left) and is_numeric(right):
        return apply(name, left, right)
    if _may_be_list(left):
        return machine.each(left, lambda each: operate(machine, name, each, right))
    if _may_be_list(right):
        return machine.each(right, lambda each: operate(machine, name, left, each))
    if any(isinstance(value, Items) and value.kind == "array" for value in (left, right)):
        return sequences.mapped(machine, [left, right], lambda a, b: apply(name, a, b))
    if isinstance(left, Items) or isinstance(right, Items):
        return _on_lists(machine, name, left, right)
    if method := special(machine, left, f"__{METHOD_NAMES.get(name)}__"):
        return machine.call(method, right)
    if method := special(machine, right, f"__r{METHOD_NAMES.get(name)}__"):
        return machine.call(method, left)
    if name == "/" and (folder := text_of(left)) is not None and (file := text_of(right)) is not None:
        return based(apply("+", Known("" if file.startswith("/") else f"{folder}/"), right), provenance_of(left))
    return apply(name, left, right)


def _on_lists(machine: Machine, name: str, left: Value, right: Value) -> Value:
    sequence, other = (left, right) if isinstance(left, Items) else (right, left)
    assert isinstance(sequence, Items)
    if name == "+":
        made = machine.items([], sequence.kind)
        sequences.extend(machine, made, left)
        sequences.extend(machine, made, right)
        return made
    series = series_of(machine, sequence)
    if name == "*" and series and series.count and is_numeric(other):
        size = series.count
        at = series.at
        repeated = Series(apply("*", size, other), lambda i: at(ZERO if size == Known(1) else apply("%", i, size)))
        items = entries(machine, repeated, 100)
        return sequences.holding(machine, repeated) if items is None else machine.items(items, sequence.kind)
    result = unknown_from([other, machine.unknown()])
    result.holds = () if name in TESTS else (sequence,)
    return result


def compare(machine: Machine, name: str, left: Value, right: Value) -> Value:
    if name in ("==", "!=") and not any(isinstance(v, Items) and v.kind == "array" for v in (left, right)):
        found = equal(machine, left, right)
        if name == "!=" and isinstance(found, Op) and found.name == "==":
            return apply("!=", *found.args)
        return found if name == "==" else negation(found)
    return operate(machine, name, left, right)
