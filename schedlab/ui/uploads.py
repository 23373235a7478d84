"""Files that come from the browser in pieces, so that no message is large. `web/upload.js` sends them."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.ui.workspace.model import Upload


def too_large(names: list[str], limit: int) -> InputError:
    label = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")
    what = f"This was left out, since files that are opened together may have {limit // limits.MB} MB."
    return InputError(label, what, "Open only the logs, the code or the config.")


@dataclass
class Arrival:
    """One choice of files, as far as it has come."""

    batches: int = 0
    size: int = 0
    pieces: dict[int, tuple[str, list[bytes]]] = field(default_factory=dict)
    """Each file's name and pieces, by its place in the choice."""

    def add(self, batch: Mapping[str, Any], limit: int) -> None:
        if batch["number"] != self.batches:
            raise InputError("", "The files did not arrive whole.", "Choose them again.")
        self.batches += 1
        for piece in batch["pieces"]:
            data = base64.b64decode(piece["data"])
            self.size += len(data)
            if self.size > limit:
                raise too_large([piece["name"]], limit)
            self.pieces.setdefault(piece["file"], (piece["name"], []))[1].append(data)

    def files(self) -> list[Upload]:
        return [(name, b"".join(pieces)) for name, pieces in self.pieces.values()]
