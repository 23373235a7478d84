"""math, bisect and the part of NumPy that schedules are computed with."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from schedlab.pyreader.interpreter.iteration import collected
from schedlab.pyreader.interpreter.machine import Call, title_of
from schedlab.pyreader.interpreter.sequences import holding, joined, listed, mapped, series_of
from schedlab.pyreader.stubs.builtins import NATIVES as BUILT_IN
from schedlab.pyreader.stubs.builtins import Natives, open_result
from schedlab.pyreader.terms import apply, choose, total, truth
from schedlab.pyreader.values import NONE, ONE, TRUE, ZERO, Items, Known, Series, Value, is_numeric, repeated
from schedlab.schedules.formula import scalar

CONSTANTS = {
    f"{module}.{name}": Known(getattr(math, name)) for module in ("math", "numpy") for name in ("pi", "e", "inf")
}
_RENAMED = {"minimum": "min", "maximum": "max", "power": "**", "abs": "abs", "arctan": "math.atan", "round": "round"}


def _itemwise(count: int, act: Callable[..., Value], call: Call) -> Value:
    return mapped(call.machine, call.args, act) if len(call.args) == count and not call.keywords else open_result(call)


def _math(name: str, call: Call) -> Value:
    _, fewest, most = scalar.FUNCTIONS[name]
    return apply(name, *call.args) if fewest <= len(call.args) <= most else open_result(call)


def _array(call: Call) -> Value:
    value = call.get(0)
    if "int" in title_of(call.get(1, "dtype")):
        return mapped(call.machine, [value], partial(apply, "int"))
    return collected(call.machine, value, "array") if isinstance(value, Items | Series) else value


def _arange(call: Call) -> Value:
    start, stop, stride = ([ZERO, *call.args, ONE] if len(call.args) == 1 else [*call.args, ONE, ONE, ONE])[:3]
    count = apply(
        "max", apply("math.ceil", apply("/", apply("-", stop, start), call.keywords.get("step", stride))), ZERO
    )
    stride = call.keywords.get("step", stride)
    return holding(call.machine, Series(count, lambda index: apply("+", start, apply("*", index, stride))), "array")


def _spaced(call: Call, convert: Callable[[Value], Value] = lambda value: value) -> Value:
    start = call.get(0, "start")
    stop = call.get(1, "stop")
    count = call.get(2, "num", Known(50))
    gaps = apply("max", apply("-", count, choose(truth(call.get(3, "endpoint", TRUE)), ONE, ZERO)), ONE)
    stride = apply("/", apply("-", stop, start), gaps)
    return holding(call.machine, Series(count, lambda i: convert(apply("+", start, apply("*", i, stride)))), "array")


def _geometric(call: Call) -> Value:
    start = call.get(0, "start")
    stop = call.get(1, "stop")
    shares = replace(call, args=[ZERO, ONE, *call.args[2:]])
    return _spaced(shares, lambda share: apply("*", start, apply("**", apply("/", stop, start), share)))


def _filled(value: Value | None, call: Call) -> Value:
    shape = call.get(0, "shape")
    item = value or call.get(1, "fill_value")
    sides = listed(call.machine, shape) if isinstance(shape, Items) else [shape]
    if not sides or len(sides) > 1 or not is_numeric(sides[0]):
        return call.machine.unknown()
    return holding(call.machine, repeated(item, sides[0]), "array")


def _concatenate(call: Call, parts: list[Value] | None) -> Value:
    every = [repeated(p, ONE) if is_numeric(p) else series_of(call.machine, p) for p in parts or ()]
    known = [series for series in every if series is not None]
    if not known or len(known) < len(every):
        return open_result(Call(call.machine, NONE, parts or call.args))
    return holding(call.machine, reduce(joined, [each for each in known if each.count != ZERO] or known), "array")


def _repeat(call: Call) -> Value:
    source = call.get(0)
    times = call.get(1, "repeats")
    series = repeated(source, ONE) if is_numeric(source) else series_of(call.machine, source)
    if series is None or series.count is None or not is_numeric(times):
        return open_result(call)
    longer = Series(apply("*", series.count, times), lambda index: series.at(apply("//", index, times)))
    return holding(call.machine, longer, "array")


def _interp(call: Call) -> Value:
    at = listed(call.machine, call.get(1, "xp"), 100)
    values = listed(call.machine, call.get(2, "fp"), 100)
    if not at or not values or len(at) != len(values) or len(at) > 100 or {"left", "right"} & call.keywords.keys():
        return open_result(call)

    def one(x: Value) -> Value:
        result = values[-1]
        for n in reversed(range(len(at) - 1)):
            slope = apply("/", apply("-", values[n + 1], values[n]), apply("-", at[n + 1], at[n]))
            result = choose(
                apply("<", x, at[n + 1]), apply("+", apply("*", slope, apply("-", x, at[n])), values[n]), result
            )
        return choose(apply("<", x, at[0]), values[0], result)

    return mapped(call.machine, [call.get(0)], one)


def _bisect(comparison: str, call: Call) -> Value:
    items = listed(call.machine, call.get(0), 200)
    if items is None or len(call.args) != 2:
        return open_result(call)
    return total(apply("int", apply(comparison, item, call.get(1))) for item in items)


def _clip(value: Value, low: Value, high: Value) -> Value:
    raised = value if low == NONE else apply("max", value, low)
    return raised if high == NONE else apply("min", raised, high)


_MATH = [name for name in scalar.FUNCTIONS if name.startswith("math.")]
NATIVES: Natives = {
    **{name: partial(_math, name) for name in _MATH},
    **{
        name.replace("math", "numpy"): partial(_itemwise, 1, partial(apply, name))
        for name in _MATH
        if name != "math.pow"
    },
    **{
        f"numpy.{name}": partial(_itemwise, 2 if own in ("min", "max", "**") else 1, partial(apply, own))
        for name, own in _RENAMED.items()
    },
    **{f"numpy.{name}": BUILT_IN[name] for name in ("sum", "min", "max", "any", "all")},
    **dict.fromkeys(["numpy.array", "numpy.asarray", "numpy.float64", "numpy.float32"], _array),
    **dict.fromkeys(["bisect.bisect", "bisect.bisect_right"], partial(_bisect, "<=")),
    **dict.fromkeys(
        ["numpy.concatenate", "numpy.hstack"], lambda call: _concatenate(call, listed(call.machine, call.get(0)))
    ),
    "bisect.bisect_left": partial(_bisect, "<"),
    "numpy.searchsorted": lambda call: _bisect("<=" if call.keywords.get("side") == Known("right") else "<", call),
    "numpy.append": lambda call: _concatenate(call, call.args),
    "numpy.clip": lambda call: mapped(call.machine, [call.get(0), call.get(1, "a_min"), call.get(2, "a_max")], _clip),
    "numpy.where": partial(_itemwise, 3, lambda test, yes, no: choose(truth(test), yes, no)),
    "numpy.arange": _arange,
    "numpy.linspace": _spaced,
    "numpy.logspace": lambda call: _spaced(call, partial(apply, "**", call.keywords.get("base", Known(10.0)))),
    "numpy.geomspace": _geometric,
    "numpy.zeros": partial(_filled, Known(0.0)),
    "numpy.empty": partial(_filled, Known(math.nan)),
    "numpy.ones": partial(_filled, Known(1.0)),
    "numpy.full": partial(_filled, None),
    "numpy.repeat": _repeat,
    "numpy.interp": _interp,
}
