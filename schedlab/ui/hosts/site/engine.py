"""The site's Python, in a worker of the visitor's browser. `worker.js` hands it each letter as JSON."""

import gc
import json
import sys
import warnings
from collections.abc import Callable

import yaml

_INSTALL = "Install the app to do it: in a clone of schedlab, run python start.py"
_NO_BROWSER_BUILD = {
    "google": "Reading an event file needs protobuf",
    "pandas": "Reading a log needs pandas",
    "pyarrow": "Reading a log needs pyarrow",
    "scipy": "Fitting a curve or forecasting a loss needs SciPy",
    "tree_sitter": "Reading a shell script or a command line needs tree-sitter",
    "tree_sitter_bash": "Reading a shell script or a command line needs tree-sitter",
}


class _Loader(yaml.SafeLoader):
    """Like libyaml, it takes tabs between brackets, which is how many JSON files are indented."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.flow_level and self.peek() == "\t":
            self.forward()
            super().scan_to_next_token()


def prepare() -> None:
    """Before the rest of schedlab is imported. Two packages run here without their C part."""
    yaml.CSafeLoader = _Loader  # type: ignore[misc, assignment]
    warnings.filterwarnings("ignore", module="google_crc32c")


class _OnFirstUse:
    """An import finder that has a large package fetched just before it is imported."""

    def __init__(self, package: str, fetch: Callable[[str], None]) -> None:
        self.package, self.fetch = package, fetch

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == self.package:
            self.fetch(name)
            sys.path_importer_cache.clear()


def _explained(error: Exception) -> str:
    from schedlab.ui.hosts.answering import as_fault

    package = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if package not in _NO_BROWSER_BUILD:
        return as_fault(error)
    return f"{_NO_BROWSER_BUILD[package]}, which does not run in a browser. {_INSTALL}"


def started(
    visit: str, fetch: Callable[[str], None], show_progress: Callable[[float, str], None] | None = None
) -> Callable[[str], str]:
    """The function from a letter to a view. `visit` has the site's `root`, the `page`, the `query` and `has_work`."""
    gc.disable()  # The imports make no garbage, and looking for it would take a tenth of the start.
    prepare()
    sys.meta_path.insert(0, _OnFirstUse("plotly", fetch))
    from schedlab.ui import start
    from schedlab.ui.addresses import Address
    from schedlab.ui.hosts.answering import answer
    from schedlab.ui.session import Host

    asked = json.loads(visit)
    host, address = Host(asked["root"], is_published=True), Address(asked["page"], asked["query"])
    session = start.new_session(host, address, asked["has_work"])
    session.show_progress = show_progress
    gc.freeze()
    gc.enable()
    return lambda letter: json.dumps(answer(session, json.loads(letter), _explained))
