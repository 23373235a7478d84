"""The table of commands, and the exit code of each way that one can fail."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from schedlab.cli import check, curriculum, export, fit, launch, loss, plot, rescale, schedules, status
from schedlab.cli.messages import tell, tell_diagnostics
from schedlab.core.errors import ExportRefused, InputError

_BROKEN_PIPE = 141
"""What a shell reports for any tool whose reader, such as `head`, has had enough."""

commands = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"schedlab {version('schedlab')}")
        raise typer.Exit


@commands.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """See what a stack of schedulers or a curriculum will do before you train."""


commands.command()(launch.app)
commands.command()(launch.site)
commands.command()(schedules.curve)
commands.command()(schedules.explain)
commands.command()(plot.plot)
commands.command()(check.check)
commands.command()(status.status)
commands.command()(curriculum.trace)
commands.command()(fit.fit)
commands.command()(loss.loss)
commands.command()(loss.suggest)
commands.command()(curriculum.simulate)
commands.command()(curriculum.tune)
commands.command()(rescale.rescale)
commands.command("import")(schedules.import_)
commands.command("export")(export.with_target_options(export.export))
commands.command()(schedules.report)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run()
    except InputError as error:
        tell_diagnostics([error.diagnostic])
        sys.exit(1 if isinstance(error, ExportRefused) else 2)
    except OSError as error:
        # Python flushes stdout once more on its way out, and would complain again.
        sys.stdout = io.StringIO()
        if isinstance(error, BrokenPipeError):
            sys.exit(_BROKEN_PIPE)
        tell([f"error: {error.filename or 'The output'}: {error.strerror}."])
        sys.exit(2)


def _run() -> None:
    try:
        commands(prog_name="schedlab")
    except SystemExit as stop:
        # Typer turns a broken pipe into exit 1, which is the code of a finding.
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        raise
    finally:
        sys.stdout.flush()
