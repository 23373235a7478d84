"""Which of a trainer's settings each schedule stands for, and what an export has to say about it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.location import NOWHERE, Location, in_design, in_lesson, in_schedule
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.frameworks.export import LEFT_OUT, Export, ExportOptions
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.fidelity import Fidelity
from schedlab.schedules.fitting.knots import sample
from schedlab.schedules.roles import EPSILON, is_learning_rate, role_of


def behavior_of(design: Design, name: str) -> str | None:
    """The one that the schedule names, or that stands before a trainer's setting as in `Goalie/beta`."""
    prefix = name.rpartition("/")[0] if role_of(name) else None
    return design.schedules[name].behavior or prefix or None


def same_curve(one: Schedule, other: Schedule | None) -> bool:
    return other is not None and all(getattr(one, f) == getattr(other, f) for f in ("base", "clock", "length", "live"))


@dataclass
class Report:
    """Gathers what an export tells the user."""

    design: Design
    options: ExportOptions
    fidelity: list[Fidelity] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def note(self, code: str, message: str, hint: Hint | str = "", at: Location = NOWHERE) -> None:
        self.diagnostics.append(info(code, message, hint, at))

    def warn(self, code: str, message: str, hint: Hint | str = "", at: Location = NOWHERE) -> None:
        self.diagnostics.append(warning(code, message, hint, at))

    def leave_out(self, message: str, hint: Hint | str = "") -> None:
        """Tell of a part of the design that the target has no place for."""
        self.warn(LEFT_OUT, message, hint)

    def note_conversion(self, name: str, schedule: Schedule, clock_map: ClockMap) -> None:
        """Show the arithmetic, if the target has another clock than the schedule."""
        for sentence in clock_map.arithmetic(name, schedule):
            self.note("clock-converted", sentence)

    def role(self, name: str, explores: bool = False) -> str | None:
        """`epsilon` is what the design's origin means by it, or else the exploration rate if the target `explores`."""
        if (role := role_of(name)) != EPSILON:
            return role
        if self.design.schedules[name].behavior is not None:
            return "clip"
        return self.options.origin_roles.get(EPSILON, "exploration" if explores else "clip")

    def assign(self, names: list[str], roles: Collection[str], trainer: str) -> dict[str, str]:
        """The schedule's name for each of `roles` that has one. The rest are left out."""
        assigned: dict[str, str] = {}
        for name in names:
            role = self.role(name, "exploration" in roles)
            if role is None or role not in roles:
                self.leave_out(f"The schedule {quoted(name)}: {trainer} has no such setting to schedule.")
            elif role in assigned:
                self.leave_out(f"The schedule {quoted(name)}: {quoted(assigned[role])} is the same setting.")
            else:
                assigned[role] = name
        return assigned

    def main_schedules(self) -> list[str]:
        """For a trainer of one policy: the first behavior's schedules."""
        owners = {name: behavior_of(self.design, name) for name in self.design.schedules}
        first = next((owner for name, owner in owners.items() if "/" not in name), next(iter(owners.values()), None))
        others = [quoted(name) for name, owner in owners.items() if owner not in (None, first)]
        if others:
            self.leave_out(f"The other behaviors' schedules: {', '.join(others)}.")
        return [name for name, owner in owners.items() if owner in (None, first)]

    def stated_figures(self, own: Run, is_origin: bool) -> dict[str, int]:
        """The figures of the run that the design states, where they differ from the file's `own`.

        A design that says nothing of devices or accumulation has 1 for them. That is a statement only if it was read
        from this very file, which has another number.
        """
        unstated = own if is_origin else Run()
        figures = self.design.run.model_dump(exclude_none=True)
        return {
            key: value for key, value in figures.items() if value not in (getattr(unstated, key), getattr(own, key))
        }

    def take(self, name: str) -> Schedule:
        """A schedule that is about to be exported, if it can be."""
        schedule = self.design.schedules[name]
        if failure := schedule.failure():
            what = f"torch raises at step {failure.step:,}, so the curve ends there."
            raise ExportRefused(in_schedule(name), what, "Correct the stack first: a check names the cause.")
        if is_learning_rate(name):
            steps, values = sample(name, schedule)
            if values.min() < -1e-12 * values.max():
                what = f"The learning rate is {show(values.min())} at step {int(steps[values.argmin()]):,}."
                raise ExportRefused(in_schedule(name), what, "Keep it at 0 or above, with a clamp if need be.")
        if schedule.groups:
            self.leave_out(f"The further parameter groups of {quoted(name)}: the trainer has one.")
        if schedule.stepped_on or schedule.resume:
            self.note(
                "what-if-dropped", f"{name} is exported as designed, without its what-if on resuming or on the clock."
            )
        if any(stage.kind == "ReduceLROnPlateau" for _, stage in schedule.live.walk()):
            self.note(
                "metric-unwatched",
                f"{name} drops where the design's metric stalls. The trainer will not watch a metric.",
            )
        return schedule

    def leave_out_lessons(self, reason: str, to: str = "gymnasium", takes_param: bool = False) -> None:
        """Tell of the curriculum, if there is one, in an export that holds only schedules. The target `to` runs it.

        One for Gymnasium is refused, unless the user asked for less: for one schedule, or for an edit of a file.
        """
        curriculum = self.design.curriculum
        if curriculum is None or not curriculum.parameters:
            return
        if curriculum.is_for_gymnasium and self.options.into is None and not (takes_param and self.options.schedule):
            alone = (", or a schedule alone with ", Option("param", self.design.schedule_name())) if takes_param else ()
            hint = Hint("Export it with ", Option("to", to), *alone, ".")
            raise ExportRefused(in_design("curriculum"), f"This export cannot carry the curriculum: {reason}.", hint)
        self.leave_out(f"The curriculum: {reason}.", Hint("Export it with ", Option("to", to), "."))

    def refuse_success(self, trainer: str) -> None:
        """For a trainer whose lessons end only on reward or on progress."""
        criteria = self.design.curriculum.criteria if self.design.curriculum else {}
        for name, ends in criteria.items():
            for index in (index for index, end in enumerate(ends) if end.measure == "success"):
                what = f"Lesson {index} of {quoted(name)} ends on a success rate, which {trainer} does not measure."
                hint = Hint("End it on its reward, or export it with ", Option("to", "gymnasium"), ".")
                raise ExportRefused(in_lesson(name, index), what, hint)

    def new_file(self, text: str, name: str, command: str = "") -> Export:
        return Export(text, name, tuple(self.fidelity), tuple(dict.fromkeys(self.diagnostics)), command)


def title_and_notes(design: Design) -> list[str]:
    """The design's title and notes, for the head of a new file."""
    return [text for text in (design.title, *(note.text for note in design.notes)) if text]
