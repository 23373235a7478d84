"""The summaries in a block of what `mlagents-learn` prints, in old releases and new."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from schedlab.logs.line_shapes import LINE, Columns, ShapedLines, Span, by_text, to_floats
from schedlab.logs.text_blocks import Block, after_last_line

# The trainer always prints decimals, so "0." is a number cut short and not one that ends its sentence.
_NUMBER = r"(-?\d+[.,]\d+(?:e[+-]?\d+)?|-?\d+e[+-]?\d+|-?\d+(?=\.\s+[A-Z])|-?nan|-?inf)"
_STEP = (
    r"(?:(?P<behavior>[^\s:\]][^\n:\]]{0,99})[.:] +)?Step:\s+(?P<step>\d{1,15})\.\s+"
    r"(?:Time\s+Elapsed:\s+(?P<seconds>\d{1,12}(?:[.,]\d{1,6})?)[\d.,]*\s+s\.?\s+)?(?:Rank:\s+\d+\.\s+)?"
)
_SUMMARY = re.compile(
    rf"{_STEP}(?:Mean\s+Reward:\s+(?P<mean>{_NUMBER})\.\s+(?:Std\s+of\s+Reward:\s+(?P<std>{_NUMBER})\.\s*)?"
    rf"(?:Mean\s+Group\s+Reward:\s+(?P<group>{_NUMBER})\.)?"
    rf"(?:\s*(?:Not\s+)?Training\.\s+ELO:\s+(?P<elo>{_NUMBER})\.)?|No\s+episode)",
    re.IGNORECASE | re.ASCII,
)
"""A terminal may have wrapped it between any two words."""
_BARE_REWARD = r"Mean Reward: +(?P<mean>-?\d+[.,]\d+(?:e[+-]?\d+)?|-?\d+e[+-]?\d+|nan)\s*$"
_BARE_LINE = re.compile(rf"(?:{_STEP}|^[ \t]*){_BARE_REWARD}", re.IGNORECASE | re.ASCII)
"""A summary that ends at its mean. The first release printed no step either."""
STEPLESS = re.compile(rf"[ \t]*{_BARE_REWARD}")
_WRAPPED = re.compile(
    r"(?i)\s*(-?\d|-?nan|-?inf|(time|elapsed|s|rank|mean|reward|std|of|group|not?|episode|training|elo)\b)"
)
_HINT = re.compile(r"step:|lesson", re.IGNORECASE)
_NEWS = re.compile(r"Resuming|Hyperparameters for|team_change:|(?i:lesson)")
_UNFINISHED = re.compile(r"(^|[.:] )Step:|Time Elapsed")
_LONGEST_LINE = 600
_BEHAVIOR = "behavior"


class Form(IntEnum):
    """What a line is."""

    OTHER = 0
    SUMMARY = 1
    WITH_DEVIATION = 2
    ENDS_AT_MEAN = 3
    STEPLESS = 4
    CUT_SHORT = 5


class Summaries(NamedTuple):
    """What one block holds."""

    rows: dict[tuple[str, Form], Columns]
    """By behavior and form. The columns are named as the groups of `_SUMMARY`."""
    news: list[tuple[int, str]]
    """The other lines that may matter, each with its number."""
    open_line: int | None
    """The number of a last line that has no newline."""


def before_last_summary(text: str) -> int:
    """Where a block may end, so that a wrapped summary stays whole."""
    end = after_last_line(text)
    last = text.rfind("Step:", max(end - _LONGEST_LINE, 0), end)
    return text.rfind("\n", 0, last) + 1 if last >= 0 else end


def summaries_in(block: Block) -> Summaries:
    lines = ShapedLines(block.text)
    has_step = lines.where(["tep:" in shape.lower() and len(shape) <= _LONGEST_LINE for shape in lines.shapes])
    goes_on = lines.where([bool(_WRAPPED.match(shape)) and not _HINT.search(shape) for shape in lines.shapes])
    pairs, kinds = lines.with_neighbours(np.append(np.where(has_step[:-1] & goes_on[1:], lines.shape_of[1:], -1), -1))
    parsed = [
        _parse(lines.shapes[own][:_LONGEST_LINE], lines.shapes[rest][:200] if rest >= 0 else "") for own, rest in pairs
    ]
    forms = np.array([form for form, _ in parsed])[kinds]
    columns = {LINE: block.line + np.arange(len(kinds), dtype=float)}
    behaviors = np.zeros(len(kinds), "S1")
    for name, rows, cells in lines.cells([spans for _, spans in parsed], kinds):
        if name == _BEHAVIOR:
            behaviors = np.zeros(len(kinds), cells.dtype)
            behaviors[rows] = cells
        else:
            columns[name] = np.full(len(kinds), np.nan)
            columns[name][rows] = to_floats(cells)
    found = {}
    for form in map(Form, np.unique(forms[forms != Form.OTHER]).tolist()):
        rows = np.flatnonzero(forms == form)
        for behavior, own in by_text(behaviors[rows]):
            name = unicodedata.normalize("NFC", behavior)
            found[name, form] = {column: values[rows[own]] for column, values in columns.items()}
    is_news = lines.where([bool(_NEWS.search(shape)) for shape in lines.shapes]) & (forms == Form.OTHER)
    news = [(block.line + row, lines.text(row)[:_LONGEST_LINE]) for row in np.flatnonzero(is_news).tolist()]
    return Summaries(found, news, None if block.text.endswith("\n") else block.line + len(kinds) - 1)


@lru_cache(maxsize=20_000)
def _parse(shape: str, rest: str) -> tuple[Form, dict[str, Span]]:
    """The form of a line, and where its figures are. `rest` is the next line, if this one may go on there."""
    lower = shape.lower()
    if "mean reward:" in lower and (match := _BARE_LINE.search(shape)):
        return Form.ENDS_AT_MEAN if match["step"] else Form.STEPLESS, _spans(match)
    if "step:" not in lower:
        return Form.OTHER, {}
    if match := _SUMMARY.search(f"{shape} {rest}"):
        return Form.WITH_DEVIATION if match["std"] else Form.SUMMARY, _spans(match)
    return Form.CUT_SHORT if _UNFINISHED.search(shape) else Form.OTHER, {}


def _spans(match: re.Match[str]) -> dict[str, Span]:
    spans = {name: match.span(name) for name, text in match.groupdict().items() if text}
    if match[_BEHAVIOR]:
        spans[_BEHAVIOR] = match.start(_BEHAVIOR), match.start(_BEHAVIOR) + len(match[_BEHAVIOR].rstrip(" \t"))
    return spans
