"""How often `check --trace` names the fault that was planted in a real run, and its size.

python -m benchmarks.planted_runs FOLDER --train 0 210    # trains the runs of these seeds
python -m benchmarks.planted_runs FOLDER                  # scores the folder's runs, and lists each miss
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from harness.planted_runs.generation import generate
from harness.planted_runs.scoring import CLOCK_CAUSES, OUTCOMES, score, shows_clock_fault_early, truth_in

SOME_ROWS = 3


def scored(folder: Path, part: str) -> str:
    """The outcome for one log. A miss is printed."""
    outcome, answer = score(folder, part)
    if outcome != "right":
        right = truth_in(folder)[part]["right"]
        print(
            f"{folder.name}, {part}: {outcome}. Right: {right}\n    {answer.cause}, {answer.factor}: {answer.sentence}"
        )
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", nargs=2, type=int, metavar=("FIRST_SEED", "END_SEED"))
    parser.add_argument("--only", default="", help="a part of the names of the runs to score")
    options = parser.parse_args()
    if options.train:
        generate(options.folder, range(*options.train))
        return
    counts = defaultdict(Counter)
    hidden = 0
    for folder in sorted(path.parent for path in options.folder.glob(f"*{options.only}*/truth.json")):
        truth = truth_in(folder)
        cause = truth["log"]["right"][0]["cause"]
        outcome = scored(folder, "log")
        for group in ("All", f"Framework: {truth['scenario']['framework']}", f"Planted: {cause}"):
            counts[group][outcome] += 1
        if shows_clock_fault_early(folder):
            outcome = scored(folder, "early")
            counts["The first twentieth, with a fault of the clock"][outcome] += 1
            if truth["early"]["rows"] >= SOME_ROWS and not truth["scenario"]["has_placeholder"]:
                counts[f"The same, with {SOME_ROWS} rows or more and no placeholder"][outcome] += 1
        elif cause in CLOCK_CAUSES:
            hidden += 1
        elif cause == "agrees" and truth["early"]["rows"]:
            counts["The first twentieth, with no fault"][scored(folder, "early")] += 1
    print(f"\n| Runs | Count | {' | '.join(OUTCOMES)} | Share right |\n| --- {'| --: ' * (len(OUTCOMES) + 2)}|")
    for group, count in sorted(counts.items()):
        cells = " | ".join(str(count[outcome]) for outcome in OUTCOMES)
        print(f"| {group} | {count.total()} | {cells} | {count['right'] / count.total():.0%} |")
    print(f"\nIn {hidden} more runs with a fault of the clock, no row of the first twentieth is off the plan.")


if __name__ == "__main__":
    main()
