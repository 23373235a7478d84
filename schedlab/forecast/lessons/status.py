"""Where each run of a log stands: what was logged, what holds its lessons, and when they will move."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from schedlab.core.diagnostics import Diagnostic, info, sentences, warning, worst_first
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option
from schedlab.curriculum.model import LessonValue
from schedlab.design.model import Design
from schedlab.forecast.lessons.doubts import reach_of
from schedlab.forecast.lessons.draws import Forecast, Progress
from schedlab.forecast.lessons.next_change import NextChange, next_change
from schedlab.forecast.lessons.plans import ASSUMED, make_plan
from schedlab.forecast.lessons.simulation import look_ahead
from schedlab.logs import RUN_CONFIG, Trace
from schedlab.logs.trace import listed
from schedlab.runs.behavior_facts import UNNAMED, BehaviorFacts, behavior_facts, logged_behaviors, logged_name
from schedlab.runs.blockers import Blocker, blocker_of
from schedlab.runs.config_differences import config_differences
from schedlab.runs.disagreements import DISAGREEMENT, disagreements
from schedlab.runs.exported_runs import as_exported, is_exported, way_to_resume
from schedlab.runs.lesson_facts import LessonLog, LoggedChange, lesson_logs
from schedlab.runs.logged_run import LoggedRun
from schedlab.runs.plan.comparison import compare
from schedlab.runs.plan.verdict import Comparison
from schedlab.runs.resumed_lessons import RESUME_LESSON
from schedlab.runs.run_config import own_design, with_logged_lengths

_NO_CONFIG = info(
    "config-missing",
    f"The log does not hold the thresholds, and the trainer writes {RUN_CONFIG} only when it stops.",
    Hint("Give the run's config with ", Option("design"), "."),
)
_LOG_ALONE = info("config-missing", "The log does not hold the thresholds.", "Give the run's whole folder.")
_NO_LENGTH = info(
    "length-missing",
    "The curriculum does not say how long the run is.",
    Hint("Set its max_steps, and give it with ", Option("design"), "."),
)
_NOT_IN_CONFIG = info("parameter-not-in-config", "The config has no lessons for it, so it probably changed.")


@dataclass(frozen=True)
class ParameterStatus:
    lesson: int
    changes: tuple[LoggedChange, ...]
    lessons: tuple[str, ...] = ()
    """The names of all its lessons, if the config is known."""
    value: LessonValue | None = None
    hold: Blocker | None = None
    """None in the last lesson, and without a config."""
    next: NextChange | None = None
    no_forecast: Diagnostic | None = None
    """Why there is no `next` though the lesson may end, and what would tell."""

    @property
    def cannot_tell(self) -> str | None:
        return self.no_forecast.advice() if self.no_forecast else None


@dataclass(frozen=True)
class RunStatus:
    name: str
    behaviors: Mapping[str, BehaviorFacts]
    parameters: Mapping[str, ParameterStatus]
    diagnostics: tuple[Diagnostic, ...] = ()
    resume: str | None = None
    """The command or the Python that goes on with the run of an exported curriculum."""
    rates: tuple[Comparison, ...] = ()
    """Each logged learning rate against the planned one."""

    @property
    def disagreements(self) -> tuple[str, ...]:
        """Where the config's rules cannot have given the logged lessons."""
        return sentences(each for each in self.diagnostics if each.code == DISAGREEMENT)

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(each for each in self.diagnostics if each.code != DISAGREEMENT)


@dataclass(frozen=True)
class Status:
    runs: tuple[RunStatus, ...]
    differences: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    """For each setting in which the runs' configs differ, its value by run."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """What the log's reader dropped or guessed, and which configs could not be compared."""
    findings: tuple[Diagnostic, ...] = ()
    """The mistakes in the shape of a logged rate that no plan is compared with."""

    @property
    def is_off_plan(self) -> bool:
        """Whether a logged rate differs from its plan, or has a mistake in its shape."""
        differs = any(each.verdict == "differs" for run in self.runs for each in run.rates)
        return differs or any(each.severity != "info" for each in self.findings)

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)


def status_of(trace: Trace, design: Design | None = None, progress: Progress | None = None) -> Status:
    """`design` stands in for each run's own config. The next change is forecast only for a run by itself."""
    notes = list(trace.diagnostics)
    if len(trace.runs) < 2:
        return Status((_run_status(trace, trace.name, design, True, progress),), {}, worst_first(notes))
    runs = tuple(_run_status(trace.of_run(run), run or trace.name, design, False, None) for run in trace.runs)
    return Status(runs, config_differences(trace, notes), worst_first(notes))


def _max_steps(design: Design, trace: Trace) -> dict[str | None, int | None]:
    """By the log's name for each behavior."""
    return {
        logged: design.max_steps(behavior)
        for behavior in design.behaviors or ("",)
        for logged in logged_name(behavior, design.behaviors, trace)
    }


def _run_status(trace: Trace, name: str, given: Design | None, forecasts: bool, progress: Progress | None) -> RunStatus:
    notes: list[Diagnostic] = []
    design = with_logged_lengths(as_exported(given, trace)[0], trace, notes) if given else own_design(trace, notes)
    lengths = _max_steps(design, trace) if design else {}
    behaviors = {own or UNNAMED: behavior_facts(trace, own, lengths.get(own)) for own in logged_behaviors(trace)}
    notes += _unseen_teams(design, trace, behaviors) if design else []
    rates = tuple(compare(design, trace)) if design else ()
    notes += [note for each in rates for note in each.rate.diagnostics]
    if design is None or design.curriculum is None or not design.curriculum.criteria:
        logs = lesson_logs(trace, None, notes)
        fixed = design.curriculum.parameters if design and design.curriculum else ()
        unknown = {name: log for name, log in logs.items() if log.changes or name not in fixed}
        reason = _NOT_IN_CONFIG if design else _LOG_ALONE if is_exported(trace) else _NO_CONFIG
        parameters = {name: _without_config(log, reason) for name, log in unknown.items()}
        return RunStatus(name, behaviors, parameters, worst_first(notes), way_to_resume(trace), rates)
    run = LoggedRun.of(make_plan(design, trace, [])[0], trace, notes)
    parameters = _parameters(run, notes)
    if forecasts and any(parameter.hold for parameter in parameters.values()):
        parameters = _with_next_changes(parameters, run, _forecast(design, trace, reach_of(run), notes, progress))
    said = worst_first([*disagreements(run), *notes])
    return RunStatus(name, behaviors, parameters, said, way_to_resume(trace), rates)


def _unseen_teams(design: Design, trace: Trace, behaviors: Mapping[str, BehaviorFacts]) -> list[Diagnostic]:
    """A part of a self-play log cannot tell whether the config's other behaviors are in the scene."""
    unseen = [name for name in design.behaviors if not logged_name(name, design.behaviors, trace)]
    if not unseen or not any(facts.elo is not None and facts.turns is None for facts in behaviors.values()):
        return []
    message = f"The log has no row of {listed(unseen)}. If that is another team, they take turns, and need more time."
    return [warning("team-not-logged", message, "Give the run's whole folder, or the console log from its start.")]


def _without_config(log: LessonLog, reason: Diagnostic) -> ParameterStatus:
    return ParameterStatus(log.lesson, log.changes, no_forecast=reason)


def _parameters(run: LoggedRun, notes: list[Diagnostic]) -> dict[str, ParameterStatus]:
    curriculum, parameters = run.plan.curriculum, {}
    for name, ends in run.plan.criteria.items():
        if (log := run.lessons.get(name)) is None:
            notes.append(warning("lessons-not-logged", f"The log does not say which lesson {quoted(name)} is in."))
            continue
        lessons = curriculum.parameters[name]
        value = lessons[log.lesson].value if log.lesson < len(lessons) else None
        hold = blocker_of(run, name, log.lesson) if log.lesson < len(ends) else None
        parameters[name] = ParameterStatus(log.lesson, log.changes, tuple(each.name for each in lessons), value, hold)
    for name, log in run.lessons.items():
        if name not in parameters and log.changes:
            parameters[name] = _without_config(log, _NOT_IN_CONFIG)
    return parameters


def _forecast(
    design: Design, trace: Trace, reach: float, notes: list[Diagnostic], progress: Progress | None
) -> Forecast | Diagnostic:
    if is_exported(trace) and design.max_steps() is None:
        return _NO_LENGTH
    try:
        forecast = look_ahead(design, trace, reach, progress)
    except InputError as error:
        return error.diagnostic
    notes += [each for each in forecast.diagnostics if each.code in (ASSUMED, RESUME_LESSON)]
    return forecast


def _with_next_changes(
    parameters: Mapping[str, ParameterStatus], run: LoggedRun, forecast: Forecast | Diagnostic
) -> dict[str, ParameterStatus]:
    told = dict(parameters)
    for name, parameter in parameters.items():
        if parameter.hold is not None and parameter.hold.by != "behavior":
            found = forecast if isinstance(forecast, Diagnostic) else next_change(forecast, run, name)
            told[name] = (
                replace(parameter, no_forecast=found)
                if isinstance(found, Diagnostic)
                else replace(parameter, next=found)
            )
    return told
