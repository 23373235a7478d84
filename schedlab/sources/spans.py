"""Lines and ranges in the files of a user's project."""

import ast
from typing import NamedTuple, Self


class Place(NamedTuple):
    """A line of a file. The lines of a notebook are those of its code cells, one after another."""

    file: str
    """Its path in the project."""
    line: int


class Span(NamedTuple):
    """A range of a file's text. Lines count from 1, and columns count UTF-8 bytes from 0, as Python's do."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, node: ast.expr, file: str) -> Self:
        return cls(file, node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0)

    @classmethod
    def at(cls, file: str, line: int, column: int) -> Self:
        """The empty range at one point, where text can be inserted."""
        return cls(file, line, column, line, column)

    def holds(self, other: "Span") -> bool:
        starts_inside = (self.line, self.column) <= (other.line, other.column)
        ends_inside = (other.end_line, other.end_column) <= (self.end_line, self.end_column)
        return self.file == other.file and starts_inside and ends_inside
