"""Arithmetic on single numbers, with Python's own results and exceptions."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location


def power(base: float, exponent: float) -> float:
    # Python would build a whole number of any size, however long that takes.
    if isinstance(base, int) and isinstance(exponent, int) and (abs(base).bit_length() - 1) * exponent > 4096:
        raise OverflowError("the result is too large")
    result = base**exponent
    if isinstance(result, complex):
        raise ValueError("a negative number to a fractional power is not a real number")
    return result


def _times(left: float, right: float) -> float:
    product = left * right
    if isinstance(product, int) and product.bit_length() > 8192:
        raise OverflowError("the result is too large")
    return product


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _times,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
CONSTANTS = {"math.pi": math.pi, "math.e": math.e, "math.tau": math.tau}
_MATH = ("cos", "sin", "tan", "tanh", "atan", "exp", "log2", "log10", "log1p", "sqrt", "floor", "ceil", "fabs")
FUNCTIONS: dict[str, tuple[Callable[..., Any], int, int]] = {
    # name: (function, fewest arguments, most arguments)
    "min": (min, 2, 100),
    "max": (max, 2, 100),
    "abs": (abs, 1, 1),
    "int": (int, 1, 1),
    "float": (float, 1, 1),
    "round": (round, 1, 1),
    "pow": (power, 2, 2),
    "math.pow": (math.pow, 2, 2),
    "math.log": (math.log, 1, 2),
    **{f"math.{name}": (getattr(math, name), 1, 1) for name in _MATH},
}


class NotArithmetic(Exception):
    def __init__(self, node: ast.AST) -> None:
        self.node = node


def dotted_name(node: ast.AST) -> str:
    """`a.b.c` as text; empty for anything else."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def evaluate(node: ast.AST, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.Name() | ast.Attribute():
            value = names.get(dotted_name(node), CONSTANTS.get(dotted_name(node)))
            if isinstance(value, int | float):
                return value
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](evaluate(left, names), evaluate(right, names))
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](evaluate(operand, names))
        case ast.IfExp(test, body, orelse):
            return evaluate(body if evaluate(test, names) else orelse, names)
        case ast.BoolOp(op, values):
            for part in values:
                if bool(result := evaluate(part, names)) == isinstance(op, ast.Or):
                    break
            return result
        case ast.Compare(left, ops, comparators) if all(type(op) in OPERATORS for op in ops):
            before = evaluate(left, names)
            for comparison, comparator in zip(ops, comparators, strict=True):
                if not OPERATORS[type(comparison)](before, before := evaluate(comparator, names)):
                    return False
            return True
        case ast.Call(func, args, []) if dotted_name(func) in FUNCTIONS:
            function, fewest, most = FUNCTIONS[dotted_name(func)]
            if fewest <= len(args) <= most:
                return function(*(evaluate(arg, names) for arg in args))
    raise NotArithmetic(node)


def number(node: ast.AST, names: Mapping[str, Any]) -> float:
    """The value of constant arithmetic such as `10 * 10**7`; whole numbers stay `int`."""
    where = Location(line=getattr(node, "lineno", 1))
    try:
        value = evaluate(node, names)
        if not math.isfinite(value):
            raise OverflowError("the result is too large")
    except NotArithmetic as error:
        what = dotted_name(error.node) or type(error.node).__name__
        raise InputError(
            where, f"{quoted(what)} is not plain arithmetic on known numbers.", "Write a number."
        ) from None
    except (ArithmeticError, ValueError, RecursionError) as error:
        raise InputError(where, f"This cannot be computed: {error}.", "Write a number.") from None
    return value
