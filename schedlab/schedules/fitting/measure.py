"""The largest difference between a schedule and what a trainer follows, as a true upper bound.

Short runs and torch stacks are compared at every step, or by the extremes that a long walk has kept.
A long curve made of straight pieces is compared where either curve bends. Any other is cut into ranges,
and a range is split for as long as its bounds leave room for an error above the largest one found.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import ExportRefused
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.line import Line
from schedlab.schedules.stage import BLOCK
from schedlab.schedules.torch.walk import cell_width

WALKED = 200_000
"""A run up to this long is compared at every step."""
_WALKED_BESIDE_SCHEDULE = 5_000_000
"""Ranges cannot show two curves that bend to be the same, so those are walked for longer."""
_RANGES = 1 << 17
_ROUNDING = 4e-15
"""What another program's interpolation can differ by, as a share of the values."""
_CELL_SLACK = 1.005
"""By this factor a bound from the summary of a long walk may exceed the largest error that was seen."""
_LEVEL = ("constant", "step_decay")


def agree(one: Floats, other: Floats, scale: float = 0.0) -> bool:
    """Whether two curves are the same but for rounding. `scale` is the size of what they were computed from."""
    return bool((np.abs(one - other) <= 1e-10 * np.abs(other) + 1e-14 * scale).all())


class Gap(NamedTuple):
    """The largest difference between a schedule and some values."""

    error: float
    step: int
    relative_error: float
    """The largest as a share of the value at its step."""


def measure_samples(
    schedule: Schedule, steps: Floats, values: Floats, slack: Floats | float = 0.0, floor: float = 0.0
) -> Gap:
    """Compares them at each of `steps`. Where torch raises there is no value, which is infinitely far from any.

    For the relative error, a difference counts only beyond `slack`, and no value counts as smaller than `floor`.
    """
    gaps = np.nan_to_num(np.abs(schedule.values(steps) - values), nan=np.inf)
    with np.errstate(all="ignore"):
        relative = _shares(np.maximum(gaps - slack, 0), np.maximum(np.abs(values), floor))
    return Gap(float(gaps.max()), int(steps[gaps.argmax()]), float(relative.max()))


def _shares(errors: Floats, sizes: Floats) -> Floats:
    return np.where(errors > 0, errors / sizes, 0)


def measure(name: str, schedule: Schedule, how: str, line: Line, clock_map: ClockMap, tolerance: Tolerance) -> Fidelity:
    search = _Search(name, schedule, line, clock_map, tolerance.mode == "relative", schedule.length)
    with np.errstate(all="ignore"):
        if (summary := schedule.summary()) is not None:
            search.narrow_cells(summary)
        elif schedule.length <= WALKED or not schedule.live.closed_form:
            for first, values in schedule.blocks():
                search.compare(np.arange(first, first + len(values), dtype=float), values)
        else:
            search.narrow()
    return search.fidelity(how, line, tolerance, is_rounded=not line.is_flat)


def measure_schedule(
    name: str,
    schedule: Schedule,
    how: str,
    followed: Schedule,
    tolerance: Tolerance,
    clock_map: ClockMap | None = None,
) -> Fidelity:
    """As `measure`, for a trainer that follows another schedule. It covers each update of each parameter group."""
    if clock_map is None and (followed.bases, followed.live, followed.length) == (
        schedule.bases,
        schedule.live,
        schedule.length,
    ):
        return Fidelity(name, schedule, how, tolerance=tolerance)
    clock_map = clock_map or ClockMap(schedule.clock)
    is_relative = tolerance.mode == "relative"
    search = _Search(name, schedule, _Followed(followed), clock_map, is_relative, last=schedule.length - 1)
    with np.errstate(all="ignore"):
        is_closed = schedule.live.closed_form and followed.live.closed_form and not schedule.groups
        if schedule.length > _WALKED_BESIDE_SCHEDULE and is_closed:
            search.narrow()
        else:
            for group in range(len(schedule.bases)):
                search.line = _Followed(followed, min(group, len(followed.bases) - 1))
                for first, values in schedule.blocks(high=search.last, group=group):
                    search.compare(np.arange(first, first + len(values), dtype=float), values)
    line = _Followed(followed).outline(clock_map(np.array([float(search.steps[0])])))
    return search.fidelity(how, line, tolerance, is_rounded=False)


@dataclass(frozen=True)
class _Followed:
    """One parameter group of a schedule that a trainer follows. Its last value holds."""

    schedule: Schedule
    group: int = 0

    @property
    def steps(self) -> Floats:
        return self.schedule.marks()

    def _whole(self, steps: Floats) -> Floats:
        return np.clip(np.floor(steps + 1e-9), 0, self.schedule.length)

    def __call__(self, steps: Floats) -> Floats:
        """Where torch raises there is no value, which is infinitely far from any."""
        return np.nan_to_num(self.schedule.values(self._whole(steps), self.group), nan=np.inf, posinf=np.inf)

    def bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return self.schedule.bounds(self._whole(low), self._whole(high))

    def outline(self, steps: Floats) -> Line:
        """A line to draw, which has the true values at `steps`."""
        length = self.schedule.length
        spread = np.concatenate([np.rint(np.linspace(0, length, 2001)), self._whole(steps)])
        knots = np.union1d(spread, around(self.steps[:2000], length))
        return Line(tuple(zip(map(int, knots), self(knots).tolist(), strict=True)))


def around(steps: Floats, length: int, reach: int = 1) -> Floats:
    """The whole steps near `steps`, with both ends of the run, in order."""
    near = (np.floor(steps)[:, None] + np.arange(-reach, reach + 1)).ravel()
    return np.unique(np.clip(np.append(near, [0, length]), 0, length))


def finite(name: str, steps: Floats, values: Floats) -> Floats:
    if not (sound := np.abs(values) < 1e100).all():
        what = f"Its value grows out of all range by step {int(steps[sound.argmin()]):,}."
        raise ExportRefused(name, what, "Lower the rate of growth, or shorten the run.")
    return values


def is_straight(schedule: Schedule) -> bool:
    """Whether the curve is a straight line from each of its marks to the next."""
    # With thousands of marks, only a spread of them is given.
    return _degree(schedule.live) <= 1 and len(schedule.marks()) < 500


def _degree(stage: Stage) -> int:
    """Of the curve's pieces, as polynomials; 2 stands for anything that bends."""
    if stage.kind in _LEVEL or getattr(stage, "interpolation", None) == "hold":
        return 0
    if stage.kind in ("linear", "piecewise") or getattr(stage, "power", None) == 1:
        return 1 if stage.family == "shape" else 2
    degrees = [_degree(child) for child in stage.children]
    if stage.kind == "multiply":
        return sum(degrees)
    return max(degrees) if stage.kind in ("sequence", "repeat") else 2


@dataclass
class _Search:
    """Each pair holds the absolute figure, then the relative one."""

    name: str
    schedule: Schedule
    line: Line | _Followed
    clock_map: ClockMap
    relative: bool
    last: int
    """The last step that counts."""
    peak: float = 0.0

    def __post_init__(self) -> None:
        self.errors = [0.0, 0.0]
        self.bounds = [0.0, 0.0]
        self.steps = [0, 0]

    def compare(self, steps: Floats, values: Floats) -> None:
        sizes = np.abs(finite(self.name, steps, values))
        self.peak = max(self.peak, float(sizes.max()))
        for kind, errors in enumerate(self.kinds(np.abs(self.line(self.clock_map(steps)) - values), sizes)):
            if errors[worst := errors.argmax()] > self.errors[kind]:
                self.errors[kind], self.steps[kind] = float(errors[worst]), int(steps[worst])

    def fidelity(self, how: str, line: Line, tolerance: Tolerance, is_rounded: bool) -> Fidelity:
        """The bound that was found. With `is_rounded`, the trainer's arithmetic may differ where ours did not."""
        error = max(self.errors[0], self.bounds[0])
        if error or is_rounded:
            error += _ROUNDING * (self.peak + error)
        relative = max(self.errors[1], self.bounds[1]) + _ROUNDING if self.relative else None
        return Fidelity(
            self.name, self.schedule, how, line, self.clock_map, error, self.steps[0], self.peak, relative, tolerance
        )

    def kinds(self, errors: Floats, sizes: Floats) -> list[Floats]:
        return [errors, _shares(errors, sizes)] if self.relative else [errors]

    def are_both_straight(self) -> bool:
        if isinstance(self.line, Line):
            return is_straight(self.schedule)
        return is_straight(self.schedule) and is_straight(self.line.schedule) and self.clock_map.ratio.denominator == 1

    def line_bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """No range has a knot inside it, so a line stays between its values at the ends."""
        if not isinstance(self.line, Line):
            return self.line.bounds(low, high)
        first = self.line(low)
        last = self.line(high)
        return np.minimum(first, last), np.maximum(first, last)

    def narrow_cells(self, summary: Floats) -> None:
        """For a long torch stack. Only the blocks whose cells leave room for a larger error are walked again."""
        firsts, least, most = summary
        width = cell_width(self.schedule.length)
        low = np.arange(len(firsts), dtype=float) * width
        self.compare(low, firsts)
        self.peak = max(self.peak, float(np.abs(finite(self.name, low, np.maximum(most, -least))).max()))
        their_least, their_most = self.line_bounds(self.clock_map(low), self.clock_map(low + width - 1))
        room = np.maximum(most - their_least, their_most - least)
        limits = self.kinds(room, np.maximum(np.maximum(least, -most), 0))
        unsure = np.any([limit > _CELL_SLACK * self.errors[kind] for kind, limit in enumerate(limits)], axis=0)
        bends = around(self.clock_map.back(self.line.steps), self.last) // width
        unsure[bends[bends < len(unsure)].astype(int)] = True
        for kind, limit in enumerate(limits):
            self.bounds[kind] = float(limit[~unsure].max(initial=0))
        blocks = np.unique(np.append(low[unsure] // BLOCK, self.last // BLOCK)).astype(int)
        for first in (BLOCK * blocks).tolist():
            steps = range(first, min(first + BLOCK, self.last + 1))
            self.compare(np.arange(steps.start, steps.stop, dtype=float), self.schedule.values(steps))

    def narrow(self) -> None:
        schedule = self.schedule
        bends = np.concatenate([self.clock_map.back(self.line.steps), schedule.marks()])
        edges = np.union1d(around(bends, self.last), np.rint(np.linspace(0, self.last, 1025)))
        values = schedule.values(edges)
        self.compare(edges, values)
        # Between two steps of one sign, the ratio of two straight lines is monotonic too.
        if self.are_both_straight() and not (self.relative and (values[:-1] * values[1:] < 0).any()):
            return
        low = edges[:-1]
        high = edges[1:]
        while (wide := high - low > 1).any():
            low = low[wide]
            high = high[wide]
            least, most = schedule.bounds(low, high)
            their_least, their_most = self.line_bounds(self.clock_map(low), self.clock_map(high))
            room = np.maximum(most - their_least, their_most - least)
            limits = self.kinds(np.nan_to_num(room, nan=np.inf), np.maximum(np.maximum(least, -most), 0))
            unsure = np.any([limit > 1.002 * self.errors[kind] for kind, limit in enumerate(limits)], axis=0)
            if unsure.sum() > _RANGES:
                unsure[:] = False
            for kind, limit in enumerate(limits):
                self.bounds[kind] = max(self.bounds[kind], float(limit[~unsure].max(initial=0)))
            if not unsure.any():
                return
            middle = (low[unsure] + high[unsure]) // 2
            self.compare(middle, schedule.values(middle))
            low = np.concatenate([low[unsure], middle])
            high = np.concatenate([middle, high[unsure]])
