"""Several runs side by side, and the choice of one to go on from."""

from dataclasses import replace
from functools import partial

from schedlab.forecast.lessons.status import Status
from schedlab.logs import Trace
from schedlab.render import status_sentences as run_status
from schedlab.render import theme
from schedlab.render.runs import runs_caption, runs_chart
from schedlab.ui import charts, controls, log_reading, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.outcomes import Outcome
from schedlab.ui.workspace import Workspace, opening
from schedlab.ui.workspace.model import Upload

_BEHAVIOR, _ADDS = "curriculum.runs.behavior", "curriculum.runs.adds"
_FEW_DIFFERENCES, _MOST_DIFFERENCES = 12, 500


def with_own_config(space: Workspace) -> Outcome:
    trace = log_reading.trace_of(space)
    return opening.open_run(space, space.log, opening.configs_in(trace)) if space.log and trace else space


def _picked(space: Workspace, run: str) -> Outcome:
    """One step of the history, with the run's own config."""
    if space.log is None:
        return space
    log = space.log.replace(run=run)
    trace = log_reading.trace_of(space.with_log(log))
    if trace is None or trace.config is None or opening.is_from(space, trace.config):
        return opening.open_run(space, log, [])
    return opening.open_run(space, log, opening.configs_in(trace))


def back_button(space: Workspace) -> Node | None:
    def back(space: Workspace) -> Workspace:
        return space.with_log(space.log.replace(run=None)) if space.log else space

    return controls.Button("runs.all", "Back to all runs", back) if space.log and space.log.run is not None else None


def side_by_side(space: Workspace, trace: Trace, status: Status) -> Nodes:
    behaviors = {"": "All behaviors", **{name: name for name in trace.behaviors}}
    behavior = space.choice(_BEHAVIOR, "", behaviors)
    which = controls.Select(_BEHAVIOR, "Rewards of", behavior, behaviors, controls.choosing(_BEHAVIOR), unlabelled=True)
    chart = page.session().remembered(
        "runs.chart", (trace, behavior), lambda: charts.chart("runs", runs_chart(trace, status, behavior or None))
    )
    picks = [
        controls.Button(
            f"runs.pick.{run}", f"Go on from {facts.name}", partial(_picked, run=run), color=theme.color(index)
        )
        for index, (run, facts) in enumerate(zip(trace.runs, status.runs, strict=True))
    ]
    lessons = run_status.lesson_rows(status)
    return [
        controls.row(*picks, which if len(trace.behaviors) > 1 else None),
        chart,
        controls.text(runs_caption(trace, status), "caption"),
        controls.table("Behaviors", run_status.behavior_rows(status)),
        controls.table("Logged lessons", lessons) if lessons else None,
        *(controls.text(said, "warning", f"{run.name}:") for run in status.runs for said in run.disagreements),
        _differences(trace, status),
    ]


def _differences(trace: Trace, status: Status) -> Node | None:
    rows = run_status.difference_rows(status)
    if not rows:
        are_compared = len(opening.configs_in(trace)) > 1
        return controls.text("The runs' configs have the same settings.", "caption") if are_compared else None
    cut = [f"These are the first {_MOST_DIFFERENCES}."] if len(rows) > _MOST_DIFFERENCES else []
    return controls.fold(
        f"What differs between the configs: {len(rows):,} {'setting' if len(rows) == 1 else 'settings'}",
        controls.table("Differences between the configs", rows[:_MOST_DIFFERENCES]),
        *controls.notes(cut),
        open=len(rows) <= _FEW_DIFFERENCES,
    )


def add_button(space: Workspace) -> Node | None:
    """A followed folder shows the runs that it holds, and no others."""
    if space.log is None or space.log.followed:
        return None
    is_open = space.choice(_ADDS, False)
    return controls.Button("runs.add", "Add a run to compare", lambda s: s.choose(_ADDS, not is_open), expanded=is_open)


def adder(space: Workspace) -> Node | None:
    def added(space: Workspace, uploads: list[Upload]) -> Outcome:
        return replace(opening.add_runs(space.choose(_ADDS, False), uploads), page=None)

    if not space.choice(_ADDS, False) or space.log is None or space.log.followed:
        return None
    zips = controls.Uploader("runs.files", "Zipped runs, or logs", added)
    folder = controls.Uploader("runs.folder", "Or a run's folder", added, takes="folder")
    return controls.group("sheet", controls.group("halves", zips, folder))
