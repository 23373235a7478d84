import math

import pytest
from playwright.sync_api import expect

from harness.app_driver import middle
from schedlab.design.gallery import exercises
from schedlab.learn import LESSONS


def lesson(showing, title):
    app = showing("chained", "learn")
    app.click(title)
    return app


def test_every_lesson_has_a_title_a_picture_and_an_answer(showing):
    app = lesson(showing, "Start the first lesson")
    for each in LESSONS.values():
        scene = each.scene()
        expect(app.page.get_by_role("heading", name=each.title)).to_be_visible()
        expect(app.button("Reveal")).to_be_in_viewport()
        picture = app.curves()
        assert picture and (scene.step is None or f"step {scene.step:,}" in app.chart().text_content())
        app.press(scene.right)
        app.click("Reveal")
        app.sees("Right.")
        assert app.curves().keys() != picture.keys() or app.curves() != picture
        expect(app.page.get_by_role("slider")).to_have_count(len(each.controls))
        app.click("Next lesson")
    app.sees("Open this run in the editor")
    app.click("Previous lesson")
    app.sees("Lesson 14 of 14")
    app.click("All lessons")
    app.sees("14 of 14 lessons done")


def test_progress_outlives_a_reload_and_a_new_design(showing):
    app = lesson(showing, "Start the first lesson")
    app.press("Back at 0.03")
    app.click("Reveal")
    app.click("New")
    app.go("Learn")
    app.reload()
    app.sees("1 of 14 lessons done")
    expect(app.card("Two schedulers, chained")).to_contain_text("Missed")
    app.click("Continue")
    app.sees("Lesson 2 of 14")


def test_the_chart_follows_a_slider_and_its_setting_goes_to_the_editor(showing):
    app = lesson(showing, "Two schedulers, chained")
    assert math.isnan(app.drawn("ChainedScheduler")[10])
    app.press("Back at 0.03")
    app.click("Reveal")
    slider = app.box("Drag gamma")
    app.hold(middle(slider, 0.02), middle(slider, 0.999))
    assert app.drawn("ChainedScheduler")[10] == pytest.approx(0.03 * 0.99**10)
    app.release()
    app.sees("0.03 × 0.99¹⁰")
    app.type("gamma", 7)
    app.sees("Type a value from 0.3 to 0.99")
    app.type("total_iters", 2.5)
    app.sees("not a whole number")
    app.type("gamma", 0.52)
    app.click("Open in the designer")
    expect(app.box("gamma")).to_have_value("0.52")


def test_reveal_waits_for_a_prediction(showing):
    app = lesson(showing, "Start the first lesson")
    app.button("Reveal").click(force=True)
    app.page.locator(".sl-choices label").first.click()
    app.settle()
    expect(app.button("Try again")).to_have_count(0)


def test_a_solved_exercise_is_ticked(showing):
    app = showing("chained", "learn")
    app.click("Two decays at once")
    app.type("gamma", 0.9, app.card("ExponentialLR"))
    app.type("step_size", 10)
    app.type("gamma", 0.5, app.card("StepLR"))
    app.sees("Solved.")
    app.go("Recipes")
    app.click("Step decay")
    app.go("Learn")
    expect(app.page.get_by_text("✓ Solved")).to_have_count(1)


def test_a_teacher_sets_a_target_and_a_student_is_marked_while_editing(chained, visit):
    chained.click("Add an exercise")
    chained.box("Question, in Markdown").fill("Match the **red** curve.")
    chained.box("Hidden answer").fill("The rate falls to three tenths.")
    chained.click("Make this curve the target")
    chained.page.keyboard.press("Escape")
    chained.type("gamma", "0.9")
    student = visit(chained.link())
    student.sees("Match the red curve.")
    student.sees("Not yet.")
    assert student.drawn("target")[2] == pytest.approx(0.003 * 0.09)
    expect(student.page.get_by_text("three tenths").locator("visible=true")).to_have_count(0)
    student.type("gamma", "0.3")
    student.sees("Solved.")
    student.click("Show the answer")
    student.sees("The rate falls to three tenths.")


def test_the_five_exercises_open_unsolved(visit, server):
    app = visit(server)
    assert len(exercises()) == 5
    for design in exercises().values():
        app.go("Learn")
        app.click(design.title)
        expect(app.button("Show the answer")).to_be_in_viewport()
        expect(app.page.get_by_text("Not yet.")).to_have_count(int(design.exercise.target is not None))
