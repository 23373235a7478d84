"""DQN's exploration: one straight line, which then holds."""

from typing import NamedTuple

import numpy as np

from schedlab.frameworks.sb3.plan import Wanted
from schedlab.schedules.fitting.closest import even_sample
from schedlab.schedules.fitting.line import Line, tidy


class Exploration(NamedTuple):
    """In the order of `algorithms.EXPLORATION`."""

    start: float
    end: float
    fraction: float

    def line(self, total: float) -> Line:
        """Its bend may fall between two steps."""
        bend = max(self.fraction, 0) * total
        before = int(bend + 1e-6)
        value = self.start + (self.end - self.start) * before / bend if bend else self.end
        return Line(((0, self.start if bend else self.end), (before, value), (before + 1, self.end)))


def closest_exploration(wanted: Wanted, total: int) -> Exploration:
    """It keeps the design's first and last value, and bends where its largest error is least."""
    own, values = even_sample(wanted.name, wanted.schedule)
    steps = wanted.clock(own)
    start = float(values[0])
    end = float(values[-1])
    bends = [*wanted.clock(wanted.schedule.marks()[:200]), *np.linspace(0, steps[-1], 501)]
    if values[1] != start:
        bends.insert(0, steps[1] * (end - start) / (values[1] - start))
    fractions = [tidy(float(bend / total), 12) for bend in bends if bend > 0]

    def error(fraction: float) -> float:
        return round(float(np.abs(np.interp(steps, [0, fraction * total], [start, end]) - values).max()), 10)

    return Exploration(tidy(start), tidy(end), min(fractions, key=lambda each: (error(each), len(repr(each)))))
