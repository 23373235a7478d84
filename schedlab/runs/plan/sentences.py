"""What the comparison of a log with its plan says."""

from collections.abc import Sequence

import numpy as np

from schedlab.core.errors import InputError, quoted
from schedlab.core.numerals import percent, show
from schedlab.logs.rates import LoggedRate
from schedlab.logs.trace import listed
from schedlab.runs.plan.explanation import Cause, Explanation
from schedlab.runs.plan.figures import DEVICES, Figure
from schedlab.runs.plan.pairing import Pairing
from schedlab.runs.plan.placeholders import Filled
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES

WATCHES_A_METRIC = "The plan drops the rate when a metric stalls, so the log is not compared with it."
FEW_ROWS = "The log has too few rows to tell whether the run follows the plan."
EPOCH_UNKNOWN = (
    "The log's steps start again in each epoch, and neither it nor the plan tells how many one has. So it cannot tell "
    "whether the run follows the plan. Give the placeholder its real value."
)
RAISES = "torch raises at the start of this plan, so the log is not compared with it."
_ONE = {"updates": "an update", "epochs": "an epoch", "env_steps": "an environment step", "episodes": "an episode"}
_ALTERNATIVES: dict[Cause, str] = {
    "stepped-too-often": "a scheduler that is stepped too often",
    "stepped-too-rarely": "a scheduler that is stepped too rarely",
    "never-stepped": "a scheduler that is never stepped",
    "stopped": "a scheduler that is no longer stepped",
    "restarted": "a restart",
    "shifted": "a start further on in the schedule",
    "other-peak": "another peak",
    "other-floor": "another floor",
    "other-length": "another length",
    "other-warmup": "another warm-up",
    "other-milestones": "other milestones",
    "outlasted": "a run that is longer than its schedule",
}
_CURES = {
    "accumulation": "Call scheduler.step() only when the optimizer steps.",
    "devices": "Accelerate steps it once for each process, so multiply its lengths by their number.",
    "both": "Call scheduler.step() only when the optimizer steps, and multiply its lengths by the processes.",
}
_ONLY_IMPLIED = (
    "Only the logged curve implies that length, and a scheduler that is stepped at another pace would look the same. "
    "To settle it, give the placeholder its real value."
)
_SLIGHT = 0.02
_MOST_RESTARTS = 4


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _word(rate: LoggedRate) -> str:
    return "row" if rate.counts_rows else "epoch" if rate.clock == "epochs" else "step"


def _at(rate: LoggedRate, row: int) -> str:
    return f"{_word(rate)} {rate.logged_steps[row]:,.13g}"


def _in_log(step: float, pairing: Pairing, rate: LoggedRate) -> str:
    """A step of the plan, as the log counts. The row of a checkpoint itself may still have the rate before it."""
    if (miss := pairing.first_miss) and abs(pairing.places[miss] + pairing.shift - step) <= min(pairing.unit, 1):
        return f"{rate.logged_steps[miss]:,.13g}"
    offset = rate.logged_steps[-1] - rate.points.steps[-1]
    return f"{round((step - pairing.shift) / pairing.unit + offset):,}"


def _values(filled: Filled) -> str:
    return " and ".join(f"{name} = {value}" for name, value in filled.values.items())


def _implied(filled: Filled, rate: LoggedRate) -> str:
    if not filled.values:
        return ""
    values = _values(filled)
    if all(map(DEVICES.search, filled.values)):
        return f"The log implies {values}."
    schedule = filled.design.schedules[filled.name]
    run = f"a run of {schedule.length:,} {UNIT_NAMES[schedule.clock]}"
    if filled.updates_per_epoch < schedule.length and schedule.clock == "updates":
        run += f", {filled.updates_per_epoch:,.0f} in an epoch"
    if rate.clock == "epochs":
        return f"The log fits {values}, and values near that may fit too."
    return f"The log implies {run}, as with {values}."


def _of_another_curve(filled: Filled, pairing: Pairing) -> str:
    curve = pairing.curve
    if curve.name != filled.name:
        return f"The logged rate is taken for {curve.name}."
    return f"The logged rate is taken for that of parameter group {curve.group}." if curve.group else ""


def agreement(filled: Filled, pairing: Pairing, rate: LoggedRate, but: str, unplanned: Sequence[str]) -> str:
    rows = f"all {len(pairing.values):,} rows" if len(pairing.values) > 1 else "its one row"
    said = f"The run follows the plan: the logged rate agrees in {rows}, up to {_at(rate, -1)}"
    share = (pairing.places[-1] + pairing.unit) / pairing.curve.length
    if not pairing.ends_at(pairing.curve.length) and share < 1:
        said += f", which is {percent(max(share, 1e-4))} of the run"
    if not but and not rate.slack and pairing.unit == 1 and pairing.shift and not rate.is_epoch_end:
        but = f"It is {_ONE[pairing.curve.schedule.clock]} {'ahead' if pairing.shift > 0 else 'behind'} throughout."
    groups = f"The plan has no curve for the log's {listed(unplanned)}." if unplanned else ""
    return _joined(f"{said}.", but, _implied(filled, rate), pairing.assumed, _of_another_curve(filled, pairing), groups)


def rests_on(placeholders: Sequence[str]) -> str:
    return (
        f"The log is not the plan as it is drawn, but that rests on a guess for {' and '.join(placeholders)}. To tell "
        "whether the run follows it, give the placeholder its real value."
    )


def of_a_later_group(pairing: Pairing) -> str:
    bases = pairing.curve.schedule.bases
    return (
        f"The logged rate follows the plan's parameter group {pairing.curve.group}, whose base is "
        f"{show(bases[pairing.curve.group])}. That is wrong if it is the first group's, whose base is {show(bases[0])}."
    )


def of_one_group(name: str, said: str) -> str:
    return f"The main rate follows the plan, and {quoted(name)} does not. {said}"


def if_so_long(filled: Filled, pairing: Pairing) -> str:
    length = f"{filled.length:,} {UNIT_NAMES[pairing.curve.schedule.clock]}"
    return f"The run follows the plan if it has {length}, as with {_values(filled)}. {_ONLY_IMPLIED}"


def if_about_so_long(length: float, pairing: Pairing) -> str:
    clock = UNIT_NAMES[pairing.curve.schedule.clock]
    return f"The run follows the plan if it has about {length:,.0f} {clock}. {_ONLY_IMPLIED}"


def nearly(pairing: Pairing) -> str:
    share = pairing.gap / (pairing.curve.peak or 1)
    if share > _SLIGHT:
        return "It is only a little early or late."
    return f"It is off by up to {percent(max(share, 1e-5))} of the peak."


def behind(skipped: int) -> str:
    return f"It falls {skipped:,} steps behind, as when half precision skips an update that overflows."


def undecided(pairing: Pairing, rate: LoggedRate) -> str:
    if pairing.doubt:
        return f"The log cannot tell yet whether the run follows the plan. {pairing.doubt}"
    if pairing.tests_the_plan:
        return FEW_ROWS
    return (
        f"The logged rate is the planned one up to {_at(rate, -1)}, but the plan does not move in these rows. So they "
        "cannot tell whether the scheduler is stepped as planned."
    )


def no_common_clock(filled: Filled, rate: LoggedRate) -> str:
    clock = UNIT_NAMES[filled.design.schedules[filled.name].clock]
    counts = "has no steps" if rate.counts_rows else f"counts {UNIT_NAMES[rate.clock]}"
    return (
        f"The log {counts} and the plan counts {clock}, and nothing tells how many of those lie between two rows. No "
        "spacing makes the two agree, but the cause cannot be told. Log the step beside the rate."
    )


def difference(
    filled: Filled,
    pairing: Pairing,
    rate: LoggedRate,
    row: int,
    found: Sequence[Explanation],
    figures: Sequence[Figure],
) -> str:
    logged = float(pairing.values[row])
    planned = float(pairing.rows(slice(row, row + 1)).planned(pairing.shift if row else pairing.shifts[0])[0])
    digits = next((count for count in range(3, 9) if show(logged, count) != show(planned, count)), 3)
    both = f"it has {show(logged, digits)}, and the plan {show(planned, digits)}"
    parting = f"The log parts from the plan at {_at(rate, row)}: {both}."
    if pairing.first_miss is None:
        parting = f"The log goes on after the planned run, from {_at(rate, row)}."
    others = [_ALTERNATIVES[each.cause] for each in found[1:] if each.cause in _ALTERNATIVES]
    hedge = f"The rows would also fit {' or '.join(others)}." if others else ""
    by_the_end = "That takes its last row for the run's end." if filled.is_by_the_end and filled.values else ""
    return _joined(
        parting,
        _cause(found[0], pairing, rate, figures),
        _other_epochs(filled, rate) if found[0].cause == "other-length" else "",
        hedge,
        _implied(filled, rate),
        by_the_end,
        pairing.assumed,
        _of_another_curve(filled, pairing),
    )


def _other_epochs(filled: Filled, rate: LoggedRate) -> str:
    is_in_epochs = filled.design.schedules[filled.name].clock == "epochs"
    logged, planned = rate.stated.get("epochs"), filled.length / (1 if is_in_epochs else filled.updates_per_epoch)
    return (
        f"The run has {show(logged)} epochs, and the plan {show(planned)}."
        if logged and abs(logged - planned) >= 1
        else ""
    )


def _figure_of(size: float, figures: Sequence[Figure]) -> Figure | None:
    return next((each for each in figures if abs(size / each.value - 1) < 0.01), None)


def _which_is(factor: float, figures: Sequence[Figure]) -> str:
    if figure := _figure_of(factor, figures):
        return f", which is {figure.words}"
    return f", which is 1 over {figure.words}" if (figure := _figure_of(1 / factor, figures)) else ""


def _cause(found: Explanation, pairing: Pairing, rate: LoggedRate, figures: Sequence[Figure]) -> str:
    curve, factor = pairing.curve, found.factor or 1
    clock = UNIT_NAMES[curve.schedule.clock]
    match found.cause:
        case "stepped-too-often":
            return _too_often(factor, pairing, figures)
        case "stepped-too-rarely":
            figure = _figure_of(factor, figures)
            cure = "after each update" if curve.schedule.clock == "updates" else f"once in {_ONE[curve.schedule.clock]}"
            said = f"The scheduler is stepped once in {factor:,.0f} {clock}{_which_is(factor, figures)}."
            is_by_epoch = figure is not None and figure.kind == "epoch"
            return f"{said} Call scheduler.step() {cure}{', and not once an epoch' if is_by_epoch else ''}."
        case "never-stepped":
            return (
                f"The rate stays at {show(float(pairing.values[0]))}, so the scheduler is not stepped. "
                "Call its step(), and see that it was built on the optimizer that trains."
            )
        case "stopped":
            return f"The scheduler is no longer stepped after {_word(rate)} {_in_log(found.steps[0], pairing, rate)}."
        case "restarted":
            return _restarts(found, pairing, rate)
        case "shifted":
            return (
                f"The log begins {found.steps[0]:,.0f} {clock} into the schedule, as that of a resumed run does if it "
                "counts its steps from 0. If this run is meant to start afresh, load only the weights."
            )
        case "other-milestones":
            offset = rate.logged_steps[-1] - rate.points.steps[-1]
            rows = ", ".join(f"{step / pairing.unit + offset:,.0f}" for step in found.steps[:_MOST_RESTARTS])
            return f"It has the planned drops at other steps: they first show at {_word(rate)} {rows}."
        case "outlasted":
            return _outlasted(found, pairing, rate, figures)
    return _other_shape(found, pairing, figures)


def _too_often(factor: float, pairing: Pairing, figures: Sequence[Figure]) -> str:
    clock = pairing.curve.schedule.clock
    said = f"The scheduler is stepped {factor:,.0f} times {_ONE[clock]}"
    if clock == "epochs" and abs(factor * pairing.unit - 1) < 0.01:
        return f"{said}, which is after each update. Step it once an epoch, or write its lengths in updates."
    figure = _figure_of(factor, figures)
    if figure is None:
        return f"{said}. Look for another call of step(), or for an accumulation or processes of that size."
    return _joined(f"{said}, which is {figure.words}.", _CURES.get(figure.kind, ""))


def _restarts(found: Explanation, pairing: Pairing, rate: LoggedRate) -> str:
    steps = [_in_log(step, pairing, rate) for step in found.steps]
    has_cycles = np.any(np.diff(pairing.curve.table.values[pairing.curve.table.steps >= pairing.curve.top][:-1]) > 0)
    if len(steps) > _MOST_RESTARTS and np.ptp(np.diff(found.steps)) <= pairing.spacing:
        every = f"{np.median(np.diff(found.steps)):,.0f} {UNIT_NAMES[pairing.curve.schedule.clock]}"
        said = f"The schedule starts again every {every}."
        return said if has_cycles else f"{said} Build the scheduler once, before the loop over the epochs."
    more = f" and {len(steps) - _MOST_RESTARTS} more" if len(steps) > _MOST_RESTARTS else ""
    where = f"{_word(rate)}{'s' if len(steps) > 1 else ''} {', '.join(steps[:_MOST_RESTARTS])}{more}"
    if has_cycles:
        return (
            f"The schedule starts again at {where}. Look at the lengths of its cycles, and at what a resume restores."
        )
    return (
        f"The schedule starts again at {where}, as after a resume that does not restore it. Save the state of both the "
        "optimizer and the scheduler, and load them after both are built."
    )


def _outlasted(found: Explanation, pairing: Pairing, rate: LoggedRate, figures: Sequence[Figure]) -> str:
    curve, factor = pairing.curve, found.factor or 1
    return (
        f"The schedule is laid out for {curve.length:,} {UNIT_NAMES[curve.schedule.clock]}, and the run is "
        f"{show(factor)} times as long{_which_is(factor, figures)}. Lay it out for the whole run."
    )


def _as_with(schedule: Schedule, factor: float) -> str:
    """The setting of a single torch scheduler that gives it so many times its length."""
    stage = schedule.live
    if stage.children or stage.closed_form:
        return ""
    try:
        other = stage.rescaled(factor)
    except InputError:
        return ""
    changed = [(name, new) for (name, old), (_, new) in zip(stage, other, strict=True) if old != new]
    words = [f"{name} = {show(new, 4) if isinstance(new, float) else new}" for name, new in changed]
    return f"That is as with {' and '.join(words)}." if words else ""


def _other_shape(found: Explanation, pairing: Pairing, figures: Sequence[Figure]) -> str:
    curve, factor = pairing.curve, found.factor or 1
    clock = UNIT_NAMES[curve.schedule.clock]

    def peak(times: float) -> str:
        return (
            f"{show(times * curve.peak)}, {show(times)} times the planned {show(curve.peak)}{_which_is(times, figures)}"
        )

    if found.cause == "other-peak":
        return f"Its peak is {peak(factor)}. Look for a flag, a checkpoint or a scaling rule that sets the rate."
    if found.cause == "other-length":
        said = (
            f"Its schedule is laid out for about {found.steps[0]:,.0f} {clock}, {show(factor)} times the planned "
            f"{curve.length:,}{_which_is(factor, figures)}."
        )
        said = _joined(said, _as_with(curve.schedule, factor))
        return f"{said} Its peak is {peak(found.peak_factor)}." if found.peak_factor else said
    if found.cause == "other-warmup":
        planned, logged = found.steps
        own = f"Its warm-up takes about {logged:,.0f} {clock}" if logged > 1.5 else "It has no warm-up"
        return f"{own}, where the plan {f'has one of {planned:,.0f}' if planned else 'has none'}."
    if found.floors:
        return f"It decays to {show(found.floors[1])}, where the plan decays to {show(found.floors[0])}."
    share = percent(pairing.gap / curve.peak) if curve.peak else "all"
    return f"The two differ by up to {show(pairing.gap)}, {share} of the planned peak. No single cause explains that."
