"""The forecast loss with its band, beside the logged one."""

from collections.abc import Mapping

import numpy as np

from schedlab.forecast.loss import LossForecast, LossModel, Ranking
from schedlab.forecast.loss import sentences as words
from schedlab.render.chart import DASHES, Chart, Line, Panel, Symbol
from schedlab.render.theme import GREY, color
from schedlab.schedules.clocks import UNIT_NAMES

_DOTS = 300
_MARGIN = 0.05
_SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "diamond", "cross", "x")


def loss_chart(model: LossModel, forecasts: Mapping[str, LossForecast], height: int = 340) -> Chart:
    """The bands, the logged runs over them, and the medians on top. The step axis is the log's."""
    bands = []
    medians = []
    for index, (label, forecast) in enumerate(forecasts.items()):
        steps = forecast.steps * forecast.stride
        around = np.concatenate([steps, steps[::-1]]), np.concatenate([forecast.high, forecast.low[::-1]])
        bands.append(
            Line(f"{label}: 90% band", *around, color(index), width=0, fill="band", in_legend=False, in_readout=False)
        )
        medians.append(Line(label, steps, forecast.loss, color(index), width=2.5, dash=DASHES[index % len(DASHES)]))
    logged = [_logged(model, index) for index in range(len(model.runs))]
    # The first steps of a run, and its spikes, would flatten all that tells two schedules apart.
    shown = np.concatenate([*(band.y for band in bands), *(each.points.losses for each in model.screened)])
    margin = _MARGIN * float(np.ptp(shown))
    limits = float(shown.min()) - margin, float(shown.max()) + margin
    title = "validation loss" if model.runs[0].is_validation else "loss"
    return Chart(
        UNIT_NAMES[model.clock], [Panel(title, [*bands, *logged, *medians], limits=limits, begins_steeply=True)], height
    )


def ranking_rows(ranking: Ranking) -> list[dict[str, str]]:
    return [
        {
            "Variant": place.label,
            "Rank": str(rank),
            "Final loss": words.estimate_text(place.forecast.final),
            "At step": f"{place.forecast.schedule.length:,}",
            "Chance of beating the logged run": words.chance_text(place.chance),
        }
        for rank, place in enumerate(ranking.places, 1)
    ]


def _logged(model: LossModel, index: int) -> Line:
    """A long log is drawn as the means of neighbouring rows."""
    run = model.runs[index]
    groups = np.arange(len(run.loss.steps)) * min(_DOTS, len(run.loss.steps)) // len(run.loss.steps)
    steps, losses = (np.bincount(groups, column) / np.bincount(groups) for column in run.loss)
    name = f"logged: {run.label}" if len(model.runs) > 1 else "logged"
    return Line(name, steps, losses, GREY, "markers", size=4, symbol=_SYMBOLS[index % len(_SYMBOLS)])
