"""Where a value came from. Showing assumptions, marking a curve and patching a file all follow from this."""

import ast
import typing
from typing import NamedTuple, Self


class Place(NamedTuple):
    file: str
    """Its path in the project."""
    line: int


class Span(NamedTuple):
    """An expression's text. Columns count UTF-8 bytes, as Python's do."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, node: ast.expr, file: str) -> Self:
        return cls(file, node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0)


class Literal(NamedTuple):
    """A number that is written in the user's code."""

    span: Span
    value: float


Kind = typing.Literal["default", "placeholder", "given"]


class Setting(NamedTuple):
    """A value that can be given by name."""

    name: str
    value: str
    place: Place
    kind: Kind
    flag: str | None = None
    span: Span | None = None
    """Its default, in code."""
    keys: tuple[str | int, ...] = ()
    """Its default, in the JSON or YAML file of `place`."""
    spelling: typing.Literal["spaced", "joined", "switch"] = "spaced"
    """How its flag takes a value: `--lr 1`, `--lr=1` or not at all."""
    template: str = "{}"
    """What a value is written into `span` as. It names the keyword, if the call leaves that out."""


class Caveat(NamedTuple):
    """Code that cannot be seen may have changed the value."""

    place: Place
    message: str


Provenance = frozenset[Literal | Setting | Caveat]
NO_PROVENANCE: Provenance = frozenset()


def has_placeholder(provenance: Provenance) -> bool:
    return any(isinstance(part, Setting) and part.kind == "placeholder" for part in provenance)
