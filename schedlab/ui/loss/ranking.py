"""Several schedules' forecast losses on one chart, and their ranking."""

from collections.abc import Mapping

from schedlab.core.errors import InputError
from schedlab.forecast.loss import LossForecast, LossModel, rank_losses
from schedlab.forecast.loss import sentences as words
from schedlab.render import theme
from schedlab.render.loss import loss_chart, ranking_rows
from schedlab.schedules import Schedule
from schedlab.ui import charts, controls, page
from schedlab.ui.controls import Node
from schedlab.ui.loss import fitted, remarks
from schedlab.ui.workspace import Workspace


def ranked(model: LossModel, forecasts: Mapping[str, LossForecast], order: list[str]) -> list[Node]:
    """Each has the colour of its place in `order`, as on the chart of the rates."""
    ranking = rank_losses(forecasts)
    chart = charts.chart("losses", loss_chart(model, forecasts, height=280))
    lines = chart.panels[0]["lines"]
    for drawn in ([line for line in lines if line["filled"]], lines[-len(forecasts) :]):
        for line, label in zip(drawn, forecasts, strict=True):
            line["color"] = theme.color(order.index(label))
    said = words.ranking_remarks(ranking)
    return [
        chart,
        controls.table("Ranking", ranking_rows(ranking)),
        controls.text(" ".join(said), "info"),
        *remarks.warnings(model, forecasts),
    ]


def of_variants(space: Workspace, variants: Mapping[str, Schedule]) -> list[Node]:
    """A variant that has no forecast is left out, with the reason."""
    try:
        model = fitted.model(space)
    except InputError as error:
        return [remarks.refusal(error)]

    def drawn() -> list[Node]:
        forecasts = {}
        left_out: list[Node] = []
        for label, schedule in variants.items():
            try:
                forecasts[label] = fitted.under(space, schedule)
            except InputError as error:
                left_out.append(controls.text(error.diagnostic, "warning", f"No forecast for {label}."))
        if not forecasts:
            return left_out
        return [*ranked(model, forecasts, list(variants)), *left_out, *remarks.basis(space, model, forecasts)]

    inputs = (model, list(variants.items()), space.design.run, fitted.runs_of(space).from_now)
    return page.session().remembered("loss.ranking", inputs, drawn)
