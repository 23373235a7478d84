"""JSON values, one after another, from text that comes in blocks. Numbers stay as they were written."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from schedlab.core.errors import InputError
from schedlab.core.location import Location

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_BETWEEN = re.compile(r"(?:\s+|(?://|#|```)[^\r\n]*[\r\n]|```\Z)*+")
"""Spaces, and the comments and fences that come with pasted text."""
_MARKS = frozenset("{}[],")
_LONGEST_NUMBER = 100


def _next_value(text: str, at: int = 0) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def from_first_value(text: str) -> str:
    return text[_next_value(text) :]


class InvalidJson(InputError):
    def __init__(self, where: Location, cause: str, is_last_line: bool) -> None:
        super().__init__(where, f"This is not valid JSON: {cause}.", "Download the file again, or mend that line.")
        self.is_last_line = is_last_line


class JsonStream:
    def __init__(self, blocks: Iterable[str], name: str, line: int = 1) -> None:
        self._blocks = iter(blocks)
        self._name = name
        self._line = line
        self._text = ""
        self._at = 0

    def _read_on(self) -> bool:
        """At least doubles the text ahead, so that a long value is not tried often. False at the file's end."""
        self._line += self._text.count("\n", 0, self._at)
        rest = self._text[self._at :]
        more = []
        size = 0
        while size <= len(rest) and (block := next(self._blocks, None)) is not None:
            more.append(block)
            size += len(block)
        self._text = "".join([rest, *more])
        self._at = 0
        return size > 0

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while (ahead := self._text[self._at : self._at + 1]) not in _MARKS:
            self._at = _next_value(self._text, self._at)
            ahead = self._text[self._at : self._at + 1]
            # An empty string is in every string. A comment that is left here has no end yet.
            if ahead not in "/#`" or not self._read_on():
                return self._text[self._at : self._at + 1]
        return ahead

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                ahead = error.pos - self._at
                if not self._read_on():
                    raise self._invalid(error.msg, ahead) from None
            except RecursionError:
                raise self._invalid("it is nested too deeply") from None
            else:
                length = end - self._at
                may_go_on = isinstance(value, str) and len(self._text) - end < _LONGEST_NUMBER
                if not (may_go_on and self._read_on()):
                    self._at += length
                    return value

    def items(self) -> Iterator[Any]:
        """The values of the list that comes next."""
        for _ in self._members("[", "]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """The keys of the mapping that comes next. The caller takes each one's value."""
        for _ in self._members("{", "}"):
            key = str(self.value())
            self._expect(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        is_first = True
        while self.peek() != closing:
            if not is_first:
                self._expect(",")
            is_first = False
            yield
        self._at += 1

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting '{mark}' delimiter")
        self._at += 1

    def _invalid(self, cause: str, ahead: int = 0) -> InvalidJson:
        line = self._line + self._text.count("\n", 0, self._at + ahead)
        return InvalidJson(Location(self._name, line), cause, "\n" not in self._text[self._at :].strip())
