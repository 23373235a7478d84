"""The part of the build that needs the browser's own Python: its bytecode, and each page's first view."""

import compileall
import json
import py_compile
from pathlib import Path

_BUILD = Path("/build")


def _compile(folder: Path, keeps_source: bool) -> None:
    """The browser would otherwise compile each module at every visit."""
    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(folder, quiet=2, legacy=not keeps_source, stripdir=str(_BUILD), invalidation_mode=mode)
    for source in () if keeps_source else list(folder.rglob("*.py")):
        source.unlink()


def prepare() -> None:
    for folder in (_BUILD / "stdlib", _BUILD / "plotly", _BUILD / "dependencies"):
        _compile(folder, keeps_source=False)
    # The script reader reads some of schedlab's modules as text.
    _compile(_BUILD / "app", keeps_source=True)
    from schedlab.ui.hosts.site import engine

    engine.prepare()
    from schedlab.ui.addresses import PAGES

    for page in PAGES:
        visit = json.dumps({"root": "", "page": page, "query": {}, "has_work": False})
        (_BUILD / f"{page}.json").write_text(engine.started(visit, lambda _: None)("null"), encoding="utf-8")
