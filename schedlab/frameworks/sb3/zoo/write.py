"""A design into one entry of a zoo file, which can say a constant or a straight line to 0."""

import re
import shlex
from math import isclose

from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.report import Report
from schedlab.frameworks.sb3 import rules
from schedlab.frameworks.sb3.exploration import Exploration, closest_exploration
from schedlab.frameworks.sb3.plan import ENTROPY, Plan, Wanted, plan
from schedlab.frameworks.sb3.run import ZOO_FORMAT, ModelRun
from schedlab.frameworks.sb3.settings import EXPLORATION
from schedlab.frameworks.sb3.zoo import settings
from schedlab.frameworks.sb3.zoo.entries import ALGO, TOTAL, Entry
from schedlab.frameworks.sb3.zoo.read import entry_and_run
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.write_back.result import write_data
from schedlab.schedules.fitting.closest import closest
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.line import Line
from schedlab.schedules.fitting.measure import measure
from schedlab.schedules.roles import EPSILON
from schedlab.sources.yaml.data import deep_copy


def write(design: Design, options: ExportOptions, into: Source) -> Export:
    origin = design.origin
    own = origin if origin and origin.format == ZOO_FORMAT and origin.text == into.text else None
    assumed = {each.name: each.value for each in own.assumptions} if own else {}
    algo = options.text("algorithm") or assumed.get(ALGO)
    variant = options.variant or (own.variant if own else None)
    copy = into.with_data(deep_copy(into.data))
    entry, run = entry_and_run(copy, ReadOptions({ALGO: algo} if algo else {}, variant=variant))
    is_own = own is not None and own.variant == entry.name
    stated = run.learns[0].total
    if is_own and TOTAL in assumed:
        run = settings.run_of(entry, settings.count(entry, TOTAL, assumed[TOTAL]))
    run = _with_rollout(design, entry, run) if is_own or design.origin is None else run
    wanted = plan(design, options, run, is_own)
    if wanted.total != stated:
        entry.data[TOTAL] = wanted.total
    run = settings.run_of(entry, wanted.total)
    report = wanted.report
    report.fidelity += [_write(entry, key, each, wanted, run.length) for key, each in wanted.settings.items()]
    _note_entry(report, entry, run, is_own)
    env = shlex.quote(entry.env or "ENV")
    command = f"python -m rl_zoo3.train --algo {entry.algorithm.zoo_name} --env {env} --conf-file FILE"
    return write_data(report, into, copy.data, f"{entry.algorithm.zoo_name}.yml", command)


def _note_entry(report: Report, entry: Entry, run: ModelRun, is_own: bool) -> None:
    """Tell which entry was written, and what is amiss in its run."""
    if not is_own:
        report.note("variant-chosen", f"This goes into the entry {entry.name}, for {entry.algorithm.name}.")
    if entry.env is None:
        report.note("shared-entry", f"The entry {entry.name} serves every such environment that has none of its own.")
    if not any(each.code == rules.NEGATIVE.code for each in report.diagnostics):
        for fault in rules.faults(run, TOTAL):
            report.warn(fault.rule.code, fault.message)


def _with_rollout(design: Design, entry: Entry, run: ModelRun) -> ModelRun:
    """The design's steps for an update are written into the entry."""
    steps = design.run.steps_per_update
    key = entry.algorithm.pace
    learn = run.learns[0]
    if steps is None or key is None or learn.rollout in (None, steps):
        return run
    if steps % run.n_envs:
        what = f"{steps:,} steps do not divide among the entry's {run.n_envs} environments."
        raise ExportRefused(in_design("run.steps_per_update"), what, f"Write a multiple of {run.n_envs}.")
    entry.data[key] = steps // run.n_envs
    return settings.run_of(entry, int(learn.total))


def _write(entry: Entry, key: str, wanted: Wanted, whole: Plan, length: int) -> Fidelity:
    """What the entry says stays, if it is the design's curve."""
    total = whole.total
    tolerance = whole.report.options.tolerance or Tolerance()

    def linear(start: float) -> Line:
        return Line(((0, start), (length, start * (1 - length / total))))

    def measured() -> Fidelity:
        if key == EPSILON:
            line = Exploration(*settings.exploration(entry)).line(total)
            how = "the three exploration keys"
        elif key == ENTROPY:
            line = Line.flat(settings.number(entry, key, 0.0))
            how = f"{key}, a constant"
        else:
            own = settings.setting(entry, key) or settings.Setting(0, False)
            line = linear(own.value) if own.is_linear else Line.flat(own.value)
            how = f"{key}: {'lin_' if own.is_linear else ''}{own.value:g}"
        return measure(wanted.name, wanted.schedule, how, line, wanted.clock, tolerance)

    if (before := measured()).exact:
        return before
    if key == EPSILON:
        for name, value in zip(EXPLORATION, closest_exploration(wanted, total), strict=True):
            if not isclose(settings.number(entry, name), value, rel_tol=1e-11):
                entry.data[name] = value
    else:
        forms = {"constant": Line.flat} | ({} if key == ENTROPY else {"linear": linear})
        form, height = closest(wanted.name, wanted.schedule, wanted.clock, forms)
        old = None if key == ENTROPY else settings.setting(entry, key)
        if old is None or old != (height, form == "linear"):
            entry.data[key] = _linear_text(entry.data.get(key), height) if form == "linear" else height
    return measured()


def _linear_text(old: object, start: float) -> str:
    """In the notation of the value that it replaces.

    >>> _linear_text("lin_2.5e-4", 5e-4), _linear_text("lin_0.001", 0.002), _linear_text(0.1, 1e-5)
    ('lin_5e-4', 'lin_0.002', 'lin_1e-5')
    """
    text = (
        re.sub(r"\.?0*e", "e", f"{start:.12e}") if isinstance(old, str) and "e-" in old and start < 1 else repr(start)
    )
    return "lin_" + text.replace("e-0", "e-")
