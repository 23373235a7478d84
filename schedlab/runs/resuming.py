"""A design as the config with which a logged run is resumed."""

from dataclasses import replace

from schedlab.core.diagnostics import info
from schedlab.core.errors import InputError, quoted
from schedlab.design.model import Design
from schedlab.frameworks import Export, ExportOptions, export_design
from schedlab.logs import Trace
from schedlab.runs.behavior_facts import behavior_facts, logged_name, saved_status
from schedlab.runs.leaps import describe_leap, leaps_of, without_leap
from schedlab.runs.resumed_lessons import displacements


def require_one_run(trace: Trace | None) -> Trace:
    if trace is None:
        raise InputError("--from-now", "There is no run to go on from.", "Give its folder with --trace.")
    if len(trace.runs) > 1:
        what = f"It holds {len(trace.runs)} runs, and only one can go on."
        raise InputError(trace.name, what, "Give that run's own folder.")
    return trace


def without_leaps(design: Design, trace: Trace) -> tuple[Design, list[str]]:
    """With a sentence for each base that was changed. Where `max_steps` stays, a new value is meant, and is kept."""
    changed = []
    for leap in leaps_of(design, trace):
        if leap.base is not None and leap.max_steps:
            changed.append(f"The base of {quoted(leap.schedule)} is now {leap.base:g}, so that it does not leap.")
            design = without_leap(design, leap)
    return design, changed


def export_resumed(design: Design, trace: Trace, to: str, options: ExportOptions, avoid_leaps: bool = False) -> Export:
    design, notes = without_leaps(design, require_one_run(trace)) if avoid_leaps else (design, [])
    leaps = leaps_of(design, require_one_run(trace))
    notes += map(describe_leap, leaps)
    if any(leap.base is not None and leap.max_steps for leap in leaps):
        notes.append("--avoid-leaps writes such bases.")
    for found in displacements(design, trace):
        if found.crashes:
            raise InputError(f"curriculum.parameters.{found.parameter}", found.message)
        notes.append(found.message)
    folder = next((folder.path for folder in trace.folders.values()), "")
    export = export_design(design, to, replace(options, resume=folder))
    told = [info("resume", note) for note in (*notes, *_before_a_resume(design, trace))]
    return replace(export, diagnostics=(*told, *export.diagnostics))


def _before_a_resume(design: Design, trace: Trace) -> list[str]:
    notes, is_stopped = [], False
    for behavior in design.behaviors:
        for logged in logged_name(behavior, design.behaviors, trace)[:1]:
            facts = behavior_facts(trace, logged)
            step, end = facts.stopped_at or facts.step, design.max_steps(behavior)
            is_stopped |= facts.stopped_at is not None
            if end and step >= end:
                notes.append(f"{quoted(behavior)} is at step {step:,} of {end:,}, and trains on only with more steps.")
    if not is_stopped:
        found = "is older than the log" if saved_status(trace) else "is not among these files"
        notes.append(
            f"The run's status file {found}. If the trainer still runs, stop it with one Ctrl+C and let it save. "
            "A resume takes its lessons from that file, and begins them again without it."
        )
    return notes
