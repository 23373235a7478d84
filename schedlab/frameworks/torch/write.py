"""The export into a design's own script: a patch, the flags to launch with, or a module with the lines to replace."""

from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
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
    return _as_module(design, options, advice or lines_to_replace(Report(design, options), draft, reading, now))


def _as_module(design: Design, options: ExportOptions, advice: list[Diagnostic]) -> Export:
    why = info("as-module", "No other values make the script give this design, so it comes as a module.")
    module = write_module.write(design, options)
    return replace(module, diagnostics=(why, *dict.fromkeys(advice), *module.diagnostics))


def excerpt(export: Export) -> str:
    if export.is_edit:
        return export.diff or export.why_unchanged
    return write_module.excerpt(export) or export.text
