"""A design beside the log of a run: where the learning rate and the lessons first part."""

from dataclasses import dataclass, replace

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import quoted
from schedlab.core.hints import NO_HINT, Hint
from schedlab.core.location import NOWHERE
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.lesson_status import describe_change
from schedlab.logs import Trace
from schedlab.schedules.clocks import MissingFigure

_TOLERANCE = 0.005
_POINTS = 5000


@dataclass(frozen=True)
class Parting:
    subject: str
    step: int | None
    """The first at which the log leaves the design; None if it never does, or if they cannot be compared."""
    message: str
    hint: Hint = NO_HINT

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic("plan-and-fact", "info" if self.step is None else "warning", NOWHERE, self.message, self.hint)


def planned_rate(design: Design, steps: Floats, behavior: str | None = None) -> Floats | None:
    """The designed learning rate at environment steps. It raises `MissingFigure` if its clock does not convert."""
    if (name := design.learning_rate(behavior)) is None:
        return None
    schedule = design.schedules[name]
    ratio = float(design.run.ratio("env_steps", schedule.clock))
    return schedule.values(np.clip(np.floor(steps * ratio), 0, schedule.length))


def logged_rate(trace: Trace, behavior: str | None = None) -> Series | None:
    """A behavior's own rate. Where the log knows no such behavior, its first."""
    return trace.series("learning_rate", behavior if any(s.behavior == behavior for s in trace.logged) else None)


def rate_parting(design: Design, trace: Trace, behavior: str | None = None) -> Parting | None:
    """A logged rate may be a mean since the row before, or lag by an update, so any rate since then agrees."""
    logged, name = logged_rate(trace, behavior), design.learning_rate(behavior)
    if logged is None or name is None:
        return None
    rows = np.unique(np.linspace(0, len(logged.steps) - 1, _POINTS).astype(np.intp))
    steps, values = logged.steps[rows], logged.values[rows]
    gaps = np.diff(logged.steps, prepend=min(logged.steps[0] - 1, 0))[rows]
    spans = np.maximum(steps[:, None] - gaps[:, None] * np.linspace(0, 1.5, 7), 0)
    try:
        planned = planned_rate(design, spans.ravel(), behavior)
    except MissingFigure as missing:
        if trace.tracks:
            return Parting(name, None, f"The logged learning rate cannot be compared. {missing.what}", missing.hint)
        schedule = design.schedules[name]  # A log of the rate alone is taken to be on the schedule's own clock.
        planned = schedule.values(np.minimum(np.floor(spans.ravel()), schedule.length))
    assert planned is not None
    planned = planned.reshape(spans.shape)
    slack = _TOLERANCE * np.abs(values) + 1e-6 * np.abs(values).max()
    apart = ~((values >= planned.min(axis=1) - slack) & (values <= planned.max(axis=1) + slack))
    if not apart.any():
        return Parting(
            name, None, f"The logged learning rate follows the design, to the last at step {steps[-1]:,.0f}."
        )
    row = int(apart.argmax())
    figures = f"the log has {show(values[row], 4)}, and the design {show(planned[row, 0], 4)}"
    return Parting(
        name, int(steps[row]), f"The learning rate parts from the design at step {steps[row]:,.0f}: {figures}."
    )


def lesson_partings(forecast: Forecast) -> list[Parting]:
    """For each parameter that the log names, its first change outside the forecast's 90% band."""
    partings = []
    for parameter in forecast.plan.criteria:
        if forecast.logged(parameter, 1) is None:
            continue
        lesson = next((lesson for name, lesson in forecast.surprises() if name == parameter), None)
        if lesson is None:
            partings.append(
                Parting(parameter, None, f"The logged lessons of {quoted(parameter)} lie within the forecast.")
            )
            continue
        change, pace = forecast.change(parameter, lesson), forecast.pace(parameter, lesson)
        first, last = (step * pace for step in forecast.logged(parameter, lesson) or ())
        fact = f"entered it between steps {first:,.0f} and {last:,.0f}" if last < np.inf else "never entered it"
        plan = "never does" if change.step is None else f"does between {change.low:,} and {change.high:,}"
        if change.is_untimed:
            partings.append(Parting(parameter, None, describe_change(forecast, change)))
            continue
        step = int(min(last, np.inf if change.high is None else change.high, forecast.plan.horizon * pace))
        name = forecast.plan.curriculum.lesson_name(parameter, lesson)
        message = f"{quoted(parameter)} parts from the design at step {step:,}, over {name}: "
        message += f"the log {fact}, and the design {plan}."
        partings.append(Parting(parameter, step, message))
    return partings


def rate_partings(design: Design, trace: Trace) -> list[Parting]:
    """Each behavior of the log against its own schedule."""
    behaviors = [name for name in trace.behaviors if name in design.behaviors]
    if len(behaviors) < 2:
        return list(filter(None, [rate_parting(design, trace, next(iter(behaviors), None))]))
    return [
        replace(parting, message=f"{quoted(behavior)}: {parting.message}")
        for behavior in behaviors
        if any((s.name, s.behavior) == ("learning_rate", behavior) for s in trace.logged)
        and (parting := rate_parting(design, trace, behavior))
    ]


def partings(design: Design, trace: Trace, forecast: Forecast | None = None) -> list[Parting]:
    """The earliest parting first, then what agrees.

    A forecast that takes its past from the log cannot part from it, so its lessons are not compared.
    """
    found = rate_partings(design, trace)
    if forecast is not None and forecast.run is None:
        found += lesson_partings(forecast)
    return sorted(found, key=lambda parting: np.inf if parting.step is None else parting.step)
