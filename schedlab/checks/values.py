"""Mistakes in the values that a schedule gives.

Most are checked for learning rates alone: an entropy bonus or an exploration rate may well be meant to end at 0.
"""

from collections.abc import Iterator

import numpy as np

from schedlab.checks.rule import check
from schedlab.checks.schedule import CheckedSchedule
from schedlab.core.diagnostics import Diagnostic, Fix, Rule
from schedlab.core.numerals import percent, show
from schedlab.design.model import Design
from schedlab.schedules.outline import outline
from schedlab.schedules.torch.absolute import CosineAnnealingWarmRestarts
from schedlab.schedules.torch.annealing import CosineAnnealingLR
from schedlab.schedules.torch.chainable import ExponentialLR
from schedlab.schedules.torch.plateau import ReduceLROnPlateau

_NOTHING = 0.999e-3
"""Of the peak. Three drops by 0.1 are a usual recipe, and stay just above it."""
_MUCH = 1 / 3


def _is_planned_rate(subject: CheckedSchedule) -> bool:
    """A finite learning rate that does not hang on a metric."""
    watches = any(isinstance(phase.stage, ReduceLROnPlateau) for phase in subject.phases)
    values = subject.curve.values
    return subject.is_learning_rate and not watches and len(values) > 1 and bool(np.isfinite(values).all())


@check("value-overflow", "warning")
def value_overflow(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """A learning rate ends above 10 and a thousand times its base. Any value past what a float holds is an error."""
    curve = subject.curve
    if not np.isfinite(curve.values).all():
        step = curve.steps[np.isfinite(curve.values).argmin()]
        message = f"The value grows past what a float can hold by step {step:,.0f}. Lower the factor that is above 1."
        yield subject.finding(rule, message, step, severity="error")
    elif _is_planned_rate(subject) and abs(curve.values[-1]) == curve.peak > max(10, 1000 * abs(subject.schedule.base)):
        message = f"The rate grows to {show(curve.peak)}, and training will diverge. Lower the factor that is above 1."
        yield subject.finding(rule, message, curve.steps[-1])


@check("value-negative", "warning")
def value_negative(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """A learning rate goes below 0."""
    curve = subject.curve
    if _is_planned_rate(subject) and (negative := curve.values[:-1] < -1e-9 * curve.peak).any():
        step = curve.steps[negative.argmax()]
        message = f"The rate is below 0 from step {step:,.0f}, so training climbs the loss. Give it a floor of 0."
        yield subject.finding(rule, message, step)


@check("value-collapse", "warning")
def value_collapse(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """A learning rate is under a thousandth of its peak for a third of the run."""
    if not _is_planned_rate(subject):
        return
    curve = subject.curve
    low = (np.abs(curve.values) <= _NOTHING * curve.peak) & (curve.steps >= curve.steps[np.abs(curve.values).argmax()])
    share = np.diff(curve.steps)[low[1:] & low[:-1]].sum() / subject.schedule.length
    if share >= _MUCH:
        step = curve.steps[(low[1:] & low[:-1]).argmax()]
        fix = _gentler_gamma(subject)
        message = (
            f"From step {step:,.0f} the rate is under a thousandth of its peak of {show(curve.peak)}, for "
            f"{percent(share)} of the run; it ends at {show(curve.values[-1])}. Those steps learn next to nothing. "
            + (f"{fix.label}, {_outcome(subject, fix)}." if fix else "Slow the decay, or shorten the run.")
        )
        yield subject.finding(rule, message, step, fix)


def _outcome(subject: CheckedSchedule, fix: Fix[Design]) -> str:
    """Read off the mended curve, since the other stages have their say in it too."""
    curve = outline(fix.apply(Design(schedules={subject.name: subject.schedule})).schedules[subject.name])
    return f"and it ends at {show(curve.values[-1])}, {percent(curve.values[-1] / curve.peak)} of its peak"


def _gentler_gamma(subject: CheckedSchedule) -> Fix[Design] | None:
    for phase in subject.phases:
        steps = subject.steps_of(phase)
        if isinstance(phase.stage, ExponentialLR) and steps > 0 and 0 <= phase.stage.gamma < 0.001 ** (1 / steps):
            gamma = round(1 - float(f"{1 - 0.01 ** (1 / steps):.3g}"), 15)
            return subject.fix_field(phase.path, "gamma", gamma, show(gamma, 12))
    return None


@check("floor-above-base", "warning")
def floor_above_base(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """A cosine's `eta_min` or a plateau's `min_lr` is above the rate that it should lower."""
    bases = subject.schedule.bases
    for phase in subject.phases:
        # A rising cosine that another stage follows is a warm-up.
        if phase.start >= subject.schedule.length or phase.end < subject.schedule.length:
            continue
        if isinstance(phase.stage, CosineAnnealingLR | CosineAnnealingWarmRestarts):
            field, effect = "eta_min", "rises where it should fall"
        elif isinstance(phase.stage, ReduceLROnPlateau):
            field, effect = "min_lr", "never drops"
        else:
            continue
        floor = getattr(phase.stage, field)
        pairs = zip(floor if isinstance(floor, tuple) else [floor] * len(bases), bases, strict=False)
        if above := next(((low, base) for low, base in pairs if low > base), None):
            lower = float(f"{min(bases) / 100:.3g}")
            fix = subject.fix_field(phase.path, field, lower, show(lower))
            message = (
                f"{field} is {show(above[0])}, above the base rate of {show(above[1])}, so the rate {effect}. "
                f"{field} is a rate, not a factor. {fix.label}."
            )
            yield subject.finding(rule, message, phase.start, fix)
