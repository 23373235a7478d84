"""The export into a design's own script: a patch, the flags to launch with, or a module with the lines to replace."""

from collections.abc import Iterator
from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError
from schedlab.core.location import in_schedule
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.report import Report
from schedlab.frameworks.scripts.drawing import Reader
from schedlab.frameworks.scripts.write import own_script, script_write_back, with_other_values
from schedlab.frameworks.torch import stubs, write_module
from schedlab.frameworks.torch.advice import lines_to_replace
from schedlab.frameworks.torch.stored_design import stored_in


def export(torch: stubs.Torch, read: Reader, design: Design, options: ExportOptions) -> Export:
    draft = own_script(design, options, "torch")
    if draft is None or stored_in(draft.source) is not None:
        return write_module.write(design, options)
    try:
        drawn, reading = read(draft.source, draft.options)
        stated = Report(design, options).stated_figures(drawn.run, is_origin=True)
        if figures := {
            name: value for each in torch.extensions for name, value in each.figures(stated, reading).items()
        }:
            draft = draft.overridden(figures)
            _, reading = read(draft.source, draft.options)
    except InputError:
        return _as_module(design, options, [])
    proposals = (proposal for each in torch.extensions for proposal in each.proposals(design, reading))
    if found := with_other_values(design, options, script_write_back(design, draft, read), proposals):
        return found
    advice = [line for each in torch.extensions for line in each.advice(reading)]
    now = drawn.schedules.get(design.schedule_name(options.schedule))
    advice = advice or lines_to_replace(Report(design, options), draft, reading, now)
    return _as_module(design, options, [*_groups_that_differ(design, drawn), *advice])


def _groups_that_differ(design: Design, drawn: Design) -> Iterator[Diagnostic]:
    """An edit of `base` alone leaves the other groups at their rates, which a script may have no way to say."""
    for name, wanted in design.schedules.items():
        if name not in drawn.schedules:
            continue
        own = drawn.schedules[name].bases
        if len(set(own)) == 1 and len(set(wanted.bases)) > 1:
            rates = ", ".join(map(repr, wanted.bases))
            message = f"The script gives its parameter groups one rate, and the design's groups differ: {rates}."
            cure = f"set groups to {[wanted.base] * (len(own) - 1)}" if len(own) > 1 else "take groups out"
            yield warning("groups-differ", message, f"To give them all the base, {cure}.", in_schedule(name))
        elif len(own) != len(wanted.bases):
            message = f"The design has {len(wanted.bases)} of the script's {len(own)} parameter groups."
            if len(own) < len(wanted.bases):
                message = f"The design has {len(wanted.bases)} parameter groups, and the script only {len(own)}."
            hint = "List in groups one rate for each of the script's groups after the first."
            yield warning("groups-differ", message, hint, in_schedule(name))


def _as_module(design: Design, options: ExportOptions, advice: list[Diagnostic]) -> Export:
    why = info("as-module", "No other values make the script give this design, so it comes as a module.")
    module = write_module.write(design, options)
    return replace(module, diagnostics=(why, *dict.fromkeys(advice), *module.diagnostics))


def excerpt(export: Export) -> str:
    if export.is_edit:
        return export.diff or export.why_unchanged
    return write_module.excerpt(export) or export.text
