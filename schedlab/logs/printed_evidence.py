"""Whether a text is a console log with named numbers, and not a table, a config, a script or prose."""

import re

import numpy as np

from schedlab.core import limits
from schedlab.logs import column_names
from schedlab.logs.delimited import find_layout
from schedlab.logs.files import HEAD, LogFile, is_code
from schedlab.logs.json_records import is_json
from schedlab.logs.printed_rows import printed_rows
from schedlab.logs.printed_steps import ROLE_OF, held, is_counted
from schedlab.logs.text_blocks import Block

LOG_SUFFIXES = (".log", ".out", ".err")
_NO_LOG_SUFFIXES = (".md", ".rst", ".toml", ".ini", ".cfg", ".gin", ".tex")
_YAML_LINE = re.compile(r" *(#.*|- .*|[\w.-]+:( [^:]*)?)")
_FEWEST_ROWS = 3


def is_printed_log(file: LogFile) -> bool:
    """A trainer may print its config and its model first, so a long file is looked at further on too."""
    head = file.start.text.replace("\r\n", "\n").replace("\r", "\n")
    if not head or file.name.lower().endswith(_NO_LOG_SUFFIXES) or _is_table(head):
        return False
    is_named_a_log = file.name.lower().endswith(LOG_SUFFIXES)
    if (is_named_a_log or not (is_code(head) or _is_yaml(head))) and _has_rows(head, is_named_a_log):
        return True
    places = (file.size // 4, file.size // 2, file.size - HEAD) if HEAD < file.size <= limits.LOG_BYTES else ()
    return any(_has_rows(file.text_at(place), is_named_a_log) for place in places)


def _is_yaml(text: str) -> bool:
    """Whether it has sections, and in nearly every line one key or one item."""
    lines = [line for line in text.splitlines() if line.strip()]
    keys = sum(bool(_YAML_LINE.fullmatch(line[:300])) for line in lines)
    return keys > 0.9 * len(lines) and re.search(r":\n +\S", text) is not None


def _is_table(text: str) -> bool:
    """Whether it is JSON throughout, or has a header. Its cells may have named numbers in them."""
    if is_json(text):
        lines = [line.lstrip() for line in text.splitlines() if line.strip()]
        return sum(not re.match(r"[`/#{}\]\"\d-]|\[(?!.*\] *[A-Za-z])", line) for line in lines) < len(lines) / 5
    layout = find_layout(text)
    names = [name for name in layout.header or () if len(name.split()) < 4] if layout else []
    if layout is None or any(re.search(r"[:=]", name) for name in names):
        return False
    return bool(
        column_names.matches("value", names) or (layout.delimiter != " " and column_names.names_a_series(names))
    )


def _has_rows(text: str, is_named_a_log: bool) -> bool:
    """Whether some name of a series recurs as a counter goes up. A config or a sentence names a rate too."""
    printed = printed_rows(frozenset(), Block(text, 1))
    columns = printed.columns
    is_known = is_named_a_log or printed.logger or "---\n|" in text  # That is Stable-Baselines3's table.
    lines = sum(bool(line.strip()) for line in text.splitlines())
    counters = [columns[name] for name in ROLE_OF if name in columns]
    for name in (name for name in columns if not name.startswith("#") and column_names.names_a_series([name])):
        rows = ~np.isnan(columns[name])
        if is_counted(columns, name) and (is_known or rows.sum() == lines):
            return True
        if any(np.sum(np.diff(held(values)[rows]) > 0) >= _FEWEST_ROWS - 1 for values in counters):
            return True
        is_measured = column_names.matches("loss", [name]) or column_names.says_reward(name)
        if is_measured and rows.sum() >= max(_FEWEST_ROWS, 0 if is_named_a_log else lines / 2):
            return True
    return False
