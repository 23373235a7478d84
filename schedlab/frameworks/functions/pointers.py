"""The notation `FILE.py:FUNCTION`. A design keeps it as its variant, with the file's path in its project."""

import os
import re

from schedlab.core.files import StrPath
from schedlab.core.hints import Pointer

_POINTER = re.compile(r"(.+?)::?([^\W\d][\w.]*)(?:\(\))?", re.DOTALL)
_CODE = re.compile(r".*\.(py|ipynb)|(pasted )?text", re.IGNORECASE | re.DOTALL)


def pointer_in(text: str | None) -> Pointer | None:
    """The function that a path or a variant points at, if it does.

    >>> pointer_in("src/train.py:Trainer.get_lr"), pointer_in("lr:high")
    (Pointer(file='src/train.py', function='Trainer.get_lr'), None)
    """
    found = _POINTER.fullmatch(text or "")
    return Pointer(found[1], found[2]) if found and _CODE.fullmatch(found[1]) else None


def pointer_on_disk(path: StrPath) -> Pointer | None:
    """A file whose own name looks like a pointer is that file."""
    return None if os.path.lexists(path) else pointer_in(os.fspath(path))


def file_of(path: StrPath) -> StrPath:
    """The path without the function that it points at."""
    pointer = pointer_on_disk(path)
    return pointer.file if pointer else path
