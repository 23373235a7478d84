"""A design from a scheduler or a function that lives in the user's own process."""

from typing import Any

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, warning, worst_first
from schedlab.core.errors import InputError
from schedlab.core.location import in_option
from schedlab.core.numerals import show
from schedlab.design.editing import unused
from schedlab.design.model import Design, Note
from schedlab.frameworks.capture.stages import EXACT, schedule_through
from schedlab.frameworks.capture.stepping import record
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.measure import measure_samples
from schedlab.schedules.roles import LEARNING_RATE

_MOST_CURVES = 10


def _follows(schedule: Schedule, values: Floats, group: int) -> bool:
    return np.allclose(schedule.values(group=group), values, rtol=EXACT, atol=1e-12 * np.abs(values).max())


def _with_group(schedule: Schedule, first: Floats, values: Floats) -> Schedule | None:
    """The schedule with one more parameter group, if that only scales its curve."""
    top = np.abs(first).argmax()
    ratio = values[top] / first[top] if first[top] else 0
    if ratio <= 0 or len(schedule.bases) == limits.GROUPS or not np.allclose(ratio * first, values, EXACT, 0):
        return None
    wider = schedule.replace(groups=(*(schedule.groups or ()), float(f"{schedule.base * ratio:.15g}")))
    return wider if _follows(wider, ratio * schedule.values(), len(schedule.bases)) else None


def capture(subject: Any, length: int, clock: Clock) -> tuple[Design, tuple[Diagnostic, ...]]:
    """The design, with what was assumed and how far it is from the values. Its own notes say that too."""
    if not isinstance(length, int | np.integer) or not 1 <= length <= limits.CAPTURED_STEPS:
        what = f"The length is {length!r}."
        raise InputError(in_option("length"), what, f"Give the number of steps, from 1 to {limits.CAPTURED_STEPS:,}.")
    recorded = record(subject, int(length))
    notes = list(recorded.diagnostics)
    schedules = dict[str, Schedule]()
    firsts = dict[str, Floats]()
    for group, values in enumerate(recorded.values):
        widened = ((name, _with_group(schedules[name], first, values)) for name, first in firsts.items())
        name, schedule = next(((name, wider) for name, wider in widened if wider), ("", None))
        if schedule is None and len(schedules) == _MOST_CURVES:
            message = f"There are over {_MOST_CURVES} different curves. The groups from {group} on are left out."
            notes.append(warning("groups-left-out", message))
            break
        if schedule is None:
            name = unused(LEARNING_RATE, schedules)
            schedule = schedule_through(values, subject, clock)
            firsts[name] = values
            if not _follows(schedule, values, 0):
                gap = measure_samples(schedule, np.arange(float(len(values))), values)
                notes.append(warning("inexact", f"{name} is off by up to {show(gap.error)}, at step {gap.step:,}."))
        schedules[name] = schedule
    title = f"Captured from {getattr(subject, '__name__', type(subject).__name__)}"
    design = Design(title=title, schedules=schedules, notes=tuple(Note(text=note.message) for note in notes))
    return design, worst_first(notes)
