"""Going on from a run's last step: its length, the leaps of its schedules, and the config that resumes it."""

from functools import reduce

from schedlab.api import exporting
from schedlab.checks.harness import check_resume
from schedlab.core.diagnostics import Diagnostic, warning
from schedlab.core.errors import InputError
from schedlab.design.editing import with_length, with_max_steps
from schedlab.design.model import Design
from schedlab.frameworks import Export
from schedlab.frameworks.exporting import target_named
from schedlab.logs import Trace
from schedlab.runs.leaps import RESUME_LEAP
from schedlab.runs.resumed_lessons import RESUME_LESSON
from schedlab.runs.resuming import AVOIDABLE_LEAPS
from schedlab.ui import controls, findings, log_reading, page, typed, verdict
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import forecasts, questions
from schedlab.ui.outcomes import Download
from schedlab.ui.workspace import Workspace


def run_of(space: Workspace) -> Trace | None:
    """The run that the design goes on from, if that is what is asked."""
    trace = log_reading.readable(space)
    return trace if questions.of(space, trace).from_now else None


def length_label(space: Workspace) -> str:
    return "total timesteps" if forecasts.is_gymnasium(space) else "max_steps"


def length_boxes(space: Workspace) -> Node | None:
    """One for each behavior that has a length of its own, with those of the log first."""
    design, run = space.design, run_of(space)
    if run is None:
        return None
    if len(design.behaviors) < 2 or (design.curriculum and design.curriculum.max_steps):
        return controls.row(_length_box(design, None, length_label(space)))
    order = {name: index for index, name in enumerate(run.behaviors)}
    names = sorted(design.behaviors, key=lambda name: order.get(name, len(order)))
    return controls.group("lengths", *(_length_box(design, name, f"max_steps of {name}") for name in names))


def _length_box(design: Design, behavior: str | None, label: str) -> Node:
    def lengthened(design: Design, text: str) -> Design:
        if not (steps := typed.step(text, design.max_steps(behavior) or 0)):
            raise InputError("", "The run needs a length.", "Type one, such as 500k or 2M.")
        if behavior is None:
            return with_max_steps(design, steps)
        if (name := design.learning_rate(behavior)) is None:
            raise controls.gone("behavior")
        ratio = design.run.ratio("env_steps", design.schedules[name].clock)
        return with_length(design, name, max(round(steps * ratio), 1))

    return controls.Box(
        f"resume.max_steps.{behavior or ''}",
        label,
        typed.to_text(design.max_steps(behavior)),
        lambda space, text: space.edited(lambda design: lengthened(design, text)).choose(
            questions.CHOICE, questions.FROM_NOW
        ),
        help="Raise it to train for longer. Schedules that take the whole run follow it.",
        wide=True,
    )


def resume_findings(space: Workspace) -> list[Diagnostic]:
    design, run = space.design, run_of(space)
    return page.session().remembered("leaps", (design, run), lambda: check_resume(design, run, True)) if run else []


def leaps(space: Workspace) -> list[Node]:
    """The findings of a resume, each with its fix. Several leaps are folded under one button for them all."""

    def of_leaps(space: Workspace) -> list[Diagnostic]:
        return [finding for finding in resume_findings(space) if finding.code == RESUME_LEAP]

    def of_lessons(space: Workspace) -> list[Diagnostic]:
        return [finding for finding in resume_findings(space) if finding.code != RESUME_LEAP]

    def avoided(space: Workspace) -> Workspace:
        fixes = [leap.fix for leap in of_leaps(space) if leap.fix]
        return space.edited(lambda design: reduce(lambda fixed, fix: fix.apply(fixed), fixes, design))

    found, each = of_leaps(space), findings.listed("leaps", space, of_leaps)
    if (count := sum(leap.fix is not None for leap in found)) > 1:
        every = controls.Button("leaps.avoid", f"Avoid all {count} leaps", avoided, kind="primary")
        said = controls.text(f"{len(found)} schedules leap at the resume.", "warning")
        each = [controls.group("banner", said, every), controls.fold("Each leap", *each)]
    return [*findings.listed("resume", space, of_lessons), *each]


def export_notes(export: Export) -> list[Diagnostic]:
    """Its plain notes, without those that the page shows as findings or as buttons."""
    elsewhere = (RESUME_LEAP, AVOIDABLE_LEAPS, exporting.BETTER_TARGET)
    return [each for each in export.diagnostics if each.code not in elsewhere and each.severity == "info"]


def _own_export(space: Workspace) -> Export:
    design, run, to = space.design, run_of(space), log_reading.fitting_target(space)
    if run is None:
        raise InputError("", "The design no longer goes on from a run.", "Download it on the Export page.")
    return page.session().remembered(
        "resume.export", (design, run), lambda: exporting.export(design, to, from_now=run).value
    )


def _download(space: Workspace) -> Download:
    return Download.of(_own_export(space))


def render(space: Workspace, told: list[Diagnostic]) -> Node | None:
    """The end of the page, for a trainer that can be told to resume. The page has `told` some findings already."""
    if run_of(space) is None or "resume" not in target_named(log_reading.fitting_target(space)).heeds:
        return None
    try:
        nodes = _config_and_command(space, told)
    except InputError as error:
        nodes = [controls.problem(error)]
    title = "Resume the run"
    return controls.group("sheet", controls.text(title, "heading"), *nodes, label=title)


def _config_and_command(space: Workspace, told: list[Diagnostic]) -> Nodes:
    export = _own_export(space)
    above = {RESUME_LEAP, RESUME_LESSON, *(each.code for each in told)}
    objections = verdict.objections(space.design, export, forecasts.findings_for_export(space))
    found = [each for each in objections if each.code not in above]
    if leaping := [each.location.schedule for each in resume_findings(space) if each.location.schedule]:
        said = f"These still leap at the resume: {', '.join(leaping)}. See {length_label(space)}, above."
        found.append(warning(RESUME_LEAP, said))
    noun = "script" if export.file_name.endswith(".py") else "config"
    download = controls.Button("resume.download", f"Download the {noun}", _download, kind="primary")
    steps = controls.column(
        controls.row(download, controls.Link("resume.export", "More on the Export page", "export", kind="quiet")),
        controls.Code("Then resume with", export.command_for(export.file_name), wraps=True),
        *verdict.listed(found),
        *controls.notes(export_notes(export)),
    )
    if export.diff:
        changes: Node = controls.Code(f"Changes to the {noun}", export.diff)
    else:
        changes = controls.text(
            f"The {noun} has no changes yet." if export.is_edit else f"It is a new {noun}.", "caption"
        )
    return [controls.group("halves", steps, changes)]
