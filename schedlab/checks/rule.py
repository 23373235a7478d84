"""How a check is declared: its rule, and a function that finds where a subject breaks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from schedlab.core.diagnostics import Diagnostic, Rule, Severity

Subject = TypeVar("Subject")
Finder = Callable[[Subject, Rule], Iterator[Diagnostic]]


@dataclass(frozen=True)
class Check(Generic[Subject]):
    rule: Rule
    finder: Finder[Subject]

    def find(self, subject: Subject) -> Iterator[Diagnostic]:
        return self.finder(subject, self.rule)

    def fires(self, subject: Subject) -> bool:
        return next(self.find(subject), None) is not None


def check(code: str, severity: Severity) -> Callable[[Finder[Subject]], Check[Subject]]:
    """Declare a function as a check. Its docstring becomes the rule's row in the reference."""

    def declare(finder: Finder[Subject]) -> Check[Subject]:
        summary = " ".join((finder.__doc__ or "").split()).removesuffix(".")
        return Check(Rule(code, severity, summary), finder)

    return declare
