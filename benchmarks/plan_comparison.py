"""What the comparison with its plan adds to reading a log of a million rows: python -m benchmarks.plan_comparison"""

import time

import numpy as np

import schedlab
from schedlab.logs import read_uploads
from schedlab.runs.plan.comparison import compare

ROWS = 10**6
MOST_SECONDS = 0.5
SCRIPT = """import torch
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)
scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-4, total_steps=1_000_001, pct_start=0.02)
for step in range(1_000_000):
    optimizer.step()
    scheduler.step()
"""
PLANS = {
    "A Trainer's cosine": "learning_rate: 3.0e-4\nlr_scheduler_type: cosine\nwarmup_steps: 20000\nmax_steps: 1000000\n",
    "torch's OneCycleLR": SCRIPT,
}


def logs_of(schedule: schedlab.Schedule) -> dict[str, np.ndarray]:
    steps = np.arange(ROWS)
    planned = schedule.values(steps)
    return {
        "Agrees": planned,
        "Stepped too often": planned[np.minimum(4 * steps, ROWS - 1)],
        "Restarted": planned[steps % 600_000],
        "Another peak": 2 * planned,
        "Another length": schedule.values(np.minimum(steps, 20_000) + np.maximum(steps - 20_000, 0) * 3 // 4),
        "No cause": planned * (1 + 0.3 * np.sin(steps / 50_000)),
    }


def main() -> None:
    print("| Plan | Log | Found | Reading | Comparison | Of the aim |\n| --- | --- | --- | --: | --: | --: |")
    for plan, text in PLANS.items():
        design = schedlab.loads(text)
        for name, values in logs_of(design.schedules["learning_rate"]).items():
            table = "step,lr\n" + "".join(f"{step},{value:.6g}\n" for step, value in enumerate(values))
            start = time.process_time()
            trace = read_uploads([("log.csv", table.encode())])
            read = time.process_time()
            [found] = compare(design, trace)
            seconds = time.process_time() - read
            cells = f"{read - start:.2f} s | {seconds:.2f} s | {seconds / MOST_SECONDS:.0%}"
            print(f"| {plan} | {name} | {found.cause or found.verdict} | {cells} |")


if __name__ == "__main__":
    main()
