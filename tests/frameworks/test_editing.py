"""A design is its source's settings, plus the user's edits."""

import math
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import schedlab
from schedlab.design import editing, file
from schedlab.frameworks import ReadOptions
from schedlab.frameworks.editing import OF_EDITS, with_options
from schedlab.frameworks.source import Source
from schedlab.schedules import Schedule
from schedlab.schedules.conversion import converted
from schedlab.schedules.editing import added, wrapped
from schedlab.schedules.shapes import Constant, Linear

CASES = Path(__file__).parents[1] / "cases"
SFT = (CASES / "sft.yaml").read_text()
PER_BATCH = (CASES / "per_batch.py").read_text()
WARM_COSINE = """import torch
from torch.optim.lr_scheduler import CosineAnnealingLR, LinearLR, SequentialLR, StepLR
EPOCHS = 100
WARM = 5
KIND = "cosine"
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
if KIND == "cosine":
    decay = CosineAnnealingLR(optimizer, T_max=EPOCHS - WARM)
else:
    decay = StepLR(optimizer, 30)
scheduler = SequentialLR(optimizer, [LinearLR(optimizer, 0.1, total_iters=WARM), decay], [WARM])
for epoch in range(EPOCHS):
    optimizer.step()
    scheduler.step()
"""
RATE = "learning_rate"


def reading(design, values):
    options = ReadOptions.of(design.origin)
    return with_options(design, replace(options, values={**options.values, **{k: str(v) for k, v in values.items()}}))


def assuming(design, values):
    return reading(design, values).design


def said(design, values):
    return [(each.code, each.message) for each in reading(design, values).diagnostics if each.code in OF_EDITS]


def rate(design):
    return design.schedules[design.schedule_name()]


def assumed(design):
    return {each.name: each.value for each in design.assumptions}


def with_stack(design, edit):
    return design.with_schedule(design.schedule_name(), rate(design).edited((), edit))


def halved(design):
    """A second stage at the same time as all that is there."""
    return with_stack(design, lambda stack, own: added(wrapped(stack, "multiply", own), Constant(value=0.5), own))


def fixed(design):
    return next(each.fix for each in schedlab.check(design) if each.code == "clock-mismatch").apply(design)


def reloaded(design):
    return file.loads(file.dumps(design, with_source=True))


def changed_lines(design, text, name):
    export = schedlab.export(design, into=Source(name, text))
    return [new for old, new in zip(text.splitlines(), export.text.splitlines(), strict=True) if old != new]


def test_a_warm_up_stays_and_the_decay_follows_the_devices():
    design = assuming(schedlab.set_value(schedlab.loads(SFT), "linear.length", 100), {"world_size": 2})
    assert [stage.length for stage in rate(design).stack.stages] == [100, 3650]
    assert changed_lines(design, SFT, "sft.yaml") == ["warmup_steps: 100  # fixed"]


def test_so_does_one_that_was_set_on_the_schedule_alone():
    design = schedlab.loads(SFT)
    design = assuming(design.with_schedule(RATE, rate(design).set("linear.length", 100)), {"world_size": 2})
    assert [stage.length for stage in rate(design).live.stages] == [100, 3650]
    assert changed_lines(design, SFT, "sft.yaml") == ["warmup_steps: 100  # fixed"]


def test_a_share_stays_a_share():
    text = SFT.replace("warmup_steps: 200", "warmup_ratio: 0.1")
    design = assuming(schedlab.set_value(schedlab.loads(text), "linear.length", 375), {"world_size": 2})
    assert [stage.length for stage in rate(design).stack.stages] == [188, 3562]
    assert changed_lines(design, text, "sft.yaml") == ["warmup_ratio: 0.05  # fixed"]


def test_all_that_rests_on_a_setting_follows_it():
    design = schedlab.set_value(schedlab.loads(WARM_COSINE), "LinearLR.total_iters", 20)
    design = schedlab.set_value(design, "length", 300)
    assert (rate(design).stack.milestones, rate(design).stack.schedulers[1].T_max) == ((20,), 280)
    assert changed_lines(design, WARM_COSINE, "train.py") == ["EPOCHS = 300", "WARM = 20"]


def test_a_stages_field_never_changes_the_run():
    design = schedlab.set_value(schedlab.loads(PER_BATCH), "CosineAnnealingLR.T_max", 500)
    assert (assumed(design)["args.epochs"], rate(design).length) == ("30", 30_000)
    assert rate(assuming(design, {"args.epochs": 7})).stack.T_max == 500
    [(code, message)] = said(design, {"args.epochs": 7})
    assert code == "edit-kept" and "CosineAnnealingLR.T_max" in message


def test_no_edit_of_a_curve_changes_the_size_of_the_data():
    design = schedlab.set_value(schedlab.loads(PER_BATCH, values={"args.epochs": 1}), "length", 1500)
    assert (assumed(design)["len(loader)"], rate(design).length) == ("1000", 1500)


def test_a_value_that_is_set_back_leaves_no_trace():
    design = schedlab.loads(PER_BATCH)
    assert schedlab.set_value(schedlab.set_value(design, "base", 0.5), "base", 0.1) == design


def test_the_later_value_for_a_setting_wins():
    design = schedlab.loads(PER_BATCH)
    in_editor, on_schedule = (
        schedlab.set_value(design, "base", 0.5),
        design.with_schedule(RATE, rate(design).set("base", 0.5)),
    )
    assert [rate(assuming(each, {"args.lr": 0.2})).base for each in (in_editor, on_schedule)] == [0.2, 0.2]
    options = replace(ReadOptions.of(in_editor.origin), arguments="--lr 0.3")
    assert rate(with_options(in_editor, options).design).base == 0.3


def test_a_fix_wins_over_a_value_that_an_edit_gave_its_setting():
    text = "learning_rate: 0.001\nlr_scheduler_type: linear\nmax_steps: 1000\nwarmup_ratio: 0.1\n"
    design = schedlab.set_value(schedlab.loads(text), "linear 1.length", 200)
    design = next(each.fix for each in schedlab.check(design) if each.fix).apply(design)
    assert rate(design)(200) == 0.001 and not schedlab.check(design)
    assert schedlab.export(design).text == text.replace("warmup_ratio: 0.1", "warmup_steps: 0.2")


def test_another_use_of_an_edited_name_keeps_its_value():
    text = (
        "from stable_baselines3 import PPO\nLR = 0.001\n"
        "model = PPO('MlpPolicy', 'CartPole-v1', learning_rate=LR, vf_coef=LR)\nmodel.learn(20480)\n"
    )
    design = schedlab.set_value(schedlab.loads(text), "base", 0.002)
    assert assumed(design)["LR"] == "0.002"
    [constant, model] = changed_lines(design, text, "train.py")
    assert constant == "LR = 0.002" and "vf_coef=0.001" in model


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (SFT, {"world_size": 4}),
        ("torchrun --nproc_per_node 4 sft.py --learning_rate 1e-4 --warmup_steps 200 --num_train_epochs 3\n", {}),
    ],
)
def test_a_rescale_changes_the_assumption(text, values):
    design = schedlab.loads(text, values=values)
    wider = schedlab.rescale(design, devices=8)
    assert (assumed(wider)["world_size"], wider.run.devices) == ("8", 8)
    assert rate(wider).length == 3 * math.ceil(rate(design).length / 3 / 2)
    assert rate(assuming(wider, {"world_size": 4})).length == rate(design).length


def test_edits_stay_when_the_source_gets_other_stages():
    design = halved(schedlab.set_value(schedlab.loads(WARM_COSINE), "LinearLR.start_factor", 0.2))
    stepped = rate(assuming(design, {"KIND": "step"}))
    assert stepped([0, 34, 35]) == pytest.approx([0.01, 0.05, 0.005])


def test_an_edit_that_has_no_place_any_more_is_named():
    design = schedlab.set_value(schedlab.loads(WARM_COSINE), "CosineAnnealingLR.eta_min", 0.01)
    [(code, message)] = said(design, {"KIND": "step"})
    assert code == "edit-dropped" and "CosineAnnealingLR.eta_min" in message


def test_a_stage_that_was_added_to_a_sequence_stays_when_the_source_gets_another_decay():
    design = with_stack(schedlab.loads(SFT), lambda stack, own: added(stack, Constant(value=0.3), own))
    schedule = rate(assuming(design, {"lr_scheduler_type": "linear"}))
    assert [stage.kind for stage in schedule.stack.stages] == ["linear", "linear", "constant"]
    assert schedule([200, 7500]) == pytest.approx([1e-4, 3e-5])


def test_a_renamed_schedule_and_one_in_another_clock_follow_their_source():
    design = editing.renamed(schedlab.loads(SFT, values={"warmup_steps": 2500}), RATE, "lr")
    design = design.with_schedule("lr", converted(rate(design), design.run, "epochs"))
    [(name, schedule)] = assuming(design, {"num_train_epochs": 9}).schedules.items()
    assert (name, schedule.clock, [stage.length for stage in schedule.live.stages]) == ("lr", "epochs", [1, 8])


def test_added_schedules_notes_and_pins_stay():
    other = Schedule(base=1, length=5, stack=Linear())
    design = schedlab.loads(SFT).with_schedule("entropy", other).replace(notes="Mine", pinned={"old": other})
    after = assuming(design, {"world_size": 2})
    assert (after.schedules["entropy"], after.notes, after.pinned) == (other, design.notes, design.pinned)


@pytest.mark.parametrize(
    ("name", "value"), [("len(loader)", 0), ("len(loader)", -5), ("args.epochs", 0), ("epochs", 0.5)]
)
def test_a_run_without_steps_is_refused(name, value):
    with pytest.raises(schedlab.InputError, match="above 0"):
        assuming(schedlab.loads(PER_BATCH), {name: value})


def test_a_comma_in_a_count_marks_thousands():
    assert rate(schedlab.loads(PER_BATCH, values={"len(loader)": "1,500"})).length == 45_000
    assert rate(assuming(schedlab.loads(PER_BATCH), {"args.epochs": "1,000"})).length == 1_000_000
    assert rate(schedlab.loads(SFT, values={"len(train_dataset)": "1,600"})).length == 600


@pytest.mark.parametrize("seed", range(25))
def test_any_order_keeps_every_edit_of_a_script(seed):
    rng, design = random.Random(seed), schedlab.loads(PER_BATCH)
    base, floor, epochs, batches, factor, is_fixed = 0.1, 0.0, 30, 1000, 1.0, False
    actions = ["base", "floor", "length", "stage", "fix", "lr", "epochs", "batches", "batches", "reload"]
    for action in rng.sample(actions, len(actions)):
        if action == "base":
            design = schedlab.set_value(design, "base", base := rng.choice([0.2, 0.05]))
        elif action == "floor":
            design = schedlab.set_value(design, "CosineAnnealingLR.eta_min", floor := rng.choice([0.001, 0.002]))
        elif action == "length":
            design = schedlab.set_value(design, "length", batches * (epochs := rng.randint(8, 20)))
        elif action == "stage":
            design, factor = halved(design), 0.5
        elif action == "fix":
            design, is_fixed = fixed(design), True
        elif action == "lr":
            design = assuming(design, {"args.lr": (base := rng.choice([0.3, 0.03]))})
        elif action == "epochs":
            design = assuming(design, {"args.epochs": (epochs := rng.randint(8, 20))})
        elif action == "batches":
            design = assuming(design, {"len(loader)": (batches := rng.randint(50, 200))})
        else:
            design = reloaded(design)
        turn = np.cos(np.pi * np.arange(epochs * batches + 1) / (epochs * batches if is_fixed else epochs))
        expected = factor * (floor + (base - floor) * (1 + turn) / 2)
        np.testing.assert_allclose(rate(design).values(), expected, atol=1e-7, err_msg=action)
        assert assumed(design) == {"args.epochs": str(epochs), "args.lr": str(base), "len(loader)": str(batches)}


@pytest.mark.parametrize("seed", range(40))
def test_any_order_keeps_every_edit_of_a_config(seed):
    rng, design = random.Random(seed), schedlab.loads(SFT)
    base, warm, start, end, factor, epochs, devices, samples = 1e-4, 200, 0.0, 0.0, 1.0, 3, 1, 20_000
    actions = ["base", "warm", "warm", "start", "end", "stage", "epochs", "devices", "samples", "kind", "reload"]
    kind = "cosine"
    for action in rng.sample(actions, len(actions)):
        rise, fall = ("linear", "cosine") if kind == "cosine" else ("linear 1", "linear 2")
        if action == "base":
            design = schedlab.set_value(design, "base", base := rng.choice([2e-4, 5e-5]))
        elif action == "warm":
            design = schedlab.set_value(design, f"{rise}.length", warm := rng.randint(1, 300))
        elif action == "start":
            design = schedlab.set_value(design, f"{rise}.start", start := 0.25)
        elif action == "end":
            design = schedlab.set_value(design, f"{fall}.end", end := 0.1)
        elif action == "stage":
            design, factor = halved(design), 0.5
        elif action == "epochs":
            design = assuming(design, {"num_train_epochs": (epochs := rng.randint(2, 6))})
        elif action == "devices":
            design = assuming(design, {"world_size": (devices := rng.choice([2, 4]))})
        elif action == "samples":
            design = assuming(design, {"len(train_dataset)": (samples := 3200 * rng.randint(3, 9))})
        elif action == "kind" and not end:
            design = assuming(design, {"lr_scheduler_type": (kind := "linear")})
        else:
            design = reloaded(design)
        length = epochs * samples // (8 * devices)
        steps = np.arange(length + 1)
        done = (steps - warm) / (length - warm)
        left = (1 + np.cos(np.pi * done)) / 2 if kind == "cosine" else 1 - done
        expected = np.where(steps < warm, start + (1 - start) * steps / warm, end + (1 - end) * left)
        np.testing.assert_allclose(rate(design).values(), base * factor * expected, atol=1e-15, err_msg=action)
