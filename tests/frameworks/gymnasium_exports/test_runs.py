"""The commands, on the folder that an exported curriculum leaves."""

import json
import zipfile

import pytest

import schedlab
from schedlab.frameworks.exporting import fitting_target
from tests.frameworks.gymnasium_exports.toy import Pays, design_of, lessons, play

STUCK = {"pay": lessons(thresholds=(0.5, 2.5), min_lesson_length=20)}
"""Lesson 0 ends at step 80, and lesson 1 never."""


@pytest.fixture
def stopped(exported, tmp_path):
    def train(design, episodes=50, env=None, **options):
        env = exported(design, **options).CurriculumWrapper(env or Pays(), tmp_path / "run")
        play(env, episodes)
        env.close()
        return tmp_path / "run"

    return train


def test_status_knows_the_config_and_ends_with_the_way_to_resume(run, stopped):
    folder = stopped(design_of(STUCK))
    code, out, _ = run("status run")
    assert code == 0 and b"Entered lesson 1 at step 80, as logged." in out
    assert b"a mean reward of 2, which is 0.5 short of the threshold of 2.5" in out and b"empties" not in out
    assert out.decode().splitlines()[-1] == f'To resume: env = CurriculumWrapper(env, run_dir="{folder}", resume=True)'


def test_status_tells_a_success_rate(run, stopped):
    stopped(design_of({"pay": lessons((1, 3, 4), (0.9, 0.25), measure="success", min_lesson_length=20)}))
    assert b"a success rate of 0, which is 0.25 short" in run("status run")[1]


def test_a_run_is_read_before_the_new_lesson_has_an_episode_and_from_a_zip(stopped, tmp_path):
    folder = stopped(design_of(STUCK), 20)
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as packed:
        for file in folder.iterdir():
            packed.write(file, f"run/{file.name}")
    for path in (folder, tmp_path / "run.zip"):
        [found] = schedlab.status(path).runs
        assert [(change.lesson, change.by) for change in found.parameters["pay"].changes] == [(1, 80)]


def test_watching_follows_a_run_through_a_resume(run, exported, tmp_path, monkeypatch):
    curriculum, sessions = exported(), [(2, False), (2, True), (3, True)]

    def train(seconds):
        if not sessions:
            raise KeyboardInterrupt
        episodes, resume = sessions.pop(0)
        env = curriculum.CurriculumWrapper(Pays(), tmp_path / "run", resume)
        play(env, episodes)
        env.close()

    monkeypatch.setattr("schedlab.cli.status.time.sleep", train)
    seen = [json.loads(line) for line in run("status run --watch --json")[1].splitlines()]
    assert [(each["behaviors"]["the agent"]["step"], each["parameters"]["pay"]["lesson"]) for each in seen] == [
        (8, 0),
        (16, 1),
        (28, 2),
    ]
    assert not any(each["disagreements"] for each in seen)


def test_a_forecast_keeps_the_buffer_through_a_resume(stopped):
    folder = stopped(design_of(STUCK), 35)
    easier = design_of({"pay": lessons(thresholds=(0.5, 1.5), min_lesson_length=20)})
    # The buffer holds 15 of 20 episodes at step 140. An emptied one would take until step 220.
    assert schedlab.simulate(easier, folder, from_now=True).changes[1].step == pytest.approx(160, abs=4)


def test_simulate_ends_with_the_export_that_resumes(run, stopped):
    stopped(design_of(STUCK))
    code, _, err = run("simulate run/configuration.yaml --trace run")
    line = err.splitlines()[-1].partition("schedlab ")[2]
    assert code == 0 and "empties" not in err
    assert "resume=True" in run(line.replace("FILE", "next.py"))[2]


def test_tuning_from_now_writes_a_module_that_resumes_as_forecast(run, stopped, tmp_path):
    design = design_of({"level": lessons(thresholds=(0.5, 0.9), measure="progress")}, max_steps=400)
    folder = stopped(design, 60, delivery="method:set_pay")
    code, _, err = run("tune run/configuration.yaml --trace run --from-now --starts 300 -o next.py")
    assert code == 0 and "resume=True" in err.splitlines()[-1]
    module = {}
    exec((tmp_path / "next.py").read_text(), module)
    returns = play(module["CurriculumWrapper"](Pays(), folder, resume=True), 30)
    assert 240 + 4 * returns.index(3) == pytest.approx(300, abs=8)


@pytest.mark.parametrize("name", ["Wall Height", 'a,"b";c', "größe/θ", "reward", "step", "x'); boom(#\\", "lesson/1"])
def test_any_parameter_name_goes_through_the_log(stopped, name):
    design = design_of({name: lessons(), "wind": [{"value": 0.5}]}, delivery={name: {"name": "pay"}})
    [found] = schedlab.status(stopped(design, 8)).runs
    assert {name: [change.by for change in each.changes] for name, each in found.parameters.items()} == {name: [12, 24]}


def test_names_that_differ_only_in_case_stay_apart(stopped):
    parameters = {"m": lessons(), "M": lessons((0.5, 1.5), (1.5,))}
    [found] = schedlab.status(
        stopped(design_of(parameters, delivery={"m": {"name": "pay"}, "M": {"name": "wind"}}), 8)
    ).runs
    assert {name: [change.by for change in each.changes] for name, each in found.parameters.items()} == {
        "m": [12, 24],
        "M": [24],
    }


def test_a_run_is_resumed_only_by_its_own_framework(run, stopped):
    folder = stopped(design_of(STUCK))
    assert fitting_target(schedlab.load(folder / "configuration.yaml")) == "gymnasium"
    code, _, err = run("export run/configuration.yaml --trace run --from-now --to rllib-python")
    assert code == 1 and "--to gymnasium" in err


@pytest.mark.parametrize("damage", ["", "{", '{"curriculum_state": 1}', "[]"])
def test_a_damaged_status_file_leaves_the_logs_facts(run, stopped, damage):
    (stopped(design_of(STUCK)) / "training_status.json").write_text(damage)
    code, out, _ = run("status run")
    assert code == 0 and b"Entered lesson 1 at step 80" in out


def test_a_log_that_lacks_its_later_rows_gets_no_invented_changes(stopped):
    log = stopped(design_of({"pay": lessons(thresholds=(0.5, 1.5), min_lesson_length=20)})) / "curriculum_episodes.csv"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:11]))
    [found] = schedlab.status(log.parent).runs
    assert not found.parameters["pay"].changes and any("lacks its later rows" in note for note in found.notes)


def test_python_is_not_written_into_a_yaml_file(run, stopped, tmp_path):
    stopped(design_of(STUCK))
    code, _, err = run("tune run --trace run --from-now -o tuned.yaml")
    assert code and ".py file" in err and not (tmp_path / "tuned.yaml").exists()
