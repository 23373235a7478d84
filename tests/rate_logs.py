"""Logs of known rates, for the tests of Fit."""

import json

import numpy as np


def warm_cosine(steps, warmup=100, length=2000):
    decay = (1 + np.cos(np.pi * (steps - warmup) / (length - warmup))) / 2
    return 1e-3 * np.where(steps < warmup, steps / max(warmup, 1), decay)


def warm_line(steps, warmup=100, length=2000):
    return 1e-3 * np.interp(steps, [0, warmup, length], [0 if warmup else 1, 1, 0])


def table(folder, header, *columns):
    rows = (",".join(repr(float(value)) for value in row) for row in zip(*columns, strict=True))
    (folder / "log.csv").write_text("\n".join([header, *rows]) + "\n")
    return folder / "log.csv"


def trainer_state(folder, rate, steps, length=2000):
    """As transformers 5 writes it, with the rate of the update just made."""
    rows = [
        {"step": int(step), "epoch": step / length, "loss": 2 + step**-0.5, "learning_rate": float(rate(step - 1))}
        for step in steps
    ]
    state = {"best_global_step": None, "global_step": int(steps[-1]), "max_steps": length, "log_history": rows}
    (folder / "trainer_state.json").write_text(json.dumps(state))
    return folder / "trainer_state.json"
