"""From one run's columns to its series. Each gets its steps, loses its unusable rows, and is split at restarts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats, Series
from schedlab.core.errors import InputError, quoted
from schedlab.logs import episodes
from schedlab.logs.clocks import STEP_ERROR, Numbers, Steps, steps_of
from schedlab.logs.column_names import ROLLOUTS
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.roles import is_series
from schedlab.logs.row_order import Indices, Locate, split_runs
from schedlab.logs.trace import SERIES, Histogram, NamedSeries, RateContext, Rows


@dataclass(frozen=True)
class RunColumns:
    """One behavior's rows in one run."""

    numbers: Numbers
    locate: Locate
    run: str
    behavior: str | None = None
    rows: Rows | None = None
    """What the format says that a row of rewards is."""
    resumable: bool = True
    """Whether steps that fall back mark a resume."""
    lesson_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    histograms: Mapping[float, Histogram | None] = field(default_factory=dict)
    """The episodes of a summary, by its step."""
    context: RateContext = field(default_factory=RateContext)
    """What the reader knows about the learning rate, beyond these columns."""

    def label(self, restart: int) -> str:
        return f"{self.run} ({restart + 1})" if restart else self.run

    def locate_among(self, rows: Indices) -> Locate:
        return lambda row: self.locate(int(rows[row]))


def add_series(columns: RunColumns, builder: TraceBuilder, names: Iterable[str] | None = None) -> None:
    """Adds the named series, or else all that the columns hold. Each has the rows in which it has a value."""
    columns = replace(columns, rows=builder.options.rows or columns.rows)
    for name in filter(is_series, columns.numbers) if names is None else names:
        steps = steps_of(name, columns.numbers, columns.rows, builder)
        usable = _usable_rows(name, steps.values, columns, builder)
        if name == "reward":
            _add_with_episodes(steps, usable, columns, builder)
        else:
            _add_points(name, steps, usable, columns, builder)


def _usable_rows(name: str, steps: Floats, columns: RunColumns, builder: TraceBuilder) -> Indices:
    values = columns.numbers[name]
    rows = np.flatnonzero(np.isfinite(values) & (steps >= 0) & (steps <= limits.STEPS))
    if len(values) and not len(rows) and name in SERIES:
        role, fault = ("step", "out of range") if np.isfinite(values).any() else (name, "infinite")
        column = quoted(builder.taken.get(role, role))
        what = f"It holds no {builder.options.noun_of(name).many}: every value of {column} is empty, NaN or {fault}."
        mend = "Check that the run logs it and has not diverged, or choose another column."
        builder.unusable.setdefault(name, InputError(columns.locate(0), what, mend))
    return rows


def _add_points(name: str, steps: Steps, rows: Indices, columns: RunColumns, builder: TraceBuilder) -> None:
    values = columns.numbers[name]
    is_repeat = (np.diff(steps.values[rows], prepend=-1) == 0) & (np.diff(values[rows], prepend=np.nan) == 0)
    rows = rows[~is_repeat]
    if not len(rows):
        return
    # Beside rewards, the user is told about their rows, which this series shares.
    told = builder.silent() if "reward" in columns.numbers else builder
    runs = split_runs(steps.values[rows], told, columns.locate_among(rows), resumable=True, unique=True)
    first = 0
    for restart, run in enumerate(runs):
        own = rows[run]
        context = None
        if name == "learning_rate":
            end = own.max() + 1 if restart + 1 < len(runs) else len(values)
            resumes = _fallen_back_to(steps.values[rows], run)
            context = replace(_rate_context(columns, steps, slice(first, end)), resumes=resumes)
            first = end
        points = Series(steps.values[own], values[own])
        builder.logged.append(NamedSeries(name, columns.label(restart), columns.behavior, points, context))


def _fallen_back_to(steps: Floats, run: Indices) -> tuple[float, ...]:
    """The steps of a run's rows that replaced later ones. Rows that had to be sorted tell of no resume."""
    if np.any(np.diff(run) < 0):
        return ()
    later = run[1:]
    return tuple(steps[later[steps[later] < steps[later - 1]]].tolist())


def _rate_context(columns: RunColumns, steps: Steps, rows: slice) -> RateContext:
    """The reader's context, with what these rows add to it."""
    beside = dict(columns.context.beside)
    for role in ("epoch", ROLLOUTS, "loss"):
        if role in columns.numbers:
            beside[role] = at_changes(Series(steps.values[rows], columns.numbers[role][rows]))
    error = np.nanmax(columns.numbers.get(STEP_ERROR, np.empty(0))[rows], initial=columns.context.step_error)
    return replace(columns.context, counter=steps.counter, beside=beside, step_error=float(error))


def at_changes(points: Series) -> Series:
    """The points that have both numbers, without those that only repeat the value on either side of them."""
    known = np.isfinite(points.steps) & np.isfinite(points.values)
    steps, values = points if known.all() else (column[known] for column in points)
    changes = values[1:] != values[:-1]
    kept = (np.append(True, changes) | np.append(changes, True))[: len(values)]
    return Series(steps, values) if kept.all() else Series(steps[kept], values[kept])


def _add_with_episodes(steps: Steps, rows: Indices, columns: RunColumns, builder: TraceBuilder) -> None:
    """A reward's rows keep what the other columns say about their episodes, and several episodes may share a step."""
    if len(rows) < len(steps.values):
        first = np.argmax(np.append(rows, -1) != np.arange(len(rows) + 1))
        reason = f"with no {builder.options.noun_of('reward').one} or no step"
        builder.drop(len(steps.values) - len(rows), reason, columns.locate(int(first)))
    if not len(rows):
        return
    kind, numbers = episodes.describe_rows(steps.values[rows], columns.numbers, columns.rows, builder)
    locate = columns.locate_among(rows)
    runs = split_runs(steps.values[rows], builder, locate, resumable=columns.resumable, unique=kind == "summaries")
    for restart, run in enumerate(runs):
        own = rows[run]
        track = episodes.to_track(steps.values[own], {role: values[own] for role, values in numbers.items()}, kind)
        has_histograms = columns.histograms and kind == "summaries"
        track = replace(
            track,
            run=columns.label(restart),
            behavior=columns.behavior,
            numbered=steps.numbered,
            lesson_names=columns.lesson_names,
            histograms=[columns.histograms.get(step) for step in track.steps] if has_histograms else None,
        )
        builder.tracks.append(track)
