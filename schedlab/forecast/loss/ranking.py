"""Which of several schedules ends lowest, and how sure that is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.forecast.loss import misfit
from schedlab.forecast.loss.model import LossModel
from schedlab.forecast.loss.prediction import LossForecast
from schedlab.forecast.loss.rates import Rates

SEPARATED = 0.9
"""Two schedules are told apart if one ends lower with at least this chance."""
_SAME_LENGTH = 0.05


class Place(NamedTuple):
    label: str
    forecast: LossForecast
    chance: float
    """Of ending below the logged run."""
    tied_with: tuple[str, ...]
    """Those further down that the data cannot separate from it."""


@dataclass(frozen=True, eq=False)
class Ranking:
    places: tuple[Place, ...]
    """The lowest final loss first."""
    logged: str
    """The label of the run to beat: the best of those whose length is nearest the first schedule's."""
    logged_loss: float
    """Its smoothed loss at its last step."""
    logged_length: int


def rank_losses(forecasts: Mapping[str, LossForecast]) -> Ranking:
    """Forecasts of one model, by label."""
    first = next(iter(forecasts.values()))
    model = first.model
    index, logged = _run_to_beat(model, first)
    run = model.runs[index]
    ordered = sorted(forecasts.items(), key=lambda item: item[1].final.loss)
    places = []
    for position, (label, forecast) in enumerate(ordered):
        tied = tuple(other for other, rival in ordered[position + 1 :] if chance_below(forecast, rival) < SEPARATED)
        places.append(Place(label, forecast, _chance(forecast, logged, run.rates, 1), tied))
    return Ranking(tuple(places), run.label, float(np.median(logged)), run.length)


def chance_below(forecast: LossForecast, rival: LossForecast) -> float:
    """That a run of one schedule ends below a run of the other."""
    return _chance(forecast, rival.final_draws, _to_its_end(rival), 2)


def _to_its_end(forecast: LossForecast) -> Rates:
    return forecast.rates.until(forecast.schedule.length * forecast.stride)


def _chance(forecast: LossForecast, rival_draws: Floats, rival_rates: Rates, new_runs: int) -> float:
    """Draw by draw, so that what is unknown of both alike cancels."""
    from scipy.special import ndtr  # It is slow to import, and the app's first screen needs none.

    model = forecast.model
    shorter, longer = sorted((_to_its_end(forecast), rival_rates), key=lambda rates: rates.length)
    apart = misfit.distance(longer, [shorter], np.array([longer.length]), model.peak)[0]
    luck = new_runs * model.seed_noise**2
    if forecast.from_now:
        luck = luck * (1 - model.runs[0].length / longer.length)
    rise = max(each.rise for each in model.screened)
    spread = np.sqrt((model.transfer * apart) ** 2 + luck + rise**2)
    return float(ndtr((rival_draws - forecast.final_draws) / spread).mean())


def _run_to_beat(model: LossModel, forecast: LossForecast) -> tuple[int, Floats]:
    ends = [model.draws(run.rates, np.array([run.rates.length]), index)[:, 0] for index, run in enumerate(model.runs)]
    for index, screened in enumerate(model.screened):
        if screened.rise:  # The law did not follow the run to its end.
            ends[index] = np.full_like(ends[index], screened.points.losses[-1] + screened.rise)
    if forecast.from_now:
        return 0, ends[0]
    gaps = np.abs(np.log([run.length / (forecast.schedule.length * forecast.stride) for run in model.runs]))
    nearest = np.flatnonzero(gaps <= gaps.min() + _SAME_LENGTH)
    best = int(min(nearest, key=lambda index: np.median(ends[index])))
    return best, ends[best]
