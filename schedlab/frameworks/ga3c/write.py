"""A design as GA3C's annealing constants: one straight line each, over one shared count of episodes."""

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


def write(design: Design, options: ExportOptions) -> Export:
    report, before = Report(design, options), options.base(design, "ga3c")
    old = before and Constants.of(before)
    roles = [role for role, prefix in _ROLES.items() if not old or f"{prefix}_START" in old.values]
    names = {_ROLES[role]: name for role, name in report.assign(report.main_schedules(), roles, "GA3C").items()}
    if not names:
        raise ExportRefused(
            in_design("schedules"), "GA3C anneals only learning_rate and beta.", "Give a schedule such a name."
        )
    schedules = {prefix: report.take(names[prefix]) for prefix in PREFIXES.values() if prefix in names}
    clock_maps = {prefix: ClockMap.of(names[prefix], s, design.run, "episodes") for prefix, s in schedules.items()}
    leader = next(iter(schedules))
    changed = [
        prefix
        for prefix, schedule in schedules.items()
        if not old or not same_curve(schedule, schedule_of(old.line(prefix), schedule.length))
    ]
    known = old.count(ANNEALING) if old else None
    ramps = [_ramp(names[prefix], schedules[prefix], clock_maps[prefix]) for prefix in schedules]
    # The count that ends one episode before the file's own is the file's own, read exactly.
    count = next((known if ramp + 1 == known else ramp for ramp in ramps if ramp), known)
    wanted: dict[str, float] = {EPISODES: clock_maps[leader].end(schedules[leader])}
    wanted[ANNEALING] = count or wanted[EPISODES]
    for prefix, schedule in schedules.items():
        report.note_conversion(names[prefix], schedule, clock_maps[prefix])
        if old and prefix not in changed:
            ends = old[f"{prefix}_START"], old[f"{prefix}_END"]
        else:
            ends = _ends(names[prefix], schedule, clock_maps[prefix], int(wanted[ANNEALING]))
        wanted |= {f"{prefix}_START": ends[0], f"{prefix}_END": ends[1]}
    if design.curriculum and design.curriculum.rolling_window:
        wanted[WINDOW] = design.curriculum.rolling_window
    if design.curriculum and design.curriculum.parameters:
        report.leave_out("The curriculum: GA3C has no lessons.")
    draft = _with_constants(Draft.of(design, before), wanted) if before else None
    if draft:
        text = draft.source.text
    else:
        lines = [f"    {name} = {value!r}" for name, value in wanted.items()]
        text = "\n".join(
            [*comment_lines("GA3C's annealing constants.", " ", *title_and_notes(design)), "class Config:", *lines, ""]
        )
        report.note(
            "partial-file", "These are only the annealing constants. Export into your Config.py to keep the rest."
        )
    now = Constants.of(Source("Config.py", text))
    for prefix, schedule in schedules.items():
        how, tolerance = f"{prefix}_START and {prefix}_END", options.tolerance or Tolerance()
        report.fidelity.append(measure(names[prefix], schedule, how, now.line(prefix), clock_maps[prefix], tolerance))
    return as_export(report, draft, "Config.py") if draft else report.new_file(text, "Config.py")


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
        start, end = (1 - done) @ values / ((1 - done) @ (1 - done)), 0
    return tidy(max(start, 0), 3), tidy(end, 3)
