"""A user's edits, applied again to a new reading of the design's source.

An edit is whatever a design has in the place of its source's own reading. So nothing has to be recorded, and edits
outlast undo, storage and design files. Throughout, `old` is the reading that was edited into `mine`, and `new` is the
next reading. An edit always wins, and all else follows the new reading.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError
from schedlab.core.frozen import Frozen
from schedlab.core.location import in_schedule
from schedlab.curriculum.model import Curriculum
from schedlab.design.model import Design
from schedlab.design.rescaling import Rescale, rescaled
from schedlab.schedules import Run, Schedule, Stage, editing
from schedlab.schedules.conversion import converted
from schedlab.schedules.matching import is_same_kind, matched, own_fields, skeleton
from schedlab.schedules.stage import Context, Path, labels

Value = TypeVar("Value")
Model = TypeVar("Model", bound=Frozen)


def replayed(old: Design, mine: Design, new: Design) -> tuple[Design, list[Diagnostic]]:
    """The new reading with the edits, and a word on each edit that hides a change of the source or has no place."""
    old, new = _rescaled_as(mine, old, new)
    names = _renamed(old, mine)
    before = {names.get(name, name): schedule for name, schedule in old.schedules.items()}
    after = {names.get(name, name): schedule for name, schedule in new.schedules.items()}
    told: list[Diagnostic] = []

    def replay(name: str) -> Schedule:
        edited = mine.schedules[name]
        was, now = _on_clock_of(edited, before[name], after[name], old.run, new.run)
        schedule = _schedule(was, edited, now)
        told.extend(_remarks(name, was, edited, now, schedule))
        return schedule

    design = mine.replace(
        schedules=_by_name(before, mine.schedules, after, replay),
        run=_fields(old.run, mine.run, new.run),
        curriculum=_curriculum(old.curriculum, mine.curriculum, new.curriculum),
        origin=new.origin.after(mine.origin) if new.origin and mine.origin else new.origin,
    )
    return design, told


def _value(old: Any, mine: Any, new: Any) -> Any:
    """The items of a list, such as milestones, are edited one by one."""
    if mine == old:
        return new
    if not all(isinstance(each, tuple) for each in (old, mine, new)) or len(old) != len(new):
        return mine
    if len(mine) == len(old):
        return tuple(map(_value, old, mine, new))
    return tuple(new[old.index(item)] if item in old else item for item in mine)


def _fields(old: Model, mine: Model, new: Model, **settled: object) -> Model:
    values = {name: _value(getattr(old, name), value, getattr(new, name)) for name, value in mine}
    return mine.replace(**(values | settled))


def _by_name(
    old: Mapping[str, Value], mine: Mapping[str, Value], new: Mapping[str, Value], replay: Callable[[str], Value]
) -> dict[str, Value]:
    """What the user has added, edited or removed stays so. The rest comes and goes with the reading."""
    result = {}
    for name, value in mine.items():
        if name in old and name in new:
            result[name] = replay(name)
        elif value != old.get(name):
            result[name] = value
    return result | {name: value for name, value in new.items() if name not in old and name not in mine}


def _renamed(old: Design, mine: Design) -> dict[str, str]:
    """A schedule keeps its place when it gets another name."""
    places = zip(old.schedules, mine.schedules, strict=False)
    return {was: now for was, now in places if was not in mine.schedules and now not in old.schedules}


def _curriculum(old: Curriculum | None, mine: Curriculum | None, new: Curriculum | None) -> Curriculum | None:
    if mine is None or mine == old:
        return new if mine == old else None
    before = old or Curriculum()
    after = new or Curriculum()

    def lessons(name: str) -> Any:
        return _value(before.parameters[name], mine.parameters[name], after.parameters[name])

    return _fields(
        before, mine, after, parameters=_by_name(before.parameters, mine.parameters, after.parameters, lessons)
    )


def _rescaled_as(mine: Design, old: Design, new: Design) -> tuple[Design, Design]:
    """Both readings, for the batch that the user has rescaled the run to."""
    figures = {
        name: getattr(mine.run, name)
        for name in ("batch_size", "accumulation", "devices")
        if getattr(mine.run, name) != getattr(old.run, name)
    }
    lengths = [[each.length for each in design.schedules.values()] for design in (old, mine)]
    if figures and lengths[0] != lengths[1]:
        with suppress(InputError):
            return rescaled(old, Rescale(**figures))[0], rescaled(new, Rescale(**figures))[0]
    return old, new


def _on_clock_of(mine: Schedule, old: Schedule, new: Schedule, old_run: Run, new_run: Run) -> tuple[Schedule, Schedule]:
    """Both readings, in the clock that the user has rewritten the schedule in."""
    if mine.clock != old.clock and mine.length != old.length:
        with suppress(InputError):
            return converted(old, old_run, mine.clock), converted(new, new_run, mine.clock)
    return old, new


def _schedule(old: Schedule, mine: Schedule, new: Schedule) -> Schedule:
    """A stage that ended with the run still does. The lengths are written as the reading has them where they can be."""
    if mine == old or new == old:
        return new if mine == old else mine

    def replay(old: Schedule, mine: Schedule, new: Schedule) -> Schedule:
        context = new.context()
        return _fields(old, mine, new, stack=_stack(old.stack, mine.stack, new.stack, context))

    try:
        open_ended = replay(old.with_rest(), mine.with_rest(), new.with_rest())
    except InputError:
        return _fields(old, mine, new, stack=mine.with_rest().stack)
    if open_ended == new.with_rest():
        return new
    with suppress(InputError):
        if (as_written := replay(old, mine, new)).with_rest() == open_ended.with_rest():
            return as_written
    return open_ended


def _stack(old: Stage, mine: Stage, new: Stage, context: Context) -> Stage:
    if mine == old:
        return new
    if skeleton(old) == skeleton(new):
        return _with_fields_of(old, mine, new)
    if skeleton(old) == skeleton(mine):
        return _with_edits_of(old, mine, new)
    # The source has other stages now, and the user has built around those that it had.
    members = list(mine.children)
    for index, member in enumerate(members):
        if any(skeleton(stage) == skeleton(old) for _, stage in member.walk()):
            members[index] = _stack(old, member, new, context)
            return editing.with_members(mine, members, context)
    if editing.is_group(old) and is_same_kind(old, mine) and is_same_kind(old, new):
        kept = matched(old, mine).values()
        result = _with_edits_of(old, mine, new)
        for index, member in enumerate(members):
            if (index,) not in kept:
                result = editing.added(result, member, context)
                last = len(result.children) - 1
                result = result if index == len(members) - 1 else editing.moved(result, last, index - last, context)
        return result
    return mine


def _with_fields_of(old: Stage, mine: Stage, new: Stage) -> Stage:
    """The user's stack, in which each stage of the source has its new values."""
    sources = {own: path for path, own in matched(old, mine).items()}

    def values(path: Path, stage: Stage) -> dict[str, object]:
        if path not in sources:
            return {}
        was = own_fields(editing.stage_at(old, sources[path]))
        now = own_fields(editing.stage_at(new, sources[path]))
        return {name: _value(was[name], value, now[name]) for name, value in own_fields(stage).items() if name in was}

    return _rebuilt(mine, values)


def _with_edits_of(old: Stage, mine: Stage, new: Stage) -> Stage:
    """The source's new stack, in which each stage that it had before has the user's values."""
    edited = matched(old, mine)
    sources = {own: path for path, own in matched(old, new).items() if path in edited}

    def values(path: Path, stage: Stage) -> dict[str, object]:
        if path not in sources:
            return {}
        was = editing.stage_at(old, sources[path])
        own = editing.stage_at(mine, edited[sources[path]])
        if len(own.children) != len(stage.children):
            return {"muted": own.muted}  # Its milestones are those of other members.
        return {name: value for name, value in own_fields(own).items() if value != getattr(was, name, value)}

    return _rebuilt(new, values)


def _rebuilt(stage: Stage, values: Callable[[Path, Stage], dict[str, object]], path: Path = ()) -> Stage:
    fields = values(path, stage)
    members = tuple(_rebuilt(member, values, (*path, index)) for index, member in enumerate(stage.children))
    if members:
        fields[stage.holds] = members if editing.is_group(stage) else members[0]
    return stage.replace(**fields)


def _remarks(name: str, old: Schedule, mine: Schedule, new: Schedule, result: Schedule) -> Iterator[Diagnostic]:
    at = in_schedule(name)
    was, own, now = (each.with_rest().stack for each in (old, mine, new))
    hidden = [key for key in ("base", "length") if len({getattr(each, key) for each in (old, mine, new)}) == 3]
    edited, renewed = matched(was, own), matched(was, now)
    kinds = {stage.kind for _, stage in result.stack.walk()}
    for path, label in labels(own).items():
        source = next((source for source, place in edited.items() if place == path), None)
        stage = editing.stage_at(own, path)
        if source is None or stage.children:
            continue
        before = own_fields(editing.stage_at(was, source))
        changed = [field for field, value in own_fields(stage).items() if value != before[field]]
        if source in renewed:
            after = own_fields(editing.stage_at(now, renewed[source]))
            hidden += [f"{label}.{key}" for key in changed if after[key] not in (before[key], getattr(stage, key))]
        elif changed and stage.kind not in kinds:
            message = f"The source has no {stage.kind} any more, so your edit of {label}.{changed[0]} has no place."
            yield warning("edit-dropped", message, at=at)
    if hidden:
        message = f"Your edit of {' and '.join(hidden)} stays, though the source now gives another value."
        yield info("edit-kept", message, at=at)
    if missing := sorted({stage.kind for _, stage in now.walk()} - {stage.kind for _, stage in was.walk()} - kinds):
        yield warning("edit-kept", f"Your own stages stay, though the source now has {' and '.join(missing)}.", at=at)
