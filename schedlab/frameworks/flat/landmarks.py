"""What a trainer needs to know of a curve to propose settings for it, and the choice among those."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from schedlab.core.errors import InputError
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.write_back.distance import distance, telling_steps
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.outline import turns

DIGITS = 11
"""A rate is a factor times a base, and both were rounded. So many digits of it are sure."""


class Landmarks(NamedTuple):
    """Where several values are listed, any may be the one that was meant."""

    first: float
    peaks: list[float]
    top: int
    """The first step at the peak."""
    held: int
    """The last step at the peak."""
    floors: list[float]
    ends: list[int]
    """The step at which the decay is over, which may be after the run."""


def landmarks_of(schedule: Schedule) -> Landmarks:
    """
    >>> stages = [{"linear": {"start": 0, "end": 1, "length": 10}}, {"cosine": {"end": 0.1, "length": 190}}]
    >>> marks = landmarks_of(Schedule(base=2, length=100, stack={"sequence": {"stages": stages}}))
    >>> marks.peaks, marks.top, marks.floors[0], marks.ends[0]
    ([2.0], 10, 0.2, 200)
    """
    steps = telling_steps(schedule)
    values = schedule.values(steps)
    peak = float(values.max())
    at_top = steps[values >= peak * (1 - 1e-14)]
    floors = []
    ends = []
    for turn in reversed(list(turns(schedule.live, schedule.context()))):
        start = getattr(turn.stage, "start", 0)
        end = getattr(turn.stage, "end", 0)
        if end < start and (span := turn.stage.span(schedule.context())):
            floors.append(schedule.base * end)
            ends.append(turn.start + span - getattr(turn.stage, "skip", 0))
    last = float(schedule.values(schedule.length)[0])
    at_bottom = steps[(steps > at_top[-1]) & (values <= last)]
    return Landmarks(
        first=tidy(float(values[0]), DIGITS),
        peaks=_distinct([schedule.base, peak]),
        top=int(at_top[0]),
        held=int(at_top[-1]),
        floors=_distinct([*floors[:1], last]),
        ends=list(dict.fromkeys([*ends[:1], schedule.length, *map(int, at_bottom[:1])])),
    )


def _distinct(rates: list[float]) -> list[float]:
    return list(dict.fromkeys(tidy(max(rate, 0), DIGITS) for rate in rates))


def nearest_of(
    proposals: Iterable[Mapping[str, Any]],
    wanted: Schedule,
    settings: Settings,
    draw: Callable[[Settings], tuple[Schedule, Run]],
) -> list[Mapping[str, Any]]:
    """The first of those that come nearest, or none. It reads no file again, so there can be hundreds."""
    best: list[Mapping[str, Any]] = []
    least = math.inf
    for values in proposals:
        try:
            away = distance(wanted, draw(settings.overridden(values))[0])
        except InputError:
            continue
        if away < least * (1 - 1e-6):
            best = [values]
            least = away
        if not least:
            break
    return best
