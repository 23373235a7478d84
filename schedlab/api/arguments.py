"""The arguments that operations share, taken as Python values or as people type them."""

import os
from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.files import StrPath
from schedlab.core.frozen import to_amount, to_count
from schedlab.core.hints import Command, Hint
from schedlab.core.location import in_option
from schedlab.core.numerals import split_numbers
from schedlab.design.model import Design
from schedlab.schedules import Schedule
from schedlab.schedules.roles import LEARNING_RATE

Count = int | str
"""A whole number, or text such as `10k` or `1e6`."""
Steps = ArrayLike | str
"""One step or several, or text such as `500, 10k`."""
Paths = StrPath | Sequence[StrPath]


def as_design(subject: object, name: str = LEARNING_RATE) -> Design:
    """A schedule serves wherever a design does, as its learning rate."""
    if isinstance(subject, Schedule):
        return Design(schedules={name: subject})
    if not isinstance(subject, Design):
        what = f"{quoted(subject)} is neither a design nor a schedule."
        raise InputError("", what, Hint("Open a file with ", Command("load"), "."))
    return subject


def by_label(subjects: object) -> dict[str, object]:
    """One subject, a list of them or a dict by label, as such a dict."""
    if isinstance(subjects, Mapping):
        return {str(label): each for label, each in subjects.items()}
    labelled: dict[str, object] = {}
    for number, each in enumerate(subjects if isinstance(subjects, list | tuple) else [subjects], 1):
        name = each.title or (each.origin and each.origin.name) if isinstance(each, Design) else None
        labelled[name if name and name not in labelled else f"{name or 'Curve'} {number}"] = each
    return labelled


def listed(paths: Paths) -> Sequence[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def count(given: object, option: str, least: int = 0) -> int:
    try:
        number = to_count(given)
    except ValueError as error:
        raise InputError(in_option(option), str(error)) from None
    if not least <= number <= limits.STEPS:
        raise InputError(in_option(option), f"{quoted(given)} is out of range.", f"Write {least} to {limits.STEPS:,}.")
    return number


def optional_count(given: Count | None, option: str, least: int = 0) -> int | None:
    return None if given is None else count(given, option, least)


def optional_amount(given: float | str | None, option: str) -> float | None:
    """A number that need not be whole, such as 2.5 or `2B`."""
    try:
        return None if given is None else to_amount(given)
    except ValueError as error:
        raise InputError(in_option(option), str(error)) from None


def typed_steps(text: str, option: str) -> list[int]:
    try:
        words = split_numbers(text, in_doubt="list")
    except ValueError as error:
        raise InputError(in_option(option), str(error)) from None
    return [count(word, option) for word in words]


def require_choice(given: object, option: str, choices: Sequence[str | None]) -> None:
    if given not in choices:
        hint = suggestion(given, filter(None, choices))
        raise InputError(in_option(option), f"{quoted(given)} is not a choice.", hint)
