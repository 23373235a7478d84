"""`loss` and `suggest`: the loss under a schedule, and the schedule with the lowest."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from schedlab.cli.log_options import Decimal, FromNow, StepColumn, read_with
from schedlab.cli.messages import tell, tell_notes
from schedlab.cli.options import Assume, Out, RunLength, Values, Variant, count, reading, split_arguments
from schedlab.cli.output import deliver
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError
from schedlab.core.numerals import split_numbers
from schedlab.overwriting import protect

if TYPE_CHECKING:
    from schedlab.forecast.loss import Caution, LossForecast, LossModel, Ranking

Runs = Annotated[
    list[Path],
    typer.Option("--trace", metavar="RUN", help="A log with a rate and a loss. Give several runs of one model."),
]
LossColumn = Annotated[
    str | None,
    typer.Option("--loss", metavar="NAME", help="The column or tag of the loss; by default the validation's."),
]
RateColumn = Annotated[
    str | None, typer.Option("--rate", metavar="NAME", help="The column or tag of the learning rate.")
]
Warmup = Annotated[str | None, typer.Option(metavar="N", help="The warm-up's steps, if the log begins after it.")]


def loss(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE... [-- ARGS]", help="Designs, configs, scripts, notebooks or projects."),
    ],
    logs: Runs,
    at: Annotated[str | None, typer.Option(metavar="N,N,…", help="Only these steps.")] = None,
    from_now: FromNow = False,
    warmup: Warmup = None,
    length: RunLength = None,
    values: Values = None,
    variant: Variant = None,
    assume: Assume = True,
    loss_column: LossColumn = None,
    rate: RateColumn = None,
    step: StepColumn = None,
    decimal: Decimal = None,
) -> None:
    """Forecast the loss under FILE's learning rate, as CSV with a 90% band. Several files are ranked."""
    from schedlab.forecast.loss import forecast_loss, next_run, rank_losses
    from schedlab.forecast.loss import sentences as words
    from schedlab.frameworks import import_file

    files, arguments = split_arguments(files)
    steps = None if at is None else _steps(at)
    options = reading(values, length, variant, arguments, assume)
    imports = {str(file): import_file(file, options) for file in files}
    model = _fitted(logs, warmup, loss_column, rate, step, decimal)
    forecasts = {}
    for label, imported in imports.items():
        whose = f"{label}: " if len(files) > 1 else ""
        tell_notes(whose + message for message in sentences(imported.diagnostics))
        try:
            forecasts[label] = forecast_loss(model, imported.design, steps, from_now=from_now)
        except InputError as error:
            raise InputError(f"{label}: {error.where}", error.what, error.mend) from None
        tell_notes(whose + note for note in forecasts[label].notes)
        _warn(forecasts[label].cautions, whose)
    ranking = rank_losses(forecasts)
    if len(files) > 1:
        sys.stdout.writelines(_ranked_rows(ranking, steps is not None))
        tell(words.ranking_lines(ranking))
    else:
        forecast = ranking.places[0].forecast
        sys.stdout.writelines(["step,loss,low,high\n", *(f"{row}\n" for row in _rows(forecast))])
        tell([words.forecast_sentence(forecast)])
        if not from_now:  # An unfinished run is no rival to its own end.
            tell([words.chance_sentence(ranking)])
    tell([words.next_run_sentence(next_run(list(forecasts.values())))])


def suggest(
    logs: Runs,
    length: Annotated[str, typer.Option(metavar="N", help="The run's length in steps, with any that are logged.")],
    out: Out = None,
    from_now: FromNow = False,
    decay_now: Annotated[bool, typer.Option("--decay-now", help="With --from-now, start the decay at once.")] = False,
    warmup: Warmup = None,
    loss_column: LossColumn = None,
    rate: RateColumn = None,
    step: StepColumn = None,
    decimal: Decimal = None,
) -> None:
    """Write the design with the lowest forecast loss, at the peak of the best logged run."""
    from schedlab.design.file import dumps
    from schedlab.forecast.loss import next_run
    from schedlab.forecast.loss.sentences import next_run_sentence
    from schedlab.forecast.loss.suggestion import suggest_schedule

    steps = count(length, "--length", 1)
    protect(out, logs)
    model = _fitted(logs, warmup, loss_column, rate, step, decimal)
    found = suggest_schedule(model, steps, from_now=from_now, decay_now=decay_now)
    deliver(dumps(found.design).encode(), out)
    tell_notes(found.forecast.notes)
    _warn(found.forecast.cautions)
    tell([*found.sentences, next_run_sentence(next_run([found.forecast]))])


def _fitted(
    logs: list[Path], warmup: Warmup, loss_column: LossColumn, rate: RateColumn, step: StepColumn, decimal: Decimal
) -> "LossModel":
    from schedlab.forecast.loss import fit_loss
    from schedlab.forecast.loss.sentences import model_lines
    from schedlab.logs import LogOptions

    warmup_steps = None if warmup is None else count(warmup, "--warmup")
    options = LogOptions(step=step, learning_rate=rate, decimal=decimal, wanted="loss", loss=loss_column)
    model = fit_loss(read_with(logs, options), warmup_steps)
    tell_notes(model.notes)
    _warn(model.cautions)
    tell(model_lines(model))
    return model


def _warn(cautions: Iterable["Caution"], whose: str = "") -> None:
    tell(f"warning: {whose}{caution}" for caution in cautions)


def _steps(at: str) -> list[int]:
    try:
        return [count(step, "--at") for step in split_numbers(at, in_doubt="list")]
    except ValueError as error:
        raise InputError("--at", str(error)) from None


def _rows(forecast: "LossForecast") -> list[str]:
    columns = zip(forecast.steps, forecast.loss, forecast.low, forecast.high, strict=True)
    return [f"{step:.0f},{median:.6g},{low:.6g},{high:.6g}" for step, median, low, high in columns]


def _ranked_rows(ranking: "Ranking", every_step: bool) -> Iterator[str]:
    """The best first. The chance is that of ending below the logged run."""
    from schedlab.core.spreadsheet import header_line

    yield "step,loss,low,high,file,rank,chance\n"
    for rank, place in enumerate(ranking.places, 1):
        label, rows = header_line([place.label]).removesuffix("\n"), _rows(place.forecast)
        for row in rows if every_step else rows[-1:]:
            yield f"{row},{label},{rank},{place.chance:.3f}\n"
