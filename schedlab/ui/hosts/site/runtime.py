"""What the site runs on: Pyodide from npm, and the packages for it from PyPI, at versions that were tested together."""

import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from schedlab.core.errors import InputError

PYODIDE = "314.0.8"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
_FOR_PYODIDE = ("--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32", "--only-binary=:all:")
_WHEELS = {
    "dependencies": (
        "annotated-types==0.9.0",
        "charset-normalizer==3.5.3",
        "latex2mathml==3.81.1",
        "markdown-it-py==4.4.0",
        "mdit-py-plugins==0.8.0",
        "mdurl==0.1.2",
        "numpy==2.6.0",
        "pydantic==2.14.4",
        "pydantic-core==2.50.5",
        "typing-extensions==4.16.0",
        "typing-inspection==0.4.5",
    ),
    "plotly": ("narwhals==2.31.0", "packaging==26.4", "plotly==7.3.0"),
}
"""By the folder that they go into. Only the report needs Plotly, so the browser fetches it at its first use."""
_WITHOUT_C = ("yaml", "google_crc32c")
"""They have no wheel for the browser, and the Python part of the installed ones works alone."""
_UNUSED = re.compile(r"/(tests|f2py|include|labextension|datasets)/|\.data/|\.(pyi|a)$|widgetbundle")


def _run(command: Sequence[str | Path], folder: Path, purpose: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        reason = " ".join(line for line in done.stderr.splitlines() if "error" in line.lower())[:600]
        raise InputError("", f"Could not {purpose}: {reason}", "Mend that, and run this again.")


def _program(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise InputError("", f"Building the site needs {name}, which is not on PATH.", "Install Node.js 20 or later.")
    return path


def fetch_pyodide(folder: Path) -> None:
    """Into `package`, with its standard library unpacked in `stdlib`."""
    _run([_program("npm"), "pack", f"pyodide@{PYODIDE}", "--prefer-offline"], folder, "download Pyodide")
    with tarfile.open(folder / f"pyodide-{PYODIDE}.tgz") as archive:
        archive.extractall(folder, filter="data")
    with zipfile.ZipFile(folder / "package" / "python_stdlib.zip") as library:
        library.extractall(folder / "stdlib")


def fetch_packages(folder: Path) -> None:
    for name, wheels in _WHEELS.items():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", *_FOR_PYODIDE]
        _run([*pip, "--dest", f"wheels/{name}", *wheels], folder, "download the packages for the browser")
        for wheel in (folder / "wheels" / name).glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder / name, [path for path in archive.namelist() if not _UNUSED.search(path)])
    for name in _WITHOUT_C:
        spec = find_spec(name)
        assert spec and spec.origin  # schedlab depends on both.
        binaries = shutil.ignore_patterns("*.so", "*.pyd", "*.dll", "__pycache__")
        shutil.copytree(Path(spec.origin).parent, folder / "dependencies" / name, ignore=binaries)


def prepare(folder: Path) -> None:
    _run([_program("node"), Path(__file__).with_name("prepare.mjs"), folder], folder, "start schedlab in Pyodide")
