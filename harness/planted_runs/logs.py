"""The rates in a run's log, read without schedlab, and the log as it stood early in the run."""

import csv
import json
import shutil
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event

from harness.planted_runs.scenarios import ROLLOUT, Scenario

RATE_NAMES = ("lr", "train/lr", "lr-SGD", "lr-SGD/pg1", "learning_rate", "train/learning_rate")
STATE = "trainer_state.json"


@dataclass(frozen=True)
class Record:
    """One line or event of a log."""

    raw: bytes
    fields: dict

    @property
    def rate(self) -> float | None:
        return next((float(self.fields[name]) for name in RATE_NAMES if self.fields.get(name, "") != ""), None)


def log_files(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if path.name != "hparams.yaml")
    return sorted(files, key=lambda path: path.stat().st_mtime_ns)


def _events(data: bytes) -> Iterator[Record]:
    while data:
        [size] = struct.unpack_from("<Q", data)
        event = Event.FromString(data[12 : 12 + size])
        scalars = {value.tag: value.simple_value for value in event.summary.value}
        yield Record(data[: size + 16], {"step": event.step, **scalars})
        data = data[size + 16 :]


def records(path: Path) -> list[Record]:
    if path.name == STATE:
        return [Record(b"", row) for row in json.loads(path.read_text())["log_history"]]
    if "tfevents" in path.name:
        return list(_events(path.read_bytes()))
    raw = path.read_bytes().splitlines(keepends=True)
    lines = [line.decode() for line in raw]
    if path.suffix == ".csv":
        rows = [{}, *csv.DictReader(lines)]
    elif path.suffix == ".jsonl":
        rows = [json.loads(line) for line in lines]
    else:
        rows = [dict(field.split() for field in line.split("|")) for line in lines]
    return [Record(*pair) for pair in zip(raw, rows, strict=True)]


def update_of(scenario: Scenario, fields: dict) -> int:
    """The update, from 0, whose rate a row holds."""
    if scenario.framework == "sb3":
        return int(fields.get("time/total_timesteps") or fields["step"]) // ROLLOUT - 2
    if scenario.framework == "lightning":
        return int(fields["step"])
    if "step" in fields:
        done = int(fields["step"])
    else:
        done = (int(fields["epoch"]) - scenario.first_epoch + 1) * scenario.updates_per_epoch
    # A row that is written within an epoch comes before that epoch's step of the scheduler.
    is_after_step = scenario.logs_after_step and not (scenario.by_epoch and scenario.log_every)
    return done if is_after_step else done - 1


def logged_rates(scenario: Scenario, folder: Path) -> dict[int, float]:
    """The rate of each logged update."""
    rows = [record for path in log_files(folder) for record in records(path) if record.rate is not None]
    return {update_of(scenario, record.fields): record.rate for record in rows}


def cut_log(scenario: Scenario, folder: Path, into: Path, updates: int) -> None:
    """Write the log as it stood after so many updates."""
    path = log_files(folder)[0]
    kept = []
    for record in records(path):
        if record.rate is not None and update_of(scenario, record.fields) >= updates:
            break
        kept.append(record)
    shutil.rmtree(into, ignore_errors=True)
    into.mkdir()
    if path.name == STATE:
        progress = {"global_step": updates, "epoch": updates / scenario.updates_per_epoch}
        state = json.loads(path.read_text()) | progress | {"log_history": [record.fields for record in kept]}
        (into / path.name).write_text(json.dumps(state, indent=2))
    else:
        (into / path.name).write_bytes(b"".join(record.raw for record in kept))
