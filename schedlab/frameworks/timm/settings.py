"""The flags and the YAML of timm's training script. They are drawn by the model that scripts are read with."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from schedlab.core.errors import InputError, quoted
from schedlab.frameworks.flat.files import UNTOLD
from schedlab.frameworks.flat.settings import UPDATES, Settings
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.timm.scripts import EXTENSION
from schedlab.frameworks.torch import read as script
from schedlab.frameworks.torch.stubs import Torch
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import LEARNING_RATE

_TORCH = Torch([EXTENSION])
_KINDS = ("cosine", "tanh", "poly", "step", "multistep", "plateau", "constant", "wsd", "rsqrt", "none")
DECAYS = ("linear", "1-sqrt", "cosine", "power", "exp")
_LOOP = """from timm.scheduler import create_scheduler_v2
optimizer = torch.optim.SGD(parameters, lr={lr!r})
scheduler, epochs = create_scheduler_v2(optimizer, **{arguments!r})
for {counter} in range(epochs * {updates}):
    optimizer.step()
    if scheduler is not None:
        scheduler.{method}({counter} + 1)
"""


def run_figures(own: Settings) -> dict[str, int]:
    batch = own.count("batch_size", 128)
    accumulation = own.count("grad_accum_steps", 1)
    return {"batch_size": batch, "accumulation": accumulation, "devices": own.processes()}


def _rate(own: Settings) -> float:
    """Without `lr`, it follows the batch."""
    if rate := own.optional("lr"):
        return rate
    share = int(np.prod(list(run_figures(own).values()))) / own.count("lr_base_size", 256)
    rule = own.get("lr_base_scale") or (
        "sqrt" if re.search("ada|lamb", str(own.get("opt", "sgd")).lower()) else "linear"
    )
    return own.number("lr_base", 0.1) * (share**0.5 if rule == "sqrt" else share)


def _milestones(own: Settings) -> list[int]:
    stated = own.get("decay_milestones", [90, 180, 270])
    return [
        round(own.to_number("decay_milestones", each))
        for each in (stated if isinstance(stated, list) else [stated])[:100]
    ]


def scheduler_arguments(own: Settings) -> dict[str, Any]:
    """Only those that the chosen scheduler heeds, so that no other shows as assumed."""
    kind = own.choice("sched", "cosine", _KINDS)
    found: dict[str, Any] = {"sched": kind, "num_epochs": own.count("epochs", 300)}
    found |= {"warmup_epochs": own.count("warmup_epochs", 5, 0), "warmup_prefix": own.get("warmup_prefix") is True}
    found |= {"warmup_lr": own.number("warmup_lr", 1e-5)} if found["warmup_epochs"] else {}
    if kind in ("cosine", "tanh", "poly", "wsd", "rsqrt"):
        found |= {"min_lr": own.number("min_lr", 0), "cooldown_epochs": own.count("cooldown_epochs", 0, 0)}
    if kind in ("cosine", "tanh", "poly"):
        found |= {"cycle_mul": own.optional("lr_cycle_mul") or 1, "k_decay": own.optional("lr_k_decay") or 1}
        if own.optional("lr_cycle_limit") not in (None, 1):
            found |= {"cycle_limit": own.count("lr_cycle_limit", 1), "cycle_decay": own.number("lr_cycle_decay", 0.5)}
    if kind in ("poly", "step", "multistep", "plateau"):
        found["decay_rate"] = own.number("decay_rate", 0.1)
    if kind in ("step", "wsd", "rsqrt"):
        found["decay_epochs"] = own.number("decay_epochs", 90 if kind == "step" else 0.2)
    if kind in ("wsd", "rsqrt"):
        found["stable_timescale"] = own.optional("lr_stable_timescale")
        found["decay_fn"] = own.peek("lr_decay_fn") and own.choice("lr_decay_fn", "", DECAYS)
    if kind == "multistep":
        found["decay_milestones"] = _milestones(own)
    if kind == "plateau":
        found |= {"patience_epochs": own.count("patience_epochs", 10, 0), "min_lr": own.number("min_lr", 0)}
        found["plateau_mode"] = "min" if "loss" in str(own.peek("eval_metric")) else "max"
        own.note("synthetic-metric", "The run's metric is not known, so the plateau is that of a synthetic one.")
    return found


@lru_cache(maxsize=64)
def _drawn(text: str) -> Schedule:
    imported, _ = script.read(_TORCH, Source("train.py", text), ReadOptions())
    return imported.design.schedules[LEARNING_RATE]


def draw(own: Settings) -> tuple[Schedule, Run]:
    own.note("trainer-assumed", "These settings are drawn as timm's own train.py takes them.")
    rate = _rate(own)
    arguments = scheduler_arguments(own)
    updates = own.count(UPDATES, 1000, is_placeholder=True) if own.get("sched_on_updates") is True else None
    loop = {"counter": "update", "method": "step_update"} if updates else {"counter": "epoch", "method": "step"}
    arguments |= {"step_on_epochs": False, UPDATES: updates} if updates else {}
    try:
        schedule = _drawn(_LOOP.format(lr=rate, arguments=arguments, updates=updates or 1, **loop))
    except InputError as error:
        raise InputError(
            own.place("sched"), error.what, f"Check the settings of {quoted(arguments['sched'])}."
        ) from None
    if own.peek("lr_noise"):
        own.note("not-drawn", "lr_noise adds random noise to the rate, which is not drawn.")
    if own.peek("layer_decay"):
        own.note("other-groups", "With layer_decay, the earlier layers get lower rates. The last layer's is drawn.")
    if own.peek("start_epoch"):
        own.note("starts-later", "The whole schedule is drawn, and the run enters it at start_epoch.")
    is_told = UNTOLD not in (own.peek("batch_size"), own.peek("grad_accum_steps"))
    shown = dict(own.assumed)
    grounds = set(own.grounds)
    figures = run_figures(own) if is_told else {}
    own.assumed = {name: each for name, each in own.assumed.items() if name in shown or each.kind == "given"}
    own.grounds = grounds
    return schedule, Run(**figures, updates_per_epoch=updates)
