"""The one short run that would narrow a forecast most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from schedlab.forecast.loss import misfit
from schedlab.forecast.loss.model import LossModel
from schedlab.forecast.loss.prediction import LossForecast
from schedlab.forecast.loss.rates import Rates, schedule_rates
from schedlab.forecast.loss.search import kept_peak, warmup
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.operators import Sequence as InTurn
from schedlab.schedules.shapes import Constant, Linear

_SHARE = 1 / 3
"""Of the longest logged run."""
_POINTS = 16


@dataclass(frozen=True)
class NextRun:
    schedule: Schedule
    shape: str
    """What the rate does after the warm-up, to follow "a run that"."""
    narrowing: float
    """The share by which the band of the final loss is expected to shrink."""


def next_run(forecasts: Sequence[LossForecast]) -> NextRun:
    """For forecasts of one model. Each candidate is judged by how closely its losses go with theirs, over the draws."""
    model = forecasts[0].model
    finals = np.column_stack([forecast.final_draws for forecast in forecasts])
    finals = finals - finals.mean(axis=0)
    ends = [(each.rates, np.array([each.schedule.length * each.stride])) for each in forecasts]
    before = finals.var(axis=0) + [np.mean(model.errors(*end) ** 2) for end in ends]
    found = []
    for shape, schedule in _candidates(model):
        rates = schedule_rates(schedule, schedule.length)
        explained = _explained(model, rates, finals)
        narrowing = 1 - np.sqrt(np.mean(before - explained) / np.mean(before))
        found.append(NextRun(schedule, shape, float(narrowing)))
    return max(found, key=lambda each: each.narrowing)


def _explained(model: LossModel, rates: Rates, finals: np.ndarray) -> np.ndarray:
    """The variance of each final loss that a run with these rates would remove."""
    steps = np.rint(np.linspace(max(rates.warmup, min(model.first_step, rates.length / 2)), rates.length, _POINTS))
    seen = model.draws(rates, steps)
    seen = seen - seen.mean(axis=0)
    area = np.maximum(rates.area_at(steps) / np.prod(model.posterior.units), model.posterior.first_area)
    luck = misfit.own_bumps(area) * np.median(model.posterior.misfit)
    noise = luck @ luck.T + (model.scatter**2 + np.median(model.seed_noise) ** 2 / 4) * np.eye(_POINTS)
    together = seen.T @ finals / len(seen)
    return np.sum(together * np.linalg.solve(seen.T @ seen / len(seen) + noise, together), axis=0)


def _candidates(model: LossModel) -> Iterator[tuple[str, Schedule]]:
    logged = warmup(model, model.length)
    length = max(round(float(f"{max(_SHARE * model.length, 2 * logged.steps):.2g}")), logged.steps + 4)
    left = length - logged.steps
    half, fifth = left // 2, max(left // 5, 1)
    endings: dict[str, tuple[Stage, ...]] = {
        "holds the peak rate": (Constant(),),
        "decays in a straight line to 0": (Linear(length=left),),
        f"holds the peak rate, and decays in a straight line to 0 over its last {fifth:,} steps": (
            Constant(length=left - fifth),
            Linear(length=fifth),
        ),
    }
    for level in (0.3, 0.1):
        shape = f"holds the peak rate, and drops to {level:.0%} of it at step {logged.steps + half:,}"
        endings[shape] = (Constant(length=half), Constant(value=level))
    for shape, stages in endings.items():
        stack = InTurn(stages=(*logged.stages, *stages))
        yield shape, Schedule(base=kept_peak(model), clock=model.clock, length=length, stack=stack)
