"""Stacks from the parts that a trainer's schedule has."""

from collections.abc import Iterable
from itertools import pairwise

from schedlab.schedules import Stage
from schedlab.schedules.fitting.samples import ANY_RUN, neat
from schedlab.schedules.operators import Sequence
from schedlab.schedules.ramps import Logarithmic
from schedlab.schedules.shapes import Constant, Ramp
from schedlab.schedules.torch.absolute import LambdaLR


def formula(text: str) -> Stage:
    """A stage for a factor that no shape gives."""
    return LambdaLR.model_validate({"lr_lambda": text})


def in_sequence(parts: Iterable[tuple[int, Stage]]) -> Stage:
    """The stages, each from its step on. Of several at one step, the last counts.

    >>> stack = in_sequence([(0, Constant(value=0)), (0, Constant(value=0.5)), (9, Constant())])
    >>> [(stage.value, stage.length) for stage in stack.children]
    [(0.5, 9), (1.0, None)]
    """
    by_start: dict[int, Stage] = {}
    for start, stage in parts:
        by_start = {earlier: each for earlier, each in by_start.items() if earlier < start} | {start: stage}
    starts = list(by_start)
    if len(starts) == 1:
        return by_start[starts[0]]
    lasting = [_lasting(by_start[start], end - start) for start, end in pairwise(starts)]
    if all(lasting):
        return Sequence(stages=(*(stage for stages in lasting for stage in stages), by_start[starts[-1]]))
    return Sequence(stages=tuple(by_start.values()), milestones=tuple(starts[1:]))


def _lasting(stage: Stage, steps: int) -> list[Stage]:
    """The stage with a length of so many steps, so that an edit of that moves what follows. Empty if it has none."""
    if isinstance(stage, Constant):
        return [stage.replace(length=steps)]
    span = stage.span(ANY_RUN)
    if isinstance(stage, Ramp | Logarithmic) and span is not None and span < steps:
        return [*[stage] * bool(span), Constant(value=neat(stage.end), length=steps - span)]
    return [stage] if span == steps else []
