"""The real ML-Agents runs as data, and the scores of forecasts on them."""

import csv
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np

from harness.curriculum_runs import ARCHIVE
from schedlab.core.arrays import Series
from schedlab.curriculum.replay import Replay
from schedlab.design.model import Design
from schedlab.forecast.lessons.plans import make_plan
from schedlab.forecast.lessons.simulation import replay, simulate
from schedlab.frameworks import read_design
from schedlab.logs import Trace, read_uploads
from schedlab.runs.episodes import starts_of

Bands = dict[tuple[str, int], tuple[float, float, float]]
"""The low end, the median and the high end of each change that is expected."""

HELD_OUT = ("even", "even_stricter", "foggy", "foggy_stricter", "long", "long_stricter")
"""They were trained after the model's constants were chosen."""
TUNING_PAIRS = (
    ("one_parameter", "one_parameter_stricter"),
    ("base", "one_parameter_stricter"),
    ("one_parameter_stricter", "base"),
    ("base", "looser"),
    ("base", "ceiling"),
    ("slow", "slow_stricter"),
    ("slow_stricter", "slow"),
    ("hazy", "hazy_stricter"),
    ("steep", "steep_stricter"),
    ("gentle", "gentle_looser"),
    *(pair for name in ("brisk", "murky", "patient") for pair in permutations((name, f"{name}_stricter"))),
)
HELD_OUT_PAIRS = tuple(pair for name in HELD_OUT[::2] for pair in permutations((name, f"{name}_stricter")))


@dataclass(frozen=True)
class Run:
    design: Design
    events: Trace
    console: Trace
    truth: dict[tuple[str, int], int]
    event_file: bytes


@cache
def runs() -> dict[str, list[Run]]:
    """By config."""
    found: dict[str, list[Run]] = {}
    with zipfile.ZipFile(ARCHIVE) as archive:
        for folder in (name.rpartition("/")[0] for name in archive.namelist() if name.endswith("lesson_changes.csv")):
            rows = csv.DictReader(archive.read(f"{folder}/lesson_changes.csv").decode().splitlines())
            logs = [read_uploads([(n, archive.read(f"{folder}/{n}"))]) for n in ("Reach/events", "console.log")]
            design = read_design(archive.read(f"{folder}/configuration.yaml"), folder)
            truth = {(row["parameter"], int(row["lesson"])): int(row["step"]) for row in rows}
            found.setdefault(folder.partition("/")[0], []).append(
                Run(design, *logs, truth, archive.read(f"{folder}/Reach/events"))
            )
    return found


def tuning_runs() -> tuple[str, ...]:
    return tuple(name for name in runs() if name not in HELD_OUT)


def from_events(design: Design, run: Run, console: bool = False) -> Bands:
    """A run's own changes are logged, so the rules are replayed on its rewards to see whether they find them too."""
    trace = run.console if console else run.events
    changes = (replay(design, trace) if design is run.design else simulate(design, trace, fresh=True)).changes
    return {(c.parameter, c.lesson): (c.low, c.step, c.high) for c in changes if c.step is not None}


def from_console(design: Design, run: Run) -> Bands:
    return from_events(design, run, console=True)


@dataclass
class _Means:
    """Every episode scores its summary's mean, whatever the lesson."""

    logged: Series
    length: float = 100

    def episodes(self, lessons: object, start: float, stop: float) -> Series:
        return Series(*(column[(self.logged.steps > start) & (self.logged.steps <= stop)] for column in self.logged))


def naive(design: Design, run: Run) -> Bands:
    [track] = run.events.tracks
    spans = zip(starts_of(track.steps), track.steps, track.counts, strict=True)
    steps = np.concatenate([np.linspace(start, stop, int(count) + 1)[1:] for start, stop, count in spans])
    source = _Means(Series(steps, np.repeat(track.rewards, track.counts.astype(int))))
    return {c[:2]: (c.step,) * 3 for c in Replay(make_plan(design, None, [])[0], {"Reach": source}).run()}


def _rows(bands: Bands, run: Run) -> Iterator[tuple[float, bool, float]]:
    end = run.design.max_steps()
    for key in bands.keys() | run.truth.keys():
        true, (low, step, high) = run.truth.get(key, end), bands.get(key, (np.nan, end, np.nan))
        yield abs(step - true) / end, low <= true <= high, (high - low) / end


def means(rows: list[tuple[float, bool, float]]) -> np.ndarray:
    return np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan)


def own(method: Callable[[Design, Run], Bands], names: tuple[str, ...]) -> np.ndarray:
    """The mean error, coverage and width, forecasting each run from its own log."""
    rows = [row for name in names for run in runs()[name] for row in _rows(method(run.design, run), run)]
    return means(rows)


def what_if(method: Callable[[Design, Run], Bands], source: str, target: str) -> np.ndarray:
    """Likewise, forecasting every run of `target` from each single run of `source`."""
    forecasts = [method(runs()[target][0].design, run) for run in runs()[source]]
    return means([row for bands in forecasts for run in runs()[target] for row in _rows(bands, run)])


def seed_spread(name: str) -> float:
    """The error of taking one real run as the forecast of another with the same config."""
    pairs = [(a, b) for a in runs()[name] for b in runs()[name] if a is not b]
    return float(np.mean([row[0] for a, b in pairs for row in _rows({k: (s,) * 3 for k, s in a.truth.items()}, b)]))


def cells(figures: np.ndarray) -> str:
    return f"{figures[0]:.1%} | {figures[1]:.0%} | {figures[2]:.1%}"
