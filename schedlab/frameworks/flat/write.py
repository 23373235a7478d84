"""A design into the config or the launch script of a trainer with a flat list of settings."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.location import Location, in_schedule
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.flat.accounting import SHELL_ASSUMED, UNFOLLOWED, account_for_inputs
from schedlab.frameworks.flat.devices import note_missing_devices
from schedlab.frameworks.flat.files import UNTOLD, InFlags
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.trainer import Trainer
from schedlab.frameworks.report import Report, same_curve, title_and_notes
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.engine import Drawing, WriteBack
from schedlab.frameworks.write_back.result import as_export
from schedlab.frameworks.write_back.settings import edits_for
from schedlab.frameworks.write_back.shell_variables import other_uses
from schedlab.pyreader.inputs import as_name
from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.conversion import converted
from schedlab.sources.launch.processes import WORLD_SIZE
from schedlab.sources.patches import Patch
from schedlab.sources.yaml.emitter import dump_config

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Writer:
    """What a trainer proposes for a design."""

    trainer: Trainer
    propose: Callable[[Schedule, Settings], Iterable[Values]]
    """Values that may give the schedule, the likeliest first. Each is tried, so a wrong guess costs nothing."""
    new_file: str
    """The name of a new config."""
    template: Callable[[Schedule], Values | str]
    """The settings that a new config starts from, or the text of a new file that is no YAML."""
    fixed: Callable[[Mapping[str, int], Run, Settings], Values] = lambda stated, run, settings: {}
    """Values to write whatever the curve. It is given the figures that the design states, such as `batch_size`."""
    how: Callable[[Settings], str] = lambda settings: "its settings"
    """What the schedule has become."""
    tied: Callable[[Values, Settings], Values] = lambda values, settings: {}
    """Values that cannot change the curve, and are to change along with those of the chosen proposal."""

    def write(self, design: Design, options: ExportOptions) -> Export:
        report = Report(design, options)
        report.leave_out_lessons("this trainer has no environment to give lessons to", takes_param=True)
        name = design.schedule_name(options.schedule)
        base = options.base(design, self.trainer.config_format, self.trainer.launch_format)
        if base is None:
            start = self.template(design.schedules[name])
            text = start if isinstance(start, str) else dump_config(dict(start), *title_and_notes(design))
            written = self._written(report, name, Draft.of(design, Source(self.new_file, text)))
            return report.new_file(written.source.text, self.new_file)
        written = self._written(report, name, Draft.of(design, base))
        suffix = PurePath(self.new_file).suffix
        return as_export(report, written, "launch.sh" if self._settings(written).is_shell else f"config{suffix}")

    def _settings(self, draft: Draft) -> Settings:
        return self.trainer.settings(draft.source, draft.options)

    def _written(self, report: Report, name: str, draft: Draft) -> Draft:
        def draw(draft: Draft) -> Drawing:
            settings = self._settings(draft)
            schedule, run = self.trainer.draw(settings)
            return Drawing({name: schedule}, run, settings.used())

        if not draft.is_of(report.design):
            draft = draft.read_with(ReadOptions(variant=report.options.variant))
        settings = self._settings(draft)
        if settings.variants and not draft.is_of(report.design):
            report.note("variant-chosen", f"This goes into {settings.variant} of {len(settings.variants)}.")
        schedule, run = self.trainer.draw(settings)
        draft = _with_opened_files(draft, settings)
        wanted = _on_clock_of(schedule, report, name)
        figures = self.fixed(report.stated_figures(run, draft.is_of(report.design)), report.design.run, settings)
        from_command_line = settings.given.keys() - map(as_name, draft.options.values) - figures.keys()
        draft = _with_figures(draft, settings, figures, from_command_line)
        write_back = WriteBack(draft, draw, {name: wanted}, settings.stated.ways_to_write)
        proposal, distance = write_back.nearest(self.propose(wanted, self._settings(draft)))
        if distance == math.inf:
            what = f"No settings give a run of {wanted.length:,} {wanted.clock}."
            raise ExportRefused(in_schedule(name), what, "Change its length or its clock.")
        proposal = replace(proposal, values={**proposal.values, **self.tied(proposal.values, settings)})
        # No file holds the data's size, nor always the run's length. The export then says what it rests on.
        of_the_run = {
            each.name: proposal.values[each.name] for each in settings.changed(proposal.values) if not each.syntax
        }
        write_back = replace(write_back, draft=draft.overridden(of_the_run))
        # A value that the running shell or the command line supplies stays there, unless the design changes it.
        from_shell = [key for key, value in settings.stated.values.items() if value is UNTOLD and key not in figures]
        written = write_back.written(proposal, unwritten={*from_shell, *from_command_line})
        if written is None:
            raise ExportRefused(
                draft.opened.name, "The edit cannot be written into this file.", "Export to a new file."
            )
        after = self._settings(written)
        drawing = write_back.judge(report, written, self.how(after))
        self.trainer.draw(after)
        _leave_out_other_schedules(report, name, [settings.others, after.others])
        _note_what_is_unsure(report, after)
        if isinstance(after.stated, InFlags):
            note_missing_devices(report, after.stated, drawing.run.devices)
            _note_shared_variables(report, settings.source, after.stated, [each.name for each in drawing.settings])
        return written


def _note_what_is_unsure(report: Report, settings: Settings) -> None:
    """The written file gives the design only as far as it can be followed, and with what its script assumes."""
    account_for_inputs(settings)
    for finding in settings.findings:
        if finding.code == UNFOLLOWED.code:
            report.warn(finding.code, finding.message, "Compare the run's log with the design.", finding.location)
    for note in settings.notes:
        if note.code == SHELL_ASSUMED:
            report.note(note.code, note.message)


def _note_shared_variables(report: Report, before: Source, launch: InFlags, names: Collection[str]) -> None:
    """`names` are those of the settings that the curve rests on."""
    for variable, lines in other_uses(before.text, launch.source.text, launch.flags_among(names)):
        listed = f"line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines))}"
        message = f"The new value of {variable} also reaches {listed}."
        report.warn("shared-name", message, "Write the old value where it should stay.", Location(before.name))


def _leave_out_other_schedules(report: Report, name: str, following: list[Mapping[str, Schedule]]) -> None:
    """`following` has the schedules that follow from the rate's settings, before the edit and after it."""
    for other, schedule in report.design.schedules.items():
        if other != name and not any(same_curve(schedule, each.get(other)) for each in following):
            report.leave_out(f"The schedule {quoted(other)}: only the rate is scheduled.")


def _on_clock_of(drawn: Schedule, report: Report, name: str) -> Schedule:
    """The design's schedule, counted as the trainer counts. A plateau is stepped at evaluations, on any clock."""
    wanted = report.take(name).first_group()
    if wanted.clock == drawn.clock or "ReduceLROnPlateau" in (wanted.live.kind, drawn.live.kind):
        return wanted
    wanted = converted(wanted, report.design.run, drawn.clock)
    report.note("clock-converted", f"{name} is counted in {UNIT_NAMES[drawn.clock]}: there are {wanted.length:,}.")
    return wanted


def _with_figures(draft: Draft, settings: Settings, figures: Values, unwritten: Collection[str]) -> Draft:
    """The draft with the figures and all that the user gave as overrides. The processes go to the launcher's flag."""
    given = {name: value for name, value in settings.given.items() if name in settings.asked} | dict(figures)
    stated = settings.stated
    is_launched = isinstance(stated, InFlags) and WORLD_SIZE in given.keys() - unwritten
    if isinstance(stated, InFlags) and is_launched and (flag := stated.launching(given[WORLD_SIZE])):
        del given[WORLD_SIZE]
        draft = draft.edited(edits_for([flag], draft.texts))
    is_kept = (isinstance(stated, InFlags) and stated.script.takes_arguments) or bool(
        settings.pasted.processes.launcher
    )
    options = replace(draft.options, values=settings.shell_values, arguments=draft.arguments if is_kept else ())
    return draft.read_with(options).overridden(given)


def _with_opened_files(draft: Draft, settings: Settings) -> Draft:
    """The draft with the files that the reading has opened, so that an edit can go into a config among them."""
    opened = settings.stated.files.opened.items()
    added = [Patch(path, file.text, file.text, file.encoding) for path, file in opened if path not in draft.texts]
    return replace(draft, files=(*draft.files, *added))
