"""`trace` and `status`: reading a log, and saying where its runs stand."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from schedlab.api.arguments import Paths, as_design, listed, require_choice
from schedlab.api.result import Progress, Result
from schedlab.core.diagnostics import worst_first
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.frameworks.references import missing_source
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from schedlab.forecast.lessons.status import Status
    from schedlab.logs import LogOptions, Trace

Wanted = Literal["reward", "learning_rate", "loss"]
Rows = Literal["episodes", "summaries"]
DecimalMark = Literal[".", ","]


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
    wanted = wanted or next((series for series, column in named.items() if column), "reward")
    return LogOptions(reward, step, learning_rate=rate, rows=rows, decimal=decimal, wanted=wanted, loss=loss)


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
    is named, or else the reward.
    """
    from schedlab import logs

    options = log_options(reward=reward, rate=rate, loss=loss, step=step, rows=rows, decimal=decimal, wanted=wanted)
    trace = logs.read_trace(path, options, progress)
    trace = replace(trace, paths=tuple(Path(each).absolute() for each in listed(path)))
    return Result(trace, trace.diagnostics)


def as_trace(given: "Trace | Paths", wanted: Wanted = "reward") -> "Result[Trace]":
    """A trace as it is, or the log at a path, with what its reader has to say."""
    from schedlab.logs import Trace

    if isinstance(given, Trace):
        return Result(given)
    if not isinstance(given, str | os.PathLike | Sequence):
        raise InputError(in_option("trace"), f"{quoted(given)} is not a log.", "Give a path, or a trace.")
    return read_trace(given, wanted=wanted)


def optional_trace(given: "Trace | Paths | None") -> "Result[Trace | None]":
    return Result(None) if given is None else as_trace(given)


def status(
    run: "Trace | Paths", design: Design | Schedule | None = None, *, progress: Progress | None = None
) -> "Result[Status]":
    """Where each run in a log stands. `design` stands in for a config that the run's folder does not have yet."""
    from schedlab.forecast.lessons.status import status_of
    from schedlab.render.status_sentences import run_notes

    read = as_trace(run)
    config = None if design is None else as_design(design)
    found = status_of(read.value, config, progress)
    of_configs = [each for each in found.diagnostics if each not in read.value.diagnostics]
    missing = missing_source(config) if config else []
    return Result(found, worst_first([*read.diagnostics, *missing, *of_configs, *run_notes(found)]))
