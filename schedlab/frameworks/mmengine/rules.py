"""What can be amiss in a config for mmengine."""

import re
from collections.abc import Mapping

from schedlab.core.diagnostics import Rule
from schedlab.core.numerals import show
from schedlab.frameworks.flat.files import value_at
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.lint import is_number
from schedlab.frameworks.mmengine.config.stated import InConfig
from schedlab.frameworks.mmengine.schedulers import Loop, Scheduler
from schedlab.sources.launch.processes import WORLD_SIZE

BY_EPOCH = Rule("by-epoch", "warning", "A scheduler's lengths fit iterations and it counts epochs, or the reverse")
OUTSIDE = Rule("outside-begin-end", "warning", "`begin` or `end` keeps a scheduler from acting where it is meant to")
FROM_BEGIN = Rule("counted-from-begin", "info", "Milestones count from their scheduler's `begin`, not from step 0")
NOT_SCALED = Rule("rate-not-scaled", "info", "The batch is not `base_batch_size`, and `auto_scale_lr` is off")
IDLE = Rule("variable-idle", "warning", "A top-level name such as `max_epochs` is set, and the runner does not read it")
RULES = (BY_EPOCH, OUTSIDE, FROM_BEGIN, NOT_SCALED, IDLE)
_TOO_LONG = 10
"""A scheduler that ends after so many runs was laid out in another unit."""


def check(own: Settings, schedulers: list[Scheduler], loop: Loop) -> None:
    for each in schedulers:
        if not _has_wrong_unit(own, each, loop):
            _check_window(own, each, loop, is_last=each.end * each.pace == max(o.end * o.pace for o in schedulers))


def _has_wrong_unit(own: Settings, scheduler: Scheduler, loop: Loop) -> bool:
    name = f"{scheduler.name}.by_epoch"
    stated = own.peek(f"{scheduler.name}.end")
    drops = scheduler.parameters.get("milestones") or [0]
    if scheduler.is_by_epoch and not loop.is_by_epoch and scheduler.kind != "ConstantLR":
        message = (
            "This scheduler counts epochs, as it does by default. A loop of iterations has none, so it never steps."
        )
    elif scheduler.is_by_epoch and scheduler.kind == "LinearLR" and stated and scheduler.end > _TOO_LONG * loop.count:
        message = f"This scheduler counts epochs, so it ends at epoch {scheduler.end:,} in a run of {loop.count:,}."
    elif scheduler.unit == 1 and loop.is_by_epoch and loop.epoch_length > 1 and 0 < max(drops) <= loop.count:
        message = f"This scheduler counts iterations, so its last drop comes at iteration {max(drops):,}."
        own.finding(BY_EPOCH, name, message, "Count epochs", {name: True})
        return True
    else:
        return False
    own.finding(BY_EPOCH, name, message, "Count iterations", {name: False})
    return True


def _check_window(own: Settings, scheduler: Scheduler, loop: Loop, is_last: bool) -> None:
    name = scheduler.name
    run = loop.length // scheduler.unit
    to_the_end = {f"{name}.end": run}
    drops = scheduler.parameters.get("milestones", [])
    cut = [each for each in drops if each > scheduler.last and (scheduler.begin + each) * scheduler.pace < loop.length]
    if scheduler.start >= loop.length:
        own.finding(OUTSIDE, f"{name}.begin", "The run is over before this scheduler begins.")
    elif cut:
        milestone = cut[0] * scheduler.pace // scheduler.unit
        message = f"This scheduler ends before its milestone {milestone:,}, so that drop never comes."
        own.finding(OUTSIDE, f"{name}.end", message, "End it with the run", to_the_end)
    elif scheduler.kind == "LinearLR" and not scheduler.last and scheduler.parameters["start_factor"] < 1:
        message = "It acts only once, as its last step is the one before end. So the rate stays at start_factor."
        own.finding(OUTSIDE, f"{name}.end", message, "End it one step later", {f"{name}.end": scheduler.end + 1})
    elif is_last and scheduler.kind == "CosineAnnealingLR" and scheduler.end * scheduler.pace < loop.length:
        if (scheduler.parameters["T_max"] or 0) > scheduler.last + 1:
            message = "This scheduler ends before its T_max, so the rate stays where the cosine is then."
            own.finding(OUTSIDE, f"{name}.end", message, "End it with the run", to_the_end)
    elif drops and scheduler.begin and scheduler.pace == scheduler.unit and min(drops) > scheduler.begin:
        message = f"These count from begin, so the first drop comes at {scheduler.begin + min(drops):,}."
        values = {f"{name}.milestones": [each - scheduler.begin for each in drops]}
        own.finding(FROM_BEGIN, f"{name}.milestones", message, f"Drop at {min(drops):,}", values)


def check_scaling(own: Settings, switch: str, batch_name: str) -> None:
    """Only a launch tells the processes."""
    meant = own.peek("auto_scale_lr.base_batch_size")
    batch = own.peek(batch_name)
    processes = own.count(WORLD_SIZE, 1) if WORLD_SIZE in own.given else own.launch.processes.stated
    is_launched = WORLD_SIZE in own.given or not own.launch.processes.is_alone or own.is_shell
    if own.is_on(switch) or not (is_launched and processes and isinstance(meant, int) and isinstance(batch, int)):
        return
    if batch * processes != meant and meant > 0:
        message = (
            f"The rate is meant for a batch of {meant:,}, and this run has {batch * processes:,}. "
            f"auto_scale_lr is off, and would multiply it by {show(batch * processes / meant)}."
        )
        own.finding(NOT_SCALED, "auto_scale_lr", message, "Turn auto_scale_lr on", {switch: True})


def check_variables(own: Settings, config: InConfig, meant: Mapping[str, str]) -> None:
    """A base has used its own variables before the config sets them. `meant` has the setting that each stands for."""
    code = re.sub(r"#.*", "", config.source.text)
    for variable, name in meant.items():
        head = variable.partition(".")[0]
        is_set = re.search(rf"^{head} *=", code, re.MULTILINE)
        is_used = re.search(rf"(?<![\w.'\"]){head}\b(?! *=[^=])", code)
        stated = value_at(config.loader.config, variable)
        real = value_at(config.values, name)
        if is_set and not is_used and is_number(stated) and is_number(real) and stated != real:
            message = f"This does nothing. The runner reads {name}, which is {show(real)}."
            own.finding(IDLE, variable, message, f"Set {name} to {show(stated)}", {name: stated})
