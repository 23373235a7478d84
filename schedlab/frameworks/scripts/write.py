"""An edit as an export: a patch to the script that it was read from, or the flags to launch that with."""

import shlex
from collections.abc import Iterable, Mapping

from schedlab.core.diagnostics import info, warning
from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_option
from schedlab.core.numerals import percent
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks.adapter import TargetOption
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.report import Report
from schedlab.frameworks.scripts.search import Change, Reader, change_for, command_for, flags_for, gives
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.result import as_export
from schedlab.pyreader.inputs import CommandLine, Data
from schedlab.sources.edits import edits_between

FLAGS = TargetOption(
    "flags",
    "As launch flags",
    "Leave the script as it is, and give the flags to launch it with.",
    "flag",
    applies=lambda design, options: bool(
        options.into and design.origin and any(a.flag for a in design.origin.assumptions)
    ),
)
_FIGURES = {"batch_size", "accumulation", "devices"}


def own_script(design: Design, options: ExportOptions, format: str) -> Origin | None:
    """The origin, if the export is to go into it. None for a new file."""
    origin, into = design.origin, options.into
    if into is None and not options.flag(FLAGS.name):
        return None
    if origin is None or origin.format != format or (into is not None and into.text != origin.text):
        what = "An edit can only go back into the script that the design was read from."
        raise ExportRefused(into.name if into else in_option(FLAGS.name), what, "Export to a new file.")
    return origin


def patched(
    design: Design, origin: Origin, options: ExportOptions, read: Reader, proposals: Iterable[Mapping[str, Data]] = ()
) -> Export | None:
    """None if no other values give the design. A proposal has values by name, to try before numbers are searched."""
    if (change := change_for(design, origin, read, proposals)) is None:
        return None
    ways = (_as_flags, _as_patch) if options.flag(FLAGS.name) else (_as_patch, _as_flags)
    found = ways[0](design, origin, options, change, read)
    if found is None and (found := ways[1](design, origin, options, change, read)):
        why = "The script has no flags for this edit." if found.is_edit else "No patch gives this edit."
        found = found.noting(info("other-way", why))
    wanted = design.run.model_dump(include=_FIGURES, exclude_none=True)
    if found and (left := [f"{name} = {new}" for name, new in wanted.items() if new != getattr(change.run, name)]):
        found = found.noting(warning("run-differs", f"The design's run has {', '.join(left)}. Set that yourself."))
    near = f"No values give the design exactly. These stay within {percent(change.error)} of its peak."
    return found.noting(info("not-exact", near)) if found and change.error > 1e-9 else found


def _as_patch(design: Design, origin: Origin, options: ExportOptions, change: Change, read: Reader) -> Export | None:
    """The command line stays, as the script may need it for more than its rate, but with the new values."""
    tries = dict.fromkeys([flags_for(origin, change, adding=False), CommandLine.of(origin.arguments).launch])
    words = next((each for each in tries if gives(design, origin, change, read, each, True)), None)
    if words is None:
        return None
    draft = Draft.of_origin(origin, options.into)
    draft = draft.edited(
        edit for path, text in change.texts.items() for edit in edits_between(path, draft.texts[path], text)
    )
    return as_export(Report(design, options), draft, "train.py", command_for(origin, words, "FILE"))


def _as_flags(design: Design, origin: Origin, options: ExportOptions, change: Change, read: Reader) -> Export | None:
    words = flags_for(origin, change)
    if change.literals or not gives(design, origin, change, read, words, False):
        return None
    command = command_for(origin, words, shlex.quote(origin.name))
    return Export(f"{command}\n", "launch.sh", diagnostics=(info("script-unchanged", "The script stays as it is."),))
