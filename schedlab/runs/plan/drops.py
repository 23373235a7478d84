"""A plan that moves in a few drops, and a log that has the same drops at other steps."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.explanation import Explanation
from schedlab.runs.plan.pairing import Pairing, whole

_MOST_TRIED = 40


def _planned_drops(curve: PlannedCurve) -> Floats:
    return curve.table.steps[1:][np.diff(curve.table.values) != 0]


def at_another_pace(pairing: Pairing) -> Explanation | None:
    """The drops are so many times as far apart. The first logged one lies between two rows, and tells the factor."""
    curve, changes = pairing.curve, np.flatnonzero(np.diff(pairing.values))
    if len(changes) < 2 or not len(planned := _planned_drops(curve)):
        return None
    low, high = pairing.places[changes[0]] + min(pairing.shifts), pairing.places[changes[0] + 1] + max(pairing.shifts)
    for first in np.unique(np.rint(np.linspace(max(low, 1), high, _MOST_TRIED))):
        factor = float(first / planned[0])
        length = max(round(curve.length * factor), int(pairing.places[-1] + pairing.unit) + 1)
        with suppress(InputError):
            schedule = curve.schedule.replace(stack=curve.schedule.live.rescaled(factor), length=length)
            other = replace(pairing, curve=replace(curve, schedule=schedule))
            if other.agrees:
                return _explanation(other, factor, curve.length)
    return None


def _explanation(other: Pairing, factor: float, length: int) -> Explanation:
    return Explanation("other-length", factor, lambda places: other.curve.at(whole(places)), (length * factor,))


def other_milestones(pairing: Pairing) -> Explanation | None:
    """The log has the plan's levels in their order. Its `steps` are those of the first row at each new one."""
    curve = pairing.curve
    firsts = np.flatnonzero(np.diff(pairing.values, prepend=np.nan))
    levels = curve.at(np.append(0, _planned_drops(curve)))
    if not 1 < len(firsts) <= len(levels) or not pairing.rows(firsts).fits(levels[: len(firsts)]).all():
        return None
    starts = pairing.places[firsts]

    def rate_at(places: Floats) -> Floats:
        return levels[np.maximum(np.searchsorted(starts, places, side="right") - 1, 0)]

    return Explanation("other-milestones", None, rate_at, tuple(starts[1:]))
