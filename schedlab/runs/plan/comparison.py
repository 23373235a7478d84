"""Whether each rate of a log is the planned one. The log fills the plan's placeholders on the way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

import numpy as np

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_value
from schedlab.logs import Trace
from schedlab.logs.rates import LoggedRate, logged_rates
from schedlab.runs.behavior_facts import logged_name
from schedlab.runs.plan import diagnosis, sentences, stepping
from schedlab.runs.plan.clocks import pairings, planned_curves
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.diagnosis import Evidence
from schedlab.runs.plan.explanation import Cause, Explanation
from schedlab.runs.plan.figures import figures_of, may_skip_updates
from schedlab.runs.plan.pairing import Pairing, whole
from schedlab.runs.plan.placeholders import Filled, Filler
from schedlab.schedules.torch.plateau import ReduceLROnPlateau

Verdict = Literal["agrees", "differs", "undecided"]
_MOST_RATES = 50
_SLIGHT = 0.01
"""A peak or a length that is this close to the planned one is no difference."""
_FEWEST = 4
"""Fewer rows than this can be made to agree by the choice of a placeholder or of a clock."""


@dataclass(frozen=True)
class Comparison:
    """One logged rate against its plan."""

    verdict: Verdict
    message: str
    rate: LoggedRate = field(repr=False)
    filled: Filled = field(repr=False)
    """The plan, with the values that the log implies."""
    pairing: Pairing | None = field(default=None, repr=False)
    """None if nothing ties the log's steps to the plan's clock."""
    explanations: tuple[Explanation, ...] = ()
    """Each gives the logged rows. The first is the likeliest."""
    row: int | None = None
    """The first that is not the plan's."""

    @property
    def step(self) -> int | None:
        """The log's own step at which the two part."""
        return None if self.row is None else int(self.rate.logged_steps[self.row])

    @property
    def cause(self) -> Cause | None:
        return self.explanations[0].cause if self.explanations else None

    @property
    def factor(self) -> float | None:
        factor = self.explanations[0].factor if self.explanations else None
        return None if factor is None else float(f"{factor:.4g}")

    @property
    def others(self) -> tuple[Cause, ...]:
        """The other causes that the rows cannot rule out."""
        return tuple(each.cause for each in self.explanations[1:])

    @property
    def implied(self) -> Mapping[str, int]:
        """The values that the log gives to the plan's placeholders."""
        return self.filled.values


def compare(design: Design, trace: Trace) -> list[Comparison]:
    """One for each logged rate that the design has a schedule for."""
    rates = logged_rates(trace)[:_MOST_RATES]
    planned = [(rate, name) for rate in rates if (name := _planned_name(design, rate, trace))]
    found = [_Search(design, name, rate).comparison() for rate, name in planned]
    if len(found) < 2:
        return found
    return [replace(each, message=f"{each.rate.label}: {each.message}") for each in found]


def _planned_name(design: Design, rate: LoggedRate, trace: Trace) -> str | None:
    if not design.behaviors or rate.behavior is None:
        return design.learning_rate()
    own = (name for name in design.behaviors if rate.behavior in logged_name(name, design.behaviors, trace))
    return design.learning_rate(behavior) if (behavior := next(own, None)) else None


@dataclass(frozen=True)
class _Reading:
    """The plan under some values for its placeholders, with the ways to lay the log over it."""

    filled: Filled
    pairings: list[Pairing]


class _Search:
    """From the simplest account of a log to the least simple: it agrees, one thing differs, or nothing fits."""

    def __init__(self, design: Design, name: str, rate: LoggedRate) -> None:
        self.rate = rate
        self.filler = Filler(design, name, rate)
        self.readings: list[_Reading] = []

    def comparison(self) -> Comparison:
        as_read = self.filler.as_read
        if any(isinstance(stage, ReduceLROnPlateau) for _, stage in as_read.design.schedules[as_read.name].live.walk()):
            return Comparison("undecided", sentences.WATCHES_A_METRIC, self.rate, as_read, as_read.pairing(self.rate))
        for filled in self._fillings():
            reading = self._reading(filled)
            for pairing in reading.pairings:
                if pairing.agrees:
                    return self._agreement(filled, pairing)
        if not self.readings[0].pairings:
            return Comparison("undecided", sentences.no_common_clock(as_read, self.rate), self.rate, as_read)
        return self._difference()

    def _fillings(self) -> Iterator[Filled]:
        """What the log states overrules any guess."""
        filler = self.filler
        if stated := filler.as_stated():
            return chain([stated], filler.by_the_values(stated, keeps_length=True))
        start = filler.as_read
        return chain([start], filler.by_the_end(), filler.by_the_shape(start), filler.by_the_values(start))

    def _reading(self, filled: Filled) -> _Reading:
        known = next((each for each in self.readings if each.filled.values == filled.values), None)
        if known is not None:
            return _Reading(filled, [])
        curves = planned_curves(filled.design, filled.name)
        self.readings.append(
            _Reading(filled, [each for curve in curves for each in pairings(filled.design, curve, self.rate)])
        )
        return self.readings[-1]

    def _agreement(self, filled: Filled, pairing: Pairing, but: str = "") -> Comparison:
        is_fitted = pairing.assumed or (filled.values and not self.rate.length and not self.rate.updates_per_epoch)
        if pairing.doubt or not pairing.tests_the_plan or (is_fitted and len(pairing.values) < _FEWEST):
            message = sentences.undecided(pairing, self.rate)
            return Comparison("undecided", message, self.rate, self.filler.as_read, pairing)
        message = sentences.agreement(filled, pairing, self.rate, but, self._unplanned_groups(filled, pairing))
        return Comparison("agrees", message, self.rate, filled, pairing)

    def _unplanned_groups(self, filled: Filled, pairing: Pairing) -> list[str]:
        """The log's other parameter groups that follow none of the plan's curves."""
        curves = planned_curves(filled.design, filled.name)
        share = float(np.max(self.rate.rounding / np.maximum(self.rate.points.values, 1e-300), initial=0))
        unplanned = []
        for name, points in self.rate.groups.items():
            group = replace(self.rate, points=points, rounding=np.abs(points.values) * min(10 * share, 0.05))
            if not any(Pairing.of(curve, group, pairing.unit).is_near for curve in curves):
                unplanned.append(name)
        return unplanned

    def _evidence(self, filled: Filled, pairing: Pairing) -> Evidence:
        rate = self.rate
        is_open = not rate.length and not filled.is_by_the_end and self.filler.is_length_open
        each_epoch = rate.updates_per_epoch
        if each_epoch is None and filled.values and filled.updates_per_epoch > 1:
            each_epoch = filled.updates_per_epoch
        length = rate.length * pairing.unit if rate.length else None
        return Evidence(figures_of(filled.design, each_epoch), length, is_open, bool(rate.resumes))

    def _suspects(self) -> list[tuple[Filled, Pairing]]:
        """The readings to explain the log from. A number of devices is only ever implied by a log that agrees."""
        placeholders = self.filler.placeholders
        first, *others = self.readings
        others = [each for each in others if each.filled.is_by_the_end or self.rate.clock == "epochs"]
        readings = [first, *(each for each in others if each.filled.values.keys() <= set(placeholders))]
        if self.filler.is_length_open:
            readings.sort(key=lambda each: not (each.filled.is_by_the_end or (each is first and each.filled.values)))
        return [(each.filled, pairing) for each in readings for pairing in each.pairings if not pairing.doubt]

    def _difference(self) -> Comparison:
        suspects = self._suspects() or [(self.readings[0].filled, self.readings[0].pairings[0])]
        if may_skip_updates(self.filler.as_read.design) and (skipped := self._with_skipped_updates()):
            return skipped
        if relaid := self._laid_out_anew(*suspects[0]):
            return self._explained(*suspects[0], [relaid])
        for filled, pairing in suspects:
            evidence = self._evidence(filled, pairing)
            if pairing.first_miss is not None and (exact := diagnosis.exact_explanations(pairing, evidence)):
                if exact[0].cause in ("restarted", "shifted", "other-floor") and (near := self._near_agreement()):
                    return near
                found = [*exact, *diagnosis.fitted_explanations(pairing, evidence)]
                return self._explained(filled, pairing, diagnosis.in_order(pairing, evidence, found))
        if near := self._near_agreement():
            return near
        suspects = [each for each in suspects if each[1].curve.name == each[0].name and not each[1].curve.group]
        for filled, pairing in suspects:
            evidence = self._evidence(filled, pairing)
            found = diagnosis.exact_explanations(pairing, evidence) if pairing.first_miss is None else []
            if found := found or diagnosis.fitted_explanations(pairing, evidence):
                return self._explained(filled, pairing, diagnosis.in_order(pairing, evidence, found))
        filled, pairing = min(suspects, key=lambda suspect: suspect[1].gap)
        if pairing.is_guessed:
            return Comparison("undecided", sentences.no_common_clock(filled, self.rate), self.rate, filled, pairing)
        return self._explained(filled, pairing, [Explanation("unknown")])

    def _laid_out_anew(self, filled: Filled, pairing: Pairing) -> Explanation | None:
        """The plan's own source for the length that the log states, if that is another, and gives the log."""
        length = round((self.rate.length or 0) * pairing.unit)
        if not length or abs(length / filled.length - 1) < _SLIGHT:
            return None
        try:
            schedule = with_value(filled.design, filled.name, "length", length).schedules[filled.name]
        except InputError:
            return None
        relaid = replace(pairing, curve=PlannedCurve(filled.name, schedule))
        if not relaid.is_near or not relaid.tests_the_plan:
            return None
        return Explanation(
            "other-length", length / filled.length, lambda places: relaid.curve.at(whole(places)), (length,)
        )

    def _fitting(self) -> Iterator[tuple[Filled, Pairing]]:
        for reading in self.readings:
            yield from ((reading.filled, each) for each in reading.pairings if not each.overruns and not each.doubt)

    def _with_skipped_updates(self) -> Comparison | None:
        for filled, pairing in self._fitting():
            if (skipped := stepping.skipped_updates(pairing)) and skipped > 1:
                return self._agreement(filled, pairing, sentences.behind(skipped))
        return None

    def _near_agreement(self) -> Comparison | None:
        for filled, pairing in sorted(self._fitting(), key=lambda each: each[1].gap):
            if pairing.is_near:
                return self._agreement(filled, pairing, sentences.nearly(pairing))
        return self._with_skipped_updates()

    def _explained(self, filled: Filled, pairing: Pairing, found: list[Explanation]) -> Comparison:
        first = found[0]
        is_slight = first.cause in ("other-peak", "other-length") and abs((first.factor or 0) - 1) < _SLIGHT
        is_implied = first.cause == "other-length" and self._evidence(filled, pairing).is_length_open
        is_within_run = first.steps and pairing.places[-1] <= 1.05 * first.steps[0] + pairing.unit
        if (is_slight or (is_implied and is_within_run)) and first.peak_factor is None:
            return self._agreement(filled, pairing, sentences.nearly(pairing))
        row = pairing.first_miss
        if row is None:
            row = int(np.searchsorted(whole(pairing.places), pairing.curve.length, side="right"))
        row = min(row, len(pairing.places) - 1)
        figures = self._evidence(filled, pairing).figures
        message = sentences.difference(filled, pairing, self.rate, row, found, figures)
        return Comparison("differs", message, self.rate, filled, pairing, tuple(found), row)
