"""The replay, `status` and `tune` against their peers, in one run: python -m benchmarks.curriculum_speed

SCHEDLAB_MLAGENTS_PYTHON names a Python that has mlagents 1.1.0. Times are processor times.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event

from harness.curricula import Fixed, design_of, events_of, for_mlagents, lessons
from harness.event_files import record
from schedlab import status, tune
from schedlab.curriculum.model import Curriculum
from schedlab.curriculum.replay import Replay
from schedlab.curriculum.rules import Plan
from schedlab.forecast.lessons.simulation import simulate
from schedlab.forecast.lessons.status import status_of
from schedlab.logs import LogOptions, Trace, Track
from schedlab.logs.following import Follower

MANAGER = Path(__file__).parents[1] / "tests" / "conformance" / "mlagents_manager.py"
# The last threshold is never passed, so that both sides test every episode of the run.
PARAMETERS = {"p": lessons(0.3, 0.6, 0.9, 5.0, behavior="A", min_lesson_length=100)}
TAGS = ["Environment/Cumulative Reward", "Environment/Episode Length", "Policy/Learning Rate", "Policy/Entropy"]
PEAK = (
    "import sys; from schedlab.logs import read_trace; read_trace(sys.argv[1]); "
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def best(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def episodes(count: int) -> Fixed:
    steps = np.arange(1.0, count + 1) * 10
    return Fixed(steps, steps / steps[-1] + np.random.default_rng(0).normal(0, 0.3, count), 10)


def replay(source: Fixed) -> list[list[object]]:
    plan = Plan(Curriculum(parameters=PARAMETERS), {"A": int(source.steps[-1])})
    return [list(change) for change in Replay(plan, {"A": source}).run()]


def real_manager(source: Fixed) -> float:
    events = events_of({"A": (source.steps.tolist(), source.rewards.tolist())}, source.steps)
    case = {"parameters": for_mlagents(PARAMETERS), "max_steps": {"A": source.steps[-1]}, "events": events}
    command = [os.environ["SCHEDLAB_MLAGENTS_PYTHON"], str(MANAGER)]
    output = subprocess.run(command, input=json.dumps([case]), capture_output=True, text=True, check=True).stdout
    [result] = json.loads(output.splitlines()[-1])
    if result["changes"] != replay(source):
        raise SystemExit("The replay and the real manager disagree.")
    return result["seconds"]


def draws(count: int, fresh: bool) -> float:
    """200 draws from summaries of 100 episodes each, with the fit."""
    source = episodes(count)
    rows = source.rewards.reshape(-1, 100)
    track = Track(
        source.steps[99::100], rows.mean(1), "summaries", counts=np.full(len(rows), 100.0), deviations=rows.std(1)
    )
    design = design_of(PARAMETERS, count * 10)
    return best(lambda: simulate(design, Trace("log", "", (track,)), draws=200, fresh=fresh), 2)


def summary(step: int) -> bytes:
    events = (
        Event(wall_time=1.7e9 + step, step=step, summary={"value": [{"tag": tag, "simple_value": 9}]}) for tag in TAGS
    )
    return b"".join(record(event.SerializeToString()) for event in events)


def write_events(path: Path, size: int) -> None:
    with open(path, "wb") as file:
        step = 0
        while file.tell() < size:
            step += 1000
            file.write(summary(step))


def refresh(path: Path) -> float:
    follower = Follower(path)
    steps = itertools.count(int(follower.read(LogOptions()).tracks[0].steps[-1]) + 1000, 1000)

    def grow_and_look() -> None:
        with open(path, "ab") as file:
            file.write(summary(next(steps)))
        follower.look()
        status_of(follower.read(LogOptions()))

    return best(grow_and_look)


def tuning_times(lesson_count: int) -> tuple[float, float]:
    """Of tuning a synthetic run of 10,000 episodes, and of one forecast of the result."""
    thresholds = np.linspace(0.3, 0.8, lesson_count - 1).round(2).tolist()
    design = design_of(lessons(*thresholds, min_lesson_length=100), 10**6, episode_length=100)
    tuned = tune(design).design
    return best(lambda: tune(design), 1), best(lambda: simulate(tuned), 1)


def main() -> None:
    results = []

    def report(what: str, figure: float, target: str, met: bool) -> None:
        results.append(met)
        print(f"{what}: {figure:,.2f} (target {target}) {'ok' if met else 'MISSED'}", flush=True)

    def scaling(what: str, small: float, large: float) -> None:
        report(f"{what}, ten times the input, times the time", large / small, "at most 12", large <= 12 * small)

    million, tenth = episodes(10**6), episodes(10**5)
    real, ours = real_manager(million), best(lambda: replay(million), 7)
    report(
        f"Replay of 10⁶ episodes, {ours:.3f} s against {real:.1f} s, times faster", real / ours, "50", real >= 50 * ours
    )
    scaling("Replay", best(lambda: replay(tenth), 7), ours)
    ten = 10 * real_manager(tenth)
    for fresh, label in ((False, "the logged run"), (True, "a new run")):
        took = draws(10**5, fresh)
        report(f"200 draws of 10⁵ episodes, {label}, seconds", took, f"under {ten:.1f}, the real 10", took < ten)
        scaling("Draws", draws(10**4, fresh), took)
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "events.out.tfevents.1"), Path(folder, "events.out.tfevents.2")
        write_events(small, 10**7)
        write_events(large, 10**8)
        ours, real = best(lambda: status(large), 2), best(lambda: EventAccumulator(str(large)).Reload(), 1)
        what = f"status on 100 MB of events, {ours:.1f} s against {real:.0f} s, times faster"
        report(what, real / ours, "20", real >= 20 * ours)
        scaling("status", best(lambda: status(small), 2), ours)
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, large])) / 1024
        report("Its peak memory, MB", peak, "under 500", peak < 500)
        took = refresh(large)
        report(
            f"A refresh after one more summary, {took:.2f} s, times faster than status",
            ours / took,
            "5",
            ours >= 5 * took,
        )
    tuning, forecast = tuning_times(20)
    report(
        f"tune with 20 lessons, {tuning:.1f} s, times one forecast of them",
        tuning / forecast,
        "at most 3",
        tuning <= 3 * forecast,
    )
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
