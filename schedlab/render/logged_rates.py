"""The lines that lay a logged rate over its plan."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from schedlab.render.chart import POINTS, Line, dots
from schedlab.render.theme import ALERT, color
from schedlab.schedules.outline import outline

if TYPE_CHECKING:
    from schedlab.runs.plan.verdict import Comparison

_MOST_LOGS = 6


def logged_lines(comparisons: Sequence["Comparison"], scale: float = 1, with_filled_plan: bool = False) -> list[Line]:
    """The rows of each log, and the curve that explains them. `scale` is the axis' units in one of the plan's steps."""
    lines = []
    for index, found in enumerate(comparisons[:_MOST_LOGS]):
        if (pairing := found.pairing) is None:
            continue
        of_run = f" ({found.rate.label})" if len(comparisons) > 1 else ""
        places = np.maximum(pairing.places + pairing.shift, 0)
        lines.append(dots(f"logged{of_run}", places * scale, pairing.values, color(index + 1)))
        if with_filled_plan and found.implied and not index:
            filled = outline(pairing.curve.schedule, group=pairing.curve.group)
            lines.insert(
                0,
                Line("plan, as the log fills it", filled.steps * scale, filled.values, color(0), width=1.5, dash="dot"),
            )
        if found.explanations and (rate_at := found.explanations[0].rate_at):
            end = max(pairing.curve.length, pairing.places[-1])
            at = np.unique(np.rint(np.linspace(0, end, POINTS)))
            name = f"plan, {found.explanations[0].cause.replace('-', ' ')}{of_run}"
            lines.append(Line(name, at * scale, rate_at(at), ALERT, width=1.5, dash="dash"))
    return lines
