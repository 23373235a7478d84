"""A log's learning rates, on the count that the schedule itself has."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.logs.digits import Digits, digits_before_storing
from schedlab.logs.loggers import UPDATES_PER_EPOCH, Count, count_of, epoch_lengths, number_in
from schedlab.logs.trace import GROUP, NamedSeries, RateContext, Trace
from schedlab.schedules.clocks import Clock

_STATED = {"epochs": "num_train_epochs", "batch_size": "train_batch_size"}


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
    """By how many steps all the points may be early or late. It is 0 where the logger's habit is known.

    On a clock of environment steps, each point may be late by another amount, up to this.
    """
    groups: Mapping[str, Series] = field(default_factory=dict)
    """The other parameter groups whose rates differ, by the log's name for them."""
    length: int | None = None
    """The run's planned length in these steps, if the log states it."""
    updates_per_epoch: float | None = None
    """If the log tells it."""
    stated: Mapping[str, float] = field(default_factory=dict)
    """What else the log says about the run: `epochs`, which the Trainer rounds up, and its `batch_size`."""
    resumes: tuple[float, ...] = ()
    """The steps from which the log shows that the run was resumed."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """What was assumed about the logger's clock."""
    logger: str = ""
    """Its name as it stands in a sentence, or "" for a log of the user's own."""
    is_epoch_end: bool = False
    """Whether each point is the rate of its epoch's last update. It matters where the rate changes within an epoch."""
    counts_rows: bool = False
    """Whether the log has no steps, so that its rows are numbered and may be any number of updates apart."""
    epoch_lengths: tuple[float, float] | None = None
    """The fewest and the most steps that an epoch can have, by the epochs in the rows. The most may be infinite."""
    assumed_epoch: float | None = None
    """Where the steps start again in each epoch and no total is given, the length that they were counted through by."""


def logged_rates(trace: Trace) -> list[LoggedRate]:
    """Each learning rate of the log."""
    return [_logged_rate(series, trace) for series in trace.logged if series.name == "learning_rate"]


def _logged_rate(series: NamedSeries, trace: Trace) -> LoggedRate:
    context = series.context or RateContext()
    logged = series.points
    count = count_of(logged, context)
    # A row from before the first update has no place on the count, and an update may have been logged twice.
    kept = (count.steps >= 0) & (np.diff(count.steps, append=np.inf) > 0)
    if not kept.any():
        count = count._replace(steps=logged.steps)
        kept = np.ones(len(logged.steps), bool)
    is_stored_by_script = context.digits == Digits() and not count.logger
    digits = digits_before_storing(logged.values) if is_stored_by_script else context.digits
    stated = {name: number for name, setting in _STATED.items() if (number := number_in(context, setting))}
    length = stated.get("epochs") if count.clock == "epochs" else number_in(context, "max_steps")
    return LoggedRate(
        " ".join(filter(None, (series.run, series.behavior))) or trace.name,
        series.run,
        series.behavior,
        Series(count.steps[kept], logged.values[kept]),
        logged.steps[kept],
        digits.rounding(logged.values[kept]),
        count.clock,
        is_clock_known=count.is_clock_known,
        slack=count.slack + context.step_error,
        groups=_groups(series, count, trace),
        length=round(length) if length else None,
        updates_per_epoch=number_in(context, UPDATES_PER_EPOCH) or count.updates_per_epoch,
        stated=stated,
        resumes=_resumes(series, count, trace),
        diagnostics=(info("logger-clock-assumed", count.assumed),) if count.assumed else (),
        logger=count.logger,
        is_epoch_end=count.is_epoch_end,
        counts_rows=context.counter == "row",
        epoch_lengths=epoch_lengths(context),
        assumed_epoch=_assumed_epoch(context),
    )


def _assumed_epoch(context: RateContext) -> float | None:
    steps, epochs = context.beside.get("epoch", Series(np.empty(0), np.empty(0)))
    starts = steps[np.diff(epochs, prepend=-np.inf) > 0]
    is_assumed = context.step_error and len(starts) > 1 and not np.any(epochs % 1)
    return float(starts[-1] - starts[-2]) if is_assumed and UPDATES_PER_EPOCH not in context.settings else None


def _counted(steps: Floats, logged: Floats, count: Count) -> Floats:
    """Other steps of the same log, moved as the rate's next row is."""
    rows = np.minimum(np.searchsorted(logged, steps), len(logged) - 1)
    moved: Floats = steps + (count.steps - logged)[rows]
    return moved


def _groups(main: NamedSeries, count: Count, trace: Trace) -> dict[str, Series]:
    groups = {}
    for series in trace.logged:
        if series.name.startswith(GROUP) and (series.run, series.behavior) == (main.run, main.behavior):
            steps = _counted(series.points.steps, main.points.steps, count)
            groups[series.name.removeprefix(GROUP)] = Series(steps[steps >= 0], series.points.values[steps >= 0])
    return groups


def _resumes(series: NamedSeries, count: Count, trace: Trace) -> tuple[float, ...]:
    """The first point after each resume, which shows in steps that fall back or in a new start of the trainer."""
    sessions = [each for each in trace.sessions if (each.run, each.behavior) == (series.run, series.behavior)]
    starts = [session.clock.steps[0] for session in sessions[1:] if len(session.clock.steps)]
    starts += series.context.resumes if series.context else ()
    rows = np.unique(np.searchsorted(series.points.steps, starts))
    return tuple(count.steps[rows[(rows > 0) & (rows < len(count.steps))]].tolist())
