"""The rate at every step, for schedulers whose curve no named stages give."""

from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.frameworks.mmengine.schedulers import Scheduler

Maps = tuple[Floats, Floats]
"""For each of a scheduler's own steps, what it multiplies the rate by, and what it then adds."""


def rates_of(schedulers: list[Scheduler], rate: float, length: int) -> Floats:
    """At the steps 0 to `length`. At an epoch's end, the schedulers of iterations are stepped first."""
    bases = _bases(schedulers, rate)
    scales = np.ones(length + 1)
    offsets = np.zeros(length + 1)
    passes = [(each, slice(1)) for each in schedulers if each.begin == 0]
    for each in sorted(schedulers, key=lambda each: each.is_by_epoch):
        passes.append((each, slice(each.begin == 0, None)))
    for each, part in passes:
        counts = np.arange(float(max(min(each.last, length // each.pace - each.begin) + 1, 0)))[part]
        steps = (each.start + counts * each.pace).astype(np.int64)
        with np.errstate(all="ignore"):
            scale, offset = _maps(each, counts, bases[each.name])
        scales[steps] *= scale
        offsets[steps] = offsets[steps] * scale + offset
    maps = zip(scales.tolist(), offsets.tolist(), strict=True)
    return np.array(list(accumulate(maps, lambda now, step: now * step[0] + step[1], initial=rate))[1:])


def _bases(schedulers: list[Scheduler], rate: float) -> dict[str, float]:
    """What each takes for the optimizer's first rate. A OneCycleLR replaces that for those after it."""
    bases = {}
    for each in schedulers:
        if each.kind == "OneCycleLR":
            rate = each.parameters["eta_max"] / each.parameters["div_factor"]
        bases[each.name] = rate
    return bases


def _maps(own: Scheduler, counts: Floats, base: float) -> Maps:
    given = own.parameters
    floor = own.floor(base)
    if own.kind == "OneCycleLR":
        return np.zeros(len(counts)), _one_cycle(own, counts)
    if own.kind == "CosineRestartLR":
        return _restarts(own, counts, base)
    scale = _SCALES[own.kind](own, counts)
    offset = floor * (1 - scale)
    if own.kind == "CosineAnnealingLR":
        period = given["T_max"] or own.end - own.begin
        turns = (counts > 0) & ((counts - 1 - period) % (2 * period) == 0)
        return np.where(turns, 1, scale), np.where(turns, (base - floor) * (1 - np.cos(np.pi / period)) / 2, offset)
    return scale, offset


def _cosine_scale(counts: Floats, period: Floats | int) -> Floats:
    return np.where(counts == 0, 1, (1 + np.cos(np.pi * counts / period)) / (1 + np.cos(np.pi * (counts - 1) / period)))


def _linear(own: Scheduler, counts: Floats) -> Floats:
    start = own.parameters["start_factor"]
    rise = own.parameters["end_factor"] - start
    return np.where(counts == 0, start, 1 + rise / (own.last * start + (counts - 1) * rise))


def _constant(own: Scheduler, counts: Floats) -> Floats:
    factor = own.parameters["factor"]
    return np.where(counts == 0, factor, np.where(counts == own.last, 1 / factor, 1))


def _stepped(own: Scheduler, counts: Floats) -> Floats:
    drops = (counts > 0) & (counts % own.parameters.get("step_size", 1) == 0)
    return np.where(drops, own.parameters["gamma"], 1)


def _at_milestones(own: Scheduler, counts: Floats) -> Floats:
    return own.parameters["gamma"] ** sum((counts == each for each in own.parameters["milestones"]), 0 * counts)


def _polynomial(own: Scheduler, counts: Floats) -> Floats:
    return np.where(counts == 0, 1, (1 - 1 / (own.last - counts + 1)) ** own.parameters["power"])


_SCALES: dict[str, Callable[[Scheduler, Floats], Floats]] = {
    "LinearLR": _linear,
    "ConstantLR": _constant,
    "StepLR": _stepped,
    "ExponentialLR": _stepped,
    "MultiStepLR": _at_milestones,
    "PolyLR": _polynomial,
    "CosineAnnealingLR": lambda own, counts: _cosine_scale(counts, own.parameters["T_max"] or own.end - own.begin),
}


def _restarts(own: Scheduler, counts: Floats, base: float) -> Maps:
    periods = np.array(own.parameters["periods"])
    ends = np.cumsum(periods)
    cycle = np.minimum(np.searchsorted(ends, counts, side="right"), len(periods) - 1)
    inner = counts - (ends - periods)[cycle]
    scale = np.where(counts < ends[-1], _cosine_scale(inner, periods[cycle]), 1)
    peaks = base * np.array(own.parameters["restart_weights"])[cycle]
    return np.where(inner == 0, 0, scale), np.where(inner == 0, peaks, own.floor(base) * (1 - scale))


def _one_cycle(own: Scheduler, counts: Floats) -> Floats:
    """NaN from where mmengine raises."""
    given = own.parameters
    total = given["total_steps"] or own.end - own.begin
    first = given["eta_max"] / given["div_factor"]
    top = given["pct_start"] * total - 1
    middle = [(2 * top, first)] if given["three_phase"] else []
    corners = [(0, first), (top, given["eta_max"]), *middle, (total - 1, first / given["final_div_factor"])]
    rates = np.full(len(counts), np.nan)
    for (start, high), (end, low) in reversed(list(pairwise(corners))):
        done = (counts - start) / (end - start)
        left = (1 + np.cos(np.pi * done)) / 2 if given["anneal_strategy"] == "cos" else 1 - done
        rates = np.where(counts <= (total if end == total - 1 else end), low + (high - low) * left, rates)
    return rates
