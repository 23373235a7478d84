"""A run's schedules as stacks on the clock of environment steps."""

import math

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.frameworks.sb3.run import Learn, ModelRun
from schedlab.frameworks.scripts.shapes import Shape, formula_of, shape_of
from schedlab.pyreader.curve import Curve
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.formulas import over
from schedlab.pyreader.values import Known, Op, Value
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.fitting.measure import agree
from schedlab.schedules.fitting.recognition import knotted, recognise
from schedlab.schedules.fitting.samples import neat
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant, Exponential, Linear, Piecewise, Ramp
from schedlab.schedules.stage import Context
from schedlab.schedules.torch.absolute import LambdaLR
from schedlab.schedules.torch.chainable import MultiStepLR

_MOST_UPDATES = 2_000_000
_LOOSE = 1e-4


def schedule_of(run: ModelRun, name: str, stretches: bool = True) -> tuple[Schedule, str]:
    """With a note, if it is not exact. If it `stretches`, a ramp over the whole run keeps to a new length."""
    shape = _of_one_call(run.learns[0], name) if len(run.learns) == 1 else _of_several_calls(run, name)
    stack = shape.stack
    if stretches and isinstance(stack, Ramp | Exponential) and stack.length == run.length:
        stack = stack.replace(length="100%")
    return Schedule(base=shape.base, clock="env_steps", length=run.length, stack=stack), shape.note


def _numbers(term: Value) -> list[float]:
    if isinstance(term, Op):
        return [number for arg in term.args for number in _numbers(arg)]
    return [term.value] if isinstance(term, Known) and isinstance(term.value, int | float) else []


def _base(term: Value, values: Floats) -> float:
    """The peak, as the code states it if it does."""
    peak = float(np.abs(values).max())
    stated = [number for number in _numbers(term) if 0 < peak <= number * (1 + 1e-12) <= 1.01 * peak]
    return min(stated, default=float(f"{peak:.13g}") or 1.0)


def _closed(stack: Stage) -> Stage:
    """Nothing here is stepped as torch's schedulers are, so a closed form stands in."""
    if isinstance(stack, MultiStepLR):
        levels = [(int(step), neat(stack.gamma**count)) for count, step in enumerate([0, *stack.milestones])]
        return Piecewise(points=tuple(levels), interpolation="hold")
    return stack


def _named(curve: Curve, base: float) -> Stage | None:
    if not np.isfinite(curve.told).all():
        return None
    first, last = curve.told[[0, -1]] / base
    # Over millions of steps, a rate for each step would need more digits than a float has.
    if first > 0 and 1e-12 < last / first < 1e6 and first != last and curve.length > 3:
        decay = Exponential(start=neat(first), rate=float(f"{last / first:.13g}"), length=curve.length - 1)
        if agree(base * decay.factors(curve.telling_steps, Context(curve.length, base)), curve.told):
            return decay
    return recognise(curve.samples, base)


def _of_one_call(learn: Learn, name: str) -> Shape:
    """Past the total there is one update, at the very end. So a line to its value is exact there."""
    term = learn.term(name)
    total = max(math.floor(learn.total), 1)
    if isinstance(term, Known) and isinstance(term.value, int | float) and math.isfinite(term.value):
        return Shape(term.value, Constant())
    planned = Curve((0,), (term,), total + 1)
    whole = Curve((0,), (term,), learn.steps + 1)
    base = _base(term, np.nan_to_num(planned.told))
    last = learn.value(name, learn.steps)
    stages = _named(planned, base)
    if stages is None and not math.isfinite(last):
        return shape_of(planned, base, learn.place)
    if stages is None:
        return shape_of(whole, base, learn.place)
    stages = _closed(stages)
    context = Context(learn.steps, base)
    reached = base * stages.factors(np.array([float(learn.steps)]), context)
    if not math.isfinite(last) or agree(reached, np.array([last]), 100 * base):
        return Shape(base, stages)
    longer = _named(whole, base)
    if longer is not None and len(longer.children) <= len(stages.children):
        return Shape(base, _closed(longer))
    tail = Linear(start=neat(learn.value(name, total) / base), end=neat(last / base), length=learn.steps - total)
    members, starts = (stages.stages, stages.starts(context)[1:]) if isinstance(stages, Sequence) else ((stages,), [])
    is_timed = stages.span(context) == total and getattr(stages, "milestones", None) is None
    return Shape(base, Sequence(stages=(*members, tail), milestones=None if is_timed else (*starts, total)))


def _probes(start: int, offset: int, learn: Learn, most: int) -> Floats:
    """A spread of a call's steps, and those of its updates, or of `most` of them."""
    each = learn.rollout or 1
    updates = np.rint(np.linspace(1, learn.steps // each, min(learn.steps // each, most))) * each
    return np.union1d(np.rint(np.linspace(start, offset + learn.steps, 201)), offset + updates)


def _of_several_calls(run: ModelRun, name: str) -> Shape:
    """The step at which a call ends is its own, as its last update comes there."""
    starts = [offset + 1 if offset else 0 for offset, _ in run.placed()]
    terms = [learn.term(name, offset) for offset, learn in run.placed()]
    probes = [
        _probes(start, offset, learn, _MOST_UPDATES // len(starts))
        for start, (offset, learn) in zip(starts, run.placed(), strict=True)
    ]
    values = [over(term, steps) for term, steps in zip(terms, probes, strict=True)]
    for learn, steps, own in zip(run.learns, probes, values, strict=True):
        if not np.isfinite(own).all():
            step = steps[np.isfinite(own).argmin()]
            raise Refusal(learn.place, f"{name} cannot be computed at step {step:,.0f}: Python raises there.")
    every = np.concatenate(values)
    if (every == every[0]).all():
        return Shape(float(every[0]), Constant())
    base = _base(terms[0], every)
    lines = [np.interp(steps, steps[[0, -1]], own[[0, -1]]) for steps, own in zip(probes, values, strict=True)]
    if agree(np.concatenate(lines), every, 100 * base):
        pairs = zip(probes, values, strict=True)
        corners = [(int(steps[at]), neat(own[at] / base)) for steps, own in pairs for at in (0, -1)]
        return Shape(base, Piecewise(points=tuple(dict.fromkeys(corners))))
    curve = Curve(tuple(starts), tuple(terms), run.length + 1)
    if run.length <= limits.TORCH_STEPS and (formula := formula_of(curve, base)):
        return Shape(base, LambdaLR(lr_lambda=formula))
    return _through_updates(run, curve, base)


def _through_updates(run: ModelRun, curve: Curve, base: float) -> Shape:
    if sum(learn.steps // (learn.rollout or 1) for learn in run.learns) <= _MOST_UPDATES:
        updates = [np.arange(at, at + learn.steps + 1.0, learn.rollout or 1) for at, learn in run.placed()]
        steps = np.unique(np.concatenate([*updates, curve.starts]))
        if found := knotted(steps, curve.values(steps) / base, (1e-12, _LOOSE), limits.READ_KNOTS, floor=1):
            stack, share = found
            how = f"to within {_LOOSE:.2%} of its peak" if share == _LOOSE else "exactly"
            return Shape(base, stack, f"It has no short formula. Its knots give each update's value {how}.")
    raise Refusal(run.learns[0].place, "The schedule has no short formula, and too many bends to draw through knots.")
