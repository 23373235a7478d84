"""`trace`: reading a log."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from schedlab.api.arguments import Paths, listed, require_choice
from schedlab.api.result import Progress, Result
from schedlab.core.errors import InputError, quoted
from schedlab.core.files import StrPath
from schedlab.core.location import in_option

if TYPE_CHECKING:
    from schedlab.logs import LogOptions, Trace

Wanted = Literal["reward", "learning_rate", "loss"]
Rows = Literal["episodes", "summaries"]
DecimalMark = Literal[".", ","]
_NO_LOGS = (".zip", ".py", ".ipynb", ".yaml", ".yml", ".sh")
_HEAD = 65_536


def log_options(
    *,
    reward: str | None = None,
    rate: str | None = None,
    loss: str | None = None,
    step: str | None = None,
    rows: Rows | None = None,
    decimal: DecimalMark | None = None,
    wanted: Wanted | None = None,
) -> "LogOptions":
    from schedlab.logs import LogOptions

    require_choice(rows, "rows", (None, "episodes", "summaries"))
    require_choice(decimal, "decimal", (None, ".", ","))
    require_choice(wanted, "wanted", (None, "reward", "learning_rate", "loss"))
    named: dict[Wanted, str | None] = {"reward": reward, "loss": loss, "learning_rate": rate}
    wanted = wanted or next((series for series, column in named.items() if column), None)
    options = LogOptions(reward, step, learning_rate=rate, rows=rows, decimal=decimal, loss=loss)
    return replace(options, wanted=wanted) if wanted else replace(options, is_asked_for=False)


def read_trace(
    path: Paths,
    *,
    reward: str | None = None,
    rate: str | None = None,
    loss: str | None = None,
    step: str | None = None,
    rows: Rows | None = None,
    decimal: DecimalMark | None = None,
    wanted: Wanted | None = None,
    progress: Progress | None = None,
) -> "Result[Trace]":
    """The series in a log, a results folder or its zip. Several paths are pooled. The keywords overrule the reader.

    `wanted` is the series that matters most, which unnamed values are taken for. By default it is the one whose column
    is named. With neither, rewards come first, and a list of numbers must say what it is by its file's name.
    """
    from schedlab import logs

    options = log_options(reward=reward, rate=rate, loss=loss, step=step, rows=rows, decimal=decimal, wanted=wanted)
    trace = logs.read_trace(path, options, progress)
    trace = replace(trace, paths=tuple(Path(each).absolute() for each in listed(path)))
    return Result(trace, trace.diagnostics)


def as_trace(given: "Trace | Paths", wanted: Wanted | None = None) -> "Result[Trace]":
    """A trace as it is, or the log at a path, with what its reader has to say."""
    from schedlab.logs import Trace

    if isinstance(given, Trace):
        return Result(given)
    if not isinstance(given, str | os.PathLike | Sequence):
        raise InputError(in_option("trace"), f"{quoted(given)} is not a log.", "Give a path, or a trace.")
    return read_trace(given, wanted=wanted)


def optional_trace(given: "Trace | Paths | None", wanted: Wanted | None = None) -> "Result[Trace | None]":
    return Result(None) if given is None else as_trace(given, wanted)


def with_rate(trace: "Trace") -> "Trace":
    """A folder is read in one format, and its rewards and its learning rate may lie in two."""
    from schedlab import logs

    if trace.series("learning_rate") is not None or trace.options.wanted == "learning_rate":
        return trace
    if not any(path.is_dir() or path.suffix.lower() == ".zip" for path in trace.paths):
        return trace
    try:
        other = logs.read_trace(trace.paths, replace(trace.options, wanted="learning_rate", reward=None))
    except InputError:
        return trace
    rates = tuple(series for series in other.logged if series.name.startswith("learning_rate"))
    if len(trace.runs) == len(other.runs) == 1:
        rates = tuple(series._replace(run=trace.runs[0]) for series in rates)
    return replace(trace, logged=trace.logged + rates) if rates else trace


def trace_to_compare(given: "Trace | Paths | None", wanted: Wanted | None = None) -> "Result[Trace | None]":
    """The log with its learning rate, wherever a folder has that."""
    if given is None:
        return Result(None)
    read = as_trace(given, wanted)
    return Result(with_rate(read.value), read.diagnostics)


def is_log_file(path: StrPath) -> bool:
    """A zip may as well be a project, so it is not taken for a log."""
    name = os.fspath(path)
    if not os.path.isfile(name) or name.lower().endswith(_NO_LOGS):
        return False
    from schedlab.logs import is_log

    with suppress(OSError), open(name, "rb") as file:
        return is_log(name, file.read(_HEAD))
    return False


def is_run(path: StrPath) -> bool:
    """Whether it is a folder that does not open as a design: one with no training script and no config of ML-Agents."""
    from schedlab.frameworks.entry_points import entry_points
    from schedlab.logs import RUN_CONFIG
    from schedlab.pyreader.project import Folder

    return os.path.isdir(path) and not Path(path, RUN_CONFIG).exists() and not entry_points(Folder(path))
