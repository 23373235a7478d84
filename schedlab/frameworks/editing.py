"""A design is its source's settings, plus the user's edits.

An edit of a number that a setting gave becomes a new value of that setting, so all that rests on the setting follows.
Which setting that is, is found by reading the source with another value. `design/replaying.py` keeps the other edits.
"""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.core.numerals import comma_meanings
from schedlab.design import editing
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.design.replaying import replayed
from schedlab.frameworks.importing import import_origin, origin_format
from schedlab.frameworks.scripts.search import RUN_FIGURES, is_same
from schedlab.frameworks.source import Imported, NeedsValues, ReadOptions, Source
from schedlab.frameworks.write_back.settings import words_giving
from schedlab.pyreader.inputs import as_name, shown, typed, words_of
from schedlab.pyreader.project import Project
from schedlab.schedules import parameters
from schedlab.schedules.matching import matched
from schedlab.schedules.roles import is_learning_rate
from schedlab.schedules.stage import Path, labels
from schedlab.sources.launch.processes import WORLD_SIZE

OF_EDITS = ("edit-kept", "edit-replaced", "edit-dropped")
"""The codes of the diagnostics that tell what has become of an edit."""
_QUICK_CHARACTERS = 3000
_MOST_READINGS = {True: 6, False: 2}
"""For one number, by whether the source is quick to read."""
_EPOCH_DECIMALS = 2
_SHARE_DECIMALS = 9
_OF_THE_DATA = re.compile(r"len\(|version\(|updates_per_epoch")


@dataclass(frozen=True)
class Number:
    """Where a number is: in a stage, in a schedule if `path` is None, or in the run if `schedule` is None too."""

    field: str
    schedule: str | None = None
    path: Path | None = None

    def value_in(self, design: Design) -> object:
        if self.schedule is None:
            return getattr(design.run, self.field)
        schedule = design.schedules.get(self.schedule)
        holder = schedule if schedule is None or self.path is None else dict(schedule.stack.walk()).get(self.path)
        return getattr(holder, self.field, None)

    def placed(self, own: Design, other: Design) -> "Number | None":
        """The same number in another version of its `own` design, if that has its stage."""
        if self.schedule is None:
            return self
        if self.schedule not in other.schedules:
            return None
        if self.path is None:
            return self
        path = matched(own.schedules[self.schedule].stack, other.schedules[self.schedule].stack).get(self.path)
        return None if path is None else replace(self, path=path)


def is_quick_to_read(origin: Origin) -> bool:
    return not origin.files and len(origin.text) <= _QUICK_CHARACTERS


def reading_of(origin: Origin) -> Imported:
    """The source as it stands, without any edit of the design."""
    return _read(origin, origin.values, origin.variant)


def _read(origin: Origin, values: tuple[tuple[str, str], ...], variant: str | None) -> Imported:
    """What earlier readings have found is no part of the cache's key, so each set of values is read once."""
    files = origin.model_copy(update={"values": (), "assumptions": (), "remarks": (), "anchors": (), "opened": ()})
    return _read_files(files, values, variant)


@lru_cache(maxsize=64)
def _read_files(origin: Origin, values: tuple[tuple[str, str], ...], variant: str | None) -> Imported:
    return import_origin(origin, replace(ReadOptions.of(origin), values=dict(values), variant=variant))


def with_value(design: Design, name: str, key: str, value: object) -> Design:
    """The design with one value of the schedule `name` changed. `key` is a name for `Schedule.set`."""
    return with_settings(design, editing.with_edited(design, name, design.schedules[name].set(key, value)))


def with_settings(before: Design, after: Design) -> Design:
    """The design after an edit. Each changed number that a setting gave has changed that setting."""
    if after.origin is None or after.origin != before.origin or not settings_of(after.origin):
        return after
    design = after
    with suppress(InputError):
        for number in _changed(before, after):
            design = _with_setting_for(number, before, after, design)
    return design


def _numbers(design: Design) -> list[Number]:
    """Those that others follow from come first."""
    numbers = [Number(field) for field, _ in design.run]
    for name, schedule in design.schedules.items():
        numbers += [Number("length", name), Number("base", name)]
        numbers += [Number(field, name, path) for path, field in parameters.of_stack(schedule.stack).values()]
    return [number for number in numbers if type(number.value_in(design)) in (int, float)]


def _changed(before: Design, after: Design) -> list[Number]:
    """The numbers of `after` that `before` has with another value."""
    return [each for each in _numbers(after) if _value_at(each, after, before) not in (None, each.value_in(after))]


def _with_setting_for(number: Number, before: Design, after: Design, design: Design) -> Design:
    """`design` is `after`, with the settings that have been found so far."""
    assert design.origin is not None
    old = reading_of(design.origin).design
    in_source = number.placed(after, old)
    now, wanted = in_source and in_source.value_in(old), number.value_in(after)
    if in_source is None or not isinstance(now, int | float) or not isinstance(wanted, int | float):
        return design
    if is_same(now, wanted):
        return design
    guesses = list(_guesses(number, settings_of(design.origin), now, wanted))
    for name, value in guesses[: _MOST_READINGS[is_quick_to_read(design.origin)]]:
        with suppress(InputError):
            new = _read_with(design.origin, name, value)
            if is_same(_value_at(in_source, old, new), wanted) and _moves_only_its_own(number, old, new):
                return _edited_again(replayed(old, design, new)[0], before, after)
    return design


def _value_at(number: Number, own: Design, other: Design) -> object:
    placed = number.placed(own, other)
    return placed and placed.value_in(other)


def _edited_again(design: Design, before: Design, after: Design) -> Design:
    """A number that the edit has set back to its old reading is no edit of that reading, and has to be set again."""
    for number in _changed(before, after):
        design = _with_number(design, number.placed(after, design), number.value_in(after))
    return design


def _with_number(design: Design, number: Number | None, value: object) -> Design:
    if number is None or is_same(number.value_in(design), value):
        return design
    if number.schedule is None:
        return design.replace(run=design.run.replace(**{number.field: value}))
    return design.with_schedule(number.schedule, design.schedules[number.schedule].set(_name(number, design), value))


def _name(number: Number, design: Design) -> str:
    if number.schedule is None or number.path is None:
        return number.field
    return f"{labels(design.schedules[number.schedule].stack)[number.path]}.{number.field}"


def settings_of(origin: Origin) -> dict[str, float]:
    """The numbers that can be given by name."""
    values = {each.name: typed(each.value) for each in origin.assumptions}
    values = {name: typed(text) for name, text in _stated(origin).items()} | values
    return {name: value for name, value in values.items() if isinstance(value, int | float) and type(value) is not bool}


@lru_cache(maxsize=16)
def _stated(origin: Origin) -> Mapping[str, str]:
    format = origin_format(Design(origin=origin))
    with suppress(InputError):
        return format.settings(Source.from_origin(origin)) if format else {}
    return {}


def _guesses(number: Number, settings: Mapping[str, float], now: float, wanted: float) -> Iterator[tuple[str, float]]:
    """A setting may be the number itself, or be in proportion to it. A figure of the run is only ever itself."""
    if number.schedule is None:
        if number.field == "devices":
            yield WORLD_SIZE, wanted
        yield from ((name, wanted) for name, value in settings.items() if value == now and _is_figure(name))
        return
    own = {name: value for name, value in settings.items() if not _is_figure(name)}
    yield from ((name, wanted) for name, value in own.items() if is_same(value, now))
    for name, value in own.items():
        if not now or not value or is_same(value, now):
            continue
        scaled = float(f"{value * wanted / now:.12g}")
        if isinstance(value, int):
            yield from [(name, int(scaled))] if scaled.is_integer() else []
        elif not isinstance(wanted, int):
            yield name, scaled
        elif not is_learning_rate(name) or name.endswith("fraction"):
            most = _EPOCH_DECIMALS if number.path is None else _SHARE_DECIMALS
            yield from ((name, short) for short in _shortest(scaled, value / now, most))


def _shortest(value: float, step: float, most_decimals: int) -> list[float]:
    """The shortest numbers just below and just above a share, which the source may round to steps either way.

    >>> _shortest(100 / 7500, 1 / 7500, 9), _shortest(0.1, 1 / 7500, 9)
    ([0.0133, 0.0134], [0.1])
    """
    scales = [10**decimals for decimals in range(most_decimals + 1)]
    sides = ([rounded(round(value * scale, 6)) / scale for scale in scales] for rounded in (math.floor, math.ceil))
    near = ([each for each in side if abs(each - value) < abs(step) * 0.999][:1] for side in sides)
    return list(dict.fromkeys(each for side in near for each in side))


def _is_figure(name: str) -> bool:
    """Whether the setting tells of the data or the hardware. No edit of a curve changes those."""
    return bool(_OF_THE_DATA.match(name) or RUN_FIGURES.search(name))


def _read_with(origin: Origin, name: str, value: float) -> Design:
    """A value that is the source's own again is no longer a given one."""
    others = tuple((other, text) for other, text in origin.values if as_name(other) != as_name(name))
    if others != origin.values:
        with suppress(InputError):
            own = _read(origin, others, origin.variant).design
            if own.origin and settings_of(own.origin).get(name) == value:
                return own
    new = _read(origin, (*others, (name, shown(value))), origin.variant).design
    if new.origin is None or name not in settings_of(new.origin):
        raise InputError(name, "The curve does not rest on it.")
    return new


def _moves_only_its_own(number: Number, old: Design, new: Design) -> bool:
    """A setting that also gives the run's length or the base is theirs, as the epochs are under `T_max=epochs`."""
    if number.schedule is None:
        return True
    if old.schedules.keys() != new.schedules.keys():
        return False
    others = {"base", "length"} - {number.field if number.path is None else ""}
    was, now = old.schedules[number.schedule], new.schedules[number.schedule]
    return all(getattr(was, field) == getattr(now, field) for field in others)


def with_given(design: Design, values: Mapping[str, float]) -> Design:
    """The design, with its edits, after these settings are given by name. Each set of values is read once."""
    assert design.origin is not None
    names = set(map(as_name, values))
    kept = [(name, text) for name, text in design.origin.values if as_name(name) not in names]
    given = (*kept, *((name, shown(value)) for name, value in values.items()))
    new = _read(design.origin, given, design.origin.variant).design
    return replayed(reading_of(design.origin).design, design, new)[0]


def with_options(design: Design, options: ReadOptions, project: Project | None = None) -> Imported:
    """The design under other assumptions, with its edits. The diagnostics end with what has become of those."""
    assert design.origin is not None
    old = reading_of(design.origin).design
    options = _with_plain_counts(_without_overruled(options, design.origin), design.origin)
    imported = import_origin(design.origin, options, project)
    given = {name: typed(text) for name, text in options.values.items() if (name, text) not in design.origin.values}
    design, replaced = _without_edits_of(given, old, design, imported.design)
    design, told = replayed(old, design, imported.design)
    return replace(imported, design=design, diagnostics=(*imported.diagnostics, *replaced, *told))


def _without_overruled(options: ReadOptions, origin: Origin) -> ReadOptions:
    """A flag that is new on the command line replaces the value that was given for its setting before."""
    flags = {each.name: each.flag or f"--{each.name}" for each in origin.assumptions}

    def is_overruled(name: str) -> bool:
        words = words_giving(flags.get(name, f"--{name}"), words_of(options.arguments))
        return bool(words) and words != words_giving(flags.get(name, f"--{name}"), origin.arguments)

    return replace(options, values={name: text for name, text in options.values.items() if not is_overruled(name)})


def _with_plain_counts(options: ReadOptions, origin: Origin) -> ReadOptions:
    """For a setting that is a whole number now, the comma of `1,000` marks thousands."""
    counts = {name for name, value in settings_of(origin).items() if isinstance(value, int)}
    plain = {
        name: text.replace(",", "")
        for name, text in options.values.items()
        if name in counts and "thousands" in comma_meanings(text)
    }
    return replace(options, values={**options.values, **plain})


def _without_edits_of(
    given: Mapping[str, object], old: Design, design: Design, new: Design
) -> tuple[Design, list[Diagnostic]]:
    """A value that is given for a setting replaces an earlier edit of the very number that the setting is."""
    values = [value for name, value in given.items() if not _is_figure(name)]
    told = []
    for number in _numbers(old):
        value, own = _value_at(number, old, new), number.placed(old, design)
        if own is None or value == number.value_in(old) or own.value_in(design) == number.value_in(old):
            continue
        is_given = value in given.values() if number.schedule is None else value in values
        if is_given and _moves_only_its_own(number, old, new):
            told.append(info("edit-replaced", f"This value replaces your edit of {_name(own, design)}."))
            design = _with_number(design, own, value)
    return design, told


def as_written(origin: Origin, variant: str | None) -> Imported:
    """A run as its file has it, on the given data and hardware. Other given values may be edits, and are left out."""
    try:
        return _read(origin, tuple((name, text) for name, text in origin.values if _is_figure(name)), variant)
    except NeedsValues:
        return _read(origin, origin.values, variant)


def with_fixed_source(design: Design, fixed: Origin) -> Design:
    """The design after a fix of its source's text, with its edits."""
    assert design.origin is not None
    old, variant = reading_of(design.origin), design.origin.variant
    if variant in old.variants:
        # A variant's label can hold the value that is fixed, so it is found again by its number.
        variant = str(old.variants.index(variant or "") + 1)
    return replayed(old.design, design, _read(fixed, fixed.values, variant).design)[0]
