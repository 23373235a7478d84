"""The plain mappings, lists and numbers that a YAML file loads as."""

from itertools import pairwise
from typing import Any

from schedlab.core.keys import Keys


def mapping(value: Any) -> dict[Any, Any]:
    """`value` if it is a mapping, or else an empty one."""
    return value if isinstance(value, dict) else {}


def deep_copy(data: Any) -> Any:
    """A deep copy in which aliases share nothing."""
    if isinstance(data, dict):
        return {key: deep_copy(value) for key, value in data.items()}
    return [deep_copy(item) for item in data] if isinstance(data, list) else data


def put_value(data: Any, keys: Keys, value: Any) -> None:
    """Set the value at `keys`, making the mappings on the way."""
    for key, inner in pairwise(keys):
        if isinstance(data, dict) and not isinstance(data.get(key), dict | list if isinstance(inner, int) else dict):
            data[key] = {}
        data = data[key]
    data[keys[-1]] = value


def same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and (one == other or (one != one and other != other))


def keys_in(name: str) -> tuple[str | int, ...]:
    """The keys of a dotted name.

    >>> keys_in("param_scheduler.0.end")
    ('param_scheduler', 0, 'end')
    """
    return tuple(int(part) if part.isdecimal() else part for part in name.split("."))


def item_of(data: Any, key: str | int) -> Any:
    """What a mapping or a list holds under a key, or None."""
    if isinstance(data, list):
        return data[key] if isinstance(key, int) and key < len(data) else None
    return mapping(data).get(key)
