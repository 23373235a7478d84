"""The flags and the YAML of timm's training script. They are drawn by the model that scripts are read with."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from schedlab.core.errors import InputError, quoted
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.flat import nearest
from schedlab.frameworks.flat.files import UNTOLD, Changes, InFlags
from schedlab.frameworks.flat.settings import UPDATES, WORLD_SIZE, Settings, Trainer
from schedlab.frameworks.report import remarks
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.frameworks.timm.scripts import EXTENSION
from schedlab.frameworks.torch import read as script
from schedlab.frameworks.torch.library import Torch
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.schedules.shapes import Constant, Linear
from schedlab.sources.yaml.emitter import dump_config

CONFIG, LAUNCH = "timm", "timm-launch"
_TORCH = Torch([EXTENSION])
_KINDS = ("cosine", "tanh", "poly", "step", "multistep", "plateau", "constant", "wsd", "rsqrt", "none")
_BESIDE = {"warmup_epochs", "warmup_lr", "decay_epochs", "cooldown_epochs", "lr_base", "decay_rate", "lr_cycle_limit"}
_OF_OTHERS = {"num_workers", "learning_rate", "num_epochs", "optimizer", "scheduler"}
"""Other scripts borrow its names, and have other defaults. It has these settings under other names."""
_DECAYS = ("linear", "1-sqrt", "cosine", "power", "exp")
_LOOP = """from timm.scheduler import create_scheduler_v2
optimizer = torch.optim.SGD(parameters, lr={lr!r})
scheduler, epochs = create_scheduler_v2(optimizer, **{arguments!r})
for {counter} in range(epochs * {updates}):
    optimizer.step()
    if scheduler is not None:
        scheduler.{method}({counter} + 1)
"""


def _claims(names: Collection[str], command: str) -> int:
    own = set(names)
    if "distributed_train.sh" in command:
        return 5 * bool(own & {"sched", "epochs", "lr", "model"})
    is_timms = not command or command.startswith("--") or re.search(r"(^|[ /])train\.py", command)
    return 5 * bool(is_timms and "sched" in own and not own & _OF_OTHERS and own & (_BESIDE | {"epochs"}))


def _figures(own: Settings) -> dict[str, int]:
    if isinstance(own.stated, InFlags):
        command = " ".join(word.text or "" for word in own.stated.words)
        if launched := re.search(r"distributed_train\.sh (\d{1,6})\b", command):
            own.stated.processes = int(launched[1])
    batch, accumulation = own.count("batch_size", 128), own.count("grad_accum_steps", 1)
    return {"batch_size": batch, "accumulation": accumulation, "devices": own.processes()}


def _rate(own: Settings) -> float:
    """Without `lr`, it follows the batch."""
    if rate := own.optional("lr"):
        return rate
    share = int(np.prod(list(_figures(own).values()))) / own.count("lr_base_size", 256)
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


def _arguments(own: Settings) -> dict[str, Any]:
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
        found["decay_fn"] = own.peek("lr_decay_fn") and own.choice("lr_decay_fn", "", _DECAYS)
    if kind == "multistep":
        found["decay_milestones"] = _milestones(own)
    if kind == "plateau":
        found |= {"patience_epochs": own.count("patience_epochs", 10, 0), "min_lr": own.number("min_lr", 0)}
        found["plateau_mode"] = "min" if "loss" in str(own.peek("eval_metric")) else "max"
        own.notes.append("The run's metric is not known, so the plateau is that of a synthetic one.")
    return found


@lru_cache(maxsize=64)
def _drawn(text: str) -> Schedule:
    return script.read(_TORCH, Source("train.py", text), ReadOptions()).design.schedules[LEARNING_RATE]


def _draw(own: Settings) -> tuple[Schedule, Run]:
    rate, arguments = _rate(own), _arguments(own)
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
        own.notes.append("lr_noise adds random noise to the rate, which is not drawn.")
    if own.peek("layer_decay"):
        own.notes.append("With layer_decay, the earlier layers get lower rates. The last layer's is drawn.")
    if own.peek("start_epoch"):
        own.notes.append("The whole schedule is drawn, and the run enters it at start_epoch.")
    is_told = UNTOLD not in (own.peek("batch_size"), own.peek("grad_accum_steps"))
    shown, figures = dict(own.assumptions), _figures(own) if is_told else {}
    own.assumptions = {name: each for name, each in own.assumptions.items() if name in shown or each.kind == "given"}
    return schedule, Run(**figures, updates_per_epoch=updates)


TRAINER = Trainer(_draw, _claims, "sched", (("b", "batch_size"), ("dr", "decay_rate")), "-")


def _settings(source: Source, options: ReadOptions) -> Settings:
    return Settings(TRAINER, source, options)


def read(source: Source, options: ReadOptions) -> Imported:
    settings = _settings(source, options)
    settings.notes.append("These settings are drawn as timm's own train.py takes them.")
    return settings.imported(LAUNCH if settings.is_shell else CONFIG)


def _changed_figures(wanted: Run, stated: Mapping[str, int], own: Settings) -> Changes:
    names = {"batch_size": "batch_size", "accumulation": "grad_accum_steps", "devices": WORLD_SIZE}
    changes = {key: stated[figure] for figure, key in names.items() if figure in stated}
    if own.peek("sched_on_updates") is True:
        changes[UPDATES] = int(wanted.ratio("epochs", "updates"))
    return changes


def _candidates(wanted: Schedule, own: Settings) -> Iterator[Changes]:
    """First the file's own scheduler at another height or length, then each simple one."""
    now, run = _draw(own)
    each, times = run.updates_per_epoch or 1, wanted.base / now.base
    epochs, arguments = round(wanted.length / each), _arguments(own)
    scaled: dict[str, Any] = {
        name: tidy(arguments[name] * times) for name in ("warmup_lr", "min_lr") if name in arguments
    }
    longer = arguments["num_epochs"] + epochs - round(now.length / each)
    yield {"lr": wanted.base, **scaled, "epochs": longer}
    if wanted.length > 10**7 or wanted.failure():
        return
    rates, stages = (
        wanted.values(np.arange(epochs + 1) * each),
        [stage for _, stage in wanted.live.walk() if not stage.children],
    )
    is_ramp = isinstance(stages[0], Linear) and stages[0].start < stages[0].end
    warm = round((stages[0].span(wanted.context()) or 0) / each) if is_ramp else int(rates.argmax())
    held = (
        round((wanted.length - (wanted.marks()[-2:-1].tolist() or [0])[0]) / each)
        if isinstance(stages[-1], Constant)
        else 0
    )
    drops = (np.flatnonzero(rates[warm + 1 : -1] < rates[warm:-2] * 0.999) + warm + 1).tolist()
    ratio = tidy(float(rates[drops[0]] / rates[drops[0] - 1])) if drops else 0.1
    end = next(
        (tidy(wanted.base * stage.end) for stage in stages[::-1] if hasattr(stage, "end")), tidy(float(rates[-1]))
    )
    power = next((stage.power for stage in stages if hasattr(stage, "power")), 1)
    for rate in dict.fromkeys([wanted.base, tidy(float(rates.max()))]):
        start = {"lr": rate, "warmup_epochs": warm, "warmup_lr": tidy(float(rates[0])), "lr_cycle_limit": None}
        for is_prefix in (arguments["warmup_prefix"], not arguments["warmup_prefix"]):
            shift = warm * is_prefix
            common = start | {"warmup_prefix": is_prefix, "epochs": epochs - shift, "cooldown_epochs": 0, "min_lr": end}
            for cooldown in dict.fromkeys([0, held, arguments.get("cooldown_epochs", 0)]):
                cycle = common | {"cooldown_epochs": cooldown, "epochs": epochs - shift - cooldown}
                yield cycle | {"sched": "cosine"}
                yield cycle | {"sched": "poly", "decay_rate": power}
            if 0 < len(drops) <= 100:
                yield common | {"sched": "step", "decay_epochs": drops[0] - shift, "decay_rate": ratio}
                yield common | {
                    "sched": "multistep",
                    "decay_milestones": [at + 1 - shift for at in drops],
                    "decay_rate": ratio,
                }
            yield common | {"sched": "constant"}
            for fall in _DECAYS[:3] if drops else ():
                yield common | {"sched": "wsd", "decay_epochs": epochs + 1 - drops[0], "lr_decay_fn": fall}


def write(design: Design, options: ExportOptions) -> Export:
    base = options.base(design, CONFIG, LAUNCH)
    on_updates = (
        {"sched_on_updates": True} if design.schedules[design.schedule_name(options.schedule)].clock != "epochs" else {}
    )
    new = dump_config({"sched": "cosine", "lr": 0.1, "epochs": 300, **on_updates}, *remarks(design))
    export = nearest.export(
        design,
        options,
        _settings,
        base or Source("args.yaml", new),
        partial(_changed_figures, design.run),
        _candidates,
        lambda settings: f"sched {settings.peek('sched') or 'cosine'}",
    )
    return export if base else replace(export, before=None, command="python train.py -c FILE")
