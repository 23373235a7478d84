"""Edits of a user's text. Every change to a script, a config or a launch script is applied here."""

from collections.abc import Iterable
from itertools import accumulate
from typing import AnyStr, NamedTuple

from schedlab.core.errors import ExportRefused
from schedlab.sources.spans import Span


class Edit(NamedTuple):
    """New text for a range of a file. An empty range inserts, and an empty text deletes."""

    span: Span
    text: str

    @property
    def file(self) -> str:
        return self.span.file


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The text of one file after its edits, whose ranges are all counted in the text as it is now.

    >>> apply_edits("é = 1\\nlr = 2\\n", [Edit(Span("a.py", 2, 5, 2, 6), "3"), Edit(Span("a.py", 1, 5, 1, 6), "10")])
    'é = 10\\nlr = 3\\n'
    """
    data = text.encode()
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    edits = list(edits)
    try:
        changes = [
            (starts[span.line - 1] + span.column, starts[span.end_line - 1] + span.end_column, new.encode())
            for span, new in edits
        ]
        return splice(data, changes).decode()
    except (IndexError, UnicodeError):
        raise ExportRefused(edits[0].file, "An edit does not fit this file's text.", "Open the file again.") from None


def splice(text: AnyStr, changes: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """The text with each `text[start:end]` replaced. Insertions at one point keep their order."""
    pieces = [text[:0]]
    done = 0
    for start, end, new in sorted(changes, key=lambda change: change[0]):
        pieces.append(text[done:start] + new)
        done = max(done, end)
    pieces.append(text[done:])
    return text[:0].join(pieces)


def span_of(file: str, text: str, start: int, end: int) -> Span:
    """The range `text[start:end]`, in lines and columns."""
    return Span(file, *_line_and_column(text, start), *_line_and_column(text, end))


def _line_and_column(text: str, index: int) -> tuple[int, int]:
    # One more character tells whether `index` lies between the two halves of a Windows line end.
    lines = (text[:index] + (text[index : index + 1] or " ")).encode().splitlines(keepends=True)
    return len(lines), len(lines[-1]) - len((text[index : index + 1] or " ").encode())


def edits_between(file: str, old: str, new: str) -> list[Edit]:
    """The one edit that turns `old` into `new`, or none if they are the same.

    >>> edits_between("a.yaml", "a: 1\\nlr: 0.1\\n", "a: 1\\nlr: 0.25\\n")
    [Edit(span=Span(file='a.yaml', line=2, column=6, end_line=2, end_column=7), text='25')]
    """
    if old == new:
        return []
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    return [Edit(span_of(file, old, head, len(old) - tail), new[head : len(new) - tail])]


def _shared_start(one: str, other: str) -> int:
    """How many characters both begin with."""
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
