"""Findings on a page, each with its one-click fix."""

from collections.abc import Callable, Sequence

from schedlab.core.diagnostics import Diagnostic, Fix
from schedlab.design.model import Design
from schedlab.ui import controls
from schedlab.ui.controls import Node
from schedlab.ui.spelling import as_inputs
from schedlab.ui.workspace import Workspace

Finder = Callable[[Workspace], Sequence[Diagnostic]]
_UP_FRONT = 10


def _edit(space: Workspace, fix: Fix[Design]) -> Workspace:
    return space.edited(fix.apply)


def words_first(finding: Diagnostic) -> str:
    """A message names its schedule or its lesson. The place in a user's file is worth adding after it."""
    where = finding.location
    is_in_file = finding.file and not (where.schedule or where.lesson)
    return finding.advice(as_inputs) + (f" See {where.text(as_inputs)}." if is_in_file else "")


def listed(
    id: str, space: Workspace, find: Finder, apply: Callable[[Workspace, Fix[Design]], Workspace] = _edit
) -> list[Node]:
    """A fix acts on the design as it is at the click, and only if that still has the finding."""

    def card(index: int, finding: Diagnostic) -> Node:
        def fixed(now: Workspace) -> Workspace:
            alike = [f.fix for f in find(now) if f.fix and (f.code, f.place) == (finding.code, finding.place)]
            same = [fix for fix in alike if finding.fix and fix.label == finding.fix.label]
            return apply(now, (same or alike)[0]) if alike else now

        said = f"{words_first(finding)} [{finding.code}]"
        fix = controls.Button(f"{id}.fix.{index}.{finding.code}", finding.fix.label, fixed) if finding.fix else None
        return controls.group("finding", controls.text(said, finding.severity), fix)

    cards = [card(index, finding) for index, finding in enumerate(find(space))]
    rest = cards[_UP_FRONT:]
    return cards[:_UP_FRONT] + ([controls.fold(f"{len(rest)} more findings", *rest)] if rest else [])
