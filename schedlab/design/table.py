"""Curves as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from schedlab.schedules import Schedule
from schedlab.schedules.stage import BLOCK


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def curve_lines(schedules: Mapping[str, Schedule], steps: Sequence[int] | None = None) -> Iterator[str]:
    """A column for each schedule and parameter group, in pieces of bounded size. Rows end where torch raises."""
    columns = {
        f"{name}[{group}]" if group else name: (schedule, group)
        for name, schedule in schedules.items()
        for group in range(len(schedule.bases))
    }
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(["step", *map(as_text, columns)])
    yield header.getvalue()
    wanted = range(max(schedule.length for schedule in schedules.values()) + 1) if steps is None else steps
    for first in range(0, len(wanted), BLOCK):
        at = np.array(wanted[first : first + BLOCK], dtype=np.int64)
        table = np.array([schedule.values(at, group) for schedule, group in columns.values()])
        known = ~np.isnan(table).all(axis=0)
        cells = [map(repr, column[known].tolist()) for column in (at, *table)]
        yield "".join(",".join(row) + "\n" for row in zip(*cells, strict=True)).replace("nan", "")
        if steps is None and not known.all():
            return
