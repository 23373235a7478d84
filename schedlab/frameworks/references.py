"""Finds a design's source as it is now, and reads it as the design's origin."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

from schedlab.core.diagnostics import Diagnostic, warning
from schedlab.core.errors import InputError
from schedlab.core.location import Location, in_design
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.design.reference import SourceReference, reference_to
from schedlab.frameworks.detection import format_of
from schedlab.frameworks.importing import import_file, import_origin, import_source, origin_format
from schedlab.frameworks.source import ReadOptions, Source


def options_of(reference: SourceReference) -> ReadOptions:
    """The options that the source was first read with."""
    return ReadOptions(dict(reference.values), reference.length, reference.variant, reference.arguments)


def with_source_on_disk(design: Design, design_file: Path) -> Design:
    """The design with its origin, if the source is unchanged and lies where the design file says.

    Design files get moved, so it is also looked for beside the design file, and from the working folder.
    """
    reference = design.source
    if reference is None:
        return design
    named = Path(reference.path)
    candidates = [design_file.parent / named, design_file.parent / named.name, named]
    for path in dict.fromkeys(Path(os.path.realpath(each)) for each in candidates):
        if os.path.isfile(path) or os.path.isdir(path):
            origin = _read(path, reference)
            if origin is not None and reference.matches(origin):
                loading = replace(design.loading, inputs=(*design.loading.inputs, path), source=path)
                return with_origin(design, origin).replace(loading=loading)
    return design


def _read(path: Path, reference: SourceReference) -> Origin | None:
    """A fix can change the label of a grid's point, so a file that was fixed is also tried without its variant."""
    options = options_of(reference)
    for attempt in [options, replace(options, variant=None)] if reference.fixes else [options]:
        with suppress(InputError):
            return import_file(path, attempt).design.origin
    return None


def with_origin(design: Design, origin: Origin) -> Design:
    """The design with a new reading of its source. If that is unchanged, the design's fixes are applied to it again."""
    reference = design.source
    if reference is not None and reference.fixes and reference.matches(origin):
        fixed = import_origin(reference.with_fixes(origin), options_of(reference)).design.origin
        origin = fixed.after(origin) if fixed else origin
    return design.replace(origin=origin, source=None)


def with_source_in(design: Design, into: Source) -> tuple[Design, list[Diagnostic]]:
    """The design with `into` as its origin, if that is its source, and a warning if the source has changed.

    A changed config is left out, since any config takes an export as it is. A script takes only its own design.
    """
    home = origin_format(design)
    if design.origin is not None and _is_outdated(design.origin, into):
        reference, options = reference_to(design.origin, PurePath(into.name).name), ReadOptions.of(design.origin)
    elif design.source is not None:
        reference, options = design.source, options_of(design.source)
    else:
        return design, []
    if home is None or not (reference.is_of(into.text) or (home.syntax == "python" and format_of(into) is home)):
        return design, []
    if (options.variant or "").endswith(reference.name):
        options = replace(options, variant=None)  # It chose this file among the project's entry points.
    origin = import_source(into, options, home).design.origin
    if origin is None:
        return design, []
    message = "It, or a file that it loads, has changed since the design was read. The design's values are written."
    changed = [] if reference.matches(origin) else [warning("source-changed", message, at=Location(reference.name))]
    return with_origin(design, origin), changed


def _is_outdated(origin: Origin, into: Source) -> bool:
    """Whether `into` is the origin's file, and it or a file of its project is no longer as the origin holds it."""
    if not origin.is_from(into.text):
        return PurePath(into.name).name == origin.name
    held = {(file.name, file.text) for file in (*origin.files, *origin.opened)}
    present = (file.name for file in origin.files if into.project.has(file.name))
    return any((name, Source.from_bytes(into.project.read(name), name).text) not in held for name in present)


def recorded_variant(design: Design, variants: Collection[str]) -> str | None:
    """The run that the design was read from, if it is among the runs of a file."""
    read = design.origin or design.source
    return read.variant if read and read.variant in variants else None


def missing_source(design: Design) -> list[Diagnostic]:
    """The warning for a result that would have used the source's other settings, had they been at hand."""
    if design.source is None:
        return []
    message = (
        f"The design was read from {design.source.name}, which is not at hand or has changed since. "
        "Only what the design itself says is used, and that file is not checked."
    )
    return [warning("source-missing", message, at=in_design("source"))]
