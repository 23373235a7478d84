"""The version of a package that a project pins, in its requirements, its metadata or a lock file."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

_FILES = (
    r"(uv|poetry|pdm|Pipfile)\.lock",
    r"requirements\.txt",
    r"requirements.*\.txt|.*requirements\.txt",
    r"environment.*\.ya?ml",
    r"pyproject\.toml|setup\.(py|cfg)",
)
"""The most exact come first."""
_BOUND = re.compile(r"(===?|~=|<=?|\^|~|(?<![<>!])=|^)\s*v?(\d{1,4}(?:\.\d{1,4}){0,2})")
Version = tuple[int, ...]


class Pin(NamedTuple):
    version: str
    """The newest that it allows. `4.*` stands for the last of version 4."""
    path: str
    line: int


def version_of(text: object, parts: int = 2) -> Version | None:
    """The first so many numbers. One that is left out counts as the last that there is.

    >>> version_of("4.51.3"), version_of("4.*") > version_of("4.57"), version_of("new"), version_of("8.3.1", 3)
    ((4, 51), True, None, (8, 3, 1))
    """
    found = re.match(r"v?(\d{1,4})(?:\.(\d{1,4}))?(?:\.(\d{1,4}))?(?!\d)", str(text))
    return tuple(int(number or 9999) for number in found.groups()[:parts]) if found else None


def pin_in(package: str, paths: Iterable[str], read: Callable[[str], str | None]) -> Pin | None:
    """None if nothing keeps the package from its newest version."""
    paths = list(paths)
    name = re.escape(package)
    requirement = re.compile(rf"""(?:^[\s-]*|["']){name}(?:\[[\w, -]*\])? *\(?([=<>~!][=<>~!\w.*, ]+)""", re.MULTILINE)
    poetry = re.compile(rf"""^{name} *= *(?:\{{.*?version *= *)?["']([^"']+)""", re.MULTILINE)
    locked = re.compile(
        rf'^name = "{name}"\s+version = "([^"]+)|"{name}": \{{[^{{}}]*?"version": "([^"]+)', re.MULTILINE
    )
    for pattern in _FILES:
        for path in (each for each in paths if re.fullmatch(pattern, each.rpartition("/")[2])):
            text = re.sub(r"#.*", "", read(path) or "")
            found = locked.search(text) if path.endswith(".lock") else poetry.search(text) or requirement.search(text)
            if found and (version := _newest(found[found.lastindex or 0])):
                return Pin(version, path, text.count("\n", 0, found.end()) + 1)
    return None


def _newest(specifier: str) -> str | None:
    """
    >>> [_newest(each) for each in ("==4.40.2", ">=4.41,<4.52", "<5", "~=4.45.0", "^4.40", ">=4.40")]
    ['4.40.2', '4.51', '4.*', '4.45', '4.*', None]
    """
    for sign, number in _BOUND.findall(specifier.strip()):
        major, minor, patch = [*map(int, number.split(".")), 0, 0][:3]
        if sign == "<" and not patch:
            return f"{major}.{minor - 1}" if minor else f"{major - 1}.*"
        if sign == "^" or (sign == "~=" and number.count(".") < 2):
            return f"{major}.*"
        return f"{major}.{minor}" if sign in ("<", "~", "~=") else str(number)
    return None
