"""A design into a Python config, one changed value at a time.

The YAML writer changes the config's data. `changes` and `additions` then propose edits for each changed value, and an
edit counts once the new text reads as the new data.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from schedlab.core.errors import ExportRefused, InputError
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.report import Report, same_curve
from schedlab.frameworks.rllib.experiment import Path, choose, experiments
from schedlab.frameworks.rllib.keys import TORCH_SCHEDULERS
from schedlab.frameworks.rllib.python import additions, changes
from schedlab.frameworks.rllib.python.configs import Configs
from schedlab.frameworks.rllib.python.read import design_and_reading, read, runs_torch_schedulers
from schedlab.frameworks.rllib.python.script import Script, is_same, values_of
from schedlab.frameworks.rllib.writer import Writer
from schedlab.frameworks.scripts.write import script_write_back, with_other_values
from schedlab.frameworks.source import Source
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.engine import note_what_is_not_written
from schedlab.frameworks.write_back.result import as_export
from schedlab.frameworks.write_back.settings import command_for, edits_for, relaunched
from schedlab.pyreader.inputs import shown
from schedlab.schedules.fitting.fidelity import Fidelity

_MOST_READINGS = 30
"""For one value."""


class _ScriptWriter(Writer):
    keeps_run = False
    """A design with the script's own length and batch leaves them as they are written, even a stop that never fires."""

    def write_stop(self) -> None:
        if not self.keeps_run:
            super().write_stop()

    def put(self, keys: Path, value: Any) -> None:
        if not (self.keeps_run and keys == (self.settings.batch_key,)):
            super().put(keys, value)


def write(design: Design, options: ExportOptions, into: Source) -> Export:
    if options.grid:
        raise ExportRefused(into.name, "A grid search cannot go into a script.", "Export it to a new file.")
    draft = Draft.of(design, into)
    configs = Configs.of(draft.source)
    if not configs.is_decided:
        read(draft.source, draft.options)  # It raises, and says what is missing.
    runs = experiments(configs.source)
    # A project's entry point is a variant too, but none of the script's own.
    variant = (options.variant or draft.options.variant) if len(runs) > 1 else None
    index = runs.index(choose(configs.source, variant)[0])
    draft = draft.read_with(replace(draft.options, variant=str(index + 1)))
    own = read(draft.source, draft.options).design if draft.is_of(design) else None
    writer = _ScriptWriter(design, replace(options, into=configs.source, variant=variant), configs.source)
    writer.keeps_run = own is not None and _length(own) == _length(design) and own.run == design.run
    name = design.learning_rate() if runs_torch_schedulers(writer.settings) else None
    is_kept = bool(name and own and same_curve(design.schedules[name], own.schedules.get(name)))
    if name and own and not is_kept:
        write_back = script_write_back(design, draft, design_and_reading)
        if export := with_other_values(design, options, write_back):
            return export
    _write_config(writer, name, is_kept)
    script = _with_given_values(Script(draft, index))
    written = _towards(script, values_of(writer.experiment.source.data), writer.report).draft
    note_what_is_not_written(writer.report, written, ())
    if written.arguments != draft.arguments:
        writer.report.note("relaunch", "The command line gives a value that has changed. Launch with the new one.")
    return as_export(writer.report, written, "train_rllib.py", command_for(written.arguments, "FILE"))


def _length(design: Design) -> int:
    return design.schedules[design.schedule_name()].length


def _write_config(writer: Writer, stepped: str | None, is_kept: bool) -> None:
    """Change the config's data as for a YAML file. `stepped` names the schedule that torch schedulers give."""
    report = writer.report
    design = writer.design
    if stepped and is_kept:
        report.fidelity.append(Fidelity(stepped, design.schedules[stepped], TORCH_SCHEDULERS))
    elif stepped:
        writer.experiment.put(("config", TORCH_SCHEDULERS), None)
        report.note("schedulers-replaced", "No other arguments make its torch schedulers give the design, so lr does.")
    writer.write(skip=stepped if is_kept else None)
    if not report.fidelity:
        what = f"None of the design's schedules is a setting of {writer.settings.algorithm}."
        raise ExportRefused(in_design("schedules"), what, "Call the main one learning_rate.")
    report.leave_out_lessons("its callback only comes with a new script", "rllib-python")


def _with_given_values(script: Script) -> Script:
    """A value that was given by name is no part of the files yet. It goes where they have its default."""
    draft = script.draft
    behind = script.settings_behind(*script.run.bases)
    given = [each for each in behind if each.kind == "given" and each.name in draft.options.values and each.syntax]
    written = replace(
        script, draft=draft.edited(edits_for(given, draft.texts)).launched(draft.arguments, without=given)
    )
    with suppress(InputError):
        if given and is_same(written.values, script.values):
            return written
    return script


def _towards(script: Script, wanted: dict[Path, Any], report: Report) -> Script:
    label = script.experiment.path()[0]
    before = script.values
    for path, value in wanted.items():
        if path[0] != label or is_same(script.values.get(path), value):
            continue
        if (after := _with_value(script, path, wanted)) is not None:
            kept = {each.name for each in after.settings_behind(path[1:])}
            lost = [each.flag or each.name for each in script.settings_behind(path[1:]) if each.name not in kept]
            if lost:
                report.note("written-out", f"{path[-1]} is now written out, and no longer follows {', '.join(lost)}.")
            script = after
        elif path[1] == "stop":
            report.warn("no-stop", f"The script's length could not be changed. Make it stop at {path[-1]} = {value:,}.")
        else:
            place = script.run.place(*path[1:])
            what = f"No edit of this file was found that sets {path[-1]}."
            raise ExportRefused(script.configs.reading.where(place), what, "Export to a new file, and copy the value.")
    if any(not is_same(value, before.get(path)) for path, value in script.values.items() if path[0] != label):
        report.warn("shared-value", "The script's other configs share what has changed.")
    return script


def _with_value(script: Script, path: Path, wanted: dict[Path, Any]) -> Script | None:
    """The first edit that gives the value and moves nothing else astray, if it can be without the other runs."""
    shared = None
    now = script.values
    for candidate in islice(_candidates(script, path, now.get(path), wanted[path]), _MOST_READINGS):
        try:
            after = candidate.values
        except InputError:
            continue
        moved = [key for key in now.keys() | after.keys() if not is_same(now.get(key), after.get(key))]
        astray = [key for key in moved if not is_same(after.get(key), wanted.get(key))]
        if path in moved and not astray:
            return candidate
        if path in moved and all(key[0] != path[0] for key in astray):
            shared = shared or candidate
    return shared


def _candidates(script: Script, path: Path, old: Any, new: Any) -> Iterator[Script]:
    for setting, number in changes.overrides(script, path[1:], old, new):
        if setting.kind == "given" and setting.flag:
            # The command line gives the value, so that is where it changes.
            words = relaunched(script.draft.arguments, [setting._replace(value=shown(number))])
            yield replace(script, draft=script.draft.launched(words))
    tried = []
    for edits in changes.changes(script, path[1:], old, new):
        if edits not in tried:
            tried.append(edits)
            yield script.edited(edits)
    if path[1] == "config":
        yield from map(script.edited, additions.additions(script, path[-1], new))
    elif old is None:
        yield from map(script.edited, changes.renamed_stops(script, path[-1], new))
