"""The ML-Agents file that an export goes into, current or legacy, behind one way to change it."""

from dataclasses import dataclass, field
from typing import Any

from schedlab.frameworks.mlagents.legacy import Brains, holder
from schedlab.frameworks.mlagents.settings import Behavior, behaviors_of
from schedlab.frameworks.mlagents.walk import Walk
from schedlab.frameworks.source import Source
from schedlab.sources.edits import Edit
from schedlab.sources.yaml.data import deep_copy, mapping


@dataclass
class Config:
    """A change is always written under the behavior itself, so that it reaches no other."""

    source: Source
    legacy: bool = False
    data: dict[Any, Any] = field(init=False)

    def __post_init__(self) -> None:
        self.data = deep_copy(self.source.data)

    def behaviors(self) -> list[Behavior]:
        now = self.source.with_data(self.data)
        return Brains.of(now).behaviors() if self.legacy else behaviors_of(Walk(now).config())

    def behavior(self, name: Any) -> Behavior:
        """One behavior as it stands now, without reading the others again."""
        if self.legacy:
            return next(behavior for behavior in self.behaviors() if behavior.name == name)
        part = {"default_settings": self.data.get("default_settings")}
        part |= {} if name is None else {"behaviors": {name: self.section(name)}}
        return behaviors_of(Walk(self.source.with_data(part)).config())[0]

    def parameters(self) -> dict[Any, Any]:
        return {} if self.legacy else Walk(self.source).config()["environment_parameters"]

    def section(self, name: Any) -> dict[Any, Any]:
        """The mapping that holds a behavior's own settings."""
        if name is None:
            return _child(self.data, "default" if self.legacy else "default_settings")
        parent = self.data if self.legacy else _child(self.data, "behaviors")
        # Legacy brains that share settings by name get their own copies.
        sharing = {key: holder(parent, key) for key in parent if isinstance(parent[key], str)}
        for key, meant in sharing.items() if self.legacy else ():
            if meant == holder(self.source.data, name):
                parent[key] = deep_copy(mapping(parent.get(meant)))
        return _child(parent, name)

    def hyperparameters(self, behavior: Behavior) -> dict[Any, Any]:
        section = self.section(behavior.name)
        if self.legacy:
            return section
        if "hyperparameters" not in section and (behavior.name is None or not self.data.get("default_settings")):
            section.setdefault("trainer_type", behavior.trainer)
        return _child(section, "hyperparameters")

    def edits(self) -> list[Edit]:
        return self.source.edits_for(self.data)


def _child(parent: dict[Any, Any], key: Any) -> dict[Any, Any]:
    if not isinstance(parent.get(key), dict):
        parent[key] = {}
    return parent[key]
