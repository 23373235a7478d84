"""The mistakes that show only when a logged run is resumed with a design."""

from collections.abc import Iterator
from dataclasses import dataclass

from schedlab.checks.rule import check
from schedlab.core.diagnostics import Diagnostic, Rule
from schedlab.design.model import Design
from schedlab.logs import Trace
from schedlab.runs.leaps import RESUME_LEAP, leap_diagnostic, leaps_of
from schedlab.runs.resumed_lessons import RESUME_LESSON, displacements


@dataclass(frozen=True)
class CheckedResume:
    design: Design
    trace: Trace
    is_asked: bool
    """The user said that the run goes on. Otherwise only a raised `max_steps` hints at it."""


@check(RESUME_LESSON, "warning")
def resume_lesson(subject: CheckedResume, rule: Rule) -> Iterator[Diagnostic]:
    """A resume goes on in another lesson, after a rename or a change of the list. An error if its lesson is gone."""
    if subject.is_asked:
        yield from displacements(subject.design, subject.trace)


@check(RESUME_LEAP, "warning")
def resume_leap(subject: CheckedResume, rule: Rule) -> Iterator[Diagnostic]:
    """A schedule leaps when the run is resumed. It is only information if `max_steps` stays as it was."""
    for leap in leaps_of(subject.design, subject.trace):
        if subject.is_asked or (leap.max_steps and leap.max_steps[1] > leap.max_steps[0]):
            yield leap_diagnostic(leap)
