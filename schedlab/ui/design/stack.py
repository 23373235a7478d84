"""The editor of a stack: a card for each stage, with controls made from its fields."""

from functools import cache, partial

from schedlab.render.fit import curve_thumbnail
from schedlab.schedules import STAGES, Schedule, Stage, editing
from schedlab.schedules.conversion import ratios
from schedlab.schedules.operators import Sequential
from schedlab.schedules.stage import Context
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.ui import controls, fields
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.design import amounts, metric, parts
from schedlab.ui.design.parts import Place
from schedlab.ui.workspace import Workspace

_ORDERS = {False: "At the same time", True: "One after another"}
_NESTS = {
    "multiply": "a group, at the same time",
    "sequence": "a group, one after another",
    "repeat": "repeat",
    "clamp": "clamp",
}
_FAMILIES = {"shape": "Shapes", "torch": "torch's schedulers", "operator": "Groups and operators"}
_UP_FRONT = 3
_WARM_UP_UPDATES = 4
_SAMPLE = Context(length=200, base=1)


def editor(space: Workspace, name: str) -> Node:
    schedule = space.design.schedules[name]
    stack, place = schedule.stack, Place(name, schedule.stack.kind)
    if editing.is_group(stack):
        return controls.group("column", *_group(space, stack, place))
    return controls.column(_card(space, stack, place), _add(place))


@cache
def _picture(kind: str) -> str:
    ready = {"warm-up": editing.warmed_up(STAGES["constant"](), 30, _SAMPLE), "both": editing.warm_up_and_cosine()}
    stage = ready.get(kind) or editing.new_stage(kind, _SAMPLE)
    return curve_thumbnail(Schedule(base=1, length=_SAMPLE.length, stack=stage), stretches=40, width=5)


def _add(place: Place) -> Node:
    def add(stage: Stage, kind: str, context: Context) -> Stage:
        return editing.added(stage, editing.new_stage(kind, context), context)

    def warm_up(space: Workspace) -> Workspace:
        # A trainer holds each value for a whole update, so a warm-up needs several of them.
        each = ratios(space.design.run, "updates").get(parts.schedule_of(space, place.name).clock, 1)
        return place.edit(editing.warmed_up, round(_WARM_UP_UPDATES * each))(space)

    both = place.edit(lambda *_: editing.warm_up_and_cosine())
    ready = controls.group(
        "pictures",
        controls.Button(f"{place.id}.add.warm-up", "Warm-up at the start", warm_up, picture=_picture("warm-up")),
        controls.Button(f"{place.id}.add.both", "Replace by warm-up and cosine", both, picture=_picture("both")),
    )
    sections = [controls.text("Ready made", "caption"), ready]
    for family, heading in _FAMILIES.items():
        kinds = {kind: s for kind, s in STAGES.items() if s.family == family and s.holds != "schedulers"}
        buttons = [
            controls.Button(
                f"{place.id}.add.{kind}", kind, place.edit(add, kind), picture=_picture(kind), help=s.summary()
            )
            for kind, s in kinds.items()
        ]
        sections += [controls.text(heading, "caption"), controls.group("pictures", *buttons)]
    return controls.Menu("Add a stage", sections)


def _header(stage: Stage, place: Place, siblings: int) -> Node:
    def shift(by: int) -> Node | None:
        if member is None or not 0 <= member.index + by < siblings:
            return None
        return controls.Shift("Move up" if by < 0 else "Move down", member, by)

    member = Place.member_of(place.path) if siblings > 1 else None
    edits = {}
    if editing.is_group(stage) and all(child.family == "torch" for child in stage.children):
        edits[f"Use {editing.TWINS[stage.kind]} instead"] = place.edit(editing.swapped)
    edits |= {f"Nest in {words}": place.edit(editing.wrapped, kind) for kind, words in _NESTS.items()}
    if len(stage.children) == 1:
        edits["Keep only its member"] = place.edit(lambda stage, _: stage.children[0])
    edits["Remove"] = place.edit(lambda *_: None)
    items = [controls.Button(f"{place.id}.{label}", label, edit, kind="quiet") for label, edit in edits.items()]
    return controls.group(
        "head",
        controls.Grip(f"Move {stage.kind}", member, siblings) if member else None,
        controls.Switch(
            f"{place.id}.on",
            stage.kind,
            not stage.muted,
            lambda space, on: place.put(space, place.get(space).replace(muted=not on)),
            help=f"{stage.summary()}\n{stage.formula}\nSwitch it off to mute it.",
        ),
        controls.Menu("Edit", [shift(-1), shift(1), *items], kind="quiet", named=f"Edit {stage.kind}"),
    )


def _group(space: Workspace, group: Stage, place: Place, siblings: int = 0) -> Nodes:
    def regroup(space: Workspace, in_sequence: bool) -> Workspace:
        schedule = parts.schedule_of(space, place.name)
        stage = place.find(schedule)
        if stage is None or not editing.is_group(stage) or isinstance(stage, Sequential) == in_sequence:
            return space
        earlier = (work.design.schedules.get(place.name) for work in reversed(space.history.past))
        stages = (found for old in earlier if old and (found := place.find(old)))
        return place.put(space, editing.reordered_as_before(stage, stages, schedule.context()))

    def reorder(space: Workspace, move: dict[str, int]) -> Workspace:
        if not 0 <= move["from"] < len(place.get(space).children):
            raise controls.gone("stage")
        return place.edit(editing.moved, move["from"], move["to"] - move["from"])(space)

    in_sequence, schedule = isinstance(group, Sequential), space.design.schedules[place.name]
    milestones = None
    if in_sequence and len(group.children) > 1:
        hint = "Each member lasts its own length"
        milestones = fields.field(place.part(schedule), group, "milestones", placeholder=hint, wide=True)
    order_id = f"schedule.{place.name}.{parts.stage_id(place.path)}.order"
    members = [_card(space, one, place.member(i, one), len(group.children)) for i, one in enumerate(group.children)]
    timed = isinstance(group, Sequential) and group.milestones is not None
    return [
        _header(group, place, siblings),
        controls.row(controls.Segments(order_id, "Order", in_sequence, _ORDERS, regroup), _add(place)),
        controls.Listener(f"order.{parts.stage_id(place.path)}", reorder),
        *members,
        controls.fold("Hand over at other steps", milestones) if milestones and not timed else milestones,
    ]


def _card(space: Workspace, stage: Stage, place: Place, siblings: int = 0) -> Node:
    schedule = space.design.schedules[place.name]
    card = partial(
        controls.Group,
        "card",
        label=stage.kind,
        color=parts.colors(schedule).get(place.path),
        stage=parts.stage_id(place.path),
        member=Place.member_of(place.path),
    )
    if editing.is_group(stage):
        return card(_group(space, stage, place, siblings))
    names = [name for name in type(stage).model_fields if name not in ("muted", "metric", stage.holds)]
    given = [name for name in names if getattr(stage, name) is not None]
    front = names if len(names) <= _UP_FRONT + 1 else given[:_UP_FRONT]
    part, rest = place.part(schedule), [name for name in names if name not in front]
    inside: list[Node] = []
    for member in stage.children:
        inside.append(_card(space, member, place.member(0, member)))
        if not editing.is_group(member):
            inside.append(_add(place.member(0, member)))
    return card(
        [
            _header(stage, place, siblings),
            amounts.boxes(part, stage, front, schedule),
            amounts.doubt(space, stage, place),
            controls.fold("More arguments", amounts.boxes(part, stage, rest, schedule)) if rest else None,
            metric.settings(space, stage, place) if isinstance(stage, ReduceLROnPlateau) else None,
            *inside,
        ]
    )
