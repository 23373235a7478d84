"""How fast a behavior trains, alone or in turns with the other teams of a self-play run.

Under ML-Agents' self-play, one team learns for `team_change` steps while the others only play, and only the learning
team's steps are counted. So a behavior that plays on every team never waits, and one that has a team to itself does.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats, Series

_RECENT_ROWS = 20
_PAUSE = 10
"""A row that took this many times the usual time holds a pause, and says nothing of the speed."""
_ROWS_OF_A_TURN = 3
"""Behaviors that train side by side can each write two rows in a row, but they cannot each write this many."""


@dataclass(frozen=True)
class Player:
    """What the log says of a behavior that trains by self-play."""

    clock: Series
    """The time of each of its rows, in order."""
    team_change: float | None
    """The steps of a turn, if the trainer logged its settings."""


@dataclass(frozen=True)
class Turns:
    """How a behavior shares the time with the other teams."""

    others: tuple[str, ...]
    """The behaviors that it waits for."""
    steps: int
    """The length of its turn."""
    speed: float
    """Steps a second while it is its turn."""
    wait: float
    """The seconds between two of its turns."""
    steps_left: int
    """What is left of its turn, which is 0 while it waits."""
    next_wait: float
    """The seconds from the end of those steps to its next turn."""
    assumed: tuple[str, ...]
    """The others that have logged no speed yet, and are taken to be as fast as this one."""

    @property
    def mean_speed(self) -> float:
        """Steps a second over a whole round of turns."""
        return self.steps / (self.steps / self.speed + self.wait)

    def seconds_for(self, steps: float) -> float:
        """The time that so many more steps take, with the waits between them."""
        turns = math.ceil(max(steps - self.steps_left, 0) / self.steps)
        return steps / self.speed + (self.next_wait + (turns - 1) * self.wait if turns else 0)


def recent_speed(clock: Series, rivals: Sequence[Series] = ()) -> float | None:
    """Steps a second, without pauses, and without the rows during which one of the `rivals` trained."""
    steps, seconds = np.diff(clock.steps), np.diff(clock.values)
    is_own = np.ones(len(steps), bool)
    for rival in rivals:
        is_own &= np.diff(np.searchsorted(rival.values, clock.values)) == 0
    rows = max(_RECENT_ROWS, len(clock.steps) // 10)
    steps, seconds = steps[is_own][-rows:], seconds[is_own][-rows:]
    if not np.any(seconds > 0):
        return None
    usual = np.median(seconds[seconds > 0] / np.maximum(steps[seconds > 0], 1))
    known = (seconds >= 0) & (seconds <= _PAUSE * usual * np.maximum(steps, 1))
    return float(steps[known].sum() / seconds[known].sum()) or None


def row_spacing(steps: Floats) -> int:
    """The usual number of steps between two of the last rows."""
    return int(np.median(np.diff(steps[-_RECENT_ROWS:]))) if len(steps) > 1 else 0


def turns_of(name: str, players: Mapping[str, Player]) -> Turns | None:
    """The turns of one of the players. It is None if that one never waits, or has logged no speed yet."""
    teams = {name: players[name]}
    for other, player in players.items():  # One behavior stands for all that are on its team.
        if other not in teams and all(_take_turns(player, known) for known in teams.values()):
            teams[other] = player
    if len(teams) < 2:
        return None
    rivals = {team: [player.clock for other, player in teams.items() if other != team] for team in teams}
    speeds = {team: recent_speed(player.clock, rivals[team]) for team, player in teams.items()}
    if (speed := speeds[name]) is None:
        return None
    gains = {team: _steps_of_turns(player.clock, rivals[team]) for team, player in teams.items()}
    longest = max(max(steps, default=0) for steps in gains.values())
    lengths = {team: teams[team].team_change or _usual_turn(gains[team]) or longest for team in teams}
    seconds = {team: lengths[team] / (speeds[team] or speed) for team in teams}

    # The team that has waited longest is next, and the one that wrote the last row is learning.
    *queue, learning = sorted(teams, key=lambda team: max(teams[team].clock.values[-1:], default=-np.inf))
    steps_left = max(lengths[learning] - gains[learning][-1], 0)
    others = tuple(team for team in teams if team != name)
    wait = sum(seconds[team] for team in others)
    if learning == name:
        next_wait = wait
    else:
        before = queue[: queue.index(name)]
        next_wait = steps_left / (speeds[learning] or speed) + sum(seconds[team] for team in before)
    return Turns(
        others=others,
        steps=max(int(lengths[name]), 1),
        speed=speed,
        wait=wait,
        steps_left=int(steps_left) if learning == name else 0,
        next_wait=next_wait,
        assumed=tuple(team for team in others if speeds[team] is None),
    )


def _rows_of_turns(clock: Series, rivals: Sequence[Series]) -> NDArray[np.intp]:
    """How many rows a behavior wrote each time before a rival wrote one."""
    rows_before = sum(np.searchsorted(rival.values, clock.values) for rival in rivals)
    return np.unique(rows_before, return_counts=True)[1]


def _steps_of_turns(clock: Series, rivals: Sequence[Series]) -> list[float]:
    return [float(rows * row_spacing(clock.steps)) for rows in _rows_of_turns(clock, rivals)]


def _usual_turn(steps_of_turns: Sequence[float]) -> float | None:
    """The last turn may not be over, and the log may begin in the middle of the first."""
    whole = steps_of_turns[1:-1] or steps_of_turns[:-1]
    return max(float(np.mean(whole)), steps_of_turns[-1] if len(whole) < 2 else 0) if whole else None


def _take_turns(one: Player, other: Player) -> bool:
    """Whether two behaviors are on different teams. Those of one team write their rows side by side."""
    ahead, behind = sorted((one, other), key=lambda player: -len(player.clock.steps))
    if len(behind.clock.steps) >= _ROWS_OF_A_TURN:
        pairs = (one.clock, other.clock), (other.clock, one.clock)
        return all(_rows_of_turns(own, [rival]).max() >= _ROWS_OF_A_TURN for own, rival in pairs)
    rows, spacing = len(ahead.clock.steps), row_spacing(ahead.clock.steps)
    if not len(behind.clock.steps):
        return ahead.team_change is not None and rows * spacing <= ahead.team_change + spacing
    had_a_turn = rows * spacing + spacing >= ahead.team_change if ahead.team_change else rows >= _ROWS_OF_A_TURN
    return had_a_turn and bool(ahead.clock.values[-1] <= behind.clock.values[0])
