"""Variants of a schedule side by side: a sweep of one field, and the figures that tell them apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from schedlab.core.errors import InputError
from schedlab.core.location import in_design
from schedlab.core.numerals import percent, show
from schedlab.schedules import Run, Schedule, Stage, parameters
from schedlab.schedules.clocks import UNIT_NAMES, MissingFigure
from schedlab.schedules.editing import stage_at
from schedlab.schedules.outline import Outline, outline

MOST_VARIANTS = 12
_WALKED = 2_000_000
_SAMPLES = 200_000
_COLUMNS = ("Peak", "Final", "Mean", "Area", "Warm-up")
_NO_FIGURE = "–"


@dataclass(frozen=True)
class Summary:
    peak: float
    final: float
    """The last value that a step uses."""
    mean: float
    area: float
    """The sum of the values that the run's steps use, which are those at 0..length − 1."""
    warm_up: int
    """Steps until the value first reaches its peak."""


@lru_cache(maxsize=64)
def summary(schedule: Schedule) -> Summary:
    """Up to where torch raises. A closed form of over two million steps has its area from 200,000 of them."""
    curve = outline(schedule, 0, schedule.length - 1)
    if not len(curve.steps):
        return Summary(np.nan, np.nan, np.nan, np.nan, 0)
    used = int(curve.steps[-1]) + 1
    if used <= _WALKED or not schedule.live.closed_form:
        with np.errstate(all="ignore"):
            area = sum(float(values.sum()) for _, values in schedule.blocks(0, used - 1))
    else:
        # One step from each equal stretch, at offsets that fall in with no period.
        index = np.arange(_SAMPLES)
        area = used * float(schedule.values((index + index * 0.6180339887 % 1) * (used / _SAMPLES) // 1).mean())
    peak = float(curve.values.max())
    top = int(curve.steps[np.argmax(curve.values >= peak - 1e-12 * abs(peak))])
    return Summary(peak, float(curve.values[-1]), area / used, area, top)


def table(variants: Mapping[str, Schedule]) -> list[dict[str, str]]:
    """If torch raises on a variant, that one has no figures, and a column "Problem" says so."""
    failures = {label: schedule.failure() for label, schedule in variants.items()}
    rows = []
    for label, schedule in variants.items():
        failure = failures[label]
        row = {"Variant": label} | (dict.fromkeys(_COLUMNS, _NO_FIGURE) if failure else _figures(schedule))
        if any(failures.values()):
            row["Problem"] = f"torch raises {failure.exception} at step {failure.step:,}" if failure else ""
        rows.append(row)
    return rows


def _figures(schedule: Schedule) -> dict[str, str]:
    figures = summary(schedule)
    numbers = (figures.peak, figures.final, figures.mean, figures.area)
    warm_up = f"{figures.warm_up:,} {UNIT_NAMES[schedule.clock]} ({percent(figures.warm_up / schedule.length)})"
    return dict(zip(_COLUMNS, [*(_NO_FIGURE if np.isnan(n) else show(n) for n in numbers), warm_up], strict=True))


def on_one_axis(variants: Mapping[str, Schedule], run: Run) -> tuple[dict[str, Outline], str]:
    """The curves in the first one's clock, or as shares of their runs where the clocks cannot be converted."""
    clock = next(iter(variants.values())).clock
    try:
        scales, title = [float(run.ratio(schedule.clock, clock)) for schedule in variants.values()], UNIT_NAMES[clock]
    except MissingFigure:
        scales, title = [100 / schedule.length for schedule in variants.values()], "% of each run (their clocks differ)"
    curves = (outline(schedule) for schedule in variants.values())
    return {n: Outline(c.steps * s, c.values) for n, c, s in zip(variants, curves, scales, strict=True)}, title


def sweepable(schedule: Schedule) -> dict[str, float | str]:
    """Each single number of a schedule, by its name for `Schedule.set`. The rest of the run is given in steps."""
    found: dict[str, float | str] = {}
    resolved = schedule.stack.resolved(schedule.context())
    for name, (path, field) in parameters.of_stack(resolved).items():
        stage = stage_at(resolved, path)
        value = getattr(stage, field)
        if not stage.muted and (type(value) in (int, float) or (isinstance(value, str) and value.endswith("%"))):
            found[name] = value
    return found | {"base": schedule.base, "length": schedule.length}


def sweep(
    schedule: Schedule,
    field: str,
    values: Sequence[float | str],
    with_value: Callable[[Schedule, str, float | str], Schedule] = Schedule.set,
) -> dict[str, Schedule]:
    """A variant for each value of one field, such as `base` or `ExponentialLR.gamma`."""
    if len(values) > MOST_VARIANTS:
        raise InputError(
            in_design("sweep"), f"{len(values)} values are past the limit of {MOST_VARIANTS}.", "Give fewer."
        )
    name = field if field.endswith(".length") else field.rpartition(".")[2]  # `length` alone is the run's.
    return {f"{name} = {value}": with_value(schedule, field, value) for value in values}


def differences(first: Schedule, other: Schedule) -> list[str]:
    """The values that `other` has in the place of those of `first`, whose stages it has.

    A length that only follows from the run's is left out.

    >>> first = Schedule(base=3e-4, length=100, stack={"cosine": {"length": 100}})
    >>> differences(first, first.set("length", 5000).set("cosine.end", 0.1))
    ['length = 5,000', 'cosine.end = 0.1']
    """
    before, after = (_values(each.with_rest()) for each in (first, other))
    return [f"{name} = {_brief(value)}" for name, value in after.items() if value != before.get(name)]


def _values(schedule: Schedule) -> dict[str, object]:
    places = parameters.of_stack(schedule.stack)
    own = {name: getattr(schedule, name) for name in ("base", "length", "clock", "groups")}
    return own | {name: getattr(stage_at(schedule.stack, path), field) for name, (path, field) in places.items()}


def _brief(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, Stage):
        return value.kind
    return show(value, 6) if isinstance(value, float) else f"{value:,}" if type(value) is int else str(value)


def shape_of(schedule: Schedule) -> str:
    """
    >>> shape_of(Schedule(base=3e-4, length=100, stack={"multiply": {"stages": ["linear", "cosine"]}}))
    'linear + cosine, base = 3e-4'
    """
    kinds = [stage.kind for _, stage in schedule.live.walk() if not stage.children]
    return f"{' + '.join(kinds)}, base = {show(schedule.base)}"


def around(field: str, value: float | str) -> list[float | str]:
    """Three values that are worth a first look."""
    if isinstance(value, str):
        return [f"{float(value[:-1]) * times:g}%" for times in (0.5, 1, 2)]
    if isinstance(value, int):
        return list(dict.fromkeys([max(1, value // 2), max(1, value), max(2, value * 2)]))
    if field.endswith(("gamma", "rate", "decay")) and 0 < value < 1:
        return [1 - float(f"{1 - value**2:.2g}"), value, 1 - float(f"{1 - value**0.5:.2g}")]
    return [value / 2, value, value * 2] if value else [0.0, 0.01, 0.1]
