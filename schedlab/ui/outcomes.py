"""What a control's handler can give back.

A handler gets the workspace as it is when the message's turn comes, so it must not hold on to an older design.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from schedlab.frameworks import Export
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes

    @classmethod
    def of(cls, export: Export) -> "Download":
        if export.package:
            return cls(f"{export.package_name}.zip", export.archive())
        return cls(export.file_name, export.content)


@dataclass(frozen=True)
class Preview:
    """What the browser draws during a drag."""

    fan: Mapping[str, Any]


Outcome = Workspace | Opened | Download | Preview
Handler = Callable[[Workspace, Any], Outcome]
