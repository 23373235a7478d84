"""What a lesson is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from schedlab.design.model import Design
from schedlab.render import theme
from schedlab.render.chart import Chart, Line, Shade, Upright
from schedlab.schedules import Schedule
from schedlab.schedules.roles import LEARNING_RATE


@dataclass(frozen=True)
class Control:
    """A slider, with the values that it stops at."""

    label: str
    options: tuple[float, ...]
    default: float

    @property
    def is_whole(self) -> bool:
        return all(isinstance(option, int) for option in self.options)

    def takes(self, value: float) -> bool:
        """A value between two stops can be typed."""
        return self.options[0] <= value <= self.options[-1]


@dataclass(frozen=True)
class Scene:
    """A lesson at one setting of its controls. Its texts are Markdown."""

    setup: str
    question: str
    guesses: Mapping[str, float]
    """Each answer, with the number that it stands for."""
    truth: float
    moral: str
    picture: Chart
    """What is known before the guess. It does not give the answer away."""
    chart: Chart
    """What happens."""
    design: Design
    step: int | None = None
    """The step that the question is about."""
    run: Path | None = None
    """A log of the loss, which opens with the design."""

    def marked(self, chart: Chart) -> Chart:
        """One of the two charts, with the asked step marked."""
        if self.step is None:
            return chart
        mark = Upright(self.step, theme.ALERT, "dash", f"step {self.step:,}")
        return replace(chart, uprights=[*(each for each in chart.uprights if each.step != self.step), mark])

    @property
    def right(self) -> str:
        return min(self.guesses, key=lambda guess: abs(self.guesses[guess] - self.truth))


@dataclass(frozen=True)
class Tutorial:
    key: str
    title: str
    summary: str
    """A line for the overview, which does not give the answer away."""
    controls: Mapping[str, Control]
    build: Callable[..., Scene]
    """Takes a value for each control."""

    @property
    def defaults(self) -> dict[str, float]:
        """The values that the question is asked at."""
        return {name: control.default for name, control in self.controls.items()}

    def scene(self, **values: float) -> Scene:
        return self.build(**self.defaults | values)


def stops(first: float, last: float, by: float) -> tuple[float, ...]:
    """
    >>> stops(0.1, 0.3, 0.1), stops(5, 15, 5)
    ((0.1, 0.2, 0.3), (5, 10, 15))
    """
    return tuple(round(first + by * index, 10) for index in range(round((last - first) / by) + 1))


def covered(chart: Chart, start: float, *names: str) -> Chart:
    """The chart with a question mark over the steps after `start`, where the named lines are cut off."""

    def cut(line: Line) -> Line:
        return replace(line, y=np.where(line.x <= start, line.y, np.nan)) if line.name in names else line

    cover = Shade(start, chart.last_step, theme.GREY, 0.14, "?")
    first, *others = chart.with_lines(lambda lines: [cut(line) for line in lines]).panels
    return replace(chart, panels=[replace(first, shades=[cover]), *others], end=chart.last_step)


def design_of(title: str, schedule: Schedule, **more: Any) -> Design:
    return Design(title=title, schedules={LEARNING_RATE: schedule}, **more)


def at(schedule: Schedule, step: float) -> float:
    return float(schedule.values(step)[0])


def side(difference: float) -> int:
    """−1, 0 or 1, for a question that asks which way and not how far."""
    return (difference > 0) - (difference < 0)
