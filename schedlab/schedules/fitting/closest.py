"""The nearest that a target can come when its curve has a fixed form and only its height is free."""

from collections.abc import Callable, Mapping

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.knots import sample
from schedlab.schedules.fitting.line import Line, tidy
from schedlab.schedules.fitting.measure import is_straight


def even_sample(name: str, schedule: Schedule, until: float = np.inf) -> tuple[Floats, Floats]:
    sample(name, schedule)  # refuses a curve that overflows
    steps = np.unique(np.rint(np.linspace(0, max(1, min(schedule.length, until)), 4001)))
    return steps, schedule.values(steps)


def closest(
    name: str,
    schedule: Schedule,
    clock_map: ClockMap,
    forms: Mapping[str, Callable[[float], Line]],
    until: float = np.inf,
) -> tuple[str, float]:
    """The form and height with the least squared error up to the target's step `until`.

    A height that stands in the design, its first value or its peak, wins where it is nearly as
    good, and a straight design that is no warm-up always keeps its first value. The first of equal forms wins.
    """
    steps, values = even_sample(name, schedule, float(clock_map.back(np.array(until))))
    at = clock_map(steps)
    plain = is_straight(schedule) and np.allclose(
        np.diff(values) / np.diff(steps), values[1] / steps[1] - values[0] / steps[1], rtol=1e-6, atol=0
    )
    keeps_start = plain and 4 * abs(values[0]) >= abs(values[-1])
    own = [values[0]] if keeps_start else [values[0], tidy(sample(name, schedule)[1].max(), 4)]
    choices = []
    for form, line in forms.items():
        floor = line(0)(at)
        shape = line(1)(at) - floor
        best = max(float(shape @ (values - floor) / (shape @ shape)), 0)
        heights = [(tidy(float(value)), 1.0) for value in own]
        if not keeps_start:
            heights.append((tidy(best, 3), 1.25))
        choices += [(handicap * np.linalg.norm(line(h)(at) - values), form, h) for h, handicap in heights]
    return min(choices, key=lambda choice: choice[0])[1:]
