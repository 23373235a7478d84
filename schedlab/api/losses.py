"""`loss` and `suggest`: the loss under a schedule, and the schedule with the lowest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from schedlab.api.arguments import Count, Paths, Steps, as_design, by_label, count, optional_count, typed_steps
from schedlab.api.result import Result
from schedlab.api.traces import as_trace
from schedlab.core.diagnostics import worst_first
from schedlab.core.errors import InputError
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from schedlab.forecast.loss import LossForecast, LossModel, Ranking
    from schedlab.forecast.loss.suggestion import Suggestion
    from schedlab.logs import Trace

Subject = Design | Schedule


def fitted_law(trace: "Trace | LossModel | Paths", warmup: Count | None = None) -> "Result[LossModel]":
    """The law fitted to a log. A model that is already fitted stays as it is."""
    from schedlab.forecast.loss import LossModel, fit_loss

    warmup_steps = optional_count(warmup, "warmup")
    if isinstance(trace, LossModel):
        if warmup is not None:
            raise InputError(
                in_option("warmup"), "The model is already fitted.", "Give the log again, or leave it out."
            )
        return Result(trace)
    read = as_trace(trace, "loss")
    model = fit_loss(read.value, warmup_steps)
    return Result(model, (*read.diagnostics, *model.diagnostics))


def loss(
    design: Subject | Mapping[str, Subject] | Sequence[Subject],
    trace: "Trace | LossModel | Paths",
    *,
    at: Steps | None = None,
    from_now: bool = False,
    warmup: Count | None = None,
) -> "Result[LossForecast | Ranking]":
    """The loss under a design's learning rate, with its 90% band. A list of designs, or a dict by label, is ranked.

    `trace` is a log, its paths, or the `model` of an earlier forecast, which saves fitting it again.
    """
    if isinstance(design, Design | Schedule):
        return loss_of(design, trace, at=at, from_now=from_now, warmup=warmup)
    return ranking_of(design, trace, at=at, from_now=from_now, warmup=warmup)


def loss_of(
    design: Subject,
    trace: "Trace | LossModel | Paths",
    *,
    at: Steps | None = None,
    from_now: bool = False,
    warmup: Count | None = None,
) -> "Result[LossForecast]":
    from schedlab.forecast.loss import forecast_loss

    steps = typed_steps(at, "at") if isinstance(at, str) else at
    fitted = fitted_law(trace, warmup)
    forecast = forecast_loss(fitted.value, design, steps, from_now=from_now)
    return Result(forecast, worst_first([*fitted.diagnostics, *forecast.diagnostics]))


def ranking_of(
    designs: Mapping[str, Subject] | Sequence[Subject],
    trace: "Trace | LossModel | Paths",
    *,
    at: Steps | None = None,
    from_now: bool = False,
    warmup: Count | None = None,
) -> "Result[Ranking]":
    """Each diagnostic about one of the designs is located under its label."""
    from schedlab.forecast.loss import rank_losses

    labelled = {label: as_design(each) for label, each in by_label(designs).items()}
    if not labelled:
        raise InputError("", "There is no design to forecast the loss under.", "Give a design, a schedule or several.")
    fitted = fitted_law(trace, warmup)
    forecasts = {}
    said = list(fitted.diagnostics)
    for label, design in labelled.items():
        try:
            result = loss_of(design, fitted.value, at=at, from_now=from_now)
        except InputError as error:
            raise InputError(replace(error.location, file=label), error.what, error.hint) from None
        forecasts[label] = result.value
        said += [each.in_file(label) for each in result.diagnostics]
    return Result(rank_losses(forecasts), worst_first(said))


def suggest(
    trace: "Trace | LossModel | Paths",
    length: Count,
    *,
    from_now: bool = False,
    decay_now: bool = False,
    warmup: Count | None = None,
) -> "Result[Suggestion]":
    """The schedule of `length` steps with the lowest forecast loss, as the result's `design`."""
    from schedlab.forecast.loss.suggestion import suggest_schedule

    steps = count(length, "length", 1)
    fitted = fitted_law(trace, warmup)
    found = suggest_schedule(fitted.value, steps, from_now=from_now, decay_now=decay_now)
    return Result(found, worst_first([*fitted.diagnostics, *found.forecast.diagnostics]))
