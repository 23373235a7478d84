"""One schedule under check, with what its checks share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schedlab.core.diagnostics import Diagnostic, Fix, Rule, Severity
from schedlab.core.location import in_schedule
from schedlab.design.model import Design
from schedlab.schedules import Run, Schedule, Stage
from schedlab.schedules.editing import span_field, with_span
from schedlab.schedules.outline import Outline, Turn, outline, turns
from schedlab.schedules.phases import Course, course_of
from schedlab.schedules.roles import is_learning_rate
from schedlab.schedules.stage import Path, labels
from schedlab.schedules.torch.plateau import ReduceLROnPlateau

RANGE_TEST = 1e-5
"""A rate that grows by a factor from no more than this is a search for the best rate, and is meant to grow."""
FITS_THE_RUN = ("cosine-rebound", "schedule-unfinished", "sequence-overrun", "flat-tail", "torch-raises")
"""The codes of the findings that a decay which ends with the run would mend."""


@dataclass(frozen=True)
class StageFix(Fix[Design]):
    """A fix that edits one stage of a stack, with any that it holds."""

    path: Path


@dataclass(frozen=True)
class CheckedSchedule:
    name: str
    schedule: Schedule
    run: Run
    is_guessed: bool = False
    """Whether a placeholder has a part in the curve. No fix may then be made from the run's length."""

    @cached_property
    def course(self) -> Course:
        return course_of(self.schedule)

    @property
    def is_planned_rate(self) -> bool:
        """Whether it is a finite learning rate that does not hang on a metric."""
        watches = any(isinstance(turn.stage, ReduceLROnPlateau) for turn in self.turns)
        values = self.curve.values
        return self.is_learning_rate and not watches and len(values) > 1 and bool(np.isfinite(values).all())

    @cached_property
    def turns(self) -> list[Turn]:
        return list(turns(self.schedule.live, self.schedule.context()))

    @cached_property
    def labels(self) -> dict[Path, str]:
        return labels(self.schedule.live)

    @cached_property
    def curve(self) -> Outline:
        return outline(self.schedule)

    @property
    def is_learning_rate(self) -> bool:
        """torch's schedulers act on nothing else, whatever the schedule is called."""
        return is_learning_rate(self.name) or not self.schedule.live.closed_form

    def turn(self, path: Path) -> Turn:
        return next(turn for turn in self.turns if turn.path == path)

    def parent(self, turn: Turn) -> Stage | None:
        return self.turn(turn.path[:-1]).stage if turn.path else None

    def steps_of(self, turn: Turn) -> int:
        """The last of its own steps that a stage gets to."""
        return int(min(turn.end - 1, self.schedule.length)) - turn.start

    def finding(
        self,
        rule: Rule,
        message: str,
        step: float | None,
        fix: Fix[Design] | None = None,
        severity: Severity | None = None,
    ) -> Diagnostic:
        marked = None if step is None else int(min(step, self.schedule.length))
        return rule.at(in_schedule(self.name, marked), message, fix, severity)

    def fix(self, label: str, change: Callable[[Schedule], Schedule]) -> Fix[Design]:
        def apply(design: Design) -> Design:
            return design.with_schedule(self.name, change(design.schedules[self.name]))

        return Fix(label, apply)

    def fix_stage(self, label: str, path: Path, edit: Callable[[Stage], Stage | None]) -> Fix[Design]:
        fix = self.fix(
            label, lambda schedule: schedule.edited(schedule.stored_path(path), lambda stage, _: edit(stage))
        )
        return StageFix(label, fix.apply, path)

    def fix_field(self, path: Path, field: str, value: object, shown: str) -> Fix[Design]:
        return self.fix_stage(f"Set {field} to {shown}", path, lambda stage: stage.replace(**{field: value}))

    def turn_at(self, step: int) -> Turn | None:
        """Of the stages with a length that are at work at the step, the one that lasts longest."""
        context = self.schedule.context()
        timed = [turn for turn in self.turns if turn.start <= step < turn.end and span_field(turn.stage)]
        return max(timed, key=lambda turn: turn.stage.span(context) or 0, default=None)

    def fit_to_run(self, turn: Turn | None) -> Fix[Design] | None:
        """The fix that has a stage end with the run. None if it already does, or has no length."""
        if turn is None or self.is_guessed or (field := span_field(turn.stage)) is None:
            return None
        steps = int(min(turn.end, self.schedule.length)) - turn.start
        context = self.schedule.context()
        if steps < 1 or steps == turn.stage.span(context):
            return None
        return self.fix_stage(f"Set {field} to {steps:,}", turn.path, lambda stage: with_span(stage, steps, context))
