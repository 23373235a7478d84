"""Thresholds that make a design's lessons start when the user wants."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from schedlab.core.diagnostics import Diagnostic, sentences, warning
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import in_design, in_option
from schedlab.core.numerals import split_numbers
from schedlab.design.model import Design
from schedlab.forecast.lessons import thresholds
from schedlab.forecast.lessons.attainable import attainable
from schedlab.forecast.lessons.doubts import NO_TREND
from schedlab.forecast.lessons.draws import Forecast, Progress
from schedlab.forecast.lessons.plans import curriculum_of, with_fixed_learner
from schedlab.forecast.lessons.simulation import simulate
from schedlab.logs import Trace
from schedlab.schedules.stage import to_length

_NEAR = 0.03
"""A start within this share of the run counts as met."""
_LOOSE = 0.35
"""A band over more than this share of the run is worth a note, wherever its median lies."""
_TUNING = 0.4
"""The search's share of the time. The rest is the forecast of its result."""


@dataclass(frozen=True)
class Proposal:
    design: Design
    """With the new thresholds and, if there is no log, the synthetic learner that they were tuned on."""
    parameter: str
    starts: tuple[int, ...]
    forecast: Forecast
    diagnostics: tuple[Diagnostic, ...]
    """Why a wanted start cannot be met, and what else was changed or assumed."""

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)

    @property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(criteria.threshold for criteria in curriculum_of(self.design).criteria[self.parameter])


def _parameter(design: Design, name: str | None) -> str:
    by_parameter = curriculum_of(design).criteria
    if name is not None and name not in by_parameter:
        raise InputError(
            in_option("parameter"), f"No parameter {quoted(name)} has lessons.", suggestion(name, by_parameter)
        )
    return name or next(iter(by_parameter))


def _run_length(forecast: Forecast, parameter: str) -> int:
    return round(forecast.plan.horizon * forecast.pace(parameter, 1))


def parse_starts(text: str) -> list[int | str]:
    """
    >>> parse_starts("5000,1e4, 50%"), parse_starts("5,000; 10,000")
    ([5000, 10000, '50%'], [5000, 10000])
    """
    try:
        return [to_length(word) for word in split_numbers(text, in_doubt="spacing")]
    except ValueError as error:
        raise InputError(in_option("starts"), str(error)) from None


def _stands_at(forecast: Forecast, parameter: str, from_now: bool) -> tuple[int, int]:
    """The lesson and the step from which the tuning begins."""
    if not from_now or forecast.run is None:
        return 0, 0
    lesson = forecast.run.lesson(parameter)
    return lesson, round(forecast.run.now * forecast.pace(parameter, lesson or 1))


def even_starts(forecast: Forecast, parameter: str, from_now: bool = False) -> tuple[int, ...]:
    """The starts that give each lesson the same share of the run, or of what is left of it."""
    (lesson, now), end = _stands_at(forecast, parameter, from_now), _run_length(forecast, parameter)
    lessons = len(forecast.plan.criteria[parameter]) + 1 - lesson
    return tuple(round(now + (end - now) * index / lessons) for index in range(1, lessons))


def _wanted(forecast: Forecast, parameter: str, starts: Sequence[int | str] | None, from_now: bool) -> dict[int, int]:
    """By the lesson that is entered."""
    (lesson, now), end = _stands_at(forecast, parameter, from_now), _run_length(forecast, parameter)
    wanted = even_starts(forecast, parameter, from_now)
    if not wanted:
        what = f"{quoted(parameter)} is in its last lesson, so no threshold is left to tune."
        raise InputError(in_design("curriculum"), what, "Add a lesson, or tune a new run.")
    if from_now and forecast.run is not None and forecast.run.is_over:
        raise InputError(
            in_design("curriculum"), f"The run has had its {end:,} steps.", "Raise max_steps, or tune a new run."
        )
    if starts is not None:
        if len(starts) != len(wanted):
            which = "still to come" if from_now else "after the first"
            what = f"{quoted(parameter)} has {len(wanted)} lessons {which}, and {len(starts)} starts are given."
            raise InputError(in_option("starts"), what, "Give one for each.")
        wanted = tuple(round(float(s[:-1]) * end / 100) if isinstance(s, str) else s for s in starts)
    if not all(a < b for a, b in zip((now, *wanted), (*wanted, end), strict=True)):
        within = f"between now, step {now:,}, and step {end:,}" if from_now else f"within the run of {end:,} steps"
        what = f"The starts {', '.join(map(str, wanted))} do not rise {within}."
        raise InputError(in_option("starts"), what, "Give each lesson a later start than the one before.")
    return dict(enumerate(wanted, lesson + 1))


def _shortfall(forecast: Forecast, parameter: str, lesson: int, start: int, opening: float | None) -> Diagnostic | None:
    """Why a lesson does not begin when it should. `opening` is when the gate before it opens."""
    near, change = _NEAR * _run_length(forecast, parameter), forecast.change(parameter, lesson)
    if change.step is not None and abs(change.step - start) <= near:
        return None
    if change.doubt is not None and change.is_untimed:
        message = f"The log cannot tell whether lesson {lesson} starts at {start:,}. {change.doubt.message}"
        return warning("start-uncertain", message, "A progress threshold would time it.")
    criteria, before = forecast.plan.criteria[parameter][lesson - 1], forecast.change(parameter, max(lesson - 1, 1))
    is_late = change.step is None or change.step > start
    if not forecast.plan.watched(criteria):
        cause = f"The lesson before it watches {quoted(criteria.behavior)}, which does not train."
    elif lesson > 1 and is_late and (before.step is None or before.step > start):
        cause = "The lesson before it has not begun by then."
    elif is_late and criteria.min_lesson_length and (opening is None or opening > start + near / 2):
        cause = (
            f"The lesson before it needs {criteria.min_lesson_length:,} episodes whatever its threshold: "
            "lower its min_lesson_length."
        )
    else:
        cause = "The reward is flat around then, so no threshold times it well: use a progress threshold."
    outcome = "is never entered" if change.step is None else f"starts near step {change.step:,}"
    return warning("start-missed", f"Lesson {lesson} {outcome}, not at {start:,}. {cause}")


def _loose(forecast: Forecast, parameter: str, lesson: int) -> Diagnostic | None:
    change = forecast.change(parameter, lesson)
    if (
        change.low is None
        or change.high is None
        or change.high - change.low <= _LOOSE * _run_length(forecast, parameter)
    ):
        return None
    return warning(
        "start-uncertain",
        f"Lesson {lesson} may start anywhere from step {change.low:,} to {change.high:,}. "
        "The reward rises too little around then for a threshold to time it; a progress threshold would.",
    )


def _require_trend(forecast: Forecast, parameter: str, lessons: Iterable[int]) -> None:
    for lesson in lessons:
        if (doubt := forecast.change(parameter, lesson).doubt) is not None and doubt.code in NO_TREND:
            raise InputError("", f"The log cannot tell which threshold would do. {doubt.message}", doubt.hint)


def _unsmoothed(lesson: int) -> Diagnostic:
    return warning(
        "smoothing-turned-off",
        f"signal_smoothing is turned off in lesson {lesson}. It starts at 0, which would lift the first test of a "
        "negative reward past the threshold.",
    )


def tune(
    design: Design,
    trace: Trace | None = None,
    starts: Sequence[int | str] | None = None,
    parameter: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    from_now: bool = False,
) -> Proposal:
    """`starts` has a step, or a percentage of the run, for each lesson to come. Left out, they are even."""
    parameter, fresh = _parameter(design, parameter), None if from_now else True
    if trace is None:
        design = with_fixed_learner(design)
    now = simulate(design, trace, seed, draws=1, fresh=fresh, from_now=from_now, resumed=True)
    wanted = _wanted(now, parameter, starts, from_now)
    _require_trend(now, parameter, wanted)
    run = now.run if from_now else None
    highest = {lesson: attainable(run, parameter, lesson - 1, start) for lesson, start in wanted.items() if run}
    first, second = (_part(progress, *span) for span in ((0, _TUNING), (_TUNING, 1)))
    found = thresholds.thresholds_for(now.plan, now.reward_model, seed, parameter, wanted, highest, first)
    tuned = design.replace(curriculum=found.curriculum)
    forecast = simulate(tuned, trace, seed, fresh=fresh, from_now=from_now, resumed=True, progress=second)
    notes = (
        _shortfall(forecast, parameter, lesson, start, found.openings.get(lesson))
        or _loose(forecast, parameter, lesson)
        for lesson, start in wanted.items()
    )
    return Proposal(
        tuned, parameter, tuple(wanted.values()), forecast, (*filter(None, notes), *map(_unsmoothed, found.unsmoothed))
    )


def _part(progress: Progress | None, begins: float, ends: float) -> Progress | None:
    return progress and (lambda share: progress(begins + share * (ends - begins)))


def sweep(
    design: Design, trace: Trace | None, parameter: str, index: int, seed: int = 0, progress: Progress | None = None
) -> thresholds.Sweep:
    """When lesson `index` ends in a new run, for a grid of thresholds and values of `min_lesson_length`."""
    now = simulate(design, trace, seed, draws=1, fresh=True)
    parameter = _parameter(design, parameter)
    for change in now.changes:
        if change.parameter == parameter and change.lesson <= index + 1 and change.doubt and change.is_untimed:
            raise InputError("", f"The log cannot tell when it ends. {change.doubt.message}", change.doubt.hint)
    return thresholds.sweep(now.plan, now.reward_model, seed, parameter, index, progress)
