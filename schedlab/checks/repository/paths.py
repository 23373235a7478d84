"""The check of all the paths that were given, with each finding once."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from schedlab.checks.repository import walk, workers
from schedlab.checks.repository.one_file import Job, refused
from schedlab.checks.repository.results import CheckResult, FileResult
from schedlab.checks.repository.silencing import known_codes
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.core.files import StrPath
from schedlab.core.location import NOWHERE
from schedlab.frameworks.source import ReadOptions

if TYPE_CHECKING:
    from schedlab.logs import Trace


def check_paths(
    paths: Sequence[StrPath],
    options: ReadOptions,
    trace: "Trace | None" = None,
    *,
    ignore: Iterable[str] = (),
    strict: bool = False,
    from_now: bool = False,
    skip_unrelated: bool = False,
    processes: int = 1,
    progress: Callable[[float], None] | None = None,
) -> CheckResult:
    """With `skip_unrelated`, files that are named are treated as those of a folder are."""
    ignored = known_codes(ignore)
    if from_now:
        from schedlab.runs.resuming import require_one_run

        require_one_run(trace)
    jobs, results = _jobs([os.fspath(path) for path in paths], options, trace, skip_unrelated)
    jobs = [replace(job, from_now=from_now) for job in jobs]
    # A log would be copied to another process for every file.
    for done, result in enumerate(workers.results(jobs, 1 if trace else processes), 1):
        results.append(result)
        if progress:
            progress(done / len(jobs))
    return _gathered(results, ignored, strict)


def check_logs(traces: Sequence["Trace"], *, ignore: Iterable[str] = (), strict: bool = False) -> CheckResult:
    """Logs that have no plan beside them."""
    from schedlab.checks.log_alone import check_log, remarks

    results = [FileResult(trace.name, True, check_log(trace), notes=remarks(trace)) for trace in traces]
    return _gathered(results, known_codes(ignore), strict)


def _jobs(
    paths: list[str], options: ReadOptions, trace: "Trace | None", skip_unrelated: bool
) -> tuple[list[Job], list[FileResult]]:
    """One for each file, however often it is reached; and the results of the folders that cannot be listed."""
    is_one_run = options.variant is not None or bool(options.arguments)
    if is_one_run and len(paths) > 1:
        raise InputError(NOWHERE, "A variant or a command line describes one run.", "Give one path with it.")
    jobs: dict[str, Job] = {}
    closed: list[FileResult] = []

    def cannot_list(error: OSError) -> None:
        job = Job(error.filename, options, trace, is_named=error.filename in paths)
        closed.append(refused(job, InputError(job.path, f"It cannot be read: {error.strerror}.", "Check the path.")))

    for path in paths:
        if os.path.isdir(path) and not is_one_run:
            for file in walk.files_in(path, cannot_list):
                jobs.setdefault(os.path.realpath(file), Job(file, options, trace, is_named=False, folder=path))
        elif not skip_unrelated or is_one_run or not os.path.lexists(path):
            jobs[os.path.realpath(path)] = Job(path, options, trace, is_named=True, is_alone=len(paths) == 1)
        elif walk.is_candidate(path):
            jobs.setdefault(os.path.realpath(path), Job(path, options, trace, is_named=False))
    return list(jobs.values()), closed


def _gathered(results: list[FileResult], ignored: frozenset[str], strict: bool) -> CheckResult:
    # A config that a script loads means nothing by itself, and has been checked there.
    loaded = {path for result in results for path in result.loaded}
    results = [_as_a_part(result) if os.path.realpath(result.path) in loaded else result for result in results]
    findings = _once(finding for result in results for finding in result.findings)
    not_followed = _once(finding for result in results for finding in result.not_followed)
    silenced = _once(finding for result in results for finding in result.silenced)
    silenced += [finding for finding in (*findings, *not_followed) if finding.code in ignored]
    return CheckResult(
        findings=tuple(sorted((each for each in findings if each.code not in ignored), key=lambda f: f.file or "")),
        not_followed=tuple(each for each in not_followed if each.code not in ignored),
        refusals=tuple(result.refusal for result in results if result.refusal),
        diagnostics=tuple(dict.fromkeys(note for result in results for note in _notes(result, ignored))),
        checked=tuple(result.path for result in results if result.was_checked),
        skipped=sum(not (r.was_checked or r.not_followed or r.silenced or r.refusal) for r in results),
        silenced=len(silenced),
        strict=strict,
    )


def _as_a_part(result: FileResult) -> FileResult:
    is_config = not result.was_checked and not result.path.endswith(".py")
    return replace(result, not_followed=[]) if is_config else result


def _notes(result: FileResult, ignored: frozenset[str]) -> list[Diagnostic]:
    """Among many files, what one was read with is told only beside its findings."""
    has_findings = any(finding.code not in ignored for finding in result.findings)
    return [*result.notes, *result.assumed] if has_findings else result.notes


def _once(findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Two scripts can reach the same line of a module."""
    first: dict[tuple[object, ...], Diagnostic] = {}
    for each in findings:
        first.setdefault(
            (os.path.realpath(each.file or ""), each.location.cell, each.line, each.code, each.message), each
        )
    return list(first.values())
