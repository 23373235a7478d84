"""Writing and cutting TensorBoard's event files."""

import struct

import google_crc32c
from tensorboard.compat.proto.event_pb2 import Event

_HEADER, _FOOTER = 12, 4
"""The bytes around a record of an event file."""


def record(data: bytes) -> bytes:
    """One record of an event file."""

    def checked(part: bytes) -> bytes:
        crc = google_crc32c.value(part)
        return part + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    return checked(struct.pack("<Q", len(data))) + checked(data)


def until(events: bytes, step: float) -> bytes:
    """The event file as it was when it had reached this step."""
    at = 0
    while at + _HEADER <= len(events):
        end = at + _HEADER + struct.unpack_from("<Q", events, at)[0]
        if end > len(events) or Event.FromString(events[at + _HEADER : end]).step > step:
            break
        at = end + _FOOTER
    return events[:at]


def has_rows(events: bytes) -> bool:
    """Whether it holds more than the header and the settings, which are written at step 0."""
    return len(until(events, 0)) < len(events)
