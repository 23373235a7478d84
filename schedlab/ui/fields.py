"""The control for a field of a stored value, made from the field's type, unit and description."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

import numpy as np

from schedlab.core.errors import InputError
from schedlab.frameworks.editing import is_quick_to_read
from schedlab.schedules.stage import REST, Context, Length
from schedlab.schedules.units import STEPS, type_of, units_of
from schedlab.ui import controls, scales, typed
from schedlab.ui.charts import Frame
from schedlab.ui.controls import Node
from schedlab.ui.outcomes import Preview
from schedlab.ui.workspace import Workspace, opening

Sketcher = Callable[[Workspace], Frame]
_READ_FRAMES = 7
"""For a drag whose every frame is a new reading of the source."""
_MOMENT = 0.025
"""Seconds for the first frames of a drag."""
_ANY_RUN = Context(length=1000, base=1)


@dataclass(frozen=True)
class Part:
    """A stored value in the workspace: how to find it, and how to put another in its place."""

    id: str
    get: Callable[[Workspace], Any]
    put: Callable[[Workspace, Any], Workspace]
    sketch: Sketcher | None = None
    """What the chart shows of a workspace during a drag. Without it, numbers have no sliders."""
    context: Context | None = None
    frames: int = 25

    def replace(self, space: Workspace, **changes: Any) -> Workspace:
        return self.put(space, self.get(space).replace(**changes))


def run_part(id: str) -> Part:
    return Part(id, lambda space: space.design.run, lambda space, run: space.edited(lambda d: d.replace(run=run)))


def fan(at: Sequence[Any], edit: Callable[[Any], Workspace], sketch: Sketcher, near: float | None) -> dict[str, Any]:
    """A frame for each of these values that the design can take.

    With `near`, only those nearest to it that are made in a moment. The browser then asks again, for them all.
    """
    frames: dict[float, Frame] = {}
    due = time.monotonic() + _MOMENT
    is_partial = False
    for value in sorted(at, key=lambda value: abs(scales.number_of(value) - (near or 0))):
        if near is not None and len(frames) > 1 and time.monotonic() > due:
            is_partial = True
            break
        with suppress(InputError):
            frames[scales.number_of(value)] = sketch(edit(value))
    made = sorted(frames)
    return {"at": made, "frames": [frames[number] for number in made], "partial": is_partial}


def slider(
    value: float | str, stops: scales.Stops, edit: Callable[[Workspace, Any], Workspace], sketch: Sketcher, frames: int
) -> dict[str, Any]:
    """The looks that give a box its slider."""
    numbers = [scales.number_of(stop) for stop in stops]
    position = int(np.abs(np.array(numbers, dtype=float) - scales.number_of(value)).argmin())

    def preview(space: Workspace, whole: bool) -> Preview:
        follows = _moves_more(space, edit, stops[position + 1 if position + 1 < len(stops) else position - 1])

        def edited(stop: Any) -> Workspace:
            return opening.settled(space, edit(space, stop)) if follows else edit(space, stop)

        spread = np.linspace(0, len(stops) - 1, _READ_FRAMES if follows else frames)
        chosen = np.unique(np.rint([*spread, position]).astype(int))
        near = None if whole else numbers[position]
        return Preview(fan([stops[i] for i in chosen], edited, sketch, near) | {"stops": numbers})

    return {"slider": controls.Slider([typed.to_text(stop) for stop in stops], position), "preview": preview}


def _moves_more(space: Workspace, edit: Callable[[Workspace, Any], Workspace], stop: Any) -> bool:
    """Whether other numbers follow this one through a setting of a source that is quick enough to show it."""
    if space.design.origin is None or not is_quick_to_read(space.design.origin):
        return False
    try:
        edited = edit(space, stop)
    except InputError:
        return False
    plain, settled = (each.design.schedules.values() for each in (edited, opening.settled(space, edited)))
    return [each.live for each in plain] != [each.live for each in settled]


def _within_bounds(stops: scales.Stops, marks: Sequence[Any]) -> scales.Stops:
    for mark in marks:
        if hasattr(mark, "gt"):
            stops = tuple(stop for stop in stops if scales.number_of(stop) > mark.gt)
        if hasattr(mark, "ge"):
            stops = tuple(stop for stop in stops if scales.number_of(stop) >= mark.ge)
        if hasattr(mark, "le"):
            stops = tuple(stop for stop in stops if scales.number_of(stop) <= mark.le)
    return stops


def field(
    part: Part,
    model: Any,
    name: str,
    *,
    label: str = "",
    stops: scales.Stops | None = None,
    names: Mapping[Any, str] | None = None,
    **look: Any,
) -> Node:
    """`model` is the part's value as it is drawn. `names` are the words for a field's choices."""
    info, value = type(model).model_fields[name], getattr(model, name)
    kinds, unit = typed.choices(info.annotation), next(units_of(type_of(info)), None)
    id, label, look = f"{part.id}.{name}", label or name, {"help": info.description} | look
    keeps_shares = set(typed.choices(Length)) == set(kinds) or kinds == [str]

    def edit(space: Workspace, entry: Any) -> Workspace:
        return part.replace(space, **{name: entry})

    def committed(space: Workspace, entry: Any) -> Workspace:
        return opening.settled(space, edit(space, entry))

    def typed_in(space: Workspace, text: str) -> Workspace:
        if text == typed.to_text(getattr(part.get(space), name)):
            return space  # The box shows twelve digits, and the value may have more.
        if not keeps_shares and get_origin(kinds[0]) is not tuple and (unit or float in kinds):
            text = typed.in_unit(text, unit, part.context or _ANY_RUN)
        if unit is STEPS and get_origin(kinds[0]) is not tuple:
            typed.refuse_share_of_one(text)
        return committed(
            space, text.strip() if kinds == [str] and info.default == "" else typed.from_text(text, info.annotation)
        )

    if kinds[0] is bool:
        return controls.Switch(id, label, value, edit, **look)
    if get_origin(kinds[0]) is Literal:
        choices = [*([None] if info.default is None else []), *get_args(kinds[0])]
        return controls.Select(id, label, value, {c: (names or {}).get(c, c or "") for c in choices}, edit, **look)
    shown = typed.to_text(value)
    if typed.is_table(info.annotation):
        look["lines"] = min(max(len(value or ()), 2) + 1, 8)
    is_number = type(value) in (int, float) or (keeps_shares and unit is not None and str(value).endswith("%"))
    if value == REST and unit is STEPS and part.context:
        value, is_number = part.context.share(part.context.room), True
    if part.sketch and is_number:
        stops = stops or scales.of_field(value, unit, info.default, part.context or _ANY_RUN)
        if stops := _within_bounds(stops, info.metadata):
            look |= slider(value, stops, edit, part.sketch, part.frames)
    look.setdefault("wide", len(shown) > 14)
    return controls.Box(id, label, shown, typed_in, **look)


def several(part: Part, model: Any, names: Sequence[str]) -> Node:
    return controls.group("fields", *(field(part, model, name) for name in names))
