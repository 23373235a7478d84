"""The step of each row, where a log has none, or has steps that do not count the whole run."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats
from schedlab.logs import column_names
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.roles import COUNTERS
from schedlab.logs.row_order import across_epochs, counts_up, falling_share, restarts_with
from schedlab.logs.trace import LogOptions, Rows

Numbers = Mapping[str, Floats]
"""One run's columns, by role."""
STEP_ERROR = "step error"
"""The role of a column that the reader adds: how far off each row's step may be."""


class Steps(NamedTuple):
    values: Floats
    numbered: bool = False
    """Whether they only number the rows."""
    counter: str = "step"
    """The role of the column that they come from, or "row"."""


def steps_of(series: str, numbers: Numbers, rows: Rows | None, builder: TraceBuilder) -> Steps:
    """The steps of a series. `rows` is what a row of rewards is known to be."""
    if series == "reward" or ("reward" in numbers and "step" not in numbers):
        return _of_episodes(numbers, rows, builder.options)
    if "step" in numbers:
        return Steps(numbers["step"])
    return _of_counters(numbers, np.isfinite(numbers[series]), builder)


def steps_of_rows(numbers: Numbers, rows: Rows | None, builder: TraceBuilder) -> Floats:
    """The step of every row, whichever series it holds."""
    if "step" in numbers:
        return numbers["step"]
    if "reward" in numbers:
        return _of_episodes(numbers, rows, builder.options).values
    every_row = np.ones(len(next(iter(numbers.values()))), bool)
    return _of_counters(numbers, every_row, builder.silent()).values


def _of_episodes(numbers: Numbers, rows: Rows | None, options: LogOptions) -> Steps:
    steps = numbers.get("step")
    lengths = numbers.get("length") if rows != "summaries" else None
    counts_rows = steps is not None and len(steps) > 2 and bool(np.all(np.diff(steps) == 1))
    if steps is not None and not (counts_rows and lengths is not None):
        return Steps(steps, numbered=counts_rows and options.step is None)
    if lengths is not None and np.any(known := lengths >= 0):
        usual = np.median(lengths[known]) * np.isfinite(numbers["reward"])
        return Steps(np.cumsum(np.where(known, lengths, usual)))
    if "episode" in numbers and counts_up(numbers["episode"]):
        return Steps(numbers["episode"], numbered=True, counter="episode")
    return Steps(np.arange(1.0, len(numbers["reward"]) + 1), numbered=True, counter="row")


def _of_counters(numbers: Numbers, filled: NDArray[np.bool_], builder: TraceBuilder) -> Steps:
    for role in COUNTERS:
        if role in numbers and 2 * np.sum(np.diff(numbers[role][filled]) == 0) < max(filled.sum(), 1):
            if role != "iteration":
                builder.note("steps-assumed", f"The log has no steps, so its {role}s are taken as steps.")
            return Steps(numbers[role], counter=role)
    builder.note("rows-numbered", "No column gives each row a step, so the rows are numbered from 0.")
    return Steps(np.arange(len(filled), dtype=float), numbered=True, counter="row")


def are_lengths(name: str, steps: Floats, episodes: Floats | None, times_count_up: Callable[[], bool]) -> bool:
    """Steps that go up and down are shuffled rows, unless something else shows that the rows are in order."""
    if counts_up(steps) or falling_share(steps) > 0.9 or np.isnan(steps).all():
        return False
    if episodes is not None and restarts_with(steps, episodes):
        return False
    if column_names.words(name) == "steps":
        return True
    if np.sum(np.diff(steps) < 0) == 1:  # A short log with a resume or a stray row.
        return False
    return times_count_up() if episodes is None else counts_up(episodes)


def counted_through(numbers: dict[str, Floats], reward_column: str | None, builder: TraceBuilder) -> dict[str, Floats]:
    """The rows on the whole run's clock, where the steps start again with each epoch or episode."""
    clock = "step" if "step" in numbers else "iteration"
    if clock in numbers and "epoch" in numbers and restarts_with(numbers[clock], numbers["epoch"]):
        steps, length = across_epochs(numbers[clock], numbers["epoch"])
        what = f"The steps start again in each epoch, which is taken to last {length:,.0f} of them."
        builder.note("steps-counted-through", what)
        return numbers | {clock: steps, STEP_ERROR: _error_across_epochs(steps, numbers["epoch"])}
    if reward_column and {"step", "episode"} <= set(numbers) and restarts_with(numbers["step"], numbers["episode"]):
        return _as_episodes(numbers, reward_column, builder)
    return numbers


def _error_across_epochs(steps: Floats, epochs: Floats) -> Floats:
    """An epoch may end anywhere between two rows, and the doubt adds up from one epoch to the next."""
    spacing = np.nanmedian(np.diff(steps))
    doubts: Floats = (epochs - min(np.nanmin(epochs), 1)) * (spacing - 1)
    return doubts


def _as_episodes(numbers: Numbers, reward_column: str, builder: TraceBuilder) -> dict[str, Floats]:
    """A row for each episode, from a row for each of its steps."""
    firsts = np.flatnonzero(np.diff(numbers["episode"], prepend=-np.inf) > 0)
    lasts = np.append(firsts[1:], len(numbers["step"])) - 1
    episodes = {role: values[lasts] for role, values in numbers.items() if role != "step"}
    episodes["length"] = numbers["step"][lasts] + (np.nanmin(numbers["step"]) == 0)
    if column_names.is_running_total(reward_column):
        builder.note("rows-are-steps", "The rows are single steps, so each episode's last one is taken.")
        return episodes
    rewards = builder.options.noun_of("reward").many
    builder.note("rows-are-steps", f"The rows are single steps, so each episode's {rewards} are added up.")
    return episodes | {"reward": np.add.reduceat(np.nan_to_num(numbers["reward"]), firsts)}
