"""Where a forecast's rewards come from: a synthetic learner, or one that is fitted to logs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.hints import Hint, Option
from schedlab.core.numerals import show
from schedlab.curriculum.model import Curriculum, Learner, Lesson
from schedlab.curriculum.replay import Change, EpisodeSource, Lessons
from schedlab.curriculum.rules import Plan
from schedlab.forecast.lessons.drawn_learner import Drawn, Mode, WithSuccesses
from schedlab.forecast.lessons.draws import Past, RewardModel
from schedlab.forecast.lessons.fitted_learner import FittedLearner
from schedlab.forecast.lessons.plans import ASSUMED, assumed_episode_length
from schedlab.forecast.lessons.synthetic_learner import Synthetic
from schedlab.logs.trace import Track
from schedlab.runs.episodes import Logged, check_episodes, completed, one_at_a_time, scatter, starts_of
from schedlab.runs.lesson_facts import parameters_of, renumbered
from schedlab.runs.logged_run import LoggedRun

_LENGTH_DOUBT = 0.35
"""The standard deviation of the logarithm of an episode length that had to be guessed."""


def synthetic_rewards(plan: Plan, learner: Learner, length: float) -> RewardModel:
    check_episodes(plan.horizon / length, "max_steps")
    makers = {name: partial(Synthetic, learner, plan.signals, steps, length) for name, steps in plan.max_steps.items()}
    means = (learner.start, learner.ceiling)
    margin = 3 * learner.noise * (learner.ceiling - learner.start) if learner.noise_type == "gaussian" else 0
    rewards = (0.0, 1.0) if plan.signals == ("success",) else (learner.start - margin, learner.ceiling + margin)
    return RewardModel(makers, plan.horizon / length, rewards, means, dict.fromkeys(makers, length))


@dataclass
class Logs:
    """The logs of each watched behavior, fitted."""

    plan: Plan
    logged: Curriculum | None = None
    """The curriculum that the logs ran under, if they say."""
    fitted: dict[str, FittedLearner] = field(default_factory=dict)
    """To the plan's first signal."""
    successes: dict[str, FittedLearner] = field(default_factory=dict)
    """Likewise to the successes, where they are its second."""
    parameters: dict[str, dict[str, str | None]] = field(default_factory=dict)
    """For each behavior, its log's lesson columns, with the design's parameter for each."""
    notes: list[Diagnostic] = field(default_factory=list)

    def add(self, behavior: str, tracks: Sequence[Track], length: float | None, seed: int) -> None:
        """`tracks` are the runs to pool. `length` is the user's episode length, for a log that lacks it."""
        plan, curriculum = self.plan, self.plan.curriculum
        tracks = [track.clipped(curriculum.clip_min, curriculum.clip_max) for track in tracks]
        columns = self.parameters[behavior] = self._match(behavior, tracks)
        tracks = [self._numbered_by_name(track, columns) for track in tracks]
        guessed = length is None and any(_lacks_length(track) for track in tracks)
        length = length or self._guess_length(behavior, tracks[0])
        if plan.rules.per_episode:
            tracks = [one_at_a_time(track) for track in tracks]
        highest = self.levels(behavior, {name: len(ends) for name, ends in plan.criteria.items()})
        doubt = _LENGTH_DOUBT if guessed and tracks[0].rows == "summaries" else 0.0
        rng = np.random.default_rng([abs(seed), len(self.fitted)])
        for signal, fits in zip(plan.signals, (self.fitted, self.successes), strict=False):
            whole = [completed(track.measuring(signal), length, curriculum.reward_noise) for track in tracks]
            runs = [Logged(track, list(columns), rng) for track in whole]
            fits[behavior] = FittedLearner(runs, highest, plan.max_steps[behavior], doubt, signal == "success")
        self._note_gaps(tracks[0].measuring(plan.signals[0]), self.fitted[behavior].runs[0].track, length, guessed)
        check_episodes(plan.horizon * plan.pace(behavior) / self.fitted[behavior].length, "max_steps")

    def _source(self, behavior: str, mode: Mode, rng: np.random.Generator) -> EpisodeSource:
        levels = partial(self.levels, behavior)
        first = Drawn(self.fitted[behavior], levels, mode, rng)
        if behavior not in self.successes:
            return first
        return WithSuccesses(first, Drawn(self.successes[behavior], levels, mode, rng))

    def reward_model(self, mode: Mode, past: Past | None = None) -> RewardModel:
        past = past or Past()

        def covers(lessons: Lessons, step: float) -> bool:
            return all(fit.covers(self.levels(b, lessons), step * self.plan.pace(b)) for b, fit in self.fitted.items())

        makers = {behavior: partial(self._source, behavior, mode) for behavior in self.fitted}
        left = max(self.plan.horizon - max(past.step, 0), 0)
        episodes = sum(left * self.plan.pace(b) / fit.length for b, fit in self.fitted.items())
        fits = self.fitted.values()
        rewards = min((fit.low for fit in fits), default=0), max((fit.high for fit in fits), default=1)
        means = np.concatenate([fit.windows.means for fit in fits] or [np.array(rewards)])
        lengths = {behavior: fit.length for behavior, fit in self.fitted.items()}
        logged = [run.track.lengths for fit in fits for run in fit.runs if run.track.rows == "summaries"]
        every = np.concatenate([[np.nan] if values is None else values for values in logged] or [[np.nan]])
        lockstep = float(every[0]) if np.isfinite(every).all() and np.ptp(every) == 0 else 0
        return RewardModel(
            makers,
            episodes,
            rewards,
            (means.min(), means.max()),
            lengths,
            covers,
            lockstep,
            past,
        )

    def past_until(self, run: LoggedRun, step: float) -> Past:
        """The logged changes up to a step of the plan's clock."""
        changes, spans = [], {}
        for parameter, ends in self.plan.criteria.items():
            log = run.lessons.get(parameter)
            for change in log.standing()[: len(ends)] if log else ():
                after, by = run.span(change)
                if after < step or not after:
                    own = run.span(change, run.watched(ends[change.lesson - 1]))
                    changes.append(Change(parameter, change.lesson, min(by, step)))
                    spans[parameter, change.lesson] = round(own[0]), round(own[1])
        return Past(step, changes, spans)

    def at_its_start(self, run: LoggedRun | None, last: bool = False) -> Past:
        """Where a log begins in the middle of a run. With `last`, where it was last resumed."""
        behavior = next(iter(self.fitted), None)
        if run is None or behavior is None:
            return Past()
        resumes = [resume.step for resume in run.behaviors[behavior].resumes] if last else []
        step = max([float(self.fitted[behavior].runs[0].starts[0]), *resumes]) / self.plan.pace(behavior)
        past = self.past_until(run, step) if step > 0 else Past()
        return past if past.changes or resumes else Past()

    def at_its_end(self, run: LoggedRun, is_resumed: bool) -> Past:
        emptied = {behavior: run.emptyings(behavior)[-1] for behavior in self.fitted}

        def buffers(rng: np.random.Generator) -> dict[str, Floats]:
            held = {}
            for behavior, fit in self.fitted.items():
                steps, size = fit.runs[0].steps, self.plan.buffers[behavior]
                oldest = steps[-size - 1] if size < len(steps) else -1
                since = max(rng.uniform(*emptied[behavior]), oldest)
                fits = filter(None, (fit, self.successes.get(behavior)))
                held[behavior] = np.column_stack([each.runs[0].between(since, np.inf, rng).values for each in fits])
            return held

        past = self.past_until(run, np.inf)
        changes = [change._replace(step=min(change.step, run.now)) for change in past.changes]
        return Past(run.now, changes, past.spans, None if is_resumed and not run.keeps_buffer else buffers)

    def _numbered_by_name(self, track: Track, columns: Mapping[str, str | None]) -> Track:
        lessons = dict(track.lessons)
        for column, name in columns.items():
            if name is not None and (titles := track.lesson_names.get(column)):
                theirs = self.logged.parameters.get(name) if self.logged else None
                known = [lesson.name for lesson in theirs or self.plan.curriculum.parameters[name]]
                lessons[column] = renumbered(lessons[column], titles, known, name, self.notes)
        return replace(track, lessons=lessons, lesson_names={})

    def levels(self, behavior: str, lessons: Lessons) -> Floats:
        columns = self.parameters[behavior].values()
        return np.array([0 if name is None else self._level(name, lessons.get(name, 0)) for name in columns], float)

    def _level(self, parameter: str, lesson: int) -> float:
        """A lesson's place among the logged ones: by its value where those are known and in order, else by number."""
        theirs = _numbers(self.logged.parameters.get(parameter, ())) if self.logged else []
        ours = _numbers(self.plan.curriculum.parameters[parameter])
        gaps = np.diff(theirs)
        if ours == theirs or not ours or len(theirs) < 2 or not (np.all(gaps > 0) or np.all(gaps < 0)):
            return lesson
        sign = np.sign(gaps[0])
        past = max((ours[lesson] - theirs[-1]) / gaps[-1], 0)
        return float(np.interp(sign * ours[lesson], sign * np.array(theirs), range(len(theirs))) + min(past, 3))

    def _match(self, behavior: str, tracks: Sequence[Track]) -> dict[str, str | None]:
        columns = [name for name in tracks[0].lessons if all(name in track.lessons for track in tracks)]
        found = parameters_of(columns, self.plan, behavior)
        if not any(found.values()):
            message = "The log names none of these lessons, so its rewards stay as they were when a lesson changes."
            self.notes.append(warning("lessons-not-logged", message))
            return {}
        return {c: name for c, name in found.items() if name or any(track.lessons[c].any() for track in tracks)}

    def _guess_length(self, behavior: str, track: Track) -> float:
        if track.numbered:
            return max(self.plan.max_steps[behavior] / (track.steps[-1] - track.steps[0] + 1), 1)
        width = max(float(np.median(track.steps - starts_of(track.steps))), 1)
        counts = float(np.clip(width / 100, 10, 1000))
        if track.deviations is not None and len(track.steps) > 5:
            # Means of n episodes scatter by deviation / √n. Learning adds to it, so twice as many are assumed.
            with np.errstate(divide="ignore", invalid="ignore"):
                ratios = np.abs(scatter(track)) / track.deviations[1:-1]
            if len(ratios := ratios[np.isfinite(ratios)]) > 3 and np.median(ratios) > 0:
                counts = float(np.clip(2 / (1.4826 * np.median(ratios)) ** 2, 1, 1000))
        # A logged lesson lasted at least as many episodes as its gate, if its gate was anything like the design's.
        length = min(width / counts, max(self._longest_episode(behavior, track), width / counts / 4))
        return float(f"{max(length, 1):.2g}")

    def _longest_episode(self, behavior: str, track: Track) -> float:
        bounds = [np.inf]
        for column, name in self.parameters[behavior].items():
            for lesson, criteria in enumerate((self.logged or self.plan.curriculum).criteria.get(name or "", ())):
                if criteria.min_lesson_length and track.lessons[column].max() > lesson:
                    spans = (track.steps - starts_of(track.steps))[track.lessons[column] == lesson]
                    bounds.append(max(spans.sum(), track.steps[0] / 2) / criteria.min_lesson_length)
        return min(bounds)

    def _note_gaps(self, track: Track, whole: Track, length: float, guessed: bool) -> None:
        if guessed:
            note = f"The log does not give the episode length. It is assumed to be {show(length)} steps."
            self.notes.append(assumed_episode_length(note))
        if whole.deviations is not None and track.deviations is None and self.plan.curriculum.reward_noise is None:
            noise = show(float(np.median(whole.deviations)), 2)
            note = f"The log does not give the noise. An episode's reward is assumed to deviate by about {noise}."
            self.notes.append(info(ASSUMED, note, Hint("Set it with ", Option("noise"), ".")))

    def tracks(self) -> dict[str, list[Track]]:
        """The logs as they are used, with their lessons under the design's names."""
        return {
            behavior: [
                replace(run.track, lessons={name: run.track.lessons[c] for c, name in columns.items() if name})
                for run in self.fitted[behavior].runs
            ]
            for behavior, columns in self.parameters.items()
        }


def _lacks_length(track: Track) -> bool:
    return track.numbered or (track.rows == "summaries" and track.counts is None and track.lengths is None)


def _numbers(lessons: Sequence[Lesson]) -> list[float]:
    values = [lesson.value for lesson in lessons if isinstance(lesson.value, float)]
    return values if len(values) == len(lessons) else []
