"""Each real logger's rates, on the schedule's own count, are those that its optimizer had at those updates."""

import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pytest
import torch

from schedlab.logs import LogOptions, read_trace
from schedlab.logs.rates import logged_rates
from tests.conformance.test_other_trainers import PACKAGES


@pytest.fixture
def used():
    """The first group's rate at each update."""
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    rates = []
    hook = register_optimizer_step_pre_hook(lambda optimizer, *_: rates.append(optimizer.param_groups[0]["lr"]))
    yield rates
    hook.remove()


def rate_in(path):
    [rate] = logged_rates(read_trace(path, LogOptions(wanted="learning_rate")))
    return rate


def assert_exact(rate, used, points):
    assert (rate.slack, len(rate.points.steps), rate.is_clock_known) == (0, points, True)
    true = np.array([used[step] for step in rate.points.steps.astype(int).tolist()])
    assert np.all(np.abs(rate.points.values - true) <= rate.rounding) and rate.rounding.max() < 0.01 * true.max()


class Model(torch.nn.Linear):
    def forward(self, x):
        return {"loss": super().forward(x).square().mean()}


def test_the_trainer(tmp_path, used):
    from transformers import Trainer, TrainingArguments

    arguments = TrainingArguments(
        tmp_path / "out",
        num_train_epochs=2,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        warmup_steps=13,
        lr_scheduler_type="cosine",
        logging_steps=3,
        report_to="tensorboard",
        disable_tqdm=False,
        use_cpu=True,
    )
    with (tmp_path / "console.txt").open("w") as console, redirect_stdout(console), redirect_stderr(console):
        Trainer(Model(1, 1), arguments, train_dataset=[{"x": torch.ones(1)}] * 82).train()
    assert len(used) == 42
    for path in (tmp_path / "out" / "checkpoint-42", tmp_path / "out" / "runs", tmp_path / "console.txt"):
        assert_exact(rate := rate_in(path), used, 14)
        assert rate.updates_per_epoch == 21 and rate.length == (None if path.name == "runs" else 42)


@pytest.mark.parametrize(("interval", "groups", "points"), [("step", 1, 8), ("epoch", 2, 4)])
def test_lightning(tmp_path, used, interval, groups, points):
    import lightning
    from lightning.pytorch.callbacks import LearningRateMonitor
    from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = Model(1, 1)

        def training_step(self, batch):
            self.log("train_loss", loss := self.model(batch)["loss"])
            return loss

        def configure_optimizers(self):
            own = [{"params": [self.model.weight]}, {"params": [self.model.bias], "lr": 0.001}]
            optimizer = torch.optim.SGD(own[:groups], 0.1)
            return [optimizer], [
                {"scheduler": torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.9), "interval": interval}
            ]

    lightning.Trainer(
        max_epochs=4,
        accelerator="cpu",
        accumulate_grad_batches=2,
        log_every_n_steps=3,
        logger=[CSVLogger(tmp_path, "csv"), TensorBoardLogger(tmp_path, "events")],
        callbacks=[LearningRateMonitor(log_momentum=True, log_weight_decay=True)],
        enable_checkpointing=False,
        enable_progress_bar=False,
    ).fit(Module(), torch.utils.data.DataLoader(torch.ones(12, 1)))
    for name in ("csv", "events"):
        assert_exact(rate := rate_in(tmp_path / name), used, points)
        assert list(rate.groups) == ["lr-SGD/pg2"][: groups - 1] and rate.updates_per_epoch == 6


def learned(tmp_path, model, total, **options):
    """The rate of the update at each count of steps, and the run's three logs."""
    from stable_baselines3.common.logger import configure

    used = {}
    model.policy.optimizer.register_step_pre_hook(
        lambda optimizer, *_: used.update({model.num_timesteps: optimizer.param_groups[0]["lr"]})
    )
    model.set_logger(logger := configure(str(tmp_path), ["csv", "log", "tensorboard"]))
    model.learn(total, **options)
    logger.close()
    return used, [tmp_path / "progress.csv", tmp_path / "log.txt", *tmp_path.glob("events.*")]


@pytest.mark.parametrize("evaluates", [False, True])
def test_stable_baselines_on_policy(tmp_path, evaluates):
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import EvalCallback
    from stable_baselines3.common.env_util import make_vec_env

    env = make_vec_env("CartPole-v1", 2)
    model = PPO("MlpPolicy", env, lambda left: left / 900, n_steps=16, batch_size=32, n_epochs=1, seed=0)
    callback = EvalCallback(make_vec_env("CartPole-v1"), n_eval_episodes=1, eval_freq=24) if evaluates else None
    used, logs = learned(tmp_path, model, 320, callback=callback)
    for path in logs:
        assert_exact(rate := rate_in(path), used, 9)
        assert rate.clock == "env_steps"
    printed, table = (read_trace(tmp_path / name).tracks[0] for name in ("log.txt", "progress.csv"))
    assert printed.steps.tolist() == table.steps.tolist() and printed.rewards == pytest.approx(table.rewards, rel=5e-3)


def test_stable_baselines_off_policy_is_late_within_its_slack(tmp_path):
    from stable_baselines3 import DQN

    model = DQN("MlpPolicy", "CartPole-v1", lambda left: left / 1000, learning_starts=10, train_freq=16, seed=0)
    used, logs = learned(tmp_path, model, 400, log_interval=2)
    for path in logs:
        rate = rate_in(path)
        assert rate.clock == "env_steps" and len(rate.points.steps) > 3
        for step, value, rounding in zip(*rate.points, rate.rounding, strict=True):
            assert any(abs(used[at] - value) <= rounding for at in used if step - rate.slack <= at <= step)


MMENGINE = """
import json, sys, torch
from unittest.mock import MagicMock

sys.modules.setdefault("cv2", MagicMock(__spec__=None))  # mmengine needs OpenCV only to draw pictures.
from mmengine.model import BaseModel
from mmengine.runner import Runner

used = []

class Model(BaseModel):
    def __init__(self):
        super().__init__()
        self.slow = torch.nn.Linear(1, 1)
        self.head = torch.nn.Linear(1, 1)

    def forward(self, x, mode):
        used.append(runner.optim_wrapper.optimizer.param_groups[2]["lr"])
        return {"loss": self.head(self.slow(x)).square().mean()}

slower = {"lr_mult": 0.1}
Runner._log_env = lambda *_: None  # It would ask compilers for their versions.
by_epoch = sys.argv[2] == "epochs"
runner = Runner(
    Model(),
    sys.argv[1],
    train_dataloader=torch.utils.data.DataLoader([{"x": torch.ones(1)}] * 11),
    train_cfg={"by_epoch": True, "max_epochs": 3} if by_epoch else {"by_epoch": False, "max_iters": 11},
    optim_wrapper={"optimizer": {"type": "SGD", "lr": 0.1}, "paramwise_cfg": {"custom_keys": {"slow": slower}}},
    param_scheduler={"type": "ExponentialLR", "gamma": 0.9, "by_epoch": False},
    default_hooks={"logger": {"type": "LoggerHook", "interval": 4}, "checkpoint": None},
    log_processor={"by_epoch": by_epoch},
)
runner.train()
json.dump(used, open(sys.argv[1] + ".json", "w"))
"""


@pytest.mark.parametrize(("loop", "points"), [("epochs", 6), ("iterations", 2)])
def test_mmengine(tmp_path, loop, points):
    command = [sys.executable, "-W", "ignore", "-c", MMENGINE, tmp_path / "run", loop]
    with (tmp_path / "console.txt").open("w") as console:
        subprocess.run(command, env=os.environ | {"PYTHONPATH": PACKAGES}, stdout=console, check=True)
    used = json.loads((tmp_path / "run.json").read_text())
    for path in (tmp_path / "console.txt", *tmp_path.glob("run/*/*.log"), *tmp_path.glob("run/*/*/scalars.json")):
        assert_exact(rate_in(path), used, points)
    assert_exact(rate_in(tmp_path / "run"), used, points)
