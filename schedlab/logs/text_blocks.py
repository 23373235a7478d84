"""A text log in a stream of blocks. Of a followed file, what was parsed is kept, and only the rest is read."""

import codecs
import io
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from schedlab.core import limits
from schedlab.logs.files import HEAD, LogFile
from schedlab.logs.reader import TraceBuilder

Parsed = TypeVar("Parsed")
_BLOCK = 2 * limits.MB
_UNSETTLED = HEAD
"""So much of a file's end is parsed anew each time, since its last row may be half written."""
_LONGEST_ROW = 8 * _BLOCK
_KEPT_READINGS = 16


class Block(NamedTuple):
    text: str
    """Its lines end in a newline, whatever they end in on disk. Only a file's last line may lack one."""
    line: int
    """The number of its first line."""
    is_last: bool = False


def after_last_line(text: str) -> int:
    return text.rfind("\n") + 1


@dataclass
class _Reading(Generic[Parsed]):
    """How far one parser has come in a file."""

    parts: list[Parsed] = field(default_factory=list)
    offset: int = 0
    line: int = 1
    pending: str = ""
    """The text before `offset` that is in no part yet."""
    decoder_state: tuple[bytes, int] | None = None


def parsed_blocks(
    file: LogFile,
    key: Hashable,
    parse: Callable[[Block], Parsed],
    builder: TraceBuilder,
    end_of_rows: Callable[[str], int] = after_last_line,
) -> Iterator[Parsed]:
    """What `parse` makes of each block. `key` tells it from other parsers, and `end_of_rows` where a block may end.

    With None as the key, nothing is kept.
    """
    builder.decoded(file.start, file.name)
    is_kept = file.is_followed and key is not None
    reading: _Reading[Parsed] = _reading_of(file, key) if is_kept else _Reading()
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(file.start.encoding)("replace"), True)
    if reading.decoder_state is not None:
        decoder.setstate(reading.decoder_state)
    builder.advance(reading.offset)
    yield from list(reading.parts)
    with file.open() as stream:
        stream.seek(reading.offset)
        while (settled := file.size - _UNSETTLED - reading.offset) >= _UNSETTLED:
            if not (data := stream.read(min(settled, _BLOCK))):
                break
            text = reading.pending + decoder.decode(data).replace("\0", "")
            end = end_of_rows(text) or (len(text) if len(text) > _LONGEST_ROW else 0)
            parts = [parse(Block(text[:end], reading.line))] if end else []
            reading.parts += parts if is_kept else []
            reading.offset += len(data)
            reading.line += text.count("\n", 0, end)
            reading.pending = text[end:]
            reading.decoder_state = decoder.getstate()
            builder.advance(len(data))
            yield from parts
        data = stream.read(max(file.size - reading.offset, 0))
    builder.advance(len(data))
    if text := reading.pending + decoder.decode(data, final=True).replace("\0", ""):
        yield parse(Block(text, reading.line, is_last=True))


def _reading_of(file: LogFile, key: Hashable) -> "_Reading[Parsed]":
    key = key, file.start.encoding
    if key not in file.readings and len(file.readings) >= _KEPT_READINGS:
        file.readings.clear()
    reading: _Reading[Parsed] = file.readings.setdefault(key, _Reading())
    return reading
