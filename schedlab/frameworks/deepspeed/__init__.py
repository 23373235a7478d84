"""DeepSpeed: its config alone, and its engine in a script. transformers and Accelerate build on it."""

from schedlab.frameworks.adapter import Fallback, Framework, Target
from schedlab.frameworks.deepspeed import read, rules, write
from schedlab.frameworks.deepspeed.scripts import EXTENSION
from schedlab.frameworks.flat import trainer as flat

__all__ = ["EXTENSION", "FRAMEWORK"]

FRAMEWORK = Framework(
    "DeepSpeed",
    formats=read.TRAINER.formats("deepspeed", "a config for DeepSpeed", "")[:1],
    targets=(
        Target(
            "deepspeed",
            "DeepSpeed",
            write.WRITER.write,
            (read.CONFIG,),
            ("tolerance", "schedule"),
            clock="updates",
            fallback=Fallback(
                "torch",
                "DeepSpeed has a few fixed shapes. Given a scheduler as lr_scheduler=, it follows any curve.",
                "Download a scheduler that follows it",
            ),
        ),
    ),
    rules=(*rules.RULES, *flat.RULES),
)
