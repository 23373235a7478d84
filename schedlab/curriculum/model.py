"""A curriculum as the design file stores it. Keys and defaults are those of ML-Agents 1.x."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from schedlab.frozen import Count, Frozen, Name, Number, PositiveCount, to_number, wrong

Rules = Literal["mlagents", "mlagents_legacy", "lesson_controller"]

SAMPLER_FIELDS = {
    "uniform": ("min_value", "max_value"),
    "gaussian": ("mean", "st_dev"),
    "multirangeuniform": ("intervals",),
}


class Sampler(Frozen):
    """A value that the environment draws anew each time it asks."""

    sampler_type: Literal["uniform", "gaussian", "multirangeuniform"]
    min_value: Number | None = None
    max_value: Number | None = None
    mean: Number | None = None
    st_dev: Number | None = None
    intervals: Annotated[tuple[tuple[Number, Number], ...], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        wanted = SAMPLER_FIELDS[self.sampler_type]
        if {name for name, value in self if value is not None} != {"sampler_type", *wanted}:
            raise wrong(f"A {self.sampler_type} sampler takes {' and '.join(wanted)}. Give just those.")
        ranges = self.intervals or [(self.min_value or 0, self.max_value or 0)]
        if any(low > high for low, high in ranges):
            raise wrong("A range's minimum is above its maximum. Swap them.")
        return self


def _to_value(value: Any) -> float | Sampler:
    return Sampler.model_validate(value) if isinstance(value, dict | Sampler) else to_number(value)


LessonValue = Annotated[
    float | Sampler,
    PlainValidator(_to_value),
    PlainSerializer(lambda v: v.model_dump(mode="json", exclude_none=True) if isinstance(v, Sampler) else v),
]


class Criteria(Frozen):
    """What ends a lesson."""

    behavior: Name | None = Field(None, description="Whose rewards and steps count. Left empty, the first behavior.")
    measure: Literal["reward", "progress"] = Field("reward", description="The mean reward, or step / max_steps.")
    threshold: Number = Field(0.0, description="The lesson ends when the measure passes this.")
    min_lesson_length: Count = Field(0, description="Episodes, not steps, before the lesson can end.")
    signal_smoothing: bool = Field(True, description="Test 0.25 · previous + 0.75 · new instead of the measure.")
    require_reset: bool = Field(False, description="Reset the environment when the lesson ends.")


class Lesson(Frozen):
    name: str = ""
    value: LessonValue
    completion_criteria: Criteria | None = None


class Curriculum(Frozen):
    """Environment parameters, each with its lessons. A parameter with one lesson is a fixed setting."""

    rules: Rules = "mlagents"
    max_steps: PositiveCount | None = Field(
        None, description="The run's length in environment steps. Left empty, that of the learning rate."
    )
    parameters: dict[Name, Annotated[tuple[Lesson, ...], Field(min_length=1)]] = {}
    rolling_window: PositiveCount | None = Field(None, description="Episodes in the rolling mean that is drawn.")

    @model_validator(mode="after")
    def _every_lesson_ends(self) -> Self:
        for name, lessons in self.parameters.items():
            for index, lesson in enumerate(lessons[:-1]):
                if lesson.completion_criteria is None:
                    raise wrong(
                        "Each lesson but the last needs completion_criteria. Add them.", "parameters", name, index
                    )
        return self
