"""The errors that schedlab shows to people."""

from collections.abc import Iterable
from difflib import get_close_matches

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.hints import Hint
from schedlab.core.location import Location


class InputError(Exception):
    """Input that cannot be used: where it is, what is wrong, and how to mend it.

    Front ends show its `diagnostic`. `where`, `what` and `mend` are the same in words, for Python callers.
    """

    code = "bad-input"

    def __init__(self, where: Location | str, what: str, mend: Hint | str = "") -> None:
        """A plain `where` is the name of a file."""
        super().__init__(where, what, mend)
        location = Location(where or None) if isinstance(where, str) else where
        self.diagnostic = Diagnostic(self.code, "error", location, what, Hint(mend))

    @property
    def location(self) -> Location:
        return self.diagnostic.location

    @property
    def hint(self) -> Hint:
        return self.diagnostic.hint

    @property
    def where(self) -> str:
        return str(self.location)

    @property
    def what(self) -> str:
        return self.diagnostic.message

    @property
    def mend(self) -> str:
        return str(self.hint)

    def __str__(self) -> str:
        return str(self.diagnostic)


class ExportRefused(InputError):
    """A readable design that a target cannot take."""

    code = "export-refused"


def quoted(value: object, width: int = 60) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 1] + "…"


def close_match(name: object, known: Iterable[str]) -> str:
    """A question with the closest known name, or nothing when none is close."""
    by_case = {word.lower(): word for word in known}
    close = get_close_matches(str(name)[:100].lower(), by_case, n=1)
    return f"Did you mean '{by_case[close[0]]}'?" if close else ""


def suggestion(name: object, known: Iterable[str]) -> str:
    """A sentence with the closest known name, or with all of them when none is close."""
    names = list({word.lower(): word for word in known}.values())
    return close_match(name, names) or (f"Choose from: {', '.join(names)}." if names else "")
