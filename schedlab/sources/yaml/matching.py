"""Which part of changed data stands for which part of the old: a renamed key, or an item that moved along a list."""

from collections.abc import Mapping, Sequence
from typing import Any

from schedlab.sources.yaml.data import same

_MOST_COMPARED = 10_000
"""Pairs of items. Beyond that, they are matched by their position."""


def likeness(one: Any, other: Any) -> float:
    """From 0 for nothing in common to 1 for equal values.

    >>> likeness({"name": "a", "range": [1, 2]}, {"name": "a", "range": [1, 3]})
    0.75
    """
    if isinstance(one, dict) and isinstance(other, dict) and (one or other):
        return sum(likeness(one[key], other[key]) for key in one if key in other) / len(one.keys() | other.keys())
    if isinstance(one, list) and isinstance(other, list) and (one or other):
        forwards = sum(map(likeness, one, other))
        backwards = sum(map(likeness, one[::-1], other[::-1])) if len(one) != len(other) else 0
        return max(forwards, backwards) / max(len(one), len(other))
    return float(same(one, other))


def renamed_keys(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> dict[Any, Any]:
    """The new name of each key that is gone, where a new key has much the same value or has taken its place.

    >>> renamed_keys({"a": [1, 2], "b": 3, "c": 4}, {"b": 3, "x": [1, 5], "y": 6})
    {'a': 'x'}
    """
    gone = [(index, key) for index, key in enumerate(old) if key not in new]
    added = [(index, key) for index, key in enumerate(new) if key not in old]
    if len(gone) * len(added) > _MOST_COMPARED:
        return {}
    scored = []
    for was_at, was in gone:
        for now_at, now in added:
            score = likeness(old[was], new[now])
            # Any new key comes last, so there its place says nothing.
            if score > 1 / 3 or was_at == now_at < len(new) - 1:
                scored.append(((score, -abs(was_at - now_at)), was, now))
    names: dict[Any, Any] = {}
    for _, was, now in sorted(scored, key=lambda entry: entry[0], reverse=True):
        if was not in names and now not in names.values():
            names[was] = now
    return names


def matched_items(old: Sequence[Any], new: Sequence[Any]) -> list[tuple[int, int]]:
    """Rising pairs of an old and a new index. Between two pairs, items are either removed or added, never both.

    >>> matched_items("abc", "bcd")
    [(1, 0), (2, 1)]
    """
    shared = min(len(old), len(new))
    head = 0
    tail = 0
    while head < shared and same(old[head], new[head]):
        head += 1
    while head + tail < shared and same(old[-1 - tail], new[-1 - tail]):
        tail += 1
    middle = _best_pairs(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        *((index, index) for index in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


def _best_pairs(old: Sequence[Any], new: Sequence[Any]) -> list[tuple[int, int]]:
    if len(old) * len(new) > _MOST_COMPARED:
        return [(index, index) for index in range(min(len(old), len(new)))]
    # One close match outweighs several loose ones, and any match is better than none.
    gains = [[likeness(one, other) ** 3 + 1e-6 for other in new] for one in old]
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            best[i][j] = max(gains[i][j] + best[i + 1][j + 1], best[i + 1][j], best[i][j + 1])
    pairs = []
    i = 0
    j = 0
    while i < len(old) and j < len(new):
        if best[i][j] == gains[i][j] + best[i + 1][j + 1]:
            pairs.append((i, j))
            i = i + 1
            j = j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs
