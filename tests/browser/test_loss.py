"""From a logged run to a forecast of the loss, a ranking and a suggestion. Expected losses are the logs' own."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from harness.app_driver import ROOT, middle, serve
from harness.curricula import REACH
from schedlab.learn.real_runs import COSINE, LATE_DECAY
from tests.browser.test_access import faults
from tests.ui.growing import EVENTS

RUNS = ROOT / "harness" / "loss_runs"


def last_loss(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)[-1, 2]


def final(app):
    """The median and the band's ends, from the sentence under the chart."""
    sentence = app.page.get_by_text("the forecast loss is").inner_text()
    return [float(number) for number in re.findall(r"\d\.\d+", sentence)]


def test_the_real_run_is_edited_improved_and_ranked(visit, server):
    app = visit(f"{server}/learn?lesson=try_it")
    assert app.table("Ranking")[-1][0] == "constant"
    app.click("Open this run in the editor")
    app.sees("Kairong Luo")
    assert app.drawn()[2160] == pytest.approx(3e-4)
    assert final(app)[0] == pytest.approx(last_loss(COSINE), abs=0.003)
    assert app.curves()["logged"][1][-1] == last_loss(COSINE)
    axis = app.chart().evaluate("({chart}) => chart.layout.ys[1]")
    assert 2.9 < axis["low"] < last_loss(COSINE) and axis["high"] < 3.4
    app.click("Pin")

    slider = app.card("cosine").locator("[type=range]").nth(1)
    app.hold(middle(slider, 0.3), middle(slider, 0.95))
    assert app.curves()["forecast loss"][1][-1] > last_loss(COSINE) + 0.02
    app.release()
    worse = final(app)
    assert worse[0] > last_loss(COSINE) + 0.02

    app.click("Suggest")
    assert final(app)[0] < last_loss(COSINE) and app.drawn()[2160] == pytest.approx(3e-4)
    assert not faults(app)
    app.reload()
    app.sees("20% more steps, 28,800 in all")
    app.go("Compare")
    assert [row[0] for row in app.table("Ranking")] == ["learning_rate now", "linear + cosine, base = 3e-4"]
    app.go("Editor")
    app.click("Undo")
    assert final(app) == worse


def test_a_decay_from_the_middle_of_a_followed_run_ends_where_the_real_one_did(visit, tmp_path):
    header, *rows = LATE_DECAY.read_text().splitlines(keepends=True)
    held = [row for row in rows if int(row.split(",")[0]) <= 20_000]
    (log := tmp_path / "run.csv").write_text("".join([header, *held[:-20]]))
    with serve(log) as address:
        app = visit(address)
        app.sees("it says nothing about a decay")
        log.write_text("".join([header, *held]))
        app.click("Read new rows")
        app.press(f"Continue from step {int(held[-1].split(',')[0]):,}")
        app.type("Steps in all", "24k")
        app.click("Start the decay now")
        _, low, high = final(app)
        assert low < last_loss(LATE_DECAY) < high
        design = app.design()
        before, after = design.schedules["learning_rate"].values([19_000, 22_000])
        assert before == pytest.approx(3e-4) and after < 2e-4 and design.title == "Based on run.csv"
        app.click("Take 20% more steps")
        expect(app.box("Run length")).to_have_value("28,800")
        app.page.close()


def test_runs_for_the_loss_leave_the_curriculum_page_alone_and_refusals_give_the_reason(app):
    app.open(REACH / "configuration.yaml", REACH / "episodes.csv")
    before = app.table("Lesson changes")
    app.open(RUNS / "overfit.csv")
    app.sees("The run overfits")
    app.go("Curriculum")
    assert app.table("Lesson changes") == before
    app.click("New")
    app.click("Use my run")
    app.upload(EVENTS)
    app.sees("It is a log of reinforcement learning")
    app.go("Fit to a log")
    app.upload(RUNS / "cosine.csv")
    app.click("Open it as a design")
    app.type("Base value", 0.03)
    app.sees("above the highest logged, 0.003")
