"""Mistakes in how a schedule fits its run: its clock, its updates and its resume."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from schedlab.checks.rule import check
from schedlab.checks.schedule import CheckedSchedule, StageFix
from schedlab.checks.shape import cosine_rebound, schedule_unfinished, warmup_unbounded
from schedlab.checks.stack import milestone_unreached, stage_inert, torch_raises
from schedlab.checks.values import value_collapse, value_negative, value_overflow
from schedlab.core.diagnostics import Diagnostic, Rule
from schedlab.core.errors import InputError
from schedlab.core.numerals import percent, show
from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import UNIT_NAMES, MissingFigure, Unit
from schedlab.schedules.conversion import ratios
from schedlab.schedules.resume import fits, misfit, resumed
from schedlab.schedules.roles import LEARNING_RATE, role_of

_FAR = 10
_WALKED = 10**6
_CAUSES = {
    "both": "the scheduler is built after the optimizer's state is loaded, so its first step acts on the loaded rate",
    "optimizer": "the scheduler's state is not restored, so it counts from 0 again",
    "scheduler": "the optimizer's state is not restored, so the rate is back at its start",
    "nothing": "no state is restored, so the schedule starts again",
    "rllib": "RLlib builds its torch schedulers anew after a restore, so they count from 0 again",
}


def _symptoms(subject: CheckedSchedule) -> bool:
    checks = (
        torch_raises,
        cosine_rebound,
        schedule_unfinished,
        warmup_unbounded,
        milestone_unreached,
        stage_inert,
        value_collapse,
        value_negative,
        value_overflow,
    )
    return any(check.fires(subject) for check in checks)


@check("clock-mismatch", "warning")
def clock_mismatch(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """`stepped_on` is not the clock; or the stack misfits its run, and would fit it in a unit that `run` reaches."""
    schedule, run = subject.schedule, subject.run
    clock = UNIT_NAMES[schedule.clock]
    if schedule.stepped_on not in (None, schedule.clock):
        yield _stated_mismatch(subject, rule, run, schedule.stepped_on)
        return
    if _is_in_shares(schedule):
        return
    falls = subject.course.of_kind("decay", "drop")
    end = falls[-1].end if falls and subject.course.is_whole else None
    decays = bool(falls) and falls[-1].last < subject.curve.peak / 2
    goal = falls[-1].form.goal if falls and schedule_unfinished.fires(subject) else None
    has_symptoms = bool(ratios(run, schedule.clock)) and _symptoms(subject)
    for unit, ratio in ratios(run, schedule.clock).items():
        length = max(1, round(schedule.length * ratio))
        rushed = ratio < 0.2 and decays and end is not None and length / 2 <= end <= length
        if 2 / 3 < ratio < 1.5 or not (rushed or has_symptoms):
            continue
        if ratio < 1 and (length < 2 or not falls):
            continue
        # A warm-up that is a little too long says nothing of the clock. One that has hardly begun does.
        if ratio > 1 and not falls and subject.course.of_kind("warm-up") and ratio < _FAR:
            continue
        fits = _fits(subject, length)
        # A decay that is cut short shows where it would end, whatever the stages do after the run.
        if abs(goal / length - 1) < 0.1 if goal and ratio > 1 else fits:
            message = (
                f"The lengths fit a run of {length:,} {UNIT_NAMES[unit]}, but step() is called for each of "
                f"{schedule.length:,} {clock}. So the schedule runs {_speed(1 / ratio)}. Write the lengths in {clock}."
            )
            fix = subject.fix(f"Convert the lengths to {clock}", partial(_rescaled, ratio=1 / ratio))
            fix = StageFix(fix.label, fix.apply, path=())
            yield subject.finding(
                rule, message, min(length, schedule.length), fix if fits and not subject.is_guessed else None
            )
            return


def _is_in_shares(schedule: Schedule) -> bool:
    """Percentages of the run are the same on every clock, so they cannot be in the wrong one."""
    try:
        stack = schedule.stack.unmuted(schedule.context()) or schedule.live
        return stack.closed_form and stack.rescaled(0.5) == stack == stack.rescaled(2)
    except InputError:
        return False


def _rescaled(schedule: Schedule, ratio: float) -> Schedule:
    return schedule.replace(stack=schedule.stack.rescaled(ratio))


def _fits(subject: CheckedSchedule, length: int) -> bool:
    """Whether the stack would be sound in a run of `length` steps. For a long one, the stack is shrunk instead."""
    schedule = subject.schedule.replace(resume=None)
    try:
        other = schedule.replace(length=length) if length <= _WALKED else _rescaled(schedule, schedule.length / length)
    except InputError:
        return False
    checked = CheckedSchedule(subject.name, other, subject.run)
    falls = checked.course.of_kind("decay", "drop")
    climbs_again = len(checked.course.of_kind("rise")) == 1
    is_too_gentle = bool(falls) and falls[-1].form.name == "exponential" and falls[-1].last > checked.curve.peak / 2
    return not (climbs_again or is_too_gentle or _symptoms(checked))


def _speed(times: float) -> str:
    return f"{show(times)} times too fast" if times > 1 else f"{show(1 / times)} times too slowly"


def _stated_mismatch(subject: CheckedSchedule, rule: Rule, run: Run, unit: Unit) -> Diagnostic:
    schedule = subject.schedule
    clock = UNIT_NAMES[schedule.clock]
    start = f"The lengths are in {clock}, but step() is called on {UNIT_NAMES[unit]}."
    fix = subject.fix(f"Call step() on {clock}", lambda s: s.replace(stepped_on=None))
    try:
        ratio = float(run.ratio(schedule.clock, unit))
    except MissingFigure as error:
        return replace(subject.finding(rule, f"{start} {error.what}", None, fix), hint=error.hint)
    if ratio == 1:
        return subject.finding(rule, f"{start} In this run the two are the same.", None, fix, "info")
    outcome = (
        f"it is over after {show(schedule.length / ratio)} of the {schedule.length:,} {clock}"
        if ratio > 1
        else f"the run ends {percent(ratio)} of the way through it"
    )
    message = f"{start} So the schedule runs {_speed(ratio)}: {outcome}. {fix.label}."
    return subject.finding(rule, message, min(schedule.length / ratio, schedule.length), fix)


@check("never-updates", "warning")
def never_updates(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """One update takes more environment steps than the run has."""
    schedule, each = subject.schedule, subject.run.steps_per_update
    # A behavior has batch settings of its own, which are checked in its config.
    is_main_rate = role_of(subject.name) == LEARNING_RATE and schedule.behavior is None
    if is_main_rate and schedule.clock == "env_steps" and each is not None and each > schedule.length:
        message = (
            f"One update takes {each:,} environment steps, and the run has {schedule.length:,}. So the run is over "
            "before its first update is due. Lengthen the run, or take fewer steps for an update."
        )
        yield subject.finding(rule, message, schedule.length)


@check("resume-past-end", "warning")
def resume_past_end(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """The schedule's `resume` stops after the run has ended, or leaves no step to resume."""
    schedule, resume = subject.schedule, subject.schedule.resume
    if resume is not None and not fits(schedule, resume):
        fix = subject.fix("Stop in the middle of the run", lambda s: s.replace(resume=resume.replace(at=None)))
        yield subject.finding(rule, f"{misfit(schedule, resume)} {fix.label}.", resume.at, fix)


@check("resume-leap", "warning")
def resume_leap(subject: CheckedSchedule, rule: Rule) -> Iterator[Diagnostic]:
    """The schedule's `resume`, or a script's `load_state_dict` calls, change a value by 1%."""
    schedule, resume = subject.schedule, subject.schedule.resume
    if resume is None or not fits(schedule, resume):
        return
    after = resumed(schedule, resume)
    if not abs(after.actual - after.planned) > 0.01 * max(abs(after.actual), abs(after.planned)):
        return
    sound = resume.restores == "both" and not resume.built_last
    fix = None
    if sound:
        cause = (
            f"the run grows from {schedule.length:,} to {resume.length or 0:,} "
            "steps, and the schedule stretches with it"
        )
        cure = "Go on from the value at the checkpoint, in a schedule of its own."
    elif resume.restores == "rllib":
        cause, cure = _CAUSES["rllib"], "If the run may be restored, give lr as a list of knots instead."
    else:
        cause, cure = _CAUSES[resume.restores], "Build the optimizer and the scheduler, then load the state of both."
        mended = resume.replace(restores="both", built_last=False)
        fix = subject.fix("Restore both, in that order", lambda s: s.replace(resume=mended))
    message = (
        f"After a resume at step {after.at:,}, the value at step {after.gap_step:,} is {show(after.actual)} "
        f"in place of {show(after.planned)}: {cause}. {cure}"
    )
    yield subject.finding(rule, message, after.at, fix, "info" if resume.restores == "rllib" else None)
