"""`status`: where a run stands, once or as it grows."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from schedlab.cli.log_options import Decimal, RateColumn, RewardColumn, Rows, StepColumn, read_logs
from schedlab.cli.messages import show, show_progress, tell, tell_diagnostics, told
from schedlab.cli.options import FileOptions, Json, RunLength, Values, Variant, split_arguments
from schedlab.cli.spelling import as_flags
from schedlab.core.errors import InputError
from schedlab.core.location import in_option

if TYPE_CHECKING:
    from schedlab.design.model import Design
    from schedlab.forecast.lessons.status import RunStatus, Status
    from schedlab.logs import LogOptions

_OF_A_RATE = ("verdict", "step", "cause", "factor", "others", "implied", "message")
_CLEAR_SCREEN = "\x1b[2J\x1b[H"
"""`echo` leaves it out where the output is no terminal."""


def status(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN... [-- ARGS]", help="A run's folder, a log or a zip. Several are compared."),
    ],
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The run's config or script, if its folder does not have it.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Print it again whenever the log grows. Ctrl+C ends it.")
    ] = False,
    every: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, max=86_400, help="How often --watch looks.")] = 5,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 as soon as the logged learning rate is off its plan.")
    ] = False,
    as_json: Json = False,
    length: RunLength = None,
    values: Values = None,
    variant: Variant = None,
    reward: RewardColumn = None,
    rate: RateColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Say where a run stands, whether its rate follows the plan, what holds each lesson, and when it will move."""
    from schedlab.api import statuses, traces

    runs, arguments = split_arguments(runs)
    if config is None and (values or length or variant or arguments):
        raise InputError(in_option("design"), "There is no file to take these values.", "Give the run's script.")
    design = FileOptions(values, length, variant, arguments).load(config) if config else None
    columns: dict[str, Any] = {"reward": reward, "rate": rate, "step": step, "rows": rows, "decimal": decimal}
    if watch:
        if len(runs) > 1:
            raise InputError(in_option("watch"), "It follows one path.", "Give the folder that holds these runs.")
        with suppress(KeyboardInterrupt):
            for found in _watched(runs[0], traces.log_options(**columns), design, every, as_json):
                _exit_if(strict and found.is_off_plan)
        return
    trace = read_logs(runs, **columns)
    with show_progress("Drawing") as progress:
        result = statuses.status(trace, design, progress=progress)
    _print(told(result), as_json, indent=2)
    _exit_if(strict and result.value.is_off_plan)


def _exit_if(has_failed: bool) -> None:
    if has_failed:
        raise typer.Exit(1)


def _watched(
    path: Path, options: "LogOptions", design: "Design | None", every: float, as_json: bool
) -> Iterator["Status"]:
    """A run that has only just started may have no folder or no row yet, so an error is told once and waited out."""
    from schedlab.api import statuses
    from schedlab.logs.following import Follower

    follower = Follower(path)
    seen = None
    waited_for = None
    while True:
        try:
            if (changes := follower.look()) != seen:
                seen = changes
                trace = replace(follower.read(options), paths=(path.absolute(),))
                result = statuses.status(trace, design)
                if not as_json:
                    typer.echo(_CLEAR_SCREEN, nl=False)
                    show([f"{path} at {time.strftime('%H:%M:%S')}"])
                tell_diagnostics(trace.diagnostics)
                _print(told(result), as_json, indent=None)
                sys.stdout.flush()
                waited_for = None
                yield result.value
        except InputError as error:
            if error.diagnostic != waited_for:
                tell([f"waiting: {error.diagnostic.text(as_flags)}"])
            waited_for = error.diagnostic
        time.sleep(every)


def _print(found: "Status", as_json: bool, indent: int | None) -> None:
    from schedlab.render.status_sentences import status_lines

    if as_json:
        typer.echo(json.dumps(_data(found), indent=indent, default=lambda sampler: sampler.model_dump()))
    else:
        show(status_lines(found, as_flags))


def _data(found: "Status") -> dict[str, Any]:
    """One run stands at the top level."""
    runs = [_run_data(run) for run in found.runs]
    notes = [each.text(as_flags) for each in found.diagnostics]
    findings = [{"code": each.code, "step": each.location.step, "message": each.message} for each in found.findings]
    if len(runs) == 1:
        return runs[0] | {"findings": findings, "notes": [*notes, *runs[0]["notes"]]}
    return {"runs": runs, "differences": found.differences, "findings": findings, "notes": notes}


def _run_data(run: "RunStatus") -> dict[str, Any]:
    from schedlab.runs.disagreements import DISAGREEMENT

    parameters = {}
    for name, parameter in run.parameters.items():
        reason = parameter.no_forecast
        parameters[name] = asdict(parameter) | {"cannot_tell": reason and reason.advice(as_flags)}
        del parameters[name]["no_forecast"]
    return {
        "name": run.name,
        "behaviors": {name: asdict(facts) for name, facts in run.behaviors.items()},
        "parameters": parameters,
        "disagreements": run.disagreements,
        "rates": [{key: getattr(each, key) for key in _OF_A_RATE} for each in run.rates],
        "resume": run.resume,
        "notes": [each.text(as_flags) for each in run.diagnostics if each.code != DISAGREEMENT],
    }
