"""A model's run: its calls of `learn()`, and the value that an update gets at each environment step."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from schedlab.frameworks.sb3.settings import Algorithm
from schedlab.pyreader.formulas import over
from schedlab.pyreader.terms import apply, substitute
from schedlab.pyreader.values import FLAT_INDEX, Index, Known, Value
from schedlab.sources.spans import Place

SCRIPT_FORMAT = "sb3"
ZOO_FORMAT = "sb3_zoo"
PROGRESS = Index()
"""`progress_remaining`, in a schedule's term."""


@dataclass(frozen=True)
class Learn:
    """One call of `learn()`. Its own steps count from 0."""

    place: Place
    start: int
    """The model's `num_timesteps` as it begins."""
    total: float
    """Its `total_timesteps`."""
    horizon: float
    """The `num_timesteps` at which `progress_remaining` is 0."""
    rollout: int | None
    """The steps of all environments between two updates. None where episodes decide."""
    learning_starts: float
    terms: Mapping[str, Value]
    """Each schedule, in `PROGRESS`."""

    @property
    def steps(self) -> int:
        """A rollout is never cut short."""
        each = self.rollout or 1
        return math.ceil(self.total / each) * each

    @property
    def first_update(self) -> int:
        each = self.rollout or 1
        return (int(max(self.learning_starts - self.start, 0)) // each + 1) * each

    def term(self, name: str, offset: int = 0) -> Value:
        """In the steps of a run in which this call begins at `offset`. The arithmetic is that of the trainer."""
        done = apply("/", apply("+", FLAT_INDEX, Known(self.start - offset)), Known(float(self.horizon)))
        return substitute(self.terms[name], {PROGRESS: apply("-", Known(1.0), done)})

    def value(self, name: str, step: float) -> float:
        return float(over(self.term(name), np.array([float(step)]))[0])


@dataclass(frozen=True)
class ModelRun:
    algorithm: Algorithm
    learns: tuple[Learn, ...]
    n_envs: int = 1
    env: str | None = None
    """Its Gymnasium id, where that is stated."""

    @property
    def names(self) -> list[str]:
        return [name for name in self.learns[0].terms if all(name in learn.terms for learn in self.learns)]

    @cached_property
    def offsets(self) -> list[int]:
        """The step of the whole run at which each call begins, and that at which the last one ends."""
        return list(accumulate((learn.steps for learn in self.learns), initial=0))

    @property
    def length(self) -> int:
        return self.offsets[-1]

    def placed(self) -> Iterator[tuple[int, Learn]]:
        return zip(self.offsets, self.learns, strict=False)
