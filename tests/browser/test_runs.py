"""A run that is training now: its facts, going on from its last step, following it, and comparing it with others."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from harness.app_driver import middle, serve
from harness.curricula import REACH
from tests.ui.growing import EVENTS, events_until


@pytest.fixture
def page(visit, server):
    return visit(f"{server}/curriculum")


def facts(app):
    return app.page.locator(".sl-facts")


def tuned(app, starts):
    """The steps that Tune promises, and those that the page shows after Apply."""
    app.press("Tune")
    app.type("Lessons should start at", starts)
    promised = re.findall(r"enters lesson .*? at step ([\d,]+)", app.page.locator("body").inner_text())
    app.click("Apply")
    return promised, [row[2].rstrip(" †") for row in app.table("Lesson changes") if row[4] != "as logged"]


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
        app.press("Lessons that are over")
        expect(app.card("lesson 0")).to_contain_text("between steps 3,000 and 4,000")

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
