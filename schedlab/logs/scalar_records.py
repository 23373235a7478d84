"""Decodes many event records at once, where each holds one scalar.

Such records differ only in their time, step and value. So protobuf parses one of each kind, to learn its tag, and the
numbers of the others are cut out of their bytes.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from schedlab.core.arrays import Floats
from schedlab.logs.event_message import event_class
from schedlab.logs.row_order import Indices

_TIME_KEY, _STEP_KEY = 0x09, 0x10
_TIME, _STEP = slice(1, 9), slice(10, 18)
"""Where a record has its time, and the most that its step takes."""
_MORE = 0x80
"""Set in each byte of a step but its last."""
_SHORTEST, _LONGEST = 24, 400
_PROBE = 1.5


class Scalars(NamedTuple):
    tag: str
    records: Indices
    """Their places among the records that were given."""
    rows: Floats
    """A step, a value and a time for each."""


def decode_scalars(block: bytes, starts: Indices, lengths: Indices) -> Iterator[Scalars]:
    """Records of any other kind are left out."""
    data = np.frombuffer(block, np.uint8)
    for length in np.unique(lengths[(lengths >= _SHORTEST) & (lengths <= _LONGEST)]).tolist():
        records = np.flatnonzero(lengths == length)
        table = sliding_window_view(data, length)[starts[records]]
        more = np.logical_and.accumulate(table[:, _STEP] >= _MORE, axis=1)
        fits = (table[:, 0] == _TIME_KEY) & (table[:, _STEP.start - 1] == _STEP_KEY) & ~more[:, -1]
        if not fits.all():
            records = records[fits]
            table = table[fits]
            more = more[fits]
        rows = _take_numbers(table, more)
        for kind in _alike(table):
            if (tag := _tag_of(table[kind[0]].tobytes())) is not None:
                yield Scalars(tag, records[kind], rows[kind])


def _take_numbers(table: np.ndarray, more: np.ndarray) -> Floats:
    """Each record's step, value and time, which are blanked in the table."""
    in_step = np.column_stack([np.ones(len(table), bool), more[:, :-1]])
    digits = np.where(in_step, table[:, _STEP] & (_MORE - 1), 0)
    rows = np.empty((len(table), 3))
    rows[:, 0] = digits @ float(_MORE) ** np.arange(digits.shape[1])
    with np.errstate(invalid="ignore"):
        rows[:, 1] = np.ascontiguousarray(table[:, -4:]).view("<f4")[:, 0]
    rows[:, 2] = np.ascontiguousarray(table[:, _TIME]).view("<f8")[:, 0]
    table[:, _TIME] = 0
    table[:, -4:] = 0
    table[:, _STEP] -= digits
    return rows


def _alike(table: np.ndarray) -> Iterator[Indices]:
    """The rows of each kind, in order. Sorting by a hash is several times faster than by the bytes."""
    words = np.zeros((len(table), -(-table.shape[1] // 8)), np.uint64)
    words.view(np.uint8)[:, : table.shape[1]] = table
    hashes = (words ^ (words >> np.uint64(29))) @ _multipliers(words.shape[1])
    order = np.argsort(hashes, kind="stable")
    for kind in np.split(order, np.flatnonzero(np.diff(hashes[order])) + 1):
        if len(kind):
            yield kind[np.all(words[kind] == words[kind[0]], axis=1)]


@lru_cache
def _multipliers(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 2**63, count, np.uint64) * np.uint64(2) + np.uint64(1)


@lru_cache(maxsize=10_000)
def _tag_of(blanked: bytes) -> str | None:
    """None unless the record holds one scalar, in its last four bytes."""
    from google.protobuf.message import DecodeError

    try:
        event = event_class().FromString(blanked[:-4] + struct.pack("<f", _PROBE))
    except DecodeError:
        return None
    values = event.summary.value
    is_plain = len(values) == 1 and values[0].simple_value == _PROBE and not event.step and not event.wall_time
    return values[0].tag if is_plain and isinstance(values[0].tag, str) else None
