"""Forecasts and readers against real runs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from harness import curriculum_cuts
from harness import curriculum_forecasts as study
from schedlab.forecast.lessons.simulation import simulate
from schedlab.frameworks import open_design
from schedlab.logs import read_trace
from tests.frameworks.designs import RUNS


def test_episode_files_give_most_changes_to_half_a_percent():
    hits = []
    for truth in RUNS.glob("**/lesson_changes.csv"):
        design = open_design(truth.with_name("configuration.yaml"))
        forecast = simulate(design, read_trace(truth.with_name("episodes.csv")))
        for row in csv.DictReader(truth.read_text().splitlines()):
            step = forecast.change(row["parameter"], int(row["lesson"])).step
            hits.append(step is not None and abs(step - int(row["step"])) <= 0.005 * design.max_steps())
    assert len(hits) >= 20 and np.mean(hits) >= 0.85


def test_the_rules_find_a_runs_changes_from_its_summaries():
    error, coverage, width = study.own(study.from_events, study.HELD_OUT)
    assert error <= 0.03 and coverage >= 0.8 and width <= 0.2


def test_what_ifs_err_as_seeds_do_and_their_bands_cover():
    pairs = (*study.TUNING_PAIRS, *study.HELD_OUT_PAIRS)
    errors, coverages, widths = np.array([study.what_if(study.from_events, *pair) for pair in pairs]).T
    assert errors.mean() <= 1.1 * np.mean([study.seed_spread(target) for _, target in pairs])
    assert 0.85 <= coverages.mean() <= 0.95 and widths.mean() <= 0.37
    # Two tuning pairs, whose learners level off near a threshold, fall short of 70%.
    assert coverages[len(study.TUNING_PAIRS) :].min() >= 0.7 and coverages.min() >= 0.6


def test_a_lessons_end_is_forecast_from_a_log_that_is_cut_inside_it():
    cuts = [cut for run in curriculum_cuts.packed(study.HELD_OUT) for cut in curriculum_cuts.cuts_of(run, every=3)]
    found = curriculum_cuts.figures(cuts)
    assert found.cuts > 40 and found.without_number <= 0.35
    assert found.coverage >= 0.85 and found.error <= 0.1 and found.width <= 0.45


def test_rllibs_new_stack(tmp_path, cluster):
    from ray import tune
    from ray.rllib.algorithms.ppo import PPOConfig

    config = PPOConfig().environment("CartPole-v1").env_runners(num_env_runners=0)
    config = config.training(train_batch_size_per_learner=500, num_epochs=1, lr=1e-3)
    run = tune.RunConfig(storage_path=str(tmp_path), stop={"training_iteration": 3}, verbose=0)
    folder = Path(tune.Tuner("PPO", param_space=config, run_config=run).fit()[0].path)
    results = [json.loads(line) for line in (folder / "result.json").read_text().splitlines()]
    for path in (folder, folder / "progress.csv", folder / "result.json"):
        trace = read_trace(path)
        assert trace.tracks[0].steps.tolist() == [500, 1000, 1500]
        assert trace.tracks[0].rewards == pytest.approx([r["env_runners"]["episode_return_mean"] for r in results])
        assert trace.series("learning_rate").values == pytest.approx(1e-3)
