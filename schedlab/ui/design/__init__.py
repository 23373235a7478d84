"""The Design page: one schedule at a time in the live editor, between the design's notes."""

from schedlab.api import exporting
from schedlab.checks.harness import check_origin
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.design import editing
from schedlab.design.model import Design
from schedlab.frameworks.editing import is_quick_to_read
from schedlab.frameworks.export import UNWRITTEN
from schedlab.frameworks.exporting import fitting_target, target_named
from schedlab.frameworks.source import Source
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.ui import controls, fields, findings, notes, page, scales
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.design import assumptions, curve, exercise, logged, metric, parts, stack, tools, welcome
from schedlab.ui.loss import card, remarks
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import digest_of

_CODE_LINES = 200
_ASKED = "design.code"


def render(space: Workspace) -> Nodes:
    design, name = space.design, parts.shown_name(space)
    nodes = [welcome.welcome() if welcome.is_shown(space) else None, exercise.shown(space), *notes.shown(design)]
    if name is not None:
        nodes += [metric.upload_panel(space, name), card.upload_panel(space), _tabs(design, name)]
        nodes += [_editor(space, name), tools.render(space, name)]
    for other in design.schedules:
        nodes += notes.shown(design, other)
    return [*nodes, *notes.shown(design, at_end=True), *_rest(space)]


def _tabs(design: Design, name: str) -> Node | None:
    if len(design.schedules) < 2:
        return None
    control = controls.Segments if len(design.schedules) <= 8 else controls.Select
    return controls.row(control(parts.SHOWN, "Schedule", name, list(design.schedules), parts.showing))


def _editor(space: Workspace, name: str) -> Node:
    schedule = space.design.schedules[name]
    part = parts.schedule_part(name, schedule)
    loss, basis = remarks.for_the_editor(space, name)
    longest = 10**9 if schedule.stack.closed_form else 10**6
    run = controls.group(
        "fields",
        fields.field(part, schedule, "base", label="Base value", stops=scales.base(schedule.base)),
        fields.field(part, schedule, "length", label="Run length", stops=scales.counts(schedule.length, 10, longest)),
        fields.field(part, schedule, "clock", label="Counted in", names=UNIT_NAMES),
    )
    return controls.group(
        "editor",
        controls.group(
            "results",
            curve.chart(space, name),
            *logged.remarks(space, name),
            *loss,
            *curve.remarks(space, name),
            *_file_findings(space),
            *basis,
            card.invitation(space) if space.work.runs is None and name == space.design.learning_rate() else None,
        ),
        controls.group(
            "settings",
            card.card(space, suggests=True),
            assumptions.table(space.design.origin),
            run,
            stack.editor(space, name),
            _code(space, name),
        ),
    )


def _file_findings(space: Workspace) -> list[Node]:
    def find(space: Workspace) -> list[Diagnostic]:
        return page.session().remembered("file", space.design.origin, lambda: check_origin(space.design))

    return findings.listed("file", space, find)


def _fingerprint(design: Design) -> str:
    return digest_of(design.model_dump_json().encode())


def _asking(space: Workspace) -> Workspace:
    return space.choose(_ASKED, _fingerprint(space.design))


def _code(space: Workspace, name: str) -> Node:
    """What the trainer needs for this curve, and a word if the trainer cannot follow it."""
    design, origin = space.design, space.design.origin
    # A patch is found by reading the script again and again. For a long one that would hold up each edit.
    is_slow = origin and origin.assumptions and not is_quick_to_read(origin)
    if origin and is_slow and space.choice(_ASKED, None) != _fingerprint(design):
        return controls.row(controls.Button("code.show", f"Show the change to {origin.name}", _asking))
    target = target_named(fitting_target(design))
    own = Source.from_origin(design.origin) if design.origin and design.origin.format in target.formats else None
    param = name if "schedule" in target.heeds else None
    more = controls.Link("code.more", "Export", "export", kind="plain")

    def written() -> Node:
        try:
            export = exporting.export(design, target.name, into=own, new=design.source is not None, param=param).value
        except InputError as error:
            return controls.group(
                "banner", controls.text(f"No lines for {target.label}: {error.what}", "caption"), more
            )
        unwritten = [controls.text(each.message, "warning") for each in export.diagnostics if each.code == UNWRITTEN]
        if export.is_edit and not export.diff:
            return controls.group("banner", controls.text(export.why_unchanged, "caption"), *unwritten, more)
        lines = target.excerpt(export).splitlines()
        changed = " and ".join(patch.path for patch in export.patches)
        label = f"Changes to {changed}" if export.is_edit else f"For {target.label}"
        if len(lines) > _CODE_LINES:
            return controls.group("banner", controls.text(f"{label}: {len(lines):,} lines.", "caption"), more)
        gaps = [controls.text(fidelity, "warning") for fidelity in export.fidelity if not fidelity.faithful][:1]
        gaps += unwritten
        return controls.column(controls.Code(label, "\n".join(lines)), *gaps, controls.row(more) if gaps else None)

    return page.session().remembered("code", (design, name), written)


def _rest(space: Workspace) -> Nodes:
    design, lessons = space.design, None

    def add_schedule(space: Workspace) -> Workspace:
        added = space.edited(editing.with_new_schedule)
        return parts.showing(added, list(added.design.schedules)[-1])

    if design.curriculum and design.curriculum.parameters:
        about = controls.text(f"The design also has a curriculum, of {', '.join(design.curriculum.parameters)}.")
        lessons = controls.row(
            about, controls.Link("to.curriculum", "Edit and simulate it", "curriculum", kind="plain")
        )
    adders = [*notes.adders(design), controls.Button("schedule.add", "Add a schedule", add_schedule)]
    return [
        *(_file_findings(space) if not design.schedules else []),
        lessons,
        controls.group("foot", *adders, exercise.form(design)),
    ]
