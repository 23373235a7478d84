"""The runs of a small real transformer, which `benchmarks.loss_training` made, and the scores of forecasts on them."""

from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from schedlab import Schedule
from schedlab.forecast.loss import LossModel, chance_below, fit_loss, forecast_loss
from schedlab.forecast.loss.ranking import SEPARATED
from schedlab.logs import LogOptions, read_trace

RUNS = Path(__file__).with_name("loss_runs")
ASIDE = ("overfit", "suggested")


class Score(NamedTuple):
    spearman: float
    """Between the forecast and the real final losses."""
    final_error: float
    error: float
    covered: float
    width: float


def schedule_names() -> list[str]:
    return sorted(path.stem for path in RUNS.glob("*.csv") if path.stem.isidentifier() and path.stem not in ASIDE)


def table(name: str) -> np.ndarray:
    return np.genfromtxt(RUNS / f"{name}.csv", delimiter=",", names=True)


def schedule_of(name: str) -> Schedule:
    rows = table(name)
    points = [(0, 0), *zip(rows["step"].astype(int).tolist(), rows["lr"].tolist(), strict=True)]
    return Schedule(base=1, length=points[-1][0], stack={"piecewise": {"points": points}})


def fitted(*names: str, loss: str | None = None) -> LossModel:
    return fit_loss(read_trace([RUNS / f"{name}.csv" for name in names], LogOptions(wanted="loss", loss=loss)))


def score(*names: str, loss: str | None = None) -> Score:
    """Fitted on these runs, and judged on the validation loss of the others after the warm-up."""
    model, finals, figures = fitted(*names, loss=loss), [], []
    for other in schedule_names():
        if other not in names:
            rows = table(other)
            rows = rows[np.isfinite(rows["val_loss"]) & (rows["step"] >= model.runs[0].rates.warmup)]
            found, real = forecast_loss(model, schedule_of(other), rows["step"]), rows["val_loss"]
            finals.append((found.final.loss, real[-1]))
            inside = (found.low <= real) & (real <= found.high)
            figures.append((np.abs(found.loss - real).mean(), inside.mean(), np.mean(found.high - found.low)))
    forecast, real = np.transpose(finals)
    return Score(spearmanr(forecast, real).statistic, np.abs(forecast - real).mean(), *np.mean(figures, axis=0))


def final_losses(name: str) -> list[float]:
    """Of each seed."""
    return [float(table(path.stem)["val_loss"][-1]) for path in sorted(RUNS.glob(f"{name}.*")) if path.suffix == ".csv"]


def separated_pairs() -> list[bool]:
    """For each pair of other schedules that a fit on one run tells apart, whether it has their order right."""
    real, right = {name: table(name)["val_loss"][-1] for name in schedule_names()}, []
    for name in real:
        model = fitted(name)
        forecasts = {other: forecast_loss(model, schedule_of(other)) for other in real if other != name}
        for one, other in permutations(forecasts, 2):
            if chance_below(forecasts[one], forecasts[other]) >= SEPARATED:
                right.append(real[one] < real[other])
    return right
