"""A log's windows, merged into the few rows that an `Outlook` is fitted to."""

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.lessons.outlook import Rows
from schedlab.runs.episodes import Windows

_GROWTH = 1.25
"""Going back from the log's end, each merged row is about this many times as wide as the one before."""
_LENGTH_NOISE = 0.3
"""The variance of the logarithm of one episode's length."""
_PARTS = np.array([0, 0.5, 0.75])
"""Where the rows of a log with bursts begin, as shares of its windows."""


class _Merged:
    """Windows in groups, which begin at the indices `firsts`."""

    def __init__(self, windows: Windows, firsts: np.ndarray, end: float) -> None:
        self.windows, self.firsts, self.end = windows, firsts, end
        self.counts, self.widths = self.total(windows.counts), self.total(windows.widths)
        self.sizes = self.total(np.ones(len(windows.counts)))

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.firsts)

    def rows(self, values: Floats, variances: Floats) -> Rows:
        windows, changed = self.windows, _changed(self.windows)
        early = np.where(np.any(windows.before != windows.after, axis=1), windows.early, 0)[changed]
        indices = np.arange(len(windows.counts))[:, None]
        entered = np.where(indices == changed, 1 - early, indices > changed)
        shares = self.total(entered * windows.widths[:, None]) / self.widths[:, None]
        steps = self.total(windows.middles * windows.widths) / self.widths
        changes = windows.middles[changed] + windows.widths[changed] * (early - 0.5)
        return Rows(steps, values, variances, self.sizes, shares, changes, self.end)


def _changed(windows: Windows) -> np.ndarray:
    """The indices of the windows that end in other lessons than the one before."""
    before = np.concatenate([windows.before[:1], windows.after[:-1]])
    return np.flatnonzero(np.any(before != windows.after, axis=1))


def _wider_with_age(windows: Windows, end: float) -> _Merged:
    """A window that a lesson change falls in stays by itself."""
    last, changed = len(windows.counts) - 1, _changed(windows)
    back = np.floor(4 * (_GROWTH ** np.arange(40) - 1)).astype(np.intp)
    return _Merged(windows, np.unique(np.clip(np.concatenate([last - back, changed, changed + 1]), 0, last)), end)


def reward_rows(windows: Windows, end: float) -> Rows:
    merged = _wider_with_age(windows, end)
    means = merged.total(windows.means * windows.counts) / merged.counts
    # A few episodes tell little of their own deviation, so the rows beside them count too.
    squares = np.convolve(merged.total(windows.variances * windows.counts), [1, 2, 1])[1:-1]
    freedom = np.convolve(merged.counts - merged.sizes, [1, 2, 1])[1:-1]
    return merged.rows(means, squares / np.maximum(freedom, 1) / merged.counts)


def length_rows(windows: Windows, end: float) -> Rows:
    """The logarithm of the episode length."""
    if windows.has_bursts:
        return _counted_in_parts(windows, end)
    merged = _wider_with_age(windows, end)
    # The logged lengths lack episodes that are still running. Where the counts disagree, neither is trusted.
    counted = np.log(merged.widths / merged.counts)
    stated = np.log(merged.total(windows.stated_lengths * windows.counts) / merged.counts)
    stated = np.where(np.isnan(stated), counted, stated)
    return merged.rows((counted + stated) / 2, _LENGTH_NOISE / merged.counts + (counted - stated) ** 2)


def _counted_in_parts(windows: Windows, end: float) -> Rows:
    """Where agents finish together, only the count over many windows tells the length. It may be off by one burst."""
    merged = _Merged(windows, np.unique((len(windows.counts) * _PARTS).astype(np.intp)), end)
    bursts = np.maximum.reduceat(windows.counts, merged.firsts) / merged.counts
    return merged.rows(np.log(merged.widths / merged.counts), _LENGTH_NOISE / merged.counts + bursts**2 / 6)
