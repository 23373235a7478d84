"""The lines of a console log, sorted into shapes so that they need not be parsed one by one.

A line's shape is the line with every digit set to 0. A million lines have few shapes, and a shape has its numbers in
the same places as its lines. So each shape is parsed once, and the numbers are cut out of all its lines together.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from schedlab.core.arrays import Floats
from schedlab.logs.numbers import finite
from schedlab.logs.row_order import Indices

Span = tuple[int, int]
Cells = NDArray[np.bytes_]
Columns = dict[str, Floats]
"""Rows of numbers, by the name of each column. A row that lacks one has NaN there."""
LINE = "#line"
"""The column of each row's line number."""
_WIDEST_CELL = 400
_GLANCE = 1 << 15
"""So many bytes show whether a block has more than a few shapes."""
_FEW_SHAPES = 60
_DIGITS_KEPT = 4
"""With four, a number still differs from a group of thousands."""
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_ESCAPE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_LOOK_ALIKES = {
    "\N{NO-BREAK SPACE}": " ",
    "\N{MINUS SIGN}": "-",
    "\N{FULLWIDTH COLON}": ":",
    "\N{FULLWIDTH COMMA}": ", ",
}


class ShapedLines:
    """A block of text, without its colours."""

    def __init__(self, text: str, matters: re.Pattern[bytes] | None = None) -> None:
        """With `matters`, fewer shapes are told apart, for a log whose lines can be of any kind.

        A shape in whose lower case it is not found is then an empty line, and a long run of digits may be shortened.
        """
        if "\x1b" in text:
            text = _ESCAPE.sub("", text)
        for odd, plain in () if text.isascii() else _LOOK_ALIKES.items():
            text = text.replace(odd, plain)
        self._data = text.encode(errors="replace") + b"\n"
        self._bytes = np.frombuffer(self._data + bytes(_WIDEST_CELL), np.uint8)
        self._places: Indices | None = None
        """Where each byte of the shapes is in the data, if they are shortened."""
        shaped = self._data.translate(_ZEROS)
        if matters and len(set(shaped[:_GLANCE].split(b"\n"))) > _FEW_SHAPES:
            shaped, self._places = _shortened(shaped)
        self._ends = np.flatnonzero(np.frombuffer(shaped, np.uint8) == ord("\n"))
        self._starts = np.append(0, self._ends[:-1] + 1)
        lines = shaped[:-1].split(b"\n")
        numbers = dict.fromkeys(lines, 0)
        kept = [shape for shape in numbers if matters is None or matters.search(shape.lower())]
        numbers.update((shape, number) for number, shape in enumerate(kept, 1))
        self.shapes = ["", *(shape.decode("latin_1") for shape in kept)]
        """Each with one character for each byte."""
        self.shape_of: Indices = np.fromiter(map(numbers.__getitem__, lines), np.intp, len(lines))
        """For each line. The last is what follows the last newline, and so is empty or may be half written."""

    def _in_data(self, places: Indices) -> Indices:
        return places if self._places is None else self._places[places]

    def text(self, row: int, span: Span | None = None) -> str:
        first = self._starts[row]
        start, end = self._in_data(first + np.array(span or (0, self._ends[row] - first)))
        return self._data[start:end].decode(errors="replace")

    def where(self, flags: Sequence[bool]) -> NDArray[np.bool_]:
        """For each line, its shape's flag."""
        return np.array(flags, bool)[self.shape_of]

    def with_neighbours(self, neighbours: Indices) -> tuple[list[tuple[int, int]], Indices]:
        """The kinds of lines, where another line's shape matters too. `neighbours` has that shape, or -1, for each.

        It gives the pairs of shapes that occur, and each line's place among them.
        """
        count = len(self.shapes)
        if neighbours.max() < 0:
            return [(shape, -1) for shape in range(count)], self.shape_of
        codes, kinds = np.unique((neighbours.astype(np.int64) + 1) * count + self.shape_of, return_inverse=True)
        return [(code % count, code // count - 1) for code in codes.tolist()], kinds

    def cells(self, spans: Sequence[Mapping[str, Span]], kinds: Indices) -> Iterator[tuple[str, Indices, Cells]]:
        """Each name in the spans of any kind of line, with the lines that have it and their text there."""
        tables: dict[str, list[tuple[int, int, int]]] = {}
        for kind, named in enumerate(spans):
            for name, (start, end) in named.items():
                tables.setdefault(name, []).append((kind, start, end))
        for name, table in tables.items():
            own, starts, ends = np.array(table).T
            places = np.full(len(spans), -1)
            places[own] = np.arange(len(own))
            rows = np.flatnonzero(places[kinds] >= 0)
            places = places[kinds[rows]]
            starts = self._in_data(self._starts[rows] + starts[places])
            widths = np.minimum(self._in_data(self._starts[rows] + ends[places]) - starts, _WIDEST_CELL)
            width = int(widths.max(initial=1))
            letters = sliding_window_view(self._bytes, width)[starts]
            if widths.min(initial=width) < width:
                letters *= np.tri(width + 1, width, -1, np.uint8)[widths]
            yield name, rows, letters.view(f"S{width}")[:, 0]


def _shortened(shaped: bytes) -> tuple[bytes, Indices]:
    """Floats in full differ in length from line to line. Each run of digits keeps its first few, with their places."""
    letters = np.frombuffer(shaped, np.uint8)
    is_digit = letters == ord("0")
    is_late = is_digit.copy()
    is_late[:_DIGITS_KEPT] = False
    for back in range(1, _DIGITS_KEPT + 1):
        is_late[back:] &= is_digit[:-back]
    places = np.flatnonzero(~is_late)
    return letters[places].tobytes(), places


def shape_of(text: str) -> str:
    return text.encode(errors="replace").translate(_ZEROS).decode("latin_1")


def to_floats(cells: Cells, comma: str = ".") -> Floats:
    """The cells' numbers. A comma stands for `comma`, unless the number has a point as well."""
    if b"," in cells.tobytes():
        has_point = np.char.find(cells, b".") >= 0
        has_several = np.char.count(cells, b",") > 1
        plain = np.char.replace(cells, b",", b"")
        cells = np.where(has_point | has_several, plain, np.char.replace(cells, b",", comma.encode()))
    with np.errstate(over="ignore"):
        return finite(cells.astype(float))


def by_text(cells: Cells) -> Iterator[tuple[str, Indices]]:
    """Each text among the cells, in the order in which they first come, with the cells that have it."""
    if np.all(cells == cells[0]):
        yield cells[0].decode(errors="replace"), np.arange(len(cells))
        return
    _, kinds, counts = np.unique(cells, return_inverse=True, return_counts=True)
    groups = np.split(np.argsort(kinds, kind="stable"), np.cumsum(counts)[:-1])
    for group in sorted(groups, key=lambda group: group[0]):
        yield cells[group[0]].decode(errors="replace"), group


def joined(parts: Iterable[Columns]) -> Columns:
    """The rows of several blocks. Blocks that nobody else holds are let go of column by column."""
    blocks = [dict(part) for part in parts]
    lengths = [len(block[LINE]) for block in blocks]
    columns = {LINE: np.empty(0)}
    for name in dict.fromkeys(name for block in blocks for name in block):
        pairs = zip(blocks, lengths, strict=True)
        columns[name] = np.concatenate([b.pop(name) if name in b else np.full(length, np.nan) for b, length in pairs])
    return columns


def rows_of(columns: Columns, rows: NDArray[np.bool_]) -> Columns:
    return columns if rows.all() else {name: values[rows] for name, values in columns.items()}
