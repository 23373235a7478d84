"""Findings and settings, to and from the form in which a design's origin stores them."""

from functools import partial

from schedlab.core.diagnostics import Diagnostic, Fix, info
from schedlab.core.frozen import build
from schedlab.core.location import Location
from schedlab.design.model import Design
from schedlab.design.origin import Assumption, Mend, Origin, Remark
from schedlab.frameworks.write_back.fixes import KnownEdits
from schedlab.sources.edits import Edit
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Span

ASSUMPTION = "assumption"
"""The code of the diagnostic that tells of one."""


def as_remark(finding: Diagnostic, is_cause: bool = False) -> Remark:
    fields = {}
    if finding.fix is not None and isinstance(finding.fix.apply, KnownEdits):
        mends = [Mend(**span._asdict(), text=text) for span, text in finding.fix.apply.edits]
        fields = {"fix": finding.fix.label, "mends": mends}
    remark = Remark(code=finding.code, file=finding.file or "", line=finding.line or 1, message=finding.message)
    return remark.replace(severity="info" if finding.severity == "info" else "warning", is_cause=is_cause, **fields)


def findings_in(origin: Origin) -> list[Diagnostic]:
    """What was found as the source was read."""
    return [
        Diagnostic(
            remark.code,
            remark.severity,
            Location(remark.file, remark.line, cell=remark.cell),
            remark.message,
            fix=Fix(remark.fix, partial(_apply, remark)) if remark.mends else None,
        )
        for remark in origin.remarks
    ]


def _apply(remark: Remark, design: Design) -> Design:
    """The ranges are those of the text that the remark was made on, so no other text is edited."""
    if design.origin is None or remark not in design.origin.remarks:
        return design
    edits = (Edit(Span(**mend.model_dump(exclude={"text"})), mend.text) for mend in remark.mends)
    return KnownEdits(tuple(edits))(design)


def causes_in(origin: Origin) -> set[str]:
    """The codes of the findings that tell why the rate misfits its run."""
    return {remark.code for remark in origin.remarks if remark.is_cause}


def as_assumption(setting: Setting, file: str) -> Assumption:
    """`file` is the name that the user knows the setting's file by."""
    fields = {"name": setting.name, "value": setting.value, "kind": setting.kind, "flag": setting.flag}
    return build(Assumption, fields | {"file": file, "line": setting.place.line})


def told(assumption: Assumption) -> Diagnostic:
    return info(ASSUMPTION, assumption.statement, at=assumption.location)
