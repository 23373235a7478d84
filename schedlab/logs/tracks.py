"""From columns of numbers to series and tracks: the clock, and whether rows are episodes or summaries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats, Series
from schedlab.core.errors import InputError, quoted
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.row_order import Indices, Place, counts_up, split_runs
from schedlab.logs.trace import ANNEALED, SERIES, VALIDATION_LOSS, NamedSeries, Rows, Track

COUNTERS = ("iteration", "epoch", "episode")
"""What stands in for steps, best first."""
_SUMMARY_SPACING = 1000
"""Evenly spaced rows this far apart are taken for summaries. Episodes of a fixed length are mostly shorter."""


@dataclass(frozen=True)
class RunColumns:
    """One behavior's rows in one run."""

    numbers: Mapping[str, Floats]
    """By role."""
    place: Place
    run: str
    behavior: str | None = None

    def label(self, restart: int) -> str:
        return f"{self.run} ({restart + 1})" if restart else self.run


def is_aside(role: str) -> bool:
    """Whether it is a series that is read with a log, but makes no file one."""
    return role.startswith(("lesson", ANNEALED))


def is_series(role: str) -> bool:
    """Whether it is one of the series beside the reward."""
    return role != "reward" and (role in (*SERIES, VALIDATION_LOSS) or is_aside(role))


def add_series(columns: RunColumns, builder: TraceBuilder) -> None:
    """Every series but the reward. Each has the rows in which it has a value."""
    numbers = columns.numbers
    for name in filter(is_series, numbers):
        values = numbers[name]
        steps = _series_clock(numbers, np.isfinite(values), builder)
        rows = _usable(name, steps, values, columns, builder)
        repeated = (np.diff(steps[rows], prepend=-1) == 0) & (np.diff(values[rows], prepend=np.nan) == 0)
        rows = rows[~repeated]
        if not len(rows):
            continue
        # Beside rewards, the user is told about their rows, which these share.
        told = TraceBuilder(builder.options) if "reward" in numbers else builder
        runs = split_runs(steps[rows], told, _within(columns.place, rows), resumable=True, unique=True)
        for restart, run in enumerate(runs):
            points = Series(steps[rows[run]], values[rows[run]])
            builder.logged.append(NamedSeries(name, columns.label(restart), columns.behavior, points))


def clock_of(columns: RunColumns, builder: TraceBuilder) -> Floats:
    """Each row's step."""
    rows = len(next(iter(columns.numbers.values())))
    return _series_clock(columns.numbers, np.ones(rows, bool), TraceBuilder(builder.options))


def _series_clock(numbers: Mapping[str, Floats], filled: np.ndarray, builder: TraceBuilder) -> Floats:
    if "step" in numbers:
        return numbers["step"]
    if "reward" in numbers:
        return _reward_clock(numbers, builder.options.rows, builder)[0]
    for role in COUNTERS:
        if role in numbers and 2 * np.sum(np.diff(numbers[role][filled]) == 0) < max(filled.sum(), 1):
            if role != "iteration":
                builder.note(f"The log has no steps, so its {role}s are taken as steps.")
            return numbers[role]
    builder.note("No column gives each row a step, so the rows are numbered from 0.")
    return np.arange(len(filled), dtype=float)


def _usable(name: str, steps: Floats, values: Floats, columns: RunColumns, builder: TraceBuilder) -> Indices:
    rows = np.flatnonzero(np.isfinite(values) & (steps >= 0) & (steps <= limits.STEPS))
    if len(values) and not len(rows) and name in SERIES:
        role, fault = ("step", "out of range") if np.isfinite(values).any() else (name, "infinite")
        column = quoted(builder.taken.get(role, role))
        what = f"It holds no {SERIES[name].removeprefix('a ')}: every value of {column} is empty, NaN or {fault}."
        mend = "Check that the run logs it and has not diverged, or choose another column."
        builder.unusable.setdefault(name, InputError(columns.place(0), what, mend))
    return rows


def _within(place: Place, rows: Indices) -> Place:
    return lambda row: place(int(rows[row]))


def to_tracks(columns: RunColumns, rows: Rows | None, resumable: bool, builder: TraceBuilder) -> list[Track]:
    """The rewards, with a track for each time that the steps start. `rows` is what the format says that they are."""
    numbers = dict(columns.numbers)
    rows = builder.options.rows or rows
    if "episode" in numbers and not counts_up(numbers["episode"]):  # Then it says how many each row holds.
        numbers.setdefault("count", numbers.pop("episode"))
    steps, numbered = _reward_clock(numbers, rows, builder)
    usable = _usable("reward", steps, numbers["reward"], columns, builder)
    if len(usable) < len(steps):
        first = np.argmax(np.append(usable, -1) != np.arange(len(usable) + 1))
        builder.drop(len(steps) - len(usable), "with no reward or no step", columns.place(int(first)))
    if not len(usable):
        return []
    rows = rows or _guess_rows(np.sort(steps[usable], kind="stable"), numbers, builder)
    if rows == "summaries" and "episode" in numbers and "count" not in numbers and _episodes_per_row(numbers) > 1:
        numbers.setdefault("episodes so far", numbers["episode"])
    place = _within(columns.place, usable)
    runs = split_runs(steps[usable], builder, place, resumable=resumable, unique=rows == "summaries")
    numbers |= {role: _held(values) for role, values in numbers.items() if role.startswith("lesson")}
    tracks = []
    for restart, run in enumerate(runs):
        track = _track(steps[usable[run]], {role: values[usable[run]] for role, values in numbers.items()}, rows)
        tracks.append(replace(track, run=columns.label(restart), behavior=columns.behavior, numbered=numbered))
    return tracks


def _track(steps: Floats, numbers: dict[str, Floats], rows: Rows) -> Track:
    def column(role: str, least: float = -np.inf) -> Floats | None:
        values = numbers.get(role, np.array([np.nan]))
        return np.where(values >= least, values, np.nan) if np.any(values >= least) else None

    lessons = {
        role.partition("/")[2]: values
        for role, values in numbers.items()
        if role.startswith("lesson") and np.isfinite(values).all()
    }
    track = Track(steps, numbers["reward"], rows, lengths=column("length", 1), lessons=lessons)
    if rows == "episodes":
        return track
    if (so_far := column("episodes so far")) is not None:
        numbers["count"] = _counts(so_far, steps, column("count", 0))
    spread = {"deviations": column("deviation", 0), "lows": column("lowest"), "highs": column("highest")}
    return replace(track, counts=column("count", 0), **spread)  # type: ignore[arg-type]


def _counts(so_far: Floats, steps: Floats, stated: Floats | None) -> Floats:
    """Each row's episodes, from their running total."""
    if np.any(np.diff(so_far) < 0):  # Early RLlib logged each row's own count under this name.
        return so_far
    counts = np.diff(so_far, prepend=0)
    if stated is not None and stated[0] > 0:
        counts[0] = stated[0]
    elif len(steps) > 1 and steps[0] > 3 * np.median(np.diff(steps)):  # The total holds rows that the log lacks.
        counts[0] = np.nan
    return counts


def _reward_clock(numbers: Mapping[str, Floats], rows: Rows | None, builder: TraceBuilder) -> tuple[Floats, bool]:
    """The step of each row, and whether it only numbers the rows."""
    steps, lengths = numbers.get("step"), numbers.get("length")
    counts_rows = steps is not None and len(steps) > 2 and np.all(np.diff(steps) == 1)
    if steps is not None and not (counts_rows and lengths is not None and rows != "summaries"):
        return steps, bool(counts_rows) and builder.options.step is None
    if lengths is not None and rows != "summaries" and np.any(known := lengths >= 0):
        usual = np.median(lengths[known]) * np.isfinite(numbers["reward"])
        return np.cumsum(np.where(known, lengths, usual)), False
    if "episode" in numbers and counts_up(numbers["episode"]):
        return numbers["episode"], True
    return np.arange(1.0, len(numbers["reward"]) + 1), True


def _episodes_per_row(numbers: Mapping[str, Floats]) -> float:
    changes = np.diff(numbers.get("episode", np.empty(0)))
    return float(np.median(changes[changes > 0])) if np.any(changes > 0) else 1


def _guess_rows(steps: Floats, numbers: Mapping[str, Floats], builder: TraceBuilder) -> Rows:
    if {"count", "deviation", "episodes so far"} & set(numbers):
        return "summaries"
    spacing = np.diff(steps)
    usual = np.median(spacing) if len(spacing) else 1
    if "length" in numbers and np.any(numbers["length"] >= 1):
        return "summaries" if usual > 3 * np.nanmean(numbers["length"]) else "episodes"
    if (each := _episodes_per_row(numbers)) > 1:
        what = f"The rows are {each:,.0f} episodes apart, and are taken as their means."
        builder.note(f"{what} If they are not, use --rows episodes.")
        return "summaries"
    even = usual > 1 and np.mean(spacing == usual) >= 0.8
    if "episode" in numbers or not (even or usual >= _SUMMARY_SPACING):
        return "episodes"
    # Summaries with some rows missing are still whole intervals apart.
    interval = usual if even else np.gcd.reduce(spacing.astype(np.int64))
    rows: Rows = "summaries" if interval >= _SUMMARY_SPACING else "episodes"
    other = "episodes" if rows == "summaries" else "summaries"
    apart = f"{usual:,.0f}" if even else f"{spacing.min():,.0f} to {spacing.max():,.0f}"
    builder.note(f"The rows are {apart} steps apart, and are taken as {rows}. If they are not, use --rows {other}.")
    return rows


def _held(lessons: Floats) -> Floats:
    """Each row's lesson number, or the last one before it."""
    known = np.isfinite(lessons)
    last = np.maximum.accumulate(np.where(known, np.arange(len(lessons)), np.argmax(known)))
    return np.clip(np.floor(lessons[last]), 0, limits.LESSONS)
