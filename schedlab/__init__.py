"""schedlab: see what a stack of schedulers or a curriculum will do before you train.

The API loads on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedlab.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "Design",
    "InputError",
    "Schedule",
    "assumptions",
    "capture",
    "check",
    "check_paths",
    "explain",
    "export",
    "fit",
    "load",
    "loads",
    "loss",
    "plot",
    "read_trace",
    "report",
    "rescale",
    "save",
    "simulate",
    "status",
    "suggest",
    "tune",
    "variants",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'schedlab' has no attribute {name!r}")
    return getattr(import_module("schedlab.api"), name)


def __dir__() -> list[str]:
    return __all__
