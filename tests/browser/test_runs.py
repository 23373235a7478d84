"""A run that is training now: its facts, going on from its last step, following it, and comparing it with others."""

import re
import shutil

import pytest
import yaml
from playwright.sync_api import expect

from tests.browser.driver import CASES, SHARED, middle, serve
from tests.curricula import REACH
from tests.ui.growing import EVENTS, events_until

RUNS, LOGS = SHARED / "corpus" / "unity_runs", SHARED / "corpus" / "logs"


@pytest.fixture
def page(visit, server):
    return visit(f"{server}/curriculum")


@pytest.fixture
def zipped(tmp_path):
    return lambda folder: shutil.make_archive(str(tmp_path / folder.name), "zip", folder.parent, folder.name)


def facts(app):
    return app.page.locator(".sl-facts")


def tuned(app, starts):
    """The steps that Tune promises, and those that the page shows after Apply."""
    app.press("Tune")
    app.type("Lessons should start at", starts)
    promised = re.findall(r"enters lesson .*? at step ([\d,]+)", app.page.locator("body").inner_text())
    app.click("Apply")
    return promised, [row[2].rstrip(" †") for row in app.table("Lesson changes") if row[4] != "as logged"]


def test_logged_changes_are_facts_and_the_forecast_begins_at_the_last_step(page, zipped):
    page.open(zipped(RUNS / "two_paces"))
    steps = {row[0]: row[1] for row in page.table("Behaviors")}
    assert steps == {"HumanBehavior": "1,860,000 of 5,000,000", "RobotBrain": "120,000 of 5,000,000"}
    expect(facts(page)).to_contain_text("The gate holds it")
    expect(facts(page)).to_contain_text(re.compile(r"It ends near step [\d,]+ \(90%: .*more of training"))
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
    page.open(zipped(RUNS / "resumed"))
    assert [(row[1].split()[0], row[-1]) for row in page.table("Behaviors")] == [("1,370,000", "1"), ("141,500", "1")]
    expect(page.page.locator(".sl-error")).to_have_count(0)
    page.open(zipped(CASES / "two_rates"))
    expect(page.page.get_by_text("The logged learning rate follows the design")).to_have_count(2)
    page.press("Zed")
    assert max(page.curves()["logged learning rate"][0]) == 100_000


def test_a_stuck_run_is_lengthened_tuned_and_resumed(page, zipped):
    page.open(zipped(RUNS / "stuck"))
    expect(page.page.get_by_role("radio", name="Continue from now")).to_be_checked()
    page.type("max_steps of Hummingbird_Aggressive", "6M")
    page.sees("leaps from 1.5e-4 to 2.5e-4")  # 3e-4 · (1 − 1/2), and 3e-4 · (1 − 1/6).
    page.click("Avoid all 3 leaps")
    assert page.curves()["learning rate"][1][0] == pytest.approx(1.5e-4, rel=0.01)
    promised, shown = tuned(page, "1.2M 1.5M")
    assert promised and promised == shown[: len(promised)] and int(shown[0].replace(",", "")) > 1_000_000
    expect(facts(page)).to_contain_text("short of the threshold of -0.25")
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


def test_a_table_shows_the_steps_that_tune_promised(page):
    page.open(REACH / "configuration.yaml", REACH / "episodes.csv")
    promised, shown = tuned(page, "5000 8000 12000")
    assert len(promised) == 3 and promised == shown


def test_a_folder_is_followed_from_empty_until_it_is_gone(visit, tmp_path):
    (run := tmp_path / "results" / "reach").mkdir(parents=True)
    log = run / "Reach" / EVENTS.name
    with serve(run) as address:
        app = visit(address)
        app.sees("Waiting for the run")
        log.parent.mkdir()
        log.write_bytes(events_until(3000))
        expect(facts(app)).to_contain_text("3,000 of 30,000")
        app.settle()
        assert set(app.curves()["logged lesson of distance"][1]) == {0}
        shutil.copy(REACH / "configuration.yaml", run)
        expect(app.card("lesson 2")).to_be_visible()

        box = app.box("threshold", app.card("lesson 2"))
        box.fill("0.12")
        app.settle()
        log.write_bytes(events_until(5000))
        app.page.wait_for_timeout(2500)  # Longer than the rest after which the page asks for new rows.
        app.page.keyboard.type("3")
        expect(facts(app)).to_contain_text("3,000 of 30,000")
        box.press("Enter")
        expect(facts(app)).to_contain_text("5,000 of 30,000")
        expect(facts(app)).to_contain_text("between steps 3,000 and 4,000")

        slider = app.card("lesson 1").get_by_label("Drag min_lesson_length")
        app.hold(middle(slider, 0.5), middle(slider, 0.2))
        held = int(app.box("min_lesson_length", app.card("lesson 1")).input_value())
        log.write_bytes(events_until(6000))
        app.page.wait_for_timeout(2500)
        expect(facts(app)).to_contain_text("5,000 of 30,000")
        app.release()
        expect(facts(app)).to_contain_text("6,000 of 30,000")

        app.reload()
        run.rename(tmp_path / "away")
        app.sees("The run cannot be read")
        expect(facts(app)).to_contain_text("6,000 of 30,000")
        (tmp_path / "away").rename(run)
        expect(app.page.get_by_text("The run cannot be read")).to_have_count(0)
        [ends] = app.design().curriculum.criteria.values()
        assert (ends[1].min_lesson_length, ends[2].threshold) == (held, 0.123)
        expect(app.page.get_by_role("region", name="Then resume with")).to_contain_text(
            f"--run-id=reach --results-dir={run.parent} --resume"
        )
        app.page.close()


def test_runs_are_compared_and_one_is_picked(page, zipped):
    page.open(zipped(RUNS / "advancing"))
    page.click("Add a run to compare")
    page.upload(zipped(RUNS / "stuck"))
    page.sees("2 runs side by side")
    assert [row[1:] for row in page.table("Logged lessons")] == [
        ["510,000", "not entered"],
        ["1,010,000", "not entered"],
    ]
    assert page.curves()["lesson in advancing/advancing"][0][1:3] == [510_000, 1_010_000]
    assert any("threshold" in row[0] and row[2] == "-0.25" for row in page.table("Differences between the configs"))
    page.click("Go on from stuck")
    assert page.design().origin.text.encode() == (RUNS / "stuck" / "configuration.yaml").read_bytes()
    page.reload()
    assert [row[1] for row in page.table("Behaviors")] == ["1,000,000 of 2,000,000"]
    expect(page.page.get_by_role("radio", name="Continue from now")).to_be_checked()
    page.click("Back to all runs")
    page.sees("2 runs side by side")
