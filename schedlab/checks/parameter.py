"""One parameter's lessons under check, with what their checks share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from schedlab.core.diagnostics import Diagnostic, Fix, Rule, Severity
from schedlab.core.errors import quoted
from schedlab.core.location import in_lesson
from schedlab.curriculum.model import Criteria
from schedlab.curriculum.rules import Plan
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.plans import curriculum_of, make_plan, with_fixed_learner
from schedlab.forecast.lessons.simulation import simulate
from schedlab.logs import Trace

_DRAWS_WITHOUT_A_LOG = 40


@dataclass(frozen=True)
class CheckedLesson:
    """A lesson that has an end."""

    plan: Plan
    parameter: str
    index: int

    @property
    def criteria(self) -> Criteria:
        return self.plan.criteria[self.parameter][self.index]

    @property
    def behavior(self) -> str:
        return self.plan.watched(self.criteria)[0]

    @property
    def name(self) -> str:
        return f"{self.plan.curriculum.lesson_name(self.parameter, self.index)} of {quoted(self.parameter)}"

    def fix(self, label: str, **changes: Any) -> Fix[Design]:
        def apply(design: Design) -> Design:
            curriculum = curriculum_of(with_fixed_learner(design))
            return design.replace(curriculum=curriculum.with_criteria(self.parameter, self.index, **changes))

        return Fix(label, apply)

    def finding(
        self, rule: Rule, message: str, fix: Fix[Design] | None = None, severity: Severity | None = None
    ) -> Diagnostic:
        message = message[0].upper() + message[1:] + (f" {fix.label}." if fix else "")
        return rule.at(in_lesson(self.parameter, self.index), message, fix, severity)


@dataclass(frozen=True)
class CheckedParameter:
    name: str
    design: Design
    plan: Plan
    trace: Trace | None
    forecast: Forecast | None
    """None where there are no rewards to go by."""

    @cached_property
    def all_lessons(self) -> list[CheckedLesson]:
        return [CheckedLesson(self.plan, self.name, index) for index in range(len(self.plan.criteria[self.name]))]

    @cached_property
    def lessons(self) -> list[CheckedLesson]:
        """None at all while one watches a behavior that does not train: that has to be mended first."""
        return self.all_lessons if all(self.plan.watched(lesson.criteria) for lesson in self.all_lessons) else []


def checked_parameters(
    design: Design, trace: Trace | None, forecast: Forecast | None, from_now: bool
) -> list[CheckedParameter]:
    if trace is None and curriculum_of(design).learner is None:
        forecast = None
    elif forecast is None:
        forecast = simulate(design, trace, draws=None if trace else _DRAWS_WITHOUT_A_LOG, from_now=from_now)
    plan = forecast.plan if forecast else make_plan(design, None, [])[0]
    # Under the older rules, parameters with the same criteria are one curriculum.
    firsts = {ends if plan.rules.legacy else name: name for name, ends in reversed(plan.criteria.items())}
    return [CheckedParameter(name, design, plan, trace, forecast) for name in plan.criteria if name in firsts.values()]
