"""Runs for the tests of the loss forecast: real ones, and those that the paper's formula gives, summed step by step."""

from functools import cache

import numpy as np

from schedlab import Schedule
from schedlab.core.arrays import Series
from schedlab.core.bundle import ROOT
from schedlab.forecast.loss import fit_loss
from schedlab.logs import Trace, read_trace
from schedlab.logs.trace import NamedSeries

EXAMPLE = ROOT / "examples/loss_run/cosine_24000.csv"
LENGTH, WARMUP, PEAK = 4000, 200, 1e-3
STEPS = np.arange(20, LENGTH + 1, 20)


def schedule(*stages, length=LENGTH, peak=PEAK, warmup=WARMUP):
    rising = {"linear": {"start": 0, "end": 1, "length": warmup}}
    return Schedule(base=peak, length=length, stack={"sequence": {"stages": [rising, *stages]}})


COSINE = schedule({"cosine": {"end": 0.1, "length": LENGTH - WARMUP}})
CONSTANT = schedule({"constant": {}})
LATE_DECAY = schedule({"constant": {"length": 3000}}, {"linear": {"length": 800}})
EARLY_DROP = schedule({"constant": {"length": 600}}, {"constant": {"value": 0.1}})
RESTARTS = schedule({"repeat": {"stage": {"cosine": {"end": 0.1, "length": 1300}}}})


def papers_drop(rates, step, warmup=WARMUP, c=2.1, beta=0.59, gamma=0.64):
    areas, k = np.cumsum(rates), np.arange(warmup + 1, step + 1)
    since = areas[step] - areas[k - 1]
    return np.sum((rates[k - 1] - rates[k]) * (1 - (1 + c * np.maximum(rates[k], 1e-12) ** -gamma * since) ** -beta))


def papers_losses(planned, steps=STEPS):
    rates = planned.values()
    return np.array([2.5 + 0.5 * rates[: t + 1].sum() ** -0.45 - 150 * papers_drop(rates, t) for t in steps])


def noise(size, count=STEPS.size, seed=0):
    return np.random.default_rng(seed).normal(0, size, count)


def trace_of(planned, losses=None, steps=STEPS, **others):
    losses = papers_losses(planned, steps) + noise(0.001, len(steps)) if losses is None else losses
    named = {"learning_rate": planned.values(steps), "loss": losses, **others}
    logged = (NamedSeries(name, "", None, Series(steps.astype(float), values)) for name, values in named.items())
    return Trace("run", "Table", (), tuple(logged))


@cache
def model_of(planned):
    return fit_loss(trace_of(planned))


@cache
def example_model():
    return fit_loss(read_trace(EXAMPLE))


def codes(result):
    return [each.code for each in result.diagnostics if each.severity == "warning"]
