"""Adds to a refusal the functions that can be pointed at instead."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from schedlab.core.errors import InputError
from schedlab.core.hints import Functions, Hint, Pointer
from schedlab.frameworks.source import Source
from schedlab.pyreader.project import Project


def offer(project: Project, entry: Source | None, shown: Callable[[str], str], archive: str | None = None) -> Hint:
    """The hint that lists a project's functions. It is empty if none looks like a schedule."""
    from schedlab.frameworks.functions.finding import schedule_functions

    pointers = tuple(Pointer(shown(each.file), each.function) for each in schedule_functions(project, entry))
    if not pointers:
        return Hint()
    return Hint("To draw the schedule alone, point at its function: ", Functions(pointers, archive))


@contextmanager
def offering_functions(
    project: Project,
    entry: Callable[[], Source | None],
    shown: Callable[[str], str] = str,
    archive: str | None = None,
) -> Iterator[None]:
    """`entry` gives the script that was tried, and `shown` the user's path for a path in the project.

    A mistake in an option is the user's to mend, so it gets no offer.
    """
    try:
        yield
    except InputError as error:
        if error.location.file and not error.hint.functions and (hint := offer(project, entry(), shown, archive)):
            error.diagnostic = replace(error.diagnostic, hint=Hint(error.hint, " " if error.hint else "", hint))
        raise
