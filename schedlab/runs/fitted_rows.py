"""The ways to lay a log's rows on a schedule's steps, where the logger left that open."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Series
from schedlab.core.diagnostics import info, warning
from schedlab.core.numerals import show
from schedlab.design.unlogged import usual_gap
from schedlab.logs.rates import LoggedRate

_LEAST_EPOCHS = 4
_EVEN = 0.51
"""Rounded epochs are evenly spaced if no gap differs from their mean by more than this share of it."""


def steps_done(rate: LoggedRate) -> int:
    """How many steps the run has made at least. The rate of step 0 is that of its first."""
    steps = rate.points.steps
    gap = usual_gap(steps)
    # Every tenth step is 9, 19, 29 where they count from 0, and 10, 20, 30 where they count the updates made.
    counts_from_zero = rate.clock == "epochs" or (rate.clock == "updates" and steps[0] == gap - 1)
    return round(max(steps[-1] + bool(counts_from_zero), rate.logged_steps[-1]))


def shifted(rate: LoggedRate) -> Iterator[LoggedRate]:
    """The log's other reading, if it may have been written either before or after the scheduler's step."""
    steps = rate.points.steps
    if rate.slack != 1 or rate.clock not in ("updates", "epochs") or rate.counts_rows:
        return
    is_earlier = steps[0] > 0 and steps[0] == rate.logged_steps[0]
    when = "before the scheduler's step" if is_earlier else "after the scheduler's step"
    note = info("logger-clock-assumed", f"The rates are taken to be logged {when}, which gives the simpler fit.")
    points = Series(steps + (-1 if is_earlier else 1), rate.points.values)
    yield replace(rate, points=points, diagnostics=(note,))


def by_epoch(rate: LoggedRate) -> Iterator[LoggedRate]:
    """The last rate of each epoch, if the log counts updates and its rate mostly changes only between epochs."""
    if rate.clock != "updates" or not rate.updates_per_epoch:
        return
    steps, values = rate.points
    epochs = np.floor((steps - rate.slack) / rate.updates_per_epoch).clip(0)
    is_within = np.diff(epochs) == 0
    moves_within = 2 * np.count_nonzero(np.diff(values)[is_within]) > is_within.sum()
    if moves_within or np.sum(~is_within) < _LEAST_EPOCHS:
        return
    message = "The rate is simplest as one that changes between epochs. So the fit follows the last row of each."
    last = np.append(~is_within, True)
    yield replace(
        rate,
        points=Series(epochs[last], values[last]),
        logged_steps=epochs[last],
        clock="epochs",
        slack=0,
        length=round(rate.length / rate.updates_per_epoch) if rate.length else None,
        diagnostics=(info("fitted-by-epoch", message),),
    )


def in_whole_steps(rate: LoggedRate) -> LoggedRate:
    """A schedule has no parts of a step. So a log that counts parts of epochs is fitted with a step for each row."""
    epochs = rate.points.steps
    if len(epochs) < 3 or not np.any(epochs % 1):
        return rate
    gaps = np.diff(epochs)
    is_even = np.abs(gaps - gaps.mean()).max() <= _EVEN * gaps.mean()
    gap = float(gaps.mean() if is_even else max(gaps.min(), epochs[-1] / limits.STEPS))
    steps = round(epochs[0] / gap) + np.arange(len(epochs), dtype=float) if is_even else np.floor(epochs / gap + 0.5)
    message = (
        f"The log counts parts of {rate.clock}, so a step of the fit is {show(gap)} of them, the gap between two rows. "
        "Multiply its lengths by the updates in that gap."
    )
    return replace(
        rate,
        points=Series(steps, rate.points.values),
        logged_steps=steps,
        clock="updates",
        slack=0.5,
        length=None,
        updates_per_epoch=None,
        diagnostics=(warning("fitted-by-row", message),),
    )
