"""The settings that timm proposes for a design."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.flat.settings import UPDATES, WORLD_SIZE, Settings
from schedlab.frameworks.flat.write import Values, Writer
from schedlab.frameworks.timm.read import TRAINER
from schedlab.frameworks.timm.settings import DECAYS, draw, scheduler_arguments
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.shapes import Constant, Linear


def _figures(stated: Mapping[str, int], wanted: Run, own: Settings) -> Values:
    names = {"batch_size": "batch_size", "accumulation": "grad_accum_steps", "devices": WORLD_SIZE}
    changes = {key: stated[figure] for figure, key in names.items() if figure in stated}
    if own.peek("sched_on_updates") is True:
        changes[UPDATES] = int(wanted.ratio("epochs", "updates"))
    return changes


def _propose(wanted: Schedule, own: Settings) -> Iterator[Values]:
    """First the file's own scheduler at another height or length, then each simple one."""
    now, run = draw(own)
    each, times = run.updates_per_epoch or 1, wanted.base / now.base
    epochs, arguments = round(wanted.length / each), scheduler_arguments(own)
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
            for fall in DECAYS[:3] if drops else ():
                yield common | {"sched": "wsd", "decay_epochs": epochs + 1 - drops[0], "lr_decay_fn": fall}


def _template(schedule: Schedule) -> Values:
    on_updates = {} if schedule.clock == "epochs" else {"sched_on_updates": True}
    return {"sched": "cosine", "lr": 0.1, "epochs": 300, **on_updates}


_WRITER = Writer(
    TRAINER,
    _propose,
    "args.yaml",
    _template,
    _figures,
    how=lambda settings: f"sched {settings.peek('sched') or 'cosine'}",
)


def write(design: Design, options: ExportOptions) -> Export:
    export = _WRITER.write(design, options)
    return export if export.is_edit else replace(export, command="python train.py -c FILE")
