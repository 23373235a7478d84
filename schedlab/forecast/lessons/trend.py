"""A positive quantity over a log: one smooth curve in time, times a factor for each lesson.

Its logarithm is linear in a set of weights with normal priors, so the weights' uncertainty is normal too, and
curves can be drawn from it. They spread out by themselves where the log has no data. How wiggly the curve is, and
how much each window wobbles beyond its sampling noise, are chosen by the evidence of the data.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from schedlab.core.arrays import Floats

_KNOTS = np.linspace(0, 1, 16, endpoint=False)
"""Times are scaled so that the log ends at 1."""
_ROUGHNESS = (0.1, 0.2, 1.5)
"""How far the curve may wander over the log, in the prior's units. The evidence picks one."""
_WOBBLES = (0.02, 0.06, 0.2)
"""Likewise for a window's own wobble."""
_SLOPE, _BEND = 3.0, 5.0
"""The deviation of the slope, and of its change over the log."""


@dataclass(frozen=True)
class Prior:
    """Sizes in the logarithm of the quantity."""

    unit: float
    """How much it moves over a run."""
    slope: float
    """The change that is expected over the log, in units."""
    jump: float
    """The change that is expected at a new lesson, in units."""
    jump_spread: float
    tilt: float
    """How much a new lesson may change the slope."""


@dataclass(frozen=True)
class DrawnTrend:
    weights: Floats
    jumps: Floats
    tilts: Floats
    pivots: Floats

    def at(self, basis: Floats, entered: Floats) -> Floats:
        """The logarithm at each row of `basis`, after the lesson changes that are 1 in `entered`."""
        return basis @ self.weights + entered @ self.jumps + (basis[:, 1:2] - self.pivots) @ (entered * self.tilts)


@dataclass(frozen=True)
class Trend:
    weights: Floats
    root: Floats
    """The weights' covariance is `root @ root.T`."""
    pivots: Floats
    """When each lesson change was logged."""
    wobble: float

    def draw(self, rng: np.random.Generator) -> DrawnTrend:
        weights = self.weights + self.root @ rng.standard_normal(self.root.shape[1])
        jumps = len(weights) - 2 * len(self.pivots)
        tilts = jumps + len(self.pivots)
        return DrawnTrend(weights[:jumps], weights[jumps:tilts], weights[tilts:], self.pivots)


def basis(times: Floats) -> Floats:
    """A level, a slope, a change of slope at each knot, and a rise after each."""
    past, gap = np.maximum(times[:, None] - _KNOTS, 0), 1 / len(_KNOTS)
    return np.column_stack([np.ones(len(times)), times, past * np.sqrt(gap), np.minimum(past, gap) / np.sqrt(gap)])


def fit(times: Floats, entered: Floats, runs: np.ndarray, values: Floats, variances: Floats, prior: Prior) -> Trend:
    """`entered[i, j]` is the share of window i that came after lesson change j. `variances` are those of `values`."""
    jumps, pooled = entered.shape[1], int(runs.max()) + 1
    own = np.eye(pooled)[runs] if 1 < pooled <= 50 else np.empty((len(runs), 0))  # Each pooled run's own level
    pivots = np.min(np.where(entered > 0, times[:, None], 0.5 + 0.5 * entered.any(axis=0)), axis=0)
    smooth = basis(times)
    design = np.column_stack([smooth, entered, entered * (times[:, None] - pivots), own, own * times[:, None]])
    shared = smooth.shape[1] + 2 * jumps
    centre = np.zeros(design.shape[1])
    centre[0], centre[shared - 2 * jumps : shared - jumps] = np.log(values).mean(), prior.jump * prior.unit
    centre[1] = prior.slope * prior.unit
    # A window that holds a change is also unsure of where it fell.
    mixed = np.sum((entered > 0) & (entered < 1), axis=1) * (prior.jump_spread * prior.unit) ** 2 / 12

    def solve(roughness: float, wobble: float, logs: Floats) -> tuple[float, Floats, Floats]:
        curve = np.repeat([_BEND, roughness], len(_KNOTS))
        rest = np.repeat([prior.jump_spread, prior.tilt, 0.2], [jumps, jumps, 2 * own.shape[1]])
        scales = prior.unit * np.concatenate([[5, _SLOPE], curve, rest])
        fitted = np.exp(logs)
        noise = np.sqrt(variances / fitted**2 + mixed + (wobble * prior.unit) ** 2)
        scaled = design * scales / noise[:, None]
        targets = (logs + np.clip(values / fitted - 1, -1, 2) - design @ centre) / noise
        lower = np.linalg.cholesky(scaled.T @ scaled + np.eye(len(scales)))
        inverse = np.linalg.inv(lower)
        projected = inverse @ (scaled.T @ targets)
        evidence = (projected @ projected - targets @ targets) / 2 - np.log(np.diag(lower)).sum() - np.log(noise).sum()
        root = scales[:, None] * inverse.T
        return evidence, centre + root @ projected, root

    logs = np.log(values)
    for _ in range(3):  # The noise of a logarithm depends on the fitted value, not on the window's own.
        logs = np.clip(design @ solve(0.2, 0.15, logs)[1], *np.log([values.min(), values.max()]))
    fits = {choice: solve(*choice, logs) for choice in product(_ROUGHNESS, _WOBBLES)}
    (_, wobble), (_, weights, root) = max(fits.items(), key=lambda item: item[1][0])
    return Trend(weights[:shared], root[:shared], pivots, wobble * prior.unit)
