"""The law's quick sum against the paper's formula, and the sampler against a posterior that is known."""

import numpy as np
import pytest

from schedlab.core.arrays import Series
from schedlab.forecast.loss.law import Shape, Units, depth, history
from schedlab.forecast.loss.rates import logged_rates, schedule_rates
from schedlab.forecast.loss.sampling import sample
from tests.loss_runs import COSINE, EARLY_DROP, LATE_DECAY, PEAK, RESTARTS, WARMUP, papers_drop, schedule

LONG = schedule({"constant": {"length": 300_000}}, {"step_decay": {"length": 250_001, "rate": 0.3}}, length=10**6)


@pytest.mark.parametrize("planned", [COSINE, LATE_DECAY, EARLY_DROP, RESTARTS, LONG])
def test_the_depth_is_the_papers_sum(planned):
    length, rates = planned.length, planned.values()
    steps = np.rint(length * np.array([0.04, 0.2, 0.201, 0.376, 0.55021, 0.81, 0.97, 1]))
    delay = 1 / (2.1 * PEAK ** (1 - 0.64) * length)
    shape = Shape(*np.array([[0.45], [0], [delay], [0.59], [0.64], [0], [0]]))
    found = depth(history(schedule_rates(planned, length), steps, Units(PEAK, length)), shape)[0]
    np.testing.assert_allclose(found, [papers_drop(rates, int(step)) / PEAK for step in steps], atol=0.004)


def test_the_area_is_the_sum_of_the_rate():
    steps = np.array([WARMUP, 550_201, 10**6])
    found = schedule_rates(LONG, 10**6).area_at(steps)
    np.testing.assert_allclose(found, np.cumsum(LONG.values())[steps], atol=PEAK)


def test_a_jump_between_two_rows_is_put_at_a_round_step():
    rates = logged_rates(Series(np.array([128.0, 7808, 7936, 8064, 8192]), np.array([3, 3, 3, 1, 1.0])), 128)
    assert rates.at(np.array([0, 64, 7999, 8000])).tolist() == [0, 1.5, 3, 1]


def test_an_epoch_holds_its_rate():
    rates = schedule_rates(schedule({"linear": {"length": 4}}, length=5, warmup=1, peak=1), 5, stride=100)
    assert rates.at(np.array([99, 100, 199, 200, 299])).tolist() == [0, 1, 1, 0.75, 0.75]


def test_the_sampler_finds_a_narrow_posterior_and_leaves_the_rest_to_the_prior():
    draws = sample(lambda x: -0.5 * ((x[:, 0] + x[:, 1] - 3) / 0.01) ** 2, 1000, 3, np.random.default_rng(1))
    turned = np.column_stack([draws[:, 0] + draws[:, 1], draws[:, 0] - draws[:, 1], draws[:, 2]])
    deviations = np.array([0.01, 2**0.5, 1])
    np.testing.assert_allclose((turned.mean(axis=0) - [3, 0, 0]) / deviations, 0, atol=0.15)
    np.testing.assert_allclose(turned.std(axis=0), deviations, rtol=0.1)
