"""schedlab: see what a stack of schedulers or a curriculum will do before you train.

The API loads on first use, so that the command line starts quickly.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedlab import stages
    from schedlab.api.public import *  # noqa: F403
    from schedlab.ui.hosts.notebook import edit

__all__ = [  # noqa: F405
    "Design",
    "Diagnostic",
    "InputError",
    "Location",
    "Schedule",
    "assumptions",
    "capture",
    "check",
    "check_paths",
    "curve",
    "edit",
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
    "set_value",
    "simulate",
    "stages",
    "status",
    "suggest",
    "tune",
    "variants",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'schedlab' has no attribute {name!r}")
    if name == "stages":
        import schedlab.stages as stages

        return stages
    if name == "edit":
        from schedlab.ui.hosts.notebook import edit

        return edit
    from schedlab.api import public

    return getattr(public, name)


def __dir__() -> list[str]:
    return __all__
