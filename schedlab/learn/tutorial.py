"""What a lesson is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from schedlab.design.model import Design
from schedlab.render.chart import Chart
from schedlab.schedules import Schedule
from schedlab.schedules.roles import LEARNING_RATE


@dataclass(frozen=True)
class Control:
    label: str
    options: tuple[float, ...]
    default: float


@dataclass(frozen=True)
class Scene:
    """A lesson at one setting of its controls. Its texts are Markdown."""

    setup: str
    question: str
    guesses: Mapping[str, float]
    """Each answer, with the number that it stands for."""
    truth: float
    moral: str
    chart: Chart
    design: Design
    run: Path | None = None
    """A log of the loss, which opens with the design."""

    @property
    def right(self) -> str:
        return min(self.guesses, key=lambda guess: abs(self.guesses[guess] - self.truth))


@dataclass(frozen=True)
class Tutorial:
    key: str
    title: str
    controls: Mapping[str, Control]
    build: Callable[..., Scene]
    """Takes a value for each control."""

    def scene(self, **values: float) -> Scene:
        return self.build(**{name: control.default for name, control in self.controls.items()} | values)


def design_of(title: str, schedule: Schedule, **more: Any) -> Design:
    return Design(title=title, schedules={LEARNING_RATE: schedule}, **more)


def at(schedule: Schedule, step: float) -> float:
    return float(schedule.values(step)[0])


def side(difference: float) -> int:
    """−1, 0 or 1, for a question that asks which way and not how far."""
    return (difference > 0) - (difference < 0)
