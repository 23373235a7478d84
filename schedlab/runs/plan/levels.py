"""The plan with another peak or another floor. The rate is linear in either, so one division finds it."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.explanation import Explanation
from schedlab.runs.plan.pairing import Pairing, distinct, whole

_ALL_DIGITS = 15
Share = Callable[[Floats, Floats], Floats]
"""The share of a change that reaches each step, from the steps and their planned values."""


def _floor(curve: PlannedCurve) -> float:
    return float(curve.table.values[curve.table.steps >= curve.top].min())


def _above(level: float, peak: float, values: Floats) -> Floats:
    return (values - level) / (peak - level) if peak > level else np.ones(len(values))


def _shares_of_the_peak(curve: PlannedCurve) -> Iterator[Share]:
    """The floor and the warm-up's start may be factors of the peak, or rates of their own."""
    first, floor = curve.first, _floor(curve)

    def share(start: float, end: float, steps: Floats, values: Floats) -> Floats:
        rising, falling = _above(start, curve.peak, values), _above(end, curve.peak, values)
        return np.asarray(np.where(steps < curve.top, rising, falling))

    for start, end in dict.fromkeys([(0, 0), (0, floor), (first, floor), (first, 0)]):
        yield partial(share, start, end)


def _fitted(pairing: Pairing, share: Share) -> tuple[float, Callable[[Floats], Floats]] | None:
    """The change that gives every row, and the rate with it."""
    curve, probe = pairing.curve, pairing.probe

    def rate_at(shift: float, change: float, places: Floats) -> Floats:
        steps = whole(places + shift)
        planned = curve.at(steps)
        return planned + change * share(steps, planned)

    changes = {}
    for shift in pairing.shifts:
        planned = probe.planned(shift)
        shares = np.nan_to_num(share(whole(probe.places + shift), planned)) / probe.tolerance
        if shares.any():
            changes[shift] = float(
                shares @ (np.nan_to_num(probe.values - planned) / probe.tolerance) / (shares @ shares)
            )
    # An exponential decay fits under any shift, each with another peak. The roundest is the one that somebody typed.
    for digits, shift in product((1, 2, 3, _ALL_DIGITS), changes):
        change = float(f"{curve.peak + changes[shift]:.{digits}g}") - curve.peak
        fitted = partial(rate_at, shift, change)
        times = 2 if digits == _ALL_DIGITS else 1
        if all(
            np.all(np.abs(fitted(rows.places) - rows.values) <= times * rows.tolerance) for rows in (probe, pairing)
        ):
            return change, fitted
    return None


def other_peak(pairing: Pairing) -> Explanation | None:
    curve = pairing.curve
    for number, share in enumerate(_shares_of_the_peak(curve) if curve.peak else ()):
        is_testable = len(pairing.values) > 1 if number == 0 else distinct(pairing.values) > 2
        if is_testable and (found := _fitted(pairing, share)) and found[0] > -curve.peak * (1 - 1e-9):
            return Explanation("other-peak", 1 + found[0] / curve.peak, found[1])
    return None


def other_floor(pairing: Pairing) -> Explanation | None:
    curve, floor = pairing.curve, _floor(pairing.curve)

    def share(steps: Floats, values: Floats) -> Floats:
        return np.asarray(np.where(steps < curve.top, 0, 1 - _above(floor, curve.peak, values)))

    found = _fitted(pairing, share) if distinct(pairing.values[pairing.places > curve.top]) > 2 else None
    if found is None or not -1e-4 * curve.peak < floor + found[0] < curve.peak:
        return None
    logged = floor + found[0]
    return Explanation("other-floor", None, found[1], floors=(floor, logged if logged > 1e-4 * curve.peak else 0))
