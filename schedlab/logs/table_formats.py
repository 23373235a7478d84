"""The readers of logs that are tables. Each says only what is particular to its format."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.logs import column_names
from schedlab.logs.delimited import Layout, find_layout, read_delimited
from schedlab.logs.files import LogFile
from schedlab.logs.json_records import is_json, read_history, read_json
from schedlab.logs.json_stream import from_first_value
from schedlab.logs.loggers import LOGGER, TRAINER_STATE_FILE
from schedlab.logs.numbers import TEXT, decimal_mark, to_numbers
from schedlab.logs.pipeline import Conventions, read_table
from schedlab.logs.reader import LogReader, TraceBuilder
from schedlab.logs.table import Table
from schedlab.logs.trace import LogOptions

_EPISODES = Conventions("episodes")
_SUMMARIES = Conventions("summaries", resumable=True)
_CUR_LR = re.compile(r"'cur_lr': ([\d.e+-]+)")


def _table(file: LogFile, builder: TraceBuilder) -> Table:
    return read_json(file, builder) if is_json(file.start.text) else read_delimited(file, builder)


def _header(file: LogFile) -> list[str]:
    layout = None if is_json(file.start.text) else find_layout(file.start.text)
    return layout.header or [] if layout else []


def _is_monitor(file: LogFile) -> bool:
    return re.match(r"\s*\"?#\s*\{.*t_start", file.start.text) is not None


def _monitor_run(file: LogFile) -> object:
    """Monitors in one folder that differ by a number are one run's environments."""
    return file.path.parent / re.sub(r"\d+", "*", file.path.name)


def _started(monitor: LogFile) -> float:
    found = re.search(r"t_start\W+(\d{1,12}(\.\d+)?)", monitor.start.text)
    return float(found[1]) if found else 0.0


def _read_monitors(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    """The episodes of several environments merge by time."""
    import pandas as pd

    run = str(_monitor_run(files[0]))
    if len(files) == 1:
        read_table(
            _table(files[0], builder), builder, run, Conventions("episodes", elapsed="t", started=_started(files[0]))
        )
        return
    parts = []
    times = []
    for file in files:
        if not {"r", "l", "t"} <= set(_header(file)):
            builder.leave_out(InputError(file.name, "It holds no episodes."))
            continue
        table = _table(file, builder)
        parts.append(cells := table.load(table.names, None))
        elapsed = np.nan_to_num(to_numbers(cells["t"], decimal_mark([cells["t"]], [], file.name)))
        times.append(elapsed + _started(file))
    if parts:
        merged = pd.concat(parts).fillna("").iloc[np.argsort(np.concatenate(times), kind="stable")]
        merged.index = range(1, len(merged) + 1)
        merged["t"] = pd.array([f"{time:.0f}" for time in np.sort(np.concatenate(times))], dtype=TEXT)
        read_table(Table.of(run, merged, "episode"), builder, run, Conventions("episodes", elapsed="t"))


def _is_rllib(file: LogFile) -> bool:
    marks = ("training_iteration", "episode_reward_mean", "episode_return_mean", "timesteps_total", "num_env_steps_s")
    text = file.start.text.lower()
    if is_json(text) and "time_total_s" not in text:  # A config's `stop` has these names too, but not all in a line.
        text = text.lstrip("[ \r\n").partition("\n")[0]
    return sum(mark in text for mark in marks) > 1 and (is_json(text) or len(_header(file)) > 1)


def _trial(file: LogFile) -> object:
    return file.path.parent if file.path.name in ("progress.csv", "result.json") else file.path


def _read_rllib(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    """progress.csv and result.json say the same, so a trial's folder is read from the smaller one."""
    file = min(files, key=lambda file: file.size)
    table = _with_learner_rate(_table(file, builder))
    if any(name.startswith(("last_result/", "trainable_name")) for name in table.names):
        what = "It lists an experiment's trials with their last results, and is not the log of one."
        builder.unusable["reward"] = InputError(file.name, what, "Give a trial's folder, or its progress.csv.")
        return
    read_table(table, builder, str(_trial(file)), _SUMMARIES)
    if builder.tracks:
        builder.note(
            "rewards-lag", "RLlib may average a row over episodes of earlier rows too, so its rewards can lag."
        )


def _with_learner_rate(table: Table) -> Table:
    """Early releases wrote the learner's figures into the one cell `info`, with a rate for each policy."""
    if "info" not in table.names:
        return table
    policies = max((len(_CUR_LR.findall(cell)) for cell in table.load(["info"], 5)["info"]), default=0)
    if not policies:
        return table
    rates = ["info/cur_lr", *(f"info/policy {number}/cur_lr" for number in range(2, policies + 1))]

    def load(wanted: Sequence[str], rows: int | None) -> Any:
        import pandas as pd

        cells = table.load([*(name for name in wanted if name not in ("info", *rates)), "info"], rows)
        found = [_CUR_LR.findall(cell) for cell in cells["info"]]
        for index, name in enumerate(rates):
            column = [row[index] if index < len(row) else "" for row in found]
            cells[name] = pd.Series(column, cells.index, dtype=TEXT)
        return cells

    return replace(table, names=[*table.names, *rates], load=load)


def _is_trainer_state(file: LogFile) -> bool:
    text = from_first_value(file.start.text)
    return is_json(text) and text.startswith("{") and '"log_history"' in text


def _trainer_run(file: LogFile) -> object:
    folder = file.path.parent
    return folder.parent if re.fullmatch(r"checkpoint-\d+", folder.name) else folder, file.path.name


def _read_trainer_state(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    """Each checkpoint repeats the history so far, so the largest has all of it."""
    file = max(files, key=lambda file: file.size)
    table, stated = read_history(file, builder, "log_history")
    planned = {"max_steps": stated["max_steps"]} if stated.get("max_steps", "").isdecimal() else {}
    conventions = replace(_SUMMARIES, settings=planned, stated=stated | {LOGGER: TRAINER_STATE_FILE})
    # The last record's train_loss is the mean of the whole run.
    read_table(table.without("train_loss"), builder, str(file.path), conventions)


# A date and a time, as GA3C or a spreadsheet writes them, then the reward and the length.
_GA3C_ROW = re.compile(r'"?\d[\w ./-]{6,16}[ T]\d\d?:\d\d[\d:. APM]*"?([,;\t])[" ]*[-−]?\d[\d.,]*"?\1[" ]*\d+"?\1?\s*')


def _ga3c_layout(file: LogFile) -> Layout | None:
    """GA3C writes no header. A table with one is read by its names."""
    lines = file.start.text[:2000].splitlines()[:8]
    for skip, line in enumerate(lines):
        if row := _GA3C_ROW.fullmatch(line):
            layout = find_layout(file.start.text)
            named = layout and layout.delimiter == row[1] and sum(map(bool, layout.header or ())) >= 3
            return None if named else Layout(row[1], skip, ["time", "reward", "length"], 3)
    return None


def _read_ga3c(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    read_table(read_delimited(files[0], builder, _ga3c_layout(files[0])), builder, str(files[0].path), _EPISODES)


def _is_download(file: LogFile) -> bool:
    triples = re.match(r"\s*\[\s*\[\s*[\d.e+]+\s*,\s*\d+\s*,\s*[^,\[\]]+\]", file.start.text) is not None
    return triples or [column_names.words(name) for name in _header(file)] == ["wall time", "step", "value"]


def _read_download(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    """The download does not say what its values are; only the name that TensorBoard gave the file may."""
    file = files[0]
    options = builder.options
    table = _table(file, builder)
    if not (values := column_names.matches("value", table.names)):
        return
    value = values[0]
    run, marked, tag = re.split(r"(tag[-_]|$)", file.path.stem, maxsplit=1)
    if not marked:
        tag = " ".join(column_names.words(run).split()[-3:])
    chosen = (options.reward or options.learning_rate or "").lower()
    if chosen and chosen != tag.lower():
        tag = value
    elif not marked and not chosen and not column_names.names_a_series([tag]):
        tag = value
        what = f"It does not say what its values are. They are taken as {options.noun_of(options.wanted).some}."
        builder.note("series-assumed", what, at=Location(file.name))
    if tag not in table.names:
        table = Table.of(table.name, table.load(table.names, None).rename(columns={value: tag}), table.unit)
    read_table(table, builder, str(file.path), _SUMMARIES)


def _is_wandb(file: LogFile) -> bool:
    return "__min" in file.start.text.lower() and any(name.lower().endswith("__min") for name in _header(file))


def _read_wandb(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    """A chart's export has the x axis, and `run - metric` for each line, with its range beside it."""
    table = _table(files[0], builder)
    lower = {name.lower() for name in table.names}
    plain = [name for name in table.names if " - " not in name and "__" not in name] or table.names
    axis = (column_names.matches("step", plain) or plain)[0]
    runs: dict[str, dict[str, str]] = {}
    for name in table.names:
        run, _, metric = name.rpartition(" - ")
        if f"{name.lower()}__min" in lower and metric.lower() not in ("_step", "step"):
            runs.setdefault(run, {axis: "step"})[name] = metric
    if "step" not in axis.lower():
        what = f"The x axis is {quoted(axis)}, and is taken as steps."
        builder.note("steps-assumed", what, "Export the chart against steps.")
    elif axis.lower() == "step":
        what = "Weights & Biases' Step may count calls of log()."
        builder.note("steps-doubted", what, "If so, export the chart against your own step.")
    cells = table.load(list(dict.fromkeys([axis, *(name for names in runs.values() for name in names)])), None)
    for run, names in runs.items():
        own = cells[list(names)].rename(columns=names)
        own = own[(own.iloc[:, 1:] != "").any(axis=1)]  # The other rows are other runs'.
        read_table(Table.of(table.name, own), builder, f"{files[0].path} {run}")


def _is_table(file: LogFile) -> bool:
    text = file.start.text
    if not is_json(text):
        return find_layout(text) is not None
    if from_first_value(text).startswith("["):
        return True
    columns = re.findall(r'"([^"\\]{1,80})"\s*:\s*(?:\[\s*(?:-?\d|NaN|null)|\{\s*"0")', text)
    keys = re.findall(r'"([^"\\]{1,80})"\s*:\s*-?\d', text)
    repeated = list({key for key in keys[:500] if keys[:500].count(key) > 1})
    # A config names a rate too, and may list several.
    logged = [name for name in columns if not column_names.matches("learning_rate", [name])]
    counted = any(column_names.matches(role, repeated + columns) for role in ("step", "iteration", "epoch", "episode"))
    if counted or re.search(r"\}\s*\n\{", text):
        logged = columns + keys[:500]
    return column_names.names_a_series(logged)


def names_its_series(file: LogFile, options: LogOptions) -> bool:
    names = _header(file) or re.findall(r'"([^"\\]{1,80})"\s*:', file.start.text)[:500]
    chosen = {name.lower() for name in (options.reward, options.learning_rate, options.loss) if name}
    return column_names.names_a_series(names) or not chosen.isdisjoint(map(str.lower, names))


def is_repeated(file: LogFile, paths: Collection[PurePosixPath]) -> bool:
    """Whether another of a folder's files has the same rows, or those and newer ones."""
    folder = file.path.parent
    if re.fullmatch(r"\d{8}_\d{6}\.json", file.path.name):  # mmengine writes its training rows twice.
        return folder / "scalars.json" in paths
    # Until a run of LLaMA-Factory ends, the Trainer's state is only in the checkpoints.
    is_checkpoint = file.path.name == TRAINER_STATE_FILE and folder.name.startswith("checkpoint-")
    is_running = folder.parent / TRAINER_STATE_FILE not in paths
    return is_checkpoint and is_running and folder.parent / "trainer_log.jsonl" in paths


def _read_table(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    read_table(_widened(_table(files[0], builder)), builder, str(files[0].path))


def _widened(table: Table) -> Table:
    """MLflow and tbparse write a row for each value, beside its name. Each name becomes a column."""
    tags, values = (column_names.matches(role, table.names) for role in ("value's name", "value"))
    keys = [name for role in ("run", "step", "epoch") for name in column_names.matches(role, table.names)[:1]]
    if not (tags and values and keys) or column_names.names_a_series(table.names):
        return table
    long = table.load([*keys, tags[0], values[0]], None)
    if long[tags[0]].nunique() * len(long[keys].drop_duplicates()) > limits.TABLE_LINES:
        what = f"With a column for each {quoted(tags[0])}, it has more than the limit of {limits.TABLE_LINES:,} values."
        raise InputError(table.name, what, "Keep the rows of the metrics that matter.")
    long = long[~long[tags[0]].isin(["", *keys])]
    wide = long.groupby([*keys, tags[0]], sort=False)[values[0]].last().unstack(fill_value="")
    lines = long.drop_duplicates(keys)[keys]
    return Table.of(table.name, lines.join(wide, on=keys).fillna(""))


MONITOR = LogReader("Stable-Baselines3 monitor", _is_monitor, _read_monitors, _monitor_run)
RLLIB = LogReader("RLlib results", _is_rllib, _read_rllib, _trial)
TRAINER_STATE = LogReader("Hugging Face trainer state", _is_trainer_state, _read_trainer_state, _trainer_run)
GA3C = LogReader("GA3C results", lambda file: _ga3c_layout(file) is not None, _read_ga3c)
DOWNLOAD = LogReader("TensorBoard download", _is_download, _read_download)
WANDB = LogReader("Weights & Biases export", _is_wandb, _read_wandb)
TABLE = LogReader("Table", _is_table, _read_table)
