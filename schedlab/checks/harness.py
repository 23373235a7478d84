"""Runs the rules on a design's file, its schedules and its lessons."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, get_args

from schedlab.checks import registry
from schedlab.checks.file_fixes import with_rereading
from schedlab.checks.locations import located
from schedlab.checks.rule import Check, Subject
from schedlab.checks.schedule import CheckedSchedule
from schedlab.core.diagnostics import Diagnostic, Severity
from schedlab.design.model import Design
from schedlab.frameworks.importing import origin_format
from schedlab.frameworks.source import LENGTH, Source
from schedlab.frameworks.stored import causes_in, findings_in
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import is_learning_rate

if TYPE_CHECKING:
    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.logs import Trace

_RUN_LENGTH = re.compile(rf"{LENGTH}|(\w+\.)?(\w+_)?(epochs|steps|iters|iterations)")
_SYMPTOMS = ("cosine-rebound", "torch-raises", "value-collapse", "sequence-overrun", "clock-mismatch")


def check(design: Design, trace: "Trace | None" = None, from_now: bool = False) -> list[Diagnostic]:
    """Worst first. With a trace, the curriculum is checked against its rewards too, and `from_now` keeps its past."""
    findings = check_origin(design)
    for name in design.schedules:
        findings += check_named(design, name)
    findings += [*check_resume(design, trace, from_now), *check_lessons(design, trace, from_now=from_now)]
    if design.origin is not None:
        findings = [located(finding, design.origin) for finding in findings]
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def check_named(design: Design, name: str) -> list[Diagnostic]:
    found = check_schedule(name, design.schedules[name], design.run)
    if design.origin and is_learning_rate(name) and (causes := causes_in(design.origin)):
        # A shorter stage would only hide the cause, which has a finding and a fix of its own.
        found = tuple(replace(each, fix=None) if each.code in _SYMPTOMS else each for each in found)
        found = tuple(each for each in found if each.code not in causes | {"schedule-unfinished", "stage-inert"})
    return [_hedged(finding, design) for finding in found]


def _hedged(finding: Diagnostic, design: Design) -> Diagnostic:
    """Past the first step, a curve that rests on a placeholder may not be the real one."""
    assumed = design.assumptions
    guesses = ", ".join(f"{each.name} = {each.value}" for each in assumed if each.kind == "placeholder")
    if not guesses or finding.location.step == 0:
        return finding
    severity = "warning" if finding.severity == "error" else finding.severity
    if any(each.kind == "placeholder" and _RUN_LENGTH.fullmatch(each.name) for each in assumed):
        severity = "info"  # Nothing in the code says that the run is this long.
    return replace(finding, severity=severity, message=f"{finding.message} This rests on the placeholder {guesses}.")


def check_origin(design: Design) -> list[Diagnostic]:
    """The mistakes in the file that the design came from, with their lines."""
    format = origin_format(design)
    if format is None or design.origin is None:
        return []
    source = Source.from_origin(design.origin)
    findings = [*findings_in(design.origin), *format.lint(source, design.origin.variant)]
    return [with_rereading(source.located(finding)) for finding in findings]


@lru_cache(maxsize=256)
def check_schedule(name: str, schedule: Schedule, run: Run) -> tuple[Diagnostic, ...]:
    return tuple(_run(registry.schedule_checks(), [CheckedSchedule(name, schedule, run)]))


def check_resume(design: Design, trace: "Trace | None", from_now: bool) -> list[Diagnostic]:
    if not from_now and (trace is None or len(trace.runs) > 1):
        return []
    from schedlab.checks.resuming import CheckedResume
    from schedlab.runs.resuming import require_one_run

    return _run(registry.resume_checks(), [CheckedResume(design, require_one_run(trace), from_now)])


def check_lessons(
    design: Design, trace: "Trace | None" = None, forecast: "Forecast | None" = None, from_now: bool = False
) -> list[Diagnostic]:
    """Rewards come from the trace, or from the design's own synthetic learner. Give `forecast` if it is at hand."""
    if design.curriculum is None or not design.curriculum.criteria:
        return []
    from schedlab.checks.parameter import checked_parameters

    return _run(registry.lesson_checks(), checked_parameters(design, trace, forecast, from_now))


def _run(checks: list[Check[Subject]], subjects: Iterable[Subject]) -> list[Diagnostic]:
    return [finding for subject in subjects for check in checks for finding in check.find(subject)]
