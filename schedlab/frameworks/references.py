"""Finds the source that a design file names, and reads it as the design's origin."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from schedlab.core.diagnostics import Diagnostic, warning
from schedlab.core.errors import InputError
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.design.reference import SourceReference
from schedlab.frameworks.importing import import_file, import_origin
from schedlab.frameworks.source import ReadOptions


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


def missing_source(design: Design) -> list[Diagnostic]:
    """The warning for a result that would have used the source's other settings, had they been at hand."""
    if design.source is None:
        return []
    message = (
        f"The design was read from {design.source.name}, which is not at hand or has changed since. "
        "Only what the design itself says is used, and that file is not checked."
    )
    return [warning("source-missing", message, at=in_design("source"))]
