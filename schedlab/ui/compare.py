"""The Compare page: pinned variants, or a sweep of one field, on one plot."""

from schedlab.core.errors import InputError
from schedlab.design import editing
from schedlab.design.model import Design
from schedlab.render.curves import overlay
from schedlab.schedules import Schedule
from schedlab.schedules import comparison as compare
from schedlab.ui import charts, controls, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.loss import card, fitted, ranking
from schedlab.ui.loss.fitted import pin_label
from schedlab.ui.workspace import Workspace

_MODES = ["Pinned variants", "Sweep one field"]
_MODE, _SCHEDULE, _FIELD, _VALUES, _LOG = (f"compare.{name}" for name in ("mode", "schedule", "field", "values", "log"))


def _with_pinned(design: Design, name: str) -> dict[str, Schedule]:
    """The schedule as it is now, unless it is pinned just so, and the pinned ones."""
    now = design.schedules[name]
    return (
        {} if now in design.pinned.values() else {editing.unused(f"{name} now", design.pinned): now}
    ) | design.pinned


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
        results = _results(space, _with_pinned(design, name) if mode == _MODES[0] else _swept(space))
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
    def pin(space: Workspace) -> Workspace:
        now = space.design.schedules[_name(space)]
        if now in space.design.pinned.values():
            return space
        return space.edited(lambda design: editing.pinned(design, now, pin_label(space)))

    design = space.design
    pinned = design.schedules[_name(space)] in design.pinned.values()
    hint = ["Pin a schedule, change it or open a recipe, and pin again."] if len(design.pinned) < 2 else []
    return [
        controls.row(controls.Button("compare.pin", "Pin it as it is now", pin, disabled=pinned)),
        *(_pin(index, label) for index, label in enumerate(design.pinned)),
        *controls.notes(hint),
    ]


def _pin(index: int, label: str) -> Node:
    def rename(design: Design, typed: str) -> Design:
        if not typed.strip():
            raise InputError("", "A variant needs a name.", "Type one.")
        return editing.with_pin_named(design, _label(design), typed.strip())

    def _label(design: Design) -> str:
        """It may have been renamed just before the click."""
        labels = list(design.pinned)
        if label not in labels and index >= len(labels):
            raise controls.gone("variant")
        return label if label in labels else labels[index]

    def use(space: Workspace) -> Workspace:
        return space.edited(lambda design: design.with_schedule(_name(space), design.pinned[_label(design)]))

    return controls.group(
        "head",
        controls.Box(
            f"pin.{index}.name", f"Name of variant {index + 1}", label, controls.editing(rename), unlabelled=True
        ),
        controls.Button(f"pin.{index}.use", "Use", use, help="Make it the design's schedule."),
        controls.action(
            f"pin.{index}.unpin", "Unpin", lambda design: editing.with_pin_named(design, _label(design), None)
        ),
    )


def _sweep(space: Workspace) -> tuple[Schedule, str, str]:
    """The schedule, the field and its typed values."""
    schedule = space.design.schedules[_name(space)]
    known = compare.sweepable(schedule)
    field = space.choice(_FIELD, next(iter(known)), known)
    first_look = typed.to_text(tuple(compare.around(field, known[field])))
    return schedule, field, space.choice(f"{_VALUES}.{field}", "") or first_look


def _swept(space: Workspace) -> dict[str, Schedule]:
    schedule, field, values = _sweep(space)
    decimals = isinstance(compare.sweepable(schedule)[field], float)
    if not (listed := typed.items(values, decimal_commas=decimals)):
        raise InputError("", "There is no value to try.", "Type a few, with spaces between them.")
    return compare.sweep(schedule, field, listed)


def _sweep_form(space: Workspace) -> list[Node]:
    schedule, field, values = _sweep(space)

    def typed_in(space: Workspace, text: str) -> Workspace:
        _swept(changed := space.choose(f"{_VALUES}.{field}", text))
        return changed

    def pin_all(space: Workspace) -> Workspace:
        design = space.design
        for label, variant in _swept(space).items():
            design = design if variant in design.pinned.values() else editing.pinned(design, variant, label)
        return space.edited(lambda _: design).choose(_MODE, _MODES[0])

    return [
        controls.Select(_FIELD, "Field", field, list(compare.sweepable(schedule)), controls.choosing(_FIELD)),
        controls.Box(f"{_VALUES}.{field}", "Values", values, typed_in),
        controls.row(controls.Button("compare.all", "Pin them all", pin_all)),
    ]
