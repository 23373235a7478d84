"""From a reader's name for a file and its line to the path and the line that an editor opens."""

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property

from schedlab.checks.locations import lines_of, moved
from schedlab.core import files, limits
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.core.keys import Keys
from schedlab.frameworks.source import Source
from schedlab.pyreader.project import Folder
from schedlab.sources.yaml.parser import Document, parse

_CELL = re.compile(r"# %% cell (\d+)")


@dataclass(frozen=True)
class Positions:
    """Of one file that was read, and the files of its project."""

    source: Source
    """Its name is the path as the user gave it."""

    def is_own(self, name: str | None) -> bool:
        return name in (self.source.name, os.path.basename(self.source.name)) or not self.source.project.has(name or "")

    def text(self, name: str | None) -> str:
        if name is None or self.is_own(name):
            return self.source.text
        return files.decode(self.source.project.read(name), name).text

    def path(self, name: str | None) -> str:
        return self.source.name if name is None or self.is_own(name) else self.project_path(name)

    def project_path(self, name: str) -> str:
        """Relative to the working folder, if the user's own path is."""
        project = self.source.project
        if not isinstance(project, Folder):
            from_root = os.path.join(self.source.folder, os.path.basename(self.source.name))
            return self.source.name.removesuffix(from_root) + name
        path = project.root / name
        return str(path) if os.path.isabs(self.source.name) else os.path.relpath(path)

    def placed(self, finding: Diagnostic) -> Diagnostic:
        """The finding with its path. A line of a notebook's code becomes a line of its file, and names the cell."""
        line, place = finding.line or 1, finding.location.subject
        if self.is_own(finding.file) and self.source.name.lower().endswith(".ipynb") and (cell := self._cell(line)):
            number, inside = cell
            line = self._notebook.line(["cells", number - 1, "source", inside - 1]) if self._notebook else 1
            place = ", ".join(filter(None, [place, f"line {inside} of cell {number}"]))
        return moved(replace(finding, fix=None), file=self.path(finding.file), line=line, subject=place)

    def _cell(self, line: int) -> tuple[int, int] | None:
        """The cell's number, and the line in it."""
        for above, text in enumerate(reversed(lines_of(self.source.text)[:line])):
            if found := _CELL.fullmatch(text):
                return int(found[1]), max(above, 1)
        return None

    @cached_property
    def _notebook(self) -> Document | None:
        """None if its outputs are past the limits of the parser."""
        try:
            data = files.read_bytes(self.source.name, limits.NOTEBOOK_BYTES)
            return parse(data.decode("utf_8_sig", "replace"), self.source.name)
        except InputError:
            return None


def in_design_file(finding: Diagnostic, source: Source) -> Diagnostic:
    """A design file has lines of its own. The config or script that it keeps is under `origin`."""
    keys: Keys = ["origin"]
    if finding.location.lesson is not None:
        parameter, index = finding.location.lesson
        keys = ["curriculum", "parameters", parameter, index]
    elif finding.location.schedule is not None:
        keys = ["schedules", finding.location.schedule]
    return moved(finding, file=source.name, line=source.document.line(keys))
