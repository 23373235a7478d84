"""What mmengine's runner does with a config."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build, refusing
from schedlab.core.numerals import show
from schedlab.frameworks.flat.accounting import UNFOLLOWED
from schedlab.frameworks.flat.files import InFlags
from schedlab.frameworks.flat.settings import UPDATES, Settings
from schedlab.frameworks.lookalikes import OWN_FUNCTION
from schedlab.frameworks.mmengine import rules
from schedlab.frameworks.mmengine.config.stated import InConfig
from schedlab.frameworks.mmengine.schedulers import (
    CONVERTS,
    Loop,
    Scheduler,
    counts_epochs,
    kind_of,
    scheduler_of,
    type_of,
)
from schedlab.frameworks.mmengine.stages import Unnamed, named_stack
from schedlab.frameworks.mmengine.stepping import rates_of
from schedlab.frameworks.source import NeedsValues
from schedlab.schedules import Run, Schedule, Stage
from schedlab.schedules.fitting.recognition import knotted, recognise
from schedlab.schedules.fitting.samples import Samples
from schedlab.schedules.shapes import Constant
from schedlab.schedules.torch.cycles import OneCycleLR
from schedlab.sources.launch.processes import WORLD_SIZE

SCALES = "auto_scale_lr.enable"
BATCH = "train_dataloader.batch_size"
_MOST_SCHEDULERS = 40
_LOOSE = 1e-4
_SETS_RATE = re.compile(r"Lr|LR|Schedul|Warm|Anneal")
_LOOPS = ("", "EpochBasedTrainLoop", "IterBasedTrainLoop")


class Incomplete(NeedsValues):
    """A config lacks a part of the run, as a base that others build on does."""

    code = "config-incomplete"


class Config:
    """The parts of a config that the rate needs."""

    def __init__(self, own: Settings) -> None:
        self.own = own
        config = own.stated.config if isinstance(own.stated, InFlags) else own.stated
        self.file = config
        self.missing = config.loader.missing if isinstance(config, InConfig) else []
        _refuse_other_schedulers(own)
        self.wrapper = self._wrapper()
        self.rate_name = f"{self.wrapper}.optimizer.lr"
        self.kinds = {name: kind for name in self._scheduler_names() if (kind := kind_of(own, name))}
        self.loop = self._loop()
        self.schedulers = [scheduler_of(own, name, kind, self.loop) for name, kind in self.kinds.items()]

    def need(self, name: str) -> None:
        if self.own.get(name) is None:
            if self.missing:
                raise NeedsValues(self.missing[0].location, {name: ""}, self.missing[0].why)
            raise Incomplete(self.own.place(name), {name: ""}, "This may be only a base of other configs.")

    def _wrapper(self) -> str:
        """A model such as a GAN has a wrapper for each of its parts."""
        own = self.own
        parts = [key for key in own.keys_of("optim_wrapper") if own.keys_of(f"optim_wrapper.{key}.optimizer")]
        if not parts or own.keys_of("optim_wrapper.optimizer"):
            return "optim_wrapper"
        own.note("other-groups", f"The config has an optimizer for {', '.join(parts)}. That of {parts[0]} is drawn.")
        return f"optim_wrapper.{parts[0]}"

    @property
    def list_name(self) -> str:
        """That of the setting with the optimizer's schedulers."""
        name = f"param_scheduler.{self.wrapper.rpartition('.')[2]}"
        return name if self.own.peek(name) is not None and self.wrapper != "optim_wrapper" else "param_scheduler"

    def _scheduler_names(self) -> list[str]:
        name = self.list_name
        stated = self.own.get(name)
        if stated is None and self.missing and name not in self.own.stated.values:
            self.need(name)
        if isinstance(stated, list) and len(stated) <= _MOST_SCHEDULERS:
            return [f"{name}.{index}" for index in range(len(stated))]
        if stated is None or isinstance(stated, dict):
            return [name] * bool(stated)
        what = f"This is no scheduler, and no list of up to {_MOST_SCHEDULERS}."
        raise InputError(self.own.place(name), what, "Write one such as dict(type='PolyLR').")

    def _loop(self) -> Loop:
        own = self.own
        kind = type_of(own, "train_cfg")
        if kind not in _LOOPS:
            own.finding(UNFOLLOWED, "train_cfg.type", f"{quoted(kind)} is drawn as mmengine's own loop.")
        if kind in _LOOPS[1:] or (kind and "Epoch" in kind):
            by_epoch = "Epoch" in kind
        elif own.get("train_cfg.by_epoch") is not None:
            by_epoch = own.is_on("train_cfg.by_epoch")
        else:
            by_epoch = own.get("train_cfg.max_iters") is None
        name = length_name(by_epoch)
        self.need(name)
        loop = Loop(by_epoch, own.count(name, 1))
        converts = any(own.is_on(f"{each}.{CONVERTS}") for each in self.kinds)
        self.counts_epochs = by_epoch and not converts and all(counts_epochs(own, each) for each in self.kinds)
        if converts or (by_epoch and not self.counts_epochs):
            return replace(loop, epoch_length=own.count(UPDATES, 1000, is_placeholder=True))
        return loop

    def scale(self) -> float:
        """What `auto_scale_lr` multiplies the optimizer's rate by."""
        own = self.own
        if not own.is_on(SCALES):
            return 1
        self.need("auto_scale_lr.base_batch_size")
        batch = own.count(BATCH, 1, is_placeholder=True) * _processes(own)
        return batch / own.count("auto_scale_lr.base_batch_size", 1)

    def rate(self) -> float:
        self.need(self.rate_name)
        if not (rate := self.own.number(self.rate_name, 0)):
            raise InputError(self.own.place(self.rate_name), "With 0 here nothing is trained.", "Raise it.")
        return rate


def _processes(own: Settings) -> int:
    """`dist_train.sh CONFIG GPUS` may not be in the project. A config alone says nothing of them."""
    launch = own.launch
    is_told = launch.processes.launcher or (launch.is_python and launch.program) or WORLD_SIZE in own.given
    if is_told:
        return own.processes()
    words = [word.outline for word in launch.arguments]
    has_gpus = launch.name.endswith("dist_train.sh") and len(words) > 1 and words[1].isdecimal()
    return own.count(WORLD_SIZE, int(words[1]) if has_gpus else 1, is_placeholder=True)


def length_name(by_epoch: bool) -> str:
    return "train_cfg.max_epochs" if by_epoch else "train_cfg.max_iters"


def _refuse_other_schedulers(own: Settings) -> None:
    if own.peek("lr_config") is not None and own.peek("optim_wrapper") is None:
        what = "This looks like a config for the old mmcv, whose lr_config schedlab does not read."
        raise InputError(own.place("lr_config"), what, "Port it to mmengine's param_scheduler, or give its log to fit.")
    name = "default_hooks.param_scheduler"
    is_taken_out = "param_scheduler" in own.keys_of("default_hooks") and own.peek(name) is None
    if is_taken_out or type_of(own, name) not in ("", "ParamSchedulerHook"):
        what = "This takes the place of the hook that steps the schedulers."
        raise InputError(own.place(name), what, OWN_FUNCTION)


def _by_stepping(own: Settings, schedulers: list[Scheduler], rate: float, length: int) -> Stage:
    place = own.place("param_scheduler")
    if length > limits.CHAINED_STEPS:
        what = f"These schedulers act on each other, and the limit for that is {limits.CHAINED_STEPS:,} steps."
        raise InputError(place, what, "Let each begin where the one before it ends.")
    factors = rates_of(schedulers, rate, length) / rate
    if not np.isfinite(factors[:-1]).all():
        step = int(np.isfinite(factors).argmin())
        raise InputError(place, f"mmengine raises an error at step {step:,}.", "Check the schedulers' lengths.")
    factors[-1] = factors[-1] if np.isfinite(factors[-1]) else factors[-2]
    if (stack := recognise(Samples.of_every_step(factors), 1)) is not None:
        return stack
    found = knotted(np.arange(length + 1.0), factors, (1e-11, _LOOSE), limits.READ_KNOTS)
    if found is None:
        raise InputError(place, "The rate has too many bends to draw.", OWN_FUNCTION)
    if found[1] == _LOOSE:
        own.note("drawn-through-knots", f"The schedulers act on each other. Knots follow them to within {_LOOSE:.2%}.")
    return found[0]


def _curve(config: Config, rate: float) -> dict[str, Any]:
    schedulers = config.schedulers
    length = config.loop.length
    if not schedulers:
        return {"base": rate, "stack": Constant()}
    first = schedulers[0]
    if [each.kind for each in schedulers] == ["OneCycleLR"] and (first.pace, first.begin) == (1, 0):
        given = dict(first.parameters, total_steps=first.parameters["total_steps"] or first.end, cycle_momentum=False)
        if min(first.end, given["total_steps"]) >= length:
            return {"base": rate, "stack": OneCycleLR(max_lr=given.pop("eta_max"), **given)}
    if all(each.kind != "OneCycleLR" for each in schedulers):
        with suppress(Unnamed):
            return {"base": rate, "stack": named_stack(schedulers, rate, length)}
    return {"base": rate, "stack": _by_stepping(config.own, schedulers, rate, length)}


def draw(own: Settings) -> tuple[Schedule, Run]:
    config = Config(own)
    scale = config.scale()
    rate = config.rate() * scale
    if scale != 1:
        own.note("rate-scaled", f"auto_scale_lr multiplies the optimizer's rate by {show(scale)}, but not an eta_min.")
    clock = "epochs" if config.counts_epochs else "updates"
    with refusing(lambda keys: own.place("param_scheduler")):
        schedule = Schedule(**_curve(config, rate), clock=clock, length=config.loop.length)
    rules.check(own, config.schedulers, config.loop)
    rules.check_scaling(own, SCALES, BATCH)
    if isinstance(config.file, InConfig):
        meant = dict.fromkeys(["optimizer.lr", "base_lr", "lr"], config.rate_name)
        meant |= dict.fromkeys(["max_epochs", "total_epochs"], length_name(by_epoch=True))
        rules.check_variables(own, config.file, meant | {"max_iters": length_name(by_epoch=False)})
    _account_for_the_rest(config)
    batch = own.peek(BATCH)
    figures = {"batch_size": batch if type(batch) is int and batch > 0 else None}
    if UPDATES in own.asked or UPDATES in own.given:
        figures[UPDATES] = own.count(UPDATES, 1000, is_placeholder=True)
    return schedule, build(Run, figures, lambda keys: own.place(BATCH))


def _account_for_the_rest(config: Config) -> None:
    own = config.own
    for base in config.missing:
        own.findings.append(UNFOLLOWED.at(base.location, f"{base.why} What it has may change the rate."))
    hooks = own.peek("custom_hooks")
    names = [f"custom_hooks.{index}" for index in range(len(hooks))] if isinstance(hooks, list) else ["custom_hooks"]
    for name in [*names, *(f"default_hooks.{key}" for key in own.keys_of("default_hooks") if key != "param_scheduler")]:
        kind = own.peek(f"{name}.type")
        if kind is not None and (not isinstance(kind, str) or _SETS_RATE.search(kind)):
            own.finding(UNFOLLOWED, name, "This hook may change the rate, and is not drawn.")
    if own.peek("strategy") is not None or own.peek("runner_type") not in (None, "Runner"):
        own.finding(UNFOLLOWED, "runner_type", "The run is drawn as mmengine's Runner makes it.")
    _note_groups(own, config.wrapper)
    name = f"{config.wrapper}.accumulative_counts"
    if (group := own.optional(name) or 1) > 1 and not config.counts_epochs:
        message = f"The curve counts iterations, as the schedulers and the log do. One in {group:g} makes an update."
        own.note("counts-batches", message)
    if own.peek("resume") not in (None, False):
        own.note("starts-later", "The whole schedule is drawn, and the run enters it at its checkpoint's step.")


def _note_groups(own: Settings, wrapper: str) -> None:
    name = f"{wrapper}.paramwise_cfg"
    times = {key: own.peek(f"{name}.{key}") for key in own.keys_of(name) if key.endswith("lr_mult")}
    custom = own.peek(f"{name}.custom_keys")
    for key, entry in custom.items() if isinstance(custom, dict) else ():
        times[str(key)] = entry.get("lr_mult") if isinstance(entry, dict) else None
    listed = [f"{quoted(key)} ×{each:g}" for key, each in times.items() if isinstance(each, int | float) and each != 1]
    if listed:
        own.note(
            "other-groups", f"Some parameters start from another rate: {', '.join(listed[:5])}. The rest is drawn."
        )
    constructor = str(own.peek(f"{wrapper}.constructor") or "Default")
    if "Decay" in constructor:
        own.note("other-groups", "With layer decay, the earlier layers get lower rates. The last layer's is drawn.")
    elif not re.search("Default|MultiOptim", constructor):
        own.finding(UNFOLLOWED, f"{wrapper}.constructor", "This builds the optimizer, and may give it other rates.")
