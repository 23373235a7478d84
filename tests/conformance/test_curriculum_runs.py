"""Forecasts and readers against real runs and public logs."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks import curriculum_cuts
from benchmarks import curriculum_forecasts as study
from schedlab.core.errors import InputError
from schedlab.forecast.lessons.lesson_status import why_stuck
from schedlab.forecast.lessons.simulation import simulate
from schedlab.frameworks import open_design
from schedlab.logs import is_log, read_trace

SHARED = Path(__file__).resolve().parents[3] / "shared"
LOGS, UNITY = SHARED / "corpus" / "logs", SHARED / "corpus" / "unity_runs"


def test_episode_files_give_most_changes_to_half_a_percent():
    hits = []
    for truth in (SHARED / "runs").glob("**/lesson_changes.csv"):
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
    cuts, (error, coverage, width) = curriculum_cuts.figures(curriculum_cuts.packed(study.HELD_OUT))
    assert cuts > 40 and error <= 0.1 and coverage >= 0.8 and width <= 0.4


@pytest.mark.parametrize("with_config", [True, False])
def test_the_unity_run_that_advanced(with_config):
    trace = read_trace(UNITY / "advancing")
    trace = trace if with_config else replace(trace, config=None)
    first, second = simulate(open_design(UNITY / "advancing" / "configuration.yaml"), trace).changes
    assert 500_000 <= first.step <= 510_000
    assert 1_000_000 <= second.step <= 1_010_000


def test_the_unity_run_that_stuck():
    forecast = simulate(open_design(UNITY / "stuck" / "configuration.yaml"), read_trace(UNITY / "stuck"))
    assert [change.step for change in forecast.changes] == [None, None]
    [sentence] = why_stuck(forecast).values()
    assert "mean reward of -0.5" in sentence and "short of the threshold of -0.25" in sentence


@pytest.mark.parametrize("path", sorted(UNITY.glob("*/*/events.*")), ids=lambda path: path.name)
def test_event_files_read_as_tensorboard_reads_them(path):
    theirs = EventAccumulator(str(path), {"scalars": 0, "histograms": 0}).Reload()
    [track] = read_trace(path).tracks
    assert list(zip(track.steps, track.rewards, strict=True)) == [
        (event.step, event.value) for event in theirs.Scalars("Environment/Cumulative Reward")
    ]
    assert track.counts.tolist() == [
        e.histogram_value.num for e in theirs.Histograms("Environment/Cumulative Reward_hist")
    ]


@pytest.mark.parametrize("name", ["", "progress.csv", "result.json", "events.out.tfevents.1534804044.host"])
def test_rllibs_old_stack(name):
    rows = pd.read_csv(LOGS / "rllib_impala" / "progress.csv").dropna(subset="episode_reward_mean")
    trace = read_trace(LOGS / "rllib_impala" / name)
    np.testing.assert_allclose(trace.tracks[0].steps, rows.timesteps_total, rtol=1e-7)
    np.testing.assert_allclose(trace.tracks[0].rewards, rows.episode_reward_mean, rtol=1e-6)
    assert trace.dropped == 1 and trace.series("learning_rate").values[0] == pytest.approx(5e-4)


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


@pytest.mark.parametrize("name", ["sb3_cartpole_monitor.csv", "sb3_short_monitor.csv"])
def test_monitors(name):
    rows, [track] = pd.read_csv(LOGS / name, skiprows=1), read_trace(LOGS / name).tracks
    assert (track.rows, track.steps.tolist(), track.rewards.tolist()) == (
        "episodes",
        list(rows.l.cumsum()),
        list(rows.r),
    )


def test_the_download_and_the_empty_monitor():
    rows, [track] = pd.read_csv(LOGS / "tensorboard_download.csv"), read_trace(LOGS / "tensorboard_download.csv").tracks
    assert (track.rows, track.steps.tolist()) == ("summaries", list(rows.Step))
    np.testing.assert_allclose(track.rewards, rows.Value)
    with pytest.raises(InputError, match="no rewards"):
        read_trace(LOGS / "sb3_empty_monitor.csv")


def test_configs_are_not_taken_for_logs():
    configs = [
        path for path in (SHARED / "corpus").glob("**/*") if path.suffix == ".yaml" or "legacy" in str(path.parent)
    ]
    assert len(configs) > 10
    assert [path.name for path in configs if is_log("pasted text", path.read_bytes())] == []
