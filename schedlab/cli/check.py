"""`check`: known mistakes in files and folders."""

import os
from pathlib import Path
from typing import Annotated

import typer

from schedlab.cli.check_formats import OutputFormat, print_result
from schedlab.cli.log_options import Decimal, FromNow, Logs, RateColumn, RewardColumn, Rows, StepColumn, read_logs
from schedlab.cli.messages import show_progress, tell, told
from schedlab.cli.options import Assume, FileOptions, RunLength, Values, Variant, Verbose, split_arguments
from schedlab.core.errors import InputError
from schedlab.core.location import in_option

_MOST_PROCESSES = 8


def check(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH... [-- ARGS]", help="Designs, configs, scripts, notebooks, folders and logs."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on warnings too, and on files that could not be followed.")
    ] = False,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Leave out this rule's findings. Give it again for more.")
    ] = None,
    output: Annotated[
        OutputFormat | None, typer.Option("--format", help="By default text. github gives annotations.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    skip_unrelated: Annotated[
        bool, typer.Option("--skip-unrelated", help="Treat the files that are named as a folder's, for a hook.")
    ] = False,
    trace: Logs = None,
    from_now: FromNow = False,
    length: RunLength = None,
    values: Values = None,
    variant: Variant = None,
    assume: Assume = True,
    verbose: Verbose = False,
    reward: RewardColumn = None,
    rate: RateColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Look for known mistakes in files, folders and logs. Exits with 1 if one is an error."""
    from schedlab.api import checking
    from schedlab.api.traces import is_log_file

    if as_json and output not in (None, "json"):
        what = f"The output cannot be both JSON and {output}."
        raise InputError(in_option("json"), what, "Leave out --json or --format.")
    paths, arguments = split_arguments(paths or [])
    if (
        not trace
        and not skip_unrelated
        and any(logs := list(filter(is_log_file, paths)))
        and (len(logs) < len(paths) or len(logs) == 1)
    ):
        paths, trace = [path for path in paths if path not in logs], logs
    if trace and paths and all(map(is_log_file, paths)):
        raise InputError(
            str(paths[0]), "This is a log.", "Give the script or the config first, and the log with --trace."
        )
    columns = {"reward": reward, "rate": rate, "step": step, "rows": rows, "decimal": decimal}
    log = read_logs(trace, **columns, wanted=None if paths else "learning_rate") if trace else None
    with show_progress("Checking") as progress:
        checked = checking.check_paths(
            paths,
            log,
            strict=strict,
            ignore=ignore or (),
            from_now=from_now,
            skip_unrelated=skip_unrelated,
            processes=min(os.cpu_count() or 1, _MOST_PROCESSES),
            progress=progress,
            **FileOptions(values, length, variant, arguments, assume).keywords(),
        )
    result = told(checked)
    print_result(result, "json" if as_json else output or "text")
    tell([result.summary])
    if not result.passed:
        raise typer.Exit(2 if result.refusals else 1)
