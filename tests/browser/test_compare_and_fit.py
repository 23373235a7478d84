import pytest
from playwright.sync_api import expect

from schedlab.design.gallery import example, examples, exercises
from schedlab.schedules import Schedule
from tests.frameworks.designs import RUNS


def test_recipes_are_pinned_and_compared(visit, server):
    app = visit(f"{server}/gallery")
    expect(app.page.locator(".sl-card img")).to_have_count(len(examples()) - 1 + len(exercises()))
    app.click("PPO's linear annealing")
    app.click("Pin")
    app.go("Recipes")
    app.click("RLlib's polynomial")
    app.go("Compare")
    assert len(app.curves()) == 2
    assert "1,250" in app.table("Variants")[-1]  # Half of 2.5e-4 × 10⁷.


def test_a_sweep_stays_when_the_page_is_left(showing):
    app = showing("chained", "compare")
    app.press("Sweep one field")
    app.choose("Field", "ExponentialLR.gamma")
    app.type("Values", "0.5, 0.9")
    app.go("Export")
    app.go("Compare")
    assert [values[2] for _, values in app.curves().values()] == pytest.approx([0.003 * 0.25, 0.003 * 0.81])


def test_compare_marks_a_variant_on_which_torch_raises_and_ends_at_the_last_step(showing):
    short = Schedule(base=1, length=20, stack={"OneCycleLR": {"max_lr": 1, "total_steps": 10}})
    halved = Schedule(base=1, length=4, stack={"ExponentialLR": {"gamma": 0.5}})
    app = showing(example("chained").replace(pinned={"short": short, "halved": halved}), "compare")
    rows = {row[0]: row[1:] for row in app.table("Variants")}
    assert "torch raises" in " ".join(rows["short"]) and "nan" not in rows["short"]
    assert rows["halved"][1] == "0.125"


def test_fit_recovers_what_ml_agents_logged_under_a_title_of_its_own(showing):
    app = showing("chained", "fit")
    app.upload(RUNS / "one_parameter/updates.csv")
    app.sees("linear to 0, follows")
    app.click("Open it as a design")
    expect(app.page.locator(".sl-title")).to_have_text("Fitted to updates.csv")
    expect(app.box("Base value")).to_have_value("3e-4")
    expect(app.box("length", app.card("linear"))).to_have_value("30,000")


def test_fit_offers_each_of_several_files(visit, server, tmp_path):
    for name, peak in (("a.csv", 0.4), ("b.csv", 0.8)):
        (tmp_path / name).write_text("step,lr\n" + "".join(f"{step},{peak * (1 - step / 40)}\n" for step in range(40)))
    app = visit(f"{server}/fit")
    app.upload(tmp_path / "a.csv", tmp_path / "b.csv")
    app.box("Which of the 2 runs").select_option(index=1)
    app.click("Open it as a design")
    expect(app.box("Base value")).to_have_value("0.8")


def test_fit_refuses_a_loss_asks_for_an_unknown_column_and_shows_notes(visit, server, tmp_path):
    (log := tmp_path / "log.csv").write_text("step,loss,Lernrate\n0,3,0.4\n10,2,0.3\n20,1.5,0.2\n30,1.4,0.1\n4")
    app = visit(f"{server}/fit")
    app.upload(log)
    app.sees("No column holds a learning rate")
    app.choose("Which holds the learning rate?", "Lernrate")
    app.sees("linear to 0, follows the log's 4 points")
    app.sees("Dropped 1 row cut short")


def test_a_log_of_a_rate_finds_its_way_to_fit(visit, server, tmp_path):
    (log := tmp_path / "log.csv").write_text("step,lr\n0,0.4\n10,0.3\n20,0.2\n30,0.1\n")
    on_fit, elsewhere = visit(f"{server}/fit"), visit(server)
    on_fit.open(log)
    elsewhere.open(log)
    elsewhere.click("Fit a design to its learning rate")
    for app in (on_fit, elsewhere):
        app.sees("linear to 0, follows the log's 4 points")
