"""The rules that an exported script carries are those that schedlab simulates."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

from schedlab.core.arrays import Series
from schedlab.curriculum.model import Curriculum
from schedlab.curriculum.replay import Replay
from schedlab.curriculum.rules import RULE_SETS, Plan
from schedlab.frameworks.gymnasium.code import curriculum_data
from schedlab.frameworks.gymnasium.lessons import Lessons


@dataclass
class Recorded:
    rewards: np.ndarray
    length = 1.0

    def episodes(self, lessons, start, stop):
        steps = np.arange(1.0, len(self.rewards) + 1)
        inside = (steps > start) & (steps <= stop)
        return Series(steps[inside], self.rewards[inside])


@pytest.mark.parametrize("rules", RULE_SETS)
def test_the_callback_changes_lessons_where_the_replay_does(rules):
    rng, total = random.Random(rules), 0
    for _ in range(60):
        shared = {"measure": rng.choice(["reward", "progress"]), "signal_smoothing": rng.random() < 0.5}
        shared |= {"min_lesson_length": rng.choice([0, 1, 4, 16])}
        lessons = [{"value": 0, "completion_criteria": shared | {"threshold": t}} for t in (0.25, 0.5, 0.75)]
        curriculum = Curriculum(rules=rules, parameters={"p": [*lessons, {"value": 1}]})
        rewards = np.array([float(rng.random() < step / 128) for step in range(128)])
        own, changes = Lessons(curriculum_data(curriculum.replace(max_steps=128))), []
        for step, reward in enumerate(rewards, 1):
            if own.add_episode(step, reward):
                changes.append(step)
        assert changes == [
            change.step for change in Replay(Plan(curriculum, {"A": 128}), {"A": Recorded(rewards)}).run()
        ]
        total += len(changes)
    assert total > 100


def test_rewards_and_successes_in_one_curriculum():
    rng, total = random.Random(0), 0
    for _ in range(60):
        parameters = {}
        for name in "pq":
            ends = [
                {
                    "measure": (measure := rng.choice(["reward", "success"])),
                    "threshold": share * (50 if measure == "reward" else 1),
                    "min_lesson_length": rng.choice([0, 4, 9]),
                    "signal_smoothing": rng.random() < 0.7,
                }
                for share in (0.25, 0.5, 0.75)
            ]
            parameters[name] = [*({"value": 0, "completion_criteria": end} for end in ends), {"value": 1}]
        plan = Plan(Curriculum(rules="gymnasium", parameters=parameters), {"A": 128})
        signals = {
            "reward": [rng.random() * step / 2 for step in range(128)],
            "success": [float(rng.random() < step / 128) for step in range(128)],
        }
        own, changes = Lessons(curriculum_data(plan.curriculum)), []
        for step, episode in enumerate(zip(*signals.values(), strict=True), 1):
            before = dict(own.numbers)
            own.add_episode(step, *episode)
            changes += [(name, step) for name in before if own.numbers[name] > before[name]]
        recorded = Recorded(np.column_stack([signals[name] for name in plan.signals]))
        assert changes == [(change.parameter, change.step) for change in Replay(plan, {"A": recorded}).run()]
        total += len(changes)
    assert total > 200
