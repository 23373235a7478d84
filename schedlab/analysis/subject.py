"""One schedule under check, with what its checks share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from schedlab.analysis.explain import labels
from schedlab.design.findings import Finding, Fix, Severity
from schedlab.design.model import Design
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.editing import edited, stored_path
from schedlab.schedules.outline import Outline, Turn, outline, turns
from schedlab.schedules.stage import Path


@dataclass(frozen=True)
class Subject:
    name: str
    schedule: Schedule

    @cached_property
    def turns(self) -> list[Turn]:
        return list(turns(self.schedule.live, self.schedule.context()))

    @cached_property
    def labels(self) -> dict[Path, str]:
        return labels(self.schedule.live)

    @cached_property
    def curve(self) -> Outline:
        return outline(self.schedule)

    def turn(self, path: Path) -> Turn:
        return next(turn for turn in self.turns if turn.path == path)

    def parent(self, turn: Turn) -> Stage | None:
        return self.turn(turn.path[:-1]).stage if turn.path else None

    def steps_of(self, turn: Turn) -> int:
        """The last of its own steps that a stage gets to."""
        return int(min(turn.end - 1, self.schedule.length)) - turn.start

    def finding(
        self, code: str, message: str, step: float | None, fix: Fix | None = None, severity: Severity = "warning"
    ) -> Finding:
        marked = None if step is None else int(min(step, self.schedule.length))
        return Finding(code, severity, f"schedules.{self.name}", message, fix, self.name, marked)

    def fix(self, label: str, change: Callable[[Schedule], Schedule]) -> Fix:
        def apply(design: Design) -> Design:
            return design.with_schedule(self.name, change(design.schedules[self.name]))

        return Fix(label, apply)

    def fix_stage(self, label: str, path: Path, edit: Callable[[Stage], Stage | None]) -> Fix:
        return self.fix(label, lambda schedule: edited(schedule, stored_path(schedule, path), edit))

    def fix_field(self, path: Path, field: str, value: object, shown: str) -> Fix:
        return self.fix_stage(f"Set {field} to {shown}", path, lambda stage: stage.replace(**{field: value}))
