"""The design with the lowest forecast loss, for a new run or for the rest of a logged one."""

from dataclasses import dataclass
from math import isclose
from numbers import Integral

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.core.numerals import percent, show
from schedlab.design.loading import Loading
from schedlab.design.model import Design, Note
from schedlab.forecast.loss import LossForecast, LossModel, Ranking, forecast_loss, rank_losses, search
from schedlab.forecast.loss.logged_design import logged_design
from schedlab.forecast.loss.sentences import chance_sentence, estimate_text, forecast_sentence
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.operators import Sequence
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.schedules.shapes import Ramp

MORE_STEPS = 0.2
_LEAST_LENGTH = 10
_IN_EPOCHS = "The log counts epochs, so the length and every step here count epochs too."
_TITLE = "Suggested schedule"


@dataclass(frozen=True, eq=False)
class Suggestion:
    design: Design
    forecast: LossForecast
    ranking: Ranking
    """Of this design alone, for its chance of beating the logged run."""
    longer: LossForecast
    """Under the best schedule with `MORE_STEPS` more steps. A forecast's `schedule` can be opened as it is."""
    decay_now: LossForecast | None
    """From the middle of a run: under the best decay that starts at once."""

    @property
    def sentences(self) -> list[str]:
        outcome = [forecast_sentence(self.forecast)]
        if not self.forecast.from_now:
            outcome.append(chance_sentence(self.ranking))
        return [*self.description, *outcome, *self.alternatives]

    @property
    def description(self) -> list[str]:
        clock = [_IN_EPOCHS] if self.forecast.schedule.clock == "epochs" else []
        return [*clock, _described(self.forecast), *_whose_peak(self.forecast.model)]

    @property
    def alternatives(self) -> list[str]:
        """What an earlier decay or a longer run would give, and how to resume."""
        found = []
        if self.decay_now and self.decay_now.schedule != self.forecast.schedule:
            found.append(f"If the decay starts now, the run ends at {estimate_text(self.decay_now.final)}.")
        bought = self.forecast.final.loss - self.longer.final.loss
        found.append(
            f"{percent(MORE_STEPS)} more steps, {self.longer.schedule.length:,} in all, buy {show(bought, 2)}: "
            f"the run then ends at {estimate_text(self.longer.final)}."
        )
        if self.forecast.from_now:
            now = self.forecast.model.runs[0].length
            found.append(f"To resume with it, step a new scheduler {now:,} times, and do not load the old one's state.")
        return found


def suggest_schedule(model: LossModel, length: int, *, from_now: bool = False, decay_now: bool = False) -> Suggestion:
    """For a run of `length` steps in all, at the peak of the best logged run.

    With `from_now`, the model's first run stands, and the design begins with its schedule. With `decay_now` too, the
    decay starts at its last step.
    """
    if not isinstance(length, Integral) or not _LEAST_LENGTH <= length <= limits.STEPS / (1 + MORE_STEPS):
        what = f"{quoted(length)} is not a length that a schedule can be suggested for."
        if model.clock == "epochs":
            raise InputError(
                in_option("length"), f"{what} {_IN_EPOCHS}", f"Give {_LEAST_LENGTH} or more, or a log with steps."
            )
        raise InputError(in_option("length"), what, f"Give the run's steps as a whole number, {_LEAST_LENGTH} or more.")
    if decay_now and not from_now:
        hint = Hint("Add ", Option("from_now", True), ".")
        raise InputError(in_option("decay_now"), "Only a run that goes on can start its decay now.", hint)
    if from_now and length <= model.runs[0].length:
        what = f"The run is already at step {model.runs[0].length:,}."
        raise InputError(in_option("length"), what, "Give the whole run's length, with the steps that are logged.")

    def best(steps: int, at_once: bool) -> LossForecast:
        schedule = _continued(model, steps, at_once) if from_now else search.best_schedule(model, steps)
        return forecast_loss(model, schedule, from_now=from_now)

    forecast = best(int(length), decay_now)
    at_once = None
    if from_now and model.runs[0].rates.values[-1] > 0:
        at_once = forecast if decay_now else best(int(length), True)
    longer = best(round(length * (1 + MORE_STEPS)), decay_now)
    said = [_described(forecast), forecast_sentence(forecast), *map(str, (*model.cautions, *forecast.cautions))]
    note = Note(text=" ".join(said))
    design = Design(
        title=_TITLE, notes=(note,), schedules={LEARNING_RATE: forecast.schedule}, loading=Loading(model.paths)
    )
    return Suggestion(design, forecast, rank_losses({_TITLE: forecast}), longer, at_once)


def _whose_peak(model: LossModel) -> list[str]:
    best = search.best_run(model)
    if all(isclose(run.rates.peak, best.rates.peak, rel_tol=search.SAME_PEAK) for run in model.runs):
        return []
    return [
        f"The law cannot compare peaks, so it keeps that of the run with the lowest final loss: "
        f"{show(search.kept_peak(model))}, in {best.label}."
    ]


def _continued(model: LossModel, length: int, decay_now: bool) -> Schedule:
    run = model.runs[0]
    past = logged_design(run, model.clock).schedules[LEARNING_RATE]
    rest = search.best_rest(model, length - run.length, past.base, decay_now)
    stages = _members(rest)
    starts = rest.stack.starts(rest.context()) if isinstance(rest.stack, Sequence) else [0]
    stack = Sequence(stages=(past.stack, *stages), milestones=tuple(run.length + start for start in starts))
    return past.replace(length=length, stack=stack)


def _members(schedule: Schedule) -> tuple[Stage, ...]:
    return schedule.stack.stages if isinstance(schedule.stack, Sequence) else (schedule.stack,)


def _described(forecast: LossForecast) -> str:
    schedule = forecast.schedule
    parts = ["follows the log"] if forecast.from_now else []
    for stage in _members(schedule)[len(parts) :]:
        steps = f"{stage.span(schedule.context()) or 0:,} steps"
        if isinstance(stage, Ramp):
            verb = "warms up" if stage.end > stage.start else "decays"
            parts.append(f"{verb} {stage.manner} to {show(stage.end * schedule.base)} over {steps}")
        else:
            parts.append(f"holds for {steps}")
    listed = parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])}, and {parts[-1]}"
    return f"The suggested rate {listed}."
