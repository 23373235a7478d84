"""The highest threshold that a logged run has shown it can pass."""

import numpy as np

from schedlab.runs.blockers import recent_means
from schedlab.runs.logged_run import LoggedRun, episode_counts

_FEWEST_ROWS = 4
_USUAL_BEST = 0.9
"""A mean that this share of the recent rows stay below is passed again before long."""


def attainable(run: LoggedRun, parameter: str, lesson: int, step: float) -> float:
    """For a lesson that is to end at `step`: the recent best, carried on at the recent pace.

    The draws allow for a new rise of a level reward. A proposal must not count on one.
    """
    ends, present = run.plan.criteria[parameter], run.lesson(parameter)
    behavior, measure = run.watched(ends[lesson]), ends[lesson].measure
    if (
        behavior is None
        or measure == "progress"
        or (behavior, measure) != (run.watched(ends[present]), ends[present].measure)
    ):
        return np.inf
    track, means, size = (
        run.measured(behavior, measure),
        recent_means(run, parameter, behavior),
        run.plan.buffers[behavior],
    )
    if track is None or len(means) < _FEWEST_ROWS:
        return np.inf
    if (counts := episode_counts(track)) is not None and counts[-len(means) :].sum() < size:
        return np.inf  # The means still hold episodes of the lesson before.
    steps = track.steps[-len(means) :]
    slope = max(float(np.polyfit(steps - steps[-1], means, 1)[0]), 0)
    best = float(np.quantile(means + slope * (step - steps), _USUAL_BEST))
    # A later lesson may be as easy as an earlier one was.
    return best if lesson == present else max(best, float(np.quantile(track.rolling_mean(size), _USUAL_BEST)))
