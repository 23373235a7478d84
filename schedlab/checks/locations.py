"""The file and the line that a finding points to, in what the design was imported from."""

import re
from dataclasses import replace
from typing import Any

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.location import Location
from schedlab.design.origin import Origin
from schedlab.schedules.roles import is_learning_rate

_PLACE = re.compile(r"(.+?), line (\d+)(?: \((.*)\))?", re.DOTALL)
_LINE_END = re.compile(r"\r\n|\r|\n")


def location_of(place: object) -> Location:
    found = _PLACE.fullmatch(str(place))
    return Location(found[1], int(found[2]), found[3] or "") if found else Location(str(place))


def moved(finding: Diagnostic, **fields: Any) -> Diagnostic:
    return replace(finding, location=replace(finding.location, **fields))


def lines_of(text: str) -> list[str]:
    """As an editor counts them. `splitlines` also breaks at a form feed."""
    return _LINE_END.split(text)


def located(finding: Diagnostic, origin: Origin) -> Diagnostic:
    """The file is the origin's own name, or the path of another file in its project."""
    name, lesson = finding.location.lesson or (finding.location.schedule, None)
    if name is None:
        return finding if finding.line else moved(finding, file=origin.name, line=1)
    for anchor in origin.anchors:
        if (anchor.schedule, anchor.lesson) == (name, lesson):
            return moved(finding, file=anchor.file, line=max(anchor.line, 1))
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
