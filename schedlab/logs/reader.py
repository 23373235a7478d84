"""What a reader is, and where it puts what it finds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError
from schedlab.core.files import Text
from schedlab.core.hints import Hint
from schedlab.core.location import NOWHERE, Location
from schedlab.logs.files import LogFile
from schedlab.logs.trace import LogOptions, NamedSeries, Session, Trace, Track

Progress = Callable[[float], None]
"""Called with the share of the work that is done."""
CUT_SHORT = "cut short"
"""The reason to drop a row that is only half written."""


def left_out(error: InputError) -> Diagnostic:
    """A warning that a file or a column was passed over, for the reason that the error gives."""
    return warning("left-out", f"Left out: {error.what}", error.hint, error.location)


@dataclass
class TraceBuilder:
    """The series found so far, and what the user will be told about them."""

    options: LogOptions
    total_bytes: int = 1
    progress: Progress | None = None
    done_bytes: float = 0
    tracks: list[Track] = field(default_factory=list)
    logged: list[NamedSeries] = field(default_factory=list)
    sessions: list[Session] = field(default_factory=list)
    taken: dict[str, str] = field(default_factory=dict)
    columns: dict[str, None] = field(default_factory=dict)
    diagnostics: dict[Diagnostic, None] = field(default_factory=dict)
    unusable: dict[str, InputError] = field(default_factory=dict)
    dropped: dict[str, dict[Location, int]] = field(default_factory=lambda: defaultdict(dict))
    """By reason, and then by the first row's location, so that a row with several series counts once."""

    def silent(self) -> "TraceBuilder":
        """A builder whose notes nobody sees, for a second look at the same rows."""
        return TraceBuilder(self.options)

    def advance(self, size: float) -> None:
        self.done_bytes += size
        if self.progress:
            self.progress(min(self.done_bytes / max(self.total_bytes, 1), 1.0))

    def note(self, code: str, message: str, hint: Hint | str = "", at: Location = NOWHERE) -> None:
        """Tells of a guess. With no location it is about the whole log, and is said once for all its runs."""
        self.diagnostics[info(code, message, hint, at)] = None

    def warn(self, code: str, message: str, at: Location) -> None:
        self.diagnostics[warning(code, message, at=at)] = None

    def leave_out(self, error: InputError) -> None:
        self.diagnostics[left_out(error)] = None

    def decoded(self, text: Text, name: str) -> str:
        if text.note:
            self.note("encoding-assumed", text.note, at=Location(name))
        return text.text

    def drop(self, count: int, reason: str, first: Location) -> None:
        if count:
            self.dropped[reason].setdefault(first, count)

    def build(self, name: str, format: str) -> Trace:
        drops = [_dropped(reason, counts) for reason, counts in self.dropped.items()]
        return Trace(
            name,
            format,
            tracks=tuple(self.tracks),
            logged=tuple(self.logged),
            taken=self.taken,
            columns=tuple(self.columns),
            dropped=sum(sum(counts.values()) for counts in self.dropped.values()),
            diagnostics=tuple(each.in_file(name) for each in (*drops, *self.diagnostics)),
            unusable=self.unusable,
            sessions=tuple(self.sessions),
            options=self.options,
        )


def _dropped(reason: str, counts: dict[Location, int]) -> Diagnostic:
    count = sum(counts.values())
    what = f"Dropped 1 row {reason}." if count == 1 else f"Dropped {count:,} rows {reason}. This is the first."
    return warning("rows-dropped", what, at=next(iter(counts)))


@dataclass(frozen=True)
class LogReader:
    """One log format."""

    name: str
    recognises: Callable[[LogFile], bool]
    read: Callable[[Sequence[LogFile], TraceBuilder], None]
    """Gets the files of one run."""
    run_of: Callable[[LogFile], object] = id
    """Equal for the files that make one run. By default each file is its own."""
    reads_beside: Callable[[LogFile], bool] = lambda file: False
    """Whether it takes this file too, which is no log itself, when the file lies with those of a run."""
