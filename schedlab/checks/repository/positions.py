"""From a reader's name for a file and its line to the path and the line that an editor opens."""

import os
from dataclasses import dataclass, replace

from schedlab.checks.locations import moved
from schedlab.core import files, limits
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.core.keys import Keys
from schedlab.frameworks.source import Source
from schedlab.pyreader.project import Folder
from schedlab.sources import notebook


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
        """The finding with its path, and without its fix, which cannot be sent from one process to another."""
        return self.source.located(
            moved(replace(finding, fix=None), file=self.path(finding.file), line=finding.line or 1)
        )

    def line_in_text(self, finding: Diagnostic) -> int:
        """The finding's line in `text`, which for a notebook is the code of all its cells."""
        cell = finding.location.cell
        return notebook.line_in_code(self.source.text, cell, finding.line or 1) if cell else finding.line or 1


def line_in_file(finding: Diagnostic) -> int | None:
    """The line that a tool which knows no cells can point at. In a notebook it is a line of the .ipynb file."""
    cell = finding.location.cell
    if cell is None or finding.file is None:
        return finding.line
    try:
        text = files.decode(files.read_bytes(finding.file, limits.NOTEBOOK_BYTES), finding.file).text
        return notebook.line_in_file(text, cell, finding.line or 1)
    except (InputError, LookupError, ValueError):
        return 1  # It lies in a zip, or has changed since it was read.


def in_design_file(finding: Diagnostic, source: Source) -> Diagnostic:
    """A design file has lines of its own. The config or script that it keeps is under `origin`."""
    keys: Keys = ["origin"]
    if finding.location.lesson is not None:
        parameter, index = finding.location.lesson
        keys = ["curriculum", "parameters", parameter, index]
    elif finding.location.schedule is not None:
        keys = ["schedules", finding.location.schedule]
    return moved(finding, file=source.name, line=source.document.line(keys), cell=None, subject=finding.place)
