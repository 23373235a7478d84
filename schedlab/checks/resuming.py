"""The mistakes that show only when a logged run is resumed with a design."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from schedlab.checks.rule import Problem, rule
from schedlab.core.numerals import show
from schedlab.design.findings import Fix, Severity
from schedlab.design.model import Design
from schedlab.forecast.leaps import describe_leap, leaps_of, without_leap
from schedlab.forecast.resumed_lessons import displacements
from schedlab.logs import Trace


@dataclass(frozen=True)
class CheckedResume:
    design: Design
    trace: Trace
    is_asked: bool
    """The user said that the run goes on. Otherwise only a raised `max_steps` hints at it."""


@rule("resume-lesson", "warning")
def resume_lesson(subject: CheckedResume) -> Iterator[Problem]:
    """A resume goes on in another lesson, after a rename or a change of the list. An error if its lesson is gone."""
    for found in displacements(subject.design, subject.trace) if subject.is_asked else ():
        yield Problem(
            f"curriculum.parameters.{found.parameter}[0]", found.message, None, "error" if found.crashes else None
        )


@rule("resume-leap", "warning")
def resume_leap(subject: CheckedResume) -> Iterator[Problem]:
    """A schedule leaps when the run is resumed. It is only information if `max_steps` stays as it was."""
    for leap in leaps_of(subject.design, subject.trace):
        if subject.is_asked or (leap.max_steps and leap.max_steps[1] > leap.max_steps[0]):
            label = f"Set the base of {leap.schedule} to {show(leap.base or 0, 4)}"
            fix = None if leap.base is None else Fix(label, partial(without_leap, leap=leap))
            severity: Severity | None = None if leap.max_steps else "info"
            yield Problem(f"schedules.{leap.schedule}", describe_leap(leap), fix, severity, leap.schedule)
