"""All the text that a command prints, other than a file's content. No user's text can act on the terminal from here."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import typer

from schedlab.cli.spelling import as_flags
from schedlab.core import progress
from schedlab.core.diagnostics import Diagnostic, in_brief
from schedlab.core.hints import Hint
from schedlab.core.terminal import printable

if TYPE_CHECKING:
    from schedlab.api.result import Result

Value = TypeVar("Value")
_BAR = 30
_LABELS = {"info": "note", "warning": "warning", "error": "error"}
_options = {"verbose": False}


def show(lines: Iterable[str]) -> None:
    """Print a result on stdout."""
    _long_work.wipe()
    for line in lines:
        typer.echo(printable(line))


def tell(lines: Iterable[str]) -> None:
    """Print messages on stderr."""
    _long_work.wipe()
    for line in lines:
        typer.echo(printable(line), err=True)


def set_verbose(is_verbose: bool) -> bool:
    """Have this command list every diagnostic, or only one of each kind."""
    _options["verbose"] = is_verbose
    return is_verbose


def listed(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Those that this command gives a line."""
    return in_brief(diagnostics, _options["verbose"], Hint("All are listed with --verbose."))


def tell_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    tell(f"{_LABELS[each.severity]}: {each.text(as_flags)}" for each in listed(diagnostics))


def told(result: "Result[Value]") -> Value:
    """The value of an operation, once its diagnostics are on stderr."""
    tell_diagnostics(result.diagnostics)
    return result.value


def exit_on_errors(diagnostics: Iterable[Diagnostic]) -> None:
    if any(each.severity == "error" for each in diagnostics):
        raise typer.Exit(1)


class _Bar:
    """One line of a terminal, which is drawn again whenever it changes."""

    def __init__(self) -> None:
        self.line = ""

    def draw(self, label: str, share: float) -> None:
        line = f"{label} {share:4.0%} [{'#' * round(_BAR * share):{_BAR}}]"
        if line != self.line:
            typer.echo(f"\r{line}", err=True, nl=False)
            self.line = line

    def wipe(self) -> None:
        if self.line:
            typer.echo(f"\r{' ' * len(self.line)}\r", err=True, nl=False)
            self.line = ""


_long_work = _Bar()


@contextmanager
def show_progress(label: str) -> Iterator[Callable[[float], None] | None]:
    """A bar on a terminal, wiped when the work is done."""
    bar = _Bar()
    try:
        with progress.listening(lambda label, share: None):  # Two bars would share a line.
            yield partial(bar.draw, label) if sys.stderr.isatty() else None
    finally:
        bar.wipe()


@contextmanager
def showing_long_work() -> Iterator[None]:
    """On a terminal, a bar for any work that reports its progress by itself."""

    def listener(label: str, share: float) -> None:
        if share >= 1:
            _long_work.wipe()
        elif sys.stderr.isatty():
            _long_work.draw(label, share)

    try:
        with progress.listening(listener):
            yield
    finally:
        _long_work.wipe()
