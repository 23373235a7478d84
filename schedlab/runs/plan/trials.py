"""The ways to hold a log against a plan: under which values for its placeholders, and on which clock."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from schedlab.design.model import Design
from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan.clocks import pairings, planned_curves
from schedlab.runs.plan.diagnosis import Evidence
from schedlab.runs.plan.figures import figures_of
from schedlab.runs.plan.pairing import Pairing
from schedlab.runs.plan.placeholders import Filled, Filler

_NARROW = 1.5
"""A fault of the clock changes a length by a factor of 2 or more, so epochs that are known this well rule it out."""


class Trial(NamedTuple):
    """The plan under some values for its placeholders, with the log laid over it in one way."""

    filled: Filled
    pairing: Pairing


class Trials:
    """To iterate gives each trial, the likeliest first."""

    def __init__(self, design: Design, name: str, rate: LoggedRate) -> None:
        self.rate = rate
        self.filler = Filler(design, name, rate)
        self.as_read = self.filler.as_read
        self.failed: list[Trial] = []
        """Those that did not agree, in the order in which they were tried."""

    @cached_property
    def stated(self) -> Filled | None:
        return self.filler.as_stated()

    def _fillings(self) -> Iterator[Filled]:
        """What the log states overrules any guess. Each reading of the source is made only if those before it fail."""
        filler, start = self.filler, self.as_read
        if self.stated:
            yield self.stated
            yield from filler.by_the_values(self.stated, keeps_length=True)
            return
        yield start
        yield from filler.by_the_end()
        shaped = start
        for shaped in filler.by_the_shape(start):
            yield shaped
        yield from filler.by_the_epochs(shaped)
        yield from filler.by_the_values(start)
        yield from filler.by_the_mean(start)

    @property
    def is_shape_open(self) -> bool:
        """Whether a placeholder that the log does not state moves the warm-up or the drops of a fixed run."""
        return not self.stated and bool(self.filler.moving_the_shape())

    def __iter__(self) -> Iterator[Trial]:
        tried = []
        for filled in self._fillings():
            if filled.values not in tried:
                tried.append(filled.values)
                curves = planned_curves(filled.design, filled.name)
                trials = (Trial(filled, each) for curve in curves for each in pairings(filled.design, curve, self.rate))
                yield from filter(self._suits_the_epochs, trials)

    def _suits_the_epochs(self, trial: Trial) -> bool:
        """Whether an epoch of the filled plan is as long as the log's own epochs allow."""
        if self.rate.epoch_lengths is None or not trial.filled.values or self.stated:
            return True
        fewest, most = (length * trial.pairing.unit for length in self.rate.epoch_lengths)
        each_epoch = trial.filled.updates_per_epoch
        return trial.pairing.curve.schedule.clock != "updates" or not (each_epoch < fewest - 1 or each_epoch > most + 1)

    def may_hide_the_pace(self, trial: Trial) -> bool:
        """Where the curve alone tells the run's length, the log's epochs, its end or a fixed warm-up confirm it."""
        filled, pairing = trial
        fewest, most = self.rate.epoch_lengths or (0, np.inf)
        is_by_the_shape = filled.length != self.as_read.length and not self.stated and self.rate.clock != "epochs"
        if not is_by_the_shape or pairing.ends_at(filled.length) or most < _NARROW * fewest:
            return False
        planned_top = self.as_read.curve.top
        return not (planned_top and planned_top == pairing.curve.top)

    def evidence(self, trial: Trial) -> Evidence:
        rate, filled = self.rate, trial.filled
        is_open = not self.stated and not filled.is_by_the_epochs and self.filler.is_length_open
        is_implied = filled.values and filled.updates_per_epoch > 1
        each_epoch = rate.updates_per_epoch or (filled.updates_per_epoch if is_implied else None)
        length = rate.length * trial.pairing.unit if rate.length else None
        return Evidence(figures_of(filled.design, each_epoch), length, is_open, bool(rate.resumes))

    @cached_property
    def suspects(self) -> list[Trial]:
        """The trials to explain the log from. Values that were fitted to a faulty log would hide its fault."""
        first = self.failed[0].filled
        placeholders = set(self.filler.placeholders)

        def is_sound(filled: Filled) -> bool:
            is_told = filled.is_by_the_end or filled.is_by_the_epochs or self.rate.clock == "epochs"
            return filled is first or (is_told and filled.values.keys() <= placeholders)

        suspects = [each for each in self.failed if is_sound(each.filled) and not each.pairing.doubt]
        if self.filler.is_length_open:
            suspects.sort(key=lambda each: not (each.filled.is_by_the_end or each.filled.is_by_the_epochs))
        return suspects or self.failed[:1]

    def within_the_run(self) -> list[Trial]:
        others = [each for each in self.failed if not each.pairing.curve.group]
        return [each for each in others if not each.pairing.overruns and not each.pairing.doubt]

    def of_the_main_curve(self) -> list[Trial]:
        name = self.as_read.name
        main = [each for each in self.suspects if (each.pairing.curve.name, each.pairing.curve.group) == (name, 0)]
        return main or self.suspects
