"""The process that trains: `python -m harness.planted_runs.training FOLDER SEED...`. `generate` starts it."""

import contextlib
import json
import logging
import os
import shutil
import sys
import warnings
from dataclasses import asdict
from pathlib import Path

import torch
import torch.distributed
import yaml
from accelerate.state import GradientState
from torch.optim.optimizer import register_optimizer_step_pre_hook

from harness.planted_runs import logs
from harness.planted_runs.scenarios import Scenario, scenario_of
from harness.planted_runs.scripts import script_of, trainer_arguments
from harness.planted_runs.truth import truth_of

RANK = int(os.environ.get("RANK", "0"))
EARLY_SHARE = 20
"""The early log is that of the first twentieth of the run."""


class Killed(Exception):
    """The job's time is up."""


def wait_for_other_process() -> None:
    if torch.distributed.is_initialized():
        torch.distributed.barrier()


def run_script(arguments: list[str], updates: int | None) -> None:
    """Run the script of the current folder, and kill it after so many updates."""
    done = 0

    def count(*_: object) -> None:
        nonlocal done
        if done == updates:
            raise Killed
        done += 1

    names = {"__name__": "__main__"}
    sys.argv = ["ran.py", *arguments]
    GradientState._reset_state()
    try:
        with register_optimizer_step_pre_hook(count), contextlib.suppress(Killed):
            exec(compile(Path("ran.py").read_text(), "ran.py", "exec"), names)
    except ValueError as error:
        # OneCycleLR ends a run that steps it past its length.
        if "Tried to step" not in str(error):
            raise
    _close_logs(names)
    wait_for_other_process()


def _close_logs(names: dict) -> None:
    if "log" in names:
        names["log"].close()
    if "accelerator" in names:
        for tracker in names["accelerator"].trackers:
            tracker.finish()
    if "PPO" in names:
        names["model"].logger.close()


def write_scripts(scenario: Scenario) -> str:
    """Fill the current folder, and give the name of the plan."""
    Path("log").mkdir()
    Path("ran.py").write_text(script_of(scenario))
    torch.save(torch.randn(scenario.samples, 2), "data.pt")
    if scenario.framework == "trainer" and scenario.has_placeholder:
        Path("plan.yaml").write_text(yaml.safe_dump(trainer_arguments(scenario.plan), sort_keys=False))
        return "plan.yaml"
    Path("plan.py").write_text(script_of(scenario.plan))
    return "plan.py"


def train(scenario: Scenario) -> None:
    torch.manual_seed(scenario.seed)
    if scenario.resumed_at is None:
        run_script([], scenario.stopped_at)
        return
    # The updates after the last checkpoint are lost, and are logged again.
    run_script([], scenario.resumed_at + scenario.seed % 4)
    run_script(["--resume", "out/last.ckpt" if scenario.framework == "lightning" else f"last{RANK}.pt"], None)


def write_truth(scenario: Scenario, plan: str) -> None:
    for state in Path().glob(f"out/checkpoint-*/{logs.STATE}"):
        shutil.copy(state, "log")
    shutil.rmtree("out", ignore_errors=True)
    for path in Path().glob("*.pt"):
        path.unlink()
    logs.cut_log(scenario, Path("log"), Path("early"), scenario.updates // EARLY_SHARE)
    truth = {"plan": plan, "arguments": "accelerate launch --num_processes 2 plan.py" * (scenario.processes > 1)}
    for name in ("log", "early"):
        files = logs.log_files(Path(name))
        path = name if "tfevents" in files[0].name else files[0].as_posix()
        truth[name] = {"path": path, **truth_of(scenario, logs.logged_rates(scenario, Path(name)))}
    Path("truth.json").write_text(json.dumps(truth | {"scenario": asdict(scenario)}, indent=2))


def main() -> None:
    root = Path(sys.argv[1]).absolute()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if "WORLD_SIZE" in os.environ:
        # The processes meet through a file, and talk over loopback.
        torch.distributed.init_process_group("gloo", (root / "store").as_uri(), rank=RANK, world_size=2)
    for scenario in (scenario_of(int(seed)) for seed in sys.argv[2:]):
        folder = root / scenario.name
        plan = ""
        if RANK == 0:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            with contextlib.chdir(folder):
                plan = write_scripts(scenario)
        wait_for_other_process()
        with contextlib.chdir(folder):
            train(scenario)
            if RANK == 0:
                write_truth(scenario, plan)


if __name__ == "__main__":
    main()
