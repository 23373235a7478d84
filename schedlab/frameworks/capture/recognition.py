"""Recorded values as a schedule: torch's own stages, named shapes, or else knots. Each is checked at every step."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.design.fit import fit
from schedlab.schedules import STAGES, Schedule
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.fitting import knots_through
from schedlab.schedules.fitting.line import tidy

EXACT = 1e-9
_FITTED = 20_000
"""The most steps that shapes are fitted to. They lie thicker at the start."""
_SINGLE_PRECISION = 1e-6
"""Keras and optax compute in 32-bit floats."""


def _one_cycle(scheduler: Any) -> dict[str, Any]:
    """OneCycleLR keeps what it worked out from its arguments, and not those."""
    group, phases = scheduler.optimizer.param_groups[0], scheduler._schedule_phases
    return {
        "max_lr": group["max_lr"],
        "pct_start": tidy((phases[0]["end_step"] + 1) / scheduler.total_steps),
        "anneal_strategy": scheduler._anneal_func_type,
        "div_factor": tidy(group["max_lr"] / group["initial_lr"]),
        "final_div_factor": tidy(group["initial_lr"] / group["min_lr"]),
        "three_phase": len(phases) == 3,
    } | {name: group[name] for name in ("base_momentum", "max_momentum") if name in group}


def _stack_of(scheduler: Any) -> dict[str, Any]:
    """A guess, from the attributes that torch names after its arguments. Raises LookupError for any other class."""
    kind, held = type(scheduler).__name__, vars(scheduler)
    fields = {name: held[name] for name in STAGES[kind].model_fields if name in held}
    if kind == "OneCycleLR":
        fields |= _one_cycle(scheduler)
    if "milestones" in fields:
        fields["milestones"] = sorted(fields["milestones"].elements())
    if STAGES[kind].holds:
        fields["schedulers"] = [_stack_of(member) for member in held["_schedulers"]]
    if "_milestones" in held:
        fields["milestones"] = list(held["_milestones"])
    return {kind: fields}


def _named(subject: Any, values: Floats, clock: Clock) -> Iterator[Schedule]:
    with suppress(LookupError, AttributeError, TypeError, ZeroDivisionError, InputError):
        base = float(subject.optimizer.param_groups[0]["initial_lr"])
        yield build(Schedule, {"base": base, "clock": clock, "length": len(values) - 1, "stack": _stack_of(subject)})
    with suppress(InputError):
        steps = np.unique(np.rint(np.linspace(0, 1, _FITTED) ** 2 * (len(values) - 1))).astype(int)
        fits = fit(steps, values[steps], clock, _SINGLE_PRECISION)
        yield from (found.schedule for found in fits if found.error <= _SINGLE_PRECISION)


def _knotted(values: Floats, clock: Clock) -> Schedule:
    """As close as the limit of knots allows."""
    steps, peak, share = np.arange(float(len(values))), float(np.abs(values).max()), EXACT / 1000
    while True:
        allowed = share * np.maximum(np.abs(values), share * peak)
        knots = list(islice(knots_through(steps, values, allowed, steps[:0]), limits.KNOTS + 1))
        if len(knots) <= limits.KNOTS or share > 1:
            points = [(step, value / (peak or 1)) for step, value in knots[: limits.KNOTS]]
            stack = {"piecewise": {"points": points}}
            return build(Schedule, {"base": peak, "clock": clock, "length": len(values) - 1, "stack": stack})
        share = max(4 * share, _SINGLE_PRECISION)


def schedule_through(values: Floats, subject: Any, clock: Clock) -> Schedule:
    is_single = np.array_equal(values, values.astype(np.float32))
    share, floor = (_SINGLE_PRECISION, _SINGLE_PRECISION) if is_single else (EXACT, EXACT / 1000)
    for schedule in _named(subject, values, clock):
        if np.allclose(schedule.values(), values, rtol=share, atol=floor * np.abs(values).max()):
            return schedule
    return _knotted(values, clock)
