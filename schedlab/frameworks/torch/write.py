"""The export into a design's own script: a patch, the flags to launch with, or a module with the lines to replace."""

from collections.abc import Sequence
from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions, by_hand
from schedlab.frameworks.report import Report
from schedlab.frameworks.scripts.drawing import Reader
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.scripts.write import own_script, script_write_back, with_other_values
from schedlab.frameworks.torch import stubs, write_module
from schedlab.frameworks.torch.events import OptimizerBuilt, SchedulerBuilt, SchedulerStepped
from schedlab.frameworks.torch.stored_design import stored_in
from schedlab.pyreader.trace import Event, Touched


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
    return _as_module(design, options, advice or _lines_to_replace(reading))


def _as_module(design: Design, options: ExportOptions, advice: list[Diagnostic]) -> Export:
    why = info("as-module", "No other values make the script give this design, so it comes as a module.")
    module = write_module.write(design, options)
    return replace(module, diagnostics=(why, *dict.fromkeys(advice), *module.diagnostics))


def _lines_to_replace(reading: Reading) -> list[Diagnostic]:
    set_by_hand = [event for event, _ in reading.of_kind(Touched) if event.key == "lr" and not event.entry]
    advice: tuple[tuple[Sequence[Event], str], ...] = (
        ([event for event, _ in reading.of_kind(OptimizerBuilt)], "Give the optimizer lr=BASE_LR."),
        (
            [event for event, _ in reading.of_kind(SchedulerBuilt)],
            "Replace this with scheduler = make_scheduler(optimizer).",
        ),
        (set_by_hand, "Remove this line, which sets the rate by hand."),
        ([event for event, _ in reading.of_kind(SchedulerStepped)], "Step the new scheduler here, with no epoch."),
    )
    notes = [
        by_hand(sentence, reading.where(event.entry or event.place)) for events, sentence in advice for event in events
    ]
    if not reading.of_kind(SchedulerBuilt):
        sentence = "After the optimizer, add scheduler = make_scheduler(optimizer), and step it as the module says."
        notes.append(by_hand(sentence))
    return notes


def excerpt(export: Export) -> str:
    if export.is_edit:
        return export.diff or export.why_unchanged
    return write_module.excerpt(export) or export.text
