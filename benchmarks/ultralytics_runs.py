"""The rates that Ultralytics logged in public runs, beside those that are drawn from their args.yaml.

python -m benchmarks.ultralytics_runs FOLDER    # with an args.yaml beside each results.csv, at any depth

A run saves neither its number of images nor that of its classes. So those two are solved from the first and the last
logged rate, and then every epoch's is compared, for the weights and for the biases.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml

from schedlab.core.errors import InputError
from schedlab.frameworks import ReadOptions, open_design

AGREES = 1e-4
"""The log has five or six digits."""
RELEASE = "version(ultralytics)"
RELEASES = ("8.1.30", "8.3", "8.4.150", "8.4.190")
"""One of each schedule. Some releases differ in that and save the same keys."""
TRIED = 4


def logged(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each row's epoch from 0, and its groups' rates in rising order."""
    with path.open(newline="") as file:
        rows = [{key.strip(): value for key, value in row.items()} for row in csv.DictReader(file)]
    epochs = np.array([int(float(row["epoch"])) for row in rows])
    rates = np.array([sorted(float(row[key]) for key in row if key.startswith("lr/")) for row in rows])
    return epochs - (epochs[0] != 0), rates


def drawn(path: Path, values: dict[str, object], epochs: np.ndarray) -> np.ndarray:
    """The rate of each schedule at the last batch of these epochs."""
    design = open_design(path, ReadOptions({name: str(value) for name, value in values.items()}))
    steps = (epochs + 1) * design.run.updates_per_epoch - 1
    return np.array([schedule.values(steps) for schedule in design.schedules.values()]).T


def error_of(rates: np.ndarray, log: np.ndarray) -> float:
    """How far the worst drawn rate is from the nearest group of its epoch, as a share of that."""
    gaps = np.abs(rates[:, :, None] - log[:, None, :]) / np.maximum(log[:, None, :], 1e-12)
    return float(gaps.min(axis=2).max())


def guesses(stated: dict, epochs: np.ndarray, log: np.ndarray) -> Iterator[dict[str, object]]:
    """Figures of the data that give the first rate, and about the last."""
    batch = stated["batch"] if stated["batch"] >= 1 else 16
    peaks = {1: stated["lr0"]}
    if stated["optimizer"] == "auto":
        peaks = {0: 0.01} | {classes: round(0.01 / (4 + classes), 6) for classes in range(1, 201)}
    warmups = {stated["warmup_epochs"], min(stated["warmup_epochs"], stated["epochs"] - 1)}
    found = []
    for classes, peak in peaks.items():
        share = log[0, 0] / peak
        counts = [1 + 100 * share, *(1 / (1 - each * share) for each in warmups if each * share < 1)]
        for batches in {round(count) for count in counts if count > 0.5} | ({100} if share > 0.999 else set()):
            warm = max(max(warmups) * batches, 100 * (batches < 50))
            risen = min(((epochs[-1] + 1) * batches - 1) / (warm or 1), 1)
            done = np.array([epochs[-1], max(epochs[-1] - 1, 0)]) / stated["epochs"]
            left = (1 + np.cos(np.pi * done)) / 2 if stated["cos_lr"] else 1 - done
            last = peak * (stated["lrf"] + (1 - stated["lrf"]) * left) * np.array([[risen], [1]])
            miss = np.abs(last - log[-1, 0]).min() / peak + min(abs(batches - count) for count in counts) / batches**2
            found.append((miss, classes, batches))
    for _, classes, batches in sorted(found)[:TRIED]:
        for images in (batches * batch, (batches - 1) * batch + 1):
            yield {"len(train_dataset)": images, "len(names)": classes or 1}


def compare(folder: Path) -> tuple[str, int, float, float]:
    """The release that the keys tell, the logged epochs, the error with that release, and the least with any."""
    path = folder / "args.yaml"
    epochs, log = logged(folder / "results.csv")
    figures = list(guesses(yaml.safe_load(path.read_text(errors="replace")), epochs, log))
    told = next(each.value for each in open_design(path).assumptions if each.name == RELEASE)

    def least_error(release: str) -> float:
        return min(error_of(drawn(path, each | {RELEASE: release}, epochs), log) for each in figures)

    error = least_error(told)
    return told, len(epochs), error, error if error <= AGREES else min(map(least_error, RELEASES))


def main() -> None:
    root = Path(sys.argv[1])
    errors = []
    print("| Run | Release by its keys | Epochs | Largest error | With the best release |\n" + "| --- " * 5 + "|")
    for folder in sorted(each.parent for each in root.rglob("results.csv") if each.with_name("args.yaml").exists()):
        try:
            release, epochs, error, least = compare(folder)
        except (InputError, ValueError, LookupError) as failure:
            print(f"| {folder.relative_to(root)} | | | not compared: {failure} | |")
            continue
        errors.append((error, least))
        print(f"| {folder.relative_to(root)} | {release} | {epochs} | {error:.1e} | {least:.1e} |")
    as_told, at_best = (np.array(errors) <= AGREES).sum(axis=0)
    print(
        f"\nOf {len(errors)} runs, {as_told} agree to {AGREES:g} at every epoch, and {at_best} with the best release."
    )


if __name__ == "__main__":
    main()
