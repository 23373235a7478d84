"""`status`: where a run stands, once or as it grows."""

import json
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from schedlab.cli.log_options import Decimal, RewardColumn, Rows, StepColumn
from schedlab.cli.messages import show_progress, tell, tell_notes
from schedlab.cli.options import Json, load
from schedlab.core.errors import InputError
from schedlab.core.terminal import printable

if TYPE_CHECKING:
    from schedlab.design.model import Design
    from schedlab.forecast.lessons.status import Status
    from schedlab.logs import LogOptions

_CLEAR_SCREEN = "\x1b[2J\x1b[H"
"""`echo` leaves it out where the output is no terminal."""


def status(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="A run's folder, a log or a zip. Several are compared.")
    ],
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The run's config, if its folder does not have it yet.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Print it again whenever the log grows. Ctrl+C ends it.")
    ] = False,
    every: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, max=86_400, help="How often --watch looks.")] = 5,
    as_json: Json = False,
    reward: RewardColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Say where a run stands, what holds each lesson, and when it will move."""
    from schedlab.forecast.lessons.status import status_of
    from schedlab.logs import LogOptions, read_trace

    options, design = LogOptions(reward, step, rows=rows, decimal=decimal), load(config) if config else None
    if watch:
        if len(runs) > 1:
            raise InputError("--watch", "It follows one path.", "Give the folder that holds these runs.")
        with suppress(KeyboardInterrupt):
            _watch(runs[0], options, design, every, as_json)
        return
    with show_progress("Reading") as progress:
        trace = read_trace(runs, options, progress)
    with show_progress("Drawing") as progress:
        found = status_of(trace, design, progress)
    tell([printable(trace.describe())])
    _print(found, as_json, indent=2)


def _watch(path: Path, options: "LogOptions", design: "Design | None", every: float, as_json: bool) -> None:
    """A run that has only just started may have no folder or no row yet, so an error is told once and waited out."""
    from schedlab.forecast.lessons.status import status_of
    from schedlab.logs.following import Follower

    follower, seen, waited = Follower(path), None, ""
    while True:
        try:
            if (changes := follower.look()) != seen:
                seen, found = changes, status_of(follower.read(options), design)
                if not as_json:
                    typer.echo(_CLEAR_SCREEN, nl=False)
                    typer.echo(f"{printable(str(path))} at {time.strftime('%H:%M:%S')}")
                _print(found, as_json, indent=None)
                sys.stdout.flush()
                waited = ""
        except InputError as error:
            if waited != (waited := str(error)):
                tell([printable(f"waiting: {error}")])
        time.sleep(every)


def _print(found: "Status", as_json: bool, indent: int | None) -> None:
    from schedlab.render.status_sentences import run_notes, status_lines

    tell_notes(map(printable, [*found.notes, *run_notes(found)]))
    if as_json:
        typer.echo(json.dumps(_data(found), indent=indent, default=lambda sampler: sampler.model_dump()))
    else:
        typer.echo("\n".join(map(printable, status_lines(found))))


def _data(found: "Status") -> dict[str, Any]:
    """One run stands at the top level."""
    runs = [asdict(run) for run in found.runs]
    if len(runs) == 1:
        return runs[0] | {"notes": [*found.notes, *found.runs[0].notes]}
    return {"runs": runs, "differences": found.differences, "notes": found.notes}
