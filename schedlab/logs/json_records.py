"""JSON as a table: a list of numbers, of rows or of records; records one after another; or a mapping of columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.location import Location
from schedlab.logs.files import LogFile
from schedlab.logs.json_stream import InvalidJson, JsonStream, from_first_value
from schedlab.logs.reader import CUT_SHORT, TraceBuilder
from schedlab.logs.row_order import Indices
from schedlab.logs.table import Table
from schedlab.logs.text_blocks import Block, parsed_blocks

_ONE_A_LINE = re.compile(r"\s*[\[{][^\r\n]*[\]}][ \t]*[\r\n]\s*[\[{/#]")
_RECORDS_AT_ONCE = 20_000


class _Records(NamedTuple):
    """Some records, by column."""

    size: int
    columns: dict[str, tuple[Indices, Any]]
    """The records that have a name, and their cells as an Arrow array."""
    cut_short: Location | None = None


def is_json(text: str) -> bool:
    """A console log may begin with a time or a count in brackets."""
    text = from_first_value(text)
    if re.match(r"\s*\[[^\[\]{}\"\n]*\][^\n]*[A-Za-z]|\s*\[\d+[-/:]\d", text):
        return False
    return re.match(r"\s*(\{\s*\"|\[\s*([-\d\[{\]]|NaN))", text) is not None


def not_a_log(name: str) -> InputError:
    what = "It is JSON, but not a log: it has no list of rewards, learning rates or losses."
    return InputError(name, what, "Give records with a 'step' and a 'reward', 'lr' or 'loss'.")


def read_json(file: LogFile, builder: TraceBuilder) -> Table:
    file.check_lines(limits.LOG_RECORDS, of_records=True)
    if _ONE_A_LINE.match(from_first_value(file.start.text)):
        parts = list(parsed_blocks(file, "JSON", partial(_of_lines, file.name), builder, _before_last_record))
    else:
        parts = list(_of_document(_stream(file, builder)))
    for part in parts:
        if part.cut_short:
            builder.drop(1, CUT_SHORT, part.cut_short)
    if not any(part.size for part in parts):
        builder.unusable[builder.options.wanted] = not_a_log(file.name)
    return _table(file.name, parts)


def read_history(file: LogFile, builder: TraceBuilder, key: str) -> tuple[Table, dict[str, str]]:
    """The records under one key of the file's mapping, and the single values beside them."""
    file.check_lines(limits.LOG_RECORDS, of_records=True)
    stream = _stream(file, builder)
    parts: list[_Records] = []
    beside = {}
    for name in stream.keys():  # noqa: SIM118
        if name == key and stream.peek() == "[":
            parts = list(_batches(stream.items()))
        else:
            beside[name] = stream.value()
    return _table(file.name, parts), dict(_leaves(beside))


def _stream(file: LogFile, builder: TraceBuilder) -> JsonStream:
    """A file that is one value is written anew as a whole, so nothing of it is kept for the next time."""
    return JsonStream(parsed_blocks(file, None, lambda block: block.text, builder, len), file.name)


def _before_last_record(text: str) -> int:
    return max(text.rfind("\n{"), text.rfind("\n[")) + 1 or text.rfind("\n") + 1


def _of_lines(name: str, block: Block) -> _Records:
    stream = JsonStream([block.text], name, block.line)
    return _remaining(stream, [], may_be_cut=block.is_last)


def _of_document(stream: JsonStream) -> Iterator[_Records]:
    while stream.peek() == "[":
        yield from _batches(stream.items())
    if stream.peek():
        first = stream.value()
        yield _remaining(stream, [first], may_be_cut=True) if stream.peek() else _by_column(_rows(first))


def _remaining(stream: JsonStream, records: list[Any], may_be_cut: bool) -> _Records:
    """These records and the rest of the stream's. A half-written last one is left out."""
    try:
        while stream.peek():
            records.append(stream.value())
    except InvalidJson as error:
        if not (may_be_cut and error.is_last_line):
            raise
        return _by_column(records)._replace(cut_short=error.location)
    return _by_column(records)


def _batches(records: Iterator[Any]) -> Iterator[_Records]:
    while batch := list(islice(records, _RECORDS_AT_ONCE)):
        yield _by_column(batch)


def _by_column(records: Sequence[Any]) -> _Records:
    import pyarrow as pa

    rows = defaultdict(list)
    cells = defaultdict(list)
    for row, record in enumerate(records):
        for name, cell in _named(record):
            rows[name].append(row)
            cells[name].append(cell)
    names = islice(rows, limits.TABLE_COLUMNS)
    return _Records(len(records), {name: (np.array(rows[name]), pa.array(cells[name], pa.string())) for name in names})


def _named(record: Any) -> Iterable[tuple[str, str]]:
    if isinstance(record, list):
        titles = {2: ("step", "value"), 3: ("Wall time", "Step", "Value")}.get(len(record))
        record = dict(zip(titles or (f"column {i + 1}" for i in range(len(record))), record, strict=True))
    return _leaves(record if isinstance(record, dict) else {"value": record})


def _table(name: str, parts: Sequence[_Records]) -> Table:
    names = dict.fromkeys(column for part in parts for column in part.columns)

    def load(wanted: Sequence[str], rows: int | None) -> Any:
        import pandas as pd
        import pyarrow as pa

        columns = {column: pa.chunked_array([_cells(part, column) for part in parts], pa.string()) for column in wanted}
        frame = pa.table(columns).slice(0, rows).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
        frame.index += 1
        return frame

    return Table(name, list(islice(names, limits.TABLE_COLUMNS)), load, "record")


def _cells(part: _Records, name: str) -> Any:
    """A cell for each record, which is empty where the record lacks the name."""
    import pyarrow as pa

    rows, cells = part.columns.get(name, (np.empty(0, np.intp), pa.array([], pa.string())))
    places = np.full(part.size, len(rows))
    places[rows] = np.arange(len(rows))
    return pa.concat_arrays([cells, pa.array([""], pa.string())]).take(places)


def _rows(whole: Any) -> list[Any]:
    """The rows of a file that is one value."""
    if isinstance(whole, list):
        return whole
    if not isinstance(whole, dict) or {"training_iteration", "timestamp"} & set(whole):
        return [whole]
    lists = {key: cells for key, cells in whole.items() if isinstance(cells, list) and cells}
    longest = max(lists.values(), key=len, default=[])
    if longest and isinstance(longest[0], dict):
        return longest
    # A shorter list was logged at other moments, so its values do not belong in these rows.
    columns = {key: cells for key, cells in lists.items() if len(cells) >= len(longest) - 1}
    if not columns:  # pandas numbers a column's cells.
        numbered = {key: cells for key, cells in whole.items() if isinstance(cells, dict) and "0" in cells}
        columns = {key: list(cells.values()) for key, cells in numbered.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values())]


def _leaves(record: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth < 6 and key != "config":
            yield from _leaves(value, f"{prefix}{key}/", depth + 1)
        elif isinstance(value, str) or value is None:
            cell = (value or "").strip()
            yield prefix + key, cell if cell.isascii() else cell.encode(errors="replace").decode()
