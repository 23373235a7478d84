"""`fit`: the design that follows a logged learning rate."""

import os
from typing import TYPE_CHECKING, get_args

from numpy.typing import ArrayLike

from schedlab.api.arguments import require_choice
from schedlab.api.result import Result
from schedlab.api.traces import as_trace
from schedlab.core.errors import InputError
from schedlab.core.files import StrPath
from schedlab.core.location import in_option
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.fidelity import Tolerance

if TYPE_CHECKING:
    from schedlab.logs import Trace
    from schedlab.runs.logged_rate import FittedRate


def fit(
    steps: "ArrayLike | Trace | StrPath",
    values: ArrayLike | None = None,
    *,
    clock: Clock | None = None,
    tolerance: float | str = 0.01,
    run: str | int | None = None,
) -> "Result[FittedRate]":
    """The simplest schedule that follows a learning rate to within `tolerance` of its peak.

    Give steps and values, or else a log or its path. `clock` is by default what the log counts, and
    otherwise updates. `run` is a part of a run's name, or its number from 1.
    """
    from schedlab.logs import Trace
    from schedlab.runs.logged_rate import fit_log, fit_points

    require_choice(clock, "clock", (None, *get_args(Clock)))
    share = Tolerance.parse(str(tolerance)).amount
    if not isinstance(steps, Trace | str | os.PathLike):
        if values is None:
            raise InputError(in_option("values"), "There are steps, but no values.", "Give both, or give a log.")
        fitted = fit_points(steps, values, clock or "updates", share)
        return Result(fitted, fitted.diagnostics)
    if values is not None:
        raise InputError(in_option("values"), "A log has values of its own.", "Leave them out.")
    read = as_trace(steps, "learning_rate")
    fitted = fit_log(read.value, run, clock, share)
    return Result(fitted, (*read.diagnostics, *fitted.diagnostics))
