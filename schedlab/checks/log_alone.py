"""The rules about a curve's shape, on a logged learning rate that has no plan beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from schedlab.checks import shape, values
from schedlab.checks.rule import check
from schedlab.checks.schedule import CheckedSchedule
from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, Rule, info, warning
from schedlab.core.location import Location
from schedlab.core.numerals import show
from schedlab.logs import Trace
from schedlab.logs.rates import LoggedRate, logged_rates
from schedlab.schedules import Run, Schedule
from schedlab.schedules.outline import Outline
from schedlab.schedules.phases import Course, find_course
from schedlab.schedules.roles import LEARNING_RATE

_FEWEST_ROWS = 5
_FIRST_UPDATES = 30
"""Half precision may skip so many, and a warm-up from 0 then stays at 0."""
_COMPARED = 6
_FINISHED = 0.1
"""A cycle that falls to this share of its height has ended as planned."""


@dataclass(frozen=True, kw_only=True)
class CheckedLog(CheckedSchedule):
    """A log in the place of a schedule. The rules see its values, and no stages."""

    rate: LoggedRate

    @cached_property
    def curve(self) -> Outline:
        return Outline(self.rate.logged_steps, self.rate.points.values)

    @cached_property
    def course(self) -> Course:
        return find_course(*_without_rounding(self.rate))


def _without_rounding(rate: LoggedRate) -> tuple[Floats, Floats]:
    """A slow change that is written in few digits looks like stairs. Of each such stair, the middle row is kept."""
    steps, logged = rate.logged_steps, rate.points.values
    firsts = np.flatnonzero(np.diff(logged, prepend=np.nan))
    lasts = np.append(firsts[1:], len(logged)) - 1
    changes = np.abs(np.diff(logged[firsts])) <= 2.2 * np.maximum(rate.rounding[firsts[1:]], rate.rounding[firsts[:-1]])
    is_rounded = np.append(changes, False) & np.append(False, changes)
    kept = np.unique(np.concatenate([firsts[~is_rounded], lasts[~is_rounded], (firsts + lasts)[is_rounded] // 2]))
    return (steps[kept], logged[kept]) if is_rounded.any() else (steps, logged)


@check("log-restarts", "warning")
def log_restarts(subject: CheckedLog, rule: Rule) -> Iterator[Diagnostic]:
    """A logged rate breaks off before its decay is done, and runs through its beginning again."""
    steps, logged = subject.curve.steps, subject.curve.values
    changes = np.abs(np.diff(logged))
    usual = np.maximum(np.append(changes[1:], 0), np.append(0, changes[:-1]))
    usual = np.where(np.diff(logged) < 0, np.append(0, changes[:-1]), usual)  # A warm-up after a fall is steep too.
    leaps = np.flatnonzero((changes > 3 * usual) & (changes > 0.02 * subject.curve.peak)) + 1
    repeats = [row for row in leaps[:50] if _runs_through_the_start(subject, row)]
    if not repeats or _are_cycles(subject, repeats):
        return
    row = repeats[0]
    message = (
        f"At step {steps[row]:,.0f} the rate leaps from {show(logged[row - 1])} to {show(logged[row])}, and runs "
        "through its beginning again. If that is no planned restart, a resume has not restored the scheduler's state."
    )
    yield subject.finding(rule, message, steps[row])


def _runs_through_the_start(subject: CheckedLog, row: int) -> bool:
    """Whether the rows from this one on lie between their neighbours among the first rows."""
    logged, rounding = subject.curve.values, subject.rate.rounding
    count = min(_COMPARED, row - 1, len(logged) - row)
    if count < 2:
        return False
    before = np.append(0 if logged[1] > logged[0] else 2 * logged[0] - logged[1], logged[: count - 1])
    around = np.array([before, logged[:count], logged[1 : count + 1]])
    again = logged[row : row + count]
    slack = 2 * rounding[row : row + count] + 1e-3 * np.abs(again)
    is_same = np.all((around.min(axis=0) - slack <= again) & (again <= around.max(axis=0) + slack))
    # The first rows of a warm-up are low, and a drop to a low hold would pass for them.
    return bool(
        is_same
        and np.sign(again[-1] - again[0]) * np.sign(logged[count - 1] - logged[0]) >= 0
        and (again[-1] > again[0] or logged[row] > logged[row - 1])
    )


def _are_cycles(subject: CheckedLog, rows: list[int]) -> bool:
    """Planned cycles each run down to their end, or else are all as long. A warm-up that repeats has its own rule."""
    steps, logged = subject.curve.steps, subject.curve.values
    lengths = np.diff(steps[[0, *rows]])
    is_regular = len(rows) > 1 and np.ptp(lengths) <= 2 * np.median(np.diff(steps))
    has_ended = logged[rows[0] - 1] <= _FINISHED * logged[: rows[0]].max()
    is_resumed = any(abs(step - subject.rate.points.steps[rows[0]]) <= 1 for step in subject.rate.resumes)
    return (is_regular or has_ended or shape.warmup_repeats.fires(subject)) and not is_resumed


def _has_a_corner(subject: CheckedLog) -> bool:
    """Whether the rate turns sharply at its lowest, as a triangular cycle does. Few digits hide that from a rule."""
    for decay in subject.course.of_kind("decay")[:1]:
        near_the_end = np.interp(decay.end - decay.steps / 5, subject.curve.steps, subject.curve.values)
        return bool(near_the_end - decay.last > 0.15 * (decay.first - decay.last))
    return False


def _findings(subject: CheckedLog) -> Iterator[Diagnostic]:
    for rule in (log_restarts, shape.cosine_rebound, shape.warmup_repeats, values.value_zero, values.value_collapse):
        if rule is not shape.cosine_rebound or not _has_a_corner(subject):
            yield from rule.find(subject)


def _subject(rate: LoggedRate) -> CheckedLog:
    length = max(int(rate.logged_steps[-1]), 1)
    stand_in = Schedule(base=float(rate.points.values.max()) or 1, length=length)
    return CheckedLog(LEARNING_RATE, stand_in, Run(), is_guessed=True, rate=rate)


def _can_be_judged(rate: LoggedRate) -> bool:
    is_only_skipping = (
        not rate.points.values.any() and rate.clock == "updates" and rate.logged_steps[-1] < _FIRST_UPDATES
    )
    return len(rate.points.values) >= _FEWEST_ROWS and not is_only_skipping


def check_log(trace: Trace) -> list[Diagnostic]:
    """The findings of each rate of the log."""
    rates = logged_rates(trace)
    findings = []
    for rate in filter(_can_be_judged, rates):
        for found in _findings(_subject(rate)):
            where = Location(trace.name, subject=rate.label if len(rates) > 1 else "", step=found.location.step)
            findings.append(replace(found, location=where, fix=None))
    return findings


def remarks(trace: Trace) -> list[Diagnostic]:
    """What "no findings" does not mean, of a log alone."""
    if not any(map(_can_be_judged, logged_rates(trace))):
        return [warning("log-short", "It has too few rows to judge the shape of its rate.", at=Location(trace.name))]
    return [
        info("plan-missing", "Only the shape of the logged rate is checked.", "To compare it, give its script too.")
    ]
