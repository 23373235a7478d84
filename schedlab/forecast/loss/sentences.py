"""A forecast of the loss in sentences."""

import math

from schedlab.core.numerals import percent, show
from schedlab.forecast.loss import Estimate, LossForecast, LossModel, NextRun, Ranking

_WORTH_A_RUN = 0.1
_SAME_LENGTH = 1.02


def loss_text(loss: float, estimate: Estimate) -> str:
    """To as many decimals as the estimate's band can bear.

    >>> loss_text(3.14159, Estimate(3.14159, 3.13, 3.16)), loss_text(0.0123456, Estimate(0.0123, 0.0121, 0.0125))
    ('3.142', '0.01235')
    """
    width = estimate.high - estimate.low
    decimals = 1 - math.floor(math.log10(width)) if width > 0 else 3
    return f"{loss:,.{max(decimals, 0)}f}"


def estimate_text(estimate: Estimate) -> str:
    """
    >>> estimate_text(Estimate(3.14159, 3.13, 3.16))
    '3.142 (90%: 3.130 to 3.160)'
    """
    loss, low, high = (loss_text(each, estimate) for each in estimate)
    return f"{loss} (90%: {low} to {high})"


def chance_text(chance: float) -> str:
    """Never certain, since the law may be wrong.

    >>> chance_text(0.634), chance_text(0.9999), chance_text(0)
    ('63%', 'over 99%', 'under 1%')
    """
    if chance > 0.99:
        return "over 99%"
    return "under 1%" if chance < 0.01 else f"{chance:.0%}"


def model_lines(model: LossModel) -> list[str]:
    """What was fitted, and how it did on the log's own last part."""
    what = "validation loss" if model.runs[0].is_validation else "loss"
    whose = "1 run" if len(model.runs) == 1 else f"{len(model.runs)} runs"
    fitted = f"The law is fitted to the {what} of {whose}, from step {model.first_step:,.0f} to {model.length:,}."
    if model.backtest is None:
        return [fitted, "The log is too short to test the fit on its last part."]
    test = model.backtest
    verdict = "in keeping with its band" if test.passed else "well outside its band"
    return [
        fitted,
        f"Fitted without the last {percent(test.held_back)} of the steps, it forecasts them to within "
        f"{show(test.error, 2)} on average, {verdict}.",
    ]


def forecast_sentence(forecast: LossForecast) -> str:
    return f"At step {forecast.schedule.length:,} the forecast loss is {estimate_text(forecast.final)}."


def logged_sentence(ranking: Ranking) -> str:
    loss = loss_text(ranking.logged_loss, ranking.places[0].forecast.final)
    return f"The logged run, {ranking.logged}, is at {loss} at step {ranking.logged_length:,}."


def chance_sentence(ranking: Ranking) -> str:
    """For the ranking of a single schedule."""
    return f"{logged_sentence(ranking)} The chance of ending below that is {chance_text(ranking.places[0].chance)}."


def tie_sentences(ranking: Ranking) -> list[str]:
    """One for each schedule that the data cannot separate from some below it."""
    return [
        f"The data cannot separate {place.label} from {_either(place.tied_with)}."
        for place in ranking.places
        if place.tied_with
    ]


def length_sentences(ranking: Ranking) -> list[str]:
    lengths = [place.forecast.rates.length for place in ranking.places]
    if max(lengths) <= _SAME_LENGTH * min(lengths):
        return []
    return [
        f"They run for {min(lengths):,.0f} to {max(lengths):,.0f} steps, and a longer one gains from its steps alone."
    ]


def ranking_lines(ranking: Ranking) -> list[str]:
    places = [
        f"{number}. {place.label}: {estimate_text(place.forecast.final)} at step {place.forecast.schedule.length:,}. "
        f"Chance of beating the logged run: {chance_text(place.chance)}."
        for number, place in enumerate(ranking.places, 1)
    ]
    return [logged_sentence(ranking), *places, *tie_sentences(ranking), *length_sentences(ranking)]


def next_run_sentence(found: NextRun) -> str:
    run = f"{found.schedule.length:,} steps with the same warm-up that {found.shape}"
    if found.narrowing < _WORTH_A_RUN:
        return "No short run would narrow the band by much."
    return f"One more run would narrow the band by about {found.narrowing:.0%}: one of {run}."


def _either(labels: tuple[str, ...]) -> str:
    return labels[0] if len(labels) == 1 else f"{', '.join(labels[:-1])} or {labels[-1]}"


def ranking_remarks(ranking: Ranking) -> list[str]:
    """What stands under a ranking's table, in the app and in the report."""
    return [logged_sentence(ranking), *tie_sentences(ranking), *length_sentences(ranking)]
