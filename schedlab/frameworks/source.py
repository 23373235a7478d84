"""What a reader is given, and what it gives back."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

from schedlab.core import files, limits
from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.frozen import build, to_number
from schedlab.core.hints import Hint, Option, given_values
from schedlab.core.keys import Keys
from schedlab.core.location import Location
from schedlab.design.model import Design
from schedlab.design.origin import Anchor, Origin
from schedlab.pyreader.notebook import is_notebook, notebook_code
from schedlab.pyreader.project import Bundle, Project
from schedlab.sources.edits import Edit, edits_between
from schedlab.sources.notebook import CELL_HEAD, cell_and_line
from schedlab.sources.yaml.parser import Document, parse

LENGTH = "length"
"""The name under which the run's length is asked for."""
_IMPORT = re.compile(r"^\s*(?:from|import) +\.?([\w.]+)", re.MULTILINE)


class NeedsValues(InputError):
    """The script does not state these values. Each name comes with its argparse default, or with ""."""

    code = "needs-values"

    def __init__(self, where: Location | str, names: Mapping[str, str], why: str = "") -> None:
        listed = [
            "the run's length in steps" if name == LENGTH else name + (f" (default {hint})" if hint else "")
            for name, hint in names.items()
        ]
        file = where if isinstance(where, str) else where.file or ""
        kind = "config" if file.lower().endswith((".json", ".yaml", ".yml")) else "script"
        what = f"{why} The {kind} does not state {', '.join(listed)}.".strip()
        super().__init__(where, what, _asking_for(names))
        self.names = dict(names)
        self.why = why


class TrainerStops(InputError):
    """The trainer itself is known to stop on this file, so a check counts it as an error and not as unread."""

    code = "trainer-stops"


def unused_value(name: str, known: Iterable[str]) -> Diagnostic:
    """The warning for a value that was given under a name which no setting has."""
    return warning("value-unused", f"{quoted(name)} was given, but nothing needed it.", suggestion(name, known))


def _asking_for(names: Mapping[str, str]) -> Hint:
    values = {name: default or "VALUE" for name, default in names.items() if name != LENGTH}
    if not values:
        return Hint("Give it with ", Option("length"), ".")
    length = Hint(" and ", Option("length")) if LENGTH in names else ""
    return Hint("Give ", given_values(values), length, ".")


@dataclass(frozen=True)
class ReadOptions:
    values: Mapping[str, str] = field(default_factory=dict)
    """What a script cannot tell, by name."""
    length: int | None = None
    """The length of every schedule."""
    variant: str | None = None
    """An experiment or grid point, or a project's entry point, by its label or its number from 1."""
    arguments: str | tuple[str, ...] = ()
    """A script's own command line: its words, or a pasted line such as `torchrun train.py --lr 1e-3`."""
    assume: bool = True
    """False asks for each default and placeholder in place of taking it."""

    @classmethod
    def of(cls, origin: Origin) -> Self:
        """Those that the origin was read with."""
        return cls(dict(origin.values), origin.length, origin.variant, origin.arguments)


@dataclass(frozen=True)
class Imported:
    design: Design
    diagnostics: tuple[Diagnostic, ...] = ()
    """What was assumed or left out, and the findings that change how the file is drawn."""
    variants: tuple[str, ...] = ()
    """The labels to choose from, where the file holds several runs."""


@dataclass(frozen=True)
class Source:
    """A user's file as text."""

    name: str
    text: str
    encoding: str = "utf_8"
    project: Project = field(default_factory=Project, compare=False, repr=False)
    """What a script may import and load."""
    folder: str = field(default="", compare=False)
    """Where it lies in the project."""
    read_with: ReadOptions = field(default_factory=ReadOptions, compare=False, repr=False)
    """Of a design's origin: what it was given, so that checks and exports see the run that is drawn."""
    notebook: bytes | None = field(default=None, compare=False, repr=False)
    """The whole .ipynb file, where `text` is the code of one. A design does not keep it."""

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Self:
        if is_notebook(data, name):
            files.check_size(len(data), name, limits.NOTEBOOK_BYTES)
            code = notebook_code(data, name)
            files.check_size(len(code.encode()), name)
            return cls(name, code, notebook=data)
        files.check_size(len(data), name)
        decoded = files.decode(data, name)
        return cls(name, decoded.text, decoded.encoding if decoded.encoding != "ascii" else "utf_8")

    @classmethod
    def from_origin(cls, origin: Origin) -> Self:
        root, _, folder = origin.folder.partition("/")
        kept = ((file.name, file.text.encode(file.encoding, "replace")) for file in origin.files)
        return cls(origin.name, origin.text, origin.encoding, Bundle.of(kept, root), folder, ReadOptions.of(origin))

    @property
    def path(self) -> str:
        """Its path in the project."""
        return posixpath.join(self.folder, posixpath.basename(self.name.replace("\\", "/")))

    @property
    def is_notebook(self) -> bool:
        return bool(CELL_HEAD.match(self.text)) and not self.name.lower().endswith(".py")

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What was guessed about its encoding."""
        note = files.Text(self.text, self.encoding).note
        return [info("encoding-guessed", note, at=Location(self.name))] if note else []

    def imported_texts(self) -> Iterator[str]:
        """Those of the project's modules that it imports, good enough to look for words in."""
        stems = [name.replace(".", "/") for name in _IMPORT.findall(self.text)[:50]]
        for path in dict.fromkeys(posixpath.join(top, f"{stem}.py") for top in (self.folder, "") for stem in stems):
            with suppress(InputError):
                if self.project.has(path):
                    yield self.project.read(path).decode("latin-1")

    def in_cell(self, location: Location) -> Location:
        """Readers count the lines of all a notebook's code. Users are told the cell, and the line in that cell."""
        is_here = location.file in (self.name, PurePath(self.name).name)
        if not (self.is_notebook and is_here and location.line and location.cell is None):
            return location
        cell, line = cell_and_line(self.text, location.line)
        return replace(location, line=line, cell=cell)

    def located(self, diagnostic: Diagnostic) -> Diagnostic:
        return replace(diagnostic, location=self.in_cell(diagnostic.location))

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            error.diagnostic = self.located(error.diagnostic)
            raise

    @cached_property
    def document(self) -> Document:
        return parse(self.text, self.name)

    @property
    def is_json(self) -> bool:
        return self.document.is_json

    @property
    def data(self) -> Any:
        return self.document.data

    def with_data(self, data: Any) -> "Source":
        """The same file as it would load after an edit. Lines are still those of the text."""
        edited = replace(self)
        vars(edited)["document"] = replace(self.document, data=data)
        return edited

    def edits_for(self, data: Any) -> list[Edit]:
        """The least edits with which this YAML or JSON file loads as `data`."""
        from schedlab.sources.yaml.edit import rewrite

        return edits_between(self.path, self.text, rewrite(self.document, data))

    def file_name(self, usual: str) -> str:
        """The name to save it under; pasted text has none of its own."""
        return PurePath(self.name).name if PurePath(self.name).suffix else usual

    def place(self, keys: Keys) -> Location:
        return self.document.place(keys)

    def number(self, value: Any, keys: Keys) -> float:
        try:
            return to_number(value)
        except ValueError as error:
            raise InputError(self.place(keys), str(error)) from None

    def anchor(self, schedule: str, keys: Keys, lesson: int | None = None) -> Anchor:
        """Points the findings about a schedule, or about a parameter's lesson, at the value at `keys`."""
        return Anchor(schedule=schedule, file=PurePath(self.name).name, line=self.document.line(keys), lesson=lesson)

    def origin(self, format: str, variant: str | None = None, anchors: Iterable[Anchor] = ()) -> Origin:
        fields = {"format": format, "name": PurePath(self.name).name, "text": self.text, "variant": variant}
        return build(Origin, fields | {"encoding": self.encoding, "anchors": tuple(anchors)})
