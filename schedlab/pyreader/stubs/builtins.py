"""Python's built-in functions."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from schedlab.pyreader.interpreter import enums, methods, objects, sequences, sets
from schedlab.pyreader.interpreter.catching import ENDS_LOOP, UNSEEN
from schedlab.pyreader.interpreter.containers import as_test
from schedlab.pyreader.interpreter.iteration import collected, iterate, source_of
from schedlab.pyreader.interpreter.iterators import as_iterator, take_next
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.interpreter.raising import check_arithmetic
from schedlab.pyreader.interpreter.sequences import entries, is_there, listed, series_of
from schedlab.pyreader.packages import Native, base_names, ignoring
from schedlab.pyreader.provenance import NO_PROVENANCE, Provenance
from schedlab.pyreader.terms import all_of, any_of, apply, based, choose, or_else, present, total, unknown_from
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
    Frame,
    Function,
    Generator,
    Instance,
    Items,
    Known,
    Method,
    Op,
    Partial,
    Read,
    Series,
    Slot,
    Unknown,
    Value,
    View,
    is_numeric,
    keys_of,
    leaves,
    provenance_of,
    text_of,
    whole_of,
)

Natives = dict[str, Callable[[Call], Value]]
_START = re.compile(r"(self\.)?(start|starting|first|initial|resume)_(epoch|step|iter)\w*")


def first(call: Call) -> Value:
    return call.get(0)


def open_result(call: Call) -> Value:
    own = [] if any(isinstance(arg, Unknown) for arg in call.passed) else [call.machine.unknown()]
    return unknown_from([*call.passed, *own])


def arithmetic(name: str, call: Call) -> Value:
    return apply(name, *call.args) if call.args and not call.keywords else open_result(call)


def _outcomes(value: Value) -> list[Value]:
    if isinstance(value, Op) and value.name == "if":
        return [each for arm in value.args[1:] for each in _outcomes(arm)]
    return [value]


def _fresh_start(call: Call, start: Value) -> Value:
    """`start_epoch` is a plain number on a fresh run, where a search for a checkpoint gives that or something else."""
    name = ast.unparse(call.node.args[0]) if call.node and len(call.node.args) > 1 else ""
    is_skipped = any(isinstance(leaf, Unknown) and leaf.skipped for leaf in leaves(start))
    if not isinstance(start, Op) or call.machine.passes or is_skipped or not _START.fullmatch(name):
        return start
    plain = {each for each in _outcomes(start) if isinstance(each, Known)}
    return call.machine.setting(name, plain.pop(), "placeholder") if plain in ({ZERO}, {ONE}) else start


def _range(call: Call) -> Value:
    start, stop, stride = ([ZERO, *call.args, ONE] if len(call.args) == 1 else [*call.args, ONE, ONE, ONE])[:3]
    start = _fresh_start(call, start)
    count = apply("-", stop, start) if stride == ONE else apply("neg", apply("//", apply("-", start, stop), stride))
    count = count if isinstance(count, Unknown) else apply("int", apply("max", count, ZERO))
    return Series(count, lambda index: apply("+", start, apply("*", index, stride)))


def _enumerate(call: Call) -> Value:
    machine = call.machine
    start = call.get(1, "start", ZERO)
    source = source_of(machine, call.get(0, "iterable"))
    if isinstance(source, Items) and source.size <= 100 and (items := listed(machine, source, 0)) is not None:
        pairs: list[Value] = [machine.items([apply("+", start, Known(n)), each]) for n, each in enumerate(items)]
        return as_iterator(machine, machine.items(pairs), source)
    if (series := series_of(machine, source)) is not None:
        numbered = Series(series.count, lambda index: machine.items([apply("+", start, index), series.at(index)]))
        return as_iterator(machine, numbered)

    def run(receive: Callable[[Value], None]) -> None:
        counter = Box(machine.context)
        counter.slots["index"] = start

        def count(value: Value) -> None:
            number = machine.get(counter, "index")
            machine.put(counter, "index", apply("+", number, ONE))
            receive(machine.items([number, value]))

        iterate(machine, source, count)

    return as_iterator(machine, Generator(run, (source,)))


def _zip(call: Call) -> Value:
    machine = call.machine
    for place, arg in enumerate(call.args):
        if isinstance(arg, Op) and not arg.numeric:
            return machine.each(arg, partial(_zip_with, call, place))
    sources = [source_of(machine, arg) for arg in call.args]
    parts = [
        series_of(machine, each) or series_of(machine, source_of(machine, machine.unknown("batches")))
        for each in sources
    ]
    every = [part for part in parts if part is not None]
    counts = [part.count for part in every if part.count is not None]
    count = reduce(partial(apply, "min"), counts) if counts else None
    zipped = Series(count, lambda index: machine.items([part.at(index) for part in every], "tuple"))
    size = whole_of(count)
    if size is not None and any(isinstance(each, Items) and each.size == size for each in sources):
        return as_iterator(machine, machine.items([zipped.at(Known(number)) for number in range(size)]))
    return as_iterator(machine, zipped)


def _zip_with(call: Call, place: int, value: Value) -> Value:
    """`zip`, with one of the lists that the argument at this place may be."""
    return _zip(replace(call, args=[*call.args[:place], value, *call.args[place + 1 :]]))


def _map(call: Call) -> Value:
    machine = call.machine
    if call.is_statement:  # Nothing goes through it, so its function is never called.
        return NONE
    items = listed(call.machine, collected(call.machine, call.get(1)))
    if items is None or len(call.args) != 2:
        return machine.unknown(holds=call.args[1:])
    return as_iterator(machine, machine.items([machine.call(call.get(0), each) for each in items]), call.get(1))


def _filter(call: Call) -> Value:
    machine = call.machine
    items = listed(machine, collected(machine, call.get(1)))
    if items is None:
        return machine.unknown(holds=call.args[1:])
    tests = [as_test(machine, each if call.get(0) == NONE else machine.call(call.get(0), each)) for each in items]
    kept = [choose(test, each, ABSENT) for test, each in zip(tests, items, strict=True)]
    return as_iterator(machine, machine.items([each for each in kept if each is not ABSENT]))


def _iter(call: Call) -> Value:
    source = source_of(call.machine, call.get(0))
    return as_iterator(call.machine, collected(call.machine, source) if isinstance(source, Items) else source, source)


def _reduction(name: str, call: Call) -> Value:
    machine = call.machine
    source = call.get(0)
    if name in ("min", "max") and len(call.args) > 1:
        return arithmetic(name, call)
    items = (
        None
        if isinstance(source, Unknown) or "key" in call.keywords
        else entries(machine, collected(machine, source), 2000)
    )
    if items is None:
        return open_result(call)
    if name == "sum":
        return total([call.get(1, "start", ZERO), *(or_else(each, ZERO) for each in items)])
    if name in ("any", "all"):
        neutral = Known(name == "all")
        tests = [as_test(machine, or_else(each, neutral)) for each in items]
        return all_of(tests) if name == "all" else any_of(tests)
    if not items:
        return call.keywords.get("default") or machine.fail(
            "ValueError", f"Python raises here: {name}() gets no items."
        )
    call.keywords.get("default")
    if any(is_there(each) != TRUE for each in items):
        return open_result(call)
    return reduce(partial(apply, name), items)


def _sorted(call: Call) -> Value:
    items = None if isinstance(call.get(0), Unknown) else listed(call.machine, collected(call.machine, call.get(0)))
    ordered = None if items is None else methods.in_order(call, items)
    return call.machine.unknown(holds=call.args) if ordered is None else call.machine.items(ordered)


def _collection(kind: str, call: Call) -> Value:
    if isinstance(source := call.get(0), Unknown) and source.wraps is None:
        return source
    made = collected(call.machine, source, kind) if call.args else call.machine.items([], kind)
    return sets.as_set(call.machine, made) if kind == "set" else made


def mapping(call: Call) -> Value:
    made = Dict(call.machine.context)
    methods.call_method(call, made, "update")
    made.places |= call.places
    return made


def _number(name: str, call: Call) -> Value:
    value = call.get(0, default=ZERO)
    if isinstance(value, Instance | Items) or len(call.args) > 1:
        return open_result(call)
    check_arithmetic(call.machine, name, [value])
    return apply(name, value)


def round_to(call: Call) -> Value:
    value = call.get(0)
    digits = whole_of(call.get(1, "ndigits"))
    if digits is None or abs(digits) > 100:
        return apply("round", value) if call.get(1, "ndigits") == NONE else open_result(call)
    if isinstance(value, Known) and isinstance(value.value, int | float):
        return Known(round(value.value, digits), value.provenance)
    return apply("/", apply("round", apply("*", value, Known(10**digits))), Known(10**digits))


def _str(call: Call) -> Value:
    value = call.get(0, default=Known(""))
    is_short = isinstance(value, Known) and abs(whole_of(value) or 0) < 1e100
    if not is_short or not isinstance(value, Known):
        return open_result(call)
    return enums.spelt_out(call.machine, value, Known(str(value.value), value.provenance))


def _is_instance(machine: Machine, value: Value, kind: Value) -> Value:
    if isinstance(kind, Items):
        kinds = [each for each in kind.slots.values() if not isinstance(each, Items)]
        return any_of([_is_instance(machine, value, each) for each in kinds])
    if isinstance(value, Unknown):
        return unknown_from([value]) if value.stands_for is None else _is_instance(machine, value.stands_for, kind)
    if isinstance(kind, Class):
        return Known(isinstance(value, Instance) and value.cls is not None and kind in value.cls.order)
    name = kind.name.rpartition(".")[2] if isinstance(kind, Native | Unknown) else ""
    if isinstance(value, Known):
        names = {each.__name__ for each in type(value.value).__mro__}
        return Known(name in names or (name in ("Number", "Real") and is_numeric(value)))
    if is_numeric(value) or isinstance(value, Read):
        return machine.unknown() if name in ("int", "float") or not is_numeric(value) else Known(name == "Number")
    if isinstance(value, Box) and value.type_names:
        return Known(name in value.type_names)
    if isinstance(value, Items):
        return Known(name in (value.kind, "Sequence", "Iterable") or (name, value.kind) == ("ndarray", "array"))
    if sequences.mapping_of(value) is not None:
        return Known("dict" in name.lower() or name in ("Mapping", "CfgNode"))
    if isinstance(value, Instance) and value.cls and value.cls.outside_bases and isinstance(kind, Unknown):
        return TRUE if name in base_names(value.cls) else machine.unknown()
    return FALSE


def _isinstance(call: Call) -> Value:
    return call.machine.each(call.get(0), lambda each: _is_instance(call.machine, each, call.get(1)))


def _getattr(call: Call) -> Value:
    machine = call.machine
    owner = call.get(0)

    def by_name(name: Value) -> Value:
        if (text := text_of(name)) is None:
            return machine.unknown(holds=[owner]) if not isinstance(name, Unknown) else unknown_from([name])
        if len(call.args) > 2:
            return based(or_else(objects.lookup(machine, owner, text), call.get(2)), _caveats(owner))
        machine.consult(name)
        return based(objects.attribute(machine, owner, text), provenance_of(name))

    return machine.each(call.get(1), by_name)


def _hasattr(call: Call) -> Value:
    name = text_of(call.get(1))
    found = objects.lookup(call.machine, call.get(0), name) if name else call.machine.unknown()
    if isinstance(found, Unknown) and not (isinstance(owner := call.get(0), Box) and name in owner.slots):
        return unknown_from([found])
    if isinstance(found, Method):
        return Known(isinstance(found.owner, Items | Dict) and name in ("__iter__", "__len__", "items", "get"))
    return based(is_there(found), _caveats(call.get(0)))


def _caveats(owner: Value) -> Provenance:
    return owner.caveats if isinstance(owner, Box) else NO_PROVENANCE


def _delattr(call: Call) -> Value:
    if (name := text_of(call.get(1))) is not None:
        objects.delete_attribute(call.machine, call.get(0), name)
    elif isinstance(owner := call.get(0), Box):
        objects.forget(call.machine, owner, call.get(1))
    return NONE


def _setattr(call: Call, is_plain: bool = False) -> Value:
    owner = call.get(0)
    if (name := text_of(call.get(1))) is not None:
        objects.set_attribute(call.machine, owner, name, call.get(2), is_plain)
    elif isinstance(owner, Box):
        objects.forget(call.machine, owner, call.get(2))
    return NONE


def _super(call: Call) -> Value:
    if isinstance(cls := call.get(0), Class):
        return objects.Super(cls, call.get(1))
    return objects.Super(*call.frame.method_of) if call.frame and call.frame.method_of else call.machine.unknown()


def _vars(call: Call) -> Value:
    if not call.args:
        return View(call.frame or Frame(call.machine.context, None))
    return owner if isinstance(owner := call.get(0), Unknown) else objects.attribute(call.machine, owner, "__dict__")


def _dir(call: Call) -> Value:
    machine = call.machine
    owner = call.get(0)
    box = sequences.mapping_of(objects.lookup(machine, owner, "__dict__"))
    if box is None or Slot.REST in box.slots:
        return open_result(call)
    classes = box.order if isinstance(box, Class) else box.cls.order if isinstance(box, Instance) and box.cls else []
    names = sorted({str(key) for each in (box, *classes) for key in keys_of(each)})
    return machine.items([Known(name) for name in names])


def _type(call: Call) -> Value:
    value = call.get(0)
    if isinstance(value, Instance) and value.cls:
        return value.cls
    name = type(value.value).__name__ if isinstance(value, Known) else value.kind if isinstance(value, Items) else ""
    return call.machine.from_outside(name or "dict") if name or isinstance(value, Dict) else open_result(call)


def _next(call: Call) -> Value:
    """An iterator's position is not followed, but for the first item of something that is made on the spot."""
    machine = call.machine
    source = call.get(0)
    is_fresh = call.node is not None and call.node.args and type(call.node.args[0]).__name__ in ("Call", "GeneratorExp")
    items = entries(machine, source) if is_fresh and isinstance(source, Items) else None
    if items:
        return present(reduce(lambda later, each: or_else(each, later), reversed(items), call.get(1, default=ABSENT)))
    if items == []:
        return call.get(1) if len(call.args) > 1 else machine.fail("StopIteration")
    if isinstance(source, Series | Generator):
        take_next(machine, source)
    if len(call.args) == 1 and isinstance(source, Series | Items):
        _may_run_out(machine)
    if isinstance(source, Generator):
        return machine.call(machine.unknown("next"), source)
    made = machine.unknown("next(…)", "schedlab does not follow where an iterator stands.")
    made.askable = False
    return made


def _may_run_out(machine: Machine) -> None:
    """Tells a `try` around a loop that an iterator may end it."""
    for catcher in machine.handlers[-1:]:
        if catcher.expects_mistakes and catcher.handler_for(["StopIteration"]) and machine.passes_since(catcher):
            machine.set(catcher, UNSEEN, TRUE)
            machine.set(catcher, ENDS_LOOP, TRUE)


def _callable(call: Call) -> Value:
    value = call.get(0)
    if isinstance(value, Unknown | Op):
        return open_result(call)
    return Known(
        isinstance(value, Function | Partial | Class | Native) or bool(objects.special(call.machine, value, "__call__"))
    )


def _unbound(name: str, call: Call) -> Value:
    """`str.lower(text)`, or `dict.update(self, …)` in a subclass."""
    owner = call.get(0)
    if isinstance(owner, Unknown):
        return open_result(call)
    return call.machine.dispatch(replace(call, function=Method(owner, name), args=call.args[1:]))


def _divmod(call: Call) -> Value:
    return call.machine.items([apply(name, call.get(0), call.get(1)) for name in ("//", "%")], "tuple")


def _reversed(call: Call) -> Value:
    machine = call.machine
    return as_iterator(machine, sequences.sliced(machine, collected(machine, call.get(0)), NONE, NONE, Known(-1)))


NATIVES: Natives = {
    **{name: partial(_reduction, name) for name in ("sum", "min", "max", "any", "all")},
    **{name: partial(_collection, name) for name in ("list", "tuple", "set")},
    **{name: partial(_number, name) for name in ("int", "float", "abs")},
    **dict.fromkeys(["object", "id"], lambda call: call.machine.unknown()),
    "print": ignoring(lambda call: NONE, "sep end file flush force"),
    "pow": lambda call: apply("**", call.get(0), call.get(1)) if len(call.args) == 2 else open_result(call),
    "len": lambda call: sequences.length(call.machine, call.get(0)),
    "bool": lambda call: choose(as_test(call.machine, call.get(0)), TRUE, FALSE),
    "iter": _iter,
    "globals": lambda call: View(call.frame.module) if call.frame else NONE,
    "range": _range,
    "xrange": _range,
    "enumerate": _enumerate,
    "zip": ignoring(_zip, "strict"),
    "map": _map,
    "sorted": _sorted,
    "reversed": _reversed,
    "dict": mapping,
    "round": round_to,
    "str": _str,
    "isinstance": _isinstance,
    "getattr": _getattr,
    "hasattr": _hasattr,
    "setattr": _setattr,
    "object.__setattr__": partial(_setattr, is_plain=True),
    "delattr": _delattr,
    "frozenset": partial(_collection, "set"),
    "filter": _filter,
    "super": _super,
    "vars": _vars,
    "locals": _vars,
    "dir": _dir,
    "type": _type,
    "next": _next,
    "callable": _callable,
    "divmod": _divmod,
    **{
        f"{kind.__name__}.{name}": partial(_unbound, name)
        for kind in (str, list, dict, set)
        for name in vars(kind)
        if name not in ("fromkeys", "maketrans")
    },
}
