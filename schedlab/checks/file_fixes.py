"""A fix that edits a config or a script, completed by reading that file again."""

from dataclasses import replace
from functools import partial

from schedlab.core.diagnostics import Diagnostic, Fix
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_fixed_source


def with_rereading(finding: Diagnostic) -> Diagnostic:
    """The finding, with a fix that gives the curves of the edited file. What the user has edited since stays."""
    if finding.fix is None:
        return finding
    return replace(finding, fix=Fix(finding.fix.label, partial(_fix_and_read, finding.fix)))


def _fix_and_read(fix: Fix[Design], design: Design) -> Design:
    fixed = fix.apply(design)
    if design.origin is None or fixed.origin is None or fixed.origin == design.origin:
        return fixed
    return with_fixed_source(design, fixed.origin)
