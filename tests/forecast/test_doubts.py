"""Where a log cannot tell when a lesson ends, and what a band leaves out."""

import json

import numpy as np
import pytest

import schedlab
from schedlab.forecast.lessons.lesson_status import describe_change
from schedlab.render.lesson_table import change_rows
from tests.results_folders import climbing, config, level, opened, write_run

TOO_SHORT = "The log is too short to show a trend."


@pytest.mark.parametrize("rows", [1, 2, 3])
@pytest.mark.parametrize("question", [{}, {"from_now": True}, {"new_run": True}])
def test_a_few_rows_give_no_band(tmp_path, rows, question):
    write_run(tmp_path, climbing(1000 * rows), config())
    forecast = schedlab.simulate(*opened(tmp_path), **question).forecast
    assert all(change.step is change.low is change.high is None for change in forecast.changes)
    assert [row["At step"] for row in change_rows(forecast)] == ["cannot tell"] * 2


@pytest.mark.parametrize("command", ["status", "simulate", "tune"])
def test_every_command_gives_the_same_reason(tmp_path, run, command):
    write_run(tmp_path / "young", climbing(3000), config())
    _, out, err = run("status young" if command == "status" else f"{command} young --trace young")
    said = " ".join((out.decode() + err).split())
    assert TOO_SHORT in said and "90%" not in said


def test_the_json_gives_the_reason(tmp_path, run):
    write_run(tmp_path / "young", climbing(3000), config())
    first, _ = json.loads(run("simulate young --trace young --json")[1])["changes"]
    assert first["step"] is None and TOO_SHORT in first["doubt"]


def test_progress_needs_no_trend(tmp_path):
    write_run(tmp_path, climbing(2000), config((0.5,), measure="progress"))
    assert schedlab.simulate(*opened(tmp_path)).changes[0].step == pytest.approx(50_000, rel=0.005)


def test_status_and_simulate_give_one_band(tmp_path):
    write_run(tmp_path, climbing(30_000), config((0.5, 0.85), max_steps=2_000_000), max_steps=2_000_000)
    told = schedlab.status(tmp_path).runs[0].parameters["wall"].next
    change = schedlab.simulate(*opened(tmp_path)).changes[1]
    assert (told.low, told.step, told.high) == pytest.approx((change.low, change.step, change.high), rel=0.02)
    assert told.by == change.by == 300_000 and told.probability == pytest.approx(change.probability, abs=0.02)


def test_a_band_tells_of_the_draws_that_it_leaves_out(tmp_path):
    write_run(tmp_path, climbing(30_000), config((0.5, 0.9)))
    forecast = schedlab.simulate(*opened(tmp_path)).forecast
    never = np.isinf(forecast.steps[:, 1]).mean()
    assert 0.05 < never < 0.5 and forecast.changes[1].high < 100_000
    assert f"leaves out the {never:.0%} of the draws" in describe_change(forecast, forecast.changes[1])


def test_a_lesson_far_past_a_young_log_gets_no_step(tmp_path):
    text = config((0.3, 0.35), max_steps=10_000_000).replace("min_lesson_length: 100", "min_lesson_length: 10000")
    write_run(tmp_path, climbing(5000), text.replace("length: 10000", "length: 100", 1), max_steps=10_000_000)
    first, second = schedlab.simulate(*opened(tmp_path), draws=40).changes
    assert first.step < 20_000 and second.step is None and second.doubt.code == "too-far-ahead"


def test_a_threshold_out_of_reach_is_not_blamed_on_smoothing(tmp_path):
    write_run(tmp_path, level(), config((0.5, 1.5, 0.7)))
    design, trace = opened(tmp_path)
    codes = [found.code for found in schedlab.check(design, trace=trace)]
    assert "threshold-unreachable" in codes and "smoothing-early-pass" not in codes


def test_tuning_a_level_negative_reward_does_not_lean_on_smoothing(tmp_path):
    rows = [(step, -2 + 0.02 * (-1) ** (step // 1000), 0) for step in range(1000, 30_001, 1000)]
    write_run(tmp_path, rows, config((-1.0,)))
    proposal = schedlab.tune(*opened(tmp_path), starts=[35_000], from_now=True)
    [criteria] = proposal.design.curriculum.criteria["wall"]
    # Smoothing from 0 would show the first test -1.5, which the reward never comes near.
    assert criteria.threshold < -1.8 and not criteria.signal_smoothing


def test_lessons_that_all_watch_a_behavior_that_does_not_train(tmp_path):
    write_run(tmp_path, climbing(9000), config().replace("behavior: Jump", "behavior: Other"))
    assert schedlab.status(tmp_path).runs[0].parameters["wall"].hold.by == "behavior"
    assert [change.probability for change in schedlab.simulate(*opened(tmp_path)).changes] == [0, 0]


@pytest.mark.parametrize("question", [{"from_now": True}, {"new_run": True}])
def test_a_young_log_calls_no_later_threshold_out_of_reach(tmp_path, question):
    write_run(tmp_path, climbing(6000), config((0.31, 9.0)))
    _, later = schedlab.simulate(*opened(tmp_path), **question).changes
    assert later.is_untimed and "past step 60,000" in later.doubt.message


def test_smoothing_is_no_finding_in_a_lesson_that_is_over(tmp_path):
    write_run(tmp_path, climbing(), config((-0.5, 0.7)))
    design, trace = opened(tmp_path)
    assert "smoothing-early-pass" in [found.code for found in schedlab.check(design)]
    assert "smoothing-early-pass" not in [found.code for found in schedlab.check(design, trace=trace)]


def test_a_level_reward_gets_no_threshold_above_what_it_has_reached(tmp_path):
    write_run(tmp_path, level(), config((0.5, 0.9, 0.9), max_steps=400_000), max_steps=400_000)
    _, present, later = schedlab.tune(*opened(tmp_path), from_now=True).thresholds
    assert 0.55 < present <= 0.61 and later <= 0.62


def test_a_later_lesson_is_never_likelier_than_the_one_before(tmp_path):
    write_run(tmp_path, climbing(), config((0.5, 3.0, 0.1), max_steps=3_000_000), max_steps=3_000_000)
    _, following, later = schedlab.simulate(*opened(tmp_path), draws=60).changes
    assert 0 < following.probability < 1 and later.probability <= following.probability
