"""A curve that is known by its values alone: those of a script, of a live scheduler or of a log."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats
from schedlab.schedules import Stage
from schedlab.schedules.stage import Context

FLOAT_NOISE = 1e-6
"""The rounding of 32-bit floats, as a share of the peak. Logs often hold those, and Keras and optax compute in them."""
ANY_RUN = Context(1, 1.0)
"""The stages that are found count their lengths in steps, so they need no particular run."""
_ALL_CHECKED = 300_000


def neat(number: float) -> float:
    """A factor without the dust of float arithmetic."""
    return 0.0 if abs(number) < 1e-13 else float(f"{number:.13g}")


@dataclass(frozen=True, eq=False)
class Samples:
    steps: Floats
    """Whole numbers, in rising order."""
    values: Floats
    at: Callable[[Floats], Floats] | None = None
    """Gives the value at any step up to the last, if those are all known. A log may have only its rows."""

    @classmethod
    def of_every_step(cls, values: Floats) -> Self:
        """Of a long run, only the first steps and a spread of the others are looked at."""
        steps = np.arange(min(len(values), _ALL_CHECKED))
        if len(values) > _ALL_CHECKED:
            steps = np.union1d(steps[:5000], np.linspace(0, len(values) - 1, 50_000).astype(int))
        return cls(steps.astype(float), values[steps], lambda at: values[at.astype(int)])

    @property
    def last(self) -> int:
        return int(self.steps[-1])

    @property
    def peak(self) -> float:
        return float(np.abs(self.values).max())

    def over(self, base: float) -> "Factors":
        assert self.at is not None
        at = self.at
        return Factors(self.steps, self.values / base, lambda steps: at(steps) / base)


@dataclass(frozen=True, eq=False)
class Factors:
    """A curve over its base: at any step, and at those that a stage is checked on."""

    steps: Floats
    values: Floats
    at: Callable[[Floats], Floats]

    @property
    def last(self) -> int:
        return int(self.steps[-1])

    def one(self, step: int) -> float:
        return float(self.at(np.array([float(step)]))[0])

    def reach(self, stage: Stage, start: int) -> int:
        """The last step up to which the stage, begun at `start`, gives the curve."""

        def misses(steps: Floats, factors: Floats) -> NDArray[np.bool_]:
            with np.errstate(all="ignore"):
                return ~(np.abs(stage.factors(steps - start, ANY_RUN) - factors) <= 1e-10 * np.abs(factors) + 2e-13)

        first = int(np.searchsorted(self.steps, start))
        for size in (64, 4096, len(self.steps)):  # Most stages miss early, and cost little that way.
            missed = misses(self.steps[first : first + size], self.values[first : first + size])
            if missed.any():
                break
        else:
            return self.last
        index = first + int(missed.argmax())
        wrong = int(self.steps[index])
        right = int(self.steps[index - 1]) if index > first else start - 1
        while wrong - right > 1:
            middle = np.array([float((right + wrong) // 2)])
            if misses(middle, self.at(middle))[0]:
                wrong = int(middle[0])
            else:
                right = int(middle[0])
        return right
