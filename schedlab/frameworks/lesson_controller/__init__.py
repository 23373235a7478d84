"""Curriculum files: LessonController's, and those of legacy ML-Agents, which are the same with parameters."""

from functools import partial

from schedlab.design.model import Design
from schedlab.frameworks.adapter import Format, Framework, Target, TargetOption
from schedlab.frameworks.lesson_controller import read, rules, write
from schedlab.frameworks.lint import LEGACY_FORMAT, NUMBER_IS_STRING, REPEATED_KEY, UNKNOWN_KEY


def _home_target(design: Design) -> str:
    is_controller = design.curriculum is not None and design.curriculum.rules == "lesson_controller"
    return "lesson-controller" if is_controller else "legacy-curriculum"


_BRAIN = TargetOption(
    "behavior",
    "Behavior name",
    "The brain whose lessons they are.",
    placeholder="The first",
    applies=lambda design, options: not (design.origin and options.into and options.into.text == design.origin.text),
)

FRAMEWORK = Framework(
    "Curriculum files",
    formats=(Format("curriculum", "a curriculum file", "yaml", read.detect, read.read, _home_target, rules.check),),
    targets=(
        Target("legacy-curriculum", "Legacy curriculum", write.write, ("curriculum",), options=(_BRAIN,)),
        Target(
            "lesson-controller", "LessonController", partial(write.write, rules="lesson_controller"), ("curriculum",)
        ),
    ),
    rules=(UNKNOWN_KEY, REPEATED_KEY, NUMBER_IS_STRING, LEGACY_FORMAT),
)
