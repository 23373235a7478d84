"""The lines of a reward: its rows as dots, a smooth line through them, and an axis that outliers do not stretch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from schedlab.core.arrays import Floats
from schedlab.logs import Track
from schedlab.render.chart import POINTS, Line, Panel, dots
from schedlab.render.theme import GREY, color
from schedlab.schedules.thinning import extremes

_SMOOTH_POINTS = 300
_SMOOTH_SHARE = 0.04
"""The smooth line is a mean over this share of the rows."""
_FEWEST_EPISODES = 20
"""A success rate of fewer jumps about."""
_RUN_OF_ROWS = 5
"""If most of so many rows in a row agree, that is a level that the run reached, and no outlier."""


def reward_lines(
    track: Track, name: str, window: int | None, pace: float, color_of: str, in_legend: bool
) -> list[Line]:
    """The rewards as dots, with their rolling mean over `window` episodes, or else a smooth line through them.

    The steps are divided by `pace`.
    """
    steps = track.steps / pace
    rows = dots(name, steps, track.rewards, color_of, in_legend)
    if len(steps) < 2:
        return [rows]
    if window:
        rolling = extremes(steps, track.rolling_mean(window), POINTS)
        line = Line(f"rolling mean of {window:,}", *rolling, color(3), width=1.5, in_legend=in_legend)
    else:
        line = Line(f"{name}, smoothed", *_smoothed(steps, _without_spikes(track)), color_of, in_legend=False)
    return [replace(rows, opacity=min(rows.opacity, 0.45), size=min(rows.size, 5)), replace(line, stays=True)]


def success_lines(track: Track, name: str, color_of: str) -> list[Line]:
    """The logged success rate, smoothed, since a single episode has only 0 or 1."""
    if track.successes is None or np.isnan(track.successes).all():
        return []
    least = _FEWEST_EPISODES if track.rows == "episodes" else 0
    return [Line(name, *_smoothed(track.steps, track.measuring("success").rewards, least), color_of, stays=True)]


def success_panel(lines: Sequence[Line], height: float) -> Panel:
    return Panel("success rate", lines, height, limits=(0, 1.05))


def _without_spikes(track: Track) -> Floats:
    """A summary of a few episodes can lie far off, so each row of a long log gives way to the median around it."""
    if track.rows == "episodes" or len(track.rewards) < 8 * _RUN_OF_ROWS:
        return track.rewards
    padded = np.pad(track.rewards, _RUN_OF_ROWS // 2, mode="reflect")
    return np.median(sliding_window_view(padded, _RUN_OF_ROWS), axis=1)


def _smoothed(steps: Floats, rewards: Floats, least_rows: int = 0) -> tuple[Floats, Floats]:
    """The mean of the rows on both sides of each point, so that the line does not lag."""
    reach = round(max(len(steps) * _SMOOTH_SHARE, least_rows) / 2)
    at = np.unique(np.linspace(0, len(steps) - 1, _SMOOTH_POINTS).round().astype(np.intp))
    first, end = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(steps))
    total = np.concatenate([[0], np.cumsum(rewards)])
    return steps[at], (total[end] - total[first]) / (end - first)


def with_outliers_at_edge(rewards: Sequence[Line], others: Sequence[Line] = ()) -> list[Line]:
    """The rewards' lines, with rows that lie far from all the rest drawn at the edge. The `others` stay in view."""
    rows = [line for line in rewards if line.mode == "markers" and len(line.y)]
    if not rows:
        return list(rewards)
    usual = np.concatenate([*(_usual_values(line.y) for line in rows), *(line.y for line in others)])
    low, high = float(np.nanmin(usual)), float(np.nanmax(usual))
    margin = (high - low) / 2 or np.inf
    low, high = low - margin, high + margin
    steps, values = np.concatenate([line.x for line in rows]), np.concatenate([line.y for line in rows])
    is_far = (values < low) | (values > high)
    if not is_far.any():
        return list(rewards)
    edge = Line("outlier, at the edge", steps[is_far], np.clip(values[is_far], low, high), GREY, "markers", size=9)
    return [*(_within(line, low, high) for line in rewards), replace(edge, opacity=0.3)]


def _usual_values(values: Floats) -> Floats:
    if len(values) < 2 * _RUN_OF_ROWS:
        return values
    levels = np.median(sliding_window_view(values, _RUN_OF_ROWS), axis=1)
    return np.array([levels.min(), levels.max(), *np.quantile(values, [0.1, 0.9])])


def _within(line: Line, low: float, high: float) -> Line:
    if line.mode == "markers":
        is_inside = (line.y >= low) & (line.y <= high)
        return replace(line, x=line.x[is_inside], y=line.y[is_inside])
    return replace(line, y=np.clip(line.y, low, high), in_readout=False)
