"""A log's learning rates, on the count that the schedule itself has."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.core.diagnostics import Diagnostic
from schedlab.logs.trace import Trace
from schedlab.schedules.clocks import Clock


@dataclass(frozen=True, eq=False)
class LoggedRate:
    """The learning rate of one behavior in one run."""

    label: str
    run: str
    behavior: str | None
    points: Series
    """The rate of the main group. A point at step 0 is the rate of the first update, however the logger counts."""
    logged_steps: Floats
    """The step of each point as the log has it, for messages."""
    rounding: Floats
    """How far each value may lie from the true one, since the logger wrote only so many digits."""
    clock: Clock
    """What the steps count."""
    is_clock_known: bool = False
    """Whether the format says so. In a table of the user's own, a `step` may count batches or samples."""
    slack: float = 1
    """By how many steps all the points may be early or late. It is 0 where the logger's habit is known."""
    groups: Mapping[str, Series] = field(default_factory=dict)
    """The other parameter groups whose rates differ, by the log's name for them."""
    length: int | None = None
    """The run's planned length in these steps, if the log states it."""
    updates_per_epoch: float | None = None
    """If the log tells it."""
    stated: Mapping[str, float] = field(default_factory=dict)
    """What else the log says about the run: `epochs`, `batch_size`."""
    resumes: tuple[float, ...] = ()
    """The steps from which the log shows that the run was resumed."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """What was assumed about the logger's clock."""


def logged_rates(trace: Trace) -> list[LoggedRate]:
    """Each learning rate of the log."""
    clock: Clock = "epochs" if "epoch" in trace.taken and "iteration" not in trace.taken else "updates"
    return [
        LoggedRate(
            " ".join(filter(None, (series.run, series.behavior))) or trace.name,
            series.run,
            series.behavior,
            series.points,
            series.points.steps,
            np.zeros(len(series.points.steps)),
            clock,
        )
        for series in trace.logged
        if series.name == "learning_rate"
    ]
