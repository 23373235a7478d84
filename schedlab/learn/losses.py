"""A lesson on what a schedule does to the loss, on a real run."""

from dataclasses import replace

import numpy as np

from schedlab.core.numerals import show
from schedlab.forecast.loss import forecast_loss
from schedlab.learn import real_runs
from schedlab.learn.real_runs import LENGTH, PEAK, WARMUP
from schedlab.learn.tutorial import Control, Scene, Tutorial, covered, design_of
from schedlab.render import theme
from schedlab.render.chart import Panel
from schedlab.render.curves import curve_line
from schedlab.render.loss import loss_chart
from schedlab.schedules.outline import Outline, outline
from schedlab.schedules.shapes import Constant

_DECAY = 4000
"""The steps of the logged run's decay."""
_TIMES = {"Half as far, since the steps are smaller": 0.5, "About as far": 1, "Three times as far, or more": 3}


def late_decay(steps: int) -> Scene:
    model, schedule = real_runs.model_of(real_runs.LATE_DECAY), real_runs.late_decay(steps)
    earlier, before, last = np.interp([LENGTH - 2 * _DECAY, LENGTH - _DECAY, LENGTH], *model.runs[0].loss)
    forecast, constant = forecast_loss(model, schedule), real_runs.after_warmup(Constant(length=LENGTH - WARMUP))
    # A constant rate has no second term, so its loss at the same sum of rates is the first term alone.
    same_sum = forecast.rates.area_at(forecast.steps) / PEAK + WARMUP / 2
    first_term = forecast_loss(model, constant, same_sum).loss
    start, end = forecast_loss(model, constant, [LENGTH - steps, LENGTH]).loss
    cost, gain = first_term[-1] - end, first_term[-1] - forecast.final.loss
    alone = curve_line("the first term alone", Outline(forecast.steps, first_term), theme.color(1), dash="dash")
    chart = loss_chart(model, {f"both terms, with a decay over {steps:,} steps": forecast})
    chart = chart.with_lines(lambda lines: [*lines, alone])
    logged = loss_chart(model, {})
    rate = Panel("rate", [curve_line("learning rate", outline(real_runs.late_decay(_DECAY)), theme.color(0))], 0.4)
    return Scene(
        f"A language model trains at a constant {show(PEAK)}. From step {LENGTH - 2 * _DECAY:,} to "
        f"{LENGTH - _DECAY:,} its validation loss falls by {show(earlier - before, 2)}. Over the next {_DECAY:,} steps "
        "the rate decays in a straight line to a tenth.",
        "How far does the loss fall during the decay?",
        _TIMES,
        float((before - last) / (earlier - before)),
        f"It fell by {show(before - last, 2)}. The law that forecasts the loss has two terms.\n\n"
        "**Progress** grows with the sum of all rates so far. At a constant rate, it would take "
        f"{show(start - end, 2)} off over {steps:,} steps. A decay adds less to the sum, "
        f"which costs {show(cost, 2)}.\n\n"
        "**Noise** keeps the weights bouncing around the valley's floor, and more so at a higher rate. Each drop of "
        f"the rate takes some away, after a delay: this decay gains {show(gain, 2)}.\n\n"
        "So hold the rate to make progress, and decay late, but not so late that the loss has no time to follow.\n\n"
        f"*{real_runs.CREDIT}*",
        covered(replace(logged, panels=[*logged.panels, rate]), LENGTH - _DECAY, "logged"),
        chart,
        design_of("A late decay", schedule),
        LENGTH - _DECAY,
        real_runs.LATE_DECAY,
    )


LESSONS = [
    Tutorial(
        "decay",
        "Why a late decay drops the loss",
        "The last 4,000 steps of a real language model.",
        {"steps": Control("Forecast a decay over", (100, 300, 1000, 2000, 4000, 8000, 12_000, 16_000, 20_000), _DECAY)},
        late_decay,
    )
]
