"""When a logged run's present lesson will end, or why its log cannot tell."""

from dataclasses import dataclass

import numpy as np

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import quoted
from schedlab.core.hints import Command, Hint, Option
from schedlab.forecast.lessons.draws import Forecast
from schedlab.runs.blockers import Blocker, blocker_of
from schedlab.runs.logged_run import LoggedRun, episode_counts

_FEWEST_ROWS = 3
"""A trend needs this many rows in the lesson."""
_WIDEST = 0.5
"""A band over more than this share of the run tells nothing."""
_AHEAD = 20
"""A trend is carried on to this many times the log's length, and no further."""
_SPARE = 2
"""A forecast reaches this many times as far as a gate or a progress threshold needs."""


@dataclass(frozen=True)
class NextChange:
    """In the watched behavior's steps."""

    step: int
    low: int
    high: int
    """With `low`, the 90% band."""
    probability: float
    """That it comes before `max_steps`."""
    seconds: tuple[float, float, float] | None
    """Of training at the present speed, from the last step to `low`, `step` and `high`."""


def reach_of(run: LoggedRun) -> float:
    """How far to look for the next changes. Many configs have a `max_steps` that no run is meant to reach."""
    steps = [_AHEAD * run.now]
    for parameter, ends in run.plan.criteria.items():
        if parameter not in run.lessons or run.lesson(parameter) == len(ends):
            continue
        criteria = ends[run.lesson(parameter)]
        behavior = run.watched(criteria)
        counts = episode_counts(run.tracks[behavior]) if behavior and behavior in run.tracks else None
        if behavior is None or counts is None or not counts.any():
            return np.inf
        steps.append(run.now + _SPARE * criteria.min_lesson_length * run.now / counts.sum())
        if criteria.measure == "progress":
            steps.append(_SPARE * criteria.threshold * run.plan.max_steps[behavior] / run.plan.pace(behavior))
    return float(max(steps))


def next_change(forecast: Forecast, run: LoggedRun, parameter: str) -> NextChange | Diagnostic:
    """The diagnostic says why there is no number, and what would give one."""
    lesson = run.lesson(parameter)
    blocker, change = blocker_of(run, parameter, lesson), forecast.change(parameter, lesson + 1)
    if blocker.behavior is None or blocker.behavior not in run.behaviors:
        hint = "Give the run's whole folder, or correct the name."
        return info("behavior-not-logged", "The behavior that it watches is not in the log.", hint)
    facts, end = run.behaviors[blocker.behavior], run.plan.max_steps[blocker.behavior]
    now = facts.stopped_at or facts.step
    if now >= end or (facts.is_finished and facts.max_steps == end):
        hint = "It trains on only if max_steps is raised."
        return info("no-steps-left", f"{quoted(blocker.behavior)} has had its {end:,} steps.", hint)
    if blocker.measure == "reward" and (rows := _rows_in_lesson(run, parameter, blocker.behavior)) < _FEWEST_ROWS:
        missing = _FEWEST_ROWS - rows
        steps = f", about {missing * facts.spacing:,} steps," if facts.spacing else ""
        hint = f"{missing} more of the log's rows{steps} would tell."
        return info("lesson-too-young", "The lesson is too young to show a trend.", hint)
    reach = int(forecast.plan.end(blocker.behavior) * forecast.plan.pace(blocker.behavior) + 0.5)
    if change.step is None or change.low is None or change.high is None:
        return _why_never(blocker, f"by step {reach:,}" if reach < end else f"before its max_steps of {end:,}")
    if change.high - change.low > _WIDEST * reach:
        return info(
            "reward-too-level",
            "The reward is too noisy or too level to time it: the draws spread too far for a step to mean anything.",
            "More rows that show the reward nearing the threshold would tell.",
        )
    low, step, high = (max(value, now) for value in (change.low, change.step, change.high))
    speed = facts.speed
    seconds = ((low - now) / speed, (step - now) / speed, (high - now) / speed) if speed else None
    return NextChange(step, low, high, change.probability, seconds)


def _why_never(blocker: Blocker, when: str) -> Diagnostic:
    if blocker.measure == "progress" or (blocker.by == "gate" and (blocker.short_by is None or blocker.short_by < 0)):
        hint = Hint("More steps, or a shorter lesson, would let it end.")
        return info("lesson-never-ends", f"Most draws do not end it {when}.", hint)
    message = (
        f"On the reward's present trend, most draws do not end it {when}. "
        "Only a new rise of the reward would tell when."
    )
    tune = Command("tune", (Option("from_now", True),))
    hint = Hint("A lower threshold would end it: ", tune, " proposes one for the step you want.")
    return info("lesson-never-ends", message, hint)


def _rows_in_lesson(run: LoggedRun, parameter: str, behavior: str) -> int:
    changes, track = run.lessons[parameter].changes, run.tracks.get(behavior)
    entered = run.span(changes[-1], behavior)[0] if changes else -1
    return int(np.sum(track.steps > entered)) if track else 0
