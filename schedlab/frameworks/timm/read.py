"""A config or a launch script for timm's training script, as a design."""

import re
from collections.abc import Collection

from schedlab.frameworks.flat.settings import Settings, Trainer
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.frameworks.timm.settings import draw

CONFIG, LAUNCH = "timm", "timm-launch"
_BESIDE = {"warmup_epochs", "warmup_lr", "decay_epochs", "cooldown_epochs", "lr_base", "decay_rate", "lr_cycle_limit"}
_OF_OTHERS = {"num_workers", "learning_rate", "num_epochs", "optimizer", "scheduler"}
"""Other scripts borrow its names, and have other defaults. It has these settings under other names."""


def _claims(names: Collection[str], command: str) -> int:
    own = set(names)
    if "distributed_train.sh" in command:
        return 5 * bool(own & {"sched", "epochs", "lr", "model"})
    is_timms = not command or command.startswith("--") or re.search(r"(^|[ /])train\.py", command)
    return 5 * bool(is_timms and "sched" in own and not own & _OF_OTHERS and own & (_BESIDE | {"epochs"}))


TRAINER = Trainer(draw, _claims, "sched", (("b", "batch_size"), ("dr", "decay_rate")), "-")


def settings_of(source: Source, options: ReadOptions) -> Settings:
    return Settings(TRAINER, source, options)


def read(source: Source, options: ReadOptions) -> Imported:
    settings = settings_of(source, options)
    settings.note("trainer-assumed", "These settings are drawn as timm's own train.py takes them.")
    return settings.imported(LAUNCH if settings.is_shell else CONFIG)
