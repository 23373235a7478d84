"""What it takes to resume a logged run with a design."""

from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.logs import Trace
from schedlab.runs.behavior_facts import UNNAMED, behavior_facts, logged_name, saved_status
from schedlab.runs.exported_runs import is_exported
from schedlab.runs.leaps import leap_diagnostic, leaps_of, without_leap
from schedlab.runs.resumed_lessons import displacements

AVOIDABLE_LEAPS = "avoidable-leaps"


def require_one_run(trace: Trace | None) -> Trace:
    if trace is None:
        hint = Hint("Give its folder with ", Option("trace"), ".")
        raise InputError(in_option("from_now"), "There is no run to go on from.", hint)
    if len(trace.runs) > 1:
        what = f"It holds {len(trace.runs)} runs, and only one can go on."
        raise InputError(trace.name, what, "Give that run's own folder.")
    return trace


def require_resume(avoid_leaps: bool, from_now: bool) -> None:
    if avoid_leaps and not from_now:
        hint = Hint("Give the run, and add ", Option("from_now", True), ".")
        raise InputError(in_option("avoid_leaps"), "Only a run that goes on can leap.", hint)


def without_leaps(design: Design, trace: Trace) -> tuple[Design, list[Diagnostic]]:
    """The design with the bases that avoid its leaps, and a note for each base that was changed."""
    changed = []
    for leap in leaps_of(design, trace):
        if leap.is_avoidable:
            message = f"The base of {quoted(leap.schedule)} is now {leap.base:g}, so that it does not leap."
            changed.append(info("leap-avoided", message))
            design = without_leap(design, leap)
    return design, changed


def resume_diagnostics(design: Design, trace: Trace) -> list[Diagnostic]:
    """What the user should know before the resume. A resume that would crash the trainer is refused."""
    leaps = leaps_of(design, trace)
    found = [leap_diagnostic(leap) for leap in leaps]
    if any(leap.is_avoidable for leap in leaps):
        hint = Hint(Option("avoid_leaps", True), " writes such bases.")
        found.append(info(AVOIDABLE_LEAPS, "New bases would avoid the leaps.", hint))
    for displaced in displacements(design, trace):
        if displaced.severity == "error":
            raise InputError(displaced.location, displaced.message)
        found.append(displaced)
    return [*found, *_state_of_the_run(design, trace)]


def run_folder(trace: Trace) -> str:
    """The folder that the trainer is told to resume from. It is empty for a log that came alone."""
    return next((folder.path for folder in trace.folders.values()), "")


def _state_of_the_run(design: Design, trace: Trace) -> list[Diagnostic]:
    found = []
    is_stopped = False
    for behavior in design.behaviors or ((UNNAMED,) if is_exported(trace) else ()):
        for logged in logged_name(behavior, design.behaviors, trace)[:1]:
            facts = behavior_facts(trace, logged)
            step = facts.stopped_at or facts.step
            end = design.max_steps(behavior)
            is_stopped |= facts.stopped_at is not None
            if end and step >= end:
                message = f"{quoted(behavior)} is at step {step:,} of {end:,}, and trains on only with more steps."
                found.append(warning("no-steps-left", message))
    if not is_stopped and is_exported(trace):
        found.append(info("may-still-run", "The run has not said that it stopped. If it still trains, stop it first."))
    elif not is_stopped:
        state = "is older than the log" if saved_status(trace) else "is not among these files"
        message = (
            f"The run's status file {state}. If the trainer still runs, stop it with one Ctrl+C and let it save. "
            "A resume takes its lessons from that file, and begins them again without it."
        )
        found.append(warning("status-file-stale", message))
    return found
