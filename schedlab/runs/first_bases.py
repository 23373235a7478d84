"""The bases that a new run starts with, where a design has ones that were chosen only to avoid a leap at a resume."""

from collections.abc import Sequence

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import quoted
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.logs import Trace
from schedlab.runs.behavior_facts import BehaviorFacts, behavior_facts, logged_name
from schedlab.runs.leaps import SAME_VALUE, rebased
from schedlab.runs.run_config import own_design
from schedlab.schedules import Schedule
from schedlab.schedules.shapes import Linear


def with_first_bases(design: Design, trace: Trace) -> tuple[Design, list[Diagnostic]]:
    """The design with the bases that the logged run began with, and a note for each one that was put back.

    A base is put back only if it makes its line go on without a leap where `max_steps` changes. Any other is meant.
    """
    own, notes = own_design(trace, []), []
    for name, schedule in design.schedules.items():
        if own is None or name not in own.schedules or not _is_line(schedule) or not _is_line(own.schedules[name]):
            continue
        for behavior in logged_name(schedule.behavior or "", design.behaviors, trace)[:1]:
            base = _first_base(name, schedule, own.schedules[name], behavior_facts(trace, behavior))
            if base != schedule.base:
                message = (
                    f"A new run starts {quoted(name)} at {show(base, 4)} again. "
                    f"Its base of {show(schedule.base, 4)} only avoids a leap at a resume."
                )
                notes.append(info("base-restored", message))
                design = design.with_schedule(name, rebased(schedule, base))
    return design, notes


def _is_line(schedule: Schedule) -> bool:
    return isinstance(schedule.stack, Linear) and schedule.clock == "env_steps" and schedule.base > 0


def _first_base(name: str, designed: Schedule, as_run: Schedule, facts: BehaviorFacts) -> float:
    """It goes back from the coming resume through the logged ones, for as long as each line joins the one before."""
    if designed.base != as_run.base and not _joins(as_run, designed, [facts.stopped_at or facts.step]):
        return designed.base
    later = as_run
    for resume in reversed(facts.resumes):
        bases = resume.changed.get(f"hyperparameters.{name.rpartition('/')[2]}")
        lengths = resume.changed.get("max_steps")
        try:
            earlier = rebased(later, float(bases[0])) if bases else later
            earlier = earlier.set("length", int(lengths[0])) if lengths else earlier
        except (ValueError, ZeroDivisionError):
            break
        # The trainer was stopped somewhere between that row and the next.
        if bases and not _joins(earlier, later, [resume.step, resume.step + facts.spacing]):
            break
        later = earlier
    return later.base


def _joins(before: Schedule, after: Schedule, steps: Sequence[int]) -> bool:
    """Whether two lines of different lengths meet at these steps, or between them."""
    pairs = [(before(min(step, before.length)), after(min(step, after.length))) for step in steps]
    gaps = [(new - old) / max(abs(old), abs(new)) if old != new else 0 for old, new in pairs]
    return before.length != after.length and min(gaps) <= SAME_VALUE and max(gaps) >= -SAME_VALUE
