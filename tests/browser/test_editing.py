"""Edits of a script or a config, sweeps and pins: each gives what was asked for, and none is lost."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from harness.app_driver import middle
from schedlab.design.model import Design
from schedlab.schedules import Schedule

pytestmark = pytest.mark.hosts

CASES = Path(__file__).parents[1] / "cases"
SFT = (CASES / "sft.yaml").read_bytes().decode()
PER_BATCH = (CASES / "per_batch.py").read_text()
FIX = "Set T_max to args.epochs * len(loader)"


def value_at(app, step, name="learning_rate"):
    return np.interp(step, *app.curves()[name])


def exported(app):
    app.go("Export")
    return app.download("Download").decode()


def test_a_warm_up_stays_and_the_decay_follows_the_devices(app):
    app.open(CASES / "sft.yaml")
    app.type("length", "100", app.card("linear"))
    app.reload()
    app.type("world_size", "2")
    expect(app.box("length", app.card("cosine"))).to_have_value("3650")
    assert max(app.drawn()) == 3750
    assert exported(app) == SFT.replace("warmup_steps: 200", "warmup_steps: 100")


def test_a_stage_and_a_fix_outlast_assumptions_undo_and_a_reload(app):
    app.paste(PER_BATCH)
    app.pick("Add a stage", "ConstantLR")
    app.type("total_iters", "100")
    app.type("factor", "0.25")
    app.type("len(loader)", "200")
    app.click(FIX)
    app.type("args.epochs", "99")
    app.click("Undo")
    app.reload()
    app.type("args.epochs", "10")
    expect(app.box("T_max")).to_have_value("2000")
    expect(app.box("total_iters")).to_have_value("100")
    assert [value_at(app, 0), value_at(app, 1000)] == pytest.approx([0.1 * 0.25, 0.05], rel=1e-3)


def test_a_number_and_its_setting_are_one_value(app):
    app.paste(PER_BATCH)
    app.type("Base value", "0.05")
    app.type("Run length", "60k")
    for label, value in (("args.lr", "0.05"), ("args.epochs", "60"), ("T_max", "60")):
        expect(app.box(label)).to_have_value(value)
    app.click("Undo")
    expect(app.box("args.epochs")).to_have_value("30")
    app.type("T_max", "500")
    app.type("args.epochs", "7")
    app.sees("Your edit of CosineAnnealingLR.T_max stays")
    expect(app.box("T_max")).to_have_value("500")


def test_the_fix_of_the_clock_is_a_patch_in_the_scripts_names(app):
    app.paste(PER_BATCH)
    app.click(FIX)
    app.type("len(loader)", "391")
    assert exported(app) == PER_BATCH.replace("T_max=args.epochs", "T_max=args.epochs * len(loader)")


def test_a_run_without_steps_is_refused(app):
    app.paste(PER_BATCH)
    for label, value in (("len(loader)", "0"), ("len(loader)", "-5"), ("args.epochs", "0")):
        app.type(label, value)
        expect(app.box(label)).to_have_attribute("aria-invalid", "true")
        app.sees("Write a whole number above 0")
        assert max(app.drawn()) == 30_000


def test_a_rescale_changes_the_assumption(app):
    app.open(CASES / "sft.yaml")
    app.type("world_size", "4")
    app.press("Rescale")
    app.type("New devices", "8")
    app.click("Apply")
    expect(app.box("world_size")).to_have_value("8")
    assert max(app.drawn()) == 3 * math.ceil(20_000 / 64)


@pytest.mark.parametrize(
    ("field", "values", "box"),
    [("linear.length", ["5%", "20%", "40%"], "length"), ("length", ["50000", "300000"], "Run length")],
)
def test_a_sweep_gives_what_the_editor_gives(app, field, values, box):
    app.go("Compare")
    app.press("Sweep one field")
    app.choose("Field", field)
    app.type("Values", " ".join(values))
    swept = list(app.curves().values())
    assert [curve[-1] for _, curve in swept] == pytest.approx([3e-6] * len(values))
    app.go("Editor")
    for value, (steps, curve) in zip(values, swept, strict=True):
        app.type(box, value)
        assert np.interp(steps, *app.curves()["learning_rate"]) == pytest.approx(curve, abs=1e-8)


def test_two_torch_stages_one_after_another_are_a_sequential_lr(app):
    app.click("New")
    app.pick("Add a stage", "LinearLR")
    app.pick("Add a stage", "CosineAnnealingLR")
    for shape in ("linear", "cosine"):
        app.pick(f"Edit {shape}", "Remove")
    app.press("One after another")
    assert app.design().schedules["learning_rate"].stack.kind == "SequentialLR"
    code = app.page.get_by_role("region", name="For PyTorch").inner_text()
    assert "SequentialLR(" in code and "class " not in code


def test_a_mistyped_number_is_told_by_its_cause(app):
    app.type("length", "0.05", app.card("linear"))
    app.sees("Did you mean 5%?")
    app.open(CASES / "sft.yaml")
    app.type("Base value", "2e-4")
    app.type("learning_rate", "1e-4x")
    app.sees("Take out the 'x' after 1e-4")
    app.paste(PER_BATCH)
    app.type("T_max", "0.1")
    app.sees("Did you mean 10%?")
    app.type("len(loader)", "1,200")
    assert max(app.drawn()) == 36_000


def test_only_like_is_compared_with_like(showing):
    rate, clip = (Schedule(base=base, length=100, stack="linear") for base in (3e-4, 0.2))
    app = showing(Design(schedules={"learning_rate": rate, "epsilon": clip}))
    app.click("Pin")
    app.type("end", "0.5")
    app.click("Pin")
    app.go("Compare")
    assert list(app.curves()) == ["linear, base = 3e-4", "linear.end = 0.5"]
    app.choose("Schedule", "epsilon")
    assert list(app.curves()) == ["epsilon now"]
    expect(app.page.get_by_role("button", name="Use", exact=True)).to_have_count(0)


def test_a_sweeps_values_do_not_follow_into_another_recipe(app):
    app.go("Compare")
    app.press("Sweep one field")
    app.choose("Field", "base")
    app.type("Values", "7 8")
    app.go("Recipes")
    app.click("PPO's linear annealing")
    app.go("Compare")
    app.choose("Field", "base")
    assert [curve[0] for _, curve in app.curves().values()] == pytest.approx([1.25e-4, 2.5e-4, 5e-4])


def test_a_factor_shows_its_rate_and_a_typed_rate_is_caught(app):
    cosine = app.card("cosine")
    expect(cosine).to_contain_text("× base = 3e-6")
    expect(cosine).to_contain_text("= 95,000 updates")
    app.type("end", "3e-5", cosine)
    app.sees("end is a factor on the base, so 3e-5 gives 9e-9.")
    app.click("Set it to 0.1")
    assert value_at(app, 100_000) == pytest.approx(3e-5)


def test_a_drag_gives_a_round_share(app):
    grip = app.button("Hand-over at step")
    app.drag(middle(grip), (app.pixel(18_897, 0)[0], middle(grip)[1]))
    expect(app.box("length", app.card("linear"))).to_have_value(re.compile(r"^(19|18\.5)%$"))
