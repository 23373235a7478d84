"""The workspace: the design with its log and their history, each page's choices, and the uploaded files."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.frozen import Frozen
from schedlab.design.model import Design
from schedlab.logs import LogOptions
from schedlab.ui.workspace.history import History

Upload = tuple[str, bytes]


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


class Followed(Frozen):
    """The run that a server was started with."""

    name: str
    key: str
    """The digest of its path. It tells one server's run from another's, and is never used to find a file."""


class Files(Frozen):
    """Files that were uploaded together, and how to read them. Their bytes are in `Workspace.contents`."""

    names: tuple[str, ...]
    digests: tuple[str, ...]
    options: LogOptions = LogOptions()
    followed: Followed | None = None
    """Set, and with no names or digests, if the server reads the files from its disk."""
    run: str | None = None
    """The one that was picked, where they hold several runs."""

    @property
    def label(self) -> str:
        if self.followed:
            return self.followed.name
        folders = {name.partition("/")[0] for name in self.names}
        if len(self.names) > 1 and len(folders) == 1 and "/" in self.names[0]:
            return folders.pop()
        return self.names[0] if len(self.names) == 1 else f"{self.names[0]} and {len(self.names) - 1} more"


class Reading(Frozen):
    """How the design's file was read."""

    messages: tuple[str, ...] = ()
    alike: tuple[str, ...] = ()
    """Those that share one of the `messages` with others of their kind."""
    variants: tuple[str, ...] = ()
    holds_source: bool = False
    """It was a design file that held its source's text, so it is saved with that text."""
    digest: str = ""
    """Of the file, if that was a design file, whose design has no origin to tell it by."""


class LossRuns(Frozen):
    """The runs that the loss is forecast from, and what is asked of them."""

    files: Files
    warmup: int | None = None
    """Its steps, for a log that begins after it."""
    from_now: bool = False
    of_lesson: bool = False
    """A lesson brought them, so they do not come along to the next design."""


@dataclass(frozen=True)
class Work:
    """What Undo brings back."""

    design: Design
    log: Files | None = None
    reading: Reading | None = None
    runs: LossRuns | None = None

    @property
    def files(self) -> list[Files]:
        return [files for files in (self.log, self.runs.files if self.runs else None) if files]


@dataclass(frozen=True)
class Workspace:
    history: History[Work]
    choices: Mapping[str, Any] = field(default_factory=dict)
    """What each page shows, as JSON values. They are no part of the design, and Undo leaves them."""
    uploads: Mapping[str, Files] = field(default_factory=dict)
    """Files that a page uses for itself, by the page's name for them."""
    contents: Mapping[str, bytes] = field(default_factory=dict)
    """By digest. A file that was too large to keep is missing."""

    @classmethod
    def of(cls, design: Design) -> Self:
        return cls(History(Work(design)))

    @property
    def work(self) -> Work:
        return self.history.present

    @property
    def design(self) -> Design:
        return self.work.design

    @property
    def log(self) -> Files | None:
        return self.work.log

    def with_work(self, work: Work) -> Self:
        """One step of the history, unless nothing changes."""
        if work == self.work and list(work.design.schedules) == list(self.design.schedules):
            return self
        return replace(self, history=self.history.then(work))

    def edited(self, edit: Callable[[Design], Design]) -> Self:
        return self.with_work(replace(self.work, design=edit(self.design)))

    def with_log(self, log: Files | None) -> Self:
        return self.with_work(replace(self.work, log=log))

    def with_runs(self, runs: LossRuns | None) -> Self:
        return self.with_work(replace(self.work, runs=runs))

    def undo(self) -> Self:
        return replace(self, history=self.history.undo())

    def redo(self) -> Self:
        return replace(self, history=self.history.redo())

    def choice(self, name: str, default: Any, among: Collection[Any] | None = None) -> Any:
        """The default also stands in for a choice that is no longer `among` the possible ones."""
        value = self.choices.get(name, default)
        return value if among is None or value in among else default

    def choose(self, name: str, value: Any) -> Self:
        return replace(self, choices={**self.choices, name: value})

    def without_choices(self, *prefixes: str) -> Self:
        """Nor the uploads under those names."""
        choices = {name: value for name, value in self.choices.items() if not name.startswith(prefixes)}
        uploads = {name: files for name, files in self.uploads.items() if not name.startswith(prefixes)}
        return replace(self, choices=choices, uploads=uploads)

    def with_lasting_choices(self) -> Self:
        """Only those whose names begin with `always.`, which are about the user and not about a design."""
        return replace(
            self, choices={name: value for name, value in self.choices.items() if name.startswith("always.")}
        )

    def holding(self, uploads: Sequence[Upload]) -> tuple[Self, Files]:
        """The workspace with the bytes of these files, and the value by which to refer to them."""
        digests = tuple(digest_of(data) for _, data in uploads)
        contents = {**self.contents, **{digest: data for digest, (_, data) in zip(digests, uploads, strict=True)}}
        return replace(self, contents=contents), Files(names=tuple(name for name, _ in uploads), digests=digests)

    def with_upload(self, name: str, files: Files) -> Self:
        return replace(self, uploads={**self.uploads, name: files})

    def has(self, files: Files) -> bool:
        return all(digest in self.contents for digest in files.digests)

    def read(self, files: Files) -> list[Upload]:
        if not self.has(files):
            raise InputError(files.label, "It was too large for the browser to keep.", "Open it again.")
        return [(name, self.contents[digest]) for name, digest in zip(files.names, files.digests, strict=True)]

    def files_within(self, size: int) -> Iterator[str]:
        """The digests of whole uploads that fit into `size` bytes together, with those in use first."""
        earlier = (files for work in self.history.nearest_first() for files in work.files)
        for files in dict.fromkeys([*self.work.files, *self.uploads.values(), *earlier]):
            if self.has(files):
                needed = sum(len(self.contents[digest]) for digest in files.digests)
                if needed <= size:
                    size -= needed
                    yield from files.digests

    def pruned(self) -> Self:
        """Without the bytes that nothing refers to. Only after a whole edit, since a file can wait for its use."""
        in_use = [digest for files in (*self.work.files, *self.uploads.values()) for digest in files.digests]
        kept = {*in_use, *self.files_within(limits.LOG_BYTES)}
        if kept.issuperset(self.contents):
            return self
        return replace(self, contents={digest: data for digest, data in self.contents.items() if digest in kept})
