"""Users' text in CSV, where a spreadsheet would run a cell that starts like a formula."""

import re
from collections.abc import Iterable

from schedlab.core.terminal import printable

# A spreadsheet that is set to semicolons or tabs starts a cell after one, even inside another separator's quotes.
_FORMULA_START = re.compile(r"(?:^|(?<=[,;\t\r\n]))(?=[ \"]*[=+\-@])")


def header_line(names: Iterable[str]) -> str:
    r"""
    >>> header_line(["step", "=1+1", "a;=1+1"])
    'step,\'=1+1,"a;\'=1+1"\n'
    """
    return ",".join(map(_cell, names)) + "\n"


def _cell(name: str) -> str:
    text = printable(_FORMULA_START.sub("'", name))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"]', text) else text
