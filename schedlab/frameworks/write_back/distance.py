"""How near two schedules are, from a sample of their steps. It ranks proposals, and is never stated as an error."""

import math
from collections.abc import Mapping

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.schedules import Schedule

_SAMPLES = 4000
_SAME = 1e-9
"""Of the peak. Values are written with fewer digits than a float holds."""


def telling_steps(schedule: Schedule) -> Floats:
    """An even spread of the steps that updates use, and those around each bend."""
    near = (schedule.marks()[:_SAMPLES, None] + [-1, 0, 1]).ravel()
    steps = np.concatenate([np.rint(np.linspace(0, schedule.length - 1, _SAMPLES)), near])
    return np.unique(steps[(steps >= 0) & (steps < schedule.length)])


def distance(wanted: Schedule, other: Schedule) -> float:
    """The largest difference as a share of the peak. Another length, clock or number of groups is infinitely far."""
    if (wanted.length, wanted.clock, len(wanted.bases)) != (other.length, other.clock, len(other.bases)):
        return math.inf
    steps = np.union1d(telling_steps(wanted), telling_steps(other))
    worst = 0.0
    for group in range(len(wanted.bases)):
        ours = wanted.values(steps, group)
        theirs = other.values(steps, group)
        # From the step at which torch raises, there are no values.
        if (np.isnan(ours) != np.isnan(theirs)).any():
            return math.inf
        ours = np.nan_to_num(ours)
        theirs = np.nan_to_num(theirs)
        worst = max(worst, float(np.abs(ours - theirs).max() / (np.abs(ours).max() or 1)))
    return 0.0 if worst <= _SAME else worst


def distance_of_all(wanted: Mapping[str, Schedule], others: Mapping[str, Schedule]) -> float:
    if wanted.keys() != others.keys():
        return math.inf
    return max((distance(schedule, others[name]) for name, schedule in wanted.items()), default=0.0)
