"""The ways in which a log's steps may lie on the plan's clock, the likeliest first."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from schedlab.core.arrays import Series
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan import stepping
from schedlab.runs.plan.curve import PlannedCurve
from schedlab.runs.plan.figures import figures_of
from schedlab.runs.plan.pairing import Pairing
from schedlab.schedules.clocks import UNIT_NAMES, MissingFigure
from schedlab.schedules.roles import is_learning_rate

_MOST_CURVES = 8
_MANY = 8
"""So many of a log's steps to an update are samples or tokens. Fewer may as well be a longer run."""


def planned_curves(design: Design, name: str) -> list[PlannedCurve]:
    """The rate's parameter groups, and then the design's other rates. A log may hold any of them."""
    behavior = design.schedules[name].behavior
    others = [each for each, own in design.schedules.items() if is_learning_rate(each) and own.behavior == behavior]
    return [
        PlannedCurve(each, design.schedules[each], group)
        for each in dict.fromkeys([name, *others])
        for group in range(len(design.schedules[each].bases))
    ][:_MOST_CURVES]


def pairings(design: Design, curve: PlannedCurve, rate: LoggedRate) -> list[Pairing]:
    """Those on which the log goes on after the planned run come last. Empty if nothing ties the two clocks."""
    clock = curve.schedule.clock
    rate = _with_the_plans_epochs(rate, design)
    if rate.counts_rows:
        found = list(_of_numbered_rows(curve, rate))
    elif (rate.clock, clock) == ("updates", "epochs"):
        found = list(_of_updates_in_epochs(design, curve, rate))
    elif (rate.clock, clock) == ("epochs", "updates"):
        found = list(_of_epochs_in_updates(design, curve, rate))
    elif rate.clock == clock:
        found = [Pairing.of(curve, rate), *_of_other_counts(design, curve, rate)]
    else:
        found = list(_by_the_run(design, curve, rate))
    return sorted(found, key=lambda each: (bool(each.doubt), each.overruns))


def _with_the_plans_epochs(rate: LoggedRate, design: Design) -> LoggedRate:
    """Steps that start again in each epoch do not show where one ends. The plan's epoch is taken, if it can be that."""
    if (assumed := rate.assumed_epoch) is None:
        return rate
    steps = rate.points.steps
    passed = (steps - steps[0]) // assumed + max(steps[0] - 1, 0) // assumed
    within = steps - passed * assumed
    with suppress(MissingFigure):
        planned = float(design.run.ratio("epochs", "updates"))
        if within.max() <= planned <= within.max() + np.median(np.diff(steps)):
            points = Series(within + passed * planned, rate.points.values)
            return replace(rate, points=points, slack=1, updates_per_epoch=planned)
    return replace(rate, updates_per_epoch=assumed)


def _by_the_run(design: Design, curve: PlannedCurve, rate: LoggedRate) -> Iterator[Pairing]:
    clock = curve.schedule.clock
    if not rate.is_clock_known:
        yield Pairing.of(curve, rate, assumed=f"The log's steps are taken to be {UNIT_NAMES[clock]}.")
    with suppress(MissingFigure):
        yield Pairing.of(curve, rate, float(design.run.ratio(rate.clock, clock)))


def _stated_epoch(design: Design) -> float | None:
    """The updates in an epoch, unless they rest on a placeholder."""
    with suppress(MissingFigure):
        if all(each.kind != "placeholder" for each in design.assumptions):
            return float(design.run.ratio("epochs", "updates"))
    return None


def _may_be_epochs(rate: LoggedRate) -> bool:
    """Whether the log's steps may be epochs. They are not if its rows have an epoch that lasts for several."""
    return not rate.is_clock_known and not (rate.epoch_lengths and rate.epoch_lengths[0] > 1)


def _of_other_counts(design: Design, curve: PlannedCurve, rate: LoggedRate) -> Iterator[Pairing]:
    """A column that is only called `step` may count batches, samples or epochs."""
    if rate.is_clock_known or rate.clock != "updates":
        return
    plain = Pairing.of(curve, rate)
    figures = {each.kind: each.value for each in reversed(figures_of(design))}
    batches = figures.get("accumulation", 1)
    samples = batches * figures.get("batch", 1)
    counts = {samples * figures.get("devices", 1): "samples", samples: "samples", batches: "batches"}
    has_stairs = len(plain.values) > 2 and not np.all(np.diff(plain.values[:3]))
    for end in (plain.places[-1] + plain.spacing, plain.places[-1]) if plain.overruns else ():
        if (count := round(end / curve.length)) >= _MANY or (count > plain.spacing and has_stairs):
            counts.setdefault(count, "something finer")
    for count, what in counts.items():
        if count > 1 and not plain.ends_at(curve.length):
            assumed = f"The log's steps are taken to count {what}, {count:,} to an update."
            doubt = (
                f"It does if its steps count {what}. If they count updates, the scheduler is {count:,} times too slow."
            )
            yield Pairing.of(curve, rate, 1 / count, assumed, "" if plain.overruns else doubt)
    if _may_be_epochs(rate) and (each_epoch := _stated_epoch(design)):
        by_epoch = Pairing.of(curve, rate, each_epoch, "The log's steps are taken to be epochs.")
        doubt = (
            f"It does if its steps are epochs. If they are updates, the scheduler is {each_epoch:,.0f} times too fast."
        )
        if each_epoch > 1 and not by_epoch.overruns:
            yield by_epoch if by_epoch.ends_at(curve.length) else replace(by_epoch, doubt=doubt)


def _of_updates_in_epochs(design: Design, curve: PlannedCurve, rate: LoggedRate) -> Iterator[Pairing]:
    plain = Pairing.of(curve, rate, assumed="The log's steps are taken to be epochs.")
    may_be_epochs = _may_be_epochs(rate) and not plain.overruns
    if may_be_epochs and plain.ends_at(curve.length):
        yield plain
    elif may_be_epochs:
        yield replace(plain, doubt="It does if its steps are epochs. If they are updates, each steps the scheduler.")
    if each_epoch := rate.updates_per_epoch or _stated_epoch(design):
        yield Pairing.of(curve, rate, 1 / each_epoch)
        return
    whole_run = rate.length or plain.places[-1] + plain.spacing / 2
    fewest, most = rate.epoch_lengths or (1, math.inf)
    by_the_end = int(min(max(round(whole_run / curve.length), fewest), most))
    by_the_stairs = stepping.too_rarely(_from_the_planned_start(plain), [by_the_end])
    if by_the_stairs and by_the_stairs.factor and fewest <= by_the_stairs.factor <= most:
        implied = f"The log implies {by_the_stairs.factor:,.0f} updates in an epoch."
        yield Pairing.of(curve, rate, 1 / by_the_stairs.factor, implied)
    if by_the_end > 1:
        implied = f"If the log is of the whole run, an epoch has {by_the_end:,} updates."
        if most < 2 * fewest:
            implied = f"The log's epochs imply about {by_the_end:,} updates in each."
        yield Pairing.of(curve, rate, 1 / by_the_end, implied)
    else:
        yield plain if _may_be_epochs(rate) else replace(plain, assumed="")


def _from_the_planned_start(pairing: Pairing) -> Pairing:
    """The rows as they would be with the planned peak."""
    first, planned = pairing.values[0], pairing.curve.first
    if not first or not planned or pairing.fits(planned)[0]:
        return pairing
    gain = planned / first
    return replace(pairing, values=pairing.values * gain, tolerance=2 * pairing.tolerance * gain)


def _of_epochs_in_updates(design: Design, curve: PlannedCurve, rate: LoggedRate) -> Iterator[Pairing]:
    with suppress(MissingFigure):
        yield Pairing.of(curve, rate, float(design.run.ratio("epochs", "updates")))
        return
    if rate.updates_per_epoch:
        yield Pairing.of(curve, rate, rate.updates_per_epoch)
        return
    yield from _spread_over_the_run(curve, rate, "The log implies {} updates in an epoch.")


def _of_numbered_rows(curve: PlannedCurve, rate: LoggedRate) -> Iterator[Pairing]:
    sentence = f"The log has no steps. Its rows are taken to lie {{}} {UNIT_NAMES[curve.schedule.clock]} apart."
    yield from _spread_over_the_run(curve, rate, sentence)


def _spread_over_the_run(curve: PlannedCurve, rate: LoggedRate, sentence: str) -> Iterator[Pairing]:
    """Only the values tell how far apart the rows are. So no fault of the clock can be told from them."""
    plain = Pairing.of(curve, rate)
    rows = rate.length or float(np.ceil(plain.places[-1] + 1e-9))
    by_the_end = curve.length / max(rows, 1)
    by_the_values = stepping.too_often(_from_the_planned_start(plain), [round(by_the_end)])
    units = [by_the_end, by_the_values.factor if by_the_values else None, 1 if rate.counts_rows else None]
    for unit in dict.fromkeys(filter(None, units)):
        pairing = Pairing.of(curve, rate, unit, sentence.format(show(unit, 6)))
        yield replace(pairing, is_guessed=unit != by_the_end or not (rate.length or unit == 1))
