"""Mistakes in how a stack is put together."""

import ast
from collections.abc import Iterator
from functools import partial

import numpy as np

from schedlab.checks.rule import check
from schedlab.checks.schedule import CheckedSchedule
from schedlab.core.diagnostics import Diagnostic, Fix, Rule
from schedlab.core.numerals import percent, show
from schedlab.design.model import Design
from schedlab.schedules import Stage
from schedlab.schedules.editing import is_rounded_away, span_field, swapped, with_span
from schedlab.schedules.formula import Formula
from schedlab.schedules.members import own_outline
from schedlab.schedules.operators import Clamp, Sequential
from schedlab.schedules.outline import Phase, alone
from schedlab.schedules.resume import fits, resumed
from schedlab.schedules.shapes import Constant, Decay, Ramp
from schedlab.schedules.torch.absolute import CosineAnnealingWarmRestarts, LambdaLR
from schedlab.schedules.torch.annealing import CosineAnnealingLR
from schedlab.schedules.torch.base import TorchStage
from schedlab.schedules.torch.chainable import ConstantLR, LinearLR, MultiStepLR
from schedlab.schedules.torch.containers import ChainedScheduler
from schedlab.schedules.torch.cycles import OneCycleLR
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.schedules.waves import CosineWave

_DECAY_DONE = 0.75
"""A decay that gets this far is as good as finished."""
_WARM_UP = 0.34
"""A constant warm-up is at most this high. torch's default is a third."""
_REBOUND = 0.064
"""This far past T_max, a cosine has climbed 1% of its height."""


def _use_operator(subject: CheckedSchedule, phase: Phase) -> Fix[Design]:
    label = f"Use '{'sequence' if isinstance(phase.stage, Sequential) else 'multiply'}' instead"
    return subject.fix_stage(label, phase.path, partial(swapped, context=subject.schedule.context()))


def _fit_to_run(subject: CheckedSchedule, phase: Phase) -> Fix[Design] | None:
    steps, context = int(min(phase.end, subject.schedule.length)) - phase.start, subject.schedule.context()
    if (field := span_field(phase.stage)) is None or steps < 1:
        return None
    return subject.fix_stage(f"Set {field} to {steps:,}", phase.path, lambda stage: with_span(stage, steps, context))


def _with_cure(message: str, fix: Fix[Design] | None, otherwise: str = "") -> str:
    return f"{message} {fix.label + '.' if fix else otherwise}".strip()


@check("torch-raises", "error")
def torch_raises(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """torch will raise within the run, or after the schedule's resume."""
    if (failure := subject.schedule.failure()) is None:
        resume = subject.schedule.resume
        if resume and fits(subject.schedule, resume) and (after := resumed(subject.schedule, resume)).failure:
            yield subject.finding(rule, f"After the resume at step {after.at:,}, {after.failure}", after.failure.step)
        return
    phase = subject.phase(failure.path)
    stage, fix = phase.stage, None
    if isinstance(stage, OneCycleLR) and failure.step > phase.start and failure.exception == "ValueError":
        fix = _fit_to_run(subject, phase)
    elif isinstance(stage, ConstantLR) and stage.factor == 0:
        fix = subject.fix_field(phase.path, "factor", 1e-8, "1e-8")
    elif isinstance(stage, LinearLR) and stage.start_factor == 0:
        fix = subject.fix_field(phase.path, "start_factor", 1e-8, "1e-8")
    elif stage.children:
        path = phase.path[:-1] if failure.exception == "NotImplementedError" else phase.path
        fix = _use_operator(subject, subject.phase(path))
    yield subject.finding(rule, str(failure), failure.step, fix)


@check("cosine-rebound", "warning")
def cosine_rebound(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """`CosineAnnealingLR`, or half a `cosine_wave`, runs far enough past its end to climb 1% of its height."""
    for phase in subject.phases:
        stage, steps = phase.stage, subject.steps_of(phase)
        end = stage.T_max if isinstance(stage, CosineAnnealingLR) else 0
        if isinstance(stage, CosineWave) and stage.cycles == 0.5:
            end = stage.span(subject.schedule.context())
        if 0 < end * (1 + _REBOUND) < steps:
            bottom, top = phase.start + int(end), phase.start + int(min(2 * end, steps))
            low, high = subject.schedule.values([bottom, top])
            if high > low:
                fix = _fit_to_run(subject, phase)
                message = (
                    f"The cosine ends at step {bottom:,} of {subject.schedule.length:,}. "
                    f"The rate then climbs back to {show(high)} by step {top:,}."
                )
                yield subject.finding(rule, _with_cure(message, fix), bottom, fix)


@check("member-overwritten", "warning")
def member_overwritten(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """A chain of several has a member that sets the rate from its own counter."""
    for phase in subject.phases:
        members = phase.stage.children
        if not isinstance(phase.stage, ChainedScheduler) or len(members) < 2:
            continue
        for index in reversed(range(len(members))):
            if inner := [p for p, stage in members[index].walk() if isinstance(stage, TorchStage) and stage.overwrites]:
                names = [subject.labels[*phase.path, i] for i in range(len(members))]
                effects = []
                if names[:index]:
                    effects.append(f"erases {' and '.join(names[:index])}")
                if names[index + 1 :]:
                    effects.append(f"keeps {' and '.join(names[index + 1 :])} from adding up")
                setter = subject.labels[*phase.path, index, *inner[0]]
                message = (
                    f"{setter} sets the rate from its own counter at every step. "
                    f"In this chain of {len(members)} that {', and '.join(effects)}. "
                    "To have them all count, multiply their factors."
                )
                yield subject.finding(rule, message, phase.start, _use_operator(subject, phase))
                break


@check("handoff-jump", "warning")
def handoff_jump(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """At a hand-over the value jumps by 10% of itself and 1% of the peak, beyond the slope before it.

    The step up from a constant warm-up is meant, and is fine.
    """
    for phase in subject.phases:
        later = isinstance(subject.parent(phase), Sequential) and phase.path[-1] > 0
        if not later or not 2 <= phase.start < min(phase.end, subject.schedule.length):
            continue
        earlier, last, first = subject.schedule.values([phase.start - 2, phase.start - 1, phase.start])
        if 0 <= last <= _WARM_UP * first and _is_constant_warm_up(subject, phase.start):
            continue
        # A warm-up's last stride onto its peak is no jump.
        jump = min(abs(first - last), abs(first - (2 * last - earlier)))
        if jump > max(0.1 * max(abs(first), abs(last)), 0.01 * subject.curve.peak):
            fix = None
            if isinstance(phase.stage, Ramp | Decay) and first and phase.stage.start:
                start = float(f"{phase.stage.start * last / first:.4g}")
                fix = subject.fix_field(phase.path, "start", start, show(start, 4))
            message = (
                f"The value jumps from {show(last)} to {show(first)} at step {phase.start:,}, "
                f"where {subject.labels[phase.path]} takes over and does not start from the value before it."
            )
            cure = "If that is not meant, make the earlier stage end where this one starts."
            yield subject.finding(rule, _with_cure(message, fix, cure), phase.start, fix)


def _is_constant_warm_up(subject: CheckedSchedule, end: int) -> bool:
    """Whether the value is flat from the start of the run until the step `end`, which comes early."""
    before = subject.curve.values[subject.curve.steps < end]
    return 4 * end <= subject.schedule.length and len(before) > 0 and bool(np.allclose(before, before[0], atol=0))


@check("stage-inert", "warning")
def stage_inert(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """A stage has no length, never starts, or changes nothing. A flat stage in a sequence is a hold, and is fine."""
    schedule, idle = subject.schedule, list[tuple[int, ...]]()
    for phase in subject.phases:
        if any(phase.path[: len(path)] == path for path in idle):
            continue
        if is_rounded_away(phase.stage, schedule.context()):
            continue  # The design is sound on a finer clock. Its import and its explanation tell of it.
        stage, parent, steps = phase.stage, subject.parent(phase), subject.steps_of(phase)
        # A flat stage is a deliberate hold when it has a phase of its own.
        holds = isinstance(parent, Sequential) or (parent is None and isinstance(stage, Constant | Ramp | LambdaLR))
        if phase.start > schedule.length:
            reason = f"never starts: its turn would come at step {phase.start:,}, and the run has {schedule.length:,}"
        elif steps < 0:
            reason = f"never starts: the next stage takes over at the same step, {phase.start:,}"
        elif span_field(stage) and stage.span(schedule.context()) == 0:
            reason = f"has a length of 0 steps. It {stage.describe(schedule.context())}"
        elif isinstance(stage, MultiStepLR) and (odd := [at for at in stage.milestones if at % 1]):
            reason = f"never drops at its milestone {odd[0]}, because no step equals it"
        elif isinstance(stage, Clamp) and stage.min is None and stage.max is None:
            reason = "has no limits, so it changes nothing"
        elif stage.children or holds or isinstance(stage, ReduceLROnPlateau) or steps == 0:
            continue
        elif len(values := own_outline(schedule, stage, 0, steps).values) > 1 and (values == schedule.base).all():
            reason = f"changes nothing in its {steps:,} steps. It {stage.describe(schedule.context())}"
        else:
            continue
        idle.append(phase.path)
        message = f"{subject.labels[phase.path]} {reason}. Change its settings, or remove it."
        yield subject.finding(rule, message, phase.start, subject.fix_stage("Remove it", phase.path, lambda _: None))


@check("schedule-unfinished", "warning")
def schedule_unfinished(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """The run ends during a warm-up or before three quarters of a decay, or a milestone lies past the end."""
    length, context = subject.schedule.length, subject.schedule.context()
    for phase in subject.phases:
        stage, steps, name = phase.stage, subject.steps_of(phase), subject.labels[phase.path]
        if phase.start > length or phase.end <= length or not len(subject.curve.values):
            continue
        if isinstance(stage, Sequential | MultiStepLR):
            stops = stage.starts(context) if isinstance(stage, Sequential) else stage.milestones
            if late := [stop for stop in stops if stop > steps]:
                message = (
                    f"{name} has a milestone at step {phase.start + min(late):,}, and the run ends at {length:,}, "
                    "so it is never reached. Move the milestone, or lengthen the run."
                )
                yield subject.finding(rule, message, length)
        elif not stage.children and (span := _planned_end(subject, stage, steps)) > steps:
            heading = _heading(subject, stage, steps, span)
            if (rising := heading > 0) or (heading < 0 and steps < _DECAY_DONE * span):
                fix = None if rising else _fit_to_run(subject, phase)
                message = (
                    f"The run ends at step {length:,}, {percent(steps / span)} of the way through {name}, which needs "
                    f"{span:,} steps. The value stops at {show(subject.curve.values[-1])}, "
                    f"and never {'finishes its warm-up' if rising else 'comes down'}."
                )
                cure = "Shorten the stage, or lengthen the run."
                yield subject.finding(rule, _with_cure(message, fix, cure), length, fix)


@check("sequence-overrun", "warning")
def sequence_overrun(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """The last decay of a sequence ends after the run, by no more than the stages before it take."""
    length = subject.schedule.length
    if subject.schedule.failure():
        return
    for phase in subject.phases:
        stage, steps = phase.stage, subject.steps_of(phase)
        if not 0 < phase.start < length < phase.end or (fix := _fit_to_run(subject, phase)) is None:
            continue
        span = _planned_end(subject, stage, steps)
        # A decay that is cut shorter still is unfinished, and the other rule tells of it.
        overruns = 1 < span - steps <= phase.start and steps >= _DECAY_DONE * span
        if overruns and _heading(subject, stage, steps, span) < 0:
            message = (
                f"{subject.labels[phase.path]} starts at step {phase.start:,} and takes {span:,} steps, so it ends "
                f"{span - steps:,} steps after the run. The value stops at {show(subject.curve.values[-1])}, "
                "before the decay is done."
            )
            yield subject.finding(rule, _with_cure(message, fix), length, fix)


def _heading(subject: CheckedSchedule, stage: Stage, steps: int, span: int) -> float:
    """Above 0 if the stage is cut off on its way up, and below 0 on its way down."""
    if stage.closed_form:
        now, end = stage.factors(np.array([steps, span], dtype=float), subject.schedule.context())
        return end - now
    if isinstance(stage, ConstantLR):
        return 1 - stage.factor
    # A torch stage would have to be walked to its end, however far that is, so its last stride has to tell.
    last = alone(subject.schedule, stage, 0, steps).values[-2:]
    return np.diff(last).sum()


def _planned_end(subject: CheckedSchedule, stage: Stage, steps: int) -> int:
    """The step by which the stage means to be done; 0 if it has none."""
    if isinstance(stage, LambdaLR) and isinstance(stage.lr_lambda, Formula):
        return _formula_end(stage.lr_lambda, steps)
    if isinstance(stage, CosineAnnealingWarmRestarts):
        return stage.T_0 - 1
    return 0 if isinstance(stage, Decay | Constant) else stage.span(subject.schedule.context()) or 0


def _formula_end(formula: Formula, steps: int) -> int:
    """The first of its own numbers, past the run, at which a formula tops out or comes down to 0."""
    found = [node.value for node in ast.walk(formula.tree) if isinstance(node, ast.Constant)]
    numbers = sorted({round(n) for n in found if isinstance(n, int | float) and 2 <= n <= 1e9})[-20:]
    if abs(formula.over(np.array([float(steps)]))[0]) < 1e-12:
        return 0
    for end in sorted({a + b for a in numbers for b in (0, *numbers) if a + b > steps}):
        now, near, there = formula.over(np.array([steps, 0.9 * end // 1, end]))
        if (abs(there - 1) < 1e-9 and now < 1) or abs(there) < 1e-12 < 1e-4 < near:
            return end
    return 0
