"""How a schedule's own steps fall on a target's clock."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import ExportRefused
from schedlab.schedules import Run, Schedule
from schedlab.schedules.clocks import UNIT_NAMES, Unit


@dataclass(frozen=True)
class ClockMap:
    """Step n of the schedule is step `offset + n · ratio` of the target."""

    unit: Unit = "env_steps"
    ratio: Fraction = Fraction(1)
    offset: int = 0

    @classmethod
    def of(cls, name: str, schedule: Schedule, run: Run, unit: Unit = "env_steps", offset: int = 0) -> "ClockMap":
        clock_map = cls(unit, run.ratio(schedule.clock, unit), offset if counts_updates(schedule) else 0)
        if clock_map.end(schedule) > limits.STEPS:
            what = f"It lasts {clock_map.end(schedule):,} {UNIT_NAMES[unit]}, and the limit is {limits.STEPS:,}."
            raise ExportRefused(name, what, "Check its clock and its length.")
        return clock_map

    def __call__(self, steps: Floats) -> Floats:
        return self.offset + steps * float(self.ratio.numerator) / float(self.ratio.denominator)

    def back(self, steps: Floats) -> Floats:
        return (steps - self.offset) / float(self.ratio)

    def step(self, step: float) -> int:
        return self.offset + floor(int(step) * self.ratio)

    def end(self, schedule: Schedule) -> int:
        return self.offset + ceil(schedule.length * self.ratio)

    def arithmetic(self, name: str, schedule: Schedule) -> list[str]:
        """The conversion in a sentence, if there is one."""
        if schedule.clock == self.unit:
            return []
        start = f"{self.offset:,} before learning starts + " if self.offset else ""
        return [
            f"{name}: {start}{schedule.length:,} {UNIT_NAMES[schedule.clock]} × {float(self.ratio):,.10g} "
            f"{UNIT_NAMES[self.unit]} each = {self.end(schedule):,} {UNIT_NAMES[self.unit]}."
        ]


def counts_updates(schedule: Schedule) -> bool:
    """Whether its length in environment steps depends on the batch settings."""
    return schedule.clock in ("updates", "epochs")
