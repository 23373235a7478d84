"""The arguments that every command with a FILE shares."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from schedlab.cli.messages import tell_notes
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError, quoted

if TYPE_CHECKING:
    from schedlab.design.model import Design
    from schedlab.frameworks import Imported, ReadOptions

File = Annotated[Path, typer.Argument(metavar="FILE", help="A design, a config, a script, a notebook or a project.")]
Values = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A value of a script, in place of its own.")
]
RunLength = Annotated[str | None, typer.Option("--length", metavar="N", help="The run's length in steps.")]
Arguments = Annotated[
    list[str] | None, typer.Argument(metavar="[-- ARGS]", help="The script's own command line.", show_default=False)
]
Assume = Annotated[bool, typer.Option("--assume/--no-assume", help="Take a script's defaults, or ask for each.")]
Variant = Annotated[
    str | None,
    typer.Option("--variant", help="Which experiment or grid point of a config, or entry point of a project."),
]
Out = Annotated[Path | None, typer.Option("--out", "-o", metavar="OUT", help="Where to write; by default stdout.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Param = Annotated[
    str | None, typer.Option("--param", metavar="NAME", help="Which schedule; by default the learning rate.")
]


def count(text: str, flag: str, least: int = 0) -> int:
    """A whole number as people type it, `10k` and `1e6` included."""
    from schedlab.core import limits
    from schedlab.core.frozen import to_count

    try:
        number = to_count(text)
    except ValueError as error:
        raise InputError(flag, str(error)) from None
    if not least <= number <= limits.STEPS:
        raise InputError(flag, f"{quoted(text)} is out of range.", f"Write {least} to {limits.STEPS:,}.")
    return number


def split_arguments(words: list[Path]) -> tuple[list[Path], list[str]]:
    """For a command that takes several files: what follows `--` arrives among them."""
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    if 0 < len(arguments) < len(words) and [*map(Path, arguments)] == words[-len(arguments) :]:
        return words[: -len(arguments)], arguments
    return words, []


def reading(
    values: list[str] | None = None,
    length: str | None = None,
    variant: str | None = None,
    arguments: list[str] | None = None,
    assume: bool = True,
) -> "ReadOptions":
    from schedlab.frameworks import ReadOptions

    given = {}
    for pair in values or ():
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise InputError("--set", f"{quoted(pair)} has no '='.", "Write NAME=VALUE, such as args.epochs=10.")
        given[name.strip()] = value.strip()
    # One word with spaces in it is a whole command line, pasted.
    words = arguments[0] if arguments and len(arguments) == 1 else tuple(arguments or ())
    return ReadOptions(given, None if length is None else count(length, "--length", 1), variant, words, assume)


def load(file: Path, options: "ReadOptions | None" = None) -> "Design":
    return load_with_notes(file, options or reading()).design


def load_with_notes(file: Path, options: "ReadOptions") -> "Imported":
    """Open FILE. What the import assumed or left out goes to stderr."""
    from schedlab.api.sources import read_from
    from schedlab.frameworks import import_file

    imported = import_file(file, options)
    tell_notes(sentences(imported.diagnostics))
    return replace(imported, design=read_from(imported.design, file))
