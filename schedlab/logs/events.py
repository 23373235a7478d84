"""TensorBoard event files: those in one folder are one behavior of one run, resumed or not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats, Series
from schedlab.core.errors import InputError, quoted
from schedlab.logs import column_names
from schedlab.logs.episode_counts import with_running_total
from schedlab.logs.files import LogFile
from schedlab.logs.numbers import finite
from schedlab.logs.reader import LogReader, TraceBuilder
from schedlab.logs.row_order import Place, never_changes
from schedlab.logs.sessions import printed_settings
from schedlab.logs.tfrecord import Events, is_event_file, read_events
from schedlab.logs.trace import SERIES, Session, Track
from schedlab.logs.tracks import COUNTERS, RunColumns, add_series, is_aside, is_series, to_tracks

_ML_AGENTS = {"Environment/Cumulative Reward", "Info/cumulative_reward", "Policy/Learning Rate", "Policy/Entropy"}


def _read(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    parts = sorted((read_events(file, builder) for file in files), key=lambda events: events.started)
    tags = list(dict.fromkeys(tag for part in parts for tag in part.chunks))
    builder.columns |= dict.fromkeys(tags)
    name, folder = parts[0].name, files[0].path.parent
    found = column_names.candidates(tags, builder.options, name)
    taken = column_names.choose(found, lambda tag: _joined(parts, tag).values, builder, name)
    taken = {role: tag for role, tag in taken.items() if role not in ("run", "behavior", "time", *COUNTERS)}
    if "step" in taken and builder.options.step is None and _stands_still(parts, taken):
        builder.note(f"{quoted(taken.pop('step'))} never changes, so it is not taken as the steps.")
    by_behavior = not _ML_AGENTS.isdisjoint(tags) or any("trainer_type:" in part.settings for part in parts)
    # ML-Agents logs its entropy and its lessons at every summary, even if no episode has ended.
    clocks = [tag for tag in tags if by_behavior and tag.startswith(("Policy/Entropy", "Environment/Lesson"))]
    clocks = [*(taken[role] for role in SERIES if role in taken), *clocks]
    if not clocks and not by_behavior:
        return
    main = clocks[0] if clocks else ""
    builder.taken |= {role: tag for role, tag in taken.items() if not is_aside(role)}
    run, behavior = (folder.parent, folder.name or None) if by_behavior else (folder, None)
    for index, own in enumerate(_runs(parts, main, by_behavior, builder)):
        label = f"{run} ({index + 1})" if index else str(run)
        builder.sessions += _sessions(own, clocks, taken.get("step"), label, behavior)
        if "reward" in taken:
            builder.tracks += _tracks(own, taken, label, behavior, builder)
        for role in filter(is_series, taken):  # Each is logged at steps of its own.
            steps, values = _joined(own, taken[role])
            place = _places(own, steps)
            if "step" in taken:
                steps = _at(steps, _joined(own, taken["step"]))
            if "reward" not in taken and (unread := np.isnan(values)).any():
                builder.drop(
                    int(unread.sum()), f"with no number for {quoted(taken[role])}", place(int(unread.argmax()))
                )
            add_series(RunColumns({"step": steps, role: values}, place, label, behavior), builder)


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
            builder.drop(1, "whose step lies far before those around it", f"{part.name}, step {first:,.0f}")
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
            sessions.append(Session(run, behavior, clock, printed_settings(part.settings)))
    return sessions


def _places(parts: Sequence[Events], steps: Floats) -> Place:
    return lambda row: f"{parts[0].name}, step {steps[row]:,.0f}"


def _joined(parts: Sequence[Events], tag: str) -> Series:
    steps, values = (np.concatenate([part.rows(tag)[:, column] for part in parts]) for column in (0, 1))
    return Series(steps, finite(values))


def _at(steps: Floats, other: Series) -> Floats:
    """The last value that another tag logged at each of `steps`."""
    if len(other.steps) == len(steps) and np.all(other.steps == steps):
        return other.values
    order = np.argsort(other.steps, kind="stable")
    known, values = np.append(np.nan, other.steps[order]), np.append(np.nan, other.values[order])
    index = np.searchsorted(known[1:], steps, side="right")
    return np.where(known[index] == steps, values[index], np.nan)


def _tracks(
    parts: Sequence[Events], taken: Mapping[str, str], run: str, behavior: str | None, builder: TraceBuilder
) -> list[Track]:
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
    columns = RunColumns(numbers, _places(parts, steps), run, behavior)
    tracks = to_tracks(columns, "summaries" if column_names.is_mean(tag) else None, True, builder)
    return [
        replace(track, histograms=[known[step].histogram if step in known else None for step in track.steps])
        if known and track.rows == "summaries"
        else track
        for track in tracks
    ]


EVENTS = LogReader("TensorBoard event files", lambda file: is_event_file(file.head), _read, lambda f: f.path.parent)
