"""What the log recorded. No edit of the design changes it."""

from contextlib import suppress

from schedlab.api import statuses
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.status import RunStatus, Status
from schedlab.logs import RUN_CONFIG, Trace
from schedlab.render import status_sentences as run_status
from schedlab.render.sentences import Sentence
from schedlab.runs.exported_runs import is_exported
from schedlab.runs.run_config import config_may_be_old
from schedlab.ui import controls, followed, log_reading, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import runs
from schedlab.ui.outcomes import Outcome
from schedlab.ui.spelling import as_inputs
from schedlab.ui.workspace import Workspace, opening
from schedlab.ui.workspace.model import Files, Upload

_ASKS_CONFIG = "curriculum.config"
_UP_FRONT = 4


def above(space: Workspace) -> Nodes:
    """What comes before the chart: several runs side by side, and whatever needs the user to act."""
    if (log := space.log) is None:
        return []
    trace, interruption = log_reading.readable(space), log_reading.interruption(space)
    nodes: Nodes = [_interrupted(interruption, trace) if interruption else None]
    buttons: Nodes = [runs.back_button(space)]
    if trace is not None and len(trace.runs) > 1:
        nodes.append(_section(space, trace, f"{len(trace.runs)} runs side by side", log, False))
    elif trace is not None and (status := _shown(space)):
        buttons.append(_config_button(space, trace, status.runs[0]))
    config = controls.Uploader(
        "log.config.file", "The config that the trainer was started with", _with_config, takes="file"
    )
    return [*nodes, controls.row(*buttons), config if space.choice(_ASKS_CONFIG, False) else None]


def below(space: Workspace, forecast: Forecast | None) -> Node | None:
    """The facts of one run. Its lessons are left out if the forecast goes on from them, which tells them already."""
    trace = log_reading.readable(space)
    if space.log is None or trace is None or len(trace.runs) > 1:
        return None
    return _section(space, trace, "Where the run stands", space.log, forecast is None or forecast.run is None)


def _section(space: Workspace, trace: Trace, title: str, log: Files, with_lessons: bool) -> Node:
    name = " / ".join(filter(None, [log.label[-60:], log.run]))
    head = controls.row(
        controls.text(title, "heading"),
        controls.text(f"Following {name} as it grows" if followed.is_followed(log) else name, "caption"),
    )
    try:
        status = _status(space, trace)
        nodes = runs.side_by_side(space, trace, status) if len(status.runs) > 1 else _one(status, trace, with_lessons)
        nodes += controls.notes([*status.diagnostics, *run_status.run_notes(status)])
    except InputError as error:
        nodes = [controls.problem(error), *controls.notes(trace.diagnostics)]
    return controls.group("facts", head, *nodes, label=title)


def _interrupted(error: InputError, trace: Trace | None) -> Node:
    if trace is None:
        return controls.text(
            f"{error.what} This page fills as soon as the run has rows.", "info", "Waiting for the run."
        )
    return controls.text(
        f"{error.what} Until it is back, this is how it was last read.", "warning", "The run cannot be read."
    )


def _status(space: Workspace, trace: Trace) -> Status:
    design = log_reading.as_opened(space.design) if log_reading.lacks_config(trace, space) else None
    return page.slowly(
        "status",
        (trace, design),
        "Drawing runs",
        lambda progress: statuses.status(trace, design, progress=progress).value,
    )


def _shown(space: Workspace) -> Status | None:
    trace = log_reading.readable(space)
    with suppress(InputError):
        return None if trace is None else _status(space, trace)
    return None


def told(space: Workspace) -> list[Diagnostic]:
    """The diagnostics that already stand among the facts."""
    status = _shown(space)
    if status is None:
        trace = log_reading.readable(space)
        return list(trace.diagnostics) if trace else []
    return [*status.diagnostics, *(each for run in status.runs for each in run.diagnostics)]


def _one(status: Status, trace: Trace, with_lessons: bool) -> Nodes:
    [run], rows = status.runs, run_status.behavior_rows(status)
    if is_exported(trace):  # Gymnasium has no behaviors.
        rows = [{head: cell for head, cell in row.items() if head != "Behavior"} for row in rows]
    remarks = [
        controls.text(" ".join(said), "caption", f"{name}:" if len(run.behaviors) > 1 else "")
        for name, facts in run.behaviors.items()
        if (said := run_status.behavior_remarks(facts))
    ]
    cards = _parameter_cards(run) if with_lessons else []
    rest = cards[_UP_FRONT:]
    return [
        controls.table("The run" if is_exported(trace) else "Behaviors", rows),
        controls.row(*remarks),
        controls.text("The run's own lessons, without your edits:", "caption") if cards else None,
        controls.group("wide-cards", *cards[:_UP_FRONT]) if cards else None,
        controls.fold(f"{len(rest)} more parameters", controls.group("wide-cards", *rest)) if rest else None,
        *(controls.text(sentence, "warning") for sentence in run.disagreements),
        *(controls.text(each.message, "warning") for each in run.rates if each.verdict == "differs"),
        *(controls.text(each.message, "warning") for each in status.findings),
    ]


def _parameter_cards(run: RunStatus) -> list[Node]:
    """A sentence at the top level begins a parameter."""
    blocks: list[list[Sentence]] = []
    for sentence in run_status.parameter_sentences(run, as_inputs):
        if sentence.depth == 0:
            blocks.append([])
        blocks[-1].append(sentence)
    return [
        controls.group("card", controls.text("", "plain", first.text), *(controls.text(line.text) for line in rest))
        for first, *rest in blocks
    ]


def _config_button(space: Workspace, trace: Trace, run: RunStatus) -> Node | None:
    """The run's own config if the design is another, or else a way to give one to a run that lacks it."""
    if trace.config is not None and not opening.is_from(space, trace.config):
        return controls.Button("log.config", f"Open the run's own {RUN_CONFIG}", runs.with_own_config)
    lacks = config_may_be_old(trace) or any(not parameter.lessons for parameter in run.parameters.values())
    if not (lacks or log_reading.is_first(space.design)):
        return None
    is_open = space.choice(_ASKS_CONFIG, False)
    return controls.Button(
        "log.ask", "Give the run's config", lambda s: s.choose(_ASKS_CONFIG, not is_open), expanded=is_open
    )


def _with_config(space: Workspace, uploads: list[Upload]) -> Outcome:
    opened = opening.open_file(space, uploads[0], space.log)
    return opened.workspace.choose(_ASKS_CONFIG, False)
