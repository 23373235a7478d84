import pytest
from playwright.sync_api import expect

from schedlab.design.gallery import exercises
from schedlab.learn import LESSONS


def test_every_lesson_asks_reveals_and_opens(visit, server):
    app = visit(f"{server}/learn")
    for lesson in LESSONS.values():
        expect(app.chart()).to_have_count(0)
        app.press(lesson.scene().right)
        app.click("Reveal")
        app.sees("Right.")
        assert app.curves()
        app.click("Next lesson")
    app.sees("Open this run in the editor")
    app.click("Next lesson")
    app.box("0.5", app.box("gamma")).click()
    app.sees("0.03 × 0.5¹⁰")
    expect(app.page.get_by_text("Right.")).to_have_count(0)
    app.click("Open in the designer")
    expect(app.box("gamma")).to_have_value("0.5")


def test_reveal_waits_for_a_prediction(visit, server):
    app = visit(f"{server}/learn")
    app.button("Reveal").click(force=True)
    app.page.locator(".sl-choices label").first.click()
    app.settle()
    expect(app.chart()).to_have_count(0)


def test_an_address_names_its_lesson(visit, server):
    lesson = LESSONS["linear"]
    visit(f"{server}/learn?lesson=linear").sees(lesson.scene().question)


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
