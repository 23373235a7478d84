"""The code that carries a curriculum in an exported file: its data, and the classes that run it."""

import re
import sys
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any, Literal

from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_design, in_option
from schedlab.curriculum.model import Curriculum, Lesson
from schedlab.curriculum.rules import RULE_SETS, Plan
from schedlab.design.file import to_data
from schedlab.design.model import Design
from schedlab.frameworks.gymnasium.delivery import DELIVERY, with_delivery
from schedlab.frameworks.python_literals import Name, literal
from schedlab.frameworks.report import Report

Trainer = Literal["sb3", "rllib"]

_FILES: dict[Trainer, tuple[str, ...]] = {
    "sb3": ("parts/wrapper.py.txt", "parts/sb3.py.txt"),
    "rllib": ("parts/rllib.py.txt",),
}


def classes(trainer: Trainer) -> tuple[set[str], str]:
    """The import lines and the definitions that run a curriculum under a trainer."""
    imports: set[str] = set()
    definitions = []
    for name in ("lessons.py", "parts/run.py.txt", "parts/delivery.py.txt", *_FILES[trainer]):
        head, _, body = files(__package__).joinpath(name).read_text("utf-8").partition("\n\n\n")
        imports.update(re.findall(r"(?m)^(?:import|from) .*", head))
        definitions.append(body.strip())
    return imports, "\n\n\n".join(definitions)


def import_block(lines: Iterable[str]) -> str:
    """Import lines in their usual order, with those of the standard library first."""
    ordered = sorted(set(lines), key=lambda line: (line.startswith("from"), line))
    standard = [line for line in ordered if line.split()[1].partition(".")[0] in sys.stdlib_module_names]
    others = [line for line in ordered if line not in standard]
    return "\n\n".join("\n".join(group) for group in (standard, others) if group)


def constants(report: Report, target: str, max_steps: int | None, suffix: str = "") -> str:
    """`CURRICULUM`, and the `DESIGN` that a run saves beside its log. The report is told how the lessons will run."""
    design = report.design
    assert design.curriculum is not None
    curriculum = with_delivery(design.curriculum, report.options.text(DELIVERY.name))
    if max_steps is None and "progress" in curriculum.measures:
        what = "A lesson ends on progress, and the design does not say how long the run is."
        raise ExportRefused(in_design("curriculum.max_steps"), what, "Set it.")
    _tell_differences(curriculum, report)
    data = curriculum_data(curriculum.replace(max_steps=max_steps))
    schedules = {name: design.schedules[name] for name in design.schedules if target != "gymnasium"}
    saved = to_data(Design(trainer=target, schedules=schedules, run=design.run))
    return "\n\n".join(
        [
            f"CURRICULUM{suffix} = {literal(data)}",
            "# A run saves this beside its log, so that schedlab knows the run. Of it, only CURRICULUM is acted on.\n"
            f"DESIGN{suffix} = {literal(saved | {'curriculum': Name(f'CURRICULUM{suffix}')})}",
        ]
    )


def exported_with(target: str, options: Mapping[str, object]) -> str:
    """The constant that lets the export for a resume be made as this one was."""
    return f"EXPORTED_WITH = {literal({'to': target} | {name: value for name, value in options.items() if value})}"


def tell_no_resume(report: Report) -> None:
    """Warn if the export is asked to resume a run, which then is none that an exported curriculum logged."""
    if report.options.resume is not None:
        message = "This export starts a new run. It resumes only one that was trained with an exported curriculum."
        report.warn("no-resume", message, at=in_option("from_now"))


def curriculum_data(curriculum: Curriculum) -> dict[str, Any]:
    """The curriculum as the exported classes take it, which is also how a design file has it."""
    curriculum = curriculum.for_gymnasium()
    criteria = Plan(curriculum, {}).criteria
    parameters = {}
    for name, lessons in curriculum.parameters.items():
        ends = [*criteria.get(name, ()), lessons[-1].completion_criteria]
        parameters[name] = _lessons_data(
            [lesson.replace(completion_criteria=end) for lesson, end in zip(lessons, ends, strict=False)]
        )
    return {
        "rules": curriculum.rules,
        **({"max_steps": curriculum.max_steps} if curriculum.max_steps else {}),
        "delivery": {name: curriculum.delivery_of(name).model_dump() for name in parameters},
        "parameters": parameters,
    }


def _lessons_data(lessons: list[Lesson]) -> list[dict[str, Any]]:
    """One parameter's lessons. If all of its values are whole, they are written as integers."""
    data = [lesson.model_dump(mode="json", exclude_none=True) for lesson in lessons]
    values = [lesson["value"] for lesson in data]
    if (whole := _truncated(values)) == values:
        data = [lesson | {"value": value} for lesson, value in zip(data, whole, strict=True)]
    return [{key: field for key, field in lesson.items() if field != ""} for lesson in data]


def _truncated(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _truncated(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_truncated(value) for value in data]
    return int(data) if isinstance(data, float) and abs(data) < 1e15 else data


def _tell_differences(curriculum: Curriculum, report: Report) -> None:
    ends = [end for listed in curriculum.criteria.values() for end in listed]
    if len({end.behavior for end in ends} - {None}) > 1:
        report.leave_out("The lessons' behaviors: every lesson is judged by the return of whole episodes.")
    rules = RULE_SETS[curriculum.rules]
    if not rules.per_episode and any(map(Plan(curriculum, {}).smooths, ends)):
        report.note(
            "other-rules",
            f"{rules.label} smooths the measure at every step, and this export once after each episode. "
            "So a lesson can end some episodes later, or outlast a short peak.",
        )
    ways = [_way(curriculum, name) for name in curriculum.parameters]
    hint = Hint(Option(DELIVERY.name), " chooses another way.")
    report.note("delivery", f"At each reset, the environment gets {', '.join(ways)}.", hint)


def _way(curriculum: Curriculum, parameter: str) -> str:
    delivery = curriculum.delivery_of(parameter)
    name = "" if delivery.name == parameter else f" {quoted(delivery.name)}"
    return f"{quoted(parameter)} by its {delivery.by}{name}"
