"""The cells of a Jupyter notebook: which one a line of its code is in, and the notebook with changed code.

A notebook is read as one script, in which each code cell follows a comment with its number and keeps its lines.
"""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from schedlab.core.errors import ExportRefused
from schedlab.sources.edits import splice

CELL_HEAD = re.compile(r"^# %% cell (\d+)$", re.MULTILINE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SPACE = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()
_AS_COMMENT = re.compile(r"[ \t]*(pass  )?# ")


def cell_head(number: int) -> str:
    return f"# %% cell {number}"


def _cells_of(code: str) -> dict[int, list[str]]:
    """The lines of each code cell, by its number."""
    parts = CELL_HEAD.split(code)
    return {int(number): _LINE.findall(text)[1:] for number, text in zip(parts[1::2], parts[2::2], strict=True)}


def cell_and_line(code: str, line: int) -> tuple[int, int]:
    """The cell that holds a line of the notebook's code, and that line counted from the top of the cell.

    >>> cell_and_line("# %% cell 1\\na = 1\\n# %% cell 3\\nb = 2\\nc = 3\\n", 5)
    (3, 2)
    """
    number = 1
    for number, lines in _cells_of(code).items():
        if line <= len(lines) + 1:
            return number, max(line - 1, 1)
        line -= len(lines) + 1
    return number, 1


def line_in_code(code: str, cell: int, line: int) -> int:
    """The inverse of `cell_and_line`."""
    return sum(len(lines) + 1 for number, lines in _cells_of(code).items() if number < cell) + line + 1


class _Value(NamedTuple):
    """A value in the notebook's JSON text."""

    key: str | None
    data: object
    start: int
    end: int


def _values_in(text: str, start: int) -> Iterator[_Value]:
    """The values of the mapping or the list whose bracket is the first at or after `start`."""
    opening = _skip(text, start)
    index = _skip(text, opening + 1)
    while text[index] not in "]}":
        key = None
        if text[opening] == "{":
            key, index = _DECODER.raw_decode(text, index)
            index = _skip(text, index)
        data, end = _DECODER.raw_decode(text, index)
        yield _Value(key, data, index, end)
        index = _skip(text, end)


def _skip(text: str, index: int) -> int:
    found = _SPACE.match(text, index)
    return found.end() if found else index


def _sources(notebook: str) -> dict[int, _Value]:
    """The `source` of each cell, by the cell's number."""
    cells = [value for value in _values_in(notebook, 0) if value.key == "cells"][-1]
    return {
        number: value
        for number, cell in enumerate(_values_in(notebook, cells.start), 1)
        for value in _values_in(notebook, cell.start)
        if value.key == "source"
    }


def line_in_file(notebook: str, cell: int, line: int) -> int:
    """The line of the .ipynb file that holds a line of a cell."""
    source = _sources(notebook)[cell]
    items = list(_values_in(notebook, source.start))[:line] if isinstance(source.data, list) else []
    return notebook.count("\n", 0, (items or [source])[-1].start) + 1


def with_code(notebook: str, name: str, old_code: str, new_code: str) -> str:
    """The notebook's text with the changed lines of its code. Every other byte stays, outputs and magics too."""
    old_cells = _cells_of(old_code)
    new_cells = _cells_of(new_code)
    if above := CELL_HEAD.split(new_code)[0]:
        first = min(new_cells)
        new_cells[first] = _LINE.findall(above) + new_cells[first]
    sources = _sources(notebook)
    changes = []
    for number, old in old_cells.items():
        if new_cells[number] != old:
            source = sources[number]
            written = _LINE.findall("".join(source.data) if isinstance(source.data, list) else str(source.data))
            lines = _changed_lines(written, old, new_cells[number], name)
            changes.append((source.start, source.end, _as_json(lines, source, notebook)))
    return splice(notebook, changes)


def _changed_lines(written: list[str], old: list[str], new: list[str], name: str) -> list[str]:
    """The cell's `written` lines were read as `old`, which lacks its magics and the blank lines at its end."""
    lines: list[str] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal":
            lines += written[start:end]
        elif end - start == new_end - new_start:
            triples = zip(written[start:end], old[start:end], new[new_start:new_end], strict=False)
            lines += [_changed_line(*triple, name) for triple in triples]
        elif [line.strip() for line in written[start:end]] == [line.strip() for line in old[start:end]]:
            lines += new[new_start:new_end]
        else:
            raise _in_magic(name)
    lines = [line if line.endswith(("\n", "\r")) else f"{line}\n" for line in [*lines, *written[len(old) :]]]
    if written and not written[-1].endswith("\n"):
        lines[-1] = lines[-1].removesuffix("\n")
    return lines


def _changed_line(written: str, old: str, new: str, name: str) -> str:
    """What surrounds the code stays, such as a `%time` before it. A shell command was read as a comment."""
    mask = _AS_COMMENT.match(old)
    if mask and old.strip() not in written and new.startswith(mask[0]):
        old = old.removeprefix(mask[0])
        new = new.removeprefix(mask[0])
    if old.strip() not in written:
        raise _in_magic(name)
    return written.replace(old.strip(), new.strip(), 1) if old.strip() else new


def _in_magic(name: str) -> ExportRefused:
    return ExportRefused(name, "The edit falls on a line with a magic or a shell command.", "Make the change by hand.")


def _as_json(lines: list[str], source: _Value, notebook: str) -> str:
    """A cell's lines, in the form and the layout of the `source` that they replace."""
    is_ascii = notebook[source.start : source.end].isascii()
    items = list(_values_in(notebook, source.start)) if isinstance(source.data, list) else []
    if not items:
        return json.dumps("".join(lines), ensure_ascii=is_ascii)
    as_written = {str(item.data): notebook[item.start : item.end] for item in items}
    opening = notebook[source.start : items[0].start]
    separator = notebook[items[0].end : items[1].start] if len(items) > 1 else "," + (opening[1:] or " ")
    texts = [as_written.get(line) or json.dumps(line, ensure_ascii=is_ascii) for line in lines]
    return opening + separator.join(texts) + notebook[items[-1].end : source.end]
