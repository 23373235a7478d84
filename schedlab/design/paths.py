"""The files on this machine that a design was read from."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Paths:
    """They are never stored, and they play no part when two designs are compared."""

    inputs: tuple[Path, ...] = field(default=(), compare=False)
    """The files and folders that were read. A result must not replace them."""
    source: Path | None = field(default=None, compare=False)
    """The config, script or project that the design came from."""
    holds_source: bool = field(default=False, compare=False)
    """The design was read from a design file that held its source's text, so it is saved with that text."""
