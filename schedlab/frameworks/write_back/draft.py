"""A user's files, part of the way through their edits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.pyreader.inputs import shown, spelt, words_of
from schedlab.pyreader.project import Bundle
from schedlab.sources.edits import Edit, apply_edits
from schedlab.sources.patches import Patch
from schedlab.sources.settings import Setting


@dataclass(frozen=True)
class Draft:
    """The script or config that was opened, and the files that it imports or loads. An edit gives a new draft."""

    opened: Source
    files: tuple[Patch, ...]
    """Each as the user has it and as it is now. The first is the one that was opened."""
    options: ReadOptions = field(default_factory=ReadOptions)
    """The values and the command line that it is read with."""

    @classmethod
    def of(cls, design: Design, into: Source) -> Self:
        """The draft of the file that an export goes into. The design's own comes with its project and its fixes."""
        if design.origin is None or design.origin.text != into.text:
            return cls(into, (Patch(into.path, into.text, into.text, into.encoding),))
        return cls.of_origin(design.origin, into)

    @classmethod
    def of_origin(cls, origin: Origin, into: Source | None = None) -> Self:
        source = Source.from_origin(origin)
        if into is not None:
            source = replace(source, encoding=into.encoding, notebook=into.notebook)
        if into is not None and not origin.folder:
            source = replace(source, name=into.name, folder=into.folder)
        unfixed = {file.name: file.text for file in origin.opened}
        files = [Patch(source.path, unfixed.get("", origin.text), origin.text, source.encoding)]
        files += [
            Patch(file.name, unfixed.get(file.name, file.text), file.text, file.encoding) for file in origin.files
        ]
        return cls(source, tuple(files), source.read_with)

    def __hash__(self) -> int:
        return hash(self.files)

    @property
    def path(self) -> str:
        return self.files[0].path

    @cached_property
    def texts(self) -> dict[str, str]:
        """Each file's text as it is now, by its path."""
        return {file.path: file.new for file in reversed(self.files)}

    @cached_property
    def source(self) -> Source:
        """The draft as a reader takes it."""
        main, *others = self.files
        project = self.opened.project
        if others:
            project = Bundle.of(
                ((file.path, file.new.encode(file.encoding, "replace")) for file in others), project.name
            )
        return replace(self.opened, text=main.new, project=project, read_with=self.options)

    def edited(self, edits: Iterable[Edit]) -> Self:
        by_file: dict[str, list[Edit]] = {}
        for edit in dict.fromkeys(edits):
            # A stored fix of a config names it without its folder.
            by_file.setdefault(edit.file if edit.file in self.texts else self.path, []).append(edit)
        files = tuple(
            replace(file, new=apply_edits(file.new, by_file[file.path])) if file.path in by_file else file
            for file in self.files
        )
        return replace(self, files=files)

    def read_with(self, options: ReadOptions) -> Self:
        return replace(self, options=options)

    def overridden(self, values: Mapping[str, Any]) -> Self:
        """The same files, read with these values in the place of their own."""
        typed_values = {name: shown(value) for name, value in values.items()}
        return self.read_with(replace(self.options, values={**self.options.values, **typed_values}))

    @property
    def arguments(self) -> tuple[str, ...]:
        return words_of(self.options.arguments)

    def launched(self, words: tuple[str, ...], without: Iterable[Setting] = ()) -> Self:
        """The same files, read with another command line, and `without` some of the values that were given by name."""
        dropped = {spelt(setting.name) for setting in without}
        values = {name: value for name, value in self.options.values.items() if spelt(name) not in dropped}
        return self.read_with(replace(self.options, values=values, arguments=words))

    def is_of(self, design: Design) -> bool:
        """Whether the design was read from these files."""
        return design.origin is not None and design.origin.text == self.opened.text

    def in_origin(self, origin: Origin) -> Origin:
        """The origin that this is a draft of, with the edited texts."""
        files = [file.replace(text=self.texts[file.name]) for file in origin.files]
        return origin.replace(text=self.files[0].new, files=files)
