"""`schedule.scheduler(optimizer)` in a plain loop, in transformers' Trainer and in Lightning."""

import io
import math

import lightning
import numpy as np
import pytest
import torch
import transformers

from schedlab import InputError, Schedule, stages
from schedlab.schedules import real_torch
from tests.conformance.test_torch_export import assert_close, optimizer_with, runs
from tests.random_designs import closed_schedule, mixed_schedule, torch_schedule

pytestmark = pytest.mark.filterwarnings("ignore")

WARMUP_COSINE = stages.sequence(stages.linear(start=0, end=1, length=4), stages.cosine(end=0.1))
SCHEDULE = Schedule(base=0.03, length=20, stack=WARMUP_COSINE)
RATES = [0.03 * (t / 4 if t < 4 else 0.1 + 0.45 * (1 + math.cos(math.pi * (t - 4) / 16))) for t in range(20)]
METRICS = [5, 4, 4, 4, 4, 3, 3, 3, 3, 3, 3, 2]


def through_a_file(state):
    torch.save(state, buffer := io.BytesIO())
    return torch.load(io.BytesIO(buffer.getvalue()), weights_only=True)


def rates_of(optimizer):
    return [float(group["lr"]) for group in optimizer.param_groups]


@pytest.mark.parametrize("make", [torch_schedule, closed_schedule, mixed_schedule])
def test_random_schedules_give_their_values_across_a_checkpoint(make):
    schedules = [each for each in runs(make, 100) if each.live.kind != "ReduceLROnPlateau"]
    assert len(schedules) > 30
    for schedule in schedules:
        rates, state = [], {"last_epoch": 0}
        for steps in (schedule.length // 2, schedule.length - schedule.length // 2 + 1):
            optimizer = real_torch.make_optimizer((7.0,) * len(schedule.bases))
            scheduler = schedule.scheduler(optimizer)
            scheduler.load_state_dict(state)
            for _ in range(steps):
                rates.append(rates_of(optimizer))
                if len(rates) <= schedule.length:
                    scheduler.step()
            state = through_a_file(scheduler.state_dict())
        for group in range(len(schedule.bases)):
            assert_close(np.array(rates)[:, group], schedule.values(group=group))


def test_the_momentum_is_that_of_torchs_one_cycle():
    ours, theirs = (torch.optim.Adam([torch.zeros(1)]) for _ in range(2))
    schedule = Schedule(base=1e-3, length=2500, stack=stages.OneCycleLR(max_lr=0.1, total_steps=2500))
    schedulers = [schedule.scheduler(ours), torch.optim.lr_scheduler.OneCycleLR(theirs, 0.1, total_steps=2500)]
    for _ in range(2500):
        mine, real = ours.param_groups[0], theirs.param_groups[0]
        assert (mine["lr"], *mine["betas"]) == pytest.approx((real["lr"], *real["betas"]), rel=1e-9)
        for scheduler in schedulers:
            scheduler.step()


def test_a_plateau_follows_the_real_metric_across_a_checkpoint():
    plateau = stages.ReduceLROnPlateau(factor=0.5, patience=1)
    schedule = Schedule(base=0.1, length=20, stack=stages.multiply(stages.linear(start=1, end=0), plateau))
    real = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer_with(0.1), factor=0.5, patience=1)
    scheduler = schedule.scheduler(optimizer_with(7))
    for step, metric in enumerate(METRICS, 1):
        if step == 7:
            state, scheduler = through_a_file(scheduler.state_dict()), schedule.scheduler(optimizer_with(7))
            scheduler.load_state_dict(state)
        real.step(metric)
        scheduler.step(metric)
        assert rates_of(scheduler.optimizer) == pytest.approx([real.get_last_lr()[0] * (1 - step / 20)])
    assert real.get_last_lr()[0] < 0.05


def test_a_rate_that_is_a_tensor_stays_that_tensor():
    rate = torch.tensor(7.0)
    optimizer = torch.optim.Adam([torch.zeros(1)], lr=rate)
    SCHEDULE.scheduler(optimizer).step()
    assert optimizer.param_groups[0]["lr"] is rate
    assert float(rate) == pytest.approx(RATES[1])


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: SCHEDULE.scheduler(torch.nn.Linear(1, 1)), "not a torch optimizer"),
        (lambda: SCHEDULE.scheduler(optimizer_with(1)).step(0.25), "watches no metric"),
        (lambda: SCHEDULE.scheduler(optimizer_with(1)).load_state_dict({}), "which step"),
        (lambda: SCHEDULE.replace(stack=stages.ReduceLROnPlateau()).scheduler(optimizer_with(1)).step(), "metric"),
        (lambda: SCHEDULE.replace(stack=stages.OneCycleLR(0.1, 5)).scheduler(optimizer_with(1)), "ValueError"),
    ],
)
def test_misuse_is_refused(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse()


def recording_optimizer(parameters, rates):
    """Built with a rate that is not the schedule's."""
    optimizer = torch.optim.AdamW(parameters, lr=7)
    optimizer.register_step_pre_hook(lambda optimizer, *_: rates.append(rates_of(optimizer)[0]))
    return optimizer


class Net(torch.nn.Linear):
    def forward(self, x):
        return {"loss": super().forward(x).tanh().mean()}


def test_in_a_transformers_trainer_with_a_resume(tmp_path):
    def train(checkpoint=None):
        net, rates = Net(2, 1), []
        optimizer = recording_optimizer(net.parameters(), rates)
        arguments = transformers.TrainingArguments(
            output_dir=tmp_path,
            max_steps=SCHEDULE.length,
            gradient_accumulation_steps=2,
            save_steps=7,
            report_to="none",
            disable_tqdm=True,
            use_cpu=True,
        )
        data, optimizers = [{"x": torch.ones(2)}] * 53, (optimizer, SCHEDULE.scheduler(optimizer))
        transformers.Trainer(net, arguments, train_dataset=data, optimizers=optimizers).train(checkpoint)
        return rates

    assert train() == pytest.approx(RATES)
    assert train(str(tmp_path / "checkpoint-7")) == pytest.approx(RATES[7:])


class Module(lightning.LightningModule):
    def __init__(self, schedule, **timing):
        super().__init__()
        self.net, self.schedule, self.timing, self.rates = Net(2, 1), schedule, timing, []

    def training_step(self, batch, index):
        self.log("metric", float(METRICS[self.current_epoch]))
        return self.net(batch)["loss"]

    def train_dataloader(self):
        return torch.utils.data.DataLoader(torch.ones(5, 2))

    def configure_optimizers(self):
        optimizer = recording_optimizer(self.parameters(), self.rates)
        return [optimizer], [{"scheduler": self.schedule.scheduler(optimizer), **self.timing}]


def rates_in_lightning(folder, schedule, **timing):
    """Of two epochs, and then of a new Trainer that resumes them up to the fourth."""
    rates, checkpoint = [], None
    for epochs in (2, 4):
        quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        trainer = lightning.Trainer(max_epochs=epochs, accelerator="cpu", default_root_dir=folder, **quiet)
        trainer.fit(module := Module(schedule, **timing), ckpt_path=checkpoint)
        trainer.save_checkpoint(checkpoint := folder / "last.ckpt")
        rates += module.rates
    return rates


def test_in_lightning_with_a_resume(tmp_path):
    assert rates_in_lightning(tmp_path, SCHEDULE, interval="step") == pytest.approx(RATES)


def test_lightning_passes_a_plateau_its_metric(tmp_path):
    schedule = Schedule(base=0.1, clock="epochs", length=4, stack=stages.ReduceLROnPlateau(factor=0.5, patience=0))
    assert rates_in_lightning(tmp_path, schedule, monitor="metric") == pytest.approx([0.1] * 15 + [0.05] * 5)
