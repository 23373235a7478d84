"""The arguments that every command with a FILE shares."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from schedlab.cli.messages import set_verbose, tell_diagnostics
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import in_option

if TYPE_CHECKING:
    from schedlab.design.model import Design

File = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A design, a config, a script, a notebook, a project, or FILE.py:FUNCTION."),
]
Values = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A value of a script, in place of its own.")
]
RunLength = Annotated[str | None, typer.Option("--length", metavar="N", help="The run's length in steps.")]
Arguments = Annotated[
    list[str] | None, typer.Argument(metavar="[-- ARGS]", help="The script's own command line.", show_default=False)
]
Assume = Annotated[bool, typer.Option("--assume/--no-assume", help="Take a script's defaults, or ask for each.")]
Verbose = Annotated[
    bool, typer.Option("--verbose", callback=set_verbose, help="List every assumption and note, and not one of a kind.")
]
Variant = Annotated[
    str | None,
    typer.Option("--variant", help="Which experiment or grid point of a config, or entry point of a project."),
]
Out = Annotated[Path | None, typer.Option("--out", "-o", metavar="OUT", help="Where to write; by default stdout.")]
At = Annotated[str | None, typer.Option("--at", metavar="N,N,…", help="Only these steps.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Param = Annotated[
    str | None, typer.Option("--param", metavar="NAME", help="Which schedule; by default the learning rate.")
]


def split_arguments(words: list[Path]) -> tuple[list[Path], list[str]]:
    """For a command that takes several files: what follows `--` arrives among them."""
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    if 0 < len(arguments) < len(words) and [*map(Path, arguments)] == words[-len(arguments) :]:
        return words[: -len(arguments)], arguments
    return words, []


@dataclass(frozen=True)
class FileOptions:
    """How FILE is read, as the command line gave it."""

    values: list[str] | None = None
    length: str | None = None
    variant: str | None = None
    arguments: list[str] | None = None
    assume: bool = True

    def keywords(self) -> dict[str, Any]:
        """The same, as the keywords of `load`."""
        words = self.arguments or []
        return {
            "values": dict(map(_name_and_value, self.values or ())),
            "length": self.length,
            "variant": self.variant,
            # One word with spaces in it is a whole command line, pasted.
            "arguments": words[0] if len(words) == 1 else words,
            "assume": self.assume,
        }

    def load(self, file: Path) -> "Design":
        """Open FILE. What was assumed or left out goes to stderr."""
        return self.load_each([file])[str(file)]

    def load_each(self, files: list[Path]) -> "dict[str, Design]":
        """The designs by their paths. Among several, each message says whose it is."""
        from schedlab.api import designs

        opened = {}
        for file in files:
            result = designs.load(file, **self.keywords())
            tell_diagnostics(each.in_file(str(file)) if len(files) > 1 else each for each in result.diagnostics)
            opened[str(file)] = result.value
        return opened


def _name_and_value(pair: str) -> tuple[str, str]:
    name, equals, value = pair.rpartition("=")
    if not equals:
        raise InputError(
            in_option("values"), f"{quoted(pair)} has no '='.", "Write NAME=VALUE, such as args.epochs=10."
        )
    if not name.strip():
        hint = "If the name starts with $, put it in single quotes, so that the shell leaves it alone."
        raise InputError(in_option("values"), f"{quoted(pair)} has no name before its '='.", hint)
    return name.strip(), value.strip()
