"""The fix of a finding, as edits of the files that the design came from."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from schedlab.core.diagnostics import Fix
from schedlab.design.model import Design
from schedlab.frameworks.source import Source
from schedlab.frameworks.write_back.draft import Draft
from schedlab.pyreader.inputs import as_name
from schedlab.sources.edits import Edit


def editing(label: str, edits_of: Callable[[Source], Iterable[Edit]], names: Collection[str] = ()) -> Fix[Design]:
    """A fix that edits the text of the design's origin. The checks then read that again, to give the new curve.

    `names` are those of the settings that it writes. A value that was given for one of them would hide the fix.
    """

    def apply(design: Design) -> Design:
        origin = edit_origin(edits_of, design).origin
        if origin is None:
            return design
        values = [(name, text) for name, text in origin.values if as_name(name) not in names]
        return design.replace(origin=origin.replace(values=values))

    return Fix(label, apply)


def edit_origin(edits_of: Callable[[Source], Iterable[Edit]], design: Design) -> Design:
    if design.origin is None:
        return design
    draft = Draft.of_origin(design.origin)
    return design.replace(origin=draft.edited(edits_of(draft.source)).in_origin(design.origin))


@dataclass(frozen=True)
class KnownEdits:
    """The `apply` of a fix whose edits were found as the script was read. A design file can store these."""

    edits: tuple[Edit, ...]

    def __call__(self, design: Design) -> Design:
        return edit_origin(lambda source: self.edits, design)


def fix_with(label: str, edits: Iterable[Edit]) -> Fix[Design] | None:
    """None if there are no edits."""
    known = KnownEdits(tuple(edits))
    return Fix(label, known) if known.edits else None
