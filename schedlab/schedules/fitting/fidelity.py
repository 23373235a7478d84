"""How far the curve that a target follows lies from the designed one."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from typing import Literal, get_args

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.frozen import to_number
from schedlab.core.location import in_option
from schedlab.core.numerals import percent, show
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.fitting.clock_map import ClockMap
from schedlab.schedules.fitting.line import Line

Mode = Literal["peak", "relative", "absolute"]
EXACT = 1e-11
"""An error below this share of the peak is the rounding of floats."""


@dataclass(frozen=True)
class Tolerance:
    """A share of the curve's peak, a share of the value at each step, or a plain difference."""

    amount: float = 0.01
    mode: Mode = "peak"

    @classmethod
    def parse(cls, text: str, mode: Mode = "peak") -> "Tolerance":
        """
        >>> Tolerance.parse("1%") == Tolerance.parse("0.01")
        True
        """
        share = text.strip().endswith("%")
        try:
            amount = to_number(text.strip().removesuffix("%")) / (100 if share else 1)
        except ValueError as error:
            raise InputError(in_option("tolerance"), str(error)) from None
        if mode == "absolute" and (share or amount <= 0):
            raise InputError(
                in_option("tolerance"), f"{quoted(text)} is no absolute tolerance.", "Write a number such as 1e-6."
            )
        if mode != "absolute" and not 0 < amount < 1:
            raise InputError(
                in_option("tolerance"), f"{quoted(text)} is not between 0 and 100%.", "Write one such as 1% or 0.01."
            )
        return cls(amount, mode)

    @classmethod
    def chosen(cls, text: str | None, mode: Mode) -> "Tolerance | None":
        """None if the user has left both to the target."""
        if mode not in get_args(Mode):
            raise InputError(
                in_option("tolerance_mode"), f"There is no mode {quoted(mode)}.", suggestion(mode, get_args(Mode))
            )
        if text is None and mode == "absolute":
            raise InputError(
                in_option("tolerance_mode"), "An absolute tolerance has no default.", "Give the tolerance too."
            )
        return None if text is None and mode == "peak" else cls.parse(text or "1%", mode)

    def allowed(self, values: Floats, peak: float) -> Floats:
        if self.mode == "relative":
            return self.amount * np.abs(values)
        return np.full(values.shape, self.amount * (peak if self.mode == "peak" else 1))

    def __str__(self) -> str:
        if self.mode == "absolute":
            return show(self.amount)
        return f"{percent(self.amount)} of the {'peak' if self.mode == 'peak' else 'value'}"


@dataclass(frozen=True)
class Fidelity:
    """One schedule at one target. With the defaults, the target runs the schedule itself."""

    name: str
    designed: Schedule
    how: str
    """What it became: "lr, 8 knots"."""
    followed: Line | None = None
    """On the target's clock."""
    clock_map: ClockMap | None = None
    error: float = 0.0
    """Never below the largest difference at any of the schedule's steps."""
    step: int = 0
    """Where the largest difference was found, on the schedule's clock."""
    peak: float = 0.0
    relative_error: float | None = None
    """As `error`, but as a share of the value at each step. Measured for a relative tolerance only."""
    tolerance: Tolerance = Tolerance()
    held: int | None = None
    """Where the target takes a new value from the line only every so many of its steps. Not part of `error`."""

    @property
    def exact(self) -> bool:
        return self.error <= EXACT * self.peak and (self.relative_error or 0) <= EXACT

    @property
    def faithful(self) -> bool:
        if self.relative_error is not None:
            return self.relative_error <= self.tolerance.amount
        return self.exact or self.error <= self.tolerance.allowed(np.zeros(1), self.peak)[0]

    def values(self, steps: Floats) -> Floats:
        """What the target uses at the schedule's `steps`."""
        if self.followed is None:
            return self.designed.values(steps)
        return self.followed(self.clock_map(steps) if self.clock_map else steps)

    def __str__(self) -> str:
        if self.followed is None or not self.held or self.followed.is_flat:
            return self._comparison()
        return (
            f"{self._comparison()} Each value is held for one update, {self.held:,} steps, "
            f"in which the line moves on by up to {show(_up(self.followed.lag(self.held)))}."
        )

    def _comparison(self) -> str:
        if self.exact:
            rounding = f" Largest error {show(_up(self.error))}, from rounding." if self.error else ""
            return f"{self.name} → {self.how}: exact.{rounding}"
        shares = [f"{percent(_up(self.error / self.peak))} of the peak"] if self.peak else []
        if shares == [str(self.tolerance)] and not self.faithful:
            shares = [f"just over {self.tolerance}"]
        if self.relative_error is not None:
            shares.append(f"at most {percent(_up(self.relative_error))} of the value")
        at = np.array([float(self.step)])
        return (
            f"{self.name} → {self.how}: largest error {show(_up(self.error))}"
            + (f" ({'; '.join(shares)})" if shares else "")
            + f", at {UNIT_NAMES[self.designed.clock].removesuffix('s')} {self.step:,}, where the trainer has "
            + f"{show(self.values(at)[0])} for the designed {show(self.designed.values(at)[0])}. "
            + f"That is {'within' if self.faithful else 'outside'} the tolerance of {self.tolerance}."
        )


def _up(value: float) -> float:
    """Three digits, rounded up, so that a printed bound is still a bound."""
    return float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(f"{value:.13g}"))
