"""The look of every figure. Colours are Okabe and Ito's, which suit colour-blind readers and both themes."""

from typing import Any

COLORS = ("#1B85C7", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A800")
GREY = "#8A8F98"
ALERT = "#D55E00"
VALUE_AXIS = {
    # Left to itself, Plotly puts a constant 3e-4 on an axis from −1 to 1, where it reads as 0.
    "rangemode": "tozero",
    "tickformat": ".6~g",
    "minorloglabels": "complete",
    "hoverformat": ".4~g",
    "automargin": True,
}


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def plain(text: str) -> str:
    """A user's text for Plotly, which reads tags, `%{…}` templates and `$…$` maths in labels."""
    return text.translate({ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord("%"): "&#37;", ord("$"): "&#36;"})


def layout(x_title: str, y_title: str, *, log: bool = False, height: int = 400) -> dict[str, Any]:
    return {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "xaxis": {"title": {"text": plain(x_title)}, "automargin": True, "hoverformat": ","},
        "yaxis": {"title": {"text": plain(y_title)}, "type": "log" if log else "linear", **VALUE_AXIS},
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
    }


def figure(traces: list[dict[str, Any]], page: dict[str, Any]) -> dict[str, Any]:
    return {"data": traces, "layout": page}
