"""A table with no column of steps may have one under an unknown name, or be a data set with a 'score'."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from schedlab.core.errors import quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.numerals import DecimalMark
from schedlab.logs import column_names
from schedlab.logs.numbers import is_number, to_numbers
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.roles import COUNTERS, Candidates
from schedlab.logs.row_order import counts_up
from schedlab.logs.table import Table
from schedlab.logs.trace import NO_COLUMN, SERIES, Ambiguous, listed

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 100


def is_a_log(table: Table, candidates: Candidates, builder: TraceBuilder) -> bool:
    """Whether to read a table that names no steps. If not, the builder is told why."""
    options = builder.options
    known = [name for role, names in candidates.items() if role != "time" for name in names]
    others = [name for name in table.names if name not in known and not column_names.matches("time", [name])]
    others = others[:_SAMPLE_COLUMNS]
    sample = table.load(list(dict.fromkeys(known + others)), SAMPLE_ROWS)
    mark = options.decimal or "."
    counters = [candidates[role][0] for role in COUNTERS if role in candidates]
    is_counted = any(counts_up(to_numbers(sample[name], mark)) for name in counters)
    if options.step is None and "length" not in candidates:
        _ask_for_steps(table, [name for name in others if _could_be_steps(sample[name])], is_counted, builder)
    if is_counted or options.reward or options.learning_rate or options.step or sample.empty:
        return True
    if "reward" in candidates and column_names.says_reward(candidates["reward"][0]):
        return True
    if counters or column_names.names_settings(table.names) or _looks_like_data(sample[others], candidates, mark):
        _refuse(table, candidates, builder)
        return False
    return True


def _could_be_steps(cells: "pd.Series") -> bool:
    """Whether they are whole numbers that always rise, and do more than number the rows."""
    marks: tuple[DecimalMark, ...] = (".", ",")
    for numbers in (to_numbers(cells, mark) for mark in marks):
        whole = numbers[(numbers % 1 == 0) & (numbers < 1e9)]  # Larger ones tell the time.
        if len(whole) >= max(2, 0.8 * len(cells)):
            return bool(np.all(np.diff(whole) > 0) and np.any(np.diff(whole) > 1))
    return False


def _ask_for_steps(table: Table, rising: Sequence[str], is_counted: bool, builder: TraceBuilder) -> None:
    if not rising:
        return
    what = f"No column is named as the steps, and {listed(rising)} could be them."
    if builder.options.reward or not is_counted:
        hint = Hint("Choose one with ", Option("step"), ", or number the rows with ", Option("step", NO_COLUMN), ".")
        raise Ambiguous(table.name, what, hint, "step", [*rising, NO_COLUMN])
    builder.note("steps-doubted", what, Hint("If so, choose it with ", Option("step"), "."))


def _looks_like_data(others: "pd.DataFrame", candidates: Candidates, mark: DecimalMark) -> bool:
    """Whether the columns without a role hold labels, or measurements beside a mere score."""
    if any(not any(map(is_number, others[name])) and (others[name] != "").any() for name in others):
        return True
    if "reward" not in candidates or "length" in candidates:
        return False
    changes = (np.diff(to_numbers(others[name], mark)) for name in others)
    return "time" in candidates or any(np.any(np.abs(change - 1) > 0) for change in changes)


def _refuse(table: Table, candidates: Candidates, builder: TraceBuilder) -> None:
    for role in (role for role in SERIES if role in candidates):
        what = (
            f"It does not look like a training log: it has {quoted(candidates[role][0])}, but no steps that count up."
        )
        by_name = Hint(", or choose it with ", Option("reward")) if role == "reward" else ""
        hint = Hint("If it is one, add a column 'step'", by_name, ".")
        builder.unusable[role] = Ambiguous(table.name, what, hint, builder.options.wanted, table.names)
