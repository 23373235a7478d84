"""Logs cut inside a lesson, and the scores of the forecast of that lesson's end."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import curriculum_forecasts as study
from harness.event_files import until
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.forecast.lessons.simulation import look_ahead
from schedlab.forecast.lessons.status import status_of
from schedlab.frameworks import open_design
from schedlab.logs import read_trace, read_uploads


@dataclass(frozen=True)
class WholeRun:
    design: Design
    parameter: str
    files: list[tuple[str, bytes]]
    """The event files of the behavior that the lessons watch."""
    changes: list[tuple[int, int]]
    """The two steps between which each lesson ended."""
    end: int


def _rows(run: WholeRun, rng: np.random.Generator) -> Iterator[tuple[float, bool, float]]:
    steps, entered = read_uploads(run.files).tracks[0].steps, 0
    for lesson, (after, by) in enumerate(run.changes, 1):
        inside, entered = steps[(steps >= entered) & (steps < by)], by
        if not len(inside):
            continue
        cut = rng.choice(inside)
        trace = read_uploads([(name, until(data, cut)) for name, data in run.files])
        change = look_ahead(run.design, trace, run.end).change(run.parameter, lesson)
        if change.step is None or change.low is None or change.high is None:
            yield (run.end - by) / run.end, False, np.nan
        else:
            error = max(after - change.step, change.step - by, 0)
            yield error / run.end, change.low <= by and change.high >= after, (change.high - change.low) / run.end


def figures(runs: Iterable[WholeRun]) -> tuple[int, np.ndarray]:
    """The number of cuts, and their mean error, coverage and width. A forecast of "never" is a miss."""
    rng = np.random.default_rng(1)
    rows = [row for run in runs for row in _rows(run, rng)]
    return len(rows), study.means(rows)


def packed(names: Iterable[str]) -> Iterator[WholeRun]:
    for run in (run for name in names for run in study.runs()[name]):
        changes = [(step, step) for (parameter, _), step in run.truth.items() if parameter == "distance"]
        yield WholeRun(run.design, "distance", [("Reach/events", run.event_file)], changes, run.design.max_steps())


def from_folders(folders: Iterable[Path]) -> Iterator[WholeRun]:
    """Each run's first parameter that ends on a reward, if its lessons went one by one and as its config says."""
    for folder in folders:
        try:
            design, [status] = open_design(folder / "configuration.yaml"), status_of(read_trace(folder)).runs
        except InputError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        for name, parameter in status.parameters.items() if design.curriculum and not status.disagreements else ():
            ends, changes = design.curriculum.criteria.get(name), parameter.changes
            if ends and ends[0].measure == "reward" and [c.lesson for c in changes] == [*range(1, len(changes) + 1)]:
                behavior = ends[0].behavior
                files = [(f"{behavior}/{path.name}", path.read_bytes()) for path in folder.glob(f"{behavior}/events*")]
                if changes:
                    spans = [(change.after, change.by) for change in changes]
                    yield WholeRun(design, name, files, spans, status.behaviors[behavior].step)
                break
