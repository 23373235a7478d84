"""Where each behavior of a logged run stands: only what the log recorded."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Series
from schedlab.logs import Trace, Track
from schedlab.logs.trace import ANNEALED, ELO, TEAM_CHANGE, Checkpoint, SavedStatus, Session
from schedlab.runs.exported_runs import is_exported
from schedlab.runs.speeds import Player, Turns, recent_speed, row_spacing, turns_of

UNNAMED = "the agent"
_RECENT_EPISODES = 100
_FIRST_DATE, _LAST_DATE = 1e9, 4e9
"""Unix times. A smaller number counts the seconds since the trainer's start."""
_CLOCK_SLACK = 2
"""Seconds by which a trainer may log after its last checkpoint."""


@dataclass(frozen=True)
class Resume:
    step: int
    """The last step before it that still stands."""
    changed: Mapping[str, tuple[str, str]]
    """The settings that the trainer logged otherwise from then on, each as it was and as it became."""


@dataclass(frozen=True)
class BehaviorFacts:
    step: int
    max_steps: int | None
    speed: float | None
    """Steps a second, lately. Where teams take turns, the waits count too."""
    written: float | None
    """The Unix time of its last row."""
    reward: float | None
    """The last summary's mean, or that of the last 100 episodes."""
    reward_step: int | None
    group_reward: float | None
    loss: float | None
    """The last one, in a log that has no rewards at all."""
    rates: Mapping[str, float]
    """The last logged value of each annealed setting."""
    resumes: tuple[Resume, ...]
    stopped_at: int | None
    """The step of the checkpoint that the trainer saved as it stopped. None while it may still run."""
    spacing: int
    """The steps between two rows."""
    elo: float | None = None
    """Its last rating under self-play."""
    turns: Turns | None = None
    """How it shares the time with other teams, if it has to wait for them."""
    learns_past_max_steps: bool = False
    """ML-Agents goes on acting for the other behaviors' sake. An exported curriculum's trainer learns to its end."""

    def seconds_until(self, step: float) -> float | None:
        """The time that it still has to train to reach a step, if its speed is known."""
        steps = max(step - (self.stopped_at or self.step), 0)
        if self.turns:
            return self.turns.seconds_for(steps)
        return steps / self.speed if self.speed else None

    @property
    def is_finished(self) -> bool:
        """The last summary can come up to one spacing before the end."""
        if self.max_steps is None:
            return False
        return max(self.step, self.stopped_at or 0) >= self.max_steps or (
            self.stopped_at is None and self.step + self.spacing > self.max_steps
        )


def saved_status(trace: Trace) -> SavedStatus | None:
    return next((folder.saved for folder in trace.folders.values()), None)


def logged_behaviors(trace: Trace) -> list[str | None]:
    """Also those that have no reward yet."""
    names = [track.behavior for track in trace.tracks]
    names += [series.behavior for series in trace.logged]
    names += [session.behavior for session in trace.sessions]
    return list(dict.fromkeys(names))


def logged_name(behavior: str, designed: Sequence[str], trace: Trace) -> list[str | None]:
    """The log's names for a design's behavior. Old releases put the run's name in front."""
    behavior, logged = unicodedata.normalize("NFC", behavior), logged_behaviors(trace)
    for fits in (str.__eq__, lambda own, name: own.lower().endswith((f"_{name.lower()}", f"-{name.lower()}"))):
        if found := [own for own in logged if fits(own or "", behavior)]:
            return found
    named = [name for name in logged if name is not None]
    return logged if len(named) < 2 and not set(named) & set(designed) else []


def sessions_of(trace: Trace, behavior: str | None) -> list[Session]:
    return [session for session in trace.sessions if session.behavior == behavior]


def last_step(trace: Trace, behavior: str | None) -> float:
    """After a resume from an earlier checkpoint, that is not the highest."""
    clocks = [session.clock for session in sessions_of(trace, behavior) if len(session.clock.steps)]
    series = clocks[-1:] or [each.points for each in trace.every_series if each.behavior == behavior]
    return max((float(points.steps[-1]) for points in series), default=0.0)


def behavior_facts(trace: Trace, behavior: str | None, max_steps: int | None = None) -> BehaviorFacts:
    """Of a trace with one run. The `max_steps` that the trainer logged comes before the one given."""
    sessions = sessions_of(trace, behavior)
    clocks = [session.clock for session in sessions if len(session.clock.steps)]
    track = next((track for track in trace.tracks if track.behavior == behavior), None)
    own = {series.name: series.points for series in trace.logged if series.behavior == behavior}
    rates = {name: points for name, points in own.items() if name == "learning_rate" or name.startswith(ANNEALED)}
    steps = clocks[-1].steps if clocks else track.steps if track else np.empty(0)
    time = float(clocks[-1].values[-1]) if clocks else np.nan
    written = time if _FIRST_DATE < time < _LAST_DATE else None
    stop = _stop(trace, behavior, written) if sessions and len(sessions[-1].clock.steps) else None
    players = _players(trace)
    turns = turns_of(behavior, players) if behavior in players else None
    return BehaviorFacts(
        step=int(last_step(trace, behavior)),
        max_steps=logged_max_steps(sessions) or max_steps,
        speed=turns.mean_speed if turns else next(filter(None, map(recent_speed, reversed(clocks))), None),
        written=written,
        reward=_recent_reward(track) if track else None,
        reward_step=int(track.steps[-1]) if track else None,
        group_reward=float(own["group_reward"].values[-1]) if "group_reward" in own else None,
        loss=float(own["loss"].values[-1]) if "loss" in own and not trace.tracks else None,
        rates={name.removeprefix(ANNEALED): float(points.values[-1]) for name, points in rates.items()},
        resumes=resumes_of(sessions),
        stopped_at=stop.step if stop else None,
        spacing=row_spacing(steps) or next(filter(None, (row_spacing(each.steps) for each in reversed(clocks))), 0),
        elo=float(own[ELO].values[-1]) if ELO in own else None,
        turns=turns,
        learns_past_max_steps=is_exported(trace),
    )


def logged_max_steps(sessions: Sequence[Session]) -> int | None:
    try:
        steps = float(sessions[-1].settings["max_steps"])
    except (LookupError, ValueError):
        return None
    return int(steps) if 1 <= steps <= limits.STEPS else None


def resumes_of(sessions: Sequence[Session]) -> tuple[Resume, ...]:
    resumes: list[Resume] = []
    for before, after in pairwise(sessions):
        steps, first = before.clock.steps, after.clock.steps[0] if len(after.clock.steps) else np.inf
        standing = steps[steps < first]
        step = standing[-1] if len(standing) else resumes[-1].step if resumes else 0
        both = [key for key in before.settings if key in after.settings]
        pairs = {key: (before.settings[key], after.settings[key]) for key in both}
        resumes.append(Resume(int(step), {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}))
    return tuple(resumes)


def _stop(trace: Trace, behavior: str | None, written: float | None) -> Checkpoint | None:
    """The status file is written only at a stop, so one that is as new as the log shows a stop."""
    saved = saved_status(trace)
    checkpoint = saved.checkpoints.get(behavior or "") if saved else None
    is_current = checkpoint and written and checkpoint.time >= written - _CLOCK_SLACK
    return checkpoint if checkpoint and is_current and checkpoint.step >= last_step(trace, behavior) else None


def _recent_reward(track: Track) -> float:
    return float(track.rewards[-_RECENT_EPISODES:].mean() if track.rows == "episodes" else track.rewards[-1])


def _players(trace: Trace) -> dict[str, Player]:
    """The behaviors that train by self-play, which are those that have a rating or a `team_change`."""
    rated = {series.behavior for series in trace.logged if series.name == ELO}
    players = {}
    for behavior in logged_behaviors(trace):
        if behavior is None or not (sessions := sessions_of(trace, behavior)):
            continue
        stated = sessions[-1].settings.get(TEAM_CHANGE, "")
        team_change = float(stated) if stated.isdecimal() else None
        if team_change or behavior in rated:
            players[behavior] = Player(_one_clock(sessions), team_change)
    return players


def _one_clock(sessions: Sequence[Session]) -> Series:
    """The rows whose times can be compared. A console's seconds begin again at each start, and Unix time does not."""
    steps = np.concatenate([session.clock.steps for session in sessions])
    seconds = np.concatenate([session.clock.values for session in sessions])
    known = np.isfinite(seconds)
    first = max(np.flatnonzero(np.diff(seconds[known]) < 0) + 1, default=0)
    return Series(steps[known][first:], seconds[known][first:])
