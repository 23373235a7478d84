"""The step of each row of a console log, from whatever its lines count."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedlab.core.arrays import Floats
from schedlab.logs.line_shapes import Columns
from schedlab.logs.loggers import MMENGINE, TRAINER
from schedlab.logs.printed_line import EPISODE, EPOCH, PROGRESS, STEP, TOTAL
from schedlab.logs.row_order import across_epochs

Flags = NDArray[np.bool_]
ROLE_OF = {STEP: "step", PROGRESS: "step", EPOCH: "epoch", EPISODE: "episode"}
"""The role that each counter has in a table."""
_EPOCH_ROUNDING = 0.005
"""The Hugging Face Trainer prints the epoch with two decimals, or with four digits."""


class PrintedSteps(NamedTuple):
    counter: str | None
    """The one that they come from. With None the lines count nothing."""
    values: Floats
    """For each row that prints them, and NaN for the others."""
    length: float | None = None
    per_epoch: float | None = None
    epochs: float | None = None
    error: float = 0
    assumed: str = ""


def held(values: Floats) -> Floats:
    """Each row's value, or else the last one before it."""
    if not (lacking := np.isnan(values)).any():
        return values
    return values[np.maximum.accumulate(np.where(lacking, 0, np.arange(len(values))))]


def is_counted(columns: Columns, name: str) -> bool:
    """Whether some line with this name has a counter too."""
    return any(np.any(~np.isnan(columns[name] + columns[counter])) for counter in ROLE_OF if counter in columns)


def printed_steps(columns: Columns, leading: Flags, logger: str) -> PrintedSteps:
    """The counters that the `leading` rows print decide."""
    printed = [name for name in (STEP, PROGRESS, EPOCH, EPISODE) if _share(columns, name, leading) > 0.5]
    if EPOCH in printed and STEP not in printed and (logger == TRAINER or np.any(columns[EPOCH][leading] % 1 > 0)):
        return _of_part_epochs(columns, leading)
    if not printed:  # A line of its own may count for those below it.
        counted = (name for name in (STEP, EPOCH, EPISODE) if name in columns and _counts_for(columns[name], leading))
        printed = list(counted)
    if not printed:
        return PrintedSteps(None, np.full(len(leading), np.nan))
    counter = printed[0]
    length = _total(columns, counter, leading)
    if counter in (EPOCH, EPISODE):
        return PrintedSteps(counter, columns[counter], length, epochs=length if counter == EPOCH else None)
    values = columns[counter]
    if length is not None and counter == PROGRESS:  # Other bars count other things.
        values = np.where(leading | (columns[counter + TOTAL] == length), values, np.nan)
    if EPOCH not in columns:
        return PrintedSteps(counter, values, length or _length_of_bar(columns, leading))
    return _with_epochs(PrintedSteps(counter, values, length), columns, leading, counts_from_one=logger == MMENGINE)


def _share(columns: Columns, name: str, rows: Flags) -> float:
    return float(np.mean(~np.isnan(columns[name][rows]))) if name in columns else 0


def _counts_for(values: Floats, rows: Flags) -> bool:
    """Whether a counter in other lines goes on from each of these rows to the next, most of the time."""
    own = held(values)[rows]
    return bool(np.mean(np.diff(own) > 0) > 0.4 if len(own) > 1 else own[0] >= 0)


def _total(columns: Columns, counter: str, rows: Flags) -> float | None:
    """What the counter counts up to, as it was last printed for these rows."""
    totals = held(columns[counter + TOTAL])[rows] if counter + TOTAL in columns else np.empty(0)
    return float(totals[-1]) if len(totals) and totals[-1] > 0 else None


def _length_of_bar(columns: Columns, leading: Flags) -> float | None:
    """The total of a progress bar that counts along with the steps."""
    if PROGRESS not in columns or STEP not in columns:
        return None
    counts_along = np.abs(columns[PROGRESS][leading] - columns[STEP][leading]) <= 1
    return _total(columns, PROGRESS, leading) if counts_along.mean() > 0.9 else None


def _with_epochs(steps: PrintedSteps, columns: Columns, leading: Flags, counts_from_one: bool) -> PrintedSteps:
    """Steps beside epochs may count the whole run, or start again in each epoch."""
    epochs = held(columns[EPOCH])
    planned = _total(columns, EPOCH, leading)
    known = leading & ~np.isnan(epochs) & ~np.isnan(steps.values)
    turns = np.diff(epochs[known]) > 0
    is_setting = not turns.any() and np.any(epochs[known] > 1) and not _share(columns, EPOCH, leading)
    if is_setting or not known.any():
        return steps
    falls = np.diff(steps.values[known])[turns] <= 0
    starts_again = bool(falls.mean() > 0.5) if turns.any() else steps.counter == PROGRESS
    if not starts_again or (steps.length is None and not turns.any()):
        # In the first epoch, a total could be that of the epoch too.
        return steps._replace(length=steps.length if turns.any() or planned == 1 else None, epochs=planned)
    if steps.length is None:
        values, length = across_epochs(np.where(known, steps.values, np.nan), np.where(known, epochs, np.nan))
        doubt = float(np.ptp(epochs[known]) * max(np.median(np.diff(values[known])) - 1, 0))
        assumed = f"The steps start again in each epoch, which is taken to last {length:,.0f} of them."
        return PrintedSteps(steps.counter, values, epochs=planned, error=doubt, assumed=assumed)
    lowest = epochs[known].min()
    first = 1 if counts_from_one else min(lowest, 1)
    values = (epochs - first) * steps.length + steps.values
    counted = PrintedSteps(steps.counter, values, planned * steps.length if planned else None, steps.length, planned)
    if lowest > 1 and not counts_from_one:
        assumed = f"The log begins in epoch {lowest:,.0f}, and its epochs are taken to count from 1."
        return counted._replace(error=steps.length, assumed=assumed)
    return counted


def _of_part_epochs(columns: Columns, leading: Flags) -> PrintedSteps:
    """The Hugging Face Trainer prints no step. Its progress bar has it, and is drawn again after each row."""
    epochs = columns[EPOCH]
    if PROGRESS in columns:
        totals = held(columns[PROGRESS + TOTAL][::-1])[::-1]
        after = np.append(totals[1:], np.nan)[leading]
        length = float(np.median(after[after > 0])) if np.any(after > 0) else np.nan
        bar = np.where(columns[PROGRESS + TOTAL] == length, columns[PROGRESS], np.nan)
        steps = np.where(np.isnan(epochs), np.nan, np.append(held(bar[::-1])[::-1][1:], np.nan))
        if _go_together(steps[leading], epochs[leading]):
            return PrintedSteps(STEP, steps, length)
    return PrintedSteps(EPOCH, _spread(epochs, leading), error=_EPOCH_ROUNDING)


def _go_together(steps: Floats, epochs: Floats) -> bool:
    """They do not where the rows were buffered, and came out in bunches."""
    known = ~np.isnan(steps + epochs)
    if known.sum() < max(len(steps) - 1, 1) or np.any(np.diff(steps[known]) == 0) or not steps[known].max():
        return False
    last = np.argmax(steps[known])
    per_step = epochs[known][last] / steps[known][last]
    allowed = 2 * _EPOCH_ROUNDING + per_step + 1e-3 * epochs[known]
    return bool(np.all(np.abs(steps[known] * per_step - epochs[known]) <= allowed))


def _spread(epochs: Floats, leading: Flags) -> Floats:
    """Rows whose epochs were rounded to the same number are spread evenly over what that number stands for."""
    leading = leading & ~np.isnan(epochs)
    own = epochs[leading]
    firsts = np.flatnonzero(np.diff(own, prepend=-np.inf) != 0)
    counts = np.diff(firsts, append=len(own))
    if counts.max() == 1:
        return epochs
    usual = np.maximum(counts, np.median(counts))
    places = np.arange(len(own)) - np.repeat(firsts, counts) + 0.5
    low = np.maximum(own - _EPOCH_ROUNDING, 0)
    widths = own + _EPOCH_ROUNDING - low
    spread = epochs.copy()
    spread[leading] = low + widths * places / np.repeat(np.where(own[firsts] > 0, usual, counts), counts)
    return spread
