"""What `check --trace` and Fit say of public pairs of a config and its log. public_pairs.csv lists and credits them.

python -m benchmarks.public_pairs FOLDER [--no-fit]

Each pair is a folder with its two files and a pair.json, which has their names as `plan` and `log`, and the `trainer`
and the `shape` from the list. An alarm may be true, since people edit a script after its run. So each is printed.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from harness.log_verdicts import answer_for
from schedlab.api.fitting import fit
from schedlab.core.errors import InputError

DECAYS = {
    "linear": ("linear",),
    "cosine": ("cosine",),
    "polynomial": ("polynomial", "linear"),
    "constant": ("constant",),
    "constant_with_warmup": ("constant",),
    "CosineAnnealingLR": ("cosine",),
    "PolyLR": ("polynomial", "linear"),
    "ExponentialLR": ("exponential",),
    "MultiStepLR": ("held levels", "step_decay", "constant"),
    "StepLR": ("held levels", "step_decay", "constant"),
}
"""The names by which Fit may call each. A polynomial's power may be 1, and a run may end before its first drop."""
COLUMNS = ("agrees", "alarm", "undecided", "refused", "right shape", "other shape")


def has_shape(name: str, shape: str) -> bool:
    """Whether all that Fit names, apart from a warm-up and a hold, is the config's decay."""
    decays = [each for part in shape.split() for each in DECAYS.get(part, ())] or ["linear", "constant"]
    stages = [stage for stage in name.split(", then ") if not stage.endswith(("warm-up", "a hold"))]
    return all("restarts" not in stage and any(decay in stage for decay in decays) for stage in stages)


def fitted(log: Path, shape: str) -> tuple[bool, str]:
    """Whether Fit names the shape, and what it names. A run that ends within its warm-up can show only that."""
    try:
        found = fit(log).value
    except InputError as error:
        return False, str(error)
    rises = np.diff(found.schedule.values(np.linspace(0, found.schedule.length, 50).round()))
    is_warmup_alone = found.name == "linear" and rises.min() >= 0
    return is_warmup_alone or has_shape(found.name, shape), f"{found.name}, within {found.error:.1e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-fit", action="store_true")
    options = parser.parse_args()
    counts = defaultdict(Counter)
    for folder in sorted(path.parent for path in options.folder.rglob("pair.json")):
        pair = json.loads((folder / "pair.json").read_text(encoding="utf-8"))
        answer = answer_for(folder / pair["plan"], folder / pair["log"])
        results = [answer.cause if answer.cause in COLUMNS else "alarm"]
        if answer.cause != "agrees":
            print(f"{folder.name}: {answer.cause}. {answer.sentence}")
        if results != ["alarm"] and not options.no_fit:
            is_right, name = fitted(folder / pair["log"], pair["shape"])
            results.append("right shape" if is_right else "other shape")
            if not is_right:
                print(f"{folder.name}: the config has {pair['shape']}, and Fit gives {name}")
        for group in (pair["trainer"], "All"):
            counts[group].update(["pairs", *results])
    print(f"\n| Trainer | Pairs | {' | '.join(COLUMNS)} |\n| --- {'| --: ' * (len(COLUMNS) + 1)}|")
    for group, count in sorted(counts.items()):
        print(f"| {group} | {' | '.join(str(count[column]) for column in ('pairs', *COLUMNS))} |")
    print("\nFit is tried on the pairs with no alarm.")


if __name__ == "__main__":
    main()
