"""Curricula and episodes for tests and benchmarks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from schedlab.core.arrays import Series
from schedlab.curriculum.model import Curriculum
from schedlab.curriculum.replay import Replay, each_episode
from schedlab.curriculum.rules import Plan
from schedlab.design.model import Design
from schedlab.logs import read_uploads

REACH = Path(__file__).resolve().parents[1] / "examples" / "reach_run"
REACH_CHANGES = (3980, 6147, 9600)
"""Where the real trainer changed lessons in that run."""


@dataclass
class Fixed:
    steps: np.ndarray
    rewards: np.ndarray
    length: float = 1

    def episodes(self, lessons, start, stop):
        first, end = np.searchsorted(self.steps, [start, stop], side="right")
        return Series(self.steps[first:end], self.rewards[first:end])


def lessons(*thresholds, **criteria):
    """A threshold may be a mapping of criteria."""
    ends = [criteria | (end if isinstance(end, dict) else {"threshold": end}) for end in thresholds]
    return [{"value": index, "completion_criteria": end} for index, end in enumerate([*ends, None])]


def design_of(parameters, max_steps=100_000, episode_length=None, end=0.0, **curriculum):
    stack = {"linear": {"start": 1, "end": end, "length": "100%"}}
    rate = {"base": 3e-4, "clock": "env_steps", "length": max_steps, "behavior": "A", "stack": stack}
    parameters = parameters if isinstance(parameters, dict) else {"p": parameters}
    return Design(
        schedules={"learning_rate": rate},
        curriculum={"parameters": parameters, **curriculum},
        run={"episode_length": episode_length},
    )


def table(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return read_uploads([("log.csv", "\n".join(",".join(map(str, row)) for row in rows).encode())])


def replay(parameters, episodes, max_steps, rules="mlagents", test_steps=None):
    """`episodes` has each behavior's steps and rewards. Gives `[parameter, lesson, step]` for each change."""
    plan = Plan(Curriculum(rules=rules, parameters=parameters), max_steps)
    sources = {name: Fixed(*np.array(columns, dtype=float)) for name, columns in episodes.items()}
    at = (
        each_episode
        if test_steps is None
        else lambda ends, start, stop: test_steps[(test_steps > start) & (test_steps <= stop)]
    )
    return [list(change) for change in Replay(plan, sources).run(at)]


def random_case(seed, behaviors=("A", "B")):
    """Rising noisy rewards, with tests that come both more and less often than episodes."""
    rng = np.random.default_rng(seed)
    names = behaviors[: rng.integers(1, len(behaviors) + 1)]
    run, offset = int(rng.choice([60, 400, 3000])), float(rng.choice([0, -1, -0.5]))
    episodes = {}
    for name in names:
        steps = np.sort(rng.integers(1, run + 1, int(run * rng.uniform(0.1, 1))))
        skill = steps / run
        noisy = skill + rng.normal(0, 0.3, len(steps))
        rewards = [noisy, (rng.random(len(steps)) < skill) * 1.0, np.round(noisy * 4) / 4][rng.integers(3)]
        episodes[name] = (steps.tolist(), (rewards + offset).tolist())

    def criteria():
        progress = rng.random() < 0.3
        return {
            "behavior": str(rng.choice([*names, *names, *names, "Missing"])),
            "measure": "progress" if progress else "reward",
            "threshold": round(rng.uniform(0, 1) + (0 if progress else offset), int(rng.choice([1, 3]))),
            "min_lesson_length": int(rng.choice([0, 1, 2, 5, 10, 40, 700])),
            "signal_smoothing": bool(rng.random() < 0.6),
        }

    parameters = {f"p{i}": lessons(*(criteria() for _ in range(rng.integers(1, 5)))) for i in range(rng.integers(1, 4))}
    test_steps = np.flatnonzero(rng.random(run) < rng.choice([0.2, 1])) + 1.0
    return parameters, episodes, dict.fromkeys(names, run), test_steps


def events_of(episodes, test_steps):
    """Episodes and tests in the order in which the trainer meets them."""
    ended = [[step, name, reward] for name, columns in episodes.items() for step, reward in zip(*columns, strict=True)]
    return sorted([*ended, *([int(step)] for step in test_steps)], key=lambda event: (event[0], len(event) == 1))


def for_mlagents(parameters):
    named = {
        name: [{"name": str(i)} | {k: v for k, v in lesson.items() if v is not None} for i, lesson in enumerate(ends)]
        for name, ends in parameters.items()
    }
    return {name: {"curriculum": ends} for name, ends in named.items()}
