"""The kind of environment that the lessons are for, and how a parameter reaches a Gymnasium environment."""

from schedlab.curriculum import editing
from schedlab.curriculum.model import Curriculum, Delivery
from schedlab.curriculum.rules import RULE_SETS
from schedlab.frameworks.importing import origin_behaviors
from schedlab.ui import controls
from schedlab.ui.controls import Node
from schedlab.ui.curriculum import forecasts
from schedlab.ui.workspace import Workspace

_KINDS = {name: rules.environments for name, rules in RULE_SETS.items() if rules.environments}
_WAYS = {"attribute": "an attribute", "option": "a reset option", "method": "a method"}
_CALLS = {
    "attribute": "env.unwrapped.{name} = value",
    "option": "env.reset(options={{{name!r}: value}})",
    "method": "env.unwrapped.{name}(value)",
}


def choice(space: Workspace) -> Node | None:
    """It is not offered for a config with behaviors, under the older rules, or beside the log of an export."""
    curriculum = forecasts.curriculum_of(space)
    if (
        origin_behaviors(space.design) is not None
        or curriculum.rules not in _KINDS
        or forecasts.has_exported_log(space)
    ):
        return None
    choose = forecasts.edit(lambda curriculum, rules: curriculum.replace(rules=rules))
    kinds = controls.Segments("curriculum.environment", "The lessons are for", curriculum.rules, _KINDS, choose)
    is_unfit = curriculum.is_for_gymnasium and not forecasts.is_gymnasium(space)
    unfit = controls.text("Only Gymnasium has a success rate. End those lessons on their reward.", "warning")
    return controls.row(controls.text("Lessons for", "caption"), kinds, unfit if is_unfit else None)


def delivery(curriculum: Curriculum, parameter: str, name_box: Node) -> Node:
    """The card of a parameter, with the line of Python that its choices come to."""

    def changed(curriculum: Curriculum, field: str, value: str) -> Curriculum:
        if parameter not in curriculum.parameters:
            raise controls.gone("parameter")
        way = curriculum.delivery.get(parameter, Delivery()).replace(**{field: value.strip() or None})
        return editing.with_delivery(curriculum, parameter, way)

    stated, used = curriculum.delivery.get(parameter, Delivery()), curriculum.delivery_of(parameter)
    about = Delivery.model_fields
    way = controls.Select(
        f"parameter.{parameter}.by",
        "It is set by",
        used.by,
        _WAYS,
        forecasts.edit(changed, "by"),
        help=about["by"].description,
    )
    name = controls.Box(
        f"parameter.{parameter}.called",
        "called",
        stated.name or "",
        forecasts.edit(changed, "name"),
        placeholder=parameter,
        help=about["name"].description,
    )
    call = controls.text(f"At each reset: {_CALLS[used.by].format(name=used.name)}", "caption")
    return controls.group("card", controls.group("fields", name_box, way, name), call, label="The parameter")
