"""Keeps a result from replacing a file that it was made from, or any other input of the user's."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from schedlab.core.errors import InputError
from schedlab.core.files import StrPath, read_bytes
from schedlab.design.model import Design
from schedlab.frameworks.detection import format_of
from schedlab.frameworks.source import Source
from schedlab.pyreader.project import size_limit

_INPUT_SUFFIXES = (".yaml", ".yml", ".json", ".py", ".ipynb")
_HEAD_BYTES = 65_536
DESIGN = "a design"


def same_file(one: StrPath, other: StrPath) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def protect(
    out: StrPath, designs: Iterable[Design], paths: Iterable[StrPath] = (), edits: Collection[str] = ()
) -> None:
    """Refuse an `out` that the designs were read from, under any name, or that is among `paths` or inside one.

    The result may replace a file whose text is in `edits`, since it is an edit of that file.
    """
    if not os.path.isfile(out):
        return
    text = text_of(out)
    if text in edits:
        return
    inputs = list(paths)
    for design in designs:
        inputs += design.loading.inputs
        if design.origin and text in (design.origin.text, *(file.text for file in design.origin.files)) and text:
            raise _refusal(out, "which was read as an input")
    for path in inputs:
        if same_file(out, path):
            raise _refusal(out, "which was read as an input")
        if os.path.isdir(path) and _is_input_inside(out, path):
            raise _refusal(out, f"which was read as a part of {path}")


def protect_other_kinds(out: StrPath, suffixes: Collection[str] = ()) -> None:
    """Refuse an `out` that is a log, a config, a script or a design, unless it ends in one of the result's suffixes."""
    if not os.path.isfile(out) or Path(out).suffix.lower() in suffixes:
        return
    if _is_log(out):
        raise _refusal(out, "which is a log")
    if kind := kind_of(out):
        raise _refusal(out, f"which is {kind}")


def kind_of(path: StrPath) -> str | None:
    """What schedlab would read the file as, such as "an RLlib config". None if it is no design, config or script."""
    with suppress(InputError):
        if os.path.isfile(path):
            format = format_of(Source.from_bytes(read_bytes(path), str(path)))
            return format.label if format else DESIGN
    return None


def text_of(path: StrPath) -> str | None:
    with suppress(InputError):
        return Source.from_bytes(read_bytes(path, size_limit(str(path))), str(path)).text
    return None


def _is_input_inside(out: StrPath, folder: StrPath) -> bool:
    is_inside = Path(os.path.realpath(out)).is_relative_to(os.path.realpath(folder))
    return is_inside and (Path(out).suffix in _INPUT_SUFFIXES or _is_log(out))


def _is_log(path: StrPath) -> bool:
    from schedlab.logs import is_log

    with suppress(OSError), open(path, "rb") as file:
        return is_log(str(path), file.read(_HEAD_BYTES))
    return False


def _refusal(out: StrPath, why: str) -> InputError:
    what = f"The result would replace this file, {why}."
    return InputError(str(out), what, "Choose another name. Only an edit of a file may replace it.")
