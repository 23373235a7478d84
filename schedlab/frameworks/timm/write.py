"""The settings that timm proposes for a design."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.flat.settings import UPDATES, Settings
from schedlab.frameworks.flat.write import Values, Writer
from schedlab.frameworks.timm.read import TRAINER
from schedlab.frameworks.timm.settings import DECAYS, draw, scheduler_arguments
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.shapes import Constant, Linear
from schedlab.sources.launch.processes import WORLD_SIZE


def _figures(stated: Mapping[str, int], wanted: Run, own: Settings) -> Values:
    names = {"batch_size": "batch_size", "accumulation": "grad_accum_steps", "devices": WORLD_SIZE}
    changes = {key: stated[figure] for figure, key in names.items() if figure in stated}
    if own.peek("sched_on_updates") is True:
        changes[UPDATES] = int(wanted.ratio("epochs", "updates"))
    return changes


class _Outline(NamedTuple):
    """What timm's schedulers need to know of a curve. Lengths are in epochs."""

    epochs: int
    first: float
    peak: float
    end: float
    warm: int
    held: int
    """The epochs of a constant at the end."""
    drops: list[int]
    """The epochs at which the rate is lower than before."""
    ratio: float
    """That of the first drop."""
    power: float


def _outline(wanted: Schedule, per_epoch: int) -> _Outline:
    epochs = round(wanted.length / per_epoch)
    rates = wanted.values(np.arange(epochs + 1, dtype=np.int64) * per_epoch)
    stages = [stage for _, stage in wanted.live.walk() if not stage.children]
    is_ramp = isinstance(stages[0], Linear) and stages[0].start < stages[0].end
    warm = round((stages[0].span(wanted.context()) or 0) / per_epoch) if is_ramp else int(rates.argmax())
    last_bend = (wanted.marks()[-2:-1].tolist() or [0])[0]
    drops = (np.flatnonzero(rates[warm + 1 : -1] < rates[warm:-2] * 0.999) + warm + 1).tolist()
    ends = [wanted.base * stage.end for stage in stages if hasattr(stage, "end")]
    return _Outline(
        epochs,
        first=tidy(float(rates[0])),
        peak=tidy(float(rates.max())),
        end=tidy(ends[-1] if ends else float(rates[-1])),
        warm=warm,
        held=round((wanted.length - last_bend) / per_epoch) if isinstance(stages[-1], Constant) else 0,
        drops=drops,
        ratio=tidy(float(rates[drops[0]] / rates[drops[0] - 1])) if drops else 0.1,
        power=next((stage.power for stage in stages if hasattr(stage, "power")), 1),
    )


def _propose(wanted: Schedule, own: Settings) -> Iterator[Values]:
    """First the file's own scheduler at another height or length, then each simple one."""
    now, run = draw(own)
    per_epoch = run.updates_per_epoch or 1
    arguments = scheduler_arguments(own)
    times = wanted.base / now.base
    scaled: Values = {name: tidy(arguments[name] * times) for name in ("warmup_lr", "min_lr") if name in arguments}
    more_epochs = round(wanted.length / per_epoch) - round(now.length / per_epoch)
    yield {"lr": wanted.base, **scaled, "epochs": arguments["num_epochs"] + more_epochs}
    if wanted.length > 10**7 or wanted.failure():
        return
    outline = _outline(wanted, per_epoch)
    for rate in dict.fromkeys([wanted.base, outline.peak]):
        for is_prefix in (arguments["warmup_prefix"], not arguments["warmup_prefix"]):
            yield from _simple(outline, rate, is_prefix, arguments.get("cooldown_epochs", 0))


def _simple(outline: _Outline, rate: float, is_prefix: bool, own_cooldown: int) -> Iterator[Values]:
    """Each scheduler with one cycle. A warm-up that is a prefix comes before the scheduler's own epochs."""
    shift = outline.warm if is_prefix else 0
    epochs = outline.epochs - shift
    drops = outline.drops
    common: dict[str, Any] = {"lr": rate, "warmup_epochs": outline.warm, "warmup_lr": outline.first}
    common |= {"lr_cycle_limit": None, "warmup_prefix": is_prefix, "epochs": epochs}
    common |= {"cooldown_epochs": 0, "min_lr": outline.end}
    for cooldown in dict.fromkeys([0, outline.held, own_cooldown]):
        cycle = common | {"cooldown_epochs": cooldown, "epochs": epochs - cooldown}
        yield cycle | {"sched": "cosine"}
        yield cycle | {"sched": "poly", "decay_rate": outline.power}
    if 0 < len(drops) <= 100:
        milestones = [at + 1 - shift for at in drops]
        yield common | {"sched": "step", "decay_epochs": drops[0] - shift, "decay_rate": outline.ratio}
        yield common | {"sched": "multistep", "decay_milestones": milestones, "decay_rate": outline.ratio}
    yield common | {"sched": "constant"}
    for fall in DECAYS[:3] if drops else ():
        yield common | {"sched": "wsd", "decay_epochs": outline.epochs + 1 - drops[0], "lr_decay_fn": fall}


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
