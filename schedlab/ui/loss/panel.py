"""The loss as a second panel of the editor's chart, on the schedule's own step axis."""

from dataclasses import replace
from typing import Any

import numpy as np

from schedlab.core.errors import InputError
from schedlab.render import theme
from schedlab.render.chart import Line
from schedlab.render.loss import loss_chart
from schedlab.ui import charts
from schedlab.ui.loss import fitted
from schedlab.ui.workspace import Workspace

_FORECAST = "forecast loss"
_SHARE = 1.25
"""Of the height of the rate's panel."""
_SKETCH_STEPS = 24


def panel(space: Workspace, name: str, scale: float) -> list[dict[str, Any]]:
    """One, or none. `scale` is the axis' units in a step. Why there is none is said under the chart."""
    if not fitted.applies(space, name):
        return []
    try:
        forecast = fitted.forecast(space, name)
    except InputError:
        return []
    [drawn] = loss_chart(forecast.model, {_FORECAST: forecast}).panels
    lines = [replace(line, x=line.x * scale / forecast.stride) for line in drawn.lines]
    return [charts.panel(replace(drawn, lines=lines, height=_SHARE))]


def sketch(space: Workspace, name: str, scale: float) -> list[dict[str, Any]]:
    """The same during a drag: the median alone, at a few steps."""
    if not fitted.applies(space, name):
        return []
    schedule = space.design.schedules[name]
    steps = schedule.length * np.linspace(0.1, 1, _SKETCH_STEPS) ** 0.7
    try:
        forecast = fitted.under(space, schedule, list(np.rint(steps)))
    except InputError:
        return []
    median = Line(_FORECAST, forecast.steps * scale, forecast.loss, theme.color(0), width=2.5)
    return [{"lines": [charts.line(median)]}]
