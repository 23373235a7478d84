"""JSON as a table: a list of numbers, of rows or of records; records one after another; or a mapping of columns."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.location import Location
from schedlab.logs.files import LogFile
from schedlab.logs.numbers import TEXT
from schedlab.logs.reader import CUT_SHORT, TraceBuilder
from schedlab.logs.table import Table

_SPACE = re.compile(r"\s*")


def is_json(text: str) -> bool:
    return re.match(r"\s*(\{\s*\"|\[\s*[-\d\[{\]N])", text) is not None


def not_a_log(name: str) -> InputError:
    what = "It is JSON, but not a log: it has no list of rewards, learning rates or losses."
    return InputError(name, what, "Give records with a 'step' and a 'reward', 'lr' or 'loss'.")


def read_json(file: LogFile, builder: TraceBuilder, key: str | None = None) -> Table:
    """`key` says where in the file's one mapping the records are."""
    records = []
    for record in _records(builder.decoded(file.text(), file.name), file.name, key, builder):
        if isinstance(record, list):
            titles = {2: ("step", "value"), 3: ("Wall time", "Step", "Value")}.get(len(record))
            record = dict(zip(titles or (f"column {i + 1}" for i in range(len(record))), record, strict=True))
        records.append(dict(_leaves(record if isinstance(record, dict) else {"value": record})))
    if not records and key is None:
        builder.unusable[builder.options.wanted] = not_a_log(file.name)
    names = list(islice(dict.fromkeys(name for record in records for name in record), limits.TABLE_COLUMNS))

    def load(wanted: Sequence[str], rows: int | None) -> Any:
        import pandas as pd

        columns = {name: [record.get(name, "") for record in records[:rows]] for name in wanted}
        return pd.DataFrame(columns, range(1, len(records[:rows]) + 1), dtype=TEXT)

    return Table(file.name, names, load, "record")


def _records(text: str, name: str, key: str | None, builder: TraceBuilder) -> Iterator[Any]:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    at = len(text) - len(text.lstrip())
    first = True
    while at < len(text):
        try:
            value, end = decoder.raw_decode(text, at)
        except (json.JSONDecodeError, RecursionError) as error:
            place = Location(name, getattr(error, "lineno", 1))
            if not first and "\n" not in text[at:].strip():
                builder.drop(1, CUT_SHORT, place)
                return
            what = f"This is not valid JSON: {getattr(error, 'msg', 'it is nested too deeply')}."
            raise InputError(place, what, "Download the file again, or mend that line.") from None
        end = next(_SPACE.finditer(text, end)).end()
        builder.advance(end - at)
        if first and end == len(text):
            yield from _rows(value.get(key, []) if key and isinstance(value, dict) else value)
        else:
            yield value
        at = end
        first = False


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
            yield prefix + key, (value or "").strip().encode(errors="replace").decode()
