"""The forecast's chart, with a handle on each threshold, and the rough forecasts that a drag shows."""

import math
from dataclasses import replace

import numpy as np

from schedlab.core.numerals import show
from schedlab.forecast.lessons import draws
from schedlab.forecast.lessons.doubts import doubts_of
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.plans import make_plan
from schedlab.forecast.lessons.simulation import simulate
from schedlab.logs import Trace
from schedlab.render.curriculum import forecast_chart
from schedlab.render.stays import stays_of
from schedlab.ui import charts, controls, fields, page
from schedlab.ui.charts import Frame
from schedlab.ui.controls import Node
from schedlab.ui.curriculum import forecasts
from schedlab.ui.outcomes import Preview
from schedlab.ui.workspace import Workspace

STEP = "curriculum.step"
FRAMES = 13
_EPISODES = 60_000
"""In all the draws of one frame."""
_MOST_DRAWS = 9
_FITTED_COST = 1.6
"""A draw from a log takes about so many times as long as a synthetic one, so a frame has fewer."""
_MOST_HANDLES = 30
_HIGHEST_RATE = 0.99
"""A measure must be above its threshold, and no success rate is above 1."""
_FEW_PANELS = 4
"""So many fit into the window, with the lesson in play under them."""


def sketcher(space: Workspace) -> fields.Sketcher:
    """Frames for edits of this workspace's lessons: a few draws by the same learner, from now or of a new run."""

    def sketch(edited: Workspace) -> Frame:
        design, trace, seed = forecasts.shown(edited), forecasts.rewards_of(space), forecasts.seed(space)
        now, from_now = forecasts.shown(space) if trace else design, forecasts.question(space).from_now
        one = page.session().remembered(
            "sketch",
            (now, trace, seed, from_now),
            lambda: simulate(now, trace, seed, draws=1, fresh=not from_now, from_now=from_now),
        )
        affordable = min(_EPISODES / max(one.reward_model.episodes, 1), _MOST_DRAWS)
        count = max(int(affordable / (_FITTED_COST if trace else 1)), 1)
        rough = draws.forecast(make_plan(design, trace, [])[0], one.reward_model, seed, count)
        rough = replace(rough, tracks=one.tracks, data_end=one.data_end, run=one.run, fresh=one.fresh)
        if trace:
            rough = replace(rough, reach=one.reach)
            rough = replace(rough, doubts=doubts_of(rough))
        drawn = forecast_chart(
            forecasts.as_asked(space, design), rough, chosen=forecasts.chosen_parameter(space), with_rewards=False
        )
        drawn = drawn.with_lines(lambda lines: [line for line in lines if line.mode != "markers"])
        return {"panels": [charts.panel(each) for each in drawn.panels], "end": rough.plan.horizon}

    return sketch


def _rounded(value: float, reach: float) -> float:
    return round(value, 2 - math.floor(math.log10(reach))) if reach > 0 else value


def _handle(forecast: Forecast, parameter: str, index: int, start: float, end: float) -> controls.Listener:
    plan, criteria = forecast.plan, forecast.plan.criteria[parameter][index]
    # Progress is a share of the watched behavior's own run.
    whole = next((plan.max_steps[name] / plan.pace(name) for name in plan.watched(criteria)), plan.horizon)
    is_rate, is_level = criteria.measure == "success", criteria.measure != "progress"
    means, extremes = ((0, 1), (0, 1)) if is_rate else (forecast.reward_model.means, forecast.reward_model.rewards)
    low, high = min(*means, criteria.threshold), max(*means, criteria.threshold)
    put = forecasts.edit(lambda curriculum, value: curriculum.with_criteria(parameter, index, threshold=value))

    def moved(space: Workspace, at: float) -> Workspace:
        if is_rate:
            return put(space, round(min(max(at, 0), _HIGHEST_RATE), 2))
        return put(space, _rounded(at, (high - low) * 0.99) if is_level else round(min(max(at / whole, 0), 1), 3))

    def preview(space: Workspace, all_frames: bool) -> Preview:
        margin = 0 if is_rate else (high - low) / 10 or 0.1
        at = [*np.linspace(low - margin, high + margin, FRAMES), *extremes, criteria.threshold]
        at = sorted(set(map(float, at))) if is_level else list(np.linspace(0, whole, FRAMES))
        near = None if all_frames else criteria.threshold * (1 if is_level else whole)
        return Preview(fields.fan(at, lambda value: moved(space, value), sketcher(space), near))

    label = (
        f"Threshold of {plan.curriculum.lesson_name(parameter, index)} of {parameter}: {show(criteria.threshold, 6)}"
    )
    if is_level:
        place = {"x": (start + end) / 2, "y": criteria.threshold, "moves": "y", "least": (high - low) / 100}
        place["panel"] = plan.signals.index(criteria.measure)
    else:
        place = {"x": min(criteria.threshold, 1) * whole, "y": None, "moves": "x", "least": whole / 1000}
    return controls.Listener(
        f"threshold.{parameter}.{index}",
        lambda space, to: moved(space, to["y" if is_level else "x"]),
        preview=preview,
        grip={"label": label, **place},
    )


def chart(space: Workspace, forecast: Forecast, trace: Trace | None) -> Node:
    """Only the chosen parameter has handles, since two parameters' thresholds often lie on each other.

    From now on, the thresholds that the run has passed move nothing, and have none.
    """
    design = forecasts.as_asked(space, forecasts.shown(space))
    chosen = forecasts.chosen_parameter(space)
    run = forecast.run if forecasts.question(space).from_now else None
    now, present = (run.now, run.lesson(chosen)) if run and chosen in run.plan.criteria else (0.0, 0)
    stays = stays_of(forecast, chosen) if chosen in forecast.plan.criteria else []
    handles = [
        _handle(forecast, chosen, stay.lesson, max(stay.start, now), stay.end)
        for stay in stays[present:]
        if stay.exit and max(stay.start, now) < forecast.plan.horizon
    ]
    clicks = controls.Listener("forecast.click", lambda space, x: space.choose(STEP, max(round(x), 0)))
    node = page.session().remembered(
        "forecast.chart",
        (design, forecast, chosen),
        lambda: charts.chart("curriculum", forecast_chart(design, forecast, trace, chosen)),
    )
    fills_window = len(node.panels) <= _FEW_PANELS
    return replace(
        node, children=[clicks, *handles[:_MOST_HANDLES]], live=True, tall=fills_window, clicks="forecast.click"
    )
