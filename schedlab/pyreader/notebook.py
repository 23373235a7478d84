"""A Jupyter notebook as the script that running all its cells amounts to."""

import json
import re

from schedlab.core.errors import InputError
from schedlab.pyreader.syntax import parse_script
from schedlab.sources.notebook import CELL_HEAD, cell_head

_START = re.compile(rb'\A(\xef\xbb\xbf)?\s*\{\s*"(cells|nbformat|nbformat_minor)"\s*:')
_MAGIC = re.compile(
    r"^([ \t]*)(?:[\w, ]+= *)?((?:![\w./ ]|%[a-zA-Z%]|\?|pip3? install)(?:.*\\\n)*.*|[\w.]+\?+)$", re.MULTILINE
)
_TIMED = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
_PYTHON_MAGICS = ("%%time", "%%capture", "%%prun", "%%wandb")


def is_notebook(data: bytes, name: str) -> bool:
    return name.lower().endswith(".ipynb") or bool(_START.match(data))


def notebook_code(data: bytes, name: str) -> str:
    """Each code cell follows a comment with its number. Outputs are left behind."""
    try:
        cells = json.loads(data)["cells"]
        sources = [(n, "".join(cell["source"])) for n, cell in enumerate(cells, 1) if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(name, "This is not a whole Jupyter notebook of format 4.", "Save it again.") from None
    if not sources:
        raise InputError(name, "This Jupyter notebook has no code.", "Give the one that trains.")
    code = "".join(f"{cell_head(number)}\n{_as_python(source.rstrip())}\n" for number, source in sources)
    return code.encode(errors="replace").decode()


def _as_python(cell: str) -> str:
    """Each line stays on its line, so that a finding or an edit can be taken back to the cell."""
    cell = CELL_HEAD.sub("#", cell)
    if cell.lstrip().startswith("%%") and not cell.lstrip().startswith(_PYTHON_MAGICS):
        return "\n".join(f"# {line}" for line in cell.split("\n"))
    if not _MAGIC.search(cell):
        return cell
    try:
        parse_script(cell, "")
    except InputError:
        return _MAGIC.sub(lambda magic: f"{magic[1]}pass  # " + magic[2].replace("\n", "\n# "), _TIMED.sub(r"\1", cell))
    return cell
