"""The lesson rules that exported code carries. The class is copied into it as it stands."""

import math
from collections import deque
from typing import Any


class Lessons:
    """Each parameter's lesson number, and the rules that advance it after an episode."""

    def __init__(self, curriculum: dict[str, Any]) -> None:
        self.parameters = curriculum["parameters"]
        self.rules = curriculum["rules"]
        self.max_steps = curriculum.get("max_steps", math.inf)
        self.numbers = dict.fromkeys(self.parameters, 0)
        self.smoothed = dict.fromkeys(self.parameters, 0.0)
        lessons = [lesson for listed in self.parameters.values() for lesson in listed]
        criteria = [lesson["completion_criteria"] for lesson in lessons if "completion_criteria" in lesson]
        self.measures = {
            lesson["completion_criteria"]["measure"] for listed in self.parameters.values() for lesson in listed[:-1]
        }
        self.has_seen_success = False
        # All lessons are judged on one buffer of the last episodes, as long as the longest min_lesson_length.
        self.is_legacy = self.rules in ("mlagents_legacy", "lesson_controller")
        size = max([0 if self.is_legacy else 1, *(each["min_lesson_length"] for each in criteria)])
        self.buffer: deque[dict[str, float]] = deque(maxlen=size)

    def add_episode(self, step: int, reward: float, success: bool | None = None) -> bool:
        """Count an episode that ended at `step`, and return whether any lesson changed."""
        self.buffer.append({"reward": reward, "success": bool(success)})
        self.has_seen_success |= success is not None
        if "success" in self.measures and not self.has_seen_success and len(self.buffer) == self.buffer.maxlen:
            raise ValueError(
                'A lesson ends on a success rate, but no episode has ended with info["is_success"]. '
                "Set it to True or False in the last step of each episode, or end the lesson on its reward."
            )
        finished = [name for name in self.parameters if self.is_finished(name, step)]
        for name in finished:
            self.numbers[name] += 1
            self.buffer.clear()
        return bool(finished)

    def is_finished(self, name: str, step: int) -> bool:
        lesson, *later = self.parameters[name][self.numbers[name] :]
        if not later:
            return False
        criteria = lesson["completion_criteria"]
        if len(self.buffer) < criteria["min_lesson_length"]:
            return False
        measure = self.measure(criteria["measure"], step)
        if math.isnan(measure) or (self.is_legacy and measure == 0):
            return False
        smoothed = ("reward", "progress") if self.is_legacy else ("reward",)
        if criteria["signal_smoothing"] and criteria["measure"] in smoothed:
            measure = self.smoothed[name] = 0.25 * self.smoothed[name] + 0.75 * measure
        if math.isclose(measure, criteria["threshold"], rel_tol=1e-11):
            return self.rules == "lesson_controller"
        return measure > criteria["threshold"]

    def measure(self, kind: str, step: int) -> float:
        if kind == "progress":
            return step / self.max_steps
        return math.fsum(episode[kind] for episode in self.buffer) / len(self.buffer) if self.buffer else math.nan

    def state_dict(self) -> dict[str, Any]:
        """Everything that a resume needs, as plain data."""
        return {
            "numbers": dict(self.numbers),
            "smoothed": dict(self.smoothed),
            "buffer": list(self.buffer),
            "has_seen_success": self.has_seen_success,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a saved state. The thresholds may have changed since, and a new parameter begins in lesson 0."""
        for name, lessons in self.parameters.items():
            self.numbers[name] = state["numbers"].get(name, 0)
            self.smoothed[name] = state["smoothed"].get(name, 0.0)
            if self.numbers[name] >= len(lessons):
                raise ValueError(f"The run has {name!r} in lesson {self.numbers[name]}, which the curriculum lacks.")
        self.buffer = deque(state["buffer"], self.buffer.maxlen)
        self.has_seen_success = state["has_seen_success"]
