"""The export option that says how each parameter reaches the environment."""

from typing import get_args

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import in_option
from schedlab.curriculum.model import Curriculum, Delivery
from schedlab.frameworks.adapter import TargetOption

_WAYS = get_args(Delivery.model_fields["by"].annotation)

DELIVERY = TargetOption(
    "delivery",
    "Parameters reach it by",
    "attribute, option or method, for all parameters or for each: size=option,level=method:set_level.",
    placeholder="As the design says",
    applies=lambda design, options: bool(design.curriculum and design.curriculum.parameters) and options.into is None,
)


def with_delivery(curriculum: Curriculum, text: str | None) -> Curriculum:
    """The curriculum with the option's entries, each of the form `[PARAMETER=]WAY[:NAME]`.

    >>> curriculum = Curriculum(parameters={"size": [{"value": 5}], "wind": [{"value": 0}]})
    >>> chosen = with_delivery(curriculum, "option, wind=method:set_wind")
    >>> [(each.by, each.name) for each in map(chosen.delivery_of, ["size", "wind"])]
    [('option', 'size'), ('method', 'set_wind')]
    """
    where = in_option(DELIVERY.name)
    delivery = dict(curriculum.delivery)
    entries = [entry for entry in (text or "").split(",") if entry.strip()]
    for entry in sorted(entries, key=lambda entry: "=" in entry):
        parameter, _, how = map(str.strip, entry.rpartition("="))
        way, _, name = map(str.strip, how.partition(":"))
        if way.lower() not in _WAYS:
            raise InputError(where, f"{quoted(way)} is no way to deliver a parameter.", suggestion(way, _WAYS))
        if parameter and parameter not in curriculum.parameters:
            what = f"The curriculum has no parameter {quoted(parameter)}."
            raise InputError(where, what, suggestion(parameter, curriculum.parameters))
        if name and not parameter and len(curriculum.parameters) > 1:
            raise InputError(where, f"{quoted(name)} cannot take every parameter.", f"Write PARAMETER={how}.")
        for each in [parameter] if parameter else curriculum.parameters:
            delivery[each] = Delivery().replace(by=way.lower(), name=name or curriculum.delivery_of(each).name)
    return curriculum.replace(delivery=delivery)
