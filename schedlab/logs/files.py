"""The files of a log, wherever they are: on disk, in a folder, in a zip or in an upload."""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.files import StrPath, Text, check_size, decode

HEAD = 1 << 16
ZIP_MARK = b"PK\x03\x04"
RUN_CONFIG = "configuration.yaml"
"""The trainer's config in a results folder."""
RUN_STATUS = "training_status.json"
"""Where the trainer saves its lessons and checkpoints."""
_CODE_LINE = re.compile(
    r"[ \t>.]*(?!Epoch\(|Iter\(|(?i:epoch|step|iter\w*) = \d+,? .*\d)"  # Some logs look so too.
    r"(import \w|from \S+ import |(class|def) \w|[\w.]+ [-+*]?= \S|[\w.]+(=[\w.]+)?\(|--[a-z])"
)


@dataclass(eq=False)
class LogFile:
    name: str
    """As the user knows it."""
    path: PurePosixPath
    """Its folders tell runs and behaviors apart."""
    size: int
    opener: Callable[[], IO[bytes]]
    packed: bool = False
    failure: InputError | None = None
    """Why `head` is empty, if the file or its folder cannot be read."""
    cursor: Any = None
    """What its reader has taken from it so far, if that reader can go on from there."""
    is_on_disk: bool = False
    """Whether `name` is its path."""
    is_followed: bool = False
    """Whether it will be read again when it has grown."""
    readings: dict[Hashable, Any] = field(default_factory=dict)
    """How far each pass over its text has come, with what that found."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except OSError as error:
            raise InputError(self.name, f"It cannot be read: {error.strerror or error}.", "Check the path.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
            raise _damaged(self.name, error) from None

    def read(self, size: int = limits.LOG_BYTES) -> bytes:
        with self.open() as stream:
            return stream.read(min(size, self.size or size))

    @cached_property
    def head(self) -> bytes:
        try:
            return self.read(HEAD)
        except InputError as error:
            self.failure = error
            return b""

    @cached_property
    def start(self) -> Text:
        """The head as text, to tell the format by. Empty if it is not text."""
        head = self.head
        if len(head) >= HEAD:
            # A cut inside a character would make valid text undecodable.
            end = head.rfind(b"\n") + 1 or HEAD
            head = head[: end // 2 * 2] if b"\0" in head[:200] else head[:end]
        try:
            return decode(head, self.name)
        except InputError:
            return Text("", "utf_8")

    def forget_head(self) -> None:
        """Thousands of them would add up."""
        vars(self).pop("head", None)
        vars(self).pop("start", None)

    def blocks(self, offset: int = 0) -> Iterator[bytes]:
        with self.open() as stream:
            stream.seek(offset)
            while block := stream.read(min(limits.MB, max(self.size - stream.tell(), 0))):
                yield block

    def text_at(self, offset: int) -> str:
        """Some whole lines from there on, to tell the format by. Only their ASCII is sure to be right."""
        with self.open() as stream:
            stream.seek(offset)
            text = stream.read(HEAD).replace(b"\0", b"").decode(errors="replace")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text[text.find("\n") + 1 if offset else 0 : text.rfind("\n") + 1 or None]

    def find(self, words: str) -> int | None:
        """Where ASCII words first occur in a text file, which is not decoded for that."""
        wanted = words.encode("utf_16_le")[:-1] if "16" in self.start.encoding else words.encode()
        offset: int = self.readings.get(wanted, 0)
        before = b""
        for block in self.blocks(offset):
            if (at := (before + block).find(wanted)) >= 0:
                return offset - len(before) + at
            before = block[-len(wanted) :]
            offset += len(block)
            self.readings[wanted] = offset - len(before)
        return None

    def check_lines(self, limit: int, of_records: bool = False) -> None:
        """Refuses a file with too many lines. With `of_records`, a JSON record counts once, however it is indented."""
        offset, lines, records = self.readings.get((limit, of_records), (0, 0, 0))
        for block in self.blocks(offset):
            # In a line of more than a megabyte, each value counts as a line.
            count = block.count(b"\n") or block.count(b"\r") or max(map(block.count, b",;|\t "))
            lines += count
            records += (block.count(b"{") if of_records else 0) or count
            if min(lines, records) > limit:
                what = f"It has more than the limit of {limit:,} {'records' if of_records else 'lines'} or values."
                raise InputError(self.name, what, "Cut it down, or give the run's summaries instead.")
            offset += len(block)
            self.readings[limit, of_records] = offset, lines, records

    def text(self) -> Text:
        self.check_lines(limits.LOG_RECORDS, of_records=True)
        return decode(self.read(), self.name)


def is_code(text: str) -> bool:
    """Pasted code has no suffix to tell it by."""
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    return 5 * sum(bool(_CODE_LINE.match(line)) for line in lines) > len(lines)


def from_path(path: StrPath) -> list[LogFile]:
    """A subfolder that cannot be listed stands as a file that cannot be read."""
    if not os.path.isdir(path):
        file = _on_disk(Path(path))
        if not os.path.isfile(path):  # A pipe can be read only once.
            return from_uploads([(file.name, file.read(limits.LOG_BYTES + 1))])
        return _unzipped(file)
    found: list[LogFile] = []
    closed: list[OSError] = []
    visited = set()
    for folder, folders, names in os.walk(path, onerror=closed.append, followlinks=True):
        if os.path.realpath(folder) in visited:  # Links can lead in a circle.
            folders.clear()
            continue
        visited.add(os.path.realpath(folder))
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        paths = (Path(folder, name) for name in sorted(names) if not _is_hidden(name))
        found += [_on_disk(one) for one in paths if os.path.isfile(one) or not os.path.exists(one)]
        _check_count(len(found), str(path))
    return found + [_unreadable(error) for error in closed]


def from_uploads(files: Sequence[tuple[str, bytes]]) -> list[LogFile]:
    _check_count(len(files), "The upload")
    return [file for upload in _visible([in_memory(*file) for file in files]) for file in _unzipped(upload)]


def in_memory(name: str, data: bytes) -> LogFile:
    return LogFile(name, _posix(name), len(data), partial(io.BytesIO, data))


def _on_disk(path: Path) -> LogFile:
    size = path.stat().st_size if os.path.exists(path) else 0
    return LogFile(str(path), _posix(os.path.abspath(path)), size, lambda: open(path, "rb"), is_on_disk=True)


def _unreadable(error: OSError) -> LogFile:
    def fail() -> IO[bytes]:
        raise error

    return LogFile(str(error.filename), _posix(os.path.abspath(error.filename)), 0, fail)


def _posix(name: str) -> PurePosixPath:
    """macOS spells ä as two characters, and a config as one."""
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


def _visible(files: Sequence[LogFile]) -> list[LogFile]:
    """Without the hidden files and folders. A hidden folder that holds them all is the one that was asked for."""
    depths = [sum(map(_is_hidden, file.path.parts)) for file in files]
    least = min(depths, default=0)
    return [file for file, depth in zip(files, depths, strict=True) if depth == least]


def _member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without the flag that says so, and zipfile then takes them for cp437."""
    if not member.flag_bits & 0x800:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _unzipped(file: LogFile) -> list[LogFile]:
    if not file.head.startswith(ZIP_MARK):
        return [file]
    check_size(file.size, file.name, limits.LOG_BYTES)
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.read()))
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise _damaged(file.name, error) from None
    members = [m for m in archive.infolist() if m.file_size]
    _check_count(len(members), file.name)
    if any(member.filename.startswith("xl/") for member in members):
        raise InputError(file.name, "This is an Excel workbook.", "Save the sheet with the rewards as CSV.")
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or m.header_offset < 0 for m in members):
        raise _damaged(file.name, "it is not packed with the usual deflate method")
    folder = file.path.parent / file.path.stem
    named = sorted(((_member_name(member), member) for member in members), key=lambda pair: pair[0])
    return _visible(
        [
            LogFile(f"{file.name}/{name}", folder / _posix(name), m.file_size, partial(archive.open, m), True)
            for name, m in named
        ]
    )


def _damaged(name: str, cause: object) -> InputError:
    return InputError(name, f"The zip cannot be unpacked: {str(cause)[:200]}.", "Zip the folder again, or unpack it.")


def _check_count(count: int, name: str) -> None:
    if count > limits.LOG_FILES:
        raise InputError(
            name, f"It holds more than the limit of {limits.LOG_FILES:,} files.", "Choose one run's folder."
        )
