"""How well forecasts match real ML-Agents runs, beside a naive replay: python -m benchmarks.curriculum_forecasts

The error is the distance from a true change to the median, and the width is that of the 90% band, both as shares
of max_steps. A lesson that is never entered counts as entered at max_steps. One that neither side enters is left out.
"""

import numpy as np

from harness.curriculum_forecasts import (
    HELD_OUT,
    HELD_OUT_PAIRS,
    TUNING_PAIRS,
    cells,
    from_console,
    from_events,
    naive,
    own,
    runs,
    seed_spread,
    tuning_runs,
    what_if,
)


def main() -> None:
    print("| Runs | Log | Error | Coverage | Width | Naive error |\n|" + " --- |" * 6)
    for label, names in (("Tuning runs", tuning_runs()), ("Held-out runs", HELD_OUT)):
        plain, count = own(naive, names), sum(len(runs()[name]) for name in names)
        for log, method in (("event files", from_events), ("console", from_console)):
            print(f"| {label} ({count}) | {log} | {cells(own(method, names))} | {plain[0]:.1%} |")
    print("\n| Log → config | Error | Coverage | Width | Naive error | Seed to seed |\n|" + " --- |" * 6)
    for label, pairs in (("Tuning pairs", TUNING_PAIRS), ("Held-out pairs", HELD_OUT_PAIRS)):
        rows = {
            f"{source} → {target}": [
                *what_if(from_events, source, target),
                what_if(naive, source, target)[0],
                seed_spread(target),
            ]
            for source, target in pairs
        }
        for name, row in (rows | {f"**{label}**": np.mean(list(rows.values()), axis=0)}).items():
            print(f"| {name} | {cells(row)} | {row[3]:.1%} | {row[4]:.1%} |")


if __name__ == "__main__":
    main()
