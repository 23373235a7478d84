"""Edits of a design as a notebook: its schedules and notes, from top to bottom."""

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import in_design
from schedlab.curriculum.model import Curriculum
from schedlab.design.model import Design, Note
from schedlab.schedules import Schedule
from schedlab.schedules.conversion import ratios
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.schedules.shapes import Linear


def unused(name: str, taken: dict[str, Schedule]) -> str:
    return next(new for new in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if new not in taken)


def with_new_schedule(design: Design) -> Design:
    """One more schedule, over the same run as the learning rate."""
    if not design.schedules:
        length = design.max_steps() or 500_000
        return design.with_schedule(
            LEARNING_RATE, Schedule(base=3e-4, clock="env_steps", length=length, stack=Linear())
        )
    main = design.schedules[design.schedule_name()]
    added = Schedule(base=0.01, clock=main.clock, length=main.length, behavior=main.behavior, stack=Linear())
    return design.with_schedule(unused("entropy", design.schedules), added)


def renamed(design: Design, old: str, new: str) -> Design:
    if new != old and new in design.schedules:
        raise InputError(in_design("name"), f"There is a schedule {quoted(new)} already.", "Choose another name.")
    exercise = design.exercise
    if exercise and exercise.target and design.exercised == old:
        exercise = exercise.replace(schedule=new)
    return design.replace(
        exercise=exercise,
        schedules={new if name == old else name: schedule for name, schedule in design.schedules.items()},
        notes=[note.replace(after=new) if note.after == old else note for note in design.notes],
    )


def without_schedule(design: Design, name: str) -> Design:
    return design.replace(schedules={other: s for other, s in design.schedules.items() if other != name})


def moved_up(design: Design, name: str) -> Design:
    names = list(design.schedules)
    names.insert(max(names.index(name) - 1, 0), names.pop(names.index(name)))
    return design.replace(schedules={other: design.schedules[other] for other in names})


def notes_at(design: Design, after: str | None = None, at_end: bool = False) -> list[tuple[int, Note]]:
    """The notes at the top, after a schedule, or at the end, where those of a removed schedule go too."""

    def place(note: Note) -> tuple[str | None, bool]:
        return (None, True) if note.at_end or note.after not in (None, *design.schedules) else (note.after, False)

    return [(index, note) for index, note in enumerate(design.notes) if place(note) == (after, at_end)]


def with_note(design: Design, index: int, note: Note | None) -> Design:
    """The note at `index` replaced, or removed."""
    return design.replace(notes=[*design.notes[:index], *([note] if note else []), *design.notes[index + 1 :]])


def with_length(design: Design, name: str, length: int) -> Design:
    """The run's new length, for this schedule and for those that run beside it."""
    old = design.schedules[name]

    def follows(other: Schedule) -> bool:
        return (other.clock, other.length, other.behavior) == (old.clock, old.length, old.behavior)

    schedules = {n: s.set("length", length) if follows(s) else s for n, s in design.schedules.items()}
    changed, curriculum = design.replace(schedules=schedules), design.curriculum
    if curriculum and old.clock == "env_steps" and curriculum.max_steps == old.length:
        return changed.replace(curriculum=curriculum.replace(max_steps=length))
    return changed


def with_edited(design: Design, name: str, schedule: Schedule) -> Design:
    """The design with an edited schedule. A new length is the run's, and so that of the schedules beside it too."""
    if schedule.length != design.schedules[name].length:
        design = with_length(design, name, schedule.length)
    return design.with_schedule(name, schedule)


def with_max_steps(design: Design, steps: int) -> Design:
    """The lessons' run in environment steps. The schedules that took the old run take the new one."""
    changed, curriculum = design, design.curriculum or Curriculum()
    for name, schedule in design.schedules.items():
        each = ratios(design.run, schedule.clock).get("env_steps")
        if each and round(schedule.length * each) == design.max_steps():
            changed = with_length(changed, name, max(round(steps / each), 1))
    stated = curriculum.max_steps is not None or changed.max_steps() != steps
    return changed.replace(curriculum=curriculum.replace(max_steps=steps)) if stated else changed


def apart_from_run(design: Design, steps: int) -> list[str]:
    """The schedules that count another clock than the lessons' `steps`, and are not known to last as long."""
    return [
        name
        for name, schedule in design.schedules.items()
        if schedule.clock != "env_steps"
        and round(schedule.length * ratios(design.run, schedule.clock).get("env_steps", 0)) != steps
    ]


def on_one_run(design: Design, steps: int) -> Design:
    """The design with those schedules spread over the lessons' `steps`. Each keeps its base and its shape."""

    def spread(schedule: Schedule) -> Schedule:
        stack = schedule.stack.rescaled(steps / schedule.length)
        return schedule.replace(clock="env_steps", length=steps, stack=stack, stepped_on=None, resume=None)

    for name in apart_from_run(design, steps):
        design = design.with_schedule(name, design.schedules[name].changed(spread))
    return design if design.max_steps() == steps else with_max_steps(design, steps)
