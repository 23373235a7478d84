"""What every reader gives: named series, and the rewards with whatever the log says about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.core.diagnostics import Diagnostic, sentences
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option
from schedlab.core.location import Location
from schedlab.core.numerals import DecimalMark
from schedlab.logs.digits import Digits

Rows = Literal["episodes", "summaries"]
SERIES = {"reward": "rewards", "group_reward": "group rewards", "learning_rate": "a learning rate", "loss": "a loss"}
"""The series that make a file a log, each as it follows "It holds". Lessons are `lesson/<parameter>`, or `lesson`."""
VALIDATION_LOSS = "validation_loss"
"""Read beside `loss`, which is the training loss if the log has both."""
ANNEALED = "annealed/"
"""Begins the name of a series that a trainer anneals beside the rate."""
GROUP = "learning_rate/"
"""Begins the name of a rate that differs from the main one. The log's own name for it follows."""
ELO = "elo"
"""The rating of a behavior that trains by self-play."""
TEAM_CHANGE = "self_play.team_change"
"""The setting of a session that says for how many steps a team learns before the next one does."""
NO_COLUMN = "none"
"""As `LogOptions.step`, it has the rows numbered."""


class Histogram(NamedTuple):
    """The buckets that hold any episode."""

    lefts: Floats
    rights: Floats
    counts: Floats


class Noun(NamedTuple):
    """What messages call a series."""

    one: str
    """As it follows "the"."""
    many: str
    """As it follows "no"."""
    some: str
    """As it follows "It holds"."""


@dataclass(frozen=True)
class LogOptions:
    """The user's say in how a log is read. What is left out is told from the content."""

    reward: str | None = None
    step: str | None = None
    length: str | None = None
    learning_rate: str | None = None
    rows: Rows | None = None
    decimal: DecimalMark | None = None
    wanted: str = "reward"
    """The series that matters most. It chooses among a folder's formats, and is what unnamed values are taken for."""
    loss: str | None = None
    noun: str | None = None
    """The caller's own word for the wanted series, such as "value". Its plural must end in s."""
    is_asked_for: bool = True
    """Whether the user gave the log for the wanted series. If not, numbers with no name are not taken for it."""

    def noun_of(self, series: str) -> Noun:
        """
        >>> LogOptions().noun_of("learning_rate").many, LogOptions(noun="value").noun_of("reward").many
        ('learning rate', 'values')
        """
        if self.noun is not None and series == self.wanted:
            return Noun(self.noun, f"{self.noun}s", f"{self.noun}s")
        one = series.replace("_", " ")
        some = SERIES.get(series, f"a {one}")
        return Noun(one, some if series in ("reward", "group_reward") else one, some)


class Ambiguous(InputError):
    """A question about a log, answered by setting `LogOptions.<option>` to one of `choices`."""

    def __init__(self, where: Location | str, what: str, mend: Hint | str, option: str, choices: Sequence[str]) -> None:
        super().__init__(where, what, mend)
        self.option = option
        self.choices = tuple(choices)


@dataclass(frozen=True, eq=False)
class Track:
    """One behavior in one run. A row is an episode, or a summary of those since the row before.

    Steps never fall. Every array has a value for each row, and NaN where that row lacks it.
    """

    steps: Floats
    rewards: Floats
    rows: Rows
    run: str = ""
    behavior: str | None = None
    numbered: bool = False
    """The log has no clock, so `steps` count its rows."""
    counts: Floats | None = None
    deviations: Floats | None = None
    lengths: Floats | None = None
    lows: Floats | None = None
    highs: Floats | None = None
    successes: Floats | None = None
    """The share of the row's episodes that ended with `is_success`: 0 or 1 for a single episode."""
    histograms: Sequence[Histogram | None] | None = None
    lessons: Mapping[str, Floats] = field(default_factory=dict)
    """The lesson in force at each row, by parameter. Under "" where the log names no parameter."""
    lesson_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where a log names its lessons and does not number them: what each of `lessons`' numbers stands for."""

    def clipped(self, low: float | None, high: float | None) -> Self:
        """Rewards held within `low..high`. A summary's episodes are clipped where its histogram shows them."""
        if low is None and high is None:
            return self

        def clip(values: Floats | None) -> Floats | None:
            return None if values is None else np.clip(values, low, high)

        rewards = np.clip(self.rewards, low, high)
        deviations = None if self.deviations is None else self.deviations.copy()
        histograms = list(self.histograms or ())
        for row, whole in enumerate(histograms):
            if whole is not None:
                cut = Histogram(np.clip(whole.lefts, low, high), np.clip(whole.rights, low, high), whole.counts)
                middles = (cut.lefts + cut.rights) / 2
                before = (whole.lefts + whole.rights) / 2
                if np.any(middles != before):
                    histograms[row], rewards[row] = cut, np.average(middles, weights=cut.counts)
                    if deviations is not None:
                        deviations[row] = np.sqrt(np.average((middles - rewards[row]) ** 2, weights=cut.counts))
        return replace(
            self,
            rewards=rewards,
            deviations=deviations,
            lows=clip(self.lows),
            highs=clip(self.highs),
            histograms=histograms or None,
        )

    def measuring(self, measure: str) -> Self:
        """With the successes in place of the rewards, if the measure is "success". An episode without one failed."""
        if measure != "success":
            return self
        if self.successes is None:
            hint = "Log is_success for each episode, or end the lesson on its reward."
            raise InputError(
                "The log", "A lesson ends on a success rate, and it does not say which episodes succeeded.", hint
            )
        rates = np.nan_to_num(self.successes)
        if self.rows == "episodes":
            return replace(self, rewards=rates)
        deviations, lows, highs = np.sqrt(rates * (1 - rates)), np.zeros(len(rates)), np.ones(len(rates))
        return replace(self, rewards=rates, deviations=deviations, histograms=None, lows=lows, highs=highs)

    def rolling_mean(self, window: int) -> Floats:
        """At each row, the mean of the last `window` episodes; of the last rows, where their counts are unknown."""
        counts = np.ones(len(self.steps)) if self.counts is None else np.fmax(self.counts, 1)
        seen = np.concatenate([[0], np.cumsum(counts)])
        total = np.concatenate([[0], np.cumsum(counts * self.rewards)])
        first = np.maximum(seen[1:] - window, 0)
        return (total[1:] - np.interp(first, seen, total)) / (seen[1:] - first)


@dataclass(frozen=True, eq=False)
class RateContext:
    """What stood around a learning rate in its log. It tells which logger wrote it, and how that one counts."""

    column: str = ""
    names: Sequence[str] = ()
    """All the log's columns or tags."""
    digits: Digits = field(default_factory=Digits)
    settings: Mapping[str, str] = field(default_factory=dict)
    """What the log states about the run, under the names that the Hugging Face Trainer has for it."""
    counter: str = "step"
    """The role of the column that gave the steps, or "row" if the rows are numbered."""
    beside: Mapping[str, Series] = field(default_factory=dict)
    """Other columns on the same steps, by role. A stretch of equal values has only its first and last point."""
    step_error: float = 0
    """How far off the steps may be, where the reader had to work them out."""
    resumes: tuple[float, ...] = ()
    """The steps that the log fell back to."""


class NamedSeries(NamedTuple):
    """One quantity of one behavior in one run. Its steps never fall."""

    name: str
    run: str
    behavior: str | None
    points: Series
    """With the steps as they were logged."""
    context: RateContext | None = None
    """Only a learning rate has one."""


class Session(NamedTuple):
    """One behavior, from a start of the trainer to its stop. Each but a run's first is a resume."""

    run: str
    behavior: str | None
    clock: Series
    """The seconds at each logged step: Unix time, or since the start, or NaN. Empty before the first summary."""
    settings: Mapping[str, str] = {}
    """Those that the trainer logged when it started."""


class Checkpoint(NamedTuple):
    step: int
    time: float


class ExportedBy(NamedTuple):
    """The exported curriculum that keeps a run's log."""

    target: str
    options: Mapping[str, str | bool]
    """The target's own options, as they were for that export."""
    trainer: str
    """What drives the lessons: "sb3", "rllib", or "gymnasium" for the wrapper alone."""
    script: str | None
    """The exported script, if the run was started with it and not by the user's own code."""


class SavedStatus(NamedTuple):
    """What the trainer saved when it last stopped."""

    lessons: Mapping[str, int]
    checkpoints: Mapping[str, Checkpoint]
    exported_by: ExportedBy | None = None
    """An exported curriculum saves its status as it goes, and has a checkpoint here only once it has stopped."""


class RunFolder(NamedTuple):
    path: str
    """Absolute if the run lies unpacked on this disk."""
    config: bytes | None = None
    saved: SavedStatus | None = None


@dataclass(frozen=True, eq=False)
class Trace:
    """A log as read. Several runs in it are pooled by a forecast."""

    name: str
    format: str
    tracks: tuple[Track, ...]
    """The rewards. Empty in a log of a rate or a loss alone."""
    logged: tuple[NamedSeries, ...] = ()
    """The other series."""
    taken: Mapping[str, str] = field(default_factory=dict)
    """The column or tag that was taken for each role."""
    columns: tuple[str, ...] = ()
    """All that could be taken."""
    dropped: int = 0
    diagnostics: tuple[Diagnostic, ...] = ()
    """What was dropped, guessed or doubted. Whoever uses the trace shows them."""
    unusable: Mapping[str, InputError] = field(default_factory=dict)
    """Why a series is missing though a column has its name."""
    config: bytes | None = None
    """The trainer's config, from a results folder."""
    sessions: tuple[Session, ...] = ()
    folders: Mapping[str, RunFolder] = field(default_factory=dict)
    """By run."""
    options: LogOptions = LogOptions()
    """Those that it was read with."""
    paths: tuple[Path, ...] = ()
    """The files and folders that it was read from, which no result may replace."""

    @property
    def notes(self) -> tuple[str, ...]:
        """The diagnostics, as sentences."""
        return sentences(self.diagnostics)

    @property
    def every_series(self) -> tuple[NamedSeries, ...]:
        rewards = (NamedSeries("reward", t.run, t.behavior, Series(t.steps, t.rewards)) for t in self.tracks)
        return (*rewards, *self.logged)

    @property
    def behaviors(self) -> tuple[str, ...]:
        """Those with rewards; in a log with none, those with anything."""
        return tuple(dict.fromkeys(t.behavior for t in self.tracks or self.logged if t.behavior is not None))

    @property
    def runs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(t.run for t in self.tracks or self.logged))

    def of_run(self, run: str) -> Self:
        """One of its runs, with that run's own config."""
        if len(self.runs) < 2:
            return self
        folder = self.folders.get(run)
        return replace(
            self,
            tracks=tuple(track for track in self.tracks if track.run == run),
            logged=tuple(series for series in self.logged if series.run == run),
            sessions=tuple(session for session in self.sessions if session.run == run),
            config=folder.config if folder else None,
            folders={run: folder} if folder else {},
        )

    def renamed(self, name_of: Callable[[str], str]) -> Self:
        """With other names for its runs."""
        return replace(
            self,
            tracks=tuple(replace(track, run=name_of(track.run)) for track in self.tracks),
            logged=tuple(series._replace(run=name_of(series.run)) for series in self.logged),
            sessions=tuple(session._replace(run=name_of(session.run)) for session in self.sessions),
            folders={name_of(run): folder for run, folder in self.folders.items()},
        )

    def series(self, name: str, behavior: str | None = None) -> Series | None:
        """The first run's. A series of no named behavior stands for each, and with no `behavior` any will do."""
        found = (s for s in self.every_series if s.name == name and (not behavior or s.behavior in (behavior, None)))
        return next((s.points for s in found), None)

    def require(self, name: str) -> Series:
        """The series, or an `InputError` that says why the log has none."""
        if (found := self.series(name)) is None:
            raise self.missing(name)
        return found

    def missing(self, *names: str) -> InputError:
        """The cause for which the log has none of these series. The first is the one to ask for."""
        if causes := [self.unusable[name] for name in names if name in self.unusable]:
            return causes[0]
        noun = self.options.noun_of(names[0]).many
        if not self.columns:
            what = f"It holds no {noun}, nor any other numbers."
            return InputError(self.name, what, "Let the run go on for longer, or choose another log.")
        *first, last = (self.options.noun_of(name).some for name in names)
        wanted = f"{', '.join(first)} or {last}" if first else last
        what = f"No column holds {wanted}. Its columns are {listed(self.columns)}."
        if names[0] == "loss" and any("reward" in column.lower() for column in self.columns):
            hint = Hint("Rewards of reinforcement learning do not follow the law of the loss. Give a supervised run.")
        else:
            by_name = Hint(", or choose it with ", Option("reward")) if names[0] == "reward" else ""
            hint = Hint(f"Name the column with the {noun} '{names[0]}'", by_name, ".")
        return Ambiguous(self.name, what, hint, names[0], self.columns)

    def describe(self) -> str:
        """What was read, in a sentence."""
        if self.tracks:
            count = sum(len(t.steps) for t in self.tracks)
            rows = self.tracks[0].rows
            parts = [f"{count:,} {rows}" if count > 1 else {"episodes": "1 episode", "summaries": "1 summary"}[rows]]
        else:
            held = [words for name, words in SERIES.items() if self.series(name)]
            parts = [" and ".join(held)]
        if len(self.runs) > 1:
            parts.append(f"in {len(self.runs)} runs")
        if self.behaviors:
            parts.append(f"of {', '.join(self.behaviors)}")
        roles = sorted(self.taken, key=lambda role: (role != "step", role != "reward"))
        taken = ", ".join(f"{role.replace('_', ' ')} from '{self.taken[role]}'" for role in roles)
        return f"{self.format}: {' '.join(parts)}" + (f"; {taken}." if taken else ".")


def listed(names: Sequence[str], most: int = 8, width: int = 60) -> str:
    shown = ", ".join(quoted(name, width) for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown
