"""Plain data as Python source, for exported scripts."""

import math
from textwrap import indent
from typing import Any


class Name(str):
    """A name in the exported code, where any other text becomes a string."""


def listed(items: list[str], brackets: str) -> str:
    """The items between two brackets, on one line if they fit."""
    line = brackets[0] + ", ".join(items) + brackets[1]
    if len(line) <= 88 and "\n" not in line:
        return line
    return "\n".join([brackets[0], *(indent(f"{item},", "    ") for item in items), brackets[1]])


def literal(value: Any) -> str:
    """Plain data as Python source. Text stays text.

    >>> print(literal({"a": [1, 2.5, float("inf")], "b": "x')", "c": 'say "x"'}))
    {"a": [1, 2.5, float("inf")], "b": "x')", "c": 'say "x"'}
    """
    if isinstance(value, Name):
        return str(value)
    if isinstance(value, dict):
        return listed([f"{literal(key)}: {literal(item)}" for key, item in value.items()], "{}")
    if isinstance(value, list | tuple):
        return listed([literal(item) for item in value], "[]")
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, int | float | None):
        return repr(value)
    text = repr(str(value))
    return text if '"' in text[1:-1] else f'"{text[1:-1]}"'
