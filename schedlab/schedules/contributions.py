"""Each member's share of a value, as a factor: at every step, value = base × the product of them all."""

from collections.abc import Sequence

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.operators import Clamp, Repeat, Sequential
from schedlab.schedules.stage import BLOCK, Context, Path
from schedlab.schedules.torch.affine import Update, apply
from schedlab.schedules.torch.base import TorchStage
from schedlab.schedules.torch.state import SchedulerState
from schedlab.schedules.torch.walk import Machine, walker


def contributions(schedule: Schedule, steps: Floats) -> dict[Path, Floats]:
    """By each member's path in `schedule.live`. A member that has no say at a step has the factor 1."""
    with np.errstate(all="ignore"):
        return dict(sorted(_shares(schedule.live, steps, schedule.context()).items()))


def _shares(stage: Stage, steps: Floats, context: Context) -> dict[Path, Floats]:
    def of(index: int, own_steps: Floats) -> dict[Path, Floats]:
        return {(index, *path): share for path, share in _shares(stage.children[index], own_steps, context).items()}

    if isinstance(stage, TorchStage):
        return _Ledger(stage, context).at(steps)
    if not stage.children:
        return {(): stage.factors(steps, context)}
    if isinstance(stage, Repeat):
        cycles, inside = stage.locate(steps, context)
        return of(0, inside) | ({(): stage.decay**cycles} if stage.decay != 1 else {})
    if isinstance(stage, Clamp):
        free = stage.stage.factors(steps, context)
        held = stage.clip(free)
        # No factor lifts a 0, so there the clamp stands in for its member.
        lifted = (free == 0) & (held != 0)
        shares = {path: np.where(lifted, 1, share) for path, share in of(0, steps).items()}
        return shares | {(): np.where(held == free, 1, held / np.where(lifted, 1, free))}
    shares = {}
    phases = list(stage.phases(context)) if isinstance(stage, Sequential) else [(c, 0, np.inf) for c in stage.children]
    for index, (_, start, end) in enumerate(phases):
        if (mine := (steps >= start) & (steps < end)).any():
            for path, share in of(index, steps[mine] - start).items():
                shares[path] = np.ones(len(steps))
                shares[path][mine] = share
    return shares


class _Ledger:
    """Books each change of a torch rate to the scheduler that made it.

    One that overwrites the rate, or lifts it from 0, takes the whole factor, and the others go back to 1.
    """

    def __init__(self, stage: TorchStage, context: Context) -> None:
        self.base = context.base
        self.factors: dict[Path, Floats] = {path: np.ones(1) for path, member in stage.walk() if not member.children}
        self.machine = Machine.fresh(stage, context, self.book)
        self.walker = walker(stage, context)

    def book(self, acts: Sequence[tuple[SchedulerState, Update]], lr: float, values: Floats) -> None:
        count, before = len(values), np.concatenate([[lr], values[:-1]])
        for node, _ in acts:
            self.factors.setdefault(node.path, np.ones(1))
        maps = {path: (np.ones(count), np.zeros(count)) for path in self.factors}
        for node, update in acts:
            after = np.broadcast_to(update(before), count)
            ratio = np.where(before == 0, update.scale if update.scale is not None else 1, after / before)
            scale, offset = maps[node.path]
            scale *= ratio
            offset *= ratio
            if (anew := np.full(count, update.scale is None) | ((before == 0) & (after != 0))).any():
                for path, (scale, offset) in maps.items():
                    scale[anew], offset[anew] = 0, after[anew] / self.base if path == node.path else 1
            before = after
        for path, (scale, offset) in maps.items():
            update = Update(scale, offset if offset.any() else 0.0)
            self.factors[path] = apply([update], float(self.factors[path][-1]), count)

    def at(self, steps: Floats) -> dict[Path, Floats]:
        wanted, back = np.unique(steps.astype(np.int64), return_inverse=True)
        shares: dict[Path, Floats] = {}

        def note(first: int, count: int) -> None:
            found = slice(*np.searchsorted(wanted, [first, first + count]))
            for path, factors in self.factors.items():
                shares.setdefault(path, np.ones(len(wanted)))[found] = factors[wanted[found] - first]

        note(0, 1)
        for first in range(0, int(wanted[-1]), BLOCK):
            last = min(first + BLOCK, int(wanted[-1]))
            for values, _ in self.machine.pieces(last - first):
                note(self.machine.group.step - len(values) + 1, len(values))
            unwatched = self.machine.copy()
            unwatched.group.watcher = None
            self.walker.keep(unwatched, last)  # So the values themselves need no second walk.
        return {path: share[back] for path, share in shares.items()}
