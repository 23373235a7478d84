"""The chart of a fit, and thumbnails of designs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.design.model import Design
from schedlab.render import theme
from schedlab.render.chart import Chart, Line, Shade
from schedlab.render.curves import needs_log_axis, overlay
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.outline import outline
from schedlab.schedules.thinning import extremes


def fit_chart(
    steps: Floats, values: Floats, schedule: Schedule, unlogged: Sequence[tuple[int, int]] = (), *, log: bool = False
) -> Chart:
    """The logged rows under the fitted curve. The `unlogged` ranges of steps are shaded."""
    chart = overlay({"fitted": outline(schedule)}, UNIT_NAMES[schedule.clock], "learning rate", log=log)
    logged = Line("logged", *extremes(steps, values, 100), theme.color(1), "markers", size=6)
    shades = [Shade(start, end, theme.GREY, 0.15, "not logged") for start, end in unlogged]
    chart = replace(chart, panels=[replace(panel, shades=shades) for panel in chart.panels])
    return chart.with_lines(lambda fitted: [logged, *fitted])


def thumbnail(design: Design) -> str:
    """An SVG of the main schedule, or of the lessons as stairs."""
    if not (design.curriculum and design.curriculum.criteria):
        schedule = design.schedules[design.schedule_name()]
        return curve_thumbnail(schedule, log=needs_log_axis(schedule))
    counts = [len(ends) + 1 for ends in design.curriculum.criteria.values()]
    stairs = [
        (np.arange(1, 2 * n + 1) // 2 / n, np.arange(2 * n) // 2 / (n - 1) * 0.9**i) for i, n in enumerate(counts)
    ]
    return _svg(stairs, 2.5)


def curve_thumbnail(schedule: Schedule, *, log: bool = False, stretches: int = 150, width: float = 2.5) -> str:
    curve = outline(schedule, stretches=stretches)
    heights = np.log(curve.values / curve.values.min()) if log else curve.values
    return _svg([(curve.steps / schedule.length, heights / (heights.max() or 1))], width)


def _svg(lines: Sequence[tuple[Floats, Floats]], width: float) -> str:
    """Lines in the unit square."""
    drawn = [
        f'<polyline fill="none" stroke="{theme.color(index)}" stroke-width="{width}" stroke-linejoin="round" points="'
        + " ".join(f"{4 + 292 * x:.0f},{84 - 78 * y:.1f}" for x, y in zip(xs, ys, strict=True))
        + '"/>'
        for index, (xs, ys) in enumerate(lines)
    ]
    axis = f'<path d="M4 2V85H298" fill="none" stroke="{theme.GREY}" stroke-opacity="0.5"/>'
    frame = 'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 300 90" width="300" height="90"'
    return f"<svg {frame}>{axis}{''.join(drawn)}</svg>"
