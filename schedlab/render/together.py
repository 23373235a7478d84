"""The curves of several designs on one pair of axes, ready for a terminal, an image or a page."""

from schedlab.core.location import Location, in_design, in_lesson, in_option, in_schedule
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.design.model import Design
from schedlab.render.curves import Spec, overlay
from schedlab.schedules.clocks import UNIT_NAMES, MissingFigure
from schedlab.schedules.outline import Outline, outline

_MOST_GROUPS = 6
_LARGEST = 1e300
"""Past this, an axis has no room for its margins in a float."""


@dataclass(frozen=True)
class Curves:
    by_label: dict[str, Outline]
    """NaN stands where the axis cannot show a value."""
    x_title: str
    y_title: str
    log: bool
    notes: tuple[str, ...]
    failures: tuple[str, ...]
    """Where torch raises, so that a curve ends early."""

    def figure(self) -> Spec:
        return overlay(self.by_label, self.x_title, self.y_title, log=self.log, height=480)


@dataclass(frozen=True)
class _Chosen:
    label: str
    design: Design
    name: str


def assumed_by(designs: Mapping[str, Design]) -> list[str]:
    """A sentence for each design that rests on assumptions."""
    origins = {label: design.origin for label, design in designs.items()}
    return [
        f"{label} is drawn with {origin.assumed}." for label, origin in origins.items() if origin and origin.assumed
    ]


def curves_of(designs: Mapping[str, Design], params: Sequence[str], log: bool) -> Curves:
    """Each design's schedules of these names, or else its learning rate."""
    chosen, notes = _choose(designs, params)
    scales, x_title = _one_clock(chosen)
    curves: dict[str, Outline] = {}
    failures = []
    for each, scale in zip(chosen, scales, strict=True):
        schedule = each.design.schedules[each.name]
        if len(schedule.bases) > _MOST_GROUPS:
            notes.append(f"{each.label}: The first {_MOST_GROUPS} of {len(schedule.bases)} parameter groups are drawn.")
        for group in range(min(len(schedule.bases), _MOST_GROUPS)):
            label, curve = f"{each.label} [{group}]" if group else each.label, outline(schedule, group=group)
            if group and np.array_equal(curve.values, outline(schedule).values):
                continue
            shown = np.abs(curve.values) < _LARGEST
            if not shown.all():
                notes.append(f"{label}: Values too large for an axis are left out.")
            if log and (curve.values <= 0).any():
                notes.append(f"{label}: Values of 0 or less are left out, since a log scale has no place for them.")
                shown &= curve.values > 0
            curves[label] = Outline(curve.steps * scale, np.where(shown, curve.values, np.nan))
        if failure := schedule.failure():
            failures.append(f"{each.label}: {failure}")
    if all(np.isnan(curve.values).all() for curve in curves.values()):
        mend = "Leave out --log." if log and not failures else ""
        raise InputError("plot", " ".join(["There is no value to draw.", *failures]), mend)
    names = list(dict.fromkeys(each.name for each in chosen))
    return Curves(curves, x_title, names[0] if len(names) == 1 else "value", log, tuple(notes), tuple(failures))


def _choose(designs: Mapping[str, Design], params: Sequence[str]) -> tuple[list[_Chosen], list[str]]:
    known = dict.fromkeys(name for design in designs.values() for name in design.schedules)
    for name in params:
        if name not in known:
            raise InputError(in_option("param"), f"There is no schedule {quoted(name)}.", suggestion(name, known))
    pairs, notes = [], []
    for label, design in designs.items():
        if not design.schedules:
            raise InputError(label, "It has no schedule to draw.", "The commands simulate and report show lessons.")
        for name in dict.fromkeys(params or [design.schedule_name()]):
            if name in design.schedules:
                pairs.append((label, name))
            else:
                notes.append(f"{label} has no {name}.")
        if not params and (others := [name for name in design.schedules if name != design.schedule_name()]):
            more = f" and {len(others) - 8} more" if len(others) > 8 else ""
            notes.append(f"{label} also has {', '.join(others[:8])}{more}, which --param draws.")
    has_one_name = len({name for _, name in pairs}) == 1
    chosen = [_Chosen(label if has_one_name else f"{label}: {name}", designs[label], name) for label, name in pairs]
    return chosen, notes


def _one_clock(chosen: list[_Chosen]) -> tuple[list[float], str]:
    """Factors to the first one's clock, by each design's own run; or else to shares of the runs."""
    if not chosen:
        raise InputError("plot", "There is nothing to draw.", "Give a design or a schedule.")
    schedules = [each.design.schedules[each.name] for each in chosen]
    clock = schedules[0].clock
    try:
        ratios = [each.design.run.ratio(own.clock, clock) for each, own in zip(chosen, schedules, strict=True)]
    except MissingFigure:
        return [100 / schedule.length for schedule in schedules], "% of each run (their clocks differ)"
    return [float(ratio) for ratio in ratios], UNIT_NAMES[clock]
