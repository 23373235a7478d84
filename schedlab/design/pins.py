"""Pinned variants: what each is a variant of, and names that say how they differ."""

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import in_design
from schedlab.design.editing import unused
from schedlab.design.model import Design
from schedlab.schedules import Schedule
from schedlab.schedules.comparison import differences, shape_of
from schedlab.schedules.matching import skeleton
from schedlab.schedules.roles import LEARNING_RATE, is_learning_rate, role_of

_LONGEST_LABEL = 250
_MOST_DIFFERENCES = 3


def quantity_of(name: str) -> str:
    """What a schedule of this name is of. Only schedules of one quantity are compared.

    >>> quantity_of("lr"), quantity_of("Goalie/beta"), quantity_of("wall_height")
    ('learning_rate', 'entropy', 'wall_height')
    """
    return LEARNING_RATE if is_learning_rate(name) else role_of(name) or name


def _usual_quantity(design: Design) -> str:
    return quantity_of(design.schedule_name()) if design.schedules else LEARNING_RATE


def quantities(design: Design) -> dict[str, str]:
    """That of each pinned variant, by label."""
    return {label: design.pinned_as.get(label) or _usual_quantity(design) for label in design.pinned}


def pins_for(design: Design, name: str) -> dict[str, Schedule]:
    """The variants that can stand in the place of the schedule `name`."""
    return {label: design.pinned[label] for label, of in quantities(design).items() if of == quantity_of(name)}


def beside_pins(design: Design, name: str) -> dict[str, Schedule]:
    """The schedule as it is now, unless it is pinned just so, and its pinned variants."""
    now, pinned = design.schedules[name], pins_for(design, name)
    return ({} if now in pinned.values() else {unused(f"{name} now", pinned): now}) | pinned


def _with_pins(design: Design, pinned: dict[str, Schedule], of: dict[str, str]) -> Design:
    """A rate needs no mark in a design that is about a rate."""
    is_plain = _usual_quantity(design) == LEARNING_RATE
    marks = {label: of[label] for label in pinned if not (is_plain and of[label] == LEARNING_RATE)}
    return design.replace(pinned=pinned, pinned_as=marks)


def with_pin(design: Design, name: str, schedule: Schedule, label: str = "", title: str = "") -> Design:
    """The design with a variant of the schedule `name`, unless it has that one.

    Without a label, it is named by how it differs from the first pin with its stages, or by `title` if there is none.
    """
    others = pins_for(design, name).values()
    if schedule in others:
        return design
    alike = [other for other in others if skeleton(other.stack) == skeleton(schedule.stack)]
    changes = differences(alike[0], schedule) if alike else []
    more = ", …" if len(changes) > _MOST_DIFFERENCES else ""
    title = "" if title in design.pinned else title
    label = label or ", ".join(changes[:_MOST_DIFFERENCES]) + more or title or shape_of(schedule)
    label = unused(label[:_LONGEST_LABEL], design.pinned)
    return _with_pins(design, {**design.pinned, label: schedule}, quantities(design) | {label: quantity_of(name)})


def with_pin_named(design: Design, old: str, new: str | None) -> Design:
    """A pinned variant renamed, or removed."""
    if new != old and new in design.pinned:
        raise InputError(in_design("name"), f"There is a variant {quoted(new)} already.", "Choose another name.")
    labels = {label: kept for label in design.pinned if (kept := new if label == old else label) is not None}
    of = quantities(design)
    pinned = {kept: design.pinned[label] for label, kept in labels.items()}
    return _with_pins(design, pinned, {kept: of[label] for label, kept in labels.items()})


def with_pins_of(design: Design, earlier: Design) -> Design:
    """The design with the earlier one's pinned variants too. One whose label is taken gets a number."""
    pinned, of = dict(design.pinned), quantities(design)
    for label, quantity in quantities(earlier).items():
        if (pinned.get(label), of.get(label)) != (earlier.pinned[label], quantity):
            free = unused(label[:_LONGEST_LABEL], pinned)
            pinned[free] = earlier.pinned[label]
            of[free] = quantity
    return _with_pins(design, pinned, of) if earlier.pinned else design
