"""The tabs under a schedule: its words, its members' shares, its clocks, a rescale, a resume, and real torch."""

import sys
from dataclasses import replace
from typing import get_args

import numpy as np

from schedlab.core.errors import InputError
from schedlab.core.numerals import show
from schedlab.design import editing
from schedlab.render import curves
from schedlab.render.chart import Upright
from schedlab.render.sentences import describe
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES, Clock
from schedlab.schedules.conversion import converted, mistimed, ratios
from schedlab.schedules.outline import Outline, outline
from schedlab.schedules.resume import resumed
from schedlab.schedules.schedule import RESTORES, Resume
from schedlab.schedules.thinning import extremes
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.ui import charts, controls, fields, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.design import curve, parts, rescale
from schedlab.ui.workspace import Workspace

_TOOL = "design.tool"


def render(space: Workspace, name: str) -> Node:
    tools = {
        "In words": _words,
        "Contributions": _contributions,
        "Clocks": _clocks,
        "Rescale": rescale.nodes,
        "Resume": _resume,
        "Check against torch": _torch,
        "Name and groups": _settings,
    }
    chosen = space.choice(_TOOL, "In words", tools)
    try:
        nodes = tools[chosen](space, name, space.design.schedules[name])
    except InputError as error:
        nodes = [controls.problem(error)]
    tabs = controls.Segments(_TOOL, "Tool", chosen, list(tools), controls.choosing(_TOOL), tabs=True)
    return controls.group("tool", tabs, *nodes)


def showing_what_differs(space: Workspace, schedule: Schedule) -> Workspace:
    """With the tool open that makes the run differ from the plan, if one does."""
    if schedule.resume:
        return space.choose(_TOOL, "Resume")
    return space.choose(_TOOL, "Clocks") if schedule.stepped_on else space


def _plain_part(name: str, schedule: Schedule) -> fields.Part:
    return replace(parts.schedule_part(name, schedule), sketch=None)


def _words(space: Workspace, name: str, schedule: Schedule) -> Nodes:
    return [controls.Sentences(describe(schedule))]


def _contributions(space: Workspace, name: str, schedule: Schedule) -> Nodes:
    about = "At every step, the value is the base times these factors. A member that is erased has the factor 1."
    chart = curves.contribution_chart(schedule, log=curve.is_log(space, name))
    nodes: Nodes = [controls.text(about, "caption"), charts.chart("contributions", chart)]
    for _, stage in schedule.live.walk():
        if isinstance(stage, ReduceLROnPlateau):
            series = stage.metric.series(schedule.context())
            metric = Outline(*extremes(np.arange(1.0, len(series) + 1), series, 1000))
            chart = curves.overlay({"the metric": metric}, UNIT_NAMES[schedule.clock], "metric", height=240)
            return [*nodes, charts.chart("metric", chart)]
    return nodes


def _clocks(space: Workspace, name: str, schedule: Schedule) -> Nodes:
    def convert(clock: Clock) -> Node:
        def rewritten(space: Workspace) -> Workspace:
            changed = converted(parts.schedule_of(space, name), space.design.run, clock)
            return space.edited(lambda design: design.with_schedule(name, changed))

        return controls.Button(f"convert.{clock}", f"Rewrite it in {UNIT_NAMES[clock]}", rewritten)

    run, part = space.design.run, fields.run_part("run")
    lengths = {unit: schedule.length * ratio for unit, ratio in ratios(run, schedule.clock).items()}
    names = {unit: UNIT_NAMES[unit] if unit else "Its own clock" for unit in (None, *UNIT_NAMES)}
    nodes: Nodes = [
        controls.text("Give the figures that you know. Units that they reach appear under the curve.", "caption"),
        controls.text("Training on a data set", "heading"),
        fields.several(part, run, ["dataset_size", "batch_size", "accumulation", "devices", "updates_per_epoch"]),
        controls.text("Reinforcement learning", "heading"),
        fields.several(part, run, ["steps_per_update", "epochs_per_update", "episode_length"]),
        controls.text(f"The run is {' = '.join(f'{show(n)} {UNIT_NAMES[unit]}' for unit, n in lengths.items())}."),
        controls.row(
            fields.field(
                _plain_part(name, schedule), schedule, "stepped_on", label="What if step() is called on", names=names
            ),
            *(convert(clock) for clock in get_args(Clock) if clock in lengths and clock != schedule.clock),
        ),
    ]
    if (unit := schedule.stepped_on) and unit != schedule.clock:
        try:
            both = {"as written": outline(schedule), f"stepped on {UNIT_NAMES[unit]}": mistimed(schedule, run, unit)}
        except InputError as error:
            return [*nodes, controls.text(f"{error.what} Give it above.", "warning")]
        chart = curves.overlay(both, UNIT_NAMES[schedule.clock], name, log=curve.is_log(space, name))
        nodes.append(charts.chart("clocks", chart))
    return nodes


def _resume(space: Workspace, name: str, schedule: Schedule) -> Nodes:
    whole, resume = _plain_part(name, schedule), schedule.resume
    start = Resume(at=max(1, schedule.length // 2), restores="optimizer")
    part = fields.Part(
        "resume", lambda space: whole.get(space).resume or start, lambda space, new: whole.replace(space, resume=new)
    )
    toggle = controls.Switch(
        "resume", "Stop the run, and resume it", resume is not None, lambda s, on: part.put(s, start if on else None)
    )
    if resume is None:
        return [toggle]
    inputs = controls.row(
        fields.field(part, resume, "at", label="Stop at step"),
        fields.field(part, resume, "restores", label="Restore", names=RESTORES),
        fields.field(part, resume, "length", label="New length of the run", placeholder="The same", wide=True),
        fields.field(part, resume, "built_last", label="Build the scheduler after loading the optimizer"),
    )
    try:
        after = resumed(schedule, resume)
    except InputError as error:
        return [toggle, inputs, controls.problem(error)]
    both = {"never stopped": outline(schedule), "resumed": after.curve}
    chart = curves.overlay(both, UNIT_NAMES[schedule.clock], name, log=curve.is_log(space, name))
    chart = replace(chart, uprights=[Upright(after.at)])
    if after.failure:
        verdict = controls.text(f"After the resume, {after.failure}", "error")
    elif np.isclose(after.actual, after.planned, rtol=1e-9, atol=0):
        verdict = controls.text("The resumed run goes on just where the first one stopped.", "success")
    else:
        gap = f"At step {after.gap_step:,} it has {show(after.actual)} in place of {show(after.planned)}."
        verdict = controls.text(gap, "warning")
    return [toggle, inputs, verdict, charts.chart("resume", chart)]


def _adding_torch(command: str) -> Nodes:
    how = "Only this tab needs PyTorch, which is a large download. Add it from a terminal, with the app left open."
    return [
        controls.text(how, "info"),
        controls.Code("Command", command),
        controls.row(controls.Button("torch.again", "Look for it again", lambda space: space)),
    ]


def _torch(space: Workspace, name: str, schedule: Schedule) -> Nodes:
    from schedlab.schedules import real_torch

    about = "Steps the installed torch through this schedule, up to a million steps, and compares every value."
    if sys.platform == "emscripten":
        how = "PyTorch cannot run in a browser, so install the app for this. In a copy of schedlab's source, run:"
        return [
            controls.text(about, "caption"),
            controls.text(how, "info"),
            controls.Code("Command", "python start.py"),
        ]
    if not real_torch.is_installed():
        return [controls.text(about, "caption"), *_adding_torch(real_torch.install_command())]
    run = page.on_request("torch", "Run torch", lambda space: parts.schedule_of(space, name))
    if not page.is_requested("torch", schedule):
        return [controls.row(run, controls.text(about, "caption"))]
    result = page.slowly("torch", schedule, "Stepping torch…", lambda done: real_torch.compare(schedule, progress=done))
    how = " Closed forms ran in a LambdaLR." if schedule.live.closed_form else ""
    if schedule.live.family == "operator" and not how:
        how = " Each torch group ran by itself; the operators around them are plain arithmetic."
    message = f"torch {result.version}, steps 0 to {result.steps:,}: the largest difference is "
    message += f"{show(result.difference)} of the peak, at step {result.at:,}." if result.difference else "0."
    if result.raised:
        message += f" torch raised {result.raised}."
    if result.agrees:
        return [controls.text(message + how, "success", "Checked against torch.")]
    return [controls.text(f"{message}{how} schedlab models torch 2.13.", "error", "Your torch differs from the curve.")]


def _settings(space: Workspace, name: str, schedule: Schedule) -> Nodes:
    def rename(space: Workspace, typed: str) -> Workspace:
        if not typed.strip():
            raise InputError("", "A schedule needs a name.", "Type one, such as learning_rate.")
        return parts.showing(space.edited(lambda design: editing.renamed(design, name, typed.strip())), typed.strip())

    def move_up(space: Workspace) -> Workspace:
        parts.schedule_of(space, name)
        return parts.showing(space.edited(lambda design: editing.moved_up(design, name)), name)

    part, first = _plain_part(name, schedule), name == next(iter(space.design.schedules))
    hint = "Exports go by the name: learning_rate, entropy, clip_range, epsilon, or an environment parameter."
    return [
        controls.row(
            controls.Box(f"{part.id}.name", "Name", name, rename, wide=True),
            fields.field(
                part, schedule, "groups", label="Further parameter groups", placeholder="1e-4, 1e-5", wide=True
            ),
            fields.field(part, schedule, "behavior", label="Behavior", wide=True),
            controls.Button(f"{part.id}.up", "Move forward", move_up, disabled=first),
            controls.action(f"{part.id}.remove", "Remove the schedule", lambda d: editing.without_schedule(d, name)),
        ),
        controls.text(hint, "caption"),
    ]
