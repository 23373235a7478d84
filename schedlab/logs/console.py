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
from schedlab.logs.files import HEAD, LogFile
from schedlab.logs.numbers import finite
from schedlab.logs.reader import CUT_SHORT, LogReader, TraceBuilder
from schedlab.logs.series import RunColumns, add_series
from schedlab.logs.sessions import add_sessions
from schedlab.logs.trace import ELO, TEAM_CHANGE, Session

# The trainer always prints decimals, so "0." is a number cut short and not one that ends its sentence.
_NUMBER = r"(-?\d+[.,]\d+(?:e[+-]?\d+)?|-?\d+e[+-]?\d+|-?\d+(?=\.\s+[A-Z])|-?nan|-?inf)"
_STEP = (
    r"(?:(?P<behavior>[^\s:\]][^\n:\]]{0,99})[.:] +)?Step:\s+(?P<step>\d{1,15})\.\s+"
    r"(?:Time\s+Elapsed:\s+(?P<seconds>\d{1,12}(?:[.,]\d{1,6})?)[\d.,]*\s+s\.?\s+)?(?:Rank:\s+\d+\.\s+)?"
)
_LINE = re.compile(
    # A summary, which a terminal may have wrapped between any two words.
    rf"{_STEP}(?:Mean\s+Reward:\s+(?P<mean>{_NUMBER})\.\s+(?:Std\s+of\s+Reward:\s+(?P<std>{_NUMBER})\.\s*)?"
    rf"(?:Mean\s+Group\s+Reward:\s+(?P<group>{_NUMBER})\.)?"
    rf"(?:\s*(?:Not\s+)?Training\.\s+ELO:\s+(?P<elo>{_NUMBER})\.)?|No\s+episode)"
    # A lesson of an environment parameter.
    r"|Parameter '(?P<parameter>[^'\n]{1,300})' (?:is in|(?P<updated>has been updated) to .{0,300}?Now in) "
    r"lesson '(?P<name>.{0,300}?)'(?: and|\.?\s*$)"
    # A lesson of a legacy curriculum.
    r"|(?:(?P<brain>[^\s:\]]{1,99}) )?lesson changed\. Now in lesson (?P<number>\d{1,6})",
    re.IGNORECASE,
)
_BARE_REWARD = r"Mean Reward: +(?P<mean>-?\d+[.,]\d+(?:e[+-]?\d+)?|-?\d+e[+-]?\d+|nan)\s*$"
_BARE_LINE = re.compile(rf"(?:{_STEP}|^[ \t]*){_BARE_REWARD}", re.IGNORECASE)
"""A summary that ends at its mean. The first release printed no step either."""
_STEPLESS = re.compile(rf"[ \t]*{_BARE_REWARD}")
_SETTINGS_OF = re.compile(r"Hyperparameters for behavior name (.{1,100}):\s*$")
_TEAM_CHANGE = re.compile(r"\steam_change:\s+(\d{1,15})\s*$")
_HINT = re.compile(r"step:|lesson", re.IGNORECASE)
_EVIDENCE = re.compile(r"(?im)^(?!\s*#).{0,200}(Step:\s+\d+\.\s+(Time|Mean|No)\s|Hyperparameters for (behavior|the))")
_COLUMNS = {"Step": "step", "Mean Reward": "mean", "Std of Reward": "std", "Mean Group Reward": "group"}
"""Each with its group in `_LINE`."""

LessonNumbers = dict[tuple[str, str], int]
"""By brain and parameter. A brain of "" stands for all."""


def _recognises(file: LogFile) -> bool:
    """A game can print any amount before the first summary."""
    stepless = [line for line in file.start.text.splitlines() if _STEPLESS.match(line)]
    if _EVIDENCE.search(file.start.text) or len(stepless) > 1:
        return True
    if not file.start.text or not HEAD < file.size <= limits.LOG_BYTES or not file.contains("Mean Reward: "):
        return False
    return any(_EVIDENCE.search(block.replace(b"\0", b"").decode(errors="replace")) for block in file.blocks())


@dataclass
class _Console:
    summaries: dict[str, list[tuple[int, re.Match[str], LessonNumbers]]] = field(default_factory=dict)
    """By behavior: the line, its figures, and the lessons then."""
    lessons: LessonNumbers = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    starting: bool = False
    """The trainer has started since the last summary."""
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

    def take(self, match: re.Match[str], line: int) -> None:
        if match["step"] or match["mean"]:
            self.summaries.setdefault((match["behavior"] or "").strip(), []).append((line, match, self.lessons))
            self.starting = False
        elif parameter := match["parameter"]:
            self.lessons = self.lessons | {("", parameter): self._number(parameter, match)}
        else:
            self.lessons = self.lessons | {(match["brain"] or "", ""): int(match["number"])}

    def _number(self, parameter: str, match: re.Match[str]) -> int:
        """The line names a lesson but does not number it. A trainer that starts names one that it was in before."""
        names = self.names[parameter]
        current = self.lessons.get(("", parameter), -1)
        if not names and match["updated"]:
            names.append("")
        order = range(len(names) - 1, -1, -1) if self.starting else range(current + 1, len(names))
        number = next((number for number in order if names[number] == match["name"]), len(names))
        if number == len(names) <= limits.LESSONS:
            names.append(match["name"])
        return number


def _scan(file: LogFile, builder: TraceBuilder) -> _Console:
    console = _Console()
    text = builder.decoded(file.text(), file.name).replace("\N{NO-BREAK SPACE}", " ")
    lines = re.sub(r"\x1b\[[\d;]*m", "", unicodedata.normalize("NFC", text)).splitlines()
    ends_at_mean = _ends_at_mean(lines, text.endswith(("\n", "\r")))
    for index, line in enumerate(lines):
        if index % 10_000 == 0:
            builder.advance(file.size * min(10_000, len(lines) - index) / len(lines))
        console.resumed |= "Resuming" in line and not console.summaries
        console.starting |= "Hyperparameters for" in line or "Resuming" in line
        if "Hyperparameters for" in line or "team_change:" in line:
            console.take_setting(line[:600])
        if index in ends_at_mean:
            console.take(ends_at_mean[index], index + 1)
            continue
        if not _HINT.search(line):
            continue
        ahead = lines[index + 1][:200] if index + 1 < len(lines) and not _HINT.search(lines[index + 1]) else ""
        if match := _LINE.search(line[:600] + " " + ahead if "tep:" in line.lower() else line[:600]):
            console.take(match, index + 1)
        elif re.search(r"(^|[.:] )Step:|Time Elapsed", line):
            builder.drop(1, CUT_SHORT, Location(file.name, index + 1))
    return console


def _ends_at_mean(lines: Sequence[str], last_is_whole: bool) -> dict[int, re.Match[str]]:
    """By index, the summaries of a log that prints nothing after the mean. In any other, such a line is cut short."""
    bare = {}
    for index, line in enumerate(lines):
        if "mean reward:" not in line.lower():
            continue
        if match := _BARE_LINE.search(line[:600]):
            bare[index] = match
        elif "Std of" in line and _LINE.search(line[:600]):
            return {}
    # A game or a script may print such words too, so lines with a step win.
    bare = {index: match for index, match in bare.items() if match["step"]} or bare
    if not last_is_whole and list(bare) == [len(lines) - 1]:
        return {}
    return bare


def _column(matches: Sequence[re.Match[str]], group: str) -> Floats | None:
    cells = [match.groupdict().get(group) for match in matches]
    if not any(cells):
        return None
    return finite(np.array([(cell or "nan").replace(",", ".") for cell in cells], float))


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
    lines, matches, lessons = zip(*console.summaries[behavior], strict=True)
    printed = _printed_columns(matches, builder)
    builder.columns |= dict.fromkeys(printed)
    found = roles.candidates(list(printed), builder.options, file.name)
    taken = roles.choose(found, printed.__getitem__, builder, file.name)
    builder.taken |= taken
    numbers = {role: printed[name] for role, name in taken.items()}
    for brain, parameter in (key for key in console.lessons if key[0] in ("", behavior)):
        in_force = [state.get((brain, parameter), 0) for state in lessons]
        numbers[f"lesson/{parameter}".rstrip("/")] = np.array(in_force, dtype=float)
    if (seconds := _column(matches, "seconds")) is not None:
        numbers["seconds"] = seconds
    if (ratings := _column(matches, "elo")) is not None:
        numbers[ELO] = ratings
    return RunColumns(
        numbers,
        lambda row: Location(file.name, lines[row]),
        str(file.path),
        behavior or None,
        rows="summaries",
        lesson_names=dict(console.names),
    )


def _printed_columns(matches: Sequence[re.Match[str]], builder: TraceBuilder) -> dict[str, Floats]:
    printed = {}
    for name, group in _COLUMNS.items():
        if (column := _column(matches, group)) is not None:
            printed[name] = column
        elif name in ("Mean Reward", builder.options.reward):
            printed[name] = np.full(len(matches), np.nan)
    if "Step" not in printed:
        what = "The summaries give no step, as in the first ML-Agents release, so they are numbered from 1."
        builder.note("rows-numbered", what)
    return printed


CONSOLE = LogReader("ML-Agents console log", _recognises, _read)
