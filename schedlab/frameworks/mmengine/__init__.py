"""mmengine, which runs MMDetection, MMSegmentation and their kin: Python configs, and the commands that train them."""

from dataclasses import replace

from schedlab.frameworks.adapter import Framework, Target
from schedlab.frameworks.flat import trainer as flat
from schedlab.frameworks.mmengine import read, rules, write

_CONFIG, _LAUNCH = read.TRAINER.formats("mmengine", "a config for mmengine", "a launch script for mmengine")

FRAMEWORK = Framework(
    "mmengine",
    formats=(replace(_CONFIG, syntax="python", detect=read.detect, is_handed_over=read.looks_like_config), _LAUNCH),
    targets=(
        Target(
            "mmengine",
            "mmengine",
            write.WRITER.write,
            (read.CONFIG, read.LAUNCH),
            ("tolerance", "variant", "schedule"),
            clock="epochs",
        ),
    ),
    rules=(*rules.RULES, *flat.RULES),
)
