"""A config as the settings that it states."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from schedlab.core.errors import InputError
from schedlab.core.keys import Keys
from schedlab.core.location import Location
from schedlab.frameworks.flat.files import InMapping
from schedlab.frameworks.mmengine.config.edits import edited
from schedlab.frameworks.mmengine.config.loading import Loader
from schedlab.frameworks.mmengine.config.plain import plain_values
from schedlab.frameworks.mmengine.config.values import sites_along
from schedlab.pyreader.inputs import typed
from schedlab.sources.edits import Edit, edits_between
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.spans import Place
from schedlab.sources.yaml.data import keys_in


class InConfig(InMapping):
    """A new value is always written into the opened file, since other configs share its bases."""

    @cached_property
    def loader(self) -> Loader:
        return Loader(self.source, self.files)

    @cached_property
    def values(self) -> Mapping[str, Any]:
        return plain_values(self.loader)

    def location(self, name: str) -> Location:
        sites = [site for _, site in sites_along(self.loader.config, keys_in(name)) if site]
        if not sites:
            return Location(self.source.name, 1, name)
        return Location(self.loader.shown(sites[-1].file), sites[-1].node.lineno, name)

    def setting(self, name: str, value: str, kind: Kind, line: int) -> Setting:
        is_here = self.location(name).file == self.source.name
        return Setting(name, value, Place(self.source.path, line if is_here else 1), kind, keys=keys_in(name))

    def ways_to_write(self, settings: Sequence[Setting], texts: Mapping[str, str]) -> Iterable[list[Edit]]:
        """The first way changes a variable such as `max_epochs = 12`, and the second only its use."""
        path = self.source.path
        changes: dict[Keys, Any] = {
            each.keys: typed(each.value) if each.value else None for each in settings if each.keys
        }
        for through_names in (True, False):
            try:
                yield edits_between(path, texts[path], edited(self.loader, texts[path], changes, through_names))
            except InputError:
                if not through_names:
                    raise
