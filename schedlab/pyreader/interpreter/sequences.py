"""Lists, ranges and arrays, whether they are written out or not."""

import re
from collections.abc import Callable, Iterable

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.memory import Fill
from schedlab.pyreader.interpreter.objects import attribute, is_mapping, special
from schedlab.pyreader.packages import BATCH_SIZE, BATCHES, SAMPLES, SHORT
from schedlab.pyreader.provenance import NO_PROVENANCE, has_placeholder
from schedlab.pyreader.terms import FAILS, apply, based, choose, is_boolean, or_else, pick, present, total, unknown_from
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    NONE,
    ONE,
    TRUE,
    ZERO,
    Box,
    Dict,
    Index,
    Instance,
    Items,
    Key,
    Known,
    Op,
    Rows,
    Series,
    Slot,
    Unknown,
    Value,
    View,
    Window,
    alternatives,
    keys_of,
    provenance_of,
    repeated,
    whole_of,
)

_LOADER = re.compile(r"loader|batches|iter|queue|(\b|_)dl\b", re.IGNORECASE)
_DATA_SET = re.compile(r"set\b|data|samples|examples|(\b|_)ds\b|train", re.IGNORECASE)


def mapping_of(value: Value) -> Box | None:
    if isinstance(value, View):
        return value.box
    return value if isinstance(value, Box) and is_mapping(value) else None


def key_value(machine: Machine, key: Key) -> Value:
    if isinstance(key, tuple):
        return machine.items([key_value(machine, part) for part in key], "tuple")
    return Known(key) if isinstance(key, int | float | str | None) else key if isinstance(key, Value) else NONE


def key_in(machine: Machine, box: Box, key: Key) -> Value:
    return based(
        key_value(machine, key), box.key_provenances.get(key, NO_PROVENANCE) if isinstance(box, Dict) else NO_PROVENANCE
    )


def is_there(value: Value) -> Value:
    if isinstance(value, Op) and not value.numeric:
        return choose(value.args[0], is_there(value.args[1]), is_there(value.args[2]))
    return FALSE if value is ABSENT else TRUE


def entries(machine: Machine, value: Value, most: int = SHORT) -> list[Value] | None:
    """The items, if they can be listed. One that a test may have left out can be `ABSENT`."""
    if isinstance(value, Items) and Slot.REST not in value.slots:
        machine.spend(value.size // 4)
        return [machine.get(value, number) for number in range(value.size)]
    if (box := mapping_of(value)) is not None:
        if Slot.REST in box.slots:
            return None
        machine.spend(len(box.slots) // 2)
        return [choose(is_there(machine.get(box, key)), key_in(machine, box, key), ABSENT) for key in keys_of(box)]
    if isinstance(value, Known) and isinstance(value.value, str) and len(value.value) <= 100:
        return [Known(letter) for letter in value.value]
    if isinstance(value, Items | Series) and (series := series_of(machine, value)) is not None and series.count:
        count = whole_of(series.count)
        if count is not None and count <= most and not has_placeholder(provenance_of(series.count)):
            machine.spend(3 * count)
            return [series.at(Known(number, provenance_of(series.count))) for number in range(count)]
    return None


def listed(machine: Machine, value: Value, most: int = 1000) -> list[Value] | None:
    """The items, if each is sure to be there."""
    found = entries(machine, value, most)
    return None if found is None or any(ABSENT in alternatives(item) for item in found) else found


def series_of(machine: Machine, value: Value) -> Series | None:
    if not isinstance(value, Items):
        return value if isinstance(value, Series) else None
    items = [machine.get(value, number) for number in range(value.size)]
    rest = machine.get(value, Slot.REST)
    machine.spend(len(items) // 4)
    if any(ABSENT in alternatives(item) for item in items):
        return None

    def at(index: Value) -> Value:
        if (number := whole_of(index)) is not None:
            return items[number] if 0 <= number < len(items) else FAILS
        machine.spend(2 * len(items))
        return pick(index, items) if items else FAILS

    first = Series(Known(len(items)), at)
    if rest is ABSENT:
        return first
    return (joined(first, rest) if items else rest) if isinstance(rest, Series) else None


def joined(first: Series, second: Series) -> Series:
    if first.count is None:
        return first
    size = first.count

    def at(index: Value) -> Value:
        test = apply("<", index, size)
        if isinstance(test, Known):
            return first.at(index) if test.value else second.at(apply("-", index, size))
        return choose(test, first.at(index), second.at(apply("-", index, size)))

    return Series(second.count and apply("+", size, second.count), at)


def holding(machine: Machine, rest: Value, kind: str = "list") -> Items:
    """A list whose items are a series, or are not known."""
    made = machine.items([], kind)
    made.slots[Slot.REST] = rest
    return made


def mapped(machine: Machine, values: list[Value], act: Callable[..., Value]) -> Value:
    """Arithmetic that goes item by item where an operand is an array."""
    arrays = [value for value in values if isinstance(value, Items | Series)]
    if not arrays:
        return act(*values)
    parts = [series_of(machine, value) if value in arrays else repeated(value) for value in values]
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return unknown_from([*values, machine.unknown(why="An array's items are not known.")])
    count = next((part.count for part in known if part.count is not None and part.count != ONE), ONE)

    def at(index: Value) -> Value:
        machine.spend()
        return act(*(part.at(ZERO if part.count == ONE else index) for part in known))

    return array(machine, Series(count, at), _dtype_of_result(values, act))


def array(machine: Machine, items: Series, dtype: type[float] | None) -> Items:
    made = holding(machine, items, "array")
    made.dtype = dtype
    return made


def dtype_of(value: Value) -> type[float] | None:
    """The type that NumPy would give a number or a list of numbers, if that is known."""
    if isinstance(value, Items):
        return value.dtype if value.kind == "array" else promoted(map(dtype_of, value.slots.values()))
    if isinstance(value, Series):
        item = value.at(Index())
        return int if isinstance(item, Index) else dtype_of(item)
    if isinstance(value, Known):
        return type(value.value) if isinstance(value.value, int | float) else None
    if not isinstance(value, Op):
        return None
    if is_boolean(value):
        return bool
    if value.name in ("int", "round", "math.floor", "math.ceil"):
        return int
    if value.name == "/" or value.name.startswith("math."):
        return float
    # A term has lost its factors of 1.0, so it may be a float though none of its parts is.
    return float if float in map(dtype_of, value.args[1:] if value.name == "if" else value.args) else None


def promoted(dtypes: Iterable[type[float] | None]) -> type[float] | None:
    found = set(dtypes)
    return next((each for each in (float, None, int, bool) if each in found), float)


def _dtype_of_result(values: list[Value], act: Callable[..., Value]) -> type[float] | None:
    dtypes = [dtype_of(value) for value in values if value != NONE]
    samples = [value if value == NONE else Known((dtype_of(value) or int)(2)) for value in values]
    result = dtype_of(act(*samples))
    return bool if result is bool else promoted([result, *dtypes])


def placeholder_length(machine: Machine, box: Box, name: str, size: int | None = None) -> Value:
    if box.length is None:
        own = f"len({name or 'data'})"
        size = machine.inputs.guesses.get(own) or size or _usual_length(name)
        box.length = _counted(machine, own, Known(size))
    return box.length


def _usual_length(name: str) -> int:
    if "[…]" in name or re.match(r"batch(\b|\[)", name):
        return BATCH_SIZE
    return SAMPLES if _DATA_SET.search(name) and not _LOADER.search(name) else BATCHES


def _counted(machine: Machine, name: str, placeholder: Value) -> Value:
    length = machine.setting(name, placeholder, "placeholder")
    if (whole_of(length) or 0) < 1 and machine.inputs.has(name):
        what = f"{quoted(machine.inputs.take(name))} is not a length."
        raise InputError(Location(subject=name), what, "Write a whole number above 0, such as 500.")
    return length


def _batch_length(machine: Machine, batch: Unknown, rows: Rows) -> Value:
    """It follows the batch size. It is a placeholder all the same, since a part of a batch may count other things."""
    name = f"len({batch.name})"
    length = _counted(machine, name, rows.usual)
    return length if machine.inputs.has(name) else based(rows.own, provenance_of(length))


def length(machine: Machine, value: Value) -> Value:
    if isinstance(value, Op) and not value.numeric:
        return machine.each(value, lambda each: length(machine, each))
    if method := special(machine, value, "__len__"):
        counted = machine.call(method)
        # A data set's own len() is that of some list of files, under a name that tells the user little.
        is_open = isinstance(counted, Unknown) or has_placeholder(provenance_of(counted))
        if is_open and isinstance(value, Instance) and value.cls and special(machine, value, "__getitem__"):
            return placeholder_length(machine, value, value.name or "dataset")
        return counted
    if isinstance(value, Known) and isinstance(value.value, str):
        return Known(len(value.value), value.provenance)
    if (series := series_of(machine, value)) is not None and series.count is not None:
        return series.count
    if (found := entries(machine, value)) is not None:
        return total(choose(is_there(item), ONE, ZERO) for item in found)
    if isinstance(value, Unknown) and (inner := value.stands_for or value.wraps):
        return length(machine, inner)
    if isinstance(value, Unknown) and value.rows:
        return _batch_length(machine, value, value.rows)
    if isinstance(value, Known):
        return unknown_from([machine.fail("TypeError", f"Python raises TypeError here: {value.value} has no len().")])
    if isinstance(value, Items | Dict) and len(value.slots) > 1:
        machine.need(value)  # It had items before a skipped call lost them.
    if isinstance(value, Box):
        # What is measured inside a loop may grow with it, as a replay buffer does.
        if value.length or not machine.passes or _LOADER.search(value.name) or _DATA_SET.search(value.name):
            return placeholder_length(machine, value, value.name)
        return machine.unknown(f"len({value.name})")
    return unknown_from([value, machine.unknown("len(…)")])


def sliced(machine: Machine, value: Value, low: Value, high: Value, stride: Value) -> Value:
    """A slice of an array is a view: it shares its items with the array."""
    cut = known_slice(low, high, stride)
    is_array = isinstance(value, Items) and value.kind == "array"
    if cut is not None and isinstance(value, Known) and isinstance(value.value, str):
        return Known(value.value[cut], value.provenance)
    if cut is not None and isinstance(value, Items) and not is_array and (items := listed(machine, value, SHORT)):
        provenance = provenance_of(low) | provenance_of(high)
        return machine.items([based(item, provenance) for item in items[cut]], value.kind)
    series = series_of(machine, value)
    extent = series and series.count and extent_of(series.count, low, high, stride)
    if series is None or not extent:
        return machine.unknown(f"{value.name}[:]" if isinstance(value, Box) else "", holds=[value])
    first, count, pace = extent
    made = holding(machine, through(series, first, count, pace), value.kind if isinstance(value, Items) else "list")
    if isinstance(value, Items) and is_array:
        made.dtype = value.dtype
        made.window = Window(value, first, pace)
        value.views += (made,)
    return made


def through(series: Series, first: Value, count: Value | None, stride: int) -> Series:
    return Series(count, lambda index: series.at(apply("+", first, apply("*", index, Known(stride)))))


def known_slice(low: Value, high: Value, stride: Value) -> slice | None:
    is_known = all(part == NONE or whole_of(part) is not None for part in (low, high, stride))
    return slice(whole_of(low), whole_of(high), whole_of(stride)) if is_known and whole_of(stride) != 0 else None


def extent_of(length: Value, low: Value, high: Value, stride: Value) -> tuple[Value, Value, int] | None:
    """A slice of so many items as its first index, its count and its stride. None if the stride is not known."""
    pace = 1 if stride == NONE else whole_of(stride)
    if not pace:
        return None
    least, most = (ZERO, length) if pace > 0 else (Known(-1), apply("-", length, ONE))

    def end(given: Value, default: Value) -> Value:
        return default if given == NONE else apply("max", apply("min", from_start(given, length), most), least)

    first = end(low, least if pace > 0 else most)
    span = apply("-", end(high, most), first) if pace > 0 else apply("-", first, end(high, least))
    count = apply("//", apply("+", span, Known(abs(pace) - 1)), Known(abs(pace)))
    return first, apply("max", count, ZERO), pace


def from_start(index: Value, count: Value) -> Value:
    return choose(apply("<", index, ZERO), apply("+", index, count), index)


def append(machine: Machine, box: Items, value: Value) -> None:
    if not machine.passes_since(box) and Slot.REST not in box.slots:
        machine.put(box, box.size, value)
        return
    if machine.passes:
        machine.passes[-1].fills.append(Fill(box, None, value, machine.local_path))
    add_unknown(machine, box, [value])


def add_unknown(machine: Machine, box: Box, values: list[Value]) -> None:
    earlier = [
        held for rest in alternatives(machine.get(box, Slot.REST)) if isinstance(rest, Unknown) for held in rest.holds
    ]
    objects = [value for value in (*earlier, *values) if not isinstance(value, Known)]
    why = "The items of a list are only known while the script runs."
    machine.put(box, Slot.REST, machine.unknown(box.name, why, list(dict.fromkeys(objects))[:20]))


def extend(machine: Machine, box: Items, more: Value) -> None:
    if (found := entries(machine, more)) is not None:
        machine.spend(len(found))
        for item in found:
            if isinstance(there := is_there(item), Known):
                append(machine, box, item)
            else:
                with machine.under(there):
                    append(machine, box, present(item))
        return
    series = series_of(machine, more)
    rest = or_else(machine.get(box, Slot.REST), NONE)
    if series is not None and machine.is_settled(box) and (rest == NONE or isinstance(rest, Series)):
        machine.put(box, Slot.REST, joined(rest, series) if isinstance(rest, Series) else series)
    else:
        add_unknown(machine, box, list(more.slots.values()) if isinstance(more, Items) else [more])


def record_fields(machine: Machine, value: Instance) -> list[Value]:
    """A named tuple's items."""
    return [attribute(machine, value, str(key)) for key in keys_of(value)]
