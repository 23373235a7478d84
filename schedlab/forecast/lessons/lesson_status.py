"""Where a curriculum stands at a step, and why it has not advanced."""

import numpy as np

from schedlab.core.errors import quoted
from schedlab.core.numerals import percent, show
from schedlab.curriculum.model import MEASURE_NAMES, Sampler
from schedlab.curriculum.replay import Readings
from schedlab.forecast.lessons.bands import left_out
from schedlab.forecast.lessons.draws import Forecast, LessonChange
from schedlab.runs.blockers import blocker_of, describe_blocker


def describe_change(forecast: Forecast, change: LessonChange) -> str:
    verb = "entered" if change.logged else "enters"
    name = f"{quoted(change.parameter)} {verb} {forecast.plan.curriculum.lesson_name(change.parameter, change.lesson)}"
    if change.logged and change.step == change.low:
        return f"{name} at step {change.step:,} (logged)."
    if change.logged:
        return f"{name} by step {change.step:,} (logged, after {change.low:,})."
    if change.doubt is not None and change.is_untimed:
        return f"The log cannot tell when {name}. {change.doubt.advice()}"
    if change.doubt is not None:
        return f"{name} in {percent(change.probability)} of the draws. {change.doubt.message}"
    if change.step is None:
        return f"{name} in {percent(change.probability)} of the draws." if change.probability else f"{name} in no draw."
    band = "" if change.low == change.high else f" (90%: {change.low:,} to {change.high:,})"
    beyond = " The log has no data for those lessons then." if change.beyond_data else ""
    if forecast.run is not None:
        return f"{name} at step {change.step:,}{band}.{left_out(change.probability, change.by)}{beyond}"
    chance = f", in {percent(change.probability)} of the draws" if change.probability < 1 else ""
    return f"{name} at step {change.step:,}{band}{chance}.{beyond}"


def why(forecast: Forecast, parameter: str, step: float) -> str:
    """The gate, the buffer, the measure and the threshold at a step of the most typical draw."""
    plan, (changes, record) = forecast.plan, forecast.typical
    pace = forecast.pace(parameter, 1)
    at, run = min(step / pace, max(plan.horizon, forecast.reward_model.past.step)), forecast.run
    begins = min((track.steps[0] / plan.pace(name) for name, (track, *_) in forecast.tracks.items()), default=0)
    is_late = any(span[0] == 0 for (name, _), span in forecast.reward_model.past.spans.items() if name == parameter)
    if is_late and at < begins:
        return f"The log begins at step {begins * pace:,.0f}, and does not say how {quoted(parameter)} stood before."
    entered = [change.step for change in changes if change.parameter == parameter and int(change.step) <= at]
    lesson = len(entered)
    untimed = next((each for each in forecast.changes if each.parameter == parameter and each.is_untimed), None)
    if untimed and lesson + 1 >= untimed.lesson and (forecast.fresh or at > (forecast.data_end or 0)):
        return describe_change(forecast, untimed)
    value = plan.curriculum.parameters[parameter][lesson].value
    shown = f"a {value.sampler_type} sample" if isinstance(value, Sampler) else show(value, 6)
    name = plan.curriculum.lesson_name(parameter, lesson)
    since = f" since step {int(entered[-1] * pace):,}" if entered else ""
    where = f"At step {at * pace:,.0f}, {quoted(parameter)} is {shown}, in {name}{since}."
    if lesson == len(plan.criteria[parameter]):
        return f"{where} That is its last lesson."
    criteria = plan.criteria[parameter][lesson]
    if not plan.watched(criteria):
        return f"{where} It never ends: it watches {quoted(criteria.behavior)}, and no such behavior trains."
    if run is not None and at <= run.now:
        return (
            f"{where} {describe_blocker(blocker_of(run, parameter, lesson, at * forecast.pace(parameter, lesson + 1)))}"
        )
    if forecast.data_end is not None and at > forecast.data_end:
        where = f"This is past the log's end, in a typical draw. {where}"
    readings = record.of(parameter)
    so_far = Readings(*(column[(readings.lessons == lesson) & (readings.steps <= at + 0.999)] for column in readings))
    return f"{where} {_reason(forecast, parameter, lesson, so_far, pace)}"


def _reason(forecast: Forecast, parameter: str, lesson: int, readings: Readings, pace: float) -> str:
    plan = forecast.plan
    criteria = plan.criteria[parameter][lesson]
    gate, room = criteria.min_lesson_length, plan.buffers[plan.watched(criteria)[0]]
    if not len(readings.steps):
        return "No episode has ended in it yet."
    count, measure, tested = int(readings.counts[-1]), readings.measures[-1], readings.tested[-1]
    if criteria.measure == "progress":
        seen = f"Progress is {show(measure)}"
    elif room == 0:
        return "Under these rules a min_lesson_length of 0 leaves the buffer no room, so there is no mean reward."
    elif count == 0:
        return "The reward buffer is empty."
    else:
        name = MEASURE_NAMES[criteria.measure]
        seen = f"The buffer holds {count:,} of {room:,} episodes, with a {name} of {show(measure)}"
    threshold = show(criteria.threshold, 6)
    if count < gate:
        return (
            f"The gate is shut: min_lesson_length wants {gate:,} episodes since the buffer was last emptied, "
            f"and {gate - count:,} are still to come. {seen}. The threshold is {threshold}."
        )
    opened = f"The gate of {gate:,} episodes is open." if gate else "It has no gate."
    if np.isnan(tested):
        return f"{opened} {seen}, and these rules skip a measure of 0."
    smoothed = f", or {show(tested)} smoothed" if plan.smooths(criteria) else ""
    distance = criteria.threshold - tested
    if distance <= 1e-9 * abs(criteria.threshold):
        return f"{opened} {seen}{smoothed}. That equals the threshold of {threshold}, and it must be strictly above."
    best = int(np.nanargmax(readings.tested))
    reason = f"{opened} {seen}{smoothed}. That is {show(distance, 2)} short of the threshold of {threshold}."
    if criteria.measure != "progress" and best < len(readings.steps) - 1:
        reason += f" It came closest at step {readings.steps[best] * pace:,.0f}, with {show(readings.tested[best])}."
    return reason


def stuck_at(forecast: Forecast) -> float:
    """The step that says most of a stuck lesson: the log's end, unless the typical draw changes lesson after it."""
    is_logged = not forecast.fresh and all(change.step <= (forecast.data_end or 0) for change in forecast.typical[0])
    return (forecast.data_end or np.inf) if is_logged else forecast.plan.horizon


def why_stuck(forecast: Forecast) -> dict[str, str]:
    """For each parameter with a lesson that most draws never enter, how it stands at the end."""
    stuck = dict.fromkeys(c.parameter for c in forecast.changes if c.probability < 0.5 and not c.is_untimed)
    return {name: why(forecast, name, stuck_at(forecast) * forecast.pace(name, 1)) for name in stuck}
