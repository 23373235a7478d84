"""Fits the priors of forecast/lessons/future.py to real runs: python -m benchmarks.curriculum_priors FOLDER

FOLDER has a folder for each repository, with a folder for each of its ML-Agents runs. They need no curriculum: a
threshold is passed by some step if the highest mean reward until then is above it, and a gate opens with the count of
episodes. So each log is cut at several ages, and the priors are chosen whose draws best foretell those two figures.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.forecast.lessons.ceilings import Ceilings
from schedlab.forecast.lessons.future import PRIORS, Future, Priors
from schedlab.logs import Track, read_trace
from schedlab.runs.episodes import Logged, Windows, completed

ROWS = (2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233)
"""A log is cut after each of these."""
AHEAD = np.array([0.05, 0.15, 0.4, 1, 2.5, 6])
"""The figures are compared this many times the cut log's length later."""
SHARES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
DRAWS = 150
UNFITTED = ("jump", "tilt")
"""These runs have no lessons."""


@dataclass(frozen=True)
class Cut:
    repository: str
    windows: Windows
    ceiling: float
    deviation: float
    """Of an episode's reward, just before the cut."""
    edges: Floats
    """The steps that part what follows into cells."""
    rows: Floats
    counts: Floats
    means: Floats
    asked: np.ndarray
    """The cells at which the figures are compared."""


def _cut(repository: str, track: Track, rows: int) -> Cut:
    columns = {f.name: value[:rows] for f in fields(track) if np.size(value := getattr(track, f.name)) > rows}
    run = Logged(replace(track, **columns, lessons={}), [], np.random.default_rng(0))
    windows = run.windows
    ceiling = Ceilings(windows, run.rewards.min(), max(np.ptp(run.rewards), 1e-9)).bound(windows.after[-1])
    left = min(len(track.steps) - rows, int(AHEAD[-1] * rows))
    lasts = np.unique(np.geomspace(1, left, 20).round().astype(int))
    firsts = np.append(0, lasts[:-1])
    counts, rewards = track.counts[rows : rows + left], track.rewards[rows : rows + left]
    totals = np.add.reduceat(counts, firsts)
    asked = np.unique(np.searchsorted(lasts, np.ceil(AHEAD[AHEAD * rows <= left] * rows)))
    deviation = float(np.sqrt(np.average(windows.variances[-3:], weights=windows.counts[-3:])))
    edges, means = track.steps[rows - 1 + np.append(0, lasts)], np.add.reduceat(rewards * counts, firsts) / totals
    return Cut(repository, windows, ceiling, deviation, edges, lasts - firsts, totals, means, asked)


def cuts_in(folder: Path) -> Iterator[Cut]:
    for run in sorted(folder.glob("*/*/")):
        try:
            tracks = read_trace(run).tracks
        except InputError:
            continue
        for track in tracks[:1]:
            is_whole = len(track.steps) >= 20 and track.steps[0] < 3 * np.median(np.diff(track.steps))
            if is_whole and track.lengths is not None and np.ptp(track.rewards) > 0:
                whole = completed(track, 1, None)
                whole = replace(whole, histograms=None)
                yield from (_cut(run.parent.name, whole, rows) for rows in ROWS if 1.15 * rows < len(track.steps))


def foretold(cut: Cut, priors: Priors) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """The draws and the truth, of the highest mean so far and of the count of episodes, on scales without units."""
    rng = np.random.default_rng(len(cut.means))
    drawn = Future(cut.windows, cut.ceiling, priors).draw((cut.edges[1:] + cut.edges[:-1]) / 2, rng, DRAWS)
    noise = np.sqrt(drawn.wobbles[:, None] ** 2 / cut.rows + cut.deviation**2 / cut.counts)
    means = np.minimum(drawn.means + noise * rng.standard_normal(noise.shape), cut.ceiling)
    unit = 0.1 * np.hypot(np.ptp(cut.windows.means), cut.deviation) + 1e-9

    def highest(values: Floats) -> Floats:
        return np.arcsinh((np.maximum.accumulate(values, axis=-1)[..., cut.asked] - cut.windows.means[-1]) / unit)

    episodes = np.cumsum(np.diff(cut.edges) / drawn.lengths, axis=1)[:, cut.asked]
    return (highest(means), highest(cut.means)), (np.log(episodes), np.log(np.cumsum(cut.counts)[cut.asked]))


def scores(cuts: list[Cut], priors: Priors) -> Floats:
    """For the reward and for the episodes: the pinball loss, and the share of truths below each of `SHARES`."""
    sizes = Counter(cut.repository for cut in cuts)
    found = []
    for cut in cuts:
        misses = (np.quantile(draws, SHARES, axis=0) - truth for draws, truth in foretold(cut, priors))
        found.append([[_pinball(miss), *np.mean(miss > 0, axis=1)] for miss in misses])
    return np.average(found, axis=0, weights=[sizes[cut.repository] ** -0.5 for cut in cuts])


def _pinball(misses: Floats) -> float:
    """Each share weighs alike, so the band's ends count as much as the median."""
    shares = SHARES[:, None]
    return float(np.mean(misses * ((misses > 0) - shares) / np.sqrt(shares * (1 - shares))))


def _scaled(priors: Priors, figure: int, logs: Floats) -> Priors:
    """One figure's prior and its least scale, each number times e to one of `logs`."""
    prior_name, scale_name = (("reward", "noise_share"), ("length", "least_length_scale"))[figure]
    prior, factors = getattr(priors, prior_name), iter(np.exp(logs))
    numbers = {f.name: getattr(prior, f.name) * next(factors) for f in fields(prior) if f.name not in UNFITTED}
    scale = getattr(priors, scale_name) * next(factors)
    return replace(priors, **{prior_name: replace(prior, **numbers), scale_name: scale})


def fitted(cuts: list[Cut], priors: Priors, figure: int) -> Priors:
    def loss(logs: Floats) -> float:
        return scores(cuts, _scaled(priors, figure, logs))[figure, 0] * (1 + 0.001 * logs @ logs)

    start = np.zeros(len(fields(priors.reward)) - len(UNFITTED) + 1)
    best = minimize(loss, start, method="L-BFGS-B", options={"eps": 0.05, "maxiter": 10, "maxfun": 130})
    return _scaled(priors, figure, best.x)


def main() -> None:
    cuts, priors = list(cuts_in(Path(sys.argv[1]))), PRIORS
    print(f"{len(cuts)} cuts from {len({cut.repository for cut in cuts})} repositories", scores(cuts, priors), sep="\n")
    for figure in (0, 1):
        priors = fitted(cuts, priors, figure)
        print(priors, scores(cuts, priors), sep="\n", flush=True)


if __name__ == "__main__":
    main()
