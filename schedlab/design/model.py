"""A design: named schedules, a curriculum, the run's figures and notes, as one immutable value."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, InstanceOf

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.frozen import Frozen, Name, Text, to_number
from schedlab.core.jupyter import NotebookDisplay
from schedlab.core.location import in_design
from schedlab.curriculum.model import Curriculum
from schedlab.design.loading import Loading
from schedlab.design.origin import Assumption, Origin
from schedlab.design.reference import SourceReference
from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import MissingFigure
from schedlab.schedules.roles import LEARNING_RATE, is_learning_rate, role_of

FORMAT_VERSION = 1


class Note(Frozen):
    """A Markdown cell. It stands at the top, or after the schedule `after`, or at the very end."""

    text: str
    after: Name | None = None
    at_end: bool = False


def _to_tolerance(value: Any) -> float:
    in_percent = isinstance(value, str) and value.strip().endswith("%")
    share = to_number(value.strip()[:-1]) / 100 if in_percent else to_number(value)
    if not 0 < share < 1:
        raise ValueError(f"{quoted(value)} is out of range. Write a share above 0 and below 100%, such as 1%.")
    return share


class Exercise(Frozen):
    """A task for a student. The question and the answer are Markdown."""

    question: Text = ""
    answer: Text = ""
    """Hidden until it is asked for."""
    target: Schedule | None = None
    """A curve to match."""
    schedule: Name | None = None
    """The schedule that must match it. By default the learning rate, or else the first."""
    tolerance: Annotated[float, BeforeValidator(_to_tolerance)] = 0.01
    """How far a value may be from the target's, as a share of that."""


def _to_notes(notes: Any) -> Any:
    notes = [notes] if isinstance(notes, str) else notes
    return [{"text": n} if isinstance(n, str) else n for n in notes] if isinstance(notes, list) else notes


def _few_enough(schedules: Any) -> Any:
    if isinstance(schedules, dict) and len(schedules) > limits.SCHEDULES:
        raise ValueError(f"There are more than the limit of {limits.SCHEDULES} schedules. Split the design.")
    return schedules


Schedules = Annotated[dict[Name, Schedule], BeforeValidator(_few_enough)]


class Design(Frozen, NotebookDisplay):
    title: str = ""
    trainer: Name | None = None
    """The export target that it is meant for, unless it came from a trainer's file."""
    notes: Annotated[tuple[Note, ...], BeforeValidator(_to_notes)] = ()
    schedules: Schedules = {}
    curriculum: Curriculum | None = None
    run: Run = Run()
    pinned: Schedules = {}
    """Variants kept for comparison, by label."""
    pinned_as: dict[Name, Name] = {}
    """What a variant is of, such as `epsilon`, by label. Without an entry it is one of the main schedule."""
    exercise: Exercise | None = None
    origin: Origin | None = None
    """The config or script that the design came from, with its text."""
    source: SourceReference | None = None
    """In the place of `origin`, where that file is named but not at hand."""
    loading: Annotated[InstanceOf[Loading], Field(exclude=True, repr=False)] = Loading()

    def __hash__(self) -> int:
        return hash((self.title, frozenset(self.schedules.items()), self.run))

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """What the curves of a script or a trainer's config rest on."""
        read = self.origin or self.source
        return read.assumptions if read else ()

    def without_source(self) -> Self:
        """The design alone, for a link, a report or generated code."""
        return self.model_copy(update={"origin": None, "source": None})

    def schedule_name(self, name: str | None = None) -> str:
        """`name`, checked; by default the learning rate, or else the first schedule."""
        if not self.schedules:
            raise InputError(in_design("schedules"), "The design has no schedule.", "Add one.")
        if name is None:
            return self.learning_rate() or next(iter(self.schedules))
        if name not in self.schedules:
            raise InputError(
                in_design("schedules"), f"There is no schedule {quoted(name)}.", suggestion(name, self.schedules)
            )
        return name

    @property
    def exercised(self) -> str | None:
        """The name of the schedule that the exercise is about. None if there is no such schedule."""
        if self.exercise is None or not self.schedules:
            return None
        name = self.exercise.schedule or self.schedule_name()
        return name if name in self.schedules else None

    def with_schedule(self, name: str, schedule: Schedule) -> Self:
        return self.replace(schedules={**self.schedules, name: schedule})

    @property
    def behaviors(self) -> tuple[str, ...]:
        """The ML-Agents behaviors that the schedules name."""
        return tuple(dict.fromkeys(s.behavior for s in self.schedules.values() if s.behavior is not None))

    def learning_rate(self, behavior: str | None = None) -> str | None:
        """The name of the schedule that is a behavior's learning rate; the main one by default."""
        rates = [name for name in self.schedules if is_learning_rate(name)]
        if behavior is not None:
            # Another behavior's rate says nothing of this one's.
            owners = {name: self.schedules[name].behavior for name in rates}
            rates = [n for n in rates if owners[n] == behavior] or [n for n in rates if owners[n] is None]
        return min(rates, key=lambda name: (name != LEARNING_RATE, role_of(name) != LEARNING_RATE), default=None)

    def max_steps(self, behavior: str | None = None) -> int | None:
        """A behavior's run in environment steps, if the design says."""
        if self.curriculum and self.curriculum.max_steps:
            return self.curriculum.max_steps
        if not self.schedules:
            return None
        schedule = self.schedules[self.schedule_name(self.learning_rate(behavior))]
        try:
            return round(schedule.length * self.run.ratio(schedule.clock, "env_steps"))
        except MissingFigure:
            return None
