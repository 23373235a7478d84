"""The Curriculum and Export pages together, on a stopped run and on new designs."""

import re
import shutil

import pytest
import yaml

import schedlab
from harness.curricula import REACH
from schedlab.curriculum.model import Delivery
from schedlab.design.gallery import FIRST, example
from schedlab.render.logs import trace_chart
from tests.results_folders import climbing, config, write_run
from tests.ui.tab import Tab

STUCK = REACH.with_name("stuck_run")


def rate_in(text):
    return yaml.safe_load(text)["behaviors"]["Reach"]["hyperparameters"]["learning_rate"]


def test_the_bases_come_back_with_the_old_max_steps(follow):
    tab = follow(STUCK)
    opened = tab.design
    tab.use("max_steps", "40k")
    tab.use("Avoid all 3 leaps")
    # It was stopped at step 16,300 of 20,000.
    assert tab.design.schedules["learning_rate"].base == pytest.approx(3e-4 * 0.185 / 0.5925, rel=1e-3)
    tab.use("max_steps", "20k")
    tab.use("Avoid all 3 leaps")
    assert tab.design.schedules == opened.schedules


def test_a_new_run_has_the_bases_that_a_resume_lowered_but_keeps_one_that_was_chosen(follow):
    tab = follow(STUCK)
    tab.use("max_steps", "40k")
    tab.use("Avoid all 3 leaps")
    tab.use("Export")
    lowered = rate_in(tab.download())
    tab.use("It is for", "A new run")
    assert rate_in(tab.download()) == 3e-4 > lowered and "--resume" not in tab.command
    tab.use("It is for", "From now")
    assert rate_in(tab.download()) == lowered
    tab.use("Design")
    tab.use("Base value", "2e-4")
    tab.use("Export")
    tab.use("It is for", "A new run")
    assert rate_in(tab.download()) == 2e-4


def test_a_new_run_neither_resumes_nor_takes_the_name_of_the_old_one(follow, tmp_path):
    shutil.copytree(STUCK, run := tmp_path / "run1")
    saved = yaml.safe_load((run / "configuration.yaml").read_text())
    saved["checkpoint_settings"] |= {"run_id": "run1", "resume": True}
    (run / "configuration.yaml").write_text(yaml.safe_dump(saved))
    tab = follow(run)
    tab.use("Export")
    tab.use("It is for", "A new run")
    assert yaml.safe_load(tab.download())["checkpoint_settings"]["resume"] is False
    assert tab.command.endswith("--run-id=run2")


@pytest.mark.parametrize("has_lessons", [True, False])
def test_a_new_parameter_suits_the_behavior_that_it_watches_and_the_run_still_resumes(follow, tmp_path, has_lessons):
    text = config(behaviors=("Jump", "Dig"))  # Dig comes first in the file, and Jump is watched.
    text = text if has_lessons else text.partition("environment_parameters")[0]
    write_run(tmp_path, [(step, 100 + reward, lesson) for step, reward, lesson in climbing()], behavior="Dig")
    write_run(tmp_path, climbing(), text)
    tab = follow(tmp_path)
    if not has_lessons:
        tab.use("Behavior", "Jump")
    tab.use("Add a parameter")
    ends = tab.design.curriculum.criteria["difficulty"]
    assert all(end.behavior == "Jump" and 0 < end.threshold < 0.7 for end in ends)
    assert "of Jump" in tab.said("plain")
    assert tab.control("Forecast")["value"] == "From now" and "--resume" in tab.command


def test_removing_a_lesson_warns_of_the_lesson_and_of_no_leap(follow):
    tab = follow(STUCK)
    tab.use("Remove")
    assert "A resume keeps the number of a lesson" in tab.words() and "leap" not in tab.words()


def test_an_edit_of_a_live_run_has_one_answer_under_the_name_of_its_question(follow, tmp_path):
    write_run(tmp_path, climbing(30_000), config((0.5, 0.85)))
    tab = follow(tmp_path)
    tab.send([box for box in tab.controls() if box.get("label") == "threshold"][1], "0.78")
    tab.draw()
    [step] = re.findall(r"ends near step ([\d,]+)", tab.words())
    assert f"From now, it ends near step {step}" in tab.words()
    assert tab.table("Lesson changes")[1][2].startswith(step)
    assert tab.words().count("between steps 10,000 and 11,000") == 1


@pytest.mark.parametrize("base", [3e-4, 1e-3])
def test_the_first_schedule_keeps_its_shape_over_the_run_of_the_lessons(base):
    tab = Tab()
    tab.use("Base value", str(base))
    tab.use("Curriculum")
    tab.use("threshold", "0.7")
    rate = tab.design.schedules["learning_rate"]
    assert (rate.clock, rate.length, tab.design.max_steps()) == ("env_steps", 500_000, 500_000)
    # A warm-up over 5% of the run, and then a cosine down to a hundredth.
    assert [rate(25_000), rate(262_500), rate(500_000)] == pytest.approx([base, 0.505 * base, 0.01 * base])
    assert any("100,000 updates of learning_rate are spread" in said for said in tab.said("info"))
    tab.use("Export")
    [behavior] = yaml.safe_load(tab.download())["behaviors"].values()
    assert behavior["max_steps"] == 500_000 and behavior["hyperparameters"]["learning_rate"] > base / 2


def test_a_run_that_takes_the_place_of_the_first_design_has_not_spread_its_schedule(follow):
    assert "spread over" not in follow(STUCK).words()
    tab = Tab()
    tab.session.workspace = tab.session.workspace.edited(lambda _: schedlab.load(STUCK / "configuration.yaml"))
    tab.use("Curriculum")
    assert "spread over" not in tab.words()


def test_a_stored_design_whose_schedule_has_a_run_of_its_own_is_offered_the_lessons_run():
    lessons = example("curriculum_progress").curriculum.replace(max_steps=500_000)
    tab = Tab(example(FIRST).replace(curriculum=lessons), "curriculum")
    tab.use("Spread the schedules over the lessons' run")
    assert tab.design.schedules["learning_rate"].length == 500_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (config().replace("behavior: Jump", "behavior: Jmup"), "Jmup"),
        (
            "run: IMPALA\nenv: Pong\nconfig: {lr_schedule: [[0, 0.001], [1000000, 0.0001]]}\n",
            "belongs to the old API stack",
        ),
    ],
    ids=["a mistyped behavior", "a key that RLlib rejects"],
)
def test_the_badge_of_an_export_is_its_worst_finding(follow, tmp_path, text, words):
    (file := tmp_path / "config.yaml").write_text(text)
    tab = follow(file)
    tab.use("Export")
    assert not tab.said("success")
    assert any(words in said for said in [*tab.said("warning"), *tab.said("error")])


def test_a_sound_export_has_a_green_badge_and_its_target_comes_first(follow, tmp_path):
    (file := tmp_path / "config.yaml").write_text(
        "run: PPO\nenv: Pong\nconfig: {lr: [[0, 0.001], [1000000, 0.0001]]}\n"
    )
    tab = follow(file)
    tab.use("Export")
    assert tab.said("success") == ["Exact"] and tab.control("Export to")["options"][0]["value"] == "rllib"


def test_a_finding_opens_with_words():
    tab = Tab(page="curriculum")
    tab.use("min_lesson_length", "5")
    [finding] = [node for node in tab.nodes() if node.get("text", "").endswith("[buffer-shared]")]
    assert not finding["strong"] and finding["text"].startswith("Lesson 0")


def test_lessons_are_started_for_gymnasium_in_its_words():
    tab = Tab(page="curriculum")
    tab.use("The lessons are for", "gymnasium")
    tab.use("measure", "success")
    tab.use("It is set by", "method")
    tab.use("called", "set_size")
    tab.use("Parameter's name", "size")
    curriculum = tab.design.curriculum
    assert (curriculum.rules, curriculum.criteria["size"][0].measure) == ("gymnasium", "success")
    assert curriculum.delivery == {"size": Delivery(by="method", name="set_size")}
    assert "env.unwrapped.set_size(value)" in tab.words()
    for place in ("Curriculum", "Export"):
        tab.use(place)
        labels = [node.get("label", "") for node in tab.nodes() if node["type"] != "Code"]
        shown = " ".join([*labels, *(node["text"] for node in tab.nodes() if node["type"] == "Text")])
        assert not re.findall(r"(?i)behavior|ML-Agents|mlagents|max_steps|min_lesson_length", shown)
    assert b"set_size" in tab.download()
    tab.use("Curriculum")
    tab.use("Add a parameter")
    tab.use("Parameter", "size")
    tab.use("Remove size")
    assert tab.design.curriculum.delivery == {}


def test_lessons_on_a_success_rate_go_to_rllib_with_an_env_config_and_not_to_unity():
    tab = Tab(page="curriculum")
    tab.use("The lessons are for", "gymnasium")
    tab.use("measure", "success")
    assert [box.get("label") for box in tab.controls()].count("Smooth the reward") == 1
    tab.use("Export")
    tab.use("Export to", "rllib-python")
    tab.use("Environment's settings", "{size: 8}")
    assert b'env_config={"size": 8}' in tab.download()
    tab.use("Export to", "mlagents")
    assert any("success rate" in said for said in tab.said("error"))


def test_an_rllib_design_gets_example_lessons_for_gymnasium():
    assert Tab(example("rllib_polynomial"), "curriculum").control("The lessons are for")["value"] == "gymnasium"


def test_an_outlier_does_not_flatten_the_thresholds(tmp_path):
    rows = [(step, 500 if step == 20_000 else reward, lesson) for step, reward, lesson in climbing(45_000)]
    write_run(tmp_path, rows)
    chart = trace_chart(example(FIRST), schedlab.read_trace(tmp_path))
    lines = {line.name: line for line in chart.panels[0].lines}
    assert max(line.y.max() for line in lines.values()) < 1.5
    assert list(lines["outlier, at the edge"].x) == [20_000]
    assert lines["Jump, smoothed"].y[19] == pytest.approx(0.69, abs=0.02)
