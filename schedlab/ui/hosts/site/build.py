"""`schedlab site`: writes the app as static files, with a page at each address and one folder that they all load."""

import gzip
import hashlib
import html
import io
import json
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from schedlab.core.bundle import EXAMPLES
from schedlab.core.errors import InputError
from schedlab.core.files import write_atomic
from schedlab.design import gallery
from schedlab.design.file import dumps
from schedlab.design.model import Design
from schedlab.ui.addresses import HOME, PAGES
from schedlab.ui.header import ICON
from schedlab.ui.hosts import assets
from schedlab.ui.hosts.site import runtime

_HERE = Path(__file__).parent
_MARK = '<meta name="generator" content="schedlab">'
_FOLDER = re.compile("app-[0-9a-f]{10}")
_POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:"
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
{mark}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<link rel="icon" href="data:image/svg+xml,{icon}">
<script type="module" src="{folder}/hosts/site/page.js"></script>
{preloads}
<style>{style}</style>
<script type="application/json" id="first-view">{view}</script>
<p id="not-served">schedlab needs JavaScript, and a web server: run python -m http.server in this folder.</p>
"""


def _page_files(out: Path) -> dict[Path, str]:
    return {out / "index.html": HOME} | {out / page / "index.html": page for page in PAGES}


def _refuse_other_files(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(str(out), "This is a file, and a site is a folder.", "Choose another name.")
    for path in _page_files(out):
        if path.exists() and _MARK.encode() not in path.read_bytes():
            raise InputError(
                str(path), "The site would replace this page, which is not its own.", "Choose a new folder."
            )


def _copy_schedlab(folder: Path, designs: Sequence[Design]) -> None:
    unused = shutil.ignore_patterns("__pycache__", "_app", "cli", "web")
    shutil.copytree(assets.HOSTS.parents[1], folder / "schedlab", ignore=unused)
    shutil.copytree(EXAMPLES, folder / "examples", ignore=unused)
    (own := folder / "examples" / gallery.OWN).mkdir()
    for number, design in enumerate(designs, 1):
        (own / f"{number:03}.yaml").write_text(dumps(design.without_source()), encoding="utf-8")


def _packed(*folders: Path) -> bytes:
    """A tar, gzipped. It has no times or owners, so the same files give the same bytes."""
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for folder in folders:
            for path in [folder, *sorted(folder.rglob("*"))]:
                entry = tarfile.TarInfo(path.relative_to(folder).as_posix())
                data = b"" if path.is_dir() else path.read_bytes()
                entry.type, entry.size = tarfile.DIRTYPE if path.is_dir() else tarfile.REGTYPE, len(data)
                archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(tar.getvalue(), 6, mtime=0)


def _zipped(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _loaded_files(work: Path) -> dict[str, bytes]:
    """By their path in the site's folder. The scripts lie to each other as they do in the source."""
    found = {f"web/{path.name}": path.read_bytes() for path in assets.modules()}
    beside = {path.name: path.read_bytes() for path in _HERE.glob("*.js")}
    beside |= {f"pyodide/{name}": (work / "package" / name).read_bytes() for name in runtime.PYODIDE_FILES}
    beside["pyodide/python_stdlib.zip"] = _zipped(work / "stdlib")
    beside["app.pack"] = _packed(work / "dependencies", work / "app")
    beside["plotly.pack"] = _packed(work / "plotly")
    return found | {f"hosts/site/{name}": data for name, data in beside.items()}


def _page(view: str, folder: str) -> str:
    preloads = (f'<link rel="modulepreload" href="{folder}/web/{path.name}">' for path in assets.modules())
    return _PAGE.format(
        mark=_MARK,
        policy=_POLICY,
        title=html.escape(json.loads(view)["title"]),
        icon=quote(ICON),
        folder=folder,
        preloads="\n".join(preloads),
        style=assets.style() + (_HERE / "page.css").read_text(encoding="utf-8"),
        view=view.replace("<", "\\u003c"),
    )


def _write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, content)


def build(out: Path, designs: Sequence[Design], progress: Callable[[float], None] | None = None) -> None:
    """`designs` come first among the recipes and exercises. An earlier site in `out` works until the end."""
    _refuse_other_files(out)
    tell = progress or (lambda _: None)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        tell(0)
        runtime.fetch_pyodide(work)
        tell(0.1)
        runtime.fetch_packages(work)
        tell(0.4)
        _copy_schedlab(work / "app", designs)
        runtime.prepare(work)
        tell(0.9)
        loaded = _loaded_files(work)
        views = {page: (work / f"{page}.json").read_text(encoding="utf-8") for page in PAGES}
    # A folder for each content, so that a browser never mixes the files of two builds.
    folder = f"app-{hashlib.sha256(b''.join(loaded.values())).hexdigest()[:10]}"
    for name, data in loaded.items():
        _write(out / folder / name, data)
    for path, page in _page_files(out).items():
        _write(path, _page(views[page], folder if path.parent == out else f"../{folder}"))
    for old in out.iterdir():
        if _FOLDER.fullmatch(old.name) and old.name != folder:
            shutil.rmtree(old)
