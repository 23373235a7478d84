"""A design, a config or a script as a design."""

import os
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from schedlab.core import files, limits
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError, close_match, quoted
from schedlab.core.frozen import refusing
from schedlab.core.hints import Hint, Option
from schedlab.core.keys import dotted
from schedlab.core.location import Location, in_option, in_schedule
from schedlab.design import file as design_file
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks import registry
from schedlab.frameworks.detection import config_of, format_of
from schedlab.frameworks.entry_points import chosen, entry_points, may_stand_in
from schedlab.frameworks.functions.offering import offering_functions
from schedlab.frameworks.functions.pointers import pointer_in, pointer_on_disk
from schedlab.frameworks.source import LENGTH, Imported, NeedsValues, ReadOptions, Source
from schedlab.pyreader.project import CODE_SUFFIXES, Bundle, Folder, Project, size_limit
from schedlab.schedules.conversion import rounding_notes
from schedlab.sources.shell.detection import is_shell

if TYPE_CHECKING:
    from schedlab.frameworks.adapter import Behaviors, Format

_DEFAULTS = ReadOptions()
_ENTRIES_TRIED = 3


def import_source(source: Source, options: ReadOptions = _DEFAULTS, format: "Format | None" = None) -> Imported:
    """Without a `format`, it is told from the content. The variant `FILE.py:FUNCTION` reads that function alone."""
    is_function = pointer_in(options.variant) is not None
    if is_function:
        format = registry.function_format()
    # A file's values can be fine one by one, and still give a factor or a length that no design holds.
    with (
        source.locating_errors(),
        refusing(lambda keys: Location(source.name, subject=f"as the design's {dotted(keys)}")),
    ):
        format = format or format_of(replace(source, read_with=options))
        imported = format.read(source, options) if format else Imported(design_file.from_document(source.document))
    if options.variant is not None and not imported.variants and not is_function:
        raise InputError(
            source.name,
            "The file holds one run, so there is no variant to choose.",
            Hint("Leave out ", Option("variant"), "."),
        )
    design = imported.design
    if format is not None and not is_function:
        _refuse_empty_run(source, options, format, design)
    if options.arguments and not (design.origin and design.origin.arguments):
        raise InputError(source.name, "This file takes no command line.", Hint("Leave out ", Option("arguments"), "."))
    if options.length is not None:
        design = design.replace(schedules={n: s.replace(length=options.length) for n, s in design.schedules.items()})
    if design.origin is not None and (own := Source.from_origin(design.origin)).is_notebook:
        design = design.replace(origin=_in_cells(design.origin, own))
    rounded = [
        info("stage-rounded-away", note, at=in_schedule(name))
        for name, schedule in design.schedules.items()
        for note in rounding_notes(schedule)
    ]
    diagnostics = (*source.diagnostics, *map(source.located, imported.diagnostics), *rounded)
    return replace(imported, design=design, diagnostics=diagnostics)


def _refuse_empty_run(source: Source, options: ReadOptions, format: "Format", design: Design) -> None:
    """A loop without rounds looks like a snippet that has no loop, and would be drawn over a made-up length."""
    from schedlab.pyreader.inputs import as_name, typed

    given = [each for each in design.assumptions if each.kind == "given"]
    odd = [each for each in given if isinstance(value := typed(each.value), int | float) and value < 1]
    if not odd or not _has_made_up_length(design):
        return
    for each in odd:
        with suppress(InputError):
            values = {name: text for name, text in options.values.items() if not each.name.endswith(as_name(name))}
            other = format.read(source, replace(options, values={**values, each.name: "2"})).design
            if not _has_made_up_length(other):
                break
    else:
        return
    what = f"With {each.value} here the script trains nothing."
    raise InputError(Location(subject=each.name), what, "Write a whole number above 0.")


def _has_made_up_length(design: Design) -> bool:
    return any(each.name == LENGTH and each.kind == "placeholder" for each in design.assumptions)


def _in_cells(origin: Origin, notebook: Source) -> Origin:
    """The origin of a notebook, with each line that it stores counted in its cell."""
    fields = {}
    for name in ("assumptions", "remarks", "anchors"):
        stored = getattr(origin, name)
        locations = [notebook.in_cell(Location(each.file, each.line, cell=each.cell)) for each in stored]
        fields[name] = [each.replace(line=at.line, cell=at.cell) for each, at in zip(stored, locations, strict=True)]
    return origin.replace(**fields)


def import_bytes(data: bytes, name: str, options: ReadOptions = _DEFAULTS) -> Imported:
    """A design, config or script, told apart by content, with what the import has to say."""
    source = Source.from_bytes(data, name)
    with offering_for(source, options):
        return import_source(source, options)


def offering_for(source: Source, options: ReadOptions) -> AbstractContextManager[None]:
    """Where a file is refused, the hint lists the functions of its project that look like the schedule."""
    is_code = source.name.lower().endswith(CODE_SUFFIXES) or "def " in source.text
    is_launch = source.name.lower().endswith((".sh", ".toml"))
    if not (is_code or is_launch) or pointer_in(options.variant):
        return nullcontext()

    def shown(path: str) -> str:
        if path == source.path:
            return source.name
        inner = posixpath.relpath(path, source.folder or ".")
        return os.path.normpath(os.path.join(os.path.dirname(source.name), inner))

    return offering_functions(source.project, lambda: source if is_code else None, shown)


def with_function(path: files.StrPath, options: ReadOptions) -> tuple[files.StrPath, ReadOptions]:
    """`FILE.py:FUNCTION` as the file, and options whose variant is that function."""
    pointer = pointer_on_disk(path)
    if pointer is None:
        return path, options
    if options.variant is not None:
        raise InputError(str(path), "A function has no variants.", Hint("Leave out ", Option("variant"), "."))
    return pointer.file, replace(options, variant=str(pointer))


def import_file(path: files.StrPath, options: ReadOptions = _DEFAULTS) -> Imported:
    """A file, a project's folder or zip, or a run's folder. A script follows its imports inside its own project."""
    path, options = with_function(path, options)
    name = str(path)
    if os.path.isdir(path):
        from schedlab.logs import RUN_CONFIG

        if os.path.isfile(config := os.path.join(path, RUN_CONFIG)) and not entry_points(Folder(path)):
            return import_source(file_source(config), options)
        return _import_project(Folder(path), name, options, lambda own: os.path.normpath(os.path.join(name, own)))
    if name.lower().endswith(".zip"):
        project = Bundle.uploaded([(name, files.read_bytes(path, limits.LOG_BYTES))])
        return _import_project(project, name, options, archive=name)
    source = file_source(path)
    with offering_for(source, options):
        launched = import_launched(source, options)
        return launched[1] if launched else import_source(source, options)


def import_launched(source: Source, options: ReadOptions) -> tuple[Source, Imported] | None:
    """The Python script that a launch script on the disk starts, and its design. None if a trainer's flags tell all."""
    if not is_shell(source.name, source.text) or _is_claimed(replace(source, read_with=options)):
        return None
    from schedlab.frameworks.flat.trainer import chosen_command
    from schedlab.frameworks.launched_script import started_by

    runs = []
    for started in started_by(source, options):
        if started.launch.is_python and started.path:
            inner = posixpath.relpath(started.path, source.folder or ".")
            script = file_source(os.path.normpath(os.path.join(os.path.dirname(source.name), inner)))
            runs += [(started, script)] if _is_claimed(script) else []
    if not runs:
        return None
    labels = tuple(f"command {number}" for number in range(1, len(runs) + 1))
    label = chosen_command(labels, options.variant) or ""
    started, script = runs[labels.index(label)]
    imported = import_source(script, started.options(options)) if started.is_told else None
    if imported is None or imported.design.origin is None or started.misses_something_of(imported.design.origin):
        what = f"Only the running shell can tell some of what {started.launch.name} is given."
        raise InputError(source.name, what, started.how_to_open)
    notes = started.notes
    if len(runs) > 1:
        hint = Hint("Choose another with ", Option("variant", "2"), ".")
        notes.insert(0, info("variant-chosen", f"This is {label} of {len(runs)}.", hint))
    return script, replace(imported, diagnostics=(*notes, *imported.diagnostics), variants=())


def _is_claimed(source: Source) -> bool:
    try:
        return format_of(source) is not None
    except InputError:
        return False


def file_source(path: files.StrPath) -> Source:
    """A file in its project. Of a notebook, the code."""
    project, folder = Folder.around(path)
    source = Source.from_bytes(files.read_bytes(path, size_limit(str(path))), str(path))
    return replace(source, project=project, folder=folder)


def variants_of(path: files.StrPath) -> tuple[str, ...]:
    """A project's entry points are listed without reading any, since each may ask for values."""
    if pointer_on_disk(path):
        return ()
    if os.path.isdir(path):
        entries = entry_points(Folder(path))
    elif str(path).lower().endswith(".zip"):
        entries = entry_points(Bundle.uploaded([(str(path), files.read_bytes(path, limits.LOG_BYTES))]))
    else:
        return import_file(path).variants
    return tuple(entries) if len(entries) > 1 else ()


def is_project(uploads: Sequence[tuple[str, bytes]]) -> bool:
    """Whether a zip, or the files of a folder, hold a training script or a schedule. Those of a run hold none."""
    from schedlab.frameworks.functions.finding import schedule_functions

    try:
        project = Bundle.uploaded(uploads)
        return bool(entry_points(project) or config_of(project) or schedule_functions(project))
    except InputError:
        return False


def import_project(uploads: Sequence[tuple[str, bytes]], options: ReadOptions = _DEFAULTS) -> Imported:
    """The files of a folder, or one zip. Its entry points are variants, and `origin.variant` is the one read."""
    project = Bundle.uploaded(uploads)
    return _import_project(project, uploads[0][0] if len(uploads) == 1 else project.name, options)


def holds_origin(project: Project, origin: Origin) -> bool:
    path = posixpath.join(origin.folder.partition("/")[2], origin.name)
    return project.has(path) and Source.from_bytes(project.read(path), path).text == origin.text


def import_origin(origin: Origin, options: ReadOptions, project: Project | None = None) -> Imported:
    """The design's own files, read again. Start from `ReadOptions.of(origin)` to change one thing.

    An origin keeps only the files that were read, so any other must come from the `project` that holds it.
    """
    source = Source.from_origin(origin)
    format = registry.format_named(origin.format)
    source = replace(source, project=project or source.project)
    if options.variant is not None and options.variant == posixpath.join(source.folder, source.name):
        return _as_entry(import_source(source, replace(options, variant=None), format), options.variant)
    return import_source(source, options, format)


def _import_project(
    project: Project, name: str, options: ReadOptions, shown: Callable[[str], str] = str, archive: str | None = None
) -> Imported:
    """`shown` gives the user's path for one in the project, and `archive` is the zip that they named."""
    if pointer := pointer_in(options.variant):
        modules = [path for path in project.paths() if path.endswith(CODE_SUFFIXES)]
        if not project.has(pointer.file):
            what = f"The project has no file {quoted(pointer.file)}."
            raise InputError(in_option("variant"), what, close_match(pointer.file, modules))
        return import_source(source_in(project, pointer.file), options)
    entries = entry_points(project)
    if not entries and (config := config_of(project)):
        entries = [config]
    if options.variant and options.variant not in entries and project.has(options.variant):
        entries.append(options.variant)

    def entry() -> Source | None:
        with suppress(InputError, IndexError):
            return source_in(project, chosen(entries, options.variant) if options.variant else entries[0])
        return None

    with offering_functions(project, entry, shown, archive):
        return _import_entry(project, entries, name, options)


def source_in(project: Project, path: str) -> Source:
    return replace(Source.from_bytes(project.read(path), path), project=project, folder=posixpath.dirname(path))


def _import_entry(project: Project, entries: list[str], name: str, options: ReadOptions) -> Imported:
    """Without a variant, the likeliest entry point that can be read.

    No side script stands in for a script that is refused, and no other script for one whose training was reached.
    """
    if not entries:
        from schedlab.logs import RUN_CONFIG

        hint = Hint(f"If it is a run, open its {RUN_CONFIG}, and give the folder with ", Option("trace"), ".")
        raise InputError(name, "It holds no training script.", hint)
    refusals = []
    likely = [entries[0], *(path for path in entries[1:_ENTRIES_TRIED] if may_stand_in(path, entries[0]))]
    for path in likely if options.variant is None else [chosen(entries, options.variant)]:
        try:
            imported = import_source(source_in(project, path), replace(options, variant=None))
        except NeedsValues:
            raise
        except InputError as error:
            if error.code.startswith("script-") and (error.location.line or 1) > 1:
                raise
            refusals.append(error)
            continue
        if not options.arguments:
            imported = replace(imported, diagnostics=(*_unread_launches(project, path), *imported.diagnostics))
        if len(entries) == 1:
            return imported
        others = ", ".join([entry for entry in entries if entry != path][:10])
        notes = [info("variant-chosen", f"This is {path}. The project's other entry points are variants: {others}.")]
        notes += [info("entry-passed-over", f"Passed over: {error.what}", at=error.location) for error in refusals]
        return replace(_as_entry(imported, path), diagnostics=(*notes, *imported.diagnostics), variants=tuple(entries))
    if not options.arguments and _takes_flags(project, likely[0] if options.variant is None else path):
        launch = Hint("Its flags may decide that, so give its launch line with ", Option("arguments"), ".")
        hint = Hint(launch, " " if refusals[0].hint else "", refusals[0].hint)
        refusals[0].diagnostic = replace(refusals[0].diagnostic, hint=hint)
    raise refusals[0]


def _takes_flags(project: Project, path: str) -> bool:
    return path.endswith(".py") and b"parse_args(" in project.read(path)


def _unread_launches(project: Project, entry: str) -> list[Diagnostic]:
    """A word on the shell scripts that name the entry point, since their flags would give another curve."""
    name = re.compile(rb"(?<![\w.-])" + re.escape(posixpath.basename(entry).encode()) + rb"\b")
    launches = []
    for path in project.paths():
        with suppress(InputError):
            if path.endswith(".sh") and name.search(project.read(path)):
                launches.append(path)
    if not launches:
        return []
    listed = ", ".join(launches[:3]) + (f" and {len(launches) - 3} more" if launches[3:] else "")
    hint = Hint("To draw such a run, give its flags with ", Option("arguments"), ".")
    return [info("launch-unread", f"The curve has the defaults of {entry}, and not the flags in {listed}.", hint)]


def _as_entry(imported: Imported, path: str) -> Imported:
    origin = imported.design.origin
    if origin is None or origin.variant is not None:
        return imported
    return replace(imported, design=imported.design.replace(origin=origin.replace(variant=path)))


def read_design(data: bytes, name: str, options: ReadOptions = _DEFAULTS) -> Design:
    return import_bytes(data, name, options).design


def open_design(path: files.StrPath, options: ReadOptions = _DEFAULTS) -> Design:
    return import_file(path, options).design


def origin_format(design: Design) -> "Format | None":
    """That of the file which the design came from, if its framework is installed."""
    read = design.origin or design.source
    return registry.format_named(read.format) if read else None


def origin_behaviors(design: Design) -> "Behaviors | None":
    """None if the design came from no file that knows of behaviors."""
    return _behaviors(design.origin) if design.origin else None


@lru_cache(maxsize=8)
def _behaviors(origin: Origin) -> "Behaviors | None":
    format = registry.format_named(origin.format)
    return format.behaviors(Source.from_origin(origin)) if format and format.behaviors else None
