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
