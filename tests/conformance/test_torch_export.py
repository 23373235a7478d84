"""The exported module, run in real torch."""

import io
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch

from schedlab.core.bundle import EXAMPLES, ROOT
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks import export_design, open_design
from schedlab.schedules import Schedule, real_torch
from schedlab.schedules.resume import resumed
from schedlab.schedules.schedule import Resume
from tests.random_designs import closed_schedule, mixed_schedule, torch_schedule


@pytest.fixture
def exported(tmp_path):
    def load(design):
        design = Design(schedules={"learning_rate": design}) if isinstance(design, Schedule) else design
        (path := tmp_path / "schedule.py").write_bytes(export_design(design, "torch").content)
        return runpy.run_path(str(path))

    return load


class Training:
    def __init__(self, module, schedule, optimizer_state=None, bases=None):
        self.optimizer = real_torch.make_optimizer(bases or schedule.bases)
        if optimizer_state:
            self.optimizer.load_state_dict(optimizer_state)
        self.scheduler = module["make_scheduler"](self.optimizer)
        self.optimizer.step()
        plateau = schedule.live if schedule.live.kind == "ReduceLROnPlateau" else None
        self.metrics = plateau.metric.series(schedule.context()) if plateau else None

    def rates(self, first, last):
        found = [[group["lr"] for group in self.optimizer.param_groups]]
        for step in range(first, last):
            self.scheduler.step(*([] if self.metrics is None else [self.metrics[step]]))
            found.append([group["lr"] for group in self.optimizer.param_groups])
        return np.array(found)

    def checkpoint(self):
        torch.save([self.optimizer.state_dict(), self.scheduler.state_dict()], buffer := io.BytesIO())
        return torch.load(io.BytesIO(buffer.getvalue()), weights_only=False)


def assert_close(actual, expected):
    peak = np.abs(expected).max(initial=0, where=np.isfinite(expected))
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9 * peak)


def runs(make, count):
    """Random schedules that torch gets through. A plateau inside an operator has a test of its own."""
    schedules = (make(seed) for seed in range(count))
    kinds = lambda schedule: [stage.kind for _, stage in schedule.stack.walk()][1:]  # noqa: E731
    return [s for s in schedules if not s.failure() and "ReduceLROnPlateau" not in kinds(s)]


@pytest.mark.parametrize("make", [torch_schedule, closed_schedule, mixed_schedule])
def test_random_designs_give_the_drawn_curve_across_a_checkpoint(exported, make):
    schedules = runs(make, 200)
    assert len(schedules) > 80
    for schedule in schedules:
        middle, training = schedule.length // 2, Training(exported(schedule), schedule)
        before = training.rates(0, middle)
        optimizer_state, scheduler_state = training.checkpoint()
        training = Training(exported(schedule), schedule)
        training.optimizer.load_state_dict(optimizer_state)
        training.scheduler.load_state_dict(scheduler_state)
        rates = np.concatenate([before[:-1], training.rates(middle, schedule.length)])
        for group in range(len(schedule.bases)):
            assert_close(rates[:, group], schedule.values(group=group))


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_gives_its_drawn_curves(exported, path):
    design = open_design(path).replace(curriculum=None)
    module, main = exported(design), design.schedule_name()
    for name, schedule in design.schedules.items():
        steps = np.unique(np.linspace(0, schedule.length, 300).round())
        if name != main:
            assert_close([module["SCHEDULES"][name](int(step)) for step in steps], schedule.values(steps))
        elif schedule.length <= 100_000:
            assert_close(Training(module, schedule).rates(0, schedule.length)[:, 0], schedule.values())
        else:
            training, rates = Training(module, schedule), []
            for step in steps:
                training.scheduler.last_epoch = int(step) - 1  # A LambdaLR can jump.
                rates.append(training.rates(0, 1)[1, 0])
            assert_close(rates, schedule.values(steps))


def optimizer_with(*rates):
    return torch.optim.SGD([{"params": [torch.zeros(1)], "lr": rate} for rate in rates])


@pytest.mark.parametrize("stack", [{"exponential": {"length": 1, "rate": 0.5}}, {"ExponentialLR": {"gamma": 0.5}}])
@pytest.mark.parametrize(
    ("groups", "built_with", "bases"),
    [
        (None, [7], [0.4]),
        (None, [7, 7], [0.4, 0.4]),
        (None, [0.04, 0.4], [0.04, 0.4]),
        (None, [7, 8], None),
        ([0.2], [7, 7], [0.4, 0.2]),
        ([0.2], [7], None),
    ],
)
def test_the_module_and_the_schedules_own_scheduler_start_from_the_designs_base(
    exported, stack, groups, built_with, bases
):
    schedule = Schedule(base=0.4, groups=groups, length=10, stack=stack)
    for make in (exported(schedule)["make_scheduler"], schedule.scheduler):
        optimizer = optimizer_with(*built_with)
        if bases is None:
            with pytest.raises((ValueError, InputError), match="groups"):
                make(optimizer)
            assert [group["lr"] for group in optimizer.param_groups] == built_with
            continue
        scheduler = make(optimizer)
        assert [group["lr"] for group in optimizer.param_groups] == bases
        optimizer.step()
        scheduler.step()
        assert [group["lr"] for group in optimizer.param_groups] == pytest.approx([base / 2 for base in bases])


def test_random_modules_give_the_drawn_curve_on_an_optimizer_with_another_rate(exported):
    for schedule in runs(torch_schedule, 150):
        training = Training(exported(schedule), schedule, bases=(7.0,) * len(schedule.bases))
        assert_close(training.rates(0, schedule.length)[:, 0], schedule.values())


def test_a_torch_only_export_imports_as_the_same_curve(exported, tmp_path):
    for schedule in map(torch_schedule, range(300)):
        if any(stage.kind == "ReduceLROnPlateau" for _, stage in schedule.stack.walk()):
            continue  # Its metric is the user's to pass, and is not in the module.
        exported(schedule)
        again = open_design(tmp_path / "schedule.py").schedules["learning_rate"]
        assert (again.bases, again.length) == (schedule.bases, schedule.length)
        for group in range(len(schedule.bases)):
            assert_close(again.values(group=group), schedule.values(group=group))


def test_groups_and_a_plateau_inside_an_operator(exported):
    plateau = {"ReduceLROnPlateau": {"patience": 2, "factor": 0.5, "min_lr": [0.01, 0.1]}}
    stack = {"sequence": {"stages": [{"linear": {"start": 0.1, "end": 1, "length": 5}}, plateau]}}
    schedule = Schedule(base=0.1, groups=[0.4], length=80, stack=stack)
    metrics = np.concatenate([np.zeros(5), schedule.stack.stages[1].metric.series(schedule.context())])
    training = Training(exported(schedule), schedule)
    training.metrics = metrics
    before = training.rates(0, 40)
    optimizer_state, scheduler_state = training.checkpoint()
    training = Training(exported(schedule), schedule)
    training.metrics = metrics
    training.optimizer.load_state_dict(optimizer_state)
    training.scheduler.load_state_dict(scheduler_state)
    rates = np.concatenate([before[:-1], training.rates(40, 80)])
    assert rates[-1].tolist() == pytest.approx([0.01, 0.1])
    assert_close(rates.T, [schedule.values(group=0), schedule.values(group=1)])


@pytest.mark.parametrize("restores", ["both", "optimizer", "scheduler", "nothing"])
@pytest.mark.parametrize("built_last", [False, True])
def test_a_resume_does_what_is_drawn(exported, restores, built_last):
    for schedule in runs(torch_schedule, 60) + runs(closed_schedule, 15):
        at, module = schedule.length // 3, exported(schedule)
        training = Training(module, schedule)
        training.rates(0, at)
        optimizer_state, scheduler_state = training.checkpoint()
        optimizer_state = optimizer_state if restores in ("both", "optimizer") else None
        training = Training(module, schedule, optimizer_state if built_last else None)
        if optimizer_state and not built_last:
            training.optimizer.load_state_dict(optimizer_state)
        if restores in ("both", "scheduler"):
            training.scheduler.load_state_dict(scheduler_state)
        drawn = resumed(schedule, Resume(at=at, restores=restores, built_last=built_last)).curve
        assert drawn.steps.tolist() == list(range(at, schedule.length + 1))
        assert_close(drawn.values, training.rates(at, schedule.length)[:, 0])


def test_the_module_runs_by_itself_and_text_stays_text(tmp_path):
    nasty = '"""\nraise SystemExit(7) # coding: utf-7\r\'\\'
    schedule = Schedule(base=0.5, length=4, stack={"StepLR": {"step_size": 2, "gamma": 0.5}})
    design = Design(title=nasty, schedules={nasty: schedule, nasty + "2": schedule})
    (tmp_path / "schedule.py").write_bytes(export_design(design, "torch").content)
    done = subprocess.run(
        [sys.executable, "-I", "schedule.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert "[0.125]" in done.stdout


@pytest.mark.parametrize("make", [torch_schedule, closed_schedule, mixed_schedule])
def test_the_apps_comparison_agrees(make):
    assert all(real_torch.compare(make(seed)).agrees for seed in range(15))


def test_the_apps_comparison_sees_a_difference(monkeypatch):
    schedule = Schedule(base=0.1, length=10, stack={"ExponentialLR": {"gamma": 0.5}})
    monkeypatch.setattr(torch.optim.lr_scheduler.ExponentialLR, "get_lr", lambda self: [0.1])
    comparison = real_torch.compare(schedule)
    assert (comparison.agrees, comparison.at) == (False, 10)
    assert comparison.difference == pytest.approx(1 - 0.5**10)


def test_the_manuals_way_to_resume_under_another_schedule(tmp_path):
    recipe = re.search(r"```python\n(optimizer.load.*?)```", (ROOT / "docs/loss.md").read_text("utf-8"), re.DOTALL)[1]
    old = torch.optim.SGD([torch.zeros(1)], lr=0.5)
    torch.optim.lr_scheduler.LinearLR(old, 0.1)
    design = Design(schedules={"learning_rate": {"base": 0.2, "length": 100, "stack": {"linear": {}}}})
    names = {
        "optimizer": torch.optim.SGD([torch.zeros(1)], lr=1),
        "checkpoint": {"optimizer": old.state_dict(), "step": 40},
    }
    module = tmp_path / "resume.py"
    module.write_text(export_design(design, "torch").text + "\n" + recipe, "utf-8")
    runpy.run_path(str(module), names)
    assert names["optimizer"].param_groups[0]["lr"] == pytest.approx(0.2 * 0.6)
