"""The curve that a target will follow, over the designed one, with the difference below."""

from typing import Any

import numpy as np

from schedlab.render import theme
from schedlab.render.curves import Spec
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.fidelity import Fidelity
from schedlab.schedules.fitting.measure import around
from schedlab.schedules.outline import outline

_MARKED_KNOTS, _DRAWN_UPDATES = 80, 200


def fidelity_figure(fidelity: Fidelity, *, log: bool = False, height: int = 340) -> Spec:
    """Steps are the target's own."""
    schedule, line, clock_map = (
        fidelity.designed,
        fidelity.followed,
        fidelity.clock_map or ClockMap(fidelity.designed.clock),
    )
    steps = outline(schedule).steps
    if line is not None:
        steps = np.union1d(steps, around(np.append(clock_map.back(line.steps), fidelity.step), schedule.length))
    at, designed, followed = clock_map(steps), schedule.values(steps), fidelity.values(steps)
    traces: list[dict[str, Any]] = [
        {"x": at, "y": designed, "name": "designed", "mode": "lines", "line": {"color": theme.color(0), "width": 4}},
        {
            "x": at,
            "y": followed,
            "name": "what the trainer follows",
            "mode": "lines",
            "line": {"color": theme.color(1), "width": 2, "dash": "dash"},
        },
    ]
    if line is not None and 2 < len(line.knots) <= _MARKED_KNOTS:
        inside = line.steps <= at[-1]
        knots = {"x": line.steps[inside], "y": line.values[inside], "name": "knot", "showlegend": False}
        traces.append(knots | {"mode": "markers", "marker": {"color": theme.color(1), "size": 7}})
    if line is not None and not line.is_flat and fidelity.held and at[-1] / fidelity.held <= _DRAWN_UPDATES:
        updates = np.arange(0, at[-1] + 1, fidelity.held)
        stairs = {"x": updates, "y": line(updates), "name": "held between updates", "mode": "lines"}
        traces.append(stairs | {"line": {"color": theme.color(2), "width": 1, "shape": "hv"}})
    page = theme.layout(UNIT_NAMES[clock_map.unit], fidelity.name, log=log, height=height)
    if not fidelity.exact:
        worst = np.searchsorted(steps, [fidelity.step])
        error = {"x": at, "y": followed - designed, "yaxis": "y2", "name": "error", "showlegend": False}
        largest = {"x": at[worst], "y": (followed - designed)[worst], "yaxis": "y2", "name": "largest error"}
        traces += [
            error | {"mode": "lines", "fill": "tozeroy", "line": {"color": theme.GREY, "width": 1}},
            largest | {"mode": "markers", "marker": {"color": theme.ALERT, "size": 10, "symbol": "x"}},
        ]
        page["yaxis"]["domain"], page["xaxis"]["anchor"] = [0.34, 1], "y2"
        page["yaxis2"] = {"domain": [0, 0.25], "title": {"text": "error"}, "nticks": 4, **theme.VALUE_AXIS}
    return theme.figure([{"type": "scatter", **trace} for trace in traces], page | {"hovermode": "x unified"})
