"""One run as each logger writes it: the rate, the training loss and the validation loss, each at steps of its own."""

import json

import numpy as np
import pytest

from harness.curricula import REACH
from schedlab import InputError
from schedlab.forecast.loss import fit_loss
from schedlab.forecast.loss.runs import loss_runs
from schedlab.logs import LogOptions, read_trace, read_uploads
from tests.logs.reading import events, read
from tests.loss_runs import COSINE, STEPS, papers_losses

RATES = dict(zip((STEPS - 10).tolist(), COSINE.values(STEPS - 10).tolist(), strict=True))
TRAINING = dict(zip(STEPS.tolist(), papers_losses(COSINE).tolist(), strict=True))
VALIDATION = {step: loss + 0.1 for step, loss in TRAINING.items() if step % 100 == 0}


def rows(*names):
    named = zip(names, (RATES, TRAINING, VALIDATION), strict=True)
    return sorted((step, name, value) for name, series in named for step, value in series.items())


def table(records, *names):
    lines = (
        ",".join([str(step), *(str(value) if name == each else "" for each in names)]) for step, name, value in records
    )
    return "\n".join([",".join(["step", *names]), *lines, ""]).encode()


def chart(metric, series):
    lines = (f'"{step}","{value}","{value}","{value}"' for step, value in series.items())
    name = f"warm-sun-7 - {metric}"
    return "\n".join([f'"trainer/global_step","{name}","{name}__MIN","{name}__MAX"', *lines, ""]).encode()


NAMES = ("lr-AdamW", "train_loss", "val_loss")
HISTORY = [{"step": step, name: value} for step, name, value in rows("learning_rate", "loss", "eval_loss")]
RESUMED = [(step, name, 9.0) for step, name, _ in rows(*NAMES) if 2000 < step <= 2500]
SPLITS = [
    f"{step},train,{value}," if name == "lr" else f"{step},{name},,{value}"
    for step, name, value in rows("lr", "train", "val")
]
LOGS = {
    "trainer state": [
        ("trainer_state.json", json.dumps({"log_history": [*HISTORY, {"step": 4000, "train_loss": 9}]}).encode())
    ],
    "TensorBoard": [("run/events.out.tfevents.1", events(*rows("train/learning_rate", "Loss/train", "Loss/val")))],
    "Keras": [
        (
            "run/train/events.out.tfevents.1",
            events(*(row for row in rows("epoch_learning_rate", "epoch_loss", "") if row[1])),
        ),
        (
            "run/validation/events.out.tfevents.1",
            events(*((step, "epoch_loss", loss) for step, loss in VALIDATION.items())),
        ),
    ],
    "Lightning": [("metrics.csv", table(rows(*NAMES), *NAMES))],
    "splits": [("log.csv", "\n".join(["step,split,lr,loss", *SPLITS, ""]).encode())],
    "resumed": [("metrics.csv", table([*rows(*NAMES)[:220], *RESUMED, *rows(*NAMES)[220:]], *NAMES))],
    "Weights & Biases": [
        ("export_1.csv", chart("train/lr", RATES)),
        ("export_2.csv", chart("val/loss", VALIDATION)),
        ("export_3.csv", chart("train/loss", TRAINING)),
    ],
}


@pytest.mark.parametrize("wanted", ["loss", "reward"])
@pytest.mark.parametrize("logger", LOGS)
def test_every_logger_gives_the_same_run(logger, wanted):
    [run], _ = loss_runs(read_uploads(LOGS[logger], LogOptions(wanted=wanted)))
    assert run.is_validation and run.length == 4000
    for found, logged in ((run.logged_rate, RATES), (run.training, TRAINING), (run.loss, VALIDATION)):
        np.testing.assert_allclose(found, [list(logged), list(logged.values())], rtol=1e-6)


def test_the_loss_can_be_chosen():
    [run], _ = loss_runs(read_uploads(LOGS["Lightning"], LogOptions(loss="train_loss")))
    assert not run.is_validation and run.loss.values.tolist() == list(TRAINING.values())


def test_a_loss_that_turns_to_nan_has_diverged():
    records = [(step, name, "nan" if step > 3000 and "loss" in name else value) for step, name, value in rows(*NAMES)]
    with pytest.raises(InputError, match="diverged: after step 3,000"):
        fit_loss(read(table(records, *NAMES)))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("step,loss\n1,3\n2,2\n", r"No column holds a learning rate.*rate="),
        ("step,lr\n1,3\n2,2\n", r"No column holds a loss.*loss="),
        ("step,lr,loss\n1,0,3\n2,0,2\n", "never above 0"),
        ("step,lr,loss,reward\n1,1,3,0\n2,1,2,1\n", "reinforcement learning: it has 'reward'"),
        ("step,reward\n1,0\n2,1\n", "reinforcement learning"),
        ("step,lr,train/policy_gradient_loss\n1,1,3\n2,1,2\n", "reinforcement learning"),
    ],
)
def test_a_log_of_something_else_is_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        fit_loss(read(text, wanted="loss"))


def test_a_real_run_of_ml_agents_is_refused():
    with pytest.raises(InputError, match="reinforcement learning"):
        fit_loss(read_trace(REACH))
