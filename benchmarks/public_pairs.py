"""What `check --trace` and Fit say of public pairs of a config and its log. public_pairs.csv lists and credits them.

python -m benchmarks.public_pairs FOLDER [--no-fit]

Each pair is a folder with its two files and a pair.json, which has their names as `plan` and `log`, and the `trainer`
and the `shape` from the list. An alarm may be true, since people edit a script after its run. So each is printed.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from harness.log_verdicts import answer_for
from schedlab.api.fitting import fit
from schedlab.core.errors import InputError

DECAYS = {
    "linear": ("linear",),
    "cosine": ("cosine",),
    "polynomial": ("polynomial",),
    "constant": ("constant",),
    "constant_with_warmup": ("constant",),
    "CosineAnnealingLR": ("cosine",),
    "PolyLR": ("polynomial",),
    "ExponentialLR": ("exponential",),
    "MultiStepLR": ("held levels", "step_decay"),
    "StepLR": ("held levels", "step_decay"),
}
"""The names by which Fit may call each."""
ROUNDING = 1e-4
"""A line or a constant that is this close to every row is all that the log shows: the run ended early."""
COLUMNS = ("agrees", "alarm", "undecided", "refused", "right shape", "too short to show it", "other shape")


def has_shape(name: str, shape: str) -> bool:
    """Whether all that Fit names, apart from a warm-up and a hold, is the config's decay."""
    decays = [each for part in shape.split() for each in DECAYS.get(part, ())] or ["linear", "constant"]
    stages = [stage for stage in name.split(", then ") if not stage.endswith(("warm-up", "a hold"))]
    return all("restarts" not in stage and any(decay in stage for decay in decays) for stage in stages)


def fitted(log: Path, shape: str) -> tuple[str, str]:
    """The column for Fit's answer, and that answer."""
    try:
        found = fit(log).value
    except InputError as error:
        return "other shape", str(error)
    answer = f"{found.name}, within {found.error:.1e}"
    if has_shape(found.name, shape):
        return "right shape", answer
    is_straight = has_shape(found.name, "linear constant") and found.error <= ROUNDING
    return "too short to show it" if is_straight else "other shape", answer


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
            column, name = fitted(folder / pair["log"], pair["shape"])
            results.append(column)
            if column != "right shape":
                print(f"{folder.name}: the config has {pair['shape']}, and Fit gives {name}")
        for group in (pair["trainer"], "All"):
            counts[group].update(["pairs", *results])
    print(f"\n| Trainer | Pairs | {' | '.join(COLUMNS)} |\n| --- {'| --: ' * (len(COLUMNS) + 1)}|")
    for group, count in sorted(counts.items()):
        print(f"| {group} | {' | '.join(str(count[column]) for column in ('pairs', *COLUMNS))} |")
    print("\nFit is tried on the pairs with no alarm.")


if __name__ == "__main__":
    main()
