"""One parameter's lessons as its entry in `environment_parameters`."""

from typing import Any

from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_design
from schedlab.curriculum.model import Criteria, Lesson, Sampler
from schedlab.schedules.fitting.line import Line
from schedlab.sources.yaml.data import mapping
from schedlab.sources.yaml.matching import matched_items

MOST_LESSONS = 60
"""For one scheduled parameter."""


def parameter(name: str, lessons: tuple[Lesson, ...], old: tuple[Lesson, ...], raw: Any) -> Any:
    """The entry for `lessons`. Where they agree with `old`, which `raw` spells, the spelling stays."""
    if lessons == old:
        return raw
    written = mapping(raw).get("curriculum")
    if len(lessons) == 1 and written is None:
        return _value(lessons[0].value, old[0].value if old else None, raw)
    pairs = matched_items(as_data(old), as_data(lessons)) if isinstance(written, list) else []
    earlier: dict[int, tuple[Lesson | None, Any]] = {now: (old[was], raw["curriculum"][was]) for was, now in pairs}
    entries = []
    for index, lesson in enumerate(lessons):
        before, spelt = earlier.get(index, (None, {}))
        entry = dict(spelt)
        if before is None or lesson.name != before.name or "name" not in entry:
            entry["name"] = lesson.name or f"Lesson{index}"
        criteria = lesson.completion_criteria
        known = before.completion_criteria if before else None
        if criteria != known:
            if criteria is None or (known is None and index == len(lessons) - 1):
                entry.pop("completion_criteria", None)
            else:
                entry["completion_criteria"] = _criteria(name, criteria, known, entry.get("completion_criteria"))
        entry["value"] = _value(lesson.value, before and before.value, entry.get("value"))
        entries.append(entry)
    return {"curriculum": entries}


def as_data(lessons: tuple[Lesson, ...]) -> list[dict[str, Any]]:
    return [lesson.model_dump(mode="json", exclude_none=True) for lesson in lessons]


def _criteria(name: str, criteria: Criteria, old: Criteria | None, raw: Any) -> dict[str, Any]:
    if criteria.measure == "progress" and not 0 <= criteria.threshold <= 1:
        what = f"ML-Agents refuses the progress threshold {criteria.threshold:g}."
        raise ExportRefused(
            in_design(f"curriculum.parameters.{name}"), what, "Write a share of max_steps, from 0 to 1."
        )
    before = dict(old) if old else {"require_reset": False}
    return mapping(raw) | {key: value for key, value in criteria if key not in before or before[key] != value}


def _value(value: float | Sampler, old: Any, raw: Any) -> Any:
    if value == old:
        return raw
    fields = value.model_dump(mode="json", exclude_none=True) if isinstance(value, Sampler) else {"value": value}
    kind = fields.pop("sampler_type", "constant")
    if mapping(raw).get("sampler_type") == kind:
        return raw | {"sampler_parameters": mapping(raw.get("sampler_parameters")) | fields}
    return value if kind == "constant" else {"sampler_type": kind, "sampler_parameters": fields}


def progress_lessons(stairs: Line, behavior: str, max_steps: int) -> tuple[Lesson, ...]:
    """One lesson for each level that starts within the run."""
    levels = [(step, value) for step, value in stairs.knots[::2] if step <= max_steps]
    ends = [
        Criteria(behavior=behavior, measure="progress", threshold=_threshold(step, max_steps), signal_smoothing=False)
        for step, _ in levels[1:]
    ]
    return tuple(
        Lesson(name=f"Step{step}", value=value, completion_criteria=end)
        for (step, value), end in zip(levels, [*ends, None], strict=True)
    )


def _threshold(step: int, max_steps: int) -> float:
    """The shortest threshold that progress first exceeds at `step`: the trainer's test is strict.

    >>> _threshold(250, 1000), _threshold(1, 3)
    (0.249, 0.0)
    """
    before = max(step - 1, 0) / max_steps
    options = (round(share, digits) for digits in range(17) for share in (before, (step - 0.5) / max_steps))
    return next((option for option in options if before <= option < step / max_steps), before)
