"""Values as Python, in the manner of the code that they go into."""

import ast
import re
from typing import Any

from schedlab.frameworks.rllib.write_module import literal


def spelt(value: Any, like: str = "") -> str:
    """On one line. A number takes the notation of the one that it replaces.

    >>> spelt(6e-4, "3e-4"), spelt(6e-4, "0.0003"), spelt(2_000_000, "1_000_000"), spelt({"a": [[0, 1e-5]]})
    ('6e-4', '0.0006', '2_000_000', '{"a": [[0, 1e-5]]}')
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spelt(key)}: {spelt(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(spelt(item, like) for item in value) + "]"
    text = literal(value)
    if type(value) is int and "_" in like:
        return f"{value:_}"
    if type(value) is float and "e-" in like and 0 < abs(value) < 0.01:
        short = re.sub(r"\.?0*e", "e", f"{value:.14e}")
        text = short if float(short) == value else text
    if isinstance(value, str):
        return text if '"' in text or "\\" in text else text.replace("'", '"')
    return text.replace("e-0", "e-")


def laid_out(value: Any, text: str, line: int, like: str = "") -> str:
    """A list that is too long for its line gets one for each item."""
    flat = spelt(value, like)
    if not isinstance(value, list) or (len(flat) <= 80 and "\n" not in like):
        return flat
    own = text.encode().splitlines()[line - 1].decode()
    margin = own[: len(own) - len(own.lstrip())]
    inner = margin + ("\t" if "\t" in margin else "    ")
    return newline_of(text).join(["[", *(f"{inner}{spelt(item, like)}," for item in value), f"{margin}]"])


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def gap_before(node: ast.expr | ast.stmt, text: str) -> str:
    """What goes before another such item: a new line if this one starts its own, or else a space."""
    margin = text.encode().splitlines()[node.lineno - 1][: node.col_offset].decode()
    return " " if margin.strip() else newline_of(text) + margin
