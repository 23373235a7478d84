"""The lesson changes that a log recorded, under the names and numbers of a curriculum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats, Series
from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError, quoted
from schedlab.curriculum.rules import Plan
from schedlab.logs import Trace
from schedlab.runs.behavior_facts import behavior_facts, logged_name, saved_status


@dataclass(frozen=True)
class LoggedChange:
    """It came in `after < step <= by`, on the clock of `behavior`. The two are equal if the log has its very step."""

    lesson: int
    after: int
    by: int
    behavior: str | None


@dataclass(frozen=True)
class LessonLog:
    """One parameter's lessons in one run."""

    changes: tuple[LoggedChange, ...]
    """In order. A resume can go back to an earlier lesson."""
    behavior: str | None
    """Whose log shows the present lesson."""

    @property
    def lesson(self) -> int:
        return self.changes[-1].lesson if self.changes else 0

    def standing(self) -> list[LoggedChange]:
        """The last entry into each lesson up to the present one."""
        entries = {change.lesson: change for change in self.changes}
        return [entries[lesson] for lesson in range(1, self.lesson + 1)]

    def until(self, step: float) -> "LessonLog":
        return LessonLog(tuple(change for change in self.changes if change.by <= step), self.behavior)


def lesson_columns(trace: Trace) -> list[str]:
    """The parameters that it names, or "" for a bare lesson number."""
    return list(dict.fromkeys(s.name.partition("/")[2] for s in trace.logged if s.name.startswith("lesson")))


def parameters_of(columns: Sequence[str], plan: Plan, behavior: str) -> dict[str, str | None]:
    """The plan's parameter for each lesson column of a behavior's log."""
    by_case = {name.lower(): name for name in plan.criteria}
    exact = {name: name if name in plan.criteria else None for name in plan.curriculum.parameters}
    found = {column: exact.get(column, by_case.get(column.lower())) for column in columns}
    is_fixed = any(name.lower() in map(str.lower, columns) for name in plan.curriculum.parameters)
    if len(found) == 1 and not is_fixed and (list(columns) == [""] or len(plan.criteria) == 1):
        own = (name for name, ends in plan.criteria.items() if behavior in plan.watched(ends[0]))
        return {columns[0]: next(own, None)}
    return found


def renumbered(
    values: Floats, titles: Sequence[str], known: Sequence[str], parameter: str, notes: list[Diagnostic]
) -> Floats:
    """A log that only names its lessons need not begin with the first. The curriculum knows their numbers."""
    numbers = [-1]
    for title in titles:
        later = known[numbers[-1] + 1 :]
        numbers.append(numbers[-1] + 1 + (later.index(title) if title in later else 0))
        if title and title not in known and any(known):
            note = f"The log's lesson {quoted(title)} is not among those of {quoted(parameter)}"
            notes.append(warning("lesson-renumbered", f"{note}, and is taken for lesson {numbers[-1]}."))
    return np.array(numbers[1:], float)[np.minimum(values, len(titles) - 1).astype(int)]


def lesson_logs(trace: Trace, plan: Plan | None, notes: list[Diagnostic]) -> dict[str, LessonLog]:
    """Of a trace with one run, by the plan's name where it has one.

    A change is on the clock of the behavior that its lesson watched. Without a plan, it is the one that logged most.
    """
    columns, found = lesson_columns(trace), {}
    names: dict[str, str | None] = dict.fromkeys(columns)
    for behavior in plan.buffers if plan else ():
        names |= {c: name for c, name in parameters_of(columns, plan, behavior).items() if name} if plan else {}
    for column, name in names.items():
        by_behavior = _lesson_series(trace, column, name, plan, notes)
        watched = _watched(trace, plan, name) if plan and name else []
        found[name or column or "lesson"] = _with_saved(trace, column, _merged(by_behavior, watched), notes)
    if plan and plan.rules.legacy:  # There, parameters with the same criteria share one lesson number.
        shared = {plan.criteria[name]: log for name, log in found.items() if name in plan.criteria}
        found |= {name: shared[ends] for name, ends in plan.criteria.items() if name not in found and ends in shared}
    return found


def _watched(trace: Trace, plan: Plan, parameter: str) -> list[list[str | None]]:
    """For each lesson that ends, the log's names for the behavior that it watches."""
    designed = list(plan.max_steps)
    watched = (plan.watched(criteria)[:1] for criteria in plan.criteria[parameter])
    return [[own for name in names for own in logged_name(name, designed, trace)] for names in watched]


def _lesson_series(
    trace: Trace, column: str, parameter: str | None, plan: Plan | None, notes: list[Diagnostic]
) -> dict[str | None, Series]:
    wanted = f"lesson/{column}".rstrip("/")
    titles = next((track.lesson_names[column] for track in trace.tracks if track.lesson_names.get(column)), None)
    found = {}
    for series in (series for series in trace.logged if series.name == wanted):
        values = np.clip(np.floor(series.points.values), 0, limits.LESSONS)
        if titles and plan and parameter:
            known = [lesson.name for lesson in plan.curriculum.parameters[parameter]]
            values = renumbered(values, titles, known, parameter, notes)
        found[series.behavior] = Series(series.points.steps, values)
    return found


def _changes(behavior: str | None, logged: Series) -> list[LoggedChange]:
    """Lessons that were passed between two rows get a change each."""
    steps, lessons = np.append(0, logged.steps), np.append(0, logged.values).astype(int)
    rows = np.flatnonzero(np.diff(lessons)) + 1
    if len(rows) > limits.LESSONS:
        what = f"Its lesson numbers change more than the limit of {limits.LESSONS} times."
        raise InputError("The log", what, "Rename or remove its lesson column.")
    return [
        LoggedChange(lesson, int(steps[row - 1]), int(steps[row]), behavior)
        for row in rows
        for lesson in range(min(lessons[row - 1] + 1, lessons[row]), lessons[row] + 1)
    ]


def _merged(by_behavior: Mapping[str | None, Series], watched: Sequence[Sequence[str | None]]) -> LessonLog:
    """The changes of the behavior that shows most of them, each on its watched behavior's clock if that shows it."""

    def watcher(lesson: int) -> str | None:
        names = watched[min(max(lesson, 0), len(watched) - 1)] if watched else ()
        return next((name for name in names if name in by_behavior), fullest)

    changes = {behavior: _changes(behavior, series) for behavior, series in by_behavior.items()}
    fullest = max(changes, key=lambda behavior: (len(changes[behavior]), len(by_behavior[behavior].steps)))
    merged = []
    for index, change in enumerate(changes[fullest]):
        own = changes[watcher(change.lesson - 1)][index : index + 1]
        merged.append(own[0] if own and own[0].lesson == change.lesson else change)
    return LessonLog(tuple(merged), watcher(merged[-1].lesson if merged else 0))


def _with_saved(trace: Trace, column: str, log: LessonLog, notes: list[Diagnostic]) -> LessonLog:
    """A change after the last summary is only in the status file. An older file says where a resume would begin."""
    saved = saved_status(trace)
    if saved is None or saved.lessons.get(column, log.lesson) == log.lesson:
        return log
    lesson, facts = saved.lessons[column], behavior_facts(trace, log.behavior)
    if saved.exported_by and lesson > log.lesson + 1:
        message = f"The status file has {quoted(column)} in lesson {lesson}, so the log lacks its later rows."
        notes.append(warning("log-behind-status", message, "Copy the run's folder again."))
        return log
    if saved.exported_by:  # It is saved at each change, which the log shows only once another episode has ended.
        entered = (LoggedChange(n, facts.step, facts.step, log.behavior) for n in range(log.lesson + 1, lesson + 1))
        return LessonLog((*log.changes, *entered), log.behavior)
    if facts.stopped_at is not None and lesson > log.lesson:
        message = f"The last change of {quoted(column)} came after the last summary, and is from the status file."
        notes.append(info("change-from-status-file", message))
        later = (LoggedChange(n, facts.step, facts.stopped_at, log.behavior) for n in range(log.lesson + 1, lesson + 1))
        return LessonLog((*log.changes, *later), log.behavior)
    message = (
        f"The status file is older than the log, and has {quoted(column)} in lesson {lesson}. The trainer writes it "
        "when it stops. If the trainer was killed, a resume goes back to that lesson."
    )
    notes.append(warning("status-file-stale", message))
    return log
