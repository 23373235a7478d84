"""The hold and the decay with the lowest forecast, among shapes that a person can read and trainers have built in."""

from collections.abc import Iterator
from itertools import product
from math import isclose
from typing import NamedTuple

import numpy as np

from schedlab.forecast.loss.model import LossModel
from schedlab.forecast.loss.rates import Rates, schedule_rates
from schedlab.forecast.loss.runs import LossRun
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant, Cosine, Linear, OneMinusSqrt

SAME_PEAK = 0.05
"""Peaks within this share of each other count as one. A log seldom has a row at the very top."""
_DECAY_SHARES = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0)
_ENDS = (0.0, 0.03, 0.1)
"""Of the rate that the decay starts from."""
_LONGEST_WARMUP = 0.3
_REWARMED = (0.25, 0.5, 1.0)
"""The shares of the peak that a run which has decayed may go back up to."""
_REWARMING = 0.05
_SEARCH_NODES = 256


class Start(NamedTuple):
    """How a run gets to the rate that it holds and then decays from."""

    stages: tuple[Stage, ...]
    steps: int
    level: float
    """As a factor on the base."""


def best_run(model: LossModel) -> LossRun:
    """The run that ended at the lowest loss. Of those with that run's peak, it is the one whose log shows it best."""
    final_losses = [float(each.points.losses[-1]) for each in model.screened]
    lowest = model.runs[int(np.argmin(final_losses))]
    alike = [run for run in model.runs if isclose(run.rates.peak, lowest.rates.peak, rel_tol=SAME_PEAK)]
    return max(alike, key=lambda run: run.rates.peak)


def kept_peak(model: LossModel) -> float:
    """The best run's peak, since the law sees no cost in a high rate. It lacks the dust of 32-bit floats."""
    peak = best_run(model).rates.peak
    return min(tidy(peak, 6), peak)


def warmup(model: LossModel, length: int) -> Start:
    """A warm-up as long as the best run's, since the law cannot tell how short one may be."""
    logged = best_run(model).rates.warmup
    steps = round(min(logged, _LONGEST_WARMUP * length))
    return Start((Linear(start=0, end=1, length=steps),) if steps else (), steps, 1.0)


def best_schedule(model: LossModel, length: int) -> Schedule:
    """For a new run."""
    base, start = kept_peak(model), warmup(model, length)
    return _lowest(model, [_schedule(model, base, length, stages) for stages in _endings(start, length)], None)


def best_rest(model: LossModel, length: int, base: float, decay_now: bool) -> Schedule:
    """The `length` steps that follow the model's first run, counted from its last step."""
    logged = model.runs[0].rates
    now = tidy(float(logged.values[-1]) / base, 6)
    starts = [Start((), 0, now)]
    steps = max(round(_REWARMING * length), 1)
    for share in () if decay_now else _REWARMED:
        level = share * kept_peak(model) / base
        if level > 1.2 * now and steps < length:
            starts.append(Start((Linear(start=now, end=level, length=steps),), steps, level))
    endings = [stages for start in starts if start.level > 0 for stages in _endings(start, length, decay_now)]
    endings = endings or [(Constant(value=0),)]
    return _lowest(model, [_schedule(model, base, length, stages) for stages in endings], logged)


def _endings(start: Start, length: int, decay_now: bool = False) -> Iterator[tuple[Stage, ...]]:
    left = length - start.steps
    spans = {left} if decay_now else {min(max(round(share * length), 1), left) for share in _DECAY_SHARES}
    for span, end in product(sorted(spans), _ENDS):
        hold = (Constant(value=start.level, length=left - span),) if span < left else ()
        ramp = {"start": start.level, "end": tidy(end * start.level, 6), "length": span}
        for kind in (Linear, OneMinusSqrt, Cosine):
            yield (*start.stages, *hold, kind.model_validate(ramp))


def _schedule(model: LossModel, base: float, length: int, stages: tuple[Stage, ...]) -> Schedule:
    stack = Sequence(stages=stages) if len(stages) > 1 else stages[0]
    return Schedule(base=base, clock=model.clock, length=length, stack=stack)


def _lowest(model: LossModel, candidates: list[Schedule], past: Rates | None) -> Schedule:
    def final_loss(schedule: Schedule) -> float:
        rates = schedule_rates(schedule, schedule.length, most=_SEARCH_NODES)
        if past is not None:
            rates = past.then(Rates(rates.steps + past.length, rates.values))
        return float(np.median(model.draws(rates, np.array([rates.length]))))

    return candidates[0] if len(candidates) == 1 else min(candidates, key=final_loss)
