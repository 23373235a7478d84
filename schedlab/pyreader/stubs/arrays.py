"""math, bisect and the part of NumPy that schedules are computed with.

Each function here has the parameters of the real one that it models. A call with any other gives an unknown.
"""

import inspect
import math
from collections.abc import Callable
from functools import partial, reduce

from schedlab.pyreader.interpreter.array_writes import write_part
from schedlab.pyreader.interpreter.iteration import collected
from schedlab.pyreader.interpreter.machine import Call, Machine, title_of
from schedlab.pyreader.interpreter.objects import forget
from schedlab.pyreader.interpreter.raising import check_arithmetic
from schedlab.pyreader.interpreter.sequences import array, dtype_of, joined, listed, mapped, promoted, series_of, sliced
from schedlab.pyreader.provenance import Tensor
from schedlab.pyreader.stubs.builtins import NATIVES as BUILT_IN
from schedlab.pyreader.stubs.builtins import Natives, open_result
from schedlab.pyreader.terms import apply, based, choose, total, truth
from schedlab.pyreader.values import (
    NONE,
    ONE,
    TRUE,
    ZERO,
    Items,
    Known,
    Series,
    Value,
    is_numeric,
    repeated,
    text_of,
    whole_of,
)
from schedlab.schedules.formula import scalar

CONSTANTS = {
    f"{module}.{name}": Known(getattr(math, name)) for module in ("math", "numpy") for name in ("pi", "e", "inf")
}
_UNARY = {"abs": "abs", "absolute": "abs", "arctan": "math.atan", "negative": "neg", "rint": "round"}
_BINARY = {
    "minimum": "min",
    "maximum": "max",
    "power": "**",
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "true_divide": "/",
    "floor_divide": "//",
    "mod": "%",
}
_DTYPES: dict[str, type[float]] = {
    **dict.fromkeys(["float", "float32", "float64", "double"], float),
    **dict.fromkeys(["int", "int32", "int64", "int_", "long"], int),
    **dict.fromkeys(["bool", "bool_"], bool),
}
_FIFTY = Known(50)
_TEN = Known(10.0)


def _native(function: Callable[..., Value | None], takes_out: bool = False) -> Callable[[Call], Value]:
    """The function takes the machine and then the call's arguments, and gives None for what it does not model."""
    signature = inspect.signature(function)

    def run(call: Call) -> Value:
        machine = call.machine
        keywords = {name: value for name, value in call.keywords.items() if not _is_idle(name, value)}
        out = keywords.pop("out", NONE) if takes_out else NONE
        try:
            bound = signature.bind(machine, *call.args, **keywords)
        except TypeError:
            result = None
            changed = call.args[-1:] if takes_out else call.args[:1] if call.is_statement else []
            out = call.keywords.get("out") or next(iter(changed), NONE)
        else:
            result = function(*bound.args, **bound.kwargs)
        return _into(machine, out, result or open_result(call))

    return run


def _is_idle(keyword: str, value: Value) -> bool:
    """Whether a keyword makes no difference to an array of one dimension."""
    return keyword in ("order", "device", "subok") or (keyword in ("axis", "like") and value in (ZERO, Known(-1), NONE))


def _into(machine: Machine, out: Value, result: Value) -> Value:
    if not isinstance(out, Items):
        return result
    items = series_of(machine, out)
    if items is None or items.count is None:
        forget(machine, out, result)
    else:
        write_part(machine, out, ZERO, items.count, 1, result)
    return out


def _math(name: str, call: Call) -> Value:
    _, fewest, most = scalar.FUNCTIONS[name]
    if not fewest <= len(call.args) <= most:
        return open_result(call)
    check_arithmetic(call.machine, name, call.args)
    return apply(name, *call.args)


def _unary(name: str, machine: Machine, x: Value, /) -> Value:
    return mapped(machine, [x], partial(apply, name))


def _binary(name: str, machine: Machine, x1: Value, x2: Value, /) -> Value:
    return mapped(machine, [x1, x2], partial(apply, name))


def _round(machine: Machine, a: Value, decimals: Value = ZERO) -> Value | None:
    digits = whole_of(decimals)
    if digits is None or not 0 <= digits < 100:
        return None
    scale = Known(10**digits)
    return mapped(
        machine, [a], lambda x: apply("/", apply("round", apply("*", x, scale)), scale) if digits else apply("round", x)
    )


def _as_type(machine: Machine, value: Value, dtype: Value, rounding: str = "int") -> Value | None:
    """An array that is new, or a number, with its items of that type."""
    if dtype == NONE:
        return value
    kind = _DTYPES.get(text_of(dtype) or title_of(dtype).rpartition(".")[2])
    if kind is None:
        return None
    made = value if kind is float else mapped(machine, [value], truth if kind is bool else partial(apply, rounding))
    if isinstance(made, Items):
        made.dtype = kind
    return made


def _array(machine: Machine, object: Value, dtype: Value = NONE, *, copy: Value = TRUE) -> Value | None:
    if copy != TRUE:
        return _as_array(machine, object, dtype)
    if isinstance(object, Items | Series):
        return _as_type(machine, collected(machine, object, "array"), dtype)
    return _as_type(machine, based(object, frozenset([Tensor(machine.place)])), dtype)


def _as_array(machine: Machine, a: Value, dtype: Value = NONE) -> Value | None:
    """An array of the right type is not copied."""
    made = _array(machine, a, dtype)
    if isinstance(a, Items) and a.kind == "array" and isinstance(made, Items) and made.dtype is a.dtype:
        return a
    return made


def _arange(
    machine: Machine, start: Value = ZERO, stop: Value = NONE, step: Value = ONE, dtype: Value = NONE
) -> Value | None:
    if stop == NONE:
        start, stop = ZERO, start
    count = apply("max", apply("math.ceil", apply("/", apply("-", stop, start), step)), ZERO)
    items = Series(count, lambda index: apply("+", start, apply("*", index, step)))
    own = promoted(map(dtype_of, (start, stop, step)))
    made = _as_type(machine, array(machine, items, own), dtype)
    # With a type of whole numbers, NumPy cuts the step's fraction off first.
    return None if isinstance(made, Items) and made.dtype is int and own is float else made


def _spaced(start: Value, stop: Value, count: Value, endpoint: Value) -> Series:
    gaps = apply("max", apply("-", count, choose(truth(endpoint), ONE, ZERO)), ONE)
    stride = apply("/", apply("-", stop, start), gaps)
    return Series(count, lambda index: apply("+", start, apply("*", index, stride)))


def _linspace(
    machine: Machine, start: Value, stop: Value, num: Value = _FIFTY, endpoint: Value = TRUE, *, dtype: Value = NONE
) -> Value | None:
    items = _spaced(start, stop, num, endpoint)
    if dtype != NONE and endpoint == TRUE:  # The last item is `stop` itself, which matters once it is rounded down.
        last = apply("max", apply("-", num, ONE), ONE)
        inner = items.at
        items = Series(num, lambda index: choose(apply("==", index, last), stop, inner(index)))
    return _as_type(machine, array(machine, items, float), dtype, "math.floor")


def _logspace(
    machine: Machine,
    start: Value,
    stop: Value,
    num: Value = _FIFTY,
    endpoint: Value = TRUE,
    base: Value = _TEN,
    dtype: Value = NONE,
) -> Value | None:
    powers = _spaced(start, stop, num, endpoint)
    return _of_floats(machine, Series(num, lambda index: apply("**", base, powers.at(index))), dtype)


def _geomspace(
    machine: Machine, start: Value, stop: Value, num: Value = _FIFTY, endpoint: Value = TRUE, dtype: Value = NONE
) -> Value | None:
    shares = _spaced(ZERO, ONE, num, endpoint)
    ratio = apply("/", stop, start)
    return _of_floats(
        machine, Series(num, lambda index: apply("*", start, apply("**", ratio, shares.at(index)))), dtype
    )


def _of_floats(machine: Machine, items: Series, dtype: Value) -> Value | None:
    """Cut to whole numbers, such items would hang on how NumPy rounds each power."""
    made = _as_type(machine, array(machine, items, float), dtype)
    return made if isinstance(made, Items) and made.dtype is float else None


def _full(machine: Machine, shape: Value, fill_value: Value, dtype: Value = NONE) -> Value | None:
    sides = listed(machine, shape) if isinstance(shape, Items) else [shape]
    if not sides or len(sides) > 1 or not is_numeric(sides[0]):
        return machine.unknown()
    return _as_type(machine, array(machine, repeated(fill_value, sides[0]), dtype_of(fill_value)), dtype)


def _filled(item: Value, machine: Machine, shape: Value, dtype: Value = NONE) -> Value | None:
    return _full(machine, shape, item, dtype)


def _full_like(machine: Machine, a: Value, fill_value: Value, dtype: Value = NONE) -> Value | None:
    own = dtype_of(a)
    if dtype == NONE and own is None:
        return None
    return _full(machine, machine.length(a), fill_value, Known(own.__name__) if dtype == NONE and own else dtype)


def _filled_like(item: Value, machine: Machine, a: Value, dtype: Value = NONE) -> Value | None:
    return _full_like(machine, a, item, dtype)


def _concatenate(machine: Machine, arrays: Value, *, dtype: Value = NONE) -> Value | None:
    parts = listed(machine, arrays) or []
    every = [repeated(part, ONE) if is_numeric(part) else series_of(machine, part) for part in parts]
    known = [series for series in every if series is not None]
    if not known or len(known) < len(every):
        return open_result(Call(machine, NONE, parts or [arrays]))
    items = reduce(joined, [each for each in known if each.count != ZERO] or known)
    return _as_type(machine, array(machine, items, promoted(map(dtype_of, parts))), dtype)


def _append(machine: Machine, arr: Value, values: Value) -> Value | None:
    return _concatenate(machine, machine.items([arr, values]))


def _repeat(machine: Machine, a: Value, repeats: Value) -> Value | None:
    series = repeated(a, ONE) if is_numeric(a) else series_of(machine, a)
    if series is None or series.count is None or not is_numeric(repeats):
        return None
    longer = Series(apply("*", series.count, repeats), lambda index: series.at(apply("//", index, repeats)))
    return array(machine, longer, dtype_of(a))


def _tile(machine: Machine, A: Value, reps: Value) -> Value | None:
    series = series_of(machine, A)
    if series is None or (count := series.count) is None or not is_numeric(reps):
        return None
    return array(
        machine, Series(apply("*", count, reps), lambda index: series.at(apply("%", index, count))), dtype_of(A)
    )


def _flip(machine: Machine, m: Value) -> Value | None:
    whole = _as_array(machine, m)
    return whole and sliced(machine, whole, NONE, NONE, Known(-1))


def _copyto(machine: Machine, dst: Value, src: Value) -> Value:
    _into(machine, dst, src)
    return NONE


def _interp(machine: Machine, x: Value, xp: Value, fp: Value) -> Value | None:
    at = listed(machine, xp, 100)
    values = listed(machine, fp, 100)
    if not at or not values or len(at) != len(values) or len(at) > 100:
        return None

    def one(step: Value) -> Value:
        result = values[-1]
        for n in reversed(range(len(at) - 1)):
            slope = apply("/", apply("-", values[n + 1], values[n]), apply("-", at[n + 1], at[n]))
            between = apply("+", apply("*", slope, apply("-", step, at[n])), values[n])
            result = choose(apply("<", step, at[n + 1]), between, result)
        return choose(apply("<", step, at[0]), values[0], result)

    return _as_type(machine, mapped(machine, [x], one), Known("float"))


def _bisect(comparison: str, machine: Machine, a: Value, x: Value) -> Value | None:
    items = listed(machine, a, 200)
    return None if items is None else total(apply("int", apply(comparison, item, x)) for item in items)


def _searchsorted(machine: Machine, a: Value, v: Value, side: Value = NONE) -> Value | None:
    return _bisect("<=" if text_of(side) == "right" else "<", machine, a, v) if isinstance(side, Known) else None


def _clip(
    machine: Machine, a: Value, a_min: Value = NONE, a_max: Value = NONE, *, min: Value = NONE, max: Value = NONE
) -> Value:
    def one(value: Value, low: Value, high: Value) -> Value:
        raised = value if low == NONE else apply("max", value, low)
        return raised if high == NONE else apply("min", raised, high)

    return mapped(machine, [a, min if a_min == NONE else a_min, max if a_max == NONE else a_max], one)


def _where(machine: Machine, condition: Value, x: Value, y: Value, /) -> Value:
    return mapped(machine, [condition, x, y], lambda test, yes, no: choose(truth(test), yes, no))


def _reduction(name: str, machine: Machine, a: Value) -> Value:
    return BUILT_IN[name](Call(machine, NONE, [a]))


_MATH = [name for name in scalar.FUNCTIONS if name.startswith("math.")]
_UFUNCS: dict[str, Callable[..., Value | None]] = {
    **{name.removeprefix("math."): partial(_unary, name) for name in _MATH if name != "math.pow"},
    **{name: partial(_unary, own) for name, own in _UNARY.items()},
    **{name: partial(_binary, own) for name, own in _BINARY.items()},
    "clip": _clip,
    "round": _round,
}
_FUNCTIONS: dict[str, Callable[..., Value | None]] = {
    **{name: partial(_reduction, name) for name in ("sum", "min", "max", "any", "all")},
    **dict.fromkeys(["array", "copy"], _array),
    **dict.fromkeys(
        ["float64", "float32"], lambda machine, x, /: _array(machine, x, Known("float")) if isinstance(x, Items) else x
    ),
    **dict.fromkeys(["concatenate", "hstack"], _concatenate),
    "asarray": _as_array,
    "searchsorted": _searchsorted,
    "append": _append,
    "where": _where,
    "arange": _arange,
    "linspace": _linspace,
    "logspace": _logspace,
    "geomspace": _geomspace,
    "zeros": partial(_filled, Known(0.0)),
    "empty": partial(_filled, Known(math.nan)),
    "ones": partial(_filled, Known(1.0)),
    "full": _full,
    "zeros_like": partial(_filled_like, Known(0.0)),
    "ones_like": partial(_filled_like, Known(1.0)),
    "full_like": _full_like,
    "repeat": _repeat,
    "tile": _tile,
    "flip": _flip,
    "copyto": _copyto,
    "interp": _interp,
}
NATIVES: Natives = {
    **{name: partial(_math, name) for name in _MATH},
    **{f"numpy.{name}": _native(function, takes_out=True) for name, function in _UFUNCS.items()},
    **{f"numpy.{name}": _native(function) for name, function in _FUNCTIONS.items()},
    **dict.fromkeys(["bisect.bisect", "bisect.bisect_right"], _native(partial(_bisect, "<="))),
    "bisect.bisect_left": _native(partial(_bisect, "<")),
}
