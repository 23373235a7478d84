"""Arithmetic on values. What can be worked out is, and the rest becomes a term."""

import ast
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from schedlab.core import limits
from schedlab.pyreader.provenance import Provenance
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    TRUE,
    ZERO,
    Context,
    Index,
    Known,
    Op,
    Path,
    Read,
    Reason,
    Unknown,
    Value,
    is_numeric,
    provenance_of,
)
from schedlab.schedules.formula import scalar
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place

BINARY: dict[type[ast.operator], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
}
COMPARISONS: dict[type[ast.cmpop], str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
UNARY: dict[type[ast.unaryop], str] = {ast.USub: "neg", ast.Not: "not"}
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: scalar.OPERATORS[kind] for table in (BINARY, COMPARISONS, UNARY) for kind, name in table.items()},
    **{name: function for name, (function, _, _) in scalar.FUNCTIONS.items()},
}
TESTS = frozenset([*COMPARISONS.values(), "not"])
FAILS = Known(math.nan)
"""The result of arithmetic at which Python raises."""
NOWHERE = Context(loops=(Index(),))
"""The birth of an unknown that is only a result, and keeps no attributes."""
_LONGEST_TEXT = 10_000


def unknown_from(values: Iterable[Value], why: str = "") -> Unknown:
    """The result of something that cannot be followed, done to `values`."""
    causes: dict[Unknown, None] = {}
    result = Unknown(NOWHERE, "", Place("", 0))
    for value in values:
        for leaf in value.leaves if isinstance(value, Op) else (value,):
            if isinstance(leaf, Unknown):
                causes |= dict.fromkeys(leaf.roots)
                result.counters |= leaf.counters
                if leaf.through:
                    result.through = {**result.through, **leaf.through}
            elif isinstance(leaf, Index | Read):
                result.counters |= {leaf}
    # One cause that cannot be asked for is enough to know.
    result.causes = tuple(sorted(causes, key=lambda cause: cause.askable))[:12]
    result.why = why
    return result


def _mistyped(args: tuple[Known, ...]) -> Unknown:
    """A setting that is None by default is one that the script expects to be given."""
    for arg in args:
        for part in arg.provenance if arg.value is None else ():
            if isinstance(part, Setting) and part.value == "None":
                asked = Unknown(NOWHERE, part.name, part.place)
                asked.askable = True
                return unknown_from([asked])
    odd = next((arg.value for arg in args if not is_numeric(arg)), None)
    kind = f"{odd!r:.40} is text here" if isinstance(odd, str) else "A value is None here"
    result = unknown_from([], f"{kind}, where a number is needed.")
    result.reason = Reason.NOT_A_NUMBER
    return result


def _folded(name: str, args: tuple[Known, ...]) -> Value:
    values = [arg.value for arg in args]
    provenance = args[0].provenance.union(*(arg.provenance for arg in args[1:]))
    if name in ("*", "%") and any(isinstance(value, str) for value in values):
        return _mistyped(args)
    try:
        result = OPERATIONS[name](*values)
    except TypeError:
        return _mistyped(args)
    except (ArithmeticError, ValueError):
        return Known(math.nan, provenance) if all(map(is_numeric, args)) else _mistyped(args)
    if isinstance(result, str) and len(result) > _LONGEST_TEXT:
        return unknown_from([], "A text grows too long.")
    return Known(result, provenance)


def apply(name: str, *args: Value) -> Value:
    """
    >>> apply("+", Known(1), Known(2)).value, apply("+", Index(), Known(2)).name
    (3, '+')
    """
    if name == "if":
        return choose(*args)
    known = tuple(arg for arg in args if isinstance(arg, Known))
    if len(known) == len(args):
        return _folded(name, known)
    for place, arg in enumerate(args):
        if isinstance(arg, Op) and not arg.numeric and arg.size < 200:
            test, *arms = arg.args
            yes, no = (apply(name, *args[:place], arm, *args[place + 1 :]) for arm in arms)
            return choose(test, yes, no)
    if not all(isinstance(arg, Known | Index | Read) or is_numeric(arg) for arg in args):
        return unknown_from(args)
    if not all(map(is_numeric, known)):
        if name not in ("==", "!="):
            return _mistyped(known)
        if any(map(is_numeric, args)):
            return Known(name == "!=")
    return _shortened(name, args) or _bounded(Op(name, args))


def _shortened(name: str, args: tuple[Value, ...]) -> Value | None:
    if name == "not" and isinstance(args[0], Op) and args[0].name == "not":
        return truth(args[0].args[0])
    if name == "float" and is_numeric(args[0]):
        return args[0]
    neutral = {"+": 0, "-": 0, "*": 1, "/": 1, "**": 1}.get(name)
    if neutral is not None:
        for kept, other in (args, args[::-1]) if name in ("+", "*") else (args,):
            if isinstance(other, Known) and other.value == neutral:
                return based(kept, other.provenance) if isinstance(kept, Op) or not other.provenance else None
    return None


def _bounded(term: Op) -> Value:
    is_small = term.size <= limits.TERM_PARTS and term.depth <= limits.TERM_DEPTH
    return term if is_small else unknown_from([], "A formula grows too large.")


def based(value: Value, provenance: Provenance) -> Value:
    """The same value, which also rests on `provenance`."""
    if isinstance(value, Known) and not provenance <= value.provenance:
        return Known(value.value, value.provenance | provenance)
    if isinstance(value, Op) and not provenance <= value.provenance:
        return Op(value.name, value.args, value.provenance | provenance)
    return value


def choose(test: Value, yes: Value, no: Value) -> Value:
    if isinstance(test, Known):
        return based(yes if test.value else no, test.provenance)
    if isinstance(test, Op) and test.name == "not":
        return choose(test.args[0], no, yes)
    if isinstance(yes, Op):
        yes = narrowed(yes, ((test, True),))
    if isinstance(no, Op):
        no = narrowed(no, ((test, False),))
    if yes == no:
        return based(yes, provenance_of(no))
    if yes == TRUE and no == FALSE and is_boolean(test):
        return test
    return _bounded(Op("if", (test, yes, no)))


def negation(test: Value) -> Value:
    if isinstance(test, Known):
        return Known(not test.value, test.provenance)
    return choose(test, FALSE, TRUE)


def both(one: Value, other: Value) -> Value:
    return choose(one, other, FALSE)


def either(one: Value, other: Value) -> Value:
    return choose(one, TRUE, other)


def all_of(tests: Iterable[Value]) -> Value:
    result: Value = TRUE
    for test in tests:
        result = both(result, test)
    return result


def any_of(tests: Sequence[Value]) -> Value:
    result: Value = FALSE
    for test in reversed(tests):
        result = either(test, result)
    return result


def truth(value: Value) -> Value:
    """A scalar or a term as a test."""
    if isinstance(value, Known):
        return Known(bool(value.value), value.provenance)
    if isinstance(value, Op) and value.name == "if":
        return based(choose(value.args[0], truth(value.args[1]), truth(value.args[2])), value.provenance)
    if isinstance(value, Op) and value.name not in TESTS:
        return apply("!=", value, ZERO)
    return value


def conditions(test: Value, outcome: bool) -> Path:
    """What is known once a test has come out so: `a and b` being true tells of both."""
    if isinstance(test, Op) and test.name == "not":
        return conditions(test.args[0], not outcome)
    if isinstance(test, Op) and test.name == "if":
        first, yes, no = test.args
        for taken, other, side in ((yes, no, True), (no, yes, False)):
            if isinstance(other, Known) and bool(other.value) != outcome:
                return conditions(first, side) + (() if isinstance(taken, Known) else conditions(taken, outcome))
    return ((test, outcome),)


def holds(path: Path) -> Value:
    return written(FALSE, path, TRUE)


def is_boolean(value: Value) -> bool:
    if isinstance(value, Op):
        return value.name in TESTS or (value.name == "if" and all(map(is_boolean, value.args[1:])))
    return isinstance(value, Known) and isinstance(value.value, bool)


def narrowed(value: Value, path: Path) -> Value:
    """A choice, less the arms that `path` rules out. A test that is on `path` is its outcome."""
    if not path or not isinstance(value, Op):
        return value
    outcomes = dict(path)
    while isinstance(value, Op):
        if value in outcomes and is_boolean(value):
            return Known(outcomes[value])
        if value.name != "if" or value.args[0] not in outcomes:
            break
        value = value.args[1 if outcomes[value.args[0]] else 2]
    return value


def written(old: Value, path: Path, new: Value, keeps_absence: bool = True) -> Value:
    """What a slot holds after a write that happens only on `path`."""
    if not path or (old is ABSENT and not keeps_absence):
        return new
    test, outcome = path[0]
    rest = path[1:]
    inner = written(narrowed(old, path[:1]), rest, new, keeps_absence)
    return choose(test, inner, old) if outcome else choose(test, old, inner)


def substitute(term: Value, replacements: Mapping[Value, Value]) -> Value:
    """With other values in the place of some leaves."""
    if not isinstance(term, Op):
        return term if isinstance(term, Known) else replacements.get(term, term)
    if not any(leaf in replacements for leaf in term.leaves):
        return term
    first = substitute(term.args[0], replacements)
    if term.name == "if" and isinstance(first, Known):
        return based(substitute(term.args[1 if first.value else 2], replacements), first.provenance)
    return based(apply(term.name, first, *(substitute(arg, replacements) for arg in term.args[1:])), term.provenance)


def total(values: Iterable[Value]) -> Value:
    result: Value = ZERO
    for value in values:
        result = apply("+", result, value)
    return result


def pick(index: Value, items: list[Value], first: int = 0) -> Value:
    """`items[index]`, as a balanced tree of choices."""
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    low = pick(index, items[:half], first)
    high = pick(index, items[half:], first + half)
    return choose(apply("<", index, Known(first + half)), low, high)


def or_else(value: Value, default: Value) -> Value:
    """With `default` where the value is absent."""
    if isinstance(value, Op) and not value.numeric:
        test, yes, no = value.args
        return choose(test, or_else(yes, default), or_else(no, default))
    return default if value is ABSENT else value


def present(value: Value) -> Value:
    """Code that reads a slot relies on its being there."""
    if isinstance(value, Op) and not value.numeric:
        test = value.args[0]
        yes = present(value.args[1])
        no = present(value.args[2])
        if yes is value.args[1] and no is value.args[2] and ABSENT not in (yes, no):
            return value
        return no if yes is ABSENT else yes if no is ABSENT else choose(test, yes, no)
    return value
