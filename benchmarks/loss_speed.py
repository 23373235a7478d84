"""How long a fit and a forecast of the loss take for a run of 10⁶ steps, with a loss and a rate logged at each.

    python -m benchmarks.loss_speed

The peer is the law's sum written out plainly with NumPy, for one set of constants, at the steps of the forecast.
"""

import time
from collections.abc import Callable

import numpy as np

from schedlab import Schedule
from schedlab.core.arrays import Series
from schedlab.forecast.loss import fit_loss, forecast_loss
from schedlab.forecast.loss.logged_design import logged_design
from schedlab.forecast.loss.suggestion import suggest_schedule
from schedlab.logs import Trace
from schedlab.logs.trace import NamedSeries

LENGTH, WARMUP, PEAK = 1_000_000, 10_000, 3e-4


def warmed_up(*stages: dict) -> Schedule:
    warmup = {"linear": {"start": 0, "end": 1, "length": WARMUP}}
    return Schedule(base=PEAK, length=LENGTH, stack={"sequence": {"stages": [warmup, *stages]}})


def plain_law(rates: np.ndarray, steps: np.ndarray) -> np.ndarray:
    areas, drops, scales = np.cumsum(rates), -np.diff(rates, prepend=0), 2.1 * np.maximum(rates, 1e-12) ** -0.64
    losses = []
    for step in steps.astype(int):
        past = slice(WARMUP + 1, step + 1)
        reached = 1 - (1 + scales[past] * (areas[step] - areas[past] + rates[past])) ** -0.59
        losses.append(2.5 + 3 * areas[step] ** -0.45 - 500 * drops[past] @ reached)
    return np.array(losses)


def timed(label: str, work: Callable[[], object], repeats: int) -> None:
    times = []
    for _ in range(repeats):
        began = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    wall, processor = 1000 * np.median(times, axis=0)
    print(f"| {label} | {wall:,.0f} ms | {processor:,.0f} ms |")


def main() -> None:
    steps, rates = np.arange(LENGTH + 1.0), warmed_up({"cosine": {"end": 0.1, "length": LENGTH - WARMUP}}).values()
    known = np.geomspace(100, LENGTH, 400).round()
    losses = np.interp(steps, known, plain_law(rates, known)) + np.random.default_rng(0).normal(0, 0.05, len(steps))
    series = (
        NamedSeries("learning_rate", "", None, Series(steps, rates)),
        NamedSeries("loss", "", None, Series(steps, losses)),
    )
    trace = Trace("run", "Table", (), series)
    model = fit_loss(trace)
    other = warmed_up({"constant": {"length": "79%"}}, {"one_minus_sqrt": {"length": "20%"}})
    in_torch = Schedule(base=PEAK, length=LENGTH, stack={"CosineAnnealingLR": {"T_max": LENGTH}})
    peaks = iter(np.linspace(0.9, 1, 100) * PEAK)  # A new schedule each time, so that no cache answers.
    print("| Work | Median time | Processor time |\n| --- | --- | --- |")
    timed("A fit, with its test on the last part", lambda: fit_loss(trace), 5)
    timed("A forecast", lambda: forecast_loss(model, other.replace(base=next(peaks))), 21)
    timed("A forecast for a torch scheduler", lambda: forecast_loss(model, in_torch.replace(base=next(peaks))), 21)
    timed(
        "The plain sum, for one set of constants",
        lambda: plain_law(other.values(), forecast_loss(model, other).steps),
        3,
    )
    timed("A suggestion", lambda: suggest_schedule(model, LENGTH), 3)
    timed("The run's design, by Fit", lambda: logged_design.__wrapped__(model.runs[0]), 3)


if __name__ == "__main__":
    main()
