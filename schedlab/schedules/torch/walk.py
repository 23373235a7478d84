"""Walks a tree of torch schedulers: array scans between milestones, single steps at them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from schedlab.core import progress
from schedlab.core.arrays import Floats
from schedlab.schedules.stage import BLOCK, Context, Path
from schedlab.schedules.torch.state import Failure, Group, Raises, SchedulerState, Steppable, Watcher

LONG = 64 * BLOCK
"""A longer run shows its progress, and keeps a summary so that it need not be walked again."""
_MOST_CELLS = 1 << 17
_LABEL = "Stepping the schedulers"


@dataclass
class Machine:
    """An optimizer with its scheduler, at some step."""

    root: SchedulerState
    group: Group
    failure: Failure | None = None

    @classmethod
    def built(cls, stage: Steppable, group: Group, order: Sequence[Path] | None = None) -> "Machine":
        """Constructs the schedulers in `order`; by default as listed, each container after its members."""
        machine = cls(SchedulerState.of(stage), group)
        nodes = {node.path: node for node in machine.root.members_first()}
        try:
            with np.errstate(all="ignore"):
                for path in order or nodes:
                    nodes[path].stage.build(nodes[path], group)
        except Raises as raised:
            machine._fail(raised, group.step)
        return machine

    @classmethod
    def fresh(cls, stage: Steppable, context: Context, watcher: Watcher | None = None) -> "Machine":
        return cls.built(stage, Group(context, context.base, watcher=watcher))

    def copy(self) -> "Machine":
        return Machine(self.root.copy(), self.group.copy(), self.failure)

    def starts_as(self, other: "Machine") -> bool:
        """Whether two builds of one stack have left the same state, rounding aside."""

        def state(machine: Machine) -> list[float]:
            settings = [value for _, value in sorted(machine.group.settings.items())]
            return [machine.group.lr, *settings, *(node.base_lr for node in machine.root.members_first())]

        if self.failure or other.failure:
            return bool(self.failure and other.failure)
        return bool(np.allclose(state(self), state(other), rtol=1e-12, atol=0))

    def _fail(self, raised: Raises, step: int) -> None:
        self.failure = Failure(step, raised.exception, raised.reason, raised.node.path)
        self.group.lr = self.group.momentum = np.nan

    def pieces(self, count: int) -> Iterator[tuple[Floats, Callable[[], Floats] | float]]:
        """Take `count` steps, or as many as torch allows. Gives the rates of each stretch, and its momentum."""
        root, group = self.root, self.group
        end = group.step + count
        size = BLOCK
        while group.step < end and not self.failure:
            size = int(min(size, end - group.step, root.stage.steady(root)))
            try:
                with np.errstate(all="ignore"):
                    piece = self._stretch(size) if size else self._single()
            except Raises as raised:
                if not (size := raised.after):
                    self._fail(raised, group.step + 1)
                continue
            group.step += len(piece[0])
            size = BLOCK
            yield piece

    def _single(self) -> tuple[Floats, float]:
        self.root.stage.step(self.root, self.group)
        return np.array([self.group.lr]), self.group.momentum

    def _stretch(self, size: int) -> tuple[Floats, Callable[[], Floats] | float]:
        root, group = self.root, self.group
        acts = [
            (node, node.stage.update(np.arange(node.last_epoch + 1.0, node.last_epoch + 1 + size), node, group))
            for node in root.stage.active(root)
        ]
        values = group.change(acts, size)
        root.stage.skip(root, size)
        momentum: Callable[[], Floats] | float = group.momentum
        for node, update in acts:
            node.memory = update.memory
            if update.momentum:
                momentum = update.momentum
                last = node.stage.now(node, group).momentum
                group.momentum = float((last or momentum)()[-1])
        return values, momentum

    def run(self, count: int, momentum: bool = False) -> Floats:
        """The rate (or momentum) now and after each of `count` steps; NaN from where torch raises."""
        values = np.empty(count + 1)
        values[0] = self.group.momentum if momentum else self.group.lr
        done = 1
        for rates, momenta in self.pieces(count):
            values[done : done + len(rates)] = (momenta() if callable(momenta) else momenta) if momentum else rates
            done += len(rates)
        values[done:] = np.nan
        return values


def cell_width(length: int) -> int:
    """The steps that share one entry in the summary of a long run. It divides a block."""
    return min(BLOCK, 1 << (length // _MOST_CELLS).bit_length())


class Walker:
    """Gives the value at any step. It keeps the machine at the start of each block that it has reached.

    Of a long run it also keeps the first, the least and the largest value in each cell of a few steps.
    """

    def __init__(self, machine: Machine) -> None:
        self._length = machine.group.context.length
        self._width = cell_width(self._length)
        self._cells: list[Floats] = []
        """For each whole block, those three as rows."""
        self._starts = [machine]
        self._failure = machine.failure
        self._reached = 0
        self._lock = threading.Lock()

    def _block(self, index: int, count: int, momentum: bool = False) -> Floats:
        machine = self._starts[min(index, len(self._starts) - 1)].copy()
        values = machine.run(count, momentum)
        self.keep(machine, index * BLOCK + count)
        with self._lock:
            if self._length > LONG and count == BLOCK and index == len(self._cells) and not momentum:
                cells = values[:BLOCK].reshape(-1, self._width)
                self._cells.append(np.array([cells[:, 0], cells.min(axis=1), cells.max(axis=1)]))
        return values

    def keep(self, machine: Machine, step: int) -> None:
        """Takes note of a machine that has been run to `step`, and is not run any further."""
        with self._lock:
            self._failure = self._failure or machine.failure
            self._reached = max(self._reached, step)
            is_new = step == len(self._starts) * BLOCK and not self._starts[-1].failure
            if is_new:
                self._starts.append(machine)
        if is_new and self._length > LONG:
            progress.report(_LABEL, 1 if machine.failure else (step + BLOCK) / self._length)

    def _reach(self, index: int) -> None:
        while len(self._starts) <= index and not self._starts[-1].failure:
            self._block(len(self._starts) - 1, BLOCK)

    def summary(self) -> Floats:
        """The rows of first, least and largest values, for the cells of a long run's whole blocks."""
        while len(self._cells) < self._length // BLOCK:
            self._reach(len(self._cells))
            self._block(len(self._cells), BLOCK)
        return np.concatenate(self._cells[: self._length // BLOCK], axis=1)

    def at(self, steps: Floats, momentum: bool = False) -> Floats:
        """A fractional step has the value of the step before it."""
        whole = steps.astype(np.int64)
        order = np.argsort(whole, kind="stable") if (whole[1:] < whole[:-1]).any() else slice(None)
        wanted, values = whole[order], np.empty(len(whole))
        first = 0
        while first < len(wanted):
            index = int(wanted[first]) // BLOCK
            end = int(np.searchsorted(wanted, (index + 1) * BLOCK))
            inside = wanted[first:end] - index * BLOCK
            self._reach(index)
            if index < len(self._cells) and not momentum and not (inside % self._width).any():
                values[first:end] = self._cells[index][0, inside // self._width]
            else:
                count = BLOCK if end < len(wanted) and index >= len(self._cells) else int(inside[-1]) + 1
                values[first:end] = self._block(index, count, momentum)[inside]
            first = end
        progress.report(_LABEL, 1)
        if isinstance(order, np.ndarray):
            values[order] = values.copy()
        return values

    def between(self, low: int, high: int) -> Floats:
        """The value at every step of `low..high`: what `at` gives, without sorting and picking."""
        values = np.empty(high - low + 1)
        for index in range(low // BLOCK, high // BLOCK + 1):
            self._reach(index)
            first, count = max(low - index * BLOCK, 0), min(high + 1 - index * BLOCK, BLOCK)
            values[index * BLOCK + first - low :][: count - first] = self._block(index, count)[first:count]
        return values

    def machine(self, step: int) -> Machine:
        """A machine of the caller's own, at `step`."""
        self._reach(step // BLOCK)
        machine = self._starts[min(step // BLOCK, len(self._starts) - 1)].copy()
        machine.run(step % BLOCK)
        return machine

    def failure(self, last: int) -> Failure | None:
        """What torch raises by step `last`, if anything."""
        if not self._failure and self._reached < last:
            self.at(np.array([float(last)]))
        return self._failure if self._failure and self._failure.step <= last else None


@lru_cache(maxsize=64)
def walker(stage: Steppable, context: Context) -> Walker:
    return Walker(Machine.fresh(stage, context))
