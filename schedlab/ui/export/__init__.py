"""The Export page: what the trainer will do with the design, beside the choice of a file and a tolerance."""

from contextlib import suppress

from schedlab.api import exporting
from schedlab.core.errors import ExportRefused, InputError
from schedlab.core.hints import DesignKey
from schedlab.frameworks import Export
from schedlab.frameworks.adapter import Fallback
from schedlab.frameworks.registry import targets
from schedlab.render.fidelity import fidelity_chart
from schedlab.ui import charts, controls, log_reading, page, verdict
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import forecasts, questions, resume
from schedlab.ui.export import choices, form
from schedlab.ui.outcomes import Download
from schedlab.ui.workspace import Workspace

_PREVIEW_LINES = 2000
_CURVE, _LOG, _PANE = "export.curve", "export.log", "export.pane"


def render(space: Workspace) -> Nodes:
    side: Nodes = []
    head: Nodes = [_target(space)]
    try:
        side += _resuming(space)
        side += form.render(space)
        export = _export(space)
    except InputError as error:
        asked = any(isinstance(part, DesignKey) for part in error.hint.parts)
        result: Nodes = [
            controls.text(f"{error.what} Give it on this page.", "error") if asked else controls.problem(error)
        ]
    else:
        found = verdict.objections(space.design, export, forecasts.findings_for_export(space))
        offer = None if export.faithful else choices.target(space).fallback
        head += [*_downloads(space, export, offer), verdict.badge(export, found)]
        beside = {each.message for each in resume.resume_findings(space)}
        result = [
            *verdict.listed([each for each in found if each.message not in beside]),
            controls.text(offer.reason) if offer else None,
            *_curves(space, export),
            *_preview(space, export),
        ]
        side += _remarks(export)
    return [
        controls.group(
            "split", controls.column(controls.group("target", controls.row(*head)), *result), controls.column(*side)
        )
    ]


def _target(space: Workspace) -> Node:
    """The target that fits the design comes first in the list, and is chosen until the user takes another."""
    fitting = log_reading.fitting_target(space)
    labels = {fitting: ""} | {name: target.label for name, target in targets().items()}
    return controls.Select(
        choices.TARGET, "Export to", choices.target(space).name, labels, controls.choosing(choices.TARGET)
    )


def _resuming(space: Workspace) -> list[Node]:
    """The choice between a resume and a new run, which is the Curriculum page's too, and the leaps of a resume."""
    question = questions.of(space, log_reading.readable(space))
    if not question.can_continue:
        return []
    options = {name: questions.LABELS[name] for name in (questions.FROM_NOW, questions.NEW)}
    asked = questions.FROM_NOW if question.from_now else questions.NEW
    nodes: list[Node] = [
        controls.Segments(questions.CHOICE, "It is for", asked, options, controls.choosing(questions.CHOICE))
    ]
    if question.from_now and "resume" not in choices.target(space).heeds:
        nodes.append(controls.text("This export has no command for a resume. Restore your checkpoint.", "caption"))
    return nodes + resume.leaps(space)


def _export(space: Workspace, to: str | None = None) -> Export:
    """Each target's last export is kept, so that looking at another curve computes nothing again."""
    design, keywords = space.design, choices.keywords(space)
    to = to or choices.target(space).name
    if targets()[to].writes_shell and page.session().host.is_published:
        what = "This export is a shell script, and checking one needs tree-sitter, which does not run in a browser."
        raise ExportRefused("", what, "Install the app to do it: in a clone of schedlab, run python start.py")
    trace = log_reading.readable(space)
    question = questions.of(space, trace)
    if trace is not None and len(trace.runs) == 1 and not question.from_now and (question.can_continue or trace.config):
        keywords |= {"trace": trace, "new_run": True}
    elif question.from_now and "resume" in targets()[to].heeds:
        keywords |= {"trace": trace, "from_now": True}
    return page.session().remembered(
        f"export.{to}",
        (design, list(design.schedules), keywords),
        lambda: exporting.export(design, to, **keywords).value,
    )


def _download(space: Workspace, to: str | None = None) -> Download:
    return Download.of(_export(space, to))


def _downloads(space: Workspace, export: Export, offer: Fallback | None) -> Nodes:
    label = "Download the plugin and config" if export.package else "Download"
    nodes: Nodes = [controls.Button("export.download", label, _download, kind="primary")]
    if offer:
        with suppress(ExportRefused):
            _export(space, offer.target)
            nodes.append(controls.Button("export.fallback", offer.label, lambda space: _download(space, offer.target)))
    return nodes


def _usual_curve(space: Workspace, names: list[str]) -> str:
    """For a resume, the first that was edited."""
    opened = log_reading.as_opened(space.design) if resume.run_of(space) else None
    edited = (name for name in names if opened and opened.schedules.get(name) != space.design.schedules.get(name))
    return next(edited, names[0])


def _curves(space: Workspace, export: Export) -> Nodes:
    if not export.fidelity:
        return []
    # One schedule can fill several settings, as SAC's three rates do.
    by_name = {fidelity.name: fidelity for fidelity in reversed(export.fidelity)}
    names = {
        f.name: f.name if by_name[f.name].faithful else f"{f.name} (outside the tolerance)" for f in export.fidelity
    }
    first = next((name for name in names if not by_name[name].faithful), _usual_curve(space, list(names)))
    name, log = space.choice(_CURVE, first, names), space.choice(_LOG, False)
    which = controls.Select(_CURVE, "Curve", name, names, controls.choosing(_CURVE), unlabelled=True)
    return [
        charts.chart("export", fidelity_chart(by_name[name], log=log)),
        controls.row(
            which if len(names) > 1 else None, controls.Switch(_LOG, "Log axis", log, controls.choosing(_LOG))
        ),
        controls.text(by_name[name], "caption") if by_name[name].faithful else None,
    ]


def _preview(space: Workspace, export: Export) -> Nodes:
    panes = {"Changes": export.diff} if export.is_edit else {}
    if len(export.patches) < 2:  # The text of several files' edit is that same diff.
        panes[export.file_name] = export.text
    panes |= {name: code for name, code in export.package.items() if name.endswith(".py")}
    shown = space.choice(_PANE, next(iter(panes)), panes)
    tabs = controls.Segments(_PANE, "File", shown, list(panes), controls.choosing(_PANE), tabs=True)
    lines = panes[shown].splitlines()
    if not lines:
        return [tabs, controls.text(export.why_unchanged, "caption")]
    more = [f"The download has all {len(lines):,} lines."] if len(lines) > _PREVIEW_LINES else []
    return [
        tabs if len(panes) > 1 else None,
        controls.Code(shown, "\n".join(lines[:_PREVIEW_LINES])),
        *controls.notes(more),
    ]


def _remarks(export: Export) -> list[Node]:
    nodes: list[Node] = []
    if export.command:
        label = "Unzip it, and in that folder run" if export.package else "Run it with"
        nodes.append(controls.Code(label, export.command_for(export.file_name), wraps=True))
    return nodes + controls.notes(resume.export_notes(export))
