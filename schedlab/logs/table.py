"""A table of named columns, whatever file it came from, and the series in it."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError, quoted
from schedlab.core.numerals import DecimalMark
from schedlab.logs import column_names
from schedlab.logs.episode_counts import with_running_total
from schedlab.logs.numbers import MISSING, TEXT, decimal_mark, is_number, to_numbers
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.row_order import Indices, across_epochs, counts_up, falling_share, never_changes, restarts_with
from schedlab.logs.sessions import add_sessions
from schedlab.logs.trace import NO_COLUMN, SERIES, Ambiguous, Rows, listed
from schedlab.logs.tracks import COUNTERS, RunColumns, add_series, clock_of, is_aside, to_tracks

if TYPE_CHECKING:
    import pandas as pd

_LABELS = ("run", "behavior")
_TOTALS = ("total", "sum", "average", "avg", "mean")
_SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 100


@dataclass(frozen=True)
class Table:
    name: str
    names: Sequence[str]
    load: Callable[[Sequence[str], int | None], "pd.DataFrame"]
    """The named columns as text, indexed by line: all the rows, or that many. A large file's others stay on disk."""
    unit: str = "line"

    @classmethod
    def of(cls, name: str, columns: Any, unit: str = "line") -> "Table":
        """From a frame, or from lists of cells."""
        import pandas as pd

        frame = pd.DataFrame(columns, dtype=TEXT)
        if not isinstance(columns, pd.DataFrame):
            frame.index += 1
        return cls(name, list(frame), lambda names, rows: frame[list(names)].iloc[:rows], unit)

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"


def read_table(
    table: Table,
    builder: TraceBuilder,
    run: str,
    rows: Rows | None = None,
    resumable: bool = False,
    elapsed: tuple[str, float] | None = None,
) -> None:
    """`rows` is what the format says that they are. In a `resumable` format, steps that fall back mark a resume.

    `elapsed` is the format's column of seconds, with the Unix time at which they start.
    """
    builder.columns |= dict.fromkeys(table.names)
    found = column_names.candidates(table.names, builder.options, table.name)
    times = found.pop("time", [])[:1]
    if not set(found) & set(SERIES):
        return
    if "step" not in found and rows is None and not _is_a_log(table, found, bool(times), builder):
        return
    clocks = {role: names[0] for role in column_names.CLOCK_ROLES if (names := column_names.matches(role, table.names))}
    if elapsed and elapsed[0] in table.names:
        clocks["seconds"] = elapsed[0]
    cells = table.load(list(dict.fromkeys([*(n for names in found.values() for n in names), *clocks.values()])), None)
    if len(cells) > 1 and any(cell.lower().rstrip(":") in _TOTALS for cell in cells.iloc[-1]):
        builder.drop(1, "of totals", table.place(cells.index[-1]))
        cells = cells.iloc[:-1]
    whole = [cells[name] for name in found.get("step", [])[:1]]
    measured = (cells[name] for role, names in found.items() if role not in ("step", *_LABELS) for name in names)
    mark = builder.options.decimal or decimal_mark(measured, whole, table.name)
    numbers_of = cache(lambda name: to_numbers(cells[name], mark))
    taken = column_names.choose(found, numbers_of, builder, table.name)
    numbers = {role: numbers_of(name) for role, name in taken.items() if role not in _LABELS}
    _check_cells(table, cells, taken, numbers, builder)
    numbers |= {role: numbers_of(name) for role, name in clocks.items()}
    if elapsed and "seconds" in numbers:
        numbers["seconds"] = numbers["seconds"] + elapsed[1]
    if "run" in taken and len(cells) > 2 and cells[taken["run"]].is_unique:  # Then it only numbers the rows.
        del taken["run"]
    groups = _groups(table, cells, taken)
    lines = cells.index.to_numpy()
    cells = whole = []  # The text is most of a large table's memory.
    largest = max(groups.values(), key=len, default=None)
    if largest is not None and not resumable and _steps_are_lengths(table, taken, numbers, largest, times, builder):
        taken["length"], numbers["length"] = taken.pop("step"), numbers.pop("step")
        builder.note(f"{quoted(taken['length'])} does not count up, so it is taken as each episode's length.")
    if "step" in taken and builder.options.step is None and _stands_still(numbers, groups):
        name = taken["step"]
        builder.note(f"{quoted(name)} never changes, so it is not taken as the steps.")
        others = replace(table, names=[other for other in table.names if other != name])
        read_table(others, builder, run, rows, resumable, elapsed)
        return
    if taken.get("step") == "_step":
        builder.note("Weights & Biases' _step may count calls of log(). If so, choose your own with --step NAME.")
    unsaid = COUNTERS if {"step", "reward"} & set(taken) else ()
    builder.taken |= {role: name for role, name in taken.items() if role not in unsaid and not is_aside(role)}
    if "reward" in taken and rows is None and column_names.is_mean(taken["reward"]):
        rows = "summaries"
    for (label, behavior), at in groups.items():
        own = {role: values[at] for role, values in numbers.items()} if len(groups) > 1 else numbers
        own = with_running_total(own, taken.get("count"), builder)
        own = _counted_through(own | {"line": lines[at]}, builder)
        columns = RunColumns(own, _places(table, own.pop("line")), f"{run} {label}".strip(), behavior or None)
        if "reward" in own:
            builder.tracks += to_tracks(columns, rows, resumable, builder)
        add_series(columns, builder)
        if resumable or clocks:
            add_sessions(columns, clock_of(columns, builder), resumable, builder)


def _stands_still(numbers: Mapping[str, Floats], groups: Mapping[tuple[str, str], Indices]) -> bool:
    """Whether the steps never change, though a run has logged some series more than once."""
    series = [numbers[role] for role in SERIES if role in numbers]
    repeats = any(np.isfinite(values[rows]).sum() > 1 for values in series for rows in groups.values())
    return repeats and never_changes(numbers["step"])


def _places(table: Table, lines: np.ndarray) -> Callable[[int], str]:
    return lambda row: table.place(int(lines[row]))


def _is_a_log(table: Table, found: dict[str, list[str]], timed: bool, builder: TraceBuilder) -> bool:
    """With no column of steps, a table may have one under an unknown name, or be a data set with a 'score'."""
    options = builder.options
    known = [name for names in found.values() for name in names]
    unknown = [name for name in table.names if name not in known and not column_names.matches("time", [name])]
    unknown = unknown[:_SAMPLE_COLUMNS]
    sample = table.load(list(dict.fromkeys(known + unknown)), _SAMPLE_ROWS)
    numbers = {name: to_numbers(sample[name], options.decimal or ".") for name in sample}
    counters = [found[role][0] for role in COUNTERS if role in found]
    counted = any(counts_up(numbers[name]) for name in counters)
    clocks = [name for name in unknown if _could_be_steps(sample[name])]
    if clocks and options.step is None and "length" not in found:
        what = f"No column is named as the steps, and {listed(clocks)} could be them."
        if options.reward or not counted:
            mend = f"Choose one with --step NAME, or number the rows with --step {NO_COLUMN}."
            raise Ambiguous(table.name, what, mend, "step", [*clocks, NO_COLUMN])
        builder.note(f"{what} If so, choose it with --step NAME.")
    if counted or options.reward or options.learning_rate or options.step or sample.empty:
        return True
    if "reward" in found and column_names.says_reward(found["reward"][0]):
        return True
    labelled = any(not any(map(is_number, sample[name])) and (sample[name] != "").any() for name in unknown)
    measured = timed or any(np.any(np.abs(np.diff(numbers[name]) - 1) > 0) for name in unknown)
    doubted = "reward" in found and "length" not in found and measured
    if not (labelled or doubted or counters or column_names.names_settings(table.names)):
        return True
    for role in (role for role in SERIES if role in found):
        what = f"It does not look like a training log: it has {quoted(found[role][0])}, but no steps that count up."
        mend = "If it is one, add a column 'step'" + (", or choose it with --reward NAME." if role == "reward" else ".")
        builder.unusable[role] = Ambiguous(table.name, what, mend, options.wanted, table.names)
    return False


def _could_be_steps(cells: "pd.Series") -> bool:
    """Whole numbers that always rise, and do more than number the rows."""
    marks: tuple[DecimalMark, ...] = (".", ",")
    for numbers in (to_numbers(cells, mark) for mark in marks):
        whole = numbers[(numbers % 1 == 0) & (numbers < 1e9)]  # Larger ones tell the time.
        if len(whole) >= max(2, 0.8 * len(cells)):
            return bool(np.all(np.diff(whole) > 0) and np.any(np.diff(whole) > 1))
    return False


def _check_cells(
    table: Table, cells: "pd.DataFrame", taken: dict[str, str], numbers: dict[str, Floats], builder: TraceBuilder
) -> None:
    """A stray word is a row to drop. A column full of them is the wrong column, or numbers in an unknown form."""
    for role in [role for role in ("step", *SERIES) if role in numbers]:
        unread = cells[taken[role]][np.isnan(numbers[role])]
        unread = unread[unread != ""]
        words = unread[~unread.str.lower().isin(MISSING)]
        if len(words) > max(2, len(cells) // 5) or (len(words) and np.isnan(numbers[role]).all()):
            what = f"{quoted(words.iloc[0])} in the column {quoted(taken[role])} is not a number"
            what += f", like {len(words) - 1} more." if len(words) > 1 else "."
            mend = "Write plain numbers such as 0.75, or choose another column."
            error = InputError(table.place(words.index[0]), what, mend)
            if role in ("step", builder.options.wanted):
                raise error
            builder.unusable[role] = error
            builder.note(f"Left out: {error}")
            del taken[role], numbers[role]
        elif len(unread) and role != "step" and "reward" not in taken:
            builder.drop(len(unread), f"with no number for {quoted(taken[role])}", table.place(unread.index[0]))


def _groups(table: Table, cells: "pd.DataFrame", taken: Mapping[str, str]) -> dict[tuple[str, str], Indices]:
    """The rows of each run and behavior. Labels that differ only in spacing or letter case are one."""
    labels = {role: cells[taken[role]] for role in _LABELS if role in taken}
    if not labels or cells.empty:
        return {} if cells.empty else {("", ""): np.arange(len(cells))}
    grouped = cells.groupby([column.str.lower() for column in labels.values()], sort=False)
    if grouped.ngroups > limits.LOG_FILES:
        what = f"It names more than {limits.LOG_FILES:,} runs or behaviors."
        raise InputError(table.name, what, "Rename that column.")
    groups = {}
    for at in sorted(grouped.indices.values(), key=lambda at: at[0]):
        run, behavior = (labels[role].iloc[at[0]] if role in labels else "" for role in _LABELS)
        groups[run, unicodedata.normalize("NFC", behavior)] = at
    return groups


def _steps_are_lengths(
    table: Table,
    taken: Mapping[str, str],
    numbers: Mapping[str, Floats],
    rows: Indices,
    times: Sequence[str],
    builder: TraceBuilder,
) -> bool:
    """Steps that go up and down are shuffled rows, unless something else shows that the rows are in order."""
    if not {"step", "reward"} <= set(taken) or "length" in taken or builder.options.step is not None:
        return False
    steps = numbers["step"][rows]
    if counts_up(steps) or falling_share(steps) > 0.9 or np.isnan(steps).all():
        return False
    if "episode" in numbers and restarts_with(steps, numbers["episode"][rows]):
        return False
    if column_names.words(taken["step"]) == "steps":
        return True
    if np.sum(np.diff(steps) < 0) == 1:  # A short log with a resume or a stray row.
        return False
    if "episode" in numbers or not times:
        return "episode" in numbers and counts_up(numbers["episode"][rows])
    moments = table.load(times, _SAMPLE_ROWS)[times[0]]
    return counts_up(to_numbers(moments, ".")) or counts_up(moments.factorize(sort=True)[0].astype(float))


def _counted_through(numbers: dict[str, Floats], builder: TraceBuilder) -> dict[str, Floats]:
    """Where steps start again with each epoch or episode, rows on the whole run's clock."""
    clock = "step" if "step" in numbers else "iteration"
    if clock in numbers and "epoch" in numbers and restarts_with(numbers[clock], numbers["epoch"]):
        steps, length = across_epochs(numbers[clock], numbers["epoch"])
        builder.note(f"The steps start again in each epoch, which is taken to last {length:,.0f} of them.")
        return numbers | {clock: steps}
    if {"step", "episode", "reward"} <= set(numbers) and restarts_with(numbers["step"], numbers["episode"]):
        firsts = np.flatnonzero(np.diff(numbers["episode"], prepend=-np.inf) > 0)
        lasts = np.append(firsts[1:], len(numbers["step"])) - 1
        episodes = {role: values[lasts] for role, values in numbers.items() if role != "step"}
        episodes["length"] = numbers["step"][lasts] + (np.nanmin(numbers["step"]) == 0)
        if column_names.is_running_total(builder.taken["reward"]):
            builder.note("The rows are single steps, so each episode's last one is taken.")
            return episodes
        builder.note("The rows are single steps, so each episode's rewards are added up.")
        return episodes | {"reward": np.add.reduceat(np.nan_to_num(numbers["reward"]), firsts)}
    return numbers
