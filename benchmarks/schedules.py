"""The schedule engine against real torch, in one run: python -m benchmarks.schedules"""

import json
import platform
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from schedlab.render.chart import Chart
from schedlab.render.curves import schedule_chart
from schedlab.schedules import STAGES, Schedule, outline, schedule
from schedlab.schedules.torch import walk
from schedlab.schedules.torch.base import TorchStage
from schedlab.ui import charts

N = 10**6
LINEAR = {"LinearLR": {"start_factor": 0.01, "total_iters": N // 10}}
COSINE = {"CosineAnnealingLR": {"T_max": N, "eta_min": 1e-5}}
EXPONENTIAL = {"ExponentialLR": {"gamma": 0.999999}}
STACKS: list[dict[str, Any]] = [
    {"ChainedScheduler": {"schedulers": [LINEAR, COSINE, EXPONENTIAL]}},
    {"SequentialLR": {"schedulers": [LINEAR, COSINE], "milestones": [N // 10]}},
    {"ConstantLR": {"factor": 0.1, "total_iters": N // 2}},
    {"LinearLR": {"start_factor": 0.01, "total_iters": N}},
    EXPONENTIAL,
    {"StepLR": {"step_size": 1000, "gamma": 0.99}},
    {"MultiStepLR": {"milestones": list(range(10_000, N, 10_000)), "gamma": 0.9}},
    {"PolynomialLR": {"total_iters": N, "power": 0.9}},
    COSINE,
    {"CosineAnnealingWarmRestarts": {"T_0": 1000, "T_mult": 2}},
    {"CyclicLR": {"base_lr": 1e-3, "max_lr": 0.1, "step_size_up": 20_000, "mode": "triangular2"}},
    {"OneCycleLR": {"max_lr": 0.1, "total_steps": N}},
    {"LambdaLR": {"lr_lambda": f"step / 1000 if step < 1000 else 0.5 * (1 + math.cos(math.pi * step / {N}))"}},
    {"MultiplicativeLR": {"lr_lambda": "1 - 1 / (step + 1000)"}},
    {"SWALR": {"swa_lr": 0.01, "anneal_epochs": N // 2}},
    {"ReduceLROnPlateau": {"patience": 20_000, "factor": 0.8}},
]


def cold(work: Callable[[], Any], repeats: int = 5) -> float:
    """The best processor time of some runs, each with every cache emptied."""
    times = []
    for _ in range(repeats):
        for cached in (walk.walker, outline._outline, schedule._failure):
            cached.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def in_torch(subject: Schedule) -> tuple[float, np.ndarray]:
    """The exported module's scheduler, so that a lambda is plain Python, stepped as a user would to plot it."""
    from schedlab.design.model import Design
    from schedlab.frameworks.torch import write_module as write
    from schedlab.schedules import real_torch

    module: dict[str, Any] = {}
    exec(write.module_text(Design(schedules={"lr": subject})), module)
    optimizer = real_torch.make_optimizer(subject.bases)
    scheduler, group = module["make_scheduler"](optimizer), optimizer.param_groups[0]
    optimizer.step()
    metric = getattr(subject.stack, "metric", None)
    calls = [(value,) for value in metric.series(subject.context()).tolist()] if metric else [()] * subject.length
    rates, start = [group["lr"]], time.process_time()
    for arguments in calls:
        scheduler.step(*arguments)
        rates.append(group["lr"])
    return time.process_time() - start, np.array(rates)


def against_torch() -> None:
    kinds = {kind for kind, stage in STAGES.items() if issubclass(stage, TorchStage)}
    assert {kind for stack in STACKS for kind in stack} == kinds
    print("| 10⁶ steps of | torch, s | schedlab, ms | Times faster | Difference, of the peak |\n|---|--:|--:|--:|--:|")
    for stack in STACKS:
        subject = Schedule(base=0.1, length=N, stack=stack)
        ours, (theirs, rates) = cold(subject.values), in_torch(subject)
        ours = min(ours, cold(subject.values))  # Before and after, as a shared machine's speed drifts.
        difference = np.abs(subject.values() - rates).max() / rates.max()
        print(f"| {subject.stack.kind} | {theirs:.1f} | {ours * 1e3:.0f} | {theirs / ours:.0f} | {difference:.0e} |")


def plotted(subject: Schedule) -> Chart:
    chart = schedule_chart("lr", subject)
    json.dumps(charts.chart("lr", chart))
    return chart


def long_run() -> None:
    """10⁸ steps, with one spike a step wide and 400 restarts. Run alone, so that its memory is its own."""
    restarts = {"CosineAnnealingWarmRestarts": {"T_0": 250_001}}
    spike = {"LambdaLR": {"lr_lambda": "3 if step == 50_112_345 else 1"}}
    subject = Schedule(base=1, length=10**8, stack={"multiply": {"stages": [restarts, spike]}})
    start = time.process_time()
    curve = plotted(subject).lines[-1]
    found = {"seconds": time.process_time() - start, "points": len(curve.x)}
    found["restarts"] = int(np.isin(np.arange(250_001, 10**8, 250_001), curve.x).sum())
    found["spike"] = 50_112_345 in curve.x
    if sys.platform == "linux":
        status = dict(line.split(":") for line in open("/proc/self/status"))  # noqa: SIM115
        found["megabytes"] = int(status["VmHWM"].split()[0]) / 1024
    else:
        tracemalloc.start()
        cold(lambda: plotted(subject), 1)
        found["megabytes"] = tracemalloc.get_traced_memory()[1] / 2**20
    print(json.dumps(found))


def any_length() -> None:
    cycles = {"repeat": {"stage": {"cosine": {"length": "7%"}}, "decay": 0.9}}
    stack = {"multiply": {"stages": [{"linear": {"start": 0, "end": 1, "length": "5%"}}, cycles]}}
    short, long = (cold(lambda n=n: plotted(Schedule(base=1, length=n, stack=stack)), 20) for n in (10**4, 10**10))
    print(
        f"A closed form: 10⁴ steps plot in {short * 1e3:.1f} ms, 10¹⁰ in {long * 1e3:.1f} ms: {long / short:.2f} times."
    )


def main() -> None:
    warnings.simplefilter("ignore")
    print(f"{platform.machine()}, Python {platform.python_version()}\n")
    against_torch()
    alone = subprocess.run([sys.executable, "-m", __spec__.name, "long"], capture_output=True, check=True)
    print(
        "\n10⁸ steps plot in {seconds:.0f} s and {megabytes:.0f} MB as {points} points. "
        "Restarts kept: {restarts} of 399. Spike kept: {spike}.".format(**json.loads(alone.stdout))
    )
    any_length()


if __name__ == "__main__":
    long_run() if sys.argv[1:] == ["long"] else main()
