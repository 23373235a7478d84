"""The loss as a second panel of the editor's chart, on the schedule's own step axis."""

from typing import Any

import numpy as np

from schedlab.core.errors import InputError
from schedlab.render import theme
from schedlab.render.loss import loss_forecast_figure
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
    figure = loss_forecast_figure(forecast.model, {_FORECAST: forecast})
    figure["data"] = [trace | {"x": trace["x"] * scale / forecast.stride} for trace in figure["data"]]
    return [each | {"share": _SHARE} for each in charts.panels(figure)]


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
    return [{"lines": [charts.line(_FORECAST, forecast.steps * scale, forecast.loss, theme.color(0))]}]
