"""Draws from a posterior whose prior is standard normal, by sequential Monte Carlo."""

from collections.abc import Callable

import numpy as np

from schedlab.core.arrays import Floats

_KEPT_SHARE = 0.5
"""Each round takes in as much of the likelihood as leaves this share of the draws effective."""
_MOVES, _LAST_MOVES = 3, 8
_MOST_ROUNDS = 25
_WANTED_ACCEPTANCE = 0.3


def sample(log_likelihood: Callable[[Floats], Floats], count: int, size: int, random: np.random.Generator) -> Floats:
    """`count` draws of `size` numbers. `log_likelihood` takes all the draws at once."""
    draws = random.standard_normal((count, size))
    fits, power, stride = log_likelihood(draws), 0.0, 0.6
    for remaining in reversed(range(_MOST_ROUNDS)):
        rise = _next_rise(fits, 1 - power) if remaining else 1 - power
        power += rise
        is_last = power >= 1 - 1e-9
        kept = np.searchsorted(np.cumsum(_weights(fits, rise)), (np.arange(count) + random.random()) / count)
        draws, fits = draws[np.minimum(kept, count - 1)], fits[np.minimum(kept, count - 1)]
        for _ in range(_LAST_MOVES if is_last else _MOVES):
            # Crank–Nicolson moves around the draws' own Gaussian, which a near-Gaussian posterior nearly always takes.
            mean, root = draws.mean(axis=0), np.linalg.cholesky(np.cov(draws.T) + 1e-9 * np.eye(size))
            here = np.linalg.solve(root, (draws - mean).T).T
            there = np.sqrt(1 - stride**2) * here + stride * random.standard_normal((count, size))
            tried = mean + there @ root.T
            tried_fits = log_likelihood(tried)
            odds = power * (tried_fits - fits) + np.sum(draws**2 - tried**2 + there**2 - here**2, axis=1) / 2
            taken = np.log(random.random(count)) < odds
            draws[taken], fits[taken] = tried[taken], tried_fits[taken]
            stride = float(np.clip(stride * np.exp(taken.mean() - _WANTED_ACCEPTANCE), 0.05, 1))
        if is_last:
            break
    return draws


def _weights(fits: Floats, power: float) -> Floats:
    weights = np.exp(power * (fits - fits.max()))
    return weights / weights.sum()


def _next_rise(fits: Floats, most: float) -> float:
    for rise in most * 0.75 ** np.arange(80):
        if 1 / np.sum(_weights(fits, rise) ** 2) >= _KEPT_SHARE * len(fits):
            break
    return float(rise)
