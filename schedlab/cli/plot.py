"""`plot`: the curves of one file or several, in the terminal or in a file."""

import os
import shutil
import sys
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from schedlab.cli.messages import tell, tell_notes
from schedlab.cli.options import Assume, RunLength, Values, Variant, reading, split_arguments
from schedlab.cli.output import deliver
from schedlab.core.diagnostics import sentences
from schedlab.frameworks.stored import told
from schedlab.overwriting import protect, protect_project

if TYPE_CHECKING:
    from schedlab.frameworks import Imported


def plot(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE... [-- ARGS]", help="Designs, configs, scripts, notebooks or projects."),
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
    length: RunLength = None,
    values: Values = None,
    variant: Variant = None,
    assume: Assume = True,
) -> None:
    """Draw the curves of one file or several together."""
    from schedlab.frameworks import import_file
    from schedlab.render import images, together

    files, arguments = split_arguments(files)
    kind = None if out is None else images.kind_of(out)
    protect(out, files)
    options = reading(values, length, variant, arguments, assume)
    imports = {str(file): import_file(file, options) for file in files}
    for imported in imports.values():
        protect_project(out, imported.design)
    designs = {name: imported.design for name, imported in imports.items()}
    curves = together.curves_of(designs, param or (), log)
    if kind is None:
        from schedlab.render.terminal import drawing

        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        typer.echo(drawing(curves, shutil.get_terminal_size().columns, colour))
    else:
        listed = {str(told(each)) for design in designs.values() if design.origin for each in design.origin.assumptions}
        deliver(images.image(curves, kind, [*together.assumed_by(designs), *_messages(imports, listed)]), out)
    tell_notes([*_messages(imports), *curves.notes])
    tell(f"error: {failure}" for failure in curves.failures)
    if curves.failures:
        raise typer.Exit(1)


def _messages(imports: dict[str, "Imported"], without: Container[str] = ()) -> list[str]:
    """Among several files, each message says whose it is."""
    return [
        message if len(imports) == 1 or message.startswith(name) else f"{name}: {message}"
        for name, imported in imports.items()
        for message in sentences(imported.diagnostics)
        if message not in without
    ]
