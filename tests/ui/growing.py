"""The real trainer's event file, as it was while it grew."""

import struct

from harness.curricula import REACH

EVENTS = next((REACH / "Reach").iterdir())
_FRAME = 16
"""The bytes around each record: its length and two checksums."""


def _step(event):
    """An event begins with its time, and then has its step as a varint, unless that is 0."""
    step, shift = 0, 0
    for byte in event[10:] if event[9] == 0x10 else ():
        step, shift = step | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            break
    return step


def events_until(step):
    data, end = EVENTS.read_bytes(), 0
    while end < len(data):
        [length] = struct.unpack_from("<Q", data, end)
        if _step(data[end + 12 : end + 12 + length]) > step:
            break
        end += length + _FRAME
    return data[:end]
