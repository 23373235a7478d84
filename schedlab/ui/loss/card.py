"""The runs behind the forecast and how they are read, or the invitation to open one."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from schedlab.core.errors import InputError
from schedlab.forecast.loss import LossModel
from schedlab.logs import Ambiguous
from schedlab.ui import controls, followed, log_questions, page, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.loss import fitted, opening, suggest
from schedlab.ui.outcomes import Handler
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import digest_of

_ADDS = "loss.adds"
_MOST_LISTED = 12
_COLUMNS = {"learning_rate": "Rate column", "step": "Step column"}


def _adder(space: Workspace, id: str, label: str) -> controls.Button:
    is_open = space.choice(_ADDS, False)
    return controls.Button(id, label, lambda s: s.choose(_ADDS, not is_open), kind="quiet", expanded=is_open)


def example_button(id: str, kind: controls.Kind = "plain") -> Node:
    about = "Opens the log of a language model, and forecasts its loss under your edits."
    return controls.Button(id, "Try a real run", opening.open_example, help=about, kind=kind)


def invitation(space: Workspace) -> Node:
    return controls.row(
        controls.text("Which schedule trains better? One logged run gives a forecast of the loss.", "caption"),
        _adder(space, "loss.open", "Use my run"),
        example_button("loss.example", kind="quiet"),
    )


def upload_panel(space: Workspace) -> Node | None:
    if not space.choice(_ADDS, False):
        return None
    label = "Logs with a learning rate and a loss, of runs of one model: a trainer's history, events or a table"
    close = controls.Button("loss.adds.close", "Close", lambda s: s.choose(_ADDS, False), kind="quiet")
    return controls.group("sheet", controls.Uploader("loss.files", label, opening.add_runs), controls.row(close))


def _choose(option: str) -> Handler:
    def chosen(space: Workspace, value: Any) -> Workspace:
        runs = fitted.runs_of(space)
        files = runs.files.replace(options=replace(runs.files.options, **{option: value}))
        return space.with_runs(runs.replace(files=files))

    return chosen


def _warmup(space: Workspace, text: str) -> Workspace:
    return space.with_runs(fitted.runs_of(space).replace(warmup=typed.step(text, 0)))


def _read_again(space: Workspace) -> Workspace:
    page.session().seen = followed.look()
    return space


def _reading(space: Workspace) -> Nodes:
    runs = fitted.runs_of(space)
    try:
        trace = fitted.trace(space)
    except InputError as error:
        asks = isinstance(error, Ambiguous) and log_questions.ask(error, "loss.answer", _choose(error.option))
        columns = [asks or None]
    else:
        losses = {name: name or "Automatic" for name in (None, *trace.columns)}
        columns = [controls.Select("loss.loss", "Loss column", runs.files.options.loss, losses, _choose("loss"))]
        columns += [log_questions.column(trace, r, label, f"loss.{r}", _choose(r)) for r, label in _COLUMNS.items()]
    about = "For a log that begins after its warm-up."
    warmup = controls.Box("loss.warmup", "Warm-up steps", typed.to_text(runs.warmup), _warmup, help=about)
    names = runs.files.names if 1 < len(runs.files.names) <= _MOST_LISTED else ()
    drops = [
        controls.Button(
            f"loss.drop.{digest_of(name.encode())}",
            f"Leave out {name}",
            partial(opening.without_file, name=name),
            kind="quiet",
        )
        for name in names
    ]
    return [controls.row(*columns, warmup), controls.row(*drops) if drops else None]


def _question(space: Workspace, model: LossModel) -> Node:
    def asked(space: Workspace, from_now: bool) -> Workspace:
        return space.with_runs(fitted.runs_of(space).replace(from_now=from_now))

    questions = {False: "A new run", True: f"Continue from step {model.runs[0].length:,}"}
    return controls.Segments("loss.from_now", "Forecast the loss of", fitted.runs_of(space).from_now, questions, asked)


def card(space: Workspace, *, suggests: bool) -> Node | None:
    if (runs := space.work.runs) is None:
        return None
    model = None
    with suppress(InputError):  # The reason stands where the forecast would.
        model = fitted.model(space)
    if runs.files.followed:
        more = controls.Button("loss.again", "Read new rows", _read_again, kind="quiet")
    else:
        more = _adder(space, "loss.add", "Add a run")
    close = controls.Button("loss.close", "Remove", lambda space: space.with_runs(None), kind="quiet")
    return controls.group(
        "card",
        controls.group("head", controls.text(runs.files.label, strong="Loss of"), more, close),
        _question(space, model) if model else None,
        *(suggest.form(space, model) if model and suggests else []),
        controls.fold("How the log is read", *_reading(space), open=model is None),
        label="Loss forecast",
    )
