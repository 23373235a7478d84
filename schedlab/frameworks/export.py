"""An export: text, and how faithful it is."""

import difflib
import io
import re
import shlex
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

from schedlab.core.errors import ExportRefused
from schedlab.design.model import Design
from schedlab.frameworks.source import Source
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance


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
    file_name: str
    fidelity: tuple[Fidelity, ...] = ()
    notes: tuple[str, ...] = ()
    """What was assumed, and the arithmetic of each conversion."""
    left_out: tuple[str, ...] = ()
    command: str = ""
    """How to run it. `FILE` stands for the saved file."""
    before: Source | None = None
    """The user's file that `text` replaces."""
    package: Mapping[str, str] = field(default_factory=dict)
    """More files that it needs, by name. `PACKAGE` in the command stands for their folder."""
    package_name: str = ""

    @property
    def faithful(self) -> bool:
        return all(fidelity.faithful for fidelity in self.fidelity)

    @property
    def content(self) -> bytes:
        """The text in the encoding of the user's file."""
        encoding = self.before.encoding if self.before else "utf_8"
        try:
            return self.text.encode(encoding)
        except UnicodeEncodeError as error:
            raise ExportRefused(
                self.file_name,
                f"The file's encoding, {encoding}, cannot hold {error.object[error.start]!r}.",
                "Save the file as UTF-8, or change that name.",
            ) from None

    @property
    def diff(self) -> str:
        if self.before is None:
            return ""
        old, new = self.before.text.splitlines(), self.text.splitlines()
        return "\n".join(difflib.unified_diff(old, new, self.file_name, self.file_name, n=2, lineterm=""))

    @property
    def why_unchanged(self) -> str:
        """What to say when `diff` is empty."""
        if self.faithful and not self.left_out:
            return f"Nothing changes in {self.file_name}: it already says what the design does."
        return f"Nothing changes in {self.file_name}, because it cannot come closer to the design. The notes say why."

    def archive(self) -> bytes:
        """The text and the package in one zip."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in self.package.items():
                archive.writestr(name, text)
            archive.writestr(self.file_name, self.content)
        return buffer.getvalue()

    def command_for(self, file: str, package: str = ".") -> str:
        return re.sub("FILE|PACKAGE", lambda word: shell_word(file if word[0] == "FILE" else package), self.command)


def shell_word(path: str) -> str:
    """Double quotes work in every shell, Windows' too, for the names that people give files."""
    if re.fullmatch(r"[\w./:-]+", path):
        return path
    return f'"{path}"' if re.fullmatch(r"[\w./:\\ ()'-]+", path) else shlex.quote(path)
