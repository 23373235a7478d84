"""A curve's phases in one sentence: "5 epochs of warm-up, then a cosine to 1e-5"."""

import math
from dataclasses import replace

from schedlab.core.numerals import show
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.forms import FormName
from schedlab.schedules.phases import Phase, course_of

_MOST_CLAUSES = 7
_DENT = 0.8
"""A drop to less than this share ends a warm-up."""
_DECAYS: dict[FormName, str] = {
    "linear": "a linear decay",
    "cosine": "a cosine",
    "exponential": "an exponential decay",
    "inverse square root": "an inverse square root decay",
    "1 - square root": "a 1 − square root decay",
    "polynomial": "a polynomial decay",
    "other": "a decay",
}


def describe_course(schedule: Schedule) -> str:
    """It is empty if the curve has no value.

    >>> describe_course(Schedule(base=0.1, length=90, clock="epochs", stack={"StepLR": {"step_size": 30}}))
    '30 epochs at 0.1, then a drop to 0.01 at step 30, then a drop to 0.001 at step 60.'
    """
    course = course_of(schedule)
    if not course.phases:
        return ""
    phases = _with_one_warm_up(list(course.phases))
    told = [
        phase
        for index, phase in enumerate(phases)
        if not (phase.kind == "hold" and index and phases[index - 1].is_sudden)
    ]
    shown = told if len(told) <= _MOST_CLAUSES else told[: _MOST_CLAUSES - 3]
    clauses = [_clause(phase, schedule, phase is course.phases[-1]) for phase in shown]
    sentence = ", then ".join(clauses)
    if rest := told[len(shown) :]:
        sentence += f", and so on, with {_counted(rest, course.is_whole)}"
    if course.stair > 1:
        sentence += f". It moves in stairs of {course.stair:,} steps"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _with_one_warm_up(phases: list[Phase]) -> list[Phase]:
    """A decay in stairs that acts during the warm-up dents it at each stair. That is still one warm-up."""
    while [phase.kind for phase in phases[:3]] == ["warm-up", "drop", "rise"]:
        warm_up, drop, rise = phases[:3]
        if drop.steps > 1 or drop.last < _DENT * drop.first or rise.last < warm_up.last:
            break
        phases = [replace(warm_up, end=rise.end, last=rise.last), *phases[3:]]
    return phases


def _counted(rest: list[Phase], is_whole: bool) -> str:
    climbs = [phase for phase in rest if phase.kind in ("restart", "rise", "rebound")]
    repeated = climbs or [phase for phase in rest if phase.kind == "drop"] or rest
    alike = [phase for phase in repeated if phase.kind == repeated[0].kind]
    return f"{'' if is_whole else 'at least '}{len(alike):,} more {alike[0].kind}{'s' * (len(alike) > 1)}"


def _clause(phase: Phase, schedule: Schedule, is_last: bool) -> str:
    # What rounding leaves of 0 is no value worth telling.
    last = show(0.0 if math.isclose(phase.first + phase.last, phase.first, rel_tol=1e-13) else phase.last)
    until = "" if is_last else f" by step {phase.end:,}"
    match phase.kind:
        case "warm-up":
            form = f"{phase.form.name} " if phase.form.name in ("cosine", "exponential") else ""
            return f"{_duration(phase.steps, schedule)} of {form}warm-up from {show(phase.first)} to {last}"
        case "hold" if is_last:
            return f"{last} to the end" if phase.start else f"a constant {last}"
        case "hold":
            return f"{_duration(phase.steps + _is_left_suddenly(phase, schedule), schedule)} at {last}"
        case "decay":
            return f"{_DECAYS[phase.form.name]} {'' if phase.start else f'from {show(phase.first)} '}to {last}{until}"
        case "drop" if not phase.start:
            return f"{_duration(phase.steps, schedule)} at {show(phase.first)}, then a drop to {last}"
        case "drop" | "jump" | "restart":
            return f"a {phase.kind} to {last} at step {phase.end:,}"
    return f"a {'climb back' if phase.kind == 'rebound' else 'rise'} to {last}{until}"


def _is_left_suddenly(hold: Phase, schedule: Schedule) -> bool:
    """The last step of such a hold still has its value."""
    return any(phase.is_sudden and phase.start == hold.end for phase in course_of(schedule).phases)


def _duration(steps: int, schedule: Schedule) -> str:
    unit = UNIT_NAMES[schedule.clock]
    return f"{steps:,} {unit.removesuffix('s') if steps == 1 else unit}"
