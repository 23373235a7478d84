"""A learning rate over a run, from a schedule or from a log, on few enough steps to keep the law quick."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.core.errors import InputError
from schedlab.core.hints import Command, Hint
from schedlab.core.location import in_design
from schedlab.schedules import Schedule

NODES = 4096
"""A longer run is sampled at about this many steps, and at each of its jumps."""
_JUMP = 5
"""A change between two rows that is this many times those before and after it is a jump, not a slope."""
_DECLINE = 0.98
"""A rate below this share of the highest so far has begun to fall."""


@dataclass(frozen=True, eq=False)
class Rates:
    """Straight lines between the rates at rising steps, from step 0 on. The last rate is held."""

    steps: Floats
    values: Floats

    @property
    def length(self) -> float:
        return float(self.steps[-1])

    @cached_property
    def peak(self) -> float:
        return float(self.values.max())

    @cached_property
    def warmup(self) -> float:
        """The step of the first crest."""
        falling = self.values < _DECLINE * np.maximum.accumulate(self.values)
        rising = self.values[: int(falling.argmax())] if falling.any() else self.values
        return float(self.steps[np.argmax(rising >= (1 - 1e-6) * rising.max())])

    @cached_property
    def areas(self) -> Floats:
        """The sum of the rate up to each of its steps."""
        return np.append(0, np.cumsum(np.diff(self.steps) * (self.values[1:] + self.values[:-1]) / 2))

    def at(self, steps: Floats | float) -> Floats:
        return np.asarray(np.interp(steps, self.steps, self.values))

    def area_at(self, steps: Floats) -> Floats:
        before = np.searchsorted(self.steps, steps, side="right") - 1
        return self.areas[before] + (steps - self.steps[before]) * (self.values[before] + self.at(steps)) / 2

    def until(self, step: float) -> "Rates":
        steps = np.append(self.steps[self.steps < step], step)
        return Rates(steps, self.at(steps))

    def warmed_up(self, length: float) -> "Rates":
        """With a straight line from 0 in place of its first `length` steps."""
        steps = np.concatenate([[0, length], self.steps[self.steps > length]])
        return Rates(steps, np.append(0, self.at(steps[1:])))

    def then(self, later: "Rates") -> "Rates":
        """These rates to their last step, and `later` from the next one on."""
        steps = np.append(self.length + 1, later.steps[later.steps > self.length + 1])
        return Rates(np.append(self.steps, steps), np.append(self.values, later.at(steps)))


def nodes(last: float, most: int = NODES) -> Floats:
    """Whole steps from 0 to `last`: all of them, or about `most`, thicker at both ends."""
    if last <= most:
        return np.arange(last + 1.0)
    near = np.geomspace(1, last, most // 16)
    return np.unique(np.rint(np.concatenate([np.linspace(0, last, most), near, last - near])))


def schedule_rates(schedule: Schedule, last: int, stride: float = 1, most: int = NODES) -> Rates:
    """Up to the schedule's step `last`. Each of its steps lasts `stride` of the log's, as an epoch does."""
    marks = schedule.marks(0, last)[:most]
    steps = np.unique(np.clip(np.concatenate([nodes(last, most), marks, marks - 1]), 0, last))
    values = schedule.values(steps)
    if not np.isfinite(values).all():
        what = f"It has no value from about step {steps[np.isfinite(values).argmin()]:,.0f} on."
        raise InputError(in_design("the schedule"), what, Hint("The cause is given by ", Command("check"), "."))
    if values.min() < 0 or values.max() == 0:
        what = "It is below 0 somewhere, or never above 0, so it is no learning rate."
        raise InputError(in_design("the schedule"), what, "Choose the schedule of the learning rate.")
    if stride <= 1:
        return Rates(steps * stride, values)
    held = np.flatnonzero(np.diff(steps) == 1)
    return Rates(
        np.insert(steps * stride, held + 1, steps[held + 1] * stride - 1), np.insert(values, held + 1, values[held])
    )


def logged_rates(logged: Series, warmup: float) -> Rates:
    """A log's rates. Before its first row they rise from 0 over `warmup` steps, and then hold.

    A jump between two rows is put at the roundest step between them.
    """
    steps, values = _thinned(logged)
    jumps = _jumps(steps, values)
    middles = np.array([_roundest(steps[row], steps[row + 1]) for row in jumps.tolist()])
    places = np.repeat(jumps + 1, 2)
    steps = np.insert(steps, places, np.column_stack([middles - 0.5, middles]).ravel())
    values = np.insert(values, places, np.column_stack([values[jumps], values[jumps + 1]]).ravel())
    if 0 < warmup < steps[0]:
        steps, values = np.append(warmup, steps), np.append(values[0], values)
    if steps[0] > 0:
        steps, values = np.append(0, steps), np.append(0 if warmup else values[0], values)
    return Rates(steps, values)


def after_jumps(logged: Series, steps: Floats) -> np.ndarray:
    """Which of `steps` lie so near a jump of the logged rate that it is unknown how long ago that was."""
    at, values = _thinned(logged)
    near = np.zeros(len(steps), bool)
    for row in _jumps(at, values):
        near |= (steps > at[row]) & (steps <= at[row + 1])
    return near


def _jumps(steps: Floats, values: Floats) -> np.ndarray:
    """The rows after which the rate jumps, at a step that the log does not give."""
    changes = np.abs(np.diff(values))
    around = np.pad(changes, 1)
    rows = np.flatnonzero((changes > _JUMP * np.maximum(around[:-2], around[2:])) & (np.diff(steps) > 2))
    return rows[(rows > 0) | (values[rows + 1] < values[rows])]  # A first rise is the warm-up.


def _roundest(after: float, until: float) -> float:
    """
    >>> _roundest(7936, 8064), _roundest(7872, 8000), _roundest(10, 14)
    (8000.0, 8000.0, 12.0)
    """
    for digits in range(-len(str(int(until))), 0):
        for end in ((after + until) / 2, until):
            if after < (step := float(round(end, digits))) <= until:
                return step
    return float(round((after + until) / 2))


def _thinned(logged: Series) -> Series:
    """Evenly spread rows, with both sides of the largest changes."""
    steps, values = logged
    if len(steps) <= NODES:
        return logged
    largest = np.argpartition(np.abs(np.diff(values)), -NODES // 16)[-NODES // 16 :]
    spread = nodes(len(steps) - 1).astype(int)
    rows = np.unique(np.concatenate([spread, largest, largest + 1, [values.argmax()]]))
    return Series(steps[rows], values[rows])
