"""The Export page's inputs: the file to go into, the target's own options, the tolerance and a grid search."""

from collections.abc import Callable
from dataclasses import replace

from schedlab.frameworks.adapter import Target, TargetOption
from schedlab.schedules.fitting.clock_map import counts_updates
from schedlab.ui import controls, fields, log_reading
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.export import choices
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import Upload


def _keeping(name: str) -> Callable[[Workspace, list[Upload]], Workspace]:
    def kept(space: Workspace, uploads: list[Upload]) -> Workspace:
        space, files = space.holding(uploads)
        return space.with_upload(name, files)

    return kept


def _select(
    space: Workspace, name: str, label: str, options: dict[str, str] | list[str], default: str, help: str | None = None
) -> Node:
    chosen = space.choice(name, default, options)
    return controls.Select(name, label, chosen, options, controls.choosing(name), help=help)


def _place(space: Workspace) -> Nodes:
    nodes: Nodes = []
    if places := choices.places(space):
        choose = controls.choosing(choices.PLACE)
        nodes.append(controls.Segments(choices.PLACE, "Where it goes", choices.place(space), places, choose))
    if choices.place(space) == "other":
        if into := space.uploads.get(choices.INTO):
            nodes.append(controls.text(f"It goes into {into.label}.", "caption"))
        label = "Your config. Only the changed values change."
        nodes.append(controls.Uploader("export.into.file", label, _keeping(choices.INTO), takes="file"))
    return nodes


def render(space: Workspace) -> Nodes:
    target, design = choices.target(space), space.design
    options = [_option(space, name, _as_in_run(space, each)) for name, each in choices.own_options(space).items()]
    if run := choices.variant(space):
        options.insert(0, _select(space, choices.VARIANT, "Which of its runs", list(choices.variants(space)), run))
    if "schedule" in target.heeds and len(design.schedules) > 1:
        options.append(_select(space, choices.SCHEDULE, "Schedule", list(design.schedules), design.schedule_name()))
    nodes = [*_place(space), controls.row(*options)]
    if "tolerance" in target.heeds:
        nodes += [_figures(space, target), _tolerance(space)]
    if "grid" in target.heeds:
        nodes += _grid(space)
    return nodes


def _as_in_run(space: Workspace, option: TargetOption) -> TargetOption:
    """An option that is left empty is as the open run's own export had it."""
    export = log_reading.own_export(space)
    is_used = export is not None and export.target == choices.target(space).name
    value = export.options.get(option.name) if export and is_used else None
    return replace(option, placeholder=value) if isinstance(value, str) else option


def _option(space: Workspace, name: str, option: TargetOption) -> Node:
    if option.kind == "flag":
        return controls.Switch(
            name, option.label, bool(space.choice(name, False)), controls.choosing(name), help=option.help
        )
    if option.choices:
        listed = {"": option.placeholder or "Automatic", **{c: c for c in option.choices if c != option.placeholder}}
        return _select(space, name, option.label, listed, "", option.help)
    return controls.Box(
        name,
        option.label,
        space.choice(name, ""),
        lambda s, text: s.choose(name, text.strip()),
        placeholder=option.placeholder,
        help=option.help,
        wide=True,
    )


def _figures(space: Workspace, target: Target) -> Node:
    """The figures of the run that this export's conversions need."""
    schedules, part, nodes = space.design.schedules.values(), fields.run_part("export.run"), []
    is_supervised, labels = target.clock in ("updates", "epochs"), {}
    if any(counts_updates(schedule) != is_supervised for schedule in schedules):
        labels["steps_per_update"] = "Environment steps for each update"
    if is_supervised and any(
        "epochs" in (each.clock, target.clock) and each.clock != target.clock for each in schedules
    ):
        labels["updates_per_epoch"] = "Updates in an epoch"
    if any((schedule.clock == "episodes") != (target.clock == "episodes") for schedule in schedules):
        labels["episode_length"] = "Environment steps in an episode"
    for name, label in labels.items():
        hint = "The trainer's own" if name == "steps_per_update" and target.has_batch else ""
        nodes.append(fields.field(part, space.design.run, name, label=label, placeholder=hint, wide=True))
    return controls.row(*nodes)


def _tolerance(space: Workspace) -> Node:
    def typed(space: Workspace, text: str) -> Workspace:
        choices.tolerance(changed := space.choose(choices.TOLERANCE, text))
        return changed

    about = "The error to allow, such as 1%. Left empty: exact where few knots give that, or else close."
    shown = space.choice(choices.TOLERANCE, "")
    return controls.row(
        controls.Box(choices.TOLERANCE, "Tolerance", shown, typed, placeholder="Automatic", help=about, wide=True),
        _select(space, choices.MODE, "As a share of", choices.MODES, "peak"),
    )


def _grid(space: Workspace) -> list[Node]:
    nodes: list[Node] = []
    if space.design.pinned:
        label, on = "Search over the pinned variants", space.choice(choices.PINS, False)
        nodes.append(controls.Switch(choices.PINS, label, on, controls.choosing(choices.PINS)))
    if more := space.uploads.get(choices.GRID):
        drop = controls.Button(
            "export.grid.drop", "Leave them out", lambda s: s.without_choices(choices.GRID), kind="quiet"
        )
        nodes.append(controls.row(controls.text(f"The search includes {more.label}.", "caption"), drop))
    return [*nodes, controls.Uploader("export.grid.files", "More designs, for a grid search", _keeping(choices.GRID))]
