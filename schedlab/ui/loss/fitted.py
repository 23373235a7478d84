"""The law fitted to the workspace's runs, and its forecasts. A fit is made once for a tab."""

from dataclasses import replace

from schedlab.api import losses
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.forecast.loss import LossForecast, LossModel
from schedlab.forecast.loss.prediction import rate_name
from schedlab.logs import Trace
from schedlab.schedules import Schedule
from schedlab.ui import log_reading, page
from schedlab.ui.workspace import Files, Workspace
from schedlab.ui.workspace.model import LossRuns

READING = "loss.trace"


def runs_of(space: Workspace) -> LossRuns:
    if space.work.runs is None:
        raise InputError("", "No run is open for the loss any more, so nothing was changed.")
    return space.work.runs


def trace(space: Workspace) -> Trace:
    return log_reading.read(space, runs_of(space).files, READING)


def named(logged: Trace, files: Files) -> Trace:
    """Without the path of a followed run, which would get into the design's title and so into its link."""
    return replace(logged, name=files.label) if files.followed else logged


def model(space: Workspace) -> LossModel:
    """A refusal is remembered too."""
    logged, warmup = trace(space), runs_of(space).warmup

    def fit() -> LossModel | InputError:
        try:
            return losses.fitted_law(named(logged, runs_of(space).files), warmup).value
        except InputError as error:
            return error

    found = page.session().remembered("loss.model", (logged, warmup), fit)
    if isinstance(found, InputError):
        raise found.with_traceback(None)
    return found


def applies(space: Workspace, name: str) -> bool:
    return space.work.runs is not None and name == rate_name(space.design)


def under(space: Workspace, schedule: Schedule, at: list[float] | None = None) -> LossForecast:
    """The design's figures of the run convert the schedule's clock to the log's."""
    subject = Design(schedules={"learning_rate": schedule}, run=space.design.run)
    return losses.loss_of(subject, model(space), at=at, from_now=runs_of(space).from_now).value


def forecast(space: Workspace, name: str) -> LossForecast:
    schedule = space.design.schedules[name]
    inputs = (model(space), schedule, space.design.run, runs_of(space).from_now)
    return page.session().remembered("loss.forecast", inputs, lambda: under(space, schedule))
