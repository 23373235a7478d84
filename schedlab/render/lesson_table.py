"""A forecast's lesson changes as the rows of a table, for the app and the report."""

from schedlab.core.numerals import percent
from schedlab.forecast.lessons.bands import SURE
from schedlab.forecast.lessons.draws import Forecast, LessonChange
from schedlab.forecast.lessons.lesson_status import describe_change


def step_cell(change: LessonChange) -> str:
    if change.is_untimed:
        return "cannot tell"
    if change.step is None:
        return "unlikely" if change.probability else "never"
    return f"{change.step:,}"


def _chance(change: LessonChange) -> str:
    if change.is_untimed:
        return ""
    is_cut_short = change.by is not None and change.probability < 1
    return percent(change.probability) + (f" by step {change.by:,}" if is_cut_short else "")


def _when(change: LessonChange) -> dict[str, str]:
    if change.step is None:
        return {"At step": step_cell(change), "90% band": "", "Chance": _chance(change)}
    if change.logged:
        return {"At step": f"{change.step:,}", "90% band": "", "Chance": "as logged"}
    return {
        "At step": f"{change.step:,}{' †' if change.beyond_data else ''}",
        "90% band": f"{change.low:,} to {change.high:,}",
        "Chance": _chance(change),
    }


def change_rows(forecast: Forecast) -> list[dict[str, str]]:
    return [
        {"Parameter": change.parameter, "Enters": forecast.plan.curriculum.lesson_name(change.parameter, change.lesson)}
        | _when(change)
        | ({"In steps of": forecast.behavior(change.parameter, change.lesson) or ""} if forecast.plan.paces else {})
        for change in forecast.changes
    ]


def change_notes(forecast: Forecast) -> list[str]:
    beyond = "† Beyond the data: the logged run was not in that lesson then, so the band is wider."
    untimed = {c.parameter: c for c in reversed(forecast.changes) if c.is_untimed}
    notes = [describe_change(forecast, change) for change in reversed(untimed.values())]
    if forecast.run is not None and any(c.step is not None and c.probability < SURE for c in forecast.changes):
        notes.append("A band leaves out the draws that do not get there.")
    return [*notes, beyond] if any(change.beyond_data for change in forecast.changes) else notes
