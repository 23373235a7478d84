"""The mappings and lists of a config. They know where each of their items is written."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from schedlab.core.errors import quoted
from schedlab.core.keys import Keys
from schedlab.core.location import Location
from schedlab.frameworks.flat.files import Untold

DELETE = "_delete_"


class Site(NamedTuple):
    """The expression that gives a value."""

    file: str
    node: ast.expr
    behind: "Site | None" = None
    """If that is only a name, the expression that the name was given."""


class Table(dict[Any, Any]):
    def __init__(self, literal: Site | None = None) -> None:
        super().__init__()
        self.literal = literal
        """The last `dict(…)` that has gone into it."""
        self.sites: dict[Any, Site] = {}
        self.spoilt: Untold | None = None
        """Set when code that is not followed may have changed it."""

    def put(self, key: Any, value: Any, site: Site | None) -> None:
        self[key] = value
        if site is not None:
            self.sites[key] = site

    def take_from(self, other: "Table") -> None:
        self.update(other)
        self.sites.update(other.sites)
        self.spoilt = self.spoilt or other.spoilt

    def shallow_copy(self) -> "Table":
        made = Table(self.literal)
        made.take_from(self)
        return made


class Row(list[Any]):
    """A list or a tuple."""

    def __init__(self, items: Any = (), sites: dict[Any, Site] | None = None) -> None:
        super().__init__(items)
        self.sites = sites or {}
        self.spoilt: Untold | None = None


class Imported(str):
    """A name from another module, such as the class in `type=LinearLR`."""


def merged(child: Table, base: Table, is_update: bool = False) -> Table:
    """The base with the child over it. Mappings merge unless the child's has `_delete_`, and lists never do."""
    result = base.shallow_copy()
    result.literal = child.literal or base.literal
    result.spoilt = child.spoilt or base.spoilt
    for key, value in child.items():
        inherited = base.get(key)
        if isinstance(value, Table) and not value.get(DELETE):
            if isinstance(inherited, Table):
                value = merged(value, inherited, is_update)
            elif isinstance(inherited, Untold):
                value = inherited
            elif key in base and value.literal and not is_update:
                why = f"A base has no mapping under {quoted(key)}, so mmengine raises TypeError without {DELETE}=True."
                cure = f"Add {DELETE}=True to it, or write it as the base does."
                value = Untold(why, Location(value.literal.file, value.literal.node.lineno), cure)
        result.put(key, value, child.sites.get(key))
    return result


def sites_along(data: Any, keys: Keys) -> Iterator[tuple[Any, Site | None]]:
    """Each value on the way to `keys`, as far as there are any, with where it is written."""
    for key in keys:
        is_there = key in data if isinstance(data, Table) else isinstance(data, Row) and key in range(len(data))
        if not is_there:
            return
        site = data.sites.get(key)
        data = data[key]
        yield data, site
