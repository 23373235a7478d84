"""What `check --trace` says of a planted run, and whether that is right."""

import json
from pathlib import Path

from harness.log_verdicts import Answer, answer_for

TOLERANCE = 0.03
CLOCK_CAUSES = ("stepped-too-often", "stepped-too-rarely", "never-stepped")
OUTCOMES = ("right", "hedged", "wrong", "unexplained", "undecided", "refused")
"""`hedged` has the right cause among several, but not first. `wrong` is a false cause, size, alarm or agreement.

`unexplained` is a true difference with no cause.
"""


def truth_in(folder: Path) -> dict:
    return json.loads((folder / "truth.json").read_text())


def _is_same(answer: Answer, right: dict, scenario: dict, parts_at: int | None) -> bool:
    if answer.cause != right["cause"]:
        return False
    if answer.cause != "restarted":
        return right["factor"] is None or abs((answer.factor or 0) / right["factor"] - 1) <= TOLERANCE
    # No log tells a step more finely than its rows lie. Where the plan or the log counts epochs, the answer may.
    per_epoch = scenario["updates_per_epoch"]
    units = (1, per_epoch) if scenario["by_epoch"] or not scenario["log_every"] else (1,)
    allowed = max(TOLERANCE * right["step"], scenario["log_every"] or per_epoch, per_epoch * scenario["by_epoch"])
    # The step is the one at which the log leaves the plan, which may be some time after the resume.
    latest = max(right["step"], parts_at or 0)
    return any(right["step"] - allowed <= answer.step * unit <= latest + allowed for unit in units)


def score(folder: Path, part: str = "log") -> tuple[str, Answer]:
    """The outcome and the answer, for the whole `log` of a run or for its `early` part."""
    truth = truth_in(folder)
    answer = answer_for(folder / truth["plan"], folder / truth[part]["path"], truth["arguments"])
    if answer.cause in ("undecided", "refused"):
        return answer.cause, answer
    parts_at = truth[part]["parts_at"]
    if any(_is_same(answer, right, truth["scenario"], parts_at) for right in truth[part]["right"]):
        return "right", answer
    if any(right["cause"] in answer.others for right in truth[part]["right"]):
        return "hedged", answer
    is_unexplained = answer.cause == "unknown" and parts_at is not None
    return "unexplained" if is_unexplained else "wrong", answer


def shows_clock_fault_early(folder: Path) -> bool:
    """Whether the run has a fault of the clock, and the first twentieth of its log has a row that is off the plan."""
    early = truth_in(folder)["early"]
    return early["right"][0]["cause"] in CLOCK_CAUSES and early["parts_at"] is not None
