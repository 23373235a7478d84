"""Megatron-LM, and the forks that keep its flags: launch scripts."""

from schedlab.frameworks.adapter import Framework, Target
from schedlab.frameworks.flat import trainer as flat
from schedlab.frameworks.megatron import read, rules, write

FRAMEWORK = Framework(
    "Megatron-LM",
    formats=read.TRAINER.formats("megatron", "", "a launch script for Megatron-LM")[1:],
    targets=(
        Target(
            "megatron",
            "Megatron-LM",
            write.WRITER.write,
            (read.LAUNCH,),
            ("tolerance", "variant", "schedule"),
            clock="updates",
            writes_shell=True,
        ),
    ),
    rules=(*rules.RULES, *flat.RULES),
)
