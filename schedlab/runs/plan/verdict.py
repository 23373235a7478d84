"""What the comparison of one logged rate with its plan has found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from schedlab.logs.rates import LoggedRate
from schedlab.runs.plan.explanation import Cause, Explanation
from schedlab.runs.plan.pairing import Pairing
from schedlab.runs.plan.placeholders import Filled

Verdict = Literal["agrees", "differs", "undecided"]


@dataclass(frozen=True)
class Comparison:
    """One logged rate against its plan."""

    verdict: Verdict
    message: str
    rate: LoggedRate = field(repr=False)
    filled: Filled = field(repr=False)
    """The plan, with the values that the log implies."""
    pairing: Pairing | None = field(default=None, repr=False)
    """None if nothing ties the log's steps to the plan's clock."""
    explanations: tuple[Explanation, ...] = ()
    """Each gives the logged rows. The first is the likeliest."""
    row: int | None = None
    """The first that is not the plan's."""

    @property
    def step(self) -> int | None:
        """The log's own step at which the two part."""
        return None if self.row is None else int(self.rate.logged_steps[self.row])

    @property
    def cause(self) -> Cause | None:
        return self.explanations[0].cause if self.explanations else None

    @property
    def factor(self) -> float | None:
        factor = self.explanations[0].factor if self.explanations else None
        return None if factor is None else float(f"{factor:.4g}")

    @property
    def others(self) -> tuple[Cause, ...]:
        """The other causes that the rows cannot rule out."""
        return tuple(each.cause for each in self.explanations[1:])

    @property
    def implied(self) -> Mapping[str, int]:
        """The values that the log gives to the plan's placeholders."""
        return self.filled.values
