"""MLflow's run folders: a file for each metric, with a time, a value and a step in each line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.location import Location
from schedlab.logs import column_names
from schedlab.logs.events import add_tags
from schedlab.logs.files import LogFile
from schedlab.logs.line_shapes import ShapedLines, Span, to_floats
from schedlab.logs.reader import CUT_SHORT, LogReader, TraceBuilder
from schedlab.logs.text_blocks import Block, parsed_blocks
from schedlab.logs.tfrecord import Events

PARAMETERS = ("max_steps", "num_train_epochs", "logging_steps", "transformers_version")
"""Those that the Hugging Face Trainer logs, and that say how to read its rates."""
_ROW = re.compile(
    r"\s*(?P<time>\d{13})[ \t]+(?P<value>-?(\d+([.,]\d+)?(e[+-]?\d+)?|nan|inf))"
    r"[ \t]+(?P<step>-?\d{1,18})( \S.*)?\s*",
    re.IGNORECASE | re.ASCII,
)
"""The name and the digest of a data set may follow."""
_METRICS = "metrics"
_NAME = ("tags", "mlflow.runName")
_META = "meta.yaml"
_LONGEST_SETTING = 250


class _Part(NamedTuple):
    rows: Floats
    """A step, a value and a time in each."""
    unread: list[int]
    """The lines that are no such row."""


def _is_metric(file: LogFile) -> bool:
    lines = [line for line in file.start.text[:1000].splitlines() if line.strip()][:5]
    return bool(lines) and all(_ROW.fullmatch(line) for line in lines[:-1] or lines)


def _is_setting(file: LogFile) -> bool:
    """Whether it holds a run's state, its name or a parameter. Those are read with the run's metrics."""
    folder, name = ("", "", *file.path.parts)[-2:]
    return name == _META or (folder, name) == _NAME or (folder == "params" and name in PARAMETERS)


def _folder(file: LogFile) -> PurePosixPath:
    """The folder of a run's metrics. A name with slashes lies in folders within it."""
    if _is_setting(file):
        run = file.path.parent if file.path.name == _META else file.path.parent.parent
        return run / _METRICS
    above = [folder for folder in file.path.parents[:5] if folder.name == _METRICS]
    # Ultralytics begins the names of some metrics with "metrics/".
    of_run = [folder for folder in above if re.fullmatch(r"(m-)?[0-9a-f]{32}", folder.parent.name)]
    return next(iter(of_run or above), file.path.parent)


def _part(block: Block) -> _Part:
    lines = ShapedLines(block.text)
    found = [_ROW.fullmatch(shape) for shape in lines.shapes]
    spans: list[dict[str, Span]] = [{name: row.span(name) for name in _ROW.groupindex} if row else {} for row in found]
    columns = {name: to_floats(cells) for name, _, cells in lines.cells(spans, lines.shape_of)}
    rows = np.column_stack([columns["step"], columns["value"], columns["time"] / 1000]) if columns else np.empty((0, 3))
    is_unread = lines.where([bool(shape.strip()) and not row for shape, row in zip(lines.shapes, found, strict=True)])
    if found[lines.shape_of[-1]] and len(rows) > 1 and rows[-1, 0] < rows[-2, 0]:  # Its step has lost digits.
        rows = rows[:-1]
        is_unread[-1] = True
    return _Part(rows, (block.line + np.flatnonzero(is_unread)).tolist())


def _read(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    folder = _folder(files[0])
    if folder.parent.parent.name == "models":  # A logged model repeats metrics of its run.
        return
    settings = {file.path.name: file.start.text.strip() for file in files if _is_setting(file)}
    name = settings.pop(_NAME[1], "")[:_LONGEST_SETTING]
    if "lifecycle_stage: deleted" in settings.pop(_META, ""):
        builder.note("run-left-out", "Runs that were deleted in MLflow are left out.")
        return
    own = [file for file in files if not _is_setting(file)]
    metrics = Events(own[0].name if len(own) == 1 else str(folder), stated=settings)
    for file in own:
        file.check_lines(limits.TABLE_LINES)
        parts = list(parsed_blocks(file, "MLflow", _part, builder))
        metrics.chunks[file.path.relative_to(folder).as_posix()] = [part.rows for part in parts]
        if unread := [line for part in parts for line in part.unread]:
            builder.drop(len(unread), CUT_SHORT, Location(file.name, unread[0]))
    run = folder.parent if folder.name == _METRICS else folder
    add_run(metrics, f"{run.parent}/{name} {run.name[:8]}" if name else str(run), builder)


def add_run(metrics: Events, run: str, builder: TraceBuilder) -> None:
    """Adds the series of one run, from a folder or a database."""
    chunks = {}
    for name in metrics.chunks:
        rows = metrics.rows(name)
        if len(rows) and not name.startswith("system/"):
            chunks[name] = [_numbered(name, rows[np.lexsort((rows[:, 0], rows[:, 2]))], builder)]
    if chunks:
        add_tags([replace(metrics, chunks=chunks)], run, builder)


def _numbered(name: str, rows: Floats, builder: TraceBuilder) -> Floats:
    """A metric that is logged with no step has step 0 in every row."""
    if len(rows) > 1 and not rows[:, 0].any():
        rows[:, 0] = np.arange(len(rows))
        if column_names.names_a_series([name]):
            builder.note("rows-numbered", "A metric was logged with no step, so its rows are numbered from 0.")
    return rows


MLFLOW_RUNS = LogReader("MLflow metrics", _is_metric, _read, _folder, _is_setting)
