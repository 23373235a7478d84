"""Lessons that end on a success rate, and Gymnasium's test after each episode."""

import numpy as np
import pytest

import schedlab
from harness.curricula import design_of, lessons, table
from schedlab.forecast.lessons.lesson_status import why
from schedlab.forecast.lessons.simulation import simulate
from schedlab.forecast.lessons.tuning import tune
from schedlab.frameworks.gymnasium.code import curriculum_data
from schedlab.frameworks.gymnasium.lessons import Lessons


def design(*ends, max_steps=1000):
    made = design_of(lessons(*ends), max_steps)
    return made.replace(curriculum=made.curriculum.replace(rules="gymnasium"))


def log(rewards, successes):
    return table(step=range(10, 10 * len(rewards) + 1, 10), reward=rewards, is_success=successes)


def success(threshold, gate=10):
    return {"measure": "success", "threshold": threshold, "min_lesson_length": gate}


def steps(forecast):
    return [change.step for change in forecast.changes]


def test_the_rate_ends_a_lesson_whatever_the_reward():
    # The last ten episodes first hold eight successes at the 28th.
    assert steps(simulate(design(success(0.75)), log([-5] * 100, [0] * 20 + [1] * 80), draws=5)) == [280]
    assert steps(simulate(design(success(0.75)), log([99] * 100, [0] * 100), draws=5)) == [None]


def test_the_smoothed_reward_of_one_lesson_does_not_pass_the_success_rate_of_the_next():
    mixed = design({"threshold": 50, "min_lesson_length": 10}, success(0.75))
    successes = [0] * 40 + [1] * 60
    assert steps(simulate(mixed, log([100] * 100, successes), draws=5)) == [100, 480]
    exported = Lessons(curriculum_data(mixed.curriculum))
    assert [10 * n for n, won in enumerate(successes, 1) if exported.add_episode(10 * n, 100, bool(won))] == [100, 480]


def test_smoothing_moves_once_an_episode():
    # From the fifth episode on it is 0.75, 0.9375, 0.984 and 0.996.
    smoothed = design({"threshold": 0.99, "min_lesson_length": 5})
    assert steps(simulate(smoothed, log([1] * 100, [0] * 100), draws=5)) == [80]


def test_a_log_without_successes_is_refused():
    with pytest.raises(schedlab.InputError, match="which episodes succeeded"):
        simulate(design(success(0.5)), table(step=range(10, 1001, 10), reward=[1] * 100))


def test_the_explanation_names_the_rate():
    forecast = simulate(design(success(0.75)), log([3] * 100, [0, 1] * 50), draws=5)
    assert "success rate of 0.5" in why(forecast, "p", 500)


def test_a_synthetic_learner_meets_higher_rates_later():
    easy, hard = (simulate(design(success(rate, 100), max_steps=500_000), draws=30).changes[0] for rate in (0.4, 0.8))
    assert easy.step < hard.step < 500_000


def test_a_rate_is_tuned_to_a_start():
    rates = np.linspace(0, 1, 10_000)
    won = (np.random.default_rng(0).random(len(rates)) < rates).astype(int)
    proposal = tune(design(success(0.9, 400), max_steps=100_000), log([0] * len(rates), won), [60_000])
    # The last 400 episodes lag the rate by 0.02, and their noise crosses a little before their mean.
    assert proposal.thresholds[0] == pytest.approx(0.6, abs=0.06)


def test_a_rate_that_cannot_be_passed_is_an_error():
    assert any(found.severity == "error" and "success" in found.message for found in schedlab.check(design(success(1))))


@pytest.mark.parametrize("ends", [success(0.5), {"threshold": -150, "min_lesson_length": 10}])
def test_a_sparse_reward_that_is_not_yet_found_is_not_called_out_of_reach(ends):
    young = log([-200] * 100, [0] * 100)
    [change] = simulate(design(ends, max_steps=10_000), young, draws=20).changes
    assert change.is_untimed and "lowest value" in change.doubt.message
    assert "threshold-unreachable" not in [f.code for f in schedlab.check(design(ends, max_steps=10_000), trace=young)]


@pytest.mark.parametrize("measure", ["success", "reward"])
def test_the_first_failures_in_a_lesson_are_not_its_ceiling(measure):
    won = (np.random.default_rng(0).random(400) < np.linspace(0, 0.9, 400)).astype(int).tolist() + [0] * 25
    rows = table(step=range(10, 4251, 10), reward=won, is_success=won, **{"lesson/p": [0] * 400 + [1] * 25})
    ends = {"measure": measure, "threshold": 0.7, "min_lesson_length": 50}
    assert simulate(design(ends, ends, max_steps=100_000), rows, from_now=True).changes[1].probability > 0.3


def test_no_fix_sets_a_rate_that_nothing_can_fail():
    found = schedlab.check(design(success(0.5)), trace=log([0] * 100, [0] * 100))
    assert [each.fix for each in found if each.code == "threshold-unreachable"] == [None]
