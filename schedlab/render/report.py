"""A design as one HTML page that needs nothing else: plotly.js is inside it, and its policy forbids every request."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import plotly.io
from plotly.offline import get_plotlyjs

from schedlab.core.diagnostics import Diagnostic
from schedlab.design import editing, pins
from schedlab.design.file import dumps
from schedlab.design.marking import mark
from schedlab.design.model import Design
from schedlab.render.chart import Chart
from schedlab.render.curves import actual_lines, needs_log_axis, overlay, schedule_chart, with_lines
from schedlab.render.figures import figure
from schedlab.render.logged_rates import logged_lines
from schedlab.render.markdown import to_html
from schedlab.render.sentences import Sentence, describe, describe_curriculum
from schedlab.schedules import comparison as compare

if TYPE_CHECKING:
    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.forecast.loss import LossForecast
    from schedlab.logs import Trace
    from schedlab.runs.plan.verdict import Comparison

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:">
<link rel="icon" href="data:,">
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #222; }
table { border-collapse: collapse; display: block; overflow-x: auto; }
td, th { border-bottom: 1px solid #ddd; padding: .3rem .8rem; text-align: left; }
pre { background: #f4f5f7; padding: 1rem; overflow-x: auto; }
</style>"""


@dataclass(frozen=True)
class Losses:
    """The report's part on the loss."""

    forecasts: Mapping[str, "LossForecast"]
    """By label."""
    remarks: Sequence[str] = ()
    """Such as why a variant has no forecast."""


def _figure(chart: Chart) -> str:
    drawn = figure(chart).update_layout(template="plotly_white")
    config = {"displaylogo": False, "showSendToCloud": False}
    return plotly.io.to_html(drawn, config, include_plotlyjs=False, full_html=False)


def _table(rows: Sequence[dict[str, str]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row.values()) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"


def _sentences(lines: Sequence[Sentence]) -> str:
    return "<ul>" + "".join(f'<li style="margin-left:{s.depth}em">{escape(s.text)}</li>' for s in lines) + "</ul>"


def _notes(design: Design, after: str | None = None, at_end: bool = False) -> str:
    return "".join(to_html(note.text) for _, note in editing.notes_at(design, after, at_end))


def _exercise(design: Design) -> Iterator[str]:
    if (exercise := design.exercise) is None:
        return
    yield "<h2>Exercise</h2>" + to_html(exercise.question)
    if exercise.target:
        curves = {"Target": exercise.target}
        if design.exercised:
            curves["This design"] = design.schedules[design.exercised]
        yield _figure(overlay(*compare.on_one_axis(curves, design.run), "value", log=needs_log_axis(exercise.target)))
    if marked := mark(design):
        yield f"<p>{escape(marked.sentence)}</p>"
    if exercise.answer:
        yield f"<details><summary>The answer</summary>{to_html(exercise.answer)}</details>"


def _lesson_changes(design: Design, forecast: "Forecast", trace: "Trace | None") -> Iterator[str]:
    from schedlab.render.curriculum import forecast_chart
    from schedlab.render.lesson_table import change_notes, change_rows

    of_the_log = trace.diagnostics if trace else ()  # Those stand at the top.
    notes = [each.statement for each in forecast.diagnostics if each not in of_the_log]
    yield _figure(forecast_chart(design, forecast))
    yield f"<p>{escape(' '.join([forecast.basis, *notes]))}</p>"
    yield _table(change_rows(forecast))
    yield from (f"<p>{escape(note)}</p>" for note in change_notes(forecast))


def _losses(losses: Losses) -> Iterator[str]:
    from schedlab.forecast.loss import rank_losses
    from schedlab.forecast.loss import sentences as words
    from schedlab.render.loss import loss_chart, ranking_rows

    yield "<h2>Forecast loss</h2>"
    yield from (f"<p>{escape(remark)}</p>" for remark in losses.remarks)
    if not losses.forecasts:
        return
    ranking = rank_losses(losses.forecasts)
    model = ranking.places[0].forecast.model
    yield _figure(loss_chart(model, losses.forecasts))
    yield _table(ranking_rows(ranking))
    said = words.ranking_remarks(ranking)
    if ranking.places[0].forecast.from_now:
        said.append("Each forecast goes on from the logged run's last step.")
    yield f"<p>{escape(' '.join(said))}</p>"
    own = [f"{label}: {each.message}" for label, forecast in losses.forecasts.items() for each in forecast.diagnostics]
    basis = [*(each.message for each in model.diagnostics), *own, *words.model_lines(model)]
    yield _sentences([Sentence(sentence) for sentence in basis])


def _body(
    design: Design,
    findings: Sequence[Diagnostic],
    trace: "Trace | None",
    forecast: "Forecast | None",
    losses: Losses | None,
    rates: Sequence["Comparison"],
) -> Iterator[str]:
    yield _notes(design)
    yield from _exercise(design)
    for name, schedule in design.schedules.items():
        own = [finding for finding in findings if finding.location.schedule == name]
        yield f"<h2>{escape(name)}</h2>"
        compared = [each for each in rates if each.filled.name == name]
        schedule = compared[0].filled.design.schedules[name] if len(compared) == 1 else schedule
        chart = schedule_chart(name, schedule, own, log=needs_log_axis(schedule))
        yield _figure(with_lines(chart, [*actual_lines(schedule, design.run), *logged_lines(compared)]))
        yield from (f"<p>{escape(each.message)}</p>" for each in compared)
        yield _sentences(describe(schedule)) + _notes(design, name)
    if design.pinned:
        yield "<h2>Pinned variants</h2>"
    for quantity in dict.fromkeys(pins.quantities(design).values()):
        present = next((name for name in design.schedules if pins.quantity_of(name) == quantity), None)
        variants = pins.beside_pins(design, present) if present else pins.pins_for(design, quantity)
        yield _figure(overlay(*compare.on_one_axis(variants, design.run), quantity))
        yield _table(compare.table(variants))
    if losses:
        yield from _losses(losses)
    if design.curriculum and design.curriculum.parameters:
        yield "<h2>Curriculum</h2>" + _sentences(describe_curriculum(design.curriculum))
        yield from _lesson_changes(design, forecast, trace) if forecast else ()
    yield _notes(design, at_end=True) + "<h2>Findings</h2>"
    rows = [{"Severity": f.severity, "Code": f.code, "Place": f.place, "Message": f.message} for f in findings]
    yield _table(rows) if rows else "<p>None.</p>"
    yield f"<details><summary>The design file</summary><pre>{escape(dumps(design.without_source()))}</pre></details>"


def _how_it_was_read(notes: Sequence[str]) -> str:
    return f"<h2>How the files were read</h2>{_sentences([Sentence(note) for note in notes])}" if notes else ""


def chart_html(title: str, chart: Chart, notes: Sequence[str]) -> str:
    """A page of one chart."""
    top = f"<title>{escape(title)}</title><script>{get_plotlyjs()}</script>"
    return "\n".join([_HEAD, top, _figure(chart), _how_it_was_read(notes), "</html>"])


def report_html(
    design: Design,
    findings: Sequence[Diagnostic],
    reading: Sequence[Diagnostic],
    trace: "Trace | None",
    forecast: "Forecast | None",
    losses: Losses | None,
    rates: Sequence["Comparison"],
) -> str:
    """`reading` is what was assumed or left out when the design was read."""
    read_from = design.origin or design.source
    title = escape(design.title or (read_from.name if read_from else "A schedlab design"))
    top = f"<title>{title}</title><script>{get_plotlyjs()}</script><h1>{title}</h1>"
    notes = [each.statement for each in reading]
    if trace is not None:
        notes += [trace.describe(), *(each.statement for each in trace.diagnostics)]
    body = _body(design, findings, trace, forecast, losses, rates)
    return "\n".join([_HEAD, top, _how_it_was_read(notes), *body, "</html>"])
