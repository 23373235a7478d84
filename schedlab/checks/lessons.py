"""The mistakes that people make in a curriculum."""

from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from schedlab.checks.parameter import CheckedLesson, CheckedParameter
from schedlab.checks.rule import check
from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, Fix, Rule
from schedlab.core.errors import quoted
from schedlab.core.numerals import percent, show
from schedlab.curriculum.model import MEASURE_NAMES
from schedlab.curriculum.rules import SMOOTHING
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.plan_and_fact import planned_rate
from schedlab.forecast.lessons.plans import behaviors_of, max_steps_of
from schedlab.frameworks.importing import origin_behaviors
from schedlab.runs.blockers import recent_means
from schedlab.schedules.clocks import MissingFigure

_SHORT_EPISODE = 5
"""With no episode length to go by, gates are too long if they need episodes shorter than this."""
_STARVED = 0.15
_UNLIKELY = 0.25
_NEXT_TO_NOTHING = 0.05
"""Of the group's reward."""


@check("unknown-behavior", "error")
def unknown_behavior(subject: CheckedParameter, rule: Rule) -> Iterator[Diagnostic]:
    """A lesson watches a behavior that the config lacks, so it never ends."""
    for lesson in subject.all_lessons:
        if subject.plan.watched(lesson.criteria):
            continue
        known, named = behaviors_of(subject.design, subject.trace), lesson.criteria.behavior or ""
        close = get_close_matches(named, known, 1, 0)[0]
        message = (
            f"{lesson.name} watches the behavior {quoted(named)}, and the config has only "
            f"{', '.join(map(quoted, known))}. The trainer skips the lesson without a word, so it never ends."
        )
        yield lesson.finding(rule, message, lesson.fix(f"Watch {close}", behavior=close))


@check("lesson-gate-too-long", "error")
def gate_too_long(subject: CheckedParameter, rule: Rule) -> Iterator[Diagnostic]:
    """The lessons' `min_lesson_length` need more episodes than the run has. A warning if their length is unknown."""
    lessons, design, forecast, plan, spent = subject.lessons, subject.design, subject.forecast, subject.plan, 0.0
    for lesson in lessons:
        gate, run = lesson.criteria.min_lesson_length, plan.max_steps[lesson.behavior]
        logged = forecast.reward_model.lengths.get(lesson.behavior) if forecast and forecast.tracks else None
        length = logged or design.run.episode_length
        spent += gate * (length or _SHORT_EPISODE) / run
        entered = forecast is not None and forecast.change(lesson.parameter, lesson.index + 1).probability >= 0.5
        if spent <= 1 or entered or (max_steps_of(design, lesson.behavior) is None and not logged):
            continue
        needed = sum(earlier.criteria.min_lesson_length for earlier in lessons[: lesson.index + 1])
        total = f", {needed:,} with the lessons before it" if needed > gate else ""
        supply = (
            f"has about {run / length:,.0f} episodes of {show(length)} steps, so the lesson never ends"
            if length
            else f"holds that many only if they average under {show(run / needed, 2)} steps"
        )
        message = (
            f"{lesson.name} needs {gate:,} episodes{total}: min_lesson_length counts episodes, not steps. "
            f"A run of {run:,} steps {supply}."
        )
        worst = max(lessons[: lesson.index + 1], key=lambda earlier: earlier.criteria.min_lesson_length)
        room = run / (length or 100) / (2 * len(lessons))
        shorter = max(int(float(f"{min(worst.criteria.min_lesson_length / (length or 100), room):.1g}")), 1)
        fix = worst.fix(f"Set min_lesson_length to {shorter:,} in lesson {worst.index}", min_lesson_length=shorter)
        yield lesson.finding(rule, message, fix, None if length or needed >= run else "warning")
        return


@check("reward-not-a-measure", "warning")
def reward_not_a_measure(subject: CheckedParameter, rule: Rule) -> Iterator[Diagnostic]:
    """A lesson ends on the reward under self-play, or in a log where only the group is rewarded."""
    for lesson in subject.lessons:
        passes = subject.trace and subject.forecast and subject.forecast.change(subject.name, lesson.index + 1).step
        if lesson.criteria.measure != "reward" or passes or not (reason := _why_no_measure(subject, lesson.behavior)):
            continue

        def by_progress(design: Design) -> Design:
            for each in subject.lessons:
                share = round((each.index + 1) / (len(subject.lessons) + 1), 2)
                design = each.fix("", measure="progress", threshold=share).apply(design)
            return design

        message = f"{lesson.name} ends on a mean reward above {show(lesson.criteria.threshold, 6)}. {reason}"
        yield lesson.finding(rule, message, Fix("End the lessons on progress, evenly spread", by_progress))
        return


def _why_no_measure(subject: CheckedParameter, behavior: str) -> str | None:
    if trace := subject.trace:
        logged = behavior if behavior in trace.behaviors else None
        own, group = trace.series("reward", logged), trace.series("group_reward", logged)
        if own and group and np.abs(own.values).max() < _NEXT_TO_NOTHING * np.abs(group.values).max():
            return (
                f"In the log the agent's own reward stays near {show(float(np.median(own.values)))}, and the group's "
                f"reaches {show(group.values.max())}. Lessons see only the agent's own, so it tells nothing of skill."
            )
    config = origin_behaviors(subject.design)
    if config and (behavior if behavior in subject.design.behaviors else None) in config.self_play:
        return (
            f"{quoted(behavior)} trains by self-play. Its opponents improve as it does, so its reward stays near that "
            "of an even game however well it plays, and no lesson can watch the Elo rating."
        )
    return None


@check("threshold-unreachable", "warning")
def threshold_unreachable(subject: CheckedParameter, rule: Rule) -> Iterator[Diagnostic]:
    """The rewards never get to a threshold. A share of 1 or more, or an empty buffer, is an error."""
    lessons = subject.lessons
    # Where a gate or the measure is the cause, the rewards say nothing about a threshold.
    forecast = None if gate_too_long.fires(subject) or reward_not_a_measure.fires(subject) else subject.forecast
    for lesson in lessons:
        criteria, plan = lesson.criteria, lesson.plan
        threshold = show(criteria.threshold, 6)
        if criteria.measure == "progress" and criteria.threshold >= 1:
            share = round((lesson.index + 1) / (len(lessons) + 1), 2)
            message = (
                f"{lesson.name} ends when progress passes {threshold}. Progress is step / max_steps, "
                "which reaches 1 as the run ends, so the next lesson is never trained."
            )
            yield lesson.finding(rule, message, lesson.fix(f"Set the threshold to {share}", threshold=share), "error")
            return
        if (
            criteria.measure == "success"
            and criteria.threshold >= 1
            and not (plan.rules.inclusive and criteria.threshold == 1)
        ):
            rate = criteria.threshold / 100 if 1 < criteria.threshold < 100 else 0.95
            message = (
                f"{lesson.name} needs a success rate above {threshold}, so it never ends. "
                "The rate is a share from 0 to 1, and must be strictly above the threshold."
            )
            yield lesson.finding(
                rule, message, lesson.fix(f"Set the threshold to {show(rate)}", threshold=rate), "error"
            )
            return
        if criteria.measure != "progress" and plan.buffers[lesson.behavior] == 0:
            message = f"{lesson.name} never ends: under these rules a min_lesson_length of 0 keeps no rewards."
            yield lesson.finding(rule, message, lesson.fix("Set min_lesson_length to 1", min_lesson_length=1), "error")
            return
        if forecast is None or criteria.measure == "progress":
            continue
        change = forecast.change(lesson.parameter, lesson.index + 1)
        if change.is_untimed:
            return
        chance = change.probability
        reached = forecast.change(lesson.parameter, lesson.index).probability if lesson.index else 1
        if reached < 0.5 or chance > _UNLIKELY * reached:
            continue
        tested, top = _tested(forecast, lesson), forecast.reward_model.rewards[1]
        if len(tested) < 2 or np.median(tested) > criteria.threshold:
            continue
        scores = "successes" if criteria.measure == "success" else "rewards"
        source = f"the log's {scores}" if _is_in_play(forecast, lesson) else f"{scores} that are drawn from the log"
        source = source if forecast.tracks else f"the synthetic learner's {scores}"
        cause = (
            "No episode scores more than that, and the mean must be strictly above it."
            if criteria.measure == "reward" and np.isclose(criteria.threshold, top, rtol=1e-6)
            else f"On {source} it stays near {show(float(np.median(tested)))}, and is {show(tested.max())} at best."
        )
        passable = float(np.quantile(tested, 0.75))
        passable = float(f"{passable - 0.01 * abs(passable):.3g}") or -0.01
        is_over = forecast.run is not None and forecast.run.is_over
        outcome = "The run ended in it." if is_over else f"It ends in {percent(chance)} of the draws."
        message = f"{lesson.name} needs a {MEASURE_NAMES[criteria.measure]} above {threshold}. {cause} {outcome}"
        fix = lesson.fix(f"Set the threshold to {show(passable)}", threshold=passable)
        # A rate that nothing can fail would not mend the lesson, but skip it.
        yield lesson.finding(rule, message, None if criteria.measure == "success" and passable <= 0 else fix)


def _is_in_play(forecast: Forecast, lesson: CheckedLesson) -> bool:
    return forecast.run is not None and forecast.run.lesson(lesson.parameter) == lesson.index


def _tested(forecast: Forecast, lesson: CheckedLesson) -> Floats:
    """The means that were set against a lesson's threshold: as logged, or else in the most typical draw."""
    if forecast.run is not None and _is_in_play(forecast, lesson):
        return recent_means(forecast.run, lesson.parameter, lesson.behavior)
    readings = forecast.typical[1].of(lesson.parameter)
    within = (readings.lessons == lesson.index) & ~np.isnan(readings.tested)
    logged = within & (readings.steps <= (forecast.data_end or np.inf))
    return readings.tested[logged if logged.any() else within]


@check("smoothing-early-pass", "warning")
def early_pass(subject: CheckedParameter, rule: Rule) -> Iterator[Diagnostic]:
    """Smoothing starts at 0 or carries over, so a lesson can pass on a mean reward 5% below its threshold."""
    carried, source = 0.0, "starts at 0"
    run = subject.forecast.run if subject.forecast else None
    present = run.lesson(subject.name) if run else 0
    for lesson in subject.lessons[present:]:
        threshold = lesson.criteria.threshold
        if (
            lesson.index
            and subject.forecast
            and subject.forecast.change(subject.name, lesson.index).probability < _UNLIKELY
        ):
            return  # The run does not get here.
        if lesson.criteria.measure != "reward" or not lesson.criteria.signal_smoothing:
            continue
        enough = (threshold - SMOOTHING * carried) / (1 - SMOOTHING)
        # In a run that goes on, only a resume that empties the buffer brings a first test again.
        is_past = run is not None and lesson.index == present and (run.keeps_buffer or run.is_over)
        if not is_past and threshold - enough > 0.05 * max(abs(threshold), abs(carried)):
            message = (
                f"Smoothing {source}, so {lesson.name} would pass its first test on a "
                f"mean reward above {show(enough)}, though its threshold is {show(threshold, 6)}."
            )
            fix = lesson.fix("Turn signal_smoothing off for it", signal_smoothing=False)
            yield lesson.finding(rule, message, fix)
        carried, source = threshold, f"carries {show(threshold, 6)} or more over from lesson {lesson.index}"


@check("buffer-shared", "info")
def buffer_shared(subject: CheckedParameter, rule: Rule) -> Iterator[Diagnostic]:
    """A long gate widens another lesson's mean, a warning at four times; or another parameter restarts its count."""
    if subject.lessons:
        yield from _long_buffer(subject.lessons, rule)
        yield from _restarted(subject.lessons, rule)


def _long_buffer(lessons: list[CheckedLesson], rule: Rule) -> Iterator[Diagnostic]:
    for lesson in lessons:
        gate, size = lesson.criteria.min_lesson_length, lesson.plan.buffers[lesson.behavior]
        if lesson.criteria.measure != "progress" and size > max(gate, 1):
            message = (
                f"{lesson.name} has a min_lesson_length of {gate:,}, but its mean is over up to {size:,} episodes: "
                f"a behavior has one buffer, as long as its longest gate. Early, poor episodes hold the lesson back. "
                "Give the lessons that watch it the same min_lesson_length."
            )
            yield lesson.finding(rule, message, severity="warning" if size >= 4 * gate else None)
            return


def _restarted(lessons: list[CheckedLesson], rule: Rule) -> Iterator[Diagnostic]:
    plan, parameter = lessons[0].plan, lessons[0].parameter
    others = [name for name, ends in plan.criteria.items() if ends != plan.criteria[parameter]]
    longest = max(lessons, key=lambda lesson: lesson.criteria.min_lesson_length)
    if others and not plan.rules.legacy and (gate := longest.criteria.min_lesson_length) > 1:
        message = (
            f"Each lesson change of {', '.join(others[:5])} empties every reward buffer, "
            f"so {longest.name} may have to count its {gate:,} episodes again."
        )
        yield longest.finding(rule, message)


@check("lesson-starved", "warning")
def lesson_starved(subject: CheckedParameter, rule: Rule) -> Iterator[Diagnostic]:
    """The learning rate is under 15% of its peak from the start of the last lesson on."""
    lessons, design, forecast = subject.lessons, subject.design, subject.forecast
    if not lessons:
        return
    last = lessons[-1]
    run, by_progress = last.plan.max_steps[last.behavior], last.criteria.measure == "progress"
    start = last.criteria.threshold * run if by_progress else None
    start = forecast.change(last.parameter, last.index + 1).step if forecast else start
    if start is None or not 0 <= start < run:
        return
    try:
        rates = planned_rate(design, np.append(np.linspace(start, run, 200), np.linspace(0, run, 400)), last.behavior)
    except MissingFigure:
        return
    if rates is None or not 0 <= rates[:200].max() < _STARVED * rates.max():
        return
    hardest = last.plan.curriculum.lesson_name(last.parameter, last.index + 1)
    message = (
        f"The last lesson of {quoted(last.parameter)}, {hardest}, starts near step {start:,.0f} of {run:,}. "
        f"The learning rate is then {show(rates[0])}, {percent(rates[0] / rates.max())} of its peak, "
        "so the agent learns little of it. Let the rate end higher, or start the lesson sooner."
    )
    healthy = np.flatnonzero(rates[200:] >= 0.35 * rates.max())[-1] / 400
    paced = all(lesson.criteria.measure == "progress" for lesson in lessons) and last.criteria.threshold > healthy > 0

    def sooner(design: Design) -> Design:
        for lesson in lessons:
            threshold = round(lesson.criteria.threshold * healthy / last.criteria.threshold, 3)
            design = lesson.fix("", threshold=float(threshold)).apply(design)
        return design

    fix = Fix(f"Scale the thresholds so that it starts at {percent(round(healthy, 2))}", sooner) if paced else None
    yield last.finding(rule, message, fix)
