"""Fit on logs as trainers write them. The right values are those of the formula or the real run that made each log."""

import numpy as np
import pytest

import schedlab
from tests.logs.reading import CASES
from tests.rate_logs import table, trainer_state, warm_cosine, warm_line


def codes(fitted):
    return {each.code for each in fitted.diagnostics}


@pytest.mark.parametrize("release", ["4.46", "5.27"])
def test_both_habits_of_the_trainer_give_the_same_design(release):
    schedule = schedlab.fit(CASES / "fit" / f"trainer_state_{release}.json").schedule
    assert (schedule.base, schedule.length) == (1e-3, 200)
    assert [(stage.kind, stage.length) for stage in schedule.stack.stages] == [("linear", 20), ("cosine", 180)]


@pytest.mark.parametrize(
    ("file", "name", "base", "length", "clock"),
    [
        ("sb3_progress.csv", "linear to 0", 0.001, 640, "env_steps"),
        ("five_epochs.csv", "cosine to 0", 0.1, 5, "epochs"),
        ("yolo_sgd_bias_group.csv", "linear warm-up, times linear", 0.01, 40, "epochs"),
    ],
)
def test_a_loggers_own_clock(file, name, base, length, clock):
    fitted = schedlab.fit(CASES / "fit" / file)
    schedule = fitted.schedule
    assert (fitted.name, schedule.base, schedule.length, schedule.clock) == (name, base, length, clock)
    assert fitted.error < 1e-5


def test_the_line_of_ultralytics_ends_at_its_final_share():
    schedule = schedlab.fit(CASES / "fit" / "yolo_sgd_bias_group.csv").schedule
    assert schedule.values(40) == pytest.approx([0.01 * 0.01], rel=1e-3)


@pytest.mark.parametrize("rate", [warm_cosine, warm_line])
@pytest.mark.parametrize("steps", [range(150, 2001, 150), range(400, 1201, 10)], ids=["sparse", "late and stopped"])
def test_a_warmup_before_the_first_row_is_found_and_marked(rate, steps, tmp_path):
    fitted = schedlab.fit(trainer_state(tmp_path, rate, steps))
    every = np.arange(2001)
    assert fitted.schedule.length == 2000
    assert fitted.schedule.values(every) == pytest.approx(rate(every), abs=1e-9)
    assert "warmup-assumed" in codes(fitted) and "over 100 steps is assumed" in fitted.design.notes[0].text
    assert schedlab.check(fitted.design) == []


@pytest.mark.parametrize("rate", [warm_cosine, warm_line])
def test_no_warmup_is_made_up_for_a_decay_from_step_0(rate, tmp_path):
    fitted = schedlab.fit(trainer_state(tmp_path, lambda step: rate(step, warmup=0), range(250, 2001, 250)))
    assert fitted.schedule.values(0)[0] == 1e-3
    assert fitted.unlogged == [(0, 249)] and codes(fitted) == {"start-not-logged"}


def test_a_log_that_begins_late_and_flat_gets_the_usual_warmup(tmp_path):
    steps = np.arange(300, 2001, 10)
    fitted = schedlab.fit(table(tmp_path, "step,lr", steps, np.interp(steps, [1500, 2000], [1e-3, 0])))
    assert fitted.name == "linear warm-up, then a hold, then linear to 0"
    assert fitted.schedule.values([0, 150, 300, 1500, 1750]) == pytest.approx([0, 5e-4, 1e-3, 1e-3, 5e-4])


@pytest.mark.parametrize("rate", [warm_cosine, warm_line])
@pytest.mark.parametrize("every", [1, 20])
def test_a_run_that_is_not_over_keeps_its_planned_length(rate, every, tmp_path):
    fitted = schedlab.fit(trainer_state(tmp_path, rate, range(every, 801, every)))
    steps = np.arange(2001)
    assert fitted.schedule.length == 2000 and fitted.schedule.values(steps) == pytest.approx(rate(steps), abs=1e-9)
    assert fitted.unlogged == [(799, 2000)] and "end-not-logged" in codes(fitted)
    assert schedlab.check(fitted.design) == []


@pytest.mark.parametrize("first_epoch", [0, 1])
@pytest.mark.parametrize("is_after_step", [False, True])
def test_stairs_are_named_however_the_epochs_are_counted(first_epoch, is_after_step, tmp_path):
    epochs = np.arange(80)
    rates = 0.1 * 0.5 ** ((epochs + is_after_step) // 10)
    fitted = schedlab.fit(table(tmp_path, "epoch,lr", epochs + first_epoch, rates))
    assert (fitted.name, fitted.schedule.stack.length, fitted.schedule.length) == ("step_decay", 10, 80)


@pytest.mark.parametrize("every", [1, 7, 25])
@pytest.mark.parametrize("cycles", [3, 4, 7])
def test_a_warmup_with_restarts_is_named(every, cycles, tmp_path):
    def rate(step):
        done = (step - 100) / 1900 * cycles % 1
        return 1e-3 * (step / 100 if step < 100 else (1 + np.cos(np.pi * done)) / 2)

    fitted = schedlab.fit(trainer_state(tmp_path, rate, range(every, 2001, every)))
    assert fitted.name == "linear warm-up, then cosine restarts" and fitted.error < 0.01


def test_a_warmup_that_counts_from_one(tmp_path):
    steps = np.arange(0, 2000, 10)
    fitted = schedlab.fit(table(tmp_path, "step,lr", steps, warm_cosine(steps) + 1e-5 * (steps < 100)))
    assert fitted.name == "linear warm-up, then cosine to 0" and fitted.error < 1e-6


def test_a_warmup_that_skipped_updates_have_held_up(tmp_path):
    log = trainer_state(tmp_path, lambda step: warm_cosine(max(step - 4, 0)), range(10, 2001, 10))
    fitted = schedlab.fit(log)
    assert fitted.name == "a hold, then linear warm-up, then cosine to 0" and fitted.error < 1e-6


def test_a_rate_that_changes_between_epochs_is_fitted_in_epochs(tmp_path):
    steps = np.arange(4, 1000, 5)
    rates = 0.05 * (1 + np.cos(np.pi * (steps // 50) / 20))
    fitted = schedlab.fit(table(tmp_path, "step,epoch,lr-SGD", steps, steps // 50, rates))
    schedule = fitted.schedule
    assert (fitted.name, schedule.clock, schedule.length, schedule.base) == ("cosine to 0", "epochs", 20, 0.1)


def test_parts_of_epochs_are_not_rounded_away(tmp_path):
    steps = np.arange(20, 2001, 20)
    fitted = schedlab.fit(table(tmp_path, "epoch,learning_rate", (3 * steps / 2000).round(2), warm_cosine(steps)))
    assert [(stage.kind, stage.length) for stage in fitted.schedule.stack.stages] == [("linear", 5), ("cosine", 95)]
    assert "fitted-by-row" in codes(fitted)


def test_a_warmup_over_a_line_that_then_falls_an_epoch_behind(tmp_path):
    epochs = np.arange(12)
    rates = 0.01 * np.minimum((epochs + 1) / 3.2, 1) * (1 - 0.99 * (epochs - (epochs > 3)) / 12)
    fitted = schedlab.fit(table(tmp_path, "epoch,lr", epochs, rates))
    assert fitted.name.startswith("linear warm-up, times linear") and fitted.schedule.base == 0.01


def test_one_row_an_epoch_does_not_turn_the_first_epoch_into_a_warmup(tmp_path):
    rows = (
        f"06/08 10:00:00 - mmengine - INFO - Epoch(train) [{epoch + 1}][30/30]  lr: {rate:.4e}  loss: 1.0\n"
        for epoch, rate in enumerate(0.05 * (1 + np.cos(np.pi * np.arange(100) / 100)))
    )
    (tmp_path / "run.log").write_text("".join(rows))
    fitted = schedlab.fit(tmp_path / "run.log")
    assert (fitted.name, fitted.schedule.clock, fitted.schedule.length) == ("cosine to 0", "epochs", 100)


def test_a_polynomial_with_a_floor_whose_last_row_comes_before_its_end(tmp_path):
    fitted = schedlab.fit(
        trainer_state(tmp_path, lambda step: 1e-4 + 0.0099 * (1 - step / 2000) ** 0.9, range(30, 2000, 30))
    )
    stack = fitted.schedule.stack
    assert (stack.kind, stack.power, stack.end, stack.length) == ("polynomial", 0.9, 0.01, 2000)


def test_uneven_parts_of_epochs_keep_every_row(tmp_path):
    epochs = np.array([0.1, 0.2, 0.3, 0.7, 1.1, 1.5, 1.9])
    fitted = schedlab.fit(table(tmp_path, "epoch,lr", epochs, 0.1 * (1 - epochs / 2)))
    assert fitted.schedule.values(np.rint(10 * epochs)) == pytest.approx(0.1 * (1 - epochs / 2))


def test_a_planned_length_beyond_the_limit_is_left_out(tmp_path):
    assert schedlab.fit(trainer_state(tmp_path, warm_line, range(20, 2001, 20), length=10**14)).schedule.length == 2000


@pytest.mark.parametrize("steps", [range(100), range(1, 101), range(9, 100, 10), range(10, 101, 10)], ids=str)
def test_the_run_has_as_many_updates_as_were_made(steps, tmp_path):
    assert schedlab.fit(table(tmp_path, "step,lr", steps, [0.1] * len(steps))).schedule.length == 100
