"""The most that a logged run's mean reward can reach, in each combination of lessons."""

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.lessons import learner_constants as constants
from schedlab.runs.episodes import Windows

_FEWEST_HITS = 3
_MANY_EPISODES = 200


class Ceilings:
    """Rewards that keep hitting the same top are bounded there. Others get a ceiling far above the logged means."""

    def __init__(self, windows: Windows, low: float, span: float, known: float | None = None) -> None:
        """`span` is the distance from the worst episode, `low`, to the best. A success rate's ceiling is `known`."""
        self._states, state = np.unique(windows.before, axis=0, return_inverse=True)
        if known is not None:
            self.are_bounds, self._tops = True, np.full(len(self._states), known)
            return
        later = np.all(windows.before[None] >= self._states[:, None], axis=2)
        tops = np.max(np.where(later, np.nan_to_num(windows.highs, nan=-np.inf), -np.inf), axis=1)
        is_hit = windows.highs >= tops[state.ravel()] - 1e-4 * span
        self.are_bounds = bool(is_hit.sum() >= max(_FEWEST_HITS, len(state) / 5) and np.isfinite(tops).all())
        # A lesson that has just begun, or has only been failed, has not shown its top.
        episodes = np.bincount(state.ravel(), windows.counts)
        has_shown = (np.bincount(state.ravel(), is_hit) >= _FEWEST_HITS) | (episodes >= _MANY_EPISODES)
        tops = np.where(has_shown & (tops > low + 1e-4 * span), tops, tops.max())
        spread = max(np.ptp(windows.means), np.sqrt(windows.variances.mean()), 1e-3 * span)
        reach = np.max(windows.means) + constants.HEADROOM * spread
        self._tops = tops if self.are_bounds else np.full(len(tops), reach)

    def of(self, levels: Floats) -> float:
        """That of the nearest logged lessons."""
        return float(self._tops[np.abs(self._states - levels).sum(axis=1).argmin()])

    def bound(self, levels: Floats) -> float:
        return self.of(levels) if self.are_bounds else np.inf
