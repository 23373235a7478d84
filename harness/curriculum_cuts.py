"""Logs cut inside a lesson, and what `status` then says of that lesson's end."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import curriculum_forecasts as study
from harness.event_files import has_rows, until
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.forecast.lessons.doubts import NEVER
from schedlab.forecast.lessons.status import status_of
from schedlab.frameworks import open_design
from schedlab.logs import Trace, read_trace, read_uploads
from schedlab.runs.run_config import own_design


@dataclass(frozen=True)
class WholeRun:
    name: str
    design: Design
    parameter: str
    files: list[tuple[str, bytes]]
    """The event files of the behavior that the lessons watch."""
    changes: list[tuple[int, int]]
    """The two steps between which each lesson ended."""
    end: int


class Cut(NamedTuple):
    """Steps are shares of the whole log."""

    after: float
    by: float
    """With `after`, the truth. It is infinite for a lesson that outlasted the log."""
    band: tuple[float, float, float] | None
    """The forecast's low end, median and high end."""
    is_called_unlikely: bool

    @property
    def is_covered(self) -> bool:
        return self.band is not None and self.band[0] <= self.by and self.band[2] >= self.after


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
    """A resumed run's later files did not exist yet."""
    files = [(name, until(data, step)) for name, data in run.files]
    return read_uploads([file for file in files if has_rows(file[1])])


def cuts_of(run: WholeRun, every: int = 1, last_lesson: bool = False) -> Iterator[Cut]:
    """A cut at each `every`th summary of the lessons that ended, or else of the lesson that the log ends in."""
    steps = read_uploads(run.files).tracks[0].steps
    starts = [0, *(by for _, by in run.changes)]
    spans = list(zip(starts, [*run.changes, (run.end, np.inf)], strict=True))
    for start, (after, by) in spans[-1:] if last_lesson else spans[:-1]:
        for index in np.flatnonzero((steps >= start) & (steps < min(by, run.end))):
            if index % every == 0:
                [status] = status_of(_trace_until(run, steps[index]), run.design).runs
                told = status.parameters[run.parameter]
                if told.hold is None:
                    return
                found = told.next
                band = (found.low / run.end, found.step / run.end, found.high / run.end) if found else None
                is_unlikely = told.no_forecast is not None and told.no_forecast.code == NEVER
                yield Cut(after / run.end, by / run.end, band, is_unlikely)


def figures(cuts: Sequence[Cut]) -> Figures:
    """Coverage, error and widths are means over the cuts that got a number."""
    rows = [
        (cut.is_covered, max(cut.after - step, step - cut.by, 0), min(high, 1) - min(low, 1), high - low)
        for cut in cuts
        if cut.band
        for low, step, high in [cut.band]
    ]
    means = np.mean(rows, axis=0) if rows else np.full(4, np.nan)
    unlikely = sum(cut.is_called_unlikely for cut in cuts)
    return Figures(len(cuts), 1 - len(rows) / len(cuts), unlikely / len(cuts), *means)


def packed(names: Iterable[str]) -> Iterator[WholeRun]:
    for name, run in ((name, run) for name in names for run in study.runs()[name]):
        changes = [(step, step) for (parameter, _), step in run.truth.items() if parameter == "distance"]
        files = [("Reach/events", run.event_file)]
        yield WholeRun(name, run.design, "distance", files, changes, run.design.max_steps())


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
                behavior = ends[0].behavior
                files = [(f"{behavior}/{path.name}", path.read_bytes()) for path in folder.glob(f"{behavior}/events*")]
                if files and behavior in status.behaviors:
                    spans = [(change.after, change.by) for change in changes]
                    yield WholeRun(folder.name, design, name, files, spans, status.behaviors[behavior].step)
                break
