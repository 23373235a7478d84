"""The named numbers in one line that a training script prints, such as `epoch 3 | lr 1e-3 | loss 0.4`."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from schedlab.logs.column_names import matches, words
from schedlab.logs.line_shapes import Span
from schedlab.schedules.roles import is_learning_rate

# What a line counts. No printed name begins with #.
STEP, EPOCH, EPISODE = "#step", "#epoch", "#episode"
PROGRESS = "#progress"
"""A count with a total and no name, as in `[50/500]` or a progress bar."""
RANK, TIME = "#rank", "#time"
TOTAL = " total"
"""Follows a counter's name, for the number that it counts up to."""

_LONGEST_LINE = 3000
_LONGEST_NAME = 100
_MOST_NAMES = 60
_NUMBER = (
    r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+,\d+(?![\d.,])|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf)\b)"
)
_WHOLE = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)"
_PLAIN = re.compile(r"[\d,]+(\.\d*)?")
_FIGURE = re.compile(
    rf"(?<![\w./])(?<![A-Za-z0-9]-)"
    r"(?:(?P<time>\d\d/\d\d(?= \d\d:)|\d+(?:[:/-]\d+){2,}[\d.,]*|\d+:\d\d\b|\d+(?:\.\d+){2,})"
    rf"|(?P<count>{_WHOLE}) *(?:/|of ) *(?P<total>{_WHOLE})(?![\w/]|\.\d)"
    rf"|(?P<value>{_NUMBER})(?P<unit>[\w%/]*))",
    re.ASCII,
)
_NAME = re.compile(
    r"(?P<name>(?:[A-Za-z_][\w./@-]* ){0,4}[A-Za-z_][\w./@-]*)(?: ?\([\w/ %]{1,16}\))?['\"]?"
    r"(?: *(?:[:=]|is |was )[ \t]*|[ \t]*)(?:[\['\"#] *|(?:tensor|array|np\.float\d+)\(\[?)?$",
    re.ASCII,
)
_FILLERS = re.compile(
    r"(?i)^((info|debug|warning|root|ms|s|sec|secs|it/s|batches|with|the|and|at|is|current|done|finished|new)( |$))+"
)
_SOURCE_FILE = re.compile(r"\.(py|cc?|cpp|cu|h|go|rs|lua)$")
"""Its number is a line's."""
_COUNTERS = {
    STEP: r"((global|train|training|current|cur|env|num|total) ){0,2}"
    r"(step|iter|iteration|itr|it|update|batch( (idx|id|num))?)"
    r"|(global|env|current) steps|num updates|(total |num )?time ?steps|steps|iters",
    EPOCH: r"((train|current|cur) )?epoch|ep",
    EPISODE: r"episode",
}
_NO_COUNT = re.compile(r"\b(per|max|min|total|warm ?up|best|every|each|save|last|first|from|log|accum\w*|x)$")
_AVERAGE = re.compile(rf" *\( *(?P<mean>{_NUMBER})\)")
_HELD_OUT = re.compile(
    r"(?i)(?<![\w./-])(val|valid|validation|validating|eval|evaluation|evaluating|test|testing)[ :)\]]"
)
_RANK = re.compile(r"(?i)^ *(?:\[(?:rank|default)[ :=]?(\d+)\]|(\d+): (?! *loss))|\brank[ :=]{0,2}(\d+)\b")
_TIME_OF_DAY = re.compile(r"(?:\d\d[/-]\d\d[ T_]|\d{4} |^\[?)(\d\d:\d\d:\d\d)")
_LEADING_STEP = re.compile(r" *(\d+) \| ")
_EPOCH_AND_BATCH = re.compile(r"\[(\d+), +(\d+)\] ")
_NO_ROW = re.compile(r"\s*(#|//|- [{\w]|\$ )|.*(Namespace\(|(?<!\S)--[a-z][\w-]+[ =])")
"""A comment, an item of YAML, a command or a script's arguments."""
_TABLE_LINE = re.compile(rf"\| +(?P<name>[A-Za-z][\w./-]*) +\| +(?:(?P<value>{_NUMBER}) +)?\| *$", re.ASCII)
_RULE = re.compile(r"-{12,} *$")


class Figure(NamedTuple):
    name: Span
    value: Span


@dataclass
class PrintedLine:
    """Where a line has its numbers."""

    counters: dict[str, Span] = field(default_factory=dict)
    counter_names: dict[str, str] = field(default_factory=dict)
    """What the line calls each counter."""
    figures: dict[str, Figure] = field(default_factory=dict)
    """The other numbers by name. A loss in a line about validation has a name that says so.

    Names that differ only in their digits have the same shape, and are told apart by trailing spaces.
    """
    prefix: str = ""
    """What is put before the names as they are printed."""
    is_in_table: bool = False
    """Whether it is a line of a table like Stable-Baselines3's, which has a name and a number in each."""
    section: str | None = None
    """What it begins in such a table: a section such as "train/", or "" for a new table."""


@lru_cache(maxsize=50_000)
def parse_line(line: str, section: str = "") -> PrintedLine:
    """`section` is the one in which the line stands, if it is in a table.

    >>> parsed = parse_line("Epoch [2/10] | lr: 1e-3 | train loss 0.4")
    >>> list(parsed.counters), list(parsed.figures)
    (['#epoch', '#epoch total'], ['lr', 'train loss'])
    """
    line = line[:_LONGEST_LINE]
    if line.endswith(("-", "|", " ")) and (in_table := _of_table(line, section)):
        return in_table
    parsed = PrintedLine()
    if _NO_ROW.match(line):
        return parsed
    end = 0
    for figure in _FIGURE.finditer(line):
        if not figure["time"]:
            _take(parsed, line, end, figure)
        end = figure.end()
    if len(parsed.figures) > _MOST_NAMES:
        return PrintedLine()
    _take_unnamed(parsed, line)
    _mark_held_out(parsed, line)
    return parsed


def _of_table(line: str, section: str) -> PrintedLine | None:
    if _RULE.match(line):
        return PrintedLine(section="")
    if not (found := _TABLE_LINE.search(line)) or "|" in line[: found.start()]:
        return None
    if not found["value"]:
        return PrintedLine(section=found["name"] if found["name"].endswith("/") else None)
    prefix = section if found.start("name") - found.start() > 2 else ""
    name = prefix + found["name"]
    if matches("step", [name]):
        return PrintedLine({STEP: found.span("value")}, {STEP: name}, is_in_table=True)
    return PrintedLine(figures={name: Figure(found.span("name"), found.span("value"))}, prefix=prefix, is_in_table=True)


def _take(parsed: PrintedLine, line: str, after: int, figure: re.Match[str]) -> None:
    """Adds one number, under the name that stands between `after` and it."""
    span = _name_before(line, after, figure.start())
    name = line[slice(*span)]
    is_whole = figure["count"] or (not figure["unit"] and _PLAIN.fullmatch(figure["value"]))
    counter = _counter(name) if is_whole else None
    if figure["count"] and "/" in name:  # As in 'global_step/max_steps': '90/500'.
        counter = counter or _counter(name.rpartition("/")[0])
    if name.lower() in ("train", "training") and is_whole and re.match(r"\]? *\[ *\d+/", line[figure.end() :]):
        counter = EPOCH  # timm and Swin
    elif figure["count"] and counter is None and (not name or line[: figure.start()].rstrip().endswith("[")):
        counter = PROGRESS
        if PROGRESS in parsed.counters and EPOCH not in parsed.counters:  # As in [3/10][50/500].
            parsed.counters[EPOCH] = parsed.counters.pop(PROGRESS)
            parsed.counters[EPOCH + TOTAL] = parsed.counters.pop(PROGRESS + TOTAL)
    if counter is None or (counter in parsed.counters and not _outranks(name, counter)):
        if name and figure["value"] and not figure["unit"].startswith("%"):
            while "0" in name and name in parsed.figures:
                name += " "
            parsed.figures.setdefault(name, Figure(span, figure.span("value")))
        return
    parsed.counters.pop(counter + TOTAL, None)
    parsed.counters[counter] = figure.span("count" if figure["count"] else "value")
    if counter != PROGRESS:
        parsed.counter_names[counter] = name if _is_counter(words(name)) else name.split()[-1]
    if figure["count"]:
        parsed.counters[counter + TOTAL] = figure.span("total")


def _name_before(line: str, after: int, number: int) -> Span:
    """The span is empty if the number has no name."""
    first = max(after, number - _LONGEST_NAME)
    start, end = _name_at_end(line[first:number])
    return first + start, first + end


@lru_cache(maxsize=8192)
def _name_at_end(text: str) -> Span:
    found = _NAME.search(text)
    if not found or _SOURCE_FILE.search(found["name"]):
        return 0, 0
    start, end = found.span("name")
    if fillers := _FILLERS.match(found["name"]):
        start += fillers.end()
    return start, start + len(re.sub(r"( so far)?( is| was)?$", "", text[start:end]))


def _is_counter(name: str) -> str | None:
    return next((counter for counter, pattern in _COUNTERS.items() if re.fullmatch(pattern, name)), None)


@lru_cache(maxsize=4096)
def _counter(name: str) -> str | None:
    """What a name counts. Other words may stand before it, unless they make it a setting, as in "max epoch"."""
    if counter := _is_counter(words(name)):
        return None if re.fullmatch("total (step|iter|iteration|batch)", words(name)) else counter
    before, _, last = name.rpartition(" ")
    if not before or _NO_COUNT.search(words(before)) or words(last) in ("steps", "iters", "it"):
        return None
    return _is_counter(words(last))


def _outranks(name: str, counter: str) -> bool:
    """Whether a second counter of steps in a line is the one that counts the whole run."""
    return counter == STEP and re.search(r"global|total|num|time", name.lower()) is not None


def _take_unnamed(parsed: PrintedLine, line: str) -> None:
    """The numbers that are known by their place."""
    if not parsed.counters and (pair := _EPOCH_AND_BATCH.match(line)):
        parsed.counters = {EPOCH: pair.span(1), STEP: pair.span(2)}
    elif not parsed.counters and parsed.figures and (leading := _LEADING_STEP.match(line)):
        parsed.counters = {STEP: leading.span(1)}
    if not parsed.counters and not parsed.figures:
        return
    if rank := _RANK.search(line):
        parsed.counters[RANK] = rank.span(rank.lastindex or 0)
    if time := _TIME_OF_DAY.search(line, 0, 80):
        parsed.counters[TIME] = time.span(1)


def _mark_held_out(parsed: PrintedLine, line: str) -> None:
    """In a line about validation, the loss is the validation's, and the batches are not the training's."""
    losses = [name for name in parsed.figures if " loss" in f" {words(name)}"]
    head = line[: min((parsed.figures[name].name[1] for name in losses), default=len(line))]
    held_out = _HELD_OUT.search(head)
    if not held_out or "train" in head.lower() or any(map(is_learning_rate, parsed.figures)):
        return
    is_running = PROGRESS in parsed.counters or "(val)" in head or "(test)" in head
    if is_running:
        own = (STEP, STEP + TOTAL, PROGRESS, PROGRESS + TOTAL)
        parsed.counters = {name: span for name, span in parsed.counters.items() if name not in own}
    parsed.prefix = "test " if held_out[1].lower().startswith("test") else "val "
    figures = {}
    for name in losses:
        figure = parsed.figures[name]
        # A line for each batch has that batch's loss, and may have the mean so far beside it.
        if mean := _AVERAGE.match(line, figure.value[1]):
            figure = figure._replace(value=mean.span("mean"))
        if mean or not is_running:
            figures[name] = figure
    if any(matches("validation_loss", [name]) for name in figures):
        parsed.prefix = ""
    parsed.figures = {parsed.prefix + name: figure for name, figure in figures.items()}
