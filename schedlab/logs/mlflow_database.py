"""MLflow's SQLite file. It is only read, and nothing is left beside it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from shutil import copyfile, copyfileobj
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.logs.files import LogFile
from schedlab.logs.mlflow_runs import PARAMETERS, add_run
from schedlab.logs.reader import LogReader, TraceBuilder
from schedlab.logs.tfrecord import Events

WRITE_AHEAD = "-wal"
"""Ends the name of the file in which SQLite may keep a database's newest rows."""
_MARK = b"SQLite format 3\0"
_USES_WRITE_AHEAD = b"\2"
_ROWS_AT_ONCE = 50_000
_TABLES = {"metrics", "params", "runs", "tags"}


def _recognises(file: LogFile) -> bool:
    return file.head.startswith(_MARK)


@contextmanager
def _path_to_open(file: LogFile) -> Iterator[Path]:
    """SQLite writes beside a database in write-ahead mode even to read it. That one is copied, as an upload is."""
    if file.is_on_disk and file.head[18:19] != _USES_WRITE_AHEAD:
        yield Path(file.name).absolute()
        return
    with TemporaryDirectory() as folder:
        path = Path(folder, "copy.db")
        with file.open() as stream, path.open("wb") as copy:
            copyfileobj(stream, copy)
            if file.is_on_disk and os.path.isfile(file.name + WRITE_AHEAD):
                copyfile(file.name + WRITE_AHEAD, f"{path}{WRITE_AHEAD}")
        yield path


def _read(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    file = files[0]
    try:
        import sqlite3
    except ImportError:
        what = "It is an SQLite database, and this Python has no sqlite3."
        raise InputError(file.name, what, "Download the run's metrics from MLflow as CSV.") from None
    try:
        with _path_to_open(file) as path, closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            runs = _runs(database, file, builder)
    except (sqlite3.Error, ValueError, TypeError) as error:
        what = f"The database cannot be read: {str(error)[:200]}."
        raise InputError(file.name, what, "If a run is writing to it, try again. Else copy it anew.") from None
    for name, metrics in runs.items():
        add_run(metrics, f"{file.path}/{name}", builder)


def _runs(database: Any, file: LogFile, builder: TraceBuilder) -> dict[str, Events]:
    """The runs that are not deleted, oldest first, by their names."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not tables >= _TABLES:
        what = "It is an SQLite database, but not MLflow's."
        raise InputError(file.name, what, "Export its steps and values as CSV.")
    (count,) = database.execute("SELECT count(*) FROM metrics").fetchone()
    if count > limits.TABLE_LINES:
        what = f"It has more than the limit of {limits.TABLE_LINES:,} values."
        raise InputError(file.name, what, "Download one run's metrics from MLflow as CSV.")
    query = "SELECT run_uuid, name FROM runs WHERE lifecycle_stage IS NOT 'deleted' ORDER BY start_time, rowid"
    names = dict(database.execute(query))
    names |= {
        run: name
        for run, name in database.execute("SELECT run_uuid, value FROM tags WHERE key = 'mlflow.runName'")
        if run in names
    }
    found = {run: Events(file.name) for run in names}
    for run, name, value in database.execute("SELECT run_uuid, key, value FROM params"):
        if run in found and name in PARAMETERS:
            found[run].stated[name] = str(value)
    rows = database.execute(
        "SELECT run_uuid, key, step, CASE WHEN is_nan THEN NULL ELSE value END, timestamp / 1000.0 FROM metrics"
    )
    while batch := rows.fetchmany(_ROWS_AT_ONCE):
        _add_rows(batch, found)
        builder.advance(file.size * len(batch) / max(count, 1))
    runs: dict[str, Events] = {}
    for run, metrics in found.items():
        name = str(names[run] or run)
        runs[f"{name} {str(run)[:8]}" if name in runs else name] = metrics
    return runs


def _add_rows(rows: Sequence[tuple[Any, ...]], runs: dict[str, Events]) -> None:
    by_metric = defaultdict(list)
    for row in rows:
        by_metric[row[:2]].append(row[2:])
    for (run, name), own in by_metric.items():
        if run in runs:
            runs[run].chunks.setdefault(str(name), []).append(np.array(own, float))


MLFLOW_DATABASE = LogReader("MLflow database", _recognises, _read)
