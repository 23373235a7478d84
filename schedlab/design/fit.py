"""From a logged learning rate to the simplest schedule that follows it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.naming import name_of
from schedlab.schedules.fitting.recognition import RELATIVE, Approximation, approximations
from schedlab.schedules.fitting.samples import Samples
from schedlab.schedules.roles import LEARNING_RATE

__all__ = ["RELATIVE", "TOLERANCE", "Fit", "fit"]

TOLERANCE = 0.01


@dataclass(frozen=True)
class Fit(Approximation):
    """A schedule that follows a log, and how closely it does."""

    assumed_warmup: int = 0
    """The steps of a warm-up that was put before the log's first row."""

    @property
    def name(self) -> str:
        return name_of(self.schedule.stack)

    @property
    def design(self) -> Design:
        return Design(schedules={LEARNING_RATE: self.schedule})


def fit(steps: ArrayLike, values: ArrayLike, clock: Clock = "updates", tolerance: float = TOLERANCE) -> list[Fit]:
    """Every shape that was tried, the chosen one first. `approximations` says how it is chosen."""
    fits = [Fit(**vars(each)) for each in approximations(_samples(steps, values), tolerance)]
    return [replace(each, schedule=each.schedule.replace(clock=clock)) for each in fits]


def _samples(steps: ArrayLike, values: ArrayLike) -> Samples:
    at = np.rint(np.asarray(steps, dtype=float))
    rates = np.asarray(values, dtype=float)
    if at.shape != rates.shape or at.ndim != 1 or not np.isfinite([at, rates]).all() or (at < 0).any():
        raise InputError("the log", "Its steps and values are not two equal lists of numbers.", "Check its columns.")
    at, first = np.unique(at, return_index=True)
    rates = rates[first]
    if len(at) < 3 or not rates.max() > 0:
        raise InputError("the log", "It has fewer than three steps, or no rate above 0.", "Log more of the run.")
    has_every_step = at[-1] == len(at) - 1
    return Samples(at, rates, (lambda wanted: rates[wanted.astype(int)]) if has_every_step else None)
