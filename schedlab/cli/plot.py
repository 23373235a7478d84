"""`plot`: the curves of one file or several, in the terminal or in a file."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from schedlab.cli.log_options import Decimal, Logs, RateColumn, StepColumn, read_logs
from schedlab.cli.messages import exit_on_errors, tell_diagnostics
from schedlab.cli.options import Assume, FileOptions, RunLength, Values, Variant, Verbose, split_arguments
from schedlab.core.errors import InputError
from schedlab.core.hints import Command, Hint


def plot(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE... [-- ARGS]", help="Designs, configs, scripts, notebooks, projects and logs."),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="OUT", help="A .png, .svg or .html file; by default the terminal."),
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Which schedule; by default the learning rate. Give it again for more."),
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="A log scale for the values.")] = False,
    trace: Logs = None,
    length: RunLength = None,
    values: Values = None,
    variant: Variant = None,
    assume: Assume = True,
    verbose: Verbose = False,
    rate: RateColumn = None,
    step: StepColumn = None,
    decimal: Decimal = None,
) -> None:
    """Draw the curves of one file or several together, with the learning rate of a log over the first."""
    from schedlab.api import drawing, traces

    files, arguments = split_arguments(files)
    logs = [path for index, path in enumerate(files) if traces.is_log_file(path) or (index and traces.is_run(path))]
    files = [path for path in files if path not in logs]
    if not files:
        hint = Hint("Give its script or config before it. For a log alone, use ", Command("fit"), ".")
        raise InputError(str(logs[0]), "This is a log, and there is no plan to draw it over.", hint)
    logs += trace or []
    designs = FileOptions(values, length, variant, arguments, assume).load_each(files)
    logged = read_logs(logs, rate=rate, step=step, decimal=decimal, wanted="learning_rate") if logs else None
    result = drawing.plot(designs, param=param, log=log, trace=logged, out=out)
    if out is None:
        from schedlab.render import terminal

        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        typer.echo(terminal.drawing(result.value.charts[0], shutil.get_terminal_size().columns, colour))
    tell_diagnostics(result.diagnostics)
    exit_on_errors(result.diagnostics)
