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
