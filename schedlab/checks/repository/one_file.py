"""The check of one file, in all its variants."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from schedlab.checks import harness
from schedlab.checks.repository import relevance, silencing
from schedlab.checks.repository.positions import Positions, in_design_file
from schedlab.checks.repository.results import NOT_FOLLOWED, FileResult
from schedlab.core import limits
from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.location import Location
from schedlab.design import file as design_file
from schedlab.design.model import Design
from schedlab.design.origin import in_one_line
from schedlab.frameworks.adapter import Format
from schedlab.frameworks.detection import format_of
from schedlab.frameworks.entry_points import is_no_training
from schedlab.frameworks.functions.pointers import pointer_in
from schedlab.frameworks.importing import (
    file_source,
    import_file,
    import_launched,
    import_source,
    offering_for,
    origin_format,
    with_function,
)
from schedlab.frameworks.lint import MORE_FINDINGS
from schedlab.frameworks.references import missing_source, with_source_on_disk
from schedlab.frameworks.registry import frameworks_with
from schedlab.frameworks.source import Imported, NeedsValues, ReadOptions, Source, TrainerStops
from schedlab.frameworks.stored import ASSUMPTION
from schedlab.pyreader.project import Folder

if TYPE_CHECKING:
    from schedlab.logs import Trace


@dataclass(frozen=True)
class Job:
    path: str
    options: ReadOptions
    trace: "Trace | None"
    is_named: bool
    """The user says that it holds a schedule, so a refusal is an error."""
    folder: str | None = None
    """The one that it was found in."""
    is_alone: bool = False
    """Nothing else is checked, so there is room for all that the reader has to say."""
    from_now: bool = False


def check_file(job: Job) -> FileResult:
    """Never raises, so that one file cannot hide the others."""
    try:
        return _check_named(job) if job.is_named else _check_found(job)
    except InputError as error:
        return refused(job, error)
    except Exception as error:
        return crashed(job, f"{type(error).__name__}: {str(error)[:200]}")


def crashed(job: Job, cause: str) -> FileResult:
    return refused(job, InputError(job.path, f"schedlab failed on this file ({cause}).", "Please report it."))


def refused(job: Job, error: InputError) -> FileResult:
    if job.is_named:
        return FileResult(job.path, refusal=InputError(error.location, error.what, error.hint))
    result = FileResult(job.path)
    _add_refusal(result, Positions(Source(job.path, "")), error)
    return result


def _check_named(job: Job) -> FileResult:
    if not os.path.isdir(job.path) and not job.path.lower().endswith(".zip"):
        path, options = with_function(job.path, job.options)
        source = file_source(path)
        with offering_for(source, options):
            return _check_source(replace(job, path=str(path), options=options), source)
    imported = import_file(job.path, job.options)
    if (origin := imported.design.origin) is None:
        raise InputError(job.path, "Its entry point is a design file.", "Give that file.")
    entry = Source.from_origin(origin)
    entry = replace(entry, name=os.path.normpath(os.path.join(job.path, entry.folder, entry.name)))
    result = FileResult(entry.name, was_checked=True)
    _add_run(result, job, entry, origin_format(imported.design), imported)
    return result


def _check_source(job: Job, source: Source) -> FileResult:
    if pointer_in(job.options.variant):
        script, imported = source, import_source(source, job.options)
    elif launched := import_launched(source, job.options):
        script, imported = launched
    else:
        with source.locating_errors():
            return _check_variants(job, source, format_of(source))
    result = FileResult(script.name, was_checked=True)
    _add_run(result, job, script, origin_format(imported.design), imported)
    return result


def _check_found(job: Job) -> FileResult:
    try:
        words = relevance.first_words(job.path)
    except OSError as error:
        raise InputError(job.path, f"It cannot be read: {error.strerror}.") from None
    result = FileResult(job.path)
    inside = os.path.relpath(job.path, job.folder) if job.folder else job.path
    if not relevance.may_train(job.path, words) or relevance.is_for_other_work(inside, words):
        return result
    source = Source(job.path, "")
    format = None
    try:
        source = file_source(job.path)
        if relevance.is_library(source):
            return result
        format = format_of(source)
        if relevance.is_misread(source, format):
            format = None
            raise InputError(job.path, "It runs no trainer that schedlab knows.")
        return _check_variants(job, source, format)
    except TrainerStops as error:
        _add_refusal(result, Positions(source), error)
        return result
    except InputError as error:
        if wider := _in_whole_folder(source, job.folder):
            with suppress(InputError):
                return _check_variants(job, wider, format_of(wider))
        if is_no_training(inside, words) and not relevance.holds_settings(words):
            return result
        if _is_design(source) or relevance.seems_to_schedule(error, format, source, words):
            _add_refusal(result, Positions(source), error)
        return result


def _is_design(source: Source) -> bool:
    """One that says so. Other programs have `schedules` too."""
    try:
        return not source.name.endswith(".py") and design_file.is_design(source.data) and "schedlab" in source.data
    except InputError:
        return False


def _in_whole_folder(source: Source, folder: str | None) -> Source | None:
    """Nothing may mark a project's root, and then a script's imports can lie anywhere in the folder that was given."""
    if folder is None or not isinstance(source.project, Folder) or not source.name.endswith((".py", ".ipynb")):
        return None
    whole = Folder(folder)
    if whole.root not in source.project.root.parents:
        return None
    home = Path(source.project.root, source.folder).relative_to(whole.root)
    return replace(source, project=whole, folder=home.as_posix())


def _check_variants(job: Job, source: Source, format: Format | None) -> FileResult:
    first = import_source(source, job.options, format)
    result = FileResult(job.path, was_checked=True)
    if job.options.variant is not None or len(first.variants) < 2:
        _add_run(result, job, source, format, first)
        return result
    labels = first.variants[: limits.CHECKED_VARIANTS]
    opened = first.design.origin and first.design.origin.variant
    for label in labels:
        try:
            run = first if label == opened else import_source(source, replace(job.options, variant=label), format)
            _add_run(result, job, source, format, run, label)
        except InputError as error:
            _add_refusal(result, Positions(source), error, label)
    if len(labels) < len(first.variants):
        message = f"Only its first {len(labels)} variants are checked."
        hint = Hint("Name any other with ", Option("variant"), ".")
        result.notes.append(warning("variants-cut", message, hint, Location(job.path)))
    elif job.is_alone:
        result.notes.append(info("variants-checked", f"All {len(labels)} variants are checked."))
    return result


def _add_run(
    result: FileResult, job: Job, source: Source, format: Format | None, imported: Imported, variant: str | None = None
) -> None:
    """What an earlier variant had in the same place is not said again with other numbers."""
    design = imported.design if format else with_source_on_disk(imported.design, Path(job.path))
    findings = harness.check(design, job.trace, job.from_now)
    is_first = variant is None or variant == imported.variants[0]
    if job.is_alone and is_first:
        owners = frameworks_with(format) if format else ()
        said = {MORE_FINDINGS, *(rule.code for framework in owners for rule in framework.rules)}
        result.notes += [each for each in imported.diagnostics if each.code not in said]
    result.notes += [each.in_file(job.path) for each in missing_source(design)]
    for remark in harness.log_remarks(design, job.trace, job.from_now):
        of_variant = f" This is in the variant {variant}." if variant else ""
        remark = replace(remark, message=remark.message + of_variant)
        result.notes.append(remark if job.is_alone else remark.in_file(job.path))
    earlier = {_spot(finding) for finding in (*result.findings, *result.silenced)}
    for finding in findings:
        positions = Positions(source)
        if format is None:
            positions, finding = _of_design_file(finding, design, source)
        if _spot(positions.placed(finding)) in earlier:
            continue
        if variant is not None and (finding.location.schedule or finding.location.lesson):
            finding = replace(finding, message=f"{finding.message} This is in the variant {variant}.")
        _add(result, positions, finding, result.findings)
    if design.origin is not None and format is not None:
        result.loaded |= {os.path.realpath(Positions(source).project_path(file.name)) for file in design.origin.files}
        if design.origin.assumptions and not job.is_alone and is_first:
            read_with = in_one_line(design.origin.assumptions)
            result.assumed.append(info(ASSUMPTION, f"{source.name} was read with {read_with}."))


def _of_design_file(finding: Diagnostic, design: Design, file: Source) -> tuple[Positions, Diagnostic]:
    """A finding about a curve or a lesson is the design file's. One about a source that it names is that file's."""
    is_of_source = finding.location.schedule is None and finding.location.lesson is None
    if not is_of_source or design.origin is None or design.loading.source is None:
        return Positions(file), in_design_file(finding, file)
    source = Source.from_origin(design.origin)
    path = str(design.loading.source) if os.path.isabs(file.name) else os.path.relpath(design.loading.source)
    if os.path.isdir(path) or path.lower().endswith(".zip"):
        path = os.path.normpath(os.path.join(path, source.path))
    return Positions(replace(source, name=path)), finding


def _spot(finding: Diagnostic) -> tuple[object, ...]:
    return finding.file, finding.location.cell, finding.line, finding.code, finding.severity, finding.place


def _add_refusal(result: FileResult, positions: Positions, error: InputError, variant: str | None = None) -> None:
    """What the trainer stops on is an error. Any other refusal only says that the file was not followed."""
    reason = error.what
    if not positions.is_own(error.location.file):
        reason += f" It is reached from {result.path}."
    if variant is not None:
        reason += f" This is in the variant {variant}."
    if isinstance(error, TrainerStops):
        result.was_checked = True
        _add(result, positions, replace(error.diagnostic, message=reason), result.findings)
        return
    hint = error.hint if isinstance(error, NeedsValues) else ""
    _add(result, positions, info(NOT_FOLLOWED, reason, hint, error.location), result.not_followed)


def _add(result: FileResult, positions: Positions, finding: Diagnostic, kept: list[Diagnostic]) -> None:
    text = positions.text(finding.file)
    placed = positions.placed(finding)
    line = positions.line_in_text(placed)
    if silencing.is_silenced(finding.code, text, line):
        result.silenced.append(placed)
    else:
        kept.append(placed)
        result.notes += [
            warning("code-unknown", note, at=replace(placed.location, subject=""))
            for note in silencing.misspelt_codes(text, line)
        ]
