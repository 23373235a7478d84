"""The rates that a run sets or changes beside those that are drawn."""

from collections.abc import Iterable, Iterator
from typing import Any

from schedlab.core.diagnostics import Diagnostic, warning
from schedlab.core.errors import quoted
from schedlab.frameworks.rllib import curves
from schedlab.frameworks.rllib.experiment import Unread
from schedlab.frameworks.rllib.keys import MUTATIONS, STEP_SIZES
from schedlab.frameworks.rllib.settings import ALGORITHMS, Settings
from schedlab.schedules.roles import is_learning_rate
from schedlab.sources.yaml.data import mapping

_MODULE_OVERRIDES = "algorithm_config_overrides_per_module"
_POLICY_KEYS = ("policies", "policy_graphs")
_MOST_NAMES = 6


def notes(settings: Settings) -> list[Diagnostic]:
    sentences = [*_other_rates(settings), *_overrides(settings), *_mutations(settings)]
    return [warning("not-drawn", sentence) for sentence in sentences]


def _other_rates(settings: Settings) -> Iterator[str]:
    """Of an algorithm that schedlab knows, a check reports the keys that it ignores."""
    stated = [key for key in mapping(settings.get()) if key in settings.keys or settings.is_stated_unread(key)]
    rates = [key for key in stated if key in STEP_SIZES]
    if settings.algorithm not in ALGORITHMS:
        rates += [key for key in stated if is_learning_rate(str(key)) and not str(key).startswith("_")]
    if others := [key for key in rates if key not in _drawn_keys(settings)]:
        yield f"It also sets {_listed(others)}, which schedlab does not draw."


def _overrides(settings: Settings) -> Iterator[str]:
    if settings.get(_MODULE_OVERRIDES) or settings.is_stated_unread(_MODULE_OVERRIDES):
        yield "Overrides for single modules are not drawn."
    config = mapping(settings.get())
    sections = (config, mapping(config.get("multiagent")))
    found = [_outline(section[key]) for section in sections for key in _POLICY_KEYS if key in section]
    is_untold = settings.is_stated_unread("multiagent") or any(isinstance(policies, Unread) for policies in found)
    overriding: dict[Any, list[Any]] = {}
    for policies in found:
        for name, policy in mapping(policies).items():
            own = _own_config(policy)
            is_untold |= isinstance(own, Unread) or None in mapping(own)
            if keys := _scheduled(settings, [key for key, value in mapping(own).items() if value is not None]):
                overriding[name] = keys
    if overriding:
        keys = [key for own_keys in overriding.values() for key in own_keys]
        yield f"Only the shared settings are drawn, not the {_listed(keys)} of the policy {_listed(overriding)}."
    elif is_untold and settings.old_stack:
        yield "schedlab cannot tell the policies' own settings, so a rate that one of them sets is not drawn."


def _own_config(policy: Any) -> Any:
    """A policy is a class, two spaces and a config, by position or by name."""
    if isinstance(policy, list):
        return policy[3] if len(policy) > 3 else None
    return policy.get("config") if isinstance(policy, dict) else policy


def _outline(value: Any) -> Any:
    return value.outline if isinstance(value, Unread) and value.outline is not None else value


def _mutations(settings: Settings) -> Iterator[str]:
    """Population-based training copies and changes settings between trials, by their rewards."""
    experiment = mapping(settings.experiment.get())
    sections = [experiment, *(mapping(value) for value in experiment.values())]
    for mutations in (section[key] for section in sections for key in MUTATIONS if key in section):
        if keys := _scheduled(settings, mapping(mutations)):
            yield f"Population-based training changes {_listed(keys)} during the run. Those changes are not drawn."
        elif None in mapping(mutations):
            yield "Population-based training may change a rate during the run. Such changes are not drawn."


def _drawn_keys(settings: Settings) -> set[Any]:
    return {keys[0] for slot in settings.slots.values() for keys in curves.keys_of(settings, slot)}


def _scheduled(settings: Settings, keys: Iterable[Any]) -> list[Any]:
    """Those of `keys` that would change a curve."""
    drawn = _drawn_keys(settings)
    return [key for key in keys if key in drawn or key in STEP_SIZES or is_learning_rate(str(key))]


def _listed(names: Iterable[Any]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(map(quoted, distinct[:_MOST_NAMES]))
    return f"{shown} and {len(distinct) - _MOST_NAMES} more" if len(distinct) > _MOST_NAMES else shown
