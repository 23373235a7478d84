"""The curve that a target will follow, over the designed one, with the difference below."""

from collections.abc import Iterator

import numpy as np

from schedlab.render.chart import Chart, Line, Panel
from schedlab.render.theme import ALERT, GREY, color
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.fidelity import Fidelity
from schedlab.schedules.fitting.measure import around
from schedlab.schedules.outline import outline

_MARKED_KNOTS = 80
_DRAWN_UPDATES = 200
_ERROR_HEIGHT = 0.38


def fidelity_chart(fidelity: Fidelity, *, log: bool = False) -> Chart:
    """The step axis is the target's own."""
    schedule = fidelity.designed
    clock_map = fidelity.clock_map or ClockMap(schedule.clock)
    steps = outline(schedule).steps
    if fidelity.followed is not None:
        corners = np.append(clock_map.back(fidelity.followed.steps), fidelity.step)
        steps = np.union1d(steps, around(corners, schedule.length))
    at = clock_map(steps)
    designed = schedule.values(steps)
    followed = fidelity.values(steps)
    lines = [
        Line("designed", at, designed, color(0), width=4),
        Line("what the trainer follows", at, followed, color(1), dash="dash"),
        *_knots_and_updates(fidelity, at.max(initial=0)),
    ]
    panels = [Panel(fidelity.name, lines, log=log)]
    if not fidelity.exact:
        error = followed - designed
        worst = np.searchsorted(steps, [fidelity.step])
        errors = [
            Line("error", at, error, GREY, width=1, fill="to_zero", in_legend=False),
            Line("largest error", at[worst], error[worst], ALERT, "markers", size=10, symbol="x"),
        ]
        panels.append(Panel("error", errors, _ERROR_HEIGHT))
    return Chart(UNIT_NAMES[clock_map.unit], panels)


def _knots_and_updates(fidelity: Fidelity, end: float) -> Iterator[Line]:
    """Each is drawn only if there are few enough to tell apart."""
    line = fidelity.followed
    if line is None:
        return
    if 2 < len(line.knots) <= _MARKED_KNOTS:
        inside = line.steps <= end
        yield Line("knot", line.steps[inside], line.values[inside], color(1), "markers", size=7, in_legend=False)
    if not line.is_flat and fidelity.held and end / fidelity.held <= _DRAWN_UPDATES:
        updates = np.arange(0, end + 1, fidelity.held)
        yield Line("held between updates", updates, line(updates), color(2), width=1, held=True)
