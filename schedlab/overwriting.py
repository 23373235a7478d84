"""Keeps a result from replacing a file that it was made from. The command line and the Python API share the rule."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from schedlab.core.errors import InputError
from schedlab.core.files import StrPath, decode, read_bytes

if TYPE_CHECKING:
    from schedlab.design.model import Design


def protect(out: StrPath | None, inputs: Iterable[Path | None]) -> None:
    """Refuse an `out` that is one of `inputs`, under any name, or a log or config in a folder among them."""
    if out is None or not os.path.isfile(out):
        return
    for path in inputs:
        if path is not None and any(same_file(out, file) for file in _files_read(path)):
            if os.path.isdir(path):
                what = f"The result would replace this file, which was read as a part of {path}."
                raise InputError(str(out), what, "Choose another name.")
            raise _refusal(out)


def protect_text(out: StrPath, text: str) -> None:
    """Refuse an `out` that holds this text. A design keeps the text of its config, but not its path."""
    try:
        holds_text = os.path.isfile(out) and decode(read_bytes(out), str(out)).text == text
    except InputError:
        return
    if holds_text:
        raise _refusal(out)


def protect_project(out: StrPath | None, design: "Design", edited: str | None = None) -> None:
    """Refuse an `out` that is a script or config of the design's project, unless the result is an edit of that text."""
    origin = design.origin
    if out is not None and origin is not None and origin.folder:
        for text in {origin.text, *(file.text for file in origin.files)} - {edited, ""}:
            protect_text(out, text)


def _refusal(out: StrPath) -> InputError:
    what = "The result would replace this file, which was read as an input."
    return InputError(str(out), what, "Choose another name. Only an edit of a file may replace it.")


def _files_read(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        return [path]
    from schedlab.logs import is_log
    from schedlab.logs.files import from_path

    found = from_path(path)
    return [
        Path(file.name)
        for file in found
        if file.path.suffix in (".yaml", ".json", ".py", ".ipynb") or is_log(file.name, file.head)
    ]


def same_file(one: StrPath, other: StrPath) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def is_design_file(path: StrPath) -> bool:
    """A changed design is an edit of such a file, and of no other kind."""
    from schedlab.frameworks.detection import format_of
    from schedlab.frameworks.source import Source

    try:
        return os.path.isfile(path) and format_of(Source.from_bytes(read_bytes(path), str(path))) is None
    except InputError:
        return False
