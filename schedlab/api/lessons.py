"""`simulate` and `tune`: when a curriculum's lessons change, and the thresholds for a wanted timing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from schedlab.api.arguments import Count, Paths, as_design, optional_count, require_choice
from schedlab.api.result import Progress, Result
from schedlab.api.traces import optional_trace
from schedlab.core.diagnostics import Diagnostic, info, sentences, worst_first
from schedlab.core.errors import InputError
from schedlab.core.hints import Command, Hint, Option
from schedlab.core.jupyter import NotebookDisplay
from schedlab.core.location import in_design
from schedlab.curriculum.model import Rules
from schedlab.design.model import Design
from schedlab.frameworks.references import missing_source
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from schedlab.forecast.lessons.draws import Forecast, LessonChange
    from schedlab.logs import Trace
    from schedlab.runs.leaps import Leap

NEW_RUN = "tuned-for-a-new-run"


@dataclass(frozen=True, eq=False)
class Simulation(NotebookDisplay):
    """A design's lesson changes, and what a resume does to its schedules. Each part is worked out when it is read."""

    design: Design = field(repr=False)
    trace: "Trace | None" = field(repr=False)
    forecast: "Forecast | None" = field(repr=False)
    """None for a design without lesson changes, which only a resume can be asked about."""
    from_now: bool
    at: int | None = None

    @property
    def changes(self) -> "tuple[LessonChange, ...]":
        return self.forecast.changes if self.forecast else ()

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What the log's reader and the forecast assumed."""
        return self.forecast.diagnostics if self.forecast else ()

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)

    @cached_property
    def stuck(self) -> list[str]:
        """How each parameter stands at the end, if most draws never enter one of its lessons."""
        from schedlab.forecast.lessons.lesson_status import why_stuck

        return list(why_stuck(self.forecast).values()) if self.forecast else []

    @property
    def goes_on(self) -> bool:
        """Whether the logged run stands, and the design applies from its last step."""
        return self.forecast is None or self.forecast.run is not None

    @cached_property
    def leaps(self) -> "list[Leap]":
        from schedlab.runs.leaps import leaps_of

        return leaps_of(self.design, self.trace) if self.trace and self.goes_on else []

    @cached_property
    def status(self) -> list[str]:
        """How the lessons stand at the step `at`."""
        from schedlab.forecast.lessons.lesson_status import why

        if self.forecast is None or self.at is None:
            return []
        return [why(self.forecast, parameter, self.at) for parameter in self.forecast.plan.criteria]

    @cached_property
    def partings(self) -> list[Diagnostic]:
        """Where the logged rate and lessons first leave the design, or that they never do."""
        from schedlab.forecast.lessons.plan_and_fact import partings

        if self.forecast is None or self.trace is None or self.from_now:
            return []
        return [parting.diagnostic for parting in partings(self.design, self.trace, self.forecast)]

    @property
    def sentences(self) -> list[str]:
        from schedlab.forecast.lessons.lesson_status import describe_change
        from schedlab.runs.leaps import describe_leap

        changes = [describe_change(self.forecast, change) for change in self.changes] if self.forecast else []
        said = [*changes, *self.stuck, *map(describe_leap, self.leaps), *self.status]
        return said or ["The design has no lesson changes, and no schedule leaps."]


@dataclass(frozen=True, eq=False)
class Tuning:
    parameter: str
    thresholds: tuple[float, ...]
    design: Design = field(repr=False)
    """With the new thresholds and, if there is no log, the synthetic learner that they were tuned on."""
    forecast: Simulation = field(repr=False)
    diagnostics: tuple[Diagnostic, ...]
    """Why a wanted start cannot be met, and which bases were changed."""

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)


def simulate(
    design: Design | Schedule,
    trace: "Trace | Paths | None" = None,
    *,
    seed: int = 0,
    draws: int | None = None,
    new_run: bool | None = None,
    from_now: bool = False,
    rules: Rules | None = None,
    episode_length: float | str | None = None,
    noise: float | str | None = None,
    at: Count | None = None,
    progress: Progress | None = None,
) -> Result[Simulation]:
    """When the lessons change, on a trace or on the design's synthetic learner.

    With `from_now` the logged run stands, and goes on under the design. `new_run` asks about a new run or the logged
    one, which by default the log decides. `episode_length` and `noise` stand in for a log that does not give them.
    """
    from schedlab.forecast.lessons import plans, simulation
    from schedlab.runs.exported_runs import as_exported
    from schedlab.runs.resuming import require_one_run

    design = as_design(design)
    step = optional_count(at, "at")
    require_choice(rules, "rules", (None, *get_args(Rules)))
    read = optional_trace(trace, "reward")
    design, adapted = as_exported(design, read.value)
    said = [*missing_source(design), *read.diagnostics, *adapted]
    if not (design.curriculum and design.curriculum.criteria):
        if from_now:
            return Result(Simulation(design, require_one_run(read.value), None, from_now), tuple(said))
        if read.value is not None:
            resume = Hint(Option("from_now", True), " what a resume does to its schedules.")
            hint = Hint(Command("status"), " says where the run stands, and ", resume)
            raise InputError(in_design("curriculum"), "The design has no lesson changes.", hint)
    design = plans.assuming(design, episode_length, noise, rules)
    forecast = simulation.simulate(
        design, read.value, seed, draws=draws, fresh=new_run, from_now=from_now, progress=progress
    )
    simulated = Simulation(design, read.value, forecast, from_now, step)
    return Result(simulated, worst_first([*said, *_beyond_the_logs(simulated)]))


def tune(
    design: Design | Schedule,
    trace: "Trace | Paths | None" = None,
    *,
    starts: Sequence[int | str] | None = None,
    parameter: str | None = None,
    from_now: bool = False,
    avoid_leaps: bool = False,
    seed: int = 0,
    episode_length: float | str | None = None,
    noise: float | str | None = None,
    progress: Progress | None = None,
) -> Result[Tuning]:
    """The thresholds that start each lesson to come at a step or a percentage; by default evenly.

    With `avoid_leaps`, each schedule also gets the base with which it does not leap at the resume.
    """
    from schedlab.forecast.lessons import plans, tuning
    from schedlab.runs import resuming
    from schedlab.runs.exported_runs import as_exported

    typed = starts if starts is None or isinstance(starts, str) else "; ".join(map(str, starts))
    wanted = None if typed is None else tuning.parse_starts(typed)
    resuming.require_resume(avoid_leaps, from_now)
    design = plans.assuming(as_design(design), episode_length, noise)
    read = optional_trace(trace, "reward")
    design, said = as_exported(design, read.value)
    if avoid_leaps:
        design, rebased = resuming.without_leaps(design, resuming.require_one_run(read.value))
        said += rebased
    proposal = tuning.tune(design, read.value, wanted, parameter, seed, progress, from_now)
    said += proposal.diagnostics
    if read.value is not None and not from_now:
        hint = Hint(Command("simulate", (Option("new_run", True),)), " gives them too.")
        said.append(info(NEW_RUN, "These steps are those of a new run.", hint))
    inputs = (*design.loading.inputs, *(read.value.paths if read.value else ()))
    tuned = proposal.design.replace(loading=replace(design.loading, inputs=inputs))
    simulated = Simulation(tuned, read.value, proposal.forecast, from_now)
    found = Tuning(proposal.parameter, proposal.thresholds, tuned, simulated, worst_first(said))
    return Result(found, worst_first([*missing_source(design), *read.diagnostics, *said, *_beyond_the_logs(simulated)]))


def _beyond_the_logs(simulated: Simulation) -> list[Diagnostic]:
    of_the_log = simulated.trace.diagnostics if simulated.trace else ()
    return [each for each in simulated.diagnostics if each not in of_the_log]
