"""A chart of one panel as Braille dots."""

import string

import numpy as np
import plotille

from schedlab.core.terminal import printable
from schedlab.render.chart import Chart
from schedlab.schedules.outline import Outline

_ROWS = 20
_FRAME = 22
"""The columns of the values on the left, and of the last step's number on the right."""
_COLOURS = ("blue", "yellow", "green", "magenta", "cyan", "red")
_LETTERS_EACH = 4


def drawing(chart: Chart, columns: int, colour: bool) -> str:
    """Several curves have letters along them, so they need no colours. A row's number is the value at its foot."""
    [panel] = chart.panels
    drawn = {
        line.name: Outline(line.x, np.log10(line.y) if panel.log else line.y)
        for line in panel.lines
        if not np.isnan(line.y).all()
    }
    values = np.concatenate([curve.values for curve in drawn.values()])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if not panel.log:
        low, high = min(low, 0), max(high, 0)
    span, last = (high - low) or 1, max(float(curve.steps[-1]) for curve in drawn.values()) or 1

    # Both axes run from 0 to 1, and their labels say what that stands for.
    def value_at(share: float, _: float) -> str:
        value = low + round(share * _ROWS) / _ROWS * span
        return f"{10**value if panel.log else value:.3g}"

    def step_at(share: float, _: float) -> str:
        step = round(share, 8) * last
        return f"{step:,.0f}" if 100 <= step < 1e7 else f"{step:.3g}"

    figure = plotille.Figure()
    # The canvas leaves out a point on its upper or right edge, so it has one more row and one more column.
    width = max((columns - _FRAME) // 10 * 10, 20)
    figure.width, figure.height = width + 1, _ROWS + 1
    figure.origin, figure.with_colors, figure.linesep = False, colour, "\n"
    figure.x_label = figure.y_label = ""
    figure.x_ticks_fkt, figure.y_ticks_fkt = step_at, value_at
    figure.set_x_limits(0, 1 + 1 / width)
    figure.set_y_limits(0, 1 + 1 / _ROWS)
    legend = []
    for index, (label, curve) in enumerate(drawn.items()):
        shade, letter = _COLOURS[index % len(_COLOURS)], string.ascii_letters[index % len(string.ascii_letters)]
        xs, ys = curve.steps / last, (curve.values - low) / span
        for piece in np.split(np.arange(len(xs)), np.flatnonzero(np.isnan(ys))):
            shown = piece[~np.isnan(ys[piece])]
            figure.plot(xs[shown].tolist(), ys[shown].tolist(), lc=shade)
        if len(drawn) > 1:
            at = (np.arange(_LETTERS_EACH) + (index + 0.5) / len(drawn)) / _LETTERS_EACH * xs[-1]
            for x, y in zip(at.tolist(), np.interp(at, xs, ys).tolist(), strict=True):
                if not np.isnan(y):
                    figure.text([x], [y], [letter], lc=shade)
        entry = printable(f"{letter}  {label}" if len(drawn) > 1 else label)
        legend.append(plotille.color(entry, fg=shade, no_color=not colour))
    _, _, *rows, axis, steps = figure.show().split("\n")
    title = printable(f"{panel.title} over {chart.x_title}")
    return "\n".join([title, *rows, axis.removesuffix("--> ()"), steps.rstrip(), *legend])
