"""Runs the rules on a design's file, its schedules and its lessons."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, get_args

from schedlab.checks import registry
from schedlab.checks.file_fixes import with_rereading
from schedlab.checks.locations import located
from schedlab.checks.rule import Check, Subject
from schedlab.checks.schedule import FITS_THE_RUN, CheckedSchedule, StageFix
from schedlab.checks.trials import tried, without_fix
from schedlab.core.diagnostics import Diagnostic, Severity
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_given
from schedlab.frameworks.importing import origin_format
from schedlab.frameworks.source import LENGTH, Source
from schedlab.frameworks.stored import causes_in, findings_in, remedy_in
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import is_learning_rate

if TYPE_CHECKING:
    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.logs import Trace

_RUN_LENGTH = re.compile(rf"{LENGTH}|(\w+\.)?(\w+_)?(epochs|steps|iters|iterations)")
_SYMPTOMS = {
    *("cosine-rebound", "schedule-unfinished", "sequence-overrun", "flat-tail", "warmup-unbounded", "warmup-repeats"),
    *("value-collapse", "value-zero", "handoff-jump", "warmup-short", "stage-inert", "clock-mismatch"),
}
"""What a curve shows when its cause lies elsewhere. A fix of one of these would only hide that cause."""
_CAUSES = {"floor-above-base", "factor-out-of-range", "member-overwritten", "nesting-shifts"}
_OF_THE_LENGTH = {"schedule-unfinished", "sequence-overrun", "stage-inert", "value-collapse", "torch-raises"}
"""These say only that the run is not as long as the schedule."""
_EARLY = 500
"""Nearly every run on the update clock gets to this step, whatever its data."""


def check(design: Design, trace: "Trace | None" = None, from_now: bool = False) -> list[Diagnostic]:
    """Worst first. A trace is compared with the rate, and the curriculum is checked against its rewards.

    With `from_now` the design is for the rest of the logged run, and its past is kept.
    """
    of_resume = check_resume(design, trace, from_now)
    findings = _of_curves(design) if trace is None or from_now or of_resume else _of_curves_and_log(design, trace)
    findings += [*of_resume, *check_lessons(design, trace, from_now=from_now)]
    if design.origin is not None:
        findings = [located(finding, design.origin) for finding in findings]
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def log_remarks(design: Design, trace: "Trace | None", from_now: bool = False) -> list[Diagnostic]:
    """What `check` has to say of the logged rate beside its findings, such as that it agrees."""
    if trace is None or from_now or check_resume(design, trace, from_now):
        return []
    from schedlab.checks import against_log

    return against_log.remarks(design, trace)


def _of_curves(design: Design) -> list[Diagnostic]:
    return [*check_origin(design), *(finding for name in design.schedules for finding in check_named(design, name))]


def _of_curves_and_log(design: Design, trace: "Trace") -> list[Diagnostic]:
    """The curves are judged with the values that the log gives to their placeholders."""
    from schedlab.checks import against_log

    values = against_log.implied(design, trace)
    findings = _of_curves(with_given(design, values) if values else design)
    return [*against_log.differences(design, trace), *(against_log.after_giving(each, values) for each in findings)]


def check_named(design: Design, name: str) -> list[Diagnostic]:
    """The findings of one schedule, with those of their fixes that work."""
    find = partial(_with_remarks, name=name)
    return [tried(finding, design, find) for finding in _of_schedule(design, name)]


def _with_remarks(design: Design, name: str | None = None) -> list[Diagnostic]:
    """What reading the script found, and the findings of one schedule or of all. No fix of theirs is tried."""
    names = [each for each in design.schedules if name in (None, each)]
    remarks = findings_in(design.origin) if design.origin else []
    return remarks + [finding for each in names for finding in _of_schedule(design, each)]


def _of_schedule(design: Design, name: str) -> list[Diagnostic]:
    """Where a cause is known, what merely follows from it is left out."""
    is_guessed = any(each.kind == "placeholder" for each in design.assumptions)
    found = list(check_schedule(name, design.schedules[name], design.run, is_guessed))
    if design.origin:  # No edit of the design changes how its script restores a checkpoint.
        found = [without_fix(each) if each.code == "resume-leap" else each for each in found]
    if design.origin and is_learning_rate(name) and (causes := causes_in(design.origin)):
        found = [each for each in found if each.code not in causes | _SYMPTOMS]
        found = [without_fix(each) if each.code == "torch-raises" else each for each in found]
    elif any(each.code in _CAUSES for each in found):
        found = [each for each in found if each.code not in _SYMPTOMS]
    else:
        found = [_in_own_terms(each, design, name) for each in found]
    return [_hedged(_without_foreign_fix(finding, design, name), design, name) for finding in found]


def _without_foreign_fix(finding: Diagnostic, design: Design, name: str) -> Diagnostic:
    """A script's lambda or formula is drawn with stages that it never names, so it has no such fields."""
    format = origin_format(design)
    if not isinstance(finding.fix, StageFix) or design.origin is None or format is None or format.syntax != "python":
        return finding
    texts = [design.origin.text, *(file.text for file in design.origin.files)]
    stages = [
        stage for path, stage in design.schedules[name].live.walk() if path[: len(finding.fix.path)] == finding.fix.path
    ]
    is_written = all(not stage.closed_form and any(stage.kind in text for text in texts) for stage in stages)
    advice = "Let it end with the run." if finding.code in FITS_THE_RUN else ""
    return finding if is_written else without_fix(finding, advice)


def _in_own_terms(finding: Diagnostic, design: Design, name: str) -> Diagnostic:
    """A script's length is mended with the script's own names, where its reader has found how."""
    if design.origin is None or finding.code not in FITS_THE_RUN or finding.location.step == 0:
        return finding
    if (remedy := remedy_in(design.origin, name, design.schedules[name])) is None:
        return finding
    facts = finding.message.removesuffix(f" {finding.fix.label}.") if finding.fix else finding.message
    return with_rereading(replace(finding, message=f"{facts} {remedy.label}.", fix=remedy))


def _hedged(finding: Diagnostic, design: Design, name: str) -> Diagnostic:
    """Past the first step, a curve that rests on a placeholder may not be the real one."""
    placeholders = [each for each in design.assumptions if each.kind == "placeholder"]
    if not placeholders or finding.location.step == 0:
        return finding
    severity = "warning" if finding.severity == "error" else finding.severity
    is_late = design.schedules[name].clock == "updates" and (finding.location.step or 0) > _EARLY
    is_data_guessed = any(each.name.startswith("len(") for each in placeholders)
    is_of_length = is_data_guessed and is_late and finding.code in _OF_THE_LENGTH
    if is_of_length or any(_RUN_LENGTH.fullmatch(each.name) for each in placeholders):
        severity = "info"  # Nothing in the code says that the run is this long.
    guesses = ", ".join(f"{each.name} = {each.value}" for each in placeholders)
    return replace(finding, severity=severity, message=f"{finding.message} This rests on the placeholder {guesses}.")


def check_origin(design: Design) -> list[Diagnostic]:
    """The mistakes in the file that the design came from, with their lines."""
    format = origin_format(design)
    if format is None or design.origin is None:
        return []
    source = Source.from_origin(design.origin)
    remarks = [tried(with_rereading(finding), design, _with_remarks) for finding in findings_in(design.origin)]
    linted = map(with_rereading, format.lint(source, design.origin.variant))
    return [source.located(finding) for finding in (*remarks, *linted)]


@lru_cache(maxsize=256)
def check_schedule(name: str, schedule: Schedule, run: Run, is_guessed: bool) -> tuple[Diagnostic, ...]:
    return tuple(_run(registry.schedule_checks(), [CheckedSchedule(name, schedule, run, is_guessed)]))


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
