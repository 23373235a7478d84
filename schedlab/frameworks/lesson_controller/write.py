"""A design's curriculum as a legacy ML-Agents file. All of a brain's parameters change together there."""

import json
from typing import Any

from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.location import in_design
from schedlab.curriculum.model import Criteria, Lesson, Rules, Sampler
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.lesson_controller.read import LESSON_NUMBER, brain_of, curriculum_of, sections
from schedlab.frameworks.lint import Lint
from schedlab.frameworks.report import Report, title_and_notes
from schedlab.frameworks.source import Source
from schedlab.frameworks.write_back.result import write_data
from schedlab.sources.yaml.data import deep_copy, mapping
from schedlab.sources.yaml.emitter import dump_config

Parameters = dict[str, tuple[Lesson, ...]]


def write(design: Design, options: ExportOptions, rules: Rules = "mlagents_legacy") -> Export:
    report = Report(design, options)
    curriculum = design.curriculum
    if curriculum is None or not curriculum.parameters:
        raise ExportRefused(in_design("curriculum"), "The design has no lessons.", "Add a curriculum first.")
    report.refuse_success("LessonController" if rules == "lesson_controller" else "ML-Agents")
    before = options.base(design, "curriculum")
    known = before and curriculum_of(Lint(before))
    if known and known.rules != rules:
        before, known, rules = (before, known, known.rules) if options.into else (None, None, rules)
    if design.schedules:
        report.leave_out("The schedules: a curriculum file holds none.")
    if curriculum.rules != rules:
        report.note(
            "other-rules", f"The lessons were made for the rules '{curriculum.rules}', and will run under '{rules}'."
        )
    if before and known and known.parameters == curriculum.parameters:
        return write_data(report, before, before.data, "curriculum.yaml")
    data = _as_data(report, curriculum.parameters, rules, before)
    if before:
        return write_data(report, before, _merged(before, data), "curriculum.yaml")
    name = "lesson_config.yaml"
    command = ""
    if rules == "mlagents_legacy":
        report.note(
            "usage",
            "This is the YAML of ML-Agents 0.14 to 0.16. For a JSON file of an earlier release, export into it.",
        )
        name = "curriculum.yaml"
        command = "mlagents-learn trainer_config.yaml --curriculum=FILE --train"
    return report.new_file(dump_config(data, *title_and_notes(design)), name, command)


def _as_data(report: Report, parameters: Parameters, rules: Rules, before: Source | None) -> dict[Any, Any]:
    """A section for each brain, or one brain's keys where the file has no sections."""
    default = report.options.text("behavior") or next(iter(report.design.behaviors), "MyBrain")
    brains = _by_brain(parameters, default, report.options.text("behavior"))
    if rules == "lesson_controller" or (before and None in sections(before.data)):
        own = brain_of(before, None) if before else None
        first = own if own in brains else next(iter(brains))
        if others := [quoted(brain) for brain in brains if brain != first]:
            report.leave_out(f"The lessons of {', '.join(others)}: the file holds those of one brain.")
        return _part(brains[first], first, rules, report)
    return {brain: _part(own, brain, rules, report) for brain, own in brains.items()}


def _merged(before: Source, data: dict[Any, Any]) -> dict[Any, Any]:
    """Other brains and other keys stay."""
    old = deep_copy(before.data)
    if None in (parts := sections(old)):
        return old | data
    keys = {str(key): key for key in parts}
    if len(parts) == len(data) == 1:
        keys = dict(zip(data, parts, strict=True))
    if "thresholds" in data:
        data = {"": data}
        keys = {"": next(iter(parts))}
    return old | {keys.get(brain, brain): mapping(old.get(keys.get(brain))) | part for brain, part in data.items()}


def _ends(lessons: tuple[Lesson, ...]) -> list[Criteria]:
    return [lesson.completion_criteria for lesson in lessons[:-1] if lesson.completion_criteria]


def _by_brain(parameters: Parameters, default: str, chosen: str | None) -> dict[str, Parameters]:
    """A fixed parameter goes with the first brain."""
    brains: dict[str, Parameters] = {}
    for name, lessons in sorted(parameters.items(), key=lambda item: len(item[1]) == 1):
        ends = _ends(lessons)
        brain = (chosen or ends[0].behavior or default) if ends else next(iter(brains), default)
        brains.setdefault(brain, {})[name] = lessons
    return brains


def _part(parameters: Parameters, brain: str, rules: Rules, report: Report) -> dict[str, Any]:
    lead, lessons = next(iter(parameters.items()))
    ends = _ends(lessons)
    if len({end.measure for end in ends}) > 1:
        what = "Its lessons end on reward and on progress, and this file has one measure for all."
        raise ExportRefused(in_design(f"curriculum.parameters.{lead}"), what, "Give them one measure.")
    first = ends[0] if ends else Criteria()
    part: dict[str, Any] = {
        "measure": first.measure,
        "thresholds": [end.threshold for end in ends],
        "min_lesson_length": max((end.min_lesson_length for end in ends), default=0),
        "signal_smoothing": first.signal_smoothing,
    }
    everyone = [end for listed in parameters.values() for end in _ends(listed)]
    for key, value in (part | {"require_reset": False}).items():
        if key in Criteria.model_fields and any(getattr(end, key) != value for end in everyone):
            report.leave_out(f"Each lesson's own {key}: the file has one for all, {json.dumps(value)}.")
    values = {}
    for name, listed in parameters.items():
        if len(listed) > 1 and [end.threshold for end in _ends(listed)] != part["thresholds"]:
            report.leave_out(f"The parameter {quoted(name)}: its thresholds are not those of {quoted(lead)}.")
        elif any(isinstance(lesson.value, Sampler) for lesson in listed):
            report.leave_out(f"The parameter {quoted(name)}: this file takes no samplers.")
        else:
            values[name.removeprefix(f"{brain}/")] = [lesson.value for lesson in listed] * (len(lessons) // len(listed))
    if rules == "mlagents_legacy":
        return part | {"parameters": values}
    if values and values != {LESSON_NUMBER: list(range(len(lessons)))}:
        report.leave_out(f"The values of {', '.join(map(quoted, values))}: LessonController only counts lessons.")
    return part
