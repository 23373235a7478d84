"""When a logged run's present lesson will end, or why its log cannot tell."""

from dataclasses import dataclass

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import quoted
from schedlab.forecast.lessons.draws import Forecast
from schedlab.runs.blockers import blocker_of
from schedlab.runs.logged_run import LoggedRun


@dataclass(frozen=True)
class NextChange:
    """In the watched behavior's steps."""

    step: int
    low: int
    high: int
    """With `low`, the 90% band of the draws that get there."""
    probability: float
    """That it comes by the step `by`, or else before `max_steps`."""
    seconds: tuple[float, float, float] | None
    """Of training at the present speed, from the last step to `low`, `step` and `high`."""
    by: int | None = None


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
    if change.step is None or change.low is None or change.high is None:
        assert change.doubt is not None
        return change.doubt
    low, step, high = (max(value, now) for value in (change.low, change.step, change.high))
    first, middle, last = (facts.seconds_until(value) for value in (low, step, high))
    seconds = None if first is None or middle is None or last is None else (first, middle, last)
    return NextChange(step, low, high, change.probability, seconds, change.by)
