"""TensorBoard event files: those in one folder are one behavior of one run, resumed or not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats, Series
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.logs import column_names, roles
from schedlab.logs.episodes import with_running_total
from schedlab.logs.files import LogFile
from schedlab.logs.loggers import SPEED
from schedlab.logs.numbers import finite
from schedlab.logs.reader import LogReader, TraceBuilder
from schedlab.logs.roles import COUNTERS, LABELS
from schedlab.logs.row_order import Locate, never_changes
from schedlab.logs.series import RunColumns, add_series, at_changes
from schedlab.logs.sessions import printed_settings
from schedlab.logs.tfrecord import Events, is_event_file, read_events
from schedlab.logs.trace import ELO, SERIES, RateContext, Session

_ML_AGENTS = {"Environment/Cumulative Reward", "Info/cumulative_reward", "Policy/Learning Rate", "Policy/Entropy"}
_ELO_TAG = "Self-play/ELO"


def _read(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    parts = sorted((read_events(file, builder) for file in files), key=lambda events: events.started)
    tags = {tag for part in parts for tag in part.chunks}
    folder = files[0].path.parent
    if _ML_AGENTS.isdisjoint(tags) and not any("trainer_type:" in part.settings for part in parts):
        add_tags(parts, str(folder), builder)
    else:
        add_tags(parts, str(folder.parent), builder, folder.name or None, by_behavior=True)


def add_tags(
    parts: Sequence[Events], run: str, builder: TraceBuilder, behavior: str | None = None, by_behavior: bool = False
) -> None:
    """Adds the series among tags that each have steps of their own. `by_behavior` says that ML-Agents wrote them."""
    tags = list(dict.fromkeys(tag for part in parts for tag in part.chunks))
    builder.columns |= dict.fromkeys(tags)
    taken = _tags_by_role(parts, tags, builder)
    clocks = [taken[role] for role in SERIES if role in taken]
    if by_behavior:
        # ML-Agents logs its entropy and its lessons at every summary, even if no episode has ended.
        clocks += [tag for tag in tags if tag.startswith(("Policy/Entropy", "Environment/Lesson"))]
    elif not clocks:
        return
    builder.taken |= {role: tag for role, tag in taken.items() if not roles.is_aside(role)}
    for index, own in enumerate(_runs(parts, clocks[0] if clocks else "", by_behavior, builder)):
        label = f"{run} ({index + 1})" if index else run
        builder.sessions += _sessions(own, clocks, taken.get("step"), label, behavior)
        for role in filter(roles.is_series, taken):
            columns = _rewards(own, taken, builder) if role == "reward" else _values(role, own, taken, builder)
            if role == "learning_rate":
                columns = replace(columns, context=_rate_context(own, tags, taken))
            add_series(replace(columns, run=label, behavior=behavior), builder, [role])
        if _ELO_TAG in tags:
            ratings = _values(ELO, own, taken | {ELO: _ELO_TAG}, builder)
            add_series(replace(ratings, run=label, behavior=behavior), builder, [ELO])


def _rate_context(parts: Sequence[Events], tags: Sequence[str], taken: Mapping[str, str]) -> RateContext:
    epochs = column_names.matches("epoch", tags)
    beside = {"epoch": at_changes(_on_steps(parts, epochs[0], taken.get("step")))} if epochs else {}
    beside[SPEED] = _joined(parts, "time/fps")
    stated = {name: text for part in parts for name, text in part.stated.items()}
    return RateContext(taken["learning_rate"], tags, settings=stated, beside=beside)


def _tags_by_role(parts: Sequence[Events], tags: Sequence[str], builder: TraceBuilder) -> dict[str, str]:
    found = roles.candidates(tags, builder.options, parts[0].name)
    taken = roles.choose(found, lambda tag: _joined(parts, tag).values, builder, parts[0].name)
    if "step" in taken and builder.options.step is None and _stands_still(parts, taken):
        roles.note_no_clock(taken.pop("step"), builder)
    return {role: tag for role, tag in taken.items() if role not in ("time", *LABELS, *COUNTERS)}


def _stands_still(parts: Sequence[Events], taken: Mapping[str, str]) -> bool:
    """Whether the tag of steps never changes, though some series was logged more than once."""
    repeats = any(len(_joined(parts, taken[role]).steps) > 1 for role in SERIES if role in taken)
    return repeats and never_changes(_joined(parts, taken["step"]).values)


def _runs(parts: Sequence[Events], tag: str, by_behavior: bool, builder: TraceBuilder) -> list[list[Events]]:
    """A file that begins no later than the one before it is a new run, not a resume."""
    runs: list[list[Events]] = []
    begun = np.inf
    for part in parts:
        logged = part.rows(tag)[:, 0]
        first = logged[0] if len(logged) else np.inf
        if runs and (begun == np.inf or first > begun):
            runs[-1].append(part)
            begun = min(begun, first)
        elif runs and by_behavior and runs[-1][0].started < part.started < runs[-1][-1].ended - 1:
            raise InputError(
                part.name,
                f"It was written at the same time as {runs[-1][-1].name}, so they are different behaviors.",
                "Only their folders name them: give the results folder, or a zip of it.",
            )
        elif runs and len(logged) == 1 and len(_joined(runs[-1], tag).steps) > 1:
            builder.drop(1, "whose step lies far before those around it", _at_step(part, first))
        else:
            runs.append([part])
            begun = first
    return runs


def _sessions(
    parts: Sequence[Events], tags: Sequence[str], step_tag: str | None, run: str, behavior: str | None
) -> list[Session]:
    """A file for each. One with no summary counts only if it is the last, and ML-Agents has just started it."""
    sessions = []
    for part in parts:
        logged = [rows for tag in tags if len(rows := part.rows(tag))]
        rows = max(logged, key=lambda rows: (rows[-1, 0], len(rows)), default=np.empty((0, 3)))
        steps = _at(rows[:, 0], _joined([part], step_tag)) if step_tag else rows[:, 0]
        known = (steps >= 0) & (steps <= limits.STEPS)
        if known.any() or (part is parts[-1] and part.settings):
            clock = Series(steps[known], finite(rows[known, 2]))
            planned = {name: text for name, text in part.stated.items() if name == "max_steps" and text.isdecimal()}
            sessions.append(Session(run, behavior, clock, printed_settings(part.settings) | planned))
    return sessions


def _at_step(part: Events, step: float) -> Location:
    return Location(part.name, subject=f"step {step:,.0f}")


def _locator(parts: Sequence[Events], steps: Floats) -> Locate:
    return lambda row: _at_step(parts[0], steps[row])


def _joined(parts: Sequence[Events], tag: str) -> Series:
    steps, values = (np.concatenate([part.rows(tag)[:, column] for part in parts]) for column in (0, 1))
    return Series(steps, finite(values))


def _at(steps: Floats, other: Series) -> Floats:
    """The last value that another tag logged at each of `steps`."""
    if len(other.steps) == len(steps) and np.all(other.steps == steps):
        return other.values
    order = np.argsort(other.steps, kind="stable")
    known = np.append(np.nan, other.steps[order])
    values = np.append(np.nan, other.values[order])
    index = np.searchsorted(known[1:], steps, side="right")
    return np.where(known[index] == steps, values[index], np.nan)


def _on_steps(parts: Sequence[Events], tag: str, step_tag: str | None) -> Series:
    """A tag's numbers on the run's steps."""
    steps, values = _joined(parts, tag)
    return Series(_at(steps, _joined(parts, step_tag)) if step_tag else steps, values)


def _values(role: str, parts: Sequence[Events], taken: Mapping[str, str], builder: TraceBuilder) -> RunColumns:
    steps, values = _on_steps(parts, taken[role], taken.get("step"))
    locate = _locator(parts, _joined(parts, taken[role]).steps)
    if "reward" not in taken and (unread := np.isnan(values)).any():
        builder.drop(int(unread.sum()), f"with no number for {quoted(taken[role])}", locate(int(unread.argmax())))
    return RunColumns({"step": steps, role: values}, locate, run="")


def _rewards(parts: Sequence[Events], taken: Mapping[str, str], builder: TraceBuilder) -> RunColumns:
    """The rewards, with all that was logged at their steps."""
    tag = taken["reward"]
    steps = _joined(parts, tag).steps
    numbers = {"step": steps} | {role: _at(steps, _joined(parts, name)) for role, name in taken.items()}
    numbers = with_running_total(numbers, taken.get("count"), builder)
    known = {
        step: episodes
        for part in parts
        for name in (tag, f"{tag}_hist")
        for step, episodes in part.statistics[name].items()
        if "step" not in taken
    }
    if known:
        table = np.array([known[step][:4] if step in known else [np.nan] * 4 for step in steps])
        numbers |= dict(zip(("count", "deviation", "lowest", "highest"), table.T, strict=True))
    if taken.get("length") in ("Environment/Episode Length", "Info/episode_length"):
        numbers["length"] = numbers["length"] + 1  # ML-Agents leaves out an episode's last step.
    return RunColumns(
        numbers,
        _locator(parts, steps),
        run="",
        rows="summaries" if column_names.is_mean(tag) else None,
        histograms={step: episodes.histogram for step, episodes in known.items()},
    )


EVENTS = LogReader("TensorBoard event files", lambda file: is_event_file(file.head), _read, lambda f: f.path.parent)
