"""The forecast on a small transformer that `benchmarks.loss_training` really trained."""

import numpy as np
import pytest

import schedlab
from harness.loss_ranking import RUNS, final_losses, fitted, schedule_names, score
from tests.loss_runs import codes


def test_one_run_ranks_the_others():
    found = score("cosine")
    assert len(schedule_names()) >= 12 and found.spearman >= 0.75 and found.covered >= 0.8


def test_a_noisy_training_loss_ranks_them_too():
    assert score("cosine", loss="train_loss").spearman >= 0.75


def test_only_the_run_that_overfits_is_said_to():
    with pytest.raises(schedlab.InputError, match="overfits: its validation loss rises"):
        fitted("overfit")
    assert codes(fitted("restarts", "constant", "step_50_75", "wsd_linear_5", "exponential")) == []


def test_todays_suggestion_is_near_the_one_that_was_trained_and_beat_cosine():
    trained = schedlab.load(RUNS / "suggested.yaml").schedules["learning_rate"]
    suggested = schedlab.suggest(fitted("cosine"), trained.length).forecast.schedule
    assert np.abs(suggested.values() - trained.values()).mean() < 0.05 * trained.base
    assert max(final_losses("suggested")) < np.mean(final_losses("cosine"))
