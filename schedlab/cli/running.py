"""The table of commands, and the exit code of each way that one can fail."""

import io
import sys
from collections.abc import Callable, Iterable
from typing import Annotated

import typer

from schedlab.cli.messages import showing_long_work, tell, tell_diagnostics
from schedlab.core.errors import ExportRefused, InputError

_BROKEN_PIPE = 141
"""What a shell reports for any tool whose reader, such as `head`, has had enough."""

NAMES = (
    *("app", "site", "curve", "explain", "plot", "check", "status", "trace", "fit", "loss", "suggest"),
    *("simulate", "tune", "rescale", "import", "export", "report"),
)
"""In the order of the help."""


def _command(name: str) -> Callable[..., None]:
    """Only the module of the command that is asked for is loaded."""
    match name:
        case "app" | "site":
            from schedlab.cli import launch

            return launch.app if name == "app" else launch.site
        case "plot":
            from schedlab.cli import plot

            return plot.plot
        case "check":
            from schedlab.cli import check

            return check.check
        case "status":
            from schedlab.cli import status

            return status.status
        case "trace" | "simulate" | "tune":
            from schedlab.cli import curriculum

            return (
                curriculum.trace if name == "trace" else curriculum.simulate if name == "simulate" else curriculum.tune
            )
        case "fit":
            from schedlab.cli import fit

            return fit.fit
        case "loss" | "suggest":
            from schedlab.cli import loss

            return loss.loss if name == "loss" else loss.suggest
        case "rescale":
            from schedlab.cli import rescale

            return rescale.rescale
        case "export":
            from schedlab.cli import export

            return export.with_target_options(export.export)
    from schedlab.cli.schedules import curve, explain, import_, report

    own: dict[str, Callable[..., None]] = {"curve": curve, "explain": explain, "import": import_, "report": report}
    return own[name]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"schedlab {version('schedlab')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """See what a stack of schedulers or a curriculum will do before you train."""


def with_commands(names: Iterable[str]) -> typer.Typer:
    made = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    made.callback()(_options)
    for name in names:
        made.command(name)(_command(name))
    return made


def _needed(arguments: list[str]) -> Iterable[str]:
    """The help, and the message for a misspelt command, list them all."""
    if arguments[:1] == ["--version"]:
        return ()
    return arguments[:1] if arguments and arguments[0] in NAMES else NAMES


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
        with showing_long_work():
            with_commands(_needed(sys.argv[1:]))(prog_name="schedlab")
    except SystemExit as stop:
        # Typer turns a broken pipe into exit 1, which is the code of a finding.
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        raise
    finally:
        sys.stdout.flush()
