"""Which stage of a stack has become which stage of its edited copy."""

from functools import lru_cache
from itertools import product

from schedlab.schedules.editing import TWINS
from schedlab.schedules.stage import Path, Stage


def own_fields(stage: Stage) -> dict[str, object]:
    """All but its members."""
    return {name: value for name, value in stage if name != stage.holds}


def skeleton(stack: Stage) -> list[tuple[Path, str]]:
    """The kind of stage at each place."""
    return [(path, stage.kind) for path, stage in stack.walk()]


def is_same_kind(one: Stage, other: Stage) -> bool:
    """An operator and torch's container for the same order count as one kind."""
    return other.kind in (one.kind, TWINS.get(one.kind))


@lru_cache(maxsize=64)
def matched(stack: Stage, edited: Stage) -> dict[Path, Path]:
    """The place in `edited` of each stage that is still there.

    Of several stages of a kind, the most alike are paired, and then the first.

    >>> from schedlab.schedules.operators import Multiply
    >>> from schedlab.schedules.shapes import Linear
    >>> matched(Linear(length=90), Multiply(stages=(Linear(start=0, end=1, length=5), Linear(length=80))))
    {(): (1,)}
    """
    pairs = [
        (_differences(stage, other), path, other_path)
        for (path, stage), (other_path, other) in product(stack.walk(), edited.walk())
        if is_same_kind(stage, other)
    ]
    found: dict[Path, Path] = {}
    for _, path, other_path in sorted(pairs):
        if path not in found and other_path not in found.values():
            found[path] = other_path
    return found


def _differences(stage: Stage, other: Stage) -> int:
    """The fields that differ, and the members that `other` lacks."""
    fields = own_fields(other)
    kinds = [member.kind for member in other.children]
    changed = sum(fields.get(name) != value for name, value in own_fields(stage).items() if name != "muted")
    return changed + sum(member.kind not in kinds for member in stage.children)
