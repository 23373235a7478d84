"""The base of every stored value: immutable, validated, and clear about what is wrong."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.keys import Keys, dotted
from schedlab.core.location import Location
from schedlab.core.numerals import plain_count, without_commas

_COMMA_IN_BRACES = "Inside { } write decimals with a point, and thousands without a comma."


def to_number(value: Any) -> float:
    """A number as people type it: `3e-4`, `5_000` and `0,03` are all numbers.

    >>> to_number("3e-4"), to_number("0,003"), to_number("1,000,000")
    (0.0003, 0.003, 1000000.0)
    """
    text = without_commas(value) if isinstance(value, str) else value
    try:
        number = math.nan if isinstance(value, bool) else float(text)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        shown = "An empty value" if value in (None, "") else quoted(value)
        raise ValueError(f"{shown} is not a finite number. {_stray_end(value) or 'Write one such as 0.1 or 3e-4.'}")
    return number


def _stray_end(value: Any) -> str:
    """
    >>> _stray_end("1e-4x"), _stray_end("1e-"), _stray_end("low")
    ("Take out the 'x' after 1e-4.", '', '')
    """
    found = re.fullmatch(r"\s*([+-]?\d*\.?\d+(?:e[+-]?\d+)?)\s*([^\d\se.,+-]{1,12})\s*", str(value), re.IGNORECASE)
    return f"Take out the {quoted(found[2])} after {found[1]}." if found and isinstance(value, str) else ""


def to_amount(value: Any) -> float:
    """A number in the spellings of a count, whole or not."""
    text = plain_count(value) if isinstance(value, str) else value
    try:
        return to_number(text)
    except ValueError:
        shown = "An empty value" if value in (None, "") else quoted(value)
        raise ValueError(f"{shown} is not a count. Write one such as 500, 10,000, 10k or 2M.") from None


def to_number_or_amount(value: Any) -> float:
    """A number that need not be a count, and may be spelt like one. What is neither is refused as a number."""
    return to_number(plain_count(value) if isinstance(value, str) else value)


def to_count(value: Any) -> int:
    """A whole number as people type it.

    >>> to_count("10,000"), to_count("10 000"), to_count("10k"), to_count("1.5M"), to_count("5e6")
    (10000, 10000, 10000, 1500000, 5000000)
    """
    number = to_amount(value)
    if not number.is_integer():
        raise ValueError(f"{quoted(value)} is not a whole number. Write one such as {round(number) or 1}.")
    return int(number)


def _to_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


Number = Annotated[float, BeforeValidator(to_number)]
Count = Annotated[int, Field(ge=0, le=limits.STEPS), BeforeValidator(to_count)]
PositiveCount = Annotated[int, Field(ge=1, le=limits.STEPS), BeforeValidator(to_count)]
Text = Annotated[str, BeforeValidator(_to_text)]
Name = Annotated[str, Field(min_length=1, max_length=300), BeforeValidator(_to_text)]


def wrong(message: str, *keys: str | int) -> PydanticCustomError:
    """An error for a validator to raise about the value at `keys` below the one it validates."""
    return PydanticCustomError("placed", "{message}", {"message": message, "keys": keys})


class Frozen(BaseModel):
    """Keys and choices are read in any letter case; an unknown key gets a close match."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        names = {name.lower(): name for name in cls.model_fields}
        known: dict[str, Any] = {}
        for key, value in data.items():
            name = names.get(str(key).lower())
            if name is None:
                comma = value is None and str(key)[:1].isdigit()
                stored = [name for name, field in cls.model_fields.items() if not field.exclude]
                hint = _COMMA_IN_BRACES if comma else suggestion(key, stored)
                raise wrong(f"Unknown key {quoted(key)}. {hint}", str(key))
            if name in known:
                raise wrong(f"The key '{name}' is given twice. Remove one.", str(key))
            annotation = cls.model_fields[name].annotation
            if isinstance(value, str) and get_origin(annotation) is Literal:
                value = {str(c).lower(): c for c in get_args(annotation)}.get(value.strip().lower(), value)
            known[name] = value
        return known

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, or an `InputError` that says why not."""
        return build(type(self), {**dict(self), **changes})


Model = TypeVar("Model", bound=BaseModel)


def at_keys(keys: Keys) -> Location:
    return Location(subject=dotted(keys))


def build(model: type[Model], data: Any, place: Callable[[Keys], Location] = at_keys) -> Model:
    """Validate `data`; `place` locates a wrong value by its keys."""
    with refusing(place):
        return model.model_validate(data)


@contextmanager
def refusing(place: Callable[[Keys], Location]) -> Iterator[None]:
    """Turn a model's refusal of a value into an `InputError`."""
    try:
        yield
    except ValidationError as error:
        detail = error.errors()[0]
        keys = [key for key in (*detail["loc"], *detail.get("ctx", {}).get("keys", ())) if key != "[key]"]
        raise InputError(place(keys), _sentence(detail)) from None


def _sentence(detail: ErrorDetails) -> str:
    kind, message = detail["type"], detail["msg"]
    if kind == "missing":
        return f"'{detail['loc'][-1]}' is missing. Add it."
    if kind in ("placed", "value_error"):
        return message.removeprefix("Value error, ")
    if kind in ("model_type", "dict_type"):
        message = "Input should be a mapping of keys to values"
    elif kind == "tuple_type":
        message = "Input should be a list"
    wanted = re.sub(r"^\w+ should ", "", message).replace(" after validation", "")
    return f"{quoted(detail['input'])} does not fit here. It must {wanted}."
