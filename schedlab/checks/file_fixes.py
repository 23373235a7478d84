"""A fix that edits a config or a script, completed by reading that file again."""

from dataclasses import replace
from functools import partial

from schedlab.core.diagnostics import Diagnostic, Fix
from schedlab.design import merging
from schedlab.design.model import Design
from schedlab.frameworks.importing import import_origin
from schedlab.frameworks.source import ReadOptions


def with_rereading(finding: Diagnostic) -> Diagnostic:
    """The finding, with a fix that gives the curves of the edited file. What the user has edited since stays."""
    if finding.fix is None:
        return finding
    return replace(finding, fix=Fix(finding.fix.label, partial(_fix_and_read, finding.fix)))


def _fix_and_read(fix: Fix[Design], design: Design) -> Design:
    fixed = fix.apply(design)
    if design.origin is None or fixed.origin is None or fixed.origin == design.origin:
        return fixed
    options = ReadOptions.of(design.origin)
    old = import_origin(design.origin, options)
    if options.variant in old.variants:
        # A variant's label can hold the value that is fixed, so it is found again by its number.
        options = replace(options, variant=str(old.variants.index(options.variant or "") + 1))
    return merging.read_again(old.design, design, import_origin(fixed.origin, options).design)
