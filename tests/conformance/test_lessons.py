"""What the lessons say of ML-Agents and RLlib, against the real ones."""

import re
from functools import partial

import numpy as np
import pytest
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.utils.schedules import PolynomialSchedule

from harness.curricula import for_mlagents, lessons
from schedlab.design.file import to_data
from schedlab.learn import LESSONS
from tests.conformance.real_mlagents import lesson_changes, probe

RATE = 3e-4
EPISODE, RUN = 100, 300_000
TESTS_PER_EPISODE = 4
"""The trainer tests at every step. After four tests, smoothing has all but caught up with the mean."""


def options(key, control):
    return LESSONS[key].controls[control].options


def ppo_rates(updates, collected, batch, iterations, **settings):
    """The rate of each update of a real PPO run, and that after the last."""
    config = PPOConfig().environment("CartPole-v1").env_runners(num_env_runners=0)
    config.training(lr=RATE, train_batch_size_per_learner=collected, minibatch_size=batch, num_epochs=2)
    algo = config.update_from_dict(settings).build_algo()
    for _ in range(iterations + 1):
        algo.train()
    algo.stop()
    assert [row["step"] for row in updates] == [collected * (n + 1) for n in range(iterations + 1)]
    return [row["default_optimizer"] for row in updates]


@pytest.mark.usefixtures("cluster")
def test_rllib_steps_a_torch_scheduler_once_for_each_update(updates):
    scene = LESSONS["step"].scene(collected=500, batch=128)
    linear = partial(torch.optim.lr_scheduler.LinearLR, start_factor=1, end_factor=0, total_iters=1_000_000)
    falls = -np.diff(ppo_rates(updates, 500, 128, 3, _torch_lr_scheduler_classes=[linear]))
    assert falls == pytest.approx(falls[0], rel=1e-6)
    assert scene.truth == pytest.approx(RATE - falls[0] * 1_000_000 / 500, rel=1e-8)


@pytest.mark.usefixtures("cluster")
def test_rllibs_knots_count_environment_steps(updates):
    rates = ppo_rates(updates, 200, 64, 3, lr=[[0, RATE], [800, 0.0]])
    assert rates == pytest.approx([RATE, 0.75 * RATE, 0.5 * RATE, 0.25 * RATE], rel=1e-6)


@pytest.mark.parametrize("exponent", options("power", "exponent"))
def test_the_polynomial_is_rllibs(exponent):
    real, scene = PolynomialSchedule(10_000, 0.0, None, RATE, exponent), LESSONS["power"].scene(exponent=exponent)
    assert scene.truth == pytest.approx(real.value(5000))
    mean = np.mean([real.value(step) for step in range(10_000)]) / RATE
    assert float(re.search(r"its mean is ([\d.]+)%", scene.moral)[1]) == pytest.approx(100 * mean, abs=0.07)


def config(folder, max_steps, *kinds):
    """Every schedule is left at the trainer's default."""
    sizes = {"ppo": "buffer_size: 64, num_epoch: 1", "sac": "buffer_size: 2000, steps_per_update: 100"}
    lines = [
        f"  {kind}: {{trainer_type: {kind}, max_steps: {max_steps}, hyperparameters: {{batch_size: 32, {sizes[kind]}}},"
        " network_settings: {hidden_units: 8, num_layers: 1}}"
        for kind in kinds
    ]
    (folder / f"{max_steps}.yaml").write_text("\n".join(["behaviors:", *lines, ""]))
    return folder / f"{max_steps}.yaml"


def column(rows, name):
    return np.array([float(step) for step in rows]), np.array([row[name] for row in rows.values()])


def test_ppo_anneals_over_environment_steps_and_sac_stays_constant(tmp_path):
    length = 4000
    trained = probe("train", config(tmp_path, length, "ppo", "sac"), tmp_path / "run")
    assert set(column(trained["sac"], "learning_rate")[1]) == {RATE}
    steps, rates = column(trained["ppo"], "learning_rate")
    assert rates == pytest.approx(RATE * np.maximum(1 - steps / length, 0), abs=2e-10)
    for share in options("linear", "share"):
        last = np.interp(np.linspace(length * (1 - share), length, 1000), steps, rates)
        assert LESSONS["linear"].scene(share=share).truth == pytest.approx(last.mean() / RATE, abs=0.005)


def test_a_resume_with_more_steps_redraws_every_line(tmp_path):
    first, second = config(tmp_path, 2000, "ppo"), config(tmp_path, 4000, "ppo")
    rows = probe("resume", first, second, tmp_path / "run", "1800")["ppo"]
    for name, start, end in (("learning_rate", RATE, 1e-10), ("beta", 5e-3, 1e-5), ("epsilon", 0.2, 0.1)):
        steps, values = column(rows, name)
        assert 1800 < steps[0] < 2000
        assert values == pytest.approx(start + (end - start) * steps / 4000)
    line = np.polyfit(*column(rows, "learning_rate"), 1)
    assert LESSONS["longer"].scene(done=0.9, times=2).truth == pytest.approx(np.polyval(line, 1800), rel=1e-4)


def case(parameters, rewards, max_steps=RUN):
    events = [
        event
        for number, reward in enumerate(rewards, 1)
        for event in ([number * EPISODE, "A", reward], *[[number * EPISODE]] * TESTS_PER_EPISODE)
    ]
    for lesson in (lesson for ends in parameters.values() for lesson in ends[:-1]):
        lesson["completion_criteria"]["behavior"] = "A"
    return {"parameters": for_mlagents(parameters), "max_steps": {"A": max_steps}, "events": events}


def lessons_of(scene):
    return to_data(scene.design)["curriculum"]["parameters"]


def first_changes(cases):
    return [changes[0][2] if changes else None for changes in lesson_changes(cases)]


def test_a_progress_threshold_moves_with_max_steps():
    cases = [case({"p": lessons(0.5, measure="progress")}, [0] * 40, length) for length in (2000, 4000)]
    assert first_changes(cases) == [1100, 2100]


def test_smoothing_passes_a_threshold_where_the_lesson_says():
    settings = [(r, t) for r in options("smoothing", "reward") for t in options("smoothing", "threshold")]
    scenes = [LESSONS["smoothing"].scene(reward=reward, threshold=threshold) for reward, threshold in settings]
    cases = [case(lessons_of(scene), [reward] * 300) for scene, (reward, _) in zip(scenes, settings, strict=True)]
    # The lesson calls smoothing the default, so the trainer is not told of it.
    for each in cases:
        del each["parameters"]["difficulty"]["curriculum"][0]["completion_criteria"]["signal_smoothing"]
    steps = first_changes(cases)
    assert set(steps) == {None, 100 * EPISODE}
    for scene, step in zip(scenes, steps, strict=True):
        assert scene.right.startswith("Yes" if step else "Never")
        assert scene.moral.startswith(f"It ends at step {step:,}." if step else "It does not end.")


def test_a_later_gate_delays_the_first_lesson_by_as_much_as_the_lesson_says():
    scenes = [LESSONS["buffer"].scene(later_gate=gate) for gate in options("buffer", "later_gate")]
    rewards = (1 - 0.5 ** (np.arange(1, 1000) * EPISODE / (0.05 * RUN))).tolist()
    short = {"difficulty": lessons(0.7, 0.9, min_lesson_length=20)}
    before, *steps = first_changes([case(parameters, rewards) for parameters in (short, *map(lessons_of, scenes))])
    for scene, step in zip(scenes, steps, strict=True):
        stated = re.match(r"It ends at step (\d+) where it ended at (\d+)", scene.moral.replace(",", ""))
        assert step > before and scene.right == "Later"
        assert (int(stated[1]), int(stated[2])) == pytest.approx((step, before), rel=0.04)


@pytest.mark.parametrize(("gate", "spread", "runs"), [(20, 0.4, 10), (100, 0.4, 50), (100, 0.1, 10)])
def test_noise_passes_a_threshold_as_often_as_the_lesson_says(gate, spread, runs):
    scene = LESSONS["noise"].scene(gate=gate, spread=spread)
    rewards = np.random.default_rng(0).normal(0.7, spread, (runs, RUN // EPISODE)).tolist()
    passed = [step is not None for step in first_changes([case(lessons_of(scene), each) for each in rewards])]
    assert scene.right == min(scene.guesses, key=lambda guess: abs(scene.guesses[guess] - np.mean(passed)))
