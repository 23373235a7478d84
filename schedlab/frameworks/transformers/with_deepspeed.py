"""The Trainer with a DeepSpeed config: it fills in "auto", and a scheduler there replaces its own."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from schedlab.frameworks.deepspeed import write
from schedlab.frameworks.deepspeed.settings import AUTO, RATE, Config
from schedlab.frameworks.flat.accounting import UNFOLLOWED
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.write import Values
from schedlab.frameworks.lint import is_number
from schedlab.frameworks.source import Source, TrainerStops
from schedlab.frameworks.transformers import rules
from schedlab.frameworks.transformers.stages import Plan
from schedlab.schedules import Schedule
from schedlab.sources.yaml.comments import without_comments

NAME = "deepspeed"
_PEAK = "scheduler.params.warmup_max_lr"
_WARM = "scheduler.params.warmup_num_steps"
_TOTAL = "scheduler.params.total_num_steps"
_PRESET = re.compile(r"zero\d\w*")
"""swift has configs of its own under such names, with no scheduler."""


def open_config(own: Settings) -> bool:
    """Whether there is a config that can be read. One that cannot marks the curve."""
    stated = own.peek(NAME) or own.launch.deepspeed_config
    if isinstance(stated, dict):
        return True
    if stated is None or isinstance(stated, bool) or _PRESET.fullmatch(str(stated)):
        return False
    if isinstance(stated, str) and own.open_part(NAME, stated) and not _has_comments(own.parts[NAME].source):
        return True
    path = stated if isinstance(stated, str) else "The DeepSpeed config"
    own.finding(
        UNFOLLOWED, NAME, f"{path} cannot be read. If it names a scheduler, that runs in place of the one drawn."
    )
    return False


def _has_comments(config: Source) -> bool:
    """transformers loads the config itself, as plain JSON."""
    return without_comments(config.text) != config.text


def has_scheduler(own: Settings) -> bool:
    return open_config(own) and own.peek(f"{NAME}.scheduler.type") is not None


def config_of(own: Settings, plan: Plan) -> Config:
    filled = {RATE: plan.base, _PEAK: plan.base, _WARM: max(plan.warm, 1), _TOTAL: plan.total}
    return Config(own, f"{NAME}.", filled | {"scheduler.params.warmup_min_lr": 0})


def refuse_mismatches(config: Config, accumulation: int) -> None:
    """A number that the config states must be the Trainer's own. A length that rests on a placeholder may be."""
    own = config.own
    expected = {RATE: config.filled[RATE], _PEAK: config.filled[_PEAK], "gradient_accumulation_steps": accumulation}
    is_guessed = own.has_placeholder
    lengths = {key: config.filled[key] for key in (_WARM, _TOTAL)}
    for key, value in (expected | lengths).items():
        name = config.prefix + key
        if not is_number(own.peek(name)) or math.isclose(own.number(name, 0), value):
            continue
        what = f"This is {own.number(name, 0):g} and the Trainer has {value:g}, so transformers raises ValueError."
        if key in lengths and is_guessed:
            own.finding(UNFOLLOWED, name, f"With the assumed figures: {what}")
        else:
            raise TrainerStops(own.place(name), what, 'Write "auto" here.')


def schedule_of(config: Config, kind_key: str, length: int) -> Schedule:
    own = config.own
    schedule = config.schedule(length)
    message, severity = rules.replaced(own.peek(kind_key), config.kind)
    fix = "Take the scheduler out of DeepSpeed's config"
    own.finding(
        rules.REPLACED, kind_key if own.peek(kind_key) else NAME, message, fix, {f"{NAME}.scheduler": None}, severity
    )
    return schedule


def stated_too(config: Config, filled: Mapping[str, Any]) -> Values:
    """The Trainer's new values, for each key at which the config has a number and not "auto"."""
    names = {config.prefix + key: value for key, value in filled.items()}
    return {name: value for name, value in names.items() if is_number(config.own.peek(name))}


def proposals(config: Config, wanted: Schedule, warmup: Callable[[int], Values]) -> Iterator[Values]:
    """What the config leaves to the Trainer stays "auto". `warmup` gives the Trainer's settings for one."""
    own = config.own
    for kind, peak, parameters in write.guesses(wanted, config.kind):
        warm = parameters.get("warmup_num_steps")
        filled = {RATE: peak, _PEAK: peak, _WARM: warm, _TOTAL: wanted.length, "scheduler.params.warmup_min_lr": 0}
        values = write.values_for(config, kind, parameters)
        for key, value in filled.items():
            name = config.prefix + key
            if values.get(name, AUTO) == value and not is_number(own.peek(name)):
                values[name] = AUTO
        trainers = {"learning_rate": peak, **(warmup(warm) if warm else {})}
        yield {**values, **stated_too(config, {RATE: peak}), **trainers}
