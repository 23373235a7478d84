"""Several runs on one step axis: their rewards, and under them each parameter's logged lessons."""

import numpy as np

from schedlab.forecast.status import ParameterStatus, RunStatus, Status
from schedlab.logs import Trace
from schedlab.plots import theme
from schedlab.plots.curves import Spec
from schedlab.plots.panels import POINTS, Line, line, row_title, stacked
from schedlab.schedules.thinning import extremes

MOST_RUNS = 12
_MOST_PARAMETERS = 4
_DASHES = ("solid", "dash", "dot")
_EPISODES = 100
"""Single episodes are drawn as a rolling mean of this many."""


def _lessons(run: RunStatus, parameter: ParameterStatus, index: int, row: int) -> Line:
    """It ends where the behavior on whose clock the changes were logged does."""
    owner = parameter.changes[-1].behavior if parameter.changes else parameter.hold and parameter.hold.behavior
    facts = run.behaviors.get(owner or "") or max(run.behaviors.values(), key=lambda facts: facts.step)
    steps = np.maximum.accumulate([0.0, *(change.by for change in parameter.changes), facts.step])
    lessons = np.array([0, *(change.lesson for change in parameter.changes), parameter.lesson], float)
    return line(f"lesson in {run.name}", steps, lessons, theme.color(index), row, shape="hv", showlegend=False)


def runs_figure(trace: Trace, status: Status, behavior: str | None = None) -> Spec:
    """A colour for each run, and a dash for each of its behaviors. Each behavior counts its own steps."""
    lines, runs = [], list(zip(trace.runs, status.runs, strict=True))[:MOST_RUNS]
    for index, (name, run) in enumerate(runs):
        tracks = [track for track in trace.tracks if track.run == name and behavior in (None, track.behavior)]
        for number, track in enumerate(tracks):
            rewards = track.rolling_mean(_EPISODES) if track.rows == "episodes" else track.rewards
            label = f"{run.name}: {track.behavior}" if len(tracks) > 1 else run.name
            points = extremes(track.steps, rewards, POINTS)
            lines.append(line(label, *points, theme.color(index), dash=_DASHES[number % len(_DASHES)], width=1.5))
    rows = [("reward", 220.0)] if lines else []
    if not lines:
        for index, (name, run) in enumerate(runs):
            if found := trace.of_run(name).series("loss") or trace.of_run(name).series("learning_rate"):
                lines.append(line(run.name, *extremes(*found, POINTS), theme.color(index)))
        rows.append(("loss" if trace.series("loss") else "learning rate", 220.0))
    shown = [(index, run) for index, (_, run) in enumerate(runs) if behavior is None or behavior in run.behaviors]
    for name in list(dict.fromkeys(name for _, run in shown for name in run.parameters))[:_MOST_PARAMETERS]:
        rows.append((row_title(name), 90.0))
        lines += [_lessons(run, run.parameters[name], i, len(rows)) for i, run in shown if name in run.parameters]
    page = stacked(rows, max((float(each["x"][-1]) for each in lines), default=1))
    page["xaxis"]["title"]["text"] = "each behavior's own steps" if len(trace.behaviors) > 1 else "steps"
    return theme.figure(lines, page)
