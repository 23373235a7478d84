"""A design as GA3C's annealing constants: one straight line each, over one shared count of episodes."""

from typing import NamedTuple

import numpy as np

from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.ga3c.read import schedule_of
from schedlab.frameworks.ga3c.settings import ANNEALING, EPISODES, PREFIXES, WINDOW, Constants
from schedlab.frameworks.report import Report, same_curve, title_and_notes
from schedlab.frameworks.source import Source
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.result import as_export
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.closest import even_sample
from schedlab.schedules.fitting.fidelity import Tolerance
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.fitting.measure import measure
from schedlab.sources.edits import Edit
from schedlab.sources.spans import Span
from schedlab.sources.yaml.emitter import comment_lines

_ROLES = {"learning_rate": PREFIXES["learning_rate"], "entropy": PREFIXES["beta"]}


class _Annealed(NamedTuple):
    """A schedule of the design, on its way into a pair of constants."""

    name: str
    schedule: Schedule
    clock_map: ClockMap


def write(design: Design, options: ExportOptions) -> Export:
    report = Report(design, options)
    before = options.base(design, "ga3c")
    old = Constants.of(before) if before else None
    annealed = _annealed(report, old)
    wanted = _constants(annealed, old)
    if design.curriculum and design.curriculum.rolling_window:
        wanted[WINDOW] = design.curriculum.rolling_window
    report.leave_out_lessons("GA3C has no lessons")
    draft = _with_constants(Draft.of(design, before), wanted) if before else None
    source = draft.source if draft else _new_config(report, wanted)
    now = Constants.of(source)
    for prefix, (name, schedule, clock_map) in annealed.items():
        how = f"{prefix}_START and {prefix}_END"
        report.note_conversion(name, schedule, clock_map)
        report.fidelity.append(
            measure(name, schedule, how, now.line(prefix), clock_map, options.tolerance or Tolerance())
        )
    return as_export(report, draft, "Config.py") if draft else report.new_file(source.text, source.name)


def _annealed(report: Report, old: Constants | None) -> dict[str, _Annealed]:
    """The schedules that have constants in the file, by the prefix of those. The learning rate comes first."""
    roles = [role for role, prefix in _ROLES.items() if not old or f"{prefix}_START" in old.values]
    names = report.assign(report.main_schedules(), roles, "GA3C")
    if not names:
        what = "GA3C anneals only learning_rate and beta."
        raise ExportRefused(in_design("schedules"), what, "Give a schedule such a name.")
    annealed = {}
    for role in (role for role in roles if role in names):
        schedule = report.take(names[role])
        clock_map = ClockMap.of(names[role], schedule, report.design.run, "episodes")
        annealed[_ROLES[role]] = _Annealed(names[role], schedule, clock_map)
    return annealed


def _constants(annealed: dict[str, _Annealed], old: Constants | None) -> dict[str, float]:
    """The run's episodes, those of the annealing, and each schedule's two ends. The file's own curves stay."""
    leader = next(iter(annealed.values()))
    episodes = leader.clock_map.end(leader.schedule)
    known = old.count(ANNEALING) if old else None
    ramps = [_ramp(*each) for each in annealed.values()]
    # The count that ends one episode before the file's own is the file's own, read exactly.
    count = next((known if ramp + 1 == known else ramp for ramp in ramps if ramp), known) or episodes
    wanted: dict[str, float] = {EPISODES: episodes, ANNEALING: count}
    for prefix, each in annealed.items():
        keys = (f"{prefix}_START", f"{prefix}_END")
        if old and same_curve(each.schedule, schedule_of(old.line(prefix), each.schedule.length)):
            wanted |= {key: old[key] for key in keys}
        else:
            wanted |= dict(zip(keys, _ends(*each, count), strict=True))
    return wanted


def _new_config(report: Report, constants: dict[str, float]) -> Source:
    report.note("partial-file", "These are only the annealing constants. Export into your Config.py to keep the rest.")
    head = comment_lines("GA3C's annealing constants.", " ", *title_and_notes(report.design))
    lines = [f"    {name} = {value!r}" for name, value in constants.items()]
    return Source("Config.py", "\n".join([*head, "class Config:", *lines, ""]))


def _with_constants(draft: Draft, wanted: dict[str, float]) -> Draft:
    """The constants are set from the top down, so one that is defined by another is pinned when that one changes."""
    now = Constants.of(draft.source)
    for name in sorted(wanted.keys() & now.nodes.keys(), key=lambda name: now.nodes[name].lineno):
        if now[name] != wanted[name]:
            draft = draft.edited([Edit(Span.of(now.nodes[name], draft.path), repr(wanted[name]))])
            now = Constants.of(draft.source)
    return draft


def _ramp(name: str, schedule: Schedule, clock_map: ClockMap) -> int:
    """The episode at which the schedule stops changing; 0 if it never changes."""
    values = even_sample(name, schedule)[1]
    span = schedule.live.span(schedule.context()) or schedule.length
    if schedule.live.kind != "linear":
        holds = span < schedule.length and np.ptp(schedule.values(np.linspace(span, schedule.length, 50).round())) == 0
        span = span if holds else schedule.length
    return max(clock_map.step(span), 1) if np.ptp(values) else 0


def _ends(name: str, schedule: Schedule, clock_map: ClockMap, count: int) -> tuple[float, float]:
    """START and END: a straight design's own ends, or else those with the least squared error."""
    steps, values = even_sample(name, schedule)
    for reach in (count, count - 1):
        done = np.minimum(clock_map(steps), reach) / count
        start, end = np.linalg.lstsq(np.stack([1 - done, done], axis=1), values)[0] if np.ptp(done) else values[[0, 0]]
        dust = 1e-13 * np.abs(values).max()
        if np.allclose(start + (end - start) * done, values, rtol=0, atol=dust):
            return tidy(values[0]), tidy(end, 10) if end > 10 * dust else 0.0
    if end < 0:
        start = (1 - done) @ values / ((1 - done) @ (1 - done))
        end = 0
    return tidy(max(start, 0), 3), tidy(end, 3)
