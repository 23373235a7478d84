"""All that schedlab says beside a result: findings, warnings, assumptions and the reasons for a refusal."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, Self, TypeVar, get_args

from schedlab.core.hints import NO_HINT, Hint, Spelling, in_python
from schedlab.core.location import NOWHERE, Location

Severity = Literal["error", "warning", "info"]
"""An `error` stops the trainer, or keeps it from ever doing what is written. A `warning` runs, but probably not as
meant, or is a reason to doubt a result. An `info` is worth knowing about a sound one."""

PLACEHOLDER = "placeholder"
"""The code of a diagnostic that tells of a value which only the data can give."""
_ALIKE = 3
"""Up to this many infos of one kind each get a line."""

Fixed = TypeVar("Fixed")


@dataclass(frozen=True)
class Fix(Generic[Fixed]):
    """A change that removes the cause of a diagnostic. The fixes that users get take a design, and give a new one."""

    label: str
    """Worded as a button: "Set T_max to 400"."""
    apply: Callable[[Fixed], Fixed]


@dataclass(frozen=True)
class Diagnostic:
    """One thing to tell the user. Code reads its fields, and never its sentences."""

    code: str
    """Its kind, such as `cosine-rebound` or `rows-dropped`."""
    severity: Severity
    location: Location
    message: str
    """Whole sentences, which name no option and no command. Those belong in the hint."""
    hint: Hint = NO_HINT
    fix: Fix[Any] | None = None
    details: Mapping[str, object] = field(default_factory=dict, hash=False)
    """Facts of its kind for programs to read, as JSON values: the `step`, `cause` and `factor` of `log-differs`."""

    @property
    def file(self) -> str | None:
        return self.location.file

    @property
    def line(self) -> int | None:
        return self.location.line

    @property
    def place(self) -> str:
        """What it is about, in words: a schedule or a lesson by its name, and anything else by its location."""
        is_in_design = self.location.schedule is not None or self.location.lesson is not None
        return self.location.subject if is_in_design else str(self.location)

    @property
    def statement(self) -> str:
        """The location and the message, for a saved file. Its reader has no option to give, so it has no hint."""
        return f"{self.location}: {self.message}" if str(self.location) else self.message

    def advice(self, spelling: Spelling = in_python) -> str:
        """The message with its hint."""
        return f"{self.message} {self.hint.text(spelling)}".strip()

    def text(self, spelling: Spelling = in_python) -> str:
        """The location, the message and the hint."""
        where = str(self.location) if spelling is in_python else self.location.text(spelling)
        return f"{where}: {self.advice(spelling)}" if where else self.advice(spelling)

    def in_file(self, name: str) -> Self:
        """The same diagnostic, located in that file unless it already names one."""
        return self if self.location.file else replace(self, location=replace(self.location, file=name))

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class Rule:
    """A kind of diagnostic that `check` reports, and that users can silence by its code."""

    code: str
    severity: Severity
    """That of its diagnostics, unless one says otherwise."""
    summary: str
    """When it fires, for the table in the docs."""

    def at(
        self,
        location: Location,
        message: str,
        fix: Fix[Any] | None = None,
        severity: Severity | None = None,
        hint: Hint = NO_HINT,
    ) -> Diagnostic:
        return Diagnostic(self.code, severity or self.severity, location, message, hint, fix)


def info(code: str, message: str, hint: Hint | str = "", at: Location = NOWHERE) -> Diagnostic:
    """Something that was assumed, guessed, converted or left out."""
    return Diagnostic(code, "info", at, message, Hint(hint))


def warning(code: str, message: str, hint: Hint | str = "", at: Location = NOWHERE) -> Diagnostic:
    """A reason to doubt a result."""
    return Diagnostic(code, "warning", at, message, Hint(hint))


def worst_first(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Each diagnostic once, by severity, and otherwise in the order given."""
    return tuple(sorted(dict.fromkeys(diagnostics), key=lambda each: get_args(Severity).index(each.severity)))


def in_brief(diagnostics: Iterable[Diagnostic], verbose: bool = False, where: Hint = NO_HINT) -> list[Diagnostic]:
    """The diagnostics as they are listed: errors and warnings, placeholders, and then the other infos.

    Unless `verbose`, many infos of one kind share a line. Its hint is `where`, which says how to see them all.
    """
    ordered = sorted(diagnostics, key=lambda each: (each.severity == "info", each.code != PLACEHOLDER))
    kinds: dict[object, list[Diagnostic]] = {}
    for index, each in enumerate(ordered):
        stands_alone = verbose or each.severity != "info" or each.code == PLACEHOLDER or each.fix is not None
        kinds.setdefault(index if stands_alone else each.code, []).append(each)
    return [each for alike in kinds.values() for each in (alike if len(alike) <= _ALIKE else [_folded(alike, where)])]


def _folded(alike: list[Diagnostic], hint: Hint) -> Diagnostic:
    first = alike[0]
    return replace(first, message=f"{first.message.removesuffix('.')}. {len(alike) - 1:,} more are alike.", hint=hint)


def sentences(diagnostics: Iterable[Diagnostic]) -> tuple[str, ...]:
    """The diagnostics as text, for the `notes` that the Python API's results have."""
    return tuple(map(str, diagnostics))
