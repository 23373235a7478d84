"""What the checks of all config formats share: common rules, findings with lines, and fixes that edit the file."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from schedlab.core.diagnostics import Diagnostic, Fix, Rule, Severity, info
from schedlab.core.errors import quoted
from schedlab.core.frozen import to_number
from schedlab.core.hints import NO_HINT, Command, Hint
from schedlab.core.keys import Keys
from schedlab.core.location import Location
from schedlab.design.model import Design
from schedlab.frameworks.source import Source
from schedlab.frameworks.write_back.fixes import edit_origin, editing
from schedlab.sources.edits import Edit
from schedlab.sources.yaml.data import deep_copy, put_value
from schedlab.sources.yaml.edit import rename_key
from schedlab.sources.yaml.emitter import flow

MOST_FINDINGS = 200
"""In one file. Each costs a search for a close match and for its line."""
MORE_FINDINGS = "more-findings"
"""The code of the note that a summary has left some out."""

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


@dataclass
class Lint:
    """Gathers the findings in one file. A format's reader finds them on the same walk that gives it the values."""

    source: Source
    findings: list[Diagnostic] = field(default_factory=list)
    seen: dict[tuple[int, str], int] = field(default_factory=dict)
    """Each finding's index, by its line and message."""

    @property
    def full(self) -> bool:
        return len(self.findings) >= MOST_FINDINGS

    def add(
        self,
        rule: Rule,
        keys: Keys,
        message: str,
        fix: Fix[Design] | None = None,
        severity: Severity | None = None,
        hint: Hint = NO_HINT,
    ) -> None:
        """A mistake inside an anchor is reported once, not for each alias, and its fix reaches them all."""
        if self.full:
            return
        index = self.seen.setdefault((self.source.document.line(keys), message), len(self.findings))
        if index == len(self.findings):
            self.findings.append(rule.at(self.source.place(keys), message, fix, severity, hint))
            return
        first = self.findings[index]
        if first.fix and fix and isinstance(first.fix.apply, _Put) and isinstance(fix.apply, _Put):
            both = _Put(first.fix.apply.values + fix.apply.values)
            self.findings[index] = replace(first, fix=Fix(fix.label, both))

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

    def repeated_keys(self, among: Collection[str] | None = None) -> None:
        repeated = [each for each in dict.fromkeys(self.source.document.repeated) if among is None or each[0] in among]
        for key, line in repeated[:MOST_FINDINGS]:
            message = f"{quoted(key)} is given twice, and the trainer silently takes the last. Remove one."
            self.findings.append(REPEATED_KEY.at(Location(self.source.name, line), message))


def is_number(value: Any) -> bool:
    """Whether a person would read `value` as a number."""
    try:
        to_number(value)
    except ValueError:
        return False
    return True


@dataclass(frozen=True, eq=False)
class _Put:
    """The `apply` of a fix that only sets values. Two such fixes can be joined."""

    values: tuple[tuple[Keys, Any], ...]

    def __call__(self, design: Design) -> Design:
        return edit_origin(partial(_edits_of_change, self._put), design)

    def _put(self, data: Any) -> None:
        for keys, value in self.values:
            put_value(data, keys, value)


def put(label: str, keys: Keys, value: Any) -> Fix[Design]:
    """A fix that sets one value of the file."""
    return Fix(label, _Put(((keys, value),)))


def rename(keys: Keys, name: str) -> Fix[Design]:
    return editing(f"Rename it to {name}", lambda source: rename_key(source.document, keys, name))


def change(label: str, update: Callable[[Any], None]) -> Fix[Design]:
    """A fix that changes the file's data. `update` is given a copy to change in place."""
    return editing(label, partial(_edits_of_change, update))


def _edits_of_change(update: Callable[[Any], None], source: Source) -> list[Edit]:
    data = deep_copy(source.data)
    update(data)
    return source.edits_for(data)


def summary(findings: list[Diagnostic], *misread: Rule) -> list[Diagnostic]:
    """For an import: what the trainer refuses, and warnings that it does not read a key as written."""
    codes = {rule.code for rule in (UNKNOWN_KEY, REPEATED_KEY, *misread)}
    unread = [
        each for each in findings if each.severity == "error" or (each.code in codes and each.severity == "warning")
    ]
    shown = [replace(each, fix=None) for each in unread[:3]]
    if len(unread) > 3:
        message = f"There are {len(unread) - 3} more such mistakes."
        shown.append(info(MORE_FINDINGS, message, Hint("All are listed by ", Command("check"), ".")))
    return shown
