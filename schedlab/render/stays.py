"""The steps that a parameter spends in each lesson, as far as a forecast tells them."""

from typing import NamedTuple

from schedlab.forecast.lessons.draws import Forecast, LessonChange


class Stay(NamedTuple):
    """In the plan's steps. The last stay lasts to the end of the run."""

    lesson: int
    start: float
    end: float
    exit: LessonChange | None
    """The last lesson has none."""
    known_until: float
    """Its end, or the earlier step from which the log cannot tell."""


def stays_of(forecast: Forecast, parameter: str) -> list[Stay]:
    """Up to the first lesson whose end gets no step."""
    stays: list[Stay] = []
    start, horizon = 0.0, forecast.plan.horizon
    for change in (each for each in forecast.changes if each.parameter == parameter):
        pace = forecast.pace(parameter, change.lesson)
        if change.step is None:
            logged = 0 if forecast.fresh else forecast.data_end or 0
            known = max(start, logged) if change.is_untimed else change.by / pace if change.by else horizon
            return [*stays, Stay(len(stays), start, horizon, change, known)]
        end = change.step / pace
        stays.append(Stay(len(stays), start, end, change, end))
        start = end
    return [*stays, Stay(len(stays), start, horizon, None, horizon)]
