"""The mistakes that show only when a logged run is resumed with a design."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from schedlab.checks.rule import check
from schedlab.core.diagnostics import Diagnostic, Fix, Rule, Severity
from schedlab.core.location import in_lesson, in_schedule
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.logs import Trace
from schedlab.runs.leaps import describe_leap, leaps_of, without_leap
from schedlab.runs.resumed_lessons import displacements


@dataclass(frozen=True)
class CheckedResume:
    design: Design
    trace: Trace
    is_asked: bool
    """The user said that the run goes on. Otherwise only a raised `max_steps` hints at it."""


@check("resume-lesson", "warning")
def resume_lesson(subject: CheckedResume, rule: Rule) -> Iterator[Diagnostic]:
    """A resume goes on in another lesson, after a rename or a change of the list. An error if its lesson is gone."""
    for found in displacements(subject.design, subject.trace) if subject.is_asked else ():
        yield rule.at(in_lesson(found.parameter, 0), found.message, severity="error" if found.crashes else None)


@check("resume-leap", "warning")
def resume_leap(subject: CheckedResume, rule: Rule) -> Iterator[Diagnostic]:
    """A schedule leaps when the run is resumed. It is only information if `max_steps` stays as it was."""
    for leap in leaps_of(subject.design, subject.trace):
        if subject.is_asked or (leap.max_steps and leap.max_steps[1] > leap.max_steps[0]):
            label = f"Set the base of {leap.schedule} to {show(leap.base or 0, 4)}"
            fix = None if leap.base is None else Fix(label, partial(without_leap, leap=leap))
            severity: Severity | None = None if leap.max_steps else "info"
            yield rule.at(in_schedule(leap.schedule), describe_leap(leap), fix, severity)
