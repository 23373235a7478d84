"""The curves of several designs on one pair of axes, ready for a terminal, an image or a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.hints import Command, Hint, Option
from schedlab.core.location import Location, in_option
from schedlab.design.model import Design
from schedlab.design.origin import in_one_line
from schedlab.render.chart import Chart
from schedlab.render.curves import MOST_GROUPS, overlay
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import UNIT_NAMES, MissingFigure
from schedlab.schedules.outline import Outline, outline

IN_SHARES = "% of each run (their clocks differ)"
_NOT_DRAWN = "not-drawn"
_LARGEST = 1e300
"""Past this, an axis has no room for its margins in a float."""


@dataclass(frozen=True)
class _Chosen:
    label: str
    design: Design
    name: str


def assumed_by(designs: Mapping[str, Design]) -> list[str]:
    """A sentence for each design that rests on assumptions, the placeholders first."""
    return [
        f"{label} is drawn with {in_one_line(design.assumptions)}."
        for label, design in designs.items()
        if design.assumptions
    ]


def chart_of(designs: Mapping[str, Design], params: Sequence[str], log: bool) -> tuple[Chart, list[Diagnostic]]:
    """Each design's schedules of these names, or else its learning rate. A curve that ends early gets an error."""
    chosen, diagnostics = _choose(designs, params)
    scales, x_title = _one_clock(chosen)
    curves: dict[str, Outline] = {}
    for each, scale in zip(chosen, scales, strict=True):
        schedule = each.design.schedules[each.name]
        for label, curve in _groups(each.label, schedule, diagnostics).items():
            curves[label] = Outline(curve.steps * scale, _drawable(label, curve, log, diagnostics))
        if failure := schedule.failure():
            diagnostics.append(Diagnostic("torch-raises", "error", Location(each.label), str(failure)))
    if all(np.isnan(curve.values).all() for curve in curves.values()):
        failures = [str(each) for each in diagnostics if each.severity == "error"]
        hint = Hint("Leave out ", Option("log"), ".") if log and not failures else ""
        raise InputError("", " ".join(["There is no value to draw.", *failures]), hint)
    names = list(dict.fromkeys(each.name for each in chosen))
    return overlay(curves, x_title, names[0] if len(names) == 1 else "value", log=log, height=480), diagnostics


def _groups(label: str, schedule: Schedule, notes: list[Diagnostic]) -> dict[str, Outline]:
    """The first parameter group's curve, and those that differ from it."""
    if len(schedule.bases) > MOST_GROUPS:
        message = f"The first {MOST_GROUPS} of {len(schedule.bases)} parameter groups are drawn."
        notes.append(info(_NOT_DRAWN, message, at=Location(label)))
    curves = {label: outline(schedule)}
    for group in range(1, min(len(schedule.bases), MOST_GROUPS)):
        curve = outline(schedule, group=group)
        if not np.array_equal(curve.values, curves[label].values):
            curves[f"{label} [{group}]"] = curve
    return curves


def _drawable(label: str, curve: Outline, log: bool, notes: list[Diagnostic]) -> Floats:
    """The curve's values, with NaN where the axis cannot show one."""
    shown = np.abs(curve.values) < _LARGEST
    if not shown.all():
        notes.append(info(_NOT_DRAWN, "Values too large for an axis are left out.", at=Location(label)))
    if log and (curve.values <= 0).any():
        message = "Values of 0 or less are left out, since a log scale has no place for them."
        notes.append(info(_NOT_DRAWN, message, at=Location(label)))
        shown &= curve.values > 0
    return np.where(shown, curve.values, np.nan)


def _choose(designs: Mapping[str, Design], params: Sequence[str]) -> tuple[list[_Chosen], list[Diagnostic]]:
    known = dict.fromkeys(name for design in designs.values() for name in design.schedules)
    for name in params:
        if name not in known:
            raise InputError(in_option("param"), f"There is no schedule {quoted(name)}.", suggestion(name, known))
    pairs = []
    notes = []
    for label, design in designs.items():
        if not design.schedules:
            hint = Hint("For its lessons, use ", Command("simulate"), " or ", Command("report"), ".")
            raise InputError(label, "It has no schedule to draw.", hint)
        for name in dict.fromkeys(params or [design.schedule_name()]):
            if name in design.schedules:
                pairs.append((label, name))
            else:
                notes.append(info(_NOT_DRAWN, f"{label} has no {name}."))
        if not params and (others := [name for name in design.schedules if name != design.schedule_name()]):
            more = f" and {len(others) - 8} more" if len(others) > 8 else ""
            hint = Hint("To draw them, give ", Option("param"), ".")
            notes.append(info(_NOT_DRAWN, f"{label} also has {', '.join(others[:8])}{more}.", hint))
    has_one_name = len({name for _, name in pairs}) == 1
    chosen = [_Chosen(label if has_one_name else f"{label}: {name}", designs[label], name) for label, name in pairs]
    return chosen, notes


def _one_clock(chosen: list[_Chosen]) -> tuple[list[float], str]:
    """Factors to the first one's clock, by each design's own run; or else to shares of the runs."""
    if not chosen:
        raise InputError("", "There is nothing to draw.", "Give a design or a schedule.")
    schedules = [each.design.schedules[each.name] for each in chosen]
    clock = schedules[0].clock
    try:
        ratios = [each.design.run.ratio(own.clock, clock) for each, own in zip(chosen, schedules, strict=True)]
    except MissingFigure:
        return [100 / schedule.length for schedule in schedules], IN_SHARES
    return [float(ratio) for ratio in ratios], UNIT_NAMES[clock]
