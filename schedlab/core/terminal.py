"""A user's text on its way to a terminal or a CI log."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_WORKFLOW_COMMAND = re.compile(r"^(\s*)::")
"""GitHub Actions obeys a line that begins with two colons."""


def printable(text: str) -> str:
    r"""One line, with no character that a terminal or a CI runner would obey.

    >>> print(printable("a\nb\x1b[2J"))
    a\nb\x1b[2J
    >>> print(printable("  ::error::a"))
      \:\:error::a
    """
    escaped = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
    return _WORKFLOW_COMMAND.sub(r"\1\\:\\:", escaped)
