"""Logs cut inside a lesson, and the forecast of that lesson's end: python -m benchmarks.curriculum_cuts [RUN...]

Each lesson that ended is cut once, at a random summary. With no RUN, the runs are those of curriculum_runs.zip, and
figures are shares of max_steps. A RUN is the folder of any ML-Agents run with its config. Its truth is the span of
steps that its log gives, and its figures are shares of the steps that it logged.
"""

import sys
from pathlib import Path

from harness import curriculum_forecasts as study
from harness.curriculum_cuts import figures, from_folders, packed


def main() -> None:
    if sys.argv[1:]:
        sets = {"Given runs": list(from_folders(map(Path, sys.argv[1:])))}
    else:
        sets = {"Tuning runs": list(packed(study.tuning_runs())), "Held-out runs": list(packed(study.HELD_OUT))}
    print("| Runs | Cuts | Error | Coverage | Width |\n|" + " --- |" * 5)
    for label, runs in sets.items():
        cuts, found = figures(runs)
        print(f"| {label} ({len(runs)}) | {cuts} | {study.cells(found)} |")


if __name__ == "__main__":
    main()
