"""The multi-power law of Luo et al. (2025), in units of a run's own peak rate and length.

With η the rate, S(t) its sum up to step t, and S_k(t) its sum from step k to t:

    L(t) = level + slope · (S(t)^−α − 1) / α − gain · depth(t)
    depth(t) = Σ_k (η_{k−1} − η_k) · (1 − (1 + η_k^−γ · S_k(t) / delay)^−β)

That is the paper's law with its constants regrouped, so that each has a size that can be guessed for any model. Three
constants are added, and with each at 0 it is the paper's again:

- `shift` is added to S, so that a warm-up can count for more or less than its area.
- `credit` times the sum of η · (1 − η) is added to S, so that a lower rate can learn more than its share.
- The gain is multiplied by S^−`fade`, so that it can change over the run.

A warm-up to a lower peak counts as a drop that has had its whole effect, to agree with a drop just after the warm-up.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.loss.rates import Rates

_CELLS = 24
"""The steps before each step are summed in this many cells, which widen with their distance from it."""
_LEAST_RATE = 1e-4
"""Of the peak. The law has no value at a rate of 0."""


class Units(NamedTuple):
    peak: float
    length: float


class Shape(NamedTuple):
    """The constants in which the law is not linear, with a value for each draw."""

    alpha: Floats
    shift: Floats
    delay: Floats
    beta: Floats
    gamma: Floats
    fade: Floats
    credit: Floats


@dataclass(frozen=True, eq=False)
class History:
    """All that the law needs to know of the rates before each of some steps. Rows are steps, and columns are cells."""

    area: Floats
    low_area: Floats
    """The sum of η · (1 − η) after the warm-up."""
    below_peak: Floats
    """How far below the unit's peak the warm-up ended."""
    drops: Floats
    """Negative for rises."""
    areas_since: Floats
    log_rates: Floats


def history(rates: Rates, steps: Floats, units: Units) -> History:
    at = np.union1d(rates.steps, steps)
    values = rates.at(at) / units.peak
    areas = rates.area_at(at) / (units.peak * units.length)
    middles, is_warm = (values[1:] + values[:-1]) / 2, at[1:] > rates.warmup
    drops = np.where(is_warm, -np.diff(values), 0)
    # A drop between neighbouring steps acts from the later one. One that is spread over many acts from their middle.
    is_single = np.diff(at) <= 1
    area_before = np.where(is_single, areas[1:] - np.diff(at) * values[1:] / units.length, (areas[1:] + areas[:-1]) / 2)
    log_rates = np.log(np.maximum(np.where(is_single, values[1:], middles), _LEAST_RATE))
    rows = np.searchsorted(at, steps)
    lags = np.rint((rows[:, None] + 1.0) ** np.linspace(0, 1, _CELLS + 1) - 1).astype(int)
    edges = rows[:, None] - lags

    def in_cells(terms: Floats) -> Floats:
        return -np.diff(np.append(0, np.cumsum(terms))[edges], axis=1)

    parts = []
    for sign in (1, -1) if np.any(drops < 0) else (1,):
        sizes = np.maximum(sign * drops, 0)
        total = in_cells(sizes)
        weight = np.maximum(total, 1e-12)
        since = np.maximum(areas[rows, None] - in_cells(sizes * area_before) / weight, 0)
        parts.append((sign * total, since, np.clip(in_cells(sizes * log_rates) / weight, np.log(_LEAST_RATE), 20)))
    below_peak = np.full(len(steps), 1 - rates.at(rates.warmup) / units.peak)
    low_areas = np.append(0, np.cumsum(is_warm * np.diff(areas) * np.maximum(1 - middles, 0)))
    return History(areas[rows], low_areas[rows], below_peak, *(np.hstack(part) for part in zip(*parts, strict=True)))


def depth(past: History, shape: Shape) -> Floats:
    """How much of a drop from the peak to 0 has reached the loss, for each draw and step."""
    rows, cells = np.nonzero(past.drops)
    found = np.tile(past.below_peak, (len(shape.delay), 1))
    if not len(rows):
        return found
    gamma, delay, beta = (each[:, None].astype(np.float32) for each in (shape.gamma, shape.delay, shape.beta))
    # Nearly all the time of a fit goes here, so it is done in place and in single precision.
    work = np.exp(-gamma * past.log_rates[rows, cells].astype(np.float32))
    work *= past.areas_since[rows, cells].astype(np.float32)
    work /= delay
    work += 1
    np.log(work, out=work)
    work *= -beta
    np.exp(work, out=work)
    work *= past.drops[rows, cells].astype(np.float32)
    filled, firsts = np.unique(rows, return_index=True)
    found[:, filled] += past.drops.sum(axis=1)[filled] - np.add.reduceat(work, firsts, axis=1)
    return found


def terms(past: History, shape: Shape, least_area: float) -> tuple[Floats, Floats]:
    """What the slope and the gain multiply, for each draw and step."""
    area = np.maximum(past.area, least_area)
    credited = area + shape.shift[:, None] + shape.credit[:, None] * past.low_area
    return power_law(credited, shape.alpha), -(area ** -shape.fade[:, None]) * depth(past, shape)


def power_law(area: Floats, alpha: Floats) -> Floats:
    """0 at an area of 1, with a slope of −1 there."""
    return (area ** -alpha[:, None] - 1) / alpha[:, None]
