"""A curriculum file as a design.

Legacy ML-Agents has one JSON file for each brain, named after it, or one YAML file with a section
for each. LessonController has the same keys without `parameters`.
"""

from pathlib import PurePath
from typing import Any

from schedlab.core import limits
from schedlab.core.diagnostics import info
from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build
from schedlab.core.keys import Keys
from schedlab.core.location import Location
from schedlab.curriculum.model import Criteria, Curriculum, Lesson
from schedlab.design.model import Design
from schedlab.design.origin import Anchor
from schedlab.frameworks import lint
from schedlab.frameworks.lint import UNKNOWN_KEY, Lint
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.sources.yaml.data import mapping

REQUIRED = ("measure", "thresholds", "min_lesson_length", "signal_smoothing")
LESSON_NUMBER = "lesson"
"""The parameter of a file that has none."""


def sections(data: dict[Any, Any]) -> dict[Any, dict[Any, Any]]:
    """Each brain's part, by its key; None for a file that is one part."""

    def is_part(value: Any) -> bool:
        keys = {str(key).lower() for key in mapping(value)}
        return "thresholds" in keys or len(keys & set(REQUIRED)) == 3

    return {None: data} if is_part(data) else {name: part for name, part in data.items() if is_part(part)}


def detect(source: Source) -> int:
    """`thresholds` alone is a common word."""
    parts = sections(source.data).values()
    return 2 if any(len({str(key).lower() for key in part} & set(REQUIRED)) > 1 for part in parts) else 0


def read(source: Source, options: ReadOptions) -> Imported:
    checks = Lint(source)
    curriculum, anchors = _curriculum_and_anchors(checks)
    diagnostics = (
        info("no-schedule", "A curriculum file has no schedule, and does not say how long the run is."),
        *lint.summary(checks.findings),
    )
    origin = source.origin("curriculum", anchors=anchors)
    design = Design(curriculum=curriculum.replace(max_steps=options.length), origin=origin)
    return Imported(design, diagnostics)


def brain_of(source: Source, key: Any) -> str | None:
    if key is not None:
        return str(key)
    return PurePath(source.name).stem if source.text.lstrip().startswith("{") and "parameters" in source.data else None


def curriculum_of(checks: Lint) -> Curriculum:
    return _curriculum_and_anchors(checks)[0]


def _curriculum_and_anchors(checks: Lint) -> tuple[Curriculum, list[Anchor]]:
    source = checks.source
    parameters = {}
    legacy = False
    anchors: list[Anchor] = []
    for key, raw in sections(source.data).items():
        keys: Keys = [] if key is None else [key]
        part = _spelt_right(checks, raw, keys)
        legacy |= "parameters" in part
        for name, lessons in _lessons(checks, part, keys, brain_of(source, key)).items():
            unique = f"{key}/{name}" if name in parameters else name
            parameters[unique] = lessons
            anchors += [source.anchor(unique, [*keys, "thresholds", i], i) for i in range(len(lessons) - 1)]
    rules = "mlagents_legacy" if legacy else "lesson_controller"
    return build(Curriculum, {"rules": rules, "parameters": parameters}, lambda _: Location(source.name)), anchors


def _spelt_right(checks: Lint, raw: dict[Any, Any], keys: Keys) -> dict[Any, Any]:
    part = dict(raw)
    for key in raw:
        missing = [name for name in (*REQUIRED, "parameters") if name not in part]
        if key not in (*REQUIRED, "parameters") and (meant := checks.closest(key, missing)):
            message = f"{quoted(key)} is not a key here, and the trainer stops without '{meant}'. Did you mean that?"
            checks.add(UNKNOWN_KEY, [*keys, key], message, lint.rename([*keys, key], meant))
            part[meant] = part.pop(key)
    if missing := [name for name in REQUIRED if name not in part]:
        what = f"'{missing[0]}' is missing, and the trainer needs all of {', '.join(REQUIRED)}."
        raise InputError(checks.source.place(keys), what, "Add it.")
    return part


def _lessons(checks: Lint, part: dict[Any, Any], keys: Keys, brain: str | None) -> dict[str, list[Lesson]]:
    source = checks.source

    def numbers(values: Any, *at: Any) -> list[float]:
        if not isinstance(values, list):
            raise InputError(source.place([*keys, *at]), f"{quoted(values)} is not a list.", "Write [a, b, c].")
        if len(values) > limits.LESSONS + 1:
            what = f"It has more than the limit of {limits.LESSONS:,} lessons."
            raise InputError(source.place([*keys, *at]), what, "Merge some.")
        for index, value in enumerate(values):
            if isinstance(value, str) and lint.is_number(value):
                checks.text_number([*keys, *at, index], value, "error", "and the trainer fails on it")
        return [source.number(value, [*keys, *at, index]) for index, value in enumerate(values)]

    shared = {name: part[name] for name in REQUIRED if name != "thresholds"} | {"behavior": brain}
    # A design takes `10k` for a count, and the trainer does not.
    shared["min_lesson_length"] = source.number(part["min_lesson_length"], [*keys, "min_lesson_length"])
    criteria = build(Criteria, shared, lambda inner: source.place([*keys, *inner]))
    ends = [*(criteria.replace(threshold=value) for value in numbers(part["thresholds"], "thresholds")), None]
    lessons = {}
    for name, listed in (mapping(part.get("parameters")) or {LESSON_NUMBER: list(range(len(ends)))}).items():
        if len(values := numbers(listed, "parameters", name)) != len(ends):
            what = f"{len(ends) - 1} thresholds make {len(ends)} lessons, and this has {len(values)} values."
            raise InputError(source.place([*keys, "parameters", name]), what, "Give one value for each lesson.")
        lessons[str(name)] = [
            Lesson(name=f"Lesson{index}", value=value, completion_criteria=end)
            for index, (value, end) in enumerate(zip(values, ends, strict=True))
        ]
    return lessons
