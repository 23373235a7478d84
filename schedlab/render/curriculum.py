"""Figures of a curriculum forecast, a log and a sweep."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from schedlab.core.numerals import percent, show
from schedlab.curriculum.model import LessonValue, Sampler
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.plan_and_fact import logged_rate, planned_rate
from schedlab.forecast.lessons.thresholds import Sweep
from schedlab.logs import Trace, Track
from schedlab.render import theme
from schedlab.render.curves import Spec
from schedlab.render.panels import POINTS, Line, dots, line, row_title, shade, stacked, upright
from schedlab.render.theme import ALERT, GREY, color, plain
from schedlab.schedules.clocks import MissingFigure
from schedlab.schedules.thinning import extremes

_MOST_PARAMETERS = 6
_MOST_RUNS = 12


def _rewards(track: Track, name: str, window: int | None, pace: float, first: bool, colour: str) -> list[Line]:
    steps = track.steps / pace
    lines = [dots(name, steps, track.rewards, colour, showlegend=first)]
    if window and len(steps):
        rolling = extremes(steps, track.rolling_mean(window), POINTS)
        lines.append(line(f"rolling mean of {window:,}", *rolling, color(3), showlegend=first, width=1.5))
    return lines


def _middle(value: LessonValue) -> float:
    return value.middle if isinstance(value, Sampler) else value


def _measure(forecast: Forecast, parameter: str, index: int) -> list[Line]:
    """What the typical draw set against its thresholds, broken at each lesson change."""
    readings, ends = forecast.typical[1].of(parameter), forecast.plan.criteria[parameter]
    live = ~np.isnan(readings.tested)
    values = np.where(live, readings.tested, readings.measures)
    measures, thresholds, gap = [], [], np.full((2, 1), np.nan)
    for lesson, criteria in enumerate(ends):
        within = readings.lessons == lesson
        if criteria.measure == "reward" and within.any():
            # Before the gate opens there is only the buffer's plain mean, which begins wildly.
            shown = within & (live | (readings.counts > criteria.min_lesson_length / 5))
            measures += [np.array(extremes(readings.steps[shown], values[shown], POINTS // len(ends))), gap]
            thresholds += [np.array([readings.steps[within][[0, -1]], [criteria.threshold] * 2]), gap]
    if not measures:
        return []
    suffix = f" of {parameter}" if len(forecast.plan.criteria) > 1 else ""
    (steps, tested), (ends, limits) = np.hstack(measures), np.hstack(thresholds)
    return [
        line(f"smoothed measure{suffix}", steps, tested, color(index)),
        line(f"threshold{suffix}", ends, limits, color(index) if suffix else ALERT, dash="dash"),
    ]


def _now(forecast: Forecast) -> float:
    """Where the logged past ends and the forecast begins."""
    return forecast.run.now if forecast.run else 0.0


def _values(forecast: Forecast, parameter: str, index: int, row: int, label: str) -> Line:
    """From the end of the logged past."""
    values = [_middle(lesson.value) for lesson in forecast.plan.curriculum.parameters[parameter]]
    steps = [
        m for (name, _), m in zip(forecast.keys, forecast.medians, strict=True) if name == parameter and m < np.inf
    ]
    now, passed = _now(forecast), forecast.run.lesson(parameter) if forecast.run else 0
    x = [now, *steps[passed:], max(forecast.plan.horizon, now)]
    y = [*values[passed : max(len(steps), passed) + 1], values[max(len(steps), passed)]]
    return line(label, np.floor(x), np.array(y), color(index), row, shape="hv")


def _logged_values(forecast: Forecast, parameter: str, index: int, row: int) -> list[Line]:
    """Solid where the log stands, and dotted where a forecast of the same steps lies over it."""
    plan, run = forecast.plan, forecast.run
    values = np.array([_middle(lesson.value) for lesson in plan.curriculum.parameters[parameter]])
    if run is not None:
        changes = run.lessons[parameter].changes
        steps = np.maximum.accumulate([0, *(run.span(change)[1] for change in changes), run.now])
        lessons = np.minimum([0, *(change.lesson for change in changes), run.lesson(parameter)], len(values) - 1)
        lines = [line("as logged", steps, values[lessons], GREY, row, shape="hv", showlegend=not index)]
        if changes:
            marks = dots("logged change", steps[1:-1], values[lessons[1:-1]], color(index), row, showlegend=not index)
            lines.append(marks | {"marker": {"color": color(index), "size": 9}})
        return lines
    for behavior, (track, *_) in forecast.tracks.items():
        if parameter in track.lessons:
            logged = values[np.minimum(track.lessons[parameter], len(values) - 1).astype(np.intp)]
            points = extremes(track.steps / plan.pace(behavior), logged, POINTS)
            return [line("as logged", *points, GREY, row, shape="hv", dash="dot", showlegend=not index)]
    return []


def _bands(forecast: Forecast, parameter: str, index: int, row: int, named: bool) -> list[Line]:
    """A logged change has none."""
    changes = [(c, forecast.pace(parameter, c.lesson)) for c in forecast.changes if c.parameter == parameter]
    entered = [(c, c.step / pace, pace) for c, pace in changes if c.step is not None]
    shapes = [
        shade((c.low or 0) / pace, (c.high or 0) / pace, color(index), 0.2, row)
        for c, _, pace in entered
        if not c.logged
    ]
    if named:
        end = forecast.plan.horizon
        edges = [0, *(step for _, step, _ in entered), end]
        for number, (start, stop) in enumerate(pairwise(edges)):
            name = forecast.plan.curriculum.parameters[parameter][number].name or str(number)
            label = name if (stop - start) / end > 0.016 * len(name) else str(number)
            shapes.append(shade(start, stop, color(number), 0.09, 1, label))
    return shapes


def _after(step: float, end: float, label: str) -> list[Line]:
    """The stretch of the first panel that the log does not reach."""
    beyond = shade(step, end, GREY, 0.12, 1, label)
    return [beyond | {"label": beyond["label"] | {"textposition": "bottom right"}}, upright(step, GREY, "dash")]


def forecast_figure(design: Design, forecast: Forecast, trace: Trace | None = None, chosen: str | None = None) -> Spec:
    """Rewards, measures, thresholds and lessons above each parameter's value and the learning rate.

    The measure is that of the most typical draw; the values change at the medians, inside their 90% bands. Where the
    forecast goes on from a log, they begin at its end. With `trace`, its learning rate is laid over the designed one.
    The rewards lie on the lessons of the `chosen` parameter, or else of the first.
    """
    plan, lines, shapes = forecast.plan, [], []
    drawn, clock = list(plan.criteria)[:_MOST_PARAMETERS], next(iter(plan.buffers), None)
    if chosen in plan.criteria and chosen not in drawn:
        drawn[-1] = chosen
    chosen = chosen if chosen in drawn else drawn[0]
    for number, behavior in enumerate(plan.buffers):
        tracks = forecast.tracks.get(behavior) or [Track(*forecast.typical[1].rewards(behavior), "episodes")]
        name = "logged reward" if forecast.tracks else "reward"
        pace = plan.pace(behavior) if forecast.tracks else 1
        if len(plan.buffers) > 1:
            name += f" of {behavior}" + (f" (steps ÷ {show(pace)})" if pace != 1 else "")
        for run, track in enumerate(tracks[:_MOST_RUNS]):
            colour = color(len(drawn) + number) if number else GREY
            lines += _rewards(track, name, plan.curriculum.rolling_window, pace, not run, colour)
    rows = [("reward", 230.0)]
    for index, parameter in enumerate(drawn):
        rows.append((row_title(parameter), 95.0))
        lines += [
            *_measure(forecast, parameter, index),
            _values(forecast, parameter, index, len(rows), parameter) | {"showlegend": False},
            *_logged_values(forecast, parameter, index, len(rows)),
        ]
        shapes += _bands(forecast, parameter, index, len(rows), parameter == chosen)
    start = _now(forecast) if forecast.run and not forecast.run.is_over else 0
    if rates := _rates(design, trace, clock, start, plan.horizon, len(rows) + 1):
        rows.append(("learning rate", 95.0))
    if forecast.data_end is not None and forecast.data_end < 0.98 * plan.horizon:
        shapes += _after(forecast.data_end, plan.horizon, "forecast" if forecast.run else "beyond the log")
    page = stacked(rows, max(plan.horizon, _now(forecast)))
    if plan.paces:
        page["xaxis"]["title"]["text"] = plain(f"environment steps of {clock or next(iter(plan.max_steps))}")
    return theme.figure(lines + rates, page | {"shapes": shapes})


def _rates(design: Design, trace: Trace | None, behavior: str | None, start: float, end: float, row: int) -> list[Line]:
    """The designed rate between two steps, and all of the logged one."""
    steps = np.floor(np.linspace(start, end, 600))
    try:
        planned = planned_rate(design, steps, behavior)
    except MissingFigure:
        planned = None
    lines = [] if planned is None else [line("learning rate", steps, planned, color(2), row, showlegend=False)]
    logged = logged_rate(trace, behavior) if trace else None
    return lines + ([dots("logged learning rate", *logged, GREY, row, showlegend=False)] if logged else [])


def trace_figure(design: Design, trace: Trace, behavior: str | None = None, from_now: bool = False) -> Spec:
    """A log's series by themselves, or one behavior's. Rewards are clipped and have a rolling mean as the design says.

    With `from_now`, the designed rate goes on from the log's end to the design's.
    """
    settings, lines = design.curriculum, []
    for index, track in enumerate([t for t in trace.tracks if behavior in (None, t.behavior)][:_MOST_RUNS]):
        track = track.clipped(settings.clip_min, settings.clip_max) if settings else track
        name = " ".join(filter(None, (track.run, track.behavior))) or "reward"
        lines += _rewards(track, name, settings.rolling_window if settings else None, 1, True, color(index))
    rows = [("reward", 260.0)] if lines else []
    own = [series for series in trace.every_series if behavior in (None, series.behavior)]
    for name in ("group_reward", "loss"):
        if found := [series for series in own if series.name == name][:_MOST_RUNS]:
            rows.append((name.replace("_", " "), 160.0 if rows else 260.0))
            for index, series in enumerate(found):
                label = " ".join(filter(None, (rows[-1][0], series.run, series.behavior)))
                lines.append(line(label, *extremes(*series.points, POINTS), color(index), len(rows)))
    for name in list(dict.fromkeys(s.name for s in own if s.name.startswith("lesson")))[:_MOST_PARAMETERS]:
        rows.append((row_title(name.rpartition("/")[2]), 80.0))
        points = extremes(*next(series.points for series in own if series.name == name), POINTS)
        lines.append(line(f"logged {name.replace('/', ' of ', 1)}", *points, GREY, len(rows), shape="hv"))
    now = max(series.points.steps[-1] for series in own)
    end = max(design.max_steps(behavior) or 0, now) if from_now else now
    numbered = any(track.numbered for track in trace.tracks)
    if rates := [] if numbered else _rates(design, trace, behavior, now if now < end else 0, end, len(rows) + 1):
        rows.append(("learning rate", 120.0 if rows else 260.0))
    page = stacked(rows, end)
    if numbered or not trace.tracks:
        page["xaxis"]["title"]["text"] = "rows" if numbered else "steps"
    elif behavior:
        page["xaxis"]["title"]["text"] = plain(f"environment steps of {behavior}")
    return theme.figure(lines + rates, page | {"shapes": _after(now, end, "still to come") if now < end else []})


def comparison_figure(forecasts: Mapping[str, Forecast], parameter: str) -> Spec:
    """One parameter's median value under each of several forecasts."""
    dashes = ("solid", "dash", "dot")
    lines = [_values(forecast, parameter, i, 1, label) for i, (label, forecast) in enumerate(forecasts.items())]
    lines = [each | {"line": each["line"] | {"dash": dashes[i % 3]}} for i, each in enumerate(lines)]
    return theme.figure(lines, theme.layout("environment steps", parameter, height=260))


def sweep_figure(sweep: Sweep) -> Spec:
    """When the next lesson starts, for each threshold and `min_lesson_length`."""
    cells = [["never" if np.isnan(step) else show(float(f"{step:.3g}")) for step in row] for row in sweep.steps]
    heat = {
        "type": "heatmap",
        "x": [show(threshold, 6) for threshold in sweep.thresholds],
        "y": [f"{gate:,}" for gate in sweep.gates],
        "z": np.nan_to_num(sweep.steps, nan=1.1 * np.nanmax(np.append(sweep.steps, 1))).tolist(),
        "text": cells,
        "customdata": [[percent(chance) for chance in row] for row in sweep.probabilities],
        "texttemplate": "%{text}",
        "hovertemplate": "threshold %{x}, gate %{y}<br>starts at %{text}<br>entered in %{customdata}<extra></extra>",
        "colorscale": "Cividis",
        "showscale": False,
    }
    page = theme.layout("threshold", "min_lesson_length", height=320)
    for axis in ("xaxis", "yaxis"):
        page[axis] |= {"type": "category"}
    return theme.figure([heat], page)
