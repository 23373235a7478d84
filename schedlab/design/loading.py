"""What a design remembers of being loaded in this process."""

from dataclasses import dataclass, field
from pathlib import Path

from schedlab.core.diagnostics import Diagnostic


@dataclass(frozen=True)
class Loading:
    """It is never stored, and it plays no part when two designs are compared."""

    inputs: tuple[Path, ...] = field(default=(), compare=False)
    """The files and folders that were read. A result must not replace them."""
    source: Path | None = field(default=None, compare=False)
    """The config, script or project that the design came from."""
    holds_source: bool = field(default=False, compare=False)
    """The design was read from a design file that held its source's text, so it is saved with that text."""
    diagnostics: tuple[Diagnostic, ...] = field(default=(), compare=False)
    """What the reader assumed or left out. A report and a plot repeat it."""
