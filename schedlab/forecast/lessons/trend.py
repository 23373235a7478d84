"""A positive quantity over a run: one smooth curve in time, times a factor for each lesson.

Its logarithm is linear in a set of weights with normal priors, so the weights' uncertainty is normal too, and
curves can be drawn from it. They spread out by themselves where the log has no data. How wiggly the curve is, and
how much each window wobbles beyond its sampling noise, are chosen by the evidence of the data.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from schedlab.core.arrays import Floats

_KNOTS = 16
_ROUGHNESS = (0.1, 0.2, 1.5)
"""How far the curve may wander over the span, in the prior's units. The evidence picks one."""
_WOBBLES = (0.02, 0.06, 0.2)
"""Likewise for a window's own wobble."""
_SLOPE, _BEND = 3.0, 5.0
"""The deviation of the slope, and of its change over the span."""


@dataclass(frozen=True)
class Prior:
    """Sizes in the logarithm of the quantity."""

    unit: float
    """How much it moves over a run."""
    slope: float
    """The change that is expected over the span, in units."""
    jump: float
    """The change that is expected at a new lesson, in units."""
    jump_spread: float
    tilt: float
    """How much a new lesson may change the slope."""
    logged_share: float
    """The log's share of the span. A short log leaves the curve less room."""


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

    def likeliest(self) -> DrawnTrend:
        return self._with(self.weights)

    def draw(self, rng: np.random.Generator) -> DrawnTrend:
        return self._with(self.weights + self.root @ rng.standard_normal(self.root.shape[1]))

    def _with(self, weights: Floats) -> DrawnTrend:
        jumps = len(weights) - 2 * len(self.pivots)
        tilts = jumps + len(self.pivots)
        return DrawnTrend(weights[:jumps], weights[jumps:tilts], weights[tilts:], self.pivots)


def knots_to(end: float) -> Floats:
    """Times are scaled so that the log ends at 1, and the forecast at `end`."""
    return np.concatenate([np.linspace(0, 1, _KNOTS, endpoint=False), np.linspace(1, max(end, 1.1), 4, endpoint=False)])


def basis(times: Floats, knots: Floats) -> Floats:
    """A level, a slope, a change of slope at each knot, and a rise after each."""
    past = np.maximum(times[:, None] - knots, 0)
    gaps = np.diff(knots, append=2 * knots[-1] - knots[-2])
    return np.column_stack([np.ones(len(times)), times, past * np.sqrt(gaps), np.minimum(past, gaps) / np.sqrt(gaps)])


def fit(
    times: Floats, entered: Floats, runs: np.ndarray, values: Floats, variances: Floats, prior: Prior, knots: Floats
) -> Trend:
    """`entered[i, j]` is the share of window i that came after lesson change j. `variances` are those of `values`."""
    jumps, pooled = entered.shape[1], int(runs.max()) + 1
    own = np.eye(pooled)[runs] if 1 < pooled <= 50 else np.empty((len(runs), 0))  # Each pooled run's own level
    pivots = np.min(np.where(entered > 0, times[:, None], 0.5 + 0.5 * entered.any(axis=0)), axis=0)
    smooth = basis(times, knots)
    design = np.column_stack([smooth, entered, entered * (times[:, None] - pivots), own, own * times[:, None]])
    shared = smooth.shape[1] + 2 * jumps
    centre = np.zeros(design.shape[1])
    centre[0], centre[shared - 2 * jumps : shared - jumps] = np.log(values).mean(), prior.jump * prior.unit
    share = prior.logged_share
    centre[1] = prior.slope * share * prior.unit
    # A window that holds a change is also unsure of where it fell.
    mixed = np.sum((entered > 0) & (entered < 1), axis=1) * (prior.jump_spread * prior.unit) ** 2 / 12

    def solve(roughness: float, wobble: float, logs: Floats) -> tuple[float, Floats, Floats]:
        curve = np.repeat([_BEND * share**1.5, roughness * share**0.5], len(knots))
        rest = np.repeat([prior.jump_spread, prior.tilt * share, 0.2], [jumps, jumps, 2 * own.shape[1]])
        scales = prior.unit * np.concatenate([[5, _SLOPE * share], curve, rest])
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
