"""The code of each shape. It reads `optimizer`, `lr`, `total_steps` and `warmup_steps`."""

IMPORTS = """\
import argparse
import json
import math

import torch
from torch.optim import lr_scheduler
from torch.utils.data import DataLoader, TensorDataset
"""
_WITH_WARMUP = """\
def factor(step):
    if step < warmup_steps:
        return (step + 1) / warmup_steps
    progress = (step - warmup_steps) / (total_steps - warmup_steps)
    return {}
scheduler = lr_scheduler.LambdaLR(optimizer, factor)
"""
TORCH = {
    "cosine": _WITH_WARMUP.format("0.05 + 0.95 * 0.5 * (1 + math.cos(math.pi * min(progress, 1)))"),
    "linear": _WITH_WARMUP.format("max(0.0, 1 - progress)"),
    "wsd": _WITH_WARMUP.format("max(0.0, min(1.0, (1 - progress) / 0.2))"),
    "one_cycle": (
        "peaks = [group['lr'] for group in optimizer.param_groups]\n"
        "scheduler = lr_scheduler.OneCycleLR(optimizer, peaks, total_steps=total_steps)\n"
    ),
    "step": "scheduler = lr_scheduler.StepLR(optimizer, step_size=total_steps // 4, gamma=0.3)\n",
    "exponential": "scheduler = lr_scheduler.ExponentialLR(optimizer, gamma=0.02 ** (1 / total_steps))\n",
    "restarts": "scheduler = lr_scheduler.CosineAnnealingWarmRestarts(optimizer, T_0=total_steps // 3)\n",
    "annealing": "scheduler = lr_scheduler.CosineAnnealingLR(optimizer, T_max=total_steps)\n",
}
SB3 = {
    "linear": "lr * remaining",
    "cosine": "lr * min((1 - remaining) / 0.1, 0.5 * (1 + math.cos(math.pi * max(0.9 - remaining, 0) / 0.9)))",
    "exponential": "lr * 0.02 ** (1 - remaining)",
    "step": "lr if remaining > 0.6 else lr * 0.3 if remaining > 0.25 else lr * 0.09",
}
"""Each is the rate at the share of the run that is `remaining`."""


def trainer_keywords(shape: str, updates: int) -> dict[str, int]:
    """The `lr_scheduler_kwargs` of a shape of the Trainer, in a run that is planned for so many updates."""
    keywords = {"cosine_with_restarts": {"num_cycles": 3}, "warmup_stable_decay": {"num_decay_steps": updates // 5}}
    return keywords.get(shape, {})
