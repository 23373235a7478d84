"""The figures of `schedlab.render` as the data that `web/chart.js` draws: panels of lines over one step axis."""

import base64
import html
from typing import Any

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.render import theme
from schedlab.render.curves import Spec
from schedlab.ui.controls import Node

Frame = dict[str, Any]
"""The parts of a chart that move during a drag: its `panels`, its `spans` and the `end` of its axis."""
_SIDE_PANEL = 0.25
"""The share of the height for a quantity that the figure lays over another."""


def packed(values: Any) -> dict[str, str]:
    return {"floats": base64.b64encode(np.asarray(values, dtype="<f8").tobytes()).decode()}


def line(name: str, x: Floats, y: Floats, color: str, **look: Any) -> dict[str, Any]:
    return {"name": name, "x": packed(x), "y": packed(y), "color": color, "width": 2.5, "mode": "lines", **look}


def _line(trace: Spec) -> dict[str, Any]:
    stroke, marker = trace.get("line", {}), trace.get("marker", {})
    mode = trace.get("mode", "lines")
    return line(
        html.unescape(trace.get("name", "")),
        trace["x"],
        trace["y"],
        marker.get("color", theme.GREY) if mode == "markers" else stroke.get("color", theme.GREY),
        mode=mode,
        width=stroke.get("width", 2),
        dash=stroke.get("dash", "solid"),
        held=stroke.get("shape") == "hv",
        size=marker.get("size", 5),
        diamonds=marker.get("symbol") == "diamond-open",
        opacity=trace.get("opacity", marker.get("opacity", 1)),
        listed=trace.get("showlegend", True),
        filled=trace.get("fill") == "toself",
        quiet=trace.get("hoverinfo") == "skip",
        path=trace.get("meta", {}).get("path"),
    )


def _shade(shape: Spec) -> dict[str, Any]:
    label = shape.get("label", {})
    low = label.get("textposition", "").startswith("bottom")
    words = html.unescape(label.get("text", ""))
    return {"from": shape["x0"], "to": shape["x1"], "color": shape["fillcolor"], "label": words, "low": low}


def panels(figure: Spec) -> list[dict[str, Any]]:
    layout, found = figure["layout"], []
    for key in (key for key in layout if key.startswith("yaxis")):
        axis, name = layout[key], key.replace("axis", "")
        bottom, top = axis.get("domain", (0, _SIDE_PANEL if "overlaying" in axis else 1))
        shades = [s for s in layout.get("shapes", ()) if s["type"] == "rect" and s["yref"].split()[0] == name]
        found.append(
            {
                "title": html.unescape(axis["title"]["text"]),
                "share": top - bottom,
                "log": axis.get("type") == "log",
                "limits": [float(end) for end in axis["range"]] if axis.get("rangemode") == "normal" else None,
                "lines": [_line(trace) for trace in figure["data"] if trace.get("yaxis", "y") == name],
                "shades": [_shade(shape) for shape in shades],
            }
        )
    return found


def chart(name: str, figure: Spec, **look: Any) -> Node:
    """`name` also names the saved image. Looks: `spans`, `handles`, `ghost`, `tall`, and the ids `clicks`, `zooms`."""
    layout = figure["layout"]
    ends = [float(np.nanmax(trace["x"])) for trace in figure["data"] if not np.isnan(trace["x"]).all()]
    uprights = [s for s in layout.get("shapes", ()) if s["type"] == "line"]
    return {
        "type": "chart",
        "name": name,
        "axis": html.unescape(layout["xaxis"]["title"]["text"]),
        "end": float(layout["xaxis"].get("range", (0, max(ends, default=1)))[1]),
        "height": layout.get("height", 380),
        "panels": panels(figure),
        "uprights": [{"at": s["x0"], "color": s["line"]["color"], "dash": s["line"]["dash"]} for s in uprights],
        **look,
    }


def listener(id: str, on: Any, **more: Any) -> Node:
    """What a chart's click, zoom, span or handle does. It is a child of the chart, and is not drawn."""
    return {"type": "listener", "id": id, "on": on, **more}
