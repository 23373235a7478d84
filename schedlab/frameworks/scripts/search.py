"""An edited design as the smallest change to its script: other values, found by reading the script again."""

import math
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from schedlab.core.errors import InputError
from schedlab.core.keys import Keys
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.pyreader.inputs import CommandLine, Data, shown, typed
from schedlab.pyreader.provenance import Literal
from schedlab.schedules import Run
from schedlab.sources.edits import Edit, apply_edits
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Span
from schedlab.sources.yaml.data import deep_copy, put_value
from schedlab.sources.yaml.edit import rewrite


class Item(NamedTuple):
    """One number of a setting that is a list."""

    setting: Setting
    position: int
    value: float


Reader = Callable[[Source, ReadOptions], tuple[Design, Reading]]
Knob = Setting | Literal | Item
Turns = frozenset[tuple[Knob, float]]
Fields = dict[Keys, object]
_NO_KNOB = re.compile(r"batch_?size|\bbs$|accum|world_?size|gpus|seed", re.IGNORECASE)
"""These often scale the rate or the length, but to change one is to train something else."""
_MOST_READINGS = 60
_MOST_WORK = 600_000
_NEAR = 1e-3
_FEW = 3
"""A turn that leaves no more fields wrong than this is taken, without trying the other knobs."""


class Trial(NamedTuple):
    """The script, read with some knobs turned."""

    design: Design
    knobs: list[Knob]
    settings: list[Setting]
    by_name: frozenset[str]
    """The settings that were given by name, and not on the command line."""
    work: int


@dataclass(frozen=True)
class Change:
    texts: dict[str, str]
    """The new text of each file that changes, by its path in the project."""
    settings: list[Setting]
    """Those that differ from their defaults."""
    launched: frozenset[str]
    """The names of those that the command line already gives so."""
    literals: int
    """How many numbers change that no setting stands for."""
    error: float
    """How far the changed script stays from the design, as a share of the peak."""
    run: Run
    """The figures that it then has."""


def script_path(origin: Origin) -> str:
    return posixpath.join(origin.folder.partition("/")[2], origin.name)


def _texts(origin: Origin) -> dict[str, str]:
    return {file.name: file.text for file in origin.files} | {script_path(origin): origin.text}


def _patched(origin: Origin, edits: list[tuple[Span, str]]) -> dict[str, str]:
    texts = _texts(origin)
    return {
        path: apply_edits(texts[path], [Edit(*e) for e in edits if e[0].file == path])
        for path in {span.file for span, _ in edits}
    }


def _with_texts(origin: Origin, texts: dict[str, str]) -> Origin:
    files = tuple(file.replace(text=texts.get(file.name, file.text)) for file in origin.files)
    return origin.replace(text=texts.get(script_path(origin), origin.text), files=files)


def _spelt(value: object) -> str:
    """
    >>> _spelt({"min_lr": 1e-06}), _spelt("cosine")
    ('{"min_lr": 1e-6}', '"cosine"')
    """
    text = re.sub(r"(?<=\d)e-0(\d)\b", r"e-\1", repr(value)) if not isinstance(value, str) else repr(value)
    return text if '"' in text or "\\" in text else text.replace("'", '"')


def _numbers(text: str) -> list[float]:
    """Those of a setting that is a list."""
    items = typed(text)
    return [item for item in items if isinstance(item, int | float)] if isinstance(items, list) else []


@lru_cache(maxsize=128)
def _turned(read: Reader, origin: Origin, turns: Turns) -> Trial | None:
    edits = [(knob.span, _spelt(new)) for knob, new in turns if isinstance(knob, Literal)]
    options = replace(ReadOptions.of(origin), variant=None)
    values = {**options.values, **{knob.name: repr(new) for knob, new in turns if isinstance(knob, Setting)}}
    for item, new in turns:
        if isinstance(item, Item):
            numbers = _numbers(values.get(item.setting.name, item.setting.value))
            values[item.setting.name] = repr([*numbers[: item.position], new, *numbers[item.position + 1 :]])
    try:
        design, reading = read(
            Source.from_origin(_with_texts(origin, _patched(origin, edits))), replace(options, values=values)
        )
    except InputError:
        return None
    if options.length is not None:
        design = design.replace(
            schedules={name: each.replace(length=options.length) for name, each in design.schedules.items()}
        )
    settings = [
        each for each in reading.settings() if each.kind != "placeholder" and (each.span or each.keys or each.flag)
    ]
    literals = sorted(part for part in reading.provenance if isinstance(part, Literal))
    numeric = [each for each in settings if type(typed(each.value)) in (int, float) and not _NO_KNOB.search(each.name)]
    # The numbers of a list that is written in code are among the literals.
    lists = [each for each in settings if not each.span or each.kind == "given"]
    items = [Item(each, *numbered) for each in lists for numbered in enumerate(_numbers(each.value))]
    return Trial(design, [*numeric, *literals, *items], settings, frozenset(reading.inputs.taken), reading.script.work)


def _fields(design: Design) -> Fields:
    def flat(data: object, keys: Keys) -> Iterator[tuple[Keys, object]]:
        if isinstance(data, dict | list):
            for key, item in data.items() if isinstance(data, dict) else enumerate(data):
                yield from flat(item, (*keys, key))
        elif isinstance(data, str) and "lr_lambda" in keys[-2:]:
            parts = re.split(r"(?<![\w.])(\d+\.?\d*(?:e[-+]?\d+)?)", data)
            yield from (((*keys, n), float(part) if n % 2 else part) for n, part in enumerate(parts))
        else:
            yield keys, data

    kept = {"base", "length", "groups", "stack"}
    return dict(flat({name: each.model_dump(mode="json", include=kept) for name, each in design.schedules.items()}, ()))


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-15)
    return one == other


def _error(design: Design, wanted: Design) -> float:
    worst = 0.0
    for name, own in wanted.schedules.items():
        other = design.schedules.get(name)
        if other is None or other.length != own.length or len(other.bases) != len(own.bases):
            return math.inf
        steps = np.unique(np.concatenate([np.rint(np.linspace(0, own.length - 1, 3000)), own.marks(), other.marks()]))
        for group in range(len(own.bases)):
            ours, theirs = (np.nan_to_num(each.values(steps[steps < own.length], group)) for each in (own, other))
            worst = max(worst, float(np.abs(ours - theirs).max() / (np.abs(ours).max() or 1)))
    return worst if design.schedules.keys() == wanted.schedules.keys() else math.inf


def _value_of(knob: Knob) -> float:
    return _numbers(f"[{knob.value}]")[0] if isinstance(knob, Setting) else knob.value


def _guesses(knobs: list[Knob], turns: dict[Knob, float], now: float, wanted: float) -> Iterator[tuple[Knob, float]]:
    """A knob may be the field itself, or be in proportion to it, or be one part of a sum."""
    numbers = {knob: turns.get(knob, _value_of(knob)) for knob in knobs}
    guesses = [(knob, wanted) for knob, value in numbers.items() if _is_same(value, now)]
    guesses += [(knob, value * wanted / now) for knob, value in numbers.items() if now and value]
    guesses += [
        (knob, value + wanted - now)
        for knob, value in numbers.items()
        if isinstance(now, int) == isinstance(value, int)
    ]
    for knob, new in dict.fromkeys((knob, float(f"{new:.12g}")) for knob, new in guesses):
        if isinstance(numbers[knob], float) or (new.is_integer() or not isinstance(now, int)):
            yield knob, int(new) if isinstance(numbers[knob], int) and new.is_integer() else new


def _refined(first: tuple[float, float], second: tuple[float, float], wanted: float) -> Iterator[float]:
    """Where the line, and the power law, through two pairs of a knob and a field give the field as wanted."""
    (a, at_a), (b, at_b), found = first, second, []
    with suppress(ArithmeticError, ValueError):
        found.append(a + (b - a) * (wanted - at_a) / (at_b - at_a))
        found.append(a * math.pow(wanted / at_a, math.log(b / a) / math.log(at_b / at_a)))
    for new in (float(f"{each:.11g}") for each in found):
        if isinstance(a, float) or new.is_integer():
            yield type(a)(new)


def _differing(fields: Fields, wanted: Fields) -> set[Keys]:
    return {keys for keys in fields.keys() | wanted.keys() if not _is_same(fields.get(keys), wanted.get(keys))}


def _turns_towards(wanted: Fields, start: Trial, origin: Origin, read: Reader) -> dict[Knob, float]:
    """Fields are put right one by one, and none may undo an earlier one.

    Whole numbers go first: a count of steps follows its knob simply, and many factors follow from it.
    """
    turns: dict[Knob, float] = {}
    fields, readings = _fields(start.design), min(_MOST_READINGS, max(_MOST_WORK // (start.work + 1), 6))
    order = sorted(wanted, key=lambda keys: not isinstance(wanted[keys], int))
    for number, keys in enumerate(order):
        now, value, wrong = fields.get(keys), wanted[keys], _differing(fields, wanted)
        if keys not in wrong or not isinstance(now, int | float) or not isinstance(value, int | float):
            continue
        right = {keys, *(earlier for earlier in order[:number] if earlier not in wrong)}
        options: list[tuple[int, dict[Knob, float], Fields]] = []
        guesses, refined = list(_guesses(start.knobs, turns, now, value)), set()
        while guesses and readings:
            (knob, new), readings = guesses.pop(0), readings - 1
            trial = _turned(read, origin, frozenset((turns | {knob: new}).items()))
            found = _fields(trial.design) if trial else {}
            left, moved = _differing(found, wanted), found.get(keys)
            if not left & right:
                options.append((len(left), turns | {knob: new}, found))
                if left < wrong and len(left) <= _FEW:
                    break
            elif left & right == {keys} and isinstance(moved, int | float) and knob not in refined:
                refined.add(knob)
                before = (turns.get(knob, _value_of(knob)), now)
                guesses += [(knob, better) for better in _refined(before, (new, moved), value)]
        if options:
            _, turns, fields = min(options, key=lambda option: option[0])
    return turns


def _proposed(design: Design, origin: Origin, read: Reader, proposals: Iterable[Mapping[str, Data]]) -> Trial | None:
    for proposal in proposals:
        values = dict(origin.values) | {name: shown(value) for name, value in proposal.items()}
        trial = _turned(read, origin.replace(values=tuple(values.items())), frozenset())
        if trial is not None and _error(trial.design, design) <= 1e-9:
            return trial
    return None


def change_for(
    design: Design, origin: Origin, read: Reader, proposals: Iterable[Mapping[str, Data]] = ()
) -> Change | None:
    """None if no other values give the design."""
    if (start := _turned(read, origin, frozenset())) is None:
        return None
    proposed = _proposed(design, origin, read, proposals) if _error(start.design, design) > 1e-9 else None
    turns = {} if proposed else _turns_towards(_fields(design), start, origin, read)
    current, _, settings, by_name, _ = proposed or _turned(read, origin, frozenset(turns.items())) or start
    if (error := _error(current, design)) > (_NEAR if turns else 1e-9):
        return None
    first = {each.name: each for each in (settings if proposed else start.settings)}
    # Places are those of the file as it is, before any edit has moved them.
    changed = [
        first[s.name]._replace(value=s.value)
        for s in settings
        if s.name in first and (s.kind == "given" or s.value != first[s.name].value)
    ]
    given = [each for each in changed if each.name in {s.name for s in settings if s.kind == "given"}]
    edits = [(knob.span, _spelt(new)) for knob, new in turns.items() if isinstance(knob, Literal)]
    loose = [
        span
        for span, _ in edits
        if not any(each.span and each.span[:3] <= span[:3] and span[3:] <= each.span[3:] for each in changed)
    ]
    edits += [(each.span, each.template.replace("{}", _spelt(typed(each.value)))) for each in given if each.span]
    texts = _patched(origin, edits)
    for each in (each for each in given if each.keys):
        document = Source(each.place.file, texts.get(each.place.file) or _texts(origin)[each.place.file]).document
        put_value(data := deep_copy(document.data), each.keys, typed(each.value))
        texts[each.place.file] = rewrite(document, data)
    texts = {path: text for path, text in texts.items() if text != _texts(origin)[path]}
    return Change(texts, changed, frozenset(each.name for each in given) - by_name, len(loose), error, current.run)


def gives(
    design: Design, origin: Origin, change: Change, read: Reader, arguments: tuple[str, ...], patched: bool
) -> bool:
    """Whether the script does what the design does, when it is run so. Only what no file can hold is still given."""
    held = {each.name for each in change.settings}
    values = tuple(pair for pair in origin.values if pair[0] not in held)
    trial = _turned(
        read,
        _with_texts(origin, change.texts if patched else {}).replace(values=values, arguments=arguments),
        frozenset(),
    )
    return trial is not None and _error(trial[0], design) <= change.error + 1e-9


def flags_for(origin: Origin, change: Change, adding: bool = True) -> tuple[str, ...]:
    """The command line that the script was read with, with the new values. A flag that comes later wins."""
    words = list(origin.arguments)
    for each in change.settings:
        value = typed(each.value)
        items = [str(item) for item in value] if isinstance(value, list) else [str(value)]
        flag = each.flag or f"--{each.name}"
        own = [flag] if each.spelling == "switch" else [flag, *items] if each.flag else [f"{flag}={each.value}"]
        names = [word.partition("=")[0].replace("_", "-") for word in words]
        if (spelling := flag.replace("_", "-")) in names:
            first = end = len(names) - 1 - names[::-1].index(spelling)
            room = 0 if "=" in words[first] or each.spelling == "switch" else 1
            following = takewhile(lambda word: not re.match(r"--?[A-Za-z]", word), words[first + 1 :])
            end += len(list(following)) if isinstance(value, list) else room
            words[first : end + 1] = own
        elif adding and each.name not in change.launched:
            words += own
    return tuple(words)


def command_for(origin: Origin, words: tuple[str, ...], script: str) -> str:
    line = CommandLine.of(words)
    return " ".join([shlex.join(line.launch) or f"python {script}", *map(shlex.quote, line.arguments)])
