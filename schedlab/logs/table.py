"""A table of named columns, whatever file it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from schedlab.core.location import Location
from schedlab.logs.numbers import TEXT

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    name: str
    names: Sequence[str]
    load: Callable[[Sequence[str], int | None], "pd.DataFrame"]
    """The named columns as text, indexed by line: all the rows, or that many. A large file's others stay on disk."""
    unit: str = "line"
    """What the index of the rows counts."""

    @classmethod
    def of(cls, name: str, columns: Any, unit: str = "line") -> "Table":
        """A table of a frame, or of lists of cells."""
        import pandas as pd

        frame = pd.DataFrame(columns, dtype=TEXT)
        if not isinstance(columns, pd.DataFrame):
            frame.index += 1
        return cls(name, list(frame), lambda names, rows: frame[list(names)].iloc[:rows], unit)

    def without(self, column: str) -> Self:
        return replace(self, names=[name for name in self.names if name != column])

    def location(self, row: int) -> Location:
        if self.unit == "line":
            return Location(self.name, int(row))
        return Location(self.name, subject=f"{self.unit} {row}")
