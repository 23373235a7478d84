"""`check`: known mistakes in a design, or in files and folders."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from schedlab.api.arguments import Count, Paths, as_design, listed
from schedlab.api.designs import Values, read_options
from schedlab.api.result import Progress, Result
from schedlab.api.traces import as_trace, is_log_file, trace_to_compare, with_rate
from schedlab.checks import harness
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.core.files import StrPath
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.frameworks.functions.offering import offer
from schedlab.frameworks.references import missing_source
from schedlab.pyreader.project import Folder
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from schedlab.checks.repository import CheckResult
    from schedlab.logs import Trace


def check(
    design: "Design | Schedule | Trace", trace: "Trace | Paths | None" = None, *, from_now: bool = False
) -> Result[list[Diagnostic]]:
    """The findings, worst first. A trace is compared with the rate, and the lessons are checked against its rewards.

    A trace in the place of the design gets the rules about the shape of its learning rate.
    """
    if not isinstance(design, Design | Schedule) and trace is None:
        from schedlab.checks.log_alone import check_log
        from schedlab.logs import Trace

        if isinstance(design, Trace):
            return Result(check_log(_with_a_rate(design)))
    design = as_design(design)
    read = trace_to_compare(trace)
    remarks = harness.log_remarks(design, read.value, from_now)
    return Result(harness.check(design, read.value, from_now), (*missing_source(design), *read.diagnostics, *remarks))


def _with_a_rate(trace: "Trace") -> "Trace":
    trace = with_rate(trace)
    trace.require("learning_rate")
    return trace


def check_paths(
    paths: Paths,
    trace: "Trace | Paths | None" = None,
    *,
    strict: bool = False,
    ignore: str | Iterable[str] = (),
    from_now: bool = False,
    skip_unrelated: bool = False,
    length: Count | None = None,
    values: Values | None = None,
    variant: str | None = None,
    arguments: str | Sequence[str] = (),
    assume: bool = True,
    processes: int = 1,
    progress: Progress | None = None,
) -> "Result[CheckResult]":
    """Check files and folders, with the keywords of `load`.

    A log among the paths serves as the `trace`. A log alone gets the rules about the shape of its learning rate.
    A single file that cannot be read raises. Among several, it is one of the result's `refusals`, and fails the check.
    """
    from schedlab.checks import repository

    logs = [] if skip_unrelated or trace is not None else list(filter(is_log_file, listed(paths)))
    paths = [path for path in listed(paths) if path not in logs]
    ignored = [ignore] if isinstance(ignore, str) else ignore
    if not paths:
        if not (alone := [trace] if trace is not None else logs):
            raise InputError(in_option("paths"), "There is nothing to check.", "Give a file, a folder or a log.")
        reads = [as_trace(each, "learning_rate") for each in alone]
        result = repository.check_logs([_with_a_rate(each.value) for each in reads], ignore=ignored, strict=strict)
        return Result(result, (*(said for each in reads for said in each.diagnostics), *result.diagnostics))
    read = trace_to_compare(logs or trace)
    result = repository.check_paths(
        paths,
        read_options(length, values, variant, arguments, assume),
        read.value,
        ignore=ignored,
        strict=strict,
        from_now=from_now,
        skip_unrelated=skip_unrelated,
        processes=processes,
        progress=progress,
    )
    if result.refusals and len(paths) == 1:
        raise result.refusals[0]
    if trace is None and not (logs or result.checked or result.not_followed) and (logged := _log_in(paths)):
        return check_paths([], logged, strict=strict, ignore=ignored)
    refusals = [refusal.diagnostic for refusal in result.refusals]
    offers = _functions_in(paths) if result.not_followed and not result.checked else []
    return Result(result, (*read.diagnostics, *result.diagnostics, *refusals, *offers))


def _log_in(paths: Sequence[StrPath]) -> "Trace | None":
    """The log of a single folder, if it has a learning rate."""
    if len(paths) == 1 and os.path.isdir(paths[0]):
        with suppress(InputError):
            return _with_a_rate(as_trace(paths[0], "learning_rate").value)
    return None


def _functions_in(paths: Sequence[StrPath]) -> list[Diagnostic]:
    """For a single folder in which no file could be followed, the functions that can be checked by themselves."""
    if len(paths) != 1 or not os.path.isdir(folder := paths[0]):
        return []
    hint = offer(Folder(folder), None, lambda path: os.path.normpath(os.path.join(folder, path)))
    return [info("functions-offered", "Some of its functions look like a schedule.", hint)] if hint else []
