"""Where a logged quantity goes after the log's end: its mean reward, or the logarithm of its episode length.

The quantity has a level and a slope, and both wander. Each row also wobbles beyond its sampling noise. The log says
how much, but a short one says little, so every answer that it leaves open is drawn in turn. Nor does any log foretell
a breakthrough or a collapse: each draw gets a share of both.

Time is the logarithm of the run's age, since a run that is twice as old takes twice as long to change as much.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats

_RUNGS = np.array([-1.5, -0.5, 0.5, 1.5])
"""The wander and the wobble are each tried at these deviations from their usual size."""
_RUNG_FACTOR = 3.0
_HEAD_START = 0.25
"""A run's age is counted from this share of the log before its start, so that the first rows stay within reach."""
_LEVEL_SPREAD = 5.0


@dataclass(frozen=True)
class Prior:
    """What other runs did. Sizes are in the quantity's own scale, for each factor of e in the run's age."""

    slope: float
    slope_spread: float
    fading: float
    """The rate at which the present slope dies away."""
    wander: float
    """The usual size of the level's random walk."""
    bend: float
    """The size of the slope's random walk, in times that of the level."""
    wobble: float
    rise: float
    """The median size of a rise that the log does not foretell."""
    fall: float
    surprise_spread: float
    """The deviation of the logarithm of both. It is large, so a few draws break through or collapse."""
    jump: float
    """The deviation of the change of level at a new lesson."""
    tilt: float
    """Likewise for the slope."""


class Rows(NamedTuple):
    """A log in a few dozen rows, which are the wider the older they are."""

    steps: Floats
    """The middle of each."""
    values: Floats
    variances: Floats
    """Of each value, by its sampling noise alone."""
    sizes: Floats
    """How many of the log's own rows each holds."""
    entered: Floats
    """For each row and each lesson change, the share of the row that came after the change."""
    changes: Floats
    """The step of each lesson change."""
    end: float


class Paths(NamedTuple):
    """A row for each draw."""

    starts: Floats
    """The level at the log's end."""
    gains: Floats
    """The change since then, with a column for each step that was asked for."""
    wobbles: Floats
    """The deviation of one of the log's rows from that path, beyond its sampling noise."""


def age(steps: Floats, end: float) -> Floats:
    """It is 0 at the log's end.

    >>> age(np.array([100.0, 225.0]), 100).round(3).tolist()
    [0.0, 0.693]
    """
    return np.log((steps / end + _HEAD_START) / (1 + _HEAD_START))


class Outlook:
    """A Gaussian process in units of `scale`, for each of a grid of wanders and wobbles."""

    def __init__(self, rows: Rows, scale: float, prior: Prior) -> None:
        self.scale, self.prior, self.end = scale, prior, rows.end
        wander_rungs, wobble_rungs = (grid.ravel() for grid in np.meshgrid(_RUNGS, _RUNGS))
        self._wanders = prior.wander * _RUNG_FACTOR**wander_rungs
        self._wobbles = prior.wobble * _RUNG_FACTOR**wobble_rungs

        ages = age(rows.steps, rows.end)
        self._origin = float(rows.values[-1])
        unexpected = (rows.values - self._origin) / scale - prior.slope * ages
        spreads = np.array([_LEVEL_SPREAD, prior.slope_spread])
        line = np.column_stack([np.ones(len(ages)), ages]) * spreads
        lower = np.linalg.cholesky(self._covariances(rows, ages) + line @ line.T)
        solved = np.linalg.solve(lower, np.column_stack([unexpected, line * spreads])[None])
        residuals, reaches = solved[:, :, 0], solved[:, :, 1:]

        self._centres = np.einsum("gri,gr->gi", reaches, residuals) + np.array([0, prior.slope])
        left_open = np.diag(spreads**2 + 1e-9) - reaches.transpose(0, 2, 1) @ reaches
        self._roots = np.linalg.cholesky(left_open)
        evidence = -(residuals**2).sum(axis=1) / 2 - np.log(np.diagonal(lower, axis1=1, axis2=2)).sum(axis=1)
        evidence -= (wander_rungs**2 + wobble_rungs**2) / 2
        weights = np.exp(evidence - evidence.max())
        self._shares = np.cumsum(weights / weights.sum())[:-1]

    def _covariances(self, rows: Rows, ages: Floats) -> Floats:
        """How the rows part from the line through the present level, for each wander and wobble."""
        prior = self.prior
        nearer, further = np.minimum.outer(-ages, -ages), np.maximum.outer(-ages, -ages)
        walk = nearer + prior.bend**2 * nearer**2 * (further / 2 - nearer / 6)
        jumps = prior.jump * (1 - rows.entered)
        tilts = prior.tilt * np.maximum(age(rows.changes, rows.end) - ages[:, None], 0)
        # A row that holds a change is also unsure of where it fell.
        mixed = prior.jump**2 * np.sum(rows.entered * (1 - rows.entered), axis=1) / 3
        fixed = jumps @ jumps.T + tilts @ tilts.T + np.diag(rows.variances / self.scale**2 + mixed)
        wanders, wobbles = self._wanders[:, None, None], self._wobbles[:, None, None]
        return fixed + wanders**2 * walk + wobbles**2 * np.diag(1 / rows.sizes)

    def draw(self, steps: Floats, rng: np.random.Generator, count: int = 1) -> Paths:
        """`steps` rise from the log's end."""
        prior, ages = self.prior, age(steps, self.end)
        picks = np.searchsorted(self._shares, rng.random(count))
        levels, slopes = (self._centres[picks] + (self._roots[picks] @ rng.standard_normal((count, 2, 1)))[..., 0]).T
        gaps = np.diff(ages, prepend=0)
        walks = self._wanders[picks, None] * np.sqrt(gaps) * rng.standard_normal((2, count, len(ages)))
        turning = slopes[:, None] + prior.bend * walks[0].cumsum(axis=1)
        foreseen = np.cumsum(turning * np.exp(-prior.fading * (ages - gaps / 2)) * gaps + walks[1], axis=1)
        rises, falls = rng.lognormal(0, prior.surprise_spread, (2, count, 1))
        gains = foreseen + (prior.rise * rises - prior.fall * falls) * ages
        return Paths(self._origin + self.scale * levels, self.scale * gains, self.scale * self._wobbles[picks])
