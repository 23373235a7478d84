"""timm: its schedulers in a script, and the flags and YAML of its training script."""

from functools import partial

from schedlab.frameworks.adapter import Fallback, Format, Framework, Syntax, Target
from schedlab.frameworks.flat import settings as flat
from schedlab.frameworks.timm import read, write
from schedlab.frameworks.timm.rules import VERSION, WRONG_METHOD
from schedlab.frameworks.timm.scripts import EXTENSION

__all__ = ["EXTENSION", "FRAMEWORK"]


def _format(name: str, label: str, syntax: Syntax) -> Format:
    lint = partial(flat.lint, read.TRAINER)
    return Format(name, label, syntax, read.TRAINER.detect, read.read, lambda design: "timm", lint)


FRAMEWORK = Framework(
    "timm",
    formats=(
        _format(read.CONFIG, "a config for timm", "yaml"),
        _format(read.LAUNCH, "a launch script for timm", "shell"),
    ),
    targets=(
        Target(
            "timm",
            "timm",
            write.write,
            (read.CONFIG, read.LAUNCH),
            ("tolerance", "variant", "schedule"),
            clock="epochs",
            fallback=Fallback(
                "torch",
                "timm has a few fixed shapes. A torch scheduler follows any.",
                "Download a torch scheduler",
            ),
        ),
    ),
    rules=(WRONG_METHOD, VERSION, *flat.RULES),
)
