"""A field's value as the text in its box, and back."""

import re
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from schedlab.core.errors import InputError
from schedlab.core.frozen import to_number
from schedlab.core.numerals import show, split_numbers
from schedlab.schedules.formula import Formula
from schedlab.schedules.stage import Context, Length, Stage, dump_stage, refuse_share, to_length
from schedlab.schedules.torch.base import Steps
from schedlab.schedules.units import RATE, STEPS, FieldUnit
from schedlab.sources.yaml.emitter import flow
from schedlab.sources.yaml.parser import parse


def choices(annotation: Any) -> list[Any]:
    """The types that a field may hold, without None."""
    if get_origin(annotation) is Annotated:
        return choices(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in choices(part)]
    return [] if annotation is NoneType else [annotation]


def is_table(annotation: Any) -> bool:
    """Whether it holds rows of numbers, such as knots."""
    kinds = choices(annotation)
    return get_origin(kinds[0]) is tuple and get_origin(get_args(kinds[0])[0]) is tuple


def to_text(value: Any) -> str:
    """
    >>> to_text(3e-4), to_text(1 / 3), to_text((10, 20)), to_text(((0, 0.5), ("50%", 1.0)))
    ('3e-4', '0.333333333333', '10, 20', '0, 0.5\\n50%, 1')
    """
    if isinstance(value, tuple):
        if value and isinstance(value[0], Formula | Stage):
            return flow([str(item) if isinstance(item, Formula) else dump_stage(item) for item in value])
        return ("\n" if value and isinstance(value[0], tuple) else ", ").join(map(_item, value))
    if isinstance(value, Stage):
        return flow(dump_stage(value))
    return f"{value:,}" if type(value) is int and value >= 10_000 else _item(value)


def _item(value: Any) -> str:
    """In a list, commas part the items and do not mark thousands."""
    if isinstance(value, tuple):
        return to_text(value)
    if isinstance(value, float):
        return show(value, 12).replace(",", "")
    return "" if value is None else str(value)


def in_unit(text: str, unit: FieldUnit | None, context: Context) -> str:
    """A percentage, for a field that stores none: of the run for steps, of the base for a rate, and else of 1.

    >>> in_unit("10 %", STEPS, Context(2000, 0.5)), in_unit("10%", RATE, Context(2000, 0.5))
    ('200', '0.05')
    """
    if not (share := re.fullmatch(r"\s*([\d.,eE+-]+)\s*%\s*", text)):
        return text
    try:
        fraction = to_number(share[1]) / 100
    except ValueError as error:
        raise InputError("", str(error)) from None
    if unit is STEPS:
        return str(round(fraction * context.length))
    return f"{fraction * context.base if unit is RATE else fraction:.12g}"


def refuse_share_of_one(text: str) -> None:
    """torch would take 0.05 steps, but 5% is what is meant."""
    if re.fullmatch(r"\s*0?[.,]\d+\s*", text):
        try:
            refuse_share(text)
        except ValueError as error:
            raise InputError("", str(error)) from None


def from_text(text: str, annotation: Any) -> Any:
    """What was typed, shaped for the model to validate.

    >>> from_text("10, 20;30", tuple[int, ...]), from_text("0,01", float | tuple[float, ...])
    (['10', '20', '30'], '0,01')
    """
    text, kinds = text.strip(), choices(annotation)
    if not text:
        return () if get_origin(annotation) is tuple else None
    if Formula in kinds:
        return parse(text, "the function").data if text[0] in "[{" else text
    if is_table(annotation):
        return [items(line, decimal_commas=True, least=2) for line in text.splitlines() if line.strip()]
    if all(get_origin(kind) is tuple for kind in kinds):
        return items(text, decimal_commas=get_args(kinds[0])[0] not in (Steps, Length, int))
    if any(get_origin(kind) is tuple for kind in kinds):
        rates = items(text, decimal_commas=True)
        return rates if len(rates) > 1 else text.strip("[]")
    return text


def items(text: str, decimal_commas: bool, least: int = 1) -> list[str]:
    """The numbers of a typed list. With `decimal_commas`, `0,5 0,25` is two of them."""
    try:
        return split_numbers(text, decimals=decimal_commas, least=least)
    except ValueError as error:
        raise InputError("", str(error)) from None


def step(text: str, length: int) -> int | None:
    """A typed step, or a percentage of a run of that length. None if the box is empty."""
    try:
        return Context(length, 1).steps(to_length(text)) if text.strip() else None
    except ValueError as error:
        raise InputError("", str(error)) from None
