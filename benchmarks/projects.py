"""Clones of real projects, opened and checked, in processor time: python -m benchmarks.projects [--check] FOLDER…"""

import argparse
import ast
import resource
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ROUNDS = 3
SECONDS_TO_OPEN = 3
TIMES_THE_PARSE = 10


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command(*words: str | Path) -> tuple[float, int]:
    """The median time of the whole command, with its start and all its processes; and its exit code."""
    times = []
    for _ in range(ROUNDS):
        start = children_seconds()
        done = subprocess.run([sys.executable, "-m", "schedlab", *words], capture_output=True)
        times.append(children_seconds() - start)
    return statistics.median(times), done.returncode


def parse_seconds(project: Path) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for path in project.rglob("*.py"):
            with suppress(SyntaxError, ValueError, OSError):
                ast.parse(path.read_bytes())
        times.append(time.process_time() - start)
    return statistics.median(times)


def measure_opening(projects: list[Path]) -> None:
    print(f"| Project | Outcome | s, of {SECONDS_TO_OPEN} |\n| --- | --- | --: |")
    times = []
    for project in projects:
        seconds, code = command("explain", project)
        times.append(seconds)
        print(f"| {project.name} | {'refused' if code == 2 else 'drawn'} | {seconds:.1f} |", flush=True)
    print(f"\nThe median is {statistics.median(times):.1f} s, and the longest {max(times):.1f} s.")


def measure_check(projects: list[Path]) -> None:
    print(f"| Project | check, s | ast.parse, s | Times as long, of {TIMES_THE_PARSE} |\n| --- | --: | --: | --: |")
    for project in projects:
        seconds, _ = command("check", project)
        peer = parse_seconds(project)
        print(f"| {project.name} | {seconds:.1f} | {peer:.2f} | {seconds / peer:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--check", action="store_true", help="time `check` on all its files, and not its opening")
    options = parser.parse_args()
    (measure_check if options.check else measure_opening)(options.projects)
