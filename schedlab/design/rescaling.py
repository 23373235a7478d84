"""A design for another batch size, accumulation, number of devices, or budget of epochs or tokens."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, Literal

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.core.location import in_design, in_option
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.schedules import Run, Schedule, Stage
from schedlab.schedules.clocks import UNIT_NAMES, MissingFigure
from schedlab.schedules.operators import Sequence
from schedlab.schedules.roles import is_learning_rate
from schedlab.schedules.units import RATE, type_of, units_of

Peak = Literal["keep", "linear", "sqrt"]
PEAKS: dict[Peak, str] = {"keep": "Keep it", "linear": "Linear rule", "sqrt": "Square-root rule"}
_POWERS = {"keep": 0, "linear": 1, "sqrt": 0.5}


@dataclass(frozen=True)
class Rescale:
    """What is None stays as it is. Without `epochs` or `tokens`, the run sees as many samples as before."""

    batch_size: int | None = None
    accumulation: int | None = None
    devices: int | None = None
    epochs: float | None = None
    tokens: float | None = None
    peak: Peak = "keep"


def _needed(run: Run, field: str, purpose: str) -> int:
    if (figure := getattr(run, field)) is None:
        what = f"{purpose} needs the run's {field.replace('_', ' ')}."
        raise MissingFigure(field, what)
    return figure


def tokens_per_update(run: Run) -> int:
    batch, tokens = (_needed(run, field, "A count of tokens") for field in ("batch_size", "sequence_length"))
    return batch * run.accumulation * run.devices * tokens


def _growth(old: Run, new: Run) -> Fraction:
    """Of the samples in one update."""
    batches = Fraction(new.accumulation * new.devices, old.accumulation * old.devices)
    if new.batch_size is None or new.batch_size == old.batch_size:
        return batches
    return batches * new.batch_size / _needed(old, "batch_size", "A new batch size")


def _length(schedule: Schedule, old: Run, new: Run, wanted: Rescale) -> int:
    if wanted.tokens is not None:
        return math.ceil(Fraction(wanted.tokens) / tokens_per_update(new) * new.ratio("updates", schedule.clock))
    if wanted.epochs is not None:
        return math.ceil(Fraction(str(wanted.epochs)) * new.ratio("epochs", schedule.clock))
    try:
        return math.ceil(schedule.length * old.ratio(schedule.clock, "epochs") * new.ratio("epochs", schedule.clock))
    except MissingFigure:
        return math.ceil(schedule.length / _growth(old, new))


def _same_share(steps: int, old: int, new: int) -> int:
    """A tenth that was rounded up stays a tenth that is rounded up.

    >>> _same_share(38, 375, 1001), _same_share(37, 375, 1001)
    (101, 100)
    """
    shares = (round(Fraction(steps, old), digits) for digits in range(1, 14))
    share = next(each for each in shares if abs(each * old - steps) < 1)
    return max(math.ceil(share * new) if steps >= share * old else math.floor(share * new), 1)


def _stretched(schedule: Schedule, length: int) -> Schedule:
    """Every length grows with the run, and a warm-up keeps its share."""
    stack = schedule.stack.rescaled(length / schedule.length)
    if isinstance(stack, Sequence) and stack.milestones is None and len(stack.stages) > 1:
        first, *others = stack.stages
        if type(steps := getattr(schedule.stack.children[0], "length", None)) is int and steps:
            stack = stack.with_children([first.replace(length=_same_share(steps, schedule.length, length)), *others])
    return schedule.replace(length=length, stack=stack, resume=None)


def _times(value: Any, factor: float) -> Any:
    if isinstance(value, tuple):
        return tuple(_times(each, factor) for each in value)
    return None if value is None else float(f"{value * factor:.6g}")


def _with_rates(stage: Stage, factor: float) -> Stage:
    """Some of torch's fields are rates, and not factors on the base."""
    if stage.children:
        return stage.with_children([_with_rates(child, factor) for child in stage.children])
    rates = [name for name, field in type(stage).model_fields.items() if RATE in units_of(type_of(field))]
    return stage.replace(**{name: _times(getattr(stage, name), factor) for name in rates if name != "eps"})


def rescaled(design: Design, wanted: Rescale) -> tuple[Design, list[Diagnostic]]:
    """The new design, with a note for each change."""
    for name, value in vars(wanted).items():
        if isinstance(value, int | float) and not 0 < value < 1e18:
            raise InputError(in_option(name), f"{value:g} is out of range.", "Write a number above 0.")
    if wanted.peak not in _POWERS:
        raise InputError(
            in_option("peak"), f"There is no rule {wanted.peak!r}.", f"Choose one of {', '.join(_POWERS)}."
        )
    if wanted.epochs is not None and wanted.tokens is not None:
        raise InputError(in_option("tokens"), "The run is stated both in epochs and in tokens.", "Give one of them.")
    old, names = design.run, [name for name, each in design.schedules.items() if each.clock in ("updates", "epochs")]
    if not names or old.steps_per_update is not None:
        raise InputError(
            in_design("schedules"), "Only a run on a data set can be rescaled.", "Change its length instead."
        )
    figures = {name: getattr(wanted, name) for name in ("batch_size", "accumulation", "devices")}
    new = old.replace(**{name: value for name, value in figures.items() if value is not None})
    growth = _growth(old, new)
    if old.updates_per_epoch is not None:
        new = new.replace(updates_per_epoch=math.ceil(old.updates_per_epoch / growth))
    notes = [f"An update takes {show(float(growth))} times as many samples."] if growth != 1 else []
    design, factor = design.replace(run=new), float(growth) ** _POWERS[wanted.peak]
    for name in names:
        before = own = design.schedules[name]
        if (length := _length(own, old, new, wanted)) != own.length:
            own = own.changed(partial(_stretched, length=length))
            notes.append(f"{name} lasts {length:,} {UNIT_NAMES[own.clock]} in place of {before.length:,}.")
        if factor != 1 and is_learning_rate(name):
            own = own.replace(base=_times(own.base, factor), groups=_times(own.groups, factor))
            own = own.replace(stack=_with_rates(own.stack, factor))
            notes.append(f"{name} is {show(factor)} times as high: its base is {show(own.base)}.")
        design = design.with_schedule(name, own)
    return design, [info("rescaled", note) for note in notes or ["Nothing changes."]]
