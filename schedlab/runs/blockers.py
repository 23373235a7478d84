"""What holds a logged run in its lesson: the gate or the threshold, and by how much."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import quoted
from schedlab.core.numerals import show
from schedlab.curriculum.model import MEASURE_NAMES
from schedlab.runs.logged_run import LoggedRun, episode_counts


@dataclass(frozen=True)
class Blocker:
    """What keeps a lesson from ending."""

    by: Literal["gate", "threshold", "behavior", "unknown"]
    """A lesson is held by its `behavior` if that does not train."""
    behavior: str | None
    measure: str
    threshold: float
    min_lesson_length: int
    value: float | None = None
    """The progress, or the mean reward or success rate of about as many episodes as the trainer's buffer holds."""
    episodes: int | None = None
    """Since the buffer was last emptied. A summary in which that happened counts half."""

    @property
    def short_by(self) -> float | None:
        return None if self.value is None else self.threshold - self.value


def blocker_of(run: LoggedRun, parameter: str, lesson: int, step: float | None = None) -> Blocker:
    """At the log's end, or at an earlier `step` of the watched behavior."""
    plan, criteria = run.plan, run.plan.criteria[parameter][lesson]
    stated = criteria.measure, criteria.threshold, criteria.min_lesson_length
    if (behavior := run.watched(criteria)) is None:
        return Blocker("unknown" if plan.watched(criteria) else "behavior", criteria.behavior, *stated)
    step = run.behaviors[behavior].step if step is None else step
    episodes, value = _buffer(run, behavior, criteria.measure, step)
    if criteria.measure == "progress":
        value = step / plan.max_steps[behavior]
    is_short = value is not None and value <= criteria.threshold
    is_shut = episodes is not None and episodes < criteria.min_lesson_length
    if is_shut and not (is_short and criteria.measure == "progress"):
        return Blocker("gate", behavior, *stated, value, episodes)
    return Blocker("threshold" if is_short else "unknown", behavior, *stated, value, episodes)


def _buffer(run: LoggedRun, behavior: str, measure: str, step: float) -> tuple[int | None, float | None]:
    """The episodes since the buffer was emptied, and the mean of those that it still holds."""
    if (track := run.measured(behavior, measure)) is None:
        return (None if behavior in run.tracks else 0), None
    after, by = [span for span in run.emptyings(behavior) if span[0] < step or span[1] <= step][-1]
    first, whole, end = np.searchsorted(track.steps, [after, by, step], side="right")
    if (counts := episode_counts(track)) is None:
        return None, float(track.rewards[end - 1]) if end > first else None
    if end <= first:
        return 0, None
    episodes = counts[first:whole].sum() / 2 + counts[whole:end].sum()
    # A summary that holds the change mixes two lessons, so it counts only if there is no other.
    rows = slice(whole, end) if end > whole else slice(first, end)
    newest_first, rewards = counts[rows][::-1], track.rewards[rows][::-1]
    weights = np.clip(max(run.plan.buffers[behavior], 1) - (np.cumsum(newest_first) - newest_first), 0, newest_first)
    return round(float(episodes)), float(np.average(rewards, weights=weights)) if weights.any() else None


def recent_means(run: LoggedRun, parameter: str, behavior: str) -> Floats:
    """The buffer's mean at each row of the later half of the present lesson."""
    ends = run.plan.criteria[parameter]
    if (track := run.measured(behavior, ends[min(run.lesson(parameter), len(ends) - 1)].measure)) is None:
        return np.empty(0)
    changes = run.lessons[parameter].changes
    rows = int(np.sum(track.steps > (run.span(changes[-1], behavior)[1] if changes else -1)))
    means = replace(track, counts=episode_counts(track)).rolling_mean(max(run.plan.buffers[behavior], 1))
    return means[len(means) - (rows + 1) // 2 :]


def describe_blocker(blocker: Blocker) -> str:
    threshold, gate = show(blocker.threshold, 6), blocker.min_lesson_length
    if blocker.by == "behavior":
        return f"It never ends: it watches {quoted(blocker.behavior)}, and no such behavior trains."
    if blocker.episodes is None and blocker.value is None:
        lacking = "is_success" if blocker.measure == "success" else f"rewards of {quoted(blocker.behavior)}"
        return f"The log has no {lacking} in this lesson, so it cannot tell what holds it."
    if blocker.value is None or blocker.short_by is None:
        measure = f"No episode has ended in it yet, and the threshold is {threshold}."
    else:
        name = MEASURE_NAMES[blocker.measure]
        seen = "Progress is" if blocker.measure == "progress" else f"The last episodes have a {name} of"
        side = "short of" if blocker.short_by >= 0 else "above"
        gap = show(abs(blocker.short_by), 2)
        measure = f"{seen} {show(blocker.value)}, which is {gap} {side} the threshold of {threshold}."
    if blocker.by == "gate":
        missing = gate - (blocker.episodes or 0)
        wanted = f"min_lesson_length wants {gate:,} episodes, and about {missing:,} are to come"
        return f"The gate holds it: {wanted}. {measure}"
    if blocker.episodes is None and gate:
        opened = f" The log does not count episodes, so it cannot tell whether the gate of {gate:,} is open."
    elif (blocker.episodes or 0) < gate:
        opened = f" The gate of {gate:,} episodes is still shut too, after about {blocker.episodes:,}."
    else:
        opened = f" The gate of {gate:,} episodes is open." if gate else ""
    return f"The threshold holds it. {measure}{opened}" if blocker.by == "threshold" else f"{measure}{opened}"
