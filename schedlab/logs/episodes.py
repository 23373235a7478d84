"""What a row of rewards says about its episodes: whether it is one or a summary, and of how many."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import quoted
from schedlab.core.hints import Hint, Option
from schedlab.logs import column_names
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.row_order import counts_up
from schedlab.logs.trace import Rows, Track

_SUMMARY_SPACING = 1000
"""Evenly spaced rows this far apart are taken for summaries. Episodes of a fixed length are mostly shorter."""
_SURE_RISES = 5
"""A count of each row's own episodes wavers, and seldom rises this often with no fall."""


def with_running_total(numbers: Mapping[str, Floats], name: str | None, builder: TraceBuilder) -> dict[str, Floats]:
    """One run's columns. If the count, whose column is `name`, is a running total, it moves to that role."""
    columns = dict(numbers)
    if name is None or "reward" not in numbers or "episodes so far" in numbers or column_names.is_per_row(name):
        return columns
    steps = numbers.get("step", np.arange(1.0, len(numbers["count"]) + 1))
    known = np.isfinite(numbers["count"]) & np.isfinite(steps)
    counts = numbers["count"][known]
    steps = steps[known]
    # A total goes back where the steps do: at a resume, in another run, or in rows that are out of order.
    trend = np.diff(counts) * np.diff(steps)
    rises = int(np.sum(trend > 0))
    falls = int(np.sum(trend < 0))
    if not rises or falls > rises / _SURE_RISES:
        return columns
    lengths = numbers["length"][known] if {"step", "length"} <= set(numbers) else None
    if falls or not _is_total(counts, steps, lengths, rises):
        what = f"{quoted(name)} mostly rises, but is taken as each row's own episodes."
        builder.note("count-assumed", what, "If it is their running total, name it 'episodes_total'.")
        return columns
    what = f"{quoted(name)} only rises, so it is taken as the running total of episodes."
    builder.note("count-assumed", what, "If it is each row's own episodes, name it 'episodes_this_iter'.")
    total = columns.pop("count")
    columns.setdefault("episode", total)
    if np.any(np.abs(np.diff(counts)) != 1):  # Else it numbers the rows, which are single episodes.
        columns["episodes so far"] = total
    return columns


def _is_total(counts: Floats, steps: Floats, lengths: Floats | None, rises: int) -> bool:
    """Of counts that never fall. With lengths, the right reading is the one whose episodes fill the steps."""
    if lengths is not None and np.any(usable := (lengths[1:] >= 1) & (np.diff(steps) > 0)):
        expected = np.sum(np.diff(steps)[usable] / lengths[1:][usable])
        as_total = np.sum(np.diff(counts)[usable])
        as_own = np.sum(counts[1:][usable])
        return bool(expected**2 < as_total * as_own)  # It lies below their geometric mean.
    return rises >= _SURE_RISES or bool(rises == len(counts) - 1 and counts.max() >= 1.5 * counts.min())


def describe_rows(
    steps: Floats, numbers: Mapping[str, Floats], stated: Rows | None, builder: TraceBuilder
) -> tuple[Rows, dict[str, Floats]]:
    """What the rows are, and the columns with the roles that follow from that."""
    columns = {role: _held(values) if role.startswith("lesson") else values for role, values in numbers.items()}
    if "episode" in columns and not counts_up(columns["episode"]):  # Then it says how many each row holds.
        columns.setdefault("count", columns.pop("episode"))
    rows = stated or _guess_rows(np.sort(steps, kind="stable"), columns, builder)
    if rows == "summaries" and "episode" in columns and "count" not in columns and _episodes_per_row(columns) > 1:
        columns.setdefault("episodes so far", columns["episode"])
    return rows, columns


def _guess_rows(steps: Floats, numbers: Mapping[str, Floats], builder: TraceBuilder) -> Rows:
    if {"count", "deviation", "episodes so far"} & set(numbers):
        return "summaries"
    spacing = np.diff(steps) if len(steps) > 1 else np.ones(1)
    if "length" in numbers and np.any(numbers["length"] >= 1):
        return "summaries" if np.median(spacing) > 3 * np.nanmean(numbers["length"]) else "episodes"
    if (each := _episodes_per_row(numbers)) > 1:
        what = f"The rows are {each:,.0f} episodes apart, and are taken as their means."
        builder.note("rows-assumed", what, _other_rows("episodes"))
        return "summaries"
    return "episodes" if "episode" in numbers else _guess_from_spacing(spacing, builder)


def _guess_from_spacing(spacing: Floats, builder: TraceBuilder) -> Rows:
    usual = np.median(spacing)
    is_even = usual > 1 and np.mean(spacing == usual) >= 0.8
    if not is_even and usual < _SUMMARY_SPACING:
        return "episodes"
    # Summaries with some rows missing are still whole intervals apart.
    interval = usual if is_even else np.gcd.reduce(spacing.astype(np.int64))
    rows: Rows = "summaries" if interval >= _SUMMARY_SPACING else "episodes"
    apart = f"{usual:,.0f}" if is_even else f"{spacing.min():,.0f} to {spacing.max():,.0f}"
    hint = _other_rows("episodes" if rows == "summaries" else "summaries")
    builder.note("rows-assumed", f"The rows are {apart} steps apart, and are taken as {rows}.", hint)
    return rows


def _other_rows(rows: Rows) -> Hint:
    return Hint("If they are not, use ", Option("rows", rows), ".")


def _episodes_per_row(numbers: Mapping[str, Floats]) -> float:
    changes = np.diff(numbers.get("episode", np.empty(0)))
    return float(np.median(changes[changes > 0])) if np.any(changes > 0) else 1


def to_track(steps: Floats, numbers: Mapping[str, Floats], rows: Rows) -> Track:
    """The rewards, with the columns that describe their episodes."""

    def column(role: str, least: float = -np.inf) -> Floats | None:
        return _known(numbers[role], least) if role in numbers else None

    lessons = {
        role.partition("/")[2]: values
        for role, values in numbers.items()
        if role.startswith("lesson") and np.isfinite(values).all()
    }
    successes = column("success", 0)
    if successes is not None and np.nanmax(successes) > 1:  # A count or a percentage is no share.
        successes = None
    track = Track(steps, numbers["reward"], rows, lengths=column("length", 1), successes=successes, lessons=lessons)
    if rows == "episodes":
        return track
    counts = column("count", 0)
    if (so_far := column("episodes so far")) is not None:
        counts = _known(_counts(so_far, steps, counts), 0)
    return replace(
        track, counts=counts, deviations=column("deviation", 0), lows=column("lowest"), highs=column("highest")
    )


def _known(values: Floats, least: float) -> Floats | None:
    """The values with NaN for each that is below `least`, or None if all are."""
    return np.where(values >= least, values, np.nan) if np.any(values >= least) else None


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


def _held(lessons: Floats) -> Floats:
    """Each row's lesson number, or the last one before it."""
    known = np.isfinite(lessons)
    last = np.maximum.accumulate(np.where(known, np.arange(len(lessons)), np.argmax(known)))
    return np.clip(np.floor(lessons[last]), 0, limits.LESSONS)
