"""Public runs and configs in real Chromium."""

import re
import shutil

import pytest
import yaml
from playwright.sync_api import expect

from tests.browser.test_curriculum_page import steps
from tests.browser.test_runs import tuned
from tests.corpus.files import CORPUS, LOGS, UNITY
from tests.frameworks.designs import CASES

STUCK = UNITY / "stuck"


@pytest.fixture
def page(visit, server):
    return visit(f"{server}/curriculum")


@pytest.fixture
def zipped(tmp_path):
    return lambda folder: shutil.make_archive(str(tmp_path / folder.name), "zip", folder.parent, folder.name)


def test_logged_changes_are_facts_and_the_forecast_begins_at_the_last_step(page, zipped):
    page.open(zipped(UNITY / "two_paces"))
    steps = {row[0]: row[1] for row in page.table("Behaviors")}
    assert steps == {"HumanBehavior": "1,860,000 of 5,000,000", "RobotBrain": "120,000 of 5,000,000"}
    page.sees("The gate holds it")
    expect(page.card("lesson 2")).to_contain_text(re.compile(r"it ends near step [\d,]+ \(90%: .*more of training"))
    *logged, coming = page.table("Lesson changes")
    assert [row[2:5] for row in logged] == [["250,000", "", "as logged"], ["830,000", "", "as logged"]]
    assert int(coming[3].split()[0].replace(",", "")) >= 1_860_000
    curves = page.curves()
    assert curves["logged change"][0] == [250_000, 830_000]
    assert curves["spawn_distance_limit"][0][0] == pytest.approx(1_860_000, abs=10_000)
    assert page.page.locator(".sl-handle").count() == 1


def test_runs_without_lessons_or_a_config_have_their_facts(page, zipped):
    page.open(zipped(LOGS / "rllib_impala"))
    assert page.table("Behaviors")[0][1] == "23,014,500"
    page.open(monitor := LOGS / "sb3_cartpole_monitor.csv")
    total = sum(int(row.split(",")[1]) for row in monitor.read_text().splitlines()[2:])
    assert page.table("Behaviors")[0][1] == f"{total:,}"
    page.open(zipped(UNITY / "resumed"))
    assert [(row[1].split()[0], row[-1]) for row in page.table("Behaviors")] == [("1,370,000", "1"), ("141,500", "1")]
    expect(page.page.locator(".sl-error")).to_have_count(0)
    page.open(zipped(CASES / "two_rates"))
    expect(page.page.get_by_text("The logged learning rate follows the design")).to_have_count(2)
    page.press("Zed")
    assert max(page.curves()["logged learning rate"][0]) == 100_000


def test_a_stuck_run_is_lengthened_tuned_and_resumed(page, zipped):
    page.open(zipped(UNITY / "stuck"))
    expect(page.page.get_by_role("radio", name="Continue from now")).to_be_checked()
    page.sees("short of the threshold of -0.25")
    page.type("max_steps of Hummingbird_Aggressive", "6M")
    page.press("Each leap")
    page.sees("leaps from 1.5e-4 to 2.5e-4")  # 3e-4 · (1 − 1/2), and 3e-4 · (1 − 1/6).
    page.click("Avoid all 3 leaps")
    assert page.curves()["learning rate"][1][0] == pytest.approx(1.5e-4, rel=0.01)
    promised, shown = tuned(page, "1.2M 1.5M")
    assert promised and promised == shown[: len(promised)] and int(shown[0].replace(",", "")) > 1_000_000
    expect(page.page.get_by_role("region", name="Then resume with")).to_contain_text("--resume")
    config = page.download("Download the config")
    behavior = yaml.safe_load(config)["behaviors"]["Hummingbird_Aggressive"]
    assert (behavior["max_steps"], behavior["hyperparameters"]["learning_rate"]) == (6_000_000, 1.8e-4)
    page.go("Export")
    command = page.page.get_by_role("region", name="Run it with")
    expect(command).to_contain_text("--resume")
    assert page.download("Download") == config
    page.press("A new run")
    expect(command).not_to_contain_text("--resume")


def test_runs_are_compared_and_one_is_picked(page, zipped):
    page.open(zipped(UNITY / "advancing"))
    page.click("Add a run to compare")
    page.upload(zipped(UNITY / "stuck"))
    page.sees("2 runs side by side")
    assert [row[1:] for row in page.table("Logged lessons")] == [
        ["510,000", "not entered"],
        ["1,010,000", "not entered"],
    ]
    assert page.curves()["lesson in advancing/advancing"][0][1:3] == [510_000, 1_010_000]
    assert any("threshold" in row[0] and row[2] == "-0.25" for row in page.table("Differences between the configs"))
    page.click("Go on from stuck")
    assert page.design().source.is_of((UNITY / "stuck" / "configuration.yaml").read_bytes().decode())
    page.reload()
    assert [row[1] for row in page.table("Behaviors")] == ["1,000,000 of 2,000,000"]
    expect(page.page.get_by_role("radio", name="Continue from now")).to_be_checked()
    page.click("Back to all runs")
    page.sees("2 runs side by side")


def test_a_stuck_unity_run_says_why_as_soon_as_it_is_open(page):
    page.open(STUCK / "configuration.yaml", *STUCK.glob("*/events.*"))
    page.sees("short of the threshold of")
    page.click("Set the threshold to")
    assert steps(page)[0] is not None


def test_looking_at_a_lesson_changes_nothing(page):
    config = CORPUS / "mlagents" / "two_behaviors_commented.yaml"
    page.open(config)
    page.type("threshold", 2.5)
    page.click("More of")
    expect(page.page.get_by_role("checkbox", name="signal_smoothing")).to_be_checked()
    page.page.keyboard.press("Escape")
    for words in ("Parameter, rules and run", "Rewards", "Harder lessons, a plateau, a collapse", "Lessons"):
        page.press(words)
    page.type("threshold", 3.5)
    page.go("Export")
    assert page.download("Download") == config.read_bytes().replace(b"threshold: 2.0", b"threshold: 3.5")


def test_behaviors_at_different_paces_say_whose_steps_are_shown(page, zipped):
    run = UNITY / "two_paces"
    page.open(zipped(run))
    config = yaml.safe_load((run / "configuration.yaml").read_text())
    [first, *_] = next(iter(config["environment_parameters"].values()))["curriculum"]
    watched = first["completion_criteria"]["behavior"]
    assert page.table("Lesson changes")[0][-1] == watched != next(iter(config["behaviors"]))
    expect(page.chart()).to_contain_text(f"environment steps of {watched}")


def test_the_editor_shows_the_changes_that_the_download_has(app):
    app.open(CORPUS / "rllib" / "atari-impala.yaml")
    app.type("Base value", "1e-3")
    shown = app.page.get_by_role("region", name="Changes to").inner_text()
    app.go("Export")
    assert app.page.get_by_role("region", name="Changes").inner_text() == shown
