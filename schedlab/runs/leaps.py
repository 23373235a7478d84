"""Where a design's schedules would leap if a logged run were resumed with it, and the bases that avoid that."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from schedlab.core.arrays import Series
from schedlab.core.diagnostics import Diagnostic, Fix, Severity
from schedlab.core.errors import quoted
from schedlab.core.location import in_schedule
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.logs import Trace
from schedlab.logs.trace import ANNEALED
from schedlab.runs.behavior_facts import behavior_facts, logged_name
from schedlab.runs.run_config import own_design
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import MissingFigure
from schedlab.schedules.roles import LEARNING_RATE, is_learning_rate
from schedlab.schedules.shapes import Linear

RESUME_LEAP = "resume-leap"
SAME_VALUE = 0.01
"""Values within this share of each other make no leap."""
_RUN_OUT = 0.01
"""A schedule has run out when this share of its way to its last value is left."""


@dataclass(frozen=True)
class Leap:
    schedule: str
    step: int
    before: float
    after: float
    base: float | None
    """The base with which the schedule goes on from `before`. None if no base does, or none would leave it any use."""
    max_steps: tuple[int, int] | None
    """As it was and as it becomes, if that changes."""
    as_run: Schedule | None = None
    """The run's own schedule, if the design's is that one with another base."""

    @property
    def is_avoidable(self) -> bool:
        """Whether a new base should remove it. Where `max_steps` stays as it was, the new value is meant."""
        return self.base is not None and self.max_steps is not None


def leaps_of(design: Design, trace: Trace) -> list[Leap]:
    """Of a trace with one run. A behavior that has had all its steps does not train on, and has none."""
    own, found = own_design(trace, []), []
    for name, schedule in design.schedules.items():
        for behavior in logged_name(schedule.behavior or "", design.behaviors, trace)[:1]:
            try:
                found.append(_leap(design, name, own, trace, behavior))
            except MissingFigure:
                continue
    return [leap for leap in found if leap is not None]


def _leap(design: Design, name: str, own: Design | None, trace: Trace, behavior: str | None) -> Leap | None:
    schedule = design.schedules[name]
    facts = behavior_facts(trace, behavior, own.max_steps(schedule.behavior) if own else None)
    step, end = facts.stopped_at or facts.step, design.max_steps(schedule.behavior)
    if not step or end is None or step >= end:
        return None
    setting = LEARNING_RATE if is_learning_rate(name) else ANNEALED + name.rpartition("/")[2]
    logged = next((s.points for s in trace.logged if (s.name, s.behavior) == (setting, behavior)), None)
    if own and name in own.schedules and (logged is None or _agrees(own, own.schedules[name], logged)):
        before = _value(own, own.schedules[name], step)
    elif logged is None or _agrees(design, schedule, logged):
        return None
    else:
        before = float(logged.values[-1])
    after = _value(design, schedule, step)
    if abs(after - before) <= SAME_VALUE * max(abs(after), abs(before)):
        return None
    lengths = (facts.max_steps, end) if facts.max_steps and facts.max_steps != end else None
    as_run = own.schedules.get(name) if own else None
    if as_run is not None and _differs_by_base(schedule, as_run):
        return Leap(name, step, before, after, as_run.base, lengths, as_run)
    return Leap(name, step, before, after, _base(design, schedule, step, before), lengths)


def _differs_by_base(schedule: Schedule, other: Schedule) -> bool:
    if other.base <= 0 or schedule.base == other.base or schedule.replace(base=other.base, stack=other.stack) != other:
        return False
    steps = np.linspace(0, other.length, 9).round()
    is_same_kind = schedule.stack.kind == other.stack.kind
    return is_same_kind and np.allclose(rebased(schedule, other.base).values(steps), other.values(steps), atol=0)


def _value(design: Design, schedule: Schedule, step: float) -> float:
    at = np.floor(max(step, 0) * float(design.run.ratio("env_steps", schedule.clock)))
    return float(schedule.values(np.array([min(at, schedule.length)]))[0])


def _agrees(design: Design, schedule: Schedule, logged: Series) -> bool:
    """The last logged value is a mean since the row before, so any value since then agrees."""
    last, value = logged.steps[-1], logged.values[-1]
    gap = last - logged.steps[-2] if len(logged.steps) > 1 else last
    planned = [_value(design, schedule, last - gap * share) for share in np.linspace(0, 1.5, 7)]
    slack = SAME_VALUE / 2 * abs(value)
    return bool(min(planned) - slack <= value <= max(planned) + slack)


def rebased(schedule: Schedule, base: float) -> Schedule:
    """A straight line keeps its last value, which a trainer may not let the user choose."""
    if isinstance(line := schedule.stack, Linear):
        return schedule.replace(base=base, stack=line.replace(end=line.end * schedule.base / base))
    return schedule.replace(base=base)


def _base(design: Design, schedule: Schedule, step: int, wanted: float) -> float | None:
    """A schedule's value is a straight line in its base, which two bases settle. The result is tried all the same."""
    if schedule.base <= 0:
        return None
    whole, half = (_value(design, rebased(schedule, schedule.base * share), step) for share in (1, 0.5))
    last = float(schedule.values(np.array([float(schedule.length)]))[0])
    has_run_out = isinstance(schedule.stack, Linear) and abs(wanted - last) < _RUN_OUT * abs(schedule.base - last)
    if whole == half or has_run_out:
        return None
    base = float(f"{schedule.base * (0.5 + 0.5 * (wanted - half) / (whole - half)):.4g}")
    is_right = base > 0 and abs(_value(design, rebased(schedule, base), step) - wanted) <= SAME_VALUE * abs(wanted)
    return base if is_right else None


def without_leap(design: Design, leap: Leap) -> Design:
    if leap.base is None:
        return design
    return design.with_schedule(leap.schedule, leap.as_run or rebased(design.schedules[leap.schedule], leap.base))


def describe_leap(leap: Leap) -> str:
    verb = "leaps" if leap.after > leap.before else "drops"
    said = f"At a resume, {quoted(leap.schedule)} {verb} from {show(leap.before)} to {show(leap.after)}"
    said += f" at step {leap.step:,}"
    if leap.max_steps:
        said += f", because max_steps goes from {leap.max_steps[0]:,} to {leap.max_steps[1]:,}"
    if leap.base is None:
        return f"{said}. No base avoids that and leaves it anything to anneal; a lower one makes the leap smaller."
    return f"{said}. A base of {show(leap.base, 4)} avoids that."


def leap_diagnostic(leap: Leap) -> Diagnostic:
    """A warning with its fix. It is only information if `max_steps` stays as it was."""
    label = f"Set the base of {leap.schedule} to {show(leap.base or 0, 4)}"
    fix = None if leap.base is None else Fix(label, partial(without_leap, leap=leap))
    severity: Severity = "warning" if leap.max_steps else "info"
    return Diagnostic(RESUME_LEAP, severity, in_schedule(leap.schedule), describe_leap(leap), fix=fix)
