"""A logged rate on the schedule's own count. tests/conformance/test_loggers.py asks the real loggers."""

import io
import json
import math

import numpy as np
import pytest

import schedlab
from schedlab.logs import LogOptions, read_trace, read_uploads
from schedlab.logs.csv_output import write_csv
from schedlab.logs.rates import logged_rates
from tests.logs.reading import CASES, events, points, read

LOGS = CASES / "logs"


def rate_of(log, name="log.csv"):
    [rate] = logged_rates(read(log, name) if isinstance(log, str | bytes) else read_trace(log))
    return rate


def warmup_cosine(step):
    return 1e-3 * (step / 20 if step < 20 else (1 + math.cos(math.pi * (step - 20) / 180)) / 2)


@pytest.mark.parametrize("release", ["4.46", "5.27"])
def test_the_trainer_gives_the_same_curve_in_each_release(release):
    rate = rate_of(LOGS / f"trainer_state_{release}.json")
    np.testing.assert_allclose(rate.points.values, list(map(warmup_cosine, rate.points.steps)), atol=1e-15)
    assert rate.logged_steps.tolist() == list(range(5, 201, 5))
    assert (rate.slack, rate.length, rate.updates_per_epoch) == (0, 200, 100)
    assert rate.stated == {"epochs": 2, "batch_size": 4}


@pytest.mark.parametrize(("lag", "steps", "slack"), [(0, (5, 10, 15), 0), (1, (5, 10, 15), 0), (1, (50, 100, 150), 1)])
def test_llama_factory_shows_its_release_by_its_warmup_or_not_at_all(lag, steps, slack):
    rows = (
        {"current_steps": step, "total_steps": 200, "loss": 1, "lr": warmup_cosine(step - lag), "percentage": step / 2}
        for step in steps
    )
    rate = rate_of("".join(json.dumps(row) + "\n" for row in rows))
    assert (rate.points.steps.tolist(), rate.slack, rate.length) == ([step - lag for step in steps], slack, 200)
    assert bool(rate.diagnostics) == bool(slack)


def test_llama_factory_stands_at_its_current_step():
    trace = read_trace(CASES / "llamafactory_trainer_log.jsonl")
    assert (points(trace, "loss")[0], trace.dropped) == (list(range(10, 401, 10)), 0)
    [rate] = logged_rates(trace)
    assert (rate.length, rate.updates_per_epoch) == (1000, 500)


def test_stable_baselines_logs_a_rollout_late():
    rate = rate_of(LOGS / "sb3_progress.csv")
    assert (rate.clock, rate.slack, rate.points.steps[0]) == ("env_steps", 0, 64)
    np.testing.assert_allclose(rate.points.values, 0.001 * (1 - rate.points.steps / 640))


def test_ultralytics_main_group_is_the_weights():
    trace = read_trace(LOGS / "yolo_sgd_bias_group.csv")
    [rate] = logged_rates(trace)
    assert (rate.points.values.max(), rate.points.steps.tolist()) == (0.009505, list(range(40)))
    assert (rate.clock, rate.is_epoch_end, rate.slack) == ("epochs", True, 0)
    assert list(rate.groups) == ["lr/pg0"] and [each[0] for each in rate.groups["lr/pg0"]] == [0, 0.07]
    write_csv(trace, out := io.StringIO())
    assert out.getvalue().splitlines()[:2] == ["step,learning_rate,loss,learning_rate/lr/pg0", "1,0.00333333,2.0,0.07"]
    assert list(rate_of(out.getvalue()).groups) == ["lr/pg0"]


def test_the_loss_forecast_takes_the_weights_rate_on_its_own_count():
    from schedlab.forecast.loss.runs import loss_runs

    [run], _ = loss_runs(schedlab.read_trace(LOGS / "yolo_sgd_bias_group.csv", wanted="loss"))
    assert (run.logged_rate.values.max(), run.logged_rate.steps[0]) == (0.009505, 0)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("names", ["lr,a,b", "   x/lr0,  x/lr1,  x/lr2"])
def test_epochs_count_from_0_or_1(first, names):
    rate = rate_of(f"epoch,{names}\n" + "".join(f"{first + n},0.{5 - n},0.{5 - n},0.{5 - n}\n" for n in range(4)))
    assert (rate.clock, rate.points.steps.tolist(), rate.groups) == ("epochs", [0, 1, 2, 3], {})


def test_mmengines_scalars_have_the_rate_without_a_groups_multiplier():
    rows = [
        {"base_lr": n / 8, "lr": n / 80, "data_time": 1, "loss": 1, "time": 1, "iter": n, "step": n} for n in (2, 4)
    ]
    rate = rate_of("".join(json.dumps(row) + "\n" for row in [*rows, {"accuracy/top1": 50, "step": 1}]))
    assert [each.tolist() for each in rate.points] == [[1, 3], [0.25, 0.5]] and list(rate.groups) == ["lr"]


def test_a_summary_of_reinforcement_learning_may_be_an_interval_late():
    rate = rate_of(events(*((step, "Policy/Learning Rate", 0.1) for step in (500, 1000, 1500))), "A/events")
    assert (rate.logger, rate.clock, rate.slack) == ("ML-Agents", "env_steps", 500)
    assert abs(rate.points.values[0] - 0.1) <= rate.rounding[0] < 1e-7
    rate = rate_of("timesteps_total,training_iteration,cur_lr\n4000,1,0.1\n8000,2,0.1\n")
    assert (rate.logger, rate.clock, rate.slack) == ("RLlib", "env_steps", 4000)


TRUE = np.array([warmup_cosine(step) for step in range(200)])


@pytest.mark.parametrize(
    ("written", "most"),
    [
        ("{:.6f}".format, 5e-7),
        ("{:.4f}".format, 5e-5),
        ("{:.2e}".format, 5.1e-6),
        ("{:.3g}".format, 5.1e-6),
        (lambda rate: str(round(rate, 5)), 5.1e-5),
        (lambda rate: str(np.float32(rate)), 1e-9),
        (lambda rate: f'"{rate:.6f}"'.replace(".", ","), 5e-7),
        (repr, 1e-9),
    ],
)
def test_the_rounding_holds_the_true_rate_and_no_more(written, most):
    rate = rate_of("step,lr\n" + "".join(f"{step},{written(value)}\n" for step, value in enumerate(TRUE.tolist())))
    assert np.all(np.abs(rate.points.values - TRUE) <= rate.rounding * (1 + 1e-9)) and rate.rounding.max() <= most


def test_round_settings_are_not_taken_for_rounded_ones():
    rate = rate_of("epoch,lr\n" + "".join(f"{n},{10.0 ** -(n + 1)}\n" for n in range(6)))
    assert np.all(rate.rounding < 1e-2 * rate.points.values)


def test_resumes_and_numbered_rows():
    rate = rate_of("step,lr\n" + "".join(f"{step},0.{step}\n" for step in (10, 20, 30, 40, 30, 40, 50)))
    assert (rate.resumes, rate.counts_rows, rate.is_clock_known) == ((30,), False, False)
    assert logged_rates(read("lr\n0.1\n0.2\n0.3\n", wanted="learning_rate"))[0].counts_rows
    assert logged_rates(read_trace(LOGS / "five_epochs.csv", LogOptions()))[0].resumes == ()


def test_a_script_may_round_before_it_writes_an_event():
    rate = rate_of(events(*((step, "lr", float(f"{value:.2e}")) for step, value in enumerate(TRUE))))
    assert np.all(np.abs(rate.points.values - TRUE) <= rate.rounding) and rate.rounding.max() < 5.1e-6
    assert rate_of(events(*((step, "lr", value) for step, value in enumerate(TRUE)))).rounding.max() < 1e-9


@pytest.mark.parametrize("first_step", [0, 1])
@pytest.mark.parametrize("first_epoch", [0, 1])
@pytest.mark.parametrize(("rows", "told"), [(range(150), 62), (range(61, 250, 62), 62), (range(0, 70, 10), None)])
def test_steps_beside_epochs_tell_an_epochs_length_or_bound_it(first_step, first_epoch, rows, told):
    rate = rate_of("step,epoch,lr\n" + "".join(f"{n + first_step},{n // 62 + first_epoch},0.1\n" for n in rows))
    fewest, most = rate.epoch_lengths
    assert rate.updates_per_epoch == told and 60 <= fewest <= 62 <= most


def test_a_running_llama_factory_is_read_from_its_own_log_and_not_an_old_checkpoint():
    state = json.dumps({"log_history": [{"step": 10, "learning_rate": 1e-4}]}).encode()
    log = (CASES / "llamafactory_trainer_log.jsonl").read_bytes()
    trace = read_uploads([("run/checkpoint-10/trainer_state.json", state), ("run/trainer_log.jsonl", log)])
    assert points(trace, "learning_rate")[0][-1] == 400


@pytest.mark.parametrize("around", ["```json\n{}\n```", "// From the cluster\n{}", "# From the cluster\n{}\n"])
@pytest.mark.parametrize("path", [LOGS / "trainer_state_5.27.json", CASES / "llamafactory_trainer_log.jsonl"])
def test_pasted_json_is_not_taken_for_a_console_log(around, path):
    pasted = read(around.format(path.read_text()), "pasted text")
    assert (points(pasted, "loss"), pasted.dropped) == (points(read_trace(path), "loss"), 0)
    assert logged_rates(pasted)[0].logger == "the Hugging Face Trainer"


def test_a_part_of_the_training_loss_comes_before_the_validations_in_any_order():
    trace = read("epoch,val/box_loss,train/box_loss\n1,9,2\n2,8,1\n")
    assert (points(trace, "loss")[1], points(trace, "validation_loss")[1]) == ([2, 1], [9, 8])
