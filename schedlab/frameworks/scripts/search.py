"""The numbers of a script that give an edited design, found by changing one at a time and reading it again.

So the script reader needs no inverse. A parameter is any number that the curves rest on: a setting, an item of a
setting that is a list, or a literal. A field is a number of a stage, such as the length of a warm-up.
"""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from schedlab.core.keys import Keys
from schedlab.frameworks.scripts.drawing import ScriptDrawing
from schedlab.frameworks.write_back.engine import Proposal, WriteBack
from schedlab.pyreader.inputs import typed
from schedlab.pyreader.provenance import Literal
from schedlab.schedules import Schedule
from schedlab.sources.edits import Edit
from schedlab.sources.python import spelt
from schedlab.sources.settings import Setting

RUN_FIGURES = re.compile(r"batch_?size|\bbs$|accum|world_?size|gpus|seed", re.IGNORECASE)
"""These often scale the rate or the length, but to change one is to train something else."""
_MOST_READINGS = 60
_MOST_WORK = 600_000
_FEW = 3
"""An override that leaves no more fields wrong than this is taken, without trying the other parameters."""


class Item(NamedTuple):
    """One number of a setting that is a list."""

    setting: Setting
    position: int
    value: float


Parameter = Setting | Literal | Item
Overrides = dict[Parameter, float]
Fields = dict[Keys, Any]


def search(write_back: WriteBack) -> Proposal:
    """The overrides that put the most fields right. They may still not give the design."""
    start = write_back.tried(Proposal())
    if not isinstance(start, ScriptDrawing):
        return Proposal()
    return _as_proposal(_Search(write_back, start).run())


class _Search:
    def __init__(self, write_back: WriteBack, start: ScriptDrawing) -> None:
        self.write_back = write_back
        self.parameters = _parameters(start)
        self.wanted = _fields(write_back.wanted)
        self.fields = _fields(start.schedules)
        self.overrides: Overrides = {}
        self.readings_left = min(_MOST_READINGS, max(_MOST_WORK // (start.work + 1), 6))

    def run(self) -> Overrides:
        """Fields are put right one by one, and none may undo an earlier one.

        Whole numbers go first: a count of steps follows its parameter simply, and many factors follow from it.
        """
        order = sorted(self.wanted, key=lambda keys: not isinstance(self.wanted[keys], int))
        for index, keys in enumerate(order):
            wrong = self._wrong(self.fields)
            if keys in wrong and _is_number(self.fields.get(keys)) and _is_number(self.wanted[keys]):
                self._put_right(keys, settled=set(order[:index]) - wrong)
        return self.overrides

    def _wrong(self, fields: Fields) -> set[Keys]:
        every = fields.keys() | self.wanted.keys()
        return {keys for keys in every if not is_same(fields.get(keys), self.wanted.get(keys))}

    def _value_of(self, parameter: Parameter) -> float:
        own = _numbers(f"[{parameter.value}]")[0] if isinstance(parameter, Setting) else parameter.value
        return self.overrides.get(parameter, own)

    def _put_right(self, keys: Keys, settled: set[Keys]) -> None:
        """Take the override that gives this field, keeps the `settled` ones, and leaves the fewest others wrong."""
        now = self.fields[keys]
        wanted = self.wanted[keys]
        wrong_before = self._wrong(self.fields)
        guesses = list(_guesses({each: self._value_of(each) for each in self.parameters}, now, wanted))
        refined: set[Parameter] = set()
        found: list[tuple[Overrides, Fields]] = []
        while guesses and self.readings_left:
            parameter, value = guesses.pop(0)
            overrides = self.overrides | {parameter: value}
            fields = self._read(overrides)
            wrong = self._wrong(fields)
            if wrong & settled:
                continue
            if keys not in wrong:
                found.append((overrides, fields))
                if wrong < wrong_before and len(wrong) <= _FEW:
                    break
            elif _is_number(fields.get(keys)) and parameter not in refined:
                refined.add(parameter)
                better = _through((self._value_of(parameter), now), (value, fields[keys]), wanted)
                guesses += [(parameter, each) for each in better]
        if found:
            self.overrides, self.fields = min(found, key=lambda each: len(self._wrong(each[1])))

    def _read(self, overrides: Overrides) -> Fields:
        self.readings_left -= 1
        drawing = self.write_back.tried(_as_proposal(overrides))
        return _fields(drawing.schedules) if drawing else {}


def _parameters(drawing: ScriptDrawing) -> list[Parameter]:
    settings = [each for each in drawing.settings if each.kind != "placeholder" and (each.syntax or each.flag)]
    numbers = [
        each for each in settings if type(typed(each.value)) in (int, float) and not RUN_FIGURES.search(each.name)
    ]
    # The numbers of a list that is written in code are among the literals.
    lists = [each for each in settings if not each.span or each.kind == "given"]
    items = [Item(each, *numbered) for each in lists for numbered in enumerate(_numbers(each.value))]
    return [*numbers, *drawing.literals, *items]


def _as_proposal(overrides: Overrides) -> Proposal:
    values: dict[str, Any] = {}
    edits = []
    for parameter, value in overrides.items():
        if isinstance(parameter, Literal):
            edits.append(Edit(parameter.span, spelt(value)))
        elif isinstance(parameter, Setting):
            values[parameter.name] = value
        else:
            values.setdefault(parameter.setting.name, _numbers(parameter.setting.value))[parameter.position] = value
    return Proposal(values, tuple(edits))


def _numbers(text: str) -> list[float]:
    """Those of a setting that is a list."""
    items = typed(text)
    return [item for item in items if isinstance(item, int | float)] if isinstance(items, list) else []


def _fields(schedules: Mapping[str, Schedule]) -> Fields:
    kept = {"base", "length", "groups", "stack"}
    return dict(_flattened({name: each.model_dump(mode="json", include=kept) for name, each in schedules.items()}, ()))


def _flattened(data: object, keys: Keys) -> Iterator[tuple[Keys, object]]:
    """Each value with its keys. The numbers in a formula count one by one."""
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _flattened(item, (*keys, key))
    elif isinstance(data, str) and "lr_lambda" in keys[-2:]:
        parts = re.split(r"(?<![\w.])(\d+\.?\d*(?:e[-+]?\d+)?)", data)
        yield from (((*keys, index), float(part) if index % 2 else part) for index, part in enumerate(parts))
    else:
        yield keys, data


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def is_same(one: object, other: object) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-15)
    return one == other


def _guesses(numbers: Overrides, now: float, wanted: float) -> Iterator[tuple[Parameter, float]]:
    """A parameter may be the field itself, or be in proportion to it, or be one part of a sum."""
    guesses = [(each, wanted) for each, value in numbers.items() if is_same(value, now)]
    guesses += [(each, value * wanted / now) for each, value in numbers.items() if now and value]
    of_its_type = [(each, value) for each, value in numbers.items() if isinstance(now, int) == isinstance(value, int)]
    guesses += [(each, value + wanted - now) for each, value in of_its_type]
    for parameter, guess in dict.fromkeys((each, float(f"{guess:.12g}")) for each, guess in guesses):
        is_count = isinstance(numbers[parameter], int)
        if is_count and guess.is_integer():
            yield parameter, int(guess)
        elif not (is_count and isinstance(now, int)):
            yield parameter, guess


def _through(first: tuple[float, float], second: tuple[float, float], wanted: float) -> Iterator[float]:
    """Where the line, and the power law, through two pairs of a parameter and a field give the field as wanted."""
    a, at_a = first
    b, at_b = second
    found = []
    with suppress(ArithmeticError, ValueError):
        found.append(a + (b - a) * (wanted - at_a) / (at_b - at_a))
        found.append(a * math.pow(wanted / at_a, math.log(b / a) / math.log(at_b / at_a)))
    for value in (float(f"{each:.11g}") for each in found):
        if isinstance(a, float) or value.is_integer():
            yield type(a)(value)
