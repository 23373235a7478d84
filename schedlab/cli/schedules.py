"""The commands that look at a design: curve, explain, import and report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from schedlab.cli.log_options import Decimal, Logs, RewardColumn, Rows, StepColumn, read_logs
from schedlab.cli.options import (
    Arguments,
    Assume,
    File,
    Out,
    Param,
    RunLength,
    Values,
    Variant,
    count,
    load,
    load_with_notes,
    reading,
)
from schedlab.cli.output import deliver
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError
from schedlab.core.numerals import split_numbers
from schedlab.overwriting import protect, protect_project


def curve(
    file: File,
    param: Param = None,
    length: RunLength = None,
    at: Annotated[str | None, typer.Option(metavar="N,N,…", help="Only these steps.")] = None,
    values: Values = None,
    variant: Variant = None,
    assume: Assume = True,
    arguments: Arguments = None,
) -> None:
    """Print a schedule's values as CSV, in full precision."""
    from schedlab.design.table import curve_lines

    design = load(file, reading(values, length, variant, arguments, assume))
    name = design.schedule_name(param)
    schedule = design.schedules[name]
    try:
        steps = None if at is None else [count(step, "--at") for step in split_numbers(at, in_doubt="list")]
    except ValueError as error:
        raise InputError("--at", str(error)) from None
    sys.stdout.writelines(curve_lines(name, schedule, steps))
    if failure := schedule.failure(max(steps) if steps else None):
        typer.echo(f"error: {name}: {failure}", err=True)
        raise typer.Exit(1)


def explain(
    file: File,
    at: Annotated[str | None, typer.Option(metavar="N", help="Show the arithmetic of this step.")] = None,
    param: Param = None,
    length: RunLength = None,
    values: Values = None,
    variant: Variant = None,
    assume: Assume = True,
    arguments: Arguments = None,
) -> None:
    """Say what a design does, or how one step got its value."""
    from schedlab.render.sentences import describe_design, explain_step

    design = load(file, reading(values, length, variant, arguments, assume))
    if at is not None:
        name, step = design.schedule_name(param), count(at, "--at")
        typer.echo(f"{name} at step {step:,}: " + "\n".join(explain_step(design.schedules[name], step)))
        return
    typer.echo(describe_design(design, param))


def import_(
    file: File,
    out: Out = None,
    with_source: Annotated[bool, typer.Option("--with-source", help="Keep the source's text in it.")] = False,
    values: Values = None,
    length: RunLength = None,
    variant: Variant = None,
    assume: Assume = True,
    arguments: Arguments = None,
) -> None:
    """Turn a config or a script into a design file."""
    from schedlab.design.file import dumps

    protect(out, [file])
    design = load(file, reading(values, length, variant, arguments, assume))
    protect_project(out, design)
    deliver(dumps(design, out and out.parent, with_source=with_source or None).encode(), out)


def report(
    file: File,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT.html", help="Where to write.")],
    logs: Logs = None,
    length: RunLength = None,
    values: Values = None,
    variant: Variant = None,
    assume: Assume = True,
    arguments: Arguments = None,
    reward: RewardColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Write one HTML page that works offline."""
    from schedlab.render.report import report_html

    protect(out, [file, *(logs or ())])
    imported = load_with_notes(file, reading(values, length, variant, arguments, assume))
    protect_project(out, imported.design)
    trace = read_logs(logs, reward, step, rows, decimal) if logs else None
    deliver(report_html(imported.design, trace, sentences(imported.diagnostics)).encode(), out)
