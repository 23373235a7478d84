"""Console logs whose lines have named numbers, whichever trainer or script printed them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import quoted
from schedlab.core.location import Location
from schedlab.logs import column_names, roles
from schedlab.logs.clocks import are_lengths
from schedlab.logs.digits import digits_of
from schedlab.logs.files import LogFile
from schedlab.logs.line_shapes import LINE, Columns, joined, rows_of, shape_of
from schedlab.logs.loggers import LOGGER, UPDATES_PER_EPOCH
from schedlab.logs.numbers import finite
from schedlab.logs.printed_evidence import is_printed_log
from schedlab.logs.printed_line import EPISODE, EPOCH, RANK, STEP, TIME
from schedlab.logs.printed_rows import NOT_A_NUMBER, PrintedRows, before_last_table, printed_rows
from schedlab.logs.printed_steps import ROLE_OF, Flags, PrintedSteps, held, is_counted, printed_steps
from schedlab.logs.reader import CUT_SHORT, LogReader, TraceBuilder
from schedlab.logs.row_order import Indices
from schedlab.logs.series import RunColumns, add_series
from schedlab.logs.sessions import add_sessions
from schedlab.logs.text_blocks import parsed_blocks
from schedlab.logs.trace import GROUP, NO_COLUMN, SERIES, RateContext

_SETTINGS_PER_ROW = 3
"""So many lines that count nothing may stand against each that does, and still be taken for settings."""
_DAY = 86_400


def _read(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    file = files[0]
    printed = _scan(file, builder)
    columns = _of_one_process(printed.columns)
    counters = {name: columns[counter] for counter, name in printed.counter_names.items() if counter in columns}
    builder.columns |= dict.fromkeys(counters) | printed.names
    taken = _roles(columns, counters, printed, builder, file.name)
    series = [role for role in ("learning_rate", "reward", "loss") if role in taken]
    if not series:
        return
    steps = _steps(columns, counters, taken, series, printed, builder)
    steps = steps._replace(values=held(steps.values))
    if steps.assumed:
        builder.note("steps-counted-through", steps.assumed)
    builder.taken |= {role: name for role, name in taken.items() if not roles.is_aside(role)}
    if steps.counter in printed.counter_names and "step" not in taken:
        builder.taken[ROLE_OF[steps.counter]] = printed.counter_names[steps.counter]
    rate = taken.get("learning_rate", "")
    digits = digits_of(printed.written.get((rate, True)) or printed.written.get((rate, False), ()))
    context = RateContext(rate, [*counters, *printed.names], digits, _settings(steps, printed), step_error=steps.error)
    log = _Log(file, columns, taken, steps, context)
    for role in filter(roles.is_series, taken):
        add_series(_run_columns(role, log, builder), builder, [role])
    if steps.counter:
        _add_sessions(series[0], log, builder)


class _Log(NamedTuple):
    file: LogFile
    columns: Columns
    taken: dict[str, str]
    steps: PrintedSteps
    """With a value for every row from the first that prints one."""
    context: RateContext

    @property
    def clock(self) -> str:
        """The role of the steps."""
        return ROLE_OF.get(self.steps.counter or "", "")

    def at_rows(self, rows: Indices, numbers: Columns) -> RunColumns:
        numbers |= {self.clock: self.steps.values[rows]} if self.clock else {}
        return RunColumns(numbers, lambda row: self.locate(rows[row]), str(self.file.path), context=self.context)

    def locate(self, row: int) -> Location:
        return Location(self.file.name, int(self.columns[LINE][row]))


def _run_columns(role: str, log: _Log, builder: TraceBuilder) -> RunColumns:
    rows = _rows(role, log, builder)
    name = log.taken[role]
    own = log.at_rows(rows, {role: finite(log.columns[name][rows])} | _beside(role, log, rows))
    return replace(own, rows="summaries") if role == "reward" and column_names.is_mean(name) else own


def _add_sessions(role: str, log: _Log, builder: TraceBuilder) -> None:
    rows = _rows(role, log, builder.silent())
    planned = {"max_steps": f"{log.steps.length:.0f}"} if log.steps.length else {}
    add_sessions(log.at_rows(rows, {"seconds": _seconds(log.columns, rows)}), builder, planned)


def _scan(file: LogFile, builder: TraceBuilder) -> PrintedRows:
    """All the blocks as one."""
    file.check_lines(limits.TABLE_LINES)
    options = builder.options
    names = (options.reward, options.learning_rate, options.loss, options.step, options.length)
    chosen = frozenset(shape_of(name.strip().lower()) for name in names if name)
    blocks = parsed_blocks(file, chosen, partial(printed_rows, chosen), builder, before_last_table)
    parts = []
    whole = PrintedRows({}, {}, {}, {}, "", None)
    for block in blocks:
        parts.append(block.columns)
        whole.names.update(block.names if len(whole.names) < limits.TABLE_COLUMNS else {})
        whole.counter_names.update(block.counter_names | whole.counter_names)
        for name, cells in block.written.items():
            whole.written.setdefault(name, []).extend(cells)
        whole = whole._replace(logger=whole.logger or block.logger)
        if block.cut_short:
            builder.drop(1, CUT_SHORT, Location(file.name, block.cut_short))
    return whole._replace(columns=joined(_let_go(parts)))


def _let_go(parts: list[Columns]) -> Iterator[Columns]:
    """The blocks, which the list no longer holds afterwards."""
    yield from parts
    parts.clear()


def _of_one_process(columns: Columns) -> Columns:
    """Where several processes print their rows, those of the one that prints most."""
    if RANK not in columns:
        return columns
    ranks = columns.pop(RANK)
    counted = np.logical_or.reduce([~np.isnan(columns[name]) for name in columns if not name.startswith("#")])
    counts = Counter(ranks[counted & ~np.isnan(ranks)].tolist())
    if len(counts) < 2:
        return columns
    return rows_of(columns, np.isnan(ranks) | (ranks == max(sorted(counts), key=counts.__getitem__)))


def _roles(
    columns: Columns, counters: Columns, printed: PrintedRows, builder: TraceBuilder, file: str
) -> dict[str, str]:
    """Among names that recur, one that is printed once or twice is a setting or a result."""
    options = builder.options
    counts = {name: int(np.sum(~np.isnan(values))) for name, values in columns.items() if not name.startswith("#")}
    found = roles.candidates([*counts, *counters, *(printed.names.keys() & {"data_time"})], options, file)
    if options.step in (None, NO_COLUMN):
        found.pop("step", None)
    found = {role: [name for name in names if name in counts or role == "step"] for role, names in found.items()}
    if not options.reward and EPISODE not in columns:  # A score could be anything.
        found["reward"] = list(filter(column_names.says_reward, found.get("reward", [])))
    recurring = {name for name, count in counts.items() if count > 2}
    if max(counts.values(), default=0) > 2 and not options.learning_rate:
        rates = found.get("learning_rate", [])
        found["learning_rate"] = [name for name in rates if name in recurring or is_counted(columns, name)]
    for role in ("reward", "loss"):
        found[role] = [name for name in found.get(role, ()) if name in recurring] or found.get(role, [])
    of_episodes = ("length", "deviation", "success", "count") if found.get("reward") else ()
    used = ("step", column_names.ROLLOUTS, *of_episodes)
    found = {role: names for role, names in found.items() if names and (roles.is_series(role) or role in used)}
    return roles.choose(found, lambda name: finite(columns[name]), builder, file)


def _steps(
    columns: Columns,
    counters: Columns,
    taken: dict[str, str],
    series: Sequence[str],
    printed: PrintedRows,
    builder: TraceBuilder,
) -> PrintedSteps:
    """The steps as the user chose them, or else as the first series whose lines count anything has them."""
    nothing = PrintedSteps(None, np.full(len(columns[LINE]), np.nan))
    if "step" in taken:
        return PrintedSteps(STEP, finite((counters | columns)[taken["step"]]))
    if builder.options.step == NO_COLUMN:
        return nothing
    if "reward" in taken and STEP in columns and EPISODE in columns:
        rows = ~np.isnan(columns[taken["reward"]])
        name = printed.counter_names.get(STEP, "")
        if are_lengths(name, columns[STEP][rows], columns[EPISODE][rows], lambda: False):
            builder.note(
                "steps-are-lengths", f"{quoted(name)} does not count up, so it is taken as each episode's length."
            )
            taken["length"] = name
            columns[name] = columns.pop(STEP)
    found = (printed_steps(columns, _usual_rows(columns, taken[role]), printed.logger) for role in series)
    return next((steps for steps in found if steps.counter), nothing)


def _usual_rows(columns: Columns, name: str) -> Flags:
    """The rows with this name that count as most of them do. The others are settings, or sum up an epoch."""
    rows = ~np.isnan(columns[name])
    kinds = np.zeros(len(rows), np.uint8)
    for bit, counter in enumerate(counter for counter in ROLE_OF if counter in columns):
        kinds |= (~np.isnan(columns[counter])).astype(np.uint8) << bit
    counts = np.bincount(kinds[rows], minlength=1)
    if counts[1:].max(initial=0) * _SETTINGS_PER_ROW >= counts[0]:
        counts[0] = 0
    usual: Flags = rows & (kinds == np.argmax(counts))
    return usual if usual.any() else rows


def _rows(role: str, log: _Log, builder: TraceBuilder) -> Indices:
    """The rows of a series. A progress bar prints a step many times, and the last of those stands."""
    name = log.taken[role]
    rows = np.flatnonzero(_usual_rows(log.columns, name))
    if log.clock:
        rows = rows[~np.isnan(log.steps.values[rows])]
    if log.clock and role != "reward":
        is_last = np.diff(log.steps.values[rows], append=np.inf) != 0
        if log.clock == "epoch" and not is_last.all() and role in SERIES:
            builder.note("rows-thinned", f"{quoted(name)} is printed several times an epoch. The last of each is read.")
        rows = rows[is_last]
    unread = rows[log.columns[name][rows] == NOT_A_NUMBER]
    if len(unread) and role != "reward" and not role.startswith(GROUP):
        builder.drop(len(unread), f"with no number for {quoted(name)}", log.locate(unread[0]))
    return rows


def _beside(role: str, log: _Log, rows: Indices) -> Columns:
    """The other numbers in a series' rows that tell how to read it."""
    names = {}
    if role == "reward":
        names = {other: name for other, name in log.taken.items() if other != "step" and not roles.is_series(other)}
        names["episode"] = EPISODE
    elif role == "learning_rate" and log.clock == "step":
        names = {"epoch": EPOCH, column_names.ROLLOUTS: log.taken.get(column_names.ROLLOUTS, "")}
    return {other: finite(log.columns[name][rows]) for other, name in names.items() if name in log.columns}


def _settings(steps: PrintedSteps, printed: PrintedRows) -> dict[str, str]:
    stated = {"max_steps": steps.length, "num_train_epochs": steps.epochs, UPDATES_PER_EPOCH: steps.per_epoch}
    settings = {name: f"{number:.0f}" for name, number in stated.items() if number}
    return settings | {LOGGER: printed.logger}


def _seconds(columns: Columns, rows: Indices) -> Floats:
    """The time since the start. A line has only the time of day, and no zone."""
    if elapsed := column_names.matches("seconds", list(columns)):
        return finite(columns[elapsed[0]][rows])
    if TIME not in columns:
        return np.full(len(rows), np.nan)
    times = held(columns[TIME][rows])
    # Processes and clocks may be a little apart, which is no new day.
    passed = (np.nan_to_num(np.diff(times, prepend=times[:1])) + 60) % _DAY - 60
    return np.where(np.isnan(times), np.nan, np.maximum.accumulate(np.cumsum(passed)))


PRINTED = LogReader("Console log", is_printed_log, _read)
