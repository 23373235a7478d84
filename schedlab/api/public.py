"""The names in `schedlab`. Each function is an operation that logs its diagnostics, and gives its value."""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from schedlab.api import (
    checking,
    curves,
    designs,
    drawing,
    editing,
    exporting,
    fitting,
    lessons,
    losses,
    rescaling,
    statuses,
    traces,
)
from schedlab.api.designs import assumptions as assumptions
from schedlab.api.designs import variants as variants
from schedlab.api.result import Result
from schedlab.core import jupyter
from schedlab.core.diagnostics import Diagnostic as Diagnostic
from schedlab.core.diagnostics import in_brief
from schedlab.core.errors import InputError as InputError
from schedlab.core.hints import Hint
from schedlab.core.location import Location as Location
from schedlab.core.terminal import printable
from schedlab.design.model import Design as Design
from schedlab.schedules import Schedule as Schedule

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_log = logging.getLogger("schedlab")
_MORE = Hint("All are listed once the logger 'schedlab' has the level INFO.")


def _function(operation: Callable[Arguments, Result[Value]]) -> Callable[Arguments, Value]:
    """Each log record has the `Diagnostic` itself as its attribute `diagnostic`."""

    def function(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        result = operation(*arguments, **keywords)
        is_verbose = _log.isEnabledFor(logging.INFO)
        for diagnostic in in_brief(result.diagnostics, is_verbose, _MORE):
            _log.warning("%s", printable(str(diagnostic)), extra={"diagnostic": diagnostic})
        return result.value

    return _described_as(operation, function)


def _as_figure(plotting: Callable[Arguments, drawing.Plot]) -> "Callable[Arguments, Figure]":
    def function(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> "Figure":
        return plotting(*arguments, **keywords).figure()

    return _described_as(plotting, function)


def _described_as(operation: Callable[..., object], function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """`help` shows the operation's name, parameters and docstring, and the function pickles under its public name."""
    function = wraps(operation)(function)
    function.__module__ = "schedlab"
    vars(function)["__signature__"] = inspect.signature(operation).replace(return_annotation=inspect.Signature.empty)
    return function


load = _function(designs.load)
loads = _function(designs.loads)
save = _function(designs.save)
capture = _function(designs.capture)
curve = _function(curves.curve)
explain = _function(curves.explain)
check = _function(checking.check)
check_paths = _function(checking.check_paths)
read_trace = _function(traces.read_trace)
status = _function(statuses.status)
simulate = _function(lessons.simulate)
tune = _function(lessons.tune)
loss = _function(losses.loss)
suggest = _function(losses.suggest)
fit = _function(fitting.fit)
rescale = _function(rescaling.rescale)
set_value = _function(editing.set_value)
export = _function(exporting.export)
report = _function(drawing.report)
plot = _as_figure(_function(drawing.plot))

jupyter.draw_with(lambda subject: drawing.plot(subject).value.figure())
