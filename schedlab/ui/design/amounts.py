"""What a stage's numbers come to: a factor as a value, and a share of the run as steps."""

from collections.abc import Sequence

from schedlab.core.numerals import show
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.ui import controls, fields
from schedlab.ui.controls import Node
from schedlab.ui.design.parts import Place
from schedlab.ui.workspace import Workspace, opening

_ON_THE_BASE = ("start", "end", "value", "min", "max", "start_factor", "end_factor")
"""The fields that are factors on the base."""
_TINY_FACTOR = 1e-3
_USUAL_RATES = 1e-2


def boxes(part: fields.Part, stage: Stage, names: Sequence[str], schedule: Schedule) -> Node:
    def box(name: str) -> Node:
        value = getattr(stage, name)
        if name in _ON_THE_BASE and isinstance(value, float):
            return fields.field(part, stage, name, note=f"× base = {show(value * schedule.base)}")
        if name == "length" and isinstance(value, str) and part.context:
            return fields.field(part, stage, name, note=f"= {part.context.steps(value):,} {UNIT_NAMES[schedule.clock]}")
        return fields.field(part, stage, name)

    return controls.group("fields", *map(box, names))


def doubt(space: Workspace, stage: Stage, place: Place) -> Node | None:
    """The question whether the last edit has put a rate where a factor belongs."""
    past, base = space.history.past, space.design.schedules[place.name].base
    earlier = past[-1].design.schedules.get(place.name) if past and not space.history.future else None
    before = place.find(earlier) if earlier and earlier.base == base else None
    if before is None or before.kind != stage.kind:
        return None
    changed = [name for name, value in stage if value != getattr(before, name)]
    if len(changed) != 1 or changed[0] not in _ON_THE_BASE or not _is_like_a_rate(getattr(stage, changed[0]), base):
        return None
    name, typed = changed[0], getattr(stage, changed[0])
    factor = float(f"{typed / base:.6g}")

    def meant(space: Workspace) -> Workspace:
        return opening.settled(space, place.put(space, place.get(space).replace(**{name: factor})))

    said = f"{name} is a factor on the base, so {show(typed)} gives {show(typed * base)}."
    button = controls.Button(f"{place.id}.as-rate", f"Set it to {show(factor)}, for {show(typed)}", meant)
    return controls.group("finding", controls.text(said, "warning", announces=True, reveals=True), button)


def _is_like_a_rate(factor: float | None, base: float) -> bool:
    if factor is None or factor <= 0 or not 0 < base < 1:
        return False
    return factor < _TINY_FACTOR or factor <= base < _USUAL_RATES
