"""A design into a Python config, one changed value at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from schedlab.core.errors import ExportRefused, InputError, quoted
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.report import Report, same_curve
from schedlab.frameworks.rllib.experiment import Path, choose, experiments
from schedlab.frameworks.rllib.keys import TORCH_SCHEDULERS
from schedlab.frameworks.rllib.patch import additions, values
from schedlab.frameworks.rllib.patch.draft import Draft, is_same, values_of
from schedlab.frameworks.rllib.python.configs import FORMAT, Configs
from schedlab.frameworks.rllib.python.read import design_and_reading, read, runs_torch_schedulers
from schedlab.frameworks.rllib.writer import Writer
from schedlab.frameworks.scripts.search import Change, command_for, flags_for
from schedlab.frameworks.scripts.write import patched
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.write_back.draft import Draft as FilesDraft
from schedlab.frameworks.write_back.result import as_export
from schedlab.schedules import Run
from schedlab.schedules.fitting.fidelity import Fidelity
from schedlab.sources.edits import edits_between
from schedlab.sources.settings import Setting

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
    origin = design.origin if design.origin and design.origin.format == FORMAT else None
    origin = origin if origin and origin.text == into.text else None
    source = Source.from_origin(origin) if origin else into
    variant = options.variant or (origin.variant if origin else None)
    configs = Configs.of(source)
    if not configs.is_decided:
        read(source, source.read_with)  # It raises, and says what is missing.
    # A project's entry point is a variant too, but none of the script's own.
    variant = variant if len(experiments(configs.source)) > 1 else None
    own = read(source, replace(source.read_with, variant=variant)).design if origin else None
    writer = _ScriptWriter(design, replace(options, into=configs.source, variant=variant))
    writer.keeps_run = own is not None and _length(own) == _length(design) and own.run == design.run
    skipped = None
    if runs_torch_schedulers(writer.settings) and (name := design.learning_rate()):
        if own and name in own.schedules and same_curve(design.schedules[name], own.schedules[name]):
            skipped = name
            writer.report.fidelity.append(Fidelity(name, design.schedules[name], TORCH_SCHEDULERS))
        elif origin and (turned := patched(design, origin, options, design_and_reading)):
            return turned
        else:
            writer.experiment.put(("config", TORCH_SCHEDULERS), None)
            writer.report.note(
                "schedulers-replaced", "No other arguments make its torch schedulers give the design, so lr does."
            )
    writer.write(skipped)
    report = writer.report
    if not report.fidelity:
        what = f"None of the design's schedules is a setting of {writer.settings.algorithm}."
        raise ExportRefused(in_design("schedules"), what, "Call the main one learning_rate.")
    if design.curriculum and design.curriculum.parameters:
        report.leave_out("The curriculum: its callback only comes with a new script.")
    number = experiments(configs.source).index(choose(configs.source, variant)[0])
    draft = _without_given(Draft(source, number), report)
    draft = _towards(draft, values_of(writer.experiment.source.data), report)
    if origin and _arguments(draft) != origin.arguments:
        report.note("relaunch", "The command line gives a value that has changed. Launch with the new one.")
    command = command_for(origin, _arguments(draft), "FILE") if origin else "python FILE"
    files = FilesDraft.of(design, into)
    files = files.edited(edits_between(files.path, into.text, draft.source.text)).read_with(draft.source.read_with)
    return as_export(report, files, "train_rllib.py", command)


def _length(design: Design) -> int:
    return design.schedules[design.schedule_name()].length


def _arguments(draft: Draft) -> tuple[str, ...]:
    return draft.configs.reading.words


def _with_options(draft: Draft, options: ReadOptions) -> Draft:
    return replace(draft, source=replace(draft.source, read_with=options))


def _without_given(draft: Draft, report: Report) -> Draft:
    """A value that was given by name is no part of the file yet. It goes where the script has its default."""
    options = draft.source.read_with
    parts = {part for path in draft.run.bases for part in values.settings_behind(draft, path)}
    given = [part for part in parts if part.kind == "given" and part.name in options.values]
    placed = [part for part in given if part.span and part.span.file == draft.file]
    left = {name: text for name, text in options.values.items() if name not in {part.name for part in placed}}
    edits = [(part.span, values.text_for(part)) for part in placed if part.span]
    with suppress(InputError):
        written = _with_options(draft.edited(edits), replace(options, values=left))
        draft = written if placed and is_same(written.values, draft.values) else draft
    if left := dict(draft.source.read_with.values):
        report.note("rests-on", f"It rests on what was given, and is not in the file: {', '.join(map(quoted, left))}.")
    return draft


def _towards(draft: Draft, wanted: dict[Path, Any], report: Report) -> Draft:
    label, before = draft.experiment.path()[0], draft.values
    for path, value in wanted.items():
        if path[0] != label or is_same(draft.values.get(path), value):
            continue
        if (after := _with_value(draft, path, wanted)) is not None:
            kept = {each.name for each in values.settings_behind(after, path[1:])}
            lost = [each.flag or each.name for each in values.settings_behind(draft, path[1:]) if each.name not in kept]
            if lost:
                report.note("written-out", f"{path[-1]} is now written out, and no longer follows {', '.join(lost)}.")
            draft = after
        elif path[1] == "stop":
            report.warn("no-stop", f"The script's length could not be changed. Make it stop at {path[-1]} = {value:,}.")
        else:
            place = draft.run.place(*path[1:])
            what = f"No edit of this file was found that sets {path[-1]}."
            raise ExportRefused(draft.configs.reading.where(place), what, "Export to a new file, and copy the value.")
    if any(not is_same(value, before.get(path)) for path, value in draft.values.items() if path[0] != label):
        report.warn("shared-value", "The script's other configs share what has changed.")
    return draft


def _with_value(draft: Draft, path: Path, wanted: dict[Path, Any]) -> Draft | None:
    """The first edit that gives the value and moves nothing else astray, if it can be without the other runs."""
    shared, now = None, draft.values
    for candidate in islice(_candidates(draft, path, now.get(path), wanted[path]), _MOST_READINGS):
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


def _candidates(draft: Draft, path: Path, old: Any, new: Any) -> Iterator[Draft]:
    for setting, number in values.turned_settings(draft, path[1:], old, new):
        if setting.kind == "given" and setting.flag:
            yield _relaunched(draft, setting._replace(value=repr(number)))
    tried = []
    for edits in values.changes(draft, path[1:], old, new):
        if edits not in tried:
            tried.append(edits)
            yield draft.edited(edits)
    if path[1] == "config":
        yield from map(draft.edited, additions.additions(draft, path[-1], new))
    elif old is None:
        yield from map(draft.edited, values.renamed_stops(draft, path[-1], new))


def _relaunched(draft: Draft, setting: Setting) -> Draft:
    """The command line gives the value, so that is where it changes."""
    launch = Origin(format=FORMAT, name=draft.source.name, text="", arguments=_arguments(draft))
    words = flags_for(launch, Change({}, [setting], frozenset(), 0, 0.0, Run()), adding=False)
    return _with_options(draft, replace(draft.source.read_with, arguments=words))
