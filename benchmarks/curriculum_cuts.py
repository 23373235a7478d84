"""Logs cut inside a lesson, and the forecast of its end: python -m benchmarks.curriculum_cuts [FOLDER] [--every N]

FOLDER has a folder for each repository, with a folder for each of its runs. Each repository is scored with the band's
upper end that suits the others best. With no FOLDER, the runs are those of curriculum_runs.zip.
"""

import argparse
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from harness import curriculum_forecasts as study
from harness.curriculum_cuts import Cut, Figures, WholeRun, calibrated, cuts_of, figures, from_folders, packed
from schedlab.forecast.lessons.bands import LATE_SHARE

HEADINGS = ("Runs", "Upper end", "Cuts", "No number", "Called unlikely", "Coverage", "Error", "Width", "Whole width")


def _print_row(label: str, late_share: float | None, found: Figures) -> None:
    shares = " | ".join(f"{share:.0%}" for share in found[1:])
    print(f"| {label} | {late_share or ''} | {found.cuts:,} | {shares} |", flush=True)


def _cuts(runs: Iterable[WholeRun], every: int) -> list[Cut]:
    with ProcessPoolExecutor() as pool:
        return [cut for cuts in pool.map(partial(cuts_of, every=every), runs) for cut in cuts]


def _each_left_out(repositories: dict[str, list[Cut]]) -> None:
    late_shares: list[float] = []
    for name, cuts in repositories.items():
        share = calibrated(others for other, others in repositories.items() if other != name)
        late_shares += [share] * len(cuts)
        _print_row(name, share, figures(cuts, [share] * len(cuts)))
    every_cut = [cut for cuts in repositories.values() for cut in cuts]
    _print_row("All, each left out in turn", None, figures(every_cut, late_shares))
    _print_row("All, as schedlab has it", LATE_SHARE, figures(every_cut))
    print(f"\nThe upper end that suits them all: {calibrated(repositories.values())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--every", type=int, default=1, help="cut at each Nth summary")
    parser.add_argument("--as-it-is", action="store_true", help="calibrate nothing, and score each subfolder")
    given = parser.parse_args()
    print(f"| {' | '.join(HEADINGS)} |\n|" + " --- |" * len(HEADINGS))
    if given.folder is None:
        for label, names in (("Tuning runs", study.tuning_runs()), ("Held-out runs", study.HELD_OUT)):
            _print_row(label, LATE_SHARE, figures(_cuts(packed(names), given.every)))
        return
    found = {path.name: _cuts(from_folders(sorted(path.glob("*/"))), given.every) for path in given.folder.glob("*/")}
    repositories = {name: cuts for name, cuts in sorted(found.items()) if cuts}
    if not given.as_it_is:
        _each_left_out(repositories)
        return
    for name, cuts in repositories.items():
        _print_row(name, LATE_SHARE, figures(cuts))
    _print_row("All", LATE_SHARE, figures([cut for cuts in repositories.values() for cut in cuts]))


if __name__ == "__main__":
    main()
