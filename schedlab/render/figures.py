"""Charts as Plotly figures, for Jupyter and for reports."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from schedlab.render.chart import Chart, Line, Panel, Shade, Upright
from schedlab.render.theme import GREY, translucent

if TYPE_CHECKING:
    pass

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})
_PANEL_GAP = 14
_ROW_HEIGHT = 240
_FILLS = {"band": "toself", "to_zero": "tozeroy"}


def figure(chart: Chart) -> Figure:
    traces = []
    shapes = [_upright(upright) for upright in chart.uprights]
    layout = _layout(chart.x_title, chart.height)
    for number, (panel, domain) in enumerate(zip(chart.panels, _domains(chart), strict=True), 1):
        suffix = "" if number == 1 else str(number)
        layout[f"yaxis{suffix}"] = _value_axis(panel) | {"domain": domain}
        layout["xaxis"]["anchor"] = f"y{suffix}"
        traces += [_trace(line) | {"yaxis": f"y{suffix}"} for line in panel.lines]
        shapes += [_shade(shade, f"y{suffix}") for shade in panel.shades]
    if chart.end is not None:
        layout["xaxis"]["range"] = [0, chart.end]
    return Figure(traces, layout | {"shapes": shapes, "hovermode": "x"})


def rows(charts: Sequence[Chart]) -> Figure:
    """The first panel of each chart, one under another, each with a step axis of its own."""
    whole = make_subplots(rows=len(charts))
    whole.update_layout(height=_ROW_HEIGHT * len(charts), showlegend=False, margin={"t": 20})
    for row, chart in enumerate(charts, 1):
        whole.add_traces([_trace(line) for line in chart.panels[0].lines], rows=row, cols=1)
        whole.update_xaxes(_step_axis(chart.x_title), row=row)
        whole.update_yaxes(_value_axis(chart.panels[0]), row=row)
    return whole


def _plain(text: str) -> str:
    """A user's text for Plotly, which reads tags, `%{…}` templates and `$…$` maths in labels."""
    return text.translate(_ESCAPES)


def _layout(x_title: str, height: int) -> dict[str, Any]:
    return {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "xaxis": _step_axis(x_title),
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
    }


def _step_axis(title: str) -> dict[str, Any]:
    return {"title": {"text": _plain(title)}, "automargin": True, "hoverformat": ","}


def _value_axis(panel: Panel) -> dict[str, Any]:
    return {
        "title": {"text": _plain(panel.title), "font": {"size": 12}},
        "type": "log" if panel.log else "linear",
        "range": panel.limits,
        # Left to itself, Plotly puts a constant 3e-4 on an axis from −1 to 1, where it reads as 0.
        "rangemode": "normal" if panel.limits else "tozero",
        "tickformat": ".6~g",
        "minorloglabels": "complete",
        "hoverformat": ".4~g",
        "automargin": True,
    }


def _domains(chart: Chart) -> list[tuple[float, float]]:
    """The foot and the top of each panel, as shares of the figure's height."""
    total = sum(panel.height for panel in chart.panels)
    domains = []
    top = 1.0
    for panel in chart.panels:
        foot = max(top - panel.height / total, 0)
        domains.append((0 if panel is chart.panels[-1] else foot + _PANEL_GAP / chart.height, top))
        top = foot
    return domains


def _trace(line: Line) -> dict[str, Any]:
    shape = "hv" if line.held else "linear"
    trace: dict[str, Any] = {
        "type": "scatter",
        "name": _plain(line.name),
        "x": line.x,
        "y": line.y,
        "mode": line.mode,
        "line": {"color": line.color, "width": line.width, "dash": line.dash, "shape": shape, "simplify": False},
        "marker": {"color": line.color, "size": line.size, "symbol": line.symbol},
        "opacity": line.opacity,
        "showlegend": line.in_legend,
    }
    if line.fill:
        trace |= {"fill": _FILLS[line.fill], "fillcolor": translucent(line.color, 0.2)}
    if not line.in_readout:
        trace["hoverinfo"] = "skip"
    if line.labels:
        trace |= {
            "text": list(map(_plain, line.labels)),
            "hovertemplate": "%{text}<extra></extra>",
            "cliponaxis": False,
        }
    return trace


def _shade(shade: Shade, axis: str) -> dict[str, Any]:
    position = "bottom right" if shade.label_at_foot else "top left"
    return {
        "type": "rect",
        "x0": shade.start,
        "x1": shade.end,
        "y0": 0,
        "y1": 1,
        "xref": "x",
        "yref": f"{axis} domain",
        "fillcolor": translucent(shade.color, shade.opacity),
        "line": {"width": 0},
        "layer": "below",
        "label": {"text": _plain(shade.label), "textposition": position, "font": {"size": 11, "color": GREY}},
    }


def _upright(upright: Upright) -> dict[str, Any]:
    place = {"x0": upright.step, "x1": upright.step, "y0": 0, "y1": 1, "xref": "x", "yref": "paper"}
    return {"type": "line", "line": {"color": upright.color, "dash": upright.dash, "width": 1}, **place}
