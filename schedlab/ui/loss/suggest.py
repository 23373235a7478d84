"""Suggest: the learning rate with the lowest forecast, for a new run or for the rest of the logged one."""

from contextlib import suppress
from dataclasses import replace

from schedlab.api import losses
from schedlab.core.errors import InputError
from schedlab.core.numerals import percent
from schedlab.design.unlogged import NEARLY
from schedlab.forecast.loss import LossModel
from schedlab.forecast.loss.prediction import rate_name
from schedlab.forecast.loss.suggestion import MORE_STEPS, Suggestion
from schedlab.schedules import Schedule
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.ui import controls, page, typed
from schedlab.ui.controls import Node
from schedlab.ui.loss import fitted, opening
from schedlab.ui.outcomes import Outcome
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened

_LENGTH, _ASKED = "loss.length", "loss.asked"


def _length(space: Workspace, model: LossModel, from_now: bool) -> int:
    """As typed, or else the design's. A run that goes on is given more steps than it has had."""
    if (chosen := space.choice(_LENGTH, None)) is not None:
        return chosen
    length = now = model.runs[0].length
    if name := rate_name(space.design):
        with suppress(InputError):
            forecast = fitted.forecast(space, name)
            steps = round(forecast.schedule.length * forecast.stride)
            length = steps if steps > model.first_step else now
    return round(now * (1 + MORE_STEPS)) if from_now and length <= NEARLY * now else length


def _suggestion(model: LossModel, length: int, from_now: bool, decay_now: bool) -> Suggestion:
    return page.session().remembered(
        "loss.suggestion",
        (model, length, from_now, decay_now),
        lambda: losses.suggest(model, length, from_now=from_now, decay_now=decay_now).value,
    )


def _rate(space: Workspace) -> Schedule | None:
    name = rate_name(space.design)
    return space.design.schedules[name] if name else None


def _suggested(space: Workspace, length: int, from_now: bool, decay_now: bool) -> Outcome:
    """Only the learning rate is replaced, so an opened config can still be exported as a patch."""
    schedule, old = _suggestion(fitted.model(space), length, from_now, decay_now).forecast.schedule, _rate(space)
    name = rate_name(space.design) or LEARNING_RATE
    design = space.design.with_schedule(name, schedule.replace(behavior=old.behavior if old else None))
    work = replace(space.work, design=design, runs=fitted.runs_of(space).replace(from_now=from_now))
    space = space.without_choices(_LENGTH, "design.window").choose(_ASKED, [length, from_now, decay_now])
    return Opened(space.with_work(work))


def _best(space: Workspace) -> Outcome:
    from_now = fitted.runs_of(space).from_now
    return _suggested(space, _length(space, fitted.model(space), from_now), from_now, False)


def _decay_now(space: Workspace) -> Outcome:
    return _suggested(space, _length(space, fitted.model(space), True), True, True)


def _longer(space: Workspace) -> Outcome:
    if (asked := space.choice(_ASKED, None)) is None:
        return space
    length, from_now, decay_now = asked
    return _suggested(space, round(length * (1 + MORE_STEPS)), from_now, decay_now)


def answer(space: Workspace, model: LossModel) -> str:
    """What is said of a suggestion, for as long as the design has its rate. Its forecast stands under the chart."""
    asked, rate = space.choice(_ASKED, None), _rate(space)
    if asked is None or rate is None or [rate.length, fitted.runs_of(space).from_now] != asked[:2]:
        return ""
    try:
        found = _suggestion(model, *asked)
    except InputError:  # A followed run has gone past that length.
        return ""
    is_kept = rate.replace(behavior=None) == found.forecast.schedule
    return " ".join([*found.description, *found.alternatives]) if is_kept else ""


def _answers(space: Workspace, model: LossModel) -> list[Node]:
    if not (said := answer(space, model)):
        return []
    longer = controls.Button("loss.longer", f"Take {percent(MORE_STEPS)} more steps", _longer)
    return [controls.text(said, "success"), controls.row(longer)]


def form(space: Workspace, model: LossModel) -> list[Node]:
    def typed_length(space: Workspace, text: str) -> Workspace:
        return space.choose(_LENGTH, typed.step(text, fitted.model(space).runs[0].length))

    from_now, run = fitted.runs_of(space).from_now, model.runs[0]
    length = typed.to_text(_length(space, model, from_now))
    about = "Replaces the learning rate by the one with the lowest forecast. Undo brings yours back."
    can_decay = from_now and run.rates.values[-1] > 0
    return [
        controls.row(
            controls.Box(_LENGTH, "Steps in all", length, typed_length, help="The length to suggest a schedule for."),
            controls.Button("loss.suggest", "Suggest", _best, kind="primary", help=about),
            controls.Button("loss.decay", "Start the decay now", _decay_now) if can_decay else None,
            controls.Button("loss.own", "As logged", opening.with_own_design, help="Opens the run's own schedule."),
        ),
        *_answers(space, model),
    ]
