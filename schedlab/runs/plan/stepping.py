"""Faults in how the scheduler is stepped. The log then holds the plan's own values, at other steps."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.runs.plan.explanation import Cause, Explanation
from schedlab.runs.plan.pairing import Pairing, distinct, whole

_MOST_TIMES = 50_000
_FEW_TIMES = 8
"""Among more sizes, one would fit a row or two by chance, or rows whose steps are not exact."""
_BESIDE_A_LEAP = 0.002
_MOST_OF_THE_RUN = 0.25
_MOST_SKIPPED = 24
"""Mixed precision skips this many updates, at most, while it finds its scale. After that, about one in 1,000."""


@dataclass(frozen=True)
class _Stepping:
    """One way to step a scheduler too often or too rarely."""

    cause: Cause
    shift: float
    """By which the rows are off."""
    more: int
    """The steps that the scheduler is ahead by, as when its first call comes at once."""
    is_at_once: bool = False
    """Whether all the calls of one planned step come together, as at the end of an epoch."""

    def steps(self, places: Floats, times: Floats | float) -> Floats:
        """The scheduler's own step at each place. The arguments broadcast."""
        if self.cause == "stepped-too-rarely":
            return whole((places + self.shift) / times) + self.more
        if self.is_at_once:
            return times * whole(places + self.shift) + self.more
        return whole(times * (places + self.shift)) + self.more

    def explanation(self, pairing: Pairing, times: float) -> Explanation:
        return Explanation(self.cause, times, lambda places: pairing.curve.at(self.steps(places, times)))


def never_stepped(pairing: Pairing) -> Explanation | None:
    """The rate stays where it is, while the plan moves. Of a single row, only the plan's first value shows that."""
    value = float(pairing.values[0])
    is_at_the_start = bool(pairing.fits(pairing.curve.first).all())
    if len(pairing.values) == 1:
        is_held = is_at_the_start
    else:
        planned = pairing.probe.planned(0)
        moves = is_at_the_start or np.nanmax(planned, initial=0) > 1.01 * np.nanmin(planned, initial=np.inf)
        is_held = bool(moves) and not np.ptp(pairing.values)
    return Explanation("never-stepped", rate_at=partial(np.full_like, fill_value=value)) if is_held else None


def stopped(pairing: Pairing) -> Explanation | None:
    """The rate keeps to the plan, and then stays where it is while the plan moves twice more."""
    miss = pairing.first_miss
    if not miss or not pairing.rows(slice(miss, None)).fits(pairing.values[-1]).all():
        return None
    planned = pairing.planned(pairing.shift)
    low, high = whole(pairing.places[[miss - 1, miss]] + pairing.shift)
    steps = np.unique(np.rint(np.linspace(low, high, min(int(high - low) + 1, _MOST_TIMES))))
    stops = steps[pairing.rows(slice(-1, None)).fits(pairing.curve.at(steps))]
    if not len(stops) or distinct(planned[:miss]) < 2 or distinct(planned[miss:]) < 2:
        return None
    stop = float(stops[-1])
    return Explanation("stopped", None, lambda places: pairing.curve.at(np.minimum(whole(places), stop)), (stop,))


def too_often(pairing: Pairing, likely: Collection[float] = ()) -> Explanation | None:
    """`likely` are the sizes that the set-up has. One of them is taken, if it fits."""
    manners = product(pairing.shifts, (0, -1, 1), (False, True) if pairing.unit < 1 else (False,))
    ways = [_Stepping("stepped-too-often", *manner) for manner in manners]
    return _of_some_size(pairing, ways, _MOST_TIMES, likely)


def about_too_often(pairing: Pairing, sizes: Iterable[float]) -> Explanation | None:
    """To within a step of the plan. One that is drawn for several processes lacks the scheduler's steps in between."""
    for size in sizes:
        quick = replace(pairing, places=pairing.places * size)
        inside = quick.rows(quick.places <= pairing.curve.length)
        if distinct(inside.values) > 1 and inside.is_within(-size, size, _BESIDE_A_LEAP * pairing.gap):
            return _Stepping("stepped-too-often", 0, 0).explanation(pairing, size)
    return None


def too_rarely(pairing: Pairing, likely: Collection[float] = ()) -> Explanation | None:
    ways = [_Stepping("stepped-too-rarely", shift, more) for more, shift in product((0, 1), pairing.shifts)]
    return _of_some_size(pairing, ways, min(pairing.places[-1] + 1, _MOST_TIMES), likely)


def _of_some_size(
    pairing: Pairing, ways: Iterable[_Stepping], most: float, likely: Collection[float]
) -> Explanation | None:
    """A likely size comes before any other that fits."""
    if len(pairing.values) > 1 and distinct(pairing.values) < 2:
        return None
    if len(pairing.values) < 3 or pairing.reach:
        most = min(most, _FEW_TIMES)
    sizes = np.unique([*np.arange(2.0, most + 1), *(size for size in likely if size > most)])
    found = None
    for way in ways:
        fitting = _fitting(pairing, way, sizes)
        preferred = [size for size in likely if size in fitting]
        for size in preferred or _middle_of_the_first_range(fitting):
            steps = way.steps(pairing.places, size)
            if (preferred or found is None) and pairing.fits_steps(steps) and _is_shown(pairing, steps):
                found = way.explanation(pairing, float(size))
                if preferred:
                    return found
    return found


def _middle_of_the_first_range(sizes: Floats) -> Floats:
    """Sparse rows leave a range of sizes, and a cosine that swings gives the same rows for larger ones too."""
    end = int(np.argmax(np.append(np.diff(sizes) > 1, True)))
    return sizes[end // 2 :][:1]


def _fitting(pairing: Pairing, way: _Stepping, sizes: Floats) -> Floats:
    """The sizes that the probed rows leave. The first row that moves must have the plan's value, even after the run."""
    probe, curve = pairing.probe, pairing.curve
    moved = int(np.argmax(probe.values != probe.values[0]))
    sizes = sizes[probe.rows(slice(moved, moved + 1)).fits(curve.at(way.steps(probe.places[moved], sizes)))]
    for rows in (slice(0, 3), slice(3, None, 40), slice(None)):
        some = probe.rows(rows)
        steps = way.steps(some.places, sizes[:, None])
        fits = some.fits(curve.at(steps))
        is_whole = np.all(fits, axis=1)
        sizes = sizes[is_whole if is_whole.any() else np.all(fits | (steps > curve.length), axis=1)]
    return sizes


def _is_shown(pairing: Pairing, steps: Floats) -> bool:
    """Whether enough rows bear it out, and not only rows after the schedule's end, which may be anything."""
    if pairing.fits(pairing.curve.at(steps)).all():
        return True
    return distinct(pairing.values[steps <= pairing.curve.length]) >= 3


def skipped_updates(pairing: Pairing) -> int | None:
    """How many steps the scheduler has missed by the last row, if it only falls behind now and then."""
    if pairing.unit != 1 or pairing.curve.schedule.clock != "updates":
        return None
    probe = pairing.probe
    lags = np.arange(-1.0, _MOST_SKIPPED + min(probe.places[-1] // 500, 2000))
    steps = probe.places[:, None] - lags
    fits = np.abs(pairing.curve.at(steps) - probe.values[:, None]) <= probe.tolerance[:, None]
    fits &= lags <= _MOST_SKIPPED + probe.places[:, None] / 500
    # The lag never shrinks, and grows by no more than the updates between two rows.
    possible = lags <= 1
    for row, updates in zip(fits, np.diff(probe.places, prepend=-1), strict=True):
        reached = np.flatnonzero(possible)
        possible = row & (lags >= lags[reached[0]]) & (lags <= lags[reached[-1]] + updates)
        if not possible.any():
            return None
    least = int(possible.argmax())
    if lags[least] > _MOST_OF_THE_RUN * pairing.curve.length:
        return None
    return int(lags[least]) if pairing.is_within(-1, lags[least] + _MOST_SKIPPED) else None
