"""The names of a schedule's values, such as `base` and `cosine.end`. `Schedule.set` and the sweep share them."""

from collections.abc import Iterable

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import in_design
from schedlab.schedules.stage import Path, Stage, labels

Place = tuple[Path | None, str]
"""The path of a stage, or None for the schedule itself, and one of its fields."""


def of_stack(stack: Stage) -> dict[str, tuple[Path, str]]:
    """Each field of each stage, by name."""
    names = labels(stack)
    return {
        f"{names[path]}.{field}": (path, field)
        for path, stage in stack.walk()
        for field in type(stage).model_fields
        if field != stage.holds
    }


def find(name: str, stack: Stage, keys: Iterable[str]) -> Place:
    """The place of a value, by its name in any letter case. `keys` are the schedule's own."""
    known: dict[str, Place] = {key: (None, key) for key in keys}
    known |= of_stack(stack)
    for spelling, place in known.items():
        if _plain(spelling) == _plain(name):
            return place
    if meant := [spelling for spelling in known if _is_short_for(name, spelling)]:
        what = f"{quoted(name)} does not say which stage."
        raise InputError(in_design(name), what, f"Write {' or '.join(map(quoted, meant))}.")
    raise InputError(in_design(str(name)), f"The schedule has no value {quoted(name)}.", suggestion(name, known))


def _plain(name: object) -> str:
    return str(name).lower().replace(" ", "")


def _is_short_for(name: str, spelling: str) -> bool:
    """`end` and `linear.end` are both short for `linear 2.end`."""
    label, _, field = spelling.rpartition(".")
    return _plain(name) in (field.lower(), _plain(f"{label.partition(' ')[0]}.{field}"))
