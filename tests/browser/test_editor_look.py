"""What the editor shows: its axes, its legend, its code and its welcome."""

import math

import pytest
from playwright.sync_api import expect

from schedlab.core.bundle import EXAMPLES

pytestmark = pytest.mark.hosts


def legend(app):
    return app.chart().evaluate("({chart}) => chart.layout.legend.map(({line}) => line.name)")


def test_a_zoom_fits_the_value_axis(showing):
    app = showing("warmup_cosine")
    app.drag(app.pixel(1000, 1e-4), app.pixel(2000, 1e-4))
    x, y = app.chart().evaluate("({chart}) => [chart.layout.x, chart.layout.ys[0]]")
    high, low = (3e-6 + 297e-6 * (1 + math.cos(math.pi * (x[end] - 500) / 9500)) / 2 for end in ("low", "high"))
    assert y["low"] < low < high < y["high"]
    assert (high - low) / (y["high"] - y["low"]) == pytest.approx(0.875, abs=0.02)
    app.click("Show it all")
    assert app.chart().evaluate("({chart}) => chart.layout.ys[0].low") == 0


def test_the_legend_lists_only_lines_that_can_be_seen(showing):
    app = showing("warmup_then_cosine")
    assert "cosine alone" in app.curves() and legend(app) == []  # The members lie under the curve.
    app.type("end", 0.5, app.card("cosine"))
    assert legend(app) == ["before the edit", "learning_rate"]
    app.drag(app.pixel(500, 1e-4), app.pixel(4000, 1e-4))  # The edit has not changed the warm-up.
    assert legend(app) == []
    assert legend(showing("chained")) == ["ConstantLR alone", "ExponentialLR alone", "learning_rate"]


def test_code_is_whole_and_a_diff_has_colour(app):
    code = app.page.get_by_role("region", name="For PyTorch")
    assert code.evaluate("code => code.scrollWidth <= code.clientWidth")
    compile(code.inner_text(), "schedule.py", "exec")
    app.open(EXAMPLES / "scripts" / "train.py")
    app.type("Base value", 0.123)
    lines = app.page.get_by_role("region", name="Changes to train.py").locator("span")
    colours = lines.evaluate_all("all => all.map(line => [line.textContent, getComputedStyle(line).backgroundColor])")
    by_sign = {text[0]: colour for text, colour in colours if not text.startswith(("---", "+++", "@@"))}
    assert len({by_sign["+"], by_sign["-"], "rgba(0, 0, 0, 0)"}) == 3


def test_the_welcome_stays_closed(app):
    app.click("Hide this")
    app.click("New")
    app.reload()
    expect(app.box("Base value")).to_be_visible()
    expect(app.button("Start from a recipe")).to_have_count(0)


def test_the_commonest_recipe_comes_first(app):
    app.go("Recipes")
    expect(app.page.locator(".sl-cards button").first).to_have_text("Warm-up with cosine")
