"""The file and the line that a finding points to, in what the design was imported from."""

import re
from dataclasses import replace
from typing import Any

from schedlab.core.diagnostics import Diagnostic
from schedlab.design.origin import Origin
from schedlab.frameworks.source import Source
from schedlab.schedules.roles import is_learning_rate

_LINE_END = re.compile(r"\r\n|\r|\n")


def moved(finding: Diagnostic, **fields: Any) -> Diagnostic:
    return replace(finding, location=replace(finding.location, **fields))


def lines_of(text: str) -> list[str]:
    """As an editor counts them. `splitlines` also breaks at a form feed."""
    return _LINE_END.split(text)


def located(finding: Diagnostic, origin: Origin) -> Diagnostic:
    """The file is the origin's own name, or the path of another file in its project."""
    return Source(origin.name, origin.text).located(_on_its_line(finding, origin))


def _on_its_line(finding: Diagnostic, origin: Origin) -> Diagnostic:
    name, lesson = finding.location.lesson or (finding.location.schedule, None)
    if name is None:
        return finding if finding.line else moved(finding, file=origin.name, line=1)
    for anchor in origin.anchors:
        if (anchor.schedule, anchor.lesson) == (name, lesson):
            return moved(finding, file=anchor.file, line=max(anchor.line, 1), cell=anchor.cell)
    return moved(finding, file=origin.name, line=_first_mention(name, origin.text))


def _first_mention(name: str, text: str) -> int:
    """Without an anchor: the first line that gives the name a value, or else the first that has it at all."""
    word = "lr|learning.rate" if is_learning_rate(name) else re.escape(name.rpartition("/")[2])
    code = [line.partition("#")[0] for line in lines_of(text)]
    for pattern in (rf"\b({word})(_schedule)?\W? *[:=]", rf"(?<![a-z])({word})(?![a-z])"):
        for number, line in enumerate(code, 1):
            if re.search(pattern, line, re.IGNORECASE):
                return number
    return 1
