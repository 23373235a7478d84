"""`check`: known mistakes in a design, or in files and folders."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from schedlab.api.arguments import Count, Paths, as_design, listed
from schedlab.api.designs import Values, read_options
from schedlab.api.result import Progress, Result
from schedlab.api.traces import optional_trace
from schedlab.checks import harness
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.files import StrPath
from schedlab.design.model import Design
from schedlab.frameworks.functions.offering import offer
from schedlab.frameworks.references import missing_source
from schedlab.pyreader.project import Folder
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from schedlab.checks.repository import CheckResult
    from schedlab.logs import Trace


def check(
    design: Design | Schedule, trace: "Trace | Paths | None" = None, *, from_now: bool = False
) -> Result[list[Diagnostic]]:
    """The findings, worst first. With a trace, the lessons are checked against its rewards too."""
    design = as_design(design)
    read = optional_trace(trace)
    return Result(harness.check(design, read.value, from_now), (*missing_source(design), *read.diagnostics))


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

    A single file that cannot be read raises. Among several, it is one of the result's `refusals`, and fails the check.
    """
    from schedlab.checks import repository

    read = optional_trace(trace)
    result = repository.check_paths(
        listed(paths),
        read_options(length, values, variant, arguments, assume),
        read.value,
        ignore=[ignore] if isinstance(ignore, str) else ignore,
        strict=strict,
        from_now=from_now,
        skip_unrelated=skip_unrelated,
        processes=processes,
        progress=progress,
    )
    if result.refusals and len(listed(paths)) == 1:
        raise result.refusals[0]
    refusals = [refusal.diagnostic for refusal in result.refusals]
    offers = _functions_in(listed(paths)) if result.not_followed and not result.checked else []
    return Result(result, (*read.diagnostics, *result.diagnostics, *refusals, *offers))


def _functions_in(paths: Sequence[StrPath]) -> list[Diagnostic]:
    """For a single folder in which no file could be followed, the functions that can be checked by themselves."""
    if len(paths) != 1 or not os.path.isdir(folder := paths[0]):
        return []
    hint = offer(Folder(folder), None, lambda path: os.path.normpath(os.path.join(folder, path)))
    return [info("functions-offered", "Some of its functions look like a schedule.", hint)] if hint else []
