"""A schedule that starts again in the middle of a run, or that a run enters part of the way through."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.explanation import Explanation
from schedlab.runs.plan.pairing import Pairing, distinct, whole
from schedlab.schedules.outline import Outline
from schedlab.schedules.resume import resumed
from schedlab.schedules.schedule import Resume
from schedlab.schedules.torch.base import TorchStage

_SEARCHED = 100_000
_MOST_RESTARTS = 300
_MOST_RESUMES_TRIED = 40
_LONGEST_RESUMED = 100_000
_DRAWN_RESUME = 1e-3
"""A resumed curve is drawn from fewer points than it has, and is only this close to its peak."""


def restarted(pairing: Pairing) -> Explanation | None:
    """The scheduler counts from 0 again. With the optimizer's state alone, a torch scheduler keeps its rate too."""
    shifts = dict.fromkeys([pairing.shift, *pairing.shifts[:3]])
    for keeps_rate, shift in product((False, True) if pairing.curve.first else (False,), shifts):
        if found := _counted_anew(pairing, shift, keeps_rate):
            return found
    return _resumed_by_torch(pairing)


def _counted_anew(pairing: Pairing, shift: float, keeps_rate: bool) -> Explanation | None:
    curve = pairing.curve
    steps = whole(pairing.places + shift)
    starts, gains = [0.0], [1.0]
    row = _next_miss(pairing, steps, 0, 0, 1)
    first = row
    while row < len(steps):
        if len(starts) > min(_MOST_RESTARTS, 3 + (row - first) / 2):
            return None
        tried = _steps_before(steps[row], starts[-1], steps[row - 1] if row else 0)
        scales = gains[-1] * curve.at(tried - starts[-1]) / curve.first if keeps_rate else np.ones(len(tried))
        found = _start_at(pairing, steps, row, tried, scales)
        if found is None:
            return None
        start, gain, row = found
        starts.append(start)
        gains.append(gain)
    if len(starts) < 2:
        return None
    is_back_at_start = first > 0 and not keeps_rate and pairing.values[first] != pairing.values[first - 1]
    if distinct(pairing.values[first:]) < 2 * (len(starts) - 1) - is_back_at_start:
        return None

    def rate_at(places: Floats) -> Floats:
        turn = np.maximum(np.searchsorted(starts, whole(places + shift), side="right") - 1, 0)
        return np.asarray(np.take(gains, turn) * curve.at(whole(places + shift) - np.take(starts, turn)))

    return Explanation("restarted", None, rate_at, tuple(starts[1:]))


def _steps_before(step: float, last_start: float, row_before: float) -> Floats:
    """Where a restart may lie, the latest first. Between two rows that are far apart, not every step is tried."""
    if step - row_before > _SEARCHED:
        return np.asarray(np.rint(np.linspace(step, row_before, _SEARCHED)))
    return np.arange(step, max(last_start, step - _SEARCHED), -1)


def _next_miss(pairing: Pairing, steps: Floats, row: int, start: float, gain: float) -> int:
    """It looks ever further ahead, so that many restarts take no longer than one."""
    size = 64
    while row < len(steps):
        rows = slice(row, row + size)
        own = steps[rows] - start
        # The row of the checkpoint itself may still have the rate that was saved.
        fits = pairing.rows(rows).fits(gain * pairing.curve.at(own)) | (own > pairing.curve.length)
        if not fits.all():
            return row + int(fits.argmin())
        row, size = row + size, size * 8
    return len(steps)


def _start_at(
    pairing: Pairing, steps: Floats, row: int, starts: Floats, gains: Floats
) -> tuple[float, float, int] | None:
    """Of these restarts, the one that fits for longest from the row on: its step, its gain, and its next miss."""
    for ahead in range(row, min(row + 12, len(steps))):
        fits = pairing.rows(slice(ahead, ahead + 1)).fits(gains * pairing.curve.at(steps[ahead] - starts))
        if not fits.any():
            if ahead == row:
                return None
            break
        starts, gains = starts[fits], gains[fits]
    best = None
    for index in _spread(len(starts)):
        start, gain = float(starts[index]), float(gains[index])
        after = int(np.searchsorted(steps, start, side="right"))
        miss = _next_miss(pairing, steps, min(after, row), start, gain)
        if miss > row and (best is None or miss > best[2]):
            best = start, gain, miss
    return best


def _spread(count: int) -> Iterator[int]:
    yield from dict.fromkeys([*range(min(count, 8)), *np.linspace(0, count - 1, 24).astype(int).tolist()])


def _resumed_by_torch(pairing: Pairing) -> Explanation | None:
    """Many of torch's schedulers go on from the optimizer's rate, so a resume gives a curve of its own."""
    curve, miss = pairing.curve, pairing.first_miss
    if not miss or curve.group or not isinstance(curve.schedule.live, TorchStage) or curve.length > _LONGEST_RESUMED:
        return None
    steps = whole(pairing.places + pairing.shift)
    later = pairing.rows(slice(miss, None))
    if distinct(later.values) < 3:
        return None
    stops = range(max(int(steps[miss - 1]) - 1, 1), min(int(steps[miss]), curve.length - 1) + 1)
    roundest = sorted(stops[-_SEARCHED:], key=lambda stop: [stop % size > 0 for size in (100, 50, 10, 5)])
    ways = (("optimizer", False), ("optimizer", True), ("scheduler", False), ("both", True))
    for stop, (restores, built_last) in product(roundest[:_MOST_RESUMES_TRIED], ways):
        after = resumed(curve.schedule, Resume(at=stop, restores=restores, built_last=built_last)).curve
        if not len(after.steps):
            continue
        slack = later.tolerance + (_DRAWN_RESUME * curve.peak if len(after.steps) <= curve.length - stop else 0)
        if np.all(np.abs(np.interp(steps[miss:], after.steps, after.values) - later.values) <= slack):
            return Explanation("restarted", None, partial(_resumed_rate, curve, after), (stop,))
    return None


def _resumed_rate(curve: PlannedCurve, after: Outline, places: Floats) -> Floats:
    resumed_rate = np.interp(places, after.steps, after.values)
    return np.asarray(np.where(places < after.steps[0], curve.at(whole(places)), resumed_rate))


def shifted(pairing: Pairing) -> Explanation | None:
    """The log begins further on in the schedule, as that of a resumed run does if it counts its steps from 0."""
    curve, probe = pairing.curve, pairing.probe
    if distinct(pairing.values) < 4:
        return None
    aheads = curve.table.steps[2:] if curve.length > _SEARCHED * 10 else np.arange(2.0, curve.length)
    for row in (0, 1, 2, len(probe.places) // 2, len(probe.places) - 1):
        aheads = aheads[probe.rows(slice(row, row + 1)).fits(curve.at(whole(probe.places[row]) + aheads))]
    ahead = next((each for each in aheads[:8] if pairing.fits(curve.at(whole(pairing.places) + each)).all()), None)
    if ahead is None:
        return None
    return Explanation("shifted", None, lambda places: curve.at(whole(places) + ahead), (float(ahead),))
