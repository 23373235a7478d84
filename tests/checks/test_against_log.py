"""A plan against its log. Each log is arithmetic, with one fault or none. The conformance suite has real runs."""

import json
import math
import random
from pathlib import Path

import pytest

import schedlab
from schedlab.logs import read_uploads
from schedlab.runs.plan.comparison import compare
from tests.planned_runs import BY_EPOCH, OPEN_PLAN, PLAN, rate, rate_by_epoch, table

CASES = Path(__file__).parents[1] / "cases"


def log_of(text, name="log.csv"):
    return read_uploads([(name, text.encode())])


def compared(plan, log, name="log.csv", **values):
    [found] = compare(schedlab.loads(plan, values=values), log_of(log, name))
    return found


@pytest.mark.parametrize(
    "log",
    [
        table(rate),
        table(lambda step: rate(step + 1)),
        table(lambda step: rate(step - 1), range(1, 401)),
        table(rate, range(0, 400, 25), digits=3),
        table(rate, range(150)),
        table(rate, range(200, 400)),
        table(lambda batch: rate(batch // 4), range(1600)),
        table(lambda sample: rate(sample // 256), range(0, 400 * 256, 2560)),
        table(lambda epoch: rate(80 * epoch - 1), range(1, 6), "epoch"),
        "lr\n" + "".join(f"{rate(step)!r}\n" for step in range(0, 400, 10)),
    ],
    ids=[
        "same",
        "after",
        "from-1",
        "rounded",
        "stopped-early",
        "begins-late",
        "batches",
        "samples",
        "epochs",
        "no-steps",
    ],
)
def test_a_sound_run_agrees_however_it_is_logged(log):
    assert compared(PLAN, log).verdict == "agrees"


@pytest.mark.parametrize(("every", "digits"), [(1, 17), (10, 3)])
@pytest.mark.parametrize(
    ("rate_at", "cause", "factor", "words"),
    [
        (lambda step: rate(4 * step), "stepped-too-often", 4, "4 times an update, which is your ACCUM"),
        (lambda step: rate(3 * step + 2), "stepped-too-often", 3, "3 times an update. Look for"),
        (lambda step: rate(step // 80), "stepped-too-rarely", 80, "the number of updates in an epoch"),
        (lambda step: 0, "never-stepped", None, "stays at 0"),
        (lambda step: 0.01, "never-stepped", None, "stays at 0.01"),
        (lambda step: rate(min(step, 160)), "stopped", None, "no longer stepped"),
        (lambda step: rate(step % 230), "restarted", None, "starts again at step 230"),
        (lambda step: rate(step % 80), "restarted", None, "starts again"),
        (lambda step: rate(step + 100), "shifted", None, "begins 100 updates into"),
        (lambda step: rate(step, peak=0.04), "other-peak", 4, "Its peak is 0.04"),
        (lambda step: rate(step, floor=0.002), "other-floor", None, "decays to 0.002"),
        (lambda step: rate(step, total=1000), "other-length", 2.5, "laid out for about"),
        (lambda step: rate(step, total=250), "other-length", 0.625, "laid out for about"),
        (lambda step: rate(step, warmup=100), "other-warmup", 2.5, "the plan has one of 40"),
        (lambda step: rate(step) if step < 40 else 0.01 * (400 - step) / 360, "unknown", None, "No single cause"),
    ],
)
def test_a_fault_is_named_with_its_size(rate_at, cause, factor, words, every, digits):
    found = compared(PLAN, table(rate_at, range(0, 400, every), digits=digits))
    assert (found.cause, found.factor) == (cause, factor and pytest.approx(factor, rel=0.01))
    assert words in found.message


def test_the_step_is_the_first_that_is_off_the_plan():
    assert compared(PLAN, table(lambda step: rate(step % 230), range(0, 400, 7))).step == 231


@pytest.mark.parametrize(
    ("log", "cause", "factor", "step"),
    [("too_often.csv", "stepped-too-often", 4, 0), ("restarted.csv", "restarted", None, 231)],
)
def test_two_real_runs(log, cause, factor, step):
    [finding] = schedlab.check(schedlab.load(CASES / "logs" / "plan.py"), CASES / "logs" / log)
    assert finding.code == "log-differs"
    assert finding.details == {"step": step, "cause": cause, "factor": factor, "others": []}


def test_the_step_is_exact_in_a_log_of_which_only_a_share_is_searched():
    plan = "schedlab: 1\nschedules:\n  learning_rate: {base: 1, length: 30000, stack: linear}\n"
    found = compared(plan, table(lambda step: 1 - step % 17_321 / 30_000, range(30_000)))
    assert (found.cause, found.step) == ("restarted", 17_321)


def test_within_a_warm_up_the_causes_that_look_alike_are_all_named():
    found = compared(PLAN, table(lambda step: rate(4 * step), range(10)))
    assert found.cause == "stepped-too-often" and {"other-peak", "other-warmup"} <= set(found.others)
    assert "would also fit" in found.message


def test_no_beginning_of_a_sound_run_differs():
    for plan in (PLAN, OPEN_PLAN):
        for rows in (1, 2, 3, 5, 9, 30, 41, 45):
            assert compared(plan, table(rate, range(0, 5 * rows, 5), digits=3)).verdict != "differs", rows


def test_a_plan_that_has_not_moved_yet_is_not_said_to_agree():
    plan = BY_EPOCH.replace("CosineAnnealingLR(optimizer, T_max=20)", "StepLR(optimizer, 10)")
    assert compared(plan, table(lambda epoch: 0.1, range(6), "epoch")).verdict == "undecided"


def test_no_cause_is_named_where_neither_side_tells_the_length_of_an_epoch():
    plan = (CASES / "logs" / "plan.py").read_text()
    assert compared(plan, table(lambda epoch: epoch / 1000, range(1, 7), "epoch")).cause is None


def test_a_run_that_is_longer_than_its_schedule():
    assert compared(PLAN, table(rate, range(600))).others == ("outlasted",)
    found = compared(PLAN.replace("4, 5, 40", "1, 5, 40"), table(rate, range(600)))
    assert (found.cause, found.step, found.factor) == ("outlasted", 401, pytest.approx(1.5, rel=0.01))


def test_steps_that_may_be_batches_leave_the_question_open_until_the_run_shows_it():
    assert compared(PLAN, table(lambda step: rate(step // 4), range(200))).verdict == "undecided"
    assert compared(PLAN, table(lambda step: rate(step // 4))).cause == "stepped-too-rarely"


@pytest.mark.parametrize("rows", [600, 250])
def test_the_log_fills_the_length_of_the_loader(rows):
    found = compared(OPEN_PLAN, table(lambda step: rate(step, total=600), range(rows)))
    assert (found.verdict, found.implied) == ("agrees", {"len(loader)": 120})
    assert "a run of 600 updates, 120 in an epoch" in found.message


@pytest.mark.parametrize("rows", [400, 60])
def test_a_placeholder_that_only_moves_the_warm_up_is_filled_too(rows):
    plan = PLAN.replace("4, 5, 40", "1, 5, len(loader) // 10")
    found = compared(plan, table(lambda step: rate(step, warmup=37), range(rows)))
    assert found.verdict == "agrees" and found.implied["len(loader)"] // 10 == 37


def test_a_placeholder_does_not_hide_a_fault():
    found = compared(OPEN_PLAN, table(lambda step: rate(4 * step, total=600), range(600)))
    assert (found.cause, found.factor) == ("stepped-too-often", 4)
    found = compared(OPEN_PLAN, table(lambda step: rate(step, 0.02, total=600), range(250)))
    assert (found.cause, found.factor) == ("other-peak", pytest.approx(2, rel=0.01))


def test_a_length_that_only_the_curve_implies_is_no_proof_of_the_pace():
    plan = OPEN_PLAN.replace("4, 5, 40", "4, 5, 0")
    found = compared(plan, table(lambda step: rate(step, warmup=0, total=600), range(200)))
    assert found.verdict == "undecided" and "if it has 600 updates" in found.message


def test_the_rules_judge_the_plan_with_the_values_that_its_log_gives():
    design = schedlab.loads(OPEN_PLAN.replace("total = EPOCHS * len(loader)", "total = 600"))
    assert schedlab.check(design)
    stated = "".join(f"{step // 120},{step},{rate(step, total=600)!r}\n" for step in range(600))
    assert schedlab.check(design, log_of(f"epoch,step,lr\n{stated}")) == []


def test_a_plan_in_epochs_and_a_log_in_updates():
    found = compared(BY_EPOCH, table(lambda step: rate_by_epoch(step // 35), range(0, 400, 5)))
    assert found.verdict == "agrees" and "35 updates in an epoch" in found.message
    found = compared(BY_EPOCH, table(rate_by_epoch, range(700)))
    assert (found.cause, found.factor) == ("stepped-too-often", 35)


def state_of(rate_at, updates, epochs):
    """As transformers 5 writes it: each row has the rate of the update before."""
    steps = range(10, updates + 1, 10)
    rows = [{"step": at, "epoch": at * epochs / updates, "loss": 1, "learning_rate": rate_at(at - 1)} for at in steps]
    return json.dumps({"global_step": updates, "max_steps": updates, "num_train_epochs": epochs, "log_history": rows})


TRAINER = "learning_rate: 0.01\nlr_scheduler_type: cosine\nwarmup_steps: 40\nnum_train_epochs: 2\n"


def test_the_log_implies_the_devices():
    found = compared(TRAINER, state_of(rate, 400, 2), "trainer_state.json", **{"len(train_dataset)": 6400})
    assert (found.verdict, found.implied) == ("agrees", {"world_size": 4})


def test_more_epochs_are_a_difference_though_the_data_are_unknown():
    found = compared(TRAINER, state_of(lambda step: rate(step, total=600), 600, 6), "trainer_state.json")
    assert (found.cause, found.factor) == ("other-length", 3)


def test_updates_that_half_precision_skips_are_no_difference():
    def late(step):
        return rate(step - min(step, 5) - (step > 200))

    found = compared(f"{TRAINER}fp16: true\n", state_of(late, 400, 2), "trainer_state.json")
    assert found.verdict == "agrees" and "half precision" in found.message


def test_a_restart_of_a_short_run_is_not_taken_for_skipped_updates():
    plan = "schedlab: 1\nschedules:\n  learning_rate: {base: 1, length: 12, stack: linear}\n"
    assert compared(plan, table(lambda step: 1 - step % 6 / 12, range(12))).cause == "restarted"


TWO_GROUPS = PLAN.replace("model.parameters(),", "[{'params': a}, {'params': b, 'lr': 0.1}],")


def of_groups(first, second):
    return "step,lr,lr_head\n" + "".join(f"{at},{rate(at, first)!r},{rate(at, second)!r}\n" for at in range(400))


@pytest.mark.parametrize(
    ("first", "second", "verdict", "factor"),
    [(0.01, 0.1, "agrees", None), (0.01, 1, "differs", 10), (0.1, 1, "differs", 10), (0.1, 0.01, "undecided", None)],
)
def test_each_logged_group_is_held_against_its_own(first, second, verdict, factor):
    found = compared(TWO_GROUPS, of_groups(first, second))
    assert (found.verdict, found.factor) == (verdict, factor)


def test_a_group_that_the_plan_lacks_is_named():
    assert "no curve for the log's 'lr_head'" in compared(PLAN, of_groups(0.01, 0.5)).message


def printed(line, rate_at, every=10):
    batches = [(epoch, batch) for epoch in range(5) for batch in range(0, 80, every)]
    return "".join(
        f"{line(epoch, batch)} loss 1.0 lr {rate_at(80 * epoch + batch + 1):.6f}\n" for epoch, batch in batches
    )


@pytest.mark.parametrize("plan", [PLAN, OPEN_PLAN])
def test_batches_that_count_anew_in_each_epoch_and_do_not_show_its_end(plan):
    log = printed(lambda epoch, batch: f"epoch {epoch} batch {batch}", rate, every=25)
    found = compared(plan, log, "train.log")
    assert found.verdict != "differs", found.message


def test_a_counter_of_samples():
    log = printed(lambda epoch, batch: f"Train Epoch: {epoch + 1} [{8 * batch}/640]", rate)
    assert compared(f"BATCH_SIZE = 8\n{PLAN}".replace("4, 5, 40", "1, 5, 40"), log, "train.log").verdict == "agrees"


def test_drops_that_come_later_are_put_down_to_their_setting():
    plan = BY_EPOCH.replace("CosineAnnealingLR(optimizer, T_max=20)", "StepLR(optimizer, 3)")
    found = compared(plan, table(lambda epoch: 0.1 * 0.1 ** (epoch // 5), range(20), "epoch"))
    assert found.cause == "other-length" and "step_size = 5" in found.message


def test_milestones_that_are_two_epochs_late_are_a_difference():
    plan = BY_EPOCH.replace("CosineAnnealingLR(optimizer, T_max=20)", "MultiStepLR(optimizer, [8, 15])")
    log = table(lambda epoch: 0.1 * 0.1 ** ((epoch >= 10) + (epoch >= 17)), range(1, 21), "epoch")
    assert compared(plan, log).cause == "other-milestones"


def test_a_plan_that_watches_a_metric_is_not_judged():
    plan = "schedlab: 1\nschedules:\n  learning_rate: {base: 1, length: 50, stack: ReduceLROnPlateau}\n"
    assert compared(plan, table(lambda step: 0.1 ** (step // 7), range(50))).verdict == "undecided"


def test_the_fix_of_another_peak_is_a_patch(tmp_path):
    (script := tmp_path / "train.py").write_text(PLAN)
    design = schedlab.load(script)
    [finding] = schedlab.check(design, log_of(table(lambda step: rate(step, 0.04))))
    assert schedlab.export(finding.fix.apply(design), into=script).text == PLAN.replace("lr=0.01", "lr=0.04")


ACCELERATE = """import torch
from accelerate import Accelerator
accelerator = Accelerator()
steps = 400
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.1, total_iters=steps)
model, optimizer, scheduler = accelerator.prepare(model, optimizer, scheduler)
for step in range(steps):
    optimizer.step()
    scheduler.step()
"""


def test_a_scheduler_that_each_process_steps_gets_the_patch_for_that():
    log = log_of(table(lambda step: 0.01 - 0.009 * min(2 * step / 400, 1)))
    [finding] = schedlab.check(schedlab.loads(ACCELERATE), log)
    assert (finding.details["cause"], finding.details["factor"]) == ("stepped-too-often", 2)
    assert "num_processes = 2" in finding.message and "accelerator.num_processes" in finding.details["patch"]


def alone(rate_at, steps=range(400), digits=17):
    return [(each.code, each.location.step) for each in schedlab.check(log_of(table(rate_at, steps, digits=digits)))]


@pytest.mark.parametrize("digits", [17, 3])
def test_a_log_alone_gets_the_rules_about_shape(digits):
    assert alone(lambda step: rate(step % 230), digits=digits) == [("log-restarts", 230)]
    [(code, step)] = alone(lambda step: 0.001 + 0.01 * (1 + math.cos(math.pi * step / 250)), digits=digits)
    assert code == "cosine-rebound" and abs(step - 250) <= 4
    assert [code for code, _ in alone(lambda step: rate(step, total=200), digits=digits)] == ["value-collapse"]
    assert alone(lambda step: 0) == [("value-zero", 0)]


@pytest.mark.parametrize("seed", range(12))
def test_sound_shapes_alone_have_no_finding(seed):
    rng = random.Random(seed)
    shapes = [
        rate,
        lambda step: rate(step % 100, warmup=0, total=100),
        lambda step: rate(step % 100, warmup=10, total=100, floor=0.002),
        lambda step: 0.1 * 0.1 ** (step // 150),
        lambda step: min(step / 40, 1) * 0.1 ** (step // 150),
        lambda step: 0.001 + abs(step % 100 - 50) / 5000,
    ]
    assert alone(shapes[seed % 6], range(0, 400, rng.choice([1, 3, 10])), rng.choice([3, 17])) == []
