"""`plot` and `report`: a design as a picture, or as a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from schedlab.api import overwriting
from schedlab.api.arguments import Paths, as_design, by_label
from schedlab.api.designs import capture
from schedlab.api.lessons import Simulation, simulate
from schedlab.api.losses import fitted_law, loss_of
from schedlab.api.result import Result
from schedlab.api.traces import trace_to_compare
from schedlab.checks import harness
from schedlab.core.diagnostics import Diagnostic, worst_first
from schedlab.core.errors import InputError
from schedlab.core.files import StrPath, write_atomic
from schedlab.core.hints import Hint, Option
from schedlab.core.location import NOWHERE, in_option
from schedlab.design import editing, pins
from schedlab.design.model import Design
from schedlab.frameworks.references import missing_source
from schedlab.frameworks.stored import ASSUMED
from schedlab.render import images, together
from schedlab.render.chart import Chart
from schedlab.render.curves import needs_log_axis, schedule_chart, with_lines
from schedlab.render.logged_rates import logged_lines
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from schedlab.forecast.loss import LossModel
    from schedlab.logs import Trace
    from schedlab.render.report import Losses
    from schedlab.runs.plan.verdict import Comparison

_MOST_ROWS = 6


@dataclass(frozen=True)
class Plot:
    """One chart, or a row for each schedule of a design."""

    charts: Sequence[Chart]

    def figure(self) -> "Figure":
        from schedlab.render import figures

        return figures.figure(self.charts[0]) if len(self.charts) == 1 else figures.rows(self.charts)


def plot(
    subject: object,
    *,
    length: int | None = None,
    param: str | Sequence[str] | None = None,
    log: bool = False,
    trace: "Trace | Paths | None" = None,
    out: StrPath | None = None,
) -> Result[Plot]:
    """The plot of a design, a schedule or a forecast, or of `length` steps of what `capture` takes.

    A list of them, or a dict by label, is drawn together: each one's learning rate, or the schedules `param`.
    The learning rate that `trace` logged is drawn over the first. `out` is also written, as PNG, SVG or HTML.
    """
    params = [param] if isinstance(param, str) else list(param or ())
    has_options = bool(params or log or out) or trace is not None
    if (chart := _forecast_chart(subject)) is not None:
        if has_options or length is not None:
            raise InputError("", "A forecast is drawn by itself.", "Give it alone, with no other option.")
        return Result(Plot([chart]))
    kind = None if out is None else images.kind_of(out)
    drawn = {label: _drawable(each, length, params) for label, each in by_label(subject).items()}
    designs = {label: result.value for label, result in drawn.items()}
    said = [each for result in drawn.values() for each in result.diagnostics]
    if not has_options and not isinstance(subject, Mapping | list | tuple):
        return Result(_whole_design(*designs.values()), tuple(said))
    read = trace_to_compare(trace, "learning_rate")
    if read.value is None:
        chart, diagnostics = together.chart_of(designs, params, log)
    else:
        chart, diagnostics = _with_logged_rate(designs, params, log, read.value)
    said += read.diagnostics
    if out is not None and kind is not None:
        overwriting.protect(out, designs.values(), read.value.paths if read.value else ())
        write_atomic(out, images.image(chart, kind, _caption(designs, diagnostics)))
    return Result(Plot([chart]), worst_first([*said, *diagnostics]))


def _with_logged_rate(
    designs: Mapping[str, Design], params: Sequence[str], log: bool, trace: "Trace"
) -> tuple[Chart, list[Diagnostic]]:
    """The first design is drawn with the values that the log gives to its placeholders."""
    from schedlab.checks import against_log

    trace.require("learning_rate")
    label, design = next(iter(designs.items()))
    found = against_log.comparisons(design, trace)
    if not found or (params and found[0].filled.name not in params[:1]):
        what = f"The log has a learning rate, and the first curve of {label} is not that rate."
        raise InputError(in_option("param") if params else label, what, "Draw the two apart.")
    chart, diagnostics = together.chart_of({**designs, label: found[0].filled.design}, params, log)
    scale = 100 / found[0].filled.length if chart.x_title == together.IN_SHARES else 1
    lines = logged_lines([each for each in found if each.filled.name == found[0].filled.name], scale)
    if log:
        lines = [replace(line, y=np.where(line.y > 0, line.y, np.nan)) for line in lines]
    said = [replace(each, location=NOWHERE) for each in against_log.differences(design, trace)]
    return with_lines(chart, lines), [*said, *against_log.remarks(design, trace), *diagnostics]


def _forecast_chart(subject: object) -> Chart | None:
    """None unless the subject is a forecast of lessons or of the loss."""
    if isinstance(subject, Design | Schedule | Mapping | list | tuple):
        return None
    from schedlab.forecast.loss import LossForecast, Ranking
    from schedlab.render.curriculum import forecast_chart
    from schedlab.render.logs import trace_chart
    from schedlab.render.loss import loss_chart

    match subject:
        case Simulation(forecast=None, trace=trace) if trace is not None:
            return trace_chart(subject.design, trace, from_now=True)
        case Simulation(forecast=forecast) if forecast is not None:
            return forecast_chart(subject.design, forecast, subject.trace)
        case LossForecast():
            return loss_chart(subject.model, {"forecast": subject})
        case Ranking():
            forecasts = {place.label: place.forecast for place in subject.places}
            return loss_chart(subject.places[0].forecast.model, forecasts)
    return None


def _drawable(subject: object, length: int | None, params: Sequence[str]) -> Result[Design]:
    if isinstance(subject, Design | Schedule):
        if length is not None:
            raise InputError(in_option("length"), f"A {type(subject).__name__} has its own length.", "Leave it out.")
        return Result(as_design(subject, params[0] if params else "value"))
    if _forecast_chart(subject) is not None:
        raise InputError("", "A forecast is drawn by itself.", "Give it alone, with no other option.")
    if length is None:
        hint = Hint("Give it with ", Option("length"), ", in steps.")
        raise InputError("", "A live scheduler does not know how long your run is.", hint)
    return capture(subject, length)


def _whole_design(design: Design) -> Plot:
    """A design with lessons shows them on its synthetic learner. Any other shows a row for each schedule."""
    if design.curriculum and design.curriculum.criteria:
        return plot(simulate(design).value).value
    design.schedule_name()  # An empty design is refused.
    schedules = list(design.schedules.items())[:_MOST_ROWS]
    return Plot([schedule_chart(name, schedule, log=needs_log_axis(schedule)) for name, schedule in schedules])


def _caption(designs: Mapping[str, Design], diagnostics: Sequence[Diagnostic]) -> list[str]:
    """What a saved plot says under its curves, so that it travels with the file."""
    failures = [each for each in diagnostics if each.severity == "error"]
    others = [each for each in diagnostics if each.severity != "error"]
    of_reading = [
        each.in_file(label) if len(designs) > 1 else each
        for label, design in designs.items()
        for each in design.loading.diagnostics
        if each.code not in ASSUMED
    ]
    said = [each.statement for each in (*of_reading, *others)]
    return [*(each.statement for each in failures), *together.assumed_by(designs), *said]


def reported_losses(
    design: Design, run: "Trace | LossModel", more: Mapping[str, Schedule] | None = None, *, from_now: bool = False
) -> "Losses":
    """The loss under the design's rate, its pinned variants and any `more`, or why there is no forecast."""
    from schedlab.forecast.loss.prediction import rate_name
    from schedlab.render.report import Losses

    if (name := rate_name(design)) is None:
        return Losses({}, ["The design has no learning rate to forecast the loss under."])
    try:
        model = fitted_law(run).value
    except InputError as error:
        return Losses({}, [f"There is no forecast. {error.diagnostic.statement}"])
    variants = pins.beside_pins(design, name)
    variants |= {editing.unused(label, variants): each for label, each in (more or {}).items()}
    forecasts, refusals = {}, []
    for label, schedule in variants.items():
        try:
            forecasts[label] = loss_of(design.with_schedule(name, schedule), model, from_now=from_now).value
        except InputError as error:
            refusals.append(f"No forecast for {label}. {error.diagnostic.statement}")
    return Losses(forecasts, refusals)


def report_page(
    design: Design | Schedule,
    trace: "Trace | Paths | None" = None,
    *,
    seed: int = 0,
    new_run: bool | None = None,
    from_now: bool = False,
    losses: "Losses | None" = None,
) -> Result[bytes]:
    """One self-contained HTML page. The lessons are forecast from the trace, or else on the synthetic learner.

    Without `losses`, the loss is forecast from a trace that has one and no rewards.
    """
    from schedlab.render.report import report_html

    design = as_design(design)
    read = trace_to_compare(trace)
    forecast = None
    if design.curriculum and design.curriculum.criteria:
        forecast = simulate(design, read.value, seed=seed, new_run=new_run, from_now=from_now).value.forecast
    if losses is None and read.value and not read.value.tracks and read.value.series("loss") is not None:
        losses = reported_losses(design, read.value)
    findings = harness.check(design, read.value, from_now)
    missing = missing_source(design)
    rates: Sequence[Comparison] = ()
    if read.value is not None and not from_now:
        from schedlab.checks.against_log import comparisons

        rates = comparisons(design, read.value)
    reading = [*missing, *design.loading.diagnostics]
    page = report_html(design, findings, reading, read.value, forecast, losses, rates)
    return Result(page.encode(errors="replace"), (*missing, *read.diagnostics))


def report(design: Design | Schedule, path: StrPath, trace: "Trace | Paths | None" = None) -> Result[None]:
    """Write one self-contained HTML page. It holds no source text, and replaces no log, config, script or design."""
    read = trace_to_compare(trace)
    overwriting.protect(path, [as_design(design)], read.value.paths if read.value else ())
    overwriting.protect_other_kinds(path, (".html", ".htm"))
    page = report_page(design, read.value)
    write_atomic(path, page.value)
    return Result(None, (*read.diagnostics, *page.diagnostics))
