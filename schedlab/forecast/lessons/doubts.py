"""Where a log cannot tell when a lesson ends. Every command and page takes the reason from here."""

import numpy as np

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.hints import Command, Hint, Option
from schedlab.core.numerals import percent, show
from schedlab.forecast.lessons.draws import NEVER, Forecast, LessonChange
from schedlab.runs.blockers import Blocker, blocker_of
from schedlab.runs.logged_run import LoggedRun, episode_counts

NO_TREND = ("log-too-short", "reward-unmoved")
"""The codes of the doubts about a log that nothing can be tuned on."""

_FEWEST = {"summaries": 4, "episodes": 30}
"""A trend needs this many rows."""
_WIDEST = 0.75
"""A band over more than this share of the steps that are looked at tells nothing."""
_AHEAD = 10
"""A trend is carried on to this many times the log's length, and no further."""
_SPARE = 2
"""A forecast reaches this many times as far as a gate or a progress threshold needs."""
_YOUNG = 0.9
"""Until this share of `max_steps`, a reward that has not moved may only be slow to start."""
_AT_THE_FLOOR = 0.75
"""A reward has not moved if this share of the log's rows have its lowest value, and of its last fifth too."""
_UNLIKELY = 0.25
"""Real lessons often end against odds that are only a little better than this."""
_NOUNS = {"reward": "reward", "success": "success rate"}


def reach_of(run: LoggedRun) -> float:
    """How far to look for the next changes. Many configs have a `max_steps` that no run is meant to reach."""
    steps = [_AHEAD * run.now]
    for parameter, ends in run.plan.criteria.items():
        if parameter not in run.lessons or run.lesson(parameter) == len(ends):
            continue
        criteria = ends[run.lesson(parameter)]
        behavior = run.watched(criteria)
        counts = episode_counts(run.tracks[behavior]) if behavior and behavior in run.tracks else None
        if behavior is None or counts is None or not counts.any():
            return np.inf
        steps.append(run.now + _SPARE * criteria.min_lesson_length * run.now / counts.sum())
        if criteria.measure == "progress":
            steps.append(_SPARE * criteria.threshold * run.plan.max_steps[behavior] / run.plan.pace(behavior))
    return float(max(steps))


def doubts_of(forecast: Forecast) -> dict[tuple[str, int], Diagnostic]:
    """A doubt about one lesson holds for the later ones too."""
    doubts: dict[tuple[str, int], Diagnostic] = {}
    for change in forecast.changes:
        before = doubts.get((change.parameter, change.lesson - 1))
        if change.logged:
            continue
        if before is not None and before.code != NEVER:
            doubt: Diagnostic | None = info(
                "earlier-lesson-untimed", "The log cannot tell when the lesson before it begins."
            )
        elif before is not None:
            doubt = info(NEVER, "Most draws do not enter the lesson before it.")
        else:
            doubt = _too_short(forecast, change) or _unmoved(forecast, change)
            doubt = doubt or _too_far(forecast, change) or _from_now(forecast, change)
        if doubt is not None:
            doubts[change.parameter, change.lesson] = doubt
    return doubts


def _too_short(forecast: Forecast, change: LessonChange) -> Diagnostic | None:
    tracks = forecast.tracks.get(forecast.behavior(change.parameter, change.lesson) or "")
    if not tracks or _measure(forecast, change) == "progress":
        return None
    rows, fewest = sum(len(track.steps) for track in tracks), _FEWEST[tracks[0].rows]
    end = max(track.steps[-1] for track in tracks)
    is_within = not forecast.fresh and change.high is not None and change.high <= end
    if rows >= fewest or is_within or (forecast.data_end or 0) >= forecast.plan.horizon:
        return None
    hint = f"It needs {fewest} {tracks[0].rows}, which it has near step {end * fewest / rows:,.0f}."
    return info("log-too-short", "The log is too short to show a trend.", hint)


def _unmoved(forecast: Forecast, change: LessonChange) -> Diagnostic | None:
    """A sparse reward stays at its floor until the agent first finds it, and nothing in the log says when that is."""
    plan, measure = forecast.plan, _measure(forecast, change)
    behavior = forecast.behavior(change.parameter, change.lesson) or ""
    if not (tracks := forecast.tracks.get(behavior)) or measure == "progress" or change.step is not None:
        return None
    if max(track.steps[-1] for track in tracks) >= _YOUNG * plan.max_steps[behavior]:
        return None
    values = np.concatenate([(t if measure == plan.signals[0] else t.measuring(measure)).rewards for t in tracks])
    threshold = plan.criteria[change.parameter][change.lesson - 1].threshold
    floor = values.min()
    is_lowest = np.isclose(values, floor)
    if min(is_lowest.mean(), is_lowest[-len(values) // 5 :].mean()) < _AT_THE_FLOOR or np.isclose(threshold, floor):
        return None
    noun = _NOUNS[measure]
    message = f"The {noun} has hardly left its lowest value, {show(floor)}, so it has no trend yet."
    return info("reward-unmoved", message, f"It will have one once the {noun} rises.")


def _too_far(forecast: Forecast, change: LessonChange) -> Diagnostic | None:
    """A young log can time what comes soon. It cannot say that a lesson comes late, or never."""
    run, behavior = forecast.run, forecast.behavior(change.parameter, change.lesson)
    is_next = run is not None and change.lesson == run.lesson(change.parameter) + 1
    if behavior is None or is_next or forecast.data_end is None or _measure(forecast, change) == "progress":
        return None
    reach = (forecast.reach if run else _AHEAD * forecast.data_end) * forecast.plan.pace(behavior)
    is_later = run is not None and change.step is not None and change.step > reach
    if not is_later and (change.step is not None or reach >= forecast.plan.max_steps[behavior]):
        return None
    message = f"Its trend tells nothing past step {reach:,.0f}, and most draws are not there by then."
    return info("too-far-ahead", message, "A longer log would tell.")


def _from_now(forecast: Forecast, change: LessonChange) -> Diagnostic | None:
    plan, run = forecast.plan, forecast.run
    behavior = forecast.behavior(change.parameter, change.lesson)
    if run is None or behavior is None:
        return None
    is_next, pace = change.lesson == run.lesson(change.parameter) + 1, plan.pace(behavior)
    if change.step is None or change.low is None or change.high is None:
        when = f"by step {change.by:,}" if change.by else f"before its max_steps of {plan.max_steps[behavior]:,}"
        if change.probability >= _UNLIKELY:
            message = (
                f"It may or may not come {when}: it does in {percent(change.probability)} of the draws, "
                f"from step {change.earliest:,} on."
            )
            return info("even-odds", message, "A longer log would tell.")
        return _why_never(blocker_of(run, change.parameter, change.lesson - 1), when) if is_next else None
    noun = _NOUNS.get(_measure(forecast, change))
    if noun is None:
        return None
    if change.high - change.low <= _WIDEST * forecast.followed_until(change.parameter, change.lesson) * pace:
        return None
    message = (
        f"The {noun} is too noisy or too level to time it: "
        f"it may come as early as step {change.low:,}, or as late as {change.high:,}."
    )
    return info("reward-too-level", message, f"More rows that show the {noun} nearing the threshold would tell.")


def _measure(forecast: Forecast, change: LessonChange) -> str:
    return forecast.plan.criteria[change.parameter][change.lesson - 1].measure


def _why_never(blocker: Blocker, when: str) -> Diagnostic:
    if blocker.measure == "progress" or (blocker.by == "gate" and (blocker.short_by is None or blocker.short_by < 0)):
        hint = Hint("More steps, or a shorter lesson, would let it end.")
        return info(NEVER, f"Most draws do not end it {when}.", hint)
    noun = _NOUNS[blocker.measure]
    message = (
        f"On the {noun}'s present trend, most draws do not end it {when}. "
        f"Only a new rise of the {noun} would tell when."
    )
    tune = Command("tune", (Option("from_now", True),))
    hint = Hint("A lower threshold would end it: ", tune, " proposes one for the step you want.")
    return info(NEVER, message, hint)
