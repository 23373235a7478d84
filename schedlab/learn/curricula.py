"""Lessons on when an ML-Agents lesson ends."""

from typing import Any

import numpy as np

from schedlab.core.numerals import percent, show
from schedlab.curriculum.rules import SMOOTHING
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.simulation import simulate
from schedlab.learn.tutorial import Control, Scene, Tutorial, design_of, side, stops
from schedlab.render import theme
from schedlab.render.chart import Chart, Line, Panel, dots
from schedlab.render.curriculum import forecast_chart
from schedlab.schedules import Run, Schedule

_STEPS, _EPISODE = 300_000, 100
_STEADY = {"half_time": 1e-6, "drop": 0, "ceiling_drop": 0}
"""A learner that is at its ceiling from the first episode on."""


def _simulated(title: str, learner: dict[str, Any], *criteria: dict[str, Any]) -> tuple[Design, Forecast]:
    lessons = [{"value": index, "completion_criteria": one} for index, one in enumerate(criteria)]
    curriculum = {"parameters": {"difficulty": [*lessons, {"value": len(lessons)}]}, "learner": _STEADY | learner}
    schedule = Schedule(base=3e-4, clock="env_steps", length=_STEPS)
    design = design_of(title, schedule, curriculum=curriculum, run=Run(episode_length=_EPISODE))
    return design, simulate(design)


def _rewards(design: Design, forecast: Forecast, close_up: bool = False) -> Chart:
    """The rewards on their lessons. A close-up ends a while after the first change, if there is one."""
    chart, step = forecast_chart(design, forecast), forecast.changes[0].step
    end = min(3 * step, _STEPS) if close_up and step else _STEPS
    return Chart(chart.x_title, chart.panels[:1], end=end)


def _episodes(mean: float, spread: float, threshold: float) -> Chart:
    """The first episodes of such an agent, beside the lesson's threshold."""
    count = 200
    rewards = np.random.default_rng(0).normal(mean, spread, count)
    ends = np.array([0.0, count])
    lines = [
        dots("one episode's reward", np.arange(1.0, count + 1), rewards, theme.GREY),
        Line("mean reward", ends, np.full(2, mean), theme.color(0)),
        Line("threshold", ends, np.full(2, threshold), theme.ALERT, dash="dash"),
    ]
    return Chart("episodes", [Panel("reward", lines)])


def smoothing(reward: float, threshold: float) -> Scene:
    gate = 100
    learner = {"start": reward - 1, "ceiling": reward, "noise": 0.02}
    design, forecast = _simulated("Smoothing", learner, {"threshold": threshold, "min_lesson_length": gate})
    change, first = forecast.changes[0], (1 - SMOOTHING) * reward
    outcome = f"It ends at step {change.step:,}." if change.step else "It does not end."
    return Scene(
        f"Every episode's reward is about {reward}. The lesson has `threshold: "
        f"{threshold}`, `min_lesson_length: {gate}` "
        "and `signal_smoothing: true`, which is the default.",
        "Does the lesson end?",
        {"Never: the reward is below the threshold": 0, f"Yes, as soon as {gate} episodes are in": 1},
        change.probability,
        f"{outcome} The smoothed value starts at 0, so the first test sees {SMOOTHING} × 0 + {1 - SMOOTHING} × "
        f"({reward}) = {show(first)}, which is {'above' if first > threshold else 'not above'} {threshold}. "
        "With negative thresholds, turn `signal_smoothing` off.",
        _episodes(reward, learner["noise"], threshold),
        _rewards(design, forecast, close_up=True),
        design,
    )


def noise(gate: int, spread: float) -> Scene:
    mean, threshold = 0.7, 0.8
    learner = {"start": mean - 1, "ceiling": mean, "noise": spread}
    design, forecast = _simulated("Noise", learner, {"threshold": threshold, "min_lesson_length": gate})
    change = forecast.changes[0]
    when = f", typically at step {change.step:,}" if change.step else ""
    return Scene(
        f"The agent has stopped learning at a mean reward of {mean}. Single episodes scatter around that by {spread}. "
        f"The lesson has `threshold: {threshold}` and `min_lesson_length: {gate}`.",
        f"In a run of {_STEPS // _EPISODE:,} episodes, does the lesson end?",
        {"Hardly ever": 0, "In about one run of three": 1 / 3, "In about two of three": 2 / 3, "Nearly always": 1},
        change.probability,
        f"It ends in {percent(change.probability)} of the runs{when}. The mean of {gate} episodes scatters by "
        f"{spread} / √{gate} = {show(spread / gate**0.5, 2)}, and it is tested "
        "again and again, so one lucky stretch is "
        "enough. A longer `min_lesson_length` makes a threshold mean what it says.",
        _episodes(mean, spread, threshold),
        _rewards(design, forecast, close_up=True),
        design,
    )


def buffer(later_gate: int) -> Scene:
    gate, learner = 20, {"start": 0, "ceiling": 1, "noise": 0.05, "half_time": 0.05}
    first = {"threshold": 0.7, "min_lesson_length": gate}
    design, forecast = _simulated("The buffer", learner, first, {"threshold": 0.9, "min_lesson_length": later_gate})
    before = _simulated("", learner, first, {"threshold": 0.9, "min_lesson_length": gate})
    short = before[1].changes[0].step or _STEPS
    step = forecast.changes[0].step or _STEPS
    return Scene(
        f"An agent that improves steadily has two lessons to pass, each with `min_lesson_length: {gate}`. "
        f"The first ends at step {short:,}. You raise that of the **second** one to {later_gate}.",
        "When does the **first** lesson end now?",
        {"Sooner": -1, "At the same step": 0, "Later": 1},
        side(step - short),
        f"It ends at step {step:,}, where it ended at {short:,}. A behavior has one buffer of rewards, as long as the "
        "largest `min_lesson_length` of any of its lessons, and the measure is the mean of all of it. "
        f"So the first lesson now averages up to {later_gate} episodes, the poor early ones included.",
        _rewards(*before),
        _rewards(design, forecast),
        design,
        short,
    )


LESSONS = [
    Tutorial(
        "smoothing",
        "Smoothing starts at 0",
        "A reward that stays just below a negative threshold.",
        {
            "reward": Control("Reward", stops(-2, -1, 0.25), -1),
            "threshold": Control("threshold", stops(-0.9, -0.5, 0.1), -0.8),
        },
        smoothing,
    ),
    Tutorial(
        "buffer",
        "One buffer for all lessons",
        "A later lesson's min_lesson_length is raised.",
        {"later_gate": Control("The second lesson's min_lesson_length", (50, 100, 200, 300, 500, 1000), 1000)},
        buffer,
    ),
    Tutorial(
        "noise",
        "Noise passes a threshold",
        "An agent that has stopped learning, with noisy rewards.",
        {
            "gate": Control("min_lesson_length", (10, 20, 50, 100, 200, 500), 20),
            "spread": Control("Scatter of one episode", (0.1, 0.2, 0.4, 0.8), 0.4),
        },
        noise,
    ),
]
