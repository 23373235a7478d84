"""The answers that are right for a log: what was planted, and each other change of the plan that gives the same log."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from transformers import get_scheduler

from harness.planted_runs import shapes
from harness.planted_runs.scenarios import CAUSES, Scenario


@dataclass(frozen=True)
class Variant:
    """The plan with some of its figures changed. Each is a factor."""

    speed: float = 1
    length: float = 1
    warmup: float = 1
    peak: float = 1


def _scheduler(scenario: Scenario, optimizer: torch.optim.Optimizer, total: int, warmup: int) -> object:
    if scenario.framework == "trainer":
        keywords = shapes.trainer_keywords(scenario.shape, scenario.updates)
        return get_scheduler(scenario.shape, optimizer, warmup, total, keywords)
    names = {"optimizer": optimizer, "total_steps": total, "warmup_steps": warmup}
    exec(shapes.IMPORTS + shapes.TORCH[scenario.shape], names)
    return names["scheduler"]


def _warmup(scenario: Scenario, total: int) -> int:
    if scenario.is_warmup_fixed:
        return scenario.warmup
    rounded = math.ceil if scenario.framework == "trainer" else int
    return rounded(total * scenario.warmup_share)


def rates_at(scenario: Scenario, variant: Variant, updates: np.ndarray) -> np.ndarray:
    """The rates of these updates, from the framework's own scheduler, stepped by itself."""
    peak = scenario.peak * variant.peak
    total = round(scenario.length * variant.length)
    if scenario.framework == "sb3":
        remaining = np.maximum(1 - (updates + 1) * variant.speed / total, 0)
        names = {"math": math, "lr": peak}
        return np.array([eval(shapes.SB3[scenario.shape], names | {"remaining": each}) for each in remaining])
    updates_per_step = scenario.updates_per_epoch if scenario.by_epoch else 1
    steps = np.floor(updates * variant.speed / updates_per_step + 1e-9).astype(int) * scenario.processes
    warmup = round(_warmup(scenario, total) * variant.warmup)
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=peak, momentum=0.9)
    rates = np.full(steps.max() + 1, np.nan)
    with warnings.catch_warnings(action="ignore"):
        try:
            scheduler = _scheduler(scenario, optimizer, total * scenario.processes, warmup * scenario.processes)
            for step in range(len(rates)):
                rates[step] = optimizer.param_groups[0]["lr"]
                scheduler.step()
        except (ValueError, ZeroDivisionError):
            pass  # The scheduler refuses these lengths, or this many steps. No log equals what is left.
    return rates[steps]


def _rivals(scenario: Scenario) -> Iterator[tuple[str, float | None, Variant]]:
    """The changes of the plan that might give the same log as the fault."""
    yield "agrees", None, Variant()
    yield "never-stepped", None, Variant(speed=0)
    speeds = {"stepped-too-often": 1, "stepped-too-rarely": -1, "other-length": -1, "other-peak": 1}
    cause = CAUSES.get(scenario.fault or "")
    if cause in speeds:
        speed = scenario.factor ** speeds[cause]
        yield "stepped-too-often" if speed > 1 else "stepped-too-rarely", max(speed, 1 / speed), Variant(speed=speed)
        yield "other-length", 1 / speed, Variant(length=1 / speed)
        yield "other-warmup", 1 / speed, Variant(warmup=1 / speed)
        yield "other-peak", speed, Variant(peak=speed)


def truth_of(scenario: Scenario, logged: dict[int, float]) -> dict:
    """The first logged update that is off the plan, and the answers that are right. The planted one is the first."""
    planted = {"cause": CAUSES.get(scenario.fault or "", "agrees"), "factor": scenario.factor}
    if planted["cause"] == "restarted":
        planted["step"] = scenario.resumed_at
    if not logged:
        return {"rows": 0, "parts_at": None, "right": [planted]}
    updates = np.array(sorted(logged))
    rates = np.array([logged[update] for update in updates])
    # A script's own log does not say whether it was written before the scheduler's step or after it.
    shifts = [0]
    if scenario.framework in ("torch", "accelerate"):
        shifts.append(-1 if scenario.logs_after_step else 1)

    def is_equal(variant: Variant, shift: int) -> np.ndarray:
        expected = rates_at(scenario, variant, np.maximum(updates + shift, 0))
        return np.isclose(rates, expected, rtol=5.1e-3 if scenario.is_rounded else 1e-5, atol=scenario.peak * 1e-9)

    right = [planted]
    for cause, factor, variant in _rivals(scenario):
        if cause != planted["cause"] and any(is_equal(variant, shift).all() for shift in shifts):
            right.append({"cause": cause, "factor": factor})
    off_plan = updates[~is_equal(Variant(), 0)]
    if scenario.fault is None and len(off_plan):
        raise AssertionError(f"{scenario.name} has no fault, yet leaves its plan at update {off_plan[0]}.")
    return {"rows": len(updates), "parts_at": int(off_plan[0]) if len(off_plan) else None, "right": right}
