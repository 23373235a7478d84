"""The export into a design's own script: other values where they do, or else new functions for its arguments."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks.export import Export, ExportOptions, by_hand
from schedlab.frameworks.report import same_curve
from schedlab.frameworks.sb3.functions import Functions, exploration_keywords
from schedlab.frameworks.sb3.plan import ENTROPY, Plan, Wanted, plan
from schedlab.frameworks.sb3.script import models
from schedlab.frameworks.sb3.script.edits import Edits, NoRoom
from schedlab.frameworks.sb3.script.events import LearnCalled
from schedlab.frameworks.sb3.script.read import Script, design_and_reading, read_script
from schedlab.frameworks.scripts.search import command_for, script_path
from schedlab.frameworks.scripts.write import patched
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.stored import findings_in
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.result import as_export
from schedlab.pyreader.inputs import Data, typed
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.measure import measure_schedule
from schedlab.schedules.roles import EPSILON
from schedlab.sources.edits import edits_between


def export(design: Design, options: ExportOptions, origin: Origin) -> Export | list[Diagnostic]:
    """Or else why the edit cannot go into the script, and what to change there by hand."""
    script = _read(origin, origin.text)
    learn, where = script.first.run.learns[0], script.reading.where
    wanted = plan(design, options, script.first.run, is_own=True)
    keeps_rollout = design.run.steps_per_update in (None, learn.rollout)
    if keeps_rollout and (found := patched(design, origin, options, design_and_reading, _proposals(origin, wanted))):
        return found
    try:
        return _rewritten(design, options, origin, script)
    except (NoRoom, InputError) as error:
        why = error.what if isinstance(error, InputError) else f"The reason: {error}."
    return [
        info("as-module", f"The edit cannot go into {origin.name}, so it comes as a file of its own. {why}"),
        by_hand("Give the model the schedules as that file does.", where(script.first.birth.place)),
        by_hand("Call learn(TOTAL_TIMESTEPS) once.", where(learn.place)),
    ]


def _read(origin: Origin, text: str) -> Script:
    return read_script(Source.from_origin(origin.replace(text=text)), replace(ReadOptions.of(origin), variant=None))


def _proposals(origin: Origin, wanted: Plan) -> Iterator[dict[str, Data]]:
    """The total and the exploration are no fields of a stage, so a search would not find them."""
    values: dict[str, Data] = {models.TOTAL: wanted.total}
    if EPSILON in wanted.settings:
        values |= exploration_keywords(wanted.settings[EPSILON], wanted.total) or {}
    now = {each.name: typed(each.value) for each in origin.assumptions}
    yield {name: value for name, value in values.items() if name in now and now[name] != value}


def _rewritten(design: Design, options: ExportOptions, origin: Origin, script: Script) -> Export:
    edits, run = Edits(script_path(origin), origin.text), script.first.run
    steps, pace = design.run.steps_per_update, run.algorithm.pace
    if pace and steps and run.learns[0].rollout not in (None, steps):
        if steps % run.n_envs:
            raise NoRoom(f"{steps:,} steps do not divide among the script's {run.n_envs} environments")
        edits.argument(script.first.site, pace, str(steps // run.n_envs))
        run = replace(run, learns=tuple(replace(learn, rollout=steps) for learn in run.learns))
    wanted = plan(design, options, run, is_own=True)
    if wanted.total != int(run.learns[0].total):
        if len(run.learns) > 1:
            raise NoRoom("its length is that of several calls of learn()")
        site = script.reading.of_kind(LearnCalled, subjects=[script.first.model])[0][0].site
        edits.argument(site, models.TOTAL, f"{wanted.total:_}")
    hows = _write_schedules(edits, script, wanted)
    text, report = edits.result(), wanted.report
    after = _read(origin, text)
    for key, each in wanted.settings.items():
        if key == ENTROPY:
            report.fidelity += [Fidelity(each.name, each.schedule, hows[key])] if key in hows else []
        else:
            report.fidelity.append(_judged(each, after, key, hows.get(key), options.tolerance or Tolerance()))
    report.diagnostics += (
        [replace(each, fix=None) for each in findings_in(after.design.origin)] if after.design.origin else []
    )
    if given := [f"{name} = {value}" for name, value in origin.values]:
        report.note("rests-on", f"It rests on what was given, and is not in the file: {', '.join(given)}.")
    draft = Draft.of_origin(origin, options.into)
    draft = draft.edited(edits_between(draft.path, origin.text, text))
    return as_export(report, draft, "train.py", command_for(origin, origin.arguments, "FILE"))


def _write_schedules(edits: Edits, script: Script, wanted: Plan) -> dict[str, str]:
    """What each edited schedule has become. One that only follows a new length is left as it is."""
    site, code, hows = script.first.site, Functions(taken=edits.text), {}
    for key, each in wanted.settings.items():
        old = script.design.schedules.get(key)
        if old is not None and _only_stretched(each.schedule, old):
            continue
        if key == EPSILON and (keywords := exploration_keywords(each, wanted.total)):
            for name, value in keywords.items():
                edits.argument(site, name, repr(value))
            hows[key] = "the three exploration arguments"
        elif key != EPSILON and each.constant is not None:
            edits.argument(site, key, repr(each.constant))
            hows[key] = f"{key}, a constant"
        elif key == ENTROPY:
            raise NoRoom(f"a schedule for {ENTROPY} needs a callback")
        elif len(script.first.run.learns) > 1:
            raise NoRoom("with several calls of learn(), progress_remaining does not tell the step")
        else:
            name = code.of_progress(key, each, f"{wanted.total:_}")
            (edits.attribute if key == EPSILON else edits.argument)(site, _slot(key), name)
            hows[key] = f"{name}(progress_remaining)"
    if code.classes:
        raise NoRoom("torch's schedulers need a helper class")
    if code.definitions:
        edits.define(site, code.definitions, code.import_lines())
    return hows


def _slot(key: str) -> str:
    return models.SLOTS[key] if key == EPSILON else key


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
