"""The tools under the forecast. Each works only while its tab is open."""

from collections.abc import Callable
from functools import partial

import numpy as np

from schedlab.api import lessons
from schedlab.core.errors import InputError
from schedlab.core.numerals import percent, show
from schedlab.curriculum.rules import RULE_SETS
from schedlab.forecast.lessons import tuning
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.lesson_status import describe_change
from schedlab.forecast.lessons.simulation import under_each_rule_set
from schedlab.forecast.lessons.thresholds import Sweep
from schedlab.render.curriculum import comparison_chart, forecast_chart
from schedlab.render.lesson_table import step_cell
from schedlab.ui import charts, controls, log_reading, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import forecasts, log_chart, questions
from schedlab.ui.workspace import Workspace

_TOOL, _OF, _STARTS, _LESSON = (f"curriculum.tool{name}" for name in ("", ".of", ".starts", ".lesson"))


def render(space: Workspace, forecast: Forecast) -> Node:
    tools = {"Plan against fact": _plan_and_fact} if space.log else {}
    tools |= {"Tune": _tune, "Heat map": _heat_map}
    if not forecasts.is_gymnasium(space):
        tools["Rule sets"] = _rule_sets
    first = "Tune" if forecasts.question(space).from_now else next(iter(tools))
    chosen, names = space.choice(_TOOL, first, tools), list(forecast.plan.criteria)
    parameter = space.choice(_OF, names[0], names)
    which = controls.Select(_OF, "Of the parameter", parameter, names, controls.choosing(_OF))
    try:
        nodes = tools[chosen](space, forecast, parameter)
    except InputError as error:
        nodes = [controls.problem(error)]
    return controls.group(
        "tool",
        controls.Segments(_TOOL, "Tool", chosen, list(tools), controls.choosing(_TOOL), tabs=True),
        controls.row(which) if names[1:] and chosen != "Plan against fact" else None,
        *nodes,
    )


def _plan_and_fact(space: Workspace, forecast: Forecast, parameter: str) -> Nodes:
    if (trace := log_reading.trace_of(space)) is None:
        return []
    said, ends = log_chart.partings(space, trace, forecast), []
    if forecast.run is not None:
        ends.append("The lessons so far are the log's own, so they cannot part from the design.")
    elif all(forecast.logged(name, 1) is None for name in forecast.plan.criteria):
        ends.append("The log names none of these lessons.")
    if trace.series("learning_rate") is None:
        ends.append("The log has no learning rate.")
    if said:
        ends.append("The chart shows what was logged in grey.")
    others = log_chart.chart(space, trace) if len(trace.behaviors) > 1 else []
    return [*said, controls.text(" ".join(ends), "caption"), *others]


def _tune(space: Workspace, forecast: Forecast, parameter: str) -> Nodes:
    def inputs(space: Workspace) -> tuple[object, ...]:
        """Without the rows of a followed log, whose growth would take the proposal away."""
        asked = space.choice(_STARTS, ""), forecasts.seed(space), forecasts.question(space).from_now
        return forecasts.shown(space), space.log, parameter, *asked

    def typed_in(space: Workspace, text: str) -> Workspace:
        tuning.parse_starts(text)
        return space.choose(_STARTS, text)

    typed, from_now = space.choice(_STARTS, ""), forecasts.question(space).from_now
    even = "  ".join(f"{start:,}" for start in tuning.even_starts(forecast, parameter, from_now))
    which = "still to come" if from_now else "after the first"
    about = f"A step or a percentage for each lesson {which}. Left empty, they are spread evenly."
    box = controls.Box(
        _STARTS, "Lessons should start at", typed, typed_in, placeholder=even, help=about, wide=True, submits="run.tune"
    )
    nodes: Nodes = [
        controls.row(box, page.on_request("tune", "Propose thresholds", inputs)),
        controls.text(f"{about} It tunes {'this run from now' if from_now else 'a new run'}.", "caption"),
    ]
    if page.is_requested("tune", asked := inputs(space)):
        design, starts = forecasts.shown(space), tuning.parse_starts(typed) or None
        trace = forecasts.rewards_of(space) if from_now else log_reading.readable(space)
        tune = partial(
            lessons.tune, design, trace, starts=starts, parameter=parameter, seed=forecast.seed, from_now=from_now
        )
        try:
            tuned_on, proposal = page.slowly(
                "tune", (asked, page.presses("tune")), "Tuning", lambda progress: (trace, tune(progress=progress).value)
            )
        except InputError as error:
            nodes.append(controls.problem(error))
        else:
            if tuned_on is not trace:
                grown = (
                    "The log has grown since this proposal, so its steps may move. Propose again to use the new rows."
                )
                nodes.append(controls.text(grown, "info"))
            nodes += _proposal(proposal, lambda now: inputs(now) == asked)
    return nodes


def _proposal(proposal: lessons.Tuning, still_holds: Callable[[Workspace], bool]) -> list[Node]:
    def apply(space: Workspace) -> Workspace:
        if not still_holds(space):
            raise InputError("", "The design has changed since these thresholds were proposed.", "Propose them again.")
        tuned = space.edited(lambda _: proposal.design)
        question = questions.FROM_NOW if proposal.forecast.from_now else questions.NEW
        return tuned.choose(questions.CHOICE, question) if space.log else tuned

    forecast = proposal.forecast.forecast
    assert forecast is not None  # Only a design with lesson changes is tuned.
    changes = [c for c in proposal.forecast.changes if c.parameter == proposal.parameter and not c.logged]
    label = f"Apply {', '.join(show(proposal.thresholds[change.lesson - 1], 6) for change in changes)}"
    return [
        *(controls.text(note, "warning") for note in proposal.diagnostics if note.code != lessons.NEW_RUN),
        *(controls.text(describe_change(forecast, change)) for change in changes),
        controls.row(controls.Button("tune.apply", label, apply, kind="primary")),
        charts.chart("tuned", forecast_chart(proposal.design, forecast)),
    ]


def _heat_map(space: Workspace, forecast: Forecast, parameter: str) -> Nodes:
    count = len(forecast.plan.criteria[parameter])
    names = {index: forecast.plan.curriculum.lesson_name(parameter, index) for index in range(count)}
    index, label = space.choice(_LESSON, 0, names), "The step, in a new run, at which this ends"
    inputs = (forecasts.shown(space), forecasts.rewards_of(space), parameter, index, forecast.seed)
    grid = page.slowly("sweep", inputs, "Drawing runs", partial(tuning.sweep, *inputs))
    about = "Each column is a threshold. A percentage is the share of runs in which the lesson ends at all."
    return [
        controls.row(controls.Select(_LESSON, label, index, names, controls.choosing(_LESSON))),
        _heat_table(grid, "episodes, at least" if forecasts.is_gymnasium(space) else "min_lesson_length"),
        controls.text(about, "caption"),
    ]


def _heat_table(grid: Sweep, gate_name: str) -> controls.Table:
    def cell(step: float, chance: float) -> str:
        if np.isnan(step):
            return "never"
        return show(float(f"{step:.3g}")) + ("" if chance == 1 else f" ({percent(chance)})")

    heads = [gate_name, *(show(threshold, 6) for threshold in grid.thresholds)]
    rows = [
        [f"{gate:,}", *map(cell, steps, chances)]
        for gate, steps, chances in zip(grid.gates, grid.steps, grid.probabilities, strict=True)
    ]
    never = 1.1 * np.nanmax(np.append(grid.steps, 1))
    heat = [[0, *shares] for shares in np.nan_to_num(grid.steps / never, nan=1).tolist()]
    return controls.Table("Heat map", heads, rows, heat)


def _rule_sets(space: Workspace, forecast: Forecast, parameter: str) -> Nodes:
    inputs = (forecasts.shown(space), forecasts.rewards_of(space), forecast.seed, forecast.fresh)
    each = page.slowly("rules", inputs, "Drawing runs", partial(under_each_rule_set, *inputs))
    rows = []
    for lesson in range(1, len(forecast.plan.criteria[parameter]) + 1):
        cells = {"Enters": forecast.plan.curriculum.lesson_name(parameter, lesson)}
        for label, other in each.items():
            cells[label] = step_cell(other.change(parameter, lesson))
        rows.append(cells)
    return [
        charts.chart("rules", comparison_chart(each, parameter)),
        controls.table("Lesson changes under each rule set", rows),
        controls.text(" ".join(rule_set.differences for rule_set in RULE_SETS.values()).strip(), "caption"),
    ]
