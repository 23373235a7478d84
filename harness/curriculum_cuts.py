"""Logs cut inside a lesson, and what `status` then says of that lesson's end."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import curriculum_forecasts as study
from harness.event_files import has_rows, until
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.forecast.lessons.bands import LATE_SHARE
from schedlab.forecast.lessons.doubts import doubts_of, reach_of
from schedlab.forecast.lessons.draws import NEVER, Forecast
from schedlab.forecast.lessons.plans import make_plan
from schedlab.forecast.lessons.simulation import look_ahead
from schedlab.forecast.lessons.status import status_of
from schedlab.frameworks import open_design
from schedlab.logs import Trace, read_trace, read_uploads
from schedlab.runs.logged_run import LoggedRun
from schedlab.runs.run_config import own_design

LATE_SHARES = (0.93, 0.94, 0.95, 0.96, 0.97, 0.98)
"""The band's upper end is tried at each."""
EPISODES = "curriculum_episodes.csv"
_PARTS = 50
"""A log of episodes has no summaries, so it is cut into this many equal parts."""


@dataclass(frozen=True)
class WholeRun:
    design: Design
    parameter: str
    files: list[tuple[str, bytes]]
    """The event files of the behavior that the lessons watch, or an exported curriculum's file of episodes."""
    changes: list[tuple[int, int]]
    """The two steps between which each lesson ended."""
    end: int


class Answer(NamedTuple):
    band: tuple[float, float, float] | None
    """The low end, the median and the high end."""
    is_called_unlikely: bool


class Cut(NamedTuple):
    """Steps are shares of the whole log."""

    after: float
    by: float
    """With `after`, the truth."""
    answers: Mapping[float, Answer]
    """For each of `LATE_SHARES`."""


class Figures(NamedTuple):
    cuts: int
    without_number: float
    called_unlikely: float
    """These are among those without a number."""
    coverage: float
    error: float
    width: float
    """Of the part of the band that lies within the log."""
    whole_width: float


def _trace_until(run: WholeRun, step: float) -> Trace:
    name, data = run.files[0]
    if name == EPISODES:
        header, *rows = data.splitlines(keepends=True)
        return read_uploads([(name, b"".join([header, *(row for row in rows if int(row.split(b",")[0]) <= step)]))])
    files = [(name, until(data, step)) for name, data in run.files]
    return read_uploads([file for file in files if has_rows(file[1])])  # A later resume had no file yet.


def _summaries(run: WholeRun) -> np.ndarray:
    track = read_uploads(run.files).tracks[0]
    return track.steps if track.rows == "summaries" else np.linspace(0, run.end, _PARTS + 1)[1:]


def _answer(forecast: Forecast, run: WholeRun, lesson: int, late_share: float) -> Answer:
    forecast = replace(forecast, late_share=late_share, doubts={})
    change = replace(forecast, doubts=doubts_of(forecast)).change(run.parameter, lesson)
    if change.step is None:
        return Answer(None, change.doubt is not None and change.doubt.code == NEVER)
    return Answer((change.low / run.end, change.step / run.end, change.high / run.end), False)


def _cut(run: WholeRun, step: float, lesson: int) -> Cut:
    """The forecast is the one that `status` makes. It does not know where the log will end."""
    after, by = run.changes[lesson - 1]
    try:
        trace = _trace_until(run, step)
        logged = LoggedRun.of(make_plan(run.design, trace, [])[0], trace, [])
        forecast = look_ahead(run.design, trace, reach_of(logged))
    except InputError:  # No episode has ended yet.
        return Cut(after / run.end, by / run.end, dict.fromkeys(LATE_SHARES, Answer(None, False)))
    answers = {share: _answer(forecast, run, lesson, share) for share in LATE_SHARES}
    return Cut(after / run.end, by / run.end, answers)


def cuts_of(run: WholeRun, every: int = 1) -> list[Cut]:
    """A cut at each `every`th summary of the lessons that ended."""
    steps = _summaries(run)[every // 2 :: every]
    lessons = np.searchsorted([by for _, by in run.changes], steps, side="right").tolist()
    return [_cut(run, step, at + 1) for step, at in zip(steps, lessons, strict=True) if at < len(run.changes)]


def figures(cuts: Sequence[Cut], late_shares: Sequence[float] | None = None) -> Figures:
    """Coverage, error and widths are means over the cuts that got a number. Each cut may have its own late share."""
    answers = [cut.answers[share] for cut, share in zip(cuts, late_shares or [LATE_SHARE] * len(cuts), strict=True)]
    rows = [_scores(cut, *answer.band) for cut, answer in zip(cuts, answers, strict=True) if answer.band]
    means = np.mean(rows, axis=0) if rows else np.full(4, np.nan)
    unlikely = sum(answer.is_called_unlikely for answer in answers)
    return Figures(len(cuts), 1 - len(rows) / len(cuts), unlikely / len(cuts), *means)


def _scores(cut: Cut, low: float, step: float, high: float) -> tuple[bool, float, float, float]:
    error = max(cut.after - step, step - cut.by, 0)
    return low <= cut.by and high >= cut.after, error, min(high, 1) - min(low, 1), high - low


def calibrated(repositories: Iterable[Sequence[Cut]]) -> float:
    """The late share whose coverage is nearest to 90%."""
    cuts = [cut for repository in repositories for cut in repository]
    return min(LATE_SHARES, key=lambda share: abs(figures(cuts, [share] * len(cuts)).coverage - 0.9))


def packed(names: Iterable[str]) -> Iterator[WholeRun]:
    for run in (run for name in names for run in study.runs()[name]):
        changes = [(step, step) for (parameter, _), step in run.truth.items() if parameter == "distance"]
        files = [("Reach/events", run.event_file)]
        yield WholeRun(run.design, "distance", files, changes, run.design.max_steps())


def from_folders(folders: Iterable[Path]) -> Iterator[WholeRun]:
    """Each run's first parameter that ends on its episodes, if its lessons went one by one and as its config says."""
    for folder in folders:
        try:
            trace = read_trace(folder)
            design = own_design(trace, []) or open_design(folder / "configuration.yaml")
            status, *others = status_of(trace).runs
        except InputError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        if others:
            print(f"Left out: {folder} holds several runs, and the config of one.", file=sys.stderr)
            continue
        for name, parameter in status.parameters.items() if design.curriculum and not status.disagreements else ():
            ends, changes = design.curriculum.criteria.get(name), parameter.changes
            if ends and ends[0].measure != "progress" and [c.lesson for c in changes] == [*range(1, len(changes) + 1)]:
                behavior = ends[0].behavior or next(iter(status.behaviors))
                paths = [*folder.glob(EPISODES)] or sorted(folder.glob(f"{behavior}/events*"))
                files = [(path.relative_to(folder).as_posix(), path.read_bytes()) for path in paths]
                if files and changes:
                    spans = [(change.after, change.by) for change in changes]
                    yield WholeRun(design, name, files, spans, status.behaviors[behavior].step)
                break
