"""The settings that bring a trainer nearest to a design, as the fewest changes to its file."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from schedlab.core.errors import ExportRefused, InputError, quoted
from schedlab.core.location import in_schedule
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.flat.files import UNTOLD, Changes
from schedlab.frameworks.flat.settings import UPDATES, WORLD_SIZE, Settings
from schedlab.frameworks.report import Report
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.result import as_export
from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.conversion import converted
from schedlab.schedules.fitting.fidelity import Tolerance
from schedlab.schedules.fitting.measure import measure_schedule
from schedlab.sources.edits import edits_between

_SAMPLES = 4000
_EXACT = 1e-9
"""Of the peak. Values are written with fewer digits than a float holds."""


def telling_steps(schedule: Schedule) -> np.ndarray:
    """Steps that updates use."""
    near = (schedule.marks()[:_SAMPLES, None] + [-1, 0, 1]).ravel()
    steps = np.concatenate([np.rint(np.linspace(0, schedule.length - 1, _SAMPLES)), near])
    return np.unique(steps[(steps >= 0) & (steps < schedule.length)])


def distance(wanted: Schedule, other: Schedule) -> float:
    """The largest difference as a share of the peak. A run of another length or clock is infinitely far."""
    if (wanted.length, wanted.clock) != (other.length, other.clock):
        return math.inf
    steps = np.union1d(telling_steps(wanted), telling_steps(other))
    ours = wanted.values(steps)
    found = float(np.abs(ours - other.values(steps)).max() / (np.abs(ours).max() or 1))
    return math.inf if math.isnan(found) else 0.0 if found <= _EXACT else found


def fewest(candidates: Iterable[Changes], distance_with: Callable[[Changes], float], kept: Changes) -> Changes:
    """The nearest candidate, less each change that it does as well without. `kept` are made in any case."""
    least, best = distance_with(kept), kept
    for candidate in candidates if least else ():
        if (own := distance_with({**candidate, **kept})) < least * (1 - 1e-6):
            least, best = own, {**candidate, **kept}
        if not least:
            break
    for name in [name for name in best if name not in kept]:
        if distance_with(fewer := {key: value for key, value in best.items() if key != name}) <= least:
            best = fewer
    return best


def stated_figures(design: Design, own: Run, is_origin: bool) -> dict[str, int]:
    """The figures of the run that the design states, where they differ from the file's `own`.

    A design that says nothing of devices or accumulation has 1 for them. That is a statement only if it was read from
    this very file, which has another number.
    """
    unstated = own if is_origin else Run()
    figures = design.run.model_dump(exclude_none=True)
    return {
        name: value for name, value in figures.items() if value not in (getattr(unstated, name), getattr(own, name))
    }


def _watches(schedule: Schedule) -> bool:
    """It is stepped at evaluations, whatever the trainer's clock."""
    return schedule.live.kind == "ReduceLROnPlateau"


def export(
    design: Design,
    options: ExportOptions,
    settings_of: Callable[[Source, ReadOptions], Settings],
    before: Source,
    is_new: bool,
    figures: Callable[[Mapping[str, int], Settings], Changes],
    candidates: Callable[[Schedule, Settings], Iterable[Changes]],
    how: Callable[[Settings], str],
) -> Export:
    """`figures` puts the figures of the run that the design states under the trainer's names."""
    is_origin = design.origin is not None and design.origin.text == before.text
    reading = ReadOptions.of(design.origin) if design.origin and is_origin else ReadOptions(variant=options.variant)
    report, name = Report(design, options), design.schedule_name(options.schedule)
    for other in design.schedules:
        if other != name:
            report.leave_out(f"The schedule {quoted(other)}: only the rate is scheduled.")
    if design.curriculum and design.curriculum.parameters:
        report.leave_out("The curriculum.")
    own, wanted = settings_of(before, reading), report.take(name)
    own_schedule, own_run = own.trainer.draw(own)
    if wanted.clock != (clock := own_schedule.clock) and not _watches(wanted) and not _watches(own_schedule):
        wanted = converted(wanted, design.run, clock)
        report.note("clock-converted", f"{name} is counted in {UNIT_NAMES[clock]}: there are {wanted.length:,}.")

    def drawn(changes: Changes) -> tuple[Schedule, Settings]:
        trial = settings_of(before, reading)
        trial.changes = changes
        return trial.trainer.draw(trial)[0], trial

    def distance_with(changes: Changes) -> float:
        try:
            return distance(wanted, drawn(changes)[0])
        except InputError:
            return math.inf

    kept = figures(stated_figures(design, own_run, is_origin), own)
    changes = fewest(candidates(wanted, drawn(kept)[1]), distance_with, kept)
    if distance_with(changes) == math.inf:
        what = f"No settings give a run of {wanted.length:,} {wanted.clock}."
        raise ExportRefused(in_schedule(name), what, "Change its length or its clock.")
    schedule, settings = drawn(changes)
    given = {key: value for key, value in own.given.items() if key in own.assumptions}
    untold = {key for key in given if own.stated.values.get(key) is UNTOLD and key not in changes}
    wanted_values = given | dict(changes)
    if WORLD_SIZE in wanted_values and (launcher := own.stated.launching(wanted_values[WORLD_SIZE])):
        wanted_values = {key: value for key, value in wanted_values.items() if key != WORLD_SIZE} | dict(launcher)
    outside = {k: v for k, v in wanted_values.items() if k in (WORLD_SIZE, UPDATES, *untold) or not k.isidentifier()}
    written = {k: v for k, v in wanted_values.items() if k not in outside and v != own.stated.values.get(k)}
    text = own.stated.text_with(written) if written else before.text
    again = settings_of(replace(before, text=text), ReadOptions(variant=reading.variant))
    again.given = outside
    if distance(schedule, again.trainer.draw(again)[0]):
        raise ExportRefused(before.name, "The edit cannot be written into this file.", "Export to a new file.")
    report.fidelity.append(measure_schedule(name, wanted, how(settings), schedule, options.tolerance or Tolerance()))
    rests_on = [each for each in again.assumptions.values() if each.kind == "placeholder" or each.name in outside]
    for each in rests_on:
        report.note("rests-on", f"This file gives the curve only if the run has {each.name} = {each.value}.")
    if is_new:
        return report.new_file(text, before.name)
    draft = Draft.of(design, before)
    draft = draft.edited(edits_between(draft.path, before.text, text))
    return as_export(report, draft, "launch.sh" if own.is_shell else "config.yaml")
