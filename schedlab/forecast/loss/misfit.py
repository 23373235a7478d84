"""The law's own error: smooth bumps that a fit may add to it, and what no logged run can show."""

from collections.abc import Sequence

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.loss.law import History, depth
from schedlab.forecast.loss.priors import TYPICAL
from schedlab.forecast.loss.rates import Rates

_LOG_AREAS = (-8, 6)
_PROGRESS_WIDTH = 0.7
"""In the logarithm of the area."""
_ANNEALING_WIDTHS = (1.5, 0.4)
"""In the logarithm of the area, and in the depth."""
_ANNEALING_SIZE = 3.5
"""Of the misfit, after a whole decay. The law is less sure of what a decay gains than of its power law."""
_OWN_WIDTH = 0.5
OWN_SIZE = 0.5
TRANSFER = 0.1
"""The error on a schedule that is a whole peak away from every logged one, in units of the law's slope and gain."""
_LONGER = 0.5
"""The distance that a run e times as long adds."""
_COMPARED_STEPS = 256


def _bumps(places: Floats, low: float, high: float, width: float) -> Floats:
    """With standard normal weights, their sum is a smooth curve of deviation 1."""
    centres = np.arange(low, high + width, width)
    heights = np.exp(-(((np.clip(places, low, high)[:, None] - centres) / width) ** 2))
    return heights / np.linalg.norm(heights, axis=1, keepdims=True)


def shared_bumps(past: History, first_area: float) -> Floats:
    """What all runs of a model share: a power law that is not quite one, and a gain that is not quite constant."""
    area = np.maximum(past.area, first_area)
    log_area, annealed = np.log(area), depth(past, TYPICAL.shape)[0]
    of_progress = _bumps(log_area, *_LOG_AREAS, _PROGRESS_WIDTH) * np.maximum(area**-0.5, 1)[:, None]
    by_area, by_depth = (
        _bumps(log_area, *_LOG_AREAS, _ANNEALING_WIDTHS[0]),
        _bumps(annealed, 0, 1, _ANNEALING_WIDTHS[1]),
    )
    of_annealing = (by_area[:, :, None] * by_depth[:, None, :]).reshape(len(area), -1)
    return np.hstack([of_progress, _ANNEALING_SIZE * annealed[:, None] * of_annealing])


def own_bumps(area: Floats) -> Floats:
    """What sets one run apart from another of the same schedule: an offset, and a slow drift."""
    drift = _bumps(np.log(area), *_LOG_AREAS, _OWN_WIDTH) * np.maximum(0.5 / area, 1)[:, None]
    return OWN_SIZE * np.column_stack([np.ones(len(area)), drift])


def distance(rates: Rates, others: Sequence[Rates], steps: Floats, peak: float) -> Floats:
    """At each step, how unlike the nearest of `others` the rates have been so far, in peaks."""
    compared = np.linspace(0, max(rates.length, steps.max()), _COMPARED_STEPS)
    own, found = rates.at(compared), []
    for other in others:
        squares = np.cumsum(((own - other.at(compared)) / peak) ** 2) / np.arange(1, _COMPARED_STEPS + 1)
        longer = _LONGER * np.log(np.maximum(steps / other.length, 1))
        found.append(np.sqrt(np.interp(steps, compared, squares) + longer**2))
    return np.min(found, axis=0)
