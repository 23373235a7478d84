"""The log that an exported curriculum keeps: a row for each episode, with the lessons that it was played in."""

from collections.abc import Sequence

import numpy as np

from schedlab.core.arrays import Series
from schedlab.logs.delimited import read_delimited
from schedlab.logs.files import LogFile
from schedlab.logs.pipeline import Conventions, read_table
from schedlab.logs.reader import LogReader, TraceBuilder


def _recognises(file: LogFile) -> bool:
    header = file.start.text[:2000].lower().replace(" ", "_")
    return all(name in header for name in ("is_success", "episodes_since_start", "lesson/"))


def _read(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    known = len(builder.logged)
    read_table(read_delimited(files[0], builder), builder, str(files[0].path), Conventions("episodes"))
    builder.logged[known:] = [
        series._replace(points=_with_exact_changes(series.points)) if series.name.startswith("lesson") else series
        for series in builder.logged[known:]
    ]


def _with_exact_changes(lessons: Series) -> Series:
    """A lesson ends with its last episode, so the next one begins at that very step.

    >>> [each.tolist() for each in _with_exact_changes(Series(np.array([10, 20, 35]), np.array([0, 0, 1])))]
    [[10, 20, 20, 35], [0, 0, 1, 1]]
    """
    steps, numbers = lessons
    firsts = np.flatnonzero(np.diff(numbers) > 0) + 1
    return Series(np.insert(steps, firsts, steps[firsts - 1]), np.insert(numbers, firsts, numbers[firsts]))


CURRICULUM_LOG = LogReader("Curriculum log", _recognises, _read)
