"""Several runs on one step axis: their rewards, and under them each parameter's logged lessons."""

import numpy as np

from schedlab.core.arrays import Series
from schedlab.forecast.lessons.status import ParameterStatus, RunStatus, Status
from schedlab.logs import Trace
from schedlab.logs.trace import SERIES
from schedlab.render import theme
from schedlab.render.chart import POINTS, Chart, Line, Panel, short_title, stacked
from schedlab.schedules.thinning import extremes

MOST_RUNS = 12
MOST_PANELS = 4
"""Of behaviors, and again of parameters."""
EPISODES = 100
"""Single episodes are drawn as a rolling mean of this many."""


def _lessons(run: RunStatus, parameter: ParameterStatus, index: int) -> Line:
    """It ends where the behavior on whose clock the changes were logged does."""
    owner = parameter.changes[-1].behavior if parameter.changes else parameter.hold and parameter.hold.behavior
    facts = run.behaviors.get(owner or "") or max(run.behaviors.values(), key=lambda facts: facts.step)
    steps = np.maximum.accumulate([0.0, *(change.by for change in parameter.changes), facts.step])
    lessons = np.array([0, *(change.lesson for change in parameter.changes), parameter.lesson], float)
    return Line(f"lesson in {run.name}", steps, lessons, theme.color(index), held=True, in_legend=False)


def _quantity(trace: Trace) -> str:
    return next((name for name in SERIES if trace.series(name)), "reward")


def _points(trace: Trace, run: str, behavior: str | None) -> Series | None:
    for track in trace.tracks:
        if (track.run, track.behavior) == (run, behavior) and track.rows == "episodes":
            return Series(track.steps, track.rolling_mean(EPISODES))
    wanted = _quantity(trace), run, behavior
    return next((each.points for each in trace.every_series if (each.name, each.run, each.behavior) == wanted), None)


def runs_caption(trace: Trace, status: Status) -> str:
    """What the chart shows, and what it leaves out."""
    parameters = {name for run in status.runs for name in run.parameters}
    said = [f"Each behavior's {_quantity(trace).replace('_', ' ')}."] if len(trace.behaviors) > 1 else []
    if any(track.rows == "episodes" for track in trace.tracks):
        said.append(f"Single episodes are drawn as the mean of the last {EPISODES}.")
    if parameters:
        said.append("The lower panels have the number of each parameter's lesson, as logged.")
    counts = {"runs": (trace.runs, MOST_RUNS), "behaviors": (trace.behaviors, MOST_PANELS)}
    for what, (found, most) in (counts | {"parameters": (tuple(parameters), MOST_PANELS)}).items():
        if len(found) > most:
            said.append(f"Only the first {most} {what} are drawn.")
    return " ".join(said)


def runs_chart(trace: Trace, status: Status, behavior: str | None = None) -> Chart:
    """A colour for each run, and a panel for each behavior, since each has its own rewards and counts its own steps.

    Logs with no rewards show what they do have.
    """
    runs = list(zip(trace.runs, status.runs, strict=True))[:MOST_RUNS]
    quantity = _quantity(trace)
    logged = dict.fromkeys(each.behavior for each in trace.every_series if each.name == quantity)
    behaviors = [name for name in logged if behavior in (None, name)][:MOST_PANELS]
    panels = []
    in_legend = set()
    for drawn in behaviors:
        lines = []
        for index, (name, run) in enumerate(runs):
            if points := _points(trace, name, drawn):
                thinned = extremes(*points, POINTS)
                lines.append(Line(run.name, *thinned, theme.color(index), width=1.5, in_legend=name not in in_legend))
                in_legend.add(name)
        title = quantity.replace("_", " ") if len(behaviors) == 1 or drawn is None else drawn
        panels.append(Panel(title, lines, 220 if len(behaviors) == 1 else 130))
    shown = [(index, run) for index, (_, run) in enumerate(runs) if behavior is None or behavior in run.behaviors]
    for name in list(dict.fromkeys(name for _, run in shown for name in run.parameters))[:MOST_PANELS]:
        lines = [_lessons(run, run.parameters[name], index) for index, run in shown if name in run.parameters]
        panels.append(Panel(short_title(name), lines, 70))
    return stacked("each behavior's own steps" if len(trace.behaviors) > 1 else "steps", panels, None)
