"""The simplest account of a logged rate: it agrees with the plan, one thing differs, or nothing fits."""

from dataclasses import replace

import numpy as np

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_value
from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan import diagnosis, groups, sentences, stepping
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.diagnosis import Evidence
from schedlab.runs.plan.explanation import Explanation
from schedlab.runs.plan.figures import may_skip_updates
from schedlab.runs.plan.pairing import Pairing, rows_of, whole
from schedlab.runs.plan.trials import Trial, Trials
from schedlab.runs.plan.verdict import Comparison
from schedlab.schedules.torch.plateau import ReduceLROnPlateau

_SLIGHT = 0.01
"""A peak or a length that is this close to the planned one is no difference."""
_FEWEST_ROWS = 4
_MOST_ROWS = 10_000
_DENSE = 300
_OF_A_LENGTH = ("other-length", "other-warmup", "other-floor", "other-milestones", "outlasted", "unknown")
"""A wrong value for a placeholder would look like one of these."""
_FIT_MUCH = ("restarted", "shifted", "stopped", "other-floor", "other-milestones")
"""These causes also fit a log that is only a few steps off its plan."""


class Search:
    def __init__(self, design: Design, name: str, rate: LoggedRate) -> None:
        self.rate = rate
        self.trials = Trials(design, name, rate)
        self.as_read = self.trials.as_read

    def comparison(self) -> Comparison:
        schedule = self.as_read.design.schedules[self.as_read.name]
        if schedule.failure(2):
            return Comparison("undecided", sentences.RAISES, self.rate, self.as_read)
        if any(isinstance(stage, ReduceLROnPlateau) for _, stage in schedule.live.walk()):
            return self._undecided(sentences.WATCHES_A_METRIC, self.as_read.pairing(self.rate))
        for trial in self.trials:
            if trial.pairing.agrees and not (trial.pairing.curve.group and groups.unmatched(*trial, self.rate)[0]):
                return self._agreement(trial)
            self.trials.failed.append(trial)
        if not self.trials.failed:
            return self._undecided(sentences.no_common_clock(self.as_read, self.rate), None)
        if len(self.rate.logged_steps) > _MOST_ROWS and (found := self._of_fewer_rows()).verdict == "differs":
            return found
        skipped = self._with_skipped_updates() if may_skip_updates(self.as_read.design) else None
        return skipped or self._exact_cause() or self._near_agreement() or self._fitted_cause() or self._unexplained()

    def _of_fewer_rows(self) -> Comparison:
        """The cause is told from a share of a long log's rows. Those at its ends and at the parting are all kept."""
        count = len(self.rate.logged_steps)
        partings = [each.pairing.first_miss or 0 for each in self.trials.suspects[:2]]
        dense = [np.arange(row - _DENSE, row + _DENSE) for row in (0, count, *partings)]
        kept = np.unique(np.concatenate([np.linspace(0, count - 1, _MOST_ROWS // 2).astype(np.intp), *dense]))
        fewer = rows_of(self.rate, kept[(kept >= 0) & (kept < count)])
        return Search(self.as_read.design, self.as_read.name, fewer).comparison()

    def _undecided(self, message: str, pairing: Pairing | None) -> Comparison:
        return Comparison("undecided", message, self.rate, self.as_read, pairing)

    def _agreement(self, trial: Trial, but: str = "") -> Comparison:
        """An agreement that a wrong run would give too leaves the question open."""
        filled, pairing = trial
        if pairing.doubt or not pairing.tests_the_plan or self._has_few_rows(trial):
            return self._undecided(sentences.undecided(pairing, self.rate), pairing)
        if self.trials.may_hide_the_pace(trial):
            return Comparison("undecided", sentences.if_so_long(filled, pairing), self.rate, filled, pairing)
        unplanned, unlogged = groups.unmatched(filled, pairing, self.rate)
        if unplanned and unlogged:
            return self._of_another_group(trial, unplanned[0], unlogged[0])
        if pairing.curve.group:
            return self._undecided(sentences.of_a_later_group(pairing), pairing)
        message = sentences.agreement(filled, pairing, self.rate, but, unplanned)
        return Comparison("agrees", message, self.rate, filled, pairing)

    def _has_few_rows(self, trial: Trial) -> bool:
        """A row or two can be made to agree by the choice of a placeholder, of a clock or of a place in the epoch."""
        is_fitted = trial.pairing.assumed or trial.pairing.unit > 1 or (trial.filled.values and not self.trials.stated)
        return bool(is_fitted) and len(trial.pairing.values) < min(
            _FEWEST_ROWS, trial.pairing.curve.length / trial.pairing.unit
        )

    def _of_another_group(self, trial: Trial, name: str, curve: PlannedCurve) -> Comparison:
        """The main rate agrees. Another of the log's groups is held against the planned curve that no group has."""
        rate = groups.as_rate(self.rate, name)
        pairing = Pairing.of(curve, rate, trial.pairing.unit)
        evidence = self.trials.evidence(trial)
        found = diagnosis.exact_explanations(pairing, evidence) or [Explanation("unknown")]
        row = pairing.first_miss or 0
        said = sentences.difference(trial.filled, pairing, rate, row, found, evidence.figures)
        return Comparison("differs", sentences.of_one_group(name, said), rate, trial.filled, pairing, tuple(found), row)

    def _exact_cause(self) -> Comparison | None:
        if relaid := self._laid_out_anew(self.trials.suspects[0]):
            return self._difference(self.trials.suspects[0], [relaid])
        for trial in self.trials.suspects:
            evidence = self.trials.evidence(trial)
            if exact := diagnosis.exact_explanations(trial.pairing, evidence):
                near = self._near_agreement() if exact[0].cause in _FIT_MUCH else None
                return near or self._difference(
                    trial, [*exact, *diagnosis.fitted_explanations(trial.pairing, evidence)]
                )
        return None

    def _laid_out_anew(self, trial: Trial) -> Explanation | None:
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

    def _with_skipped_updates(self) -> Comparison | None:
        for trial in self.trials.within_the_run():
            if (skipped := stepping.skipped_updates(trial.pairing)) and skipped > 1:
                return self._agreement(trial, sentences.behind(skipped))
        return None

    def _near_agreement(self) -> Comparison | None:
        for trial in sorted(self.trials.within_the_run(), key=lambda each: each.pairing.gap):
            if trial.pairing.is_near:
                return self._agreement(trial, sentences.nearly(trial.pairing))
        return self._with_skipped_updates()

    def _fitted_cause(self) -> Comparison | None:
        for trial in self.trials.of_the_main_curve():
            if found := diagnosis.fitted_explanations(trial.pairing, self.trials.evidence(trial)):
                return self._difference(trial, found)
        return None

    def _unexplained(self) -> Comparison:
        trial = min(self.trials.of_the_main_curve(), key=lambda each: each.pairing.gap)
        if trial.pairing.is_guessed:
            return self._undecided(sentences.no_common_clock(trial.filled, self.rate), trial.pairing)
        return self._difference(trial, [Explanation("unknown")])

    def _difference(self, trial: Trial, found: list[Explanation]) -> Comparison:
        filled, pairing = trial
        evidence = self.trials.evidence(trial)
        found = diagnosis.in_order(pairing, evidence, found)
        first = found[0]
        if (
            pairing.assumed
            and not pairing.ends_at(filled.length)
            and any(each.pairing.outlasts for each in self.trials.failed)
        ):
            found = found if first.cause == "outlasted" else [*found, Explanation("outlasted")]
        if excused := self._excused(trial, first, evidence):
            return excused
        row = pairing.first_miss
        if row is None:
            row = min(
                int(np.searchsorted(whole(pairing.places), pairing.curve.length, "right")), len(pairing.places) - 1
            )
        message = sentences.difference(filled, pairing, self.rate, row, found, evidence.figures)
        return Comparison("differs", message, self.rate, filled, pairing, tuple(found), row)

    def _excused(self, trial: Trial, first: Explanation, evidence: Evidence) -> Comparison | None:
        """A difference that is too slight to matter, or that the plan's placeholders could account for."""
        pairing = trial.pairing
        if first.cause in ("other-peak", "other-length") and first.peak_factor is None:
            if abs((first.factor or 0) - 1) < _SLIGHT:
                return self._agreement(trial, sentences.nearly(pairing))
            if evidence.is_length_open and first.steps and pairing.places[-1] <= first.steps[0] + pairing.spacing:
                return self._undecided(sentences.if_about_so_long(first.steps[0], pairing), pairing)
        if first.cause == "other-warmup" and abs(first.steps[1] - first.steps[0]) < 1.5:
            return self._agreement(trial, sentences.nearly(pairing))
        if evidence.is_length_open and len(pairing.values) < _FEWEST_ROWS and first.cause != "never-stepped":
            return self._undecided(sentences.FEW_ROWS, pairing)
        if evidence.is_length_open and self.rate.assumed_epoch and first.cause != "never-stepped":
            return self._undecided(sentences.EPOCH_UNKNOWN, pairing)
        is_of_drops = evidence.is_length_open and first.cause == "other-milestones"
        if first.cause in _OF_A_LENGTH and (is_of_drops or self.trials.is_shape_open):
            return self._undecided(sentences.rests_on(self.trials.filler.placeholders), pairing)
        return None
