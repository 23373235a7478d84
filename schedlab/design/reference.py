"""How a design file names its source without holding any of its text, which may have secrets in it."""

import hashlib
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import AfterValidator, NonNegativeInt

from schedlab.core.errors import quoted
from schedlab.core.frozen import Frozen, Name, Text
from schedlab.design.origin import Assumption, Origin
from schedlab.design.secrets import withheld, withheld_words

_WORDS = re.compile(r"\w+|\W")


def _relative(path: str) -> str:
    if PureWindowsPath(path).anchor or "\0" in path:
        raise ValueError(f"{quoted(path)} is not a relative path. Write the way from the design file's folder.")
    return path


RelativePath = Annotated[Text, AfterValidator(_relative)]


class AppliedFix(Frozen):
    """New text that a fix has put in the place of some characters of a file."""

    file: str = ""
    """A path in the project. The source itself has none."""
    start: NonNegativeInt
    end: NonNegativeInt
    text: Text = ""


class SourceReference(Frozen):
    """The config or script that a design came from, and how to read it again."""

    path: RelativePath
    """That of the file, or of the project's folder or zip, from the design file's folder."""
    name: Name
    """That of the config or script itself."""
    digest: Text
    format: Name
    project_digest: Text | None = None
    """That of all the other files which the source imports or loads."""
    variant: str | None = None
    arguments: tuple[Text, ...] = ()
    values: tuple[tuple[str, Text], ...] = ()
    length: int | None = None
    assumptions: tuple[Assumption, ...] = ()
    fixes: tuple[AppliedFix, ...] = ()

    @property
    def why_missing(self) -> str:
        return f"The design was read from {self.name}, which is not at {self.path} or has changed since."

    def is_of(self, text: str) -> bool:
        return digest_of(text) == self.digest

    def matches(self, origin: Origin) -> bool:
        """Whether the files of `origin` are those that the design was read from."""
        other = reference_to(origin, self.path)
        return (other.digest, other.project_digest) == (self.digest, self.project_digest)

    def with_fixes(self, origin: Origin) -> Origin:
        """The matching `origin`, with its texts as the fixes had left them. One may have converted its format."""
        files = [file.replace(text=self._fixed(file.name, file.text)) for file in origin.files]
        return origin.replace(format=self.format, text=self._fixed("", origin.text), files=files)

    def _fixed(self, name: str, text: str) -> str:
        for fix in reversed(self.fixes):
            if fix.file == name:
                text = text[: fix.start] + fix.text + text[fix.end :]
        return text


def digest_of(*texts: str) -> str:
    return "sha256:" + hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()


def reference_to(origin: Origin, path: str) -> SourceReference:
    """The digests are of the files as the user has them, before any fix."""
    fixed = {"": origin.text} | {file.name: file.text for file in origin.files}
    opened = fixed | {file.name: file.text for file in origin.opened}
    others = [text for name, text in sorted(opened.items()) if name]
    return SourceReference(
        path=path,
        name=origin.name,
        digest=digest_of(opened[""]),
        format=origin.format,
        project_digest=digest_of(*others) if others else None,
        variant=origin.variant,
        arguments=tuple(withheld_words(origin.arguments)),
        values=tuple((name, value) for name, value in origin.values if withheld(name, value) == value),
        length=origin.length,
        assumptions=tuple(each.replace(value=each.shown_value) for each in origin.assumptions),
        fixes=tuple(fix for name in fixed for fix in _fixes(name, opened[name], fixed[name])),
    )


def _fixes(name: str, old: str, new: str) -> Iterator[AppliedFix]:
    """The changes word by word, so that they hold nothing else of a changed line."""
    if old == new:
        return
    for line_start, line_end, new_lines in _differences(old.splitlines(True), new.splitlines(True)):
        for start, end, text in _differences(_WORDS.findall(old[line_start:line_end]), _WORDS.findall(new_lines)):
            yield AppliedFix(file=name, start=line_start + start, end=line_start + end, text=text)


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each range of characters in the joined `old` that differs, with its new text."""
    offsets = [0, *accumulate(map(len, old))]
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield offsets[old_start], offsets[old_end], "".join(new[new_start:new_end])
