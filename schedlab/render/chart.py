"""A chart as plain typed data: panels of lines over one step axis.

The modules beside this one build charts. Thin renderers draw them: `figures` with Plotly, `images` with Matplotlib,
`terminal` in Braille dots, and `ui/charts.py` in the app. Text is the user's own, and each renderer escapes it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.render.theme import GREY
from schedlab.schedules.stage import Path

Dash = Literal["solid", "dash", "dot", "dashdot"]
DASHES: tuple[Dash, ...] = ("solid", "dash", "dot", "dashdot")
Symbol = Literal["circle", "square", "diamond", "cross", "x", "diamond-open"]
POINTS = 1500
"""A line of a log is thinned to about this many."""
_MANY_DOTS = 300
_FRAME_HEIGHT = 110
_TITLE_WIDTH = 14


@dataclass(frozen=True, eq=False)
class Line:
    """Points, joined or not. A NaN breaks the line."""

    name: str
    x: Floats
    y: Floats
    color: str
    mode: Literal["lines", "markers", "lines+markers"] = "lines"
    width: float = 2
    dash: Dash = "solid"
    held: bool = False
    """Each value holds until the next point, as on a staircase."""
    size: float = 5
    symbol: Symbol = "circle"
    opacity: float = 1
    fill: Literal["band", "to_zero"] | None = None
    """The points of a band go along its upper edge, and come back along the lower one."""
    in_legend: bool = True
    in_readout: bool = True
    labels: tuple[str, ...] = ()
    """What the readout says of each point, in the place of its value."""
    stage: Path | None = None
    """The member of a stack that it draws."""
    stays: bool = False
    """The app keeps it as it is while something is dragged."""


@dataclass(frozen=True)
class Shade:
    """A range of steps, coloured behind the lines of one panel."""

    start: float
    end: float
    color: str
    opacity: float
    label: str = ""
    label_at_foot: bool = False


@dataclass(frozen=True)
class Upright:
    """A line at one step, across all panels."""

    step: float
    color: str = GREY
    dash: Dash = "dot"
    label: str = ""
    """The app writes it above the line."""


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    lines: Sequence[Line]
    height: float = 1
    """Its height in proportion to the other panels'."""
    log: bool = False
    limits: tuple[float, float] | None = None
    """The ends of its axis. Without them, the axis shows every value, and 0."""
    shades: Sequence[Shade] = ()
    begins_steeply: bool = False
    """As a loss does. The app then fits the axis to the later steps in view, within `limits`."""


@dataclass(frozen=True, eq=False)
class Chart:
    x_title: str
    panels: Sequence[Panel]
    height: int = 340
    """In pixels."""
    end: float | None = None
    """The end of the step axis, if that is not the last point."""
    uprights: Sequence[Upright] = ()

    @property
    def lines(self) -> list[Line]:
        return [line for panel in self.panels for line in panel.lines]

    @property
    def last_step(self) -> float:
        if self.end is not None:
            return float(self.end)
        return max((float(np.nanmax(line.x)) for line in self.lines if not np.isnan(line.x).all()), default=1.0)

    def with_lines(self, change: Callable[[Sequence[Line]], Sequence[Line]]) -> Self:
        """A copy in which each panel has the lines that `change` makes of its own."""
        return replace(self, panels=[replace(panel, lines=change(panel.lines)) for panel in self.panels])


def stacked(x_title: str, panels: Sequence[Panel], end: float | None, uprights: Sequence[Upright] = ()) -> Chart:
    """A chart of panels whose heights are in pixels."""
    return Chart(x_title, panels, round(sum(panel.height for panel in panels)) + _FRAME_HEIGHT, end, uprights)


def dots(name: str, x: Floats, y: Floats, color: str, in_legend: bool = True) -> Line:
    """Logged rows. Many are thinned, and drawn smaller and fainter."""
    size, opacity = (3, 0.3) if len(x) > _MANY_DOTS else (6, 0.7)
    if len(x) > POINTS:
        kept = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], POINTS)))
        x, y = x[kept], y[kept]
    return Line(name, x, y, color, "markers", size=size, opacity=opacity, in_legend=in_legend)


def short_title(name: str) -> str:
    """A title that fits beside a low panel."""
    return name if len(name) <= _TITLE_WIDTH else f"{name[: _TITLE_WIDTH - 1]}…"
