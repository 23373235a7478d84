"""Figures of schedules, as the plain dicts that Plotly takes. Building its objects would cost more than the curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from schedlab.core.diagnostics import Diagnostic
from schedlab.render import theme
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.contributions import contributions
from schedlab.schedules.members import member_outlines
from schedlab.schedules.operators import Sequential
from schedlab.schedules.outline import Outline, momentum_outline, outline, phases
from schedlab.schedules.stage import labels
from schedlab.schedules.thinning import extremes

Spec = dict[str, Any]
_FEW = 60
"""Up to this many steps, each gets a dot."""


def line(name: str, curve: Outline, color: str, scale: float = 1, **style: Any) -> Spec:
    dots = len(curve.steps) <= _FEW and style.get("width", 2.5) > 2
    return {
        "type": "scatter",
        "name": theme.plain(name),
        "x": curve.steps * scale,
        "y": curve.values,
        "mode": "lines+markers" if dots else "lines",
        "line": {"color": color, "width": 2.5, "simplify": False, **style},
        "marker": {"size": 5},
    }


def upright(x: float, color: str = theme.GREY, dash: str = "dot") -> Spec:
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": color, "width": 1, "dash": dash},
    }


def overlay(curves: Mapping[str, Outline], x_title: str, y_title: str, *, log: bool = False, height: int = 340) -> Spec:
    """Several curves, told apart by dashes as well as by colour."""
    dashes = ("solid", "dash", "dot", "dashdot")
    data = [line(name, c, theme.color(i), dash=dashes[i % len(dashes)]) for i, (name, c) in enumerate(curves.items())]
    layout = theme.layout(x_title, y_title, log=log, height=height)
    layout.update(hovermode="x unified", showlegend=True)
    layout["yaxis"]["uirevision"] = str(log)
    return {"data": data, "layout": layout}


def needs_log_axis(schedule: Schedule) -> bool:
    """Whether half the curve would lie flat on the foot of a linear axis."""
    curve = outline(schedule)
    return bool(len(curve.values) and curve.values.min() > 0 and np.median(curve.values) < curve.peak / 1000)


def detailed(whole: Outline, part: Outline) -> Outline:
    """`whole`, with `part` in place of its own points there."""
    if not len(part.steps):
        return whole
    before, after = whole.steps < part.steps[0], whole.steps > part.steps[-1]
    pairs = ((whole.steps, part.steps), (whole.values, part.values))
    return Outline(*(np.concatenate([outer[before], inner, outer[after]]) for outer, inner in pairs))


def schedule_figure(
    name: str,
    schedule: Schedule,
    findings: Sequence[Diagnostic] = (),
    *,
    log: bool = False,
    window: tuple[int, int] | None = None,
    unit: tuple[str, float] | None = None,
    step: int | None = None,
) -> Spec:
    """The curve, with its members faint behind it. `window` is drawn in full detail; `unit` is another x axis and
    how many of it make one step; `step` is marked."""
    x_title, scale = unit or (UNIT_NAMES[schedule.clock], 1)
    names, data = labels(schedule.live), []
    for index, (phase, own) in enumerate(member_outlines(schedule, *(window or (0, schedule.length)))):
        trace = line(f"{names[phase.path]} alone", own, theme.color(index + 1), scale, width=1.5, dash="dash")
        data.append(trace | {"opacity": 0.6, "hoverinfo": "skip", "meta": {"path": list(phase.path)}})
    for group in reversed(range(min(len(schedule.bases), 6))):
        curve = outline(schedule, group=group)
        curve = detailed(curve, outline(schedule, *window, group)) if window else curve
        label = f"group {group}" if group else name
        data.append(line(label, curve, theme.color(-group), scale) | {"legendrank": group})

    layout = theme.layout(x_title, name, log=log, height=340)
    layout.update(hovermode="x", showlegend=len(data) > 1)
    layout["yaxis"]["uirevision"] = str(log)
    if momentum := momentum_outline(schedule, 0, schedule.length):
        data.insert(0, line("momentum", momentum, theme.color(3), scale, width=1.5, dash="dot") | {"yaxis": "y2"})
        layout["yaxis2"] = {
            "title": {"text": "momentum"},
            "overlaying": "y",
            "side": "right",
            "showgrid": False,
            "tickmode": "auto",
        }
        layout["showlegend"] = True
    context = schedule.context()
    starts = [
        t.start + s
        for t in phases(schedule.live, context)
        if isinstance(t.stage, Sequential)
        for s in t.stage.starts(context)[1:]
    ]
    layout["shapes"] = [upright(start * scale) for start in starts if start <= schedule.length]
    if step is not None:
        layout["shapes"].append(upright(step * scale, theme.color(0), "solid"))
    if marked := [finding for finding in findings if finding.location.step is not None]:
        data.insert(0, _marks(schedule, marked, scale))
    return {"data": data, "layout": layout}


def _marks(schedule: Schedule, findings: Sequence[Diagnostic], scale: float) -> Spec:
    curve = outline(schedule)
    # Where torch raises there is no value, so the mark sits on the last one.
    steps = np.minimum([finding.location.step or 0 for finding in findings], curve.steps[-1] if len(curve.steps) else 0)
    return {
        "type": "scatter",
        "x": steps * scale,
        "y": np.nan_to_num(schedule.values(steps)),
        "mode": "markers",
        "marker": {"symbol": "diamond-open", "size": 15, "color": theme.ALERT, "line": {"width": 2}},
        "text": [finding.code for finding in findings],
        "hovertemplate": "%{text}<extra></extra>",
        "showlegend": False,
        "cliponaxis": False,
    }


def contribution_figure(schedule: Schedule, *, log: bool = False) -> Spec:
    """Each member's factor. At every step, the value is the base times their product."""
    curve, names = outline(schedule), labels(schedule.live)
    steps = extremes(curve.steps, curve.values, 400)[0]
    shares = contributions(schedule, steps) if len(steps) else {}
    curves = {names[path]: Outline(steps, share) for path, share in shares.items()}
    return overlay(curves, UNIT_NAMES[schedule.clock], "factor on the base", log=log)
