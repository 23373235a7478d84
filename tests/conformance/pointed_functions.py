"""Schedules as projects write them. Each has a pointer, and the lines with which a training loop really uses it."""

from typing import NamedTuple

LENGTH = 60
HEAD = """\
import argparse, math
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from types import SimpleNamespace
import numpy as np
import torch
from torch.optim.lr_scheduler import CosineAnnealingLR, LambdaLR, LinearLR, LRScheduler, SequentialLR
"""


class Case(NamedTuple):
    code: str
    function: str
    values: dict
    """All that has to be asked for, and nothing else."""
    rate: str
    """An expression for the rate of the step `i`. `opt` is an SGD with lr=0.2, and `now()` gives its rate."""
    before: str = ""


AFTER_UPDATE = "(now(), opt.step(), s.step())[0]"
CASES = {
    "a partial that another library is given": Case(
        """
def prepare(engine, warmup):
    make = partial(LinearLR, start_factor=0.25, total_iters=warmup)
    return engine.start(scheduler=make)
""",
        "prepare", {"lr": 0.2, "warmup": 8}, AFTER_UPDATE,
        "s = prepare(SimpleNamespace(start=lambda scheduler: scheduler(opt)), 8)",
    ),
    "a default that a call replaces": Case(
        """
def rate(step, floor=0.0, power=2):
    return floor + 1 / (step + 1) ** power

def main(args):
    return rate(args.step, floor=args.floor, power=2)
""",
        "rate",
        {"floor": "0.25"},
        "rate(i, 0.25)",
    ),
    "a class whose rule has a second counter": Case(
        """
class Decay:
    def __init__(self):
        self.batch = self.epoch = 0

    def next_batch(self):
        self.batch += 1

    def get_lr(self):
        return 0.9**self.epoch / (1 + self.batch)
""",
        "Decay",
        {"self.batch": "3"},
        "(vars(s).update(epoch=i, batch=3), s.get_lr())[1]",
        "s = Decay()",
    ),
    "a cosine of a tensor": Case(
        "def rate(step, period):\n    return torch.cos(torch.tensor(step / period, dtype=torch.float64)).item()",
        "rate",
        {"period": "50"},
        "rate(i, 50)",
    ),
    "globals": Case(
        """
peak, floor = 6e-4, 6e-5
warmup = 10
def get_lr(it):
    if it < warmup:
        return peak * (it + 1) / (warmup + 1)
    return floor + 0.5 * (1 + math.cos(math.pi * min(1, (it - warmup) / (last - warmup)))) * (peak - floor)
last = 5 * warmup
""",
        "get_lr", {}, "get_lr(i)",
    ),
    "the step comes second, and the length follows": Case(
        """
def get_lr(learning_rate, it, warmup_iters, max_iters, min_lr=1e-5):
    if it < warmup_iters:
        return learning_rate * it / warmup_iters
    return min_lr + (learning_rate - min_lr) * (max_iters - it) / (max_iters - warmup_iters)
""",
        "get_lr", {"learning_rate": 0.01, "warmup_iters": 7}, "get_lr(0.01, i, 7, 60)",
    ),
    "an argument is assigned again": Case(
        """
def make(optimizer, warmup, total_steps):
    warmup = int(warmup * total_steps)
    lr = 0.5
    return LambdaLR(optimizer, lambda s: lr * min(1, (s + 1) / warmup))
""",
        "make", {"warmup": 0.25, "lr": 0.2}, AFTER_UPDATE, "s = make(opt, 0.25, 60)",
    ),
    "sets the groups by epoch": Case(
        """
def adjust_learning_rate(optimizer, epoch, args):
    if epoch < args.warmup_epochs:
        lr = args.lr * epoch / args.warmup_epochs
    else:
        lr = args.lr * 0.5 * (1 + math.cos(math.pi * (epoch - args.warmup_epochs) / (args.epochs - args.warmup_epochs)))
    for group in optimizer.param_groups:
        group["lr"] = lr * group["lr_scale"] if "lr_scale" in group else lr
""",
        "adjust_learning_rate", {"args.lr": 0.1, "args.warmup_epochs": 5},
        "(adjust_learning_rate(opt, i, SimpleNamespace(lr=0.1, warmup_epochs=5, epochs=60)), now())[1]",
    ),
    "changes the rate that it finds": Case(
        """
def decay(optimizer, epoch, milestones, gamma=0.1):
    for milestone in milestones:
        if epoch == milestone:
            for group in optimizer.param_groups:
                group["lr"] *= gamma
""",
        "decay", {"milestones": [20, 45], "lr": 0.2}, "(decay(opt, i, [20, 45]), now())[1]",
    ),
    "a nested config": Case(
        """
def rate(cfg, step):
    return cfg.optim.lr * min(1, (step + 1) / cfg.optim.warmup) * cfg.optim["gamma"] ** (step // 20)
class Optim(dict):
    lr, warmup = 0.3, 8
""",
        "rate", {"cfg.optim.lr": 0.3, "cfg.optim.warmup": 8, "cfg.optim['gamma']": 0.5},
        "rate(SimpleNamespace(optim=Optim(gamma=0.5)), i)",
    ),
    "a dataclass gives the defaults, and a state the step": Case(
        """
@dataclass
class Config:
    peak: float
    warmup: int = field(default=9, metadata={"help": "Steps"})
def compute_lr(config: Config, state):
    return config.peak * min(state.step / config.warmup, (state.total_steps - state.step) / 51)
""",
        "compute_lr", {"config.peak": 0.4}, "compute_lr(Config(0.4), SimpleNamespace(step=i, total_steps=60))",
    ),
    "a closure that may fill a tensor": Case(
        """
def assign(optimizer, new):
    for group in optimizer.param_groups:
        scaled = new * group.get("lr_scale", 1.0)
        lr = group["lr"]
        if isinstance(lr, torch.Tensor):
            lr.fill_(scaled)
        else:
            group["lr"] = scaled
def cosine_lr(optimizer, base_lr, warmup_length, steps):
    def adjust(step):
        if step < warmup_length:
            lr = base_lr * (step + 1) / warmup_length
        else:
            lr = 0.5 * (1 + np.cos(np.pi * (step - warmup_length) / (steps - warmup_length))) * base_lr
        assign(optimizer, lr)
        return lr
    return adjust
""",
        "cosine_lr", {"base_lr": 0.1, "warmup_length": 6}, "(s(i), now())[1]",
        "s = cosine_lr(opt, 0.1, 6, 60)",
    ),
    "an array": Case(
        """
def cosine_scheduler(base, final, epochs, niter_per_ep, warmup_epochs=1):
    warmup = np.linspace(0, base, warmup_epochs * niter_per_ep)
    iters = np.arange((epochs - warmup_epochs) * niter_per_ep)
    return np.concatenate((warmup, final + 0.5 * (base - final) * (1 + np.cos(np.pi * iters / len(iters)))))
""",
        "cosine_scheduler", {"base": 0.1, "final": 0.01, "epochs": 6, "niter_per_ep": 10},
        "cosine_scheduler(0.1, 0.01, 6, 10)[i]",
    ),
    "a factory of torch's schedulers": Case(
        """
def build(optimizer, warmup_steps, max_steps):
    first = LinearLR(optimizer, 0.1, total_iters=warmup_steps)
    return SequentialLR(optimizer, [first, CosineAnnealingLR(optimizer, max_steps - warmup_steps)], [warmup_steps])
""",
        "build", {"warmup_steps": 12, "lr": 0.2}, AFTER_UPDATE, "s = build(opt, 12, 60)",
    ),
    "a factory that builds the optimizer too": Case(
        """
def _factor(step, *, warmup):
    return min(1.0, step / warmup)
def build(model, args):
    optimizer = torch.optim.AdamW(model.parameters(), lr=args.lr)
    return optimizer, LambdaLR(optimizer, partial(_factor, warmup=args.warmup))
""",
        "build", {"args.lr": 0.3, "args.warmup": 9}, AFTER_UPDATE,
        "opt, s = build(torch.nn.Linear(1, 1), SimpleNamespace(lr=0.3, warmup=9))",
    ),
    "two optimizers": Case(
        """
def build(g, d, lr=0.3):
    optim_g, optim_d = torch.optim.SGD(g.parameters(), lr), torch.optim.SGD(d.parameters(), 2 * lr)
    return optim_g, optim_d, LambdaLR(optim_g, lambda t: 0.9**t), LambdaLR(optim_d, lambda t: 0.5**t)
""",
        "build", {}, AFTER_UPDATE, "opt, _, s, _ = build(torch.nn.Linear(1, 1), torch.nn.Linear(1, 1))",
    ),
    "a subclass": Case(
        """
class Noam(LRScheduler):
    def __init__(self, optimizer, warmup_steps=15, last_epoch=-1):
        self.warmup_steps = warmup_steps
        super().__init__(optimizer, last_epoch)
    def get_lr(self):
        n = self.last_epoch + 1
        lr = self.warmup_steps**0.5 * min(n**-0.5, n * self.warmup_steps**-1.5)
        return [base * lr for base in self.base_lrs]
""",
        "Noam.get_lr", {"lr": 0.2}, AFTER_UPDATE, "s = Noam(opt)",
    ),
    "a wrapper that is stepped before the update": Case(
        """
class Warm:
    def __init__(self, optimizer, ref_lr, T_max):
        self.optimizer, self.ref_lr, self.T_max, self._step = optimizer, ref_lr, T_max, 0
    def step(self):
        self._step += 1
        for group in self.optimizer.param_groups:
            group["lr"] = self.ref_lr * self._step / self.T_max
""",
        "Warm", {"ref_lr": 0.5}, "(s.step(), now())[1]", "s = Warm(opt, 0.5, 60)",
    ),
    "a wrapper that steps the optimizer": Case(
        """
class NoamOpt:
    def __init__(self, size, warmup, optimizer):
        self.optimizer, self.size, self.warmup, self.n = optimizer, size, warmup, 0
    def step(self):
        self.n += 1
        for p in self.optimizer.param_groups:
            p["lr"] = self.size**-0.5 * min(self.n**-0.5, self.n * self.warmup**-1.5)
        self.optimizer.step()
""",
        "NoamOpt", {"size": 64, "warmup": 10}, "(s.step(), now())[1]", "s = NoamOpt(64, 10, opt)",
    ),
    "a dataclass with get_lr": Case(
        """
@dataclass
class Cos:
    warmup_steps: int
    alpha: float = 0.1
    def get_lr(self, initial_lr, step, max_steps):
        if step < self.warmup_steps:
            return initial_lr * step / self.warmup_steps
        return initial_lr * (self.alpha + (1 - self.alpha) * (1 + math.cos(math.pi * step / max_steps)) / 2)
""",
        "Cos", {"warmup_steps": 4, "initial_lr": 0.7}, "Cos(4).get_lr(0.7, i, 60)",
    ),
    "a method of a trainer": Case(
        """
class Trainer:
    def __init__(self, model, peak=0.3):
        self.model, self.peak, self.global_step, self.horizon = model, peak, 0, 1
    def setup(self, loader):
        self.horizon = 2 * len(loader)
    def train_step(self):
        self.global_step += 1
    def get_lr(self):
        return self.peak * (1 - self.global_step / self.horizon)
""",
        "Trainer.get_lr", {"self.horizon": 80}, "(s.get_lr(), s.train_step())[0]",
        "s = Trainer(None); s.setup(range(40))",
    ),
    "a function inside main": Case(
        """
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", type=float, default=0.01)
    args = parser.parse_args([])
    model = torch.nn.Linear(1, 1)
    args.lr *= 4
    def get_lr(it):
        return args.lr * min(1, (it + 1) / warmup)
    warmup = 8
    return [get_lr(step) for step in range(60)]
""",
        "get_lr", {}, "main()[i]",
    ),
    "a script whose top level trains": Case(
        """
model = torch.nn.Linear(3, 5)
num_iterations = 3 * sum(p.numel() for p in model.parameters())
cooldown = 0.5
def factor(step):
    return min(1, (1 - step / num_iterations) / cooldown)
optimizer = torch.optim.SGD(model.parameters(), lr=1)
used = []
for step in range(num_iterations):
    used.append(factor(step))
    model(torch.ones(3)).sum().backward()
    optimizer.step()
cooldown_done = True
""",
        "factor", {}, "used[i]",
    ),
    "a class that its script builds from stages": Case(
        """
@dataclass
class Stage:
    share: float
    factor: float
class Plan:
    def __init__(self, stages, total, tail=0.5):
        self.stages, self.tail = stages, tail
        self.bounds = list(pairwise([0, *(round(c * total) for c in accumulate(s.share for s in stages))]))
    def get_lr(self, step):
        for number, (start, end) in enumerate(self.bounds):
            if step < end:
                return self.stages[number].factor
        return self.tail
plan = Plan([Stage(0.25, 1.0), Stage(0.5, 1.5)], 60, tail=0.1)
torch.ones(1, requires_grad=True).backward()
""",
        "Plan", {}, "plan.get_lr(i)",
    ),
    "a demonstration is not the run": Case(
        "def rate(step, gamma):\n    return gamma**step\nif __name__ == '__main__':\n    print(rate(3, 0.5))\n",
        "rate", {"gamma": 0.9}, "rate(i, 0.9)",
    ),
    "a mapping with defaults, and a wrapped optimizer": Case(
        """
def build(optimizer, params):
    rule = lambda t: params.get("gamma", 0.95) ** t / params.get("shrink")
    lambdas = [rule for _ in optimizer.inner_optimizer().param_groups]
    return LambdaLR(optimizer.inner_optimizer(), lambdas)
""",
        "build", {"lr": 0.2, "params.shrink": 4}, AFTER_UPDATE,
        "s = build(SimpleNamespace(inner_optimizer=lambda: opt), {'shrink': 4})",
    ),
    "globals that helpers and aliases change": Case(
        """
cfg = SimpleNamespace(optim=SimpleNamespace(lr=0.1), decay=0.5, every=5)
steps_per_drop = 1
def scale():
    cfg.optim.lr *= 2
def setup():
    global steps_per_drop
    steps_per_drop = 4 * cfg.every
def world_size(cfg):
    cfg.decay = 0.25
    return 1
def rate(step):
    return cfg.optim.lr * cfg.decay ** (step // steps_per_drop)
scale()
section = cfg.optim
section.lr += 0.5
setup()
devices = world_size(cfg)
""",
        "rate", {}, "rate(i)",
    ),
    "a global's attribute that main changes": Case(
        """
args = SimpleNamespace(lr=0.1)
def rate(step):
    return args.lr / (step + 1)
def main():
    args.lr *= 8
    return [rate(step) for step in range(60)]
""",
        "rate", {"args.lr": 0.8}, "used[i]", "used = main()",
    ),
    "a function that each branch defines": Case(
        """
kind = "linear"
if kind == "linear":
    def rate(step):
        return 1 - step / 100
else:
    def rate(step):
        return 0.5
""",
        "rate", {}, "rate(i)",
    ),
    "a closure that each branch defines": Case(
        """
def build(optimizer, kind="linear"):
    if kind == "linear":
        def factor(step):
            return 1 - step / 100
        return LambdaLR(optimizer, factor)
    else:
        def factor(step):
            return 0.5
        return LambdaLR(optimizer, factor)
""",
        "factor", {}, "build(opt).lr_lambdas[0](i)",
    ),
    "a function with a memory": Case(
        """
lr = 0.4
def rate(epoch):
    global lr
    if epoch % 20 == 19:
        lr /= 2
    return lr
""",
        "rate", {}, "rate(i)",
    ),
    "a global counter": Case(
        "iter_num = 0\ndef rate():\n    return min(1, iter_num / 20)\n",
        "rate", {}, "(rate.__globals__.update(iter_num=i), rate())[1]",
    ),
    "a LightningModule": Case(
        """
class Model(torch.nn.Module):
    def __init__(self, lr=0.01, warmup=6):
        super().__init__()
        self.layer, self.lr, self.warmup = torch.nn.Linear(1, 1), lr, warmup
    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), lr=self.lr)
        scheduler = LinearLR(optimizer, 0.5, total_iters=self.warmup)
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]
""",
        "Model.configure_optimizers", {}, AFTER_UPDATE,
        "[opt], [d] = Model().configure_optimizers(); s = d['scheduler']",
    ),
    "a subclass of LambdaLR": Case(
        """
class Warmup(LambdaLR):
    def __init__(self, optimizer, warmup_steps, t_total, last_epoch=-1):
        self.warmup_steps, self.t_total = warmup_steps, t_total
        super().__init__(optimizer, self.lr_lambda, last_epoch=last_epoch)
    def lr_lambda(self, step):
        return min(step / self.warmup_steps, (self.t_total - step) / (self.t_total - self.warmup_steps))
""",
        "Warmup", {"lr": 0.2, "warmup_steps": 5}, AFTER_UPDATE, "s = Warmup(opt, 5, 60)",
    ),
    "a scheduler that is given the step and the optimizer": Case(
        """
class Flat:
    def __init__(self, optimizer, gamma, iter_per_epoch, total_epochs):
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.rule = partial(lambda total, now, lr: lr * gamma ** (now / total), iter_per_epoch * total_epochs)
    def step(self, current_iter, optimizer):
        for i, group in enumerate(optimizer.param_groups):
            group["lr"] = self.rule(current_iter, self.base_lrs[i])
        return optimizer
""",
        "Flat", {"lr": 0.2, "gamma": 0.1, "iter_per_epoch": 10, "total_epochs": 6}, "(s.step(i, opt), now())[1]",
        "opt.param_groups[0]['initial_lr'] = 0.2; s = Flat(opt, 0.1, 10, 6)",
    ),
    "a choice of shapes, with the weight decay": Case(
        """
def anneal(kind, optimizer, peak_lr, wd, cur_it, wp_it, max_it, wp0=0.005):
    wp_it = round(wp_it)
    if cur_it < wp_it:
        factor = wp0 + (1 - wp0) * cur_it / wp_it
    elif kind == "lin":
        factor = 1 - (cur_it - wp_it) / (max_it - wp_it)
    elif kind == "flat":
        factor = 1
    else:
        raise NotImplementedError(kind)
    lowest = 1e6
    for group in optimizer.param_groups:
        group["lr"] = factor * peak_lr * group.get("lr_sc", 1)
        lowest = min(lowest, group["lr"])
        group["weight_decay"] = wd * group.get("wd_sc", 1)
    return lowest, wd
""",
        "anneal", {"kind": "lin", "peak_lr": 0.1, "wp_it": 5}, "(anneal('lin', opt, 0.1, 0, i, 5, 60), now())[1]",
    ),
    "a share of the run": Case(
        "def multiplier(progress):\n    return 1 if progress < 0.8 else 1 - (progress - 0.8) / 0.2\n",
        "multiplier", {}, "multiplier(i / 60)",
    ),
    "two counters": Case(
        "def rate(epoch, step):\n    return 0.1 * (step + 1) / 10 if epoch == 0 else 0.1 * 0.5**epoch\n",
        "rate", {"epoch": "step // 10", "step": "step % 10"}, "rate(i // 10, i % 10)",
    ),
    "a counter of samples": Case(
        "def rate(seen, ramp=640):\n    return 0.01 * min(seen / ramp, 1)\n",
        "rate", {"seen": "step * 32"}, "rate(i * 32)",
    ),
    "a lambda": Case("gamma = 0.9\nrule = lambda e: gamma**e\n", "rule", {}, "rule(i)"),
    "lines in a training loop": Case(
        """
def train(args, model, loader, used):
    optimizer = torch.optim.SGD(model.parameters(), lr=args.lr)
    total_iters = args.epochs * len(loader)
    for epoch in range(args.epochs):
        for i, batch in enumerate(loader):
            iters = epoch * len(loader) + i
            lr = args.lr * (1 - iters / total_iters) ** 0.9
            optimizer.param_groups[0]["lr"] = lr
            model(batch).sum().backward()
            optimizer.step()
            used.append(optimizer.param_groups[0]["lr"])
""",
        "train", {"args.lr": 0.1}, "used[i]",
        "used = []; train(SimpleNamespace(lr=0.1, epochs=6), torch.nn.Linear(1, 1), [torch.ones(1)] * 10, used)",
    ),
    "a scheduler in a function that trains": Case(
        """
def train(model, lr, warmup, used):
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    scheduler = LinearLR(optimizer, 0.25, total_iters=2 * warmup)
    for _ in range(60):
        used.append(optimizer.param_groups[0]["lr"])
        model(torch.ones(1)).sum().backward()
        optimizer.step()
        scheduler.step()
""",
        "train", {"lr": 0.1, "warmup": 8}, "used[i]", "used = []; train(torch.nn.Linear(1, 1), 0.1, 8, used)",
    ),
}  # fmt: skip
