"""The scores of forecasts on the published curves of Luo et al. (2025)."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from schedlab import Schedule
from schedlab.forecast.loss import fit_loss, forecast_loss
from schedlab.logs import LogOptions, read_trace

PAPER = {"25M": 0.0038, "100M": 0.0044, "400M": 0.0048}
PAPERS_RUNS = ("cosine_24000", "constant_24000", "wsdcon_9")
PEAK, WARMUP = 3e-4, 2160


class Score(NamedTuple):
    error: float
    """The mean over the runs of each one's mean absolute error."""
    covered: float
    width: float


def schedule_of(name: str) -> Schedule:
    """From the description of the runs, not from their logs."""
    kind, *numbers = name.split("_")
    length = 16_000 if kind == "wsdcon" else int(numbers[-1])
    if kind == "constant":
        stages = [{"constant": {}}]
    elif kind == "cosine":
        stages = [{"cosine": {"end": 0.1, "length": length - WARMUP}}]
    elif kind == "wsdcon":
        stages = [{"constant": {"length": 8000 - WARMUP}}, {"constant": {"value": int(numbers[0]) * 1e-5 / PEAK}}]
    else:
        decay = (
            {"exponential": {"rate": 0.1, "length": 4000}}
            if kind == "wsd"
            else {"linear": {"end": 0.1, "length": 4000}}
        )
        stages = [{"constant": {"length": 20_000 - WARMUP}}, decay]
    warmup = {"linear": {"start": 0, "end": 1, "length": WARMUP}}
    return Schedule(base=PEAK, length=length, stack={"sequence": {"stages": [warmup, *stages]}})


def score(folder: Path, fitted: tuple[str, ...]) -> Score:
    """On every run of the folder that was not fitted."""
    model = fit_loss(read_trace([folder / f"{name}.csv" for name in fitted], LogOptions(wanted="loss")))
    rows = []
    for path in sorted(folder.glob("*.csv")):
        if path.stem not in fitted:
            steps, _, losses = np.loadtxt(path, delimiter=",", skiprows=1).T
            found = forecast_loss(model, schedule_of(path.stem), steps)
            inside = (found.low <= losses) & (losses <= found.high)
            rows.append((np.abs(found.loss - losses).mean(), inside.mean(), np.mean(found.high - found.low)))
    return Score(*np.mean(rows, axis=0))
