"""From a logged loss to the points that are fitted: spikes out, noise averaged, and runs that the law cannot follow."""

from dataclasses import dataclass

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.numerals import show
from schedlab.forecast.loss.law import Units, depth, history
from schedlab.forecast.loss.posterior import Points
from schedlab.forecast.loss.priors import TYPICAL
from schedlab.forecast.loss.rates import after_jumps, nodes
from schedlab.forecast.loss.runs import LEAST_ROWS, LossRun

POINTS = 64
_SKIPPED = 0.04
"""The share of a run, at its start, in which the loss is no power law yet."""
_FEW_ROWS = 20
_FEW_STEPS = 200
_SPIKE = 5
"""In deviations of the noise."""
_RISE = 0.04
"""A rise of the loss matters from this share of its fall after the warm-up."""
_REWARMED = 0.05
"""A rate that has risen by this share of the peak explains a rise of the loss."""
_SETTLING = 0.05
"""Of the run."""
_STALLED = 0.15
"""A validation loss that falls by less than this share of the training loss's fall has stalled."""
_STAIR = 4
"""A drop of this many times the change around it is a stair."""
_STEADY = 0.7
"""A rate that stays above this share of its highest explains no stair."""
_MAD_TO_DEVIATION = 1.4826
_TREND_POINTS = 200


@dataclass(frozen=True, eq=False)
class Screened:
    points: Points
    early: Series
    """The smoothed loss before the first point."""
    rise: float
    """How far the loss ends above its lowest, if the run overfits."""
    diagnostics: tuple[Diagnostic, ...]


def screen(run: LossRun, counts_epochs: bool = False) -> Screened:
    """Raises an `InputError` for a run that says nothing of the law: too short, diverged, or not learning."""
    _refuse_lost_loss(run)
    steps, losses = run.loss
    start = max(run.rates.warmup, _SKIPPED * steps[-1])
    used = (steps >= start) & (run.rates.area_at(steps) > 0)
    early = _trend(Series(steps[~used], losses[~used]), 20)
    notes: list[Diagnostic] = []
    cautions: list[Diagnostic] = []
    if (unsure := used & after_jumps(run.logged_rate, steps)).any():
        message = (
            "Where the rate jumps between two rows, the jump is put at a round step between them. Left out as too "
            f"near one: {_rows(steps[unsure])}."
        )
        notes.append(info("rate-jumps", message))
    steps, losses = steps[used & ~unsure], losses[used & ~unsure]
    if len(steps) < LEAST_ROWS:
        what = f"The log is too short: it has {len(steps)} losses after the warm-up, and a fit needs {LEAST_ROWS}."
        raise InputError(run.label, what, "Let the run go on, or log the loss more often.")
    trend = _trend(Series(steps, losses))
    best, rise = _lasting_rise(run, trend)
    if rise:
        cautions.append(_explain_rise(run, trend, best, rise))
        kept = int(np.searchsorted(steps, trend.steps[best], side="right"))
        if kept < LEAST_ROWS:
            raise InputError(
                run.label, cautions[0].message, "Too little is left to fit. Give a run that does not overfit."
            )
        steps, losses = steps[:kept], losses[:kept]
        notes.append(info("fit-cut-short", f"Only the steps up to {steps[-1]:,.0f} are fitted."))
    else:
        cautions += _parting_losses(run)
    spikes = _spikes(run, steps, losses)
    if spikes.any():
        notes.append(info("loss-spikes", f"Left out as spikes of the loss: {_rows(steps[spikes])}."))
        steps, losses = steps[~spikes], losses[~spikes]
    points = _averaged(run, steps, losses)
    _refuse_flat(run, points, cautions)
    cautions += _stairs(points)
    has_few_steps = not counts_epochs and steps[-1] < min(_FEW_STEPS, 2 * len(steps))
    if len(steps) < _FEW_ROWS or has_few_steps or steps[-1] < 2 * steps[0]:
        text = (
            f"The log is short: {len(steps):,} losses, from step {steps[0]:,.0f} to {steps[-1]:,.0f}. "
            "The forecast rests more on other models' runs than on this one."
        )
        cautions.append(warning("short-log", text))
    return Screened(points, early, rise, (*cautions, *notes))


def _rows(steps: Floats) -> str:
    return (
        f"{len(steps):,} rows, from step {steps[0]:,.0f} on" if len(steps) > 1 else f"the row of step {steps[0]:,.0f}"
    )


def _scatter(values: Floats) -> float:
    """The deviation of the noise, from third differences, which a smooth curve hardly has."""
    if len(values) < 4:
        return 0.0
    return _MAD_TO_DEVIATION * float(np.median(np.abs(np.diff(values, 3)))) / np.sqrt(20)


def _local_scatter(values: Floats) -> Floats:
    """At each row. Noise shrinks with the loss and with the rate."""
    parts = np.array_split(np.arange(len(values)), int(np.clip(len(values) // 25, 1, 12)))
    return np.interp(np.arange(len(values)), [part.mean() for part in parts], [_scatter(values[p]) for p in parts])


def _trend(series: Series, most: int = _TREND_POINTS) -> Series:
    """Medians of neighbouring rows."""
    if len(series.steps) <= most:
        return series
    parts = [np.array_split(column, most) for column in series]
    return Series(*(np.array([np.median(part) for part in column]) for column in parts))


def _smoothed(values: Floats) -> Floats:
    from scipy.ndimage import median_filter  # It is slow to import, and the app's first screen needs none.

    return median_filter(values, size=2 * int(np.clip(len(values) // 20, 1, 5)) + 1, mode="nearest")


def _settled_rates(run: LossRun, steps: Floats) -> Floats:
    """After a restart of the rate, the loss is for a while still that of the lower rate."""
    before = np.maximum(steps - _SETTLING * run.length, run.rates.warmup)
    return np.minimum(run.rates.at(steps), run.rates.at(before))


def _refuse_lost_loss(run: LossRun) -> None:
    """A loss that has become NaN is missing from the rows, or is logged as 0."""
    steps, losses = run.training or run.loss
    alive = np.flatnonzero(losses != 0)
    if len(alive) < 2:
        return
    last, spacing = steps[alive[-1]], np.diff(steps[: alive[-1] + 1]).max()
    fell_to_zero = len(losses) - alive[-1] > 3 and losses[alive[-1]] > 0.05 * np.median(losses[alive])
    if fell_to_zero or run.length - last > max(3 * spacing, 0.05 * run.length):
        what = (
            f"The run seems to have diverged: after step {last:,.0f} its loss is missing, NaN or 0, though it went on "
            f"to step {run.length:,}."
        )
        raise InputError(run.label, what, "Give a run that stayed stable, or cut the log there if this one did.")


def _lasting_rise(run: LossRun, trend: Series) -> tuple[int, float]:
    """The lowest point, and how far above it the loss ends, if noise and a restart of the rate do not explain that."""
    smooth = _smoothed(trend.values)
    tail = max(len(smooth) // 20, 3)
    end = float(np.median(trend.values[-tail:]))
    rates = run.rates.at(trend.steps)
    comparable = _settled_rates(run, trend.steps) >= rates[-tail:].max() - _REWARMED * run.rates.peak
    best = int(np.argmin(np.where(comparable, smooth, np.inf)))
    rise = end - float(smooth[best])
    matters = rise > max(3 * _scatter(trend.values), _RISE * (smooth[0] - smooth[best]))
    return best, rise if matters and best < len(smooth) - tail else 0.0


def _explain_rise(run: LossRun, trend: Series, best: int, rise: float) -> Diagnostic:
    """Overfitting is a caution. Divergence is raised."""
    lowest, step = float(_smoothed(trend.values)[best]), trend.steps[best]
    course = f"rises from {show(lowest, 4)} at step {step:,.0f} to {show(lowest + rise, 4)}"
    if run.training:
        training = _trend(run.training)
        smooth = _smoothed(training.values)
        diverged = np.median(smooth[-5:]) > np.interp(step, training.steps, smooth)
    else:
        is_sudden = np.diff(_smoothed(trend.values)[best:]).max() > rise / 2
        diverged = bool(run.validation and not run.is_validation) or (is_sudden and rise > trend.values[0] - lowest)
    if diverged:
        what = f"The run diverged: its loss {course}. The law knows nothing of that."
        raise InputError(run.label, what, "Give a run that stayed stable, such as one at a lower peak rate.")
    if run.training:
        cause = f"The run overfits: its validation loss {course}, while its training loss falls."
    else:
        cause = f"The run overfits or diverges: its loss {course}."
    return warning(
        "overfitting", f"{cause} The law knows only losses that fall, so it cannot follow the run after that."
    )


def _parting_losses(run: LossRun) -> list[Diagnostic]:
    """Overfitting that a decay hides, or that only a few validations show."""
    training = run.training if run.is_validation else run.loss
    if training is None or run.validation is None or len(run.validation.steps) < 3:
        return []
    held_out, trained = _trend(run.validation), _trend(training, _FEW_ROWS)
    allowed = 3 * _scatter(held_out.values) if len(held_out.steps) >= _FEW_ROWS else 0
    middle = (len(held_out.steps) - 1) // 2
    for row in (min(int(held_out.values.argmin()), middle), middle):
        ends = held_out.steps[[row, -1]]
        fall, trained_fall = (-float(np.diff(np.interp(ends, *series))[0]) for series in (held_out, trained))
        if trained_fall > 4 * _scatter(trained.values) and fall + allowed < _STALLED * trained_fall:
            text = (
                f"The run overfits: from step {ends[0]:,.0f} on, its training loss falls by {show(trained_fall, 2)}, "
                f"and its validation loss {'falls by only' if fall > 0 else 'rises by'} {show(abs(fall), 2)}. "
                "The law knows nothing of that, so a lower forecast may not mean a better model."
            )
            return [warning("overfitting", text)]
    return []


def _stairs(points: Points) -> list[Diagnostic]:
    """A training loss drops at once where an epoch begins, and the model meets data that it knows."""
    falls = points.losses[:-2] - points.losses[2:]
    for row in np.argsort(-falls)[:3].tolist():
        before, after = points.losses[max(row - 3, 0) : row + 1], points.losses[row + 2 : row + 6]
        rates = points.rates.at(points.steps[max(row - 3, 0) : row + 3])
        is_sudden = min(len(before), len(after)) == 4 and falls[row] > _STAIR * max(np.ptp(before), np.ptp(after))
        if is_sudden and falls[row] > _STALLED * np.ptp(points.losses) and rates.min() > _STEADY * rates.max():
            text = (
                f"The loss drops by {show(falls[row], 2)} near step {points.steps[row + 1]:,.0f}, with no drop of the "
                "rate. That is a sign of repeated data and of overfitting, and the law mistakes it for the schedule's "
                "work. Forecast a validation loss, if the run has one."
            )
            return [warning("overfitting", text)]
    return []


def _spikes(run: LossRun, steps: Floats, losses: Floats) -> np.ndarray:
    """Rows far above the lowest loss so far, at no higher a rate than that was reached at, and single rows far off."""
    trend = _trend(Series(steps, losses))
    smooth = _smoothed(trend.values)
    rates = run.rates.at(trend.steps)
    earlier = np.tri(len(rates), dtype=bool) & (
        _settled_rates(run, trend.steps) >= rates[:, None] - _REWARMED * run.rates.peak
    )
    floor = np.where(earlier, smooth, np.inf).min(axis=1)
    before = np.maximum(np.searchsorted(trend.steps, steps) - 1, 0)
    after = np.minimum(before + 1, len(floor) - 1)
    allowed = np.maximum(_SPIKE * _local_scatter(losses), _RISE / 2 * np.ptp(smooth))
    high = (losses > np.maximum(floor[before], floor[after]) + allowed) & (steps > trend.steps[0])
    low = (losses < np.minimum(smooth[before], smooth[after]) - 2 * allowed) & (steps < trend.steps[-1])
    # The first rows have nothing before them, so they are held against the whole fall.
    wild = np.abs(losses - np.median(smooth)) > 5 * np.ptp(smooth[1:-1]) + allowed
    found = high | low | wild
    return found if np.sum(~found) >= LEAST_ROWS else np.zeros(len(steps), bool)


def _averaged(run: LossRun, steps: Floats, losses: Floats) -> Points:
    """At most `POINTS` means, closest together where the loss moves fastest."""
    at = steps[nodes(len(steps) - 1, 1024).astype(int)]
    annealed = depth(history(run.rates, at, Units(run.rates.peak, run.rates.length)), TYPICAL.shape)[0]
    moved = np.append(0, np.cumsum(np.abs(np.diff(annealed))))
    way = np.log(at / at[0]) / np.log(at[-1] / at[0]) + (at - at[0]) / np.ptp(at) + moved / max(moved[-1], 1)
    bins = np.minimum((np.interp(steps, at, way) / way[-1] * POINTS).astype(int), POINTS - 1)
    bins = np.arange(len(steps)) if len(steps) <= POINTS else np.unique(bins, return_inverse=True)[1]
    counts = np.bincount(bins)
    mean_steps, means, scatter = (np.bincount(bins, each) / counts for each in (steps, losses, _local_scatter(losses)))
    # Neighbouring rows share much of their noise, which then does not average out.
    errors = np.maximum(scatter / np.sqrt(counts), _scatter(means[len(means) // 2 :]))
    return Points(run.rates, mean_steps, means, errors)


def _refuse_flat(run: LossRun, points: Points, cautions: list[Diagnostic]) -> None:
    third = max(len(points.steps) // 3, 2)
    fall = points.losses[:third].mean() - points.losses[third:].mean()
    if fall <= 2 * np.sqrt(np.mean(points.errors**2) * 1.5 / third):
        what = f"Its loss does not fall beyond its noise after step {points.steps[0]:,.0f}, so there is nothing to fit."
        if cautions:
            raise InputError(run.label, f"{what} {cautions[0].message}", "Give a run that does not overfit.")
        hint = Hint("Let the run go on for longer, or choose another column with ", Option("loss"), ".")
        raise InputError(run.label, what, hint)
