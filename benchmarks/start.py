"""How quickly a command starts, and a torch chain is walked, in processor time: python -m benchmarks.start"""

import os
import resource
import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.schedules import COSINE, EXPONENTIAL, LINEAR, N, cold
from schedlab.schedules import Schedule

IMPORTS = ["-c", "import numpy, yaml, pydantic, typer; pydantic.BaseModel"]
"""pydantic loads itself only when it is first used."""
COMMANDS = [
    "--version",
    "curve examples/warmup_cosine.yaml --at 500",
    "curve examples/warmup_cosine.yaml",
    "explain examples/scripts/train.py",
    "check examples/scripts/train.py",
]
COUNTING = (
    "import atexit, sys\nfrom schedlab.cli import main\n"
    "atexit.register(lambda: print(sum(name.startswith('schedlab') for name in sys.modules)))\nmain()"
)
REPEATS = 9


def processor_time(arguments: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def starts() -> None:
    """The commands take turns, since a shared machine's speed drifts."""
    lines = [IMPORTS, *(["-m", "schedlab", *command.split()] for command in COMMANDS)]
    imports, *times = np.min([[processor_time(line) for line in lines] for _ in range(REPEATS)], axis=0)
    print(f"The imports take {imports:.2f} s.\n\n| Command | Our modules | Times the imports |\n|---|--:|--:|")
    for command, seconds in zip(COMMANDS, times, strict=True):
        counted = subprocess.run([sys.executable, "-c", COUNTING, *command.split()], capture_output=True, check=True)
        print(f"| `{command}` | {int(counted.stdout.split()[-1])} | {seconds / imports:.2f} |")


def closed_form() -> np.ndarray:
    """A warm-up times a cosine times a decay. With an `eta_min`, torch's chain has no closed form but for this."""
    steps = np.arange(N + 1.0)
    warm_up = 0.01 + 0.99 * np.minimum(steps, N // 10) / (N // 10)
    return 0.1 * warm_up * (1 + np.cos(np.pi * steps / N)) / 2 * np.exp(np.log(0.999999) * steps)


def chain() -> None:
    one_pass = cold(closed_form, 15)
    for title, cosine in (("without", {"CosineAnnealingLR": {"T_max": N}}), ("with", COSINE)):
        subject = Schedule(
            base=0.1, length=N, stack={"ChainedScheduler": {"schedulers": [LINEAR, cosine, EXPONENTIAL]}}
        )
        assert title == "with" or np.allclose(subject.values(), closed_form(), rtol=1e-6, atol=1e-15)
        walk = cold(subject.values, 15)
        print(f"10⁶ steps of a chain {title} an eta_min: {walk * 1e3:.0f} ms, {walk / one_pass:.2f} times one pass.")


if __name__ == "__main__":
    chain()
    with tempfile.TemporaryDirectory() as compiled:
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": compiled}  # As after an installation.
        starts()
