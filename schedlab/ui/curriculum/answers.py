"""What the page says of a forecast: each lesson's end on its own card, and what holds the lessons in play."""

from schedlab.core.numerals import percent
from schedlab.forecast.lessons.bands import SURE, left_out
from schedlab.forecast.lessons.draws import Forecast, LessonChange
from schedlab.forecast.lessons.lesson_status import stuck_at, why_stuck
from schedlab.render.lesson_table import change_notes, change_rows
from schedlab.render.status_sentences import duration
from schedlab.runs.blockers import blocker_of, describe_blocker
from schedlab.runs.logged_run import LoggedRun
from schedlab.ui import controls
from schedlab.ui.controls import Node
from schedlab.ui.spelling import as_inputs

_MOST_IN_PLAY = 3


def lesson_end(forecast: Forecast, parameter: str, index: int) -> Node | None:
    """When a lesson ends, under the name of the question that this answers."""
    if (parameter, index + 1) not in forecast.keys:
        return None
    change = forecast.change(parameter, index + 1)
    if change.logged:
        span = f"between steps {change.low:,} and {change.step:,}" if change.low else f"by step {change.step:,}"
        if change.low == change.step:
            span = f"at step {change.step:,}"
        return controls.group("answer", controls.text(f"it ended {span}.", "plain", "As logged,"))
    name = "From now," if forecast.run else "In a new run," if forecast.fresh else "In the logged run,"
    return controls.group("answer", controls.text(_forecast_end(forecast, change), "plain", name))


def _forecast_end(forecast: Forecast, change: LessonChange) -> str:
    if change.doubt is not None and change.is_untimed:
        return f"the log cannot tell when it ends. {change.doubt.advice(as_inputs)}"
    if change.step is None:
        why = f" {change.doubt.message}" if change.doubt else ""
        ends = f"it ends in {percent(change.probability)} of the draws" if change.probability else "no draw ends it"
        return f"{ends}.{why}"
    said = f"it ends near step {change.step:,}"
    if change.low != change.high:
        said += f" (90%: {change.low:,} to {change.high:,})"
    facts = forecast.run and forecast.run.behaviors.get(forecast.behavior(change.parameter, change.lesson) or "")
    if facts and (seconds := facts.seconds_until(change.step)):
        said += f", after about {duration(seconds)} more of training"
    if forecast.run is not None:
        return f"{said}.{left_out(change.probability, change.by)}"
    if change.probability < SURE:
        said += f". In {percent(1 - change.probability)} of the draws it does not end"
    return f"{said}. The logged run was not in this lesson then." if change.beyond_data else f"{said}."


def in_play(forecast: Forecast, chosen: str) -> list[Node]:
    """The lesson that each parameter of a logged run is in, with the chosen one first, and why any other is stuck."""
    run = forecast.run
    names = sorted(forecast.plan.criteria, key=lambda name: name != chosen)
    present = [_present(run, name) for name in names] if run else []
    rest = present[_MOST_IN_PLAY:]
    is_told = run is not None and stuck_at(forecast) <= run.now
    return [
        *present[:_MOST_IN_PLAY],
        *([controls.fold(f"{len(rest)} more parameters", *rest)] if rest else []),
        *(controls.text(sentence, "warning") for sentence in ({} if is_told else why_stuck(forecast)).values()),
    ]


def _present(run: LoggedRun, parameter: str) -> Node:
    lesson, ends = run.lesson(parameter), run.plan.criteria[parameter]
    behavior = run.watched(ends[min(lesson, len(ends) - 1)])
    step = run.now * run.plan.pace(behavior)
    where = f"At step {step:,.0f}, {parameter} is in {run.plan.curriculum.lesson_name(parameter, lesson)}."
    held = describe_blocker(blocker_of(run, parameter, lesson)) if lesson < len(ends) else "That is its last."
    return controls.group("in-play", controls.text(held, "plain", where))


def table(forecast: Forecast) -> Node:
    """The answers of all the cards together, for every parameter."""
    rows = controls.table("Lesson changes", change_rows(forecast))
    return controls.fold("All lesson changes, as a table", rows, *controls.notes(change_notes(forecast)))
