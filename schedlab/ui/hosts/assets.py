"""The files that the browser loads."""

import hashlib
from functools import cache
from pathlib import Path

HOSTS = Path(__file__).parent
WEB = HOSTS.parent / "web"


def modules() -> list[Path]:
    return sorted(WEB.glob("*.js"))


def style() -> str:
    """Later files overrule earlier ones."""
    names = ("theme.css", "controls.css", "layout.css", "chart.css", "learn.css")
    return "\n".join((WEB / name).read_text(encoding="utf-8") for name in names)


@cache
def version() -> str:
    """Part of the modules' address, so that a browser never mixes those of two releases."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in modules())).hexdigest()[:10]
