"""A `Chart` as the data that `web/chart.js` draws."""

import base64
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schedlab.render.chart import Chart, Line, Panel, Shade
from schedlab.render.theme import translucent
from schedlab.ui.controls import Plot

Frame = dict[str, Any]
"""The parts of a chart that move during a drag: its `panels`, its `spans` and the `end` of its axis."""


def packed(values: ArrayLike) -> dict[str, str]:
    return {"floats": base64.b64encode(np.asarray(values, dtype="<f8").tobytes()).decode()}


def line(drawn: Line, **look: Any) -> dict[str, Any]:
    """Looks: `ghost` and `stage`, which only the editor has."""
    return {
        "name": drawn.name,
        "x": packed(drawn.x),
        "y": packed(drawn.y),
        "color": drawn.color,
        "mode": drawn.mode,
        "width": drawn.width,
        "dash": drawn.dash,
        "held": drawn.held,
        "size": drawn.size,
        "diamonds": drawn.symbol == "diamond-open",
        "opacity": drawn.opacity,
        "listed": drawn.in_legend,
        "filled": drawn.fill == "band",
        "quiet": not drawn.in_readout,
        "stays": drawn.stays,
        **look,
    }


def _shade(shade: Shade) -> dict[str, Any]:
    color = translucent(shade.color, shade.opacity)
    return {"from": shade.start, "to": shade.end, "color": color, "label": shade.label, "low": shade.label_at_foot}


def panel(drawn: Panel) -> dict[str, Any]:
    return {
        "title": drawn.title,
        "share": drawn.height,
        "log": drawn.log,
        "limits": drawn.limits,
        "steep": drawn.begins_steeply,
        "lines": [line(each) for each in drawn.lines],
        "shades": [_shade(shade) for shade in drawn.shades],
    }


def chart(name: str, drawn: Chart) -> Plot:
    uprights = [{"at": u.step, "color": u.color, "dash": u.dash, "label": u.label} for u in drawn.uprights]
    return Plot(name, drawn.x_title, drawn.last_step, drawn.height, [panel(each) for each in drawn.panels], uprights)
