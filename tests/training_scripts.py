"""Training scripts in the styles that people write. Each runs in real torch, given `model`, `loader` (7 batches),
`args` and `log`, which is called before each step of the scheduler."""

ARGS = {"epochs": 6, "lr": 0.05, "warmup": 5, "accum": 2, "sched": "step", "drops": "2,4"}
VALUES = {"len(loader)": "7", **{f"args.{name}": str(value) for name, value in ARGS.items()}} | {"args.drops": "'2,4'"}

LOOP = """
for epoch in range(args.epochs):
    for batch in loader:
        optimizer.step()
        log(optimizer)
        scheduler.step()
"""

SCRIPTS = {
    "aliases and positional arguments": """
import torch.optim as optim
from torch.optim import lr_scheduler as sch
from torch.optim.lr_scheduler import CosineAnnealingLR as Cos
BASE = 3e-4 * 4
TOTAL = args.epochs * len(loader)
optimizer = optim.AdamW(model.parameters(), BASE, weight_decay=0.1)
decay = Cos(optimizer, TOTAL - args.warmup, BASE / 100)
warm = sch.LinearLR(optimizer, 0.01, 1.0, args.warmup)
scheduler = sch.SequentialLR(optimizer, [warm, decay], [args.warmup])
"""
    + LOOP,
    "a function with branches, and partial": """
import math, functools, torch
def shape(step, *, warm, total, floor=0.1):
    if step < warm:
        return (step + 1) / warm
    elif step in (20, 21):
        return 0.0
    done = (step - warm) / max(1, total - warm)
    scale = floor
    scale += (1 - floor) * 0.5 * (1 + math.cos(math.pi * done))
    return scale
optimizer = torch.optim.SGD(model.parameters(), lr=args.lr)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, functools.partial(shape, warm=args.warmup, total=42))
"""
    + LOOP,
    "a loop inside the function": """
import torch
import numpy as np
def drops(step):
    factor = 1
    for milestone in [10, 20, 30]:
        if step >= milestone:
            factor *= 0.5
    return factor * np.minimum(1, np.sqrt(step + 1) / 2) * (-1) ** 2
optimizer = torch.optim.Adam(model.parameters())
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lr_lambda=drops)
"""
    + LOOP,
    "bisect, clip and a group that is added": """
import bisect, torch
import numpy as np
optimizer = torch.optim.SGD([model.weight], lr=0.1)
optimizer.add_param_group({"params": [model.bias], "lr": 0.3})
rule = lambda t: 0.5 ** bisect.bisect_right([10, 25], t) * np.clip(t / 4, 0.2, 1)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, rule)
if not isinstance(scheduler, (torch.optim.lr_scheduler.OneCycleLR,)):
    args.epochs = 5
"""
    + LOOP,
    "groups, each with a lambda": """
import torch
optimizer = torch.optim.SGD([{"params": [model.weight]}, {"params": [model.bias], "lr": 0.5}], lr=0.1)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, [lambda e: 0.9**e, lambda e: 1 / (1 + e // 3)])
"""
    + LOOP,
    "a choice, in a main that steps by epoch": """
import torch
from torch.optim.lr_scheduler import *
def build(opt, args):
    if args.sched == "cosine":
        return CosineAnnealingLR(opt, T_max=args.epochs)
    if args.sched.lower() == "step":
        return MultiStepLR(opt, milestones=[int(m) for m in args.drops.split(",")], gamma=0.2)
    raise ValueError(args.sched)
def train(optimizer):
    for i, batch in enumerate(loader):
        optimizer.step()
def main():
    optimizer = torch.optim.RMSprop([p for p in model.parameters() if p.requires_grad])
    scheduler = build(optimizer, args)
    for epoch in range(1, args.epochs + 1):
        train(optimizer)
        log(optimizer)
        if scheduler is not None:
            scheduler.step()
if __name__ == "__main__":
    main()
""",
    "accumulation": """
import math, torch
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
each = math.ceil(len(loader) / args.accum)
scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.4, epochs=args.epochs, steps_per_epoch=each)
for epoch in range(args.epochs):
    for i, batch in enumerate(loader):
        if (i + 1) % args.accum == 0 or i == len(loader) - 1:
            optimizer.step()
            log(optimizer)
            scheduler.step()
""",
    "two schedulers stepped side by side": """
import torch
optimizer = torch.optim.SGD(model.parameters(), lr=0.03)
first = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=30, eta_min=0.001)
second = torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma=0.97)
for step in range(25):
    optimizer.step()
    log(optimizer)
    for scheduler in (second, first):
        scheduler.step()
""",
    "a dataclass and a trainer class": """
import torch
from dataclasses import dataclass
@dataclass
class Settings:
    lr: float = 1e-3
    steps: int = 30
    @property
    def half(self):
        return self.steps // 2
class Trainer:
    def __init__(self, settings):
        self.settings = settings
        self.opt = torch.optim.Adam(model.parameters(), **{"lr": settings.lr})
        options = dict(T_0=settings.half, T_mult=2)
        self.sched = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(self.opt, **options)
    def fit(self):
        for _ in range(self.settings.steps):
            self.opt.step()
            log(self.opt)
            self.sched.step()
Trainer(Settings(lr=2e-3)).fit()
""",
    "a list that is built up, and nested containers": """
import torch
L = torch.optim.lr_scheduler
config = {"optim": {"lr": 0.2, "gammas": [0.99, 0.98]}}
optimizer = torch.optim.SGD(model.parameters(), lr=config["optim"]["lr"])
members = []
for gamma in config["optim"].get("gammas"):
    members.append(L.ExponentialLR(optimizer, gamma))
scheduler = L.SequentialLR(optimizer, [L.ChainedScheduler(members), L.StepLR(optimizer, 4)], milestones=[12])
"""
    + LOOP,
}
