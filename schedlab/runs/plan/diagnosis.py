"""The changes of a plan that explain a log, the simplest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from schedlab.runs.plan import drops, levels, restarts, stepping
from schedlab.runs.plan.explanation import Explanation
from schedlab.runs.plan.figures import Figure, counts_of_steps
from schedlab.runs.plan.pairing import Pairing, distinct, whole
from schedlab.runs.plan.stretching import Stretch, closest

_WHOLE = 0.03
"""A length that differs from that of the run by less than this share is taken for it."""


@dataclass(frozen=True)
class Evidence:
    """What is known beside the rows."""

    figures: Sequence[Figure]
    length: float | None
    """The run's length in the plan's steps, if the log states it."""
    is_length_open: bool
    """Whether the run may have any length, so that another one is no difference."""
    is_resumed: bool


def exact_explanations(pairing: Pairing, evidence: Evidence) -> list[Explanation]:
    """Those that give every row to its last digit."""
    if pairing.first_miss is None:
        return []
    if never := stepping.never_stepped(pairing):
        is_over = pairing.places[-1] + pairing.spacing >= pairing.curve.length
        is_sure = is_over and distinct(pairing.curve.at(whole(pairing.probe.places / 4))) > 1
        return [never] if is_sure else [never, Explanation("stepped-too-rarely")]
    of_levels = [levels.other_peak(pairing), levels.other_floor(pairing)]
    if pairing.is_guessed:
        is_past_the_warmup = distinct(pairing.values[pairing.places > pairing.curve.top]) > 3
        return [each for each in of_levels if each and is_past_the_warmup]
    sizes = [each.value for each in evidence.figures] + [round(max(pairing.unit, 1 / pairing.unit))]
    of_the_clock = [stepping.too_often(pairing, sizes), stepping.too_rarely(pairing, sizes)]
    restart = restarts.restarted(pairing)
    ordered = [restart, *of_the_clock] if evidence.is_resumed else [*of_the_clock, restart]
    if len(pairing.values) == 1 and any(of_the_clock):
        return [each for each in (*of_the_clock, Explanation("other-peak")) if each]
    if pairing.curve.has_few_levels and not (restart and (evidence.is_resumed or _rises_again(pairing))):
        # Drops that only come late are more often a setting than a resume.
        ordered = [*of_the_clock, drops.at_another_pace(pairing) or drops.other_milestones(pairing), restart]
    ordered += [stepping.stopped(pairing), of_levels[0], restarts.shifted(pairing), of_levels[1]]
    return [each for each in ordered if each]


def _rises_again(pairing: Pairing) -> bool:
    return bool(np.any(np.diff(pairing.values[(pairing.first_miss or 1) - 1 :]) > 0))


def _outlasted(pairing: Pairing, evidence: Evidence) -> Explanation:
    """The rows keep to the plan, and go on long after it."""
    length = evidence.length or pairing.places[-1] + pairing.spacing / 2
    return Explanation(
        "outlasted", length / pairing.curve.length, lambda places: pairing.curve.at(whole(places)), (length,)
    )


def fitted_explanations(pairing: Pairing, evidence: Evidence) -> list[Explanation]:
    """Those with another length or warm-up. One change comes before two."""
    if pairing.is_guessed:
        return []
    if pairing.first_miss is None:
        return [_outlasted(pairing, evidence)]
    if pairing.curve.has_few_levels:  # Any length fits a few drops to within a step.
        return list(_with_another_peak(pairing))
    found = [
        *filter(None, [stepping.about_too_often(pairing, counts_of_steps(evidence.figures))]),
        *_with_one_change(pairing, evidence),
    ]
    return found or list(islice(_with_two_changes(pairing, evidence), 1)) or list(_unevenly_slow(pairing))


def _with_one_change(pairing: Pairing, evidence: Evidence) -> Iterator[Explanation]:
    has_warmup = bool(pairing.curve.top)
    if (stretch := closest(pairing, Stretch.with_length)).fits(1):
        yield _of_length(stretch) if has_warmup else _of_pace(stretch, evidence)
    elif has_warmup and (stretch := closest(pairing, Stretch.with_pace)).fits(1):
        yield _of_pace(stretch, evidence)
    if (stretch := closest(pairing, Stretch.with_warmup)).fits(1):
        yield _of_warmup(stretch)


def _with_another_peak(pairing: Pairing) -> Iterator[Explanation]:
    if (stretch := closest(pairing, Stretch.with_gain, is_gain_free=True)).fits(2):
        yield Explanation("other-peak", stretch.gain, stretch.rate_at)


def _with_two_changes(pairing: Pairing, evidence: Evidence) -> Iterator[Explanation]:
    curve = pairing.curve
    yield from _with_another_peak(pairing)
    if (stretch := closest(pairing, Stretch.with_both)).fits(3):
        in_proportion = curve.origin + (curve.top - curve.origin) * stretch.length / curve.length
        if abs(stretch.top - in_proportion) <= 1.5 + 0.01 * in_proportion:
            yield _of_pace(stretch, evidence)
        elif abs(stretch.top - curve.top) <= 1.5:
            yield _of_length(stretch)
        elif evidence.is_length_open or abs(stretch.length / curve.length - 1) < 0.02:
            yield _of_warmup(stretch)
    for change in (Stretch.with_length, Stretch.with_pace):
        stretch = closest(pairing, change, is_gain_free=True)
        if stretch.fits(3) and evidence.is_length_open:
            yield Explanation("other-peak", stretch.gain, stretch.rate_at)
        elif stretch.fits(3):
            yield replace(_of_length(stretch), peak_factor=stretch.gain)


def _unevenly_slow(pairing: Pairing) -> Iterator[Explanation]:
    """A count of every few updates may start anew in each epoch. The scheduler is then within a step of one pace."""
    stretch = closest(pairing, Stretch.with_pace)
    times = stretch.length / pairing.curve.length
    if (
        times > 1.5
        and distinct(pairing.values) > 5
        and replace(pairing, places=pairing.places / times).is_within(-2, 2)
    ):
        yield Explanation("stepped-too-rarely", round(times), stretch.rate_at)


def _of_length(stretch: Stretch) -> Explanation:
    factor = stretch.length / stretch.pairing.curve.length
    return Explanation("other-length", factor, stretch.rate_at, (stretch.length,))


def _of_warmup(stretch: Stretch) -> Explanation:
    curve = stretch.pairing.curve
    logged, planned = stretch.top - curve.origin, curve.top - curve.origin if curve.top else 0
    return Explanation("other-warmup", logged / planned if planned else None, stretch.rate_at, (planned, logged))


def _of_pace(stretch: Stretch, evidence: Evidence) -> Explanation:
    """All of the schedule is quicker or slower. If its run goes on long after it, it is stepped too often."""
    times = stretch.pairing.curve.length / stretch.length
    is_whole = times > 1.5 and abs(times / round(times) - 1) < 0.005 + 1.5 / stretch.length
    if is_whole and not _run_has(stretch.length, stretch.pairing, evidence):
        return Explanation("stepped-too-often", round(times), stretch.rate_at)
    return _of_length(stretch)


def _run_has(length: float, pairing: Pairing, evidence: Evidence) -> bool:
    """Whether the log shows that its run is this long."""
    return abs(evidence.length / length - 1) < _WHOLE if evidence.length else pairing.ends_at(length)


def in_order(pairing: Pairing, evidence: Evidence, found: list[Explanation]) -> list[Explanation]:
    """Each cause once, the likeliest first."""
    found = _with_other_length(pairing, evidence, found)
    causes = [each.cause for each in found]
    return [each for index, each in enumerate(found) if each.cause not in causes[:index]]


def _with_other_length(pairing: Pairing, evidence: Evidence, found: list[Explanation]) -> list[Explanation]:
    """A scheduler at another pace has the curve of a shorter or a longer run. The run's own length tells which."""
    first, planned = found[0], pairing.curve.length
    if first.cause not in ("stepped-too-often", "stepped-too-rarely") or not first.factor:
        return found
    times = first.factor if first.cause == "stepped-too-rarely" else 1 / first.factor
    if times > 1 and pairing.spacing < times and not np.all(np.diff(pairing.values)):
        return found  # Only a scheduler that waits gives stairs.
    stretched = Explanation("other-length", times, first.rate_at, (planned * times,))
    is_of_the_set_up = first.factor in counts_of_steps(evidence.figures) and times < 1 and not evidence.length
    if is_of_the_set_up and _run_has(planned * times, pairing, evidence):
        return [*found, stretched]  # Some schedulers raise at their end, and so end the run there.
    if _run_has(planned * times, pairing, evidence) or (times > 1 and pairing.overruns):
        return [stretched] if evidence.length else [stretched, *found[1:]]
    is_ruled_out = _run_has(planned, pairing, evidence) or pairing.places[-1] > planned * times + pairing.spacing
    return found if is_ruled_out else [*found, stretched]
