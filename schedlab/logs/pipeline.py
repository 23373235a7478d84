"""From a table to its series, in stages: columns get roles, cells become numbers, and each run gives series."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option
from schedlab.logs import clocks, column_names, roles
from schedlab.logs.digits import Digits, digits_of, sampled
from schedlab.logs.episodes import with_running_total
from schedlab.logs.numbers import MISSING, decimal_mark, to_numbers, to_shares, to_steps
from schedlab.logs.plausibility import SAMPLE_ROWS, is_a_log
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.roles import COUNTERS, LABELS, Candidates
from schedlab.logs.row_order import Indices, counts_up, never_changes
from schedlab.logs.series import RunColumns, add_series
from schedlab.logs.sessions import add_sessions
from schedlab.logs.table import Table
from schedlab.logs.trace import SERIES, RateContext, Rows

if TYPE_CHECKING:
    import pandas as pd

_TOTALS = ("total", "sum", "average", "avg", "mean")


@dataclass(frozen=True)
class Conventions:
    """What a format says about its tables, beyond their cells."""

    rows: Rows | None = None
    resumable: bool = False
    """Whether steps that fall back mark a resume."""
    elapsed: str | None = None
    """The column of seconds since `started`, which is a Unix time."""
    started: float = 0
    settings: Mapping[str, str] = field(default_factory=dict)
    """Those of the trainer's settings that the file holds."""
    stated: Mapping[str, str] = field(default_factory=dict)
    """What else it says about the run, for the learning rate's context."""


@dataclass
class _Columns:
    """A table's columns that have a role, as numbers."""

    names: dict[str, str]
    """Each role's column."""
    numbers: dict[str, Floats]
    lines: Indices
    groups: dict[tuple[str, str], Indices]
    """The rows of each run and behavior."""
    digits: Digits
    """Those of the learning rate."""

    def move(self, role: str, to: str) -> None:
        self.names[to] = self.names.pop(role)
        self.numbers[to] = self.numbers.pop(role)


_PLAIN = Conventions()


def read_table(table: Table, builder: TraceBuilder, run: str, conventions: Conventions = _PLAIN) -> None:
    """Adds the table's series to the builder."""
    builder.columns |= dict.fromkeys(table.names)
    candidates = roles.candidates(table.names, builder.options, table.name)
    if not _holds_series(table, candidates, conventions, builder):
        return
    columns = _to_columns(table, candidates, conventions, builder)
    if not conventions.resumable and _steps_are_lengths(table, columns, candidates, builder):
        columns.move("step", to="length")
        what = f"{quoted(columns.names['length'])} does not count up, so it is taken as each episode's length."
        builder.note("steps-are-lengths", what)
    if _steps_stand_still(columns, builder):
        roles.note_no_clock(columns.names["step"], builder)
        read_table(table.without(columns.names["step"]), builder, run, conventions)
        return
    _tell_roles(columns.names, builder)
    _tell_other_steps(table, columns, builder)
    for (label, behavior), rows in columns.groups.items():
        own = _run_columns(table, columns, rows, f"{run} {label}".strip(), behavior or None, conventions, builder)
        settings = {**_planned_length(own), **conventions.settings}
        rate = columns.names.get("learning_rate", "")
        context = RateContext(rate, table.names, columns.digits, {**conventions.stated, **settings})
        add_series(replace(own, context=context), builder)
        if conventions.resumable or settings or any(role in own.numbers for role in column_names.CLOCK_ROLES):
            add_sessions(own, builder, settings)


def _holds_series(table: Table, candidates: Candidates, conventions: Conventions, builder: TraceBuilder) -> bool:
    if not any(role in candidates for role in SERIES):
        return False
    return "step" in candidates or conventions.rows is not None or is_a_log(table, candidates, builder)


def _to_columns(table: Table, candidates: Candidates, conventions: Conventions, builder: TraceBuilder) -> _Columns:
    """The text is most of a large table's memory, and does not outlive this stage."""
    candidates = {role: names for role, names in candidates.items() if role != "time"}
    timers = _timers(table, conventions)
    wanted = dict.fromkeys([*(name for names in candidates.values() for name in names), *timers.values()])
    cells = _without_totals(table, table.load(list(wanted), None), builder)
    numbers_of = _parser(table, cells, candidates, builder)
    names = roles.choose(candidates, numbers_of, builder, table.name)
    for role in _unreadable_roles(table, cells, names, numbers_of, builder):
        del names[role]
    if "run" in names and len(cells) > 2 and cells[names["run"]].is_unique:  # Then it only numbers the rows.
        del names["run"]
    numbers = {role: numbers_of(name) for role, name in (names | timers).items() if role not in LABELS}
    if conventions.started and "seconds" in numbers:
        numbers["seconds"] = numbers["seconds"] + conventions.started
    digits = _digits(cells[names["learning_rate"]]) if "learning_rate" in names else Digits()
    return _Columns(names, numbers, cells.index.to_numpy(), _groups(table, cells, names), digits)


def _digits(cells: "pd.Series") -> Digits:
    filled = cells[cells != ""]
    return digits_of(filled.iloc[sampled(len(filled))].tolist())


def _timers(table: Table, conventions: Conventions) -> dict[str, str]:
    """The columns that show when the trainer was started again, by role."""
    found = {role: names[0] for role in column_names.CLOCK_ROLES if (names := column_names.matches(role, table.names))}
    if conventions.elapsed is not None and conventions.elapsed in table.names:
        found["seconds"] = conventions.elapsed
    return found


def _without_totals(table: Table, cells: "pd.DataFrame", builder: TraceBuilder) -> "pd.DataFrame":
    if len(cells) > 1 and any(cell.lower().rstrip(":") in _TOTALS for cell in cells.iloc[-1]):
        builder.drop(1, "of totals", table.location(cells.index[-1]))
        return cells.iloc[:-1]
    return cells


def _parser(
    table: Table, cells: "pd.DataFrame", candidates: Candidates, builder: TraceBuilder
) -> Callable[[str], Floats]:
    """A function from a column's name to its numbers, with one decimal mark for the whole table."""
    whole = [cells[name] for name in candidates.get("step", [])[:1]]
    measured = (cells[name] for role, names in candidates.items() if role not in ("step", *LABELS) for name in names)
    mark = builder.options.decimal or decimal_mark(measured, whole, table.name)
    parsers = dict.fromkeys(candidates.get("step", [])[:1], to_steps)
    parsers |= dict.fromkeys(candidates.get("success", []), to_shares)
    return cache(lambda name: parsers.get(name, to_numbers)(cells[name], mark))


def _unreadable_roles(
    table: Table,
    cells: "pd.DataFrame",
    names: Mapping[str, str],
    numbers_of: Callable[[str], Floats],
    builder: TraceBuilder,
) -> list[str]:
    """A stray word is a row to drop. A column full of them is the wrong column, or numbers in an unknown form."""
    unreadable: list[str] = []
    for role in (role for role in ("step", *SERIES) if role in names):
        name = names[role]
        is_unread = np.isnan(numbers_of(name))
        unread = cells[name][is_unread]
        unread = unread[unread != ""]
        words = unread[~unread.str.lower().isin(MISSING)]
        has_rewards = "reward" in names and "reward" not in unreadable
        if len(words) > max(2, len(cells) // 5) or (len(words) and is_unread.all()):
            error = _not_numbers(table, name, words)
            if role in ("step", builder.options.wanted):
                raise error
            builder.unusable[role] = error
            builder.leave_out(error)
            unreadable.append(role)
        elif len(unread) and role != "step" and not has_rewards:
            builder.drop(len(unread), f"with no number for {quoted(name)}", table.location(unread.index[0]))
    return unreadable


def _not_numbers(table: Table, column: str, words: "pd.Series") -> InputError:
    others = f", like {len(words) - 1} more" if len(words) > 1 else ""
    what = f"{quoted(words.iloc[0])} in the column {quoted(column)} is not a number{others}."
    mend = "Write plain numbers such as 0.75, or choose another column."
    return InputError(table.location(words.index[0]), what, mend)


def _groups(table: Table, cells: "pd.DataFrame", names: Mapping[str, str]) -> dict[tuple[str, str], Indices]:
    """The rows of each run and behavior. Labels that differ only in spacing or letter case are one."""
    labels = {role: cells[names[role]] for role in LABELS if role in names}
    if cells.empty:
        return {}
    if not labels:
        return {("", ""): np.arange(len(cells))}
    grouped = cells.groupby([column.str.lower() for column in labels.values()], sort=False)
    if grouped.ngroups > limits.LOG_FILES:
        what = f"It names more than {limits.LOG_FILES:,} runs or behaviors."
        raise InputError(table.name, what, "Rename that column.")
    groups = {}
    for rows in sorted(grouped.indices.values(), key=lambda rows: rows[0]):
        run, behavior = (labels[role].iloc[rows[0]] if role in labels else "" for role in LABELS)
        groups[run, unicodedata.normalize("NFC", behavior)] = rows
    return groups


def _steps_are_lengths(table: Table, columns: _Columns, candidates: Candidates, builder: TraceBuilder) -> bool:
    """Whether the column of steps holds each episode's own. The largest run decides."""
    names = columns.names
    if not {"step", "reward"} <= set(names) or "length" in names or builder.options.step is not None:
        return False
    if not columns.groups:
        return False

    def times_count_up() -> bool:
        if "time" not in candidates:
            return False
        moments = table.load(candidates["time"][:1], SAMPLE_ROWS)[candidates["time"][0]]
        return counts_up(to_numbers(moments, ".")) or counts_up(moments.factorize(sort=True)[0].astype(float))

    rows = max(columns.groups.values(), key=len)
    episodes = columns.numbers["episode"][rows] if "episode" in columns.numbers else None
    return clocks.are_lengths(names["step"], columns.numbers["step"][rows], episodes, times_count_up)


def _steps_stand_still(columns: _Columns, builder: TraceBuilder) -> bool:
    """Whether the steps never change, though a run has logged some series more than once."""
    if "step" not in columns.names or builder.options.step is not None or not never_changes(columns.numbers["step"]):
        return False
    series = [columns.numbers[role] for role in SERIES if role in columns.numbers]
    return any(np.isfinite(values[rows]).sum() > 1 for values in series for rows in columns.groups.values())


def _tell_roles(names: Mapping[str, str], builder: TraceBuilder) -> None:
    if names.get("step", "").lower() == "_step":
        hint = Hint("If so, choose your own with ", Option("step"), ".")
        builder.note("steps-doubted", "Weights & Biases' _step may count calls of log().", hint)
    unused = COUNTERS if {"step", "reward"} & set(names) else ()
    builder.taken |= {role: name for role, name in names.items() if role not in unused and not roles.is_aside(role)}


def _tell_other_steps(table: Table, columns: _Columns, builder: TraceBuilder) -> None:
    """Steps that only number the rows of rewards may not be the steps that were meant."""
    if builder.options.step is not None or not {"step", "reward"} <= set(columns.names):
        return
    others = column_names.matches("step", [name for name in table.names if name not in columns.names.values()])
    if others and np.all(np.diff(columns.numbers["step"]) == 1):
        what = f"{quoted(columns.names['step'])} only numbers the rows, and {quoted(others[0])} could be the steps."
        builder.note("steps-doubted", what, Hint("If so, choose it with ", Option("step"), "."))


def _run_columns(
    table: Table,
    columns: _Columns,
    rows: Indices,
    run: str,
    behavior: str | None,
    conventions: Conventions,
    builder: TraceBuilder,
) -> RunColumns:
    """One run's rows, on a clock that counts the whole run."""
    numbers = columns.numbers | {"line": columns.lines.astype(float)}
    if len(columns.groups) > 1:
        numbers = {role: values[rows] for role, values in numbers.items()}
    numbers = with_running_total(numbers, columns.names.get("count"), builder)
    numbers = clocks.counted_through(numbers, columns.names.get("reward"), builder)
    lines = numbers.pop("line")
    is_mean = "reward" in columns.names and column_names.is_mean(columns.names["reward"])
    return RunColumns(
        numbers,
        lambda row: table.location(int(lines[row])),
        run,
        behavior,
        rows=conventions.rows or ("summaries" if is_mean else None),
        resumable=conventions.resumable,
    )


def _planned_length(columns: RunColumns) -> dict[str, str]:
    """The run's `max_steps`, if a column repeats it."""
    stated = columns.numbers.get(column_names.LAST_STEP, np.empty(0))
    stated = stated[np.isfinite(stated)]
    return {"max_steps": f"{stated[-1]:.0f}"} if len(stated) else {}
