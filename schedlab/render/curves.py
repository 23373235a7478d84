"""Charts of schedules."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.render.chart import DASHES, Chart, Dash, Line, Panel, Upright
from schedlab.render.theme import ALERT, color
from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.contributions import contributions
from schedlab.schedules.conversion import mistimed
from schedlab.schedules.members import member_outlines
from schedlab.schedules.operators import Sequential
from schedlab.schedules.outline import Outline, momentum_outline, outline, turns
from schedlab.schedules.resume import resumed
from schedlab.schedules.stage import labels
from schedlab.schedules.thinning import extremes

MOST_GROUPS = 6
_FEW_STEPS = 60
"""Up to this many steps, each gets a dot."""
_MOMENTUM_HEIGHT = 0.25


def curve_line(name: str, curve: Outline, color: str, scale: float = 1, dash: Dash = "solid") -> Line:
    """`scale` is the number of the axis' units in one step."""
    line = Line(name, curve.steps * scale, curve.values, color, width=2.5, dash=dash)
    return replace(line, mode="lines+markers") if len(curve.steps) <= _FEW_STEPS else line


def overlay(
    curves: Mapping[str, Outline], x_title: str, y_title: str, *, log: bool = False, height: int = 340
) -> Chart:
    """Several curves, told apart by dashes as well as by colour."""
    lines = [
        curve_line(name, curve, color(index), dash=DASHES[index % len(DASHES)])
        for index, (name, curve) in enumerate(curves.items())
    ]
    return Chart(x_title, [Panel(y_title, lines, log=log)], height)


def needs_log_axis(schedule: Schedule) -> bool:
    """Whether half the curve would lie flat on the foot of a linear axis."""
    curve = outline(schedule)
    return bool(len(curve.values) and curve.values.min() > 0 and np.median(curve.values) < curve.peak / 1000)


def detailed(whole: Outline, part: Outline) -> Outline:
    """`whole`, with `part` in place of its own points there."""
    if not len(part.steps):
        return whole
    before, after = whole.steps < part.steps[0], whole.steps > part.steps[-1]
    pairs = ((whole.steps, part.steps), (whole.values, part.values))
    return Outline(*(np.concatenate([outer[before], inner, outer[after]]) for outer, inner in pairs))


def schedule_chart(
    name: str,
    schedule: Schedule,
    findings: Sequence[Diagnostic] = (),
    *,
    log: bool = False,
    window: tuple[int, int] | None = None,
    unit: tuple[str, float] | None = None,
    step: int | None = None,
) -> Chart:
    """The curve, with its members faint behind it, and a mark at each finding.

    `window` is drawn in full detail, and `step` is marked. `unit` is the title of another step axis, and how many of
    its units make one step.
    """
    x_title, scale = unit or (UNIT_NAMES[schedule.clock], 1)
    lines = [
        *_finding_marks(schedule, findings, scale),
        *_member_lines(schedule, window or (0, schedule.length), scale),
        *_group_lines(name, schedule, window, scale),
    ]
    panels = [Panel(name, lines, log=log)]
    if momentum := momentum_outline(schedule, 0, schedule.length):
        line = Line("momentum", momentum.steps * scale, momentum.values, color(3), width=1.5, dash="dot")
        panels.append(Panel("momentum", [line], _MOMENTUM_HEIGHT))
    uprights = [Upright(start * scale) for start in _milestones(schedule) if start <= schedule.length]
    if step is not None:
        uprights.append(Upright(step * scale, color(0), "solid"))
    return Chart(x_title, panels, uprights=uprights)


def actual_lines(schedule: Schedule, run: Run, scale: float = 1) -> list[Line]:
    """What the run gets in the place of the plan, if it is stepped on another clock or resumed.

    One that cannot be drawn is left out: a finding says why.
    """
    curves = {}
    if (unit := schedule.stepped_on) and unit != schedule.clock:
        with suppress(InputError):
            curves[f"stepped on {UNIT_NAMES[unit]}"] = mistimed(schedule, run, unit)
    if schedule.resume:
        with suppress(InputError):
            curves["resumed"] = resumed(schedule, schedule.resume).curve
    looks = zip(curves.items(), DASHES[1:], strict=False)
    return [curve_line(name, curve, ALERT, scale, dash) for (name, curve), dash in looks]


def with_lines(chart: Chart, lines: Sequence[Line]) -> Chart:
    """The chart with these lines on top of its first panel."""
    first, *others = chart.panels
    return replace(chart, panels=[replace(first, lines=[*first.lines, *lines]), *others])


def _member_lines(schedule: Schedule, window: tuple[int, int], scale: float) -> Iterator[Line]:
    names = labels(schedule.live)
    for number, (turn, curve) in enumerate(member_outlines(schedule, *window), 1):
        line = Line(f"{names[turn.path]} alone", curve.steps * scale, curve.values, color(number), stage=turn.path)
        yield replace(line, width=1.5, dash="dash", opacity=0.6, in_readout=False)


def _group_lines(name: str, schedule: Schedule, window: tuple[int, int] | None, scale: float) -> Iterator[Line]:
    """The first group comes last, so that it is drawn on top."""
    for group in reversed(range(min(len(schedule.bases), MOST_GROUPS))):
        curve = outline(schedule, group=group)
        if window:
            curve = detailed(curve, outline(schedule, *window, group))
        yield curve_line(f"group {group}" if group else name, curve, color(-group), scale)


def _milestones(schedule: Schedule) -> Iterator[int]:
    context = schedule.context()
    for turn in turns(schedule.live, context):
        if isinstance(turn.stage, Sequential):
            yield from (turn.start + start for start in turn.stage.starts(context)[1:])


def _finding_marks(schedule: Schedule, findings: Sequence[Diagnostic], scale: float) -> Iterator[Line]:
    marked = [finding for finding in findings if finding.location.step is not None]
    if not marked:
        return
    curve = outline(schedule)
    # Where torch raises there is no value, so the mark sits on the last one.
    last = curve.steps[-1] if len(curve.steps) else 0
    steps = np.minimum([finding.location.step or 0 for finding in marked], last)
    line = Line("", steps * scale, np.nan_to_num(schedule.values(steps)), ALERT, "markers", in_legend=False)
    yield replace(line, size=15, symbol="diamond-open", labels=tuple(finding.code for finding in marked))


def contribution_chart(schedule: Schedule, *, log: bool = False) -> Chart:
    """Each member's factor. At every step, the value is the base times their product."""
    curve = outline(schedule)
    names = labels(schedule.live)
    steps = extremes(curve.steps, curve.values, 400)[0]
    shares = contributions(schedule, steps) if len(steps) else {}
    curves = {names[path]: Outline(steps, share) for path, share in shares.items()}
    return overlay(curves, UNIT_NAMES[schedule.clock], "factor on the base", log=log)
