"""Delimited text as a table: where its header and rows are, whatever stands around them. Arrow reads the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.location import Location
from schedlab.logs.column_names import matches, names_a_series, words
from schedlab.logs.files import HEAD, LogFile
from schedlab.logs.numbers import MISSING, TEXT, is_number
from schedlab.logs.reader import CUT_SHORT, TraceBuilder
from schedlab.logs.table import Table
from schedlab.logs.text_blocks import Block, after_last_line, parsed_blocks
from schedlab.logs.trace import Ambiguous

_DELIMITERS = "\t;|, "
_NO_DELIMITER = "\x1f"
_COMMENT = re.compile(r"^[ \"]*#(?![\"]?($|[,;\t|])|N/A|[A-Z/0]+[!?]).*", re.MULTILINE)
"""Not a column named #, nor a spreadsheet's error."""
_LINES_TO_LOOK_AT = 60
_MOST_LINES_IN_A_CELL = 1000


class Layout(NamedTuple):
    delimiter: str
    skip: int
    """Lines before the first row."""
    header: list[str] | None
    width: int


def _is_row(cells: Sequence[str]) -> bool:
    return any(is_number(cell) or cell.strip().lower() == "nan" for cell in cells)


def _is_header(cells: Sequence[str]) -> bool:
    return not _is_row(cells) and any(cell.strip().lower() not in MISSING for cell in cells)


def _is_known_header(cells: Sequence[str]) -> bool:
    """Whether it names a series, rather than only mentioning one as a title may."""
    return _is_header(cells) and names_a_series([cell for cell in cells if len(cell.split()) < 4])


def _likeness(cells: Sequence[str]) -> tuple[int, bool, bool]:
    """How much a line looks like the header, rather than a title above it or units below it."""
    return sum(map(bool, cells)), _is_known_header(cells), bool(matches("step", cells))


def _single_spaced(text: str) -> str:
    return re.sub(r"(?m)^ | (?=\r?$)", "", re.sub(r"[ \t]+", " ", text))


def _split(text: str, delimiter: str) -> Any:
    if delimiter == " ":
        text = _single_spaced(text)
    return csv.reader(io.StringIO(text.replace("\0", ""), newline=None), delimiter=delimiter, skipinitialspace=True)


def _filled(rows: Any) -> Iterator[tuple[int, list[str]]]:
    for cells in rows:
        if cells and (cells[0].strip() or "".join(cells).strip()) and not _COMMENT.match(cells[0]):
            yield rows.line_num, cells


@lru_cache(maxsize=4)
def find_layout(text: str) -> Layout | None:
    """The delimiter under which a header stands over rows of its own width; failing that, bare rows of numbers."""
    best: tuple[tuple[bool, int, bool, int], Layout] | None = None
    for delimiter in _DELIMITERS + _NO_DELIMITER:
        try:
            lines = list(islice(_filled(_split(text, delimiter)), _LINES_TO_LOOK_AT))
        except csv.Error:
            continue
        widths = Counter(len(cells) for _, cells in lines if _is_row(cells))
        if not widths:
            continue
        width, count = max(widths.items(), key=lambda pair: pair[1])
        first = next(i for i, (_, cells) in enumerate(lines) if len(cells) == width and _is_row(cells))
        # A title with a date or a number in it looks like a row, until the header follows.
        while titled := [i for i in range(first + 1, min(first + 4, len(lines) - 1)) if _is_known_header(lines[i][1])]:
            if any(_is_known_header(cells) and len(cells) >= width for _, cells in lines[:first] if cells[-1]):
                break
            first = titled[0] + 1
        if (width == 1) != (delimiter == _NO_DELIMITER) or 2 * count <= len(lines) - first - 1:
            continue
        if lines[first][1][0].strip().endswith(":") or lines[first][1][0] == "-":  # YAML's keys and items
            continue
        above = [(n, cells) for n, cells in lines[:first] if _is_header(cells) and len(cells) >= min(width, 2)]
        if above:
            line, header = max(reversed(above), key=lambda row: _likeness(row[1]))
            layout = Layout(delimiter, line, [name.strip() for name in header], len(header))
        elif 2 * count > len(lines) - first and all(
            is_number(c) or c.strip().lower() in MISSING for c in lines[first][1]
        ):
            layout = Layout(delimiter, next(n for n, cells in lines if _is_row(cells)) - 1, None, width)
        else:
            continue
        # "step,reward" is no header for one column of decimal commas, though "1,5" could be such a cell.
        # And a line that is only one name, under a title with a comma, is the header of such a column.
        known = layout.header is not None and _is_known_header(layout.header)
        score = (layout.header is not None, layout.skip if known else 0, width > 1, count)
        if best is None or score > best[0]:
            best = score, layout
    return best[1] if best else None


def is_printout(text: str) -> bool:
    """Whether what passes for a table is a program's messages: words or boxes, with few rows that fit a header."""
    layout = find_layout(text)
    if layout is None or layout.delimiter not in " |":
        return False
    lines = islice(_filled(_split(text, layout.delimiter)), _LINES_TO_LOOK_AT)
    rows = [cells for line, cells in lines if line > layout.skip and any(map(str.isalnum, "".join(cells)))]
    fitting = [cells for cells in rows if len(cells) == layout.width and _is_row(cells)]
    return len(fitting) < 0.8 * len(rows)


def read_delimited(file: LogFile, builder: TraceBuilder, layout: Layout | None = None) -> Table:
    file.check_lines(limits.TABLE_LINES)
    text = builder.decoded(file.start, file.name)
    layout = layout or find_layout(text)
    if layout is None:
        what = f"It holds no rows of numbers, so no {builder.options.noun_of(builder.options.wanted).many}."
        raise InputError(file.name, what, "Let the run finish some episodes first.")
    if layout.header is None:
        return _headless(file, builder, layout)
    titles = [title or f"column {index + 1}" for index, title in enumerate(layout.header)]
    if len(titles) > limits.TABLE_COLUMNS:
        what = f"It has more than the limit of {limits.TABLE_COLUMNS:,} columns."
        raise InputError(file.name, what, "Keep the columns of steps and values.")
    names = [f"{title} (column {i + 1})" if title in titles[:i] else title for i, title in enumerate(titles)]
    return Table(file.name, names, partial(_load, file, layout._replace(header=names), builder))


class _Part(NamedTuple):
    cells: Any
    """The wanted cells of a block's rows, or None if it has no row."""
    cut_short: Location | None


def _load(file: LogFile, layout: Layout, builder: TraceBuilder, wanted: Sequence[str], rows: int | None) -> Any:
    import pandas as pd

    frames = [pd.DataFrame(columns=list(wanted), dtype=TEXT)]
    # A look at the first rows is not the read that the user is told about.
    told = builder if rows is None else builder.silent()
    key = (*wanted, layout.delimiter, layout.skip, *(layout.header or ()))
    for part in parsed_blocks(file, key, partial(_part, file.name, layout, wanted), told, _end_of_rows):
        if part.cut_short:
            told.drop(1, CUT_SHORT, part.cut_short)
        if part.cells is not None:
            frames.append(part.cells)
        if rows is not None and sum(map(len, frames)) >= rows:
            break
    return pd.concat(frames[1:] or frames).iloc[:rows]


def _end_of_rows(text: str) -> int:
    """A quoted cell may go on over several lines."""
    end = whole = after_last_line(text)
    quotes = text.count('"', 0, end) if '"' in text else 0
    for _ in range(_MOST_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return end
        start = text.rfind("\n", 0, end - 1) + 1
        quotes -= text.count('"', start, end)
        end = start
    return whole


def _part(name: str, layout: Layout, wanted: Sequence[str], block: Block) -> _Part:
    """The rows below the header. A half-written last one is left out."""
    text = block.text
    line = block.line
    if line <= layout.skip:
        text = "".join(text.split("\n", layout.skip + 1 - line)[layout.skip + 1 - line :])
        line = layout.skip + 1
    if "#" in text:
        text = _COMMENT.sub("", text)
    cut_short = None
    if not text.endswith("\n"):
        whole, newline, last = text.rpartition("\n")
        if last.strip() and _is_cut_short(last, whole[-HEAD:].splitlines()[-20:], layout):
            cut_short = Location(name, line + text.count("\n"))
            text = whole + newline
    if not text.strip():
        return _Part(None, cut_short)
    cells = _parsed(text if text.endswith("\n") else text + "\n", line, name, layout, wanted)
    filled = (cells != "").any(axis=1)
    return _Part(cells if filled.all() else cells[filled], cut_short)


def _parsed(block: str, line: int, name: str, layout: Layout, wanted: Sequence[str]) -> Any:
    """The wanted cells of a block's rows. Arrow takes those of the usual width, and sets the others aside."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.csv

    names = layout.header or []
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[line + row.number - 1] = row.text
        return "skip"

    if layout.delimiter == " ":
        block = _single_spaced(block)
    elif f'{layout.delimiter} "' in block:
        block = block.replace(f'{layout.delimiter} "', f'{layout.delimiter}"')
    data = block.encode() + b"\n"  # This empty row is missing from the result if a quote stays open.
    table = pa.csv.read_csv(
        pa.py_buffer(data),
        pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        pa.csv.ParseOptions(delimiter=layout.delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted),
    )
    last = line + len(table) + len(uneven) - 1
    if last in uneven or any(table.slice(len(table) - 1).to_pylist()[0].values()):
        raise InputError(Location(name, last), "A quote opens and never closes.", "Mend that row.")
    cells = table.slice(0, len(table) - 1).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    cells.index = pd.RangeIndex(line, last).difference(list(uneven))
    if uneven:
        picked = [names.index(title) for title in wanted]
        rows = {number: _evened(text, Location(name, number), layout) for number, text in uneven.items()}
        others = pd.DataFrame([[row[i] for i in picked] for row in rows.values()], list(rows), list(wanted), dtype=TEXT)
        cells = pd.concat([cells, others]).sort_index()
    return cells.apply(lambda column: column.str.strip()) if " " in block and len(cells) else cells


def _evened(row: str, where: Location, layout: Layout) -> list[str]:
    """A short row's last cells are empty. A long one may end in stray delimiters, or be a line of words."""
    width = len(layout.header or [])
    try:
        cells: list[str] = next(_split(row, layout.delimiter), [])
    except csv.Error as error:
        raise InputError(where, f"The row is broken: {error}.", "Check its quotes.") from None
    if "".join(cells[width:]).strip() and _is_row(cells):
        what = f"The row has {len(cells)} cells, and the table has {width} columns."
        raise InputError(where, what, "If its numbers have commas in them, quote them or use semicolons between cells.")
    return cells + [""] * (width - len(cells))


def _is_cut_short(last: str, before: Sequence[str], layout: Layout) -> bool:
    """Whether a last line with no newline is unlike the whole rows before it."""
    if last.count('"') % 2:
        return True
    try:
        *rows, cells = (cells for _, cells in _filled(_split("\n".join([*before, last]), layout.delimiter)))
    except (csv.Error, ValueError):
        return False
    rows = [row for row in rows if _is_row(row)]
    if len(cells) < min(layout.width, Counter(map(len, rows)).most_common(1)[0][0] if rows else layout.width):
        return True
    end = cells[-1].strip()
    ends = [row[-1].strip() for row in rows if len(row) == len(cells)]
    if re.fullmatch(r"-|-?[\d.,]+[.,eE][+-]?", end) and not any(map(MISSING.__contains__, ends)):
        return not any(other.endswith(".") for other in ends)
    if len(ends) < 3 or not all(map(is_number, [*ends, end])):
        return False
    if matches("step", (layout.header or [])[-1:]) and all(cell.isdecimal() for cell in [*ends, end]):
        in_order = [(len(cell), cell) for cell in ends]
        return in_order == sorted(in_order) and len(end) < len(ends[-1])
    decimals = {len(re.sub(r"^[^.,]*", "", cell)) for cell in ends}
    return len(ends) >= 10 and len(decimals) == 1 and len(re.sub(r"^[^.,]*", "", end)) < min(decimals) > 3


def _headless(file: LogFile, builder: TraceBuilder, layout: Layout) -> Table:
    """Numbers with no header: a list of values, or steps beside values."""
    lines = [line for line in file.start.text.splitlines()[layout.skip :] if line.strip()][:200]
    if len(lines) == 1 or (layout.width > 2 and len({line.count(layout.delimiter) for line in lines[:50]}) > 1):
        spaced = re.search(r"\d[;\s]+[-+\d]", lines[0]) is not None
        text = " ".join(file.text().text.splitlines()[layout.skip :])
        cells = [cell for cell in re.split(r"[;\s]+" if spaced else r"[,;\s]+", text) if cell]
        return Table.of(file.name, {_name_of_numbers(file, builder): cells}, "number")
    noun = builder.options.noun_of(builder.options.wanted)
    firsts = [line.split(layout.delimiter)[0].strip() for line in lines]
    whole = all(cell.isdecimal() and len(cell) < 19 for cell in firsts)
    rising = whole and all(int(a) < int(b) for a, b in pairwise(firsts))
    if layout.delimiter == "," and all(re.fullmatch(r"[+\-−]?\d+(,\d+)?", line.strip()) for line in lines):
        if rising and builder.options.decimal is None:
            what = f"{lines[0].strip()!r} could be a step and a {noun.one}, or one number with a decimal comma."
            hint = Hint("Add a header, or give the decimal mark with ", Option("decimal"), ".")
            raise Ambiguous(file.name, what, hint, "decimal", ",.")
        if builder.options.decimal != ".":
            layout = layout._replace(delimiter=_NO_DELIMITER, width=1)
    header = [""] * layout.width
    if layout.width == 1 or (layout.width == 2 and rising):
        header = ["step", _name_of_numbers(file, builder)][-layout.width :]
    return read_delimited(file, builder, layout._replace(header=header))


def _name_of_numbers(file: LogFile, builder: TraceBuilder) -> str:
    """What numbers with no header are: as the user calls them, as the file is called, or what they were given for."""
    options = builder.options
    if chosen := getattr(options, options.wanted):
        return str(chosen)
    ending = words(file.path.stem).split()[-3:]
    names = [" ".join(ending[first:]) for first in range(len(ending))] if options.noun is None else []
    for series in ("loss", "learning_rate", "reward"):
        if named := matches(series, names):
            what = f"The numbers have no header. By the file's name they are {options.noun_of(series).some}."
            builder.note("series-assumed", what)
            return named[0]
    if not options.is_asked_for:
        mend = "Write 'reward', 'lr' or 'loss' in a line above them, or put that word at the end of the file's name."
        raise InputError(file.name, "The numbers have no header, and nothing says what they are.", mend)
    builder.note(
        "series-assumed", f"The numbers have no header, and are taken as {options.noun_of(options.wanted).some}."
    )
    return options.wanted
