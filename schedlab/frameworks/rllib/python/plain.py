"""A script's values as data that YAML could hold."""

from collections.abc import Iterable
from typing import Any

from schedlab.core import limits
from schedlab.frameworks.rllib.experiment import Unread
from schedlab.frameworks.rllib.python.mappings import stated
from schedlab.frameworks.rllib.python.values import ONLY_AT_RUN_TIME, Config, Policy
from schedlab.pyreader.packages import ScriptReader
from schedlab.pyreader.provenance import NO_PROVENANCE, Literal, Provenance
from schedlab.pyreader.values import Dict, Index, Items, Key, Known, Read, Series, Slot, Unknown, Value, leaves

_DEEPEST = 8
_NOT_DATA = "It is not a number, a word or a list of them."


def unread(values: Iterable[Value]) -> Unread:
    """Why the values cannot be told: the names that are missing, or else a reason."""
    parts = [leaf for value in values for leaf in leaves(value)]
    causes = [cause for part in parts if isinstance(part, Unknown) for cause in part.roots]
    if names := sorted({cause.name for cause in causes if cause.askable and cause.name}):
        return Unread(tuple(names))
    if causes:
        return Unread((), max(cause.why for cause in causes) or ONLY_AT_RUN_TIME)
    varies = any(isinstance(part, Index | Read) for part in parts)
    return Unread((), "This value changes as the loop runs." if varies else _NOT_DATA)


def plain(reader: ScriptReader, value: Value) -> tuple[Any, Provenance]:
    """The data and what it rests on. If any part cannot be told, the data is an `Unread`."""
    outline = _Outline(reader)
    data = outline.of(value, 0)
    if not outline.untold:
        return data, outline.provenance
    if any(isinstance(part, Known) for part in outline.untold):
        return Unread((), "Python cannot compute it: it raises, or the number is too large."), NO_PROVENANCE
    why = unread(outline.untold)
    return Unread(why.names, why.reason, None if isinstance(data, Unread) else data), NO_PROVENANCE


class _Outline:
    """A value's mappings and lists, with an `Unread` for each part that cannot be told."""

    def __init__(self, reader: ScriptReader) -> None:
        self.reader = reader
        self.provenance: Provenance = NO_PROVENANCE
        self.untold: list[Value] = []

    def of(self, value: Value, depth: int) -> Any:
        self.reader.spend()
        if isinstance(value, Known) and value.value == value.value:
            self.provenance |= {part for part in value.provenance if not isinstance(part, Literal)}
            return value.value
        if isinstance(value, Policy | Config):
            self.untold.append(value)
        if depth < _DEEPEST and isinstance(value, Policy):
            return {"config": self.of(value.config, depth + 1)}
        if depth < _DEEPEST and isinstance(value, Dict):
            entries = stated(self.reader, value)
            if isinstance(value, Config):
                entries = {key: item for key, item in entries.items() if key in value.places}
            return {self._key(key, value): self.of(item, depth + 1) for key, item in entries.items()}
        if depth < _DEEPEST and isinstance(value, Items | Series):
            items = self.reader.entries(value, limits.READ_KNOTS)
            if items is not None:
                return [self.of(item, depth + 1) for item in items]
            value = value.slots[Slot.REST] if isinstance(value, Items) else value
            value = value.count or value if isinstance(value, Series) and not isinstance(value.count, Known) else value
        self.untold.append(value)
        return Unread()

    def _key(self, key: Key, owner: Dict) -> Key:
        if isinstance(key, int | float | str):
            return key
        self.untold.append(owner)
        return None
