"""The Compare page: pinned variants, or a sweep of one field, on one plot."""

from contextlib import suppress

from schedlab.core.errors import InputError
from schedlab.design import pins
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_value
from schedlab.render.curves import overlay
from schedlab.schedules import Schedule
from schedlab.schedules import comparison as compare
from schedlab.ui import charts, controls, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.design import parts
from schedlab.ui.loss import card, fitted, ranking
from schedlab.ui.workspace import Workspace, opening

_MODES = ["Pinned variants", "Sweep one field"]
_MODE, _SCHEDULE, _FIELD, _VALUES, _LOG = (f"compare.{name}" for name in ("mode", "schedule", "field", "values", "log"))


def _name(space: Workspace) -> str:
    return space.choice(_SCHEDULE, space.design.schedule_name(), space.design.schedules)


def render(space: Workspace) -> Nodes:
    design, name, mode = space.design, _name(space), space.choice(_MODE, _MODES[0], _MODES)
    which = controls.Select(_SCHEDULE, "Schedule", name, list(design.schedules), controls.choosing(_SCHEDULE))
    settings = [
        which if len(design.schedules) > 1 else None,
        controls.Segments(_MODE, "What to compare", mode, _MODES, controls.choosing(_MODE)),
        *(_pins(space) if mode == _MODES[0] else _sweep_form(space)),
        card.card(space, suggests=False),
    ]
    try:
        results = _results(space, pins.beside_pins(design, name) if mode == _MODES[0] else _swept(space))
    except InputError as error:
        results = [controls.problem(error)]
    editor = controls.group("editor", controls.group("results", *results), controls.group("settings", *settings))
    return [card.upload_panel(space), editor]


def _results(space: Workspace, variants: dict[str, Schedule]) -> list[Node]:
    log = space.choice(_LOG, False)
    about = "Final is the value that the last step uses. Area is the sum of all. Warm-up is the time to the first peak."
    losses = ranking.of_variants(space, variants) if fitted.applies(space, _name(space)) else []
    height = 190 if len(losses) > 1 else 400
    rates = overlay(*compare.on_one_axis(variants, space.design.run), _name(space), log=log, height=height)
    return [
        charts.chart("comparison", rates),
        *losses,
        controls.Switch(_LOG, "Log axis", log, controls.choosing(_LOG)),
        controls.table("Variants", compare.table(variants)),
        controls.text(about, "caption"),
        *([] if space.work.runs else [card.invitation(space)]),
    ]


def _pins(space: Workspace) -> list[Node]:
    design, name = space.design, _name(space)
    pinned = pins.pins_for(design, name)
    hints = ["Pin a schedule, change it or open a recipe, and pin again."] if len(pinned) < 2 else []
    if others := [of for label, of in pins.quantities(design).items() if label not in pinned]:
        hints.append(f"The pins of {' and '.join(dict.fromkeys(others))} are kept for a schedule of that kind.")
    pin = controls.Button(
        "compare.pin",
        "Pin it as it is now",
        lambda space: parts.pinning(space, _name(space)),
        disabled=parts.is_pinned(space, name),
    )
    return [
        controls.row(pin),
        *(_pin(index, label, name) for index, label in enumerate(pinned)),
        *controls.notes(hints),
    ]


def _pin(index: int, label: str, name: str) -> Node:
    def rename(design: Design, typed: str) -> Design:
        if not typed.strip():
            raise InputError("", "A variant needs a name.", "Type one.")
        return pins.with_pin_named(design, _label(design), typed.strip())

    def _label(design: Design) -> str:
        """It may have been renamed just before the click."""
        labels = list(pins.pins_for(design, name))
        if label not in labels and index >= len(labels):
            raise controls.gone("variant")
        return label if label in labels else labels[index]

    def use(space: Workspace) -> Workspace:
        """The source's settings follow the variant, where they give just that curve."""
        variant = space.design.pinned[_label(space.design)]
        used = parts.with_schedule(space, name, variant)
        settled = opening.settled(space, used)
        return settled if settled.design.schedules[name].with_rest() == variant.with_rest() else used

    return controls.group(
        "head",
        controls.Box(
            f"pin.{index}.name", f"Name of variant {index + 1}", label, controls.editing(rename), unlabelled=True
        ),
        controls.Button(f"pin.{index}.use", "Use", use, help="Make it the design's schedule."),
        controls.action(
            f"pin.{index}.unpin", "Unpin", lambda design: pins.with_pin_named(design, _label(design), None)
        ),
    )


def _values_key(space: Workspace, field: str) -> str:
    return f"{_VALUES}.{_name(space)}.{field}"


def _sweep(space: Workspace) -> tuple[Schedule, str, str]:
    """The schedule, the field and its typed values."""
    schedule = space.design.schedules[_name(space)]
    known = compare.sweepable(schedule)
    field = space.choice(_FIELD, next(iter(known)), known)
    first_look = typed.to_text(tuple(compare.around(field, known[field])))
    return schedule, field, space.choice(_values_key(space, field), "") or first_look


def _swept(space: Workspace) -> dict[str, Schedule]:
    schedule, field, values = _sweep(space)
    decimals = isinstance(compare.sweepable(schedule)[field], float)
    if not (listed := typed.items(values, decimal_commas=decimals)):
        raise InputError("", "There is no value to try.", "Type a few, with spaces between them.")

    def as_edited(_: Schedule, field: str, value: float | str) -> Schedule:
        return with_value(space.design, _name(space), field, value).schedules[_name(space)]

    return compare.sweep(schedule, field, listed, as_edited)


def sweep_on_show(space: Workspace, name: str) -> dict[str, Schedule]:
    """The variants of this schedule, if the page is left on a sweep of it."""
    if space.choice(_MODE, _MODES[0], _MODES) != _MODES[0] and _name(space) == name:
        with suppress(InputError):
            return _swept(space)
    return {}


def _sweep_form(space: Workspace) -> list[Node]:
    schedule, field, values = _sweep(space)

    def typed_in(space: Workspace, text: str) -> Workspace:
        _swept(changed := space.choose(_values_key(space, field), text))
        return changed

    def pin_all(space: Workspace) -> Workspace:
        design = space.design
        for label, variant in _swept(space).items():
            design = pins.with_pin(design, _name(space), variant, label)
        return space.edited(lambda _: design).choose(_MODE, _MODES[0])

    return [
        controls.Select(_FIELD, "Field", field, list(compare.sweepable(schedule)), controls.choosing(_FIELD)),
        controls.Box(_values_key(space, field), "Values", values, typed_in),
        controls.row(controls.Button("compare.all", "Pin them all", pin_all)),
    ]
