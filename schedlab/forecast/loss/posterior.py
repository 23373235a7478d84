"""All the laws that some logged runs allow, as equally likely draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.loss import misfit, priors
from schedlab.forecast.loss.law import History, Shape, Units, history, terms
from schedlab.forecast.loss.rates import Rates
from schedlab.forecast.loss.sampling import sample

DRAWS = 400
_IMPOSSIBLE = -1e12
_LEAST_NOISE = 0.004
"""In units of the slope. However smooth a log is, the law is not held to it more closely than this."""


class Points(NamedTuple):
    """One run's losses as they are fitted: means of neighbouring rows, each with its standard error."""

    rates: Rates
    steps: Floats
    losses: Floats
    errors: Floats

    def first(self, count: int) -> "Points":
        rates = self.rates.until(self.steps[count - 1])
        return Points(rates, self.steps[:count], self.losses[:count], self.errors[:count])


@dataclass(frozen=True, eq=False)
class Posterior:
    """Each array has a row for each draw."""

    units: Units
    first_area: float
    shape: Shape
    level: Floats
    slope: Floats
    gain: Floats
    misfit: Floats
    shared_weights: Floats
    own_weights: tuple[Floats, ...]
    """For each logged run."""

    def losses(self, past: History, run: int | None = None) -> Floats:
        """For each draw and step. With `run`, that logged run's own luck is carried on."""
        progress, annealing = terms(past, self.shape, self.first_area)
        found = self.level[:, None] + self.slope[:, None] * progress + self.gain[:, None] * annealing
        found += self.shared_weights @ misfit.shared_bumps(past, self.first_area).T
        if run is not None:
            found += self.own_weights[run] @ misfit.own_bumps(np.maximum(past.area, self.first_area)).T
        return found


def fit_posterior(runs: Sequence[Points], units: Units, draws: int = DRAWS) -> Posterior:
    """The same runs always give the same draws."""
    random = np.random.default_rng(0)
    fitting = _Likelihood(runs, units)
    constants = priors.constants(sample(fitting, draws, priors.COUNT, random), fitting.first_area)
    line = fitting.regression(constants)
    slope = np.abs(line.slope + random.standard_normal(draws) / np.sqrt(line.slope_precision))
    level = line.mean_loss - slope * line.mean_curve + random.standard_normal(draws) / np.sqrt(line.level_precision)
    residuals = fitting.losses - level[:, None] * fitting.ones - slope[:, None] * line.curves
    # Weights from the prior, each moved by what it leaves unexplained, are draws from the posterior (Matheron's rule).
    size = (constants.misfit * fitting.scale)[:, None]
    weights = size * random.standard_normal((draws, fitting.bumps.shape[1]))
    noise = constants.noise[:, None] * random.standard_normal(residuals.shape)
    weights += size**2 * ((residuals - weights @ fitting.bumps.T - noise) * line.precisions) @ fitting.bumps
    shared, own = np.split(weights, [fitting.shared_count], axis=1)
    return Posterior(
        units,
        fitting.first_area,
        constants.shape,
        level,
        slope,
        slope * constants.gain,
        size[:, 0],
        shared,
        tuple(np.split(own, len(runs), axis=1)),
    )


class _Regression(NamedTuple):
    """The loss on the law's curve, for each draw."""

    curves: Floats
    precisions: Floats
    mean_loss: Floats
    mean_curve: Floats
    level_precision: Floats
    slope: Floats
    slope_precision: Floats
    squares: Floats


class _Likelihood:
    """Of the constants in which the law is not linear. The level, the slope and the bumps are integrated out.

    The points are scaled by their errors and rotated so that they are independent, whatever the size of the misfit.
    """

    def __init__(self, runs: Sequence[Points], units: Units) -> None:
        from scipy.linalg import block_diag  # It is slow to import, and the app's first screen needs none.

        self.pasts = [history(run.rates, run.steps, units) for run in runs]
        self.first_area = min(float(past.area[0]) for past in self.pasts)
        losses, errors = np.concatenate([run.losses for run in runs]), np.concatenate([run.errors for run in runs])
        typical = self._curves(priors.TYPICAL)[0]
        self.scale = float(np.std(losses) / np.std(typical))
        """A first guess at the slope."""
        errors = np.hypot(errors, _LEAST_NOISE * self.scale)
        shared = np.vstack([misfit.shared_bumps(past, self.first_area) for past in self.pasts])
        own = block_diag(*(misfit.own_bumps(past.area) for past in self.pasts))
        bumps = np.hstack([shared, own]) / errors[:, None]
        spreads, rotation = np.linalg.eigh(bumps @ bumps.T)
        self.spreads, self.shared_count = np.maximum(spreads, 0), shared.shape[1]
        self.rotation = rotation / errors[:, None]
        self.bumps, self.losses, self.ones = rotation.T @ bumps, losses @ self.rotation, self.rotation.sum(axis=0)

    def _curves(self, constants: priors.Constants) -> Floats:
        by_run = (terms(past, constants.shape, self.first_area) for past in self.pasts)
        return np.hstack([progress + constants.gain[:, None] * annealing for progress, annealing in by_run])

    def regression(self, constants: priors.Constants) -> _Regression:
        curves = self._curves(constants) @ self.rotation
        precisions = 1 / (constants.noise[:, None] ** 2 + (constants.misfit[:, None] * self.scale) ** 2 * self.spreads)
        total = precisions @ self.ones**2
        mean_loss, mean_curve = precisions @ (self.losses * self.ones) / total, precisions * curves @ self.ones / total
        x, y = curves - mean_curve[:, None] * self.ones, self.losses - mean_loss[:, None] * self.ones
        spread = np.sum(precisions * x**2, axis=1)
        slope = np.sum(precisions * x * y, axis=1) / spread
        squares = np.sum(precisions * (y - slope[:, None] * x) ** 2, axis=1)
        return _Regression(curves, precisions, mean_loss, mean_curve, total, slope, spread, squares)

    def __call__(self, scores: Floats) -> Floats:
        with np.errstate(all="ignore"):
            line = self.regression(priors.constants(scores, self.first_area))
            volume = np.log(line.precisions).sum(axis=1) - np.log(line.level_precision * line.slope_precision)
            # The slope's prior is even in its logarithm, as far down as the data can tell it from 0.
            slope = np.hypot(line.slope, line.slope_precision**-0.5)
            found = (volume - line.squares) / 2 - np.log(slope)
        return np.where(np.isfinite(found) & (line.slope > 0), found, _IMPOSSIBLE)
