"""What it means when a log's steps do not rise: shuffled rows, a stray record, another run, a resume or an epoch."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.location import Location
from schedlab.logs.reader import TraceBuilder

Indices = NDArray[np.intp]
Locate = Callable[[int], Location]
"""Gives a row's file and line."""
_SHORTEST_RUN = 3


def falling_share(values: Floats) -> float:
    """Of the changes from row to row, the share that go down: near 0 for a clock, and near half for lengths."""
    changes = np.diff(values[np.isfinite(values)])
    return int(np.sum(changes < 0)) / max(int(np.sum(changes != 0)), 1)


def counts_up(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    return len(known) > 0 and (len(known) == 1 or bool(np.ptp(known) > 0)) and falling_share(known) < 1 / 3


def never_changes(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    return len(known) > 0 and bool(np.ptp(known) == 0)


def split_runs(steps: Floats, builder: TraceBuilder, locate: Locate, *, resumable: bool, unique: bool) -> list[Indices]:
    """The rows of each run, in order. In a `resumable` log, a row replaces the earlier ones from its step on.

    With `unique`, a step has one row. Episodes may share one.
    """
    rows = np.arange(len(steps))
    if falling_share(steps) >= 1 / 3 and np.sum(np.diff(steps) < 0) > 1:
        runs = [rows]
        resumable = False
    else:
        if resumable and len(strays := _strays(steps)):
            builder.drop(len(strays), "whose step lies far before those around it", locate(int(strays[0])))
            rows = np.delete(rows, strays)
        runs = np.split(rows, _restarts(steps[rows]))
    if len(runs) > limits.LOG_FILES:
        what = f"Its steps start again more than the limit of {limits.LOG_FILES:,} times."
        raise InputError(locate(int(runs[1][0])), what, "Choose a column that counts the whole run's steps.")
    if len(runs) > 1:
        what = f"The steps start again here, so the rows are read as {len(runs)} runs."
        builder.note("steps-restart", what, at=locate(int(runs[1][0])))
    kept = []
    for run in runs:
        if not resumable and np.any(np.diff(steps[run]) < 0):
            builder.note("rows-sorted", "The rows were not in the order of their steps, and were sorted.")
            run = run[np.argsort(steps[run], kind="stable")]
        stays = _standing(steps[run], unique)
        builder.drop(int(np.sum(~stays)), "whose steps were logged again later", locate(int(run[np.argmin(stays)])))
        kept.append(run[stays])
    return kept


def _strays(steps: Floats) -> Indices:
    """Single rows that would replace most of the log, and that no row follows on from."""
    falls = np.flatnonzero(np.diff(steps) < 0) + 1
    alone = np.append(steps, np.inf)[falls + 1] > steps[falls - 1]
    replaced = falls - np.searchsorted(np.maximum.accumulate(steps), steps[falls])
    return falls[alone & (replaced > falls / 2)]


def _restarts(steps: Floats) -> list[int]:
    """The rows at which the steps go back to the beginning, and on over the same ground."""
    starts = [0]
    for fall, end in pairwise([*(np.flatnonzero(np.diff(steps) < 0) + 1).tolist(), len(steps)]):
        first = steps[starts[-1]]
        long_enough = min(fall - starts[-1], end - fall) >= _SHORTEST_RUN
        if long_enough and steps[fall] <= first + 0.01 * (steps[fall - 1] - first) and steps[end - 1] > first:
            starts.append(fall)
    return starts[1:]


def _standing(steps: Floats, unique: bool) -> NDArray[np.bool_]:
    """The rows that a resumed run did not write again.

    >>> _standing(np.array([1.0, 2, 3, 2, 3, 4]), True).tolist()
    [True, False, False, True, True, True]
    """
    later = np.append(np.minimum.accumulate(steps[::-1])[::-1][1:], np.inf)
    return steps < later if unique else steps <= later


def restarts_with(inner: Floats, outer: Floats) -> bool:
    """Whether one counter starts again each time that another goes up, and only then, as batches do with epochs."""
    known = np.isfinite(inner) & np.isfinite(outer)
    falls = np.diff(inner[known]) < 0
    turns = np.diff(outer[known]) > 0
    return bool(falls.any() and np.array_equal(falls, turns) and turns.mean() <= 0.5)


def across_epochs(steps: Floats, epochs: Floats) -> tuple[Floats, float]:
    """Steps that start again each epoch, counted through, and the length of an epoch that this takes."""
    changes = np.diff(steps[np.isfinite(steps)])
    spacing = float(np.median(changes[changes > 0])) if np.any(changes > 0) else 1
    length = float(np.nanmax(steps) - np.nanmin(steps)) + spacing
    first = min(np.nanmin(epochs), 1)  # Epochs count from 0 or 1, and a resumed log begins later.
    return steps + (epochs - first) * length, length
