"""Episodes from a track: as recorded, or drawn to agree with its summaries."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from schedlab.core import limits
from schedlab.core.arrays import Floats, Series
from schedlab.core.errors import InputError
from schedlab.logs.trace import Track

Ints = np.ndarray
_WINDOWS = 120
"""Rows are merged down to about this many for fitting."""
_BURSTS, _EVEN = 1.0, 0.1
"""How much the logarithm of the episode length moves from row to row: in bursts, and once they are spread."""


def check_episodes(count: float, where: str) -> None:
    if count > limits.EPISODES:
        what = f"The run has about {count:,.0f} episodes, and the limit is {limits.EPISODES:,}."
        raise InputError(where, what, "Lower max_steps, or set a longer episode length.")


def starts_of(steps: Floats) -> Floats:
    """Where each summary's episodes begin. A log that begins late says nothing of what came before."""
    first = steps[0] - 3 * np.median(np.diff(steps)) if len(steps) > 1 else 0
    return np.append(0.0 if first <= 0 else steps[0] - np.median(np.diff(steps)), steps[:-1])


def scatter(track: Track) -> Floats:
    """How far each row lies from the line between its neighbours, scaled to be that row's own noise."""
    return np.diff(track.rewards, 2) / np.sqrt(6)


def completed(track: Track, length: float, noise: float | None) -> Track:
    """The track with a clock, and a count and a deviation for each summary. `length` and `noise` fill the gaps."""
    if track.numbered:
        track = replace(track, steps=(track.steps - track.steps[0] + 1) * length, numbered=False)
    if track.rows == "episodes":
        return track
    lengths = _filled(track.lengths, track.steps, length)
    counts = np.maximum(track.steps - starts_of(track.steps), 1) / lengths
    if track.counts is not None:
        counts = np.where(track.counts > 0, track.counts, counts)
    check_episodes(counts.sum(), "The log")
    counts = np.maximum(np.diff(np.round(np.cumsum(counts)), prepend=0), 1)
    if noise is None and track.lows is not None and track.highs is not None and track.deviations is None:
        # The range of n normal values is close to this many deviations.
        spans = np.abs(track.highs - track.lows) / (2 * np.sqrt(np.log(np.maximum(counts, 2))))
        return replace(track, counts=counts, deviations=_filled(spans, track.steps, 0))
    if noise is None and track.deviations is None and len(counts) > 2:
        # Means of n episodes scatter by deviation / √n. The median of the rows nearby ignores a lesson's drop.
        wobbles = np.pad(np.abs(scatter(track)) * np.sqrt(counts[1:-1]), 8, "symmetric")
        return replace(track, counts=counts, deviations=1.4826 * np.median(sliding_window_view(wobbles, 15), axis=1))
    return replace(track, counts=counts, deviations=_filled(track.deviations, track.steps, noise or 0))


def one_at_a_time(track: Track) -> Track:
    """Episodes that end at the same step are moved a hair apart, so that the lessons are tested after each."""
    if track.rows != "episodes":
        return track
    return replace(
        track, steps=track.steps + 1e-6 * (np.arange(len(track.steps)) - np.searchsorted(track.steps, track.steps))
    )


def _filled(values: Floats | None, steps: Floats, default: float) -> Floats:
    if values is None or not np.any(known := np.isfinite(values)):
        return np.full(len(steps), default)
    return np.interp(steps, steps[known], values[known])


@dataclass(frozen=True)
class Stretch:
    """The part of a log that was spent in one combination of lessons."""

    levels: Floats
    start: float
    stop: float


@dataclass(frozen=True)
class Windows:
    """A log in at most a few hundred rows. A row that a lesson change falls in has `before` unlike `after`."""

    middles: Floats
    widths: Floats
    counts: Floats
    means: Floats
    variances: Floats
    highs: Floats
    before: Floats
    after: Floats
    early: Floats
    """The share of the row's episodes that came before the change."""
    stated_lengths: Floats
    """The mean steps of the row's episodes, where the log gives their length, and else NaN."""

    @property
    def has_bursts(self) -> bool:
        """Whether agents finish together, so that the rows' counts swing."""
        return len(self.counts) > 3 and _swing(self.widths / self.counts) > _BURSTS

    def lengths(self) -> Floats:
        """The steps for each episode. Agents that finish together log bursts, which are spread over the rows around."""
        lengths, rows = self.widths / self.counts, 1
        while self.has_bursts and rows < len(lengths) and _swing(lengths) > _EVEN:
            rows = 2 * rows + 1
            around = sliding_window_view(np.pad([self.widths, self.counts], [(0, 0), (rows // 2,) * 2]), rows, axis=1)
            widths, counts = around.sum(axis=2)
            lengths = widths / counts
        return lengths


class Logged:
    """One completed track as single episodes, split by the lessons that it names."""

    def __init__(self, track: Track, parameters: list[str], rng: np.random.Generator) -> None:
        self.track = track
        rows = len(track.steps)
        self.after = np.array([track.lessons[name] for name in parameters]).reshape(len(parameters), rows).T
        self.counts: Ints = np.ones(rows, np.intp) if track.counts is None else track.counts.astype(np.intp)
        self.starts = starts_of(track.steps)
        self.resolution = float(np.median(track.steps - self.starts)) if track.rows == "summaries" else 0.0
        self.before = self.after
        if track.rows == "summaries":
            first = self.after[:1] if self.starts[0] > 0 else np.zeros_like(self.after[:1])
            self.before = np.concatenate([first, self.after[:-1]])
        self.changed = np.flatnonzero(np.any(np.diff(self.after, axis=0, prepend=self.before[:1]) != 0, axis=1))
        if len(self.changed) > limits.LESSONS:
            what = f"Its lesson numbers change more than the limit of {limits.LESSONS} times."
            raise InputError("The log", what, "Rename or remove its lesson column.")
        self.early, splits = self._splits()
        edges = [self.starts[0] or -1.0, *splits, track.steps[-1]]
        levels = [self.before[0], *self.after[self.changed]]
        self.stretches = [Stretch(*parts) for parts in zip(levels, edges, edges[1:], strict=False)]
        if track.rows == "episodes":
            self.steps, self.rewards = track.steps, track.rewards
        else:
            self.steps, self.rewards = self._steps(splits), self._rewards(rng)

    def _splits(self) -> tuple[Floats, Floats]:
        """Where each change fell within its summary: in the middle, unless the episodes' lengths tell better."""
        early, starts, rows = np.ones(len(self.counts)), self.starts, self.changed
        if self.track.rows == "episodes":
            return early, starts[rows]
        widths = np.maximum(self.track.steps - starts, 1)
        rates = self.counts / widths
        old, new = rates[np.maximum(rows - 1, 0)], rates[np.minimum(rows + 1, len(rates) - 1)]
        telling = (rows > 0) & (np.abs(np.log(old / new)) > 0.4) & ~np.isin(rows - 1, rows)
        share = np.clip(np.where(telling, (rates[rows] - new) / np.where(telling, old - new, 1), 0.5), 0.05, 0.95)
        early[rows] = np.where(telling, share * old / (share * old + (1 - share) * new), 0.5)
        return early, np.minimum(starts[rows] + share * widths[rows], self.track.steps[rows])

    def _steps(self, splits: Floats) -> Floats:
        ended = np.cumsum(self.counts, dtype=float)
        at_splits = (ended - self.counts * (1 - self.early))[self.changed]
        counts = np.append(0, np.insert(ended, self.changed, at_splits))
        steps = np.append(self.starts[0], np.insert(self.track.steps, self.changed, splits))
        return np.interp(np.arange(1, ended[-1] + 1), counts, steps)

    @cached_property
    def _rows(self) -> Ints:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def _rewards(self, rng: np.random.Generator) -> Floats:
        """Each summary's episodes, with its histogram, mean, deviation and range, as far as it has them."""
        track, rows, counts = self.track, self._rows, self.counts
        assert track.deviations is not None
        rewards = rng.standard_normal(len(rows))
        for histogram, end, count in zip(track.histograms or (), np.cumsum(counts), counts, strict=False):
            if histogram is not None:
                ranks = (rng.permutation(count) + 0.5) / count * histogram.counts.sum()
                buckets = np.searchsorted(np.cumsum(histogram.counts), ranks)
                lefts, rights = histogram.lefts[buckets], histogram.rights[buckets]
                rewards[end - count : end] = lefts + (rights - lefts) * rng.random(count)
        lows, highs = (np.full(len(counts), np.nan) if x is None else x for x in (track.lows, track.highs))
        for _ in range(6):  # Holding them within the range moves the mean, so it takes a few rounds.
            rewards -= (np.bincount(rows, rewards) / counts)[rows]
            spread = np.sqrt(np.bincount(rows, rewards**2) / counts)
            scale = np.divide(track.deviations, spread, out=np.zeros_like(spread), where=spread > 1e-12)
            rewards = np.fmax(np.fmin(rewards * scale[rows] + track.rewards[rows], highs[rows]), lows[rows])
        return rewards

    def between(self, start: float, stop: float, rng: np.random.Generator) -> Series:
        """The episodes of `start < step <= stop`. Those of a summary come in a new order each time."""
        first, end = np.searchsorted(self.steps, [start, stop], side="right")
        if self.track.rows == "episodes" or first >= end:
            return Series(self.steps[first:end], self.rewards[first:end])
        return Series(self.steps[first:end], self._shuffled(first, end, rng))

    @cached_property
    def _leans(self) -> tuple[Floats, Floats]:
        """Within a summary, better episodes lean late while the reward rises, and early where a new lesson lowers it.

        Gives each episode's lean, and each summary's room for chance.
        """
        means, rows = self.track.rewards, self._rows
        assert self.track.deviations is not None
        deviations = np.maximum(self.track.deviations, 1e-30)
        rises = np.gradient(means) / deviations if len(means) > 1 else np.zeros(1)
        correlations = rises / np.sqrt(12)
        correlations[self.changed] = np.minimum(rises[self.changed], 0)
        correlations = np.clip(correlations, -0.9, 0.9)
        return (correlations / deviations)[rows] * (self.rewards - means[rows]), np.sqrt(1 - correlations**2)

    def _shuffled(self, first: int, end: int, rng: np.random.Generator) -> Floats:
        low, high = np.searchsorted(self._rows, [self._rows[first], self._rows[end - 1] + 1])
        if high - low > 4 * (end - first):  # A small part of a huge summary: drawing with replacement is as good.
            rows = self._rows[first:end]
            return self.rewards[np.searchsorted(self._rows, rows) + rng.integers(self.counts[rows])]
        leans, spreads = self._leans
        keys = leans[low:high] + spreads[self._rows[low:high]] * rng.standard_normal(high - low)
        order = np.argsort(self._rows[low:high] + np.arctan(keys) / 4)
        return self.rewards[low:high][order[first - low : end - low]]

    @cached_property
    def windows(self) -> Windows:
        steps, rows = self.track.steps, len(self.counts)
        wanted = min(_WINDOWS, max(len(self.steps) // 20, 3)) if self.track.rows == "episodes" else _WINDOWS
        cuts = np.linspace(0, rows, min(rows, wanted), endpoint=False).astype(np.intp)
        alone = self.changed + 1 if self.track.rows == "summaries" else self.changed
        firsts = np.unique(np.concatenate([cuts, self.changed, alone[alone < rows]]))
        lasts = np.append(firsts[1:], rows) - 1
        counts = np.add.reduceat(self.counts, firsts)
        offsets = np.cumsum(counts) - counts
        means = np.add.reduceat(self.rewards, offsets) / counts
        variances = np.add.reduceat((self.rewards - np.repeat(means, counts)) ** 2, offsets) / counts
        highs = self.track.rewards if self.track.rows == "episodes" else self.track.highs
        lengths = np.full(rows, np.nan) if self.track.lengths is None else self.track.lengths
        return Windows(
            (self.starts[firsts] + steps[lasts]) / 2,
            np.maximum(steps[lasts] - self.starts[firsts], 1),
            counts.astype(float),
            means,
            variances,
            np.full(len(firsts), np.nan) if highs is None else np.fmax.reduceat(highs, firsts),
            self.before[firsts],
            self.after[lasts],
            self.early[firsts],
            np.add.reduceat(np.maximum(lengths, 1) * self.counts, firsts) / counts,
        )


def _swing(lengths: Floats) -> float:
    return float(np.mean(np.abs(np.diff(np.log(lengths)))))
