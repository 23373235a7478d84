"""What the checks of all config formats share: common rules, mistakes with lines, and fixes that edit the file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from schedlab.core.diagnostics import Diagnostic, Fix, Rule, Severity
from schedlab.core.errors import quoted
from schedlab.core.frozen import to_number
from schedlab.core.keys import Keys
from schedlab.design.model import Design
from schedlab.frameworks.source import Source
from schedlab.sources.yaml.data import deep_copy, put_value
from schedlab.sources.yaml.edit import rename_key, rewrite
from schedlab.sources.yaml.emitter import flow

MOST_MISTAKES = 200
"""In one file. Each costs a search for a close match and for its line."""
_MORE = "more such mistakes; a check lists them."

UNKNOWN_KEY = Rule(
    "unknown-key", "error", "A misspelt key or choice. It is a warning where the trainer ignores it without a word"
)
MISSING_KEY = Rule("missing-key", "error", "A key that the trainer needs is absent")
BAD_VALUE = Rule("bad-value", "error", "A value has a type or a size that the trainer refuses")
REPEATED_KEY = Rule("repeated-key", "warning", "One key stands twice in a mapping, and the last one silently wins")
NUMBER_IS_STRING = Rule(
    "yaml-number-is-string", "error", "`3e-4` or `1e6` stands where the trainer gets text and does not convert it"
)
LEGACY_FORMAT = Rule("legacy-format", "error", "A file or key of an earlier release, which today's trainer refuses")
COMMON_RULES = (UNKNOWN_KEY, MISSING_KEY, BAD_VALUE, REPEATED_KEY, NUMBER_IS_STRING, LEGACY_FORMAT)


@dataclass(frozen=True)
class FileFix:
    """A fix that gives the file's new text. The harness reads that again, and keeps what the user has edited since."""

    label: str
    mend: Callable[[Source], str]
    values: tuple[tuple[Keys, Any], ...] = field(default=(), compare=False)
    """What it sets and where, if that is all it does."""


@dataclass(frozen=True)
class Mistake:
    rule: Rule
    severity: Severity
    place: str
    message: str
    fix: FileFix | Fix[Design] | None = None


@dataclass
class Lint:
    """Gathers the mistakes of one file. A format's reader finds them on the same walk that gives it the values."""

    source: Source
    mistakes: list[Mistake] = field(default_factory=list)
    seen: dict[tuple[int, str], int] = field(default_factory=dict)
    """Each mistake's index, by its line and message."""

    @property
    def full(self) -> bool:
        return len(self.mistakes) >= MOST_MISTAKES

    def add(
        self,
        rule: Rule,
        keys: Keys,
        message: str,
        fix: FileFix | Fix[Design] | None = None,
        severity: Severity | None = None,
    ) -> None:
        """A mistake inside an anchor is reported once, not for each alias, and its fix reaches them all."""
        if self.full:
            return
        index = self.seen.setdefault((self.source.document.line(keys), message), len(self.mistakes))
        if index == len(self.mistakes):
            self.mistakes.append(Mistake(rule, severity or rule.severity, str(self.source.place(keys)), message, fix))
            return
        first = self.mistakes[index].fix
        if isinstance(first, FileFix) and isinstance(fix, FileFix) and first.values:
            self.mistakes[index] = replace(self.mistakes[index], fix=_put_all(first.label, first.values + fix.values))

    def closest(self, key: Any, known: Iterable[str], cutoff: float = 0.75) -> str | None:
        by_case = {} if self.full else {name.lower(): name for name in known}
        close = get_close_matches(str(key)[:80].lower(), by_case, n=1, cutoff=cutoff)
        return by_case[close[0]] if close else None

    def text_number(self, keys: Keys, text: str, severity: Severity, consequence: str, whole: bool = False) -> None:
        """A number that the trainer's YAML loader reads as text."""
        number = to_number(text)
        value = int(number) if (whole or abs(number) >= 1000) and number.is_integer() else number
        spelt = flow(value)
        message = f"{quoted(text)} is read as text, not as a number, {consequence}. Write {spelt}."
        self.add(NUMBER_IS_STRING, keys, message, put(f"Write {spelt}", keys, value), severity)

    def repeated_keys(self) -> None:
        for key, line in list(dict.fromkeys(self.source.document.repeated))[:MOST_MISTAKES]:
            message = f"{quoted(key)} is given twice, and the trainer silently takes the last. Remove one."
            self.mistakes.append(Mistake(REPEATED_KEY, "warning", f"{self.source.name}, line {line}", message))


def is_number(value: Any) -> bool:
    """Whether a person would read `value` as a number."""
    try:
        to_number(value)
    except ValueError:
        return False
    return True


def put(label: str, keys: Keys, value: Any) -> FileFix:
    return _put_all(label, ((keys, value),))


def _put_all(label: str, values: tuple[tuple[Keys, Any], ...]) -> FileFix:
    def mend(data: Any) -> None:
        for keys, value in values:
            put_value(data, keys, value)

    return replace(change(label, mend), values=values)


def rename(keys: Keys, name: str) -> FileFix:
    return FileFix(f"Rename it to {name}", lambda source: rename_key(source.document, keys, name))


def change(label: str, mend: Callable[[Any], None]) -> FileFix:
    """A fix that changes the file's data."""

    def text(source: Source) -> str:
        data = deep_copy(source.data)
        mend(data)
        return rewrite(source.document, data)

    return FileFix(label, text)


def summary(mistakes: list[Mistake], *misread: Rule) -> list[str]:
    """For an import's messages: what the trainer refuses, and warnings that it does not read a key as written."""
    rules = (UNKNOWN_KEY, REPEATED_KEY, *misread)
    unread = [m for m in mistakes if m.severity == "error" or (m.rule in rules and m.severity == "warning")]
    messages = [f"{mistake.place}: {mistake.message}" for mistake in unread[:3]]
    if len(unread) > 3:
        messages.append(f"There are {len(unread) - 3} {_MORE}")
    return messages


def without_summary(messages: Iterable[str], findings: Iterable[Diagnostic]) -> list[str]:
    """An import's messages, less those of `summary` that the findings beside them say again."""
    endings = tuple(f": {finding.message}" for finding in findings)
    if not endings:
        return list(messages)
    return [message for message in messages if not message.endswith((*endings, _MORE))]
