"""Where a command's file goes: to stdout as it is, or to the path of `-o`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from schedlab.cli.messages import told

if TYPE_CHECKING:
    from schedlab.design.model import Design


def print_bytes(content: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def deliver_design(design: "Design", out: Path | None, with_source: bool | None = None) -> None:
    from schedlab.api import designs, overwriting
    from schedlab.design.file import dumps

    if out is None:
        print_bytes(dumps(design, with_source=with_source).encode())
    else:
        overwriting.protect(out, [design])
        told(designs.save(design, out, with_source=with_source))
