"""What `check FILE --trace RUN` says of a log's rate."""

from dataclasses import dataclass
from pathlib import Path

from schedlab.api.checking import check
from schedlab.api.designs import load
from schedlab.core.errors import InputError


@dataclass(frozen=True)
class Answer:
    """The verdict on a log. Its cause may also be `agrees`, `undecided` or `refused`."""

    cause: str
    factor: float | None = None
    step: float | None = None
    sentence: str = ""
    others: tuple[str, ...] = ()
    """The other causes that it could not rule out."""


def answer_for(plan: Path, log: Path, arguments: str = "") -> Answer:
    """The worst verdict among the findings."""
    try:
        result = check(load(plan, arguments=arguments).value, log)
    except InputError as error:
        return Answer("refused", sentence=str(error))
    by_code = {finding.code: finding for finding in reversed([*result.value, *result.diagnostics])}
    if finding := by_code.get("log-differs"):
        details = finding.details
        return Answer(details["cause"], details["factor"], details["step"], finding.message, tuple(details["others"]))
    for code, cause in (("log-undecided", "undecided"), ("log-agrees", "agrees")):
        if code in by_code:
            return Answer(cause, sentence=by_code[code].message)
    return Answer("undecided", sentence="No finding compares the log with the plan.")
