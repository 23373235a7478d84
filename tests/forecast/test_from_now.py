"""The log stands, and an edit applies from its last step."""

import json

import pytest
import yaml

import schedlab
from tests.results_folders import climbing, config, level, write_run, write_stop


@pytest.fixture
def stuck(tmp_path):
    write_run(tmp_path / "stuck", level(), config())
    write_stop(tmp_path / "stuck", 50_000, 1)
    return schedlab.read_trace(tmp_path / "stuck")


def test_a_logged_change_is_certain_whatever_the_edit(stuck):
    first, _ = schedlab.simulate(schedlab.loads(config((5.0, 0.9))), stuck, from_now=True).changes
    assert (first.low, first.step, first.probability, first.logged) == (10_000, 11_000, 1, True)


def test_a_lowered_threshold_passes_once_the_emptied_buffer_is_full_again(stuck):
    _, second = schedlab.simulate(schedlab.loads(config((0.5, 0.3))), stuck, from_now=True).changes
    assert second.step == pytest.approx(50_000 + 100 * 20, abs=200)


def test_a_forecast_ends_where_the_run_does(tmp_path):
    write_run(tmp_path, climbing(), config((0.5, 0.75), max_steps=27_000), max_steps=27_000)
    design = schedlab.load(tmp_path / "configuration.yaml")
    _, second = schedlab.simulate(design, schedlab.read_trace(tmp_path)).changes
    assert 20_000 <= second.earliest < 27_000 and second.probability < 1 and second.high <= 27_000


def test_a_raised_max_steps_leaps_and_the_fix_avoids_it(stuck):
    design = schedlab.loads(config(max_steps=200_000))
    leaps = [finding for finding in schedlab.check(design, stuck, from_now=True) if finding.code == "resume-leap"]
    [leap] = [finding for finding in leaps if "learning_rate" in finding.message]
    assert "from 1.5e-4 to 2.25e-4" in leap.message
    assert leap.fix.apply(design).schedules["learning_rate"].values([50_000]) == pytest.approx(1.5e-4, rel=1e-3)


def test_the_export_ends_with_the_resume_command(stuck, tmp_path):
    export = schedlab.export(schedlab.loads(config(max_steps=200_000)), from_now=stuck, avoid_leaps=True)
    assert yaml.safe_load(export.text)["behaviors"]["Jump"]["hyperparameters"]["learning_rate"] == pytest.approx(2e-4)
    assert export.command.endswith(f"--run-id=stuck --results-dir={tmp_path} --resume")


def test_tuning_leaves_the_past_and_times_what_is_to_come(tmp_path):
    write_run(tmp_path, climbing(30_000), config())
    trace = schedlab.read_trace(tmp_path)
    proposal = schedlab.tune(schedlab.loads(config()), trace, starts=[36_000], from_now=True)
    (kept, tuned), (_, change) = proposal.thresholds, proposal.forecast.changes
    assert kept == 0.5 and change.step == pytest.approx(36_000, abs=1000)
    assert change.low <= 11_000 + (tuned - 0.6) * 100_000 <= change.high < 60_000
    with pytest.raises(schedlab.InputError, match="between now, step 30,000"):
        schedlab.tune(schedlab.loads(config()), trace, starts=[20_000], from_now=True)


def test_only_one_run_can_go_on(tmp_path):
    for name in "ab":
        write_run(tmp_path / name, climbing(), config())
    with pytest.raises(schedlab.InputError, match="2 runs"):
        schedlab.simulate(schedlab.loads(config()), schedlab.read_trace(tmp_path), from_now=True)


def test_an_edit_takes_a_resume_though_the_job_has_written_no_config(tmp_path):
    write_run(tmp_path, level())
    _, second = schedlab.simulate(
        schedlab.loads(config((0.5, 0.3))), schedlab.read_trace(tmp_path), from_now=True
    ).changes
    assert second.step == pytest.approx(50_000 + 100 * 20, abs=200)


def test_no_rise_is_expected_of_a_reward_that_has_long_been_level(stuck):
    _, second = schedlab.simulate(schedlab.loads(config(max_steps=200_000)), stuck, from_now=True).changes
    assert second.step is None


def test_a_renamed_parameter_begins_again(stuck):
    design = schedlab.loads(config().replace("wall:", "height:"))
    [finding] = [finding for finding in schedlab.check(design, stuck, from_now=True) if finding.code == "resume-lesson"]
    first, _ = schedlab.simulate(design, stuck, from_now=True).changes
    assert "'wall' renamed" in finding.message and not first.logged and first.earliest > 50_000


def test_a_lesson_that_is_put_in_front_shifts_the_run(stuck):
    data = yaml.safe_load(config())
    lessons = data["environment_parameters"]["wall"]["curriculum"]
    lessons.insert(0, lessons[0] | {"name": "Floor", "value": -1.0})
    export = schedlab.export(schedlab.loads(json.dumps(data)), from_now=stuck)
    assert any("goes on in lesson 1 (Wall 0)" in note and "is now lesson 2" in note for note in export.notes)


def test_a_config_without_the_present_lesson_is_not_exported(stuck):
    with pytest.raises(schedlab.InputError, match="Keep 2 lessons or more"):
        schedlab.export(schedlab.loads(config(())), from_now=stuck)


def test_a_rate_that_was_changed_on_purpose_is_kept(stuck):
    design = schedlab.loads(config().replace("trainer_type: ppo", "hyperparameters: {learning_rate: 0.001}"))
    export = schedlab.export(design, from_now=stuck, avoid_leaps=True)
    assert yaml.safe_load(export.text)["behaviors"]["Jump"]["hyperparameters"]["learning_rate"] == 0.001
