"""Makes a stage of the arguments that a constructor in `schedlab.stages` was given."""

from collections.abc import Sequence
from typing import Any, TypeVar

from schedlab.core.frozen import at_keys, build
from schedlab.schedules.stage import Stage

Kind = TypeVar("Kind", bound=Stage)


def built(kind: type[Kind], /, **arguments: Any) -> Kind:
    """The stage, or an `InputError` that names the wrong argument. None stands for a field's default."""
    given = {name: value for name, value in arguments.items() if value is not None}
    return build(kind, given, lambda keys: at_keys([kind.kind, *keys]))


def listed(members: Sequence[Stage | Sequence[Stage]]) -> list[Any]:
    """The members of a container, whether they were given one by one or, as torch takes them, in a list."""
    return [stage for member in members for stage in (member if isinstance(member, list | tuple) else [member])]
