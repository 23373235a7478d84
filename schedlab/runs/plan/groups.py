"""A log's further parameter groups, against the plan's."""

from dataclasses import replace

import numpy as np

from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan.clocks import planned_curves
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.pairing import Pairing
from schedlab.runs.plan.placeholders import Filled


def as_rate(rate: LoggedRate, group: str) -> LoggedRate:
    """One of the log's further groups. Its digits are taken to be those of the main one."""
    points = rate.groups[group]
    rounding = np.interp(points.steps, rate.points.steps, rate.rounding)
    main = np.interp(points.steps, rate.points.steps, rate.points.values)
    larger = np.divide(points.values, main, out=np.ones(len(main)), where=main > 0)
    logged_steps = points.steps + (rate.logged_steps[-1] - rate.points.steps[-1])
    return replace(rate, points=points, logged_steps=logged_steps, rounding=rounding * np.maximum(larger, 1), groups={})


def unmatched(filled: Filled, pairing: Pairing, rate: LoggedRate) -> tuple[list[str], list[PlannedCurve]]:
    """The log's further groups that follow none of the plan's curves, and the rate's groups that no row follows."""
    curves = planned_curves(filled.design, filled.name)
    logged = {name: as_rate(rate, name) for name, points in rate.groups.items() if len(points.steps)}
    follows = {
        (name, index): Pairing.of(curve, own, pairing.unit).is_near
        for name, own in ({"": rate} | logged if logged else {}).items()
        for index, curve in enumerate(curves)
    }
    unplanned = [name for name in logged if not any(follows[name, index] for index in range(len(curves)))]
    unlogged = [
        curve
        for index, curve in enumerate(curves)
        if logged and curve.name == filled.name and not any(follows[name, index] for name in ("", *logged))
    ]
    return unplanned, unlogged
