"""What a reader is given, and what it gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

from schedlab.core import files
from schedlab.core.errors import InputError
from schedlab.core.frozen import build, to_number
from schedlab.core.keys import Keys
from schedlab.core.location import Location
from schedlab.design.model import Design
from schedlab.design.origin import Anchor, Origin
from schedlab.pyreader.project import Bundle, Project
from schedlab.sources.yaml.parser import Document, parse

LENGTH = "length"
"""The name under which the run's length is asked for."""


class NeedsValues(InputError):
    """The script does not state these values. Each name comes with its argparse default, or with ""."""

    def __init__(self, where: Location | str, names: Mapping[str, str], why: str = "") -> None:
        listed = [
            "the number of step() calls" if name == LENGTH else name + (f" (default {hint})" if hint else "")
            for name, hint in names.items()
        ]
        flags = [
            "--length N" if name == LENGTH else f'--set "{name}={hint or "VALUE"}"' for name, hint in names.items()
        ]
        what = f"{why} The script does not state {', '.join(listed)}.".strip()
        super().__init__(where, what, f"Add {' '.join(flags)}.")
        self.names, self.why = dict(names), why


@dataclass(frozen=True)
class ReadOptions:
    values: Mapping[str, str] = field(default_factory=dict)
    """What a script cannot tell, by name: `--set NAME=VALUE`."""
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
    messages: tuple[str, ...] = ()
    """What was assumed or left out."""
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

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Self:
        files.check_size(len(data), name)
        decoded = files.decode(data, name)
        return cls(name, decoded.text, decoded.encoding if decoded.encoding != "ascii" else "utf_8")

    @classmethod
    def from_origin(cls, origin: Origin) -> Self:
        root, _, folder = origin.folder.partition("/")
        kept = ((file.name, file.text.encode(file.encoding, "replace")) for file in origin.files)
        return cls(origin.name, origin.text, origin.encoding, Bundle.of(kept, root), folder, ReadOptions.of(origin))

    @property
    def note(self) -> str | None:
        """What was guessed about its encoding."""
        return files.Text(self.text, self.encoding).note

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
