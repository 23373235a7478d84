"""What a teacher or a student meets: exercises, lessons, recipes and the report."""

import html
import re

import pytest
from playwright.sync_api import expect

from schedlab.design.gallery import example
from schedlab.design.model import Note
from schedlab.learn import LESSONS

pytestmark = pytest.mark.hosts("streamlit", "site")
with_a_loss = pytest.mark.hosts("streamlit", "jupyter")


def open_in_editor(app, key):
    app.go("Learn")
    app.click(LESSONS[key].title)
    app.press(LESSONS[key].scene().right)
    app.click("Reveal")
    app.click("Open in the designer")


def test_the_target_is_the_curve_on_show(showing, visit):
    teacher = showing("mlagents_defaults")
    teacher.press("epsilon")
    teacher.click("Add an exercise")
    teacher.click("Make this curve the target")
    teacher.page.keyboard.press("Escape")
    teacher.type("Base value", 0.4)
    teacher.sees("Not yet.")
    student = visit(teacher.link())
    assert (student.drawn("target")[0], student.drawn("epsilon")[0]) == (0.2, 0.4)
    student.press("learning_rate")
    student.sees("The target is for epsilon.")
    assert "target" not in student.curves()
    student.press("epsilon")
    student.type("Base value", 0.2)
    student.sees("Solved.")


def test_an_address_shows_what_it_names_whatever_was_shown_last(visit, server):
    app = visit(f"{server}/learn")
    app.click("When order matters")
    for query, words in (("?lesson=rebound", "Lesson 5 of 14"), ("", "0 of 14 lessons done")):
        app.page.goto(f"{server}/learn{query}")
        app.settle()
        app.sees(words)


def test_an_exercise_opens_as_it_was_left_and_can_be_started_again(app):
    app.go("Learn")
    app.click("Two decays at once")
    first = app.box("Base value").input_value()
    app.type("Base value", "7")
    app.go("Recipes")
    app.click("Step decay")
    app.go("Learn")
    app.click("Two decays at once")
    expect(app.box("Base value")).to_have_value("7")
    app.click("Start again")
    expect(app.box("Base value")).to_have_value(first)


def test_a_link_that_is_made_on_learn_names_its_lesson_or_exercise(app, visit):
    app.go("Learn")
    app.click("Two decays at once")
    app.go("Learn")
    student = visit(app.link())
    student.click("Go to the exercise")
    student.sees("Change three numbers")
    app.click("The polynomial's power")
    visit(app.link()).sees("What is the value halfway?")


@pytest.mark.parametrize("key", ["decay", "linear", "power"])
@with_a_loss
def test_a_lesson_leaves_nothing_behind(app, key):
    open_in_editor(app, key)
    assert ("forecast loss" in app.curves()) == (key == "decay")
    app.go("Learn")
    app.click("All lessons")
    app.click("Two decays at once")
    assert "forecast loss" not in app.curves()
    expect(app.card("Loss forecast")).to_have_count(0)
    assert not app.design().pinned
    app.click("Undo")
    assert ("forecast loss" in app.curves()) == (key == "decay")


@pytest.mark.parametrize(
    ("key", "line", "step", "value"),
    [
        ("step", "stepped on updates", 1_000_000, 3e-4 * (1 - 250 / 1_000_000)),
        ("resume", "resumed", 100, 0.001),
        ("longer", "resumed", 1_000_000, 0),
    ],
)
def test_the_editor_has_the_curve_of_the_lesson(app, key, line, step, value):
    open_in_editor(app, key)
    assert app.drawn(line)[step] == pytest.approx(value)
    assert app.chart().evaluate("({chart}) => chart.layout.x.high") == step
    expect(app.chart()).to_contain_text(line)


@pytest.mark.parametrize(
    ("recipe", "trainer", "code"),
    [
        ("DQN's epsilon", "RLlib", "run: DQN"),
        ("PPO's linear annealing", "Stable-Baselines3", "clip_range_schedule"),
        ("RLlib's polynomial", "RLlib", "[2000000, 1.0e-05]"),
    ],
)
def test_a_recipe_has_code_for_its_trainer(app, recipe, trainer, code):
    app.go("Recipes")
    app.click(recipe)
    expect(app.page.get_by_role("region", name=f"For {trainer}")).to_contain_text(code)
    expect(app.page.get_by_text("largest error")).to_have_count(0)


def test_on_a_phone_the_verdict_is_in_view_and_the_focus_stays(app):
    app.page.set_viewport_size({"width": 390, "height": 700})
    app.go("Learn")
    app.click("A cosine past its end")
    app.press("0")
    app.button("Reveal").focus()
    app.page.keyboard.press("Enter")
    app.settle()
    expect(app.page.get_by_role("status").filter(has_text="You said: 0.")).to_be_in_viewport(ratio=1)
    expect(app.button("Try again")).to_be_focused()
    app.page.keyboard.press("Enter")
    app.settle()
    expect(app.button("Reveal")).to_be_focused()
    expect(app.page.get_by_role("radio", checked=True)).to_have_count(0)
    app.press("Back at 0.1")
    app.click("Reveal")
    app.sees("Right.")


@with_a_loss
def test_the_report_has_what_the_app_showed(showing):
    app = showing("warmup_cosine")
    app.click("Try a real run")
    app.click("Pin")
    app.click("Suggest")
    suggested = app.card("Loss forecast").locator(".sl-success").inner_text()
    app.go("Compare")
    ranking, variants = app.table("Ranking"), app.table("Variants")
    assert len(ranking) == 2 and ranking[0][0] == "learning_rate now"
    report = html.unescape(app.save("HTML report").decode())
    assert suggested in report
    for row in (*ranking, *variants):
        assert "".join(f"<td>{cell}</td>" for cell in row) in report


def test_the_report_sets_formulas(showing):
    app = showing(example("chained").replace(notes=[Note(text=r"It falls as $\gamma^k$.")]))
    text = app.save("HTML report").decode().rpartition("The design file")[0]
    assert re.search(r"It falls as .*<msup><mi>γ</mi><mi>k</mi></msup>", text)
