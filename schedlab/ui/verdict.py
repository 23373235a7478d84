"""All that speaks against an export, worst first, and the badge that stands for the worst of it."""

from dataclasses import replace

from schedlab.checks.harness import check_named
from schedlab.core.diagnostics import Diagnostic, warning, worst_first
from schedlab.design.model import Design
from schedlab.frameworks import Export
from schedlab.frameworks.export import LEFT_OUT, UNWRITTEN
from schedlab.frameworks.stored import findings_in
from schedlab.ui import controls, page
from schedlab.ui.controls import Node
from schedlab.ui.findings import words_first

_UNFAITHFUL = "curve-differs"
_UP_FRONT, _MOST = 3, 30


def objections(design: Design, export: Export, of_lessons: list[Diagnostic]) -> list[Diagnostic]:
    """The errors and warnings of the export, of the file that it writes, and of the design itself."""
    curves = [warning(_UNFAITHFUL, str(each)) for each in export.fidelity if not each.faithful]
    of_schedules = page.session().remembered(
        "export.findings", design, lambda: [each for name in design.schedules for each in check_named(design, name)]
    )
    of_script = findings_in(design.origin) if design.origin and export.is_edit else []
    found = [*curves, *export.diagnostics, *export.file_warnings, *of_script, *of_schedules, *of_lessons]
    said = {each.message: each for each in found if each.severity != "info"}
    return list(worst_first(said.values()))


def badge(export: Export, found: list[Diagnostic]) -> Node:
    codes = {each.code for each in found}
    if any(each.severity == "error" for each in found):
        return controls.text("The file has errors", "error")
    if _UNFAITHFUL in codes:
        return controls.text("Not the designed curve", "warning")
    if UNWRITTEN in codes:
        return controls.text("Values are not in the file", "warning")
    if LEFT_OUT in codes:
        return controls.text("Something is left out", "warning")
    if found:
        return controls.text("1 warning" if len(found) == 1 else f"{len(found)} warnings", "warning")
    if not export.fidelity:
        return controls.text("Ready", "success")
    return controls.text("Exact" if all(each.exact for each in export.fidelity) else "Within the tolerance", "success")


def listed(found: list[Diagnostic]) -> list[Node]:
    said = [_said(each) for each in found[:_MOST]]
    rest = said[_UP_FRONT:]
    return said[:_UP_FRONT] + ([controls.fold(f"{len(rest)} more", *rest)] if rest else [])


def _said(finding: Diagnostic) -> Node:
    if finding.code == LEFT_OUT:
        return controls.text(replace(finding, message=f"Left out: {finding.message}"), finding.severity)
    return controls.text(words_first(finding), finding.severity)
