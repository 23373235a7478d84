"""A planned rate, as the search for a difference reads it: at any whole step, and between steps."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.schedules import Schedule
from schedlab.schedules.outline import Outline, outline

_WALKED = 300_000
"""A torch stack is walked this far past a short run, for a scheduler that is stepped too often."""
_KEPT = 4_000_000
_FEW_DROPS = 12
_TABLE = 50_000


@lru_cache(maxsize=4)
def _walked(schedule: Schedule, group: int) -> Floats:
    """Every value of a torch stack's run, as far as memory allows. To reach a single step takes a walk too."""
    return schedule.values(range(min(schedule.length, _KEPT) + 1), group)


@dataclass(frozen=True, eq=False)
class PlannedCurve:
    """One parameter group of one of the design's schedules."""

    name: str
    schedule: Schedule
    group: int = 0

    @cached_property
    def length(self) -> int:
        """The last step that the plan has a value for."""
        failure = self.schedule.failure()
        return self.schedule.length if failure is None else failure.step - 1

    @cached_property
    def peak(self) -> float:
        return outline(self.schedule, group=self.group).peak

    @cached_property
    def first(self) -> float:
        return self.schedule(0, self.group)

    @cached_property
    def is_constant(self) -> bool:
        return not np.ptp(outline(self.schedule, group=self.group).values)

    @cached_property
    def has_few_levels(self) -> bool:
        """Whether it moves in a few drops, and holds between them."""
        return int(np.count_nonzero(np.diff(self.table.values))) < min(0.4 * len(self.table.values), _FEW_DROPS)

    def at(self, steps: Floats) -> Floats:
        """The values at whole steps. One before the run is its first, and one that is out of reach has NaN."""
        flat = np.maximum(np.ravel(steps), 0)
        values = np.full(len(flat), np.nan)
        if self.schedule.stack.closed_form:
            is_asked = flat <= limits.STEPS
        else:
            walked = _walked(self.schedule, self.group)
            is_known = flat < len(walked)
            values[is_known] = walked[flat[is_known].astype(np.intp)]
            is_asked = ~is_known & (flat <= min(max(self.length + 2, _WALKED), limits.TORCH_STEPS))
        if is_asked.any():
            values[is_asked] = self.schedule.values(flat[is_asked], self.group)
        return values.reshape(np.shape(steps))

    @cached_property
    def table(self) -> Outline:
        """Every step of a short run. Of a long one the first steps, an even grid, and all its corners."""
        steps = np.arange(min(self.length, _TABLE) + 1.0)
        if self.length > _TABLE:
            grid = np.rint(np.linspace(0, self.length, _TABLE))
            steps = np.unique(np.concatenate([steps, grid, outline(self.schedule, group=self.group).steps]))
        values = self.at(steps)
        is_known = np.isfinite(values)
        return Outline(steps[is_known], values[is_known])

    @cached_property
    def top(self) -> float:
        """The step at which the warm-up has reached the peak, or 0."""
        values = self.table.values
        return float(self.table.steps[np.argmax(values >= values.max() * (1 - 1e-12))])

    @cached_property
    def origin(self) -> float:
        """The step from which the warm-up counts. A factor of `(step + 1) / warmup` is 0 at step -1."""
        if not self.top:
            return -1.0
        first, second = self.table.values[:2]
        return -1.0 if np.isclose(second, 2 * first) and first else 0.0

    def between(self, places: Floats) -> Floats:
        """The values at any places, on straight lines between the steps. After the run, the last value holds."""
        steps, values = self._from_origin
        return np.asarray(np.interp(places, steps, values))

    @cached_property
    def _from_origin(self) -> tuple[Floats, Floats]:
        if not self.origin:
            return self.table.steps, self.table.values
        return np.append(self.origin, self.table.steps), np.append(0, self.table.values)

    def doubt_between(self, places: Floats) -> Floats:
        """How far `between` may be off: a little where the curve bends, and by all of a leap beside one."""
        changes = np.diff([self.between(np.maximum(np.floor(places) + step, 0)) for step in (-1, 0, 1, 2)], axis=0)
        largest = np.abs(changes).max(axis=0)
        is_corner = (largest > 3 * np.abs(changes).min(axis=0)) | (changes[0] * changes[2] < 0)
        return np.asarray(np.where(is_corner, largest, np.abs(changes[2] - changes[0]) / 8))
