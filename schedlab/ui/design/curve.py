"""A schedule's chart, with what can be dragged on it, and what is said under it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from schedlab.checks.harness import check_named
from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.design.table import curve_csv
from schedlab.render import theme
from schedlab.render.chart import Line
from schedlab.render.curves import actual_lines, needs_log_axis, schedule_chart, with_lines
from schedlab.render.sentences import explain_step
from schedlab.schedules import Schedule
from schedlab.schedules.handles import Handle, dragged, handles, round_step
from schedlab.schedules.operators import Sequential
from schedlab.schedules.outline import STRETCHES, outline
from schedlab.ui import charts, controls, fields, findings, page, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.design import logged, parts
from schedlab.ui.loss import panel
from schedlab.ui.outcomes import Download, Preview
from schedlab.ui.workspace import Workspace, opening

_STEP, _WINDOW = "design.step", "design.window"
_FRAMES = 21


def _is_same_subject(one: Design, other: Design) -> bool:
    """Whether one may be an edit of the other. An edit can change the settings that a source is read with."""
    files = [each.origin and (each.origin.name, each.origin.text, each.origin.variant) for each in (one, other)]
    return one.title == other.title and files[0] == files[1]


def is_log(space: Workspace, name: str) -> bool:
    """Left to itself, the axis is the one that suited the schedule when it was opened, so no edit flips it."""
    design = first = space.design
    for work in reversed(space.history.past):
        if name not in work.design.schedules or not _is_same_subject(work.design, design):
            break
        first = work.design
    chosen = space.choice(f"design.log.{name}", None)
    return needs_log_axis(first.schedules[name]) if chosen is None else bool(chosen)


def _before(space: Workspace, name: str) -> Schedule | None:
    """The schedule before the last edit, if that changed it."""
    if not space.history.past or space.history.future:
        return None
    old, design = space.history.past[-1].design, space.design
    before = old.schedules.get(name) if _is_same_subject(old, design) else None
    return (
        before if before and before != design.schedules[name] and before.clock == design.schedules[name].clock else None
    )


def _window(space: Workspace, schedule: Schedule, scale: float) -> tuple[int, int] | None:
    zoom = space.choice(_WINDOW, None)
    if not zoom or zoom[1] <= 0 or zoom[0] / scale >= schedule.length:
        return None
    return max(0, math.floor(zoom[0] / scale)), min(schedule.length, math.ceil(zoom[1] / scale))


def _handle(name: str, number: int, grip: Handle, scale: float) -> controls.Listener:
    def moved(space: Workspace, x: float, y: float | None, snaps: bool = False) -> Workspace:
        schedule = parts.schedule_of(space, name)
        now = next((h for h in handles(schedule) if (h.turn.path, h.index) == (grip.turn.path, grip.index)), None)
        if now is None:
            raise controls.gone("knot" if grip.value is not None else "hand-over")
        low, high = _window(space, schedule, scale) or (0, schedule.length)
        step = x / scale
        if snaps and round(step) != now.step:
            step = round_step(schedule, now, step, max(high - low, 1))
        changed = dragged(schedule, now, step, (now.value or 0) if y is None else y)
        return space.edited(lambda design: design.with_schedule(name, changed))

    def preview(space: Workspace, whole: bool) -> Preview:
        """The curve is linear in a knot's value, so two layers of frames give every value."""
        schedule = parts.schedule_of(space, name)
        steps = np.unique(np.rint([*np.linspace(0, schedule.length, _FRAMES), grip.step]))

        def layer(at: list[float], level: float | None, near: float | None) -> dict[str, Any]:
            return fields.fan(at, lambda x: moved(space, x, level), lambda s: parts.frame_of(s, name), near)

        lower = layer(list(steps * scale), None if grip.value is None else 0.0, None if whole else grip.step * scale)
        if grip.value is None:
            return Preview(lower)
        return Preview(lower | {"levels": [0.0, grip.scale], "upper": layer(lower["at"], grip.scale, None)["frames"]})

    if grip.value is not None:
        label = f"Knot {grip.index + 1}"
    else:
        label = f"{'Hand-over' if isinstance(grip.turn.stage, Sequential) else 'Milestone'} at step {grip.step:,}"
    return controls.Listener(
        f"handle.{number}",
        lambda space, to: opening.settled(space, moved(space, to["x"], to["y"], snaps=True)),
        preview=preview,
        grip={"label": label, "x": grip.step * scale, "y": grip.value, "moves": "x" if grip.value is None else "xy"}
        | {"least": scale},
    )


def chart(space: Workspace, name: str) -> Node:
    design, schedule = space.design, space.design.schedules[name]
    (unit, scale), step = parts.axis_unit(space, name), _step(space, schedule)
    found, window = check_named(design, name), _window(space, schedule, scale)
    drawn = schedule_chart(name, schedule, found, log=is_log(space, name), window=window, unit=(unit, scale), step=step)
    of_the_log = [replace(line, stays=True) for line in logged.lines(space, name, scale)]
    drawn = with_lines(drawn, [*actual_lines(schedule, design.run, scale), *of_the_log])

    def clicked(space: Workspace, x: float) -> Workspace:
        return space.choose(_STEP, min(max(round(x / scale), 0), schedule.length))

    listeners = [controls.Listener("curve.click", clicked), controls.Listener("curve.zoom", controls.choosing(_WINDOW))]
    listeners += [_handle(name, number, grip, scale) for number, grip in enumerate(handles(schedule))]
    plot = charts.chart(name, drawn)
    node = replace(
        plot,
        end=max([parts.last_step(schedule) * scale, *(line.x[-1] for line in of_the_log)]),
        panels=plot.panels + panel.panel(space, name, scale),
        children=listeners,
        spans=parts.spans(schedule, scale),
        tall=True,
        live=True,
        clicks="curve.click",
        zooms="curve.zoom" if schedule.length > STRETCHES or window else None,
        subject=page.session().opened,
    )
    lines, painted = node.panels[0]["lines"], parts.colors(schedule)
    for line, sent in zip(drawn.panels[0].lines, lines, strict=True):
        if line.stage is not None:
            path = schedule.stored_path(line.stage)
            sent |= {"stage": parts.stage_id(path), "color": painted[path]}
    if before := _before(space, name):
        old = outline(before)
        ghost = Line("before the edit", old.steps * scale, old.values, theme.GREY, width=2.5)
        lines.insert(0, charts.line(ghost, ghost=True))
    if design.exercise and (target := design.exercise.target) and name == design.exercised:
        goal = outline(target)
        wide = Line("target", goal.steps * scale, goal.values, theme.ALERT, width=6, opacity=0.35)
        lines.insert(0, charts.line(wide, stays=True))
    return node


def _step(space: Workspace, schedule: Schedule) -> int | None:
    step = space.choice(_STEP, None)
    return step if step is not None and step <= schedule.length else None


def remarks(space: Workspace, name: str) -> Nodes:
    schedule = space.design.schedules[name]
    step, units, pinned = _step(space, schedule), parts.axis_units(space, name), parts.is_pinned(space, name)

    def typed_step(space: Workspace, text: str) -> Workspace:
        now = parts.schedule_of(space, name)
        wanted = typed.step(text, now.length)
        if wanted is not None and wanted > now.length:
            raise InputError("", f"The run ends at step {now.length:,}.", "Type an earlier one.")
        return space.choose(_STEP, wanted)

    def csv(space: Workspace) -> Download:
        return Download("curve.csv", curve_csv(name, parts.schedule_of(space, name)).encode())

    unit = controls.Select(
        "design.unit",
        "Unit of the axis",
        parts.axis_unit(space, name)[0],
        list(units),
        controls.choosing("design.unit"),
        unlabelled=True,
    )
    hint = "Click the curve, or type a step"
    tools = controls.row(
        controls.Box(
            _STEP, "Step to explain", typed.to_text(step), typed_step, placeholder=hint, unlabelled=True, wide=True
        ),
        controls.Switch("curve.log", "Log axis", is_log(space, name), controls.choosing(f"design.log.{name}")),
        unit if len(units) > 1 else None,
        controls.Button(
            "curve.pin",
            "Pinned" if pinned else "Pin",
            lambda space: parts.pinning(space, name),
            disabled=pinned,
            help="Keep this curve, to see it beside others under Compare.",
        ),
        controls.Button(
            "curve.csv",
            "CSV",
            csv,
            help=f"Every step of a run of up to {limits.CSV_STEPS:,}; of a longer one, those drawn.",
        ),
    )
    answer = None
    if step is not None:
        first, *rest = explain_step(schedule, step)
        answer = controls.text(" ".join(rest), "info", f"Step {step:,}: {first}", reveals=True)

    def find(space: Workspace) -> Any:
        return check_named(space.design, name) if name in space.design.schedules else []

    return [tools, answer, *findings.listed("curve", space, find)]
