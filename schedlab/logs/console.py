"""What `mlagents-learn` prints, in old releases and new."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats, Series
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.logs import roles
from schedlab.logs.console_summaries import STEPLESS, Form, before_last_summary, summaries_in
from schedlab.logs.files import HEAD, LogFile
from schedlab.logs.line_shapes import LINE, Columns, joined
from schedlab.logs.reader import CUT_SHORT, LogReader, TraceBuilder
from schedlab.logs.series import RunColumns, add_series
from schedlab.logs.sessions import add_sessions
from schedlab.logs.text_blocks import parsed_blocks
from schedlab.logs.trace import ELO, TEAM_CHANGE, Session

_LESSON = re.compile(
    # A lesson of an environment parameter.
    r"Parameter '(?P<parameter>[^'\n]{1,300})' (?:is in|(?P<updated>has been updated) to .{0,300}?Now in) "
    r"lesson '(?P<name>.{0,300}?)'(?: and|\.?\s*$)"
    # A lesson of a legacy curriculum.
    r"|(?:(?P<brain>[^\s:\]]{1,99}) )?lesson changed\. Now in lesson (?P<number>\d{1,6})",
    re.IGNORECASE,
)
_SETTINGS_OF = re.compile(r"Hyperparameters for behavior name (.{1,100}):\s*$")
_TEAM_CHANGE = re.compile(r"\steam_change:\s+(\d{1,15})\s*$")
_EVIDENCE = re.compile(r"(?im)^(?!\s*#).{0,200}(Step:\s+\d+\.\s+(Time|Mean|No)\s|Hyperparameters for (behavior|the))")
_COLUMNS = {"Step": "step", "Mean Reward": "mean", "Std of Reward": "std", "Mean Group Reward": "group"}
"""Each with its name in a block's summaries."""


def _recognises(file: LogFile) -> bool:
    """A game can print any amount before the first summary."""
    stepless = [line for line in file.start.text.splitlines() if STEPLESS.match(line)]
    if _EVIDENCE.search(file.start.text) or len(stepless) > 1:
        return True
    if not file.start.text or not HEAD < file.size <= limits.LOG_BYTES:
        return False
    first = file.find("Mean Reward: ")
    return first is not None and _EVIDENCE.search(file.text_at(max(first - 1000, 0))) is not None


@dataclass
class _Console:
    summaries: dict[str, Columns]
    """By behavior."""
    lessons: dict[tuple[str, str], list[tuple[int, int]]] = field(default_factory=dict)
    """By brain and parameter, the line and the number of each lesson. A brain of "" stands for all."""
    names: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    started: int | None = None
    """The line at which the trainer last started."""
    resumed: bool = False
    """The log begins in the middle of a run."""
    announced: str = ""
    """The behavior whose settings were printed last."""
    team_changes: dict[str, str] = field(default_factory=dict)
    """The length of a turn, for each behavior that trains by self-play."""

    def take_setting(self, line: str) -> None:
        if match := _SETTINGS_OF.search(line):
            self.announced = match[1]
        elif self.announced and (match := _TEAM_CHANGE.search(line)):
            self.team_changes[self.announced] = match[1]

    def take(self, line: int, text: str) -> None:
        """Takes a line that is no summary."""
        self.resumed |= "Resuming" in text and not self._has_summary(0, line)
        if "Hyperparameters for" in text or "Resuming" in text:
            self.started = line
        self.take_setting(text)
        if not (match := _LESSON.search(text)):
            return
        if parameter := match["parameter"]:
            number = self._number(parameter, match, line)
            self.lessons.setdefault(("", parameter), []).append((line, number))
        else:
            self.lessons.setdefault((match["brain"] or "", ""), []).append((line, int(match["number"])))

    def _has_summary(self, after: int, before: int) -> bool:
        return any(np.ptp(rows[LINE].searchsorted([float(after), before])) for rows in self.summaries.values())

    def _number(self, parameter: str, match: re.Match[str], line: int) -> int:
        """The line names a lesson but does not number it. A trainer that starts names one that it was in before."""
        names = self.names[parameter]
        _, current = self.lessons.get(("", parameter), [(0, -1)])[-1]
        if not names and match["updated"]:
            names.append("")
        is_starting = self.started is not None and not self._has_summary(self.started, line)
        order = range(len(names) - 1, -1, -1) if is_starting else range(current + 1, len(names))
        number = next((number for number in order if names[number] == match["name"]), len(names))
        if number == len(names) <= limits.LESSONS:
            names.append(match["name"])
        return number


def _scan(file: LogFile, builder: TraceBuilder) -> _Console:
    file.check_lines(limits.TABLE_LINES)
    parts: dict[tuple[str, Form], list[Columns]] = defaultdict(list)
    news = []
    open_line = None
    for block in parsed_blocks(file, "ML-Agents", summaries_in, builder, before_last_summary):
        for key, rows in block.rows.items():
            parts[key].append(rows)
        news += block.news
        open_line = block.open_line
    whole = _whole_forms(parts, open_line)
    unfinished = [key for key in parts if key[1] not in (*whole, Form.STEPLESS)]
    if len(lines := joined(rows for key in unfinished for rows in parts.pop(key))[LINE]):
        builder.drop(len(lines), CUT_SHORT, Location(file.name, int(lines.min())))
    behaviors = dict.fromkeys(behavior for behavior, form in parts if form in whole)
    if len(behaviors) > limits.LOG_FILES:
        raise InputError(file.name, f"It names more than {limits.LOG_FILES:,} behaviors.", "Give one run's log.")
    summaries = {
        behavior: _in_order(joined(rows for form in whole for rows in parts.pop((behavior, form), ())))
        for behavior in behaviors
    }
    console = _Console(dict(sorted(summaries.items(), key=lambda pair: pair[1][LINE][0])))
    for line, text in news:
        console.take(line, unicodedata.normalize("NFC", text))
    return console


def _whole_forms(parts: dict[tuple[str, Form], list[Columns]], open_line: int | None) -> list[Form]:
    """A line that ends at its mean is whole only in a log that prints nothing after the mean."""
    forms = {form for _, form in parts}
    usual = [Form.SUMMARY, Form.WITH_DEVIATION]
    if Form.WITH_DEVIATION in forms:
        return usual
    # A game or a script may print such words too, so lines with a step win.
    bare = Form.ENDS_AT_MEAN if Form.ENDS_AT_MEAN in forms else Form.STEPLESS
    firsts = [blocks[0][LINE][0] for (_, form), blocks in parts.items() if form == bare]
    return usual if firsts == [open_line] else [*usual, bare]


def _in_order(rows: Columns) -> Columns:
    if np.any(np.diff(rows[LINE]) < 0):
        order = np.argsort(rows[LINE], kind="stable")
        for name in rows:
            rows[name] = rows[name][order]
    return rows


def _read(files: Sequence[LogFile], builder: TraceBuilder) -> None:
    file = files[0]
    console = _scan(file, builder)
    for parameter, names in console.names.items():
        if console.resumed and names[0]:
            what = f"The run was resumed, so {quoted(names[0])} need not be the first lesson of {quoted(parameter)}."
            builder.note("lessons-unnumbered", f"{what} A forecast finds its number by its name.")
    if not console.summaries and (unread := next(iter(builder.dropped.get(CUT_SHORT, ())), None)):
        what = "This summary is cut short or not in ML-Agents' form, and the log has no other."
        mend = "A whole one reads 'Step: 1000. Mean Reward: 0.500. Std of Reward: 0.100.'"
        builder.unusable["reward"] = InputError(unread, what, mend)
    settings = {behavior: {TEAM_CHANGE: steps} for behavior, steps in console.team_changes.items()}
    for behavior in console.summaries:
        columns = _run_columns(file, console, behavior, builder)
        add_series(columns, builder)
        if ELO in columns.numbers:
            add_series(columns, builder, [ELO])
        if "step" in columns.numbers:
            add_sessions(columns, builder, settings.get(behavior, {}))
    no_rows = Series(np.empty(0), np.empty(0))
    for behavior in settings:
        if console.summaries and behavior not in console.summaries:  # Its team has not had a turn yet.
            builder.sessions.append(Session(str(file.path), behavior, no_rows, settings[behavior]))


def _run_columns(file: LogFile, console: _Console, behavior: str, builder: TraceBuilder) -> RunColumns:
    rows = console.summaries[behavior]
    lines = rows[LINE]
    printed = _printed_columns(rows, builder)
    builder.columns |= dict.fromkeys(printed)
    found = roles.candidates(list(printed), builder.options, file.name)
    taken = roles.choose(found, printed.__getitem__, builder, file.name)
    builder.taken |= taken
    numbers = {role: printed[name] for role, name in taken.items()}
    for (brain, parameter), changes in console.lessons.items():
        if brain in ("", behavior):
            changed_at, lessons = np.array([(0, 0), *changes], float).T
            numbers[f"lesson/{parameter}".rstrip("/")] = lessons[np.searchsorted(changed_at, lines) - 1]
    for role, name in (("seconds", "seconds"), (ELO, "elo")):
        if _has(rows, name):
            numbers[role] = rows[name]
    return RunColumns(
        numbers,
        lambda row: Location(file.name, int(lines[row])),
        str(file.path),
        behavior or None,
        rows="summaries",
        lesson_names=dict(console.names),
    )


def _has(rows: Columns, name: str) -> bool:
    return name in rows and not np.isnan(rows[name]).all()


def _printed_columns(rows: Columns, builder: TraceBuilder) -> dict[str, Floats]:
    printed = {}
    for name, group in _COLUMNS.items():
        if _has(rows, group):
            printed[name] = rows[group]
        elif name in ("Mean Reward", builder.options.reward):
            printed[name] = np.full(len(rows[LINE]), np.nan)
    if "Step" not in printed:
        what = "The summaries give no step, as in the first ML-Agents release, so they are numbered from 1."
        builder.note("rows-numbered", what)
    return printed


CONSOLE = LogReader("ML-Agents console log", _recognises, _read)
