"""A change of the plan that gives the logged rate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from schedlab.core.arrays import Floats

Cause = Literal[
    "stepped-too-often",
    "stepped-too-rarely",
    "never-stepped",
    "stopped",
    "restarted",
    "shifted",
    "other-peak",
    "other-floor",
    "other-length",
    "other-warmup",
    "other-milestones",
    "outlasted",
    "unknown",
]


@dataclass(frozen=True)
class Explanation:
    cause: Cause
    factor: float | None = None
    """How many times too often or too rarely, or the logged peak, length or warm-up over the planned one."""
    rate_at: Callable[[Floats], Floats] | None = field(default=None, repr=False, compare=False)
    """The rate that it gives, at places in the plan's steps."""
    steps: tuple[float, ...] = ()
    """In the plan's steps: each restart, the stop, the shift, or the length that the run or its warm-up has."""
    peak_factor: float | None = None
    """If the peak differs as well."""
    floors: tuple[float, float] | None = None
    """The planned one and the logged one."""
