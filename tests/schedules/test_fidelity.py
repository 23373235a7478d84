import random

import numpy as np
import pytest
import yaml

from schedlab.core import limits
from schedlab.core.errors import ExportRefused, InputError
from schedlab.schedules import Schedule
from schedlab.schedules.fitting import measure
from schedlab.schedules.fitting.fidelity import Tolerance
from tests.frameworks.designs import CHAIN_VALUES, chain, design, export, interpolate, schedule
from tests.random_designs import operator_tree


def knots(result, key="lr"):
    return yaml.safe_load(result.text)["config"][key]


def random_design(seed, length):
    rng = random.Random(seed)
    clock = rng.choice(["env_steps", "env_steps", "updates"])
    stack = operator_tree(rng, length)
    tolerance = rng.choice(
        [None, Tolerance(0.05), Tolerance(0.003), Tolerance(0.1, "relative"), Tolerance(1e-5, "absolute")]
    )
    wanted = design(schedule(stack, 1e-3, length, clock), run={"steps_per_update": 7, "episode_length": 1})
    return wanted, tolerance, np.arange(length + 1) * (7 if clock == "updates" else 1)


def followed(to, text, steps):
    """The target's own arithmetic on the exported text."""
    if to == "ga3c":
        value = {line.split()[0]: float(line.split()[2]) for line in text.splitlines() if " = " in line}
        start, end, count = value["LEARNING_RATE_START"], value["LEARNING_RATE_END"], value["ANNEALING_EPISODE_COUNT"]
        return start + (end - start) * np.minimum(steps, count - 1) / count
    if to == "rllib":
        return interpolate(yaml.safe_load(text)["config"]["lr"], steps)
    [behavior] = yaml.safe_load(text)["behaviors"].values()
    values = behavior["hyperparameters"]
    if to == "mlagents-plugin":
        return interpolate(values["learning_rate_points"], steps)
    left = 1 - steps / behavior["max_steps"] if values["learning_rate_schedule"] == "linear" else np.ones(len(steps))
    return (values["learning_rate"] - 1e-10) * left + 1e-10


@pytest.mark.parametrize("to", ["rllib", "mlagents", "mlagents-plugin", "ga3c"])
@pytest.mark.parametrize("length", [40, 30_011])
def test_the_stated_error_is_never_below_the_true_one(to, length, monkeypatch):
    # So that the longer run is bounded like one that is too long to walk.
    monkeypatch.setattr(measure, "WALKED", 100)
    for seed in range(30):
        wanted, tolerance, steps = random_design(seed, length)
        result = export(wanted, to, tolerance=tolerance)
        [fidelity], designed = result.fidelity, wanted.schedules["learning_rate"].values()
        errors = np.abs(followed(to, result.text, steps) - designed)
        assert errors.max() <= fidelity.error + 1e-19, seed
        assert fidelity.error <= 1.01 * errors.max() + 1e-12, seed
        if fidelity.relative_error not in (None, np.inf):
            assert (errors <= fidelity.relative_error * designed + 1e-18)[designed > 0].all(), seed
        assert fidelity.faithful or to in ("mlagents", "ga3c"), seed


def test_a_spike_between_the_samples_of_a_long_run_is_counted():
    spike = {"piecewise": {"points": [[0, 1], [7_654_320, 1], [7_654_321, 3], [7_654_322, 1]]}}
    wanted = design(schedule({"multiply": {"stages": [spike, {"cosine": {"end": 0.99}}]}}, 1, 10**10))
    [fidelity] = export(wanted, "mlagents").fidelity
    assert fidelity.step == 7_654_321 and 2 <= fidelity.error < 2.02
    assert export(wanted, "rllib").faithful


@pytest.mark.parametrize("length", [1000, 100_000, 30_000_000, 10**11])
def test_warm_up_with_cosine_takes_at_most_12_knots_for_1_percent(length):
    wanted = design(schedule(length=length))
    result = export(wanted, "rllib", tolerance=Tolerance.parse("1%"))
    steps = np.linspace(0, length, 1001).round()
    assert len(knots(result)) <= 12 and [length // 10, 3e-4] in knots(result)
    assert np.abs(interpolate(knots(result), steps) - wanted.schedules["learning_rate"].values(steps)).max() <= 3e-6
    assert result.faithful and all(type(step) is int and type(value) is float for step, value in knots(result))


def test_a_relative_tolerance_holds_over_nine_decades():
    wanted = design(schedule({"exponential": {"rate": 1e-9}}, 1, 10**7))
    result = export(wanted, "rllib", tolerance=Tolerance(0.02, "relative"))
    steps = np.arange(0, 10**7 + 1, 997)
    assert np.abs(interpolate(knots(result), steps) / 1e-9 ** (steps / 1e7) - 1).max() <= 0.02
    assert len(knots(result)) < 60


def test_jumps_stay_jumps():
    stairs = design(schedule({"step_decay": {"length": 400, "rate": 0.1}}, 1, 1000))
    assert knots(export(stairs, "rllib")) == [[0, 1], [400, 1], [400, 0.1], [800, 0.1], [800, 0.01]]
    drop = design(schedule({"MultiStepLR": {"milestones": [3], "gamma": 0.5}}, 1, 10, "updates"))
    assert knots(export(drop, "rllib")) == [[0, 1], [12_000, 1], [12_000, 0.5]]
    restarts = design(schedule({"repeat": {"stage": {"cosine": {"length": 250_000}}}}, 1, 999_999))
    steps = [step for step, _ in knots(export(restarts, "rllib"))]
    assert [steps.count(step) for step in (250_000, 500_000, 750_000)] == [2, 2, 2]


def test_a_short_chain_is_exact_unless_a_tolerance_asks_for_fewer_knots():
    exact = knots(export(chain(), "rllib"))
    assert interpolate(exact, np.arange(21) * 4000) == pytest.approx(CHAIN_VALUES, rel=1e-11, abs=0)
    assert len(knots(export(chain(), "rllib", tolerance=Tolerance(0.01)))) < 8


def test_a_curve_that_needs_too_many_knots_says_how_far_off_it_is():
    result = export(design(schedule({"repeat": {"stage": {"linear": {"length": 10}}}}, 1, 10**6)), "rllib")
    assert len(result.fidelity[0].followed.knots) <= limits.KNOTS
    assert not result.faithful and result.fidelity[0].error >= 0.45


@pytest.mark.parametrize("to", ["rllib", "rllib-python", "mlagents", "mlagents-plugin"])
@pytest.mark.parametrize(
    ("stack", "cause"),
    [
        ({"ConstantLR": {"factor": 0, "total_iters": 5}}, "torch raises at step 5"),
        ({"linear": {"end": -1}}, "learning rate is -1"),
        ({"exponential": {"rate": 1e9, "length": 1}}, "out of all range"),
    ],
)
def test_a_curve_that_no_trainer_can_run_is_refused(to, stack, cause):
    with pytest.raises(ExportRefused, match=cause):
        export(design(Schedule(base=1, length=100, stack=stack)), to)


@pytest.mark.parametrize(("text", "mode"), [("0", "peak"), ("150%", "peak"), ("x", "relative"), ("1%", "absolute")])
def test_a_senseless_tolerance_is_refused(text, mode):
    with pytest.raises(InputError, match="tolerance"):
        Tolerance.parse(text, mode)
