"""What is believed of the law's constants before any log is seen. None depends on the units of rate, step or loss."""

from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.loss.law import Shape


class LogNormal(NamedTuple):
    median: float
    deviation: float
    """Of the logarithm."""

    def at(self, scores: Floats) -> Floats:
        return self.median * np.exp(self.deviation * scores)


# The medians of α, β, γ and the gain are near the paper's fits. The deviations are wide, since other models differ.
ALPHA = LogNormal(0.45, 0.6)
BETA = LogNormal(0.6, 0.5)
GAMMA_ODDS = LogNormal(1.4, 0.7)
"""γ / (1 − γ), which keeps γ between 0 and 1."""
DELAY = LogNormal(0.002, 1.4)
"""How long a drop near the peak takes to show, as a share of the run."""
GAIN = LogNormal(1.1, 0.55)
"""What a whole decay takes off the loss, in units of `slope`: what e times the steps take off near the run's end."""
SHIFTED_AREA = LogNormal(1.0, 0.6)
"""The first fitted area with its shift, as a share of that area."""
MISFIT = LogNormal(0.03, 0.7)
"""The size of the law's own error on a logged run, in units of `slope`."""
NOISE = LogNormal(1.0, 0.4)
"""The log's scatter, as a share of the first estimate of it."""
FADE_DEVIATION = 0.15
"""The paper's gain is the same all through a run, which is a fade of 0."""
CREDIT = LogNormal(0.5, 0.8)
"""The paper's is 0."""
COUNT = 10


class Constants(NamedTuple):
    """A value of each for each draw."""

    shape: Shape
    gain: Floats
    misfit: Floats
    noise: Floats


def constants(scores: Floats, first_area: float) -> Constants:
    """From `COUNT` columns that are standard normal under the prior."""
    alpha, shifted, delay, beta, gamma, fade, credit, gain, misfit, noise = scores.T
    odds = GAMMA_ODDS.at(gamma)
    shift = first_area * (SHIFTED_AREA.at(shifted) - 1)
    shape = Shape(
        ALPHA.at(alpha),
        shift,
        DELAY.at(delay),
        BETA.at(beta),
        odds / (1 + odds),
        FADE_DEVIATION * fade,
        CREDIT.at(credit),
    )
    return Constants(shape, GAIN.at(gain), MISFIT.at(misfit), NOISE.at(noise))


TYPICAL = constants(np.zeros((1, COUNT)), 0)
