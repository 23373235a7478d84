"""What the loops around `scheduler.step()` say of the run: its length, its clock and its epochs."""

import ast
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from schedlab.formula import Formula
from schedlab.targets.torch.script.values import LENGTH, Doubt, Loop, Region, Scheduler, Symbol, doubt_in

_MOST_TESTED = 10**7
_UNTOLD = Doubt((LENGTH,))


@dataclass(frozen=True)
class Pace:
    calls: Any = _UNTOLD
    """How often step() is called in all: a number or a doubt."""
    by_epoch: bool = False
    epochs: int | None = None
    """The epochs of a run that is stepped inside its batch loop."""
    accumulation: int = 1
    """The rounds of the loops for each call."""


def pace_of(scheduler: Scheduler) -> Pace:
    if len(scheduler.steps) != 1:
        stated = scheduler.run_length if not scheduler.steps else None
        return Pace(stated if isinstance(stated, int | Doubt) else _UNTOLD)
    regions = [region for region in scheduler.steps[0][2] if not any(region is r for r in scheduler.regions)]
    loops = [region for region in regions if isinstance(region, Loop)]
    counts = [_calls(loop, regions) for loop in loops]
    tests = [region for region in regions if isinstance(region, Doubt)]
    doubt = doubt_in([*counts, *[_UNTOLD] * bool(tests or not loops)])
    if doubt and (doubt.refusal or LENGTH in doubt.names):
        doubt = _UNTOLD
    if doubt and isinstance(scheduler.run_length, int):
        return Pace(scheduler.run_length)
    outer = loops[0].count if len(loops) > 1 and loops[0].over_epochs else None
    calls = doubt or math.prod(counts)
    return Pace(
        calls,
        bool(loops) and loops[-1].over_epochs,
        outer if isinstance(outer, int) and outer > 0 else None,
        round(loops[-1].count / counts[-1]) if not doubt and calls and not loops[-1].over_epochs else 1,
    )


def _calls(loop: Loop, regions: list[Region]) -> Any:
    """The rounds of a loop that pass the tests on its index, such as `(i + 1) % accumulation == 0`."""
    tests = [region.tree for region in regions if isinstance(region, Symbol) and region.loop is loop]
    if not isinstance(loop.count, int):
        return loop.count if isinstance(loop.count, Doubt) else _UNTOLD
    if not tests:
        return loop.count
    try:
        formula = Formula.parse(" and ".join(f"({ast.unparse(test)})" for test in tests))
    except ValueError:
        return _UNTOLD
    return int(np.count_nonzero(formula.over(np.arange(float(loop.count))))) if loop.count <= _MOST_TESTED else _UNTOLD
