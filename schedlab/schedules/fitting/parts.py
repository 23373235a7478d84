"""Stages that follow one another, each with its first step, and the stack that they make."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from schedlab.schedules import Stage
from schedlab.schedules.fitting.samples import ANY_RUN, neat
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant, Linear, OneMinusSqrt, Ramp

OPEN_ENDED = (Linear, OneMinusSqrt)
"""These ramps look the same whatever their length, until they end."""


class Part(NamedTuple):
    start: int
    stage: Stage


def with_length(ramp: Linear | OneMinusSqrt, length: int) -> Ramp:
    """The same curve, ended sooner or later.

    >>> with_length(Linear(start=1, end=0.5, length=5), 10).end
    0.0
    """
    gone = 1 - float(ramp.left(np.array([length / ramp.span(ANY_RUN)]))[0])
    return ramp.replace(end=neat(round(ramp.start + (ramp.end - ramp.start) * gone, 13)), length=length)


def joined(parts: list[Part]) -> Stage:
    """One stack. It has milestones only if some stage does not last until the next one starts."""
    if len(parts) == 1:
        return parts[0].stage
    timed = [each for part, after in pairwise(parts) for each in _until(part, after.start)]
    timed.append(parts[-1])
    are_whole = all(
        isinstance(part.stage, Ramp | Constant) and part.stage.span(ANY_RUN) == after.start - part.start
        for part, after in pairwise(timed)
    )
    milestones = None if are_whole else tuple(part.start - parts[0].start for part in timed[1:])
    return Sequence(stages=tuple(part.stage for part in timed), milestones=milestones)


def _until(part: Part, end: int) -> list[Part]:
    """A constant gets its length, and a ramp that ends early is followed by a hold."""
    start, stage = part
    if isinstance(stage, Constant):
        return [Part(start, stage.replace(length=end - start))]
    if isinstance(stage, Ramp) and (held := start + stage.span(ANY_RUN)) < end - 1:
        return [part, Part(held, Constant(value=stage.end, length=end - held))]
    return [part]
