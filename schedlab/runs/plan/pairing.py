"""A log's rows laid over a planned curve, on the plan's clock."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats, Series
from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan.curve import PlannedCurve

Flags = NDArray[np.bool_]
_RELATIVE = 2e-5
_OF_THE_PEAK = 1e-8
_NEAR = 0.01
_NEAR_THE_PEAK = 1e-3
_FAR = 0.5
_PROBED = 240
_FIRST = 24
_MOST_SLACK = 2
"""A logger that may be further off is not early or late by one fixed number of steps."""
_OVERRUN = 1.05


def whole(places: Floats) -> Floats:
    """The step that is in force at each place. A product of floats may fall a hair short of a whole number."""
    return np.asarray(np.floor(places + 1e-6))


def rows_of(rate: LoggedRate, kept: NDArray[np.intp] | Flags) -> LoggedRate:
    """Some of the main group's rows."""
    points = Series(rate.points.steps[kept], rate.points.values[kept])
    return replace(rate, points=points, logged_steps=rate.logged_steps[kept], rounding=rate.rounding[kept], groups={})


def distinct(values: Floats) -> int:
    """How many times the values move, and one. Each is evidence for an explanation that gives it."""
    return int(np.count_nonzero(np.diff(values))) + bool(len(values))


@dataclass(frozen=True, eq=False)
class Pairing:
    curve: PlannedCurve
    places: Floats
    """Where each row lies in the plan's steps."""
    values: Floats
    tolerance: Floats
    """How far a logged value may be from one that it stands for."""
    unit: float
    """The plan's steps in one of the log's."""
    shifts: tuple[float, ...]
    """By how many of the plan's steps all rows may be off, as when they are logged after the scheduler's step."""
    assumed: str = ""
    """What the log's steps are taken for, in a sentence, unless that goes without saying."""
    doubt: str = ""
    """Why an agreement on this clock would prove nothing, in a sentence."""
    is_guessed: bool = False
    """Whether only the values tell the `unit`, so that no fault of the clock can be told."""
    reach: float = 0
    """How many of the plan's steps each row may be off by, where the log's steps are not exact."""

    @classmethod
    def of(cls, curve: PlannedCurve, rate: LoggedRate, unit: float = 1, assumed: str = "", doubt: str = "") -> Self:
        places, values = rate.points.steps * unit, rate.points.values
        tolerance = rate.rounding + _RELATIVE * np.abs(values) + _OF_THE_PEAK * (curve.peak or 1e-30)
        is_blurred = rate.slack > _MOST_SLACK or rate.slack % 1
        reach = rate.slack * unit + 1 if is_blurred else 0
        if reach:
            around = [curve.at(whole(places + share * reach)) for share in (-1, -0.5, 0.5, 1)]
            tolerance = tolerance + np.nan_to_num(np.fmax.reduce(np.abs(np.array(around) - curve.at(whole(places)))))
        return cls(curve, places, values, tolerance, unit, _shifts(unit, rate, curve), assumed, doubt, reach=reach)

    def rows(self, kept: NDArray[np.intp] | Flags | slice) -> Self:
        return replace(self, places=self.places[kept], values=self.values[kept], tolerance=self.tolerance[kept])

    @cached_property
    def probe(self) -> Self:
        """A few of the rows, to try many guesses on. They lie closer at the start, where a fault first shows."""
        count = len(self.places)
        if count <= _PROBED:
            return self
        spread = np.concatenate([np.arange(_FIRST), np.geomspace(_FIRST, count - 1, _PROBED // 4)])
        even = np.linspace(0, count - 1, 2 * _PROBED // 3)
        return self.rows(np.unique(np.concatenate([spread, even, [self.values.argmax()]]).astype(np.intp)))

    def planned(self, shift: float) -> Floats:
        return self.curve.at(whole(self.places + shift))

    def fits(self, expected: Floats | float) -> Flags:
        return np.asarray(np.abs(expected - self.values) <= self.tolerance)

    def fits_steps(self, steps: Floats) -> bool:
        """Whether the rows have the plan's values at these steps. What a script does after its run is not known."""
        return bool(np.all(self.fits(self.curve.at(steps)) | (steps > self.curve.length)))

    def is_within(self, least: float, most: float, slack: float = 0) -> bool:
        """Whether each row has a value that the plan has `least` to `most` steps before it, give or take `slack`."""
        around = np.array([self.planned(-lag) for lag in np.unique(np.rint(np.linspace(least, most, 5)))])
        is_at_top = (self.places - most <= self.curve.top) & (self.curve.top <= self.places - least)
        lows, highs = np.fmin.reduce(around), np.where(is_at_top, self.curve.peak, np.fmax.reduce(around))
        allowed = self.tolerance + slack
        return bool(np.all((lows - allowed <= self.values) & (self.values <= highs + allowed)))

    @cached_property
    def shift(self) -> float:
        """The one under which the rows keep to the plan for longest, or else come closest to it."""

        def rank(shift: float) -> tuple[int, float]:
            planned = self.probe.planned(shift)
            first_miss = np.argmin(np.append(self.probe.fits(planned), False))
            return -int(first_miss), float(np.nansum(np.abs(planned - self.probe.values)))

        return min(self.shifts, key=rank)

    @cached_property
    def first_miss(self) -> int | None:
        """The first row that does not have the plan's value, within the planned run."""
        steps = whole(self.places + self.shift)
        misses = ~self.fits(self.curve.at(steps)) & (steps <= self.curve.length)
        return int(misses.argmax()) if misses.any() else None

    @cached_property
    def gap(self) -> float:
        """The largest difference from the plan, among the probed rows."""
        return float(np.nan_to_num(np.abs(self.probe.planned(self.shift) - self.probe.values)).max())

    @property
    def is_near(self) -> bool:
        """Whether the rows are only a step or two off the plan, or too slightly to matter."""
        if self.gap > _FAR * self.curve.peak + self.tolerance.max():
            return False
        return self.probe._is_near() and self._is_near()

    def _is_near(self) -> bool:
        planned = self.planned(self.shift)
        slack = self.tolerance + _NEAR_THE_PEAK * self.curve.peak + _NEAR * np.abs(planned)
        if np.all(np.abs(planned - self.values) <= slack):
            return True
        if self.curve.schedule.clock == "epochs":
            return False
        may_be_a_mean = self.unit > 1 and not self.curve.has_few_levels
        return self.is_within(-self.shift - 2, 2 - self.shift) or (may_be_a_mean and self.is_within(-self.unit - 1, 2))

    @cached_property
    def spacing(self) -> float:
        """The plan's steps from one row to the next."""
        return float(np.median(np.diff(self.places[-_PROBED:]))) if len(self.places) > 1 else self.unit

    @property
    def overruns(self) -> bool:
        """Whether the log goes on well after the planned run."""
        return bool(self.places[-1] > _OVERRUN * self.curve.length + max(self.unit, self.reach, 1))

    @property
    def outlasts(self) -> bool:
        """Whether the log keeps to the whole plan, and then goes on."""
        return self.overruns and self.first_miss is None

    def ends_at(self, length: float) -> bool:
        """Whether the last row is the last of a run of so many steps."""
        return bool(-self.unit - 0.01 * length <= length - self.places[-1] <= self.spacing + self.unit + 0.01 * length)

    @property
    def tests_the_plan(self) -> bool:
        """Whether the plan moves in these rows, by more than the log can show. A constant plan need not."""
        planned = self.probe.planned(self.shift)
        moved = np.nan_to_num(np.abs(planned - self.curve.first))
        return self.curve.is_constant or bool(np.any(moved > 2 * self.probe.tolerance))

    @property
    def agrees(self) -> bool:
        if self.overruns and not self.curve.is_constant:
            return False
        return self.probe.fits_steps(whole(self.probe.places + self.shift)) and self.first_miss is None


def _shifts(unit: float, rate: LoggedRate, curve: PlannedCurve) -> tuple[float, ...]:
    """A row of an epoch may hold the rate of its first update, of its last, or of the next epoch's first."""
    if rate.is_epoch_end and unit >= 1:
        return (unit - 1,)
    if rate.slack > _MOST_SLACK:
        return (0, -rate.slack * unit, rate.slack * unit)
    if np.any(rate.points.steps[:_PROBED] % 1):
        return (0, -1, 1)
    is_from_zero = rate.clock == "epochs" and rate.points.steps[0] == 0
    if unit > 1:
        return tuple(dict.fromkeys([0, unit - 1, unit, 1, *(() if is_from_zero else (-1, -unit, 1 - unit))]))
    further = (-2 * unit, 2 * unit) if 1 < rate.slack <= _MOST_SLACK else ()
    of_updates = (1, -1) if curve.schedule.clock == "updates" else ()
    return (0, 1) if is_from_zero and unit == 1 else tuple(dict.fromkeys([0, -unit, unit, *further, *of_updates]))
