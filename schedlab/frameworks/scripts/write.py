"""An edit as other values for the script that it was read from: a patch to its files, or the flags to launch with."""

import posixpath
import shlex
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.frameworks.adapter import TargetOption
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.functions.pointers import pointer_in
from schedlab.frameworks.report import Report
from schedlab.frameworks.scripts.drawing import Reader, draw_script
from schedlab.frameworks.scripts.search import search
from schedlab.frameworks.scripts.shared_names import keeping, note_uses, other_uses
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.engine import Proposal, WriteBack
from schedlab.frameworks.write_back.result import as_export
from schedlab.frameworks.write_back.settings import command_for
from schedlab.pyreader.inputs import CommandLine

FLAGS = TargetOption(
    "flags",
    "As launch flags",
    "Leave the script as it is, and give the flags to launch it with.",
    "flag",
    applies=lambda design, options: bool(options.into and any(each.flag for each in design.assumptions)),
)

_FIGURES = ("batch_size", "accumulation", "devices")
_NEAR = 1e-3
"""The share of the peak by which a script may differ from the design, where no values give that exactly."""


def own_script(design: Design, options: ExportOptions, format: str) -> Draft | None:
    """The design's own files, if the export is to go into them. None for a new file."""
    origin = design.origin
    into = options.into
    if into is None and not options.flag(FLAGS.name):
        return None
    if origin is None or origin.format != format or (into is not None and into.text != origin.text):
        what = "An edit can only go back into the script that the design was read from."
        raise ExportRefused(into.name if into else in_option(FLAGS.name), what, "Export to a new file.")
    return Draft.of_origin(origin, into)


def script_write_back(design: Design, draft: Draft, read: Reader) -> WriteBack:
    return WriteBack(draft, partial(draw_script, read), design.schedules)


def with_other_values(
    design: Design, options: ExportOptions, write_back: WriteBack, proposals: Iterable[Mapping[str, Any]] = ()
) -> Export | None:
    """None if no values give the design. The framework's `proposals` are tried first, and then a search."""
    proposal, distance = write_back.nearest(proposals)
    if distance:
        proposal = search(write_back)
        if proposal == Proposal() or write_back.distance(proposal) > _NEAR:
            return None
    elif proposal == Proposal():
        # The user may have changed a number that the curve does not show, such as the base under OneCycleLR.
        found = search(write_back)
        proposal = proposal if write_back.distance(found) else found
    report = Report(design, options)
    if options.flag(FLAGS.name):
        first = _as_flags
        second = _as_patch
        why = "The script has no flags for this edit."
    else:
        first = _as_patch
        second = _as_flags
        why = "No patch to the script's files gives this edit."
    if export := first(report, write_back, proposal):
        return export
    report.note("other-way", why)
    return second(report, write_back, proposal)


def _as_patch(report: Report, write_back: WriteBack, proposal: Proposal) -> Export | None:
    uses = other_uses(write_back, proposal)
    kept = [use for use in uses if use.can_keep_its_value]
    written = write_back.written(keeping(proposal, kept))
    if written is None:
        return None
    note_uses(report, write_back.draft, uses, kept)
    if CommandLine.of(write_back.draft.arguments).arguments and not CommandLine.of(written.arguments).arguments:
        message = "The command line would undo the edit, so the values that it gives the curve are now in the files."
        report.warn("arguments-written", message, "Launch without those arguments.")
    _judge(report, write_back, written)
    # A function's file may be a library, and how its training is started is not known.
    command = "" if pointer_in(written.options.variant) else command_for(written.arguments, "FILE")
    return as_export(report, written, "train.py", command)


def _as_flags(report: Report, write_back: WriteBack, proposal: Proposal) -> Export | None:
    launched = write_back.launched(proposal)
    if launched is None:
        return None
    report.note("script-unchanged", "The script stays as it is.")
    note_uses(report, write_back.draft, other_uses(write_back, proposal), kept=[])
    _judge(report, write_back, launched)
    command = command_for(launched.arguments, shlex.quote(posixpath.basename(launched.path)))
    return report.new_file(f"{command}\n", "launch.sh")


def _judge(report: Report, write_back: WriteBack, draft: Draft) -> None:
    how = "the function with these values" if pointer_in(draft.options.variant) else "the script's values"
    drawing = write_back.judge(report, draft, how)
    stated = report.stated_figures(drawing.run, is_origin=True)
    if unmet := [f"{name} = {stated[name]}" for name in _FIGURES if name in stated]:
        report.warn("run-differs", f"The design's run has {', '.join(unmet)}.", "Set that yourself.")
