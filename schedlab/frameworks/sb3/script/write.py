"""The export into a design's own script: other values where they do, or else new functions for its arguments."""

from dataclasses import replace

import numpy as np

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions, by_hand
from schedlab.frameworks.report import same_curve
from schedlab.frameworks.sb3.functions import Functions, exploration_keywords
from schedlab.frameworks.sb3.plan import ENTROPY, Plan, Wanted, plan
from schedlab.frameworks.sb3.run import ModelRun
from schedlab.frameworks.sb3.script import models
from schedlab.frameworks.sb3.script.edits import CallEdits, NoRoom
from schedlab.frameworks.sb3.script.events import LearnCalled
from schedlab.frameworks.sb3.script.read import Script, design_and_reading, read_script
from schedlab.frameworks.scripts.write import script_write_back, with_other_values
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.engine import WriteBack, note_what_is_not_written
from schedlab.frameworks.write_back.result import as_export
from schedlab.frameworks.write_back.settings import command_for
from schedlab.pyreader.inputs import Data, typed
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.measure import measure_schedule
from schedlab.schedules.roles import EPSILON
from schedlab.sources.python import PythonFile


def export(design: Design, options: ExportOptions, draft: Draft) -> Export | list[Diagnostic]:
    """Or else why the edit cannot go into the script, and what to change there by hand."""
    script = read_script(draft.source, draft.options)
    learn = script.first.run.learns[0]
    write_back = script_write_back(design, draft, design_and_reading)
    if design.run.steps_per_update in (None, learn.rollout):
        proposal = _proposal(script, plan(design, options, script.first.run, is_own=True))
        if found := with_other_values(design, options, write_back, [proposal]):
            return found
    try:
        return _with_functions(design, options, write_back)
    except (NoRoom, InputError) as error:
        why = error.what if isinstance(error, InputError) else f"The reason: {error}."
    where = script.reading.where
    return [
        info("as-module", f"The edit cannot go into {draft.path}, so it comes as a file of its own. {why}"),
        by_hand("Give the model the schedules as that file does.", where(script.first.birth.place)),
        by_hand("Call learn(TOTAL_TIMESTEPS) once.", where(learn.place)),
    ]


def _proposal(script: Script, wanted: Plan) -> dict[str, Data]:
    """The total and the exploration are no fields of a stage, so a search would not find them."""
    values: dict[str, Data] = {models.TOTAL: wanted.total}
    if EPSILON in wanted.settings:
        values |= exploration_keywords(wanted.settings[EPSILON], wanted.total) or {}
    now = {each.name: typed(each.value) for each in script.reading.settings()}
    return {name: value for name, value in values.items() if name in now and now[name] != value}


def _with_functions(design: Design, options: ExportOptions, write_back: WriteBack) -> Export:
    """The script with new arguments for its model, and with a function for each schedule that needs one."""
    draft = write_back.with_given_values()
    script = read_script(draft.source, draft.options)
    edits = CallEdits(PythonFile(draft.path, draft.source.text))
    wanted = plan(design, options, _write_rollout(edits, script, design.run.steps_per_update), is_own=True)
    _write_total(edits, script, wanted.total)
    hows = _write_schedules(edits, script, wanted)
    draft = draft.edited(edits.edits)
    after = read_script(draft.source, draft.options)
    report = wanted.report
    for key, each in wanted.settings.items():
        if key != ENTROPY:
            report.fidelity.append(_judged(each, after, key, hows.get(key), options.tolerance or Tolerance()))
        elif key in hows:
            report.fidelity.append(Fidelity(each.name, each.schedule, hows[key]))
    report.diagnostics += [replace(each, fix=None) for each in after.reading.findings]
    note_what_is_not_written(report, draft, after.reading.settings())
    return as_export(report, draft, "train.py", command_for(draft.arguments, "FILE"))


def _write_rollout(edits: CallEdits, script: Script, steps: int | None) -> ModelRun:
    """Give the model the design's steps for an update. The result is the run that it then has."""
    run = script.first.run
    pace = run.algorithm.pace
    if not pace or not steps or run.learns[0].rollout in (None, steps):
        return run
    if steps % run.n_envs:
        raise NoRoom(f"{steps:,} steps do not divide among the script's {run.n_envs} environments")
    edits.set_argument(script.first.site, pace, str(steps // run.n_envs))
    return replace(run, learns=tuple(replace(learn, rollout=steps) for learn in run.learns))


def _write_total(edits: CallEdits, script: Script, total: int) -> None:
    learns = script.first.run.learns
    if total == int(learns[0].total):
        return
    if len(learns) > 1:
        raise NoRoom("its length is that of several calls of learn()")
    called, _ = script.reading.of_kind(LearnCalled, subjects=[script.first.model])[0]
    edits.set_argument(called.site, models.TOTAL, f"{total:_}")


def _write_schedules(edits: CallEdits, script: Script, wanted: Plan) -> dict[str, str]:
    """What each edited schedule has become. One that only follows a new length is left as it is."""
    site = script.first.site
    code = Functions(taken=edits.file.text)
    hows = {}
    for key, each in wanted.settings.items():
        old = script.design.schedules.get(key)
        if old is not None and _only_stretched(each.schedule, old):
            continue
        if key == EPSILON and (keywords := exploration_keywords(each, wanted.total)):
            for name, value in keywords.items():
                edits.set_argument(site, name, repr(value))
            hows[key] = "the three exploration arguments"
        elif key != EPSILON and each.constant is not None:
            edits.set_argument(site, key, repr(each.constant))
            hows[key] = f"{key}, a constant"
        elif key == ENTROPY:
            raise NoRoom(f"a schedule for {ENTROPY} needs a callback")
        elif len(script.first.run.learns) > 1:
            raise NoRoom("with several calls of learn(), progress_remaining does not tell the step")
        else:
            name = code.of_progress(key, each, f"{wanted.total:_}")
            if key == EPSILON:
                edits.set_attribute(site, models.SLOTS[key], name)
            else:
                edits.set_argument(site, key, name)
            hows[key] = f"{name}(progress_remaining)"
    if code.classes:
        raise NoRoom("torch's schedulers need a helper class")
    if code.definitions:
        edits.define(site, code.definitions, code.import_lines())
    return hows


def _only_stretched(new: Schedule, old: Schedule) -> bool:
    is_in_shares = new.live.closed_form and new.live.rescaled(2) == new.live
    return same_curve(new, old) or (is_in_shares and same_curve(new, old.replace(length=new.length)))


def _judged(wanted: Wanted, after: Script, key: str, how: str | None, tolerance: Tolerance) -> Fidelity:
    """By the changed script, read again. What was written must be exact."""
    if (drawn := after.design.schedules.get(key)) is None:
        raise NoRoom(f"the changed script would not tell {key}")
    if how is None:
        return measure_schedule(wanted.name, wanted.schedule, f"{key}, as it is", drawn, tolerance, wanted.clock)
    # The function is written from the design itself. This only tells whether the model is given it.
    each = after.first.run.learns[0].rollout or 1
    steps = np.unique(np.rint(np.linspace(0, min(drawn.length, wanted.end) // each, 5000))) * each
    designed = wanted.at(steps)
    if np.abs(drawn.values(steps) - designed).max() > 1e-9 * np.abs(designed).max():
        raise NoRoom(f"other code in it decides {key}")
    return Fidelity(wanted.name, wanted.schedule, how)
