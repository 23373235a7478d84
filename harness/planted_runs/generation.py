"""Starts the processes that train, with all reporting off."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from harness.planted_runs.scenarios import framework_of

QUIET = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "WANDB_MODE": "disabled", "OMP_NUM_THREADS": "1"}
TWO_PROCESSES = {
    "WORLD_SIZE": "2",
    "LOCAL_WORLD_SIZE": "2",
    "MASTER_ADDR": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}


def generate(root: Path, seeds: Iterable[int]) -> None:
    """Train the run of each seed, each into a folder of its own."""
    seeds = list(seeds)
    root.mkdir(parents=True, exist_ok=True)
    (root / "store").unlink(missing_ok=True)
    _train(root, [seed for seed in seeds if framework_of(seed) != "accelerate"], [{}])
    ranks = [TWO_PROCESSES | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01"]
    _train(root, [seed for seed in seeds if framework_of(seed) == "accelerate"], ranks)


def _train(root: Path, seeds: list[int], environments: list[dict[str, str]]) -> None:
    if not seeds:
        return
    command = [sys.executable, "-m", "harness.planted_runs.training", str(root.absolute()), *map(str, seeds)]
    project = Path(__file__).parents[2]
    processes = [
        subprocess.Popen(command, cwd=project, env=os.environ | QUIET | each, stdout=subprocess.DEVNULL)
        for each in environments
    ]
    try:
        for process in processes:
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, command)
    finally:
        for process in processes:
            process.kill()
