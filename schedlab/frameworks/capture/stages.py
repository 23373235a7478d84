"""Recorded values as a schedule: torch's own stages, named shapes, or else knots. Each is checked at every step."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.schedules import STAGES, Schedule
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.fitting.measure import measure_samples
from schedlab.schedules.fitting.recognition import approximations, base_of, knotted, recognise
from schedlab.schedules.fitting.samples import FLOAT_NOISE, Samples
from schedlab.schedules.shapes import Constant

EXACT = 1e-9
_KNOT_SHARES = (EXACT / 1000, *(FLOAT_NOISE * 4**power for power in range(12)))


def _one_cycle(scheduler: Any) -> dict[str, Any]:
    """OneCycleLR keeps what it worked out from its arguments, and not those."""
    group = scheduler.optimizer.param_groups[0]
    phases = scheduler._schedule_phases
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
    kind = type(scheduler).__name__
    held = vars(scheduler)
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


def _stated_base(subject: Any) -> float | None:
    with suppress(LookupError, AttributeError, TypeError):
        return float(subject.optimizer.param_groups[0]["initial_lr"])
    return None


def _candidates(subject: Any, values: Floats, is_single: bool) -> Iterator[tuple[float, Any]]:
    """Bases and stacks, the most telling first."""
    samples = Samples.of_every_step(values)
    stated = _stated_base(subject)
    if stated is not None:
        with suppress(LookupError, AttributeError, TypeError, ZeroDivisionError):
            yield stated, _stack_of(subject)
    base = base_of(samples, stated)
    if (stack := recognise(samples, base)) is not None:
        yield base, stack
    if is_single and len(values) >= 3 and values.max() > 0:
        close = (each.schedule for each in approximations(samples, FLOAT_NOISE) if each.error <= FLOAT_NOISE)
        yield from ((schedule.base, schedule.stack) for schedule in close)


def schedule_through(values: Floats, subject: Any, clock: Clock) -> Schedule:
    """The first candidate that gives the values to within their own rounding, or else knots."""
    steps = np.arange(float(len(values)))
    peak = float(np.abs(values).max())
    fields = {"clock": clock, "length": len(values) - 1}
    is_single = np.array_equal(values, values.astype(np.float32))
    share, floor = (FLOAT_NOISE, FLOAT_NOISE) if is_single else (EXACT, EXACT / 1000)
    for base, stack in _candidates(subject, values, is_single):
        with suppress(InputError):
            schedule = build(Schedule, fields | {"base": base, "stack": stack})
            if measure_samples(schedule, steps, values, slack=floor * peak).relative_error <= share:
                return schedule
    found = knotted(steps, values / (peak or 1), _KNOT_SHARES, limits.KNOTS)
    stack = found[0] if found else Constant(value=float(values.mean()) / (peak or 1))
    return build(Schedule, fields | {"base": peak, "stack": stack})
