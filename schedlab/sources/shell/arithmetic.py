"""The whole-number arithmetic of `$((…))` and `let`."""

import ast
import operator
from collections.abc import Callable

_LARGEST = 2**63
_LONGEST = 500


def _quotient(left: int, right: int) -> int:
    """The shell rounds towards zero."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _quotient,
    ast.Mod: lambda left, right: left - right * _quotient(left, right),
    ast.Pow: lambda left, right: left ** min(right, 64),
}


def whole_number(text: str) -> int | None:
    """The value of an expression whose variables are filled in. None if only the running shell could tell.

    >>> whole_number("(64 + 1) / 2"), whole_number("-7 / 2"), whole_number("1 / 0"), whole_number("0.5 * 4")
    (32, -3, None, None)
    """
    if len(text) > _LONGEST or text.strip("0123456789+-*/%() \t"):
        return None
    try:
        return _value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
        return None


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(int() as number):
            value = number
        case ast.UnaryOp(ast.USub(), operand):
            value = -_value(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            value = _value(operand)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value(left), _value(right))
        case _:
            raise ValueError
    if not isinstance(value, int) or abs(value) >= _LARGEST:
        raise ValueError
    return value
