"""Changing the `[[step, value], …]` of a user's file without respelling what stays the same."""

from math import isclose
from typing import Any

from schedlab.core.frozen import to_number
from schedlab.frameworks.lint import is_number
from schedlab.frameworks.report import same_curve
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.line import tidy


def scale_factor(schedule: Schedule, old: Schedule) -> float | None:
    """What `old` was multiplied by, if only its base has changed."""
    is_scaled = old.base != 0 and same_curve(schedule, old.replace(base=schedule.base, length=schedule.length))
    return schedule.base / old.base if is_scaled else None


def scaled(knots: list[Any], factor: float) -> list[Any] | None:
    """None unless all are pairs of numbers.

    >>> scaled([["1e3", 0.1], [2000, 0]], 3)
    [['1e3', 0.3], [2000, 0]]
    """
    if not all(isinstance(knot, list) and len(knot) == 2 and is_number(knot[1]) for knot in knots):
        return None
    return [[step, as_written(value, tidy(to_number(value) * factor))] for step, value in knots]


def as_written(old: Any, new: Any) -> Any:
    """`new`, with the numbers that differ from `old` only by rounding or in spelling left as they are.

    >>> as_written([[0, "3e-4"], [9, 0]], [[0, 3e-4], [5, 1e-4], [9, 0.0]])
    [[0, '3e-4'], [5, 0.0001], [9, 0]]
    """
    if isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new):
            return list(map(as_written, old, new))
        by_step = {to_number(knot[0]): knot for knot in old if isinstance(knot, list) and knot and is_number(knot[0])}
        return [as_written(by_step.get(knot[0]), knot) if isinstance(knot, list) else knot for knot in new]
    is_same = is_number(old) and is_number(new) and isclose(to_number(old), to_number(new), rel_tol=1e-12)
    return old if is_same else new
