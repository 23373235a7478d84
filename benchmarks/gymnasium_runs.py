"""Train Stable-Baselines3 on exported curricula: python -m benchmarks.gymnasium_runs FOLDER

Each run goes to FOLDER/<environment>/<measure>-<seed>, where `schedlab status` reads it. One that is already
finished is kept. All of them take under ten minutes on one core.
"""

import argparse
import json
import logging
import operator
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import schedlab
from harness.exported_curricula import ReportsSuccess, exported_module

SEEDS = range(6, 12)
"""Runs with lower seeds were looked at while the forecast was made, so they cannot score it."""
EPISODE_LIMIT = 200


@dataclass(frozen=True)
class Task:
    env: str
    parameter: str
    values: tuple[float, ...]
    thresholds: dict[str, tuple[float, ...]]
    """By measure, one for each lesson but the last."""
    is_success: Callable[[bool], bool]
    steps: int


TASKS = (
    # The track shrinks, and an episode succeeds if the pole is still up at the time limit.
    Task(
        "CartPole-v1",
        "x_threshold",
        (2.4, 1.2, 0.6, 0.3),
        {"reward": (80, 150, 180), "success": (0.2, 0.6, 0.8)},
        operator.not_,
        steps=61_440,
    ),
    # The outer link gets heavier, and an episode succeeds if the tip swings over the line in time.
    Task(
        "Acrobot-v1",
        "LINK_MASS_2",
        (0.5, 0.75, 1.0, 1.5),
        {"reward": (-140, -110, -105), "success": (0.7, 0.9, 0.95)},
        bool,
        steps=61_440,
    ),
)


def design_of(task: Task, measure: str, seed: int) -> schedlab.Design:
    gate = (20, 30, 50)[seed % 3]
    lessons: list[dict[str, Any]] = [{"value": value} for value in task.values]
    for lesson, threshold in zip(lessons, task.thresholds[measure], strict=False):
        lesson["completion_criteria"] = {"measure": measure, "threshold": threshold, "min_lesson_length": gate}
    curriculum = {"rules": "gymnasium", "max_steps": task.steps, "parameters": {task.parameter: lessons}}
    return schedlab.loads(json.dumps({"schedlab": 1, "curriculum": curriculum}))


def train(task: Task, measure: str, seed: int, run_dir: Path) -> dict[str, int]:
    """Train one run, and give the lessons that it ends in."""
    with tempfile.TemporaryDirectory() as folder:
        curriculum = exported_module(design_of(task, measure, seed), Path(folder, "curriculum.py"))

    def make_env() -> Any:
        env = gymnasium.make(task.env, max_episode_steps=EPISODE_LIMIT)
        return curriculum.CurriculumWrapper(ReportsSuccess(env, task.is_success))

    env = make_vec_env(make_env, n_envs=8, seed=100 * seed)
    model = PPO("MlpPolicy", env, n_steps=128, batch_size=256, learning_rate=5e-4, seed=100 * seed, device="cpu")
    callback = curriculum.CurriculumCallback(run_dir)
    model.learn(task.steps, callback=callback)
    return dict(callback.run.lessons.numbers)


def is_finished(run_dir: Path) -> bool:
    status = run_dir / "training_status.json"
    return status.exists() and bool(json.loads(status.read_text("utf-8"))["stopped"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    torch.set_num_threads(1)
    logging.getLogger("schedlab").setLevel(logging.ERROR)
    for seed in SEEDS:
        for task in TASKS:
            for index, measure in enumerate(task.thresholds):
                own_seed = len(task.thresholds) * seed + index
                run_dir = folder / task.env / f"{measure}-{own_seed}"
                if not is_finished(run_dir):
                    shutil.rmtree(run_dir, ignore_errors=True)
                    began = time.process_time()
                    lessons = train(task, measure, own_seed, run_dir)
                    print(f"{run_dir}: {lessons}, {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
