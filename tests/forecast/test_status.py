"""A run's facts, what holds its lessons, and when they end."""

import pytest

import schedlab
from tests.results_folders import SPEED, STARTED, climbing, config, level, write_run, write_stop


def status(folder, design=None):
    [run] = schedlab.status(folder, design).runs
    return run


def test_the_facts_need_no_config(tmp_path):
    write_run(tmp_path, climbing())
    run = status(tmp_path)
    facts, wall = run.behaviors["Jump"], run.parameters["wall"]
    assert (facts.step, facts.resumes, facts.stopped_at) == (20_000, (), None)
    assert (facts.speed, facts.reward, facts.rates["learning_rate"]) == pytest.approx((SPEED, 0.69, 2.4e-4))
    assert (wall.lesson, [(c.lesson, c.after, c.by) for c in wall.changes]) == (1, [(1, 10_000, 11_000)])
    assert wall.next is None and "design=" in wall.cannot_tell


def test_a_rising_reward_is_timed_in_steps_and_in_seconds(tmp_path):
    write_run(tmp_path, climbing(30_000), config((0.5, 0.85)))
    wall = status(tmp_path).parameters["wall"]
    # The buffer of 100 episodes holds the last two summaries, of 0.78 and 0.79.
    assert (wall.hold.by, wall.hold.short_by) == ("threshold", pytest.approx(0.065, abs=1e-6))
    # The line reaches 0.85 at step 36,000, and the buffer's mean follows half a summary later.
    assert 30_000 <= wall.next.low <= 36_500 <= wall.next.high < 60_000
    assert wall.next.seconds[1] == pytest.approx((wall.next.step - 30_000) / SPEED)


def test_a_shut_gate_is_named_with_the_episodes_to_come(tmp_path):
    rows = [(step, 0.9, 0) for step in range(1000, 10_001, 1000)]
    write_run(tmp_path, rows, config(gate=1000))
    wall = status(tmp_path).parameters["wall"]
    assert (wall.hold.by, wall.hold.episodes) == ("gate", 500)
    assert wall.next.step == pytest.approx(20_000, rel=0.05)


def test_a_progress_lesson_is_timed_however_far_off(tmp_path):
    write_run(tmp_path, climbing(3000), config((0.8,), measure="progress"))
    assert status(tmp_path).parameters["wall"].next.step == pytest.approx(80_000, rel=0.002)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [(level(), "new rise of the reward"), (climbing(2000), "4 summaries, which it has near step 4,000")],
)
def test_where_the_log_cannot_tell_there_is_no_number(tmp_path, rows, reason):
    write_run(tmp_path, rows, config())
    wall = status(tmp_path).parameters["wall"]
    assert wall.next is None and reason in wall.cannot_tell


def test_a_max_steps_that_is_never_meant_to_be_reached_is_not_simulated(tmp_path):
    write_run(tmp_path, level(), config((0.5, 9.0), max_steps=10**10), max_steps=10**10)
    assert "by step 500,000" in status(tmp_path).parameters["wall"].cannot_tell


def test_each_behavior_is_on_its_own_clock_and_summaries_may_lack_a_reward(tmp_path):
    rows = [(step, reward if step % 2000 else None, lesson) for step, reward, lesson in climbing()]
    write_run(tmp_path, rows, config(behaviors=("Jump", "Aim")))
    write_run(tmp_path, [(1000, 0.1, 0), (2000, 0.2, 1)], behavior="Aim")
    run = status(tmp_path)
    assert {name: facts.step for name, facts in run.behaviors.items()} == {"Jump": 20_000, "Aim": 2000}
    assert run.behaviors["Jump"].reward_step == 19_000
    assert [(c.after, c.by) for c in run.parameters["wall"].changes] == [(10_000, 11_000)]


def test_a_resume_from_an_earlier_checkpoint_replaces_what_came_after_it(tmp_path):
    write_run(tmp_path, climbing(15_000), config())
    write_run(tmp_path, [(9000, 0.4, 0), (10_000, 0.42, 0)], started=STARTED + 1000)
    run = status(tmp_path)
    assert (run.behaviors["Jump"].step, [resume.step for resume in run.behaviors["Jump"].resumes]) == (10_000, [8000])
    assert run.parameters["wall"].lesson == 0


def test_the_status_file_shows_a_stop_and_a_change_after_the_last_summary(tmp_path):
    write_run(tmp_path, climbing(10_000), config())
    write_stop(tmp_path, 10_700, 1)
    run = status(tmp_path)
    assert run.behaviors["Jump"].stopped_at == 10_700
    assert [(c.lesson, c.after, c.by) for c in run.parameters["wall"].changes] == [(1, 10_000, 10_700)]


@pytest.mark.parametrize(("threshold", "disagrees"), [(0.5, False), (0.1, True), (3.0, True)])
def test_rules_that_cannot_have_given_the_log_are_told(tmp_path, threshold, disagrees):
    write_run(tmp_path, climbing(), config((threshold, 9.0)))
    found = status(tmp_path).disagreements
    assert [sentence.endswith("The config probably changed.") for sentence in found] == [True] * disagrees


def test_a_behavior_past_its_max_steps_gets_no_forecast(tmp_path):
    write_run(tmp_path, level(), config(max_steps=30_000), max_steps=30_000)
    wall = status(tmp_path).parameters["wall"]
    assert wall.next is None and "has had its 30,000 steps" in wall.cannot_tell


def test_runs_are_compared_by_what_differs(tmp_path):
    write_run(tmp_path / "a", climbing(), config())
    write_run(tmp_path / "b", climbing(8000), config((0.6, 0.9), behaviors=("Jump", "Aim")))
    found = schedlab.status(tmp_path)
    assert [(run.name, run.parameters["wall"].lesson) for run in found.runs] == [("a", 1), ("b", 0)]
    assert found.differences == {
        "behaviors.Aim": {"a": None, "b": "set"},
        "environment_parameters.wall.curriculum[0].completion_criteria.threshold": {"a": "0.5", "b": "0.6"},
    }
