"""Every framework: the ones listed here, and those of installed packages with a `schedlab.frameworks` entry point.

They load on first use. A Python file with no sign of reinforcement learning never loads those for it.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from schedlab.frameworks.source import Source

if TYPE_CHECKING:
    from schedlab.frameworks.adapter import Format, Framework, Syntax, Target

_REINFORCEMENT = re.compile(
    r"rllib|\btune\b|\.(training|experimental|build_algo)\(|\.build\(\)|stable_baselines|sb3|rl_zoo3|Policy|LEARNING_RATE_"
    r"|(?i:ppo|appo|impala|dqn|sac)Config\("
)
"""Each Python file that a framework for reinforcement learning claims has one of these, or imports a file that has."""


@cache
def _supervised() -> "tuple[Framework, ...]":
    from schedlab.frameworks import (
        accelerate,
        deepspeed,
        lightning,
        megatron,
        mmengine,
        timm,
        torch,
        transformers,
        ultralytics,
    )

    return (
        torch.framework(
            accelerate.EXTENSION, deepspeed.EXTENSION, lightning.EXTENSION, timm.EXTENSION, transformers.EXTENSION
        ),
        transformers.FRAMEWORK,
        accelerate.FRAMEWORK,
        lightning.FRAMEWORK,
        timm.FRAMEWORK,
        deepspeed.FRAMEWORK,
        megatron.FRAMEWORK,
        mmengine.FRAMEWORK,
        ultralytics.FRAMEWORK,
    )


def _installed() -> "tuple[Framework, ...]":
    from importlib.metadata import entry_points

    return tuple(point.load() for point in entry_points(group="schedlab.frameworks"))


@cache
def _for_supervised_code() -> "tuple[Framework, ...]":
    return (*_supervised(), *_installed())


@cache
def frameworks() -> "tuple[Framework, ...]":
    """In the order of the menus."""
    from schedlab.frameworks import ga3c, gymnasium, lesson_controller, mlagents, rllib, sb3

    others = (sb3.FRAMEWORK, gymnasium.FRAMEWORK, ga3c.FRAMEWORK, lesson_controller.FRAMEWORK)
    return (mlagents.FRAMEWORK, rllib.FRAMEWORK, *_supervised(), *others, *_installed())


def _formats_of(owners: "Iterable[Framework]") -> "dict[str, Format]":
    return {format.name: format for framework in owners for format in framework.formats}


def formats() -> "dict[str, Format]":
    return _formats_of(frameworks())


def formats_for(source: Source, syntax: "Syntax") -> "list[Format]":
    """Those that may claim the file."""
    is_supervised = syntax == "python" and not any(map(_REINFORCEMENT.search, [source.text, *source.imported_texts()]))
    owners = _for_supervised_code() if is_supervised else frameworks()
    return [format for format in _formats_of(owners).values() if format.syntax == syntax]


def format_named(name: str) -> "Format | None":
    return _formats_of(_supervised()).get(name) or formats().get(name)


def function_format() -> "Format":
    """The one that reads a function which is pointed at."""
    return next(format for format in _formats_of(_supervised()).values() if format.reads_functions)


def frameworks_with(format: "Format") -> "tuple[Framework, ...]":
    """Some frameworks, among which are all that have rules for such a file."""
    return _supervised() if format.name in _formats_of(_supervised()) else frameworks()


def targets() -> "dict[str, Target]":
    return {target.name: target for framework in frameworks() for target in framework.targets}
