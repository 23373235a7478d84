"""A log by itself, beside the design's learning rate. Behaviors take turns, since each has its own clock."""

from schedlab.design.model import Design
from schedlab.forecast.lessons import plan_and_fact
from schedlab.forecast.lessons.draws import Forecast
from schedlab.logs import Trace
from schedlab.render.logs import trace_chart
from schedlab.runs.run_config import own_design
from schedlab.ui import charts, controls, log_reading, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import forecasts, questions
from schedlab.ui.workspace import Workspace

_BEHAVIOR = "curriculum.behavior"


def _designed(space: Workspace) -> Design:
    return Design() if log_reading.is_first(space.design) else space.design


def chosen_behavior(space: Workspace, trace: Trace) -> str | None:
    names = trace.behaviors
    return space.choice(_BEHAVIOR, names[0], names) if len(names) > 1 else None


def chart(space: Workspace, trace: Trace) -> Nodes:
    names, design, from_now = trace.behaviors, _designed(space), questions.of(space, trace).from_now
    design, behavior = forecasts.as_asked(space, design), chosen_behavior(space, trace)
    return [
        controls.Segments(_BEHAVIOR, "Behavior", behavior, names, controls.choosing(_BEHAVIOR), tabs=True)
        if behavior
        else None,
        page.session().remembered(
            "log.chart",
            (design, trace, behavior, from_now),
            lambda: charts.chart("log", trace_chart(design, trace, behavior, from_now)),
        ),
    ]


def partings(space: Workspace, trace: Trace, forecast: Forecast | None = None) -> list[Node]:
    """An edit that applies from now says nothing of the past, so that is set against the config as it was."""
    design, from_now = _designed(space), questions.of(space, trace).from_now

    def compared() -> list[Node]:
        past = (own_design(trace, []) or log_reading.as_opened(design) or design) if from_now else design
        found = plan_and_fact.partings(past, trace, forecast)
        said: list[Node] = [
            controls.text(parting.diagnostic, "plain" if parting.step is None else "warning") for parting in found
        ]
        if said and past.schedules != design.schedules:
            said.append(controls.text("That is the design as the run had it, before your edits.", "caption"))
        return said

    return page.session().remembered("partings", (design, trace, forecast, from_now), compared)
