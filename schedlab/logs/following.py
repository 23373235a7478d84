"""A log that is still being written. Each reading takes only the bytes that are new."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.files import StrPath
from schedlab.logs.files import RUN_CONFIG, RUN_STATUS, LogFile, from_path
from schedlab.logs.reader import Progress
from schedlab.logs.registry import read_files
from schedlab.logs.tfrecord import is_event_file
from schedlab.logs.trace import LogOptions, Trace

_TAIL = 256
"""A file whose last bytes are still in their place has only grown."""
_KEPT_READINGS = 8


@dataclass(eq=False)
class _GrowingFile(LogFile):
    """It keeps the text that was read. An event file keeps its numbers instead, in its cursor."""

    data: bytes = b""
    tail: bytes = b""
    stamp: tuple[int, int] = (0, 0)

    def _fill(self, size: int) -> None:
        if len(self.data) < size:
            with super().open() as stream:
                stream.seek(len(self.data))
                self.data += stream.read(size - len(self.data))

    def read(self, size: int = limits.LOG_BYTES) -> bytes:
        self._fill(min(size, self.size))
        return self.data[:size]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with super().open() if is_event_file(self.data) else io.BytesIO(self.read()) as stream:
            yield stream

    def _tail_at(self, end: int) -> bytes:
        with super().open() as stream:
            stream.seek(max(end - _TAIL, 0))
            return stream.read(min(end, _TAIL))

    def grow_to(self, size: int) -> None:
        if size < self.size or self._tail_at(self.size) != self.tail:
            self.data = b""
            self.cursor = None
        self.size, self.tail, self.failure = size, self._tail_at(size), None
        self.forget_head()


def _stamp(name: str) -> tuple[int, int]:
    try:
        found = os.stat(name)
    except OSError:
        return 0, 0
    return found.st_size, found.st_mtime_ns


class Follower:
    """Gives the same `Trace` object for as long as no file has changed. Threads may share it."""

    def __init__(self, path: StrPath) -> None:
        self.path = str(path)
        self._files: dict[str, _GrowingFile] = {}
        self._listed: list[LogFile] = []
        self._stamps: object = None
        self._readings: dict[LogOptions, Trace | InputError] = {}
        self._lock = threading.RLock()
        self._changes = 0

    def look(self) -> int:
        """Lists the files again. Gives how often they were found changed."""
        with self._lock:
            found = from_path(self.path) if os.path.isdir(self.path) else None
            names = [self.path] if found is None else [file.name for file in found]
            if (stamps := [(name, _stamp(name)) for name in names]) != self._stamps:
                self._listed = [self._followed(file) for file in (from_path(self.path) if found is None else found)]
                self._files = {file.name: file for file in self._listed if isinstance(file, _GrowingFile)}
                self._stamps = stamps
                self._readings = {}
                self._changes = self._changes + 1
            return self._changes

    def _followed(self, file: LogFile) -> LogFile:
        """A trainer writes its config and its status anew, and a zip does not grow."""
        if file.packed or file.path.name in (RUN_CONFIG, RUN_STATUS) or not os.path.isfile(file.name):
            return file
        known = self._files.get(file.name) or _GrowingFile(file.name, file.path, 0, file.opener)
        if known.stamp != (stamp := _stamp(file.name)):
            with suppress(InputError):
                known.grow_to(stamp[0])
                known.stamp = stamp
        return known if known.stamp == stamp else file

    def read(self, options: LogOptions, progress: Progress | None = None) -> Trace:
        """The log as it was at the last `look`."""
        with self._lock:
            if self._stamps is None:
                self.look()
            if options not in self._readings:
                if len(self._readings) >= _KEPT_READINGS:
                    self._readings.clear()
                try:
                    self._readings[options] = read_files(self._listed, self.path, options, progress)
                except InputError as error:
                    self._readings[options] = error
            if isinstance(reading := self._readings[options], InputError):
                raise reading.with_traceback(None)
            return reading
