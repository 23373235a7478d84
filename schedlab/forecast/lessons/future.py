"""A logged run's mean reward and episode length after its log's end."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.lessons.merged_rows import length_rows, reward_rows
from schedlab.forecast.lessons.outlook import Outlook, Prior, Rows
from schedlab.runs.episodes import Windows


@dataclass(frozen=True)
class Priors:
    reward: Prior
    noise_share: float
    """The reward's scale is how far its mean has moved, and at least this many deviations of an episode's reward."""
    length: Prior
    least_length_scale: float


PRIORS = Priors(
    reward=Prior(
        slope=0.33,
        slope_spread=0.85,
        fading=0.64,
        wander=0.31,
        bend=2.1,
        wobble=0.1,
        rise=0.18,
        fall=0.05,
        surprise_spread=1.8,
        jump=0.6,
        tilt=0.6,
    ),
    noise_share=0.71,
    length=Prior(
        slope=0.0,
        slope_spread=0.41,
        fading=1.1,
        wander=0.63,
        bend=2.6,
        wobble=0.16,
        rise=0.1,
        fall=0.1,
        surprise_spread=1.25,
        jump=0.8,
        tilt=0.6,
    ),
    least_length_scale=0.2,
)
"""Fitted by benchmarks/curriculum_priors.py to public Unity runs. docs/forecasts.md names them."""

_LAST_STRETCH = 0.25
"""Within this share of the reward's scale from its ceiling, a gain closes a share of the gap, however small that is."""
_FURTHEST_LENGTH = 3.0
"""The logarithm of the episode length moves at most this far."""


class DrawnFuture(NamedTuple):
    """A row for each draw, and a column for each step that was asked for."""

    means: Floats
    lengths: Floats
    wobbles: Floats
    """For each draw, the deviation of a row's mean reward from `means`, beyond its sampling noise."""


class Future:
    """The run goes on in the lessons that it ended in. Its mean reward stays below `ceiling`, which may be infinite."""

    def __init__(self, windows: Windows, ceiling: float, priors: Priors = PRIORS) -> None:
        self.ceiling = ceiling
        self.end = float(windows.middles[-1] + windows.widths[-1] / 2)
        self.spacing = float(np.median(windows.widths))
        rewards, lengths = reward_rows(windows, self.end), length_rows(windows, self.end)
        noise = np.average(windows.variances, weights=windows.counts) * priors.noise_share**2
        scale = max(np.sqrt(_movement(rewards) + noise), 1e-6 * max(abs(rewards.values[-1]), 1))
        self._rewards = Outlook(rewards, scale, priors.reward)
        self._lengths = Outlook(lengths, np.sqrt(_movement(lengths) + priors.least_length_scale**2), priors.length)

    def draw(self, steps: Floats, rng: np.random.Generator, count: int = 1) -> DrawnFuture:
        """`steps` rise from the log's end."""
        starts, gains, wobbles = self._rewards.draw(steps, rng, count)
        starts = np.minimum(starts, self.ceiling)[:, None]
        if np.isfinite(self.ceiling):  # The nearer the ceiling, the less of a gain is left.
            gaps = self.ceiling - starts
            closed = -np.expm1(-np.maximum(gains, 0) / (gaps + _LAST_STRETCH * self._rewards.scale))
            gains = np.minimum(gains, 0) + gaps * closed
        lengths = self._lengths.draw(steps, rng, count)
        logs = lengths.starts[:, None] + np.clip(lengths.gains, -_FURTHEST_LENGTH, _FURTHEST_LENGTH)
        return DrawnFuture(starts + gains, np.exp(logs), wobbles)


def _movement(rows: Rows) -> float:
    """The square of how far the values have moved."""
    return float(np.ptp(rows.values) ** 2)
