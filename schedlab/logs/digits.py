"""How much of a number a logger kept, told from the way that it wrote a column of them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats

_SAMPLE = 2000
"""So many cells, spread over a column, are enough to tell by."""
_WRITTEN = re.compile(r"[+\-−]?(\d{0,40})(?:[.,](\d{0,60}))?(?:[eE]([+-]?\d{1,3}))?")
_SINGLE_PRECISION = float(np.finfo(np.float32).eps)
"""Event files keep no more than this, and many trainers pass a rate through such a number before they print it."""
_VARIED = 5
"""With fewer different numbers, short ones such as 0.1 and 0.01 are the settings themselves and were not rounded."""
_FEWEST_IF_VARIED = 2
_FEWEST_IF_HELD = 3
_FEWEST_IF_STORED = 3


class Digits(NamedTuple):
    """What a logger rounds to. None stands for no limit."""

    significant: int | None = None
    decimals: int | None = None
    decimals_of_zero: int | None = None
    """The decimals in which a logged 0 is known to be 0, where `decimals` does not say."""

    def rounding(self, values: Floats) -> Floats:
        """How far each value may lie from the true one.

        >>> Digits(decimals=4).rounding(np.array([0.0012, 0])).tolist()
        [5e-05, 5e-05]
        """
        sizes = np.abs(values)
        error = sizes * _SINGLE_PRECISION
        if self.significant is not None:
            with np.errstate(divide="ignore"):
                first_place = np.floor(np.log10(sizes) + 1e-12)
            error = error + 0.5 * 10 ** (first_place + 1 - self.significant)
        if self.decimals is not None:
            error = np.maximum(error, 0.5 / 10.0**self.decimals)
        if self.decimals_of_zero is not None:
            error = np.where(sizes == 0, 0.5 / 10.0**self.decimals_of_zero, error)
        return error


class _Number(NamedTuple):
    figures: str
    """Without the zeros at either end."""
    fraction: str
    exponent: int | None

    @property
    def decimals(self) -> int:
        return min(max(len(self.fraction) - (self.exponent or 0), 0), 300)

    @property
    def is_padded(self) -> bool:
        """Whether it ends in a zero that only a fixed format would write."""
        return self.fraction.endswith("0") and (len(self.fraction) > 1 or self.exponent is not None)


def digits_of(cells: Iterable[str]) -> Digits:
    """
    >>> digits_of(["1.00e-03", "9.50e-04"]).significant, digits_of(["0.000100", "0.000000"]).decimals
    (3, 6)
    """
    found = (_WRITTEN.fullmatch(cell.strip()) for cell in set(cells))
    numbers = [_number(match) for match in found if match and (match[1] or match[2])]
    if not numbers:
        return Digits()
    is_varied = len({number.figures for number in numbers}) >= _VARIED
    widths = {(len(number.fraction), number.exponent is None) for number in numbers}
    if len(widths) == 1 and (is_varied or any(number.is_padded for number in numbers)):
        width, is_plain = widths.pop()
        return Digits(decimals=width) if is_plain else Digits(significant=width + 1)
    # The format drops trailing zeros. It may keep so many digits or so many decimals, and both are allowed for.
    significant = max(len(number.figures) for number in numbers)
    decimals = max(number.decimals for number in numbers)
    if is_varied:
        return Digits(max(significant, _FEWEST_IF_VARIED), decimals)
    has_fallen = sum(bool(number.figures) for number in numbers) > 1
    return Digits(max(significant, _FEWEST_IF_HELD), decimals_of_zero=decimals if has_fallen else None)


def digits_before_storing(values: Floats) -> Digits:
    """A script may round a number before it hands it to an event file or a database, which keep no text."""
    singles = np.abs(values[sampled(len(values))]).astype(np.float32)
    digits = digits_of(np.format_float_scientific(single, trim="-") for single in singles)
    is_held = len(np.unique(singles)) < _VARIED and not np.any(_has_three_digits(singles))
    if is_held or digits.significant is None:
        return Digits()
    return Digits(max(digits.significant, _FEWEST_IF_STORED))


def _has_three_digits(singles: NDArray[np.float32]) -> list[bool]:
    """A setting seldom has just so many, and a rounded number often does."""
    return [len(np.format_float_scientific(single, trim="-").partition("e")[0]) == len("1.23") for single in singles]


def _number(match: re.Match[str]) -> _Number:
    fraction = match[2] or ""
    return _Number((match[1] + fraction).strip("0"), fraction, int(match[3]) if match[3] else None)


def sampled(count: int, most: int = _SAMPLE) -> slice:
    """The cells of a column that are looked at."""
    return slice(None, None, count // most + 1)
