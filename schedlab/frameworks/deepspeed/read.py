"""A DeepSpeed config by itself, as a design."""

from collections.abc import Collection

from schedlab.frameworks.deepspeed.settings import Config
from schedlab.frameworks.deepspeed.stages import PARAMETERS
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.trainer import Trainer
from schedlab.frameworks.flat.vocabulary import Vocabulary
from schedlab.schedules import Run, Schedule
from schedlab.sources.yaml.data import mapping

CONFIG = "deepspeed"
_OWN = {"train_batch_size", "train_micro_batch_size_per_gpu", "zero_optimization", "steps_per_print"}


def _claims(config: Collection[str], command: str) -> int:
    scheduler = mapping(mapping(config).get("scheduler"))
    kind = scheduler.get("type")
    if not isinstance(kind, str):
        is_null = mapping(config).get("scheduler", "") is None
        return 6 * bool(is_null and _OWN.intersection(config) and mapping(mapping(config).get("optimizer")).get("type"))
    return 6 * bool(_OWN.intersection(config) or (kind in PARAMETERS and "params" in scheduler))


def draw(own: Settings) -> tuple[Schedule, Run]:
    if own.peek("scheduler") is None and not own.keys_of("scheduler"):
        Config(own).stop("scheduler", "AttributeError on a scheduler that is null", "Take that key out.")
    own.note("trainer-assumed", "This is the config's scheduler. One that the script gives DeepSpeed would replace it.")
    return Config(own).schedule(), Run()


TRAINER = Trainer(CONFIG, CONFIG, "scheduler", _claims, draw, Vocabulary(is_whole=True))
