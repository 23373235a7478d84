"""The plan's shape with another peak, length or warm-up, fitted to the log."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.runs.plan.pairing import Pairing, distinct, whole

_WIDEST = 3000
"""A length is looked for up to this many times the planned one, and down to that share of it."""
_ZOOMS = 5
_OF_THE_PEAK = 2e-3
_OF_THE_GAP = 0.05
"""A fit may leave the smaller of these two shares: of the peak, and of the difference that it has to explain."""


@dataclass(frozen=True)
class Stretch:
    """The plan with its warm-up ending at `top` and its run at `length`, times `gain`."""

    pairing: Pairing
    shift: float
    top: float
    length: float
    gain: float = 1

    @cached_property
    def _hold(self) -> float:
        """A warm-up may reach the peak a step before the decay starts from it."""
        curve = self.pairing.curve
        at_top, after = curve.between(curve.top + np.arange(2.0))
        return float(bool(curve.top) and np.isclose(at_top, after, rtol=1e-12, atol=0))

    def _in_plan(self, places: Floats, top: Floats | float, length: Floats | float) -> Floats:
        curve, hold = self.pairing.curve, self._hold
        at = np.maximum(whole(places + self.shift), 0)
        rising = curve.origin + (at - curve.origin) * (curve.top - curve.origin) / np.maximum(top - curve.origin, 1e-9)
        pace = (curve.length - curve.top - hold) / np.maximum(length - top - hold, 1e-9)
        falling = curve.top + np.minimum(at - top, hold) + np.maximum(at - top - hold, 0) * pace
        return np.asarray(np.where(at < top, rising, falling))

    def rate_at(self, places: Floats) -> Floats:
        return self.gain * self.pairing.curve.between(self._in_plan(places, self.top, self.length))

    @cached_property
    def _fitted_rows(self) -> Pairing:
        """Without those after a rebound, which the plan says nothing about if it only falls."""
        probe, table = self.pairing.probe, self.pairing.curve.table
        if np.any(np.diff(table.values[table.steps >= self.pairing.curve.top]) > 0):
            return probe
        rises = np.diff(probe.values) > probe.tolerance[1:]
        has_fallen = np.maximum.accumulate(np.diff(probe.values) < -probe.tolerance[1:])
        return probe.rows(slice(int(np.argmax(np.append(rises & has_fallen, True))) + 1))

    def _errors(self, top: Floats | float, length: Floats | float, is_gain_free: bool) -> tuple[Floats, Floats]:
        """The error and the gain of each guess. The error is not squared, so that a row beside a leap weighs little."""
        rows = self._fitted_rows
        shapes = np.atleast_2d(rows.curve.between(self._in_plan(rows.places, top, length)))
        gains = np.ones(len(shapes))
        if is_gain_free:
            gains = shapes @ rows.values / np.maximum(np.sum(shapes**2, axis=1), 1e-300)
        return np.abs(gains[:, None] * shapes - rows.values).sum(axis=1), gains

    @property
    def error(self) -> float:
        return float(np.abs(self.rate_at(self._fitted_rows.places) - self._fitted_rows.values).sum())

    def best(self, guess: Callable[[Floats], tuple[Floats | float, Floats | float]], is_gain_free: bool) -> Self:
        """The closest of a family. `guess` gives the tops and the lengths for a column of factors."""
        factors = np.geomspace(1 / _WIDEST, _WIDEST, 161)
        for _ in range(_ZOOMS + 1):
            errors, gains = self._errors(*guess(factors[:, None]), is_gain_free)
            closest = np.flatnonzero(errors <= errors.min() * (1 + 1e-9))
            is_bounded = closest[0] > 0 and closest[-1] < len(factors) - 1
            index = closest[len(closest) // 2 if is_bounded else np.abs(np.log(factors[closest])).argmin()]
            factor, gain = factors[index], gains[index]
            factors = np.geomspace(factors[max(index - 1, 0)], factors[min(index + 1, len(factors) - 1)], 17)
        top, length = guess(np.array(factor))
        return replace(self, top=float(top), length=float(length), gain=float(gain))

    def with_gain(self, is_gain_free: bool) -> Self:
        """By the median, which a row beside a leap does not move."""
        rows = self._fitted_rows
        shape = replace(self, gain=1).rate_at(rows.places)
        is_telling = shape > 0.01 * shape.max()
        return (
            replace(self, gain=float(np.median(rows.values[is_telling] / shape[is_telling])))
            if is_telling.any() and is_gain_free
            else self
        )

    def with_length(self, is_gain_free: bool) -> Self:
        return self.best(lambda times: (self.top, self.top + (self.length - self.top) * times), is_gain_free)

    def with_warmup(self, is_gain_free: bool) -> Self:
        origin = self.pairing.curve.origin
        span = max(self.top - origin, 1)
        return self.best(lambda times: (np.maximum(origin + span * times, 0), self.length), is_gain_free)

    def with_pace(self, is_gain_free: bool) -> Self:
        """The warm-up and the run in proportion."""
        origin = self.pairing.curve.origin if self.top else 0
        return self.best(lambda times: (origin + (self.top - origin) * times, self.length * times), is_gain_free)

    def with_both(self, is_gain_free: bool) -> Self:
        """The warm-up and the run, each by itself."""
        probe = self.pairing.probe
        logged_top = float(probe.places[probe.values.argmax()] + self.shift)
        starts = [self.with_pace(is_gain_free), replace(self, top=logged_top, length=max(self.length, 2 * logged_top))]
        found = []
        for stretch in starts:
            for _ in range(3):
                stretch = stretch.with_length(is_gain_free).with_warmup(is_gain_free)
            found.append(stretch.with_length(is_gain_free))
        return min(found, key=lambda stretch: stretch.error)

    def fits(self, unknowns: int) -> bool:
        """Whether it gives every row, and the rows are enough to test so many fitted numbers."""
        pairing, curve = self.pairing, self.pairing.curve
        is_peak_seen = self.gain == 1 or self.gain * curve.peak <= 2 * pairing.values.max()
        return is_peak_seen and curve.peak > 0 and all(self._gives(rows, unknowns) for rows in (pairing.probe, pairing))

    def _gives(self, rows: Pairing, unknowns: int) -> bool:
        curve = rows.curve
        places = self._in_plan(rows.places, self.top, self.length)
        slack = allowance(self.pairing, self.gain) + self.gain * curve.doubt_between(places)
        is_close = np.abs(self.gain * curve.between(places) - rows.values) <= rows.tolerance + slack
        is_inside = places < curve.length
        if is_close.all():
            return distinct(rows.values[is_inside]) > unknowns + 1
        return bool(is_close[is_inside].all()) and distinct(rows.values[is_inside]) > unknowns + 3


def allowance(pairing: Pairing, gain: float = 1) -> float:
    """How far a fitted curve may be from the rows, beside their rounding."""
    return min(_OF_THE_PEAK * pairing.curve.peak * gain, _OF_THE_GAP * pairing.gap)


def closest(pairing: Pairing, change: Callable[[Stretch, bool], Stretch], is_gain_free: bool = False) -> Stretch:
    """The plan changed in one way, under the shift that suits that best."""
    curve = pairing.curve
    found = [change(Stretch(pairing, shift, curve.top, curve.length), is_gain_free) for shift in pairing.shifts[:3]]
    return min(found, key=lambda stretch: stretch.error)


def likeliest_length(pairing: Pairing) -> float:
    """The run's length that the rows head for. Rows that all lie in the warm-up tell it only by their pace."""
    changes = (Stretch.with_length, Stretch.with_pace, Stretch.with_both)
    found = [closest(pairing, change) for change in changes]
    best = min(stretch.error for stretch in found)
    return next(stretch.length for stretch in found if stretch.error <= 2 * best)
