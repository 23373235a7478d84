"""A constructor for each stage. A shape gives a factor on the schedule's base.

A length is a count of steps, a percentage of the run such as "10%", or "rest": the time that the other stages leave.

>>> from schedlab import Schedule, stages
>>> stack = stages.sequence(stages.linear(start=0, end=1, length=2), stages.cosine(end=0.5))
>>> Schedule(base=4, length=4, stack=stack).values()
array([0., 2., 4., 3., 2.])
"""

# Generated from the registry: python -m schedlab.schedules.constructors schedlab/stages.py
# ruff: noqa: I001, RUF022

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from schedlab.schedules.arguments import built, listed
from schedlab.schedules.stage import Stage
from schedlab.schedules.shapes import Constant as _Constant
from schedlab.schedules.shapes import Linear as _Linear
from schedlab.schedules.shapes import Cosine as _Cosine
from schedlab.schedules.shapes import Polynomial as _Polynomial
from schedlab.schedules.shapes import OneMinusSqrt as _OneMinusSqrt
from schedlab.schedules.shapes import Exponential as _Exponential
from schedlab.schedules.shapes import StepDecay as _StepDecay
from schedlab.schedules.shapes import InverseSqrt as _InverseSqrt
from schedlab.schedules.shapes import Piecewise as _Piecewise
from schedlab.schedules.waves import CosineWave as _CosineWave
from schedlab.schedules.waves import CosineRestarts as _CosineRestarts
from schedlab.schedules.ramps import Logarithmic as _Logarithmic
from schedlab.schedules.ramps import Stairs as _Stairs
from schedlab.schedules.operators import Multiply as _Multiply
from schedlab.schedules.operators import Sequence as _Sequence
from schedlab.schedules.operators import Repeat as _Repeat
from schedlab.schedules.operators import Clamp as _Clamp
from schedlab.schedules.torch.chainable import ConstantLR as _ConstantLR
from schedlab.schedules.torch.chainable import LinearLR as _LinearLR
from schedlab.schedules.torch.chainable import ExponentialLR as _ExponentialLR
from schedlab.schedules.torch.chainable import StepLR as _StepLR
from schedlab.schedules.torch.chainable import MultiStepLR as _MultiStepLR
from schedlab.schedules.torch.chainable import PolynomialLR as _PolynomialLR
from schedlab.schedules.torch.chainable import MultiplicativeLR as _MultiplicativeLR
from schedlab.schedules.torch.annealing import CosineAnnealingLR as _CosineAnnealingLR
from schedlab.schedules.torch.annealing import SWALR as _SWALR
from schedlab.schedules.torch.absolute import LambdaLR as _LambdaLR
from schedlab.schedules.torch.absolute import CosineAnnealingWarmRestarts as _CosineAnnealingWarmRestarts
from schedlab.schedules.torch.cycles import CyclicLR as _CyclicLR
from schedlab.schedules.torch.cycles import OneCycleLR as _OneCycleLR
from schedlab.schedules.torch.plateau import ReduceLROnPlateau as _ReduceLROnPlateau
from schedlab.schedules.torch.containers import ChainedScheduler as _ChainedScheduler
from schedlab.schedules.torch.containers import SequentialLR as _SequentialLR

__all__ = [
    "Stage",
    "constant",
    "linear",
    "cosine",
    "polynomial",
    "one_minus_sqrt",
    "exponential",
    "step_decay",
    "inverse_sqrt",
    "piecewise",
    "cosine_wave",
    "cosine_restarts",
    "logarithmic",
    "stairs",
    "multiply",
    "sequence",
    "repeat",
    "clamp",
    "ConstantLR",
    "LinearLR",
    "ExponentialLR",
    "StepLR",
    "MultiStepLR",
    "PolynomialLR",
    "MultiplicativeLR",
    "CosineAnnealingLR",
    "SWALR",
    "LambdaLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "OneCycleLR",
    "ReduceLROnPlateau",
    "ChainedScheduler",
    "SequentialLR",
]


def constant(
    value: float = 1.0,
    length: int | str | None = None,
    *,
    muted: bool = False,
) -> _Constant:
    """Holds one factor.

    At its step t: value

    Args:
        value: The factor.
        length: How long it lasts in a sequence.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Constant, value=value, length=length, muted=muted)


def linear(
    start: float = 1.0,
    end: float = 0.0,
    length: int | str = "rest",
    *,
    muted: bool = False,
) -> _Linear:
    """A straight line from start to end: a warm-up or a linear decay.

    At its step t: start + (end − start) · min(t, length) / length

    Args:
        start: The factor at the first step.
        end: The factor at the end, held afterwards.
        length: Steps from start to end, a percentage of the run, or rest.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Linear, start=start, end=end, length=length, muted=muted)


def cosine(
    start: float = 1.0,
    end: float = 0.0,
    length: int | str = "rest",
    *,
    muted: bool = False,
) -> _Cosine:
    """Half a cosine wave from start to end. It never climbs back.

    At its step t: end + (start − end) · (1 + cos(π · min(t, length) / length)) / 2

    Args:
        start: The factor at the first step.
        end: The factor at the end, held afterwards.
        length: Steps from start to end, a percentage of the run, or rest.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Cosine, start=start, end=end, length=length, muted=muted)


def polynomial(
    start: float = 1.0,
    end: float = 0.0,
    length: int | str = "rest",
    power: float = 2.0,
    *,
    muted: bool = False,
) -> _Polynomial:
    """RLlib's PolynomialSchedule: a power above 1 falls early, a power below 1 falls late.

    At its step t: end + (start − end) · (1 − min(t, length) / length) ^ power

    Args:
        start: The factor at the first step.
        end: The factor at the end, held afterwards.
        length: Steps from start to end, a percentage of the run, or rest.
        power: The exponent; 1 is a straight line.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Polynomial, start=start, end=end, length=length, power=power, muted=muted)


def one_minus_sqrt(
    start: float = 1.0,
    end: float = 0.0,
    length: int | str = "rest",
    *,
    muted: bool = False,
) -> _OneMinusSqrt:
    """The 1−sqrt cool-down: steep at first, then gentle.

    At its step t: end + (start − end) · (1 − √(min(t, length) / length))

    Args:
        start: The factor at the first step.
        end: The factor at the end, held afterwards.
        length: Steps from start to end, a percentage of the run, or rest.
        muted: Leave the stage out without losing its settings.
    """
    return built(_OneMinusSqrt, start=start, end=end, length=length, muted=muted)


def exponential(
    start: float = 1.0,
    length: int | str = "rest",
    rate: float = 0.1,
    *,
    muted: bool = False,
) -> _Exponential:
    """RLlib's ExponentialSchedule: times `rate` over every `length` steps, without end.

    At its step t: start · rate ^ (t / length)

    Args:
        start: The factor at the first step.
        length: Steps in which the factor is multiplied by rate.
        rate: What is left after length steps.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Exponential, start=start, length=length, rate=rate, muted=muted)


def step_decay(
    start: float = 1.0,
    length: int | str = "30%",
    rate: float = 0.5,
    *,
    muted: bool = False,
) -> _StepDecay:
    """A staircase: times `rate` after every `length` steps.

    At its step t: start · rate ^ floor(t / length)

    Args:
        start: The factor at the first step.
        length: Steps between two drops.
        rate: What each drop multiplies by.
        muted: Leave the stage out without losing its settings.
    """
    return built(_StepDecay, start=start, length=length, rate=rate, muted=muted)


def inverse_sqrt(
    start: float = 1.0,
    length: int | str = "5%",
    *,
    muted: bool = False,
) -> _InverseSqrt:
    """Inverse square root. After a warm-up of the same length it is the Transformer's schedule.

    At its step t: start / √(1 + t / length)

    Args:
        start: The factor at the first step.
        length: The time scale: the factor halves after three times this.
        muted: Leave the stage out without losing its settings.
    """
    return built(_InverseSqrt, start=start, length=length, muted=muted)


def piecewise(
    points: Sequence[tuple[int | str, float]],
    interpolation: Literal["linear", "hold"] = "linear",
    *,
    muted: bool = False,
) -> _Piecewise:
    """Your own knots, joined by lines or held. Two knots at one step make a jump.

    At its step t: the line between the two knots around t, or the last knot's value when held

    Args:
        points: Knots as [step, factor], in order.
        interpolation: What happens between two knots.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Piecewise, points=points, interpolation=interpolation, muted=muted)


def cosine_wave(
    start: float = 1.0,
    end: float = 0.0,
    length: int | str = "rest",
    cycles: float = 0.5,
    skip: int | str = 0,
    *,
    muted: bool = False,
) -> _CosineWave:
    """A cosine that goes down and up again, and does not stop at `length`.

    At its step t: end + (start − end) · (1 + cos(2π · cycles · (t + skip) / length)) / 2

    Args:
        start: The factor at the first step.
        end: The factor at the bottom.
        length: Steps for all the cycles, a percentage of the run, or rest.
        cycles: Whole waves in length steps; 0.5 goes down once.
        skip: Steps of the wave that have already gone by at its first step.
        muted: Leave the stage out without losing its settings.
    """
    return built(_CosineWave, start=start, end=end, length=length, cycles=cycles, skip=skip, muted=muted)


def cosine_restarts(
    start: float = 1.0,
    end: float = 0.0,
    length: int | str = "rest",
    cycles: float = 3.0,
    *,
    muted: bool = False,
) -> _CosineRestarts:
    """Several half cosines that share `length` evenly, each from the top. Afterwards it holds `end`.

    At its step t: end + (start − end) · (1 + cos(π · (cycles · t / length mod 1))) / 2, and end from length on

    Args:
        start: The factor at the first step.
        end: The factor at the bottom.
        length: Steps for all the cycles, a percentage of the run, or rest.
        cycles: How many times it goes down.
        muted: Leave the stage out without losing its settings.
    """
    return built(_CosineRestarts, start=start, end=end, length=length, cycles=cycles, muted=muted)


def logarithmic(
    start: float = 0.0,
    end: float = 1.0,
    length: int | str = "10%",
    scale: int | str = 1,
    *,
    muted: bool = False,
) -> _Logarithmic:
    """DeepSpeed's warm-up: most of the way in the first steps, then ever slower.

    At its step t: start + (end − start) · log(1 + min(t, length) / scale) / log(1 + length / scale)

    Args:
        start: The factor at the first step.
        end: The factor at the end, held afterwards.
        length: Steps from start to end, a percentage of the run, or rest.
        scale: Steps that count as one inside the logarithm. DeepSpeed has 1.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Logarithmic, start=start, end=end, length=length, scale=scale, muted=muted)


def stairs(
    start: float = 1.0,
    end: float = 0.0,
    length: int | str = "rest",
    every: int | str = "10%",
    along: Literal["linear", "cosine"] = "linear",
    *,
    muted: bool = False,
) -> _Stairs:
    """A line or half a cosine that moves only once in `every` steps, as a scheduler of epochs does.

    At its step t: the linear or cosine shape at every · floor(t / every)

    Args:
        start: The factor at the first step.
        end: The factor at the end, held afterwards.
        length: Steps from start to end, a percentage of the run, or rest.
        every: Steps for which each factor is held.
        along: The shape that the stairs follow.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Stairs, start=start, end=end, length=length, every=every, along=along, muted=muted)


def multiply(
    *stages: Stage | Sequence[Stage],
    muted: bool = False,
) -> _Multiply:
    """At the same time: the product of its members' factors. Their order does not matter.

    At its step t: f₁(t) · f₂(t) · …

    Args:
        stages: The members, in order.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Multiply, stages=listed(stages), muted=muted)


def sequence(
    *stages: Stage | Sequence[Stage],
    milestones: Sequence[int | str] | None = None,
    muted: bool = False,
) -> _Sequence:
    """One after another: each member counts from its own step 0, and the last one runs on.

    At its step t: fᵢ(t − startᵢ), for the member i whose turn it is

    Args:
        stages: The members, in order.
        milestones: The step of each hand-over. Left empty, each member lasts its own length.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Sequence, stages=listed(stages), milestones=milestones, muted=muted)


def repeat(
    stage: Stage,
    length: int | str | None = None,
    decay: float = 1.0,
    stretch: float = 1.0,
    *,
    muted: bool = False,
) -> _Repeat:
    """Runs a stage again and again, each cycle lower by `decay` and longer by `stretch`.

    At its step t: decayᵏ · f(u · length / lengthₖ), u steps into cycle k, where lengthₖ = round(length · stretchᵏ)

    Args:
        stage: The stage that it acts on.
        length: Steps in the first cycle. Left empty, the stage's own length.
        decay: Each cycle is this times as high as the last.
        stretch: Each cycle is this times as long as the last.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Repeat, stage=stage, length=length, decay=decay, stretch=stretch, muted=muted)


def clamp(
    stage: Stage,
    min: float | None = None,
    max: float | None = None,
    *,
    muted: bool = False,
) -> _Clamp:
    """Keeps a stage's factor between a floor and a ceiling.

    At its step t: f(t), raised to min and lowered to max

    Args:
        stage: The stage that it acts on.
        min: The lowest factor.
        max: The highest factor.
        muted: Leave the stage out without losing its settings.
    """
    return built(_Clamp, stage=stage, min=min, max=max, muted=muted)


def ConstantLR(
    factor: float = 0.3333333333333333,
    total_iters: float = 5,
    *,
    muted: bool = False,
) -> _ConstantLR:
    """Multiplies the rate by `factor` at the start, and divides by it after `total_iters` steps.

    At its step t: lr · factor at step 0; lr / factor at step total_iters

    Args:
        factor: The factor while it lasts, from 0 to 1.
        total_iters: The step at which the factor is undone.
        muted: Leave the stage out without losing its settings.
    """
    return built(_ConstantLR, factor=factor, total_iters=total_iters, muted=muted)


def LinearLR(
    start_factor: float = 0.3333333333333333,
    end_factor: float = 1.0,
    total_iters: float = 5,
    *,
    muted: bool = False,
) -> _LinearLR:
    """Moves a factor on the rate along a straight line: torch's usual warm-up.

    At its step t: lr · f(t) / f(t − 1), where f goes from start_factor to end_factor in total_iters steps

    Args:
        start_factor: The first factor: above 0, at most 1.
        end_factor: The last factor, from 0 to 1.
        total_iters: Steps from the first factor to the last.
        muted: Leave the stage out without losing its settings.
    """
    return built(_LinearLR, start_factor=start_factor, end_factor=end_factor, total_iters=total_iters, muted=muted)


def ExponentialLR(
    gamma: float,
    *,
    muted: bool = False,
) -> _ExponentialLR:
    """Multiplies the rate by `gamma` at every step.

    At its step t: lr · gamma

    Args:
        gamma: What the rate is multiplied by.
        muted: Leave the stage out without losing its settings.
    """
    return built(_ExponentialLR, gamma=gamma, muted=muted)


def StepLR(
    step_size: float,
    gamma: float = 0.1,
    *,
    muted: bool = False,
) -> _StepLR:
    """Multiplies the rate by `gamma` after every `step_size` steps.

    At its step t: lr · gamma when t is a multiple of step_size

    Args:
        step_size: Steps between two drops.
        gamma: What the rate is multiplied by.
        muted: Leave the stage out without losing its settings.
    """
    return built(_StepLR, step_size=step_size, gamma=gamma, muted=muted)


def MultiStepLR(
    milestones: Sequence[float],
    gamma: float = 0.1,
    *,
    muted: bool = False,
) -> _MultiStepLR:
    """Multiplies the rate by `gamma` at each milestone.

    At its step t: lr · gamma when t is a milestone

    Args:
        milestones: The steps of the drops.
        gamma: What the rate is multiplied by.
        muted: Leave the stage out without losing its settings.
    """
    return built(_MultiStepLR, milestones=milestones, gamma=gamma, muted=muted)


def PolynomialLR(
    total_iters: float = 5,
    power: float = 1.0,
    *,
    muted: bool = False,
) -> _PolynomialLR:
    """Takes the rate to 0 in `total_iters` steps along a polynomial.

    At its step t: lr · ((1 − t / total_iters) / (1 − (t − 1) / total_iters)) ^ power

    Args:
        total_iters: The step at which the rate reaches 0.
        power: The exponent; 1 is a straight line.
        muted: Leave the stage out without losing its settings.
    """
    return built(_PolynomialLR, total_iters=total_iters, power=power, muted=muted)


def MultiplicativeLR(
    lr_lambda: str | Stage | Sequence[str | Stage],
    *,
    muted: bool = False,
) -> _MultiplicativeLR:
    """Multiplies the rate by your function's value at every step.

    At its step t: lr · lr_lambda(t)

    Args:
        lr_lambda: A formula in step, such as 0.95 ** step, or a closed-form stage.
        muted: Leave the stage out without losing its settings.
    """
    return built(_MultiplicativeLR, lr_lambda=lr_lambda, muted=muted)


def CosineAnnealingLR(
    T_max: float,
    eta_min: float = 0.0,
    *,
    muted: bool = False,
) -> _CosineAnnealingLR:
    """Half a cosine down to `eta_min` in `T_max` steps. After that it climbs back up.

    At its step t: eta_min + (lr − eta_min) · (1 + cos(π t / T_max)) / (1 + cos(π (t − 1) / T_max))

    Args:
        T_max: Steps from the top to eta_min.
        eta_min: The lowest rate: a rate, not a factor.
        muted: Leave the stage out without losing its settings.
    """
    return built(_CosineAnnealingLR, T_max=T_max, eta_min=eta_min, muted=muted)


def SWALR(
    swa_lr: float | Sequence[float],
    anneal_epochs: int = 10,
    anneal_strategy: Literal["cos", "linear"] = "cos",
    *,
    muted: bool = False,
) -> _SWALR:
    """Anneals the rate to `swa_lr` and holds it there, for stochastic weight averaging.

    At its step t: swa_lr · α(t) + lr₀ · (1 − α(t)), where α goes from 0 to 1 in anneal_epochs steps

    Args:
        swa_lr: The rate to end on.
        anneal_epochs: Steps to get there.
        anneal_strategy: The shape of the way there.
        muted: Leave the stage out without losing its settings.
    """
    return built(_SWALR, swa_lr=swa_lr, anneal_epochs=anneal_epochs, anneal_strategy=anneal_strategy, muted=muted)


def LambdaLR(
    lr_lambda: str | Stage | Sequence[str | Stage],
    *,
    muted: bool = False,
) -> _LambdaLR:
    """Sets the rate to the base times your function of the step.

    At its step t: base · lr_lambda(t)

    Args:
        lr_lambda: A formula in step, such as 0.95 ** step, or a closed-form stage.
        muted: Leave the stage out without losing its settings.
    """
    return built(_LambdaLR, lr_lambda=lr_lambda, muted=muted)


def CosineAnnealingWarmRestarts(
    T_0: int,
    T_mult: int = 1,
    eta_min: float = 0.0,
    *,
    muted: bool = False,
) -> _CosineAnnealingWarmRestarts:
    """Half a cosine down towards `eta_min`, then a jump back to the base, again and again.

    At its step t: eta_min + (base − eta_min) · (1 + cos(π u / Tᵢ)) / 2, u steps into a cycle of Tᵢ = T_0 · T_multⁱ

    Args:
        T_0: Steps in the first cycle.
        T_mult: Each cycle is this times as long as the last.
        eta_min: The rate that a cycle heads for: a rate, not a factor.
        muted: Leave the stage out without losing its settings.
    """
    return built(_CosineAnnealingWarmRestarts, T_0=T_0, T_mult=T_mult, eta_min=eta_min, muted=muted)


def CyclicLR(
    base_lr: float | Sequence[float],
    max_lr: float | Sequence[float],
    step_size_up: float = 2000,
    step_size_down: float | None = None,
    mode: Literal["triangular", "triangular2", "exp_range"] = "triangular",
    gamma: float = 1.0,
    scale_fn: str | Stage | None = None,
    scale_mode: Literal["cycle", "iterations"] = "cycle",
    cycle_momentum: bool = True,
    base_momentum: float | Sequence[float] = 0.8,
    max_momentum: float | Sequence[float] = 0.9,
    *,
    muted: bool = False,
) -> _CyclicLR:
    """Triangles between `base_lr` and `max_lr`, with the momentum going the other way.

    At its step t: base_lr + (max_lr − base_lr) · triangle(t) · scale

    Args:
        base_lr: The bottom of each triangle. It replaces the optimizer's lr.
        max_lr: The top of the first triangle.
        step_size_up: Steps on the way up.
        step_size_down: Steps on the way down; by default the same.
        mode: Equal triangles, each half the last, or shrinking by gamma at every step.
        gamma: For exp_range.
        scale_fn: Your own scale, in place of mode.
        scale_mode: What scale_fn is given.
        cycle_momentum: Move the momentum too.
        base_momentum: The momentum at the top of the rate.
        max_momentum: The momentum at the bottom of the rate.
        muted: Leave the stage out without losing its settings.
    """
    return built(
        _CyclicLR,
        base_lr=base_lr,
        max_lr=max_lr,
        step_size_up=step_size_up,
        step_size_down=step_size_down,
        mode=mode,
        gamma=gamma,
        scale_fn=scale_fn,
        scale_mode=scale_mode,
        cycle_momentum=cycle_momentum,
        base_momentum=base_momentum,
        max_momentum=max_momentum,
        muted=muted,
    )


def OneCycleLR(
    max_lr: float | Sequence[float],
    total_steps: int | None = None,
    epochs: int | None = None,
    steps_per_epoch: int | None = None,
    pct_start: float = 0.3,
    anneal_strategy: Literal["cos", "linear"] = "cos",
    cycle_momentum: bool = True,
    base_momentum: float | Sequence[float] = 0.85,
    max_momentum: float | Sequence[float] = 0.95,
    div_factor: float = 25.0,
    final_div_factor: float = 10000.0,
    three_phase: bool = False,
    *,
    muted: bool = False,
) -> _OneCycleLR:
    """One rise to `max_lr` and one long fall. It ignores the optimizer's lr, and raises past its end.

    At its step t: max_lr / div_factor → max_lr → max_lr / (div_factor · final_div_factor)

    Args:
        max_lr: The peak.
        total_steps: Steps in the cycle.
        epochs: With steps_per_epoch, in place of total_steps.
        steps_per_epoch: With epochs, in place of total_steps.
        pct_start: The share of the cycle spent rising.
        anneal_strategy: The shape of each phase.
        cycle_momentum: Move the momentum too.
        base_momentum: The momentum at the peak.
        max_momentum: The momentum at both ends.
        div_factor: The first rate is max_lr over this.
        final_div_factor: The last rate is the first over this.
        three_phase: Fall back to the first rate, then to the last in a third phase.
        muted: Leave the stage out without losing its settings.
    """
    return built(
        _OneCycleLR,
        max_lr=max_lr,
        total_steps=total_steps,
        epochs=epochs,
        steps_per_epoch=steps_per_epoch,
        pct_start=pct_start,
        anneal_strategy=anneal_strategy,
        cycle_momentum=cycle_momentum,
        base_momentum=base_momentum,
        max_momentum=max_momentum,
        div_factor=div_factor,
        final_div_factor=final_div_factor,
        three_phase=three_phase,
        muted=muted,
    )


def ReduceLROnPlateau(
    mode: Literal["min", "max"] = "min",
    factor: float = 0.1,
    patience: int = 10,
    threshold: float = 0.0001,
    threshold_mode: Literal["rel", "abs"] = "rel",
    cooldown: int = 0,
    min_lr: float | Sequence[float] = 0.0,
    eps: float = 1e-08,
    metric: Mapping[str, Any] | None = None,
    *,
    muted: bool = False,
) -> _ReduceLROnPlateau:
    """Multiplies the rate by `factor` when a metric has stopped improving.

    At its step t: max(lr · factor, min_lr), after more than patience steps without a new best

    Args:
        mode: Whether a lower or a higher metric is better.
        factor: What the rate is multiplied by; below 1.
        patience: Steps without a new best that it puts up with.
        threshold: How much better a new best must be.
        threshold_mode: Whether threshold is a share or an amount.
        cooldown: Steps to wait after a drop.
        min_lr: The lowest rate.
        eps: A smaller drop than this is skipped.
        metric: What it watches. This is not an argument of torch's.
        muted: Leave the stage out without losing its settings.
    """
    return built(
        _ReduceLROnPlateau,
        mode=mode,
        factor=factor,
        patience=patience,
        threshold=threshold,
        threshold_mode=threshold_mode,
        cooldown=cooldown,
        min_lr=min_lr,
        eps=eps,
        metric=metric,
        muted=muted,
    )


def ChainedScheduler(
    *schedulers: Stage | Sequence[Stage],
    muted: bool = False,
) -> _ChainedScheduler:
    """At the same time: every step() steps each member in order, on the rate that the last one left.

    At its step t: lr → member 1 → member 2 → …

    Args:
        schedulers: torch stages, in order.
        muted: Leave the stage out without losing its settings.
    """
    return built(_ChainedScheduler, schedulers=listed(schedulers), muted=muted)


def SequentialLR(
    *schedulers: Stage | Sequence[Stage],
    milestones: Sequence[float] = (),
    muted: bool = False,
) -> _SequentialLR:
    """One after another: at each milestone the next member takes over, most from the base rate.

    At its step t: the member whose turn it is, counted from its milestone

    Args:
        schedulers: torch stages, in order.
        milestones: The step of each hand-over.
        muted: Leave the stage out without losing its settings.
    """
    return built(_SequentialLR, schedulers=listed(schedulers), milestones=milestones, muted=muted)
