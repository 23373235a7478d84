"""The parts of a figure whose panels share one step axis."""

from typing import Any

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.render import theme
from schedlab.render.theme import GREY, plain

Line = dict[str, Any]
POINTS = 1500


def line(name: str, x: Any, y: Any, colour: str, row: int = 1, **style: Any) -> Line:
    extra = {key: style.pop(key) for key in ("showlegend", "opacity") if key in style}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": plain(name),
        "x": x,
        "y": y,
        "yaxis": _axis(row),
        "line": {"color": colour, "width": 2} | style,
    } | extra


def dots(name: str, x: Floats, y: Floats, colour: str, row: int = 1, **extra: Any) -> Line:
    kept = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], POINTS))) if len(x) > POINTS else slice(None)
    marker = {"color": colour, "size": 3 if len(x) > 300 else 6, "opacity": 0.3 if len(x) > 300 else 0.7}
    points = {"x": x[kept], "y": y[kept], "yaxis": _axis(row)}
    return {"type": "scatter", "mode": "markers", "name": plain(name), "marker": marker} | points | extra


def _axis(row: int) -> str:
    return "y" if row == 1 else f"y{row}"


def shade(x0: float, x1: float, colour: str, opacity: float, row: int, label: str = "") -> Line:
    text = {"text": plain(label), "textposition": "top left", "font": {"size": 11, "color": GREY}}
    fill = f"rgba({', '.join(str(int(colour[i : i + 2], 16)) for i in (1, 3, 5))}, {opacity})"
    box = {"x0": x0, "x1": x1, "y0": 0, "y1": 1, "xref": "x", "yref": f"{_axis(row)} domain"}
    return {"type": "rect", "fillcolor": fill, "line": {"width": 0}, "layer": "below", "label": text} | box


def stacked(rows: list[tuple[str, float]], end: float) -> dict[str, Any]:
    """A layout with one y axis above another, over one step axis. Each row has a title and a height in pixels."""
    total = sum(height for _, height in rows)
    page = theme.layout("environment steps", "", height=round(total) + 110)
    top = 1.0
    for row, (title, height) in enumerate(rows, 1):
        bottom = max(top - height / total, 0)
        domain = [bottom + 14 / total if row < len(rows) else bottom, top]
        page[f"yaxis{row if row > 1 else ''}"] = {
            "title": {"text": plain(title), "font": {"size": 12}},
            "domain": domain,
            **theme.VALUE_AXIS,
        }
        top = bottom
    page["xaxis"] |= {"anchor": _axis(len(rows)), "range": [0, end]}
    return page


def upright(x: float, colour: str, dash: str) -> Line:
    """Across all panels."""
    place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "xref": "x", "yref": "paper"}
    return {"type": "line", "line": {"color": colour, "dash": dash, "width": 1}} | place


def row_title(name: str) -> str:
    return name if len(name) <= 14 else f"{name[:13]}…"
