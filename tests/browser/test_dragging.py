"""The curve follows the hand before the release, and is exact after it."""

import math

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

from harness.app_driver import middle
from schedlab.design.model import Design
from schedlab.schedules import Schedule

pytestmark = pytest.mark.hosts


def peak(app):
    steps, values = app.curves()["learning_rate"]
    return steps[np.argmax(values)], max(values)


def order(app):
    return [stage.kind for stage in app.design().schedules["learning_rate"].stack.children]


def test_a_rate_is_dragged_on_a_logarithmic_scale_as_one_edit(app):
    slider = app.box("Drag Base value")
    app.hold(middle(slider), middle(slider, 0.75))
    held = float(app.box("Base value").input_value())
    assert math.log10(held) == pytest.approx(-7 + 0.75 * 7, abs=0.35)
    assert peak(app)[1] == pytest.approx(held)
    expect(app.button("Undo")).to_be_disabled()
    app.release()
    assert app.design().schedules["learning_rate"].base == held
    assert max(app.curves()["before the edit"][1]) == pytest.approx(3e-4)
    assert f"BASE_LR = {held}" in app.page.get_by_role("region", name="For PyTorch").inner_text()
    app.click("Undo")
    expect(app.button("Undo")).to_be_disabled()


def test_a_typed_value_counts_before_the_drag_that_follows_it(app):
    app.box("Base value").fill("0.5")
    slider = app.box("Drag length", app.card("linear"))
    app.hold(middle(slider, 0.1), middle(slider, 0.4))
    share = float(app.box("length", app.card("linear")).input_value()[:-1]) / 100
    assert 0.3 < share < 0.5
    assert peak(app) == (pytest.approx(share * 100_000, abs=2), pytest.approx(0.5, rel=1e-3))
    app.release()
    assert peak(app) == (round(share * 100_000), pytest.approx(0.5))


def test_a_knot_is_dragged_both_ways(showing):
    app = showing("dqn_epsilon")
    app.hold(app.pixel(100_000, 0.1), app.pixel(300_000, 0.6))
    assert np.interp(300_000, *app.curves()["epsilon"]) == pytest.approx(0.6, abs=0.02)
    app.release()
    step, value = map(float, app.box("points").input_value().splitlines()[1].split(","))
    assert (step, value) == (pytest.approx(300_000, abs=4000), pytest.approx(0.6, abs=0.01))


def test_a_hand_over_is_dragged_and_moved_by_keys(showing):
    app = showing("warmup_cosine")
    grip = app.button("Hand-over at step")
    app.hold(middle(grip), (app.pixel(4000, 0)[0], middle(grip)[1]))
    assert peak(app)[0] == pytest.approx(4000, abs=40)
    app.release()
    milestone = int(app.box("milestones").input_value())
    assert milestone == pytest.approx(4000, abs=40)
    expect(app.box("T_max")).to_have_value(str(10_000 - milestone))
    grip.press("ArrowLeft")
    app.settle()
    assert 3800 < int(app.box("milestones").input_value()) < milestone


def test_a_knot_at_a_hand_over_does_not_cover_its_grip(showing):
    stack = {"sequence": {"stages": [{"piecewise": {"points": [[0, 0], [50, 1]]}}, {"linear": {"length": 50}}]}}
    app = showing(Design(schedules={"learning_rate": Schedule(base=1, length=100, stack=stack)}))
    for name in ("Knot 2", "Hand-over at step 50"):
        app.button(name).click(timeout=2000)  # Playwright refuses what another element covers.
    app.sees("Step 50:")


def test_stages_are_reordered_by_their_spans_their_grips_and_keys(app):
    spans = app.page.locator(".sl-span")
    app.drag(middle(spans.nth(0), 0.3), middle(spans.nth(1)))
    assert order(app) == ["cosine", "linear"]
    app.drag(middle(app.button("Move cosine")), middle(app.card("linear")))
    assert order(app) == ["linear", "cosine"]
    app.button("Move linear").press("ArrowDown")
    app.settle()
    expect(app.button("Move linear")).to_be_focused()
    assert order(app) == ["cosine", "linear"]


def test_hovering_a_stage_lights_its_part(app):
    app.card("cosine").hover()
    glow = app.page.locator(".sl-glow").bounding_box()
    assert [glow["x"], glow["x"] + glow["width"]] == pytest.approx([app.pixel(x, 0)[0] for x in (5000, 100_000)], abs=1)
    app.page.mouse.move(*middle(app.page.locator(".sl-span").first, 0.3))
    expect(app.card("linear")).to_have_attribute("data-lit", "")


def test_a_threshold_is_dragged_and_the_lessons_move(visit, server):
    app = visit(f"{server}/curriculum")
    before, grip = app.curves()["difficulty"][0][1], app.button("Threshold of lesson 0")
    app.hold(middle(grip), (middle(grip)[0], app.pixel(0, 0.9)[1]))
    # The gap of 1 halves every 6% of 500,000 steps, and a tenth is left after log2(10) such times.
    wanted = 30_000 * math.log2(10)
    assert before < 60_000 and app.curves()["difficulty"][0][1] == pytest.approx(wanted, rel=0.25)
    app.release()
    assert float(app.box("threshold", app.card("lesson 0")).input_value()) == pytest.approx(0.9, abs=0.02)
    assert app.curves()["difficulty"][0][1] == pytest.approx(wanted, rel=0.2)


def test_a_drag_edits_the_chosen_parameter_where_thresholds_lie_on_each_other(showing):
    ends = {"measure": "progress", "threshold": 0.5}
    lessons = {
        "height": [{"value": 1, "completion_criteria": ends | {"behavior": "Short"}}, {"value": 2}],
        "width": [{"value": 1, "completion_criteria": ends | {"behavior": "Short"}}, {"value": 2}],
    }
    config = {
        "behaviors": {"Short": {"max_steps": 100_000}, "Long": {"max_steps": 400_000}},
        "environment_parameters": {
            name: {"curriculum": [lesson | {"name": f"step {i}"} for i, lesson in enumerate(own)]}
            for name, own in lessons.items()
        },
    }
    app = showing("chained", "curriculum")
    app.paste(yaml.safe_dump(config, sort_keys=False))
    for parameter, step in (("height", 25_000), ("width", 75_000)):
        app.choose("Parameter", parameter)
        expect(app.page.locator(".sl-handle")).to_have_count(1)
        x, y = middle(app.button("Threshold of"))
        assert x == pytest.approx(app.pixel(50_000, 0)[0], abs=1)  # Half of the watched behavior's steps.
        app.drag((x, y), (app.pixel(step, 0)[0], y))
    thresholds = {name: first.threshold for name, [first] in app.design().curriculum.criteria.items()}
    assert thresholds == pytest.approx({"height": 0.25, "width": 0.75}, abs=0.02)
