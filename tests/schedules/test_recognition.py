"""A curve gets the same stages from a script, from `capture` and from Fit."""

import math
import random

import numpy as np
import pytest

import schedlab
from schedlab.design.fit import fit
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.recognition import recognise
from schedlab.schedules.fitting.samples import Samples
from schedlab.schedules.fitting.shapes import SHAPES

LENGTH = 1000
BASE = 0.003
WARM_UP = {"linear": {"start": 0, "end": 1, "length": 100}}


def after_warm_up(formula, *stages):
    return f"t / 100 if t < 100 else {formula}", {"sequence": {"stages": [WARM_UP, *stages]}}


def half_cosine(done):
    return f"(1 + math.cos(math.pi * {done})) / 2"


ALONE = {
    "linear": ("1 - 0.9 * t / 1000", {"linear": {"end": 0.1, "length": 1000}}),
    "cosine": (f"0.1 + 0.9 * {half_cosine('t / 1000')}", {"cosine": {"end": 0.1, "length": 1000}}),
    "one_minus_sqrt": ("1 - math.sqrt(t / 1000)", {"one_minus_sqrt": {"length": 1000}}),
    "exponential": ("0.997**t", {"ExponentialLR": {"gamma": 0.997}}),
    "inverse_sqrt": ("1 / math.sqrt(1 + t / 40)", {"inverse_sqrt": {"length": 40}}),
    "polynomial to 0": ("(1 - t / 1000) ** 0.9", {"polynomial": {"length": 1000, "power": 0.9}}),
    "polynomial": ("0.05 + 0.95 * (1 - t / 1000) ** 2.5", {"polynomial": {"end": 0.05, "length": 1000, "power": 2.5}}),
    "step_decay": ("0.5 ** (t // 300)", {"step_decay": {"length": 300, "rate": 0.5}}),
    "held levels": (
        "1 if t < 500 else 0.2 if t < 800 else 0.1",
        {"piecewise": {"points": [[0, 1], [500, 0.2], [800, 0.1]], "interpolation": "hold"}},
    ),
    "restarts": (
        f"0.8 ** (t // 300) * {half_cosine('(t % 300) / 300')}",
        {"repeat": {"stage": {"cosine": {"length": 300}}, "decay": 0.8}},
    ),
    "triangles": (
        "1 - abs(t % 200 - 100) / 100",
        {"repeat": {"stage": {"sequence": {"stages": [WARM_UP, {"linear": {"length": 100}}]}}}},
    ),
}
SEQUENCES = {
    "linear warm-up, then cosine, then linear to 0": after_warm_up(
        f"0.1 + 0.9 * {half_cosine('(t - 100) / 700')} if t < 800 else 0.1 * (1000 - t) / 200",
        {"cosine": {"end": 0.1, "length": 700}},
        {"linear": {"start": 0.1, "length": 200}},
    ),
    "linear warm-up, then one_minus_sqrt to 0": after_warm_up(
        "1 - math.sqrt((t - 100) / 900)", {"one_minus_sqrt": {"length": 900}}
    ),
    "linear warm-up, then a hold, then one_minus_sqrt to 0": after_warm_up(
        "1 if t < 800 else 1 - math.sqrt((t - 800) / 200)",
        {"constant": {"length": 700}},
        {"one_minus_sqrt": {"length": 200}},
    ),
    "linear warm-up, then inverse_sqrt": after_warm_up("math.sqrt(100 / t)", {"inverse_sqrt": {"length": 100}}),
    "linear warm-up, then polynomial": after_warm_up(
        "0.01 + 0.99 * (1 - (t - 100) / 900) ** 2", {"polynomial": {"end": 0.01, "length": 900, "power": 2}}
    ),
    "linear warm-up, then linear restarts": after_warm_up(
        "1 - (t - 100) % 250 / 250", {"repeat": {"stage": {"linear": {"length": 250}}}}
    ),
    "linear warm-up, then step_decay": after_warm_up(
        "0.5 ** ((t - 100) // 200)", {"step_decay": {"length": 200, "rate": 0.5}}
    ),
    "cosine restarts that stretch": (
        f"{half_cosine('t / 150')} if t < 150 else {half_cosine('(t - 150) / 300')} if t < 450 "
        f"else {half_cosine('(t - 450) / 600')}",
        {"repeat": {"stage": {"cosine": {"length": 150}}, "stretch": 2}},
    ),
}
CURVES = ALONE | SEQUENCES
BY_HAND = """\
import math
import torch

optimizer = torch.optim.SGD(model.parameters(), lr={base})
for t in range({length}):
    for group in optimizer.param_groups:
        group["lr"] = {base} * ({formula})
    optimizer.step()
"""
BY_LAMBDA = """\
import math
import torch

optimizer = torch.optim.SGD(model.parameters(), lr={base})
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda t: {formula})
for step in range({length}):
    optimizer.step()
    scheduler.step()
"""


def rates(name):
    function = eval(f"lambda t: {BASE} * ({CURVES[name][0]})", {"math": math})  # The formulas are this file's own.
    return np.array([function(step) for step in range(LENGTH + 1)], dtype=float)


def expected(name):
    return BASE, Schedule(base=BASE, length=LENGTH, stack=CURVES[name][1]).stack


def test_every_shape_of_the_table_is_tried_here():
    assert list(ALONE) == [shape.name for shape in SHAPES]


@pytest.mark.parametrize("script", [BY_HAND, BY_LAMBDA], ids=["by hand", "by a lambda"])
@pytest.mark.parametrize("name", CURVES)
def test_from_a_script(name, script, tmp_path):
    (tmp_path / "train.py").write_text(script.format(base=BASE, length=LENGTH, formula=CURVES[name][0]))
    schedule = schedlab.load(tmp_path / "train.py").schedules["learning_rate"]
    assert (schedule.base, schedule.stack) == expected(name)


@pytest.mark.parametrize("name", CURVES)
def test_from_a_function(name):
    schedule = schedlab.capture(rates(name).__getitem__, LENGTH).schedules["learning_rate"]
    assert (schedule.base, schedule.stack) == expected(name)


@pytest.mark.parametrize("name", CURVES)
def test_from_a_log_of_every_step(name):
    schedule = fit(range(LENGTH + 1), rates(name))[0].schedule
    assert (schedule.base, schedule.stack) == expected(name)


@pytest.mark.parametrize("name", list(SEQUENCES)[:5])
def test_from_a_log_of_some_steps_in_single_precision(name):
    steps = np.arange(10, LENGTH + 1, 10)
    best = fit(steps, rates(name)[steps].astype(np.float32))[0]
    assert (best.name, (best.schedule.base, best.schedule.stack)) == (name, expected(name))


def random_stack(rng, length):
    """A decay, perhaps after a warm-up and a hold."""
    warm_up = rng.choice([0, 5, length // 10])
    hold = rng.choice([0, length // 3])
    rest = length - warm_up - hold
    ramp = {"end": rng.choice([0, 0.1, 0.01]), "length": rest}
    decays = [
        *({kind: ramp} for kind in ("linear", "cosine", "one_minus_sqrt")),
        {"polynomial": ramp | {"power": rng.choice([0.5, 0.9, 2, 3])}},
        {"inverse_sqrt": {"length": rest // 5}},
        {"repeat": {"stage": {"cosine": ramp | {"length": rest // 3}}, "stretch": rng.choice([1, 2])}},
    ]
    rise = {rng.choice(["linear", "cosine"]): {"start": rng.choice([0, 0.1]), "end": 1, "length": warm_up}}
    stages = [rise] * bool(warm_up) + [{"constant": {"length": hold}}] * bool(hold) + [rng.choice(decays)]
    return {"sequence": {"stages": stages}} if len(stages) > 1 else stages[0]


def test_random_stacks_are_recognised_with_their_last_step_or_without():
    rng = random.Random(0)
    for _ in range(60):
        length = rng.choice([90, 300, 12_345])
        schedule = Schedule(base=1, length=length, stack=random_stack(rng, length))
        for values in (schedule.values(), schedule.values()[:-1]):
            assert recognise(Samples.of_every_step(values), 1) == schedule.stack
