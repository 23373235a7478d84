"""The records of one TensorBoard event file, as a series for each tag."""

import re
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import google_crc32c
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from schedlab.core.arrays import Floats
from schedlab.core.location import Location
from schedlab.logs.event_message import event_class
from schedlab.logs.files import LogFile
from schedlab.logs.numbers import LARGEST
from schedlab.logs.reader import CUT_SHORT, TraceBuilder
from schedlab.logs.scalar_records import Scalars, decode_scalars
from schedlab.logs.trace import Histogram

_HEADER = struct.Struct("<QI")
"""A record is its length, the length's checksum, its data, and four bytes of the data's checksum."""
_BLOCK = 1 << 20
_SETTINGS, _SETTINGS_BYTES = "Hyperparameters/text_summary", 20_000
_TRAINER_TEXTS = ("args/text_summary", "model_config/text_summary")
"""The Hugging Face Trainer writes these as JSON."""
_TRAINER_SETTING = re.compile(rb'(?m)^  "(max_steps|num_train_epochs|logging_steps|transformers_version)": "?([\w.]+)')
# TensorFlow's codes for the types that a scalar may have, with the field that holds one when it is not packed.
_TYPES = {1: ("<f4", "float_val"), 2: ("<f8", "double_val"), 3: ("<i4", "int_val"), 9: ("<i8", "int64_val")}


class EpisodeStatistics(NamedTuple):
    """The episodes behind one summary."""

    episodes: float
    deviation: float
    low: float
    high: float
    histogram: Histogram


@dataclass
class Events:
    """What has been read of one file. It is that file's cursor, so a second reading goes on where the first ended."""

    name: str
    chunks: dict[str, list[Floats]] = field(default_factory=dict)
    """By tag, tables with a step, a value and a time in each row."""
    statistics: dict[str, dict[float, EpisodeStatistics]] = field(default_factory=lambda: defaultdict(dict))
    settings: str = ""
    """As ML-Agents prints them."""
    stated: dict[str, str] = field(default_factory=dict)
    """What another trainer says about the run."""
    started: float = np.inf
    ended: float = 0
    offset: int = 0
    """Where the first record that is not yet whole begins."""
    is_damaged: bool = False
    """There is no record at `offset`."""
    dropped: dict[str, tuple[int, Location]] = field(default_factory=dict)
    """By reason, how many records, and the first one's place."""

    def rows(self, tag: str) -> Floats:
        if len(chunks := self.chunks.get(tag, [])) > 1:
            chunks[:] = [np.concatenate(chunks)]
        return chunks[0] if chunks else np.empty((0, 3))

    def drop(self, count: int, reason: str, place: Location) -> None:
        before, first = self.dropped.get(reason, (0, place))
        self.dropped[reason] = before + count, first


def _masked(crc: Any) -> Any:
    """Of a number or of an array."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def is_event_file(head: bytes) -> bool:
    return len(head) >= _HEADER.size and _masked(google_crc32c.value(head[:8])) == _HEADER.unpack_from(head)[1]


def read_events(file: LogFile, builder: TraceBuilder) -> Events:
    found = file.cursor = file.cursor or Events(file.name)
    builder.advance(found.offset)
    if found.offset < file.size and not found.is_damaged:
        with file.open() as stream:
            stream.seek(found.offset)
            block = b""
            # A record longer than a block doubles the next reading.
            while more := stream.read(min(max(_BLOCK, len(block)), file.size - found.offset - len(block))):
                block += more
                block = block[_take(block, found) :]
                builder.advance(len(more))
                if found.is_damaged:
                    break
    if found.is_damaged:
        what = f"It is damaged at byte {found.offset:,} of {file.size:,}. The rest was not read."
        builder.warn("log-damaged", what, Location(file.name))
    if found.offset < file.size:
        builder.drop(1, CUT_SHORT, Location(file.name, subject=f"byte {found.offset:,}"))
    for reason, (count, first) in found.dropped.items():
        builder.drop(count, reason, first)
    return found


def _split(block: bytes) -> tuple[list[int], list[int], bool]:
    """Where each whole record ends, the checksum of its data, and whether what follows is no record."""
    lengths: dict[bytes, int] = {}  # Headers repeat, and need checking only once.
    ends: list[int] = []
    checksums: list[int] = []
    checksum = google_crc32c.value
    at = 0
    size = len(block)
    header_size = _HEADER.size
    while (start := at + header_size) <= size:
        header = block[at:start]
        if header not in lengths:
            if not is_event_file(header):
                return ends, checksums, True
            lengths[header] = _HEADER.unpack(header)[0]
        stop = start + lengths[header]
        if (at := stop + 4) > size:
            break
        ends.append(at)
        checksums.append(checksum(block[start:stop]))
    return ends, checksums, False


def _take(block: bytes, found: Events) -> int:
    """Adds the block's whole records, and gives the bytes that they take."""
    listed, checksums, found.is_damaged = _split(block)
    if not listed:
        return 0
    ends = np.array(listed)
    starts = np.append(0, ends[:-1]) + _HEADER.size
    stated = sliding_window_view(np.frombuffer(block, np.uint8), 4)[ends - 4].view("<u4")[:, 0]
    if len(wrong := np.flatnonzero(stated != _masked(np.array(checksums, np.uint64)))):
        place = Location(found.name, subject=f"byte {found.offset + starts[wrong[0]] - _HEADER.size:,}")
        found.drop(len(wrong), "with a wrong checksum", place)
        starts = np.delete(starts, wrong)
        ends = np.delete(ends, wrong)
    parts = list(decode_scalars(block, starts, ends - 4 - starts))
    left = np.ones(len(starts), bool)
    for part in parts:
        left[part.records] = False
    others = ((index, block[starts[index] : ends[index] - 4]) for index in np.flatnonzero(left).tolist())
    _add(found, [*parts, *_parse_each(others, found)])
    found.offset += listed[-1]
    return listed[-1]


def _add(found: Events, parts: Sequence[Scalars]) -> None:
    """Tags and their rows in the order in which they were written."""
    by_tag: dict[str, list[Scalars]] = {}
    for part in sorted(parts, key=lambda part: part.records[0]):
        by_tag.setdefault(part.tag, []).append(part)
    for tag, own in by_tag.items():
        order = np.argsort(np.concatenate([part.records for part in own]), kind="stable")
        rows = np.concatenate([part.rows for part in own])[order]
        found.chunks.setdefault(tag, []).append(rows)
        found.started, found.ended = min(found.started, rows[0, 2]), max(found.ended, rows[-1, 2])


def _parse_each(records: Iterable[tuple[int, bytes]], found: Events) -> list[Scalars]:
    from google.protobuf.message import DecodeError

    parse = event_class().FromString
    scalars: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for index, data in records:
        try:
            event = parse(data)
        except DecodeError:
            found.drop(1, "that TensorBoard did not write", Location(found.name))
            continue
        step = event.step
        time = event.wall_time
        for value in event.summary.value[:]:  # A slice is several times faster to walk.
            tag = value.tag
            number = value.simple_value
            kind = "simple_value" if number else value.WhichOneof("value")  # Asking is slow.
            if kind == "simple_value":
                scalars[tag].fromlist([index, step, number, time])
            elif kind == "tensor" and tag == _SETTINGS:
                found.settings = b"".join(value.tensor.string_val[:1])[:_SETTINGS_BYTES].decode(errors="replace")
                found.started = min(found.started, time)
            elif kind == "tensor" and tag in _TRAINER_TEXTS:
                stated = _TRAINER_SETTING.findall(b"".join(value.tensor.string_val[:1]))
                found.stated |= {name.decode(): text.decode() for name, text in stated}
            elif kind == "tensor":
                numbers = _tensor(value.tensor)
                if len(numbers) == 1:
                    scalars[tag].extend((index, step, numbers[0], time))
                elif [axis.size for axis in value.tensor.tensor_shape.dim][1:] == [3] and _of_rewards(tag):
                    _keep(found, tag, step, Histogram(*numbers[: len(numbers) // 3 * 3].reshape(-1, 3).T), np.nan)
            elif kind == "histo" and _of_rewards(tag):
                _keep(found, tag, step, *_histogram(value.histo))
    tables = {tag: np.frombuffer(numbers).reshape(-1, 4) for tag, numbers in scalars.items() if isinstance(tag, str)}
    return [Scalars(tag, table[:, 0].astype(np.intp), table[:, 1:]) for tag, table in tables.items()]


def _of_rewards(tag: object) -> bool:
    return any(word in str(tag).lower() for word in ("reward", "return", "score"))


def _tensor(tensor: Any) -> np.ndarray:
    if tensor.dtype not in _TYPES:
        return np.empty(0)
    dtype, unpacked = _TYPES[tensor.dtype]
    content = tensor.tensor_content
    count = len(content) // np.dtype(dtype).itemsize
    return np.array(np.frombuffer(content, dtype, count) if content else getattr(tensor, unpacked), dtype=float)


def _histogram(histo: Any) -> tuple[Histogram, float]:
    buckets = min(len(histo.bucket), len(histo.bucket_limit))
    edges = np.clip([histo.min, *histo.bucket_limit[:buckets]], histo.min, histo.max)
    mean = histo.sum / max(histo.num, 1)
    deviation = max(histo.sum_squares / max(histo.num, 1) - mean * mean, 0) ** 0.5
    return Histogram(edges[:-1], edges[1:], np.array(histo.bucket[:buckets])), deviation


def _keep(found: Events, tag: str, step: float, whole: Histogram, deviation: float) -> None:
    lefts, rights, counts = (column[whole.counts > 0] for column in whole)
    if len(counts) and np.all(np.abs([lefts, rights, counts]) < LARGEST):
        if not deviation < LARGEST:
            middles = (lefts + rights) / 2
            deviation = np.sqrt(np.average((middles - np.average(middles, weights=counts)) ** 2, weights=counts))
        histogram = Histogram(lefts, rights, counts)
        found.statistics[tag][step] = EpisodeStatistics(counts.sum(), deviation, lefts.min(), rights.max(), histogram)
