"""What every operation gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from schedlab.core.diagnostics import Diagnostic

Value = TypeVar("Value", covariant=True)
Progress = Callable[[float], None]
"""Long work calls it with the share that is done."""


@dataclass(frozen=True)
class Result(Generic[Value]):
    value: Value
    diagnostics: tuple[Diagnostic, ...] = ()
    """What this operation has to say. It does not repeat what was said when its design or its trace was read."""
