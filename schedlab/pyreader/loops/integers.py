"""Terms in one whole variable that runs from 0: their bounds, their periods and their simplest form."""

import math

from schedlab.pyreader.terms import TESTS, apply, choose
from schedlab.pyreader.values import FLAT_INDEX, Known, Op, Value

Bounds = tuple[float, float]
_ANY = (-math.inf, math.inf)
_WHOLE = ("int", "round", "math.floor", "math.ceil")
_RISING = (*_WHOLE, "math.exp", "math.sqrt", "math.tanh")


def _integer(term: Value) -> int | None:
    if (
        isinstance(term, Known)
        and isinstance(term.value, int | float)
        and abs(term.value) < 1e18
        and term.value % 1 == 0
    ):
        return int(term.value)
    return None


def is_whole(term: Value) -> bool:
    if not isinstance(term, Op):
        return term is FLAT_INDEX or (isinstance(term, Known) and isinstance(term.value, int))
    if term.name in ("+", "-", "*", "//", "%", "neg", "min", "max", "if"):
        return all(map(is_whole, term.args[term.name == "if" :]))
    return term.name in _WHOLE or term.name in TESTS


def bounds(term: Value, low: float, high: float) -> Bounds:
    """Limits of the term while the variable is in `low..high`."""
    if isinstance(term, Known):
        return (term.value, term.value) if isinstance(term.value, int | float) and term.value == term.value else _ANY
    if not isinstance(term, Op):
        return low, high
    name = term.name
    a, b = bounds(term.args[0], low, high)
    if name == "if":
        arms = term.args[1:2] if a > 0 or b < 0 else term.args[2:] if a == b == 0 else term.args[1:]
        found = [bounds(arm, low, high) for arm in arms]
        return min(each[0] for each in found), max(each[1] for each in found)
    if name == "not":
        return (0, 0) if a > 0 or b < 0 else (1, 1) if a == b == 0 else (0, 1)
    if name in ("math.cos", "math.sin"):
        return -1, 1
    c, d = bounds(term.args[-1], low, high)
    if name in ("==", "!="):
        same = (1, 1) if a == b == c == d else (0, 0) if b < c or d < a else (0, 1)
        return same if name == "==" else (1 - same[1], 1 - same[0])
    if name == "%" and c == d > 0:
        return (a % c, b % c) if math.isfinite(b - a) and a // c == b // c else (0, c - is_whole(term))
    is_monotone = name in (*_RISING, *TESTS, "+", "-", "*", "neg") or (name in ("min", "max") and len(term.args) == 2)
    if not (is_monotone or (name in ("/", "//") and (c > 0 or d < 0)) or (name in ("**", "math.pow") and a > 0)):
        return _ANY
    sides = [(x,) for x in (a, b)] if len(term.args) == 1 else [(x, y) for x in (a, b) for y in (c, d)]
    corners = [getattr(apply(name, *map(Known, side)), "value", math.nan) for side in sides]
    return _ANY if any(corner != corner for corner in corners) else (min(corners), max(corners))


def cycle(term: Value) -> tuple[int, int] | None:
    """A period, and how much the term grows in each."""
    if not isinstance(term, Op):
        return 1, int(term is FLAT_INDEX)
    parts = [cycle(arg) for arg in term.args]
    found = [part for part in parts if part is not None]
    if len(found) < len(parts):
        return None
    period = math.lcm(*(own for own, _ in found))
    drifts = [drift * (period // own) for own, drift in found]
    constant = _integer(term.args[-1])
    if not any(drifts):
        return period, 0
    if term.name in ("+", "-") and is_whole(term):
        return period, drifts[0] + drifts[1] * (1 if term.name == "+" else -1)
    if term.name == "*" and (factor := constant or _integer(term.args[0])) is not None:
        return period, sum(drifts) * factor
    if term.name in ("//", "%") and constant and constant > 0:
        times = constant // math.gcd(drifts[0], constant)
        return period * times, drifts[0] * times // constant if term.name == "//" else 0
    return None


Linear = dict[Value | None, int]
"""The factor of each part of a sum. None stands for 1."""


def _linear(term: Value, factor: int, into: Linear) -> Linear:
    if isinstance(term, Known) and isinstance(term.value, int):
        into[None] = into.get(None, 0) + factor * term.value
    elif isinstance(term, Op) and term.name in ("+", "-", "neg"):
        _linear(
            term.args[-1],
            factor if term.name == "+" else -factor,
            into if term.name == "neg" else _linear(term.args[0], factor, into),
        )
    elif isinstance(term, Op) and term.name == "*" and any(isinstance(arg, Known) for arg in term.args):
        constant, other = term.args if isinstance(term.args[0], Known) else term.args[::-1]
        _linear(other, factor * (_integer(constant) or 0), into)
    else:
        into[term] = into.get(term, 0) + factor
    return into


def _sum(parts: Linear, size: int) -> Value:
    for part, factor in list(parts.items()):
        if factor and isinstance(part, Op) and part.name == "%" and (divisor := _integer(part.args[1])):
            quotient = _divided("//", part.args[0], divisor, size)
            if parts.get(quotient) == factor * divisor:
                rest = {key: own for key, own in parts.items() if key not in (part, quotient)}
                return _sum(_linear(part.args[0], factor, rest), size)
    result: Value = Known(0)
    for part, factor in sorted(parts.items(), key=lambda pair: (pair[0] is None, pair[1] < 0)):
        if factor:
            is_first = result == Known(0)
            size_of = Known(factor if is_first else abs(factor))
            own = size_of if part is None else apply("*", size_of, part)
            result = apply("+" if is_first or factor > 0 else "-", result, own)
    return result


def _divided(name: str, term: Value, divisor: int, size: int) -> Value:
    parts = _linear(term, 1, {})
    whole: Linear = {part: factor // divisor for part, factor in parts.items() if part is None or factor % divisor == 0}
    rest = _sum({part: factor - whole.get(part, 0) * divisor for part, factor in parts.items()}, size)
    low, high = bounds(rest, 0, size - 1)
    if math.isfinite(high - low) and low // divisor == high // divisor:
        passed = int(low // divisor)
        if name == "%":
            return _sum(_linear(rest, 1, {None: -passed * divisor}), size)
        return _sum(whole | {None: whole.get(None, 0) + passed}, size)
    if name == "%":
        return apply("%", rest, Known(divisor))
    if isinstance(rest, Op) and rest.name == "//" and (inner := _integer(rest.args[1])) and inner > 0:
        rest = rest.args[0]
        divisor = inner * divisor
    return _sum(_linear(apply("//", rest, Known(divisor)), 1, whole), size)


def tidy(term: Value, size: int) -> Value:
    """The same values for the first `size` flattened indices, in a simpler form.

    >>> from schedlab.pyreader.formulas import formula_text
    >>> epoch, batch = (apply(name, FLAT_INDEX, Known(50)) for name in ("//", "%"))
    >>> formula_text(tidy(apply("+", apply("*", epoch, Known(50)), batch), 1000))
    'step'
    """
    if not isinstance(term, Op):
        return term
    first = tidy(term.args[0], size)
    if term.name == "if":
        if isinstance(first, Known):
            return tidy(term.args[1 if first.value else 2], size)
        return choose(first, tidy(term.args[1], size), tidy(term.args[2], size))
    made = apply(term.name, first, *(tidy(arg, size) for arg in term.args[1:]))
    if not isinstance(made, Op) or made.name != term.name:
        return made
    if made.name in TESTS:
        low, high = bounds(made, 0, size - 1)
        return Known(bool(low)) if low == high else made
    if made.name in ("min", "max") and len(made.args) == 2:
        (a, b), (c, d) = (bounds(arg, 0, size - 1) for arg in made.args)
        return made.args[(b <= c) == (made.name == "max")] if b <= c or d <= a else made
    if not all(map(is_whole, made.args)):
        return made
    if made.name in ("//", "%") and (divisor := _integer(made.args[1])) and divisor > 0:
        return _divided(made.name, made.args[0], divisor, size)
    if made.name in _WHOLE and not (isinstance(first, Op) and first.name in TESTS):
        return first
    return _sum(_linear(made, 1, {}), size) if made.name in ("+", "-", "*") else made
