"""Every rate that a shipped answer states, against real torch."""

import re

import pytest

from schedlab.design.gallery import exercises
from schedlab.schedules.real_torch import optimizers

CURVES = {
    "1_two_decays": ["target", "target"],
    "2_back_to_the_base": ["target", "start"],
    "3_missing_warmup": ["start", "target", "target", "target"],
    "4_past_the_cosine": ["start", "start", "start"],
    "5_order_matters": ["start", "target"],
}
"""The curve that each "RATE at step N" of an answer speaks of."""


def real(schedule):
    longer = schedule.replace(length=100)
    return [o.param_groups[0]["lr"] for o in optimizers(longer.stack, longer.bases, longer.context())]


@pytest.mark.parametrize("name", exercises())
def test_an_answers_figures_are_torchs(name):
    design = exercises()[name]
    curves = {"start": design.schedules["learning_rate"], "target": design.exercise.target}
    stated = re.findall(r"(\d[\d.]*) at step (\d+)", design.exercise.answer)
    for (rate, step), curve in zip(stated, CURVES[name], strict=True):
        assert float(f"{real(curves[curve])[int(step)]:.3g}") == float(rate), (rate, step)
