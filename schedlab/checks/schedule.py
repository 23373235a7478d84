"""One schedule under check, with what its checks share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from schedlab.core.diagnostics import Diagnostic, Fix, Rule, Severity
from schedlab.core.location import in_schedule
from schedlab.design.model import Design
from schedlab.schedules import Run, Schedule, Stage
from schedlab.schedules.editing import edited, stored_path
from schedlab.schedules.outline import Outline, Phase, outline, phases
from schedlab.schedules.roles import is_learning_rate
from schedlab.schedules.stage import Path, labels


@dataclass(frozen=True)
class CheckedSchedule:
    name: str
    schedule: Schedule
    run: Run

    @cached_property
    def phases(self) -> list[Phase]:
        return list(phases(self.schedule.live, self.schedule.context()))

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

    def phase(self, path: Path) -> Phase:
        return next(phase for phase in self.phases if phase.path == path)

    def parent(self, phase: Phase) -> Stage | None:
        return self.phase(phase.path[:-1]).stage if phase.path else None

    def steps_of(self, phase: Phase) -> int:
        """The last of its own steps that a stage gets to."""
        return int(min(phase.end - 1, self.schedule.length)) - phase.start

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
        return self.fix(label, lambda schedule: edited(schedule, stored_path(schedule, path), edit))

    def fix_field(self, path: Path, field: str, value: object, shown: str) -> Fix[Design]:
        return self.fix_stage(f"Set {field} to {shown}", path, lambda stage: stage.replace(**{field: value}))
