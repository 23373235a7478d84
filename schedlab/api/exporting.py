"""`export`: a design as a trainer's config or module, or as an edit of the user's own files."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from schedlab.api.arguments import Paths, as_design
from schedlab.api.result import Result
from schedlab.api.saving_exports import save_export
from schedlab.api.traces import optional_trace
from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.files import StrPath
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_design, in_option
from schedlab.design.model import Design
from schedlab.design.secrets import WITHHELD
from schedlab.frameworks import Export, ExportOptions, export_design, registry
from schedlab.frameworks.adapter import Target
from schedlab.frameworks.exporting import default_target, target_named
from schedlab.frameworks.functions.pointers import file_of
from schedlab.frameworks.importing import file_source, import_source, origin_format
from schedlab.frameworks.references import missing_source, recorded_variant, with_source_in
from schedlab.frameworks.source import Source
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.fidelity import Mode, Tolerance

if TYPE_CHECKING:
    from schedlab.logs import Trace

DEFAULT_TARGET = "default-target"
BETTER_TARGET = "better-target"


def export(
    design: Design | Schedule,
    to: str | None = None,
    *,
    into: StrPath | Source | None = None,
    tolerance: float | str | None = None,
    tolerance_mode: Mode = "peak",
    new: bool = False,
    param: str | None = None,
    variant: str | None = None,
    grid: Mapping[str, Design | Schedule] | None = None,
    trace: "Trace | Paths | None" = None,
    from_now: "Trace | bool | None" = None,
    new_run: bool = False,
    avoid_leaps: bool = False,
    out: StrPath | None = None,
    **own: str | bool | dict[str, object] | None,
) -> Result[Export]:
    """The design for the target `to`: by default that of `into`, or the one that the design came from.

    `into` is a file of the user's to change, and `variant` the run in it. `grid` has designs by label, for one search.
    With `from_now`, the export resumes a run: the one in `trace`, or the trace that is given as `from_now` itself.
    With `new_run`, it starts that run's training anew, without the bases that only avoid a leap at a resume.
    Further keywords are the targets' own options. Nothing is written but `out`.
    """
    design = as_design(design)
    _check_options(own, new, into)
    into = into if into is None or isinstance(into, Source) else file_of(into)
    run = _logged_run(trace, from_now, new_run, avoid_leaps)
    to = to or (_target_of(run.value) if into is None else None)
    named = None if to is None else target_named(to)
    base = into if into is None or isinstance(into, Source) else file_source(into)
    about_the_source: list[Diagnostic] = []
    if base is not None:
        design, about_the_source = with_source_in(design, base)
    elif not new:
        _require_source(design, named)
        hint = Hint("To put the edit into it, give it with ", Option("into"), ".")
        about_the_source = [replace(each, hint=hint) for each in missing_source(design)]
    target = named or target_named(default_target(design, base))
    options = ExportOptions(
        into=base,
        new=new,
        variant=variant or _own_run_in(base, design, target),
        tolerance=Tolerance.chosen(None if tolerance is None else str(tolerance), tolerance_mode),
        schedule=param,
        grid={label: as_design(each) for label, each in (grid or {}).items()},
        own={name: json.dumps(value) if isinstance(value, dict) else value for name, value in own.items()},
    )
    if run.value is None:
        exported = export_design(design, target.name, options)
    elif new_run:
        exported = _starting_anew(design, run.value, target, options)
    else:
        exported = _resuming(design, run.value, target, options, avoid_leaps)
    about_the_target = _about_the_target(target, exported, is_default=named is None)
    exported = exported.noting(*about_the_target, *about_the_source, *_withheld_values(exported))
    if out is not None:
        inputs = [*([] if into is None or isinstance(into, Source) else [Path(into)])]
        inputs += run.value.paths if run.value else ()
        exported = save_export(exported, Path(out), [design, *options.grid.values()], inputs)
    return Result(exported, (*run.diagnostics, *exported.diagnostics))


def _check_options(own: Mapping[str, object], new: bool, into: object) -> None:
    declared = sorted({option.name for target in registry.targets().values() for option in target.options})
    for name in own:
        if name not in declared:
            raise InputError("", f"An export has no option {quoted(name)}.", suggestion(name, declared))
    if new and into is not None:
        hint = Hint("Leave out ", Option("new"), " or ", Option("into"), ".")
        raise InputError(in_option("new"), "An export cannot be a new file and go into a config.", hint)


def _logged_run(
    trace: "Trace | Paths | None", from_now: "Trace | bool | None", new_run: bool, avoid_leaps: bool
) -> "Result[Trace | None]":
    if trace is None and not from_now and not avoid_leaps:
        return Result(None)
    from schedlab.runs.resuming import require_one_run, require_resume

    require_resume(avoid_leaps, bool(from_now))
    if bool(from_now) == new_run:
        hint = Hint("Choose either ", Option("from_now", True), " or ", Option("new_run", True), ".")
        raise InputError(in_option("trace"), "An export takes a run to resume it, or to start it anew.", hint)
    read = optional_trace(trace if isinstance(from_now, bool | None) else from_now)
    return Result(require_one_run(read.value), read.diagnostics)


def _target_of(run: "Trace | None") -> str | None:
    """That of the export which a run was trained with."""
    if run is None:
        return None
    from schedlab.runs.exported_runs import exported_by

    made_by = exported_by(run)
    return made_by.target if made_by else None


def _require_source(design: Design, target: Target | None) -> None:
    """Refuse an export that would go back into a source which the design names, but which is not at hand."""
    home = origin_format(design)
    if design.source is None or home is None:
        return
    # A script's design becomes a module of its own, which takes nothing from the script.
    if home.syntax == "python" or (target is not None and home.name not in target.formats):
        return
    hint = Hint("Give that file with ", Option("into"), ", or choose ", Option("new", True), ".")
    raise InputError(in_design("source"), design.source.why_missing, hint)


def _own_run_in(into: Source | None, design: Design, target: Target) -> str | None:
    """The run that the design was read from, in a changed copy of its source."""
    read = design.origin or design.source
    if into is None or read is None or read.variant is None or "variant" not in target.heeds:
        return None
    if design.origin is not None and design.origin.is_from(into.text):
        return None
    with suppress(InputError):
        variants = import_source(into).variants
        # The source itself gets the label even where that is gone, so that it asks for another.
        is_source = len(variants) > 1 and PurePath(into.name).name == read.name
        return read.variant if is_source else recorded_variant(design, variants)
    return None


def _withheld_values(exported: Export) -> list[Diagnostic]:
    command = exported.command if exported.is_edit else exported.text
    if not re.search(rf"[= /]{WITHHELD}\b", command):
        return []
    message = f"The design file keeps no secrets, so the command has the word {WITHHELD} for each."
    return [warning("secret-withheld", message, "Put yours in its place.")]


def _resuming(design: Design, run: "Trace", target: Target, options: ExportOptions, avoid_leaps: bool) -> Export:
    from schedlab.runs.exported_runs import export_to_resume, is_exported
    from schedlab.runs.resuming import resume_diagnostics, run_folder, without_leaps

    design, changes = without_leaps(design, run) if avoid_leaps else (design, [])
    said = [*changes, *resume_diagnostics(design, run)]
    if is_exported(run) and "resume" in target.heeds:
        exported = export_to_resume(design, run, target, options)
    else:
        exported = export_design(design, target.name, replace(options, resume=run_folder(run)))
    return replace(exported, diagnostics=(*said, *exported.diagnostics))


def _starting_anew(design: Design, run: "Trace", target: Target, options: ExportOptions) -> Export:
    from schedlab.runs.exported_runs import with_own_options
    from schedlab.runs.first_bases import with_first_bases

    design, restored = with_first_bases(design, run)
    options = replace(options, new_run=True)
    return export_design(design, target.name, with_own_options(options, run, target)).noting(*restored)


def _about_the_target(target: Target, exported: Export, is_default: bool) -> list[Diagnostic]:
    said = []
    if is_default:
        hint = Hint(Option("to"), " chooses another target.")
        said.append(info(DEFAULT_TARGET, f"This is an export to {target.name}.", hint))
    if target.fallback and not exported.faithful:
        said.append(
            info(BETTER_TARGET, target.fallback.reason, Hint("Use ", Option("to", target.fallback.target), "."))
        )
    return said
