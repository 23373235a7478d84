"""mmengine's schedulers as named stages. Each acts on the rate that the others have left."""

from itertools import accumulate, pairwise

import numpy as np

from schedlab.frameworks.flat.stages import in_sequence
from schedlab.frameworks.mmengine.schedulers import Scheduler
from schedlab.schedules import Stage
from schedlab.schedules.fitting.samples import ANY_RUN, neat
from schedlab.schedules.operators import Multiply
from schedlab.schedules.ramps import Stairs
from schedlab.schedules.shapes import Constant, Cosine, Exponential, Linear, Piecewise, Polynomial, StepDecay
from schedlab.schedules.waves import CosineWave

Parts = list[tuple[int, Stage]]


class Unnamed(Exception):
    """No named stages give the schedulers' curve."""


def named_stack(schedulers: list[Scheduler], base: float, length: int) -> Stage:
    """A sequence of those that take turns, or else a product. `OneCycleLR` is not among them."""
    acting = sorted((each for each in schedulers if each.start < length), key=lambda each: each.start)
    if all((one.end - 1) * one.pace < other.start for one, other in pairwise(acting)):
        parts: Parts = [(0, Constant())]
        for each in acting:
            level = _value(in_sequence(parts), each.start)
            parts += _parts(each, level, each.floor(base) / base, length)
        return in_sequence(parts)
    factors: dict[str, Stage] = {}
    for each in sorted(acting, key=lambda each: _changes(each)[0]):
        floor = each.floor(base) / base
        first, last = _changes(each)
        is_crossed = any(first <= _changes(o)[1] and _changes(o)[0] <= last for o in acting if o is not each)
        level = float(np.prod([_value(stage, first) for stage in factors.values()]))
        if each.kind == "CosineRestartLR" or _passes_bottom(each, length) or (floor and (is_crossed or not level)):
            raise Unnamed
        factors[each.name] = in_sequence([(0, Constant()), *_parts(each, 1, floor and floor / level, length)])
    return Multiply(stages=tuple(factors[each.name] for each in acting))


def _value(stage: Stage, step: int) -> float:
    return float(stage.factors(np.array([float(step)]), ANY_RUN)[0])


def _changes(own: Scheduler) -> tuple[int, int]:
    """The first and the last step of the curve at which it may change the rate."""
    is_at_once = own.kind in ("LinearLR", "ConstantLR", "MultiStepLR")
    return own.start + (0 if is_at_once else own.pace), (own.end - 1) * own.pace


def _period(own: Scheduler) -> int:
    return own.parameters["T_max"] or own.end - own.begin


def _passes_bottom(own: Scheduler, length: int) -> bool:
    if own.kind != "CosineAnnealingLR":
        return False
    return _period(own) < min(own.last, (length - 1 - own.start) // own.pace)


def _ramp(own: Scheduler, along: str, start: float, end: float, steps: int) -> Stage:
    fields = {"start": neat(start), "end": neat(end), "length": steps * own.pace}
    if own.pace > 1:
        return Stairs(**fields, every=own.pace, along=along)
    return Linear(**fields) if along == "linear" else Cosine(**fields)


def _parts(own: Scheduler, level: float, floor: float, length: int) -> Parts:
    """From the factor `level` that it finds. After its end, the rate stays as it has left it."""
    parts = _restarts(own, floor) if own.kind == "CosineRestartLR" else [(0, _shape(own, level, floor, length))]
    last = own.last * own.pace
    if own.kind == "CosineRestartLR":
        last = min(last, (sum(own.parameters["periods"]) - 1) * own.pace)
    holds_by_itself = own.kind in ("LinearLR", "ConstantLR", "MultiStepLR", "PolyLR")
    if own.start + last + own.pace < length and not holds_by_itself:
        parts = [(start, stage) for start, stage in parts if start <= last]
        parts.append((last + own.pace, Constant(value=neat(_value(in_sequence(parts), last)))))
    return [(own.start + start, stage) for start, stage in parts]


def _shape(own: Scheduler, level: float, floor: float, length: int) -> Stage:
    given = own.parameters
    if own.kind == "LinearLR":
        start = level * given["start_factor"]
        return _ramp(own, "linear", start, level * given["end_factor"], own.last) if own.last else Constant(value=start)
    if own.kind == "ConstantLR":
        levels = [(0, level * given["factor"]), (own.last, level)]
        return _held(levels if own.last and given["factor"] != 1 else levels[:1], own.pace)
    if own.kind == "MultiStepLR":
        drops = sorted(each for each in given["milestones"] if each <= own.last)
        return _held([(0, level), *((at, level * given["gamma"] ** n) for n, at in enumerate(drops, 1))], own.pace)
    if own.kind == "PolyLR":
        return _polynomial(own, level, floor)
    if own.kind == "CosineAnnealingLR":
        if not _passes_bottom(own, length):
            return _ramp(own, "cosine", level, floor, _period(own))
        if level != 1 or own.pace > 1:
            raise Unnamed
        return CosineWave(end=neat(floor), length=_period(own))
    if not given["gamma"]:
        raise Unnamed
    steps = given.get("step_size", 1) * own.pace
    return (Exponential if steps == 1 else StepDecay)(start=neat(level), length=steps, rate=given["gamma"])


def _held(levels: list[tuple[int, float]], pace: int) -> Stage:
    points = tuple((step * pace, neat(level)) for step, level in dict(levels).items())
    return Piecewise(points=points, interpolation="hold") if len(points) > 1 else Constant(value=points[0][1])


def _polynomial(own: Scheduler, level: float, floor: float) -> Stage:
    power = own.parameters["power"]
    if not own.last or not power:
        return Constant(value=neat(level))
    if power == 1:
        return _ramp(own, "linear", level, floor, own.last)
    if own.pace > 1:
        raise Unnamed
    return Polynomial(start=neat(level), end=neat(floor), length=own.last, power=power)


def _restarts(own: Scheduler, floor: float) -> Parts:
    """Each period starts from the base, whatever the rate was."""
    periods = own.parameters["periods"]
    cycles = zip(accumulate([0, *periods]), periods, own.parameters["restart_weights"], strict=False)
    return [(start * own.pace, _ramp(own, "cosine", weight, floor, period)) for start, period, weight in cycles]
