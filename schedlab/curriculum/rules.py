"""The rule sets, and a curriculum made ready to run under one of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from schedlab.curriculum.model import Criteria, Curriculum, Measure, Rules

SMOOTHING = 0.25
"""The weight of the previous value."""


@dataclass(frozen=True)
class RuleSet:
    label: str
    legacy: bool = False
    """A measure of 0 is skipped, progress is smoothed, a buffer can have no room at all,
    and a change empties only its own behavior's buffer."""
    inclusive: bool = False
    """A measure equal to the threshold passes."""
    one_number: bool = False
    """All parameters share one lesson number, which any behavior can advance."""
    per_episode: bool = False
    """The lessons are tested once after each episode, and not at every step of the environment."""
    differences: str = ""
    """From the rule sets before it, in a sentence."""
    environments: str = ""
    """What new lessons under these rules are for. The older rules are not offered for new lessons."""


RULE_SETS: dict[Rules, RuleSet] = {
    "mlagents": RuleSet("ML-Agents 1.x", environments="Unity ML-Agents"),
    "mlagents_legacy": RuleSet(
        "Legacy ML-Agents",
        legacy=True,
        differences="The older rules smooth progress too, skip a measure of 0, and empty only their own buffer.",
    ),
    "lesson_controller": RuleSet(
        "LessonController",
        legacy=True,
        inclusive=True,
        one_number=True,
        differences="LessonController passes at the threshold itself, and keeps one lesson number for everything.",
    ),
    "gymnasium": RuleSet(
        "Gymnasium",
        per_episode=True,
        differences="Gymnasium has the rules of ML-Agents 1.x, but tests and smooths them once after each episode.",
        environments="Gymnasium",
    ),
}


@dataclass(frozen=True)
class Plan:
    """Steps are those of the first behavior that a lesson watches, unless they are said to be a behavior's own."""

    curriculum: Curriculum
    max_steps: Mapping[str, int]
    """For each behavior that trains, in its own steps. The first is the one meant where none is named."""
    paces: Mapping[str, float] = field(default_factory=dict)
    """A behavior's own steps for each of the plan's, where that is not 1."""
    while_learning: bool = False
    """A behavior's lessons are followed only to its own `max_steps`, though the trainer goes on for the others."""
    reach: float = inf
    """No lesson is followed past this step."""

    @property
    def rules(self) -> RuleSet:
        return RULE_SETS[self.curriculum.rules]

    @cached_property
    def criteria(self) -> dict[str, tuple[Criteria, ...]]:
        by_parameter = self.curriculum.criteria
        if self.rules.one_number and by_parameter:
            first = next(iter(by_parameter.values()))
            return {name: first[: len(ends)] for name, ends in by_parameter.items()}
        return by_parameter

    @cached_property
    def signals(self) -> tuple[Measure, ...]:
        return self.curriculum.signals

    def pace(self, behavior: str | None) -> float:
        return self.paces.get(behavior or "", 1.0)

    @cached_property
    def horizon(self) -> float:
        """The run goes on until every behavior has had its steps."""
        followed = self.buffers if self.while_learning and self.buffers else self.max_steps
        return min(max(self.max_steps[behavior] / self.pace(behavior) for behavior in followed), self.reach)

    def end(self, behavior: str | None) -> float:
        """The last step at which a lesson that watches this behavior is followed."""
        if self.while_learning and behavior:
            return min(self.max_steps[behavior] / self.pace(behavior), self.reach)
        return self.horizon

    def watched(self, criteria: Criteria) -> tuple[str, ...]:
        """The behaviors whose measure can end a lesson, in the order in which they are tested."""
        if self.rules.one_number:
            named = {c.behavior for ends in self.curriculum.criteria.values() for c in ends}
            return tuple(behavior for behavior in self.max_steps if behavior in named or None in named)
        behavior = next(iter(self.max_steps)) if criteria.behavior is None else criteria.behavior
        return (behavior,) if behavior in self.max_steps else ()

    @cached_property
    def buffers(self) -> dict[str, int]:
        """How many episodes each watched behavior's mean is taken over: the longest gate that names it."""
        sizes: dict[str, int] = {}
        for lessons in self.curriculum.parameters.values():
            # ML-Agents counts the criteria of a last lesson too, though it never tests them.
            for criteria in filter(None, (lesson.completion_criteria for lesson in lessons)):
                for behavior in self.watched(criteria):
                    sizes[behavior] = max(
                        sizes.get(behavior, 0 if self.rules.legacy else 1), criteria.min_lesson_length
                    )
        return sizes

    def smooths(self, criteria: Criteria) -> bool:
        """A success rate never is: it would be mixed with the reward that the lesson before left."""
        smoothed = ("reward", "progress") if self.rules.legacy else ("reward",)
        return criteria.signal_smoothing and criteria.measure in smoothed
