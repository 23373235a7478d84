"""The simplest account of a logged rate: it agrees with the plan, one thing differs, or nothing fits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_value
from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan import diagnosis, groups, sentences, stepping
from schedlab.runs.plan.clocks import pairings, planned_curves
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.diagnosis import Evidence
from schedlab.runs.plan.explanation import Explanation
from schedlab.runs.plan.figures import figures_of, may_skip_updates
from schedlab.runs.plan.pairing import Pairing, rows_of, whole
from schedlab.runs.plan.placeholders import Filled, Filler
from schedlab.runs.plan.verdict import Comparison
from schedlab.schedules.torch.plateau import ReduceLROnPlateau

_SLIGHT = 0.01
"""A peak or a length that is this close to the planned one is no difference."""
_FEWEST_ROWS = 4
_MOST_ROWS = 10_000
_DENSE = 300
_NARROW = 1.5
"""A fault of the clock changes a length by a factor of 2 or more, so epochs that are known this well rule it out."""
_FIT_MUCH = ("restarted", "shifted", "other-floor")
"""These causes also fit a log that is only a few steps off its plan."""


class _Trial(NamedTuple):
    """The plan under some values for its placeholders, with the log laid over it in one way."""

    filled: Filled
    pairing: Pairing


class Search:
    def __init__(self, design: Design, name: str, rate: LoggedRate) -> None:
        self.rate = rate
        self.filler = Filler(design, name, rate)
        self.as_read = self.filler.as_read
        self.trials: list[_Trial] = []
        """Those that did not agree, in the order in which they were tried."""

    def comparison(self) -> Comparison:
        schedule = self.as_read.design.schedules[self.as_read.name]
        if schedule.failure(2):
            return Comparison("undecided", sentences.RAISES, self.rate, self.as_read)
        if any(isinstance(stage, ReduceLROnPlateau) for _, stage in schedule.live.walk()):
            return self._undecided(sentences.WATCHES_A_METRIC, self.as_read.pairing(self.rate))
        for trial in self._trials():
            if trial.pairing.agrees and not (trial.pairing.curve.group and groups.unmatched(*trial, self.rate)[0]):
                return self._agreement(trial)
            self.trials.append(trial)
        if not self.trials:
            return self._undecided(sentences.no_common_clock(self.as_read, self.rate), None)
        if len(self.rate.logged_steps) > _MOST_ROWS and (found := self._of_fewer_rows()).verdict == "differs":
            return found
        skipped = self._with_skipped_updates() if may_skip_updates(self.as_read.design) else None
        return skipped or self._exact_cause() or self._near_agreement() or self._fitted_cause() or self._unexplained()

    def _of_fewer_rows(self) -> Comparison:
        """The cause is told from a share of a long log's rows. Those at its ends and at the parting are all kept."""
        count = len(self.rate.logged_steps)
        partings = [each.pairing.first_miss or 0 for each in self._suspects[:2]]
        dense = [np.arange(row - _DENSE, row + _DENSE) for row in (0, count, *partings)]
        kept = np.unique(np.concatenate([np.linspace(0, count - 1, _MOST_ROWS // 2).astype(np.intp), *dense]))
        fewer = rows_of(self.rate, kept[(kept >= 0) & (kept < count)])
        return Search(self.as_read.design, self.as_read.name, fewer).comparison()

    @cached_property
    def _stated(self) -> Filled | None:
        return self.filler.as_stated()

    def _fillings(self) -> Iterator[Filled]:
        """What the log states overrules any guess. Each reading of the source is made only if those before it fail."""
        filler, start = self.filler, self.as_read
        if self._stated:
            yield self._stated
            yield from filler.by_the_values(self._stated, keeps_length=True)
            return
        yield start
        yield from filler.by_the_end()
        shaped = start
        for shaped in filler.by_the_shape(start):
            yield shaped
        yield from filler.by_the_epochs(shaped)
        yield from filler.by_the_values(start)

    def _trials(self) -> Iterator[_Trial]:
        tried = []
        for filled in self._fillings():
            if filled.values not in tried:
                tried.append(filled.values)
                curves = planned_curves(filled.design, filled.name)
                trials = (
                    _Trial(filled, each) for curve in curves for each in pairings(filled.design, curve, self.rate)
                )
                yield from filter(self._suits_the_epochs, trials)

    def _suits_the_epochs(self, trial: _Trial) -> bool:
        """Whether an epoch of the filled plan is as long as the log's own epochs allow."""
        if self.rate.epoch_lengths is None or not trial.filled.values or self._stated:
            return True
        fewest, most = (length * trial.pairing.unit for length in self.rate.epoch_lengths)
        each_epoch = trial.filled.updates_per_epoch
        return trial.pairing.curve.schedule.clock != "updates" or not (each_epoch < fewest - 1 or each_epoch > most + 1)

    def _undecided(self, message: str, pairing: Pairing | None) -> Comparison:
        return Comparison("undecided", message, self.rate, self.as_read, pairing)

    def _agreement(self, trial: _Trial, but: str = "") -> Comparison:
        """An agreement that a wrong run would give too leaves the question open."""
        filled, pairing = trial
        if pairing.doubt or not pairing.tests_the_plan or self._has_few_rows(trial):
            return self._undecided(sentences.undecided(pairing, self.rate), pairing)
        if self._may_hide_the_pace(trial):
            return Comparison("undecided", sentences.if_so_long(filled, pairing), self.rate, filled, pairing)
        unplanned, unlogged = groups.unmatched(filled, pairing, self.rate)
        if unplanned and unlogged:
            return self._of_another_group(trial, unplanned[0], unlogged[0])
        if pairing.curve.group:
            return self._undecided(sentences.of_a_later_group(pairing), pairing)
        message = sentences.agreement(filled, pairing, self.rate, but, unplanned)
        return Comparison("agrees", message, self.rate, filled, pairing)

    def _has_few_rows(self, trial: _Trial) -> bool:
        """A row or two can be made to agree by the choice of a placeholder, of a clock or of a place in the epoch."""
        is_fitted = trial.pairing.assumed or trial.pairing.unit > 1 or (trial.filled.values and not self._stated)
        return bool(is_fitted) and len(trial.pairing.values) < min(
            _FEWEST_ROWS, trial.pairing.curve.length / trial.pairing.unit
        )

    def _of_another_group(self, trial: _Trial, name: str, curve: PlannedCurve) -> Comparison:
        """The main rate agrees. Another of the log's groups is held against the planned curve that no group has."""
        rate = groups.as_rate(self.rate, name)
        pairing = Pairing.of(curve, rate, trial.pairing.unit)
        evidence = self._evidence(trial)
        found = diagnosis.exact_explanations(pairing, evidence) or [Explanation("unknown")]
        row = pairing.first_miss or 0
        said = sentences.difference(trial.filled, pairing, rate, row, found, evidence.figures)
        return Comparison("differs", sentences.of_one_group(name, said), rate, trial.filled, pairing, tuple(found), row)

    def _may_hide_the_pace(self, trial: _Trial) -> bool:
        """Where the curve alone tells the run's length, the log's epochs, its end or a fixed warm-up confirm it."""
        filled, pairing = trial
        fewest, most = self.rate.epoch_lengths or (0, np.inf)
        is_by_the_shape = filled.length != self.as_read.length and not self._stated and self.rate.clock != "epochs"
        if not is_by_the_shape or pairing.ends_at(filled.length) or most < _NARROW * fewest:
            return False
        planned_top = PlannedCurve(filled.name, self.as_read.design.schedules[filled.name]).top
        return not (planned_top and planned_top == pairing.curve.top)

    def _evidence(self, trial: _Trial) -> Evidence:
        rate, filled = self.rate, trial.filled
        is_open = not self._stated and not filled.is_by_the_epochs and self.filler.is_length_open
        is_implied = filled.values and filled.updates_per_epoch > 1
        each_epoch = rate.updates_per_epoch or (filled.updates_per_epoch if is_implied else None)
        length = rate.length * trial.pairing.unit if rate.length else None
        return Evidence(figures_of(filled.design, each_epoch), length, is_open, bool(rate.resumes))

    @cached_property
    def _suspects(self) -> list[_Trial]:
        """The trials to explain the log from. Values that were fitted to a faulty log would hide its fault."""
        first = self.trials[0].filled
        placeholders = set(self.filler.placeholders)

        def is_sound(filled: Filled) -> bool:
            is_told = filled.is_by_the_end or filled.is_by_the_epochs or self.rate.clock == "epochs"
            return filled is first or (is_told and filled.values.keys() <= placeholders)

        suspects = [each for each in self.trials if is_sound(each.filled) and not each.pairing.doubt]
        if self.filler.is_length_open:
            suspects.sort(key=lambda each: not (each.filled.is_by_the_end or each.filled.is_by_the_epochs))
        return suspects or self.trials[:1]

    def _exact_cause(self) -> Comparison | None:
        if relaid := self._laid_out_anew(self._suspects[0]):
            return self._difference(self._suspects[0], [relaid])
        for trial in self._suspects:
            evidence = self._evidence(trial)
            if exact := diagnosis.exact_explanations(trial.pairing, evidence):
                near = self._near_agreement() if exact[0].cause in _FIT_MUCH else None
                return near or self._difference(
                    trial, [*exact, *diagnosis.fitted_explanations(trial.pairing, evidence)]
                )
        return None

    def _laid_out_anew(self, trial: _Trial) -> Explanation | None:
        """The plan's own source for the length that the log states, if that is another, and gives the log."""
        filled, pairing = trial
        length = round((self.rate.length or 0) * pairing.unit)
        if not length or abs(length / filled.length - 1) < _SLIGHT:
            return None
        try:
            schedule = with_value(filled.design, filled.name, "length", length).schedules[filled.name]
        except InputError:
            return None
        curve = PlannedCurve(filled.name, schedule)
        relaid = replace(pairing, curve=curve)
        if schedule.failure(2) or not relaid.is_near or not relaid.tests_the_plan:
            return None
        return Explanation("other-length", length / filled.length, lambda places: curve.at(whole(places)), (length,))

    def _within_the_run(self) -> list[_Trial]:
        others = [each for each in self.trials if not each.pairing.curve.group]
        return [each for each in others if not each.pairing.overruns and not each.pairing.doubt]

    def _with_skipped_updates(self) -> Comparison | None:
        for trial in self._within_the_run():
            if (skipped := stepping.skipped_updates(trial.pairing)) and skipped > 1:
                return self._agreement(trial, sentences.behind(skipped))
        return None

    def _near_agreement(self) -> Comparison | None:
        for trial in sorted(self._within_the_run(), key=lambda each: each.pairing.gap):
            if trial.pairing.is_near:
                return self._agreement(trial, sentences.nearly(trial.pairing))
        return self._with_skipped_updates()

    def _of_the_main_curve(self) -> list[_Trial]:
        name = self.as_read.name
        main = [each for each in self._suspects if (each.pairing.curve.name, each.pairing.curve.group) == (name, 0)]
        return main or self._suspects

    def _fitted_cause(self) -> Comparison | None:
        for trial in self._of_the_main_curve():
            if found := diagnosis.fitted_explanations(trial.pairing, self._evidence(trial)):
                return self._difference(trial, found)
        return None

    def _unexplained(self) -> Comparison:
        trial = min(self._of_the_main_curve(), key=lambda each: each.pairing.gap)
        if trial.pairing.is_guessed:
            return self._undecided(sentences.no_common_clock(trial.filled, self.rate), trial.pairing)
        return self._difference(trial, [Explanation("unknown")])

    def _difference(self, trial: _Trial, found: list[Explanation]) -> Comparison:
        filled, pairing = trial
        evidence = self._evidence(trial)
        found = diagnosis.in_order(pairing, evidence, found)
        first = found[0]
        if (
            pairing.assumed
            and not pairing.ends_at(filled.length)
            and any(each.pairing.outlasts for each in self.trials)
        ):
            found = found if first.cause == "outlasted" else [*found, Explanation("outlasted")]
        if first.cause in ("other-peak", "other-length") and first.peak_factor is None:
            if abs((first.factor or 0) - 1) < _SLIGHT:
                return self._agreement(trial, sentences.nearly(pairing))
            if evidence.is_length_open and first.steps and pairing.places[-1] <= first.steps[0] + pairing.spacing:
                return self._undecided(sentences.if_about_so_long(first.steps[0], pairing), pairing)
        if first.cause == "other-warmup" and abs(first.steps[1] - first.steps[0]) < 1.5:
            return self._agreement(trial, sentences.nearly(pairing))
        if evidence.is_length_open and len(pairing.values) < _FEWEST_ROWS and first.cause != "never-stepped":
            return self._undecided(sentences.FEW_ROWS, pairing)
        row = pairing.first_miss
        if row is None:
            row = min(
                int(np.searchsorted(whole(pairing.places), pairing.curve.length, "right")), len(pairing.places) - 1
            )
        message = sentences.difference(filled, pairing, self.rate, row, found, evidence.figures)
        return Comparison("differs", message, self.rate, filled, pairing, tuple(found), row)
