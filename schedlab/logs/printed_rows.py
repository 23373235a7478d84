"""A block of a console log as rows of numbers: those that count, and those whose names could give them a role."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.logs import roles
from schedlab.logs.column_names import ROLLOUTS, matches, words
from schedlab.logs.digits import sampled
from schedlab.logs.line_shapes import LINE, Cells, Columns, ShapedLines, Span, by_text, rows_of, to_floats
from schedlab.logs.loggers import MMENGINE, TRAINER
from schedlab.logs.printed_line import EPOCH, RANK, TIME, PrintedLine, parse_line
from schedlab.logs.row_order import Indices
from schedlab.logs.text_blocks import Block, after_last_line
from schedlab.logs.trace import VALIDATION_LOSS
from schedlab.schedules.roles import is_learning_rate

NOT_A_NUMBER = np.inf
"""Stands for a printed nan or inf, since NaN says that a row has no such name."""
_ROLES = ("learning_rate", "loss", VALIDATION_LOSS, "reward", "length", "deviation", "success", "seconds", ROLLOUTS)
_MAY_MATTER = rb"loss|lr|learning|rew|return|score|step|it(er|r| 0|:|=)|ep(och|isode|[ :=])|update|batch|0 ?/|^-|\|"
_FORMS = {
    MMENGINE: re.compile(r"(Epoch|Iter)\(train\)"),
    TRAINER: re.compile(r"\{'loss': .{0,200}'learning_rate': .{0,2000}'epoch': '?0+[.e]"),
}
_NAME_OF = "#name of "
_MOST_NAMES = 500
_MOST_COLUMNS = 40
_LONGEST_TABLE = 20_000
_RATES_KEPT = 200
_ENDING = 10


class PrintedRows(NamedTuple):
    columns: Columns
    names: dict[str, None]
    """Of all the numbers, with or without a column."""
    counter_names: dict[str, str]
    written: dict[tuple[str, bool], list[str]]
    """Some numbers of each learning rate as they were printed, by its name and by whether their lines count."""
    logger: str
    """The one whose form the lines have, or "" if they have no known form."""
    cut_short: int | None
    """The last line's number, if it was left out."""


def before_last_table(text: str) -> int:
    """Where a block may end, so that a table of Stable-Baselines3 stays whole."""
    end = after_last_line(text)
    rule = text.rfind("\n------------", max(end - _LONGEST_TABLE, 0), end)
    return rule + 1 if rule >= 0 else end


@lru_cache(maxsize=8192)
def _has_role(name: str) -> bool:
    return any(matches(role, [name]) for role in _ROLES) or words(name) == "base lr" or roles.is_annealed(name)


@lru_cache(maxsize=8192)
def _kept(names: tuple[str, ...], chosen: frozenset[str]) -> list[str]:
    """The parts of a loss matter only in a line that has no whole one. `chosen` has shapes of names, in lower case."""
    kept = [name for name in names if _has_role(name) or name.lower().rstrip() in chosen]
    parts = [] if matches("loss", names) else matches("part of a loss", names)
    return list(dict.fromkeys(kept + parts[:4]))


def _lines_that_matter(chosen: frozenset[str]) -> re.Pattern[bytes]:
    """Finds those that may count, name a series or belong to a table."""
    named = (re.escape(name.rpartition("/")[2].encode("latin_1")) for name in sorted(chosen))
    return re.compile(b"|".join([_MAY_MATTER, *named]))


def printed_rows(chosen: frozenset[str], block: Block) -> PrintedRows:
    lines = ShapedLines(block.text, _lines_that_matter(chosen))
    parsed, kinds, row_of = _parsed(lines)
    is_cut = block.is_last and _is_cut_short(lines, parsed, kinds)
    if is_cut:
        parsed.append(PrintedLine())
        kinds = np.append(kinds[:-1], len(parsed) - 1)
    columns: Columns = {}
    written = {}
    counts = np.array([not set(each.counters) <= {RANK, TIME} for each in parsed])
    spans = [_spans(each, chosen) for each in parsed]
    for name, own, cells in _named_cells(lines, spans, kinds):
        if name in columns or len(columns) < _MOST_COLUMNS or name.startswith("#"):
            columns.setdefault(name, np.full(len(kinds), np.nan))[row_of[own]] = _numbers(name, cells)
        if is_learning_rate(name):
            is_counted = counts[kinds[own]]
            written[name, True] = _some(cells[is_counted])
            written[name, False] = _some(cells[~is_counted])
    is_filled = np.zeros(len(kinds), bool)
    for values in columns.values():
        is_filled |= ~np.isnan(values)
    columns[LINE] = block.line + np.arange(len(kinds), dtype=float)
    return PrintedRows(
        rows_of(columns, is_filled),
        _names(lines, parsed, kinds),
        {counter: name for each in reversed(parsed) for counter, name in each.counter_names.items()},
        written,
        next((name for name, form in _FORMS.items() if any(map(form.search, lines.shapes))), ""),
        block.line + len(kinds) - 1 if is_cut else None,
    )


def _some(cells: Cells) -> list[str]:
    return [cell.decode() for cell in cells[sampled(len(cells), _RATES_KEPT)].tolist()]


def _parsed(lines: ShapedLines) -> tuple[list[PrintedLine], Indices, Indices]:
    """The kinds of lines, each line's kind, and the line of its row. A table is one row, at the rule above it."""
    alone = [parse_line(shape) for shape in lines.shapes]
    numbers = np.arange(len(lines.shape_of))
    in_table = lines.where([each.is_in_table for each in alone])
    if not in_table.any():
        return alone, lines.shape_of, numbers
    heads = np.maximum.accumulate(np.where(lines.where([each.section is not None for each in alone]), numbers, 0))
    rules = np.maximum.accumulate(np.where(lines.where([each.section == "" for each in alone]), numbers, -1))
    pairs, kinds = lines.with_neighbours(np.where(in_table, lines.shape_of[heads], -1))
    parsed = [
        parse_line(lines.shapes[own], alone[head].section or "") if head >= 0 else alone[own] for own, head in pairs
    ]
    return parsed, kinds, np.where(in_table & (rules >= 0), rules, numbers)


def _is_cut_short(lines: ShapedLines, parsed: list[PrintedLine], kinds: Indices) -> bool:
    """Whether a last line with no newline ends in a number, and no whole line is just like it."""
    last = lines.shapes[lines.shape_of[-1]]
    figures = parsed[kinds[-1]].figures.values()
    ends = [span[1] for span in (*parsed[kinds[-1]].counters.values(), *(figure.value for figure in figures))]
    if not ends or last[max(ends) :].strip("eE+-."):
        return False
    ending = last[-_ENDING:]
    whole = [lines.shapes[shape] for shape in np.unique(lines.shape_of[:-1]).tolist()]
    return bool(whole) and not any(shape.rstrip().endswith(ending) for shape in whole)


def _spans(parsed: PrintedLine, chosen: frozenset[str]) -> dict[str, Span]:
    """A name with digits stands for several, so it is cut out of the lines as well."""
    kept = _kept(tuple(parsed.figures), chosen)
    if not kept and set(parsed.counters) <= {RANK, TIME}:
        return {}
    spans = dict(parsed.counters)
    for name in kept:
        spans[name] = parsed.figures[name].value
        if "0" in name:
            spans[_NAME_OF + name] = parsed.figures[name].name
    return spans


def _named_cells(
    lines: ShapedLines, spans: list[dict[str, Span]], kinds: Indices
) -> Iterator[tuple[str, Indices, Cells]]:
    """Each name as it was printed, with the lines that have it and their numbers."""
    found = {name: (own, cells) for name, own, cells in lines.cells(spans, kinds) if len(own)}
    for name, (own, cells) in found.items():
        if _NAME_OF + name in found:
            _, printed = found[_NAME_OF + name]
            for text, rows in islice(by_text(printed), _MOST_COLUMNS):
                yield name[: len(name.rstrip()) - len(text)] + text, own[rows], cells[rows]
        elif not name.startswith(_NAME_OF):
            yield name, own, cells


def _numbers(name: str, cells: Cells) -> Floats:
    if name == TIME:
        digits = cells.view(np.uint8).reshape(len(cells), -1) - float(ord("0"))
        seconds: Floats = digits @ np.array([36_000, 3600, 0, 600, 60, 0, 10, 1])
        return seconds
    if name.startswith("#"):
        return to_floats(cells, "." if name == EPOCH else "")
    return np.nan_to_num(to_floats(cells), nan=NOT_A_NUMBER)


def _names(lines: ShapedLines, parsed: list[PrintedLine], kinds: Indices) -> dict[str, None]:
    """The names of the figures, with the digits that one line of each kind has."""
    a_line = np.zeros(len(parsed), np.intp)
    a_line[kinds] = np.arange(len(kinds))
    names: dict[str, None] = {}
    for kind in np.unique(kinds).tolist():
        each = parsed[kind]
        for name, figure in each.figures.items():
            names[each.prefix + lines.text(a_line[kind], figure.name) if "0" in name else name] = None
    return dict.fromkeys(islice(names, _MOST_NAMES))
