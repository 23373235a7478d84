"""The runs of a log that have both a rate and a loss, with what had to be assumed about them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from schedlab.core.arrays import Series
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Command, Hint, Option
from schedlab.design.unlogged import usual_warmup
from schedlab.forecast.loss.rates import Rates, logged_rates
from schedlab.logs import Ambiguous, Trace, column_names
from schedlab.logs.rates import LoggedRate
from schedlab.logs.rates import logged_rates as rates_of
from schedlab.logs.trace import VALIDATION_LOSS, listed
from schedlab.schedules.clocks import Clock

LEAST_ROWS = 8
_ENOUGH_VALIDATIONS = 12
"""With fewer, a training loss that is logged more often says more."""
_REINFORCEMENT = re.compile(r"\b(policy|actor|critic|pg|td|value|vf)( \w+)? loss\b|\bloss (policy|actor|critic)\b")
_HELD_OUT = re.compile(r"(?<![a-z])(val|valid|validation|eval|test)$", re.IGNORECASE)

_Named = dict[str, Series]


@dataclass(frozen=True, eq=False)
class LossRun:
    label: str
    rates: Rates
    """From step 0, with whatever was assumed, to the run's last logged step."""
    logged_rate: Series
    loss: Series
    """As it was logged."""
    is_validation: bool
    training: Series | None
    """The training loss, where `loss` is another."""
    validation: Series | None
    diagnostics: tuple[Diagnostic, ...]
    logger_rate: LoggedRate | None = None
    """`logged_rate`, with what the log says about its clock and the run's length."""

    @property
    def clock(self) -> Clock:
        return "epochs" if self.logger_rate and self.logger_rate.clock == "epochs" else "updates"

    @property
    def assumed_warmup(self) -> float:
        """0 if the log shows its own."""
        return self.rates.warmup if self.rates.warmup <= self.logged_rate.steps[0] else 0

    @property
    def length(self) -> int:
        return round(self.rates.length)


def loss_runs(trace: Trace, warmup: int | None = None) -> tuple[list[LossRun], list[Diagnostic]]:
    """The runs, and notes on those that were joined or left out. `warmup` is for logs that begin after theirs."""
    _refuse_reinforcement(trace)
    for name, option in (("loss", "loss"), ("learning_rate", "rate")):
        try:
            trace.require(name)
        except Ambiguous as error:
            hint = Hint(
                "Choose the column with ", Option(option), ", or add the file that has it to ", Option("trace"), "."
            )
            if name == "learning_rate":
                hint = Hint(hint, " If it was never logged, ", Command("curve"), " gives it from your script.")
            raise InputError(error.location, error.what, hint) from None
    by_run: dict[str, _Named] = defaultdict(dict)
    for series in trace.logged:
        if series.name in ("learning_rate", "loss", VALIDATION_LOSS):
            label = " ".join(filter(None, (series.run, series.behavior))) or trace.name
            by_run[label][series.name] = series.points
    rates = rates_of(trace)
    for rate in rates:
        by_run[rate.label]["learning_rate"] = rate.points
    notes = _join_splits(by_run) + _join_files(by_run)
    runs = []
    for label, named in by_run.items():
        if "learning_rate" in named and len(named) > 1:
            rate = next(each for each in rates if each.points is named["learning_rate"])
            runs.append(replace(_run(label, named, warmup), logger_rate=rate))
        else:
            lacking = "loss" if "learning_rate" in named else "learning rate"
            notes.append(info("run-left-out", f"{label} has no {lacking}, and is left out."))
    if not runs:
        what = f"No run has both a learning rate and a loss: {listed(list(by_run))}."
        raise InputError(trace.name, what, "Give one run's files at a time, or put both in one table.")
    return runs, notes


def _refuse_reinforcement(trace: Trace) -> None:
    signs = [name for name in column_names.matches("reward", trace.columns) if column_names.says_reward(name)]
    signs += [name for name in trace.columns if _REINFORCEMENT.search(column_names.words(name))]
    if signs:
        what = (
            f"It is a log of reinforcement learning: it has {quoted(signs[0])}. There the data change with the policy, "
            "so neither rewards nor losses follow the law."
        )
        hint = Hint("Give a supervised run. For rewards and lessons, use ", Command("simulate"), ".")
        raise InputError(trace.name, what, hint)


def _join_splits(by_run: dict[str, _Named]) -> list[Diagnostic]:
    """Keras logs the validation in a folder of its own, and a table may have a column that says `train` or `val`."""
    notes = []
    for label in [label for label, named in by_run.items() if "loss" in named and VALIDATION_LOSS not in named]:
        if held_out := _HELD_OUT.search(label):
            start, loss = label[: held_out.start()], by_run[label].pop("loss")
            trained = [
                other for other in by_run if other.lower() in (f"{start}train".lower(), f"{start}training".lower())
            ]
            if trained and VALIDATION_LOSS not in by_run[trained[0]]:
                by_run[trained[0]] = by_run.pop(label) | by_run[trained[0]] | {VALIDATION_LOSS: loss}
                message = f"The loss of {quoted(label)} is taken as the validation loss of {quoted(trained[0])}."
                notes.append(info("runs-joined", message))
            else:
                by_run[label][VALIDATION_LOSS] = loss
    return notes


def _join_files(by_run: dict[str, _Named]) -> list[Diagnostic]:
    """A chart's export holds one quantity, so a run may come as several files. They are joined where that is clear."""
    rates = [label for label, named in by_run.items() if list(named) == ["learning_rate"]]
    notes = []
    for rate in rates:
        parts = [label for label, named in by_run.items() if "learning_rate" not in named]
        if len(rates) > 1:  # Weights & Biases names the run after the file's name.
            parts = [label for label in parts if label.split()[-1] == rate.split()[-1]]
        kinds = [VALIDATION_LOSS if VALIDATION_LOSS in by_run[label] else "loss" for label in parts]
        if parts and len(set(kinds)) == len(kinds):
            # A file's only loss is there under both names, so a training loss comes last and replaces it.
            joined = by_run.pop(rate)
            for label in sorted(parts, key=lambda label: VALIDATION_LOSS not in by_run[label]):
                joined |= by_run.pop(label)
            by_run[parts[0]] = joined
            message = f"The rate in {rate} and the loss in {' and '.join(parts)} are taken to be one run's."
            notes.append(info("runs-joined", message))
    return notes


def _run(label: str, named: _Named, warmup: int | None) -> LossRun:
    training, validation, rate = named.get("loss"), named.get(VALIDATION_LOSS), named["learning_rate"]
    if training and validation and np.array_equal(training.values, validation.values):
        training = None
    notes = []
    loss = validation or named["loss"]
    if training and validation:
        if len(validation.steps) < _ENOUGH_VALIDATIONS and len(training.steps) > 2 * len(validation.steps):
            loss = training
            message = f"The validation loss has only {len(validation.steps)} rows, so the training loss is forecast."
        else:
            message = "The validation loss is forecast, not the training loss."
        notes.append(info("loss-chosen", message))
    if rate.values.min() < 0 or rate.values.max() <= 0:
        what = "Its learning rate is below 0 somewhere, or never above 0."
        hint = Hint("Choose the rate's column with ", Option("rate"), ", and log it with all its digits.")
        raise InputError(label, what, hint)
    last = max(rate.steps[-1], loss.steps[-1])
    rates = logged_rates(rate, _assumed_warmup(rate, last, warmup, notes))
    if last - rate.steps[-1] > max(2 * np.diff(rate.steps, prepend=0)[-1], 0.02 * last):
        message = f"The rate is logged up to step {rate.steps[-1]:,.0f} only, and is taken to hold from there."
        notes.append(info("rate-held", message))
    is_validation = loss is validation
    return LossRun(
        label,
        rates.until(last),
        rate,
        loss,
        is_validation,
        training if is_validation else None,
        validation,
        tuple(notes),
    )


def _assumed_warmup(rate: Series, last: float, given: int | None, notes: list[Diagnostic]) -> float:
    """The steps over which the rate is taken to rise to its first logged value."""
    first = float(rate.steps[0])
    is_rising = len(rate.steps) > 1 and rate.values[1] > rate.values[0]
    if first <= 1 or is_rising:
        return first if is_rising else 0
    if given is not None:
        return min(given, first)
    warmup = usual_warmup(first, last)
    then = "" if warmup == first else ", and then the first logged rate"
    message = (
        f"The log has no rate before step {first:,.0f}. A linear warm-up from 0 over {warmup:,.0f} steps is "
        f"assumed{then}."
    )
    notes.append(info("warmup-assumed", message, Hint("To change that, give ", Option("warmup"), ".")))
    return warmup
