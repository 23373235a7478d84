"""The entries of a zoo file, which one an environment gets, and which algorithm they are for."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import Location
from schedlab.frameworks.sb3.settings import ALGORITHMS, Algorithm
from schedlab.frameworks.source import Source
from schedlab.sources.yaml.data import mapping

ALGO = "algo"
TOTAL = "n_timesteps"
BY_ZOO_NAME = {algorithm.zoo_name: algorithm for algorithm in ALGORITHMS.values() if algorithm.zoo_name}
NOISE = ("noise_type", "noise_std")
_OWN_KEYS = f"{TOTAL} n_envs normalize frame_stack env_wrapper vec_env_wrapper callback env_kwargs monitor_kwargs"
PASSED_BY_ZOO = ("env", "tensorboard_log", "seed", "verbose", "device")
_SHARED_ENTRIES = ("default", "atari")
_ENV_ID = re.compile(r".*-v\d+")
_ATARI = re.compile(r"^ALE/|NoFrameskip|Deterministic-v")


@dataclass(frozen=True)
class Entry:
    source: Source
    name: str
    algorithm: Algorithm
    whence: str | None
    """What the algorithm was told from. None if it was given."""

    @property
    def data(self) -> dict[Any, Any]:
        return mapping(self.source.data[self.name])

    @property
    def env(self) -> str | None:
        return None if self.name in _SHARED_ENTRIES else self.name

    def line(self, key: str) -> int:
        return self.source.document.line((self.name, key))

    def place(self, key: str) -> Location:
        return self.source.place((self.name, key))


def keys_of(algorithm: Algorithm) -> set[str]:
    """All that an entry may have."""
    noise = NOISE if "action_noise" in algorithm.parameters else ()
    return {*_OWN_KEYS.split(), *noise, *algorithm.parameters} - set(PASSED_BY_ZOO)


ANY_KEYS = set[str]().union(*map(keys_of, BY_ZOO_NAME.values()))


def _has_evidence(entry: dict[Any, Any]) -> bool:
    names_policy = isinstance(entry.get("policy"), str) and entry["policy"].endswith("Policy")
    return (TOTAL in entry or names_policy) and 2 * len(entry.keys() & ANY_KEYS) > max(len(entry), 2)


def detect(source: Source) -> int:
    """Other programs have a section of such settings too, under a name that is no environment's."""
    sections = mapping(source.data)
    evident = [name for name, entry in sections.items() if isinstance(name, str) and _has_evidence(mapping(entry))]
    return 2 if any(_is_env(name) or TOTAL in sections[name] for name in evident) else 0


def _is_env(name: str) -> bool:
    return name in _SHARED_ENTRIES or bool(_ENV_ID.fullmatch(name))


def names(source: Source) -> list[str]:
    """Less the mappings that are only there to be merged into others."""
    sections = {name: entry for name, entry in mapping(source.data).items() if isinstance(name, str)}
    return [
        name
        for name, entry in sections.items()
        if isinstance(entry, dict) and (_is_env(name) or {TOTAL, "policy"} <= entry.keys())
    ] or [name for name, entry in sections.items() if _has_evidence(mapping(entry))]


def chosen(source: Source, variant: str | None) -> str:
    """By its name, its number or a part of its name. An environment without an entry gets a shared one."""
    every = names(source)
    if not every:
        raise InputError(source.name, "It has no entry for any environment.", "Add one, with n_timesteps and policy.")
    if variant is None or variant in every:
        return variant or every[0]
    if found := {str(number): name for number, name in enumerate(every, 1)}.get(variant.strip()):
        return found
    shared = "atari" if _ATARI.search(variant) else "default"
    if _ENV_ID.fullmatch(variant) and shared in every and variant.lower() not in map(str.lower, every):
        return shared
    near = [name for name in every if variant.lower() == name.lower()]
    near = near or [name for name in every if variant.lower() in name.lower() and not variant.isdigit()]
    if len(near) != 1:
        what = f"{quoted(variant)} fits {len(near) or 'none'} of its {len(every):,} entries."
        raise InputError(source.name, what, suggestion(variant, near or every))
    return near[0]


def entry_of(source: Source, name: str, given: str | None = None) -> Entry:
    if given is not None:
        known = BY_ZOO_NAME | {algorithm.name.lower(): algorithm for algorithm in BY_ZOO_NAME.values()}
        if given.lower() not in known:
            raise InputError(
                Location(subject=ALGO), f"The zoo has no algorithm {quoted(given)}.", suggestion(given, BY_ZOO_NAME)
            )
        return Entry(source, name, known[given.lower()], None)
    data = mapping(source.data[name])
    if (inner := str(data.get("model_class")).lower()) in BY_ZOO_NAME:
        return Entry(source, name, BY_ZOO_NAME[inner], "model_class")
    stem = PurePath(source.name.replace("\\", "/")).stem.lower()
    for zoo_name in sorted(BY_ZOO_NAME, key=len, reverse=True):
        if re.search(rf"(?<![a-z0-9]){zoo_name}(?![a-z0-9])", stem):
            is_recurrent = zoo_name == "ppo" and "Lstm" in str(data.get("policy"))
            return Entry(source, name, BY_ZOO_NAME["ppo_lstm" if is_recurrent else zoo_name], "the file's name")
    return Entry(source, name, _by_keys(source, data), "the keys")


def _by_keys(source: Source, data: dict[Any, Any]) -> Algorithm:
    """The one that takes most of the entry's keys, and then most of the file's."""
    in_file = {key for entry in source.data.values() for key in mapping(entry)}
    favoured = "ppo_lstm" if "Lstm" in str(data.get("policy")) else "td3" if NOISE[0] in data else None

    def fit(algorithm: Algorithm) -> tuple[int, int, bool]:
        keys = keys_of(algorithm)
        return len(keys & data.keys()), len(keys & in_file), algorithm.zoo_name == favoured

    return BY_ZOO_NAME[favoured] if favoured == "ppo_lstm" else max(BY_ZOO_NAME.values(), key=fit)
