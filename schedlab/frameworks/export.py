"""An export: text, and how faithful it is."""

import io
import re
import shlex
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from schedlab.core.diagnostics import Diagnostic, info, sentences
from schedlab.core.location import NOWHERE, Location
from schedlab.design.model import Design
from schedlab.frameworks.source import Source
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.sources.patches import Patch, encoded

LEFT_OUT = "left-out"
"""The code of a part of the design that the target has no place for."""
UNWRITTEN = "value-unwritten"
"""The code of a value that the curve needs, and that no file has a place for."""


@dataclass(frozen=True)
class ExportOptions:
    into: Source | None = None
    """A file to change, which keeps its format. Without one, the design's origin lends its other settings."""
    new: bool = False
    """Take nothing from the design's origin."""
    variant: str | None = None
    """Which run of `into` to change."""
    tolerance: Tolerance | None = None
    schedule: str | None = None
    """For a target that takes one schedule."""
    grid: Mapping[str, Design] = field(default_factory=dict)
    """Several designs by label, to export as one search."""
    own: Mapping[str, str | bool | None] = field(default_factory=dict)
    """The options that targets declare for themselves, by name."""
    origin_roles: Mapping[str, str] = field(default_factory=dict)
    """The `roles` of the format that the design came from. `export_design` fills it in."""
    resume: str | None = None
    """The folder of the run that the export resumes. It is absolute unless the run was uploaded, and may be empty."""
    new_run: bool = False
    """The export starts a logged run anew, so it drops what its config says of the last start."""

    def text(self, name: str) -> str | None:
        return str(self.own[name]) if self.own.get(name) else None

    def flag(self, name: str) -> bool:
        return bool(self.own.get(name))

    def base(self, design: Design, *formats: str) -> Source | None:
        """The file to start from: `into`, or else the design's origin if it has one of `formats`."""
        if not (self.into or self.new) and design.origin is not None and design.origin.format in formats:
            return Source.from_origin(design.origin)
        return self.into


@dataclass(frozen=True)
class Export:
    text: str
    """The new file, or the one file of the user's that it goes into. Where several files change, their diff."""
    file_name: str
    fidelity: tuple[Fidelity, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    """What was assumed, converted and left out, and the errors that the file still has."""
    command: str = ""
    """How to run it. `FILE` stands for the saved file."""
    patches: tuple[Patch, ...] = ()
    """One for each of the user's files that changes."""
    before: Source | None = None
    """The user's file that `text` replaces. None for a new file, and where several files change."""
    after: Source | None = field(default=None, compare=False, repr=False)
    """The edited script or config with its project, as a reader takes it. None for a new file."""
    encoding: str = "utf_8"
    package: Mapping[str, str] = field(default_factory=dict)
    """More files that it needs, by name. `PACKAGE` in the command stands for their folder."""
    package_name: str = ""
    file_warnings: tuple[Diagnostic, ...] = ()
    """What a check of the exported file warns of. Its errors are among the `diagnostics`."""

    @property
    def faithful(self) -> bool:
        return all(fidelity.faithful for fidelity in self.fidelity)

    @property
    def is_edit(self) -> bool:
        """Whether it goes into the user's files, even if nothing changes there."""
        return self.after is not None

    @property
    def notes(self) -> tuple[str, ...]:
        """The diagnostics that are neither `left_out` nor `errors`."""
        return sentences(each for each in self.diagnostics if each.code != LEFT_OUT and each.severity != "error")

    @property
    def left_out(self) -> tuple[str, ...]:
        """The parts of the design that the target has no place for."""
        return sentences(each for each in self.diagnostics if each.code == LEFT_OUT)

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        """What stops the trainer in the file as it is now. An export corrects only the values that it writes."""
        return tuple(each for each in self.diagnostics if each.severity == "error")

    @property
    def content(self) -> bytes:
        """The text in the encoding of the user's file."""
        if len(self.patches) > 1:
            return b"".join(patch.diff_content for patch in self.patches)
        return encoded(self.text, self.encoding, self.file_name)

    @property
    def diff(self) -> str:
        """A unified diff of all the files that change, for `git apply` or `patch -p1` in the project's root."""
        return "".join(patch.diff for patch in self.patches)

    @property
    def why_unchanged(self) -> str:
        """What to say when `diff` is empty."""
        if any(each.code == UNWRITTEN for each in self.diagnostics):
            return f"{self.file_name} stays as it is: it has no place for the values, so you have to pass them."
        if self.faithful and not self.left_out:
            return f"Nothing changes in {self.file_name}: it already says what the design does."
        return f"Nothing changes in {self.file_name}, because it cannot come closer to the design. The notes say why."

    def noting(self, *diagnostics: Diagnostic) -> Self:
        """The same export with more diagnostics, each once."""
        return replace(self, diagnostics=tuple(dict.fromkeys([*self.diagnostics, *diagnostics])))

    def archive(self) -> bytes:
        """The text and the package in one zip. Where several files change, it has each of them at its path too."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in self.package.items():
                archive.writestr(name, text)
            archive.writestr(self.file_name, self.content)
            for patch in self.patches if len(self.patches) > 1 else ():
                archive.writestr(patch.path, patch.content)
        return buffer.getvalue()

    def command_for(self, file: str, package: str = ".") -> str:
        return re.sub("FILE|PACKAGE", lambda word: shell_word(file if word[0] == "FILE" else package), self.command)


def by_hand(message: str, at: Location = NOWHERE) -> Diagnostic:
    """A change that the user has to make in their script, to use an export that could not go into it."""
    return info("edit-by-hand", message, at=at)


def shell_word(path: str) -> str:
    """Double quotes work in every shell, Windows' too, for the names that people give files."""
    if re.fullmatch(r"[\w./:-]+", path):
        return path
    return f'"{path}"' if re.fullmatch(r"[\w./:\\ ()'-]+", path) else shlex.quote(path)
