"""One logged run beside a plan: what its log says of each watched behavior and each parameter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic
from schedlab.curriculum.model import Criteria
from schedlab.curriculum.rules import Plan
from schedlab.logs import Trace, Track
from schedlab.runs.behavior_facts import BehaviorFacts, behavior_facts, logged_name
from schedlab.runs.episodes import starts_of
from schedlab.runs.exported_runs import is_exported
from schedlab.runs.lesson_facts import LessonLog, LoggedChange, lesson_logs


@dataclass(frozen=True)
class LoggedRun:
    """Behaviors go by the plan's names."""

    plan: Plan
    behaviors: Mapping[str, BehaviorFacts]
    tracks: Mapping[str, Track]
    lessons: Mapping[str, LessonLog]
    owners: Mapping[str | None, str]
    """The plan's name for each of the log's behaviors."""
    keeps_buffer: bool = False
    """Whether a resume goes on with the buffer and the smoothing, as under an exported curriculum."""

    @classmethod
    def of(cls, plan: Plan, trace: Trace, notes: list[Diagnostic]) -> "LoggedRun":
        names = {name: found[0] for name in plan.max_steps if (found := logged_name(name, list(plan.max_steps), trace))}
        clip = plan.curriculum.clip_min, plan.curriculum.clip_max
        return cls(
            plan,
            {name: behavior_facts(trace, own) for name, own in names.items()},
            {name: t.clipped(*clip) for name, own in names.items() for t in trace.tracks if t.behavior == own},
            lesson_logs(trace, plan, notes),
            {own: name for name, own in reversed(names.items())},
            is_exported(trace),
        )

    @property
    def names_lessons(self) -> bool:
        """Whether the log says which lesson each of the plan's parameters is in."""
        return all(name in self.lessons for name in self.plan.criteria)

    @property
    def is_stopped(self) -> bool:
        return any(facts.stopped_at is not None for facts in self.behaviors.values())

    @property
    def now(self) -> float:
        """The last step, on the plan's clock."""
        watched = [name for name in self.plan.buffers if name in self.behaviors] or list(self.behaviors)
        steps = ((self.behaviors[name].stopped_at or self.behaviors[name].step, name) for name in watched[:1])
        return next((step / self.plan.pace(name) for step, name in steps), 0.0)

    @property
    def is_over(self) -> bool:
        """Whether the plan leaves no step to come. The last summary can come up to one spacing before the end."""
        spacings = (f.spacing / self.plan.pace(name) for name, f in self.behaviors.items() if name in self.plan.buffers)
        return self.now + (0 if self.is_stopped else max(min(spacings, default=0) - 1, 0)) >= self.plan.horizon

    def lesson(self, parameter: str) -> int:
        """The design may have fewer lessons than the log."""
        return min(self.lessons[parameter].lesson, len(self.plan.criteria[parameter]))

    def watched(self, criteria: Criteria) -> str | None:
        return next((name for name in self.plan.watched(criteria) if name in self.behaviors), None)

    def measured(self, behavior: str, measure: str) -> Track | None:
        """The behavior's log with the measure as its rewards, if it has that."""
        track = self.tracks.get(behavior)
        return None if track is None or (measure == "success" and track.successes is None) else track.measuring(measure)

    def span(self, change: LoggedChange, behavior: str | None = None) -> tuple[float, float]:
        """A change's two steps on a behavior's clock, or on the plan's."""
        owner = self.owners.get(change.behavior)
        ratio = 1.0 if owner == behavior else self.plan.pace(behavior) / self.plan.pace(owner)
        return change.after * ratio, change.by * ratio

    def emptyings(self, behavior: str) -> list[tuple[float, float]]:
        """In order, the spans of a behavior's steps in which its buffer was emptied: by a change, or by a resume."""
        changes = [change for log in self.lessons.values() for change in log.changes]
        if self.plan.rules.legacy:
            changes = [change for change in changes if self.owners.get(change.behavior) == behavior]
        resumes = [(float(resume.step),) * 2 for resume in self.behaviors[behavior].resumes if not self.keeps_buffer]
        spans = [(0.0, 0.0), *((after, by) for after, by in resumes), *(self.span(c, behavior) for c in changes)]
        return sorted(spans, key=lambda span: span[::-1])


def episode_counts(track: Track) -> Floats | None:
    """The episodes in each row, if the log tells."""
    if track.rows == "episodes":
        return np.ones(len(track.steps))
    counts = np.full(len(track.steps), np.nan) if track.counts is None else track.counts
    if track.lengths is not None and not track.numbered:
        counts = np.where(np.isnan(counts), (track.steps - starts_of(track.steps)) / track.lengths, counts)
    return None if np.isnan(counts).all() else np.nan_to_num(counts, nan=float(np.nanmedian(counts)))
