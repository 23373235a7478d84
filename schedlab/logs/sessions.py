"""Each start of a trainer that a log shows, with the time of its rows."""

import re
from collections.abc import Mapping

import numpy as np

from schedlab.core.arrays import Series
from schedlab.logs.clocks import steps_of_rows
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.row_order import split_runs
from schedlab.logs.series import RunColumns
from schedlab.logs.trace import Session

_MILLISECONDS = 1e11
"""A Unix time above this does not count seconds."""
_MOST_SESSIONS = 1000


def add_sessions(columns: RunColumns, builder: TraceBuilder, settings: Mapping[str, str]) -> None:
    """A table's rows are resumed where their time, or their count since a restore, or their steps fall back."""
    numbers = columns.numbers
    steps = steps_of_rows(numbers, builder.options.rows or columns.rows, builder)
    rows = np.flatnonzero(steps >= 0)
    seconds = numbers.get("seconds", np.full(len(steps), np.nan))
    seconds = np.where(seconds > _MILLISECONDS, seconds / 1000, seconds)
    if not len(rows):
        return
    is_start = np.zeros(len(rows), bool)
    for counter in (seconds, numbers.get("since restore"), steps if columns.resumable else None):
        if counter is not None:
            is_start[1:] |= np.diff(counter[rows]) < 0
    started = np.cumsum(is_start)
    runs = split_runs(steps[rows], builder.silent(), columns.locate, resumable=columns.resumable, unique=False)
    for restart, run in enumerate(runs):
        if np.any(np.diff(run) < 0) or is_start[run].sum() > min(len(run) / 3 + 1, _MOST_SESSIONS):
            continue  # The rows are shuffled, so their order tells nothing.
        for own in np.split(rows[run], np.flatnonzero(np.diff(started[run])) + 1):
            clock = Series(steps[own], seconds[own])
            builder.sessions.append(Session(columns.label(restart), columns.behavior, clock, settings))


def printed_settings(text: str) -> dict[str, str]:
    r"""The settings that ML-Agents writes into a new event file, by their dotted names.

    >>> printed_settings("\thyperparameters:\t\n\t  beta:\t0.01\n\tmax_steps:\t500")
    {'hyperparameters.beta': '0.01', 'max_steps': '500'}
    """
    settings: dict[str, str] = {}
    keys: list[str] = []
    for indent, key, value in re.findall(r"(?m)^\t( *)([^\t\n]+):\t(.*)$", text):
        keys[len(indent) // 2 :] = [key]
        if value:
            settings[".".join(keys)] = value
    return settings
