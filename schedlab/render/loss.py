"""The forecast loss with its band, beside the logged one."""

from collections.abc import Mapping

import numpy as np

from schedlab.forecast.loss import LossForecast, LossModel
from schedlab.render import theme
from schedlab.render.curves import Spec, overlay
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.outline import Outline

_DOTS = 300
_MARGIN = 0.05


def loss_forecast_figure(model: LossModel, forecasts: Mapping[str, LossForecast], height: int = 340) -> Spec:
    """On the log's clock. The traces are the bands, then the logged runs, then the medians."""
    medians = {label: Outline(each.steps * each.stride, each.loss) for label, each in forecasts.items()}
    title = "validation loss" if model.runs[0].is_validation else "loss"
    figure = overlay(medians, UNIT_NAMES[model.clock], title, height=height)
    bands = [_band(label, each, theme.color(index)) for index, (label, each) in enumerate(forecasts.items())]
    logged = [_logged(model, index) for index in range(len(model.runs))]
    figure["data"] = [*bands, *logged, *(trace | {"mode": "lines"} for trace in figure["data"])]
    # The first steps of a run, and its spikes, would flatten all that tells two schedules apart.
    shown = np.concatenate([*(band["y"] for band in bands), *(each.points.losses for each in model.screened)])
    margin = _MARGIN * float(np.ptp(shown))
    figure["layout"]["yaxis"] |= {"rangemode": "normal", "range": [shown.min() - margin, shown.max() + margin]}
    return figure


def _band(label: str, forecast: LossForecast, color: str) -> Spec:
    steps = forecast.steps * forecast.stride
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return {
        "type": "scatter",
        "name": theme.plain(f"{label}: 90% band"),
        "x": np.concatenate([steps, steps[::-1]]),
        "y": np.concatenate([forecast.high, forecast.low[::-1]]),
        "mode": "lines",
        "fill": "toself",
        "fillcolor": f"rgba({red}, {green}, {blue}, 0.2)",
        "line": {"color": color, "width": 0},
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _logged(model: LossModel, index: int) -> Spec:
    """A long log is drawn as the means of neighbouring rows."""
    run = model.runs[index]
    groups = np.arange(len(run.loss.steps)) * min(_DOTS, len(run.loss.steps)) // len(run.loss.steps)
    steps, losses = (np.bincount(groups, column) / np.bincount(groups) for column in run.loss)
    return {
        "type": "scatter",
        "name": theme.plain(f"logged: {run.label}" if len(model.runs) > 1 else "logged"),
        "x": steps,
        "y": losses,
        "mode": "markers",
        "marker": {"size": 4, "color": theme.GREY, "symbol": index},
        "line": {"color": theme.GREY},
    }
