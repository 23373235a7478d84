"""Where a value came from. Showing assumptions, marking a curve and patching a file all follow from this."""

from typing import NamedTuple

from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place, Span


class Literal(NamedTuple):
    """A number that is written in the user's code."""

    span: Span
    value: float


class Caveat(NamedTuple):
    """Code that cannot be seen may have changed the value."""

    place: Place
    message: str


Provenance = frozenset[Literal | Setting | Caveat]
NO_PROVENANCE: Provenance = frozenset()


def has_placeholder(provenance: Provenance) -> bool:
    return any(isinstance(part, Setting) and part.kind == "placeholder" for part in provenance)
