"""A command loads only what it uses, and walks a long torch stack once. benchmarks/start.py has the times."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from schedlab import Schedule
from schedlab.schedules import outline, phases, schedule
from schedlab.schedules.fitting import knots
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.fidelity import Tolerance
from schedlab.schedules.torch import walk

ROOT = Path(__file__).parents[2]
LISTING = "import atexit, sys\nfrom schedlab.cli import main\natexit.register(lambda: print(*sys.modules))\nmain()"
LENGTH = 12_000_000
LONG = f"""\
schedlab: 1
schedules:
  learning_rate:
    base: 3.0e-4
    length: {LENGTH}
    stack:
      SequentialLR:
        schedulers: [LinearLR: {{total_iters: 500}}, CosineAnnealingLR: {{T_max: {LENGTH - 500}, eta_min: 3.0e-6}}]
        milestones: [500]
run: {{steps_per_update: 1}}
"""
REINFORCEMENT = [f"schedlab.frameworks.{name}" for name in ("mlagents", "rllib", "sb3", "gymnasium")]
NOT_FOR_A_SCRIPT = [*REINFORCEMENT, "schedlab.logs", "schedlab.forecast", "schedlab.ui", "torch", "pandas", "plotly"]


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("--version", ["numpy", "yaml", "schedlab.api", "schedlab.schedules", "schedlab.frameworks"]),
        (
            "curve examples/warmup_cosine.yaml --at 5",
            [*NOT_FOR_A_SCRIPT, "schedlab.frameworks.torch", "schedlab.pyreader.interpreter", "schedlab.render"],
        ),
        ("explain examples/scripts/train.py", [*NOT_FOR_A_SCRIPT, "schedlab.checks"]),
        ("check examples/scripts/train.py", NOT_FOR_A_SCRIPT),
    ],
)
def test_a_command_loads_only_what_it_uses(command, unneeded):
    ran = subprocess.run([sys.executable, "-c", LISTING, *command.split()], cwd=ROOT, capture_output=True, check=True)
    loaded = ran.stdout.decode().splitlines()[-1].split()
    assert "schedlab.cli.running" in loaded
    assert [name for name in unneeded if name in loaded] == []


@pytest.fixture
def walked(monkeypatch):
    """The steps of each stretch that is walked, with every cache empty at first."""
    for cached in (walk.walker, outline._outline, schedule._failure, knots.sample, phases.course_of):
        cached.cache_clear()
    counts = []
    pieces = walk.Machine.pieces
    monkeypatch.setattr(walk.Machine, "pieces", lambda machine, count: counts.append(count) or pieces(machine, count))
    return counts


@pytest.mark.parametrize(
    "command", ["explain", f"explain --at {LENGTH}", "check", "export --to rllib", "export --to torch", "plot"]
)
def test_a_long_torch_stack_is_walked_once(run, walked, command):
    Path("long.yaml").write_text(LONG)
    assert run(f"{command} long.yaml")[0] == 0
    assert LENGTH <= sum(walked) < 1.15 * LENGTH


def test_the_walk_has_a_bar_on_a_terminal_only(run, walked, monkeypatch):
    Path("long.yaml").write_text(LONG)
    assert "%" not in run("curve long.yaml --at 3M")[2]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    *drawn, wiped, rest = run("explain long.yaml")[2].split("\r")
    assert any("Stepping the schedulers  50%" in line for line in drawn)
    assert not wiped.strip() and not rest


@pytest.mark.parametrize("tolerance", [Tolerance(0.01), Tolerance(1e-4), Tolerance(0.01, "relative")])
@pytest.mark.parametrize(
    "stack",
    [
        {"CosineAnnealingWarmRestarts": {"T_0": 700_001, "eta_min": 0.01}},
        {"LambdaLR": {"lr_lambda": "3 if step == 1_234_567 else 1 - step / 4_000_000"}},
    ],
)
def test_the_bound_from_one_walk_holds_at_every_step(stack, tolerance):
    subject = Schedule(base=1, length=walk.LONG + 54_321, stack=stack)
    fitted = knots.fit("lr", subject, "lr", ClockMap("updates"), tolerance)
    error = np.abs(fitted.followed(np.arange(subject.length + 1.0)) - subject.values()).max()
    assert error <= fitted.error <= 1.1 * error + 1e-12
