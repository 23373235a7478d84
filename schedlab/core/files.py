"""Reading and writing the user's files."""

import errno
import io
import os
import shutil
import stat
import tokenize
import uuid
from contextlib import suppress
from dataclasses import dataclass
from encodings.aliases import aliases
from pathlib import Path

from schedlab.core import limits
from schedlab.core.errors import InputError

StrPath = str | os.PathLike[str]

ENCODINGS = frozenset([*(name for name in aliases.values() if not name.endswith(("_codec", "_13"))), "utf_8_sig"])
"""Those of Python's that are for text."""
_PLAIN = bytes(range(32, 127)) + b"\t\r\n"


@dataclass(frozen=True)
class Text:
    """Decoded text, line ends untouched, with the codec that gives the bytes back."""

    text: str
    encoding: str

    @property
    def note(self) -> str | None:
        """What was guessed: a file does not say which code page it is in, and a few names cannot tell."""
        if self.encoding != "cp1252":
            return None
        return "It is not UTF-8, so it was read as Windows-1252 (cp1252). If names look wrong, save it as UTF-8."


def decode(data: bytes, name: str) -> Text:
    if name.endswith(".py"):
        # Python's source may name its own encoding, in a comment on its first two lines.
        with suppress(SyntaxError, LookupError, UnicodeError):
            declared = tokenize.detect_encoding(io.BytesIO(data).readline)[0].lower().replace("-", "_")
            declared = aliases.get(declared, declared)
            if declared in ENCODINGS and not declared.startswith("utf_8"):
                return Text(data.decode(declared), declared)
    if not data.translate(None, _PLAIN):
        return Text(data.decode(), "utf_8")
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False)
    # Any UTF-8 is cp1252 too, and a table with a real minus sign can look tidier that way.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        raise InputError(name, "This is not a text file in UTF-8, UTF-16 or Windows-1252.", "Save it as UTF-8 text.")
    return Text(str(match), "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding)


def check_size(size: int, name: str, limit: int = limits.CONFIG_BYTES) -> None:
    if size > limit:
        kinds = {limits.CONFIG_BYTES: "a design, a config or a script", limits.NOTEBOOK_BYTES: "a notebook"}
        kind = kinds.get(limit, "a log")
        raise InputError(
            name,
            f"The file is larger than the limit of {limit // limits.MB} MB for {kind}.",
            "Check that it is the right file, or cut it down.",
        )


def read_bytes(path: StrPath, limit: int = limits.CONFIG_BYTES) -> bytes:
    try:
        with open(path, "rb") as file:
            check_size(os.fstat(file.fileno()).st_size, str(path), limit)
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(str(path), f"It cannot be read: {error.strerror}.", "Check the path.") from None
    check_size(len(data), str(path), limit)
    return data


def write_atomic(path: StrPath, content: str | bytes) -> None:
    """Replace a file in one move, so that a failure leaves the old one whole. A pipe or device is written through."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        mend = "Choose a file that you can write to, in a folder that exists."
        raise InputError(str(path), f"It cannot be written: {error.strerror}.", mend) from None


def _replace(target: Path, data: bytes) -> None:
    # A move needs only the folder's permission, and would get round the file's own.
    if target.exists() and not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only")
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
