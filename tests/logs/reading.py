"""What the tests of the log readers share."""

import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from schedlab.logs import LogOptions, read_uploads

CASES = Path(__file__).parents[1] / "cases"
REWARD = "Environment/Cumulative Reward"


def read(text, name="log.csv", **options):
    return read_uploads([(name, text if isinstance(text, bytes) else text.encode())], LogOptions(**options))


def pairs(trace, index=0):
    return trace.tracks[index].steps.tolist(), trace.tracks[index].rewards.tolist()


def points(trace, name, behavior=None):
    return tuple(column.tolist() for column in trace.series(name, behavior))


def says(trace, words):
    return any(words in note for note in trace.notes)


def events(*values, time=100):
    """Each value is a step, a tag, and a number or the fields of a summary."""
    writer = RecordWriter(out := io.BytesIO())
    for index, (step, tag, value) in enumerate(values):
        fields = value if isinstance(value, dict) else {"simple_value": value}
        event = Event(wall_time=time + 10 * index, step=step, summary={"value": [{"tag": tag, **fields}]})
        writer.write(event.SerializeToString())
    return out.getvalue()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return out.getvalue()


def mlflow_database(runs, deleted=(), params=()):
    """The bytes of a file with the columns that MLflow 3.19 has for these. A run lists a name, a step and a value."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            """PRAGMA page_size = 512;
            CREATE TABLE runs (run_uuid, name, start_time, lifecycle_stage);
            CREATE TABLE metrics (key, value, timestamp, run_uuid, step, is_nan);
            CREATE TABLE params (key, value, run_uuid);
            CREATE TABLE tags (key, value, run_uuid);"""
        )
        for number, (name, rows) in enumerate(runs.items()):
            run = f"{number:032x}"
            stage = "deleted" if name in deleted else "active"
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", (run, name, number, stage))
            database.executemany("INSERT INTO params VALUES (?, ?, ?)", [(*pair, run) for pair in params])
            for index, (key, step, value) in enumerate(rows):
                is_nan = value != value
                row = (key, 0 if is_nan else value, 1_700_000_000_000 + 1000 * index, run, step, is_nan)
                database.execute("INSERT INTO metrics VALUES (?, ?, ?, ?, ?, ?)", row)
        database.commit()
        return database.serialize()
