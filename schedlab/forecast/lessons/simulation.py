"""When a design's lessons will change, on a log's rewards or on a synthetic learner's."""

from dataclasses import replace
from math import inf

from schedlab.core import limits
from schedlab.core.diagnostics import Diagnostic, info, warning, worst_first
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.core.numerals import show
from schedlab.curriculum.rules import RULE_SETS, Plan
from schedlab.design.model import Design
from schedlab.forecast.lessons.doubts import doubts_of, reach_of
from schedlab.forecast.lessons.drawn_learner import Mode
from schedlab.forecast.lessons.draws import Forecast, Progress, RewardModel, forecast
from schedlab.forecast.lessons.plans import (
    assumed_episode_length,
    curriculum_of,
    learner_of,
    make_plan,
    synthetic_length,
)
from schedlab.forecast.lessons.reward_models import Logs, synthetic_rewards
from schedlab.logs import Trace
from schedlab.runs.disagreements import disagreements
from schedlab.runs.logged_run import LoggedRun
from schedlab.runs.resumed_lessons import as_resumed, displacements
from schedlab.runs.resuming import require_one_run
from schedlab.runs.run_config import config_may_be_old, own_design

DRAWS = 200
_EPISODE_BUDGET = 3e7
"""A run with very many episodes gets fewer draws by default, so that all of them hold about this many."""
_KEEP_THE_PAST = Hint("To keep the run's past and go on from there, use ", Option("from_now", True), ".")


def fit_logs(design: Design, trace: Trace, seed: int = 0, own: Design | None = None, reach: float = inf) -> Logs:
    """`own` is the design that the log ran under."""
    notes: list[Diagnostic] = []
    plan, tracks = make_plan(design, trace, notes)
    trace.require("reward")
    logs = Logs(replace(plan, reach=reach), own.curriculum if own else None, notes=[*trace.diagnostics, *notes])
    for behavior in plan.buffers:
        if behavior not in tracks:
            what = f"A lesson watches {quoted(behavior)}, and the log has rewards only of {', '.join(trace.behaviors)}."
            raise InputError(trace.name, what, "Give the run's whole folder, or correct the lesson's behavior.")
        if len(plan.buffers) > 1 and not trace.behaviors:
            message = "The log names no behaviors, so its rewards stand for each of them."
            logs.notes.append(info("behavior-stands-in", message))
        logged = tracks[behavior][0].behavior
        if own and logged in own.behaviors and logged != behavior:
            message = f"The run has no {quoted(behavior)}, so its {quoted(logged)} stands in. Is this its config?"
            logs.notes.append(warning("behavior-stands-in", message))
        logs.add(behavior, tracks[behavior], design.run.episode_length, seed)
    return logs


def simulate(
    design: Design,
    trace: Trace | None = None,
    seed: int = 0,
    *,
    draws: int | None = None,
    fresh: bool | None = None,
    from_now: bool = False,
    resumed: bool = False,
    progress: Progress | None = None,
) -> Forecast:
    """Each lesson change's median step, 90% band and probability.

    With a trace, `fresh` asks about a new run instead of the logged one. Left out, it is the logged run unless
    several are pooled, or the log's own config or lesson numbers show that it ran under other criteria.
    With `from_now` the log stands whatever the design, which applies from its last step. `resumed` says that the
    design is an edit, which takes a resume; otherwise that is told from the log.
    """
    if draws is not None and not 1 <= draws <= limits.DRAWS:
        raise InputError(in_option("draws"), f"{draws:,} draws are out of range.", f"Ask for 1 to {limits.DRAWS:,}.")
    if from_now and fresh:
        hint = Hint("Leave out ", Option("from_now"), " or ", Option("new_run"), ".")
        raise InputError(in_option("from_now"), "A new run has no past to go on from.", hint)
    if from_now:
        require_one_run(trace)
    if trace is None:
        return _synthetic(design, seed, draws, progress)
    study = _Study(design, trace, seed)
    if from_now:
        study.go_on()
    return study.forecast("from now" if from_now else study.mode(fresh), draws, progress, resumed)


def look_ahead(design: Design, trace: Trace, reach: float, progress: Progress | None = None) -> Forecast:
    """From the log's last step to `reach`, or to the run's end if that comes first."""
    study = _Study(design, trace, 0, reach)
    study.go_on()
    return study.forecast("from now", None, progress)


def replay(design: Design, trace: Trace, seed: int = 0) -> Forecast:
    """The rules on the logged rewards from their beginning, whatever changes the log recorded."""
    return _Study(design, trace, seed).forecast("replay", None, None)


class _Study:
    """A design beside a log."""

    def __init__(self, design: Design, trace: Trace, seed: int, reach: float = inf) -> None:
        self.design, self.trace, self.seed = design, trace, seed
        self.own = own_design(trace, [])
        self.logs = fit_logs(design, trace, seed, self.own, reach)
        self.runs = max((len(fit.runs) for fit in self.logs.fitted.values()), default=1)
        plan, first = self.logs.plan, trace.of_run(trace.runs[0])
        self.run = LoggedRun.of(plan, first, self.logs.notes) if self.runs == 1 else None
        self.is_edited = self.own is not None and _course(self.own) != _course(design)

    @property
    def has_past(self) -> bool:
        return self.run is not None and self.run.names_lessons and not any(t.numbered for t in self.trace.tracks)

    def go_on(self) -> None:
        """Take up the run as a resume with the design would."""
        if self.run is not None:
            self.run = as_resumed(self.run, self.trace)
            moved = list(displacements(self.design, self.trace))
            self.logs.notes += moved
            self.is_edited |= bool(moved)
        if not self.has_past:
            unnamed = [name for name in self.logs.plan.criteria if self.run and name not in self.run.lessons]
            what = f"It does not say which lesson {quoted(unnamed[0])} is in." if unnamed else "It has no steps."
            raise InputError(
                self.trace.name, what, "Give the run's folder with its event files, or ask about a new run."
            )

    def mode(self, fresh: bool | None) -> Mode:
        if fresh or (fresh is None and self.runs > 1):
            return "new run"
        if not any(self.logs.parameters.values()):
            return "replay"
        if self.own is not None and not (self.is_edited and config_may_be_old(self.trace)):
            if self.is_edited:
                return "new run" if fresh is None else "replay"
        elif fresh is None and self._is_surprising():
            message = "The log's lessons do not fit these rules, so it probably ran under another config."
            self.logs.notes.append(warning("other-config", message, _KEEP_THE_PAST))
            return "new run"
        return "from now" if self.has_past else "replay"

    def _is_surprising(self) -> bool:
        """Since the trainer's last start, before which the config may have been another."""
        reward_model = self.logs.reward_model("replay", self.logs.at_its_start(self.run, last=True))
        replayed = _run(self.logs.plan, reward_model, self.seed, None, None)
        return bool(replace(replayed, tracks=self.logs.tracks()).surprises_until(self._data_end() or 0))

    def _data_end(self) -> float | None:
        plan = self.logs.plan
        return min((fit.end / plan.pace(behavior) for behavior, fit in self.logs.fitted.items()), default=None)

    def forecast(self, mode: Mode, draws: int | None, progress: Progress | None, resumed: bool = False) -> Forecast:
        logs, plan, run = self.logs, self.logs.plan, self.run if mode == "from now" else None
        is_resumed = run is not None and (resumed or self._takes_a_resume(run))
        if run is not None:
            past = logs.at_its_end(run, is_resumed)
        else:
            past = logs.at_its_start(self.run if mode == "replay" else None)
        result = _run(plan, logs.reward_model(mode, past), self.seed, draws, progress)
        end = run.now if run else self._data_end()
        result = replace(
            result,
            basis=self._basis(mode, is_resumed),
            diagnostics=worst_first([*logs.notes, *result.diagnostics, *self._notes(mode, result, end)]),
            fresh=mode == "new run",
            data_end=end,
            run=run,
            reach=min(reach_of(run), plan.reach) if run else inf,
            tracks=logs.tracks(),
        )
        return replace(result, doubts=doubts_of(result))

    def _takes_a_resume(self, run: LoggedRun) -> bool:
        """With no config to compare with, an edit shows only where the log contradicts the design."""
        if run.is_stopped or self.is_edited:
            return True
        if self.own is not None:
            return self.own.schedules != self.design.schedules
        lengths = ((facts.max_steps, run.plan.max_steps[name]) for name, facts in run.behaviors.items())
        return any(logged not in (None, planned) for logged, planned in lengths) or bool(disagreements(run))

    def _basis(self, mode: Mode, is_resumed: bool) -> str:
        if mode == "new run":
            return f"A new run, by a learner fitted to {'the log' if self.runs == 1 else f'{self.runs} logged runs'}."
        if mode == "from now" and self.run is not None:
            logged = f"The run as logged to step {self.run.now:,.0f}"
            if self.run.is_over:
                return f"{logged}, which is its end."
            if is_resumed:
                emptied = "" if self.run.keeps_buffer else " A resume empties the reward buffer."
                return f"{logged}, and then resumed with this design.{emptied}"
            return f"{logged}, and a forecast from there."
        if self.trace.tracks[0].rows == "episodes":
            return "The logged run, replayed episode by episode."
        return "The logged run, on episodes drawn to agree with its summaries."

    def _notes(self, mode: Mode, result: Forecast, end: float | None) -> list[Diagnostic]:
        plan = self.logs.plan
        notes = []
        for parameter, last in {
            change.parameter: change for change in self.logs.at_its_start(self.run).changes
        }.items():
            name, step = plan.curriculum.lesson_name(parameter, last.lesson), last.step * result.pace(parameter, 1)
            if mode != "new run":
                message = f"The log begins at step {step:,.0f} with {quoted(parameter)} in {name}"
                notes.append(info("log-begins-late", f"{message}, entered then or earlier."))
        if mode == "from now" and self.run is not None and not self.is_edited:
            notes += disagreements(self.run)
        if mode == "new run" and self.is_edited and self.has_past and end is not None and end < plan.horizon:
            notes.append(info("new-run", "This starts again from step 0.", _KEEP_THE_PAST))
        if end is not None and end < 0.95 * plan.horizon:
            message = f"The log ends at step {end:,.0f} of {plan.horizon:,.0f}. Past it, its trend is carried on."
            notes.append(info("beyond-the-log", message))
        longest = max(plan.max_steps, key=lambda behavior: plan.max_steps[behavior] / plan.pace(behavior))
        if plan.max_steps[longest] / plan.pace(longest) > 1.05 * plan.horizon:
            watched = " and ".join(map(quoted, plan.buffers))
            message = (
                f"The forecast ends at the max_steps of {watched}, where learning stops. "
                f"The trainer goes on until {quoted(longest)} is done."
            )
            notes.append(info("forecast-ends-early", message))
        return notes


def under_each_rule_set(
    design: Design, trace: Trace | None, seed: int = 0, fresh: bool = False, progress: Progress | None = None
) -> dict[str, Forecast]:
    """The same draws under each rule set, by its label. All begin where the run does, so that the rules can show."""
    forecasts = {}
    for done, (rules, rule_set) in enumerate(RULE_SETS.items(), 1):
        other = design.replace(curriculum=curriculum_of(design).replace(rules=rules))
        if trace is None:
            forecasts[rule_set.label] = simulate(other, None, seed)
        elif fresh:
            forecasts[rule_set.label] = simulate(other, trace, seed, fresh=True)
        else:
            forecasts[rule_set.label] = replay(other, trace, seed)
        if progress:
            progress(done / len(RULE_SETS))
    return forecasts


def _course(design: Design) -> object:
    """What decides a run's lessons."""
    if (curriculum := design.curriculum) is None:
        return None
    values = {name: [lesson.value for lesson in curriculum.parameters[name]] for name in curriculum.criteria}
    paced = {c.behavior for ends in curriculum.criteria.values() for c in ends if c.measure == "progress"}
    return curriculum.rules, curriculum.criteria, values, {behavior: design.max_steps(behavior) for behavior in paced}


def _synthetic(design: Design, seed: int, draws: int | None, progress: Progress | None) -> Forecast:
    notes: list[Diagnostic] = []
    plan, _ = make_plan(design, None, notes)
    learner, length = learner_of(plan.curriculum), synthetic_length(design, plan.horizon)
    if design.run.episode_length is None:
        notes.append(assumed_episode_length(f"An episode is assumed to last {show(length)} steps."))
    rises = "success rate rises" if plan.signals == ("success",) else "rewards rise"
    basis = f"A synthetic learner, whose {rises} from {show(learner.start)} towards {show(learner.ceiling)}."
    result = _run(plan, synthetic_rewards(plan, learner, length), seed, draws, progress)
    diagnostics = (*notes, *result.diagnostics)
    return replace(result, basis=f"{basis} It shows the rules, not your task.", diagnostics=diagnostics)


def _run(plan: Plan, reward_model: RewardModel, seed: int, draws: int | None, progress: Progress | None) -> Forecast:
    if draws is not None or reward_model.episodes * DRAWS <= _EPISODE_BUDGET:
        return forecast(plan, reward_model, seed, draws or DRAWS, progress)
    draws = max(round(_EPISODE_BUDGET / reward_model.episodes), 20)
    note = f"The run has about {show(reward_model.episodes, 2)} episodes, so only {draws} draws were made."
    return replace(forecast(plan, reward_model, seed, draws, progress), diagnostics=(info("few-draws", note),))
