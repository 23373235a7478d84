"""Columns of text as numbers, with one decimal mark for the whole table."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.numerals import DecimalMark, decimal_mark_of, with_point
from schedlab.logs.trace import Ambiguous

if TYPE_CHECKING:
    import pandas as pd

TEXT = "string[pyarrow]"
"""The type of a table's cells: compact, and searched without a Python object for each."""
LARGEST = 1e30
"""Anything larger is a diverged run's placeholder, and would overflow when squared and summed."""
MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "-", "–", "—"})

_NUMBER = re.compile(r"[+\-−]?(\d[\d.,'’_ \u00a0\u202f]*|[.,]\d+)([eE][+-]?\d+)?")
_SAMPLE = 2000


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def _marked(cells: "pd.Series") -> list[str]:
    """The first numbers that have a comma or a point."""
    parts = (cells.iloc[first : first + _SAMPLE * 20] for first in range(0, len(cells), _SAMPLE * 20))
    marked = (cell for part in parts for cell in part[part.str.contains("[.,]")].iloc[:_SAMPLE].tolist())
    return list(filter(is_number, islice(marked, _SAMPLE)))


def decimal_mark(measured: Iterable["pd.Series"], whole: Iterable["pd.Series"], where: str) -> DecimalMark:
    """The mark that the cells show to be decimal. `whole` are columns that count steps."""
    cells = [cell for column in measured for cell in _marked(column)]
    votes = Counter(filter(None, map(decimal_mark_of, cells)))
    for cell in (cell for column in whole for cell in _marked(column)):
        if mark := decimal_mark_of(cell):
            votes[mark] += 1
        elif not cell.endswith("000") or not votes:
            votes["." if "," in cell else ","] += 1
    unsure = [cell for cell in cells if "," in cell and not decimal_mark_of(cell)]
    if votes["."] == votes[","] and unsure:
        what = f"The comma in {quoted(unsure[0])} could mark decimals or thousands."
        hint = Hint("Say with ", Option("decimal"), " whether the comma or the point marks decimals.")
        raise Ambiguous(where, what, hint, "decimal", ",.")
    return "," if votes[","] > votes["."] else "."


def to_numbers(cells: "pd.Series", mark: DecimalMark) -> Floats:
    """NaN for a cell that is not a finite number."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pa.array(cells)
    if mark == ".":
        with suppress(pa.ArrowInvalid):  # Most columns are nothing but plain numbers.
            return finite(np.array(pc.cast(text, pa.float64()), dtype=float))
    simple = pc.match_substring_regex(text, rf"^-?[0-9]+(\{mark}[0-9]+)?([eE][+-]?[0-9]+)?$")
    pointed = text if mark == "." else pc.replace_substring(text, mark, ".")
    numbers = np.array(pc.cast(pc.if_else(simple, pointed, None), pa.float64()), dtype=float)
    others = np.flatnonzero(np.array(pc.and_not(pc.not_equal(text, ""), simple)))
    for row, cell in zip(others.tolist(), text.take(others).to_pylist(), strict=True):
        with suppress(ValueError):
            numbers[row] = float(with_point(cell, mark))
    return finite(numbers)


def to_steps(cells: "pd.Series", mark: DecimalMark) -> Floats:
    """As `to_numbers`. But where 900 is followed by 1.000, the point groups thousands, whatever other columns do."""
    steps = to_numbers(cells, mark)
    if not np.any(steps % 1 > 0):
        return steps
    grouped = to_numbers(cells, "," if mark == "." else ".")
    are_whole = np.array_equal(grouped % 1 == 0, np.isfinite(steps))
    return grouped if are_whole and np.sum(np.diff(grouped) < 0) < np.sum(np.diff(steps) < 0) else steps


def to_shares(cells: "pd.Series", mark: DecimalMark) -> Floats:
    """As `to_numbers`, with 1 for true and 0 for false."""
    words = cells.str.lower()
    return to_numbers(cells.mask(words == "true", "1").mask(words == "false", "0"), mark)


def finite(numbers: Floats) -> Floats:
    return np.where(np.abs(numbers) < LARGEST, numbers, np.nan)
