"""The file that a design came from: remembering its path, and finding it again for an export."""

from dataclasses import replace
from pathlib import Path

from schedlab.core.errors import InputError
from schedlab.core.files import StrPath
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks import registry
from schedlab.frameworks.detection import format_of
from schedlab.frameworks.importing import import_source
from schedlab.frameworks.references import options_of, with_origin, with_source_on_disk
from schedlab.frameworks.source import Source


def read_from(design: Design, path: StrPath) -> Design:
    """The design that was read from `path`, knowing that path, and with the source that it names if that is there."""
    opened = Path(path).absolute()
    is_source = design.origin is not None and not design.paths.holds_source
    design = design.replace(paths=replace(design.paths, inputs=(opened,), source=opened if is_source else None))
    return with_source_on_disk(design, opened)


def with_source_for_export(design: Design, to: str | None, into: Source | None, new: bool) -> Design:
    """The design with `into` as its origin, if it lacks its source and that is a file of the same format.

    An export that would go back into a source which is not at hand is refused.
    """
    reference = design.source
    if reference is None or reference.format not in registry.formats():
        return design
    if into is not None:
        format = registry.formats()[reference.format] if reference.is_of(into.text) else format_of(into)
        if format is None or format.name != reference.format:
            return design
        if format.syntax != "python" and not reference.is_of(into.text):
            return design  # Any config takes an export. Only a script has to be the design's own.
        options = options_of(reference)
        if format.syntax == "python" and (options.variant or "").endswith(reference.name):
            options = replace(options, variant=None)  # It chose this file among the project's entry points.
        origin = import_source(into, options, format).design.origin
        return design if origin is None else with_origin(design, origin)
    goes_back = to is None or reference.format in registry.targets()[to].formats
    if goes_back and not new:
        what = f"The design was read from {reference.name}, which is not at {reference.path} or has changed since."
        hint = Hint("Give that file with ", Option("into"), ", or write a new one with ", Option("new", True), ".")
        raise InputError(in_design("source"), what, hint)
    return design
