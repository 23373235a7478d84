import io
import math
import re
import zipfile

import pytest
import yaml
from playwright.sync_api import expect

from harness.app_driver import middle
from harness.curricula import REACH, REACH_CHANGES
from schedlab.design.gallery import example
from tests.frameworks.designs import CASES

EVENTS = next((REACH / "Reach").iterdir())
STUCK = REACH.with_name("stuck_run")


@pytest.fixture
def page(visit, server):
    return visit(f"{server}/curriculum")


def steps(app):
    cells = [row[2] for row in app.table("Lesson changes")]
    return [int(digits) if (digits := re.sub(r"\D", "", cell)) else None for cell in cells]


def upload(app, button, *paths):
    app.click(button)
    app.upload(*paths)


def zipped(path, **runs):
    with zipfile.ZipFile(path, "w") as archive:
        for name, run in runs.items():
            for file in [run / "configuration.yaml", *run.glob("*/events.*")]:
                archive.write(file, f"{name}/{file.relative_to(run)}")
    return path


def test_lessons_are_edited_against_a_synthetic_learner(page):
    before = steps(page)
    assert {"reward", "smoothed measure", "threshold", "difficulty"} <= set(page.curves())
    page.type("threshold", "0,75", page.card("lesson 0"))
    assert steps(page)[0] > 1.3 * before[0]
    page.click("Add a lesson")
    assert len(steps(page)) == 3
    page.type("threshold", "high", page.card("lesson 0"))
    page.sees("is not a finite number")
    page.press("Rewards")
    page.pick("Presets", "Collapse")
    page.press("Harder lessons, a plateau, a collapse")
    page.type("collapse_at", "0.05")
    assert steps(page) == [None] * 3
    page.sees("short of the threshold of 0.75")


def test_a_laptop_shows_the_chart_the_lesson_in_play_and_the_answer_to_an_edit_together(page, tmp_path):
    page.page.set_viewport_size({"width": 1366, "height": 768})
    page.open(zipped(tmp_path / "stuck.zip", stuck=STUCK))
    page.type("max_steps", "40k")
    page.type("threshold", "0.8", card := page.card("lesson 1"))
    expect(card).to_contain_text("From now, it ends near step")
    for part in (page.chart(), page.page.locator(".sl-in-play"), card):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_laptop_shows_as_much_of_a_gymnasium_run_with_two_measures(page):
    page.open(*(CASES / "cartpole_run").iterdir())
    page.type("threshold", "0.05", card := page.card("lesson 1"))
    expect(card).to_contain_text("From now,")
    for part in (page.chart(), page.page.locator(".sl-in-play"), card):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_success_rates_axis_is_whole_and_its_threshold_is_dragged_along_it(page):
    page.press("Gymnasium")
    page.choose("measure", "ends on success rate")
    axis = page.chart().evaluate("({chart}) => chart.layout.ys[1]")
    assert (axis["low"], axis["high"]) == (0, 1.05)
    x, y = middle(page.page.get_by_label("Threshold of lesson 0"))
    page.drag((x, y), (x, y - (axis["to"] - axis["from"]) * 0.3 / 1.05))
    assert page.design().curriculum.criteria["difficulty"][0].threshold == pytest.approx(0.3, abs=0.03)


def test_the_synthetic_learner_stays_as_it_is_when_a_threshold_is_raised(page):
    page.type("threshold", "50", page.card("lesson 0"))
    assert steps(page) == [None, None]
    assert max(value for value in page.curves()["reward"][1] if math.isfinite(value)) < 2


def test_tuned_thresholds_give_the_steps_that_were_asked_for(page):
    page.type("Lessons should start at", "100k 250k")
    page.click("Apply")
    assert steps(page) == pytest.approx([100_000, 250_000], rel=0.15)


def test_a_curriculum_built_from_the_first_screen_exports_what_was_forecast(app):
    app.go("Curriculum")
    app.type("threshold", "0.7", app.card("lesson 0"))
    horizon = app.chart().evaluate("({chart}) => chart.window()[1]")
    rate = max(app.curves()["learning rate"][1])
    app.go("Export")
    config = yaml.safe_load(zipfile.ZipFile(io.BytesIO(app.download("Get the plugin"))).read("config.yaml"))
    [behavior] = config["behaviors"].values()
    assert behavior["max_steps"] == horizon == 500_000
    assert behavior["hyperparameters"]["learning_rate"] == pytest.approx(rate, rel=0.01)
    assert config["environment_parameters"]["difficulty"]["curriculum"][0]["completion_criteria"]["threshold"] == 0.7


def test_max_steps_takes_the_schedules_along(page):
    page.open(REACH / "configuration.yaml")
    page.press("Parameter, rules and run")
    page.type("max_steps", "2M")
    assert {schedule.length for schedule in page.design().schedules.values()} == {2_000_000}
    page.go("Export")
    assert yaml.safe_load(page.download("Download"))["behaviors"]["Reach"]["max_steps"] == 2_000_000


def test_the_example_lessons_stay_when_rewards_are_given(page):
    upload(page, "Use my rewards", REACH / "episodes.csv")
    assert [row[0] for row in page.table("Lesson changes")] == ["difficulty"] * 2


def test_uploaded_episodes_give_the_real_changes_and_a_bad_table_loses_nothing(page, tmp_path):
    page.open(REACH / "configuration.yaml")
    upload(page, "Use my rewards", REACH / "episodes.csv")
    assert steps(page) == pytest.approx(REACH_CHANGES, abs=150)
    assert "learning rate" in page.curves()
    (bad := tmp_path / "loss.csv").write_text("step,loss\n1,0.5\n")
    upload(page, "Another log", bad)
    page.sees("No column holds rewards")
    assert not page.table("Lesson changes")
    page.click("Back to episodes.csv")
    assert steps(page) == pytest.approx(REACH_CHANGES, abs=150)


@pytest.mark.parametrize("way", ["Open", "Another log"])
def test_each_zipped_run_comes_with_its_own_config(page, tmp_path, way):
    page.open(zipped(tmp_path / "stuck.zip", stuck=STUCK))
    assert page.design().source.is_of((STUCK / "configuration.yaml").read_bytes().decode())
    upload(page, way, zipped(tmp_path / "reach.zip", reach=REACH))
    assert page.design().source.is_of((REACH / "configuration.yaml").read_bytes().decode())
    assert steps(page) == pytest.approx(REACH_CHANGES, abs=1000)  # The event file has a summary every 1,000 steps.


def test_a_zip_of_five_seeds_brings_a_config(page, tmp_path):
    page.open(zipped(tmp_path / "seeds.zip", **{f"seed{seed}": REACH for seed in range(5)}))
    page.sees("There are 5 runs")
    assert page.design().source.is_of((REACH / "configuration.yaml").read_bytes().decode())


def test_a_log_does_not_follow_an_unrelated_design(page):
    def open_lesson():
        page.go("Learn")
        page.click("Start the first lesson")
        page.page.locator(".sl-choices label").first.click()
        page.click("Reveal")
        page.click("Open in the designer")

    def open_recipe():
        page.go("Recipes")
        page.click("Lessons on a timetable")

    for open_other in (lambda: page.open(STUCK / "configuration.yaml"), open_recipe, open_lesson):
        page.open(REACH / "configuration.yaml", REACH / "episodes.csv")
        open_other()
        page.sees("The log episodes.csv is set aside")
        page.go("Curriculum")
        page.sees("synthetic learner")
        expect(page.button("Use episodes.csv")).to_be_visible()


def test_a_curriculum_recipe_shows_its_note(app):
    note = example("curriculum_progress").notes[0].text
    app.go("Recipes")
    app.click("Lessons on a timetable")
    expect(app.page).to_have_title("Curriculum · schedlab")
    app.sees(re.match(r"[\w ,']+", note)[0])


def test_an_ambiguous_table_asks(page, tmp_path):
    (log := tmp_path / "two.csv").write_text("step,train reward,test reward\n1,2,30\n5,3,40\n9,,\n")
    upload(page, "Use my rewards", log)
    page.choose("Which holds the rewards?", "test reward")
    assert page.curves()["logged reward"] == [[1, 5], [30, 40]]
    page.sees("Dropped 1 row")
    assert len(steps(page)) == 2


def test_why_tune_heat_map_and_rule_sets(page):
    page.open(REACH / "configuration.yaml", EVENTS)
    page.sees("The logged learning rate follows the design")
    page.type("Why hasn't it advanced?", 200)
    page.sees("The gate holds it")
    page.press("Tune")
    page.type("Lessons should start at", "5000, 8000, 40%")
    page.click("Apply")
    expect(page.page.get_by_role("radio", name="A new run")).to_be_checked()
    assert steps(page) == pytest.approx([5000, 8000, 12_000], abs=900)
    page.press("Heat map")
    assert [len(row) for row in page.table("Heat map")] == [1 + 7] * 5
    page.press("Rule sets")
    page.sees("LessonController passes at the threshold itself")
    assert set(page.curves(1)) == {"ML-Agents 1.x", "Legacy ML-Agents", "LessonController", "Gymnasium"}


def test_a_log_of_a_rate_and_a_loss_is_drawn_with_its_notes(page):
    upload(page, "Use my rewards", CASES / "fit_epoch_step.csv")
    page.sees("The steps start again in each epoch")
    expect(page.chart()).to_contain_text("loss")
    expect(page.chart()).to_contain_text("learning rate")


def test_the_report_reads_the_log_as_the_page_does(page, tmp_path):
    page.open(REACH / "configuration.yaml", CASES / "two_rewards.csv")
    page.press("Rewards")
    first = steps(page)
    page.choose("reward column", "eval_score")
    page.type("seed", 7)
    shown = steps(page)
    (report := tmp_path / "report.html").write_bytes(page.save("HTML report"))
    page.page.goto(report.as_uri())
    page.sees("reward from 'eval_score'")
    reported = page.page.locator("table").first.locator("td:nth-child(3)").all_inner_texts()
    assert shown != first
    assert [cell.rstrip(" †").replace("unlikely", "never") for cell in reported] == [
        f"{step:,}" if step else "never" for step in shown
    ]
    expect(page.page.locator(".modebar-btn").first).to_be_attached()
    expect(page.page.locator('.modebar-btn[data-title*="loud"], .modebar-btn[data-title*="Share"]')).to_have_count(0)
