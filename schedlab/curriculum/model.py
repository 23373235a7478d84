"""A curriculum as the design file stores it. Keys and defaults are those of ML-Agents 1.x, where it has them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from schedlab.core import limits
from schedlab.core.frozen import Count, Frozen, Name, Number, PositiveCount, to_number, wrong

Rules = Literal["mlagents", "mlagents_legacy", "lesson_controller", "gymnasium"]
Measure = Literal["reward", "success", "progress"]
MEASURE_NAMES: dict[str, str] = {"reward": "mean reward", "success": "success rate", "progress": "progress"}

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

    @property
    def middle(self) -> float:
        ends = [end for pair in self.intervals or [(self.min_value or 0, self.max_value or 0)] for end in pair]
        return sum(ends) / len(ends) if self.mean is None else self.mean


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
    measure: Measure = Field(
        "reward", description="The mean reward, the share of episodes that end with is_success, or step / max_steps."
    )
    threshold: Number = Field(0.0, description="The lesson ends when the measure passes this.")
    min_lesson_length: Count = Field(0, description="Episodes, not steps, before the lesson can end.")
    signal_smoothing: bool = Field(True, description="Test 0.25 · previous + 0.75 · new instead of the mean reward.")
    require_reset: bool = Field(False, description="Reset the environment when the lesson ends.")


class Lesson(Frozen):
    name: str = ""
    value: LessonValue
    completion_criteria: Criteria | None = None


class Delivery(Frozen):
    """How a parameter's value reaches a Gymnasium environment, before each reset."""

    by: Literal["attribute", "option", "method"] = Field(
        "attribute", description="Set an attribute, pass a key in the options of reset, or call a method."
    )
    name: Name | None = Field(None, description="Its name in the environment. Left empty, that of the parameter.")


Reward = Annotated[Number, Field(ge=-1e15, le=1e15)]
Deviation = Annotated[Number, Field(ge=0, le=1e15)]
Share = Annotated[Number, Field(ge=0, le=1)]


class Learner(Frozen):
    """A synthetic learner. It closes the gap to its ceiling at a steady rate, and each new lesson sets it back."""

    start: Reward = Field(0.0, description="The mean reward at step 0, and the reward for a loss.")
    ceiling: Reward = Field(1.0, description="The mean reward that it tends to, and the reward for a win.")
    half_time: Annotated[Share, Field(ge=1e-6)] = Field(
        0.06, description="Its speed: the share of the run that it takes to close half the gap."
    )
    drop: Share = Field(0.3, description="The share of its gain that it loses on entering a lesson.")
    ceiling_drop: Share = Field(0.02, description="The share of the ceiling's height that each new lesson takes off.")
    plateau_at: Share = Field(0.0, description="The share of the run at which it stops learning for a while.")
    plateau_length: Share = Field(0.0, description="The share of the run that the plateau lasts.")
    collapse_at: Share | None = Field(None, description="The share of the run at which it falls back for good.")
    noise_type: Literal["gaussian", "win_lose"] = Field("gaussian", description="How episodes scatter.")
    noise: Deviation = Field(0.2, description="Gaussian noise's standard deviation, as a share of ceiling − start.")

    @model_validator(mode="after")
    def _learns(self) -> Self:
        if self.ceiling <= self.start:
            raise wrong("The ceiling must be above the start. Raise it.", "ceiling")
        return self


class Curriculum(Frozen):
    """Environment parameters, each with its lessons. A parameter with one lesson is a fixed setting."""

    rules: Rules = "mlagents"
    max_steps: PositiveCount | None = Field(
        None, description="The run's length in environment steps. Left empty, that of the learning rate."
    )
    parameters: dict[Name, Annotated[tuple[Lesson, ...], Field(min_length=1)]] = {}
    delivery: dict[Name, Delivery] = Field(
        {}, description="For Gymnasium, by parameter. One that is not listed is set as an attribute of its own name."
    )
    rolling_window: PositiveCount | None = Field(None, description="Episodes in the rolling mean that is drawn.")
    clip_min: Reward | None = Field(None, description="Raise a log's rewards to at least this.")
    clip_max: Reward | None = Field(None, description="Lower a log's rewards to at most this.")
    reward_noise: Deviation | None = Field(
        None, description="The standard deviation of one episode's reward, for a log that does not give it."
    )
    learner: Learner | None = Field(None, description="Who takes the lessons when there is no log.")

    @model_validator(mode="after")
    def _every_lesson_ends(self) -> Self:
        for name, lessons in self.parameters.items():
            for index, lesson in enumerate(lessons[:-1]):
                if lesson.completion_criteria is None:
                    raise wrong(
                        "Each lesson but the last needs completion_criteria. Add them.", "parameters", name, index
                    )
        for name in self.delivery.keys() - self.parameters.keys():
            raise wrong("It is no parameter of this curriculum. Correct the name, or remove it.", "delivery", name)
        if sum(len(lessons) - 1 for lessons in self.parameters.values()) > limits.LESSONS:
            raise wrong(f"It has more than the limit of {limits.LESSONS} lesson changes. Merge some.", "parameters")
        if self.clip_min is not None and self.clip_max is not None and self.clip_min > self.clip_max:
            raise wrong("clip_min is above clip_max. Swap them.", "clip_min")
        return self

    @property
    def criteria(self) -> dict[str, tuple[Criteria, ...]]:
        """For each parameter that changes, what ends each lesson but the last."""
        return {
            name: tuple(lesson.completion_criteria or Criteria() for lesson in lessons[:-1])
            for name, lessons in self.parameters.items()
            if len(lessons) > 1
        }

    def delivery_of(self, parameter: str) -> Delivery:
        """With its name filled in."""
        delivery = self.delivery.get(parameter, Delivery())
        return delivery.replace(name=delivery.name or parameter)

    @property
    def measures(self) -> set[Measure]:
        """Those that end any lesson."""
        return {criteria.measure for ends in self.criteria.values() for criteria in ends}

    @property
    def signals(self) -> tuple[Measure, ...]:
        """What the lessons need to know of each episode: its reward, whether it succeeded, or both."""
        measures = self.measures
        if "success" not in measures:
            return ("reward",)
        return ("reward", "success") if "reward" in measures else ("success",)

    @property
    def is_for_gymnasium(self) -> bool:
        """Whether it has Gymnasium's rules, or a measure that only the exports for Gymnasium have."""
        return self.rules == "gymnasium" or "success" in self.measures

    def for_gymnasium(self) -> Self:
        """As the exports for Gymnasium run it: tested after each episode, and with no behaviors to tell apart."""

        def unnamed(lesson: Lesson) -> Lesson:
            criteria = lesson.completion_criteria
            return lesson.replace(completion_criteria=criteria and criteria.replace(behavior=None))

        parameters = {name: tuple(map(unnamed, lessons)) for name, lessons in self.parameters.items()}
        return self.replace(rules="gymnasium" if self.rules == "mlagents" else self.rules, parameters=parameters)

    def lesson_name(self, parameter: str, index: int) -> str:
        name = self.parameters[parameter][index].name
        return f"lesson {index} ({name})" if name else f"lesson {index}"

    def with_criteria(self, parameter: str, index: int, **changes: Any) -> Self:
        """One lesson's criteria changed. Under the older rules, so are those of all that share its lesson number."""
        ends = self.criteria[parameter]
        parameters = dict(self.parameters)
        for name, other in self.criteria.items():
            if name == parameter or (self.rules in ("mlagents_legacy", "lesson_controller") and other == ends):
                lessons = list(parameters[name])
                lessons[index] = lessons[index].replace(completion_criteria=ends[index].replace(**changes))
                parameters[name] = tuple(lessons)
        return self.replace(parameters=parameters)
