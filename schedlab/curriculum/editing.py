"""Edits of a curriculum that keep it whole: every lesson but the last has its criteria."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import in_design
from schedlab.curriculum.model import Criteria, Curriculum, Delivery, Lesson, LessonValue, Measure, Sampler
from schedlab.curriculum.rules import RULE_SETS

Lessons = list[Lesson]


def with_parameter(curriculum: Curriculum, rewards: Floats | None = None, behavior: str | None = None) -> Curriculum:
    """A new parameter with three lessons, which watch `behavior`. With its `rewards`, the thresholds lie among them."""
    names = ("difficulty" if number == 1 else f"difficulty_{number}" for number in count(1))
    name = next(name for name in names if name not in curriculum.parameters)
    thresholds = (0.6, 0.8) if rewards is None else np.quantile(rewards, [0.4, 0.7])
    # The lessons share one buffer, which is as long as the longest gate.
    gate = max((end.min_lesson_length for ends in curriculum.criteria.values() for end in ends), default=0) or 100
    # Smoothing starts at 0, and so would lift a negative reward over its threshold.
    ends = [
        Criteria(
            behavior=behavior, threshold=float(f"{at:.3g}"), min_lesson_length=gate, signal_smoothing=bool(at >= 0)
        )
        for at in thresholds
    ]
    if _shares_lessons(curriculum) and curriculum.criteria:
        ends = list(next(iter(curriculum.criteria.values())))
    titles = ("Easy", "Medium", "Hard") if len(ends) == 2 else [""] * (len(ends) + 1)
    lessons = [
        Lesson(name=title, value=index + 1, completion_criteria=end)
        for index, (title, end) in enumerate(zip(titles, [*ends, None], strict=True))
    ]
    return curriculum.replace(parameters={**curriculum.parameters, name: lessons})


def without_parameter(curriculum: Curriculum, parameter: str) -> Curriculum:
    return curriculum.replace(
        parameters={name: lessons for name, lessons in curriculum.parameters.items() if name != parameter},
        delivery={name: delivery for name, delivery in curriculum.delivery.items() if name != parameter},
    )


def renamed(curriculum: Curriculum, parameter: str, name: str) -> Curriculum:
    if name != parameter and name in curriculum.parameters:
        raise InputError(
            in_design("parameters"), f"There is already a parameter {quoted(name)}.", "Choose another name."
        )
    return curriculum.replace(
        parameters={name if old == parameter else old: lessons for old, lessons in curriculum.parameters.items()},
        delivery={name if old == parameter else old: delivery for old, delivery in curriculum.delivery.items()},
    )


def with_delivery(curriculum: Curriculum, parameter: str, delivery: Delivery) -> Curriculum:
    """The default way is not written down."""
    others = {name: way for name, way in curriculum.delivery.items() if name != parameter}
    return curriculum.replace(delivery=others if delivery == Delivery() else {**others, parameter: delivery})


def with_measure(curriculum: Curriculum, parameter: str, index: int, measure: Measure) -> Curriculum:
    """A success rate and progress are shares, so a threshold that is none becomes one half."""
    threshold = curriculum.criteria[parameter][index].threshold
    is_kept = measure == "reward" or 0 <= threshold < 1
    return curriculum.with_criteria(parameter, index, measure=measure, threshold=threshold if is_kept else 0.5)


def with_lesson(curriculum: Curriculum, parameter: str, index: int, lesson: Lesson) -> Curriculum:
    lessons = list(curriculum.parameters[parameter])
    lessons[index] = lesson
    return curriculum.replace(parameters={**curriculum.parameters, parameter: lessons})


def _shares_lessons(curriculum: Curriculum) -> bool:
    return RULE_SETS[curriculum.rules].legacy


def _each_sharing(curriculum: Curriculum, parameter: str, edit: Callable[[Sequence[Lesson]], Lessons]) -> Curriculum:
    """Under the older rules, parameters that share a lesson number gain and lose lessons together."""
    ends = curriculum.criteria.get(parameter)
    shared = [n for n, other in curriculum.criteria.items() if _shares_lessons(curriculum) and other == ends]
    edited = {name: edit(curriculum.parameters[name]) for name in (parameter, *shared)}
    return curriculum.replace(parameters={**curriculum.parameters, **edited})


def with_next_lesson(curriculum: Curriculum, parameter: str) -> Curriculum:
    """One more lesson at the end, a step further than the last."""

    def extend(lessons: Sequence[Lesson]) -> Lessons:
        *earlier, last = lessons
        end = (earlier[-1].completion_criteria if earlier else None) or Criteria(threshold=0.6, min_lesson_length=100)
        if end.measure == "progress":
            end = end.replace(threshold=round((end.threshold + 1) / 2, 3))
        value = last.value
        if isinstance(value, float):
            before = earlier[-1].value if earlier else None
            value = float(f"{2 * value - before:.12g}") if isinstance(before, float) else value + 1
        return [*earlier, last.replace(completion_criteria=end), Lesson(value=value)]

    return _each_sharing(curriculum, parameter, extend)


def without_lesson(curriculum: Curriculum, parameter: str, index: int) -> Curriculum:
    def remove(lessons: Sequence[Lesson]) -> Lessons:
        rest = [*lessons[:index], *lessons[index + 1 :]]
        return [*rest[:-1], *(last.replace(completion_criteria=None) for last in rest[-1:])]

    return _each_sharing(curriculum, parameter, remove)


def as_kind(value: LessonValue, kind: str) -> LessonValue:
    """A constant or a sampler around the same middle.

    >>> as_kind(as_kind(4.0, "uniform"), "constant")
    4.0
    """
    middle = value.middle if isinstance(value, Sampler) else value
    low, high = middle - 1, middle + 1
    kinds: dict[str, LessonValue] = {
        "constant": middle,
        "uniform": Sampler(sampler_type="uniform", min_value=low, max_value=high),
        "gaussian": Sampler(sampler_type="gaussian", mean=middle, st_dev=1),
        "multirangeuniform": Sampler(sampler_type="multirangeuniform", intervals=((low, high),)),
    }
    return kinds[kind]
