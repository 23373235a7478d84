"""The values of a live scheduler, or of a function of the step, at every step of a run."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.frameworks.capture.copying import is_optimizer, stand_in


@dataclass(frozen=True)
class Record:
    values: Floats
    """A row for each parameter group, and a column for each step."""
    diagnostics: tuple[Diagnostic, ...] = ()


def _collected(rows: Iterator[list[float]], length: int) -> Floats:
    step = 0
    try:
        first = next(rows)
        values = np.empty((len(first), length + 1))
        values[:, 0] = first
        for step in range(1, length + 1):
            values[:, step] = next(rows)
    except Exception as error:
        mend = f"Your run would stop there too. Give a length below {step:,} to see it up to there."
        if step < 2:
            mend = "Give a function that takes the step alone, and gives one number."
        raise InputError("capture", f"At step {step:,} it raised {type(error).__name__}: {error}", mend) from error
    if not np.isfinite(values).all():
        step = int(np.isfinite(values).all(axis=0).argmin())
        raise InputError("capture", f"At step {step:,} its value is not a finite number.", "Check its arguments.")
    return values


def _advance(scheduler: Any) -> tuple[Callable[[int], object], str | None]:
    """How to take the scheduler to a step, and a sentence on that unless it is a plain `step()`."""
    if hasattr(scheduler, "step_update") and not getattr(scheduler, "t_in_epochs", True):
        return scheduler.step_update, "It was stepped with step_update(n)."
    parameters = inspect.signature(scheduler.step).parameters
    needed = [p.name for p in parameters.values() if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    if not needed:
        return lambda _: scheduler.step(), None
    if any(word in needed[0].lower() for word in ("metric", "loss", "score")):
        return lambda _: scheduler.step(1.0), "It was given a metric that never improves: its fastest fall."
    how = f"It was stepped with step({needed[0]}), counting from 1"
    if "metric" in parameters:
        return lambda step: scheduler.step(step, metric=1.0), f"{how}, and a metric that never improves."
    return scheduler.step, f"{how}."


def _of_scheduler(original: Any, length: int) -> Record:
    scheduler, optimizers = stand_in(original)
    advance, how = _advance(scheduler)
    notes = [info("stepped-as", how)] if how else []
    updates: list[list[float]] = []

    def rates() -> list[float]:
        return [float(group["lr"]) for optimizer in optimizers for group in optimizer.param_groups]

    for optimizer in optimizers:
        optimizer.step = lambda *_, **__: updates.append(rates())

    def values() -> Iterator[list[float]]:
        """A wrapper that steps its optimizer itself may set the rate first. Then the update's own rate counts."""
        start = rates()
        advance(1)
        if not updates:
            yield start
        for step in count(2):
            yield updates.pop() if updates else rates()
            advance(step)

    if isinstance(done := getattr(original, "last_epoch", 0), int) and done > 0:
        message = f"It had been stepped {done:,} times, and step 0 of the curve is where it stands now."
        notes.append(info("already-stepped", message))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch warns that its optimizer is not stepped.
        return Record(_collected(values(), length), tuple(notes))


def record(subject: Any, length: int) -> Record:
    if is_optimizer(subject) or isinstance(subject, type):
        kind = "a class" if isinstance(subject, type) else "an optimizer"
        raise InputError("capture", f"This is {kind}.", "Give the scheduler that you built, or a function of the step.")
    if callable(getattr(subject, "step", None)):
        return _of_scheduler(subject, length)
    if callable(subject):
        return Record(_collected(([float(subject(step))] for step in count()), length))
    what = f"A {type(subject).__name__} has no step(), and cannot be called."
    raise InputError("capture", what, "Give a scheduler, or a function of the step.")
