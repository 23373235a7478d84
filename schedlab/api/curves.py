"""`curve` and `explain`: a design's values, and the reasons for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from schedlab.api.arguments import Count, Steps, as_design, count, optional_count, typed_steps
from schedlab.api.result import Result
from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.location import Location, in_option
from schedlab.core.terminal import printable
from schedlab.design.model import Design
from schedlab.design.table import curve_lines
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from schedlab.api.lessons import Simulation
    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.forecast.lessons.status import Status
    from schedlab.forecast.loss import LossForecast, Ranking
    from schedlab.forecast.loss.suggestion import Suggestion

    Explained = Simulation | Forecast | Status | LossForecast | Ranking | Suggestion


@dataclass(frozen=True)
class Curve:
    """A schedule at some steps, or at all of them. Its values are worked out when they are asked for."""

    name: str
    schedule: Schedule
    at: tuple[int, ...] | None

    @property
    def steps(self) -> Floats:
        return np.arange(self.schedule.length + 1.0) if self.at is None else np.array(self.at, float)

    @property
    def values(self) -> Floats:
        """Those of the first parameter group, with NaN from where torch raises."""
        return self.schedule.values(self.at)

    def csv(self) -> Iterator[str]:
        """The table in pieces of bounded size, with a column for each parameter group."""
        return curve_lines(self.name, self.schedule, self.at)


def curve(design: Design | Schedule, *, param: str | None = None, at: Steps | None = None) -> Result[Curve]:
    """The values of the schedule `param`, by default the learning rate. It gets an error if torch raises on the way."""
    design = as_design(design)
    name = design.schedule_name(param)
    schedule = design.schedules[name]
    steps = None
    if at is not None:
        steps = tuple(typed_steps(at, "at") if isinstance(at, str) else [count(step, "at") for step in np.ravel(at)])
        schedule.values([max(steps)] if steps else [])  # A step out of range is refused at once.
    failure = schedule.failure(max(steps) if steps else None)
    if failure is None:
        return Result(Curve(name, schedule, steps))
    location = Location(subject=name, schedule=name, step=failure.step)
    return Result(Curve(name, schedule, steps), (Diagnostic("torch-raises", "error", location, str(failure)),))


def explain(
    schedule: "Schedule | Design | Explained", at: Count | None = None, *, param: str | None = None
) -> Result[str]:
    """A design, a schedule or a result in sentences. With `at`, the arithmetic of that step, or its lessons.

    `param` chooses a schedule of a design. Control characters in the user's names are escaped.
    """
    from schedlab.render import sentences

    step = optional_count(at, "at")
    if isinstance(schedule, Design):
        lines = sentences.describe_design(schedule, param) if step is None else _named_step(schedule, param, step)
    elif isinstance(schedule, Schedule):
        lines = (
            sentences.indented(sentences.describe(schedule)) if step is None else sentences.explain_step(schedule, step)
        )
    else:
        lines = _result_lines(schedule, step)
    return Result("\n".join(map(printable, lines)))


def _named_step(design: Design, param: str | None, step: int) -> list[str]:
    from schedlab.render import sentences

    name = design.schedule_name(param)
    product, *reasons = sentences.explain_step(design.schedules[name], step)
    return [f"{name} at step {step:,}: {product}", *reasons]


def _result_lines(result: "Explained", step: int | None) -> list[str]:
    from schedlab.api.lessons import Simulation
    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.forecast.lessons.lesson_status import why
    from schedlab.forecast.lessons.status import Status
    from schedlab.forecast.loss import LossForecast, Ranking
    from schedlab.forecast.loss.sentences import forecast_sentence, ranking_lines
    from schedlab.forecast.loss.suggestion import Suggestion
    from schedlab.render.status_sentences import status_lines

    match result:
        case LossForecast():
            return [forecast_sentence(result)]
        case Ranking():
            return ranking_lines(result)
        case Suggestion():
            return result.sentences
        case Status():
            return status_lines(result)
        case Simulation():
            return result.sentences if step is None or result.forecast is None else _result_lines(result.forecast, step)
        case Forecast() if step is not None:
            return [why(result, parameter, step) for parameter in result.plan.criteria]
        case Forecast():
            raise InputError(in_option("at"), "A forecast is explained at one step.", Hint("Give ", Option("at"), "."))
    raise InputError("", f"A {type(result).__name__} cannot be explained.", "Give a design, a schedule or a result.")
