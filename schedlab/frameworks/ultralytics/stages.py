"""Ultralytics' schedule over batches: a decay that moves once an epoch, times a warm-up that moves at each batch."""

from typing import NamedTuple

import numpy as np

from schedlab.frameworks.flat.stages import formula, in_sequence
from schedlab.schedules import Stage
from schedlab.schedules.fitting.samples import ANY_RUN, neat
from schedlab.schedules.operators import Multiply
from schedlab.schedules.ramps import Stairs
from schedlab.schedules.shapes import Constant, Linear


class Plan(NamedTuple):
    epochs: int
    batches: int
    """In one epoch."""
    final: float
    is_cosine: bool
    warm: int
    """The batches of the warm-up."""
    stops_short: bool = False
    is_late: bool = False
    """Whether the decay is an epoch behind, once the warm-up no longer sets the rate."""

    @property
    def decay(self) -> Stairs:
        along = "cosine" if self.is_cosine else "linear"
        return Stairs(end=self.final, length=self.epochs * self.batches, every=self.batches, along=along)

    @property
    def warm_end(self) -> int:
        """The first batch whose rate is the decay's alone."""
        return -(-self.warm // self.batches) * self.batches if self.stops_short else self.warm

    @property
    def late_from(self) -> int:
        return (self.warm // self.batches + 1) * self.batches

    def _late_formula(self, shift: int) -> str:
        return self.decay.expression(ANY_RUN).replace(
            "step", f"(step + {shift})" if shift >= 0 else f"(step - {-shift})"
        )

    def _whole_decay(self) -> Stage:
        decay = self.decay
        if not self.is_late or self.late_from >= self.epochs * self.batches:
            return decay
        repeated = self.late_from - self.batches
        if self.is_cosine:
            return in_sequence([(0, decay), (self.late_from, formula(self._late_formula(repeated)))])
        start = neat(float(decay.factors(np.array([float(repeated)]), ANY_RUN)[0]))
        return in_sequence(
            [(0, decay), (self.late_from, decay.replace(start=start, length=decay.span(ANY_RUN) - repeated))]
        )

    def stack(self) -> Stage:
        if not self.warm:
            return self._whole_decay()
        if self.warm_end == self.warm:
            return Multiply(stages=(Linear(start=0, end=1, length=self.warm), self._whole_decay()))
        rise = Linear(start=0, end=neat(1 - 1 / self.warm), length=self.warm - 1)
        return Multiply(stages=(in_sequence([(0, rise), (self.warm_end, Constant())]), self._whole_decay()))

    def stack_from(self, first: float) -> Stage:
        """That of a group whose warm-up starts at the factor `first`, and not at 0."""
        risen = f"min(step, {self.warm - self.stops_short}) / {self.warm}"
        decay = self.decay.expression(ANY_RUN)
        after = (
            f"{decay} if step < {self.late_from} else {self._late_formula(-self.batches)}" if self.is_late else decay
        )
        return formula(
            f"({decay}) * {risen} + {neat(first)!r} * (1 - {risen}) if step < {self.warm_end} else ({after})"
        )
