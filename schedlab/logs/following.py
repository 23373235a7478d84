"""A log that is still being written. Each reading takes only the bytes that are new."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from schedlab.core.errors import InputError
from schedlab.core.files import StrPath
from schedlab.logs.files import RUN_CONFIG, RUN_STATUS, LogFile, from_path
from schedlab.logs.mlflow_database import WRITE_AHEAD
from schedlab.logs.reader import Progress
from schedlab.logs.registry import read_files
from schedlab.logs.trace import LogOptions, Trace

_END = 256
"""A file whose first and last bytes are still in their place has only grown."""
_KEPT_READINGS = 8


class _Stamp(NamedTuple):
    size: int
    changed: int
    inode: int


_NO_FILE = _Stamp(0, 0, 0)


@dataclass(eq=False)
class _GrowingFile(LogFile):
    """Its readers keep what they have parsed, for as long as it only grows."""

    is_on_disk: bool = True
    is_followed: bool = True
    ends: bytes = b""
    stamp: _Stamp = _NO_FILE

    def _ends_at(self, size: int) -> bytes:
        with self.open() as stream:
            first = stream.read(min(size, _END))
            stream.seek(max(size - _END, 0))
            return first + stream.read(min(size, _END))

    def grow_to(self, stamp: _Stamp) -> None:
        has_grown = stamp.size > self.size and stamp.inode == self.stamp.inode
        if not has_grown or self._ends_at(self.size) != self.ends:
            self.cursor = None
            self.readings.clear()
        self.ends = self._ends_at(stamp.size)
        self.size = stamp.size
        self.stamp = stamp
        self.failure = None
        self.forget_head()


def _stamp(name: str) -> _Stamp:
    try:
        found = os.stat(name)
    except OSError:
        return _NO_FILE
    return _Stamp(found.st_size, found.st_mtime_ns, found.st_ino)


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
            names = [self.path, self.path + WRITE_AHEAD] if found is None else [file.name for file in found]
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
                known.grow_to(stamp)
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
