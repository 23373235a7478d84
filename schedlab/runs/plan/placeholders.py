"""The values that a log implies for what its plan does not state: the size of the data, and the devices."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.editing import settings_of, with_given
from schedlab.frameworks.importing import origin_format
from schedlab.frameworks.stored import causes_in
from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan import stretching
from schedlab.runs.plan.clocks import pairings
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.figures import DEVICES, counts_of_steps, figures_of
from schedlab.runs.plan.pairing import Pairing, distinct, rows_of
from schedlab.schedules.clocks import MissingFigure

Measure = Callable[["Filled"], float]
_MOST_NAMES = 4
_LARGEST = 10**10
_MOST_DEVICES = 4096
_SCRIPT_READINGS, _CONFIG_READINGS = 6, 40
"""For one value. A script takes far longer to read than a config."""
_ROUNDS = 3
_LEAP = 30
_FLAT_LONGEST = 100
"""A rate that does not move is not put down to a run of more than so many times the planned length."""


@dataclass(frozen=True)
class Filled:
    """A design with values for some of its open settings."""

    design: Design
    name: str
    """That of the rate."""
    values: Mapping[str, int] = field(default_factory=dict)
    is_by_the_end: bool = False
    """Whether they rest on taking the log's last row for the end of the run."""
    is_by_the_epochs: bool = False
    """Whether they give one of the lengths that the log's epochs allow."""

    @property
    def curve(self) -> PlannedCurve:
        return PlannedCurve(self.name, self.design.schedules[self.name])

    @property
    def length(self) -> int:
        return self.design.schedules[self.name].length

    @property
    def updates_per_epoch(self) -> float:
        try:
            return float(self.design.run.ratio("epochs", "updates"))
        except MissingFigure:
            return math.nan

    def pairing(self, rate: LoggedRate) -> Pairing | None:
        return next(iter(pairings(self.design, self.curve, rate)), None)


class Filler:
    """Reads the plan's source again, with other values for its open settings."""

    def __init__(self, design: Design, name: str, rate: LoggedRate) -> None:
        self.rate = rate
        self.as_read = Filled(design, name)
        self.open = _open_settings(design)
        format = origin_format(design)
        self.is_config = format is not None and format.syntax != "python"

    def given(self, start: Filled, name: str, value: int) -> Filled | None:
        """None if the source cannot be read so, or if that brings a mistake which the plan did not have."""
        values = {**start.values, name: value}
        before = self.as_read.design
        try:
            design = with_given(before, values)
        except InputError:
            return None
        if design.origin is None or before.origin is None or start.name not in design.schedules:
            return None
        if design.schedules[start.name].failure(2):
            return None
        if DEVICES.search(name) and causes_in(design.origin) - causes_in(before.origin):
            return None
        return Filled(design, start.name, values)

    @cached_property
    def _doubled(self) -> dict[str, Filled | None]:
        """A reading for each open setting, with that one changed."""
        return {name: self.given(self.as_read, name, 2 * value + 1) for name, value in self.open.items()}

    def moving(self, measure: Measure) -> list[str]:
        """The open settings that change this measure."""
        now = measure(self.as_read)
        return [name for name, other in self._doubled.items() if other and abs(measure(other) - now) > 1e-3 * now]

    @property
    def is_length_open(self) -> bool:
        """Whether only the data can tell the run's length."""
        return any(name in self.placeholders for name in self.moving(_length))

    @property
    def placeholders(self) -> list[str]:
        return [each.name for each in self.as_read.design.assumptions if each.kind == "placeholder"]

    def solved(self, start: Filled, name: str, measure: Measure, target: float) -> Filled:
        """The reading whose measure is closest to the target. The measure only rises with the setting, or falls."""
        first = start.values.get(name, self.open[name])
        tried = {first: start}
        most = _MOST_DEVICES if DEVICES.search(name) else _LARGEST
        guess = 2 * first + 1
        for count in range(_CONFIG_READINGS if self.is_config else _SCRIPT_READINGS):
            if guess in tried or any(abs(measure(each) - target) <= 1e-9 * target for each in tried.values()):
                break
            if (filled := self.given(start, name, guess)) is None:
                guess = round(math.sqrt(guess * first))
                continue
            tried[guess] = filled
            measures = {value: measure(each) for value, each in tried.items()}
            guess = min(max(_next_guess(measures, target, halves=count > 4 and count % 2 == 1), 1), most)
        return min(tried.values(), key=lambda each: np.nan_to_num(abs(measure(each) - target), nan=math.inf))

    def with_length(self, length: float, start: Filled | None = None) -> Filled:
        """By the first setting that gives it. The data come before the devices."""
        start = start or self.as_read
        found = [start]
        for name in self.moving(_length):
            if abs(found[-1].length - length) > 0.01 * length or found[-1] is start:
                found.append(self.solved(start, name, _length, length))
        return min(found, key=lambda each: abs(each.length - length))

    def as_stated(self) -> Filled | None:
        """With the run's length or its epoch's, if the log states one. A run of more epochs is still a difference."""
        rate, start = self.rate, self.as_read
        clock = start.design.schedules[start.name].clock
        if clock == "epochs":
            return None
        if rate.length and rate.clock == clock and self.moving(_length):
            planned_epochs, logged_epochs = start.length / start.updates_per_epoch, rate.stated.get("epochs")
            has_epochs = bool(logged_epochs and self.moving(_updates_per_epoch))
            if logged_epochs and has_epochs and abs(math.ceil(planned_epochs - 0.01) - logged_epochs) > 0.5:
                return self.with_length(rate.length * planned_epochs / logged_epochs)
            return self.with_length(rate.length)
        if rate.updates_per_epoch and (names := self.moving(_updates_per_epoch)):
            return self.solved(start, names[0], _updates_per_epoch, rate.updates_per_epoch)
        return None

    def by_the_end(self) -> Iterator[Filled]:
        """With a run that ends at the log's last row, or before the next would come."""
        pairing = self.as_read.pairing(self.rate)
        if pairing is None or self.rate.clock == "epochs" or not self.moving(_length):
            return
        last = self.rate.points.steps[-1]
        spacing = pairing.spacing / pairing.unit
        for length in dict.fromkeys([last + 1, last, last + spacing]):
            filled = self.with_length(max(length, 1))
            yield replace(filled, is_by_the_end=True)

    def by_the_shape(self, start: Filled) -> Iterator[Filled]:
        """With the length that the logged curve heads for. Each fit starts from the reading before it."""
        for _ in range(3 if self.rate.clock != "epochs" and self.moving(_length) else 0):
            if (pairing := start.pairing(self.rate)) is None:
                return
            length = stretching.likeliest_length(pairing)
            if distinct(pairing.values) < 2:
                length = min(length, _FLAT_LONGEST * self.as_read.length)
            filled = self.with_length(round(length), start)
            if filled.length == start.length:
                return
            yield (start := filled)

    def by_the_epochs(self, shaped: Filled) -> Iterator[Filled]:
        """With a run that the log's epochs allow, where the curve heads for one that they rule out."""
        fewest, most = self.rate.epoch_lengths or (0, math.inf)
        if not shaped.values or not (shaped.updates_per_epoch < fewest - 1 or shaped.updates_per_epoch > most + 1):
            return
        counts = counts_of_steps(figures_of(shaped.design))
        factors = [*counts, *(1 / count for count in counts), (fewest + most) / 2 / shaped.updates_per_epoch]
        for factor in factors:
            if fewest - 1 <= shaped.updates_per_epoch * factor <= most + 1 and math.isfinite(factor):
                yield replace(self.with_length(round(shaped.length * factor)), is_by_the_epochs=True)

    def by_the_values(self, start: Filled, keeps_length: bool = False) -> Iterator[Filled]:
        """With a setting that gives a late row, which tells the peak. In a config another then gives the first row."""
        values = self.rate.points.values
        late = int(values.argmax() + len(values)) // 2
        of_the_length, of_the_peak = self.moving(_length), self.moving(_peak)
        names = [name for name in self.open if name in of_the_peak or name in of_the_length]
        names = [name for name in names if not (keeps_length and name in of_the_length)]
        for name in names if self.is_config else [name for name in names if name in of_the_peak]:
            filled = self.solved(start, name, self._value_at(late), values[late])
            yield filled
            for other in names if self.is_config else ():
                both = filled
                for _ in range(_ROUNDS):
                    yield (both := self.solved(both, other, self._value_at(0), values[0]))
                    both = self.solved(both, name, self._value_at(late), values[late])

    def moving_the_shape(self) -> list[str]:
        """The placeholders that change the curve, and neither its length nor its peak."""
        others = [*self.moving(_length), *self.moving(_peak)]
        return [name for name in self.moving(_area) if name in self.placeholders and name not in others]

    def by_the_mean(self, start: Filled) -> Iterator[Filled]:
        """With a setting under which the rows have their logged mean, as the length of a warm-up in epochs does."""

        def mean(filled: Filled) -> float:
            pairing = filled.pairing(few)
            return math.nan if pairing is None else float(np.mean(pairing.planned(0)))

        few = rows_of(self.rate, np.arange(0, len(self.rate.logged_steps), len(self.rate.logged_steps) // 200 + 1))
        for name in self.moving_the_shape():
            if (pairing := start.pairing(self.rate)) and pairing.curve.top:
                yield self.solved(start, name, _top, stretching.closest(pairing, stretching.Stretch.with_warmup).top)
            yield self.solved(start, name, mean, float(few.points.values.mean()))

    def _value_at(self, row: int) -> Measure:
        count = len(self.rate.logged_steps)
        kept = np.unique([0, row, max(count - 2, 0), count - 1])
        few = rows_of(self.rate, kept)

        def planned(filled: Filled) -> float:
            pairing = filled.pairing(few)
            return math.nan if pairing is None else float(pairing.planned(pairing.shifts[0])[kept.searchsorted(row)])

        return planned


def _length(filled: Filled) -> float:
    return filled.length


def _updates_per_epoch(filled: Filled) -> float:
    return filled.updates_per_epoch


def _top(filled: Filled) -> float:
    return filled.curve.top


def _area(filled: Filled) -> float:
    """The values, weighted towards the start, so that a longer warm-up does not make up for a later decay."""
    table = filled.curve.table
    return float(np.sum(table.values / (table.steps + 1)))


def _peak(filled: Filled) -> float:
    return float(f"{filled.curve.peak:.2g}")


def _open_settings(design: Design) -> dict[str, int]:
    """The placeholders, and then a number of devices that nobody has stated."""
    settings = settings_of(design.origin) if design.origin else {}
    guessed = [each.name for each in design.assumptions if each.kind == "placeholder"]
    unstated = [each.name for each in design.assumptions if each.kind == "default" and each.value == "1"]
    names = [*sorted(guessed, key=lambda name: bool(DEVICES.search(name))), *filter(DEVICES.search, unstated)]
    counts = {name: int(settings[name]) for name in names if isinstance(settings.get(name), int)}
    return dict([(name, count) for name, count in counts.items() if count > 0][:_MOST_NAMES])


def _next_guess(measures: Mapping[int, float], target: float, halves: bool) -> int:
    """Along a line through two readings, on log scales: those on both sides of the target, or else the outermost."""
    misses = {value: math.log(max(measure, 1e-30) / max(target, 1e-30)) for value, measure in sorted(measures.items())}
    values = [value for value, miss in misses.items() if math.isfinite(miss)] or list(misses)
    around = [(low, high) for low, high in pairwise(values) if misses[low] * misses[high] < 0]
    low, high = around[0] if around else (values[0], values[-1])
    if low == high or misses[low] == misses[high]:
        return high * _LEAP if high < _LARGEST / _LEAP**2 else 1
    slope = (misses[high] - misses[low]) / math.log(high / low)
    nearest = min(low, high, key=lambda value: abs(misses[value]))
    furthest = math.log(_LARGEST if abs(slope) > 0.5 else _LEAP)
    guess = nearest * math.exp(min(max(-misses[nearest] / slope, -furthest), furthest))
    if around:
        return min(max(round(math.sqrt(low * high) if halves else guess), low + 1), high - 1)
    return round(guess) if round(guess) not in measures else round(guess) + (1 if guess > nearest else -1)
