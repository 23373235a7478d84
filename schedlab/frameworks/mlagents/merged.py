"""A behavior's settings over `default_settings`, and where in the file each one stands."""

from dataclasses import dataclass
from typing import Any

from schedlab.core.diagnostics import Fix
from schedlab.core.keys import Keys
from schedlab.design.model import Design
from schedlab.frameworks import lint
from schedlab.frameworks.mlagents.settings import Behavior
from schedlab.sources.yaml.data import mapping

_ABSENT = object()


@dataclass(frozen=True)
class Merged:
    behavior: Behavior
    layers: tuple[tuple[Keys, dict[str, Any]], ...]
    """The behavior's own section first, each with its place."""

    @classmethod
    def of(cls, config: dict[str, Any], behavior: Behavior) -> "Merged":
        """From a config that `walk.Walk` has read."""
        defaults = (("default_settings",), mapping(config.get("default_settings")))
        if behavior.name is None:
            return cls(behavior, (defaults,))
        return cls(behavior, ((("behaviors", behavior.name), config["behaviors"][behavior.name]), defaults))

    def get(self, *keys: str, default: Any = None) -> Any:
        """A section that is given in both places has the keys of both."""
        found = [value for _, value in self._stated(keys)]
        if not found or found[0] is None:
            return default
        if not isinstance(found[0], dict):
            return found[0]
        return {key: value for section in reversed(found) for key, value in mapping(section).items()}

    def place(self, *keys: str) -> Keys:
        root = next((root for root, _ in self._stated(keys)), self.layers[0][0])
        return [*root, *keys]

    def fix(self, keys: Keys, value: Any) -> Fix[Design]:
        """Sets a value under the behavior itself, so that it reaches no other."""
        return lint.put(f"Set {keys[-1]} to {value:,}", [*self.layers[0][0], *keys], value)

    def _stated(self, keys: Keys) -> list[tuple[Keys, Any]]:
        found: list[tuple[Keys, Any]] = []
        for root, settings in self.layers:
            value: Any = settings
            for key in keys:
                if value is None:  # An empty section, such as `memory:`, switches that of the defaults off.
                    return [*found, (root, None)]
                value = mapping(value).get(key, _ABSENT)
            if value is not _ABSENT:
                found.append((root, value))
        return found
