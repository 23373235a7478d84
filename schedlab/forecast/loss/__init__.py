"""The loss under any schedule, from a few logged runs: the multi-power law, averaged over all that they leave open."""

from schedlab.forecast.loss.model import Backtest, LossModel, fit_loss
from schedlab.forecast.loss.next_run import NextRun, next_run
from schedlab.forecast.loss.prediction import Estimate, LossForecast, forecast_loss
from schedlab.forecast.loss.ranking import Place, Ranking, chance_below, rank_losses
from schedlab.forecast.loss.runs import LossRun

__all__ = [
    "Backtest",
    "Estimate",
    "LossForecast",
    "LossModel",
    "LossRun",
    "NextRun",
    "Place",
    "Ranking",
    "chance_below",
    "fit_loss",
    "forecast_loss",
    "next_run",
    "rank_losses",
]
