"""The comment `# schedlab: ignore[code, code]`, and the codes that it and `--ignore` take."""

import re
from collections.abc import Iterable

from schedlab.checks import registry
from schedlab.checks.locations import lines_of
from schedlab.checks.repository.results import NOT_FOLLOWED
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import in_option

_COMMENT = re.compile(r"#\s*schedlab:\s*ignore(?:\s*\[(?P<codes>[^\]]*)|(?![\w-]))")
_STRING = re.compile(r"""(?<!\w)[a-zA-Z]{0,2}("(\\.|[^"\\])*+"|'(\\.|[^'\\])*+')""")


def _split(codes: str) -> list[str]:
    return codes.replace(",", " ").split()


def known_codes(given: Iterable[str]) -> frozenset[str]:
    """Each of `given` is a code, or several with commas between."""
    codes = [code for each in given for code in _split(each)]
    for code in codes:
        if hint := _hint_for(code):
            raise InputError(in_option("ignore"), f"There is no rule {quoted(code)}.", hint)
    return frozenset(codes)


def _hint_for(code: str) -> str | None:
    known = [*registry.codes(), NOT_FOLLOWED]
    return None if code in known else suggestion(code, known)


def _comments(text: str, line: int) -> list[re.Match[str]]:
    """On the line, or alone just above it. Lines that a backslash joins are one, since they can hold no comment."""
    lines = lines_of(text) if "schedlab:" in text else []
    if not 1 <= line <= len(lines):
        return []
    first = last = line - 1
    while first > 0 and lines[first - 1].endswith("\\"):
        first -= 1
    while last + 1 < len(lines) and lines[last].endswith("\\"):
        last += 1
    if first > 0 and lines[first - 1].lstrip().startswith("#"):
        first -= 1
    return [found for each in lines[first : last + 1] for found in _COMMENT.finditer(_STRING.sub("", each))]


def is_silenced(code: str, text: str, line: int) -> bool:
    return any(found["codes"] is None or code in _split(found["codes"]) for found in _comments(text, line))


def misspelt_codes(text: str, line: int) -> list[str]:
    """A sentence for each code that the line's comment names in vain."""
    codes = [code for found in _comments(text, line) for code in _split(found["codes"] or "")]
    return [f"The comment names no rule {quoted(code)}. {hint}" for code in codes if (hint := _hint_for(code))]
