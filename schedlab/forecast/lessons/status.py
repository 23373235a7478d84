"""Where each run of a log stands: what was logged, what holds its lessons, and when they will move."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from schedlab.core.errors import InputError, quoted
from schedlab.curriculum.model import LessonValue
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast, Progress
from schedlab.forecast.lessons.next_change import NextChange, next_change, reach_of
from schedlab.forecast.lessons.plans import make_plan
from schedlab.forecast.lessons.simulation import look_ahead
from schedlab.logs import RUN_CONFIG, Trace
from schedlab.runs.behavior_facts import UNNAMED, BehaviorFacts, behavior_facts, logged_behaviors, logged_name
from schedlab.runs.blockers import Hold, hold_of
from schedlab.runs.config_differences import config_differences
from schedlab.runs.disagreements import disagreements
from schedlab.runs.lesson_facts import LessonLog, LoggedChange, Notes, lesson_logs
from schedlab.runs.logged_run import LoggedRun
from schedlab.runs.run_config import own_design, with_logged_lengths

_NO_CONFIG = (
    f"The log does not hold the thresholds, and the trainer writes {RUN_CONFIG} only when it stops. "
    "Give the run's config with --config FILE."
)


@dataclass(frozen=True)
class ParameterStatus:
    lesson: int
    changes: tuple[LoggedChange, ...]
    lessons: tuple[str, ...] = ()
    """The names of all its lessons, if the config is known."""
    value: LessonValue | None = None
    hold: Hold | None = None
    """None in the last lesson, and without a config."""
    next: NextChange | None = None
    cannot_tell: str | None = None
    """Why there is no `next` though the lesson may end, and what would tell."""


@dataclass(frozen=True)
class RunStatus:
    name: str
    behaviors: Mapping[str, BehaviorFacts]
    parameters: Mapping[str, ParameterStatus]
    disagreements: tuple[str, ...] = ()
    """Where the config's rules cannot have given the logged lessons."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Status:
    runs: tuple[RunStatus, ...]
    differences: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    """For each setting in which the runs' configs differ, its value by run."""
    notes: tuple[str, ...] = ()
    """What the log's reader dropped or guessed."""


def status_of(trace: Trace, design: Design | None = None, progress: Progress | None = None) -> Status:
    """`design` stands in for each run's own config. The next change is forecast only for a run by itself."""
    notes: Notes = dict.fromkeys(trace.notes)
    if len(trace.runs) < 2:
        return Status((_run_status(trace, trace.name, design, True, progress),), {}, tuple(notes))
    runs = tuple(_run_status(trace.of_run(run), run or trace.name, design, False, None) for run in trace.runs)
    return Status(runs, config_differences(trace, notes), tuple(notes))


def _max_steps(design: Design, trace: Trace) -> dict[str | None, int | None]:
    """By the log's name for each behavior."""
    return {
        logged: design.max_steps(behavior)
        for behavior in design.behaviors or ("",)
        for logged in logged_name(behavior, design.behaviors, trace)
    }


def _run_status(trace: Trace, name: str, given: Design | None, forecasts: bool, progress: Progress | None) -> RunStatus:
    notes: Notes = {}
    design = with_logged_lengths(given, trace, notes) if given else own_design(trace, notes)
    lengths = _max_steps(design, trace) if design else {}
    behaviors = {own or UNNAMED: behavior_facts(trace, own, lengths.get(own)) for own in logged_behaviors(trace)}
    if design is None or design.curriculum is None or not design.curriculum.criteria:
        logs = lesson_logs(trace, None, notes)
        fixed = design.curriculum.parameters if design and design.curriculum else ()
        unknown = {name: log for name, log in logs.items() if log.changes or name not in fixed}
        reason = _NO_CONFIG if design is None else "The config has no lessons for it, so it probably changed."
        parameters = {name: _without_config(log, reason) for name, log in unknown.items()}
        return RunStatus(name, behaviors, parameters, (), tuple(notes))
    run = LoggedRun.of(make_plan(design, trace, [])[0], trace, notes)
    parameters = _parameters(run, notes)
    if forecasts and any(parameter.hold for parameter in parameters.values()):
        parameters = _with_next_changes(parameters, run, _forecast(design, trace, reach_of(run), notes, progress))
    return RunStatus(name, behaviors, parameters, tuple(disagreements(run)), tuple(notes))


def _without_config(log: LessonLog, reason: str) -> ParameterStatus:
    return ParameterStatus(log.lesson, log.changes, cannot_tell=reason)


def _parameters(run: LoggedRun, notes: Notes) -> dict[str, ParameterStatus]:
    curriculum, parameters = run.plan.curriculum, {}
    for name, ends in run.plan.criteria.items():
        if (log := run.lessons.get(name)) is None:
            notes[f"The log does not say which lesson {quoted(name)} is in."] = None
            continue
        lessons = curriculum.parameters[name]
        value = lessons[log.lesson].value if log.lesson < len(lessons) else None
        hold = hold_of(run, name, log.lesson) if log.lesson < len(ends) else None
        parameters[name] = ParameterStatus(log.lesson, log.changes, tuple(each.name for each in lessons), value, hold)
    for name, log in run.lessons.items():
        if name not in parameters and log.changes:
            parameters[name] = _without_config(log, "The config has no lessons for it, so it probably changed.")
    return parameters


def _forecast(design: Design, trace: Trace, reach: float, notes: Notes, progress: Progress | None) -> Forecast | str:
    try:
        forecast = look_ahead(design, trace, reach, progress)
    except InputError as error:
        return f"{error.what} {error.mend}"
    notes |= dict.fromkeys(
        note for note in forecast.notes if ("assumed" in note or "a resume begins" in note) and note not in trace.notes
    )
    return forecast


def _with_next_changes(
    parameters: Mapping[str, ParameterStatus], run: LoggedRun, forecast: Forecast | str
) -> dict[str, ParameterStatus]:
    told = dict(parameters)
    for name, parameter in parameters.items():
        if parameter.hold is not None and parameter.hold.by != "behavior":
            found = forecast if isinstance(forecast, str) else next_change(forecast, run, name)
            told[name] = (
                replace(parameter, cannot_tell=found) if isinstance(found, str) else replace(parameter, next=found)
            )
    return told
