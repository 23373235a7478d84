"""The time and memory that 200 MB of console log take: python -m benchmarks.console_logs [OLD_CHECKOUT]

Each reading is a process of its own, so times include Python's start. Linux only, for the peak memory. With a checkout
of commit e2e5cfe, the times are held against what that one takes for the ML-Agents log, the only kind that it reads.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.curriculum_tables import cost
from schedlab.logs import LogOptions
from schedlab.logs.following import Follower

SIZE = 200 * 10**6
MOST_MEMORY = 3
"""Times the file's size."""
MOST_TIME = 1 / 3
"""Of the old checkout's."""
READ = "import sys; sys.path.insert(0, sys.argv[1]); from schedlab.logs import read_trace; read_trace(sys.argv[2])"


def ml_agents(row: int, value: float) -> str:
    return (
        f"[INFO] Walker. Step: {1000 * row}. Time Elapsed: {row * 1.37:.3f} s. Mean Reward: {10 * value:.3f}. "
        f"Std of Reward: {abs(value):.3f}. Training.\n"
    )


def mmengine(row: int, value: float) -> str:
    return (
        f"2024/01/31 {row // 3600 % 24:02}:{row // 60 % 60:02}:{row % 60:02} - mmengine - INFO - Epoch(train) "
        f"[{row // 5000 + 1}][{row % 5000 + 1:4}/5000]  lr: {1 / (row + 99):.4e}  eta: 1:10:00  time: 0.5121  "
        f"data_time: 0.0031  loss: {abs(value) * 5:.4f}\n"
    )


def home_made(row: int, value: float) -> str:
    return f"epoch {row // 5000} | step {row} | lr {1 / (row + 99)} | loss {abs(value)}\n"


def write_log(path: Path, line: Callable[[int, float], str]) -> int:
    rng = np.random.default_rng(0)
    rows = 0
    with path.open("w") as file:
        while file.tell() < SIZE:
            file.writelines(line(row, value) for row, value in enumerate(rng.normal(size=10_000).tolist(), rows))
            rows += 10_000
    return rows


def refresh_seconds(path: Path, more: str) -> float:
    """The processor time of reading a followed log again, after one more line."""
    follower = Follower(path)
    follower.read(LogOptions())
    with path.open("a") as file:
        file.write(more)
    start = time.process_time()
    follower.look()
    follower.read(LogOptions())
    return time.process_time() - start


def main() -> None:
    costs = {}
    refreshes = {}
    old = None
    with tempfile.TemporaryDirectory() as folder:
        lines = (ml_agents, mmengine, home_made)
        rows = {line: write_log(Path(folder, line.__name__), line) for line in lines}
        for line in lines:  # A child starts with this process's peak memory, so these come before the refreshes.
            costs[line] = cost("-c", READ, ".", str(Path(folder, line.__name__)))
        if len(sys.argv) > 1:
            old, memory = cost("-c", READ, sys.argv[1], str(Path(folder, ml_agents.__name__)))
            print(f"The old checkout, ml_agents: {old:.1f} s, {memory:.0f} MB")
        for line in lines:
            refreshes[line] = refresh_seconds(Path(folder, line.__name__), line(rows[line], 0.5))
    met = True
    for line, (seconds, memory) in costs.items():
        times_size = memory * 2**20 / SIZE
        share = f" ({seconds / old:.2f} of the old time)" if old else ""
        print(
            f"{line.__name__}, {rows[line]:,} lines: {seconds:.1f} s{share}, {memory:.0f} MB "
            f"({times_size:.1f} times its size), {refreshes[line]:.2f} s for a refresh"
        )
        met &= times_size <= MOST_MEMORY and (old is None or seconds <= MOST_TIME * old)
    print(f"Target: {MOST_MEMORY} times the size, and {MOST_TIME:.2f} of the old time. {'ok' if met else 'MISSED'}")
    sys.exit(not met)


if __name__ == "__main__":
    main()
