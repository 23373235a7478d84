"""Where a log's lessons cannot have come from the rules. Only what chance does not explain is reported."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schedlab.core.diagnostics import Diagnostic, warning
from schedlab.core.errors import quoted
from schedlab.core.numerals import show
from schedlab.curriculum.model import MEASURE_NAMES, Criteria
from schedlab.curriculum.rules import SMOOTHING
from schedlab.runs.episodes import scatter
from schedlab.runs.logged_run import LoggedRun, episode_counts

_DEVIATIONS = 4.5
"""A mean of the buffer is taken to stay within this many of its standard errors."""
_COUNT_SLACK = 1.25
"""Episode counts that come from their lengths are rough."""
_PROGRESS_SLACK = 0.01
_SETTLED = 8
"""After this many tests, a smoothed measure has caught up."""


@dataclass(frozen=True)
class _Stay:
    """A logged stay in one lesson, in the watched behavior's steps."""

    behavior: str
    criteria: Criteria
    entered: tuple[float, float]
    left: tuple[float, float]
    """Both are the log's end if it has not been left."""
    is_over: bool


DISAGREEMENT = "log-disagrees"


def disagreements(run: LoggedRun) -> list[Diagnostic]:
    found = []
    for parameter, ends in run.plan.criteria.items():
        if (log := run.lessons.get(parameter)) is None:
            continue
        reasons = [
            reason for lesson, stay in _stays(run, parameter) if (reason := _reason(run, parameter, lesson, stay))
        ]
        if log.lesson > len(ends):
            reasons.append(f"The log has {quoted(parameter)} in lesson {log.lesson}, and the last is {len(ends)}.")
        if reasons:
            is_resumed = any(facts.resumes for facts in run.behaviors.values())
            cause = "The config probably changed at a resume." if is_resumed else "The config probably changed."
            found.append(warning(DISAGREEMENT, f"The rules disagree with the log. {reasons[-1]} {cause}"))
    return found


def _stays(run: LoggedRun, parameter: str) -> Iterator[tuple[int, _Stay]]:
    changes, ends = run.lessons[parameter].changes, run.plan.criteria[parameter]
    for entry, leaving in zip((None, *changes), (*changes, None), strict=True):
        lesson = entry.lesson if entry else 0
        if lesson >= len(ends) or (behavior := run.watched(ends[lesson])) is None:
            continue
        end = float(run.behaviors[behavior].step)
        entered = run.span(entry, behavior) if entry else (0.0, 0.0)
        left = run.span(leaving, behavior) if leaving else (end, end)
        is_own = leaving is not None and run.owners.get(leaving.behavior) == behavior
        yield (
            lesson,
            _Stay(behavior, ends[lesson], entered, left, is_own and leaving is not None and leaving.lesson > lesson),
        )


def _reason(run: LoggedRun, parameter: str, lesson: int, stay: _Stay) -> str | None:
    name = f"{run.plan.curriculum.lesson_name(parameter, lesson)} of {quoted(parameter)}"
    name = name[0].upper() + name[1:]
    if stay.is_over and (why := _too_early(run, stay)):
        return f"{name} ended by step {stay.left[1]:,.0f}, {why}."
    if (step := _due(run, stay)) is not None:
        threshold = show(stay.criteria.threshold, 6)
        return f"{name} went on, though its {stay.criteria.measure} had passed {threshold} by step {step:,.0f}."
    return None


def _too_early(run: LoggedRun, stay: _Stay) -> str | None:
    criteria, threshold = stay.criteria, show(stay.criteria.threshold, 6)
    if criteria.measure == "progress":
        progress = stay.left[1] / run.plan.max_steps[stay.behavior]
        if progress < criteria.threshold - _PROGRESS_SLACK:
            return f"at a progress of {show(progress)}, and its threshold is {threshold}"
    track = run.measured(stay.behavior, criteria.measure)
    if track is None or (counts := episode_counts(track)) is None or track.steps[-1] < stay.left[1]:
        return None
    first, end = np.searchsorted(track.steps, [stay.entered[0], stay.left[1]], side="right")
    if end <= first or (first == 0 and len(track.steps) > 1 and track.steps[0] > 3 * np.diff(track.steps).max()):
        return None  # The log lacks the lesson's beginning.
    if (episodes := counts[first:end].sum()) * _COUNT_SLACK < criteria.min_lesson_length:
        return f"after at most {episodes:,.0f} episodes, and its min_lesson_length is {criteria.min_lesson_length:,}"
    if criteria.measure == "progress" or track.rows == "episodes" or end - first < 3:
        return None
    rows, deviations = slice(first, end), track.deviations
    if deviations is None:
        deviations = np.abs(scatter(track)).max() * np.sqrt(counts)
    errors = np.nan_to_num(deviations[rows], nan=np.inf) / np.sqrt(max(criteria.min_lesson_length, 1))
    # The last summary mixes two lessons, and the reward may have gone on rising in its first part.
    rise = max(track.rewards[end - 2] - track.rewards[end - 3], 0)
    best = float(np.max(track.rewards[rows] + _DEVIATIONS * errors)) + rise
    if run.plan.smooths(criteria):
        carried = max(0, float(track.rewards[: first + 1].max()))
        best = max(best, SMOOTHING * carried + (1 - SMOOTHING) * best)
    if best < criteria.threshold:
        most = show(float(track.rewards[rows].max()))
        return f"with a {MEASURE_NAMES[criteria.measure]} of at most {most}, and its threshold is {threshold}"
    return None


def _due(run: LoggedRun, stay: _Stay) -> float | None:
    """A logged step by which the lesson must have ended, if it had not."""
    track, criteria = run.measured(stay.behavior, stay.criteria.measure), stay.criteria
    if track is None:
        return None
    counts, size = episode_counts(track), max(run.plan.buffers[stay.behavior], 1)
    if counts is None and (criteria.min_lesson_length or criteria.measure != "progress"):
        return None
    counts = np.ones(len(track.steps)) if counts is None else counts
    spans = run.emptyings(stay.behavior)
    for (_, start), (stop, _) in zip(spans, [*spans[1:], (np.inf, np.inf)], strict=True):
        first, end = np.searchsorted(track.steps, [max(start, stay.entered[1]), min(stop, stay.left[0])], side="right")
        steps, seen = track.steps[first:end], np.cumsum(counts[first:end])
        passed = seen > _COUNT_SLACK * criteria.min_lesson_length + 1
        if criteria.measure == "progress":
            passed &= steps / run.plan.max_steps[stay.behavior] > criteria.threshold + _PROGRESS_SLACK
        else:
            # If the mean of two buffers' worth of episodes is clearly above it, so was that of some buffer.
            totals = np.append(0, np.cumsum(counts[first:end] * track.rewards[first:end]))
            earlier = np.maximum(np.searchsorted(np.append(0, seen), seen - 2 * size, side="right") - 1, 0)
            means = (totals[1:] - totals[earlier]) / np.maximum(seen - np.append(0, seen)[earlier], 1e-9)
            passed &= (seen >= 2 * size) & (means > criteria.threshold + 0.01 * max(abs(criteria.threshold), 0.1))
        if run.keeps_buffer and len(passed):  # It is tested once an episode, and its last row is the one that ended it.
            passed = np.convolve(passed, np.ones(_SETTLED))[: len(passed)] == _SETTLED
            passed[-1] = False
        if passed.any():
            return float(steps[passed.argmax()])
    return None
