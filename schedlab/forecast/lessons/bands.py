"""A lesson change's median and 90% band, from the step at which each draw makes it."""

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.numerals import percent

SURE = 0.95
"""Below this chance, the draws that never get there are told with the band."""
LATE_SHARE = 0.96
"""From a log's end, the band stops at this share of the draws. Real lessons overstay more often than they end early,
and this is the least at which benchmarks/curriculum_cuts.py covers 70% in every repository."""


def quantiles(steps: Floats, shares: tuple[float, ...] = (0.05, 0.5, 0.95)) -> Floats:
    """Infinite steps, for draws that never get there, sort last."""
    return np.quantile(steps, shares, method="inverted_cdf", axis=0)


def band_if_it_comes(steps: Floats, late_share: float = LATE_SHARE) -> Floats:
    """The band of the draws that get there, around the median of all.

    A real run can stall at any time, so the band of all draws would nearly always end where the forecast does.

    >>> band_if_it_comes(np.array([*range(1, 101), *[np.inf] * 20])).tolist()
    [5.0, 60.0, 96.0]
    """
    [median] = quantiles(steps, (0.5,))
    if np.isinf(median):
        return quantiles(steps)
    low, high = quantiles(steps[np.isfinite(steps)], (0.05, late_share))
    return np.array([low, median, max(high, median)])


def left_out(probability: float, by: int | None) -> str:
    """The sentence that follows a band from a log's end.

    >>> left_out(0.8, 5000)
    ' The band leaves out the 20% of the draws that do not get there by step 5,000.'
    """
    if probability >= SURE:
        return ""
    when = "in this run" if by is None else f"by step {by:,}"
    return f" The band leaves out the {percent(1 - probability)} of the draws that do not get there {when}."
