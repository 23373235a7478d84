"""The installed torch, run on a schedule. This is the judge of the model; torch is imported on first use."""

import importlib.util
import math
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.formula import Formula
from schedlab.schedules.stage import Context
from schedlab.schedules.torch.base import TorchStage
from schedlab.schedules.torch.plateau import ReduceLROnPlateau

REQUIREMENT = "torch==2.13.0"
TOLERANCE = 1e-9
TORCH_ERRORS = (ArithmeticError, ValueError, NotImplementedError)


def is_installed() -> bool:
    """Whether torch is there now. It may have been added while the app runs."""
    importlib.invalidate_caches()
    return importlib.util.find_spec("torch") is not None


def install_command() -> str:
    """The shell command that adds torch to this environment. One that uv made has no pip."""
    if importlib.util.find_spec("pip"):
        words = [sys.executable, "-m", "pip", "install", REQUIREMENT]
    else:
        words = ["uv", "pip", "install", "-p", sys.executable, REQUIREMENT]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def import_torch() -> Any:
    try:
        return importlib.import_module("torch")
    except ImportError:
        raise InputError("", "This needs PyTorch, which is not installed.", f"Run: {install_command()}") from None


def make_optimizer(bases: tuple[float, ...]) -> Any:
    torch = import_torch()
    groups = [{"params": [torch.zeros(1, requires_grad=True)], "lr": base} for base in bases]
    return torch.optim.SGD(groups, momentum=0.9)


def make_scheduler(stage: TorchStage, optimizer: Any, context: Context) -> Any:
    """The real scheduler object of a torch stage."""

    def real(value: Any) -> Any:
        if isinstance(value, tuple):
            return [real(item) for item in value]
        if isinstance(value, TorchStage):
            return make_scheduler(value, optimizer, context)
        if isinstance(value, Stage):
            shape = Schedule(base=1, length=context.length, stack=value)
            return lambda step: float(shape.values(max(step, 0))[0])
        return (lambda step: value(step)) if isinstance(value, Formula) else value

    scheduler = getattr(importlib.import_module(stage.module), stage.kind)
    return scheduler(optimizer=optimizer, **{name: real(value) for name, value in stage.arguments().items()})


def optimizers(stage: TorchStage, bases: tuple[float, ...], context: Context) -> Iterator[Any]:
    """The optimizer after 0, 1, 2, … calls of `step()`, until torch raises."""
    optimizer = make_optimizer(bases)
    scheduler = make_scheduler(stage, optimizer, context)
    optimizer.step()
    metrics = stage.metric.series(context) if isinstance(stage, ReduceLROnPlateau) else None
    for step in range(context.length + 1):
        yield optimizer
        if step == context.length:
            return
        if metrics is None:
            scheduler.step()
        elif step < len(metrics):
            scheduler.step(metrics[step])


@dataclass(frozen=True)
class Comparison:
    """schedlab's curve against the installed torch, over the steps 0..`steps`."""

    version: str
    steps: int
    difference: float
    """The largest difference, as a share of the curve's peak."""
    at: int
    raised: str
    """What torch raised and when; empty if it did not."""
    same_exception: bool
    values: Floats
    """torch's values for the first parameter group."""

    @property
    def agrees(self) -> bool:
        return self.same_exception and self.difference <= TOLERANCE


def compare(schedule: Schedule, most: int = 1_000_000, progress: Callable[[float], object] | None = None) -> Comparison:
    """Step real torch through the run, or its first `most` steps.

    An operator's torch groups are each run in real torch; closed forms go through a real LambdaLR.
    """
    steps = min(schedule.length, most)
    live, context = schedule.live, schedule.context()
    if live.closed_form:
        stacks = [Schedule(base=1, length=1, stack={"LambdaLR": {"lr_lambda": live}}).stack]
    else:
        stacks = list(_torch_groups(live))
    results = []
    for index, stack in enumerate(stacks):
        assert isinstance(stack, TorchStage)
        rows, raised = [], None
        try:
            for step, optimizer in zip(range(steps + 1), optimizers(stack, schedule.bases, context), strict=False):
                rows.append([group["lr"] for group in optimizer.param_groups])
                if progress and step % 5000 == 0:
                    progress((index + step / steps) / len(stacks))
        except TORCH_ERRORS as error:
            raised = (len(rows), type(error).__name__)
        alone = schedule if live.closed_form else schedule.replace(stack=stack)
        results.append(_judge(alone, np.array(rows).reshape(-1, len(schedule.bases)), raised, steps))
    return max(results, key=lambda result: (not result.same_exception, result.difference))


def _torch_groups(stage: Stage) -> Iterator[Stage]:
    if isinstance(stage, TorchStage):
        yield stage
    else:
        for child in stage.children:
            yield from _torch_groups(child)


def _judge(schedule: Schedule, real: Floats, raised: tuple[int, str] | None, steps: int) -> Comparison:
    drawn = np.stack([schedule.values(np.arange(len(real)), group) for group in range(real.shape[1])], axis=1)
    failure = schedule.failure()
    expected = (failure.step, failure.exception) if failure and failure.step <= steps else None
    with np.errstate(all="ignore"):
        same = (drawn == real) | (np.isnan(drawn) & np.isnan(real))
        peak = np.abs(real).max(axis=0, initial=1e-300, where=np.isfinite(real))
        gaps = np.nan_to_num(np.where(same, 0, np.abs(drawn - real) / peak), nan=math.inf).max(axis=1)
    return Comparison(
        import_torch().__version__,
        steps,
        float(gaps.max(initial=0)),
        int(gaps.argmax()) if len(gaps) else 0,
        f"{raised[1]} at step {raised[0]:,}" if raised else "",
        raised == expected,
        real[:, 0],
    )
