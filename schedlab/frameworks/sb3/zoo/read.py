"""One entry of a zoo file as a design."""

from dataclasses import replace
from pathlib import PurePath

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.design.model import Design
from schedlab.design.origin import Anchor, Assumption, Remark
from schedlab.frameworks import lint
from schedlab.frameworks.sb3 import rules
from schedlab.frameworks.sb3.curves import schedule_of
from schedlab.frameworks.sb3.run import ZOO_FORMAT, ModelRun
from schedlab.frameworks.sb3.settings import EXPLORATION
from schedlab.frameworks.sb3.zoo import entries, settings
from schedlab.frameworks.sb3.zoo.entries import ALGO, TOTAL, Entry
from schedlab.frameworks.sb3.zoo.rules import check_entry
from schedlab.frameworks.scripts.reading import UNFOLLOWED
from schedlab.frameworks.source import Imported, NeedsValues, ReadOptions, Source, unused_value
from schedlab.frameworks.stored import as_remark, findings_in, told
from schedlab.frameworks.write_back.fixes import fix_with
from schedlab.pyreader.errors import Refusal
from schedlab.schedules import Run
from schedlab.schedules.roles import EPSILON
from schedlab.sources.yaml.data import deep_copy

_USUAL_TOTAL = 1_000_000
_HARMLESS = ("stable_baselines3.", "sb3_contrib.", "rl_zoo3.", "wandb.")


def entry_and_run(source: Source, options: ReadOptions) -> tuple[Entry, ModelRun]:
    entry = entries.entry_of(source, entries.chosen(source, options.variant), options.values.get(ALGO))
    given = settings.count(entry, TOTAL, options.values[TOTAL]) if TOTAL in options.values else None
    return entry, settings.run_of(entry, options.length or given or (None if TOTAL in entry.data else _USUAL_TOTAL))


def read(source: Source, options: ReadOptions) -> Imported:
    entry, run = entry_and_run(source, options)
    file = PurePath(source.name).name
    assumptions = _assumptions(entry, run, options)
    if not options.assume and (asked := {each.name: each.value for each in assumptions if each.kind != "given"}):
        raise NeedsValues(source.name, asked)
    try:
        schedules = {name: schedule_of(run, name, stretches=options.length is None)[0] for name in run.names}
    except Refusal as refusal:
        raise InputError(source.place((entry.name,)), refusal.what, "Check the entry's numbers.") from None
    origin = source.origin(ZOO_FORMAT, entry.name).replace(
        values=tuple(options.values.items()),
        length=options.length,
        assumptions=assumptions,
        remarks=_findings(entry, run, file, can_fix=options.length is None and TOTAL not in options.values),
        anchors=[Anchor(schedule=name, file=file, line=_line_of(entry, name)) for name in schedules],
    )
    found = lint.Lint(source)
    check_entry(found, entry)
    diagnostics = [
        *_choice(entry, options),
        *(replace(each, fix=None) for each in findings_in(origin)),
        *rules.update_notes(run),
        *_defaults(entry),
        *map(told, assumptions),
        *(unused_value(name, [ALGO, TOTAL]) for name in sorted(options.values.keys() - {ALGO, TOTAL})),
        *lint.summary(found.findings, rules.IGNORED),
    ]
    design = Design(schedules=schedules, run=Run(steps_per_update=run.learns[0].rollout), origin=origin)
    return Imported(design, tuple(diagnostics), tuple(entries.names(source)))


def _line_of(entry: Entry, name: str) -> int:
    return entry.line(next((key for key in EXPLORATION if key in entry.data), name) if name == EPSILON else name)


def _choice(entry: Entry, options: ReadOptions) -> list[Diagnostic]:
    count = len(entries.names(entry.source))
    found = []
    if options.variant is None and count > 1:
        found.append(f"The file has {count:,} entries, each a variant. This is the first: {entry.name}.")
    elif entry.env is None and options.variant and "-v" in options.variant:
        found.append(f"{quoted(options.variant)} has no entry of its own, so the zoo takes '{entry.name}'.")
    if entry.whence:
        found.append(
            f"The zoo takes the algorithm from its command line. By {entry.whence} it is {entry.algorithm.name}."
        )
    return [info("variant-chosen", sentence) for sentence in found]


def _defaults(entry: Entry) -> list[Diagnostic]:
    defaults = entry.algorithm.defaults.items()
    taken = [f"{key} = {value:g}" for key, value in defaults if key not in entry.data and value is not None]
    return [info("default-taken", f"These are {entry.algorithm.name}'s defaults: {', '.join(taken)}.")] if taken else []


def _assumptions(entry: Entry, run: ModelRun, options: ReadOptions) -> list[Assumption]:
    file = PurePath(entry.source.name).name
    line = entry.source.document.line((entry.name,))
    algo = str(entry.algorithm.zoo_name)
    found = [Assumption(name=ALGO, value=algo, file=file, line=line, kind="default" if entry.whence else "given")]
    if options.length is None and (TOTAL in options.values or TOTAL not in entry.data):
        total = f"{run.learns[0].total:.0f}"
        kind = "given" if TOTAL in options.values else "placeholder"
        found.append(Assumption(name=TOTAL, value=total, file=file, line=entry.line(TOTAL), kind=kind))
    return found


def _findings(entry: Entry, run: ModelRun, file: str, can_fix: bool) -> list[Remark]:
    """Those that depend on the run which is drawn, in the form that its origin stores."""
    found = []
    for fault in rules.faults(run, TOTAL):
        fix = None
        if fault.total and can_fix:
            data = deep_copy(entry.source.data)
            data[entry.name][TOTAL] = fault.total
            fix = fix_with(f"Set {TOTAL} to {fault.total:,}", entry.source.edits_for(data))
        found.append(as_remark(fault.rule.at(Location(file, entry.line(TOTAL)), fault.message, fix), is_cause=True))
    listed = entry.data.get("callback")
    for callback in listed if isinstance(listed, list) else [listed] if listed else []:
        name = str(next(iter(callback), "") if isinstance(callback, dict) else callback)
        if not name.startswith(_HARMLESS):
            message = f"The callback {quoted(name)} may set the rate, and its code is not here."
            found.append(as_remark(UNFOLLOWED.at(Location(file, entry.line("callback")), message)))
    return found
