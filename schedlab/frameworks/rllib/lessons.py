"""The lesson rules that an exported script carries. All below the imports is copied into it as it stands."""

import math
from collections import deque
from typing import Any


class Lessons:
    """Each parameter's lesson, advanced under the rules of ML-Agents, legacy ML-Agents or LessonController."""

    def __init__(self, curriculum: dict[str, list[dict[str, Any]]], rules: str) -> None:
        self.curriculum = curriculum
        self.rules = rules
        self.numbers = dict.fromkeys(curriculum, 0)
        self.smoothed = dict.fromkeys(curriculum, 0.0)
        lengths = [lesson.get("min_lesson_length", 0) for lessons in curriculum.values() for lesson in lessons]
        self.rewards: deque[float] = deque(maxlen=max(int(rules == "mlagents"), *lengths))

    def check(self, progress: float) -> bool:
        """Advance each parameter whose lesson is over. A change empties the reward buffer of all."""
        passed = [name for name in self.curriculum if self.is_over(name, progress)]
        for name in passed:
            self.numbers[name] += 1
            self.rewards.clear()
        return bool(passed)

    def is_over(self, name: str, progress: float) -> bool:
        lesson, *later = self.curriculum[name][self.numbers[name] :]
        if not later or len(self.rewards) < lesson["min_lesson_length"]:
            return False
        if lesson["measure"] == "progress":
            measure = progress
        else:
            measure = math.fsum(self.rewards) / len(self.rewards) if self.rewards else math.nan
        current = self.rules == "mlagents"
        if math.isnan(measure) or (measure == 0 and not current):
            return False
        if lesson["signal_smoothing"] and not (current and lesson["measure"] == "progress"):
            measure = self.smoothed[name] = 0.25 * self.smoothed[name] + 0.75 * measure
        return measure >= lesson["threshold"] if self.rules == "lesson_controller" else measure > lesson["threshold"]
