"""The chart of a log, and the lines of it that a forecast's chart has too."""

from dataclasses import replace

import numpy as np

from schedlab.design.model import Design
from schedlab.forecast.lessons.plan_and_fact import logged_rate, planned_rate
from schedlab.logs import Trace
from schedlab.logs.trace import ELO, NamedSeries
from schedlab.render.chart import POINTS, Chart, Line, Panel, Shade, Upright, dots, short_title, stacked
from schedlab.render.rewards import reward_lines, success_lines, success_panel, with_outliers_at_edge
from schedlab.render.theme import GREY, color
from schedlab.schedules.clocks import MissingFigure
from schedlab.schedules.thinning import extremes

MOST_PARAMETERS = 6
MOST_RUNS = 12
_FIRST_PANEL = 260


def rate_lines(design: Design, trace: Trace | None, behavior: str | None, start: float, end: float) -> list[Line]:
    """The designed rate between two steps, and all of the logged one."""
    steps = np.floor(np.linspace(start, end, 600))
    try:
        planned = planned_rate(design, steps, behavior)
    except MissingFigure:
        planned = None
    lines = [] if planned is None else [Line("learning rate", steps, planned, color(2), in_legend=False)]
    if logged := logged_rate(trace, behavior) if trace else None:
        lines.append(dots("logged learning rate", *logged, GREY, in_legend=False))
    return lines


def beyond_the_log(step: float, end: float, label: str) -> tuple[Shade, Upright]:
    """The marks of the steps that the log does not reach."""
    return Shade(step, end, GREY, 0.12, label, label_at_foot=True), Upright(step, GREY, "dash")


def trace_chart(design: Design, trace: Trace, behavior: str | None = None, from_now: bool = False) -> Chart:
    """A log's series, or one behavior's. Rewards are clipped and have a rolling mean as the design says.

    With `from_now`, the designed rate goes on from the log's end to the design's.
    """
    series = [each for each in trace.every_series if behavior in (None, each.behavior)]
    now = max(each.points.steps[-1] for each in series)
    end = max(design.max_steps(behavior) or 0, now) if from_now else now
    is_numbered = any(track.numbered for track in trace.tracks)
    rates = [] if is_numbered else rate_lines(design, trace, behavior, now if now < end else 0, end)
    panels = [
        Panel("reward", _logged_rewards(design, trace, behavior), _FIRST_PANEL),
        success_panel(_logged_successes(trace), 160),
        _series_panel("group_reward", series),
        elo_panel(trace, behavior, 160),
        _series_panel("loss", series),
        *_lesson_panels(series),
        Panel("learning rate", rates, 120),
    ]
    panels = [panel for panel in panels if panel.lines]
    shade, upright = beyond_the_log(now, end, "still to come")
    if panels:
        panels[0] = replace(panels[0], height=_FIRST_PANEL, shades=[shade] if now < end else [])
    return stacked(_step_title(trace, behavior, is_numbered), panels, end, [upright] if now < end else [])


def _logged_rewards(design: Design, trace: Trace, behavior: str | None) -> list[Line]:
    settings = design.curriculum
    tracks = [track for track in trace.tracks if behavior in (None, track.behavior)]
    lines = []
    for index, track in enumerate(tracks[:MOST_RUNS]):
        name = " ".join(filter(None, (track.run, track.behavior))) or "reward"
        clipped = track.clipped(settings.clip_min, settings.clip_max) if settings else track
        lines += reward_lines(clipped, name, settings.rolling_window if settings else None, 1, color(index), True)
    return with_outliers_at_edge(lines)


def _logged_successes(trace: Trace) -> list[Line]:
    return [
        line
        for index, track in enumerate(trace.tracks[:MOST_RUNS])
        for line in success_lines(track, f"success rate {track.run}".strip(), color(index))
    ]


def elo_panel(trace: Trace, behavior: str | None, height: float) -> Panel:
    """Only differences of an Elo mean anything, so its axis does not begin at 0."""
    panel = _series_panel(ELO, [each for each in trace.every_series if behavior in (None, each.behavior)])
    if not panel.lines:
        return panel
    values = np.concatenate([line.y for line in panel.lines])
    margin = np.ptp(values) / 10 + 1
    return replace(panel, height=height, limits=(float(values.min() - margin), float(values.max() + margin)))


def _series_panel(name: str, series: list[NamedSeries]) -> Panel:
    title = "Elo" if name == ELO else name.replace("_", " ")
    lines = []
    for index, each in enumerate([each for each in series if each.name == name][:MOST_RUNS]):
        label = " ".join(filter(None, (title, each.run, each.behavior)))
        lines.append(Line(label, *extremes(*each.points, POINTS), color(index)))
    return Panel(title, lines, 160)


def _lesson_panels(series: list[NamedSeries]) -> list[Panel]:
    first_of_name = {}
    for each in series:
        if each.name.startswith("lesson") and each.name not in first_of_name:
            first_of_name[each.name] = each.points
    panels = []
    for name, points in list(first_of_name.items())[:MOST_PARAMETERS]:
        line = Line(f"logged {name.replace('/', ' of ', 1)}", *extremes(*points, POINTS), GREY, held=True)
        panels.append(Panel(short_title(name.rpartition("/")[2]), [line], 80))
    return panels


def _step_title(trace: Trace, behavior: str | None, is_numbered: bool) -> str:
    if is_numbered:
        return "rows"
    if not trace.tracks:
        return "steps"
    return f"environment steps of {behavior}" if behavior else "environment steps"
