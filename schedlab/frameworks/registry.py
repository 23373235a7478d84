"""Every framework: the ones listed here, and those of installed packages with a `schedlab.frameworks` entry point."""

from functools import cache
from importlib.metadata import entry_points

from schedlab.frameworks import (
    accelerate,
    ga3c,
    gymnasium,
    lesson_controller,
    lightning,
    mlagents,
    rllib,
    sb3,
    timm,
    torch,
    transformers,
)
from schedlab.frameworks.adapter import Format, Framework, Target

_BUILT_IN = (
    mlagents.FRAMEWORK,
    rllib.FRAMEWORK,
    torch.framework(accelerate.EXTENSION, lightning.EXTENSION, timm.EXTENSION, transformers.EXTENSION),
    transformers.FRAMEWORK,
    accelerate.FRAMEWORK,
    lightning.FRAMEWORK,
    timm.FRAMEWORK,
    sb3.FRAMEWORK,
    gymnasium.FRAMEWORK,
    ga3c.FRAMEWORK,
    lesson_controller.FRAMEWORK,
)


@cache
def frameworks() -> tuple[Framework, ...]:
    return (*_BUILT_IN, *(point.load() for point in entry_points(group="schedlab.frameworks")))


def formats() -> dict[str, Format]:
    return {format.name: format for framework in frameworks() for format in framework.formats}


def targets() -> dict[str, Target]:
    return {target.name: target for framework in frameworks() for target in framework.targets}
