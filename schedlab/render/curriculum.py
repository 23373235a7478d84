"""Charts of a curriculum's forecast."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from schedlab.core.numerals import show
from schedlab.curriculum.model import Measure, Sampler
from schedlab.curriculum.rules import Plan
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.logs import Trace, Track
from schedlab.render.chart import DASHES, POINTS, Chart, Line, Panel, Shade, short_title, stacked
from schedlab.render.logs import MOST_PARAMETERS, MOST_RUNS, beyond_the_log, rate_lines
from schedlab.render.rewards import reward_lines, success_lines, success_panel, with_outliers_at_edge
from schedlab.render.theme import ALERT, GREY, color
from schedlab.schedules.thinning import extremes

_MEASURES_HEIGHT = 280
_PANEL_HEIGHT = 80
_RATE_HEIGHT = 110
_LEVELS: tuple[Measure, ...] = ("reward", "success")
_LETTER_WIDTH = 0.016
"""About the share of the axis that one letter of a label takes."""


def forecast_chart(
    design: Design, forecast: Forecast, trace: Trace | None = None, chosen: str | None = None, with_rewards: bool = True
) -> Chart:
    """Rewards, measures, thresholds and lessons above each parameter's value and the learning rate.

    The measure is that of the most typical draw; the values change at the medians, inside their 90% bands. Where the
    forecast goes on from a log, they begin at its end. With `trace`, its learning rate is laid over the designed one.
    The rewards lie on the lessons of the `chosen` parameter, or else of the first. A drag's frames need none.
    """
    plan = forecast.plan
    drawn = list(plan.criteria)[:MOST_PARAMETERS]
    if chosen in plan.criteria and chosen not in drawn:
        drawn[-1] = chosen
    shades = _lesson_shades(forecast, chosen if chosen in drawn else drawn[0])
    uprights = []
    if forecast.data_end is not None and forecast.data_end < 0.98 * plan.horizon:
        shade, upright = beyond_the_log(
            forecast.data_end, plan.horizon, "forecast" if forecast.run else "beyond the log"
        )
        shades.append(shade)
        uprights.append(upright)

    panels = _measure_panels(forecast, drawn, with_rewards)
    panels[0] = replace(panels[0], shades=shades)
    panels += [_parameter_panel(forecast, parameter, index) for index, parameter in enumerate(drawn)]
    watched = next(iter(plan.buffers), None)
    start = _now(forecast) if forecast.run and not forecast.run.is_over else 0
    if rates := rate_lines(design, trace, watched, start, plan.horizon):
        panels.append(Panel("learning rate", rates, _RATE_HEIGHT))
    whose = f" of {watched or next(iter(plan.max_steps))}" if plan.paces else ""
    axis = "timesteps" if plan.curriculum.rules == "gymnasium" else f"environment steps{whose}"
    return stacked(axis, panels, max(plan.horizon, _now(forecast)), uprights)


def comparison_chart(forecasts: Mapping[str, Forecast], parameter: str) -> Chart:
    """One parameter's median value under each of several forecasts."""
    lines = [
        replace(_median_values(forecast, parameter, index), name=label, dash=DASHES[index % len(DASHES)])
        for index, (label, forecast) in enumerate(forecasts.items())
    ]
    return Chart("environment steps", [Panel(parameter, lines)], height=260)


def drawn_measures(plan: Plan) -> list[Measure]:
    """Those of the chart's first panels. The reward has one unless the lessons look only at the success rate."""
    used = {criteria.measure for ends in plan.criteria.values() for criteria in ends}
    return [measure for measure in _LEVELS if measure in used] or ["reward"]


def _measure_panels(forecast: Forecast, parameters: list[str], with_rewards: bool) -> list[Panel]:
    measures, panels = drawn_measures(forecast.plan), []
    height = _MEASURES_HEIGHT / len(measures)
    for measure in measures:
        tested = [line for index, name in enumerate(parameters) for line in _measure(forecast, name, index, measure)]
        if measure == "success":
            tracks = [track for tracks in forecast.tracks.values() for track in tracks] if with_rewards else []
            logged = [line for track in tracks[:MOST_RUNS] for line in success_lines(track, "logged success", GREY)]
            panels.append(success_panel([*logged, *tested], height))
        else:
            rewards = _rewards(forecast, first_free_color=len(parameters)) if with_rewards else []
            panels.append(Panel("reward", [*with_outliers_at_edge(rewards, tested), *tested], height))
    return panels


def _now(forecast: Forecast) -> float:
    """Where the logged past ends and the forecast begins."""
    return forecast.run.now if forecast.run else 0.0


def _rewards(forecast: Forecast, first_free_color: int) -> list[Line]:
    plan = forecast.plan
    lines = []
    for number, behavior in enumerate(plan.buffers):
        tracks = forecast.tracks.get(behavior) or [Track(*forecast.typical[1].rewards(behavior), "episodes")]
        name = "logged reward" if forecast.tracks else "reward"
        pace = plan.pace(behavior) if forecast.tracks else 1
        if len(plan.buffers) > 1:
            name += f" of {behavior}" + (f" (steps ÷ {show(pace)})" if pace != 1 else "")
        own_color = color(first_free_color + number) if number else GREY
        for run, track in enumerate(tracks[:MOST_RUNS]):
            lines += reward_lines(track, name, plan.curriculum.rolling_window, pace, own_color, in_legend=run == 0)
    return lines


def _measure(forecast: Forecast, parameter: str, index: int, measure: Measure) -> list[Line]:
    """What the typical draw set against its thresholds, broken at each lesson change."""
    readings = forecast.typical[1].of(parameter)
    ends = forecast.plan.criteria[parameter]
    is_tested = ~np.isnan(readings.tested)
    values = np.where(is_tested, readings.tested, readings.measures)
    gap = np.full((2, 1), np.nan)
    measures = []
    thresholds = []
    for lesson, criteria in enumerate(ends):
        within = readings.lessons == lesson
        if criteria.measure == measure and within.any():
            # Before the gate opens there is only the buffer's plain mean, which begins wildly.
            shown = within & (is_tested | (readings.counts > criteria.min_lesson_length / 5))
            measures += [np.array(extremes(readings.steps[shown], values[shown], POINTS // len(ends))), gap]
            thresholds += [np.array([readings.steps[within][[0, -1]], [criteria.threshold] * 2]), gap]
    if not measures:
        return []
    suffix = f" of {parameter}" if len(forecast.plan.criteria) > 1 else ""
    measure_steps, measured = np.hstack(measures)
    threshold_steps, limits = np.hstack(thresholds)
    name, limit = ("success rate", "success threshold") if measure == "success" else ("smoothed measure", "threshold")
    return [
        Line(name + suffix, measure_steps, measured, color(index)),
        Line(limit + suffix, threshold_steps, limits, color(index) if suffix else ALERT, dash="dash"),
    ]


def _lesson_values(forecast: Forecast, parameter: str) -> list[float]:
    values = [lesson.value for lesson in forecast.plan.curriculum.parameters[parameter]]
    return [value.middle if isinstance(value, Sampler) else value for value in values]


def _parameter_panel(forecast: Forecast, parameter: str, index: int) -> Panel:
    """The parameter's value, with the band of each change that is still to come."""
    bands = []
    for change in forecast.changes:
        if change.parameter == parameter and change.step is not None and not change.logged:
            pace = forecast.pace(parameter, change.lesson)
            bands.append(Shade((change.low or 0) / pace, (change.high or 0) / pace, color(index), 0.2))
    median = replace(_median_values(forecast, parameter, index), in_legend=False)
    lines = [median, *_logged_values(forecast, parameter, index)]
    return Panel(short_title(parameter), lines, _PANEL_HEIGHT, shades=bands)


def _median_values(forecast: Forecast, parameter: str, index: int) -> Line:
    """The parameter's value from the end of the logged past."""
    values = _lesson_values(forecast, parameter)
    medians = zip(forecast.keys, forecast.medians, strict=True)
    steps = [median for (name, _), median in medians if name == parameter and median < np.inf]
    now = _now(forecast)
    present = forecast.run.lesson(parameter) if forecast.run else 0
    last = max(len(steps), present)
    x = [now, *steps[present:], max(forecast.plan.horizon, now)]
    y = [*values[present : last + 1], values[last]]
    return Line(parameter, np.floor(x), np.array(y), color(index), held=True)


def _logged_values(forecast: Forecast, parameter: str, index: int) -> list[Line]:
    """The logged value. It is solid where the log stands, and dotted where a forecast lies over the same steps."""
    values = np.array(_lesson_values(forecast, parameter))
    in_legend = index == 0
    if (run := forecast.run) is not None:
        changes = run.lessons[parameter].changes
        steps = np.maximum.accumulate([0.0, *(run.span(change)[1] for change in changes), run.now])
        lessons = np.minimum([0, *(change.lesson for change in changes), run.lesson(parameter)], len(values) - 1)
        lines = [Line("as logged", steps, values[lessons], GREY, held=True, in_legend=in_legend)]
        if changes:
            entered = values[lessons[1:-1]]
            lines.append(
                Line("logged change", steps[1:-1], entered, color(index), "markers", size=9, in_legend=in_legend)
            )
        return lines
    for behavior, (track, *_) in forecast.tracks.items():
        if parameter in track.lessons:
            logged = values[np.minimum(track.lessons[parameter], len(values) - 1).astype(np.intp)]
            points = extremes(track.steps / forecast.plan.pace(behavior), logged, POINTS)
            return [Line("as logged", *points, GREY, held=True, dash="dot", in_legend=in_legend)]
    return []


def _lesson_shades(forecast: Forecast, parameter: str) -> list[Shade]:
    """A shade for each lesson, under its name if there is room for that, and else under its number."""
    end = forecast.plan.horizon
    starts = [
        change.step / forecast.pace(parameter, change.lesson)
        for change in forecast.changes
        if change.parameter == parameter and change.step is not None
    ]
    shades = []
    for number, (start, stop) in enumerate(pairwise([0, *starts, end])):
        name = forecast.plan.curriculum.parameters[parameter][number].name or str(number)
        label = name if (stop - start) / end > _LETTER_WIDTH * len(name) else str(number)
        shades.append(Shade(start, stop, color(number), 0.09, label))
    return shades
