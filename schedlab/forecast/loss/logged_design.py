"""The design of a run whose loss was logged."""

from functools import lru_cache

import numpy as np

from schedlab.core.numerals import percent
from schedlab.design.fit import fit
from schedlab.design.model import Design, Note
from schedlab.design.unlogged import with_end
from schedlab.forecast.loss import LossRun
from schedlab.forecast.loss.rates import nodes
from schedlab.runs.logged_rate import fit_rate
from schedlab.schedules.clocks import Clock
from schedlab.schedules.roles import LEARNING_RATE

_ROWS = 2000
_FITTED_ROWS = 50_000
"""A longer log is thinned first, so that it opens quickly."""
_WARMUP_ROWS = 16
_LEAST_ERROR = 1e-5


@lru_cache(maxsize=16)
def logged_design(run: LossRun, clock: Clock = "updates") -> Design:
    """What Fit makes of the run's rate, with the warm-up that was assumed if the log begins after it."""
    logged = run.logged_rate.steps
    if len(logged) > _ROWS:
        steepest = np.argsort(np.abs(np.diff(run.rates.values)))[-_ROWS // 20 :]
        corners = np.concatenate([run.rates.steps[steepest], run.rates.steps[steepest + 1], [run.rates.warmup]])
        logged = np.union1d(logged[nodes(len(logged) - 1, _ROWS).astype(int)], np.intersect1d(corners, logged))
    before = np.linspace(0, min(run.rates.warmup, logged[0]), _WARMUP_ROWS)
    steps = np.unique(np.rint(np.concatenate([before, logged, [run.length / 2 if len(logged) < 3 else 0, run.length]])))
    found = fit(steps, run.rates.at(steps), clock)[0]
    verdict = (
        f"The fit, {found.name}, follows the rate to within {percent(max(found.error, _LEAST_ERROR))} of the peak."
    )
    return found.design.replace(title=f"Fitted to {run.label}", notes=(Note(text=verdict),))


def whole_design(run: LossRun, is_warmup_given: bool) -> Design:
    """The design for the run's planned length. It is Fit's own, unless the user gave the warm-up."""
    rate = run.logger_rate
    if rate is not None and not is_warmup_given and 3 <= len(rate.points.steps) <= _FITTED_ROWS:
        design = fit_rate(rate, run.clock).design
        schedule = design.schedules[LEARNING_RATE]
        schedule = schedule.replace(length=max(schedule.length, run.length))
    else:
        design = logged_design(run, run.clock)
        schedule = with_end(design.schedules[LEARNING_RATE], run.rates.steps, run.length, rate.length if rate else None)
    return design.with_schedule(LEARNING_RATE, schedule)
