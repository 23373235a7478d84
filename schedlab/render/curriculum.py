"""Charts of a curriculum's forecast."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.numerals import percent, show
from schedlab.curriculum.model import Measure, Sampler
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.logs import Trace, Track
from schedlab.render.chart import DASHES, POINTS, Chart, Line, Panel, Shade, short_title, stacked
from schedlab.render.logs import MOST_PARAMETERS, MOST_RUNS, beyond_the_log, elo_panel, rate_lines
from schedlab.render.rewards import reward_lines, success_lines, success_panel, with_outliers_at_edge
from schedlab.render.stays import Stay, stays_of
from schedlab.render.theme import ALERT, GREY, color
from schedlab.schedules.thinning import extremes

_MEASURES_HEIGHT = 280
_PANEL_HEIGHT = 80
_RATE_HEIGHT = 110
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
    if trace and (elo := elo_panel(trace, watched, _RATE_HEIGHT)).lines:
        panels.append(elo)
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


def _measure_panels(forecast: Forecast, parameters: list[str], with_rewards: bool) -> list[Panel]:
    measures, panels = forecast.plan.signals, []
    height = _MEASURES_HEIGHT / len(measures)
    for measure in measures:
        tested = [line for index, name in enumerate(parameters) for line in _measure(forecast, name, index, measure)]
        if measure == "success":
            panels.append(success_panel([*(_successes(forecast) if with_rewards else []), *tested], height))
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


def _successes(forecast: Forecast) -> list[Line]:
    """The log's, or else the typical draw's, whose record has only the first signal."""
    if tracks := [track for tracks in forecast.tracks.values() for track in tracks]:
        return [line for track in tracks[:MOST_RUNS] for line in success_lines(track, "logged success", GREY)]
    if forecast.plan.signals != ("success",):
        return []
    steps, wins = forecast.typical[1].rewards(next(iter(forecast.plan.buffers), ""))
    return success_lines(Track(steps, wins, "episodes", successes=wins), "success", GREY)


def _measure(forecast: Forecast, parameter: str, index: int, measure: Measure) -> list[Line]:
    """What the typical draw set against its thresholds, broken at each lesson change.

    Where a log gives a lesson no end, one draw would mislead, and only the threshold is drawn.
    """
    readings, ends = forecast.typical[1].of(parameter), forecast.plan.criteria[parameter]
    is_tested = ~np.isnan(readings.tested)
    values = np.where(is_tested, readings.tested, readings.measures)
    gap = np.full((2, 1), np.nan)
    measures = []
    thresholds = []
    for stay, criteria in zip(stays_of(forecast, parameter), ends, strict=False):
        within = readings.lessons == stay.lesson
        if criteria.measure != measure:
            continue
        if forecast.run and forecast.run.is_over:
            thresholds += [np.array([[stay.start, stay.end], [criteria.threshold] * 2]), gap]
            continue
        if not within.any():
            continue
        first, last = readings.steps[within][[0, -1]]
        if stay.exit and stay.exit.step is None:
            last = stay.end
            within &= readings.steps <= (_now(forecast) if forecast.run else stay.known_until)
        thresholds += [np.array([[first, last], [criteria.threshold] * 2]), gap]
        # Before the gate opens there is only the buffer's plain mean, which begins wildly.
        if (shown := within & (is_tested | (readings.counts > criteria.min_lesson_length / 5))).any():
            measures += [np.array(extremes(readings.steps[shown], values[shown], POINTS // len(ends))), gap]
    suffix = f" of {parameter}" if len(forecast.plan.criteria) > 1 else ""
    name, limit = ("success rate", "success threshold") if measure == "success" else ("smoothed measure", "threshold")
    name += suffix + (", in one draw" if forecast.run else "")
    lines = [_joined(name, measures, color(index))] if measures else []
    if thresholds:
        lines.append(replace(_joined(limit + suffix, thresholds, color(index) if suffix else ALERT), dash="dash"))
    return lines


def _joined(name: str, pieces: list[Floats], hue: str) -> Line:
    steps, values = np.hstack(pieces)
    return Line(name, steps, values, hue)


def _lesson_values(forecast: Forecast, parameter: str) -> list[float]:
    values = [lesson.value for lesson in forecast.plan.curriculum.parameters[parameter]]
    return [value.middle if isinstance(value, Sampler) else value for value in values]


def _parameter_panel(forecast: Forecast, parameter: str, index: int) -> Panel:
    """The parameter's value, with the band of each change that is still to come."""
    bands = [band for stay in stays_of(forecast, parameter) for band in _bands(forecast, stay)]
    median = replace(_median_values(forecast, parameter, index), in_legend=False)
    lines = [median, *_logged_values(forecast, parameter, index)]
    return Panel(short_title(parameter), lines, _PANEL_HEIGHT, shades=bands)


def _bands(forecast: Forecast, stay: Stay) -> Iterator[Shade]:
    """Where a lesson may end, in the lesson's colour, since bands can overlap."""
    if stay.known_until < stay.end:
        yield Shade(stay.known_until, stay.end, GREY, 0.2, "the log cannot tell")
    if (change := stay.exit) is None or change.logged or change.is_untimed or change.earliest is None:
        return
    pace, hue = forecast.pace(change.parameter, change.lesson), color(stay.lesson)
    if change.high is None:
        chance = f"{percent(change.probability)} of the draws end it"
        yield Shade(change.earliest / pace, stay.known_until, hue, 0.1, chance)
    else:
        yield Shade(change.earliest / pace, change.high / pace, hue, 0.22)


def _median_values(forecast: Forecast, parameter: str, index: int) -> Line:
    """The parameter's value from the end of the logged past, for as long as the forecast tells it."""
    values, now = _lesson_values(forecast, parameter), _now(forecast)
    stays = stays_of(forecast, parameter)
    ahead = stays[forecast.run.lesson(parameter) if forecast.run else 0 :] or stays[-1:]
    x = [now, *(stay.start for stay in ahead[1:]), max(ahead[-1].known_until, now)]
    y = [values[stay.lesson] for stay in (*ahead, ahead[-1])]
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
    shades = []
    for stay in stays_of(forecast, parameter):
        name = forecast.plan.curriculum.parameters[parameter][stay.lesson].name or str(stay.lesson)
        has_room = (stay.known_until - stay.start) / forecast.plan.horizon > _LETTER_WIDTH * len(name)
        label = name if has_room else str(stay.lesson)
        shades.append(Shade(stay.start, stay.known_until, color(stay.lesson), 0.09, label))
    return shades
