"""A config for mmengine, or a command that trains one, as a design."""

import re
from collections.abc import Collection
from contextlib import suppress

from schedlab.core.errors import InputError
from schedlab.frameworks.flat.trainer import Trainer
from schedlab.frameworks.flat.vocabulary import Vocabulary
from schedlab.frameworks.mmengine.config.stated import InConfig
from schedlab.frameworks.mmengine.settings import SCALES, draw
from schedlab.frameworks.source import Source
from schedlab.sources.launch.options import names

CONFIG = "mmengine"
LAUNCH = "mmengine-launch"
_SIGNS = re.compile(
    r"^(?:_base_|param_scheduler|optim_wrapper|lr_config) *= *[\[('\"d{]|^with read_base\(", re.MULTILINE
)
_TRAINS = re.compile(r"\b(train|dist_train|slurm_train)\b")
_SCORE = 7
"""Above that of a torch script, since such a config may import torch's optimizers."""


def looks_like_config(source: Source) -> bool:
    """The cheap test."""
    text = source.text
    return any(word in text for word in ("_base", "param_scheduler", "optim_wrapper", "lr_config")) and bool(
        _SIGNS.search(text)
    )


def _claims(names: Collection[str], command: str) -> int:
    is_trained = not command or _TRAINS.search(command)
    return _SCORE * bool(is_trained and {"optim_wrapper", "param_scheduler"}.intersection(names))


def detect(source: Source) -> int:
    """A base that only describes a model or some data is no such config."""
    if not looks_like_config(source):
        return 0
    with suppress(InputError):
        config = InConfig(source)
        has_schedule = config.values.get("optim_wrapper") or config.values.get("param_scheduler")
        return _SCORE * bool(has_schedule or config.loader.missing or "lr_config" in config.values)
    return _SCORE


VOCABULARY = Vocabulary(
    aliases=(("auto_scale_lr", SCALES),),
    switches=names("amp resume") | {SCALES},
    config_suffixes=(".py",),
    has_pairs=True,
    is_whole=True,
)
TRAINER = Trainer(CONFIG, LAUNCH, "param_scheduler", _claims, draw, VOCABULARY, InConfig)
