"""The open run's learning rate in the editor: its rows over the curve, and whether they follow it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.frameworks.editing import with_given
from schedlab.logs import Trace
from schedlab.render.chart import Line
from schedlab.render.logged_rates import logged_lines
from schedlab.ui import controls, findings, log_reading, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.loss import fitted
from schedlab.ui.workspace import Workspace

if TYPE_CHECKING:
    from schedlab.runs.plan.verdict import Comparison


def trace_of(space: Workspace) -> Trace | None:
    """The open log, or else the one run that the loss is forecast from, if the design is a file's."""
    if space.log is not None or space.work.runs is None or space.design.origin is None:
        return log_reading.readable(space)
    with suppress(InputError):
        return trace if len((trace := fitted.trace(space)).runs) == 1 else None
    return None


def _comparisons(space: Workspace, name: str) -> Sequence["Comparison"]:
    trace, design = trace_of(space), space.design
    if trace is None or trace.series("learning_rate") is None or log_reading.is_first(design):
        return []
    from schedlab.checks.against_log import comparisons

    found = page.session().remembered("logged rate", (design, trace), lambda: comparisons(design, trace))
    return [each for each in found if each.filled.name == name]


def lines(space: Workspace, name: str, scale: float) -> list[Line]:
    """Where the log fills a placeholder, the plan with that value is drawn too."""
    found = _comparisons(space, name)
    return logged_lines(found, scale, with_filled_plan=True)


def remarks(space: Workspace, name: str) -> Nodes:
    """A run's own config is edited for the time to come, so that an edit of it is no difference."""

    def find(space: Workspace) -> list[Diagnostic]:
        trace, design = trace_of(space), space.design
        found = _comparisons(space, name)
        if trace is None or not found:
            return []
        from schedlab.checks.against_log import as_diagnostic

        opened = log_reading.as_opened(design) if trace.config else None
        if opened and opened.schedules.get(name) != design.schedules[name]:
            return []
        return page.session().remembered(
            "logged findings", (design, trace, name), lambda: [as_diagnostic(each, design, trace) for each in found]
        )

    return [*findings.listed("logged", space, find), _tools(space, name)]


def _tools(space: Workspace, name: str) -> Node | None:
    """A log of the loss has a card of its own, which closes it."""
    if not (found := _comparisons(space, name)):
        return None
    values = dict(found[0].implied) if len(found) == 1 else {}
    given = ", ".join(f"{setting} = {value}" for setting, value in values.items())

    def take(space: Workspace) -> Workspace:
        return space.edited(lambda design: with_given(design, values) if design.origin else design)

    nodes: Nodes = []
    if values:
        nodes.append(controls.Button("logged.take", "Take the log's values", take, help=given, kind="primary"))
    if space.log is not None:
        nodes.append(controls.text(f"The log is {space.log.label[-60:]}.", "caption"))
        nodes.append(controls.Button("logged.close", "Close the log", lambda space: space.with_log(None), kind="quiet"))
    return controls.row(*nodes) if nodes else None
